//! The keys that a login may offer, in OpenSSH's order and each once.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use ssh2::{Agent, Session};
use zeroize::Zeroizing;

use super::Login;
use crate::config::files::read_text;
use crate::config::openssh::{certificate_file, configured_agent};
use crate::finding::{Code, Failure, Result};

pub const DEFAULT_KEYS: [&str; 3] = ["id_ed25519", "id_ecdsa", "id_rsa"];
const WINDOWS_AGENT: &str = r"\\.\pipe\openssh-ssh-agent";

/// A public key or a certificate, as it is sent.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct PublicKey(pub Vec<u8>);

impl PublicKey {
    /// Takes a line of a `.pub` file.
    fn parse(line: &str) -> Option<Self> {
        let mut words = line.split_whitespace();
        let kind = words.next()?;
        let key = Self(BASE64_STANDARD.decode(words.next()?).ok()?);
        (key_type(&key.0) == kind).then_some(key)
    }

    fn read(path: &Path) -> Option<Self> {
        Self::parse(&read_text(path).ok()??)
    }

    pub fn line(&self) -> String {
        format!("{} {}", key_type(&self.0), BASE64_STANDARD.encode(&self.0))
    }
}

/// A key starts with the name of its type.
pub fn key_type(mut key: &[u8]) -> &str {
    take_field(&mut key).and_then(|name| str::from_utf8(name).ok()).unwrap_or_default()
}

/// Takes a field off the front: four bytes of length, and then that many.
fn take_field<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let (length, rest) = bytes.split_first_chunk()?;
    let (field, rest) = rest.split_at_checked(u32::from_be_bytes(*length) as usize)?;
    *bytes = rest;
    Some(field)
}

pub struct PrivateKey {
    pub path: PathBuf,
    pub text: Zeroizing<String>,
    pub is_encrypted: bool,
    /// Unknown for a key in the old PEM format that has no `.pub` file.
    pub public: Option<PublicKey>,
}

pub fn not_a_key(path: &Path, problem: &str) -> Failure {
    Failure::new(
        Code::BadKey,
        format!("{} {problem}.", path.display()),
        "Choose a private key made by ssh-keygen, such as ~/.ssh/id_ed25519.",
    )
}

impl PrivateKey {
    /// Read here, because libssh2 opens non-ASCII Windows paths wrongly.
    fn read(path: &Path) -> Result<Self> {
        let stored = Zeroizing::new(read_text(path)?.ok_or_else(|| not_a_key(path, "does not exist"))?);
        let text = Zeroizing::new(stored.trim().lines().flat_map(|line| [line.trim(), "\n"]).collect::<String>());
        if text.starts_with("PuTTY") {
            return Err(not_a_key(path, "is a PuTTY key; PuTTYgen can export it as an OpenSSH key"));
        }
        if !text.contains("PRIVATE KEY-----") {
            return Err(not_a_key(path, "is not a private key, and no agent holds the key that it names"));
        }
        let (is_encrypted, public) = match openssh_header(&text) {
            Some((is_encrypted, public)) => (is_encrypted, Some(public)),
            None => (text.contains("ENCRYPTED"), PublicKey::read(&path.with_added_extension("pub"))),
        };
        Ok(Self { path: path.into(), text, is_encrypted, public })
    }
}

/// Whether a key in OpenSSH's own format is encrypted, and its public half, which never is.
fn openssh_header(text: &str) -> Option<(bool, PublicKey)> {
    let encoded = Zeroizing::new(text.lines().filter(|line| !line.starts_with('-')).collect::<String>());
    let decoded = Zeroizing::new(BASE64_STANDARD.decode(&*encoded).ok()?);
    let mut rest = decoded.strip_prefix(b"openssh-key-v1\0")?;
    let cipher = take_field(&mut rest)?;
    let _derivation = take_field(&mut rest)?;
    let _derivation_options = take_field(&mut rest)?;
    let (_key_count, mut rest) = rest.split_at_checked(4)?;
    Some((cipher != b"none", PublicKey(take_field(&mut rest)?.into())))
}

pub enum Identity {
    InAgent(Rc<Agent>, ssh2::PublicKey),
    File(Rc<PrivateKey>),
    /// The certificate that lies beside a key file.
    Certified(Rc<PrivateKey>, PublicKey),
}

impl Identity {
    /// What the server is shown, or for want of that the file's name. It tells identities apart.
    pub fn id(&self) -> PublicKey {
        match self {
            Self::InAgent(_, key) => PublicKey(key.blob().into()),
            Self::File(key) => {
                key.public.clone().unwrap_or_else(|| PublicKey(key.path.as_os_str().as_encoded_bytes().into()))
            }
            Self::Certified(_, certificate) => certificate.clone(),
        }
    }
}

