# Starts the runner: as it is, in Slurm's queue, as root, or to outlive the connection. A function
# that takes a command hands on to the next step, which may be this file, run from the support folder.

# Takes the project's folder and the toolkit's programs.
enter() {
  cd "$1" || exit
  PATH=$PATH:$2
}

announce() { printf '\000KERNELPAD-ENTERED\000'; }

# Takes the support folder, the project's folder, and words for how it is started.
start_runner() {
  cd "$2" || exit
  # What is newer than this file, the run has written.
  { true >run-began; } 2>/dev/null
  [ -n "$3" ] || exec "$1/kernelpad-runner"
  case $3 in
    *detached*) exec >>detached/output && true >detached/begun ;;
    *awaited*) announce ;;
  esac
  trap : HUP INT TERM PIPE
  # cuda-gdb and the driver meet in the temporary folder, and leave files there when they are killed.
  case $3 in
    *debug*)
      scratch=$(mktemp -d 2>/dev/null || TMPDIR=/tmp mktemp -d) &&
      TMPDIR=$scratch "$1/kernelpad-runner"
      rm -rf "$scratch"
      ;;
    *) "$1/kernelpad-runner" ;;
  esac
  # What root wrote would be in the way of later builds and runs.
  case $3 in *root*) find . -xdev -user 0 -exec chown -h "$(stat -c %u:%g .)" {} + ;; esac
}

# sudo drops the environment, so it is shown here and comes back in the runner's recipe.
as_root() {
  cat /proc/self/environ
  LC_ALL=C exec sudo -k -S -p KERNELPAD-PASSWORD -- "$@"
}

# These take the job's name.
cancel_if_waiting() { scancel --state=PENDING --user="$(id -un)" --name="$1"; }

report_waiting() {
  pause=0
  while [ "$pause" -ge 15 ] || pause=$((pause + 1)); sleep "$pause"; do
    state=$(squeue --noheader --user="$(id -un)" --name="$1" --format='%T %i %r' 2>/dev/null)
    case $state in
      PENDING* | CONFIGURING*) echo "KERNELPAD-QUEUED ${state#* }" >&2 ;;
      ?*) return ;;
    esac
  done
}

# Takes the job's name and srun's command. A waiting srun reads no input, so it would miss its end.
in_queue() {
  name=$1
  shift
  report_waiting "$name" >/dev/null &
  {
    cat
    exec >/dev/null 2>&1
    for pause in 1 1 2 4 8; do cancel_if_waiting "$name"; sleep "$pause"; done
  } | { "$@"; kill 0; }
}

"$@"
