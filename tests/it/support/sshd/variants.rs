//! Servers whose account has a home folder and a login shell of its own. They take root.

use super::Sshd;

fn account_with(shell: &str) -> String {
    format!(
        "sed \"s|^root:.*|root:x:0:0::$PWD/home:/usr/bin/{shell}|\" /etc/passwd >passwd\n\
         mount --bind passwd /etc/passwd\n"
    )
}

impl Sshd {
    pub fn with_login_shell(shell: &str) -> Self {
        Self::start_with("", &account_with(shell))
    }

    /// In OpenSSH's place, with its keys and its address.
    pub fn dropbear() -> Self {
        let serve = "mkdir -p -m 700 home/.ssh\ncp authorized home/.ssh/authorized_keys\n\
            dropbearconvert openssh dropbear host host_dropbear 2>log\n\
            exec /usr/sbin/dropbear -F -E -s -r host_dropbear -P \"$PWD/pid\" \
            -p \"$(sed -n 's/^ListenAddress //p' config)\" 2>log";
        Self::start_with("", &(account_with("bash") + serve))
    }
}
