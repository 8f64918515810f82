#!/bin/sh
# Stands in for make in a project's own build. Before a fresh build it asks the real one what it would do, to learn
# how it calls nvcc, and which of the files that are there already it can make itself.
# shellcheck disable=SC2016,SC1091,SC2034
make=$(PATH=$KERNELPAD_PATH && command -v make)
home=$KERNELPAD_BUILD project=$KERNELPAD_PROJECT

# Reads Make's database. Prints each file that this build can make, followed by its prerequisites, as whole paths
# with tabs between them. If nvcc is named by a path, it notes the shell that the recipes want.
read_database() {
  shell_file=$home/shell awk '
    function whole(name) {
      name = (name ~ /^\// ? "" : folder "/") name
      while (sub(/\/\.?\//, "/", name)) {}
      while (sub(/\/[^\/]*[^\/.][^\/]*\/\.\.\//, "/", name)) {}
      return name
    }
    /\/nvcc([^-A-Za-z0-9_.]|$)/ && !/^(CUDACXX|KERNELPAD_[A-Z_]*|_) :?= / { names_a_path = 1 }
    /^CURDIR :?= / { folder = substr($0, index($0, "=") + 2) }
    /^SHELL :?= / && shell !~ /bash/ { shell = substr($0, index($0, "=") + 2) }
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

# Prints "KIND NAME" for each of those that no build here has made. KIND is "outdated" for a sent file that is older
# than one of its prerequisites on the computer of the user, "current" for any other sent file, and else "foreign".
sort_makeable() {
  prefix=$project/src/ awk -F '\t' '
    function in_copy(path) { return index(path, ENVIRON["prefix"]) == 1 ? substr(path, length(ENVIRON["prefix"]) + 1) : "" }
    FILENAME == ARGV[1] { is_sent[$0]; next }
    FILENAME == ARGV[2] { time[substr($0, index($0, " ") + 1)] = "t" substr($0, 1, index($0, " ")); next }
    FILENAME == ARGV[3] { is_product[$2]; next }
    FILENAME == ARGV[4] { if ($2 == "made" || $2 == "to") is_product[$3]; next }
    {
      name = in_copy($1)
      if (name == "" || (("src/" name) in is_product)) next
      kind = (name in is_sent) ? "current" : "foreign"
      for (i = 2; i <= NF; i++) if (kind == "current" && time[in_copy($i)] > time[name]) kind = "outdated"
      print kind " " name
    }' "$project/sent" "$project/times" "$home/products" "$home/trace" -
}

is_compiled_code() {
  case $(od -An -tx1 -N4 "$1" | tr -d ' ') in 7f454c46 | 213c6172 | 213c7468 | cffaedfe | cafebabe) ;; *) false ;; esac
}

# Gives every sent file one time, so that the order in which they arrived decides nothing. Leftovers are then older.
level_times() {
  [ -z "$is_level" ] || return 0
  is_level=yes
  true >"$home/level"
  each_from "$project/src" touch -c -h -r "$home/level" <"$project/sent"
}

# Prints a line if it changed anything, since Make may then go further.
prepare_makeable() {
  while read -r kind name; do
    path=$project/src/$name
    if [ ! -f "$path" ] || [ -L "$path" ]; then continue; fi
    level_times
    if [ "$kind" = foreign ]; then
      # One from the future would be taken for up to date.
      [ -n "$(find "$home/level" -newer "$path")" ] || printf 'src/%s\n' "$name" | set_aside >>"$home/set-aside"
    elif is_compiled_code "$path"; then
      # It was built somewhere else, with other flags.
      rm "$path" && echo removed
    elif [ "$kind" = outdated ] && [ ! "$(find "$home/level" -newer "$path")" ]; then
      touch -r "$home/level" -d '-1 hour' "$path" && echo aged
    fi
  done
}

prepare() (
  # Looking at a file here is not the build's reading of it.
  trace=$KERNELPAD_TRACE is_level=''
  unset KERNELPAD_TRACE
  . "$KERNELPAD_SUPPORT/scripts/project.sh"
  . "$KERNELPAD_SUPPORT/scripts/ownership.sh"
  true >>"$home/products"
  for _ in 1 2 3 4; do
    KERNELPAD_TRACE=$trace "$make" "$@" -npk -j1 </dev/null 2>/dev/null | read_database >"$home/rules"
    sort_makeable <"$home/rules" >"$home/makeable"
    prepare_makeable <"$home/makeable" >"$home/prepared"
    [ -s "$home/prepared" ] || break
  done
)

# CMake's own Makefiles need none of this, nor does a make that another one started.
if [ -z "${MAKELEVEL:-}" ] && [ ! -d CMakeFiles ]; then
  [ -z "$KERNELPAD_IS_FRESH" ] || prepare "$@"
  if [ -e "$home/shell" ]; then
    read -r KERNELPAD_SHELL <"$home/shell"
    export KERNELPAD_SHELL
    set -- SHELL=kernelpad-shell "$@"
  fi
fi
exec "$make" "$@"
