//! A running clangd. Telling it something never waits; asking does, and so is for other threads than the window's.

use std::collections::{HashMap, HashSet};
use std::io::{BufReader, Write};
use std::path::Path;
use std::process::{Child, Stdio};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender, bounded, select, tick, unbounded};
use lsp_server::{Message, Notification, Request, RequestId, Response};
use ropey::Rope;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::database::Database;
use super::uri;
use crate::cancel::{Cancel, locked};
use crate::config::programs::quiet_command;
use crate::finding::{Code, Failure, Result};
use crate::threads;

/// The first three keep the project from choosing what clangd does: a `.clangd` file may name a compiler or a plugin.
/// With no `--query-driver`, clangd starts no compiler. Precompiled headers on disk would be left behind whenever
/// clangd is killed, so they stay in memory.
const OPTIONS: [&str; 14] = [
    "--enable-config=false",
    "--clang-tidy=false",
    "--fallback-style=none",
    "--background-index",
    "--use-dirty-headers",
    "--completion-parse=always",
    "--completion-style=bundled",
    "--all-scopes-completion=false",
    "--header-insertion=never",
    "--header-insertion-decorators=false",
    "--rename-file-limit=0",
    "--limit-references=0",
    "--pch-storage=memory",
    "--log=error",
];
/// After so many seconds with a question open and no sign of life, clangd is ended.
const LONGEST_SILENCE: u32 = 10;
/// One that is alive gets this many for a question. PyTorch's headers take a good part of a minute.
const LONGEST_QUESTION: u32 = 120;
const POLLS_A_SECOND: u32 = 20;
/// No server has this method, so clangd refuses it at once, however busy its workers are.
const PING: &str = "kernelpad/ping";

enum Outgoing {
    Message(Message),
    /// The text goes where the pointer says. It is spelt out on the writer's thread.
    WithText(Notification, &'static str, Rope),
}

#[derive(Default)]
struct State {
    last_id: i32,
    waiting: HashMap<RequestId, Sender<Response>>,
    has_ended: bool,
    messages_heard: u64,
    is_indexing: bool,
    indexings_begun: u64,
    open_files: HashSet<String>,
}

/// A handle for any thread.
#[derive(Clone)]
pub struct Client {
    pub database: Arc<Database>,
    outgoing: Sender<Outgoing>,
    state: Arc<Mutex<State>>,
    process: Arc<Mutex<Child>>,
}

/// Dropping it ends clangd.
pub struct Server {
    pub client: Client,
}

impl Drop for Server {
    fn drop(&mut self) {
        self.client.kill();
    }
}

fn ended() -> Failure {
    Failure::new(Code::ClangdEnded, "clangd has ended without an answer.", "It is started again; try once more.")
}

impl Server {
    /// Returns once clangd has answered. `wake` is called when it ends, and when it begins or ends indexing.
    pub fn start(
        program: &Path,
        database: Arc<Database>,
        cancel: &Cancel,
        wake: impl Fn() + Send + 'static,
    ) -> Result<Self> {
        let mut command = quiet_command(program);
        command.args(OPTIONS).arg(format!("--compile-commands-dir={}", database.folder.display()));
        command.current_dir(&database.folder).env_remove("CLANGD_FLAGS");
        let spawned = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        let mut child = spawned.map_err(|cause| Failure::unreadable(program, cause))?;
        let stdin = child.stdin.take().expect("it is piped");
        let stdout = child.stdout.take().expect("it is piped");
        let (outgoing, to_write) = unbounded();
        let client = Client { database, outgoing, state: Arc::default(), process: Arc::new(Mutex::new(child)) };

        threads::spawn("write to clangd", move || write_all(&to_write, stdin));
        let reader = client.clone();
        threads::spawn("read from clangd", move || {
            let mut stdout = BufReader::new(stdout);
            while let Ok(Some(message)) = Message::read(&mut stdout) {
                if reader.take(message) {
                    wake();
                }
            }
            reader.kill();
            wake();
            // The lock is not held while the process is dying.
            while matches!(locked(&reader.process).try_wait(), Ok(None)) {
                std::thread::sleep(Duration::from_millis(20));
            }
        });
        let server = Self { client };
        server.client.initialize(cancel)?;
        Ok(server)
    }
}

fn write_all(to_write: &Receiver<Outgoing>, mut stdin: impl Write) -> std::io::Result<()> {
    for outgoing in to_write {
        let message = match outgoing {
            Outgoing::Message(message) => message,
            Outgoing::WithText(mut notification, pointer, text) => {
                if let Some(place) = notification.params.pointer_mut(pointer) {
                    *place = text.to_string().into();
                }
                notification.into()
            }
        };
        message.write(&mut stdin)?;
    }
    Ok(())
}

/// Telling clangd about files. Each is named as [`Database::path_of`] takes it.
impl Client {
    pub fn set_text(&self, file: &str, text: &Rope) {
        let is_new = locked(&self.state).open_files.insert(file.into());
        let path = self.database.path_of(file);
        let uri = uri::from_path(&path);
        if !is_new {
            let change = json!({"textDocument": {"uri": uri}, "contentChanges": [{"text": ""}]});
            return self.notify_with_text("textDocument/didChange", change, "/contentChanges/0/text", text);
        }
        // clangd would guess a header's flags from its name alone.
        let folder = self.database.folder.to_string_lossy();
        let command = json!({"workingDirectory": folder, "compilationCommand": self.database.command(file)});
        let settings = json!({"settings": {"compilationDatabaseChanges": {path.to_string_lossy(): command}}});
        self.notify("workspace/didChangeConfiguration", settings);
        let opening = json!({"textDocument": {"uri": uri, "languageId": "cpp", "text": ""}});
        self.notify_with_text("textDocument/didOpen", opening, "/textDocument/text", text);
    }

