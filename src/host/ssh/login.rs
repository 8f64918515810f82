//! Proves to the server who the user is, as OpenSSH would: keys first, then whatever the server asks.

use std::collections::HashSet;

use ssh2::{ErrorCode, KeyboardInteractivePrompt, Prompt, Session};

use super::Login;
use super::identity::{self, Identity, PrivateKey, PublicKey, not_a_key};
use crate::config::secrets::{Purpose, Secret};
use crate::config::target::Address;
use crate::finding::{Code, Failure, Result};

const TRIES: usize = 3;
/// A second factor or a security key keeps the server waiting on a person.
const PERSON_LIMIT_MILLISECONDS: u32 = 60_000;

pub enum Outcome {
    LoggedIn,
    /// The server ended the connection, but a new one would have more to try.
    HungUp,
}

/// What one host has turned down. It outlasts a connection, so that nothing is tried twice.
#[derive(Default)]
pub struct Refusals {
    keys: HashSet<PublicKey>,
    typed_answers: usize,
    /// A password that met a server which had hung up, perhaps because the user took long. It gets one more try.
    unanswered_password: Option<Secret>,
    passwords_sent_again: usize,
    /// Passphrases that were typed after the server had hung up. Their keys have not been refused.
    late_passphrases: usize,
    /// The most telling of them.
    reason: Option<Failure>,
}

impl Refusals {
    fn count(&self) -> usize {
        self.keys.len() + self.typed_answers + self.passwords_sent_again + self.late_passphrases
    }
}

/// How one try ended.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reply {
    /// The server took it, though it may want a second factor too.
    Taken,
    Refused,
    /// The private key could not be read: it is locked, or damaged.
    Unreadable,
    HungUp,
}

impl Reply {
    /// libssh2 gives one code, -19, for several of these, so its words tell them apart.
    fn of(result: Result<(), ssh2::Error>) -> Self {
        let Err(error) = result else { return Self::Taken };
        let ErrorCode::Session(code) = error.code() else { return Self::HungUp };
        match code {
            _ if error.message().starts_with("Waiting for") => Self::HungUp,
            // The server wanted the key, but its signature did not end the login.
            -19 if error.message().starts_with("Invalid signature") => Self::Taken,
            // The signing failed; the file cannot be read; the passphrase is wrong.
            -19 | -16 | -48 => Self::Unreadable,
            // The server said no; the password has expired; they share no algorithm for this key.
            -18 | -15 | -17 | -33 | -51 => Self::Refused,
            _ => Self::HungUp,
        }
    }
}

struct Attempt<'a> {
    session: &'a Session,
    address: &'a Address,
    login: &'a Login<'a>,
    refusals: &'a mut Refusals,
    /// The ways of logging in that the server takes at this point.
    methods: String,
    has_passed_a_factor: bool,
}

pub fn log_in(session: &Session, address: &Address, login: &Login, refusals: &mut Refusals) -> Result<Outcome> {
    let Address { user, host, .. } = address;
    let methods = match session.auth_methods(user) {
        Ok(methods) => methods.to_owned(),
        Err(_) if session.authenticated() => return Ok(Outcome::LoggedIn),
        Err(_) => return Err(crate::host::lost_link()),
    };
    session.set_timeout(PERSON_LIMIT_MILLISECONDS);
    let refused_before = refusals.count();
    let mut attempt = Attempt { session, address, login, refusals, methods, has_passed_a_factor: false };
    let reply = attempt.try_everything();
    if session.authenticated() {
        return Ok(Outcome::LoggedIn);
    }
    login.cancel.check()?;
    let methods = attempt.methods.replace(',', ", ");
    if reply == Reply::HungUp && refusals.count() > refused_before && refusals.typed_answers < TRIES {
        return Ok(Outcome::HungUp);
    }
    Err(refusals.reason.take().unwrap_or_else(|| {
        if reply == Reply::HungUp {
            return Failure::new(
                Code::LoginRefused,
                format!("{host} ended the login."),
                "Check the user name, and try again.",
            );
        }
        let fix = "Check the user name, and give the target a key file that it knows; a password can be typed in the \
            window or a terminal. If `ssh` gets in, let the target go through it.";
        Failure::new(Code::LoginRefused, format!("{host} did not let {user} in; it accepts {methods}."), fix)
    }))
}

