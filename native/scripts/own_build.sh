# Builds with the project's own CMake, Make or command; it follows record.sh and makeable.sh.
# Each configuration has a folder, build/KEY, which is $config. Its products in the copy are kept there, in stash/,
# while another configuration is in use. Beside the files that record.sh lists, it holds:
#   toolkit/, cmake/   the stand-ins for the tools; CMake's build folder      makes/   see make.sh
#   log, began, ok, done   the last build's output, its start, that it succeeded, and the contents that it built
#   programs, failed   what it made, and its failed compilers;  good-…: the same for the last build that succeeded
#   awaited            products that were removed as outdated      lent   changed products, while they are set aside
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
  give_up_changed_products "$1"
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
  [ "$last" != "$key" ] || [ ! -d "$config/toolkit" ] || return 0
  wait_for_starts
  [ -z "$last" ] || stash_products "$build/$last"
  mkdir -p "$config/toolkit" && echo "$key" >"$project/made-by" || exit
  [ ! -s "$config/folders" ] || each_from "$project" mkdir -p <"$config/folders"
  [ ! -d "$config/stash" ] || { cp -aln "$config/stash/." "$project/" 2>/dev/null; rm -rf "$config/stash"; }
  require_released_files
}

# A product that has gone may have stood in the place of a sent file, which then has to be sent again.
require_released_files() {
  [ "$(list_watched)" = "$(cat "$project/watched")" ] || { echo stale; exit; }
}

start_afresh() {
  remove_products "$config"
  # Where the recorder could not run, it is still known that these are CMake's.
  [ -n "$recorder" ] ||
    find "$config/cmake" \( -name CMakeFiles -o -name CMakeCache.txt \) -prune -exec rm -rf {} + 2>/dev/null
  (cd "$config" && rm -rf programs resources bypassed before-volta architectures makes makes-outside awaited)
  require_released_files
  # The build would overwrite former products, or take them for its own. They come back if it leaves their names free.
  if [ -s "$project/former-products" ]; then
    sed 's,^,src/,' "$project/sent" >"$config/names"
    sort -u "$project/former-products" | grep -E "^(src|build/$key/cmake)/" |
      except "$config/names" >"$config/names.new"
    set_aside <"$config/names.new" >>"$config/lent"
    except "$config/names.new" <"$project/former-products" >"$config/names"
    mv "$config/names" "$project/former-products"
  fi
}

