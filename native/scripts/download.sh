# Sends files from the target as a tar. `list_results` follows ownership.sh.
# shellcheck disable=SC2154

# Prints what Kernelpad sent and what its builds made, from the project's folder.
list_own_files() {
  cat sent-paths
  for folder in build/*; do
    unchanged_products "$folder"
    { read -r output <"$folder/.output"; } 2>/dev/null && printf '%s\n' "$folder/$output"
  done
}

# Prints the folders in which a run may have written: the copy, and those that hold a program.
list_result_folders() {
  printf 'src\nset-aside\n'
  for folder in build/*; do
    if [ -e "$folder/made-list" ] || [ -e "$folder/before" ]; then
      printf '%s\n' "$folder/made" "$folder/cmake"
    elif [ -d "$folder/toolkit" ]; then
      echo "$folder/cmake"
    elif [ ! -e "$folder/claimed" ]; then
      echo "$folder"
    fi
  done
}

# Prints "SIZE NAME" and a NUL for each file that is not Kernelpad's. A name may hold a line end.
list_results() {
  list_own_files >own-files
  list_result_folders | while IFS= read -r folder; do
    find "$folder" \( -name CMakeFiles -o -name __pycache__ -o -name .pytest_cache \) -prune -o -type f ! -path 'build/*.*/.*' -print0 2>/dev/null
  done | grep -zvxFf own-files | xargs -0 -r stat --printf '%s %n\0' --
  rm own-files
  printf 'listed\0'
}

# The end of stdin means stop. Nothing else would end a tar whose output Kernelpad only throws away.
stop_with_stdin() {
  export LC_ALL=C
  exec 8<&0
  { cat <&8; kill 0; } >/dev/null 2>&1 &
  exec 8<&- </dev/null
}

# Takes tar's other arguments. The line behind the archive shows that it is whole.
send_archive() {
  tar -cf - --hard-dereference --no-unquote "$@"
  echo "KERNELPAD-SENT $?"
}

# Takes a folder and the names within it.
send_files() {
  stop_with_stdin
  cd "$1" && shift && send_archive -- "$@"
}

# Takes a file's or a folder's whole path. Prints its bytes, and the first thing in it that cannot be read.
# Links are followed. What is neither a file nor a folder is counted, as is each link that leads in a circle.
measure_tree() {
  stop_with_stdin
  # The files in /proc claim to be empty, and tar believes them.
  if [ -f "$1" ] && [ "$(head -c 1 "$1" 2>/dev/null | wc -c)" -gt 0 ] && [ ! -s "$1" ]; then echo 'sizeless file'; fi
  find -L "$1" -type f -readable -printf 'file %s\n' -o -type d -readable -executable -o \
    \( -type f -o -type d \) -printf 'unreadable %p\n' -quit -o -printf 'other\n' 2>&1 | awk '
    $1 == "unreadable" { print; exit }
    $1 == "file" { bytes += $2; next }
    { others++ }
    END { printf "bytes %.0f\nothers %.0f\n", bytes, others }'
}

# Takes a folder, a name in it or a dot, and perhaps a pattern for names that are left out wherever they occur.
send_tree() {
  stop_with_stdin
  cd "$1" || exit
  find -L "./$2" -name "$3" -prune -o \( -type f -o -type d \) -print0 2>/dev/null |
    send_archive --dereference --no-recursion --null -T -
}

# Takes a folder, as typed. Gives its path, its files and its KiB.
measure_folder() {
  case $1 in \~*) set -- "$HOME${1#?}" ;; esac
  cd && cd -- "$1" || exit
  echo "folder $(pwd -P)"
  echo "files $(find . -name .git -prune -o -type f -print | head -n "$2" | wc -l)"
  echo "size $(timeout 20 du -sk --apparent-size --exclude=.git . | cut -f 1)"
}
