# Says what the target is, as "key value" lines. It changes nothing.

say() { printf '%s %s\n' "$1" "$2"; }

# Some set PATH only below .bashrc's return for non-interactive shells.
nvcc_of_interactive_shell() {
  timeout 5 setsid "${SHELL:-/bin/sh}" -i -c 'echo; command -v nvcc' </dev/null 2>/dev/null | grep '^/.*/nvcc$' | tail -n 1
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
  for nvcc in "$(nvcc_of_interactive_shell)" /opt/nvidia/hpc_sdk/*/*/compilers/bin/nvcc "$HOME"/*conda*/bin/nvcc "$HOME"/*forge*/bin/nvcc; do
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
}

describe() {
  root=$(under_home "$2")
  say root "$root"
  say bits "$(getconf LONG_BIT)"
  [ -r /proc/device-tree/compatible ] && say compatible "$(tr '\0' ' ' </proc/device-tree/compatible)"
  [ -r /proc/device-tree/model ] && say model "$(tr -d '\0' </proc/device-tree/model)"
  [ -r /etc/nv_tegra_release ] && say release "$(head -n 1 /etc/nv_tegra_release)"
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
