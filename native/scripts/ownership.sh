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

# Passes on the names of the lines "ID NAME".
names() { cut -d ' ' -f 2-; }

# Takes a file of lines "ID NAME". Each line of stdin ends in one of its names, in the same order, after a tab or
# alone. Puts the whole entry in that name's place. An array of all names would be very slow in mawk 1.3.3, whose hash
# function gives names such as 0001.png and 0002.png only a few hundred values.
as_entries() {
  list=$1 awk -F '\t' -v OFS='\t' '{
    while ((getline entry <ENVIRON["list"]) > 0)
      if (substr(entry, index(entry, " ") + 1) == $NF) { $NF = entry; print; break }
  }'
}

# Takes a file of names and a file of lines "ID NAME", and prints the lines that have none of those names.
# shellcheck disable=SC2094
entries_except() { names <"$2" | except "$1" | as_entries "$2"; }

# Makes `sent`, `sent-paths` and `watched` agree with the two lists that they come from.
write_name_lists() (
  cd "$project" && true >"$sent" && true >"$sent-paths" && true >"$watched" &&
    awk -v sent="$sent" -v watched="$watched" -v copy="$copy" '
      { name = substr($0, index($0, " ") + 1) }
      FILENAME != ARGV[1] || $1 == "folder" { print name >>watched; next }
      { print name >>sent; print copy "/" name >>(sent "-paths") }' "$hashes" "$released"
)

# These take a configuration's folder. What is in the copy belongs only to the one that was built last.
its_names() { if [ "${1##*/}" = "$(cat "$project/made-by" 2>/dev/null)" ]; then cat; else grep -v '^src/'; fi; }

product_states_now() { [ ! -s "$1/products" ] || cut -f 2- "$1/products" | its_names "$1" | file_states; }
unchanged_products() { [ ! -s "$1/products" ] || product_states_now "$1" | among "$1/products" | cut -f 2-; }

# Looks at each product once, and writes the names of those that still exist to `unchanged` or `changed`.
sort_products() {
  true >>"$1/products" && product_states_now "$1" >"$1/states"
  among "$1/products" <"$1/states" | cut -f 2- >"$1/unchanged"
  except "$1/products" <"$1/states" | cut -f 2- >"$1/changed"
}

# Also takes a file of names.
forget_products() {
  awk -F '\t' 'FILENAME == ARGV[1] { named[$0]; next } !($2 in named)' "$2" "$1/products" >"$1/products.new" &&
    mv "$1/products.new" "$1/products"
}

# A product that something else has written to is no longer Kernelpad's. It follows `sort_products`.
give_up_changed_products() {
  [ -s "$1/changed" ] || return 0
  cat "$1/changed" >>"$project/former-products"
  forget_products "$1" "$1/changed"
  awk -F '\t' 'FILENAME == ARGV[1] { named[$0]; next } $2 != "made" || !($3 in named)' "$1/changed" "$1/record" \
    >"$1/record.new" && mv "$1/record.new" "$1/record"
}

remove_made_folders() { [ ! -s "$1/folders" ] || sort -r "$1/folders" | its_names "$1" | each_from "$project" rmdir; }

remove_products() {
  rm -f "$1/inputs" "$1/done" "$1/ok" "$1/configured"
  sort_products "$1"
  give_up_changed_products "$1"
  # A build that was cut off, as by a power cut, has noted no states. So its files may have been written to since.
  [ ! -e "$1/trace" ] || awk -F '\t' '$2 == "made" || $2 == "to" { print $3 }' "$1/trace" >>"$project/former-products"
  remove_files <"$1/unchanged"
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
      for own in .output .inputs .inputs.new .log .trace .misread .states .states.same .claimed \
        "${output:-.output}"; do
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
