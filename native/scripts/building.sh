# What every kind of build needs. It follows ownership.sh.
# shellcheck disable=SC2154,SC2034

# Takes nvcc, its stamp as describe.sh gave it, and its flags for the host compiler, a line each.
use_nvcc() {
  nvcc=$1 host_flags=$3
  [ "$(stat -Lc '%s %Y' "$nvcc" 2>/dev/null)" = "$2" ] || { echo other-toolkit; exit; }
}

# Takes the project's own folder within the copy, and a hash of all that the project holds.
enter_sources() {
  build=$project/build contents=$2 keys='' made_programs=''
  cd "$copy/$1" || exit
  # The PTX rewriter names the project's files from here.
  KERNELPAD_SOURCES=$(pwd -P)
  export KERNELPAD_SOURCES
  echo "folder $KERNELPAD_SOURCES"
}

# These take a hash of a build that the probe has broken, so that it is not tried again.
skip_if_unprobed() { grep -qsxF "$1" "$project/unprobed" && { echo unprobed; exit; }; }
mark_unprobed() { grep -qsxF "$1" "$project/unprobed" || echo "$1" >>"$project/unprobed"; }

log_as() { while IFS= read -r line || [ -n "$line" ]; do printf 'log %s %s\n' "$1" "$line"; done; }

# An nvcc that is ended leaves files in the temporary folder, and builds ahead are ended all the time.
use_scratch() {
  [ -z "$scratch" ] && scratch=$(mktemp -d 2>/dev/null) || return
  export TMPDIR="$scratch"
  trap 'trap "" HUP PIPE TERM; when_ended; rm -rf "$scratch" ${library_links:+"$library_links"}' EXIT
  trap exit HUP PIPE TERM
}

when_ended() { :; }

# Takes the name of a library in recorder/, and builds it if need be. Sets $library to a path for LD_PRELOAD, or to
# nothing if it does not compile.
prepare_library() {
  library=$support/$1.so
  [ -e "$library" ] || (
    cd "$support" && IFS='
' && set -f || exit
    # shellcheck disable=SC2086
    "$nvcc" $host_flags -shared -nodlink -cudart none -Xcompiler -fPIC -Xlinker --as-needed \
      "recorder/$1.c" -ldl -o "$1.$$" && mv "$1.$$" "$1.so"
  ) >/dev/null 2>&1 9<&- || library=''
  # The loader parts its list at spaces and colons, and expands $.
  case $library in *[\ :\$]*)
    [ -n "${library_links:-}" ] || library_links=$(mktemp -d /tmp/kernelpad.XXXXXX)
    [ -n "$library_links" ] && ln -sf "$library" "$library_links/" && library=$library_links/$1.so || library=''
  esac
}

# Without the recorder nothing is known of a build's files, so every change builds everything, and none is removed.
prepare_recorder() {
  [ -z "${KERNELPAD_PROJECT:-}" ] || return 0
  KERNELPAD_PROJECT=$(cd "$project" && pwd -P)
  export KERNELPAD_PROJECT
  prepare_library recorder
  recorder=$library
}

# Takes the file for the trace, and a command. It is called in a subshell.
recorded() {
  export KERNELPAD_TRACE="$1" LD_PRELOAD="$recorder${LD_PRELOAD:+:$LD_PRELOAD}"
  # A recipe may run a program built with AddressSanitizer, which otherwise insists on being loaded first.
  export ASAN_OPTIONS="verify_asan_link_order=0${ASAN_OPTIONS:+:$ASAN_OPTIONS}"
  shift
  "$@" 9<&-
}

# A run may write to a sent file at any moment, so those that a build has read are looked at again afterwards.
# Takes a scratch file. Prints the names on stdin whose files no longer have the hash that they were sent with.
list_misread() {
  sort -u | states_of >"$1"
  printf '%s\n' "$states" | among "$1" >"$1.same"
  if except "$1.same" <"$1" | grep -q .; then
    except "$1.same" <"$1" | cut -f 2 | hashes_in_copy | awk '
      FILENAME == "-" { hash[substr($0, index($0, " ") + 2)] = $1; next }
      { name = substr($0, index($0, " ") + 1) }
      (name in hash) && $1 !~ /:link$/ && index($1, hash[name] ":") != 1 { print name }' - "$project/$hashes"
  fi
  rm "$1" "$1.same"
}

report_program() {
  printf 'program %s\n' "$1"
  made_programs="$made_programs$1
"
}

# A build's folder is named by a hash, so nobody could type a program's own path.
link_programs() {
  [ -z "$side" ] && [ -n "$made_programs" ] && mkdir -p programs || return
  printf %s "$made_programs" | each_from . ln -sf -t programs
}

# Takes the outcome. Keeps the folders of the last 12 builds, and of as many ahead.
finish() (
  trap '' TERM
  echo "finished $1"
  exec >/dev/null 2>&1
  cd "$project" || exit
  link_programs
  read -r latest <"${side}recent"
  [ "$latest" != "${keys# }" ] || exit
  echo "${keys# }" >recent.new
  earlier=$(grep -vxFf recent.new "${side}recent" | head -n 11)
  echo "$earlier" >>recent.new && mv recent.new "${side}recent" || exit
  cat ./*recent made-by | tr ' ' '\n' >kept
  # shellcheck disable=SC2012
  ls build | except kept | discard_builds
)
