//! Answers ssh's questions during one login: from the target's settings, from memory, or by asking the user.

use std::collections::HashMap;

use super::askpass::Request;
use crate::config::openssh::Resolved;
use crate::config::secrets::{Purpose, Secret};
use crate::config::targets::Targets;
use crate::cuda::diagnostics::pattern;
use crate::finding::{Code, Failure, Result};
use crate::host::ssh::{Answer, Login, Question, host_key};

#[derive(Debug, PartialEq, Eq)]
enum Prompt<'a> {
    HostKey {
        host: &'a str,
        fingerprint: &'a str,
    },
    YesOrNo,
    Passphrase {
        key: &'a str,
    },
    /// `account` is `user@host`. An ssh before 8.5 does not say whose prompt it passes on.
    Password {
        account: Option<&'a str>,
    },
    /// Such as a one-time code or a PIN, which is never kept.
    Other,
}

impl<'a> Prompt<'a> {
    fn parse(text: &'a str) -> Self {
        let group = |source: &str| Some(pattern(source).captures(text)?.get(1)?.as_str());
        if let Some(host) = group(r"^The authenticity of host '([^' ]+)")
            && let Some(fingerprint) = group(r"key fingerprint is:? ((?:SHA256|MD5):[A-Za-z0-9+/:]+)")
        {
            return Self::HostKey { host, fingerprint };
        }
        if text.contains("(yes/no") {
            return Self::YesOrNo;
        }
        if let Some(key) = group(r"^Enter passphrase for key '(.*)':$") {
            return Self::Passphrase { key };
        }
        if let Some(account) = group(r"^(\S+@\S+)'s password:$").or(group(r"^\((\S+@\S+)\) [Pp]assword:$")) {
            return Self::Password { account: Some(account) };
        }
        if text.eq_ignore_ascii_case("password:") { Self::Password { account: None } } else { Self::Other }
    }
}

/// A secret that may be remembered once the login has worked.
struct Given {
    /// The account or the key that it belongs to.
    subject: String,
    purpose: Purpose,
    secret: Secret,
    was_typed: bool,
    /// It has been given a second time without asking.
    was_repeated: bool,
}

pub struct Conversation<'a> {
    login: &'a Login<'a>,
    host: String,
    /// The target's own account, as ssh's prompts name it.
    account: String,
    /// That account with its port, which tells it from every other.
    account_and_port: String,
    has_proxy: bool,
    /// The last answer to each prompt. A prompt that comes again means that its answer was wrong.
    given: HashMap<String, Given>,
    was_asked_for_more: bool,
    trouble: Option<Failure>,
}

impl<'a> Conversation<'a> {
    pub fn new(login: &'a Login<'a>, settings: &Resolved) -> Self {
        let host = settings.get("hostkeyalias").or(settings.get("hostname")).unwrap_or_default();
        let account = format!("{}@{host}", settings.get("user").unwrap_or_default());
        Self {
            login,
            host: host.into(),
            account_and_port: format!("{account}:{}", settings.get("port").unwrap_or_default()),
            account,
            has_proxy: settings.get("proxyjump").or(settings.get("proxycommand")).is_some(),
            given: HashMap::new(),
            was_asked_for_more: false,
            trouble: None,
        }
    }

    /// Fails where the user declines and the login cannot go on.
    pub fn answer(&mut self, request: Request) -> Result<()> {
        let text = request.prompt.clone();
        if request.hint == "none" {
            (self.login.announce)(text);
            return Ok(());
        }
        match if request.hint == "confirm" { Prompt::YesOrNo } else { Prompt::parse(&text) } {
            Prompt::HostKey { host, fingerprint } => {
                self.accept_host_key(host, fingerprint)?;
                request.answer("yes");
            }
            Prompt::YesOrNo => {
                let agrees = matches!((self.login.ask)(Question::Consent { prompt: text }), Answer::Trust);
                request.answer(if agrees { "yes" } else { "no" });
            }
            // Without an answer, ssh goes on to its next key.
            Prompt::Passphrase { key } => {
                if let Some(passphrase) = self.passphrase(key) {
                    request.answer(&passphrase);
                }
            }
            Prompt::Password { account: None } if self.has_proxy => request.answer(&self.one_time_secret(&text)?),
            Prompt::Password { account } => request.answer(&self.password(account)?),
            Prompt::Other => request.answer(&self.one_time_secret(&text)?),
        }
        Ok(())
    }

    fn accept_host_key(&self, host: &str, fingerprint: &str) -> Result<()> {
        let jumps = Targets::route(self.login.target, &self.login.folders.own)?;
        if jumps.iter().chain([self.login.target]).any(|target| target.trust.as_deref() == Some(fingerprint)) {
            return Ok(());
        }
        let question = Question::HostKey { host: host.into(), fingerprint: fingerprint.into(), known: Vec::new() };
        match (self.login.ask)(question) {
            Answer::Trust => Ok(()),
            _ => Err(host_key::unknown(host, fingerprint, &format!("edit {}", self.login.target.name))),
        }
    }

