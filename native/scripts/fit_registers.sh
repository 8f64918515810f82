# A block has a fixed number of registers, so each one that the probe adds to a kernel may cost it threads. Where that
# happens, `fit` limits the kernel to the most registers that still allow as large a block as its plain build does.
# These functions are part of ptx_step.sh, which sets the variables that they read.
# shellcheck disable=SC2154

# No board and no __launch_bounds__ leaves a thread fewer registers than this.
always_allowed=32

# A TK1, TX1, Nano and TX2 have half as many as other GPUs.
registers_of_a_block() {
  case " $architecture $KERNELPAD_GPU " in
    *" 32 "* | *" 53 "* | *" 62 "*) echo 32768 ;;
    *) echo 65536 ;;
  esac
}

# Takes a count of registers and a kernel's own bound on threads. Sets `ceiling` to the largest count that allows
# as many threads. Registers are handed out in eights, to 128 threads at a time.
find_ceiling() {
  threads=$((block_registers / ((${1:-1} + 7) / 8 * 8) / 128 * 128))
  [ "$threads" -le "$2" ] || threads=$((($2 + 127) / 128 * 128))
  ceiling=$((block_registers / threads / 8 * 8))
}

# Takes a name for the results, a PTX file and ptxas's options.
assemble() {
  result=$work/$1
  shift
  "$ptxas" "$@" -v -o "$result.cubin" >"$result.log" 2>&1
}

