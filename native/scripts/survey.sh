# Finds out what the copy holds, and releases the sent files that have been changed there. It follows ownership.sh.
# shellcheck disable=SC2154,SC2016

# The first release kept no hashes, so it is not known whether its files are still as they were sent.
begin_lists() {
  [ ! -e "$hashes" ] || return 0
  sed 's/^/unknown /' "$sent" >"$released" && true >>"${side}times" && true >"$hashes" && write_name_lists
}

# Takes one of the two lists. Prints "KIND<tab>ID NAME" for each entry that still exists. What is missing is thus
# forgotten, so that it is sent again.
# shellcheck disable=SC2094
existing_entries() { names <"$1" | each_from "$copy" stat --printf '%F\t%n\n' | as_entries "$1"; }

# These print "HASH  NAME" for the sent files, or links, that still are of their kind.
hash_files() { grep '^regular' existing | cut -f 2- | grep -vE '^(folder|[0-9a-f]*:link) ' | names | hashes_in_copy; }
hash_links() {
  grep '^symbolic link	[0-9a-f]*:link ' existing | cut -f 2- | names | while IFS= read -r name; do
    hash=$(printf %s "$(readlink "$copy/$name")" | sha256sum)
    printf '%s  %s\n' "${hash%% *}" "$name"
  done
}

# Writes the two lists anew, and prints the patterns of the states that no longer count. Its three inputs are in one
# order, and are read side by side.
sort_entries() {
  true >hashes.new && awk -F '\t' '
    function advance(file,    line) { next_line[file] = (getline line <file) > 0 ? line : "" }
    function take_hash(file, name,    line) {
      line = next_line[file]
      if (substr(line, index(line, " ") + 2) != name) return "none"
      advance(file)
      return substr(line, 1, index(line, " ") - 1)
    }
    BEGIN { advance("file-hashes"); advance("link-hashes") }
    { name = substr($2, index($2, " ") + 1) }
    $2 ~ /^folder / { if ($1 == "directory") print $2 >>"hashes.new"; next }
    { hash = take_hash($2 ~ /^[0-9a-f]*:link / ? "link-hashes" : "file-hashes", name) }
    index($2, hash ":") == 1 { print $2 >>"hashes.new"; next }
    { print $2 >>"released.new"; print "\t" name "\t" }' existing
}

survey() {
  begin_lists || exit
  # The states are taken before the hashes, so that a write between the two shows in the next stamp.
  look_over
  existing_entries "$released" | cut -f 2- >released.new
  existing_entries "$hashes" >existing
  hash_files >file-hashes
  hash_links >link-hashes
  sort_entries >changed && mv released.new "$released" && mv hashes.new "$hashes" && write_name_lists || exit
  states=$(printf %s "$states" | grep -vFf changed)
  rm existing file-hashes link-hashes changed
  echo "stamp $(stamp)"
  sed 's/^/sent /' "$hashes"
  sed 's/^/released /' "$released"
  [ ! -s "$released" ] || products_in_copy | among "$watched" | sed 's/^/made /'
  echo surveyed
}
