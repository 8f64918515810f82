# What the doctor asks, as "key value" lines. It follows describe.sh and monitor.sh, and leaves nothing behind.
# shellcheck disable=SC2015,SC2030,SC2031,SC2154
export LC_ALL=C

# Makes a folder in the one given, which is removed however the script ends.
make_scratch() {
  scratch='' worker=''
  trap 'kill $worker 2>/dev/null; wait $worker; cd /; rm -rf "$scratch"' EXIT
  trap exit HUP INT TERM PIPE
  scratch=$(mktemp -d "$1/kernelpad-doctor.XXXXXX" 2>/dev/null)
}

free_kib() { df -Pk "$1" 2>/dev/null | { read -r _ && read -r _ _ _ free _ && echo "$free"; }; }

# Takes a key and a folder, and says whether programs can be made and run there.
examine_folder() (
  say "$1" "$2"
  say "$1-free" "$(free_kib "$2")"
  make_scratch "$2" && echo 'exit 0' >"$scratch/program" || { say "$1-refuses" files; exit; }
  chmod +x "$scratch/program" && "$scratch/program" || say "$1-refuses" programs
) 2>/dev/null

ask_nvidia_smi() {
  command -v nvidia-smi >/dev/null || return
  if listed=$(timeout 10 nvidia-smi --query-gpu=index,name,driver_version,memory.total --format=csv,noheader 2>&1); then
    printf '%s\n' "$listed" | sed 's/^/listed /'
    say driver-cuda "$(timeout 10 nvidia-smi | sed -n 's/.*CUDA[A-Z ]*Version: *\([0-9][0-9.]*\).*/\1/p')"
  else
    say driver-error "$(printf '%s\n' "${listed:-it did not answer}" | head -n 1)"
  fi
}

examine_tools() (
  for found in "$nvcc" "$(command -v nvcc)" /usr/local/cuda*/bin/nvcc /opt/cuda/bin/nvcc \
    /opt/nvidia/hpc_sdk/*/*/compilers/bin/nvcc; do
    [ -x "$found" ] && readlink -f "$found"
  done | sort -u | while IFS= read -r found; do
    say toolkit "$("$found" --version | sed -n 's/.*release \([0-9.]*\).*/\1/p') ${found%/bin/nvcc}"
  done
  for tool in g++ cmake make; do
    say "$tool" "$(timeout 10 "$tool" --version | head -n 1)"
  done
  for tool in tar sha256sum; do
    command -v "$tool" >/dev/null || say missing "$tool"
  done
  say srun "$(command -v srun)"
  [ -z "$nvcc" ] || PATH=${nvcc%/*}:$PATH
  say cuda-gdb "$(command -v cuda-gdb)"
  # It makes a folder of its own among the temporary files.
  make_scratch "${temporary:-/tmp}" && export TMPDIR="$scratch"
  if banner=$(timeout 10 cuda-gdb --version 2>&1); then key=cuda-gdb-banner; else key=cuda-gdb-error; fi
  printf '%s\n' "$banner" | head -n 3 | sed "s/^/$key /"
) </dev/null 2>/dev/null

examine() {
  say system "$(sed -n 's/^PRETTY_NAME="\(.*\)"/\1/p' /etc/os-release 2>/dev/null)"
  say processor "$(uname -m)"
  say l4t-package "$(dpkg-query --show nvidia-l4t-core 2>/dev/null | cut -f 2)"
  say user "$(id -u)"
  say groups "$(id -Gn 2>/dev/null)"
  ask_nvidia_smi
  examine_tools
  while [ ! -e "${root:-/}" ]; do root=${root%/*}; done
  examine_folder disk "${root:-/}"
  examine_folder temporary "${temporary:-${TMPDIR:-/tmp}}"
  say examined yes
}

# Takes a key, a limit in seconds and a command, which ends early if stdin does.
watched() {
  key=$1
  shift
  timeout -k 2 "$@" >log 2>&1 3<&- &
  worker=$!
  { read -r _ <&3; kill "$worker"; } >/dev/null 2>&1 &
  watcher=$!
  wait "$worker"
  status=$?
  kill "$watcher" 2>/dev/null
  head -n 100 log | sed "s/^/$key /"
  echo
  say "$key-status" "$status"
  return "$status"
}

# Takes the folder to work in, the source, a word if it is to be run, nvcc and its flags.
try_kernel() {
  make_scratch "$1" && cd "$scratch" && printf %s "$2" >check.cu || exit
  runs=$3
  shift 3
  exec 3<&0
  export TMPDIR="$scratch" CUDA_CACHE_PATH="$scratch"
  watched build 300 "$@" check.cu -o check && [ -n "$runs" ] && watched run 60 ./check
}

# Takes the choice of Python, doctor.py, a word if the GPU is on this machine, and modules. It follows find_python.sh.
# They are tried one by one, since a small board has no memory for two.
examine_python() {
  if find_python "$1"; then
    say python "$python"
    say python-version "${python_state%% *}"
    program=$2 has_gpu=$3
    shift 3
    export PYTHONDONTWRITEBYTECODE=1 PYTHONIOENCODING=utf-8 CUPY_CACHE_IN_MEMORY=1 CUDA_CACHE_DISABLE=1
    make_scratch "${TMPDIR:-/tmp}" && export CUPY_CACHE_DIR="$scratch"
    for module; do
      timeout -k 2 100 "$python" -c "$program" "$module" "$has_gpu" </dev/null 2>/dev/null
    done
  fi
  say examined yes
}
