//! Reaches a host through this computer's own `ssh`, with the user's config as it stands.
//! One ssh carries all the shells. That needs no shared connection, which Windows' ssh lacks.

pub mod askpass;
mod complaints;
mod conversation;

use std::time::{Duration, Instant};

use crossbeam_channel::select;

use super::unreachable::ConnectError;
use super::{CONNECT_LIMIT, Login};
use crate::config::openssh::{Client, Resolved, not_installed, remote_command_warning};
use crate::finding::{Failure, Result};
use crate::host::process::{Approach, Carried, Progress};
use crate::host::script::login_shell_command;
use conversation::Conversation;

/// A proxy may be waiting for the user to sign in with a browser.
const LOGIN_LIMIT: Duration = Duration::from_secs(120);
const QUOTE_AFTER: Duration = Duration::from_secs(2);
const QUESTION_POLL: Duration = Duration::from_millis(20);

pub fn connect(login: &Login) -> Result<Carried, ConnectError> {
    let folders = login.folders.clone();
    let target = login.target.clone();
    // A `Match exec` may take its time.
    let (arguments, settings) = login.cancel.wait_for(move || Client::new(&folders).approach(&target))?;
    if let Some(remote_command) = settings.get("remotecommand")
        && login.target.prefix.is_empty()
    {
        (login.warn)(remote_command_warning(&login.target.name, remote_command));
    }
    let mut command = Client::new(login.folders).command();
    command.arg("-T").args(overrides(&settings).iter().flat_map(|setting| ["-o", setting]));
    command.args(arguments).arg(login_shell_command());
    let listener = askpass::Listener::for_command(&mut command, &login.folders.program);
    let listener = listener.map_err(|cause| not_installed(&cause))?;
    let mut approach = Approach::start(&mut command).map_err(|cause| not_installed(&cause))?;

    let mut conversation = Conversation::new(login, &settings);
    let mut has_quoted_ssh = false;
    let mut last_answered = Instant::now();
    loop {
        let progress = select! {
            recv(login.cancel.signal()) -> _ => return Err(Failure::cancelled().into()),
            recv(approach.pipes.output) -> chunk => approach.absorb(chunk.ok()),
            default(QUESTION_POLL) => Progress::OnItsWay,
        };
        match progress {
            Progress::OnItsWay => {}
            Progress::Arrived => {
                conversation.succeeded(&approach.said());
                return Ok(approach.into_host()?);
            }
            Progress::GaveUp => {
                return Err(complaints::explain(&approach.said(), &login.target.name, conversation.trouble()));
            }
        }
        if let Some(request) = listener.poll() {
            conversation.answer(request)?;
            last_answered = Instant::now();
        }
        if !has_quoted_ssh && last_answered.elapsed() > QUOTE_AFTER {
            // A proxy may have printed an address at which to sign in.
            if let Some(note) = complaints::while_waiting(&approach.said()) {
                (login.warn)(note);
                has_quoted_ssh = true;
            }
        }
        if last_answered.elapsed() > LOGIN_LIMIT {
            return Err(complaints::too_slow(&approach.said(), LOGIN_LIMIT).into());
        }
    }
}

/// The few settings that are not taken as they stand, because they suit a terminal and not a program.
fn overrides(settings: &Resolved) -> Vec<String> {
    // Forwarded ports stay free for the user's own ssh, which also must not come to depend on this one.
    // How the login went is wanted even from a config that asks for quiet.
    let mut overrides: Vec<String> =
        ["ClearAllForwardings=yes", "ControlMaster=no", "LogLevel=VERBOSE"].map(Into::into).into();
    // An older ssh does not know these, and then has not printed them either.
    for (keyword, wanted) in
        [("remotecommand", "none"), ("sessiontype", "default"), ("stdinnull", "no"), ("forkafterauthentication", "no")]
    {
        if settings.get(keyword).is_some() {
            overrides.push(format!("{keyword}={wanted}"));
        }
    }
    // Behind a proxy this limit would also cover the time that the user takes to answer it.
    if ["connecttimeout", "proxyjump", "proxycommand"].iter().all(|keyword| settings.get(keyword).is_none()) {
        overrides.push(format!("ConnectTimeout={}", CONNECT_LIMIT.as_secs()));
    }
    // An ssh that outlives Kernelpad on a dead link has to end by itself.
    if settings.get("serveraliveinterval") == Some("0") {
        overrides.push("ServerAliveInterval=30".into());
    }
    overrides
}
