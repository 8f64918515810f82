//! Passwords and passphrases: in memory, and in the system's keychain only when the user asks.

use std::collections::HashMap;
use std::sync::Mutex;

use zeroize::Zeroizing;

use super::target::Target;
use crate::cancel::locked;
use crate::finding::{Code, Failure, Result};

pub type Secret = Zeroizing<String>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Password,
    Passphrase,
    /// These two were asked for by this computer's ssh. They are kept with their subject.
    SshPassword,
    SshPassphrase,
}

impl Purpose {
    /// Part of the names in users' keychains.
    fn word(self) -> &'static str {
        match self {
            Self::Password => "Password",
            Self::Passphrase => "Passphrase",
            Self::SshPassword => "Password for ssh",
            Self::SshPassphrase => "Passphrase for ssh",
        }
    }
}

/// Secrets that have worked since Kernelpad started.
#[derive(Default)]
pub struct Secrets(Mutex<HashMap<String, Secret>>);

/// The address is part of it, so that an edited target never sends its old secret to a new host.
fn account(target: &Target, purpose: &str) -> String {
    format!("{} ({}) {purpose}", target.name, target.address)
}

fn keychain_entry(target: &Target, purpose: Purpose) -> keyring::Result<keyring::Entry> {
    keyring::Entry::new("Kernelpad", &account(target, purpose.word()))
}

impl Secrets {
    /// A locked or missing keychain only means that the user is asked.
    pub fn recall(&self, target: &Target, purpose: Purpose) -> Option<Secret> {
        let remembered = locked(&self.0).get(&account(target, purpose.word())).cloned();
        if remembered.is_some() || !target.keychain {
            return remembered;
        }
        keychain_entry(target, purpose).and_then(|entry| entry.get_password()).ok().map(Zeroizing::new)
    }

    /// Through ssh, a target's address may lead to another host tomorrow, and its login may need several secrets.
    /// So each is kept with its subject, a host's account or a key's file, and is given for no other.
    pub fn recall_for(&self, target: &Target, purpose: Purpose, subject: &str) -> Option<Secret> {
        let stored = self.recall(target, purpose)?;
        let secret = stored.lines().find_map(|line| line.strip_prefix(subject)?.strip_prefix('\t'))?;
        Some(Zeroizing::new(secret.into()))
    }

    pub fn remember_for(&self, target: &Target, purpose: Purpose, subject: &str, secret: &str) -> Result<()> {
        let own_start = format!("{subject}\t");
        let mut lines = Zeroizing::new(format!("{own_start}{secret}"));
        for other in self.recall(target, purpose).unwrap_or_default().lines() {
            if !other.starts_with(&own_start) {
                lines.push('\n');
                lines.push_str(other);
            }
        }
        self.remember(target, purpose, lines)
    }

    /// Removes sudo's password from memory and returns it, so that one which no longer works is not tried again.
    pub fn take_for_sudo(&self, target: &Target) -> Option<Secret> {
        locked(&self.0).remove(&account(target, "sudo"))
    }

    /// sudo's password is kept in memory only, never in the keychain.
    pub fn keep_for_sudo(&self, target: &Target, secret: Secret) {
        locked(&self.0).insert(account(target, "sudo"), secret);
    }

    pub fn remember(&self, target: &Target, purpose: Purpose, secret: Secret) -> Result<()> {
        locked(&self.0).insert(account(target, purpose.word()), secret.clone());
        if !target.keychain {
            return Ok(());
        }
        keychain_entry(target, purpose).and_then(|entry| entry.set_password(&secret)).map_err(|cause| {
            let fix = "Unlock the keychain. Until then the secret is kept only while Kernelpad is open.";
            Failure::new(Code::Keychain, format!("The system's keychain did not take the secret: {cause}."), fix)
        })
    }
}

pub fn forget(target: &Target) {
    if !target.keychain {
        return;
    }
    for purpose in [Purpose::Password, Purpose::Passphrase, Purpose::SshPassword, Purpose::SshPassphrase] {
        // Most targets have only one of them.
        keychain_entry(target, purpose).and_then(|entry| entry.delete_credential()).ok();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_for_ssh_is_given_only_for_its_own_subject() {
        let secrets = Secrets::default();
        let target = Target::default();
        for (subject, secret) in [("me@a:22", "old"), ("me@gate", "other"), ("me@a:22", "new\tone")] {
            secrets.remember_for(&target, Purpose::SshPassword, subject, secret).unwrap();
        }
        let recall =
            |subject| secrets.recall_for(&target, Purpose::SshPassword, subject).map(|secret| secret.to_string());
        assert_eq!(["me@a:22", "me@gate", "me@a:2"].map(recall), [Some("new\tone".into()), Some("other".into()), None]);
    }

    #[test]
    fn released_names_in_the_keychain_stay() {
        let target = Target { name: "orin".into(), address: "me@orin:2".into(), ..Target::default() };
        assert_eq!(
            [Purpose::Password, Purpose::Passphrase].map(|purpose| account(&target, purpose.word())),
            ["orin (me@orin:2) Password", "orin (me@orin:2) Passphrase"]
        );
    }
}