# Takes the name of results and their PTX file. Prints each kernel's name, registers and bound on threads.
list_kernels() {
  awk -F "[ \t(',]+" '
    FILENAME == ARGV[1] && /Compiling entry function/ { compiled = $7 }
    FILENAME == ARGV[1] && /: Used [0-9]+ registers/ { registers[compiled] = $5 }
    FILENAME == ARGV[1] { next }
    /^(\.[a-z]+[ \t]+)?\.entry/ { name = $1 == ".entry" ? $2 : $3; bound = 1024 }
    /^\.(maxntid|reqntid)/ { bound = $2 * ($3 ? $3 : 1) * ($4 ? $4 : 1) }
    /^[{]/ && name in registers { print name, registers[name], (bound < 1024 ? bound : 1024) }
    /^[{;]/ { name = "" }' "$work/$1.log" "$2"
}

# Takes the name of results. Prints each device function's name and registers, which ptxas does not tell.
list_functions() {
  cuobjdump -elf "$work/$1.cubin" 2>/dev/null | awk -F "[ \t:'(]+" '
    FILENAME == ARGV[1] { if (/Compiling entry function/) is_kernel[$6] = 1; next }
    /function: .*register count: / && !($4 in is_kernel) { print $4, $NF }' "$work/$1.log" -
}

# The printf macro leaves no plain PTX. This runs the plain build's steps that far, once for the whole nvcc command,
# which may have several threads.
make_plain_ptx() (
  exec 9>>"$KERNELPAD_FITTING/plain-lock"
  flock 9 2>/dev/null
  [ ! -s "$KERNELPAD_FITTING/plain-lock" ] || exit
  grep -E ' -E |^[^ ]*(cudafe|cicc)' "$KERNELPAD_FITTING/plain-steps" | grep -F "$KERNELPAD_FITTING/" | sh
  echo made >&9
) >/dev/null 2>&1

# Takes ptxas's options. Where there is no plain build to compare with, the results are empty, and every kernel
# then counts as one that allows a full block.
assemble_plain() {
  [ ! -e "$work/plain.log" ] || return 0
  if [ -z "$plain_ptx" ]; then
    make_plain_ptx
    # nvcc names its files tmpxft_PROCESS_0-STEP_SOURCE.ptx, or SOURCE.ptx where it keeps them.
    name=${ptx##*/}
    case $name in tmpxft_*) name=-${name#*-} ;; *) name=_$name ;; esac
    for plain_ptx in "$KERNELPAD_FITTING"/*"$name"; do break; done
  fi
  assemble plain "$plain_ptx" "$@"
}

# Takes ptxas's options. Writes `limits`: the name and limit of each kernel that needs one.
find_kernel_limits() {
  true >"$work/limits"
  list_kernels probed "$ptx" >"$work/probed.kernels"
  may_need_limits=
  while read -r _ registers bound; do
    find_ceiling 1 "$bound"
    [ "$registers" -le "$ceiling" ] || may_need_limits=yes
  done <"$work/probed.kernels"
  [ -n "$may_need_limits" ] || return 0

  assemble_plain "$@"
  list_kernels plain "$plain_ptx" >"$work/plain.kernels" 2>/dev/null
  # Kernels are paired by their order, because the names of static ones differ from build to build.
  paste "$work/probed.kernels" "$work/plain.kernels" | while read -r kernel registers bound _ plain_registers _; do
    [ -n "$plain_registers" ] || plain_registers=1
    find_ceiling "$plain_registers" "$bound"
    [ "$registers" -le "$ceiling" ] || echo "$kernel $ceiling"
  done >"$work/limits"
}

# Takes ptxas's options. In relocatable code, a kernel of any file needs as many registers as the functions that it
# calls here. ptxas has one limit for all the functions of a file; this prints it, if they need one.
find_function_limit() {
  list_functions probed >"$work/probed.functions"
  most=$(awk '$2 > most { most = $2 } END { print most }' "$work/probed.functions")
  [ "${most:-$user_limit}" -gt "$always_allowed" ] || return 0
  # Trace's functions are slow with so few. No other file can reach them unless the user has functions here too.
  if [ -n "${KERNELPAD_TRACES:-}" ] && [ -n "$most" ] && ! grep -qv kernelpad "$work/probed.functions"; then
    full_block_limit=$((block_registers / 1024))
    [ "$most" -le "$full_block_limit" ] || echo "$full_block_limit"
    return
  fi
  if awk -v limit="$always_allowed" '!/kernelpad/ && $2 > limit { exit 1 }' "$work/probed.functions"; then
    echo "$always_allowed"
    return
  fi

  assemble_plain "$@"
  list_functions plain >"$work/plain.functions"
  heaviest=$(awk '$2 > most { most = $2 } END { print int((most + 7) / 8) * 8 }' "$work/plain.functions")
  if [ "$heaviest" -le "$always_allowed" ]; then
    echo "$always_allowed"
    return
  fi
  # Some function is heavy without the probe too. The probe's stay within that, and lower only as the blocks need.
  {
    [ "$most" -le "$heaviest" ] || echo "$heaviest"
    awk 'FILENAME == ARGV[1] { plain[$1] = $2; next } { print $2, plain[$1] }' \
      "$work/plain.functions" "$work/probed.functions" | while read -r registers plain_registers; do
      find_ceiling "$plain_registers" 1024
      [ "$registers" -le "$ceiling" ] || echo "$ceiling"
    done
  } | sort -n | head -n 1
}

# Prints the PTX with `limits` written into it, in the place of any that a kernel had.
add_limits() {
  awk -F '[ \t(]+' '
    FILENAME == ARGV[1] { limits[$1] = $2; next }
    /^(\.[a-z]+[ \t]+)?\.entry/ { limit = limits[$1 == ".entry" ? $2 : $3] }
    /^\.maxnreg/ && limit { next }
    /^[{]/ && limit { print ".maxnreg " limit }
    /^[{;]/ { limit = "" }
    { print }' "$work/limits" "$ptx"
}

# Takes a cubin. nvlink refuses a limited kernel that calls a heavier function in another file, though the plain
# build allows that. The limit has done its work by now, so its note, the bytes 03 1b LIMIT 00, is set to 255.
hide_limits_from_nvlink() {
  readelf -SW "$1" 2>/dev/null | sed -n 's/^.*\] \.nv\.info\.//p' | while read -r kernel _ _ start size _; do
    grep -q "^$kernel " "$work/limits" || continue
    note=$(od -v -A d -t x1 -w4 -j "0x$start" -N "0x$size" "$1" | awk '/ 03 1b .. 00$/ { print $1 + 2; exit }')
    [ -z "$note" ] || printf '\377' | dd of="$1" bs=1 seek="$note" conv=notrunc 2>/dev/null
  done
}

# Takes ptxas's options. Leaves the results named `probed`, and fails where ptxas does.
fit() {
  block_registers=$(registers_of_a_block)
  lowest_function_limit=--device-function-maxrregcount=$always_allowed function_limit=
  if assemble probed "$ptx" "$@"; then
    if [ -n "$is_relocatable" ] && calls_probe "$ptx"; then function_limit=$(find_function_limit "$@"); fi
  else
    # A kernel's __launch_bounds__ may leave too little for the probe's functions.
    [ -n "$is_relocatable" ] && assemble probed "$ptx" "$@" "$lowest_function_limit" || return
    function_limit=$always_allowed
  fi
  find_kernel_limits "$@"
  [ -s "$work/limits" ] || [ -n "$function_limit" ] || return 0

  add_limits >"$work/limited.ptx"
  assemble probed "$work/limited.ptx" "$@" ${function_limit:+"--device-function-maxrregcount=$function_limit"} ||
    assemble probed "$work/limited.ptx" "$@" "$lowest_function_limit" || return
  [ -z "$is_relocatable" ] || hide_limits_from_nvlink "$work/probed.cubin"
}
