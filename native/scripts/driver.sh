# Says what there is of NVIDIA's driver, and what this account may use of it, as "key value" lines. It changes nothing.

describe_driver() {
  for node in /dev/nvidiactl /dev/nvidia-uvm /dev/dxg /dev/nvmap /dev/nvhost-ctrl-gpu /dev/nvhost-gpu \
    /dev/nvgpu/igpu0/ctrl /dev/nvhost-dbg-gpu /dev/nvgpu/igpu0/dbg; do
    [ -e "$node" ] || continue
    if [ -r "$node" ] && [ -w "$node" ]; then
      echo "node $node"
    else
      echo "denied $node $(stat -L -c %G "$node")"
    fi
  done
  # A later release may name its nodes otherwise, and must not be taken for one without a GPU.
  for node in /dev/nvgpu/* /dev/nvidia[0-9]*; do
    [ -e "$node" ] && echo "other-node $node"
  done
  # The loader knows best where it looks. Asked like this, it lists the libraries and runs none of them.
  case $(LC_ALL=C LD_TRACE_LOADED_OBJECTS=1 LD_PRELOAD=libcuda.so.1 /bin/sh -c : 2>&1) in
    *"'libcuda.so.1' from LD_PRELOAD cannot be preloaded"*) echo "libcuda missing" ;;
  esac
  for library in /usr/lib/*/tegra/libcuda.so.1 /usr/lib/*/nvidia/libcuda.so.1; do
    [ -e "$library" ] && echo "libcuda-folder ${library%/*}"
  done
  echo "driver-described yes"
}
