name: Test and package

on:
  push:
    branches: [main]
    tags: ['v*']
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: 1.95.0

jobs:
  test-linux:
    runs-on: ubuntu-latest
    # The tests want root, private mounts and IPv6 on loopback.
    container:
      image: rust:1.95.0-bookworm
      options: --privileged --init --sysctl net.ipv6.conf.all.disable_ipv6=0
    steps:
      - uses: actions/checkout@v5
      - run: rustup component add clippy rustfmt
      - run: tests/run

  # The tests in tests/it need Linux's sshd and CUDA toolkit, so these two get the unit tests only.
  test-elsewhere:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      # Not bash, whose perl on Windows cannot configure OpenSSL.
      - run: cargo test --locked --lib
        shell: pwsh

  package-linux:
    runs-on: ubuntu-latest
    container: rust:1.95.0-bookworm
    env:
      CARGO_TARGET_DIR: target
    steps:
      - uses: actions/checkout@v5
      - run: tests/linux --release
      - uses: actions/upload-artifact@v4
        with: {name: linux, path: target/packages, if-no-files-found: error}

  package-windows:
    runs-on: ubuntu-latest
    container: rust:1.95.0-bookworm
    env:
      CARGO_TARGET_DIR: target
    steps:
      - uses: actions/checkout@v5
      - run: rustup target add x86_64-pc-windows-gnu
      - run: tests/windows --release
      - uses: actions/upload-artifact@v4
        with: {name: windows, path: target/packages, if-no-files-found: error}

  install-on-windows:
    needs: package-windows
    runs-on: windows-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with: {name: windows, path: packages}
      - run: Start-Process -Wait -FilePath (Get-Item packages/*-setup.exe).FullName -ArgumentList /S
        shell: pwsh
      - name: Run the preview with Visual Studio's compiler
        run: |
          "$LOCALAPPDATA/Programs/Kernelpad/bin/kernelpad.exe" run kernels/hello.cu --target preview | tee output
          grep -q 'Hello from block 1, thread 2' output

  package-macos:
    runs-on: macos-latest
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target aarch64-apple-darwin,x86_64-apple-darwin
      - run: packaging/macos/package
      - name: Run the preview from the disk image, with the PATH that Finder gives
        run: |
          hdiutil attach -mountpoint image target/packages/*.dmg
          codesign --verify --strict image/Kernelpad.app
          program=image/Kernelpad.app/Contents/MacOS/kernelpad
          lipo "$program" -verify_arch arm64 x86_64
          env -i HOME="$HOME" PATH=/usr/bin:/bin:/usr/sbin:/sbin "$program" run kernels/hello.cu --target preview | tee output
          grep -q 'Hello from block 1, thread 2' output
      - uses: actions/upload-artifact@v4
        with: {name: macos, path: target/packages, if-no-files-found: error}

  release:
    if: startsWith(github.ref, 'refs/tags/')
    needs: [test-linux, test-elsewhere, package-linux, install-on-windows, package-macos]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with: {path: packages, merge-multiple: true}
      - name: Check that the tag is the packages' version
        run: ls "packages/kernelpad-${GITHUB_REF_NAME#v}-macos.dmg"
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --generate-notes packages/*
        env:
          GH_TOKEN: ${{ github.token }}