impl Attempt<'_> {
    /// Goes on until the user is in, the server hangs up, or nothing is left to try.
    fn try_everything(&mut self) -> Reply {
        let mut identities = None;
        loop {
            let mut reply = Reply::Refused;
            if self.methods.contains("publickey") {
                let identities = identities.get_or_insert_with(|| self.identities().into_iter());
                reply = self.by_keys(identities);
            }
            if reply == Reply::Refused {
                reply = self.by_typing();
            }
            if reply != Reply::Taken || self.session.authenticated() {
                return reply;
            }
            // The server counts this question as a failed try, so it is asked only after a first factor.
            let Ok(methods) = self.session.auth_methods(&self.address.user) else { return Reply::HungUp };
            self.has_passed_a_factor |= methods != self.methods;
            self.methods = methods.into();
        }
    }

    fn identities(&mut self) -> Vec<Identity> {
        let identities = identity::gather(self.session, self.login, &self.address.host);
        if let Some(failure) = identities.unusable {
            self.refusals.reason.get_or_insert(failure);
        }
        identities.in_order
    }

    /// Stops at the first key that the server takes.
    fn by_keys(&mut self, identities: &mut impl Iterator<Item = Identity>) -> Reply {
        for identity in identities {
            if self.refusals.keys.contains(&identity.id()) {
                continue;
            }
            let late_before = self.refusals.late_passphrases;
            let reply = match &identity {
                Identity::InAgent(agent, key) => Reply::of(agent.userauth(&self.address.user, key)),
                Identity::File(key) => self.by_file(key, None),
                Identity::Certified(key, certificate) => self.by_file(key, Some(certificate)),
            };
            if reply == Reply::Taken || self.refusals.late_passphrases > late_before {
                return reply;
            }
            self.refusals.keys.insert(identity.id());
            if reply == Reply::HungUp {
                return reply;
            }
        }
        Reply::Refused
    }

    fn by_file(&mut self, key: &PrivateKey, certificate: Option<&PublicKey>) -> Reply {
        let session = self.session;
        let user = &self.address.user;
        let offer = |public: Option<&PublicKey>, passphrase: Option<&str>| {
            Reply::of(session.userauth_pubkey_memory(
                user,
                public.map(PublicKey::line).as_deref(),
                &key.text,
                passphrase,
            ))
        };
        if !key.is_encrypted {
            let reply = offer(certificate, None);
            return self.note_key(key, reply);
        }
        // libssh2 shows the server the public half first, and opens the private one only if that is wanted.
        if let Some(public) = certificate.or(key.public.as_ref()) {
            let reply = offer(Some(public), None);
            if reply != Reply::Unreadable {
                return self.note_key(key, reply);
            }
        }
        let name = key.path.display();
        let mut problem = format!("The key {name} needs a passphrase.");
        let mut saved = self.login.secrets.recall(self.login.target, Purpose::Passphrase);
        let mut times_asked = 0;
        while times_asked < TRIES {
            // A remembered passphrase may be another key's, so its failure is not the user's mistake.
            let Some(passphrase) = saved.take().or_else(|| {
                times_asked += 1;
                self.login.ask_secret(&format!("Passphrase for {name}"), false, times_asked > 1)
            }) else {
                break;
            };
            let reply = offer(certificate, Some(&passphrase));
            if reply != Reply::Unreadable {
                self.remember(Purpose::Passphrase, passphrase);
                if reply == Reply::HungUp && times_asked > 0 {
                    self.refusals.late_passphrases += 1;
                    return reply;
                }
                return self.note_key(key, reply);
            }
            problem = format!("The passphrase for {name} is wrong.");
        }
        let fix = "Type its passphrase in the window or a terminal, or add the key to ssh-agent.";
        self.refusals.reason = Some(Failure::new(Code::WrongPassphrase, problem, fix));
        Reply::Unreadable
    }

    /// Keeps the reason why a key file failed, and returns `reply`.
    fn note_key(&mut self, key: &PrivateKey, reply: Reply) -> Reply {
        let Address { user, host, .. } = self.address;
        if reply == Reply::Unreadable {
            let problem = "is damaged, or of a type that only this computer's ssh can use";
            self.refusals.reason = Some(not_a_key(&key.path, problem));
        } else if reply != Reply::Taken {
            let message = format!("{host} did not accept the key {} for {user}.", key.path.display());
            let fix = "Check the user name, and that the key's .pub file is in ~/.ssh/authorized_keys on the target.";
            self.refusals.reason.get_or_insert(Failure::new(Code::KeyRefused, message, fix));
        }
        reply
    }

    /// Answers the server's own prompts, or gives a password where it has none.
    fn by_typing(&mut self) -> Reply {
        let Address { user, host, .. } = self.address;
        let mut has_prompts = self.methods.contains("keyboard-interactive");
        while self.refusals.typed_answers < TRIES && (has_prompts || self.methods.contains("password")) {
            let mut typist = Typist::new(self.login, self.address, self.refusals.typed_answers > 0);
            typist.ready_password = self.refusals.unanswered_password.take();
            let is_second_sending = typist.ready_password.is_some();
            let reply = if has_prompts {
                Reply::of(self.session.userauth_keyboard_interactive(user, &mut typist))
            } else {
                let Some(password) = typist.answer("", "Password", false) else { break };
                Reply::of(self.session.userauth_password(user, &password))
            };
            if typist.has_declined {
                break;
            }
            if !typist.was_asked && reply == Reply::Refused {
                has_prompts = false;
                continue;
            }
            if reply == Reply::Taken || (reply == Reply::Refused && self.now_wants_a_key()) {
                if let Some(password) = typist.password {
                    self.remember(Purpose::Password, password);
                }
                // A key would not spare the user a password that is one of two factors.
                if self.methods.contains("publickey") && !self.has_passed_a_factor && self.session.authenticated() {
                    self.login.offer_key(host);
                }
                return Reply::Taken;
            }
            if reply == Reply::HungUp && !is_second_sending && typist.password.is_some() {
                self.refusals.unanswered_password = typist.password;
                self.refusals.passwords_sent_again += 1;
                return reply;
            }
            self.refusals.typed_answers += 1;
            let message = format!("{host} did not accept the password for {user}.");
            self.refusals.reason =
                Some(Failure::new(Code::WrongPassword, message, "Check the user name and the password."));
            if reply == Reply::HungUp {
                return reply;
            }
        }
        Reply::Refused
    }

    /// libssh2 reports a right password as refused when the server wants a key after it.
    fn now_wants_a_key(&self) -> bool {
        !self.methods.contains("publickey")
            && self.session.auth_methods(&self.address.user).is_ok_and(|methods| methods.contains("publickey"))
    }

    fn remember(&self, purpose: Purpose, secret: Secret) {
        if let Err(failure) = self.login.secrets.remember(self.login.target, purpose, secret) {
            (self.login.warn)(failure.into());
        }
    }
}

