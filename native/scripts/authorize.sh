# Lets a public key log in to this account. It only ever adds a line.
authorize() {
  umask 077
  mkdir -p ~/.ssh && true >>~/.ssh/authorized_keys || exit
  if ! grep -qxF "$1" ~/.ssh/authorized_keys; then
    # The last line may lack its end.
    [ -z "$(tail -c 1 ~/.ssh/authorized_keys)" ] || echo >>~/.ssh/authorized_keys
    printf '%s\n' "$1" >>~/.ssh/authorized_keys || exit
  fi
  echo authorized
}
