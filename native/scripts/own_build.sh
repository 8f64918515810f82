# Builds with the project's own CMake, Make or command; it follows record.sh. Each configuration has a folder,
# build/KEY. Its products in the copy are kept there, in stash/, while another configuration is in use.
# shellcheck disable=SC2154,SC2034

# Keeps other builds from replacing the program until it has started, or for as long as a debugger takes to start.
hold_programs() {
  exec 7<>"$project/starting"
  flock -s 7 2>/dev/null
  exec 9<&-
  sleep 15
}

# Takes a configuration's folder. A product that took a sent file's place cannot be kept, since that file comes back.
stash_products() {
  unchanged_products "$1" | grep '^src/' >"$project/moving"
  if [ -e "$1/trace" ] || sed 's,^src/,,' "$project/moving" | among "$project/watched" >/dev/null; then
    remove_products "$1"
  else
    mkdir -p "$1/stash" && each_from "$project" cp -al --parents -t "$1/stash" <"$project/moving"
    remove_files <"$project/moving"
    remove_made_folders "$1"
  fi
  rm "$project/moving"
}

switch_configuration() {
  last=
  { read -r last <"$project/made-by"; } 2>/dev/null
  [ "$last" != "$key" ] || [ ! -d "$home/toolkit" ] || return 0
  wait_for_starts
  [ -z "$last" ] || stash_products "$build/$last"
  mkdir -p "$home/toolkit" && echo "$key" >"$project/made-by" || exit
  [ ! -s "$home/folders" ] || each_from "$project" mkdir -p <"$home/folders"
  [ ! -d "$home/stash" ] || { cp -aln "$home/stash/." "$project/" 2>/dev/null; rm -rf "$home/stash"; }
  require_released_files
}

# A product that has gone may have stood in the place of a sent file, which then has to be sent again.
require_released_files() {
  [ "$(list_watched)" = "$(cat "$project/watched")" ] || { echo stale; exit; }
}

start_afresh() {
  remove_products "$home"
  # Where the recorder could not run, it is still known that these are CMake's.
  [ -n "$recorder" ] || find "$home/cmake" \( -name CMakeFiles -o -name CMakeCache.txt \) -prune -exec rm -rf {} + 2>/dev/null
  (cd "$home" && rm -f programs resources bypassed before-volta architectures shell)
  require_released_files
}

# A toolkit of links with compiler.sh for its compilers, for builds that look beside nvcc. Takes the with_… function.
stand_in_for_tools() {
  real=${nvcc%/*}/.. toolkit=$home/toolkit
  if [ ! -x "$toolkit/bin/kernelpad-shell" ]; then
    rm -rf "$toolkit" && mkdir -p "$toolkit/bin" || exit
    cp "$support/scripts/compiler.sh" "$toolkit/bin/kernelpad-shell" || exit
    for entry in "$real"/*; do [ "${entry##*/}" = bin ] || ln -s "$entry" "$toolkit/"; done
    for entry in "$real"/bin/cu[do]* "$real"/bin/nv* "$real"/bin/ptxas "$real"/bin/fatbinary "$real"/bin/bin2c \
      "$real"/bin/crt; do
      [ -e "$entry" ] && ln -s "$entry" "$toolkit/bin/"
    done
    for name in "$nvcc" g++ c++ gcc cc; do
      command -v "$name" >/dev/null && ln -sf kernelpad-shell "$toolkit/bin/${name##*/}"
    done
    if [ "$1" != with_cmake ] && command -v make >/dev/null; then
      cp "$support/scripts/make.sh" "$toolkit/bin/make" && chmod +x "$toolkit/bin/make"
    fi
    chmod +x "$toolkit/bin/kernelpad-shell"
  fi
  export KERNELPAD_PATH="$PATH" KERNELPAD_NVCC="$nvcc" KERNELPAD_BUILD="$home" KERNELPAD_SUPPORT="$support"
  export PATH="$toolkit/bin:$PATH:$HOME/.local/bin:/snap/bin"
  export CUDACXX="$toolkit/bin/nvcc" CUDA_PATH="$toolkit" CUDA_HOME="$toolkit"
  for folder in "$real"/lib64 "$real"/targets/*/lib "$real"/lib64/stubs "$real"/targets/*/lib/stubs; do
    [ -d "$folder" ] && export LIBRARY_PATH="${LIBRARY_PATH:+$LIBRARY_PATH:}$folder"
  done
}