return_lent_files() {
  [ -e "$config/lent" ] || return 0
  while IFS= read -r line; do
    place=${line#aside }
    name=${place#set-aside/*/}
    case $name in "build/$key"/cmake/*) ;; *) name=src/$name ;; esac
    if [ ! -e "$project/$name" ] && mkdir -p "$project/${name%/*}" && mv "$project/$place" "$project/$name"; then
      echo "${place%/*}" | each_from "$project" rmdir -p
    else
      printf '%s\n' "$line"
    fi
  done <"$config/lent"
  rm "$config/lent"
}

# A toolkit of links with compiler.sh for its compilers, for builds that look beside nvcc. Takes the with_… function.
stand_in_for_tools() {
  real=${nvcc%/*}/.. toolkit=$config/toolkit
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
  export KERNELPAD_PATH="$PATH" KERNELPAD_NVCC="$nvcc" KERNELPAD_BUILD="$config" KERNELPAD_SUPPORT="$support"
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
  mkdir -p "$config/cmake" && cd "$config/cmake" || return
  if [ ! -e ../configured ]; then
    configure "$@" || return
    true >../configured
    # A custom command may make a file among the sources.
    [ ! -e Makefile ] || (prepare_make make)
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
    cut -f 2- "$config/products"
    find src "build/$key/cmake" -type f -perm -100 -newer "$config/began" 2>/dev/null | except "$config/sent-names"
    [ -s "$config/failed" ] || cat "$config/programs" 2>/dev/null
  } | grep -vE '\.(o|so|so\.[0-9.]+)$|/CMakeFiles/' | sort -u | while IFS= read -r path; do
    if [ ! -f "$path" ] || [ -L "$path" ] || [ ! -x "$path" ]; then continue; fi
    [ "$(head -c 4 "$path" | tr -cd '[:upper:]')" != ELF ] || printf '%s\n' "$path"
  done
)

lacks_earlier_program() {
  [ -s "$config/good-programs" ] && [ -n "$(except "$config/programs" <"$config/good-programs")" ]
}

# Whether each program is one that the build ran itself, such as a generator.
has_only_tools() {
  awk -F '\t' '$2 == "ran" { print $3 }' "$config/record" >"$config/names"
  [ -z "$(except "$config/names" <"$config/programs")" ]
}

# A script may go on after a compiler has failed, and end well. That is a failed build if the program is missing, and
# the failure is not a feature test: one of a file that was not sent, or one that failed in the last good build too.
has_hidden_failure() {
  [ -s "$config/failed" ] || return
  [ -s "$config/programs" ] || return 0
  true >>"$config/good-failures"
  grep -v '^other' "$config/failed" | except "$config/good-failures" | grep -q . || has_link_error || return
  lacks_earlier_program || has_only_tools
}

has_link_error() { grep -qE 'undefined reference|multiple definition' "$config/log"; }

has_error_in_source() { grep -qE '[0-9]\)?: (fatal )?error' "$config/log" || has_link_error; }

# A stopped build has its products noted, and no inputs, so that the next one starts afresh.
when_ended() {
  settle failed
  return_lent_files
}

run_build() {
  rm -f "$config/done" "$config/ok" "$config/inputs"
  true >"$config/failed" && true >"$config/began" && true >"$config/trace" || exit
  { (recorded "$config/trace" "$@") && true >"$config/ok"; } 2>&1 | tee "$config/log" | log_as "$key"
  [ ! -e "$config/set-aside" ] || { cat "$config/set-aside" && rm "$config/set-aside"; }
  if [ -e "$config/ok" ]; then settle succeeded; else settle failed; fi
  sed 's,^,src/,' "$project/sent" >"$config/sent-names"
  list_programs >"$config/programs.new" && mv "$config/programs.new" "$config/programs"
  ! has_hidden_failure || rm -f "$config/ok"
  # A failed recipe may have left half a file, which Make would take for a whole one.
  [ -e "$config/ok" ] || remove_among_products "$config/unfinished"
  [ ! -e "$config/makes-outside" ] || return 0
  if [ -e "$config/ok" ] || has_error_in_source; then list_inputs >"$config/inputs"; fi
}

# Removing what was outdated may have taken a file that no rule of the Makefile admits to making.
needs_fresh_start() {
  true >>"$config/awaited"
  each_from "$project" stat -c %n <"$config/awaited" >"$config/names"
  except "$config/names" <"$config/awaited" | sed 's,.*/,,' >"$config/missing"
  if [ -e "$config/ok" ]; then
    rm "$config/awaited"
    [ -s "$config/missing" ]
  elif has_link_error; then
    grep -q '\.[oa]$' "$config/missing"
  else
    ! has_error_in_source || grep -i 'no such file' "$config/log" | grep -qFf "$config/missing"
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

# Whether the last build succeeded, and nothing that counts has changed since.
has_same_inputs() {
  if [ -z "${select_inputs:-}" ]; then
    [ "$(cat "$config/done" 2>/dev/null)" = "$contents" ]
  else
    [ -e "$config/done" ] && [ "$(list_inputs)" = "$(cat "$config/inputs")" ]
  fi
}

# Takes the configuration's key, and a with_… function with its arguments.
own_build() {
  key=$1 config=$build/$1 keys=" $1" was_intact=''
  shift
  switch_configuration
  ! is_intact || was_intact=yes
  # What ptxas said of the kernels that are not compiled this time.
  [ ! -s "$config/resources" ] || log_as "$key" <"$config/resources"
  if [ -n "$was_intact" ] && has_same_inputs; then
    grep -iE 'warning|not a git repository' "$config/log" | log_as "$key"
    echo "reused $key"
  else
    bring_up_to_date "$@"
    return_lent_files
    case $KERNELPAD_NVCC_FLAGS in *-Xnvlink=-v*)
      grep -E '^(ptxas|nvlink) info|bytes stack frame' "$config/log" | cat "$config/resources" - 2>/dev/null |
        tail -n 20000 >"$config/resources.new"
      mv "$config/resources.new" "$config/resources"
    esac
    cut -f 2- "$config/foreign" | sed -n 's,^src/,foreign ,p'
    [ -e "$config/ok" ] || { echo "failed $key"; finish failed; exit; }
    cp "$config/programs" "$config/good-programs" && cp "$config/failed" "$config/good-failures"
    echo "$contents" >"$config/done"
    echo "made $key"
  fi
  while IFS= read -r program; do printf 'program %s\n' "$project/$program"; done <"$config/programs"
  for mark in bypassed before-volta; do [ ! -e "$config/$mark" ] || echo "mark $mark"; done
  [ ! -e "$config/architectures" ] || sed 's/^/architectures /' "$config/architectures" | sort -u
}
