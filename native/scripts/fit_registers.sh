#!/bin/sh
# Stands in for ptxas and fatbinary under probed_nvcc.sh. A block has a fixed number of registers, so each one that
# the probe adds to a kernel may cost it threads. Where that happens, this limits the kernel to the most registers
# that still allow as large a block as its plain build does.
PATH=$KERNELPAD_TOOLKIT_PATH
export LC_ALL=C

# No board and no __launch_bounds__ leaves a thread fewer registers than this.
always_allowed=32

has_printf() { grep -qs kernelpad10sendRecord "$1"; }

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
  ptxas "$@" -v -o "$result.cubin" >"$result.log" 2>&1
}

# Takes the name of results and their PTX file. Prints each kernel's name, registers and bound on threads.
list_kernels() {
  awk -F "[ \t(',]+" '
    FILENAME == ARGV[1] && /Compiling entry function/ { name = $7 }
    FILENAME == ARGV[1] && /: Used [0-9]+ registers/ { registers[name] = $5 }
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

# Runs the plain build's steps as far as PTX, once for the whole nvcc command, which may have several threads.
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
  make_plain_ptx
  # nvcc names its files tmpxft_PROCESS_0-STEP_SOURCE.ptx, or SOURCE.ptx where it keeps them.
  name=${ptx##*/}
  case $name in tmpxft_*) name=-${name#*-} ;; *) name=_$name ;; esac
  for plain_ptx in "$KERNELPAD_FITTING"/*"$name"; do break; done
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
  if awk -v limit="$always_allowed" '!/kernelpad/ && $2 > limit { exit 1 }' "$work/probed.functions"; then
    echo "$always_allowed"
    return
  fi

  assemble_plain "$@"
  list_functions plain >"$work/plain.functions"
  if awk -v limit="$always_allowed" '$2 > limit { exit 1 }' "$work/plain.functions"; then
    echo "$always_allowed"
    return
  fi
  # Some function is heavy without the probe too, so the limit is only as low as the blocks need.
  awk 'FILENAME == ARGV[1] { plain[$1] = $2; next } { print $2, plain[$1] }' \
    "$work/plain.functions" "$work/probed.functions" | while read -r registers plain_registers; do
    find_ceiling "$plain_registers" 1024
    [ "$registers" -le "$ceiling" ] || echo "$ceiling"
  done | sort -n | head -n 1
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
    [ -z "$is_relocatable" ] || function_limit=$(find_function_limit "$@")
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

# Takes ptxas's options, each of which may have its value after = or in the next word.
read_options() {
  is_relocatable='' is_verbose='' user_limit=255 previous=''
  for word; do
    case $previous in -arch | --gpu-name | -maxrregcount | --maxrregcount) word=$previous=$word ;; esac
    case $word in
      -c | --compile-only) is_relocatable=yes ;;
      -v | --verbose) is_verbose=yes ;;
      -arch=* | --gpu-name=*) architecture=$(echo "$word" | tr -cd 0-9) ;;
      -maxrregcount=[0-9]* | --maxrregcount=[0-9]*) user_limit=${word#*=} ;;
    esac
    previous=$word
  done
}

as_ptxas() {
  ptx='' output='' previous=''
  for word; do
    case $word in *.ptx) ptx=$word ;; esac
    [ "$previous" != -o ] || output=$word
    previous=$word
  done
  if [ -z "$output" ] || ! has_printf "$ptx"; then exec ptxas "$@"; fi
  read_options "$@"
  for word; do
    shift
    case $word in "$ptx" | -o | "$output" | -v | --verbose) ;; *) set -- "$@" "$word" ;; esac
  done

  work=$(mktemp -d "$KERNELPAD_FITTING/XXXXXX") || exit
  fit "$@" && cat "$work/probed.cubin" >"$output"
  status=$?
  if [ -n "$is_verbose" ]; then
    cat "$work/probed.log"
  else
    grep -vE '^ptxas info|bytes stack frame' "$work/probed.log"
  fi >&2
  exit "$status"
}

# Takes fatbinary's arguments. Whether the GPU will run one of their cubins, and so leave the PTX alone.
has_cubin_for_gpu() {
  for word; do
    case $word in *kind=elf,sm=* | *profile=sm_*) ;; *) continue ;; esac
    number=${word#*sm?}
    number=${number%%[!0-9]*}
    [ -n "$KERNELPAD_GPU" ] || return 0
    [ $((number / 10)) = $((KERNELPAD_GPU / 10)) ] && [ "$number" -le "$KERNELPAD_GPU" ] && return 0
  done
  return 1
}

# Takes a limit. Prints the kernels that may reach a printf, but not those with a bound or a lower limit of their own.
list_printing_kernels() {
  awk -v limit="$1" '
    function prints(caller,    callees, count, at) {
      if (caller ~ /kernelpad10sendRecord/ || caller in calls_pointer) return 1
      if (seen[caller] == kernel) return 0
      seen[caller] = kernel
      count = split(calls[caller], callees, " ")
      for (at = 1; at <= count; at++) if (prints(callees[at])) return 1
      return 0
    }
    /^(\.[a-z]+[ \t]+)?\.(entry|func)/ {
      name = $NF
      sub(/\(.*/, "", name)
      if (/\.entry/) kernels[name] = 1
    }
    /^\.(maxntid|reqntid)/ || (/^\.maxnreg/ && $2 <= limit) { delete kernels[name] }
    /\.callprototype/ { calls_pointer[name] = 1 }
    # A call names its function on a line of its own.
    /^[ \t]*[A-Za-z_$][A-Za-z0-9_$]*,[ \t]*$/ { calls[name] = calls[name] " " substr($1, 1, length($1) - 1) }
    END { for (kernel in kernels) if (prints(kernel)) print kernel }' "$ptx"
}

# The driver compiles PTX with a ptxas of its own, whose counts may be far from the toolkit's and cannot be had here.
# So each kernel that may print is limited to what a full block allows.
limit_ptx() {
  architecture=${KERNELPAD_GPU:-$(sed -n 's/^\.target sm_\([0-9]*\).*/\1/p' "$ptx")}
  limit=$(($(registers_of_a_block) / 1024))
  [ "$limit" -lt "$user_limit" ] || return 0
  work=$(mktemp -d "$KERNELPAD_FITTING/XXXXXX") || exit
  list_printing_kernels "$limit" | sed "s/\$/ $limit/" >"$work/limits"
  add_limits >"$work/limited.ptx" && cat "$work/limited.ptx" >"$ptx" || exit
}

as_fatbinary() {
  has_cubin_for_gpu "$@" && exec fatbinary "$@"
  options=
  for word; do
    case $word in --cmdline=*) options=${word#*=} ;; esac
  done
  # shellcheck disable=SC2086
  read_options $options
  # A limit would keep relocatable PTX from linking with a heavier function.
  [ -z "$is_relocatable" ] || exec fatbinary "$@"
  for word; do
    case $word in *,file=*.ptx) ptx=${word#*,file=} ;; *) continue ;; esac
    ! has_printf "$ptx" || limit_ptx
  done
  exec fatbinary "$@"
}

if [ "${0##*/}" = ptxas ]; then as_ptxas "$@"; else as_fatbinary "$@"; fi
