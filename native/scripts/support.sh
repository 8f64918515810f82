# Builds the runner, the PTX rewriter, the probe's runtime and the driver's stand-in, once for each target and toolkit.
# A file named is-… beside them records each result.

# Takes nvcc and its arguments, and makes an object that a library may hold.
# Our sources are C++98, and the standard headers compile a fifth quicker as that.
compile() { "$@" -c -Xcompiler -std=gnu++98,-fPIC; }

# Takes nvcc and its flags, and prints a number that tells one choice of a host compiler from another.
name_compiler() { printf '%s\n' "$@" | cksum | tr -cd 0-9; }

# Takes nvcc and its flags. The stand-in and the tracer link the rewriter too. Projects may choose different host
# compilers, whose objects need not link with each other, so each choice has its own.
name_rewriter_object() { rewriter_object=rewriter-$(name_compiler "$@").o; }

# Takes the support folder, nvcc, and its flags for the host compiler.
build_rewriter() (
  # Open for writing, as a lock on NFS needs.
  cd "$1" && exec 8<>ptx/rewriter.cpp || exit
  flock 8 2>/dev/null
  shift
  name_rewriter_object "$@"
  if [ ! -e "$rewriter_object" ]; then
    compile "$@" -O1 -Xcompiler -fvisibility=hidden ptx/rewriter.cpp -o "new-$$.o" && mv "new-$$.o" "$rewriter_object"
  fi &
  object=$!
  if [ -x kernelpad-ptx ]; then
    wait "$object"
    exit
  fi
  "$@" -ptx -rdc=true ptx/print.cu -o print.ptx && compile "$@" ptx/main.cpp -o main.o
  status=$?
  wait "$object" && [ "$status" = 0 ] &&
    "$@" -nodlink -cudart none main.o "$rewriter_object" -o kernelpad-ptx.new && mv kernelpad-ptx.new kernelpad-ptx
)

# Takes a library's name, nvcc, its flags and the objects. The library is loaded into programs such as Python, which
# may bring a newer libstdc++ than the system's. So it carries its own where the compiler has one to link.
link_library() {
  library=$1
  shift
  set -- "$@" -shared -nodlink -cudart none -Xlinker -Bsymbolic,--version-script=driver/exports.map -ldl -lpthread
  "$@" -o "$library.new" -Xcompiler -static-libstdc++ 2>/dev/null || "$@" -o "$library.new" || return
  mv "$library.new" "$library"
}

# This and the next three take nvcc and its flags.
build_runner() {
  compile "$@" -O1 runner/runner.cpp -o runner.o && "$@" -nodlink -cudart none runner.o -o kernelpad-runner -ldl
}

build_runtime() { compile "$@" -O2 probe/runtime.cpp -o runtime.o && link_library runtime.so "$@" runtime.o; }

# Without its own unwinder it would load the system's libgcc before a Python's newer one.
build_watch() {
  compile "$@" debugger/watch.cpp -o watch.o && link_library watch.so "$@" watch.o -Xcompiler -static-libgcc
}

# The stand-in depends on the real driver by a name that only the runner's link gives it, so any library with that name
# will do to link against.
build_stand_in() {
  name_rewriter_object "$@"
  build_rewriter . "$@" &
  rewriter=$!
  compile "$@" -O1 -Xcompiler -fvisibility=hidden driver/stand_in.cpp -o stand-in.o &&
    compile "$@" -O1 driver/compilers.cpp -o compilers.o
  status=$?
  wait "$rewriter" && [ "$status" = 0 ] &&
    link_library compilers.so "$@" compilers.o "$rewriter_object" &&
    link_library named.so "$@" "$rewriter_object" -Xlinker -soname,libcuda.so.real &&
    link_library stand-in.so "$@" stand-in.o "$rewriter_object" -Xlinker -soname,libcuda.so.1,--no-as-needed,./named.so
}

