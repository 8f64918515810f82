# Keeps a project's copy in step and builds it. In the project's folder:
#   src/    the copy          sent    the files in it that Kernelpad sent
#   build/  a folder a step   recent  the steps of the last builds, a line for each
# Builds ahead have all but build/ again, with $side before the names.
# shellcheck disable=SC2034
export LC_ALL=C

name_copy() { root=$1 project=$1/$2 side=$3 copy=${3}src sent=${3}sent scratch=; }

# Enters the project's folder, which only Kernelpad may have made, and waits for other builds of it.
open_project() {
  if [ ! -e "$project/.kernelpad" ]; then
    # Looked for again, since another build of this project may be making the folder right now.
    [ -z "$(ls -A "$project" 2>/dev/null)" ] || [ -e "$project/.kernelpad" ] || { echo "$project holds files that are not Kernelpad's" >&2; exit; }
    mkdir -p "$project" && true >"$project/.kernelpad" || exit
  fi
  cd "$project" && { [ -d "$copy" ] && [ -d build ] || mkdir -p "$copy" build; } && true >>"$sent" || exit
  # NFS locks only a file that is open for writing.
  exec 9>>.kernelpad
  flock 9 2>/dev/null
}

# Takes a list of the copy's files, and a command for them.
each_in() { tr '\n' '\0' <"$1" | (shift && cd "$copy" && xargs -0 -r "$@" -- 2>/dev/null); }

# Differs whenever anything has touched the listed files. Times are compared for equality only.
states_of() { each_in "$1" stat --printf '\t%n\t%s %.9Y %.9Z\n'; }
stamp() {
  upload=
  { read -r upload <"${side}upload-name"; } 2>/dev/null
  printf %s "$upload$states" | cksum
}

# It needs no lock: a build that comes between changes the upload's name, and so the stamp.
look_over() { states=$({ cd "$project" && states_of "$sent"; } 2>/dev/null); }

survey() {
  look_over
  echo "stamp $(stamp)"
  sed 's/^/sent /' "$sent"
  each_in "$sent" sha256sum | sed 's/^/hash /'
  echo surveyed
}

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
    unpack || { rm -f upload.tar; exit; }
    current=$(stamp) unpacked=yes
  fi
  echo "stamp $current"
  unset states
}

# New names are listed before their files exist, so that a full disk leaves no stray.
unpack() {
  tar -xmof upload.tar "${side}upload-name" added deleted folders && cat added >>"$sent" || return
  # A folder that has become a link would lead to files that are not the copy's. Outer ones sort first.
  while IFS= read -r name; do [ ! -L "$copy/$name" ] || rm "$copy/$name"; done <folders
  while IFS= read -r name; do
    rm -f "$copy/$name"
    case $name in */*) (cd "$copy" && rmdir -p -- "${name%/*}" 2>/dev/null) ;; esac
  done <deleted
  tar -xmof upload.tar || return
  # Only these are looked at again, so they move to the end of both lists.
  { grep -vxF -f added -f deleted "$sent" || [ $? = 1 ]; } >sent.new && cat added >>sent.new || return
  states=$(printf %s "$states" | grep -vFf touched; states_of added)
  mv sent.new "$sent" && rm upload.tar added deleted folders touched && touch "${side}upload-name"
}

# Takes the probe's sources out of the upload. Several projects may race to do so.
place_support() {
  [ -d support ] && { [ -d "$root/$1" ] || mv -T support "$root/$1" 2>/dev/null; rm -rf support; }
  [ -d "$root/$1" ] || { echo unsupported; exit; }
}

# From here stdin carries heartbeats, and their end means stop: the script has its process group to itself.
end_with_stdin() {
  exec 8<&0
  { while [ -n "$(timeout "$silence_limit" head -c 1 <&8)" ]; do :; done; kill 0; } >/dev/null 2>&1 9<&- &
  exec 8<&- </dev/null
}

# Takes nvcc, and its stamp as describe.sh gave it.
use_nvcc() {
  nvcc=$1
  [ "$(stat -Lc '%s %Y' "$nvcc" 2>/dev/null)" = "$2" ] || { echo other-toolkit; exit; }
}

enter_sources() {
  build=$project/build
  cd "$copy/$1" || exit
  echo "folder $(pwd -P)"
}

skip_if_unprobed() { [ -e "$build/$1/unprobed$2" ] && { echo unprobed; exit; }; }
mark_unprobed() { mkdir -p "$build/$1" && true >"$build/$1/unprobed$2" && keys="$keys $1"; }

log_as() { while IFS= read -r line || [ -n "$line" ]; do printf 'log %s %s\n' "$1" "$line"; done; }

# A plan is a function that calls `step KEY COMMAND…`; `phase` says what that means.
# A key is a hash of everything that goes into the step, and a command is one of the two run_… below.
step() { "$phase" "$@"; }

run_nvcc() { ${side:+nice} "$nvcc" "$@"; }

# Takes the support folder's name and the GPU's architecture, then nvcc's arguments.
run_probed_nvcc() {
  wrapper=$root/$1/scripts/probed_nvcc.sh gpu=$2
  shift 2
  ${side:+nice} sh "$wrapper" "$gpu" "$nvcc" "$@"
}

replay() {
  keys="$keys $1"
  if [ -e "$build/$1/done" ]; then
    [ -s "$build/$1/log" ] && log_as "$1" <"$build/$1/log"
    echo "reused $1"
  else
    rm -rf "${build:?}/$1" && mkdir "$build/$1" || exit
    missing=$((missing + 1))
  fi
}

claim_and_build() {
  [ ! -e "$build/$1/done" ] && (set -C && true >"$build/$1/claimed") 2>/dev/null || return
  key=$1
  shift
  echo "began $key"
  { "$@" 9<&- && true >"$build/$key/done"; } 2>&1 | tee "$build/$key/log" | log_as "$key"
  if [ -e "$build/$key/done" ]; then echo "made $key"; else echo "failed $key"; fi
}

require_done() { [ -e "$build/$1/done" ] || { finish failed; exit; }; }

# An nvcc that is ended leaves files in the temporary folder, and builds ahead are ended all the time.
use_scratch() {
  [ -z "$scratch" ] && scratch=$(mktemp -d 2>/dev/null) || return
  export TMPDIR="$scratch"
  trap 'trap "" HUP PIPE TERM; rm -rf "$scratch"' EXIT
  trap exit HUP PIPE TERM
}

run_plan() {
  missing=0 phase=replay
  "$1"
  [ "$missing" -gt 0 ] || return
  use_scratch
  phase=claim_and_build workers=
  [ "$missing" -gt 1 ] && cores=$(nproc) && [ "$missing" -gt "$cores" ] && missing=$cores
  while [ $((missing -= 1)) -ge 0 ]; do
    "$1" &
    workers="$workers $!"
  done
  for worker in $workers; do wait "$worker"; done
  phase=require_done
  "$1"
}

# Takes the outcome. Keeps the steps of the last 12 builds, and of as many ahead.
finish() (
  trap '' TERM
  echo "finished $1"
  exec >/dev/null 2>&1
  cd "$project" || exit
  read -r latest <"${side}recent"
  [ "$latest" != "${keys# }" ] || exit
  echo "${keys# }" >recent.new
  earlier=$(grep -vxFf recent.new "${side}recent" | head -n 11)
  echo "$earlier" >>recent.new && mv recent.new "${side}recent" || exit
  cat ./*recent | tr ' ' '\n' >kept && cd build || exit
  printf '%s\n' * | grep -vxFf ../kept | xargs rm -rf
)
