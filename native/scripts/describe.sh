# Says what the target is, as "key value" lines. It changes nothing.

say() { printf '%s %s\n' "$1" "$2"; }

# Takes a shell and its options, and a command on stdin too. Prints the last path to an nvcc that they print.
ask_shell() {
  # An interactive shell ignores TERM.
  timeout -s KILL 5 setsid "$@" 2>/dev/null | grep '^/.*/nvcc$' | tail -n 1 | grep .
}

# Some set PATH only in a login shell's files, or below .bashrc's return for shells that are not interactive.
# shellcheck disable=SC2016
nvcc_of_users_shell() {
  # Each line reads alike in sh, zsh, fish and tcsh.
  look="/bin/sh -c 'echo; command -v nvcc'"
  look_further='/bin/sh -c '\''command -v nvcc || "$(readlink /proc/$PPID/exe)" -i -c "$0"'\'' "'$look'"; exit'
  shell=${SHELL:-/bin/sh}
  # .bashrc may leave for another shell, which reads stdin instead, and may set PATH when interactive itself.
  printf '%s\n' "$look_further" | ask_shell "$shell" -i -c "$look" && return
  # Or it may leave for tmux, which reads no commands.
  case $shell in
    */bash) ask_shell "$shell" --norc -i -c "exec() { :; }; . ~/.bashrc; $look" </dev/null && return ;;
  esac
  ask_shell "$shell" -l -c "$look" </dev/null
}

# Takes the toolkit folder that the user set, if any.
find_nvcc() {
  if [ -n "$1" ]; then
    set -- "$1/bin/nvcc" "$1/nvcc" "$1"
  else
    newest=$(printf '%s\n' /usr/local/cuda-*/bin/nvcc | sort -V | tail -n 1)
    set -- "$(command -v nvcc)" "${CUDA_HOME:-}/bin/nvcc" /usr/local/cuda/bin/nvcc "$newest" /opt/cuda/bin/nvcc
  fi
  for nvcc; do
    [ -f "$nvcc" ] && [ -x "$nvcc" ] && return
  done
  [ $# -gt 3 ] || return
  for nvcc in "$(nvcc_of_users_shell)" /opt/nvidia/hpc_sdk/*/*/compilers/bin/nvcc \
    "$HOME"/*conda*/bin/nvcc "$HOME"/*forge*/bin/nvcc; do
    [ -f "$nvcc" ] && return
  done
}

under_home() {
  case $1 in
    '' | /*) printf %s "$1" ;;
    \~*) printf %s "$HOME${1#?}" ;;
    *) printf %s "$HOME/$1" ;;
  esac
}

# Takes nvidia-smi's fields, and gives them for the GPU that programs get first.
ask_gpu() {
  case ${CUDA_VISIBLE_DEVICES:-} in [0-9]* | GPU-*) chosen=--id=${CUDA_VISIBLE_DEVICES%%,*} ;; *) chosen= ;; esac
  answer=$(timeout 10 nvidia-smi --query-gpu="$1" --format=csv,noheader ${chosen:+"$chosen"} </dev/null 2>/dev/null) &&
    printf %s "${answer%%
*}"
}

describe_nvcc() {
  say nvcc "$nvcc"
  say nvcc-stamp "$(stat -Lc '%s %Y' "$nvcc")"
  say version "$("$nvcc" --version | grep release)"
  say accepts "$("$nvcc" --list-gpu-code 2>/dev/null | tr '\n' ' ')"
  "$nvcc" --help 2>/dev/null | grep -q '^--threads ' && say nvcc-option --threads
}

# Scripts change their folder, so a relative path will not do.
is_writable_folder() { [ "${1#/}" != "$1" ] && [ -d "$1" ] && [ -w "$1" ] && [ -x "$1" ]; }

# Leaves a folder for temporary files in `temporary`, which is empty if there is none.
find_temporary_folder() {
  temporary=${TMPDIR:-/tmp}
  is_writable_folder "$temporary" && return
  say unusable-temporary "$temporary"
  for temporary in /tmp /var/tmp /dev/shm; do
    is_writable_folder "$temporary" && say substitute-temporary "$temporary" && return
  done
  temporary=
}

describe() {
  root=$(under_home "$2")
  say root "$root"
  say bits "$(getconf LONG_BIT)"
  [ -r /proc/device-tree/compatible ] && say compatible "$(tr '\0' ' ' </proc/device-tree/compatible)"
  [ -r /proc/device-tree/model ] && say model "$(tr -d '\0' </proc/device-tree/model)"
  [ -r /etc/nv_tegra_release ] && say release "$(head -n 1 /etc/nv_tegra_release)"
  find_temporary_folder
  find_nvcc "$(under_home "$1")" || nvcc=
  [ -z "$nvcc" ] || describe_nvcc &
  describing=$!
  gpu=$(ask_gpu name,compute_cap || ask_gpu name)
  wait "$describing"
  say gpu "$gpu"
  # Older drivers cannot name the architecture; the toolkit can ask the GPU.
  case ${nvcc:+$gpu} in *,* | '') ;; *) say queried "$("${nvcc%/*}/__nvcc_device_query" 2>/dev/null)" ;; esac
  for mark in "$root"/kernelpad-support-*/is-*; do
    [ -f "$mark" ] && say support "${mark#"$root"/}"
  done
  say described yes
}
