//! `kernelpad exec`.

use std::io::{self, IsTerminal};
use std::sync::Arc;

use super::{forward_stdin, status_of, variables};
use crate::cli::printer::Printer;
use crate::cli::printing_job;
use crate::cli::program_arguments::Exec;
use crate::finding::Result;
use crate::project::Project;
use crate::remote::Sessions;
use crate::run::command;
use crate::run::runner::Invocation;

pub fn exec(arguments: &Exec, sessions: &Sessions, printer: &Arc<Printer>) -> Result<u8> {
    let project = Project::open(&arguments.place.path)?;
    // Escape sequences would be spelled out, so the command is asked to send none.
    let mut environment = vec!["TERM=dumb".to_owned()];
    environment.extend(variables(&arguments.env)?);
    let invocation = Invocation {
        arguments: arguments.command.clone(),
        environment,
        folder: arguments.cwd.clone(),
        interactive: io::stdin().is_terminal(),
    };
    let output_is_terminal = io::stdout().is_terminal() && !printer.json;
    let job = printing_job(printer);
    let session = arguments.place.target.session(sessions, &job)?;
    let ending = command::exec(&session, &project, &invocation, output_is_terminal, forward_stdin(), &job)?;
    Ok(status_of(Some(ending)))
}
