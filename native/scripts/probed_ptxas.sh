# Runs ptxas with the probe added to its PTX, for a compiler that calls ptxas itself.
#   sh probed_ptxas.sh GPU PTXAS ARGUMENTS…      GPU is an architecture such as 87, or empty where it is not known
KERNELPAD_SUPPORT=$(CDPATH='' cd "${0%/*}/.." && pwd)
export KERNELPAD_SUPPORT KERNELPAD_GPU="$1" KERNELPAD_PTXAS="$2" KERNELPAD_TOOLKIT_PATH="$PATH" KERNELPAD_USES_MACRO=
shift 2
KERNELPAD_FITTING=$(mktemp -d 2>/dev/null) || exec "$KERNELPAD_PTXAS" "$@"
export KERNELPAD_FITTING
trap 'rm -rf "$KERNELPAD_FITTING"' EXIT
trap 'exit 1' HUP INT PIPE TERM
sh "$KERNELPAD_SUPPORT/scripts/ptx_step.sh" "$@"