pub struct Identities {
    pub in_order: Vec<Identity>,
    /// Why the target's own key file is not among them.
    pub unusable: Option<Failure>,
}

/// The target's key file comes first, from the agent if that holds it. Then come the agent's other keys, and last
/// the usual files if the target names none.
pub fn gather(session: &Session, login: &Login, host: &str) -> Identities {
    let mut in_agents = agents_keys(session, login, host);
    let mut identities = Identities { in_order: Vec::new(), unusable: None };
    let mut in_files = Vec::new();
    let paths = match &login.target.key {
        Some(path) => vec![path.clone()],
        None => DEFAULT_KEYS.map(|name| login.folders.ssh.join(name)).into(),
    };
    for path in paths {
        let private = PrivateKey::read(&path).map(Rc::new);
        // A public key's file picks one of the agent's keys, as password managers have it.
        let public = match &private {
            Ok(private) => private.public.clone(),
            Err(_) => PublicKey::read(&path).or_else(|| PublicKey::read(&path.with_added_extension("pub"))),
        };
        let held = in_agents.iter().position(|identity| Some(identity.id()) == public);
        match (held, &private) {
            (Some(index), _) => identities.in_order.push(in_agents.remove(index)),
            (None, Ok(private)) => in_files.push(Identity::File(private.clone())),
            (None, Err(failure)) if login.target.key.is_some() => identities.unusable = Some(failure.clone()),
            (None, Err(_)) => {}
        }
        if let (Ok(private), Some(certificate)) = (private, PublicKey::read(&certificate_file(&path))) {
            // The agent's copy needs no passphrase, but libssh2 cannot use an RSA certificate from an agent.
            let held = in_agents.iter().position(|identity| identity.id() == certificate);
            match held.map(|index| in_agents.remove(index)) {
                Some(held) if !key_type(&certificate.0).starts_with("ssh-rsa") => identities.in_order.push(held),
                _ => in_files.push(Identity::Certified(private, certificate)),
            }
        }
    }
    let rest = if login.target.key.is_some() { [in_files, in_agents] } else { [in_agents, in_files] };
    identities.in_order.extend(rest.into_iter().flatten());
    identities
}

/// Having no agent is normal. Two sockets may lead to one agent, so a key is listed once.
fn agents_keys(session: &Session, login: &Login, host: &str) -> Vec<Identity> {
    // `None` is libssh2's choice: `SSH_AUTH_SOCK`, which an app started from Finder does not get from a shell's
    // profile, and which Git Bash points at a socket that no Windows program can open.
    let mut sockets = vec![None];
    if let Some(configured) = configured_agent(login.folders, &[&login.target.name, host]) {
        sockets.insert(0, Some(configured));
    }
    if cfg!(windows) {
        sockets.push(Some(WINDOWS_AGENT.into()));
    }
    let mut identities = Vec::<Identity>::new();
    for agent in sockets.into_iter().filter_map(|socket| open_agent(session, socket).ok()) {
        let agent = Rc::new(agent);
        for key in agent.identities().unwrap_or_default() {
            if identities.iter().all(|known| known.id().0 != key.blob()) {
                identities.push(Identity::InAgent(agent.clone(), key));
            }
        }
    }
    identities
}

fn open_agent(session: &Session, socket: Option<PathBuf>) -> Result<Agent, ssh2::Error> {
    let mut agent = session.agent()?;
    if let Some(socket) = socket {
        agent.set_identity_path(&socket)?;
    }
    agent.connect()?;
    agent.list_identities()?;
    Ok(agent)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::collection::vec;
    use proptest::prelude::*;

    fn field(bytes: &[u8]) -> Vec<u8> {
        [&(bytes.len() as u32).to_be_bytes(), bytes].concat()
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn a_header_gives_its_public_half_unless_it_is_cut_short(
            cipher in "none|aes256-ctr", public in vec(any::<u8>(), 1..80), missing in 0..40_usize,
        ) {
            let fields = [field(cipher.as_bytes()), field(b"bcrypt"), field(b"salt"), vec![0, 0, 0, 1], field(&public)];
            let bytes = [b"openssh-key-v1\0".to_vec(), fields.concat()].concat();
            let text = format!("-----BEGIN\n{}\n-----END\n", BASE64_STANDARD.encode(&bytes[..bytes.len() - missing]));
            let read = openssh_header(&text).map(|(is_encrypted, public)| (is_encrypted, public.0));
            prop_assert_eq!(read, (missing == 0).then_some((cipher != "none", public)));
        }
    }
}
