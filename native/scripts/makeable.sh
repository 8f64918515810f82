# Asks Make which of the files that are there already it can make itself, so that none is taken for up to date
# although this build has not made it. It follows ownership.sh.
# shellcheck disable=SC2016,SC2154

# Reads Make's database. Prints a line of fields with tabs between them for each file that this build can make: "varies"
# if its recipe names a variable and else "fixed", then the file and its prerequisites as whole paths.
# If nvcc is named by a path, it writes the shell that the recipes want to $shell_file.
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
    /^\t.*\$[({]/ { recipe = "varies" }
    $0 == "" {
      if (paths != "") print recipe paths
      rule = ""; paths = ""; recipe = "fixed"; is_needed = 0
    }
    /^[^#\t][^=]*:([^=]*)$/ && rule == "" { rule = $0 }
    /^#  Phony target/ { rule = "phony" }
    /^#  File has been updated/ { is_needed = 1 }
    /^#  (recipe|commands) to execute/ && is_needed && rule ~ /:/ {
      sub(/\|.*/, "", rule)
      count = split(rule, names, /[: ]+/)
      for (i = 1; i <= count; i++) if (names[i] != "") paths = paths "\t" whole(names[i])
    }
    END { if (names_a_path) print(shell == "" || shell ~ /\$/ ? "/bin/sh" : shell) >ENVIRON["shell_file"] }'
}

# Prints when the last of the sent files was written that a recipe may get a flag from. Those are all but the sources
# and headers that only compilers have read.
time_of_flags() {
  awk -F '\t' '
    FILENAME == ARGV[1] { if ($1 ~ /^p/ && $2 == "read") is_read_by_other[$3]; next }
    { time = "t" substr($0, 1, index($0, " ")); name = "src/" substr($0, index($0, " ") + 1) }
    time > latest && (name !~ ENVIRON["source_ending"] || (name in is_read_by_other)) { latest = time }
    END { print latest }' "$config/trace" "$project/times"
}

# Takes the file of rules. Prints "KIND NAME" for each file there that no build here has made. KIND is one of these:
#   outdated   it was sent, and on the computer of the user it is older than one of its prerequisites
#   doubtful   it was sent, and there it is newer than its prerequisites, but older than the flags
#   lone       the same for a source or header that has no prerequisites, and whose recipe names a variable
#   current    it was sent, and has prerequisites
#   foreign    it was not sent
#   outside    it lies outside the folder of the project
# shellcheck disable=SC2094
sort_makeable() (
  export source_ending='[.](c|cc|cpp|cxx|cu|h|hh|hpp|hxx|cuh|inl)$'
  true >>"$config/not-remade"
  flags_time=$(time_of_flags) prefix=$KERNELPAD_PROJECT/ awk -F '\t' '
    function in_project(path) {
      return index(path, ENVIRON["prefix"]) == 1 ? substr(path, length(ENVIRON["prefix"]) + 1) : ""
    }
    # The rules are read twice, so that only the files which they name have to be remembered.
    FILENAME == ARGV[1] { for (i = 2; i <= NF; i++) is_named[in_project($i)]; next }
    FILENAME == ARGV[2] { if ($0 in is_named) is_sent[$0]; next }
    FILENAME == ARGV[3] {
      name = "src/" substr($0, index($0, " ") + 1)
      if (name in is_named) time[name] = "t" substr($0, 1, index($0, " "))
      next
    }
    FILENAME == ARGV[4] { is_product[$2]; next }
    FILENAME == ARGV[5] { if ($2 == "made" || $2 == "to") is_product[$3]; next }
    FILENAME == ARGV[6] { is_kept[$0]; next }
    {
      name = in_project($2)
      if (name == "") { print "outside " $2; next }
      if (name in is_product) next
      if (!(name in is_sent)) { print "foreign " name; next }
      is_doubtful = time[name] < ENVIRON["flags_time"] && !(name in is_kept)
      kind = is_doubtful ? "doubtful" : "current"
      for (i = 3; i <= NF; i++) if (time[in_project($i)] > time[name]) kind = "outdated"
      if (NF > 2) print kind " " name
      else if (is_doubtful && $1 == "varies" && name ~ ENVIRON["source_ending"]) print "lone " name
    }' "$1" "$project/sent-paths" "$project/times" "$config/products" "$config/trace" "$config/not-remade" - <"$1"
)

# An ELF file, an archive, a Mac's object, a precompiled header or a fatbin.
is_compiled_code() {
  case $(od -An -tx1 -N4 "$1" | tr -d ' ') in
    7f454c46 | 213c6172 | 213c7468 | cffaedfe | cafebabe | 67706368 | 50ed55ba) ;;
    *) false ;;
  esac
}

# If its recipe fails, the build goes back to the sent file (outcome.sh).
note_doubt() {
  ! grep -qsxF -- "$1" "$config/doubted" || return 0
  printf '%s\n' "$1" >>"$config/doubted"
  printf 'Making %s again, since flags may have changed after it was written\n' "${1#src/}" >&2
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
    elif [ "$kind" = doubtful ]; then
      note_doubt "$name" && touch -d @86400 "$path"
    elif [ "$kind" = lone ]; then
      note_doubt "$name" && rm "$path"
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

# Takes a file, in which it leaves Make's database, and a make command. It is called in a subshell.
prepare_make() {
  database=$1
  shift
  # Looking at a file here is not the build's reading of it.
  trace=$KERNELPAD_TRACE
  unset KERNELPAD_TRACE
  true >>"$config/products" && rules=$(mktemp) || return
  for _ in 1 2 3 4; do
    (export KERNELPAD_TRACE="$trace" && "$@" -npk -j1) </dev/null >"$database" 2>/dev/null
    read_database <"$database" >"$rules"
    sort_makeable "$rules" >"$rules.sorted"
    prepare_makeable "$rules.sorted" || break
  done
  rm -f "$rules" "$rules.sorted"
}
