//! The table of jobs that are under way on targets. A `TaskHandle` starts one.

use std::collections::VecDeque;

use crossbeam_channel::Sender;

use crate::cancel::Cancel;
use crate::host::ssh::{Answer, Question};
use crate::job::Progress;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TaskId(u64);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// It builds or runs the project. There is one such task at a time.
    Main,
    /// It goes on beside any others.
    Side,
}

pub struct Task {
    pub id: TaskId,
    pub target: String,
    /// What it is busy with.
    pub status: String,
    /// Of its transfer, once that has begun.
    progress: Option<Progress>,
    role: Role,
    cancel: Cancel,
    /// Cancelled once the task's owner has dropped its handle.
    abandoned: Cancel,
}

/// A question that a task waits to have answered.
pub struct Prompt {
    pub task: TaskId,
    pub question: Question,
    reply: Sender<Answer>,
}

#[derive(Default)]
pub struct Tasks {
    running: Vec<Task>,
    started: u64,
    /// Oldest first, so that the question on the screen never changes under a half-typed password.
    prompts: VecDeque<Prompt>,
}

impl Tasks {
    /// The task that the toolbar's Stop acts on, and whose progress leads the status bar.
    pub fn foreground(&self) -> Option<&Task> {
        self.running.iter().rfind(|task| task.role == Role::Main).or(self.running.last())
    }

    /// All but the foreground task.
    pub fn background(&self) -> impl Iterator<Item = &Task> {
        self.running.iter().filter(|task| !self.is_foreground(task.id))
    }

    pub fn transfers(&self) -> impl Iterator<Item = (&Task, Progress)> {
        self.running.iter().filter_map(|task| Some((task, task.progress?)))
    }

    pub fn is_any_on(&self, target: &str) -> bool {
        self.running.iter().any(|task| task.target == target)
    }

    pub fn prompt(&self) -> Option<&Prompt> {
        self.prompts.front()
    }

    pub(super) fn is_foreground(&self, id: TaskId) -> bool {
        self.foreground().is_some_and(|task| task.id == id)
    }

    pub(super) fn add(&mut self, role: Role, target: &str, cancel: Cancel, abandoned: Cancel) -> TaskId {
        self.started += 1;
        let id = TaskId(self.started);
        let status = "Starting…".into();
        self.running.push(Task { id, target: target.into(), status, progress: None, role, cancel, abandoned });
        id
    }

    pub(super) fn remove(&mut self, id: TaskId) {
        self.running.retain(|task| task.id != id);
        self.prompts.retain(|prompt| prompt.task != id);
    }

    pub(super) fn remove_abandoned(&mut self) {
        while let Some(task) = self.running.iter().find(|task| task.abandoned.check().is_err()) {
            self.remove(task.id);
        }
    }

    pub(super) fn set_status(&mut self, id: TaskId, status: &str) {
        if let Some(task) = self.running.iter_mut().find(|task| task.id == id) {
            task.status = status.into();
        }
    }

    pub(super) fn set_progress(&mut self, id: TaskId, progress: Progress) {
        if let Some(task) = self.running.iter_mut().find(|task| task.id == id) {
            task.progress = Some(progress);
        }
    }

    pub(super) fn cancel(&self, id: TaskId) {
        if let Some(task) = self.running.iter().find(|task| task.id == id) {
            task.cancel.cancel();
        }
    }

    pub(super) fn ask(&mut self, task: TaskId, question: Question, reply: Sender<Answer>) {
        self.prompts.push_back(Prompt { task, question, reply });
    }

    pub(super) fn answer(&mut self, answer: Answer) {
        if let Some(prompt) = self.prompts.pop_front() {
            prompt.reply.send(answer).ok();
        }
    }
}
