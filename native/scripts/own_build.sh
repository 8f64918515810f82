# Builds with the project's own CMake, Make or command; it follows project.sh. Each configuration
# has a folder, build/KEY. What its build leaves in src/ is moved there while another one is in use.
# shellcheck disable=SC2154,SC2034

# Takes a list, and the folders to move its files from and to. A file that was sent stays.
move_listed() {
  grep -vxFf "$project/sent" "$1" 2>/dev/null | while IFS= read -r name; do
    [ -e "$2/$name" ] || [ -L "$2/$name" ] || continue
    case $name in */*) mkdir -p "$3/${name%/*}" ;; *) mkdir -p "$3" ;; esac
    mv -f "$2/$name" "$3/$name"
  done
}

list_copy() { (cd "$project/src" && find . ! -type d | cut -c 3- | sort); }

# Adds what has appeared since a build began to the list of what it made.
note_made() {
  [ -e "$1/before" ] || return 0
  { cat "$1/made-list" 2>/dev/null; list_copy | comm -13 "$1/before" -; } | sort -u >"$1/made-list.new"
  mv "$1/made-list.new" "$1/made-list" && rm "$1/before"
}

# A build that was ended may have left part of a file, which Make would take for up to date.
# Nothing is deleted, since a run may have written some of these.
age_unfinished() {
  [ -e "$1/before" ] || return 0
  (cd "$project/src" && find . "$1/cmake" -type f -newer "$1/before" 2>/dev/null | sed 's,^\./,,' |
    grep -vxFf ../sent | tr '\n' '\0' | xargs -0 -r touch -t 197001030000 --)
}

# Between a build's end and its program's start, another window's build must leave that program alone.
# The wait ends with the run, or after as long as a debugger takes to start.
hold_programs() {
  exec 7<>"$project/starting"
  flock -s 7 2>/dev/null
  exec 9<&-
  sleep 15
}

wait_for_starts() { flock 7 7<>"$project/starting" 2>/dev/null; }

put_made_away() {
  [ -s "$project/made-by" ] || return 0
  last=$project/build/$(cat "$project/made-by")
  age_unfinished "$last"
  note_made "$last"
  [ "$last" != "${1:-}" ] || return 0
  wait_for_starts
  move_listed "$last/made-list" "$project/src" "$last/made" && rm "$project/made-by"
}

clean() {
  put_made_away ''
  rm -rf "$project/build" "$project/recent" && echo cleaned
}

describe_sent() { (cd "$project" && each_in sent stat -c '%Y %s %z %n'); }

# Make compares times, so an edit that seems older than the last build means starting afresh.
has_clock_gone_back() {
  [ -e "$home/seen" ] && ended=$(stat -c %Y "$home/seen") || return
  describe_sent | grep -vxFf "$home/seen" | {
    while read -r time _; do [ "$time" -lt "$ended" ] && exit 0; done
    exit 1
  }
}

# Make would keep its object, and link that still, or miss a header that it has noted.
has_lost_a_source() {
  cut -d ' ' -f 6- "$home/seen" 2>/dev/null | grep -iE '\.(c|cc|cpp|cxx|cu|cuh|h|hh|hpp|hxx)$' | grep -qvxFf "$project/sent"
}

# Takes the with_… function. CMake follows its sources itself.
must_start_afresh() { has_clock_gone_back || { [ "$1" != with_cmake ] && has_lost_a_source; }; }

# A toolkit of links with compiler.sh for its compilers, for builds that look beside nvcc.
stand_in_for_compilers() {
  real=${nvcc%/*}/.. toolkit=$home/toolkit
  if [ ! -x "$toolkit/bin/kernelpad-shell" ]; then
    rm -rf "$toolkit" && mkdir -p "$toolkit/bin" && cp "$root/$1/scripts/compiler.sh" "$toolkit/bin/kernelpad-shell" || exit
    for entry in "$real"/*; do [ "${entry##*/}" = bin ] || ln -s "$entry" "$toolkit/"; done
    for entry in "$real"/bin/cu[do]* "$real"/bin/nv* "$real"/bin/ptxas "$real"/bin/fatbinary "$real"/bin/bin2c "$real"/bin/crt; do
      [ -e "$entry" ] && ln -s "$entry" "$toolkit/bin/"
    done
    for name in "$nvcc" g++ c++ gcc cc; do
      command -v "$name" >/dev/null && ln -sf kernelpad-shell "$toolkit/bin/${name##*/}"
    done
    chmod +x "$toolkit/bin/kernelpad-shell"
  fi
  export KERNELPAD_PATH="$PATH" KERNELPAD_NVCC="$nvcc" KERNELPAD_BUILD="$home" KERNELPAD_SUPPORT="$root/$1"
  export PATH="$toolkit/bin:$PATH:$HOME/.local/bin:/snap/bin" CUDACXX="$toolkit/bin/nvcc" CUDA_PATH="$toolkit" CUDA_HOME="$toolkit"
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

