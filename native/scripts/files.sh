# Lists, renames, deletes and takes in files anywhere on the target. A name may hold any byte, so records end in NULs.
export LC_ALL=C

refuse() {
  printf '%s\n' "$1" >&2
  exit
}

# Prints "KINDS SIZE TIME PATH" for what find is given. The kinds are a link's own and that of what it leads to.
print_entries() {
  find "$@" \( -type l -xtype f -exec stat -L --printf 'lf %s %Y %n\0' {} + -o -printf '%y%Y %s %Ts %p\0' \)
}

# Takes a path as typed, and a word if a folder's entries are wanted too. The first record is the path's own.
look_at() {
  case $1 in
    /*) path=$1 ;;
    \~ | \~/*) path=$HOME${1#?} ;;
    *) path=$HOME/$1 ;;
  esac
  if [ -d "$path" ]; then
    cd "$path" 2>/dev/null || refuse 'Permission denied'
    [ -z "$2" ] || [ -r . ] || refuse 'Permission denied'
    printf 'dd 0 0 %s\0' "$PWD"
    [ -z "$2" ] || print_entries . -mindepth 1 -maxdepth 1
  elif [ -e "$path" ] || [ -L "$path" ]; then
    print_entries "$path" -maxdepth 0
  else
    printf '?? 0 0 %s\0' "$path"
  fi
  printf 'done\0'
}

# Takes the folder that holds a run's two marks, and prints "SIZE WRITTEN CHANGED PATH" for the marks and for the
# files that may have been written between them. Only an own build's program can start outside the copy.
list_recent() {
  if cd "$1" 2>/dev/null && began=$(stat -c %Y run-began 2>/dev/null); then
    find run-began run-ended src build/*/cmake -name CMakeFiles -prune -o \
      -type f -newerct "@$((began - 1))" -printf '%s %T@ %C@ %p\0' 2>/dev/null
  fi
  printf 'done\0'
}

# Takes a file and the most bytes that are wanted.
read_start() {
  [ -f "$1" ] || refuse 'It is gone, or not a plain file'
  head -c "$2" "$1" && printf 'done\0'
}

# Some versions of mv say nothing when they leave a file where it is.
move_unless_taken() {
  { [ -e "$2" ] || [ -L "$2" ]; } && refuse 'That name is in use'
  mv -nT "$1" "$2" || exit
  { [ ! -e "$1" ] && [ ! -L "$1" ]; } || refuse 'That name is in use'
}

rename_entry() { move_unless_taken "$1" "$2" && printf 'done\0'; }

delete_entry() {
  case ${HOME%/}/ in "${1%/}"/*) refuse 'It holds your home folder' ;; esac
  rm -rf --one-file-system "$1" && printf 'done\0'
}

# Moves what the first folder holds into the second. mv never puts a file in a folder's place, or the reverse.
merge() (
  cd "$1" || exit
  for name in * .[!.]* ..?*; do
    if [ -d "./$name" ] && [ -d "$2/$name" ]; then merge "./$name" "$2/$name" && rmdir "./$name" || exit; fi
  done
  find . -mindepth 1 -maxdepth 1 -exec mv -f -t "$2" {} +
)

# A replaced file keeps its permissions, and a link stays a link.
replace_file() {
  # The dot keeps a line end that ends the name.
  real=$(readlink -f "$2" && echo .) && real=${real%??} || exit
  [ -f "$real" ] || refuse 'Something that is not a plain file has that name'
  [ -w "$real" ] || refuse 'It is read-only'
  chmod --reference="$real" "$1" && mv -fT "$1" "$real"
}

# Takes a path, and a word if what is there may be replaced. stdin brings a tar of `item` and, last, `complete`.
# It is unpacked in a hidden folder beside the path. Whatever is printed before the tar's end tells Kernelpad to stop.
receive_upload() {
  staging=$(mktemp -d "${1%/*}/.kernelpad-part-XXXXXX") || exit
  trap 'trap "" HUP PIPE TERM; rm -rf "$staging"' EXIT
  trap exit HUP PIPE TERM
  { cd "$staging" && tar -xmof - --no-same-permissions && true >unpacked; } 2>&1 | sed 's/^/refused /; q'
  [ -e "$staging/complete" ] && [ -e "$staging/unpacked" ] || exit
  if [ -z "$2" ] || [ ! -e "$1" ]; then
    move_unless_taken "$staging/item" "$1"
  elif [ -f "$staging/item" ]; then
    replace_file "$staging/item" "$1" || exit
  else
    [ -d "$1" ] || refuse 'A file has that name'
    merge "$staging/item" "$1" || exit
  fi
  printf 'done\0'
}
