# Sends files from the target as a tar. `list_results` follows project.sh.
# shellcheck disable=SC2154

# What runs have written in the copy: all that is new and no build made, and what they changed.
list_results() {
  { cat sent "build/$(cat made-by)/made-list"; } >known 2>/dev/null
  cd src || exit
  { find . -type f | cut -c 3- | grep -vxFf ../known; find . -type f -newer ../upload-name | cut -c 3- | grep -xFf ../sent; } |
    tr '\n' '\0' | xargs -0 -r stat -c 'file %s %n' --
  echo listed
}

# Takes a folder and the names within it.
send_files() {
  cd "$1" && shift && tar -cf - -- "$@"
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
