# Builds the runner and the probe's runtime, once for each target and toolkit.
# A file named is-… beside them records each result.

# Takes the support folder, nvcc, and its flags for the architecture and the host compiler.
# Only the runner is essential.
build_support() {
  export LC_ALL=C
  # Open for writing, as a lock on NFS needs.
  cd "$1" && exec 9<>runner/runner.cpp || exit
  flock 9 2>/dev/null
  nvcc=$2
  shift 2
  if [ ! -e is-built ]; then
    "$nvcc" "$@" -O1 -cudart none runner/runner.cpp -o kernelpad-runner >&2 &
    runner=$!
    "$nvcc" "$@" -fatbin probe/marker.cu -o marker.fatbin 2>&1 &&
      "$nvcc" "$@" -O1 -cudart none -shared -Xcompiler -fPIC probe/runtime.cpp -o runtime.so -ldl -lpthread 2>&1 &&
      true >is-probed
    wait "$runner" && true >is-built || exit
  fi
  [ -e is-probed ] && echo probed
  echo built
}

mark() { true >"$1/$2"; }

# Takes the support folder, nvcc, and its flags.
build_ring_test() {
  cd "$1" || exit
  shift
  "$@" -include probe/probe.h probe/ring_test.cu -o "ring-test.$$" >&2 && mv "ring-test.$$" ring-test && echo built
}