    pub fn close(&self, file: &str) {
        locked(&self.state).open_files.remove(file);
        self.notify("textDocument/didClose", json!({"textDocument": self.document(file)}));
    }

    /// Has clangd look whether the headers of the open files have changed, which it does for any save.
    pub fn check_headers(&self, file: &str) {
        self.notify("textDocument/didSave", json!({"textDocument": self.document(file)}));
    }

    pub(super) fn document(&self, file: &str) -> Value {
        json!({"uri": uri::from_path(&self.database.path_of(file))})
    }

    fn notify(&self, method: &str, params: Value) {
        self.send(Notification { method: method.into(), params });
    }

    fn notify_with_text(&self, method: &str, params: Value, pointer: &'static str, text: &Rope) {
        let notification = Notification { method: method.into(), params };
        self.outgoing.send(Outgoing::WithText(notification, pointer, text.clone())).ok();
    }

    /// If clangd has ended, the reader finds that out.
    fn send(&self, message: impl Into<Message>) {
        self.outgoing.send(Outgoing::Message(message.into())).ok();
    }
}

/// Asking, and what clangd says unasked.
impl Client {
    pub fn has_ended(&self) -> bool {
        locked(&self.state).has_ended
    }

    pub fn is_indexing(&self) -> bool {
        locked(&self.state).is_indexing
    }

    /// Waits for the answer. A clangd that takes too long is ended.
    pub(super) fn ask<Answer: DeserializeOwned>(&self, method: &str, params: Value, cancel: &Cancel) -> Result<Answer> {
        let (reply, answer) = bounded(1);
        let id = self.request(method, params, Some(reply))?;
        // Ticks are counted, not the clock, so that a computer's sleep is not taken for a hang.
        let seconds = tick(Duration::from_secs(1));
        let mut waited = 0;
        let mut silent = 0;
        let mut heard = 0;
        let response = loop {
            select! {
                recv(answer) -> response => break response.map_err(|_| ended())?,
                recv(cancel.signal()) -> _ => {
                    self.notify("$/cancelRequest", json!({"id": id}));
                    return Err(Failure::cancelled());
                }
                recv(seconds) -> _ => {
                    let heard_now = locked(&self.state).messages_heard;
                    silent = if heard_now == heard { silent + 1 } else { 0 };
                    heard = heard_now;
                    waited += 1;
                    if silent >= LONGEST_SILENCE || waited >= LONGEST_QUESTION {
                        self.kill();
                    }
                    self.request(PING, Value::Null, None)?;
                }
            }
        };
        let refused = |message: String| Failure::new(Code::ClangdRefused, format!("clangd: {message}"), "");
        let result = response.response_result.map_err(|error| refused(error.message))?;
        serde_json::from_value(result).map_err(|cause| refused(cause.to_string()))
    }

