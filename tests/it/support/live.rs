//! A command that is spoken to while it runs. A wait that fails says what the command printed.

use std::io::{Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::{Outcome, PATIENCE, POLL_INTERVAL};

/// How long a command that is done may be silent before a wait gives up. It has only to close its connection.
const GRACE: Duration = Duration::from_secs(10);
const SHOWN_BYTES: usize = 4000;

pub struct Live {
    child: Child,
    stdout: Arc<Mutex<Vec<u8>>>,
    reader: JoinHandle<()>,
    /// How much of `stdout` the waits for text have used up.
    seen: usize,
}

impl Live {
    pub fn start(command: &mut Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut pipe = child.stdout.take().unwrap();
        let stdout = Arc::<Mutex<Vec<u8>>>::default();
        let shared = stdout.clone();
        let reader = std::thread::spawn(move || {
            let mut buffer = vec![0; 1 << 16];
            while let Ok(count @ 1..) = pipe.read(&mut buffer) {
                shared.lock().unwrap().extend(&buffer[..count]);
            }
        });
        Self { child, stdout, reader, seen: 0 }
    }

    /// Waits for text that comes after the last waited for, and gives the word that follows it.
    #[track_caller]
    pub fn wait_for(&mut self, text: &str) -> String {
        self.wait(&format!("it prints {text:?}"), |live| {
            let stdout = live.stdout.lock().unwrap();
            live.seen += memchr::memmem::find(&stdout[live.seen..], text.as_bytes())? + text.len();
            let rest = stdout[live.seen..].iter().map(|&byte| char::from(byte));
            Some(rest.take_while(char::is_ascii_alphanumeric).collect())
        })
    }

    /// Waits for something that this command is to bring about while it runs.
    #[track_caller]
    pub fn wait_until(&mut self, what: &str, mut is_so: impl FnMut() -> bool) {
        self.wait(what, |_| is_so().then_some(()));
    }

    /// Looks until `look` finds something, and fails as soon as nothing more can come.
    #[track_caller]
    fn wait<Found>(&mut self, what: &str, mut look: impl FnMut(&mut Self) -> Option<Found>) -> Found {
        let started = Instant::now();
        let mut last_output = started;
        let mut length = 0;
        loop {
            let length_now = self.stdout.lock().unwrap().len();
            if length_now > length {
                length = length_now;
                last_output = Instant::now();
            }
            // This comes before the look, so that the look sees all that the command did before it ended.
            let reason = self.reason_to_give_up(started.elapsed(), last_output.elapsed());
            if let Some(found) = look(self) {
                return found;
            }
            if let Some(reason) = reason {
                panic!("waited in vain until {what}: {reason}. Its output ends with:\n{}", self.end_of_output());
            }
            std::thread::sleep(POLL_INTERVAL);
        }
    }

    fn reason_to_give_up(&mut self, waited: Duration, silence: Duration) -> Option<String> {
        let is_silent = silence > GRACE;
        match self.child.try_wait().unwrap() {
            Some(status) if self.reader.is_finished() => Some(format!("the command has ended ({status})")),
            Some(status) if is_silent => Some(format!("the command has ended ({status}), and left its stdout open")),
            None if is_silent && self.has_reported_exit() => Some("the command has reported its run's end".into()),
            _ if waited > PATIENCE => Some(format!("{} s have passed", PATIENCE.as_secs())),
            _ => None,
        }
    }

    /// An exit that names its target is one of several, so more may follow it.
    fn has_reported_exit(&self) -> bool {
        self.end_of_output().lines().any(|line| line.starts_with(r#"{"event":"exit""#) && !line.contains(r#""target""#))
    }

    fn end_of_output(&self) -> String {
        let stdout = self.stdout.lock().unwrap();
        String::from_utf8_lossy(&stdout[stdout.len().saturating_sub(SHOWN_BYTES)..]).into()
    }

    pub fn printed(&self) -> String {
        String::from_utf8_lossy(&self.stdout.lock().unwrap()).into()
    }

    pub fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    pub fn send(&mut self, bytes: impl AsRef<[u8]>) {
        self.child.stdin.as_mut().unwrap().write_all(bytes.as_ref()).unwrap();
    }

    pub fn signal(&self, name: &str) {
        assert!(
            Command::new("sh").args(["-c", &format!("kill -{name} {}", self.child.id())]).status().unwrap().success()
        );
    }

    /// Closes its stdin and waits for its end.
    #[track_caller]
    pub fn finish(mut self) -> Outcome {
        self.child.stdin = None;
        self.wait("it ends", |live| (live.has_ended() && live.reader.is_finished()).then_some(()));
        Outcome::new(self.child.wait().unwrap().code(), std::mem::take(&mut self.stdout.lock().unwrap()), &[])
    }
}

impl Drop for Live {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

#[test]
#[should_panic(expected = "the command has ended (exit status: 3). Its output ends with:\nsomething else")]
fn a_wait_on_a_command_that_has_ended_says_what_it_printed() {
    let mut command = Command::new("sh");
    Live::start(command.args(["-c", "echo something else; exit 3"])).wait_for("never printed");
}