# Takes a part's name and the command that builds it, and starts that. If it succeeds, PART.done names the compiler,
# so that a preparation that was stopped can go on with the same one.
start_part() {
  part=$1
  shift
  {
    if ! grep -qsx "$compiler" "$part.done"; then
      rm -f "$part.done"
      "$@" >"$part.log" 2>&1 && echo "$compiler" >"$part.done"
    fi
    echo part
  } &
  parts="$parts $part" builders="$builders $!"
}

# Takes the flag for the architecture or an empty word, nvcc, and its flags for the host compiler.
# src/build/prepare.rs knows how many parts there are.
build_parts() {
  architecture=$1 parts='' builders=''
  shift
  compiler=$(name_compiler "$@")
  start_part stand-in build_stand_in "$@"
  start_part runtime build_runtime "$@"
  start_part runner build_runner "$@"
  start_part marker "$@" ${architecture:+"$architecture"} -fatbin probe/marker.cu -o marker.fatbin
  start_part watch build_watch "$@"
  for builder in $builders; do wait "$builder"; done
}

enter_support() {
  export LC_ALL=C
  cd "$1" && exec 9<>runner/runner.cpp || exit
  flock 9 2>/dev/null
}

list_failed_parts() { for part in $parts; do [ -e "$part.done" ] || echo "$part"; done; }

report_support() {
  [ ! -e is-probed ] || echo probed
  [ ! -e is-built ] || echo built
}

# Takes the support folder, and what `build_parts` does. Only the runner is essential.
build_support() {
  enter_support "$1"
  shift
  if [ ! -e is-built ]; then
    build_parts "$@"
    [ -e runner.done ] || { cat runner.log >&2; exit 1; }
    for part in $(list_failed_parts); do cat "$part.log"; done
    if [ -e runtime.done ] && [ -e marker.done ]; then true >is-probed; fi
    true >is-built
  fi
  report_support
}

# The same, before any project has shown that this host compiler suits the toolkit. A project may choose one that does,
# so nothing is settled unless every part is built. It follows building.sh.
build_support_early() {
  use_scratch
  enter_support "$1"
  shift
  if [ ! -e is-built ]; then
    build_parts "$@"
    [ -n "$(list_failed_parts)" ] || { true >is-probed && true >is-built; }
  fi
  report_support
}

# Takes the folder of all projects, the support folder's name, and the size of the archive on stdin.
receive_support() {
  mkdir -p "$1" && staging=$(mktemp -d "$1/.support.XXXXXX") && cd "$staging" || exit
  if head -c "$3" >sources.tar && [ "$(wc -c <sources.tar)" -eq "$3" ] && tar -xmof sources.tar; then
    [ -d "$1/$2" ] || mv -T support "$1/$2"
  fi
  cd "$1" && rm -rf "$staging"
}

# Takes the support folder, nvcc, and its flags for the host compiler. Only the first Trace waits for it.
build_tracer() {
  cd "$1" && exec 8<>trace/tracer.cpp || exit
  flock 8 2>/dev/null
  shift
  if [ ! -e is-tracing ]; then
    name_rewriter_object "$@"
    "$@" -ptx -rdc=true trace/notes.cu -o notes.ptx >&2 &
    build_rewriter . "$@" >&2 && compile "$@" -O1 trace/tracer.cpp -o tracer.o >&2 &&
      "$@" -nodlink -cudart none tracer.o "$rewriter_object" -o kernelpad-tracer >&2 && wait $! || exit
    true >is-tracing
  fi
  echo built
}

mark() { true >"$1/$2"; }

# Takes the support folder, the name of a test in probe/, the GPU's architecture, nvcc, and its flags.
build_self_test() {
  cd "$1" || exit
  name=$2 gpu=$3
  shift 3
  KERNELPAD_SOURCES=$(pwd -P)
  export KERNELPAD_SOURCES
  if [ ! -x "$name" ]; then
    sh scripts/probed_nvcc.sh "$gpu" "$@" "probe/$name.cu" -o "$name.$$" >&2 && mv "$name.$$" "$name" || exit
  fi
  echo built
}
