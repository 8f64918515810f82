# Looks for what a build or a run missed. It changes nothing.

# Takes a file's name, nvcc, and more folders to look in. Prints the folders that have it.
folders_with() {
  name=$1 toolkit=${2%/*}/..
  shift 2
  timeout 10 find "$@" "$toolkit/" /usr/local/ /opt/ "$HOME/.local/lib" "$HOME"/*[Ss]amples* -maxdepth 6 \
    \( -name stubs -o -name compat -o -name made \) -prune -o -name "$name" -print 2>/dev/null |
    head -n 5 | while IFS= read -r path; do (cd "${path%/*}" && pwd -P); done
}

host_compilers() {
  IFS=:
  for folder in $PATH; do
    for compiler in "$folder"/g++-[0-9]*; do [ -x "$compiler" ] && echo "${compiler##*/}"; done
  done
}

# Takes a program, and folders that are searched first.
missing_libraries() {
  program=$1
  shift
  for folder; do export LD_LIBRARY_PATH="$folder${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"; done
  LC_ALL=C ldd "$program" 2>/dev/null | sed -n 's/^[[:space:]]*\(.*\) => not found$/\1/p'
}

existing_folders() {
  for folder; do [ -d "$folder" ] && printf '%s\n' "$folder"; done
}

# Takes a folder, and paths from it. Prints those that do not exist.
absent_from() {
  cd "$1" && shift || return
  for path; do [ -e "$path" ] || printf '%s\n' "$path"; done
}

# Takes two folders, and paths. Prints those that lead to a file from the second folder, and to nothing from the first.
only_in_second() {
  first=$1 second=$2
  shift 2
  for path; do [ -e "$first/$path" ] || [ ! -f "$second/$path" ] || printf '%s\n' "$path"; done
}
