//! The session's loop: starts the program, follows what gdb announces, and waits for the front end's commands.

use super::across::Sweep;
use super::breakpoints::Breakpoints;
use super::explain::{self, Obstacle};
use super::gdb::{CommandError, Gdb, console};
use super::{Command, Context, Goal, Link, Report, Request, Resume};
use crate::build::Built;
use crate::config::breakpoint::{Breakpoint, Triggers};
use crate::finding::{Code, Failure, Result};
use crate::job::{Event, Job};
use crate::mi::{Value, quoted};
use crate::output::signal_number;
use crate::remote::Session;
use crate::run::runner::Runner;

/// Each may be unknown to some version, which is fine.
const SETTINGS: [&str; 8] = [
    "confirm off",
    "debuginfod enabled off",
    "width 0",
    "height 0",
    "print repeats 0",
    "print null-stop on",
    "print thread-events off",
    // A function that `print` calls may crash. The program then stays where it was.
    "unwindonsignal on",
];
const PROBE_FILES: [&str; 6] =
    ["hooks.h", "hooks_generated_code.h", "device_printf.h", "device_printf_98.h", "device_record.h", "conversion.h"];

/// Distributions keep libstdc++'s printers beside gcc, where cuda-gdb does not look by itself.
const LOAD_PRINTERS: &str = "python import glob, sys; sys.path.extend(sorted(glob.glob('/usr/share/gcc*/python'))); \
    from libstdcxx.v6.printers import register_libstdcxx_printers; register_libstdcxx_printers(None)";

pub enum End {
    Detached,
    Exited { by_signal: bool, number: u8 },
    Obstructed(Obstacle),
}

pub struct Debugger<'a> {
    pub(super) gdb: Gdb<'a>,
    pub(super) built: &'a Built,
    pub(super) link: &'a Link<'a>,
    pub(super) job: &'a Job,
    pub(super) breakpoints: Breakpoints,
    pub(super) context: Context,
    /// As in `Request`, until it has been reached.
    pub(super) goal: Option<Goal>,
    pub(super) is_running: bool,
    /// How the program was last resumed. `None` if a console command did it.
    pub(super) resumed: Option<Resume>,
    /// A step has left the user's code and is being brought back.
    pub(super) left_user_code: bool,
    /// gdb's number for the breakpoint at which a thread comes back out of printf, while one is awaited there.
    pub(super) return_breakpoint: Option<String>,
    /// A SIGINT of ours is on its way.
    pub(super) interrupted: bool,
    /// The next stop is to be shown, because the user asked for a pause.
    pub(super) wants_pause: bool,
    /// This attempt already keeps cuda-gdb away from the GPU.
    avoids_gpu: bool,
    /// The process is to be let go as soon as it stands still.
    pub(super) wants_detach: bool,
    /// Changes that wait for the next stop, since gdb listens only then.
    pub(super) deferred: Vec<Command>,
    pub(super) sweep: Option<Sweep>,
}

impl<'a> Debugger<'a> {
    pub fn new(gdb: Gdb<'a>, built: &'a Built, link: &'a Link, job: &'a Job, obstacle: Option<&Obstacle>) -> Self {
        let mut breakpoints = Breakpoints::default();
        breakpoints.host_only = obstacle.is_some();
        Self {
            gdb,
            built,
            link,
            job,
            breakpoints,
            context: Context::default(),
            goal: None,
            is_running: false,
            resumed: None,
            left_user_code: false,
            return_breakpoint: None,
            interrupted: false,
            wants_pause: false,
            avoids_gpu: obstacle.is_some_and(|obstacle| obstacle.is_fatal),
            wants_detach: false,
            deferred: Vec::new(),
            sweep: None,
        }
    }

