# A run that outlives the connection; it follows launch.sh. In detached/ in the project's folder:
#   about    what it is, as JSON      output   the runner's frames     errors  what sudo and srun said
#   program/ a copy of the program    lock     held while it lives     job     its name in Slurm
#   begun, stop, ended   marks

is_running() { [ -e detached/lock ] && [ ! -e detached/ended ] && ! flock -n 6 6>>detached/lock 2>/dev/null; }

# Takes the project's folder, the program, what it is, and its name in Slurm if it has one.
make_room() {
  cd "$1" && [ -e .kernelpad ] && exec 9<>.kernelpad || exit
  flock 9 2>/dev/null
  if is_running; then echo busy; exit; fi
  rm -rf detached && mkdir -p detached/program && cp "$2" detached/program/ && true >detached/output &&
    printf %s "$4" >detached/job && printf '%s\n' "$3" >detached/about && exec 7>>detached/lock || exit
  flock 7 2>/dev/null
  exec 9<&-
}

# Takes the length of the runner's input, which goes through no file, and a command.
detach() {
  bytes=$1
  shift
  head -c "$bytes" | {
    exec 8<&0
    setsid /bin/sh -c '"$@" 7>&-; true >detached/ended' sh "$@" <&8 8<&- >/dev/null 2>detached/errors &
  }
  exec 7>&-
  # Long enough to learn of a refusal.
  for _ in $(seq 150); do
    if ! is_running || [ -e detached/begun ] || grep -qs 'queued and waiting' detached/errors; then break; fi
    sleep 0.1
  done
  if is_running || [ -e detached/begun ]; then echo detached; else cat detached/errors >&2 && rm -rf detached; fi
}

# These take the project's folder.
describe_detached() { cat "$1/detached/about" 2>/dev/null; }

stop_detached() {
  cd "$1" || exit
  if is_running; then
    true >detached/stop || exit
    [ ! -s detached/job ] || cancel_if_waiting "$(cat detached/job)"
  fi
  echo stopped
}

follow() {
  cd "$1" && exec 3<detached/output 8<&0 || exit
  { cat <&8; kill 0; } >/dev/null 2>&1 &
  if [ -s detached/job ] && [ ! -e detached/begun ]; then report_waiting "$(cat detached/job)" >/dev/null & fi
  while is_running; do cat <&3; sleep 0.2; done
  cat <&3
  tail -n 20 detached/errors >&2
  [ ! -e detached/stop ] || echo KERNELPAD-STOPPED >&2
  kill 0
}
