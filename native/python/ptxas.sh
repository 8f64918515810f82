#!/bin/sh
# Triton's ptxas in a probed run. for_triton.py links it under two names, and sets the variables.
case $0 in *blackwell) ptxas=$KERNELPAD_TRITON_PTXAS_BLACKWELL ;; *) ptxas=$KERNELPAD_TRITON_PTXAS ;; esac

# The version is part of Triton's cache key, so no cache can mix probed and plain kernels, wherever a program puts it.
if [ "$1" = --version ]; then
  "$ptxas" --version && echo "Probed by Kernelpad: $KERNELPAD_PYTHON_WORK"
  exit
fi

# The kernels that torch.compile writes name no file of the project. They are left alone, and so are not listed.
for word; do
  case $word in *.ptx)
    grep -qF -e vprintf -e "${KERNELPAD_PROJECT##*/}/src/" "$word" || exec "$ptxas" "$@"
  esac
done
exec sh "$KERNELPAD_SUPPORT/scripts/probed_ptxas.sh" "$KERNELPAD_GPU" "$ptxas" "$@"
