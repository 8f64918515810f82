# Carries any number of shells over this script's own stdin and stdout. src/host/multiplexer/ is the other end.
#
# Requests come on stdin, a line each:
#   ping           answer with pong
#   open N         start shell N on the bootstrap
#   input N SIZE   that many bytes follow, for its stdin; "taken" answers once they are in its pipe
#   close N        end its stdin
#   more N [SIZE]  it may send one more piece of output; with a size, the piece after that waits until it is so long
#   forget N       its output has all been read
#   quit           end every shell
# Each answer is its data, if it has any, and then the line "MARK KIND N".
#
# Descriptor 3 is the real stdout. 5 is a pipe that holds one line, which a writer takes as its turn.
# 7 is a pipe that holds a line for each piece of output that a shell may still send.

# Takes the kind, the shell's number and perhaps a file with the data.
answer() {
  [ -z "$folder" ] || read -r _ <&5
  [ -z "${3:-}" ] || cat "$3" >&3 || kill 0
  printf '%s %s %s\n' "$mark" "$1" "$2" >&3 || kill 0
  [ -z "$folder" ] || echo >&5
}

give_up() {
  echo "error: $1" >&2
  kill 0
}

# Output passes through files here, so memory comes first. Input, which may be a password, only meets pipes.
make_folder() {
  for place in /dev/shm "${TMPDIR:-/tmp}" /tmp "$HOME"; do
    folder=$(mktemp -d "$place/kernelpad-shells.XXXXXX" 2>/dev/null) || continue
    if mkfifo "$folder/turn" 2>/dev/null && echo 2>/dev/null >"$folder/room"; then
      exec 5<>"$folder/turn"
      echo >&5
      return
    fi
    rm -rf "$folder"
  done
  give_up "there is no room for temporary files in /dev/shm, /tmp or the home folder"
}

# A small buffer is much quicker than one for all the bytes, whose every page would be new.
copy_exactly() { dd bs=65536 count="$1" iflag=fullblock,count_bytes 2>/dev/null; }

# dd holds a whole piece in memory, so a shell that reads nothing never holds up the others.
feed() {
  trap 'kill 0' PIPE
  while read -r size && [ "$size" -gt 0 ]; do
    dd bs="$size" count=1 iflag=fullblock 2>/dev/null
    answer taken "$1"
  done
}

# Takes the shell's number, and stdout or stderr.
relay() {
  trap 'kill 0' PIPE
  piece=$folder/$1.$2
  whole=
  while :; do
    dd bs=65536 count="${whole:-1}" ${whole:+iflag=fullblock,count_bytes} of="$piece" 2>/dev/null ||
      give_up "cannot write in $folder"
    [ -s "$piece" ] || return 0
    read -r whole <&7
    [ "$2" = stdout ] || whole=
    answer "$2" "$1" "$piece"
  done
}

# setsid keeps a script's `kill 0` away from the other shells.
run_shell() {
  feed "$1" <&4 |
    { setsid /bin/sh -c "$bootstrap" 2>&1 >&6 3>&- 4<&- 5<&- 6>&- 7<&- | relay "$1" stderr; } 6>&1 |
    { relay "$1" stdout && answer ended "$1"; }
}

open_shell() {
  [ -n "$folder" ] || make_folder
  mkfifo "$folder/$1.input" "$folder/$1.more" || give_up "cannot write in $folder"
  exec 4<>"$folder/$1.input" 7<>"$folder/$1.more"
  printf '\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n' >&7
  run_shell "$1" >/dev/null &
  exec 4<&- 7<&-
}

# Takes the mark, which no output can hold by chance, and the text of the bootstrap.
multiplex() {
  mark=$1 bootstrap=$2 folder=
  exec 3>&1
  trap 'trap "" HUP PIPE TERM; kill 0; [ -z "$folder" ] || rm -rf "$folder"' EXIT
  trap exit HUP PIPE TERM
  while read -r request number size; do
    case $request in
      ping) answer pong 0 ;;
      open) open_shell "$number" ;;
      input) { echo "$size" && copy_exactly "$size"; } 1<>"$folder/$number.input" ;;
      close) echo 0 1<>"$folder/$number.input" && rm "$folder/$number.input" ;;
      more) echo "$size" 1<>"$folder/$number.more" ;;
      forget) rm -f "$folder/$number.more" "$folder/$number.stdout" "$folder/$number.stderr" ;;
      quit) exit ;;
    esac
  done
}
