# Finds out what the copy holds, and releases the sent files that have been changed there. It follows ownership.sh.
# shellcheck disable=SC2154,SC2016

# The first release kept no hashes, so it is not known whether its files are still as they were sent.
begin_lists() {
  [ ! -e "$hashes" ] || return 0
  sed 's/^/unknown /' "$sent" >"$released" && true >>"${side}times" && true >"$hashes" && write_name_lists
}

# Prints "HASH  NAME" for each sent file and link that still is of its kind. Takes the file of "KIND<tab>NAME" lines.
hash_sent() {
  awk -F '\t' 'FILENAME == ARGV[1] { kind[$2] = $1; next }
    { name = substr($0, index($0, " ") + 1) }
    $0 ~ /^[0-9a-f]*:link / { if (kind[name] == "symbolic link") print name >"links"; next }
    kind[name] ~ /^regular/ { print name }' "$1" "$hashes" | hashes_in_copy
  [ -e links ] || return 0
  while IFS= read -r name; do
    hash=$(printf %s "$(readlink "$copy/$name")" | sha256sum)
    printf '%s  %s\n' "${hash%% *}" "$name"
  done <links
  rm links
}

# What is missing is forgotten, so that it is sent again. Prints the patterns of the states that no longer count.
sort_entries() {
  true >hashes.new && true >released.new && awk '
    FILENAME == ARGV[1] { kind[substr($0, index($0, "\t") + 1)] = $1; next }
    FILENAME == ARGV[2] { hash[substr($0, index($0, " ") + 2)] = $1; next }
    { name = substr($0, index($0, " ") + 1) }
    !(name in kind) { next }
    FILENAME == ARGV[4] { print >>"released.new"; next }
    $1 == "folder" { if (kind[name] == "directory") print >>"hashes.new"; next }
    index($1, hash[name] ":") == 1 { print >>"hashes.new"; next }
    { print >>"released.new"; print "\t" name "\t" }' kinds found "$hashes" "$released"
}

survey() {
  begin_lists || exit
  # The states are taken before the hashes, so that a write between the two shows in the next stamp.
  look_over
  cat "$sent" "$watched" | each_from "$copy" stat --printf '%F\t%n\n' >kinds
  hash_sent kinds >found
  sort_entries >changed && mv released.new "$released" && mv hashes.new "$hashes" && write_name_lists || exit
  states=$(printf %s "$states" | grep -vFf changed)
  rm kinds found changed
  echo "stamp $(stamp)"
  sed 's/^/sent /' "$hashes"
  sed 's/^/released /' "$released"
  [ ! -s "$released" ] || products_in_copy | among "$watched" | sed 's/^/made /'
  echo surveyed
}