/// Answers the prompts of one try: with the remembered password, or by asking the user.
struct Typist<'a> {
    login: &'a Login<'a>,
    address: &'a Address,
    was_wrong: bool,
    /// A password to give without asking.
    ready_password: Option<Secret>,
    password: Option<Secret>,
    was_asked: bool,
    has_declined: bool,
}

impl<'a> Typist<'a> {
    fn new(login: &'a Login<'a>, address: &'a Address, was_wrong: bool) -> Self {
        Self { login, address, was_wrong, ready_password: None, password: None, was_asked: false, has_declined: false }
    }

    fn answer(&mut self, instructions: &str, prompt: &str, echo: bool) -> Option<Secret> {
        if self.has_declined {
            return None;
        }
        let Address { user, host, .. } = self.address;
        let prompt = prompt.trim().trim_end_matches(':');
        // One-time codes are never kept or sent twice.
        let is_password = prompt.eq_ignore_ascii_case("password");
        let mut secret = if is_password { self.ready_password.take() } else { None };
        if secret.is_none() && is_password && !self.was_wrong && self.password.is_none() {
            secret = self.login.secrets.recall(self.login.target, Purpose::Password);
        }
        if secret.is_none() {
            let question = format!("{}\n{prompt} for {user}@{host}", instructions.trim());
            secret = self.login.ask_secret(question.trim(), echo, self.was_wrong);
        }
        self.was_asked = true;
        self.has_declined = secret.is_none();
        if is_password {
            self.password.clone_from(&secret);
        }
        secret
    }
}

impl KeyboardInteractivePrompt for Typist<'_> {
    fn prompt(&mut self, _user: &str, instructions: &str, prompts: &[Prompt]) -> Vec<String> {
        let answers = prompts.iter().map(|prompt| self.answer(instructions, &prompt.text, prompt.echo));
        answers.map(|secret| secret.map(|secret| secret.to_string()).unwrap_or_default()).collect()
    }
}
