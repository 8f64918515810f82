# What every channel starts: it reads one script from stdin and runs it. `read` takes a byte at a
# time, so the data behind the script stays unread. The marker parts our output from .bashrc's,
# and from that of the preludes that may come first.
# shellcheck disable=SC2016
serve='script=
while IFS= read -r line || exit; [ "$line" != KERNELPAD-END-OF-SCRIPT ]; do
  [ "$line" != KERNELPAD-END-OF-PRELUDE ] || { eval "$script"; script= line=; }
  script="$script${line#:}
"
done
echo KERNELPAD-READY
echo KERNELPAD-READY >&2
eval "$script"'
# Scripts end their whole process group, and Dropbear leaves them in the connection's.
kill -0 -$$ 2>/dev/null || exec setsid /bin/sh -c "$serve"
eval "$serve"
