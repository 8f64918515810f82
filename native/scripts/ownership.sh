# Says whose a file on the target is, and removes only what Kernelpad can make again. It follows project.sh.
# A product is a file that the recorder saw a build make. It stays one only while nothing else has written to it.
# Names start at the project's folder.
# shellcheck disable=SC2154,SC2016

file_states() { each_from "$project" stat --printf '%s %.9Y\t%n\n'; }
hashes_in_copy() { each_from "$project/$copy" sha256sum | sed '/^\\/{ s///; s/\\\\/\\/g; }'; }
remove_files() { each_from "$project" rm -f; }

# Takes a file of names, and passes on the lines of stdin that are not in it, or only those that are.
except() { grep -vxFf "$1" || [ $? = 1 ]; }
among() { grep -xFf "$1"; }

# Takes a file of names, and passes on the lines "ID NAME" of stdin that have none of them.
entries_except() { awk 'FILENAME == ARGV[1] { named[$0]; next } !(substr($0, index($0, " ") + 1) in named)' "$1" -; }

# Makes `sent` and `watched` agree with the two lists that they come from.
write_name_lists() (
  cd "$project" && true >"$sent" && true >"$watched" &&
    awk -v sent="$sent" -v watched="$watched" '{
      print substr($0, index($0, " ") + 1) >>(FILENAME == ARGV[1] && $1 != "folder" ? sent : watched)
    }' "$hashes" "$released"
)

# These take a configuration's folder. What is in the copy belongs only to the one that was built last.
its_names() { if [ "${1##*/}" = "$(cat "$project/made-by" 2>/dev/null)" ]; then cat; else grep -v '^src/'; fi; }

product_states_now() { [ ! -s "$1/products" ] || cut -f 2- "$1/products" | its_names "$1" | file_states; }
unchanged_products() { [ ! -s "$1/products" ] || product_states_now "$1" | among "$1/products" | cut -f 2-; }
changed_products() { [ ! -s "$1/products" ] || product_states_now "$1" | except "$1/products" | cut -f 2-; }

# Also takes a file of names.
forget_products() {
  awk -F '\t' 'FILENAME == ARGV[1] { named[$0]; next } !($2 in named)' "$2" "$1/products" >"$1/products.new" &&
    mv "$1/products.new" "$1/products"
}

# A product that something else has written to is no longer Kernelpad's.
give_up_changed_products() {
  changed_products "$1" >"$1/changed"
  [ -s "$1/changed" ] || return 0
  cat "$1/changed" >>"$project/former-products"
  forget_products "$1" "$1/changed"
  awk -F '\t' 'FILENAME == ARGV[1] { named[$0]; next } $2 != "made" || !($3 in named)' "$1/changed" "$1/record" \
    >"$1/record.new" && mv "$1/record.new" "$1/record"
}

remove_made_folders() { [ ! -s "$1/folders" ] || sort -r "$1/folders" | its_names "$1" | each_from "$project" rmdir; }

remove_products() {
  rm -f "$1/inputs" "$1/done" "$1/ok" "$1/configured"
  give_up_changed_products "$1"
  # A build that was cut off, as by a power cut, has noted no states. So its files may have been written to since.
  [ ! -e "$1/trace" ] || awk -F '\t' '$2 == "made" || $2 == "to" { print $3 }' "$1/trace" >>"$project/former-products"
  unchanged_products "$1" | remove_files
  remove_made_folders "$1"
  rm -rf "$1/products" "$1/folders" "$1/record" "$1/trace" "$1/stash"
}

# Prints the products in the copy, which are those of the configuration that was built last.
products_in_copy() {
  [ -z "$side" ] && [ -s "$project/made-by" ] || return 0
  unchanged_products "$project/build/$(cat "$project/made-by")" | sed -n 's,^src/,,p'
}

# Moves the files that stdin names to a new folder in set-aside/, and reports each.
set_aside() {
  number=
  while IFS= read -r name; do
    [ -e "$project/$name" ] || [ -L "$project/$name" ] || continue
    if [ -z "$number" ]; then
      number=1
      while [ -e "$project/set-aside/$number" ]; do number=$((number + 1)); done
    fi
    place=set-aside/$number/${name#"$copy"/}
    mkdir -p "$project/${place%/*}" && mv "$project/$name" "$project/$place" || return
    printf 'aside %s\n' "$place"
  done
}

# Removes the folders of build/ that stdin names, but for whatever a run has written in them.
discard_builds() {
  while IFS= read -r name; do
    folder=$project/build/$name
    if [ -e "$folder/made-list" ] || [ -e "$folder/before" ]; then
      # The first release guessed who had made these files, so they all stay.
      continue
    elif [ -d "$folder/toolkit" ]; then
      remove_products "$folder"
      find "$folder" -mindepth 1 -maxdepth 1 ! -name cmake -exec rm -rf {} +
      rmdir "$folder/cmake" 2>/dev/null
    elif [ -e "$folder/claimed" ]; then
      # A step of the first release.
      rm -f "$folder/claimed" "$folder/object.o" "$folder/log" "$folder/done"
      # Of two programs, it is not known which is the step's.
      programs=$(find "$folder" -maxdepth 1 -type f -perm -100)
      [ ! -f "$programs" ] || rm "$programs"
    else
      output=
      { read -r output <"$folder/.output"; } 2>/dev/null
      for own in .output .inputs .inputs.new .log .trace .claimed "${output:-.output}"; do
        printf '%s\n' "build/$name/$own"
      done
    fi
    echo "build/$name" >&3
  done 3>"$project/discarded" | remove_files
  each_from "$project" rmdir <"$project/discarded"
  rm "$project/discarded"
}

# Between a build's end and its program's start, another window's build must leave that program alone.
wait_for_starts() { flock 7 7<>"$project/starting" 2>/dev/null; }

clean() {
  wait_for_starts
  # shellcheck disable=SC2012
  ls build | discard_builds
  rm -f recent made-by && echo cleaned
}
