# Runs a target's set-up lines and shows what they changed, in sections that each begin with a mark.
# shellcheck disable=SC2016

marks='mark() { printf "\000KERNELPAD-%s\000" "$1"; }
show_variables() { mark "$1"; command -p cat /proc/self/environ; }'

# Its status is 42 once the shell has come as far as the lines.
take_lines='unset HISTFILE
kernelpad_lines=$#
for kernelpad_line; do
  mark "LINE $((kernelpad_lines -= 1))"
  eval "$kernelpad_line" || { mark "STATUS $?"; mark END; exit 42; }
done
mark LIMITS
for kernelpad_limit in s n l v; do echo "-$kernelpad_limit $(ulimit -S "-$kernelpad_limit")"; done
show_variables AFTER
mark END
exit 42'

# `module` comes from a login shell and `conda` from an interactive one, whose start-up files
# may instead leave for another shell. Takes a time limit and the lines.
set_up() {
  eval "$marks"
  show_variables BEFORE
  mark GREETING
  limit=$1
  shift
  for manner in -ilc -lc; do
    [ $# -gt 0 ] || break
    timeout -s KILL "$limit" "$(command -v bash || echo /bin/sh)" "$manner" "$marks
$take_lines" sh "$@" </dev/null 2>&1
    case $? in 42) return ;; 124 | 137) mark SLOW && break ;; esac
  done
  mark END
}

# Comes before `describe`, which names only the first GPU.
describe_chosen_gpu() {
  gpu=$(timeout 10 nvidia-smi -i "$1" --query-gpu=name,compute_cap --format=csv,noheader 2>/dev/null) ||
    gpu=$(timeout 10 nvidia-smi -i "$1" --query-gpu=name --format=csv,noheader 2>/dev/null) ||
    { timeout 10 nvidia-smi -L 2>/dev/null | sed -n 's/^GPU \([^(]*\) (.*/other-gpu \1/p'; return; }
  printf 'gpu %s\n' "$gpu"
}
