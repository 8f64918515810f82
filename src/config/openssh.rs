//! Targets from what people already have for OpenSSH: a command line, or `~/.ssh/config`.

use std::path::{Path, PathBuf};

use ssh2_config::{ParseRule, SshConfig};

use super::files::{read_text, typed_path};
use super::target::{Address, Target};
use crate::finding::{Failure, Result};

/// The letters of ssh's options that take a value.
const WITH_VALUE: &str = "BbcDEeFIiJLlmOoPpQRSWw";
const KEPT: [&str; 8] =
    ["host", "hostname", "user", "port", "identityfile", "identityagent", "proxyjump", "proxycommand"];
const DEEPEST_INCLUDE: usize = 8;

fn wrong(message: String) -> Failure {
    Failure::new(
        "invalid-target",
        message,
        "Write it as user@host:port, or paste a line such as ssh -p 2222 user@host.",
    )
}

fn address(user: Option<&str>, host: &str, port: Option<&str>) -> String {
    let user = user.map(|user| format!("{user}@")).unwrap_or_default();
    match port.filter(|port| *port != "22") {
        Some(port) if host.contains(':') => format!("{user}[{host}]:{port}"),
        Some(port) => format!("{user}{host}:{port}"),
        None => format!("{user}{host}"),
    }
}

impl Target {
    /// Takes the address, key and jump hosts from an `ssh …` line or URL in its address. Any other stays.
    pub fn unpack_address(mut self) -> Result<Self> {
        let typed = self.address.trim().trim_start_matches("$ ").replace('\u{a0}', " ");
        if let Some(url) = typed.strip_prefix("ssh://") {
            return Ok(Self { address: url.trim_end_matches('/').into(), ..self });
        }
        let Some(line) = typed.strip_prefix("ssh ").or(typed.strip_prefix("ssh.exe ")) else { return Ok(self) };
        // A backslash there is a Windows path's.
        let words = shlex::split(&line.replace('\\', "/"))
            .ok_or_else(|| wrong("The ssh line has a quote that is not closed.".into()))?;
        let (mut words, mut user, mut port, mut place) = (words.into_iter(), None, None, None);
        while let Some(word) = words.next() {
            let Some(letters) = word.strip_prefix(['-', '–']) else {
                // The second is a command to run.
                if place.is_some() {
                    break;
                }
                place = Some(word);
                continue;
            };
            let Some(at) = letters.find(|letter| WITH_VALUE.contains(letter)) else { continue };
            let value = Some(letters[at + 1..].to_owned()).filter(|value| !value.is_empty()).or_else(|| words.next());
            let value = value.ok_or_else(|| wrong(format!("{word} in the ssh line has no value.")))?;
            let (option, value) = match (&letters[at..=at], value.split_once(['=', ' '])) {
                ("o", Some((name, value))) => (name.to_lowercase(), value.trim().to_owned()),
                (letter, _) => (letter.to_owned(), value),
            };
            match &*option {
                "l" | "user" => user = Some(value),
                "p" | "port" => port = Some(value),
                "i" | "identityfile" => self.key = typed_path(&value),
                "J" | "proxyjump" => self.jumps = value.split(',').map(str::to_owned).collect(),
                "F" | "proxycommand" => {
                    return Err(wrong(format!("Kernelpad cannot follow {word} {value} in the ssh line.")));
                }
                _ => {}
            }
        }
        let place = place.ok_or_else(|| wrong("The ssh line names no host.".into()))?;
        let place = place.trim_start_matches("ssh://");
        let Address { host, port: own_port, .. } = place.parse()?;
        let own_port = own_port.to_string();
        let user = user.as_deref().or(place.rsplit_once('@').map(|(user, _)| user));
        Ok(Self { address: address(user, &host, port.as_deref().or(Some(&own_port))), ..self })
    }
}

/// The parser knows no `Match`, and would give such a block's settings to the `Host` above it, in included files too.
fn flattened(path: &Path, folder: &Path, host_line: &str, depth: usize) -> Result<String> {
    let (mut flat, mut is_in_match) = (String::new(), false);
    let (text, mut host_line) = (read_text(path)?.unwrap_or_default(), host_line);
    for line in text.lines() {
        let (word, rest) = line.trim().split_once([' ', '\t', '=']).unwrap_or((line, ""));
        let word = word.to_lowercase();
        is_in_match = word == "match" || (is_in_match && word != "host");
        host_line = if word == "host" { line } else { host_line };
        if word == "include" && !is_in_match && depth < DEEPEST_INCLUDE {
            for pattern in shlex::split(rest.trim_start_matches([' ', '='])).unwrap_or_default() {
                let pattern =
                    pattern.strip_prefix("~/").map_or(folder.join(&pattern), |rest| folder.with_file_name(rest));
                for path in
                    glob::glob(&pattern.to_string_lossy()).into_iter().flatten().flatten().filter(|path| path.is_file())
                {
                    // An included file's last block ends with that file.
                    flat += &format!("{}{host_line}\n", flattened(&path, folder, host_line, depth + 1)?);
                }
            }
        } else if !is_in_match && KEPT.contains(&&*word) {
            flat += line;
        }
        flat.push('\n');
    }
    Ok(flat)
}

