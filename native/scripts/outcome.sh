# Judges a project's own build once it has ended: what it made, whether it truly succeeded, and whether to try again.
# It follows record.sh, and keeps these in the configuration's folder, beside those that own_build.sh lists:
#   doubted      sent files that Make was told to make again, because flags may have changed (makeable.sh)
#   not-remade   those of them whose recipes failed;  not-remade-for: the contents that the project then had
# shellcheck disable=SC2154

# The programs are among the products, and among whatever else has been written since the build began: the recorder
# does not see a linker that is itself linked statically.
list_programs() (
  cd "$project" || exit
  {
    cut -f 2- "$config/products"
    find src "build/$key/cmake" -type f -perm -100 -newer "$config/began" 2>/dev/null | except sent-paths
    [ -s "$config/failed" ] || cat "$config/programs" 2>/dev/null
  } | grep -vE '\.(o|so|so\.[0-9.]+)$|/CMakeFiles/' | sort -u | while IFS= read -r path; do
    if [ ! -f "$path" ] || [ -L "$path" ] || [ ! -x "$path" ]; then continue; fi
    [ "$(head -c 4 "$path" | tr -cd '[:upper:]')" != ELF ] || printf '%s\n' "$path"
  done
)

lacks_earlier_program() {
  [ -s "$config/good-programs" ] && [ -n "$(except "$config/programs" <"$config/good-programs")" ]
}

# Whether each program is one that the build ran itself, such as a generator.
has_only_tools() {
  awk -F '\t' '$2 == "ran" { print $3 }' "$config/record" >"$config/tools"
  [ -z "$(except "$config/tools" <"$config/programs")" ]
}

# Takes a file of compiled code. Compilers and ar leave the names of its sources in it.
holds_failed_source() {
  sed 's,^source ,,; s,.*/,,; h; s,[.][^.]*$,.o,; p; g' "$config/new-failures" >"$config/failed-names"
  grep -qwFf "$config/failed-names" "$1"
}

# Prints the files that the build found ready-made, and that may be what a failed compiler should have replaced: sent
# ones that the last good build made itself, and compiled code. A feature test hides its errors, so where none shows,
# only code that names the failed source counts.
list_stand_ins() (
  cd "$project" || exit
  awk -F '\t' '$2 != "made" && $3 ~ /^src\// { print $3 }' "$config/record" | sort -u >"$config/used"
  among sent-paths <"$config/used" | among "$config/good-products" 2>/dev/null
  { cat sent-paths; sed 's,^,src/,' watched; cut -f 2- "$config/foreign"; } | among "$config/used" |
    while IFS= read -r path; do
      is_compiled_code "$path" || continue
      if has_error_in_source || holds_failed_source "$path"; then printf '%s\n' "$path"; fi
    done
)

uses_stand_in() {
  [ -s "$config/new-failures" ] || return
  stand_in=$(list_stand_ins | head -n 1)
  [ -n "$stand_in" ] || return
  read -r _ source <"$config/new-failures"
  printf '%s did not compile, and the build went on with an older %s\n' "$source" "${stand_in#src/}" | log_as "$key"
}

# A script may go on after a compiler has failed, and end well. That is a failed build if the program is missing or
# was made from something older, and the failure is not a feature test: one of a file that was not sent, or one that
# failed in the last good build too.
has_hidden_failure() {
  [ -s "$config/failed" ] || return
  [ -s "$config/programs" ] || return 0
  true >>"$config/good-failures"
  grep -v '^other' "$config/failed" | except "$config/good-failures" >"$config/new-failures"
  [ -s "$config/new-failures" ] || has_link_error || return
  lacks_earlier_program || has_only_tools || uses_stand_in
}

has_link_error() { grep -qE 'undefined reference|multiple definition' "$config/log"; }

has_error_in_source() { grep -qE '[0-9]\)?: (fatal )?error' "$config/log" || has_link_error; }

# Removing what was outdated may have taken a file that no rule of the Makefile admits to making.
needs_fresh_start() {
  true >>"$config/awaited"
  each_from "$project" stat -c %n <"$config/awaited" >"$config/arrived"
  except "$config/arrived" <"$config/awaited" | sed 's,.*/,,' >"$config/missing"
  if [ -e "$config/ok" ]; then
    rm "$config/awaited"
    [ -s "$config/missing" ]
  elif has_link_error; then
    grep -q '\.[oa]$' "$config/missing"
  else
    ! has_error_in_source || grep -i 'no such file' "$config/log" | grep -qFf "$config/missing"
  fi
}

# The target may lack the generator of a file that was sent. The build then starts over, and uses that file.
fall_back_on_sent_files() {
  [ ! -e "$config/ok" ] && [ -s "$config/doubted" ] || return 0
  grep -F '***' "$config/log" >"$config/failed-recipes"
  while IFS= read -r name; do
    ! grep -qF -- "${name##*/}] Error" "$config/failed-recipes" || printf '%s\n' "$name"
  done <"$config/doubted" >"$config/unmakeable"
  [ -s "$config/unmakeable" ] || return 0
  # Each try finds only the first recipe that fails, so the second such failure ends all doubts.
  [ ! -s "$config/not-remade" ] || cp "$config/doubted" "$config/unmakeable"
  cat "$config/unmakeable" >>"$config/not-remade"
  echo "$contents" >"$config/not-remade-for"
  rm -f "$config/inputs"
  # The recipe may have destroyed the file, which then has to be sent again.
  echo stale
  exit
}

# After any change the recipes get another try.
forget_failed_recipes() {
  [ "$(cat "$config/not-remade-for" 2>/dev/null)" = "$contents" ] || rm -f "$config/not-remade"
}
