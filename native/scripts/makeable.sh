# Asks Make which of the files that are there already it can make itself, so that none is taken for up to date
# although this build has not made it. It follows ownership.sh.
# shellcheck disable=SC2016,SC2154

# Reads Make's database. Prints each file that this build can make, followed by its prerequisites, as whole paths
# with tabs between them. If nvcc is named by a path, it writes the shell that the recipes want to $shell_file.
read_database() {
  shell_file=${shell_file:-/dev/null} awk '
    function whole(name) {
      name = (name ~ /^\// ? "" : folder "/") name
      while (sub(/\/\.?\//, "/", name)) {}
      while (sub(/\/[^\/]*[^\/.][^\/]*\/\.\.\//, "/", name)) {}
      return name
    }
    /\/nvcc([^-A-Za-z0-9_.]|$)/ && !/^(CUDACXX|KERNELPAD_[A-Z_]*|_) :?= / { names_a_path = 1 }
    /^CURDIR :?= / { folder = substr($0, index($0, "=") + 2) }
    /^SHELL :?= / { shell = substr($0, index($0, "=") + 2) }
    /^# Files/ { is_in_files = 1 }
    /^# files hash-table stats/ { is_in_files = 0 }
    !is_in_files { next }
    $0 == "" { rule = ""; is_needed = 0 }
    /^[^#\t][^=]*:([^=]*)$/ && rule == "" { rule = $0 }
    /^#  Phony target/ { rule = "phony" }
    /^#  File has been updated/ { is_needed = 1 }
    /^#  (recipe|commands) to execute/ && is_needed && rule ~ /:/ {
      sub(/\|.*/, "", rule)
      count = split(rule, names, /[: ]+/)
      for (i = 1; i <= count; i++) if (names[i] != "") printf "%s%s", (i > 1 ? "\t" : ""), whole(names[i])
      print ""
    }
    END { if (names_a_path) print(shell == "" || shell ~ /\$/ ? "/bin/sh" : shell) >ENVIRON["shell_file"] }'
}

# Prints "KIND NAME" for each of those that no build here has made. KIND is one of these:
#   outdated   it was sent, and on the computer of the user it is older than one of its prerequisites
#   current    it was sent, and has prerequisites
#   foreign    it was not sent
#   outside    it lies outside the folder of the project
sort_makeable() {
  prefix=$KERNELPAD_PROJECT/ awk -F '\t' '
    function in_project(path) {
      return index(path, ENVIRON["prefix"]) == 1 ? substr(path, length(ENVIRON["prefix"]) + 1) : ""
    }
    FILENAME == ARGV[1] { is_sent["src/" $0]; next }
    FILENAME == ARGV[2] { time["src/" substr($0, index($0, " ") + 1)] = "t" substr($0, 1, index($0, " ")); next }
    FILENAME == ARGV[3] { is_product[$2]; next }
    FILENAME == ARGV[4] { if ($2 == "made" || $2 == "to") is_product[$3]; next }
    {
      name = in_project($1)
      if (name == "") { print "outside " $1; next }
      if (name in is_product) next
      if (!(name in is_sent)) { print "foreign " name; next }
      kind = "current"
      for (i = 2; i <= NF; i++) if (time[in_project($i)] > time[name]) kind = "outdated"
      if (NF > 1) print kind " " name
    }' "$project/sent" "$project/times" "$config/products" "$config/trace" -
}

# An ELF file, an archive, a Mac's object, a precompiled header or a fatbin.
is_compiled_code() {
  case $(od -An -tx1 -N4 "$1" | tr -d ' ') in
    7f454c46 | 213c6172 | 213c7468 | cffaedfe | cafebabe | 67706368 | 50ed55ba) ;;
    *) false ;;
  esac
}

# Takes the file of "KIND NAME" lines. Succeeds if it has taken a file away, since Make may then go further.
prepare_makeable() {
  has_removed='' foreign='' current=''
  while read -r kind name; do
    path=$project/$name
    if [ "$kind" = outside ]; then
      [ -d "$name" ] || true >"$config/makes-outside"
    elif [ ! -f "$path" ] || [ -L "$path" ]; then
      continue
    elif [ "$kind" = foreign ]; then
      foreign="$foreign$name
" has_removed=yes
    elif is_compiled_code "$path"; then
      # It was built somewhere else, with other flags.
      rm "$path" && has_removed=yes
    elif [ "$kind" = outdated ]; then
      touch -d @86400 "$path"
    else
      current="$current$name
"
    fi
  done <"$1"
  printf %s "$foreign" | set_aside >>"$config/set-aside"
  # All get one time, which is after that of every file that was sent.
  [ -z "$current" ] || { true >"$1" && printf %s "$current" | each_from "$project" touch -r "$1"; }
  [ -n "$has_removed" ]
}

# Takes a make command. It is called in a subshell.
prepare_make() {
  # Looking at a file here is not the build's reading of it.
  trace=$KERNELPAD_TRACE
  unset KERNELPAD_TRACE
  true >>"$config/products" && rules=$(mktemp) || return
  for _ in 1 2 3 4; do
    KERNELPAD_TRACE=$trace "$@" -npk -j1 </dev/null 2>/dev/null | read_database >"$rules"
    sort_makeable <"$rules" >"$rules.sorted"
    prepare_makeable "$rules.sorted" || break
  done
  rm -f "$rules" "$rules.sorted"
}