fn read_config(folder: &Path) -> Result<SshConfig> {
    let path = folder.join("config");
    SshConfig::default()
        .home_dir(folder.parent().unwrap_or(folder))
        .parse(
            &mut flattened(&path, folder, "Host *", 0)?.as_bytes(),
            ParseRule::ALLOW_UNKNOWN_FIELDS | ParseRule::ALLOW_UNSUPPORTED_FIELDS,
        )
        .map_err(|cause| Failure {
            fix: "Correct it, or add the target by hand.".into(),
            ..Failure::unreadable(&path, cause)
        })
}

/// The socket that `IdentityAgent` gives for the first of these names that has one.
pub fn configured_agent(folder: &Path, names: &[&str]) -> Option<PathBuf> {
    let config = read_config(folder).ok()?;
    let words = names.iter().find_map(|name| config.query(name).unsupported_fields.remove("identityagent"))?;
    let socket = words.join(" ");
    let socket = socket.trim_matches('"');
    Some(socket.strip_prefix("~/").map_or(socket.into(), |rest| folder.with_file_name(rest)))
        .filter(|path| path.is_absolute())
}

/// Each host that `config` in `folder` names, or why it cannot be a target.
pub fn configured_hosts(folder: &Path) -> Result<Vec<(String, Result<Target>)>> {
    let config = read_config(folder)?;
    let clauses = config.get_hosts().iter().flat_map(|host| &host.pattern);
    let mut names: Vec<_> =
        clauses.filter(|it| !it.negated && !it.pattern.contains(['*', '?'])).map(|it| it.pattern.clone()).collect();
    let mut seen = std::collections::HashSet::new();
    names.retain(|name| seen.insert(name.clone()));
    let target = |name: &String| {
        let settings = config.query(name);
        if settings.unsupported_fields.keys().any(|field| field.eq_ignore_ascii_case("proxycommand")) {
            let fix = "Give it a ProxyJump instead, or forward a port and add that.";
            return Err(Failure::new(
                "invalid-target",
                format!("{name} needs a ProxyCommand, which Kernelpad does not run."),
                fix,
            ));
        }
        let host = settings.host_name.unwrap_or_else(|| "%h".into()).replace("%h", name).replace("%%", "%");
        let target = Target {
            name: name.clone(),
            address: address(settings.user.as_deref(), &host, settings.port.map(|port| port.to_string()).as_deref()),
            key: settings.identity_file.into_iter().flatten().find(|key| key.is_file()),
            jumps: settings
                .proxy_jump
                .into_iter()
                .flatten()
                .filter(|jump| jump != "none")
                .map(|jump| jump.replace("ssh://", ""))
                .collect(),
            ..Target::default()
        };
        target.validate().map(|()| target)
    };
    Ok(names.iter().map(|name| (name.clone(), target(name))).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn unpacked(typed: &str) -> Result<Target> {
        Target { address: typed.into(), ..Target::default() }.unpack_address()
    }

    #[test]
    fn pasted_lines_give_their_address() {
        for (typed, address) in [
            ("me@orin:2", "me@orin:2"),
            ("ssh://me@orin:2/", "me@orin:2"),
            ("$ ssh me@orin.local", "me@orin.local"),
            ("ssh -Xtp2 -L 80:localhost:80 orin -l me nvidia-smi -l 1", "me@orin:2"),
            ("ssh -o Port=2 -o \"User me\" fe80::1%usb0", "me@[fe80::1%usb0]:2"),
            ("ssh\u{a0}–p 2 me@orin", "me@orin:2"),
        ] {
            assert_eq!(unpacked(typed).unwrap().address, address);
        }
        let target = unpacked("ssh -J a,me@b:2 -i '/my keys/id' me@orin").unwrap();
        assert!(target.jumps == ["a", "me@b:2"] && target.key.unwrap().ends_with("my keys/id"));
        for (typed, words) in [
            ("ssh -p", "no value"),
            ("ssh -v", "no host"),
            ("ssh -o ProxyCommand=x a", "cannot follow"),
            ("ssh 'a", "quote"),
        ] {
            assert!(unpacked(typed).unwrap_err().message.contains(words), "{typed}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn options_in_any_order_give_the_same_address(port in 23..u16::MAX, order in Just(vec![0, 1, 2, 3, 4]).prop_shuffle(), noise in "[-é a-z]{0,12}") {
            let parts = [format!("-p {port}"), "-lme".into(), "orin".into(), "-4C".into(), "-o Compression=yes".into()];
            let line: String = order.iter().map(|&index| format!(" {}", parts[index])).collect();
            prop_assert_eq!(unpacked(&format!("ssh{line}")).unwrap().address, format!("me@orin:{port}"));
            let odd = unpacked(&format!("ssh a{noise}"));
            prop_assert!(odd.map_or_else(|failure| !failure.fix.is_empty(), |target| !target.address.contains(' ')));
        }
    }
}
