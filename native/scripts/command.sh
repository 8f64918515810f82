# Starts a command of the user's, in the runner's place for a program. It follows toolkit.sh, and is given the name of
# one of these functions, the toolkit's programs, and that function's arguments.

extend_path() { PATH=$PATH:$HOME/.local/bin:/snap/bin${1:+:$1}; }

# Takes more folders for PATH, a program and its arguments.
run_words() {
  extend_path "$1"
  shift
  if command -v -- "$1" >/dev/null || [ -e "$1" ]; then exec "$@"; fi
  printf '%s: command not found\n' "$1" >&2
  case $1 in *[\ =]*) echo "A line for the shell needs one: kernelpad exec PATH -- sh -c 'LINE'" >&2 ;; esac
  exit 127
}

# Takes a line for the shell, more folders for PATH, and arguments to add to the line.
run_line() {
  kernelpad_line=$1
  extend_path "$2"
  shift 2
  [ $# -eq 0 ] || kernelpad_line="$kernelpad_line \"\$@\""
  # ctest finds its tests only in CMake's build folder, which is not where a build by hand would have it.
  if [ -e "${KERNELPAD_BUILD_FOLDER:-}/CTestTestfile.cmake" ]; then
    # shellcheck disable=SC2317
    ctest() (cd "$KERNELPAD_BUILD_FOLDER" && command ctest "$@")
  fi
  eval "$kernelpad_line"
}

# The output may be a terminal, but nobody could leave a pager there.
export PAGER=cat GIT_PAGER=cat
kernelpad_function=$1
put_toolkit_first "$2"
shift 2
"$kernelpad_function" "$@"