# Takes a variable that lists folders, and those to put first, from the project's folder.
search_first() {
  variable=$1 folders=
  shift
  for folder; do
    case $folder in /*) ;; *) folder=$PWD/$folder ;; esac
    folders=$folders:$folder
  done
  earlier=$(printenv "$variable")
  [ -z "$folders" ] || export "$variable=${folders#:}${earlier:+:$earlier}"
}

set_variables() { export "${@?}"; }

configure() (
  # CMake 4.4 has new names for these, and complains of the old.
  if cmake --help | grep -q Wno-dev; then
    set -- --no-warn-unused-cli -Wno-dev "$@"
  else
    set -- -Wno-unused-cli -Wno-author "$@"
  fi
  # A preset names a build folder of its own, and a CMake that has no presets has no -B either.
  case " $*" in *' --preset'*) set -- "$@" -B "$PWD" -S "$sources" ;; *) set -- "$@" "$sources" ;; esac
  # CMake would take those folders for the system's, and leave them out of the program's rpath.
  unset LIBRARY_PATH
  KERNELPAD_CONFIGURING=yes cmake -Wno-deprecated "-DCMAKE_CUDA_COMPILER_LAUNCHER=$CUDACXX" \
    "-DCUDA_NVCC_EXECUTABLE=$CUDACXX" "$@"
)

with_cmake() {
  sources=$(pwd -P)
  # CMake 4 would refuse a project written for one before 3.5.
  export CMAKE_POLICY_VERSION_MINIMUM=3.5
  mkdir -p "$home/cmake" && cd "$home/cmake" || return
  if [ ! -e ../configured ]; then
    configure "$@" || return
    true >../configured
  fi
  MAKEFLAGS="-j$(nproc) --no-print-directory" cmake --build .
}

with_make() { make "$@"; }

with_command() { sh -c "$1"; }

# The programs are among the products, and among whatever else has been written since the build began: the recorder
# does not see a linker that is itself linked statically.
list_programs() (
  cd "$project" || exit
  {
    cut -f 2- "$home/products"
    find src "build/$key/cmake" -type f -perm -100 -newer "$home/began" 2>/dev/null | except "$home/sent-names"
    [ -s "$home/failed" ] || cat "$home/programs" 2>/dev/null
  } | grep -vE '\.(o|so|so\.[0-9.]+)$|/CMakeFiles/' | sort -u | while IFS= read -r path; do
    if [ ! -f "$path" ] || [ -L "$path" ] || [ ! -x "$path" ]; then continue; fi
    [ "$(head -c 4 "$path" | tr -cd '[:upper:]')" != ELF ] || printf '%s\n' "$path"
  done
)

# A script may go on after a compiler has failed, and end well. That is a failed build if it leaves no program, or if
# one of the last build's is missing and the failure is not a feature test that failed then too.
has_hidden_failure() {
  [ -s "$home/failed" ] || return
  [ -s "$home/programs" ] || return 0
  [ -e "$home/good-programs" ] && [ -n "$(except "$home/programs" <"$home/good-programs")" ] &&
    [ -n "$(except "$home/good-failures" <"$home/failed")" ]
}

# A stopped build has its products noted, and no inputs, so that the next one starts afresh.
when_ended() { settle ''; }

run_build() {
  # After a build that went well, Make need not be asked again what it can make.
  if [ -e "$home/ok" ]; then export KERNELPAD_IS_FRESH=''; else export KERNELPAD_IS_FRESH=yes; fi
  rm -f "$home/done" "$home/ok" "$home/inputs"
  true >"$home/failed" && true >"$home/began" && true >"$home/trace" || exit
  { (recorded "$home/trace" "$@") && true >"$home/ok"; } 2>&1 | tee "$home/log" | log_as "$key"
  [ ! -e "$home/set-aside" ] || { cat "$home/set-aside" && rm "$home/set-aside"; }
  if [ -e "$home/ok" ]; then settle yes; else settle ''; fi
  sed 's,^,src/,' "$project/sent" >"$home/sent-names"
  list_programs >"$home/programs.new" && mv "$home/programs.new" "$home/programs"
  ! has_hidden_failure || rm -f "$home/ok"
  # Any other failure may have left half a file, which Make would take for a whole one.
  if [ -e "$home/ok" ] || has_error_in_source; then list_inputs >"$home/inputs"; fi
}

has_error_in_source() {
  grep -q '^source' "$home/failed" ||
    grep -qE '[0-9]\)?: (fatal )?error|undefined reference|multiple definition' "$home/log"
}

# Removing what was outdated may have taken a file that no rule of the Makefile admits to making.
needs_fresh_start() {
  if [ -e "$home/ok" ]; then
    [ -n "$(except "$home/programs" <"$home/good-programs")" ]
  else
    ! has_error_in_source
  fi
}

# Takes a with_… function and its arguments.
bring_up_to_date() {
  wait_for_starts
  use_scratch
  prepare_recorder
  stand_in_for_tools "$1"
  if [ -n "$was_intact" ] && [ -n "$recorder" ] && remove_outdated; then
    echo "began $key"
    true >>"$home/good-programs"
    run_build "$@"
    needs_fresh_start || return 0
    echo "again $key"
    start_afresh
  else
    start_afresh
    echo "began $key"
  fi
  run_build "$@"
}

# Takes the configuration's key, and a with_… function with its arguments.
own_build() {
  key=$1 home=$build/$1 keys=" $1" was_intact=''
  shift
  switch_configuration
  ! is_intact || was_intact=yes
  # What ptxas said of the kernels that are not compiled this time.
  [ ! -s "$home/resources" ] || log_as "$key" <"$home/resources"
  if [ -n "$was_intact" ] && [ "$(cat "$home/done" 2>/dev/null)" = "$contents" ]; then
    grep -iE 'warning|not a git repository' "$home/log" | log_as "$key"
    echo "reused $key"
  else
    bring_up_to_date "$@"
    case $KERNELPAD_NVCC_FLAGS in *-Xnvlink=-v*)
      grep -E '^(ptxas|nvlink) info|bytes stack frame' "$home/log" | cat "$home/resources" - 2>/dev/null |
        tail -n 20000 >"$home/resources.new"
      mv "$home/resources.new" "$home/resources"
    esac
    cut -f 2- "$home/foreign" | sed -n 's,^src/,foreign ,p'
    [ -e "$home/ok" ] || { echo "failed $key"; finish failed; exit; }
    cp "$home/programs" "$home/good-programs" && cp "$home/failed" "$home/good-failures"
    echo "$contents" >"$home/done"
    echo "made $key"
  fi
  while IFS= read -r program; do printf 'program %s\n' "$project/$program"; done <"$home/programs"
  for mark in bypassed before-volta; do [ ! -e "$home/$mark" ] || echo "mark $mark"; done
  [ ! -e "$home/architectures" ] || sed 's/^/architectures /' "$home/architectures" | sort -u
}
