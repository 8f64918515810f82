# Builds a Python project's extensions, and says how its scripts are to be started. It follows find_python.sh, and works
# with own_build.sh. In python/ in the configuration's folder:
#   temp/, lib/   what setup.py compiles      headers    a checksum of what temp/ was compiled with
#   variables     what compiler.sh reads      the rest   caches of the kernels that are compiled during a run
# shellcheck disable=SC2154,SC2034

# Python takes a .pyc for good if its source has the same size and was written in the same second.
remove_stale_bytecode() {
  [ "$(cat "$project/bytecode-of" 2>/dev/null)" != "$contents" ] || return 0
  sed -n 's,^,./,; s,/[^/]*\.py$,/__pycache__,p' "$project/sent" | sort -u | while IFS= read -r folder; do
    [ ! -d "$project/src/$folder" ] || find "$project/src/$folder" -maxdepth 1 -name '*.pyc' -delete
  done
  echo "$contents" >"$project/bytecode-of"
}

# Takes the user's choice of Python, a word if setup.py has extensions, and the architecture to tell torch, if any.
use_python() {
  has_extensions=$2
  find_python "$1" >"$project/no-python" || { sed 's/^/mark /' "$project/no-python"; echo finished ok; exit; }
  [ -z "$3" ] || export TORCH_CUDA_ARCH_LIST="${TORCH_CUDA_ARCH_LIST:-$3}"
  python_search_path=$PATH
  remove_stale_bytecode
}

# Passes on the lines "ID NAME" that the extensions may depend on. Scripts and notes count only if the build read them,
# so that editing one compiles nothing.
select_python_inputs() {
  [ -n "$has_extensions" ] || { cat >/dev/null; return; }
  echo "$python_state $python"
  true >>"$config/record"
  awk -F '\t' 'FILENAME == ARGV[1] { was_read[$3]; next }
    { name = "src/" substr($0, index($0, " ") + 1) }
    name !~ /\.(py|ipynb|md|rst|ya?ml|json|png|jpg|npy|pt)$/ || name ~ /\/setup\.py$/ || (name in was_read)
    ' "$config/record" -
}

count_only_python_inputs() { select_inputs=select_python_inputs; }

# setuptools looks at no header, so it is forced to build. With ninja it still compiles only the sources that have
# changed, but older versions of torch do not tell ninja which headers a kernel includes.
with_python() {
  [ -n "$has_extensions" ] || return 0
  work=$config/python
  headers=$({ echo "$python_state $python"; grep -iE '\.(h|hh|hpp|hxx|cuh|inl|inc|tpp)$' "$project/hashes"; } | cksum)
  [ "$headers" = "$(cat "$work/headers" 2>/dev/null)" ] || rm -rf "$work/temp"
  mkdir -p "$work" && echo "$headers" >"$work/headers" || return
  PYTHONDONTWRITEBYTECODE=1 PYTHONUNBUFFERED=1 PYTHONIOENCODING=utf-8 \
    "$python" setup.py build_ext --inplace --force --build-temp "$work/temp" --build-lib "$work/lib" "$@" || return
  # setup.py has ended well, so a compiler that failed was only trying a flag.
  true >"$config/failed"
}

say_variable() { printf 'mark python-variable %s=%s\n' "$1" "$2"; }

# It follows the build. The start-up module in python/ of the support folder does the rest, once the program runs.
describe_python_run() {
  work=$config/python
  [ -n "${KERNELPAD_BUILD:-}" ] || stand_in_for_tools with_python
  export KERNELPAD_PROJECT="${KERNELPAD_PROJECT:-$(cd "$project" && pwd -P)}"
  mkdir -p "$work" && env -0 | grep -zE '^(KERNELPAD_[A-Z_]*|CPATH|LIBRARY_PATH)=' >"$work/variables.new" &&
    mv "$work/variables.new" "$work/variables" || exit
  first_folders=$support/python
  # As `pip install -e .` would, and ahead of any copy that is installed.
  if [ -e setup.py ]; then
    first_folders=$first_folders:$(pwd -P)
    [ -z "$(find src -maxdepth 2 -name __init__.py 2>/dev/null)" ] || first_folders=$first_folders:$(pwd -P)/src
  fi
  printf 'mark python %s\nmark python-first-path %s\nmark python-path %s\n' "$python" "$first_folders" "${PYTHONPATH:-}"
  say_variable PATH "$python_search_path:${nvcc%/*}"
  say_variable KERNELPAD_PYTHON_WORK "$work"
  # pytest and worker processes take stdout for themselves. Kernel output then goes both there and to the panel.
  say_variable KERNELPAD_ECHO 1
  say_variable PYTHONUNBUFFERED 1
  say_variable PYTHONIOENCODING "${PYTHONIOENCODING:-utf-8:surrogateescape}"
  # The program's output is a terminal to it, but is shown as plain text.
  say_variable PYTHON_COLORS "${PYTHON_COLORS:-0}"
  say_variable PY_COLORS "${PY_COLORS:-0}"
  say_variable PAGER cat
  for name in VIRTUAL_ENV CONDA_PREFIX TORCH_CUDA_ARCH_LIST; do
    value=$(printenv "$name") && say_variable "$name" "$value"
  done
  say_variable TORCH_EXTENSIONS_DIR "$work/torch"
  say_variable TORCHINDUCTOR_CACHE_DIR "$work/inductor"
  say_variable TRITON_CACHE_DIR "$work/triton"
  say_variable CUPY_CACHE_DIR "$work/cupy"
  say_variable NUMBA_CACHE_DIR "$work/numba"
}
