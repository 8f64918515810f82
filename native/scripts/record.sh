# What a project's own build was seen to read and make, and what follows from that. It follows building.sh.
# In the configuration's folder, $home:
#   trace     the recorder's lines, while a build runs
#   record    "WHO<tab>read or made<tab>NAME" for the processes whose files still stand. WHO is "flags" for those
#             that made no file, and so may have decided anything; "failed" for compilers that did not finish.
#   products, foreign   the states of the files that it made, and of those that it read and Kernelpad did not send
#   folders   the folders that it made
#   inputs    what the project held
# shellcheck disable=SC2154,SC2016

# Adds the trace to the record. Takes a word if the build succeeded.
merge_trace() {
  true >>"$home/record" && true >"$home/made-now"
  succeeded=$1 build_id=$$ folders=$home/folders made_now=$home/made-now awk -F '\t' '
    function make(who, name) { writer[who, name] = ++version[name]; is_made[name] }
    function is_compiler(who) { return who ~ /^[cm]/ }

    FILENAME == ARGV[1] { is_sent["src/" $0]; next }
    $3 != "" && $3 !~ /^(src|build\/[^\/]*\/cmake)\// { next }
    FILENAME == ARGV[2] {
      if ($2 == "read") read[$1, $3]
      else { writer[$1, $3] = version[$3] = 1; is_made[$3] }
      next
    }

    { who = $1 "." ENVIRON["build_id"]; is_new[who] }
    $2 == "read" { read[who, $3] }
    $2 == "made" || ($2 == "changed" && ($3 in is_sent)) { make(who, $3); is_made_now[$3] }
    ($2 == "changed" || $2 == "printed") && ($3 in is_made) { writer[who, $3] = version[$3] }
    $2 == "folder" { print $3 >>ENVIRON["folders"]; is_folder[$3] }
    $2 == "from" { source[who] = $3 }
    # A renamed file belongs to the build only if it did before, or came from outside the project.
    $2 == "to" {
      from = source[who]
      if (from == "" || (from in is_made) || (from in is_sent)) { read[who, from]; make(who, $3); is_made_now[$3] }
      else { version[$3]++; delete is_made[$3]; delete is_made_now[$3] }
      if (from in is_folder) {
        print $3 >>ENVIRON["folders"]
        for (name in is_made_now) if (index(name, from "/") == 1) moved[name] = $3 substr(name, length(from) + 1)
        for (name in moved) { read[who, name]; make(who, moved[name]); is_made_now[moved[name]] }
        split("", moved)
      }
    }

    END {
      for (pair in writer) {
        split(pair, part, SUBSEP)
        if (writer[pair] == version[part[2]]) { print part[1] "\tmade\t" part[2]; has_made[part[1]] }
      }
      for (pair in read) {
        split(pair, part, SUBSEP)
        who = part[1]
        if (!(who in has_made) && who != "flags") {
          if (who == "failed" || ((who in is_new) && is_compiler(who) && (who ~ /^m/ || !ENVIRON["succeeded"])))
            who = ENVIRON["succeeded"] ? "" : "failed"
          else
            who = (who in is_new) ? "flags" : ""
        }
        if (who != "" && part[2] != "" && !printed[who, part[2]]++) print who "\tread\t" part[2]
      }
      for (name in is_made_now) print name >ENVIRON["made_now"]
    }' "$project/sent" "$home/record" "$home/trace" >"$home/record.new" && mv "$home/record.new" "$home/record"
}

# A sent file that the build has made over is a product from now on, so that no upload puts the older one back.
release_remade() (
  cd "$project" && sed -n 's,^src/,,p' "$home/made-now" | among sent >remade || exit 0
  entries_except remade <hashes >hashes.new && except hashes.new <hashes >>released && mv hashes.new hashes &&
    write_name_lists && echo "$$" >upload-name
)

# Notes what the build left, however it ended. Takes a word if it succeeded.
settle() {
  [ -e "$home/trace" ] || return 0
  ! grep -q '	bypassed	' "$home/trace" || true >"$home/bypassed"
  merge_trace "$1" || return
  { cut -f 2- "$home/products" 2>/dev/null; cat "$home/made-now"; } | sort -u >"$home/names"
  each_from "$project" stat --printf '%F\t%n\n' <"$home/names" | grep -v '^directory' | cut -f 2- |
    file_states >"$home/products"
  sed 's,^,src/,' "$project/sent" >>"$home/names"
  awk -F '\t' '$2 == "read" { print $3 }' "$home/record" | sort -u | except "$home/names" | file_states >"$home/foreign"
  release_remade
  rm -f "$home/trace" "$home/names" "$project/remade"
}

list_inputs() { grep -hv '[ /]kernelpad\.toml$' "$project/hashes" "$project/released"; }

# Whether the last build ran to its end, and nothing has touched what it made or read since.
is_intact() {
  [ -e "$home/inputs" ] || return
  noted=$(cat "$home/products" "$home/foreign")
  [ "$(printf %s "$noted" | cut -f 2- | file_states)" = "$noted" ]
}

# Prints all that was made from the files that have changed, step by step. It fails if a change may have altered the
# flags, which is any change but to the text of a file that only compilers read.
list_outdated() {
  list_inputs | awk -F '\t' '
    FILENAME == ARGV[1] || FILENAME == "-" {
      name = "src/" substr($0, index($0, " ") + 1)
      id[FILENAME == "-", name] = substr($0, 1, index($0, " ") - 1)
      names[name]
      next
    }
    $2 == "made" { outputs[$1] = outputs[$1] "\t" $3 }
    $2 == "read" { readers[$3] = readers[$3] "\t" $1 }
    END {
      for (name in names) {
        before = id[0, name]
        now = id[1, name]
        if (before == now) continue
        if (before !~ /:[0-7]+$/ || substr(before, 65) != substr(now, 65)) exit 1
        if (!(name in readers) || readers[name] ~ /\t(p|flags)/) exit 1
        queue[count++] = name
      }
      for (next_one = 0; next_one < count; next_one++) {
        split(readers[queue[next_one]], whos, "\t")
        for (i in whos) {
          if (is_visited[whos[i]]++) continue
          split(outputs[whos[i]], made, "\t")
          for (j in made) if (made[j] != "" && !is_listed[made[j]]++) { print made[j]; queue[count++] = made[j] }
        }
      }
    }' "$home/inputs" - "$home/record"
}

remove_outdated() {
  list_outdated >"$home/outdated" || return
  cut -f 2- "$home/products" | among "$home/outdated" | remove_files
  rm "$home/outdated"
}
