# Runs an nvcc command that includes the probe, with fit_registers.sh in the place of ptxas and fatbinary.
#   sh probed_nvcc.sh GPU NVCC ARGUMENTS…      GPU is an architecture such as 87, or empty where it is not known
export KERNELPAD_GPU="$1"
nvcc=$2
shift 2

# Prints the steps that nvcc would take without the probe. It runs none of them.
plan_plain_build() {
  drops_value=
  for word; do
    shift
    if [ -n "$drops_value" ]; then
      drops_value=
      continue
    fi
    # Kept files would overwrite the probed build's, and CUDA 11.2 cannot list its steps with several threads.
    case $word in
      -keep | --keep | -save-temps | --save-temps | -t[0-9]* | -t=* | --threads=*) ;;
      -t | --threads) drops_value=yes ;;
      *) set -- "$@" "$word" ;;
    esac
  done
  # With its include guard defined, the probe's header is empty.
  TMPDIR=$KERNELPAD_FITTING "$nvcc" --dryrun -DKERNELPAD_PROBE_H "$@" 2>&1 </dev/null | sed -n 's/^#\$ //p'
}

# Several compilers may get here at once, so no link is ever replaced.
link_stand_ins() {
  [ ! -x "$stand_ins/fatbinary" ] || return 0
  mkdir -p "$stand_ins" && chmod +x "$stand_ins/../fit_registers.sh" || return
  for tool in ptxas fatbinary; do ln -s ../fit_registers.sh "$stand_ins/$tool" 2>/dev/null; done
}

stand_ins=$(CDPATH='' cd "${0%/*}" && pwd)/stand-ins
KERNELPAD_FITTING=$(mktemp -d 2>/dev/null) || exec "$nvcc" "$@"
export KERNELPAD_FITTING
trap 'rm -rf "$KERNELPAD_FITTING"' EXIT
trap 'exit 1' HUP INT PIPE TERM
link_stand_ins
plan_plain_build "$@" >"$KERNELPAD_FITTING/plain-steps"

# nvcc.profile puts the toolkit first on PATH. So its variables are set here, and nvcc is told not to read it.
if grep '^[A-Z][A-Z0-9_]*=' "$KERNELPAD_FITTING/plain-steps" >"$KERNELPAD_FITTING/profile"; then
  while IFS= read -r variable; do export "${variable?}"; done <"$KERNELPAD_FITTING/profile"
  export KERNELPAD_TOOLKIT_PATH="$PATH" PATH="$stand_ins:$PATH"
  set -- --dont-use-profile "$@"
fi
"$nvcc" "$@"
