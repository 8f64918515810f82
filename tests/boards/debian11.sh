#!/usr/bin/env bash
# Functions that fetch Debian 11's packages without installing them, and lay out its CUDA 11.2 as JetPack does.
# That is the oldest nvcc that a package archive still has, for x86-64 and for aarch64. To be sourced.

# Takes an empty folder and an architecture. Sets up `debian11_apt`, which keeps all its state in that folder.
use_debian11() {
  local archive
  # Without --no-release-info, apt would answer only once it had fetched its own lists.
  # shellcheck disable=SC2016
  archive=$(apt-get indextargets --no-release-info --format '$(RELEASE) $(REPO_URI)' | sed -n 's/^bookworm //p')
  archive=${archive%%$'\n'*}
  if [ -z "$archive" ]; then
    echo "CUDA 11.2 comes from Debian's archive, and apt here has no source for Debian 12 that would name it." >&2
    return 1
  fi
  debian11=$1
  debian11_architecture=$2
  mkdir -p "$debian11"/{lists/partial,archives/partial,empty}
  : >"$debian11/status"
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $archive bullseye main non-free" \
    >"$debian11/sources.list"
  debian11_apt update
}

debian11_apt() {
  apt-get -qq --yes --no-install-recommends \
    -o Dir::Etc::SourceList="$debian11/sources.list" -o Dir::Etc::SourceParts="$debian11/empty" \
    -o Dir::State="$debian11" -o Dir::State::status="$debian11/status" -o Dir::Cache="$debian11" \
    -o APT::Architecture="$debian11_architecture" -o APT::Architectures="$debian11_architecture" \
    -o APT::Sandbox::User="$(id -un)" -o Acquire::Retries=3 "$@"
}

# Takes a folder, a package and, if only some of its files are wanted, patterns for them.
unpack_package() {
  local folder=$1 package=$2
  shift 2
  mkdir -p "$folder"
  (cd "$debian11" && debian11_apt download "$package")
  dpkg-deb --fsys-tarfile "$debian11/${package}_"*.deb | tar -x -C "$folder" --wildcards "$@"
  rm "$debian11/${package}_"*.deb
}

# Takes a folder and packages. Unpacks them with all that they depend on.
unpack_with_dependencies() {
  local folder=$1 file
  shift
  debian11_apt install --download-only "$@"
  for file in "$debian11"/archives/*.deb; do
    dpkg-deb --extract "$file" "$folder"
    rm "$file"
  done
}

# Takes the folder that is to hold the toolkit. Debian spreads it over /usr, and JetPack keeps it together.
unpack_cuda() {
  local cuda=$1 files=$debian11/cuda package
  for package in nvidia-cuda-toolkit nvidia-cuda-gdb libcudart11.0 libthrust-dev libcub-dev; do
    unpack_package "$files" $package
  done
  # The rest of this package is gigabytes of cuBLAS and the like.
  unpack_package "$files" nvidia-cuda-dev ./usr/include '*/libcudart*' '*/libcudadevrt.a' '*/libculibos.a' '*/stubs/*'

  local private=$files/usr/lib/nvidia-cuda-toolkit
  mkdir -p "$cuda"/{bin,lib64,nvvm/bin}
  mv "$files"/usr/include "$private/compute-sanitizer" "$cuda"
  mv "$files"/usr/lib/*-linux-gnu/{libcu*,stubs} "$cuda/lib64"
  mv "$private/libdevice" "$cuda/nvvm"
  mv "$private/bin/cicc" "$cuda/nvvm/bin"
  # The sanitizer looks for its libraries beside itself, so NVIDIA too puts only a script for it in bin.
  mv "$files"/usr/bin/{compute-sanitizer,TreeLauncher*} "$cuda/compute-sanitizer"
  mv "$files"/usr/bin/* "$cuda/bin"
  # The real nvcc takes the place of Debian's wrapper.
  mv "$private"/bin/{nvcc,crt} "$cuda/bin"

  cat >"$cuda/bin/compute-sanitizer" <<'END'
#!/bin/sh
exec "$(dirname "$0")/../compute-sanitizer/compute-sanitizer" "$@"
END
  chmod +x "$cuda/bin/compute-sanitizer"
  cat >"$cuda/bin/nvcc.profile" <<'END'
TOP = $(_HERE_)/..
NVVMIR_LIBRARY_DIR = $(TOP)/nvvm/libdevice
PATH += $(TOP)/nvvm/bin:$(_HERE_):
INCLUDES += "-I$(TOP)/include" $(_SPACE_)
LIBRARIES =+ $(_SPACE_) "-L$(TOP)/lib64/stubs" "-L$(TOP)/lib64"
END
}
