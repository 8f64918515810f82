#!/usr/bin/env bash
# Functions that install the tests' tools on Debian or Ubuntu (x86-64). To be sourced.
tools=${KERNELPAD_TEST_TOOLS:-$HOME/.cache/kernelpad-tests}
mkdir -p "$tools"

as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }

# Takes the names of Debian packages.
provide_packages() {
  local package missing=()
  for package; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# Takes a folder's name and the conda-forge packages that it is to hold.
provide() {
  local folder=$tools/$1 PATH=$PATH:$tools/bin
  shift
  [ "$(cat "$folder/.provided" 2>/dev/null)" != "$*" ] || return 0
  if ! command -v micromamba >/dev/null; then
    curl -fsSL https://micro.mamba.pm/api/micromamba/linux-64/latest | tar -xj -C "$tools" bin/micromamba
  fi
  rm -rf "$folder"
  micromamba create --quiet --yes --prefix "$folder" --override-channels --channel conda-forge "$@"
  echo "$*" >"$folder/.provided"
}

# Takes a folder's name, the script in tests/boards that fills it, and the other files there that it reads.
provide_made() {
  local folder=$tools/$1 boards recipe
  shift
  boards=$(dirname "${BASH_SOURCE[0]}")/boards
  recipe=$(cd "$boards" && cat "$@" | sha256sum)
  [ "$(cat "$folder/.provided" 2>/dev/null)" != "$recipe" ] || return 0
  rm -rf "$folder"
  mkdir "$folder"
  "$boards/$1" "$folder"
  echo "$recipe" >"$folder/.provided"
}
