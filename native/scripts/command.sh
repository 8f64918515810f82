# Starts a command of the user's, in the runner's place for a program. It follows toolkit.sh, and is given the name of
# one of these functions, the toolkit's programs, and that function's arguments.

# Takes a program and its arguments.
run_words() { exec "$@"; }

# Takes a line for the shell, more folders for PATH, and arguments to add to the line.
run_line() {
  kernelpad_line=$1
  PATH=$PATH:$HOME/.local/bin:/snap/bin${2:+:$2}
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