with_cmake() {
  sources=$(pwd -P)
  # CMake 4 would refuse a project written for one before 3.5.
  export CMAKE_POLICY_VERSION_MINIMUM=3.5
  mkdir -p "$home/cmake" && cd "$home/cmake" || return
  if [ "$(cat ../layout 2>/dev/null)" != "$layout" ]; then
    # The project may no longer have them.
    [ -e ../programs ] && while IFS= read -r program; do rm -f "$program"; done <../programs
    rm -f ../layout
    # CMake 4.4 has new names for these, and complains of the old.
    if cmake --help | grep -q Wno-dev; then set -- --no-warn-unused-cli -Wno-dev "$@"; else set -- -Wno-unused-cli -Wno-author "$@"; fi
    # CMake would take those folders for the system's, and leave them out of the program's rpath.
    (unset LIBRARY_PATH && KERNELPAD_CONFIGURING=yes cmake -Wno-deprecated "-DCMAKE_CUDA_COMPILER_LAUNCHER=$CUDACXX" \
      "-DCUDA_NVCC_EXECUTABLE=$CUDACXX" "$@" "$sources") || { rm -rf CMakeCache.txt CMakeFiles; return 1; }
    echo "$layout" >../layout
  fi
  MAKEFLAGS="-j$(nproc) --no-print-directory" cmake --build .
}

with_make() {
  grep -rqs --include='*akefile*' --include='*.mk' /bin/nvcc . && set -- SHELL=kernelpad-shell "$@"
  make "$@"
}

with_command() { sh -c "$1"; }

list_programs() {
  {
    find "$home/cmake" -name CMakeFiles -prune -o -type f -perm -100 -print 2>/dev/null
    grep -vxFf "$project/sent" "$home/made-list" | while IFS= read -r name; do printf '%s\n' "$project/src/$name"; done
  } | grep -vE '\.(o|so|so\.[0-9.]+)$|/CMakeFiles/' | while IFS= read -r path; do
    [ -f "$path" ] && [ ! -L "$path" ] && [ -x "$path" ] && [ "$(head -c 4 "$path" | tr -cd '[:upper:]')" = ELF ] && printf '%s\n' "$path"
  done
}

is_up_to_date() {
  [ -z "${unpacked:-}" ] && [ "$(cat "$home/done" 2>/dev/null)" = "$contents" ] || return
  while IFS= read -r program; do [ -x "$program" ] || return; done <"$home/programs"
}

# Takes the configuration's key, hashes of the project's contents and of its layout, the support
# folder's name, and a with_… function with its arguments.
own_build() {
  key=$1 contents=$2 layout=$3 support=$4 home=$build/$1 keys="$keys $1"
  shift 4
  put_made_away "$home"
  if [ "$(cat "$home/done" 2>/dev/null)" != "$contents" ] && must_start_afresh "$1"; then
    put_made_away ''
    rm -rf "$home"
  fi
  mkdir -p "$home" && echo "$key" >"$project/made-by" || exit
  [ ! -d "$home/made" ] || { move_listed "$home/made-list" "$home/made" "$project/src" && rm -rf "$home/made"; }
  # What ptxas said of the kernels that are not compiled this time.
  [ ! -s "$home/resources" ] || log_as "$key" <"$home/resources"
  if is_up_to_date; then
    grep -i warning "$home/log" | log_as "$key"
    echo "reused $key"
  else
    wait_for_starts
    rm -f "$home/done" "$home/ok" && list_copy >"$home/before" || exit
    stand_in_for_compilers "$support"
    echo "began $key"
    { ("$@") 9<&- && true >"$home/ok"; } 2>&1 | tee "$home/log" | log_as "$key"
    grep -E '^(ptxas|nvlink) info|bytes stack frame' "$home/log" | cat "$home/resources" - 2>/dev/null | tail -n 20000 >"$home/resources.new"
    case $KERNELPAD_NVCC_FLAGS in *-Xnvlink=-v*) mv "$home/resources.new" "$home/resources" ;; esac
    note_made "$home"
    describe_sent >"$home/seen"
    [ -e "$home/ok" ] || { echo "failed $key"; echo finished failed; exit; }
    list_programs | sort >"$home/programs"
    echo "$contents" >"$home/done"
    echo "made $key"
  fi
  sed 's/^/program /' "$home/programs"
  for mark in wrapped before-volta; do [ ! -e "$home/$mark" ] || echo "mark $mark"; done
}

set_variables() { export "${@?}"; }
