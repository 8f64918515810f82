#!/bin/sh
# Stands in for make in a project's own build, and for each make that this one starts. The first time that it gets a
# command in a folder, it asks the real one what it would do (makeable.sh), and what it looks for (sought.sh).
# shellcheck disable=SC1091,SC2034
make=$(PATH=$KERNELPAD_PATH && command -v make)

# CMake's own Makefiles call nvcc through a launcher already.
[ ! -d CMakeFiles ] || exec "$make" "$@"

# The make above may have passed on its stand-in for the shell, which would hide the shell that this one wants.
case ${MAKEFLAGS:-} in *SHELL=kernelpad-shell*)
  MAKEFLAGS=${MAKEFLAGS%%SHELL=kernelpad-shell*}${MAKEFLAGS#*SHELL=kernelpad-shell}
esac
export MAKE=make

# It holds the shell that the recipes want if they name nvcc by a path, and is empty if they do not.
shell_file=$KERNELPAD_BUILD/makes/$(printf '%s\n' "$PWD" "$@" | cksum)
if [ ! -e "$shell_file" ]; then (
  config=$KERNELPAD_BUILD project=$KERNELPAD_PROJECT copy=src
  . "$KERNELPAD_SUPPORT/scripts/project.sh"
  . "$KERNELPAD_SUPPORT/scripts/ownership.sh"
  . "$KERNELPAD_SUPPORT/scripts/makeable.sh"
  . "$KERNELPAD_SUPPORT/scripts/sought.sh"
  mkdir -p "$config/makes" && true >"$shell_file"
  # Even with -n, Make runs each line that mentions $(MAKE), with whatever else is on that line.
  export MAKEFILES="no-recipes.mk ${MAKEFILES:-}"
  true >"$shell_file.patterns"
  prepare_make "$shell_file.database" noting_patterns "$shell_file.patterns" \
    "$make" -I "$KERNELPAD_SUPPORT/scripts" "$@"
  list_sought "$shell_file.patterns" "$shell_file.database" >>"$config/sought"
  rm -f "$shell_file.patterns" "$shell_file.database"
) fi

if [ -s "$shell_file" ]; then
  read -r KERNELPAD_SHELL <"$shell_file"
  export KERNELPAD_SHELL
  set -- SHELL=kernelpad-shell "$@"
fi
# What lies outside the project's folder cannot be removed, so Make is told to make it again.
[ ! -e "$KERNELPAD_BUILD/makes-outside" ] || set -- -B "$@"
exec "$make" "$@"
