# Sends files from the target as a tar. `list_results` follows ownership.sh.
# shellcheck disable=SC2154

# Prints what Kernelpad sent and what its builds made, from the project's folder.
list_own_files() {
  sed 's,^,src/,' sent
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

# Takes a folder and the names within it.
send_files() {
  cd "$1" && shift && tar -cf - --hard-dereference --no-unquote -- "$@"
}

# Takes a folder, as typed. Gives its path, its files and its KiB.
measure_folder() {
  case $1 in \~*) set -- "$HOME${1#?}" ;; esac
  cd && cd -- "$1" || exit
  echo "folder $(pwd -P)"
  echo "files $(find . -name .git -prune -o -type f -print | head -n "$2" | wc -l)"
  echo "size $(timeout 20 du -sk --apparent-size --exclude=.git . | cut -f 1)"
}

# Links are followed, so that what they point to comes too.
send_folder() {
  cd "$1" && tar -chf - --hard-dereference --exclude=.git .
}
