# Sends a file whenever it has changed.

stamp_of() { stat -L -c '%s:%i:%y' -- "$1" 2>/dev/null | tr ' ' _; }

# Takes a file and a size. It copies the file first, since a program that writes frame after frame
# would overwrite it on its way down a slow link.
send_copy() {
  copy=$(mktemp) || exit
  for _ in 1 2 3; do
    stamp=$(stamp_of "$1")
    head -c "$2" -- "$1" >"$copy" || { rm -f "$copy"; [ -e "$1" ] && exit; echo missing; return; }
    [ "$stamp" != "$(stamp_of "$1")" ] || break
  done
  size=$(wc -c <"$copy")
  exec 4<"$copy"
  rm -f "$copy"
  echo "file $size $(($(date +%s) - $(stat -L -c %Y -- "$1" 2>/dev/null || echo 0))) $stamp"
  cat <&4
  exec 4<&-
}

# Takes a file and the largest size to send. Each line of stdin is the stamp of the version that is
# known, and gets an answer. It ends by itself if the link goes silent.
send_when_changed() {
  while known=$(timeout 60 head -n 1) && [ -n "$known" ]; do
    stamp=$(stamp_of "$1")
    if [ -z "$stamp" ] || [ ! -f "$1" ]; then
      echo missing
    elif [ "$stamp" = "$known" ]; then
      echo unchanged
    elif [ "${stamp%%:*}" -gt "$2" ]; then
      echo "large ${stamp%%:*}"
    else
      send_copy "$1" "$2"
    fi
  done
}
