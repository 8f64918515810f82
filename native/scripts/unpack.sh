# Brings the copy in step with upload.tar. It follows ownership.sh. The upload has these lists of names, in lists/:
#   added      the files and links in it          entries, times   their lines for `hashes` and `times`
#   new        those of them that are not in `hashes`, and released files that have to go
#   deleted    sent files and links that have to go;  emptied: their folders, and sent folders that have to go
#   parents    the folders above all these, outer ones first
#   unlisted   every name that loses its old lines;  touched: the same, as patterns for the states
# shellcheck disable=SC2154,SC2016

# A link or a file in a folder's place would lead the upload to files that are not the copy's.
clear_parents() {
  while IFS= read -r name; do
    if [ -L "$copy/$name" ] || [ -f "$copy/$name" ]; then printf '%s\n' "$copy/$name" | set_aside || return; fi
  done <lists/parents
}

# Takes the file of names that are in use. Prints those that already hold what the upload brings.
list_identical() {
  while IFS= read -r name; do
    [ -L "$copy/$name" ] || [ ! -f "$copy/$name" ] || printf '%s\n' "$name"
  done <"$1" | hashes_in_copy | awk '
    FILENAME == ARGV[1] { wanted[substr($0, index($0, " ") + 1)] = $1; next }
    { name = substr($0, index($0, " ") + 2) }
    index(wanted[name], $1 ":") == 1 { print name }' lists/entries -
}

# A new name may be in use. A product goes, and anything else is set aside.
clear_new_names() {
  [ -s lists/new ] || return 0
  each_from "$copy" stat -c %n <lists/new >lists/taken
  [ -s lists/taken ] || return 0
  products_in_copy | among lists/taken | each_from "$copy" rm -f
  list_identical lists/taken >lists/identical
  except lists/identical <lists/taken | sed "s,^,$copy/," | set_aside
}

# Takes one of the project's lists, and a file of lines to add to it.
update_list() { { entries_except lists/unlisted "$1" && cat "$2"; } >list.new && mv list.new "$1"; }

# The copy was looked over before the wait for the lock and the upload, and a run may have written since.
require_same_states() {
  [ "$(among lists/unlisted <"$sent" | states_of)" = "$(printf %s "$states" | grep -Ff lists/touched)" ] && return
  rm -r upload.tar lists
  echo stale
  exit
}

unpack() {
  rm -rf lists && tar -xmof upload.tar "${side}upload-name" lists && require_same_states && clear_parents || return
  [ ! -s lists/deleted ] || each_from "$copy" rm -f <lists/deleted
  [ ! -s lists/emptied ] || each_from "$copy" rmdir -p <lists/emptied
  clear_new_names || return
  # A full disk must leave no part of a file, which would be taken for one that a run had written.
  tar -xmopf upload.tar || { each_from "$copy" rm -f <lists/added; return 1; }
  [ ! -s "$released" ] || update_list "$released" /dev/null || return
  update_list "$hashes" lists/entries && write_name_lists || return
  [ ! -s lists/times ] || update_list "${side}times" lists/times || return
  # Only the touched files are looked at again. They have moved to the end of `sent`, as their states do here.
  states=$(printf %s "$states" | grep -vFf lists/touched; states_of <lists/added)
  rm -r upload.tar lists
}
