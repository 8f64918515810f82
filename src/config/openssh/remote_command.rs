//! `RemoteCommand`, which ssh cannot run beside Kernelpad's own shell.

use crate::config::target::typed;
use crate::finding::{Code, Finding, Severity};
use crate::remedy::{Remedy, Step};
use crate::words::file_name;

/// Says that builds will not run where `ssh HOST` leads, and offers the prefix that takes them there.
pub fn remote_command_warning(target_name: &str, command: &str) -> Finding {
    let message = format!(
        "~/.ssh/config starts `{command}` on {target_name}, but Kernelpad builds and runs outside that command."
    );
    let warning = |fix: String| Finding::new(Severity::Warning, Code::RemoteCommand, &message, fix);
    let Some(prefix) = prefix_for(command) else {
        return warning(
            "If it leads to your toolkit, give the target a command prefix or set-up lines that do.".into(),
        );
    };
    let title = format!("Use the prefix {}", typed(&prefix));
    let edit = ["kernelpad", "target", "edit", target_name, "--prefix", &typed(&prefix)].map(String::from);
    warning(format!("To work inside it, give the target a command prefix: `{}`.", typed(&edit)))
        .offering(Remedy::new(title, [Step::TargetPrefix { target: target_name.into(), prefix }]))
}

/// The words before the shell that `command` ends in, without those that ask for a terminal.
fn prefix_for(command: &str) -> Option<Vec<String>> {
    if command.contains([';', '&', '|', '$', '`', '%', '<', '>']) {
        return None;
    }
    let mut words = shlex::split(command)?;
    while words.last().is_some_and(|word| ["-l", "--login", "-i", "-il", "-li"].contains(&word.as_str())) {
        words.pop();
    }
    if !["sh", "bash", "zsh", "fish", "dash"].contains(&file_name(&words.pop()?)) {
        return None;
    }
    let mut prefix = Vec::new();
    for word in words {
        match word.as_str() {
            "exec" if prefix.is_empty() => {}
            "-t" | "--tty" | "--pty" => {}
            "-it" | "-ti" => prefix.push("-i".into()),
            _ => prefix.push(word),
        }
    }
    (!prefix.is_empty()).then_some(prefix)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_that_ends_in_a_shell_gives_a_prefix() {
        for (command, prefix) in [
            ("docker exec -it dev bash", Some("docker exec -i dev")),
            ("exec podman exec -i -t 'my dev' /bin/zsh -l", Some("podman exec -i 'my dev'")),
            ("kubectl exec -ti pod -- sh", Some("kubectl exec -i pod --")),
            ("tmux new -A -s main", None),
            ("cd /work && bash", None),
            ("bash -l", None),
        ] {
            assert_eq!(prefix_for(command).map(|words| typed(&words)).as_deref(), prefix, "{command}");
        }
    }
}
