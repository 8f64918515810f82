# What bash reads as it starts in the terminal: the files of a login, and then the target's settings again, since
# /etc/profile may set PATH afresh. It follows toolkit.sh.
# shellcheck disable=SC1090,SC1091,SC2164
exec 3<&-
kernelpad_folder=$PWD
kernelpad_settings=()
for kernelpad_name in $KERNELPAD_VARIABLES; do kernelpad_settings+=("$kernelpad_name=${!kernelpad_name}"); done

[ ! -r /etc/profile ] || . /etc/profile
for kernelpad_name in ~/.bash_profile ~/.bash_login ~/.profile ~/.bashrc; do
  if [ -r "$kernelpad_name" ]; then
    . "$kernelpad_name"
    break
  fi
done

for kernelpad_name in "${kernelpad_settings[@]}"; do export "${kernelpad_name?}"; done
put_toolkit_first "$KERNELPAD_TOOLKIT"
PATH=$PATH${KERNELPAD_PROGRAMS:+:$KERNELPAD_PROGRAMS}
builtin cd "$kernelpad_folder"
unset kernelpad_folder kernelpad_settings kernelpad_name KERNELPAD_VARIABLES KERNELPAD_TOOLKIT KERNELPAD_PROGRAMS
unset put_toolkit_first