    fn passphrase(&mut self, key: &str) -> Option<Secret> {
        let prompt = format!("Passphrase for {key}");
        // The jump host's ssh and the target's each ask for a key that opens both, in the same words.
        if self.has_proxy
            && let Some(given) = self.given.get_mut(&prompt)
            && !given.was_repeated
        {
            given.was_repeated = true;
            return Some(given.secret.clone());
        }
        let was_wrong = self.given.get(&prompt).is_some_and(|given| given.was_typed);
        let passphrase = self.secret(&prompt, key.into(), Purpose::SshPassphrase);
        let fix = "Type its passphrase in the window or a terminal, or add the key to ssh-agent.";
        if was_wrong {
            self.trouble =
                Some(Failure::new(Code::WrongPassphrase, format!("The passphrase for {key} is wrong."), fix));
        } else if passphrase.is_none() {
            self.trouble = Some(Failure::new(Code::WrongPassphrase, format!("The key {key} needs a passphrase."), fix));
        }
        passphrase
    }

    fn password(&mut self, account: Option<&str>) -> Result<Secret> {
        let account = account.map_or(self.account.clone(), String::from);
        let subject = if account == self.account { self.account_and_port.clone() } else { account.clone() };
        let password = self.secret(&format!("Password for {account}"), subject, Purpose::SshPassword);
        let password = password.ok_or_else(|| self.unanswered(&format!("the password of {account}")))?;
        let message = format!("The password for {account} was not accepted.");
        self.trouble = Some(Failure::new(Code::WrongPassword, message, "Check the user name and the password."));
        Ok(password)
    }

    fn one_time_secret(&mut self, text: &str) -> Result<Secret> {
        self.was_asked_for_more = true;
        let prompt = text.trim_end_matches(':');
        self.login.ask_secret(prompt, false, false).ok_or_else(|| self.unanswered(&format!("\"{prompt}\"")))
    }

    /// Tries the remembered secret first, and asks the user after that.
    fn secret(&mut self, prompt: &str, subject: String, purpose: Purpose) -> Option<Secret> {
        let earlier = self.given.remove(prompt);
        let mut remembered = None;
        if earlier.is_none() {
            remembered = self.login.secrets.recall_for(self.login.target, purpose, &subject);
        }
        let was_typed = remembered.is_none();
        let was_wrong = earlier.is_some_and(|earlier| earlier.was_typed);
        let secret = remembered.or_else(|| self.login.ask_secret(prompt, false, was_wrong))?;
        self.given
            .insert(prompt.into(), Given { subject, purpose, secret: secret.clone(), was_typed, was_repeated: false });
        Some(secret)
    }

    fn unanswered(&mut self, what: &str) -> Failure {
        let fix = "Answer it in the window or a terminal, or log in with a key.";
        let message = format!("ssh asked for {what}, and got no answer.");
        self.trouble.take().unwrap_or_else(|| Failure::new(Code::LoginRefused, message, fix))
    }

    /// What the answers given so far suggest, should the server turn the login down.
    pub fn trouble(&self) -> Option<Failure> {
        self.trouble.clone()
    }

    /// `said` is what ssh wrote on the way.
    pub fn succeeded(self, said: &str) {
        // A key would not spare the user a password that is one of two factors.
        let took_one_factor = !self.was_asked_for_more && !said.contains("partial success");
        for Given { subject, purpose, secret, .. } in self.given.into_values() {
            if subject == self.account_and_port && took_one_factor {
                self.login.offer_key(&self.host);
            }
            if let Err(failure) = self.login.secrets.remember_for(self.login.target, purpose, &subject, &secret) {
                (self.login.warn)(failure.into());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn prompts_are_told_apart() {
        let new_host = "The authenticity of host '[orin]:2 ([10.0.0.2]:2)' can't be established.\n\
            ED25519 key fingerprint is SHA256:ab+/9.\nAre you sure you want to continue connecting \
            (yes/no/[fingerprint])?";
        for (text, prompt) in [
            (new_host, Prompt::HostKey { host: "[orin]:2", fingerprint: "SHA256:ab+/9" }),
            ("Accept updated hostkeys? (yes/no):", Prompt::YesOrNo),
            ("Enter passphrase for key '/my keys/id':", Prompt::Passphrase { key: "/my keys/id" }),
            ("me@orin's password:", Prompt::Password { account: Some("me@orin") }),
            ("(me@orin) Password:", Prompt::Password { account: Some("me@orin") }),
            ("Password:", Prompt::Password { account: None }),
            ("(me@orin) Verification code:", Prompt::Other),
            ("(me@orin) New password:", Prompt::Other),
        ] {
            assert_eq!(Prompt::parse(text), prompt);
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn a_servers_own_words_never_draw_another_secret(
            words in "(Enter passphrase for key 'k':|me@orin's password:|\\(me@orin\\) Password:|\n| |x){1,3}",
        ) {
            let text = format!("(me@gate) {words}");
            prop_assert_eq!(Prompt::parse(&text), Prompt::Other);
        }
    }
}
