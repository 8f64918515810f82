//! The way to a running runner, which may lead through Slurm's queue and through sudo.

use std::time::Duration;

use crossbeam_channel::{after, select};

use super::{Recipe, slurm, sudo};
use crate::config::secrets::Secret;
use crate::finding::{Failure, Result};
use crate::host::{Chunk, Input, RemotePath, Script, Shell};
use crate::job::{Event, Job};
use crate::remote::Session;
use crate::remote::surroundings::variables;

const ENTERED: &[u8] = b"\0KERNELPAD-ENTERED\0";
const KEPT_REMARK_BYTES: usize = 8192;
const END_LIMIT: Duration = Duration::from_secs(15);

pub fn script() -> Script {
    Script::new(include_str!("../../../native/scripts/launch.sh"))
}

pub struct Launch<'a> {
    session: &'a Session,
    pub is_root: bool,
    debugs: bool,
    /// In Slurm.
    pub job_name: Option<String>,
}

/// What came of passing sudo and the queue.
#[derive(Default)]
pub struct Admission {
    /// The one that sudo took.
    pub password: Option<Secret>,
    /// The account's environment, where sudo has dropped it.
    pub variables: Vec<String>,
}

impl<'a> Launch<'a> {
    pub fn new(session: &'a Session, recipe: &Recipe) -> Self {
        let job_name = session.target.slurm.as_ref().map(|_| format!("kernelpad-{:08x}", fastrand::u32(..)));
        Self {
            session,
            is_root: session.target.sudo.contains(&recipe.purpose),
            debugs: recipe.has_debugger(),
            job_name,
        }
    }

    /// Whether the runner says when it has started, and is spoken to only then.
    pub fn is_awaited(&self) -> bool {
        self.is_root || self.job_name.is_some()
    }

    fn step(&self, function: &str) -> [String; 3] {
        ["/bin/sh".into(), self.session.support.folder.join("scripts/launch.sh").to_string(), function.into()]
    }

    fn runner_arguments(&self, folder: &RemotePath, is_detached: bool) -> [String; 3] {
        let manner =
            [(self.debugs, "debug"), (self.is_root, "root"), (self.is_awaited(), "awaited"), (is_detached, "detached")];
        let manner: Vec<_> = manner.iter().filter(|word| word.0).map(|word| word.1).collect();
        [self.session.support.folder.to_string(), folder.to_string(), manner.join(" ")]
    }

    pub fn command(&self, folder: &RemotePath, is_detached: bool) -> Vec<String> {
        let queued = self.session.target.slurm.as_ref().zip(self.job_name.as_ref());
        let mut words = queued.map(|(settings, name)| slurm::command(settings, name)).unwrap_or_default();
        words.extend(self.is_root.then(|| self.step("as_root")).into_iter().flatten());
        words.extend(self.step("start_runner"));
        words.extend(self.runner_arguments(folder, is_detached));
        words
    }

    /// A script that has entered `folder`.
    pub fn script_in(&self, folder: &RemotePath) -> Script {
        let mut script = script();
        script.call("enter", [folder.as_str(), self.session.machine.toolkit_programs()]);
        script
    }

    pub fn start(&self, folder: &RemotePath, job: &Job) -> Result<Channel> {
        let mut script = self.script_in(folder);
        match &self.job_name {
            Some(name) => script.call("in_queue", [name].into_iter().chain(&self.command(folder, false))),
            None if self.is_root => script.call("exec", self.command(folder, false)),
            None => script.call("start_runner", self.runner_arguments(folder, false)),
        };
        Channel::open(self.session, &script, job)
    }

    /// Passes sudo with nothing to start, for a run that nobody will be there to answer for.
    pub fn rehearse(&self, folder: &RemotePath, job: &Job) -> Result<Admission> {
        if !self.is_root {
            return Ok(Admission::default());
        }
        Channel::open(self.session, self.script_in(folder).call("as_root", self.step("announce")), job)?
            .await_entry(self.session, job)
    }
}

/// A script that leads to a runner, and what sudo and Slurm say on the way.
pub struct Channel {
    pub shell: Shell,
    pub input: Option<Input>,
    remarks: String,
    waiting: Option<slurm::Waiting>,
    has_left_queue: bool,
    uses_slurm: bool,
}

