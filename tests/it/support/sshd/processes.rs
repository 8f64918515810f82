//! What runs under one server.

use std::fs;

use super::super::wait_for_state;
use super::Sshd;

#[derive(Debug, Clone)]
pub struct Process {
    pub id: String,
    pub parent: String,
    pub name: String,
}

impl Process {
    /// It may have ended already.
    pub fn kill(&self) {
        std::process::Command::new("sh").args(["-c", &format!("kill -KILL {}", self.id)]).output().unwrap();
    }
}

fn living() -> impl Iterator<Item = Process> {
    fs::read_dir("/proc").unwrap().flatten().filter_map(|entry| {
        entry.file_name().to_str()?.parse::<u32>().ok()?;
        let status = fs::read_to_string(entry.path().join("stat")).ok()?;
        let (id, rest) = status.split_once(" (")?;
        let (name, rest) = rest.rsplit_once(") ").filter(|(_, rest)| !rest.starts_with('Z'))?;
        Some(Process { id: id.into(), parent: rest.split(' ').nth(1)?.into(), name: name.into() })
    })
}

impl Sshd {
    /// Parents come before their children.
    pub fn descendants(&self) -> Vec<Process> {
        let all: Vec<_> = living().collect();
        let children = |parent: String| all.iter().filter(move |process| process.parent == parent).cloned();
        let mut found: Vec<_> = children(self.server.id().to_string()).collect();
        let mut next = 0;
        while let Some(parent) = found.get(next) {
            found.extend(children(parent.id.clone()));
            next += 1;
        }
        found
    }

    #[track_caller]
    pub fn wait_until_no_session_is_left(&self) {
        wait_for_state("the target's processes end", || self.processes_of_sessions(), Vec::is_empty);
    }

    /// Known by their home folder, so orphans are among them.
    pub fn processes_of_sessions(&self) -> Vec<Process> {
        let home = format!("HOME={}", self.path("home").display());
        let has_home =
            |variables: Vec<u8>| variables.split(|&byte| byte == 0).any(|variable| variable == home.as_bytes());
        living().filter(|process| fs::read(format!("/proc/{}/environ", process.id)).is_ok_and(has_home)).collect()
    }
}