    pub fn into_runner(self) -> Runner<'a> {
        self.gdb.runner
    }

    /// Changes to breakpoints and triggers are kept in `request`, for a second attempt.
    pub fn run(&mut self, target: &Session, request: &mut Request) -> Result<End> {
        self.start(target, request).map_err(|error| match error {
            CommandError::Refused(reason) => Failure::new(
                Code::DebuggerEnded,
                format!("cuda-gdb could not start the program: {reason}"),
                "In a container, allow ptrace: --cap-add SYS_PTRACE.",
            ),
            CommandError::Failed(failure) => failure,
        })?;
        self.serve(&mut request.breakpoints, &mut request.triggers)
    }

    /// Follows gdb and obeys the front end until the session ends. Their changes are kept in the arguments.
    pub(super) fn serve(&mut self, breakpoints: &mut Vec<Breakpoint>, triggers: &mut Triggers) -> Result<End> {
        let mut has_reported_ready = false;
        loop {
            if let Some(end) = self.watch_for_obstacle() {
                return Ok(end);
            }
            if let Some((class, fields)) = self.gdb.notices.pop_front() {
                if class == "stopped" {
                    has_reported_ready = false;
                }
                match self.on_notice(&class, &fields)? {
                    Some(end) => return Ok(end),
                    None => continue,
                }
            }
            if self.wants_detach && !self.is_running && self.detach()? {
                return Ok(End::Detached);
            }
            self.breakpoints.report_changes(self.link.report);
            if self.sweep.is_some() && self.link.commands.is_empty() {
                self.advance_sweep()?;
                continue;
            }
            if !self.is_running && self.sweep.is_none() && !has_reported_ready {
                has_reported_ready = true;
                (self.link.report)(Report::Ready);
            }
            let Some(command) = self.gdb.wait(&self.link.commands)? else { continue };
            match &command {
                Command::SetBreakpoints(wanted) => breakpoints.clone_from(wanted),
                Command::SetTriggers(wanted) => *triggers = *wanted,
                _ => {}
            }
            has_reported_ready = false;
            self.handle(command)?;
        }
    }

    /// Returns false if the process first has to run and take a SIGINT of ours, which would end it afterwards.
    fn detach(&mut self) -> Result<bool> {
        if self.interrupted {
            self.wants_pause = true;
            self.resumed = Some(Resume::Continue);
            if self.set_running(vec!["-exec-continue".into()]).is_ok() {
                return Ok(false);
            }
        }
        // If this fails, gdb tries again as it ends.
        self.gdb.batch(vec!["-break-delete".into(), "-target-detach".into()])?;
        Ok(true)
    }

    fn start(&mut self, target: &Session, request: &Request) -> Result<(), CommandError> {
        self.configure(target)?;
        // The runner, as the wrapper, gives the program its own streams, arguments and environment.
        let wrapper = console(&format!("set exec-wrapper ../{}/kernelpad-runner", target.support.name));
        let load = format!("-file-exec-and-symbols {}", quoted(self.built.program.as_str()));
        self.gdb.batch(vec![wrapper, "-gdb-set cuda printf_flushing on".into(), load])?.pop().transpose()?;
        // The main of a Python program would be the interpreter's.
        if request.triggers.main && !self.built.snapshot.runs_python {
            self.gdb.call("-break-insert -t main")?.ok();
        }
        self.set_triggers(request.triggers)?;
        self.breakpoints.set(&mut self.gdb, self.built, &request.breakpoints)?;
        self.goal.clone_from(&request.goal);
        if let Some(Goal { breakpoint, .. }) = &request.goal {
            self.breakpoints.insert_temporary(&mut self.gdb, self.built, breakpoint)?;
        }
        self.resumed = Some(Resume::Continue);
        self.set_running(vec!["-exec-run".into()])?;
        (self.link.report)(Report::Running);
        Ok(())
    }

    pub(super) fn configure(&mut self, target: &Session) -> Result<()> {
        let [alias, copy] = self.built.copy_alias().map(|folder| quoted(&folder));
        let mut commands = vec![
            // The replies to these two tell what this gdb can do.
            "-gdb-set may-call-functions on".into(),
            console(LOAD_PRINTERS),
            console(&format!("source ../{}/debugger/nodes.gdb", target.support.name)),
            console(&format!("set substitute-path {alias} {copy}")),
        ];
        commands.extend(PROBE_FILES.map(|file| console(&format!("skip file probe/{file}"))));
        commands.extend(SETTINGS.map(|setting| format!("-gdb-set {setting}")));
        // Without compute preemption, before Pascal, a GPU that drives a display needs this.
        if matches!(target.machine.gpu_architecture, Some(35..60)) && !self.gdb.is_attached {
            commands.push("-gdb-set cuda software_preemption on".into());
        }
        let replies = self.gdb.batch(commands)?;
        self.gdb.can_forbid_calls = replies[0].is_ok();
        self.gdb.has_printers = replies[1].is_ok();
        Ok(())
    }

    pub(super) fn set_triggers(&mut self, triggers: Triggers) -> Result<()> {
        let on_launch = if triggers.kernel_launch { "application" } else { "none" };
        let on_api_error = if triggers.api_error { "stop" } else { "hide" };
        self.gdb.batch(vec![
            format!("-gdb-set cuda break_on_launch {on_launch}"),
            format!("-gdb-set cuda api_failures {on_api_error}"),
        ])?;
        Ok(())
    }

    /// Sends commands of which the last starts or resumes the program.
    pub(super) fn set_running(&mut self, commands: Vec<String>) -> Result<(), CommandError> {
        self.gdb.batch(commands)?.pop().transpose()?;
        self.is_running = true;
        self.gdb.memo = Default::default();
        Ok(())
    }

    fn watch_for_obstacle(&mut self) -> Option<End> {
        if !self.is_running {
            return None;
        }
        let obstacle = explain::obstacle_in_log(&self.gdb.log)?;
        if obstacle.is_fatal && !self.avoids_gpu {
            return Some(End::Obstructed(obstacle));
        }
        if !self.breakpoints.host_only {
            self.breakpoints.host_only = true;
            self.job.emit(Event::Finding(obstacle.finding(false)));
        }
        None
    }

    pub(super) fn on_notice(&mut self, class: &str, fields: &Value) -> Result<Option<End>> {
        match (class, fields.text("reason")) {
            ("stopped", "exited" | "exited-normally") => {
                return Ok(Some(End::Exited {
                    by_signal: false,
                    number: u8::from_str_radix(fields.text("exit-code"), 8).unwrap_or(0),
                }));
            }
            ("stopped", "exited-signalled") => {
                return Ok(Some(End::Exited { by_signal: true, number: signal_number(fields.text("signal-name")) }));
            }
            // A function that `print` calls runs and stops without the user's asking to go on.
            ("stopped", _) if self.is_running => self.on_stop(fields)?,
            ("aborted", _) if self.is_running => {
                (self.link.report)(Report::Refused(fields.as_text().unwrap_or_default().into()));
                self.wants_pause = true;
                self.on_stop(fields)?;
            }
            ("thread-group-started", _) => self.gdb.process_id = fields.text("pid").into(),
            ("library-loaded", _) => {
                self.gdb.has_driver |= fields.text("id").contains("libcuda.so");
                self.breakpoints.is_driver_loaded = self.gdb.has_driver;
            }
            ("breakpoint-modified", _) => self.breakpoints.note(self.built, fields),
            _ => {}
        }
        Ok(None)
    }
}
