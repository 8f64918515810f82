# Builds with nvcc, a step for each source. It follows building.sh.
#
# A step's key is a hash of its command, the toolkit and the names of the project's files. Its result lies in
# build/KEY.CONTENTS, with .inputs: the lines of `hashes` for the files that it was seen to read. A result is reused
# while all those lines are still in `hashes`.
# shellcheck disable=SC2154,SC2016

run_nvcc() { ${side:+nice} "$nvcc" "$@"; }

# Takes the GPU's architecture, then nvcc's arguments.
run_probed_nvcc() {
  gpu=$1
  shift
  ${side:+nice} sh "$support/scripts/probed_nvcc.sh" "$gpu" "$nvcc" "$@"
}

# Takes one of the two commands above. A program of one source, with no flags or libraries of the user's, gives the
# device linker nothing to do. That step would still take a tenth of a small build.
without_device_link() {
  if [ -z "${NVCC_PREPEND_FLAGS:-}${NVCC_APPEND_FLAGS:-}" ]; then "$@" -nodlink; else "$@"; fi
}

# Sets reusable_KEY to the folder of each result that is still right.
find_reusable() {
  eval "$(cd "$build" && set -- */.inputs && [ -e "$1" ] && awk '
    FILENAME == ARGV[1] { is_sent[$0]; next }
    !($0 in is_sent) { is_outdated[FILENAME] }
    END {
      for (i = 2; i < ARGC; i++)
        if (!(ARGV[i] in is_outdated) && ARGV[i] ~ /^[0-9a-f]+\.[0-9a-f]+\//) {
          split(ARGV[i], part, "[./]")
          print "reusable_" part[1] "=" part[1] "." part[2]
        }
    }' "../$hashes" "$@")"
}

# A plan is a function that calls `step KEY OUTPUT COMMAND…`, where the command is one of the functions above.
# `phase` names the function that the step is handed to.
step() {
  key=$1 output=$2
  shift 2
  # A link's key does not tell which objects it gets.
  id=$key${objects_hash:-}
  eval "reusable=\${reusable_$id:-}"
  [ -z "$relinks" ] || reusable=
  folder=${reusable:-$id.$contents}
  "$phase" "$@"
}

look_at_step() {
  keys="$keys $folder"
  if [ -n "$reusable" ] && [ -e "$build/$folder/$output" ]; then
    [ -s "$build/$folder/.log" ] && log_as "$key" <"$build/$folder/.log"
    echo "reused $key"
  else
    mkdir -p "$build/$folder" && printf '%s\n' "$output" >"$build/$folder/.output" || exit
    rm -f "$build/$folder/.inputs" "$build/$folder/.claimed" "$build/$folder/$output"
    missing=$((missing + 1))
  fi
}

# A file that was read and is not as it was sent gets a line that never matches, and is reported.
write_inputs() (
  cd "$project" || exit
  awk -F '\t' -v copy="$copy/" '$2 ~ /^(read|ran)$/ && index($3, copy) == 1 { print substr($3, length(copy) + 1) }' \
    "build/$folder/.trace" | list_misread "build/$folder/.states" >"build/$folder/.misread"
  # A program depends on all that its objects do.
  for object in ${objects_hash:+$objects}; do cat "build/$object/.inputs"; done >"build/$folder/.inputs.new"
  awk -F '\t' -v copy="$copy/" -v folder="build/$folder/" '
    BEGIN { inputs = folder ".inputs.new" }
    FILENAME == ARGV[1] {
      if ($2 == "made" && index($3, folder) == 1) was_recorded = 1
      if ($2 ~ /^(read|ran)$/ && index($3, copy) == 1) is_read[substr($3, length(copy) + 1)]
      next
    }
    FILENAME == ARGV[2] { print "misread " $0 >>inputs; print "misread " $0; next }
    { name = substr($0, index($0, " ") + 1) }
    !was_recorded || (name in is_read) { print >>inputs; delete is_read[name] }
    END { for (name in is_read) { print "foreign " name >>inputs; print "foreign " name } }
  ' "build/$folder/.trace" "build/$folder/.misread" "$hashes" &&
    mv "build/$folder/.inputs.new" "build/$folder/.inputs"
)

# Paths stay relative, because nvcc expands $ in them however they are quoted.
build_step() {
  here=$build/$folder
  [ ! -e "$here/.inputs" ] && (set -C && true >"$here/.claimed") 2>/dev/null && true >"$here/.trace" || return
  echo "began $key"
  for object in ${objects_hash:+$objects}; do set -- "$@" "${up}build/$object/object.o"; done
  { recorded "$here/.trace" "$@" -o "${up}build/$folder/$output" || rm -f "$here/$output"; } 2>&1 |
    tee "$here/.log" | log_as "$key"
  write_inputs
  if [ -e "$here/$output" ]; then echo "made $key"; else rm -f "$here/.inputs"; echo "failed $key"; fi
}

require_result() { [ -e "$build/$folder/.inputs" ] || { finish failed; exit; }; }

# Takes a plan, and builds its steps side by side.
run_plan() {
  missing=0 phase=look_at_step
  "$1"
  [ "$missing" -gt 0 ] || return 0
  use_scratch
  prepare_recorder
  phase=build_step workers='' wanted=$missing
  [ "$wanted" -gt 1 ] && cores=$(nproc) && [ "$wanted" -gt "$cores" ] && wanted=$cores
  while [ $((wanted -= 1)) -ge 0 ]; do
    "$1" &
    workers="$workers $!"
  done
  for worker in $workers; do wait "$worker"; done
  phase=require_result
  "$1"
}

# Takes the way up to the project's folder, the plan of the program, and the plan of its objects if it has any.
build_with_nvcc() {
  up=$1 relinks=''
  find_reusable
  if [ $# -gt 2 ]; then
    run_plan "$3"
    objects=$keys
    objects_hash=$(printf %.20s "$(echo "$objects" | sha256sum)")
    [ "$missing" -eq 0 ] || relinks=yes
  fi
  run_plan "$2"
  report_program "$build/$folder/$output"
}
