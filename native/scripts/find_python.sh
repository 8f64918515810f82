# Finds the Python that the user has chosen, and enters its environment. It changes nothing on the target.
# shellcheck disable=SC2034

# Prints the folders of the environments that conda and virtualenvwrapper know by name.
list_environments() {
  {
    cat "$HOME/.conda/environments.txt"
    printf '%s\n' "$HOME"/.conda/envs/* "$HOME"/*conda*/envs/* "$HOME"/*forge*/envs/* "$HOME"/micromamba/envs/* \
      /opt/conda/envs/* "${WORKON_HOME:-$HOME/.virtualenvs}"/*
  } 2>/dev/null | awk '!seen[$0]++' | while IFS= read -r folder; do
    [ ! -x "$folder/bin/python" ] || printf '%s\n' "$folder"
  done
}

# Takes a path, from the home folder or whole, or the name of an environment or a program. Prints the interpreter.
locate_python() {
  case $1 in
    '') command -v python3 || command -v python; return ;;
    /*) place=$1 ;;
    *) place=$HOME/${1#\~/} ;;
  esac
  case $1 in */*) ;; *)
    named=$(list_environments | name=$1 awk -F / '$NF == ENVIRON["name"] { print; exit }')
    [ -z "$named" ] || place=$named
    [ -x "$place/bin/python" ] || { command -v -- "$1" | grep '^/'; return; }
  esac
  [ ! -d "$place" ] || place=${place%/}/bin/python
  [ -x "$place" ] && printf '%s\n' "$place"
}

# Every version of Python can run this. Installing or removing a package changes the time of its folder.
ask_python='
import os, sys
if sys.version_info < (3, 6): sys.exit("it is Python %d.%d" % sys.version_info[:2])
folders = [folder for folder in sys.path if folder.endswith("-packages") and os.path.isdir(folder)]
print("%d.%d.%d " % sys.version_info[:3] + str([os.stat(folder).st_mtime for folder in folders]))
print(sys.executable)'

# Takes the user's choice, which may be empty. Sets $python and $python_state, which begins with its version, or
# prints why it cannot. It is asked for its own path, since what was found may be a script, such as pyenv's.
find_python() {
  found=$(locate_python "$1") || { list_environments | sed 's,.*/,python-environment ,'; return 1; }
  if ! answer=$("$found" -c "$ask_python" 2>&1 </dev/null); then
    printf 'python-unusable %s will not do: %s\n' "$found" "$(printf '%s\n' "$answer" | tail -n 1)"
    return 1
  fi
  python=$(printf '%s\n' "$answer" | tail -n 1)
  python_state=$(printf '%s\n' "$answer" | tail -n 2 | head -n 1)
  prefix=${python%/bin/*}
  if [ -e "$prefix/pyvenv.cfg" ]; then
    export VIRTUAL_ENV="$prefix" PATH="$prefix/bin:$PATH"
  elif [ -d "$prefix/conda-meta" ]; then
    export CONDA_PREFIX="$prefix" PATH="$prefix/bin:$PATH"
  fi
  # pip puts a user's own tools there, ninja among them, and only a login shell would look.
  PATH=$PATH:$HOME/.local/bin
}
