#!/usr/bin/env bash
# What the checks of installed programs share: a folder of their own, servers on loopback, and the main job.
# The script that sources this defines `kernelpad`, which runs the program under test.
cd "$(dirname "$0")/.." || exit
repository=$PWD
tools=$(tests/install)
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$tools/target}
work=$(mktemp -d)
started=()
unset SSH_AUTH_SOCK KERNELPAD_HOME WAYLAND_DISPLAY CXX
export LC_ALL=C.UTF-8 DBUS_SESSION_BUS_ADDRESS=unix:path=/nonexistent

clean_up() {
  [ ${#started[@]} = 0 ] || kill "${started[@]}" 2>/dev/null || true
  wait
  rm -rf "$work"
}
trap clean_up EXIT

fail() {
  echo "FAILED: $*" >&2
  if [ -e "$work/Xvfb_screen0" ]; then
    convert "xwd:$work/Xvfb_screen0" "$CARGO_TARGET_DIR/failed.png"
    echo "The screen is in $CARGO_TARGET_DIR/failed.png" >&2
  fi
  exit 1
}

passed() { echo "ok: $*"; }

# Takes an exit status and a command, and keeps what it printed for `printed`.
expect() {
  local status=0
  "${@:2}" >"$work/output" 2>&1 || status=$?
  [ $status = "$1" ] || fail "${*:2} gave $status, not $1: $(cat "$work/output")"
}

printed() {
  local text
  for text; do grep -qaF -- "$text" "$work/output" || fail "no '$text' in: $(cat "$work/output")"; done
}

wait_until() {
  local deadline=$((SECONDS + 180))
  until "$@"; do
    [ $SECONDS -lt $deadline ] || fail "waited in vain for: $*"
    sleep 0.5
  done
}

# Lets in the keys in $work/sshd/authorized. Sets `address`, and writes the line for known_hosts to $work/sshd/known.
start_sshd() {
  local at=$work/sshd port=$((20000 + RANDOM % 10000))
  mkdir -p "$at/home"
  ssh-keygen -q -t ed25519 -N '' -f "$at/host"
  /usr/sbin/sshd -D -f /dev/null -h "$at/host" -E "$at/log" -o "ListenAddress 127.0.0.1:$port" -o "PidFile $at/pid" \
    -o "AuthorizedKeysFile $at/authorized" -o "SetEnv HOME=$at/home CUDA_VISIBLE_DEVICES=" -o 'StrictModes no' \
    -o 'PermitUserRC no' -o 'AuthenticationMethods publickey' &
  started+=($!)
  wait_until test -s "$at/pid"
  address=$(id -un)@127.0.0.1:$port
  echo "[127.0.0.1]:$port $(cat "$at/host.pub")" >"$at/known"
}

# Takes a home folder. Gives it a default key that the server knows, and adds the target `box`.
add_target() {
  mkdir -p "$1/.ssh"
  ssh-keygen -q -t ed25519 -N '' -f "$1/.ssh/id_ed25519"
  cat "$1/.ssh/id_ed25519.pub" >>"$work/sshd/authorized"
  cp "$work/sshd/known" "$1/.ssh/known_hosts"
  expect 0 kernelpad target add box "$address" --toolkit "$tools/cuda-13.2"
}

# Takes the path of a copy of tests/shipping/project, and the name of its twice.cu, as that system writes them.
build_run_and_debug() {
  expect 0 kernelpad build "$1" --target box
  expect 7 kernelpad run "$1" --target box -- 'a é'
  printed 'twice 21 is 42 <a é>'
  expect 0 kernelpad --json debug "$1" --target box --break "$2:5" <<<$'continue\nprint number'
  printed '"function":"main","file":"main.cu"' '"file":"maths/twice.cu","line":5' '"value":"21"'
  passed "builds, runs and debugs over SSH"
}

# Takes a path for a new project.
preview() {
  expect 0 kernelpad new "$1"
  expect 0 kernelpad --json run "$1" --target preview
  printed 'Hello from the CPU' '"block":[1,0,0],"thread":[2,0,0]' 'Hello from block 1, thread 2'
  passed "runs the preview"
}

# Takes a size.
start_screen() {
  Xvfb -displayfd 3 -screen 0 "$1x24" -nolisten tcp -nocursor -fbdir "$work" 3>"$work/display" &
  started+=($!)
  wait_until test -s "$work/display"
  DISPLAY=:$(cat "$work/display")
  export DISPLAY
}

# Takes a colour of the dark theme, and how many pixels of it there must be.
screen_has() {
  [ "$(convert "xwd:$work/Xvfb_screen0" -depth 8 -alpha off -fill black +opaque "$1" -fill white -opaque "$1" \
    -format '%[fx:round(mean*w*h)]' info:)" -ge "$2" ]
}

screen_lacks() { ! screen_has "$1" 1; }

# Takes text, and looks for it on the screen. Tesseract reads best what is large, and dark on light.
screen_says() {
  convert "xwd:$work/Xvfb_screen0" -alpha off -colorspace Gray -negate -resize 200% "$work/screen.pgm" &&
    OMP_THREAD_LIMIT=1 tesseract "$work/screen.pgm" "$work/screen" --psm 11 2>/dev/null &&
    grep -qiF -- "$1" "$work/screen.txt"
}
screen_does_not_say() { ! screen_says "$1"; }

shows_an_editor() { screen_has '#c792ea' 5; }
shows_threads_that_printed() { screen_has '#4f8010' 5000; }

# Takes a folder, and copies the project there.
copy_project() { mkdir -p "$(dirname "$1")" && cp -r "$repository/tests/shipping/project" "$1"; }
