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
}

impl Purpose {
    /// Part of the names in users' keychains.
    fn word(self) -> &'static str {
        match self {
            Self::Password => "Password",
            Self::Passphrase => "Passphrase",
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
    for purpose in [Purpose::Password, Purpose::Passphrase] {
        // Most targets have only one of the two.
        keychain_entry(target, purpose).and_then(|entry| entry.delete_credential()).ok();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn released_names_in_the_keychain_stay() {
        let target = Target { name: "orin".into(), address: "me@orin:2".into(), ..Target::default() };
        assert_eq!(
            [Purpose::Password, Purpose::Passphrase].map(|purpose| account(&target, purpose.word())),
            ["orin (me@orin:2) Password", "orin (me@orin:2) Passphrase"]
        );
    }
}
