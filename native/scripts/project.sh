# Opens a project's folder on the target, and takes in an upload. In that folder:
#   src/        the copy
#   hashes      "ID NAME" for each file, link and empty folder of the copy that is as Kernelpad sent it
#   released    the same for those that something there has changed since, which are no longer Kernelpad's to replace
#   times       "TIME NAME": when each was last written on the user's computer
#   sent        the names of the files and links in `hashes`;  watched: the other names of both lists
#   sent-paths  the names in `sent`, from this folder
#   build/      a folder for each step or configuration;  recent: those of the last builds, a line for each
#   programs/   a link to the newest build of each program, for the PATH of terminals and `kernelpad exec`
#   former-products   files that a build made, and that something else has written to since
#   set-aside/  what stood in the way of a file that had to be sent
#   run-began, run-ended   empty files whose times are those of the last run
# Builds ahead have their own of the first seven, with $side before the names.
# shellcheck disable=SC2034
export LC_ALL=C

name_copy() {
  root=$1 project=$1/$2 side=$3 scratch=''
  copy=${3}src hashes=${3}hashes released=${3}released sent=${3}sent watched=${3}watched
}

# Enters the project's folder, which only Kernelpad may have made, and waits for other builds of it.
open_project() {
  if [ ! -e "$project/.kernelpad" ]; then
    # Looked for again, since another build of this project may be making the folder right now.
    if [ -n "$(ls -A "$project" 2>/dev/null)" ] && [ ! -e "$project/.kernelpad" ]; then
      echo "$project holds files that are not Kernelpad's" >&2
      exit
    fi
    mkdir -p "$project" && true >"$project/.kernelpad" || exit
  fi
  cd "$project" && { [ -d "$copy" ] && [ -d build ] || mkdir -p "$copy" build; } && true >>"$sent" || exit
  # NFS locks only a file that is open for writing.
  exec 9>>.kernelpad
  # The wait may be long, and a run may change the copy meanwhile.
  flock -n 9 2>/dev/null || { flock 9 2>/dev/null; look_over; }
}

# Takes a folder, and a command for the names on stdin.
each_from() { tr '\n' '\0' | (cd "$1" && shift && xargs -0 -r "$@" -- 2>/dev/null); }

states_of() { each_from "$project/$copy" stat --printf '\t%n\t%s %.9Y %.9Z\n'; }

list_watched() { [ ! -s "$project/$watched" ] || each_from "$project/$copy" stat -c %n <"$project/$watched"; }

# Differs whenever anything has touched a sent file, or removed a watched one. Times are compared for equality only.
stamp() {
  upload=
  { read -r upload <"${side}upload-name"; } 2>/dev/null
  { printf %s "$upload$states"; list_watched; } | cksum
}

# It needs no lock: a build that comes between changes the upload's name, and so the stamp.
look_over() { states=$({ states_of <"$project/$sent"; } 2>/dev/null); }

# A script whose link has gone silent has to end by itself, or it would keep the project locked.
silence_limit=20

# Takes the size that the upload is to reach.
end_if_upload_stalls() {
  earlier='' still=0
  while sleep 1 && size=$(wc -c <upload.tar) && [ "$size" -lt "$1" ]; do
    [ "$size" = "$earlier" ] || earlier=$size still=0
    [ $((still += 1)) -le "$silence_limit" ] || { rm upload.tar; kill 0; }
  done
}

# Takes the upload's size and the stamp that it was made for. `unpack` is in unpack.sh.
# Nothing changes until the whole upload is here and the copy is as Kernelpad last saw it.
receive() {
  [ "$1" -eq 0 ] || { end_if_upload_stalls "$1" >/dev/null 2>&1 9<&- & }
  if [ "$1" -gt 0 ] && ! { head -c "$1" >upload.tar && [ "$(wc -c <upload.tar)" -eq "$1" ]; }; then
    rm -f upload.tar
    exit
  fi
  current=$(stamp)
  [ "$current" = "$2" ] || { rm -f upload.tar; echo stale; exit; }
  if [ "$1" -gt 0 ]; then
    unpack || { rm -rf upload.tar lists; exit; }
    current=$(stamp)
  fi
  echo "stamp $current"
}

# Takes the name of the support folder, and moves its sources out of the upload. Several projects may race to do so.
place_support() {
  support=$root/$1
  [ -d support ] && { [ -d "$support" ] || mv -T support "$support" 2>/dev/null; rm -rf support; }
  [ -d "$support" ] || { echo unsupported; exit; }
}

# From here stdin carries heartbeats, and their end means stop: the script has its process group to itself.
end_with_stdin() {
  exec 8<&0
  { while [ -n "$(timeout "$silence_limit" head -c 1 <&8)" ]; do :; done; kill 0; } >/dev/null 2>&1 9<&- &
  exec 8<&- </dev/null
}

# Takes the names of scripts in the support folder. The shell reads a file far faster than its stdin.
load() {
  # shellcheck disable=SC1090
  for name; do . "$support/scripts/$name.sh"; done
}
