# Reads the GPU's state, as "key value" lines. It changes nothing, and each tool has a time limit.
# It follows describe.sh.

# Only its own tegrastats is ended: `tegrastats --stop` would end everyone's.
# shellcheck disable=SC2016
one_line_of() {
  timeout -k 1 4 sh -c 'echo $$; exec stdbuf -oL "$@"' sh "$@" </dev/null 2>/dev/null | {
    read -r process
    read -r line && say tegrastats "$line"
    kill "$process" 2>/dev/null
  }
}

sample_jetson() {
  if command -v tegrastats >/dev/null; then
    one_line_of tegrastats --interval 100
  else
    # Before R32 it lies in a home folder, and its options differ.
    for tool in "$HOME/tegrastats" /home/nvidia/tegrastats /home/ubuntu/tegrastats; do
      [ -x "$tool" ] && one_line_of "$tool" && break
    done
  fi
  for file in /sys/devices/gpu.0/load /sys/devices/platform/gpu.0/load /sys/class/devfreq/*.g[apv]*/device/load \
    /sys/class/devfreq/gk20a*/device/load; do
    read -r line <"$file" && say sysfs-load "$line" && break
  done
  for zone in /sys/class/thermal/thermal_zone*; do
    read -r line <"$zone/type" || continue
    case $line in [Gg][Pp][Uu]*) read -r line <"$zone/temp" && say sysfs-temperature "$line" ;; esac
  done
  sed -n 's/^\(MemTotal\|MemAvailable\): */\1 /p' /proc/meminfo
  PATH=$PATH:/usr/sbin timeout 4 nvpmodel -q </dev/null | sed -n 's/^NV Power Mode: */power-mode /p'
  sed -n 's/^< *POWER_MODEL .*NAME=\([^ >]*\).*/known-mode \1/p' /etc/nvpmodel.conf
}

# Takes a word if the target is a Jetson.
sample() {
  [ -z "$1" ] || sample_jetson 2>/dev/null
  say nvidia-smi "$(ask_gpu memory.used,memory.total,utilization.gpu,temperature.gpu,power.draw)"
  say sampled yes
}

# One sample for each line of stdin, so that it ends by itself if the link goes silent.
sample_on_request() {
  while [ -n "$(timeout 15 head -n 1)" ]; do
    sample "$1"
  done
}
