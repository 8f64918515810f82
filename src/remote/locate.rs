//! Asks a target where things are, with the functions of `locate.sh`.

use std::time::Duration;

use super::Session;
use crate::host::{Script, Shell};
use crate::job::Job;

pub const SEARCH_LIMIT: Duration = Duration::from_secs(20);

/// Returns the lines that `function` prints, or none if the target cannot be asked: advice is still worth giving then.
pub fn ask(session: &Session, function: &'static str, arguments: &[&str], job: &Job) -> Vec<String> {
    let mut script = Script::new(include_str!("../../native/scripts/locate.sh"));
    Shell::start(&*session.host, script.call(function, arguments), &job.cancel)
        .and_then(|mut shell| shell.lines(Some(SEARCH_LIMIT)))
        .unwrap_or_default()
}