    /// For a question whose answer is whole only once every file has been indexed, and every open one parsed.
    pub(super) fn ask_indexed<Answer: DeserializeOwned>(
        &self,
        method: &str,
        params: Value,
        cancel: &Cancel,
    ) -> Result<Answer> {
        loop {
            self.wait_for_open_files(cancel)?;
            let begun_before = locked(&self.state).indexings_begun;
            let was_indexing = self.is_indexing();
            let answer = self.ask(method, params.clone(), cancel);
            if !was_indexing && locked(&self.state).indexings_begun == begun_before {
                return answer;
            }
            while self.is_indexing() {
                self.pause(cancel)?;
            }
        }
    }

    /// clangd reports no progress on an open file, but lists its symbols only once it has parsed its latest text.
    fn wait_for_open_files(&self, cancel: &Cancel) -> Result<()> {
        let open_files = locked(&self.state).open_files.clone();
        for file in open_files {
            self.wait_for_reply("textDocument/documentSymbol", json!({"textDocument": self.document(&file)}), cancel)?;
        }
        Ok(())
    }

    /// A refusal is a reply too.
    fn wait_for_reply(&self, method: &str, params: Value, cancel: &Cancel) -> Result<()> {
        match self.ask::<Value>(method, params, cancel) {
            Err(failure) if failure.code != Code::ClangdRefused => Err(failure),
            _ => Ok(()),
        }
    }

    fn request(&self, method: &str, params: Value, reply: Option<Sender<Response>>) -> Result<RequestId> {
        let mut state = locked(&self.state);
        if state.has_ended {
            return Err(ended());
        }
        state.last_id += 1;
        let id = RequestId::from(state.last_id);
        if let Some(reply) = reply {
            state.waiting.insert(id.clone(), reply);
        }
        self.send(Request { id: id.clone(), method: method.into(), params });
        Ok(id)
    }

    fn initialize(&self, cancel: &Cancel) -> Result<()> {
        // Columns then count characters, as the editor's do. clangd before 21 knows only its own name for that.
        let capabilities = json!({
            "general": {"positionEncodings": ["utf-32"]},
            "offsetEncoding": ["utf-32"],
            "window": {"workDoneProgress": true},
            "textDocument": {
                "completion": {"completionItemKind": {"valueSet": Vec::from_iter(1..=25)}},
                "hover": {"contentFormat": ["markdown"]},
                "signatureHelp": {"signatureInformation": {"parameterInformation": {"labelOffsetSupport": true}}},
            },
        });
        let root = uri::from_path(&self.database.project_folder);
        let params = json!({"processId": std::process::id(), "rootUri": root, "capabilities": capabilities});
        self.ask::<Value>("initialize", params, cancel)?;
        self.notify("initialized", json!({}));
        let starter = uri::from_path(&self.database.starter());
        self.notify("textDocument/didOpen", json!({"textDocument": {"uri": starter, "languageId": "c", "text": ""}}));
        // Until indexing has begun, an index with nothing in it would pass for a finished one.
        for _ in 0..LONGEST_SILENCE * POLLS_A_SECOND {
            if locked(&self.state).indexings_begun > 0 {
                return Ok(());
            }
            self.pause(cancel)?;
        }
        Err(ended())
    }

    /// Waits a moment, and fails unless clangd is still alive.
    fn pause(&self, cancel: &Cancel) -> Result<()> {
        cancel.signal().recv_timeout(Duration::from_secs(1) / POLLS_A_SECOND).ok();
        self.wait_for_reply(PING, Value::Null, cancel)
    }

    /// Returns whether the window has something new to show. clangd's diagnostics are dropped, since nvcc judges.
    fn take(&self, message: Message) -> bool {
        let mut state = locked(&self.state);
        state.messages_heard += 1;
        let was_indexing = state.is_indexing;
        match message {
            Message::Response(response) => {
                if let Some(reply) = state.waiting.remove(&response.id) {
                    reply.send(response).ok();
                }
            }
            Message::Request(request) => {
                if request.method == "window/workDoneProgress/create" {
                    state.is_indexing = true;
                    state.indexings_begun += 1;
                }
                self.send(Response::new_ok(request.id, ()));
            }
            Message::Notification(notification) => {
                if notification.method == "$/progress" && notification.params["value"]["kind"] == "end" {
                    state.is_indexing = false;
                }
            }
        }
        state.is_indexing != was_indexing
    }

    /// Whoever waits for an answer gets a failure.
    fn kill(&self) {
        let mut state = locked(&self.state);
        state.has_ended = true;
        state.is_indexing = false;
        state.waiting.clear();
        locked(&self.process).kill().ok();
    }
}
