# What a project's own build was seen to read and make, and what follows from that. It follows building.sh.
# In the configuration's folder, $config:
#   trace     the recorder's lines, while a build runs
#   record    "WHO<tab>read, ran or made<tab>NAME" for the processes whose files still stand. WHO is "flags" for those
#             that made no file, and so may have decided anything; "failed" for compilers that did not finish.
#   products, foreign   the states of the files that it made, and of those that it read and Kernelpad did not send
#   misread   the sent files that it read, and that something else had changed since the copy was looked over
#   folders   the folders that it made
#   inputs    what the project held
# shellcheck disable=SC2154,SC2016

# Takes "succeeded" or "failed", and adds the trace to the record. It also writes two lists of names:
#   made-now     what this build has written
#   unfinished   those of them that may be half written, because no compiler and no part of CMake made them
merge_trace() {
  true >>"$config/record" && true >"$config/made-now" && true >"$config/unfinished"
  cut -f 3 "$config/trace" | among "$project/sent-paths" >"$config/sent-in-trace"
  outcome=$1 build_id=$$ lists=$config awk -F '\t' '
    BEGIN { folders = ENVIRON["lists"] "/folders"; has_succeeded = ENVIRON["outcome"] == "succeeded" }

    # Each time that a file is made anew it gets the next version. Only writers of its last version count.
    function make(who, name) {
      version_written[who, name] = ++version[name]
      is_made[name]
      made_now_by[name] = who
    }

    function rename(who, from, to,    name, moved) {
      # A renamed file belongs to the build only if it did before, or came from outside the project. `sed -i` also
      # renames, so a file that the build has found there and read stays with whoever wrote it.
      if ((from == "" || (from in is_made) || (from in is_sent)) && !(to in is_foreign)) {
        used[who, "read", from]
        make(who, to)
      } else {
        version[to]++
        delete is_made[to]
        delete made_now_by[to]
      }
      if (!(from in is_folder)) return
      print to >>folders
      for (name in made_now_by) if (index(name, from "/") == 1) moved[name] = to substr(name, length(from) + 1)
      for (name in moved) { used[who, "read", name]; make(who, moved[name]) }
    }

    # The name under which the reads of a process that has no file to show are kept, or nothing.
    function idle_name(who) {
      if (who == "flags") return who
      if (who == "failed") return has_succeeded ? "" : who
      if (!(who in is_in_trace)) return ""
      # A listing of dependencies decides nothing, and a compiler that made nothing in a good build was a feature test.
      if (who ~ /^m/ || (who ~ /^c/ && !has_succeeded)) return has_succeeded ? "" : "failed"
      return "flags"
    }

    FILENAME == ARGV[1] { is_sent[$0]; next }
    $3 != "" && $3 !~ /^(src|build\/[^\/]*\/cmake)\// { next }
    FILENAME == ARGV[2] {
      if ($2 != "made") used[$1, $2, $3]
      else { version_written[$1, $3] = version[$3] = 1; is_made[$3] }
      next
    }

    { who = $1 "." ENVIRON["build_id"]; is_in_trace[who] }
    $2 == "read" || $2 == "ran" { used[who, $2, $3]; if (!($3 in is_made) && !($3 in is_sent)) is_foreign[$3] }
    $2 == "made" || ($2 == "changed" && ($3 in is_sent)) { make(who, $3); delete is_foreign[$3] }
    ($2 == "changed" || $2 == "printed") && ($3 in is_made) {
      version_written[who, $3] = version[$3]
      made_now_by[$3] = who
    }
    $2 == "folder" { print $3 >>folders; is_folder[$3] }
    $2 == "from" { renamed[who] = $3 }
    $2 == "to" { rename(who, renamed[who], $3) }

    END {
      for (pair in version_written) {
        split(pair, part, SUBSEP)
        if (version_written[pair] == version[part[2]]) { print part[1] "\tmade\t" part[2]; has_made[part[1]] }
      }
      for (triple in used) {
        split(triple, part, SUBSEP)
        who = (part[1] in has_made) ? part[1] : idle_name(part[1])
        line = who "\t" part[2] "\t" part[3]
        if (who != "" && part[3] != "" && !is_printed[line]++) print line
      }
      for (name in made_now_by) {
        print name >(ENVIRON["lists"] "/made-now")
        if (made_now_by[name] ~ /^p[0-9]/ && name !~ /\/CMakeFiles\//) print name >(ENVIRON["lists"] "/unfinished")
      }
    }' "$config/sent-in-trace" "$config/record" "$config/trace" >"$config/record.new" &&
    mv "$config/record.new" "$config/record"
}

# A sent file that the build has made over is a product from now on, so that no upload puts the older one back.
release_remade() (
  cd "$project" && sed -n 's,^src/,,p' "$config/made-now" | among sent >remade || exit 0
  entries_except remade hashes >hashes.new && except hashes.new <hashes >>released && mv hashes.new hashes &&
    write_name_lists && echo "$$" >upload-name
)

# Prints the states of the products. One that this build has not written keeps its old state, so that what a run has
# written to it meanwhile is not taken for the build's. CMake also touches files of its own without opening them.
product_states() {
  cut -f 2- "$config/products" | cat - "$config/made-now" | sort -u |
    each_from "$project" stat --printf '%F\t%s %.9Y\t%n\n' | awk -F '\t' '
      FILENAME == ARGV[1] { is_made_now[$0]; next }
      FILENAME == ARGV[2] { old_state[$2] = $1; next }
      $1 == "directory" { next }
      ($3 in is_made_now) || $3 ~ /\/CMakeFiles\// { print $2 "\t" $3; next }
      { print old_state[$3] "\t" $3 }
    ' "$config/made-now" "$config/products" -
}

# Takes "succeeded" or "failed", and notes what the build has left.
settle() {
  [ -e "$config/trace" ] || return 0
  ! grep -q '	bypassed	' "$config/trace" || true >"$config/bypassed"
  true >>"$config/products" && merge_trace "$1" || return
  product_states >"$config/products.new" && mv "$config/products.new" "$config/products"
  cut -f 2- "$config/products" | cat - "$config/made-now" "$project/sent-paths" >"$config/own-files"
  awk -F '\t' '$2 != "made" { print $3 }' "$config/record" | sort -u | except "$config/own-files" |
    file_states >"$config/foreign"
  release_remade
  sed 's,^src/,,' "$config/sent-in-trace" | list_misread "$config/read-states" >"$config/misread"
  (cd "$config" && rm -f trace own-files sent-in-trace ../../remade)
}

# Takes a file of names, and removes those of them that are products. A good build has to make each of them again.
remove_among_products() {
  [ -s "$1" ] || return 0
  unchanged_products "$config" | among "$1" >"$config/removed"
  remove_files <"$config/removed"
  cat "$config/removed" >>"$config/awaited"
  forget_products "$config" "$config/removed"
}

# $select_inputs may name a function that passes on only those that count.
list_inputs() { grep -hv '[ /]kernelpad\.toml$' "$project/hashes" "$project/released" | "${select_inputs:-cat}"; }

is_unchanged() { [ "$(cut -f 2- "$1" | file_states)" = "$(cat "$1")" ]; }

# Whether the last build ran to its end, and what it made and read still stands. A run may write to a product that is
# only data, which means that no compiler made it, the build did not read it, and it is no program.
is_intact() {
  [ -e "$config/inputs" ] && is_unchanged "$config/foreign" || return
  ! is_unchanged "$config/products" || return 0
  awk -F '\t' '$2 != "made" || $1 !~ /^p/ { print $3 }' "$config/record" | cat - "$config/programs" >"$config/not-data"
  sort_products "$config"
  ! among "$config/not-data" <"$config/changed" >/dev/null || return
  give_up_changed_products "$config"
  is_unchanged "$config/products"
}

# Prints all that was made from the files that have changed, step by step. It fails if a change may have altered the
# flags, which is any change but to the text of a file that only compilers read, or if it loses track of the text.
list_outdated() {
  list_inputs | awk -F '\t' '
    function name_in(line) { return "src/" substr(line, index(line, " ") + 1) }
    # An ID is a hash, a colon, and a mode or the word "link".
    function mode_in(line) { return match(line, /^[0-9a-f]+:[0-7]+ /) ? substr(line, 66, RLENGTH - 66) : "" }

    FILENAME == ARGV[1] { is_gone[$0]; next }
    FILENAME == "-" { if ($0 in is_gone) delete is_gone[$0]; else new_mode[name_in($0)] = mode_in($0); next }
    $2 == "made" { output[$1, ++output_count[$1]] = $3; next }
    { reader[$3, ++reader_count[$3]] = $1 }
    $1 !~ /^(c|m|failed)/ { is_read_by_other[$3] }
    $1 == "flags" { decides_flags[$3] }

    END {
      for (line in is_gone) {
        name = name_in(line)
        if (mode_in(line) == "" || !(name in new_mode) || new_mode[name] != mode_in(line)) exit 1
        if (!(name in reader_count) || (name in is_read_by_other)) exit 1
        delete new_mode[name]
        queue[queue_length++] = name
      }
      for (name in new_mode) exit 1
      for (place = 0; place < queue_length; place++) {
        name = queue[place]
        # As when its text goes on through a pipe. Make reads lists of dependencies too, which hold no flags.
        if ((name in decides_flags) && name !~ /\.d$/) exit 1
        for (i = 1; i <= reader_count[name]; i++) {
          who = reader[name, i]
          if (is_visited[who]++) continue
          for (j = 1; j <= output_count[who]; j++)
            if (!is_listed[output[who, j]]++) { print output[who, j]; queue[queue_length++] = output[who, j] }
        }
      }
    }' "$config/inputs" - "$config/record"
}

remove_outdated() { list_outdated >"$config/outdated" && remove_among_products "$config/outdated"; }
