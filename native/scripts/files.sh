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

# Sets `real` to where a path leads. The dot keeps a line end that ends the name.
follow_links() { real=$(readlink -f "$1" && echo .) && real=${real%??}; }

# Takes what has arrived, its path, and what a message calls it. Refuses unless all of it may replace what is there.
check_replaceable() {
  [ -e "$2" ] || [ -L "$2" ] || return 0
  if [ -d "$1" ]; then
    [ -d "$2" ] || refuse "A file has ${3:-that name}"
    for inner in "$1"/* "$1"/.[!.]* "$1"/..?*; do
      [ -e "$inner" ] || continue
      [ -w "$2" ] || [ -d "$2/${inner##*/}" ] || refuse "A read-only folder has ${3:-that name}"
      check_replaceable "$inner" "$2/${inner##*/}" "the name ${inner#"$staging"/item/}"
    done
  else
    [ -f "$2" ] || refuse "Something that is not a plain file has ${3:-that name}"
    [ -w "$2" ] || refuse "A read-only file has ${3:-that name}"
  fi
}

# Gives the files in the first folder the permissions of those that they replace in the second, with one chmod a mode.
keep_permissions() (
  cd "$1" || exit
  find . -type f -print0 | (cd "$2" && xargs -0 -r stat -L --printf '%a %n\0' 2>/dev/null) >../modes
  for mode in $(sed -z 's/ .*//' ../modes | sort -zu | tr '\0' ' '); do
    sed -zn "s/^$mode //p" ../modes | xargs -0 chmod "$mode" || exit
  done
)

# A link stays a link.
replace_file() { follow_links "$2" && chmod --reference="$real" "$1" && mv -fT "$1" "$real"; }

# Moves what the first folder holds into the second.
merge() (
  cd "$1" || exit
  for name in * .[!.]* ..?*; do
    if [ -d "./$name" ] && [ -d "$2/$name" ]; then
      merge "./$name" "$2/$name" && rmdir "./$name" || exit
    elif [ -f "./$name" ] && [ -L "$2/$name" ]; then
      replace_file "./$name" "$2/$name" || exit
    fi
  done
  find . -mindepth 1 -maxdepth 1 -exec mv -f -t "$2" {} +
)

# Takes a path, and a word if what is there may be replaced. stdin brings a tar of `item` and, last, `complete`.
# It is unpacked in a hidden folder near the path. Whatever is printed before the tar's end tells Kernelpad to stop.
receive_upload() {
  near=${1%/*}
  # What is replaced may be a link or a mount that leads to another disk. From there mv would have to copy.
  if [ -n "$2" ] && [ -d "$1" ]; then
    near=$1
  elif [ -n "$2" ] && [ -f "$1" ] && follow_links "$1"; then
    near=${real%/*}
  fi
  staging=$(mktemp -d "$near/.kernelpad-part-XXXXXX") || exit
  trap 'trap "" HUP PIPE TERM; rm -rf "$staging"' EXIT
  trap exit HUP PIPE TERM
  { cd "$staging" && tar -xmof - --no-same-permissions && true >unpacked; } 2>&1 | sed 's/^/refused /; q'
  [ -e "$staging/complete" ] && [ -e "$staging/unpacked" ] || exit
  if [ -z "$2" ] || [ ! -e "$1" ]; then
    move_unless_taken "$staging/item" "$1"
  elif [ -f "$staging/item" ]; then
    check_replaceable "$staging/item" "$1"
    replace_file "$staging/item" "$1" || exit
  else
    check_replaceable "$staging/item" "$1"
    keep_permissions "$staging/item" "$1" && merge "$staging/item" "$1" || exit
  fi
  printf 'done\0'
}
