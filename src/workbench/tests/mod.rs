//! The workbench with no window: a fixture, and actions.

mod projects;
mod runs;
mod tasks;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::runs::RunAction;
use super::targets::TargetAction;
use super::work::Work;
use super::{Action, Workbench};
use crate::config::Folders;

/// A wait gives up once nothing has been under way for this long, and in any case after the longer time.
const LONGEST_IDLE: Duration = Duration::from_secs(3);
const LONGEST_WAIT: Duration = Duration::from_secs(120);

/// Its printf is on line 2.
const PROGRAM: &str = "#include <cstdio>\n\
    __global__ void hello() { printf(\"hello\\n\"); }\n\
    int main() { hello<<<1, 2>>>(); cudaDeviceSynchronize(); }\n";

/// Has two projects, `first` and `second`, each with `a.cu`. The first is open, and the preview is the target.
struct Fixture {
    workbench: Workbench,
    home: tempfile::TempDir,
}

impl Fixture {
    fn new() -> Self {
        let home = tempfile::tempdir().unwrap();
        for project in ["first", "second"] {
            std::fs::create_dir(home.path().join(project)).unwrap();
            std::fs::write(home.path().join(project).join("a.cu"), PROGRAM).unwrap();
        }
        let folders = Folders::new(home.path().join("settings"), home.path().join("ssh"));
        let workbench = Workbench::new(folders, Some(home.path().join("first")), || {});
        let mut fixture = Self { workbench, home };
        fixture.act(TargetAction::Choose("preview".into()));
        fixture.wait_until("a.cu is shown", |workbench| workbench.documents().active().is_some());
        fixture
    }

    fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    /// Does what a frame with this action would.
    fn act(&mut self, action: impl Into<Action>) {
        self.workbench.act(action);
        self.workbench.follow_up();
    }

    #[track_caller]
    fn finish(&mut self, work: Work) {
        self.act(RunAction::Start(work));
        self.wait_until("the work ends", |workbench| !workbench.runs().is_busy());
    }

    #[track_caller]
    fn wait_until_idle(&mut self) {
        self.wait_until("all is done", Workbench::is_idle);
        // The last result may have come after that frame began.
        self.workbench.catch_up();
    }

    #[track_caller]
    fn wait_until(&mut self, what: &str, is_so: impl Fn(&Workbench) -> bool) {
        let started = Instant::now();
        let mut last_busy = started;
        loop {
            self.workbench.catch_up();
            if is_so(&self.workbench) {
                return;
            }
            if !self.workbench.is_idle() {
                last_busy = Instant::now();
            }
            assert!(
                last_busy.elapsed() < LONGEST_IDLE && started.elapsed() < LONGEST_WAIT,
                "waited in vain until {what}\nstatus: {:?}\nnotice: {:?}\nproblems: {:#?}",
                self.workbench.status(),
                self.workbench.notice(),
                self.workbench.runs().build().problems(),
            );
            std::thread::sleep(Duration::from_millis(2));
        }
    }
}

#[test]
#[should_panic(expected = "waited in vain until the impossible\nstatus: Status { tone: Neutral, text: \"Ready\" }")]
fn a_wait_that_cannot_end_says_what_was_there_instead() {
    Fixture::new().wait_until("the impossible", |_| false);
}
