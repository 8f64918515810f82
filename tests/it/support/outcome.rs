use std::io::{Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};

use serde_json::Value;

pub struct Outcome {
    pub status: Option<i32>,
    pub bytes: Vec<u8>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        Self::new(output.status.code(), output.stdout, &output.stderr)
    }

    fn new(status: Option<i32>, bytes: Vec<u8>, stderr: &[u8]) -> Self {
        Self {
            status,
            stdout: String::from_utf8_lossy(&bytes).into(),
            stderr: String::from_utf8_lossy(stderr).into(),
            bytes,
        }
    }

    fn ending(&self) -> String {
        let stdout = &self.stdout[self.stdout.floor_char_boundary(self.stdout.len().saturating_sub(3000))..];
        format!("\n{stdout}\n{}", self.stderr)
    }

    #[track_caller]
    pub fn expect(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{}", self.ending());
        self
    }

    pub fn events(&self, name: &str) -> Vec<Value> {
        let start = format!("{{\"event\":\"{name}\"");
        self.stdout
            .lines()
            .filter(|line| line.starts_with(&start))
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    #[track_caller]
    pub fn event(&self, name: &str) -> Value {
        let [only] = self.events(name).try_into().unwrap_or_else(|_| panic!("not exactly one {name}{}", self.ending()));
        only
    }

    pub fn texts(&self, name: &str) -> Vec<String> {
        self.events(name).iter().map(|event| event["text"].as_str().unwrap().into()).collect()
    }

    /// Each stop as `reason function:line`, with the block and thread if it is on the GPU.
    pub fn stops(&self) -> Vec<String> {
        let describe = |stop: &Value| {
            let thread =
                if stop["block"].is_null() { String::new() } else { format!(" {} {}", stop["block"], stop["thread"]) };
            format!("{} {}:{}{thread}", stop["reason"], stop["function"], stop["line"]).replace('"', "")
        };
        self.events("stopped").iter().map(describe).collect()
    }

    pub fn values(&self) -> Vec<String> {
        self.events("value").iter().map(|event| event["value"].as_str().unwrap_or("none").into()).collect()
    }

    /// The only finding, which has this code, these words in its message or fix, and a fix.
    #[track_caller]
    pub fn finding(&self, code: &str, words: &str) -> Value {
        let finding = self.event("finding");
        let [message, fix] = ["message", "fix"].map(|field| finding[field].as_str().unwrap());
        assert!(finding["code"] == code && format!("{message} {fix}").contains(words) && !fix.is_empty(), "{finding}");
        finding
    }

    #[track_caller]
    pub fn unremarkable(self) -> Self {
        assert!(self.events("finding").is_empty(), "{}", self.ending());
        self.expect(0)
    }
}

/// A command that is spoken to while it runs.
pub struct Live {
    child: Child,
    stdout: Arc<Mutex<Vec<u8>>>,
    reader: Option<std::thread::JoinHandle<()>>,
    seen: usize,
}

impl Live {
    pub fn start(command: &mut Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut pipe, stdout) = (child.stdout.take().unwrap(), Arc::<Mutex<Vec<u8>>>::default());
        let shared = stdout.clone();
        let reader = std::thread::spawn(move || {
            let mut buffer = vec![0; 1 << 16];
            while let Ok(count @ 1..) = pipe.read(&mut buffer) {
                shared.lock().unwrap().extend(&buffer[..count]);
            }
        });
        Self { child, stdout, reader: Some(reader), seen: 0 }
    }

    /// Waits for text that comes after the last waited for, and gives the word that follows it.
    #[track_caller]
    pub fn wait_for(&mut self, text: &str) -> String {
        let mut word = None;
        super::wait_until(text, || {
            let has_ended = self.reader.as_ref().unwrap().is_finished();
            let stdout = self.stdout.lock().unwrap();
            if let Some(at) = memchr::memmem::find(&stdout[self.seen..], text.as_bytes()) {
                self.seen += at + text.len();
                word = Some(
                    stdout[self.seen..]
                        .iter()
                        .map(|&byte| char::from(byte))
                        .take_while(char::is_ascii_alphanumeric)
                        .collect(),
                );
            }
            assert!(word.is_some() || !has_ended, "no {text} in\n{}", String::from_utf8_lossy(&stdout));
            word.is_some()
        });
        word.unwrap()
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
    pub fn finish(mut self) -> Outcome {
        self.child.stdin = None;
        super::wait_until("kernelpad ends", || self.has_ended());
        self.reader.take().unwrap().join().unwrap();
        Outcome::new(self.child.wait().unwrap().code(), std::mem::take(&mut self.stdout.lock().unwrap()), &[])
    }
}

impl Drop for Live {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}
