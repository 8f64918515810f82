# Takes the folder of the toolkit's programs, if there is one. PATH keeps its order where it leads there already.
put_toolkit_first() {
  [ -z "$1" ] || [ "$(command -v nvcc)" = "$1/nvcc" ] || export PATH="$1:$PATH"
}
