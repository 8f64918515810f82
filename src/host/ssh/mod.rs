//! A host reached with SSH: by the built-in client, or through this computer's own `ssh`.

mod built_in;
mod host_key;
mod identity;
mod login;
mod pump;
mod receive_window;
mod system;
mod tunnel;
mod unreachable;

use std::time::Duration;

use super::Host;
use crate::cancel::Cancel;
use crate::config::Folders;
use crate::config::secrets::{Secret, Secrets};
use crate::config::target::Target;
use crate::config::targets::Targets;
use crate::finding::{Code, Finding, Result, Severity};

pub use identity::DEFAULT_KEYS;
pub use system::askpass::pass_on_question;

const CONNECT_LIMIT: Duration = Duration::from_secs(10);

/// What only the user can answer.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Question {
    /// `known` lists the fingerprints on record; it is empty for a host not seen before.
    HostKey {
        host: String,
        fingerprint: String,
        known: Vec<String>,
    },
    Secret {
        prompt: String,
        echo: bool,
        was_wrong: bool,
    },
    /// A question of ssh's own, to be answered yes or no.
    Consent {
        prompt: String,
    },
}

pub enum Answer {
    Trust,
    Secret(Secret),
    /// The user declined, or there is nobody to ask.
    Refuse,
}

/// Everything that a login draws on.
pub struct Login<'a> {
    pub target: &'a Target,
    pub folders: &'a Folders,
    pub secrets: &'a Secrets,
    pub cancel: &'a Cancel,
    pub ask: &'a dyn Fn(Question) -> Answer,
    pub warn: &'a dyn Fn(Finding),
    /// Says what the login is waiting for.
    pub announce: &'a dyn Fn(String),
}

impl Login<'_> {
    fn ask_secret(&self, prompt: &str, echo: bool, was_wrong: bool) -> Option<Secret> {
        match (self.ask)(Question::Secret { prompt: prompt.into(), echo, was_wrong }) {
            Answer::Secret(secret) => Some(secret),
            Answer::Trust | Answer::Refuse => None,
        }
    }

    fn offer_key(&self, host: &str) {
        let fix = format!("`kernelpad target install-key {}` sets up a key instead.", self.target.name);
        (self.warn)(Finding::new(
            Severity::Note,
            Code::PasswordLogin,
            format!("You logged in to {host} with a password."),
            fix,
        ));
    }
}

pub fn connect(login: &Login) -> Result<Box<dyn Host>> {
    let route = Targets::route(login.target, &login.folders.own)?;
    // A jump host that only ssh can reach takes what lies behind it along.
    let through_ssh = login.target.system_ssh || route.iter().any(|hop| hop.system_ssh);
    let attempt = || -> Result<Box<dyn Host>, unreachable::ConnectError> {
        if through_ssh {
            Ok(Box::new(system::connect(login)?))
        } else {
            Ok(Box::new(built_in::connect(login, &route)?))
        }
    };
    unreachable::outlast_local_network_question(attempt, login.cancel, login.announce)
}