impl Channel {
    pub fn open(session: &Session, script: &Script, job: &Job) -> Result<Self> {
        let mut shell = Shell::start(&*session.host, script, &job.cancel)?;
        let (input, uses_slurm) = (shell.take_input(), session.target.slurm.is_some());
        Ok(Self { shell, input, remarks: String::new(), waiting: None, has_left_queue: false, uses_slurm })
    }

    pub fn send(&self, bytes: Vec<u8>, job: &Job) -> Result<()> {
        self.input.as_ref().map_or(Ok(()), |input| input.send(bytes, &job.cancel))
    }

    /// As [`Shell::absorb`]; a job's waiting is reported on the way.
    pub fn absorb(&mut self, chunk: Option<Chunk>, job: &Job) -> Result<Option<Vec<u8>>> {
        if let Some(Chunk::Stderr(bytes)) = &chunk {
            let remarks = &mut self.remarks;
            remarks.drain(..remarks.floor_char_boundary(remarks.len().saturating_sub(KEPT_REMARK_BYTES)));
            *remarks += &String::from_utf8_lossy(bytes);
            let is_news = |now: &slurm::Waiting| !self.has_left_queue && Some(now) != self.waiting.as_ref();
            if let Some(waiting) = slurm::waiting(remarks).filter(is_news) {
                job.emit(Event::Finding(self.waiting.insert(waiting).finding()));
            }
        }
        self.shell.absorb(chunk)
    }

    /// All that the script prints.
    pub fn answer(&mut self, job: &Job) -> Result<String> {
        let mut printed = Vec::new();
        while let Some(bytes) = self.next_bytes(job)? {
            printed.extend(bytes);
        }
        Ok(String::from_utf8_lossy(&printed).into_owned())
    }

    fn next_bytes(&mut self, job: &Job) -> Result<Option<Vec<u8>>> {
        select! {
            recv(job.cancel.signal()) -> _ => {
                // The end of its input cancels a waiting job.
                self.input = None;
                self.await_end(job);
                Err(Failure::cancelled())
            },
            recv(self.shell.chunks()) -> chunk => self.absorb(chunk.ok(), job),
        }
    }

    pub fn has_said(&self, words: &str) -> bool {
        self.remarks.contains(words)
    }

    /// Says once that the wait in the queue is over.
    pub fn leave_queue(&mut self, job: &Job) {
        self.has_left_queue = true;
        if let Some(waiting) = self.waiting.take() {
            job.emit(Event::Stage(format!("Running as Slurm job {}", waiting.job)));
        }
    }

    /// Answers sudo and waits in the queue. The runner says nothing more until it has its recipe.
    pub fn await_entry(&mut self, session: &Session, job: &Job) -> Result<Admission> {
        let (mut printed, mut passwords) = (Vec::new(), sudo::Passwords::new(session));
        while !printed.ends_with(ENTERED) {
            let Some(bytes) = self.next_bytes(job)? else {
                return Err(passwords.refusal(&self.remarks).unwrap_or_else(|| self.refusal()));
            };
            printed.extend(bytes);
            if let Some((_, rest)) = self.remarks.split_once(sudo::PROMPT) {
                self.remarks = rest.into();
                self.send(sudo::line(passwords.next(job)?), job)?;
            }
        }
        self.leave_queue(job);
        let printed = String::from_utf8_lossy(&printed);
        Ok(Admission { password: passwords.accepted(), variables: sudo::carried(variables(&printed)) })
    }

    /// Lets what follows the runner finish: Slurm's last words, and the handing back of root's files.
    pub fn await_end(&mut self, job: &Job) {
        let deadline = after(END_LIMIT);
        while let Ok(Some(_)) = select! {
            recv(deadline) -> _ => Ok(None),
            recv(self.shell.chunks()) -> chunk => self.absorb(chunk.ok(), job),
        } {}
    }

    /// Why Slurm ended the job, if it did.
    pub fn interruption(&self) -> Option<Failure> {
        slurm::interruption(&self.remarks)
    }

    /// Why the script ended before the runner started.
    pub fn refusal(&self) -> Failure {
        let by_slurm = self.uses_slurm.then(|| self.interruption().or_else(|| slurm::refusal(&self.remarks)));
        by_slurm.flatten().unwrap_or_else(|| self.shell.failure("start the program"))
    }
}
