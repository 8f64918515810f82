# Starts the account's shell in a terminal. It follows toolkit.sh. terminal.cpp says what travels on stdin and stdout.
# shellcheck disable=SC2016,SC2086

# Takes the toolkit's programs, the text that bash is to start with, and the folder of the project's programs.
choose_shell() {
  toolkit=$1 options=''
  put_toolkit_first "$toolkit"
  [ -x "${SHELL:-}" ] || SHELL=$(command -v bash || echo /bin/sh)
  export SHELL TERM=xterm-256color COLORTERM=truecolor
  unset COLUMNS LINES
  # No locale comes with the login, and without UTF-8 a shell mangles all but ASCII.
  if [ "$(locale charmap 2>/dev/null)" != UTF-8 ]; then
    LANG=$(locale -a 2>/dev/null | grep -iE '^(C|en_US)\.utf-?8$' | head -n 1)
    export LANG="${LANG:-C.UTF-8}"
  fi
  if [ "${SHELL##*/}" != bash ]; then
    PATH=$PATH${3:+:$3}
    return
  fi
  options='--rcfile /dev/fd/3'
  export KERNELPAD_TOOLKIT="$toolkit" KERNELPAD_PROGRAMS="$3" KERNELPAD_VARIABLES="${kernelpad_variables:-}"
  exec 3<<END
$2
END
}

# Takes the source of the program.
build_terminal() {
  mkdir -p "${program%/*}" && printf %s "$1" >"$program.$$.cpp" || return
  printf 'Preparing the terminal, once for this target…'
  { c++ "$program.$$.cpp" -o "$program.$$" || nvcc -cudart none "$program.$$.cpp" -o "$program.$$"; } >&2 &&
    mv "$program.$$" "$program"
  rm -f "$program.$$.cpp" "$program.$$"
  printf '\r\033[K'
}

obey_requests() {
  while read -r request first second; do
    case $request in
      keys) head -c "$first" ;;
      size) stty -F "$(cat "$KERNELPAD_TTY")" rows "$first" cols "$second" 2>/dev/null ;;
    esac
  done
}

# Where nothing can be compiled, or stored, util-linux's script makes the terminal. It has no flow control.
use_script() {
  command -v script >/dev/null || { echo 'error: it has neither a C++ compiler nor the program script' >&2; exit; }
  KERNELPAD_TTY=$(mktemp 2>/dev/null || mktemp -p /dev/shm)
  export KERNELPAD_TTY KERNELPAD_SHELL="$SHELL"
  # A script that was started in the background ignores SIGINT, and its children would too.
  signals=--default-signal
  env $signals true 2>/dev/null || signals=''
  start='tty >"$KERNELPAD_TTY"; SHELL=$KERNELPAD_SHELL; unset KERNELPAD_TTY KERNELPAD_SHELL'
  start="$start; stty rows $1 cols $2 iutf8; exec env $signals \"\$SHELL\" $options"
  { obey_requests; end_script; } | { SHELL=/bin/sh script -qfec "$start" /dev/null; report_status; end_script; }
}

report_status() { echo "KERNELPAD-STATUS $?" >&2; }

end_script() {
  rm -f "$KERNELPAD_TTY"
  kill 0
}

# Takes where the program is kept, its source, the folder to start in, and the rows and columns.
open_terminal() {
  cd || cd / || exit
  case $1 in /*) program=$1 ;; *) program=$PWD/${1#\~/} ;; esac
  # Several kinds of computer may share one home folder.
  program=$program-$(uname -m)
  "$program" 2>/dev/null || build_terminal "$2" </dev/null 2>/dev/null
  cd "$3" 2>/dev/null || true
  "$program" 2>/dev/null && exec "$program" "$4" "$5" "$SHELL" $options
  use_script "$4" "$5"
}
