//! What a command printed, and how it ended.

use std::process::Command;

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

    pub(super) fn new(status: Option<i32>, bytes: Vec<u8>, stderr: &[u8]) -> Self {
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
