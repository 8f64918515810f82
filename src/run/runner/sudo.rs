//! Answers sudo. Its password goes to its stdin, and only when it has asked for it.

use std::collections::BTreeMap;

use crate::config::secrets::Secret;
use crate::finding::{Code, Failure, Result};
use crate::host::ssh::{Answer, Question};
use crate::job::Job;
use crate::remote::Session;

/// The prompt that `launch.sh` gives to sudo.
pub const PROMPT: &str = "KERNELPAD-PASSWORD";
/// Root keeps its own values of these variables, so that it leaves nothing in the account's folders.
const PERSONAL: [&str; 6] = ["HOME", "USER", "LOGNAME", "MAIL", "TMPDIR", "XDG_RUNTIME_DIR"];
const SWITCH_OFF: &str = "or switch sudo off in the target's settings";

pub struct Passwords<'a> {
    session: &'a Session,
    offered: Option<Secret>,
}

impl<'a> Passwords<'a> {
    pub fn new(session: &'a Session) -> Self {
        Self { session, offered: None }
    }

    /// The one that worked last time, then whatever the user types.
    pub fn next(&mut self, job: &Job) -> Result<&Secret> {
        let Session { target, secrets, .. } = self.session;
        if let Some(known) = secrets.take_for_sudo(target) {
            return Ok(self.offered.insert(known));
        }
        let prompt = format!("Password for sudo on {}", target.name);
        match job.ask(Question::Secret { prompt, echo: false, was_wrong: self.offered.is_some() }) {
            Answer::Secret(typed) => Ok(self.offered.insert(typed)),
            _ => {
                job.cancel.check()?;
                Err(Failure::new(
                    Code::SudoPassword,
                    format!("sudo on {} asks for a password, and none was given.", target.name),
                    format!("Type it in the window or at a terminal, allow sudo without one, {SWITCH_OFF}."),
                ))
            }
        }
    }

    pub fn accepted(self) -> Option<Secret> {
        let Session { target, secrets, .. } = self.session;
        if let Some(password) = &self.offered {
            secrets.keep_for_sudo(target, password.clone());
        }
        self.offered
    }

    /// Why sudo gave up, if it was sudo that did.
    pub fn refusal(&self, stderr: &str) -> Option<Failure> {
        let name = &self.session.target.name;
        let has = |words| stderr.contains(words);
        let (code, message, fix) = if has("incorrect password") || has("incorrect authentication") {
            (
                Code::SudoPassword,
                format!("sudo on {name} did not accept the password."),
                "Give the account's own password",
            )
        } else if has("sudoers file") || has("not allowed to") || has("may not run sudo") || has("I'm afraid") {
            (Code::SudoRefused, format!("This account may not use sudo on {name}."), "Have it added to the sudo group")
        } else if has("sudo: not found") {
            (Code::SudoRefused, format!("{name} has no sudo."), "Install it")
        } else {
            let reason =
                stderr.lines().rev().find_map(|line| line.trim().strip_prefix("sudo: "))?.trim_end_matches('.');
            (Code::SudoRefused, format!("sudo on {name} refused: {reason}."), "Correct that on the target")
        };
        Some(Failure::new(code, message, format!("{fix}, {SWITCH_OFF}.")))
    }
}

/// The password as one line. Text after a line end would reach the runner, or be taken for a second try.
pub fn line(password: &Secret) -> Vec<u8> {
    password.bytes().take_while(|byte| !b"\r\n".contains(byte)).chain([b'\n']).collect()
}

/// The account's environment as `NAME=value`, which sudo drops and the runner restores.
pub fn variables_for_root(variables: BTreeMap<&str, &str>) -> Vec<String> {
    variables
        .iter()
        .filter(|(name, _)| !PERSONAL.contains(name))
        .map(|(name, value)| format!("{name}={value}"))
        .collect()
}
