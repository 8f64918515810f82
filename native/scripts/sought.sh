# Learns from a dry run which files Make looks for, so that Kernelpad can offer those that were not sent.
# shellcheck disable=SC2016

# Takes a file for the patterns that Make expands, and a make command. It is called in a subshell.
noting_patterns() {
  export KERNELPAD_PATTERNS="$1" LD_PRELOAD="${KERNELPAD_WILDCARDS:-} ${LD_PRELOAD:-}"
  shift
  "$@"
}

# Takes that file, and what the dry run printed. Prints "KIND PATH", with whole paths. KIND is one of these:
#   pattern   a wildcard's pattern        missing   a file that Make wants, and has no recipe for
#   target    a file that it has one for  vpath, include   a folder that Make, or a compiler, searches
list_sought() {
  root=${KERNELPAD_PROJECT%/*}/ awk '
    function note(kind, name) { kinds[++count] = kind; names[count] = name }
    function note_folders(list,    folders, i, n) {
      n = split(list, folders, ":")
      for (i = 1; i <= n; i++) note("vpath", folders[i])
    }
    FILENAME == ARGV[1] { note("pattern", $0); next }

    # The commands come before the database.
    /^# Variables/ { is_in_database = 1 }
    !is_in_database {
      for (i = 1; i <= NF; i++) {
        if ($i == "-I" || $i == "-isystem" || $i == "-iquote") note("include", $(i + 1))
        else if ($i ~ /^-I/) note("include", substr($i, 3))
      }
    }
    /^CURDIR :?= / { folder = substr($0, index($0, "=") + 2) }
    /^# Implicit Rules/ { section = "patterns" }
    /^# Files/ { section = "files" }
    /^# VPATH Search Paths/ { section = "vpath" }

    # A rule such as "%.o: ../common/%.c" is a way to search a folder too.
    section == "patterns" && /^[^#\t]/ {
      for (i = 2; i <= NF; i++) if (match($i, /\/%[^\/]*$/)) note("vpath", substr($i, 1, RSTART))
    }
    section == "vpath" && /^vpath / { note_folders($3) }
    section == "vpath" && follows_heading { note_folders($2) }
    { follows_heading = /^# General/ }

    section != "files" { next }
    /^[^#\t][^=]*:([^=]*)$/ && name == "" { name = substr($0, 1, index($0, ":") - 1) }
    /^#  (Phony target|Last modified)/ { is_there = 1 }
    /^#  File has been updated/ { is_needed = 1 }
    /^#  (recipe|commands) to execute/ { has_recipe = 1 }
    $0 == "" {
      if (has_recipe && name ~ /\.\.\/|^\//) note("target", name)
      if (!has_recipe && is_needed && !is_there) note("missing", name)
      name = ""; is_there = is_needed = has_recipe = 0
    }

    END {
      for (i = 1; i <= count; i++) {
        path = names[i]
        gsub(/"/, "", path)
        if (path == "") continue
        if (path !~ /^\//) path = folder "/" path
        # Anything else, such as the toolkit, belongs to the target.
        if (index(path, ENVIRON["root"]) == 1) print kinds[i] " " path
      }
    }' "$1" "$2"
}
