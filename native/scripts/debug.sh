# Says which debuggers there are, as "key value" lines. It changes nothing.

# Takes the folder of the toolkit's programs.
find_debuggers() {
  echo "cuda-gdb $(PATH=$1:$PATH && command -v cuda-gdb)"
  echo "gdb $(command -v gdb)"
}
