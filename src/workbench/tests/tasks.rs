//! Several tasks at once, and how they fail.

use std::net::TcpListener;

use super::Fixture;
use crate::config::files::Settings;
use crate::config::target::Target;
use crate::config::targets::Targets;
use crate::finding::{Code, Result};
use crate::host::ssh::{Answer, Question};
use crate::job::Event;
use crate::workbench::runs::RunAction;
use crate::workbench::targets::TargetAction;
use crate::workbench::task_handle::{TaskContext, TaskHandle};
use crate::workbench::tasks::Role;
use crate::workbench::work::Work;
use crate::workbench::{Action, Request};

impl Fixture {
    /// Saves a target on a port of this computer that takes connections and says nothing.
    fn add_silent_target(&mut self, name: &str) -> TcpListener {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = format!("me@{}", listener.local_addr().unwrap());
        let target = Target { name: name.into(), address, ..Target::default() };
        Targets::update(&self.path("settings"), |targets| targets.save(target, None)).unwrap();
        self.act(Action::Refresh);
        listener
    }

    fn start_task<T: Send + 'static>(
        &mut self,
        run: impl FnOnce(&TaskContext) -> Result<T> + Send + 'static,
    ) -> TaskHandle<T> {
        let shared = &mut self.workbench.shared;
        TaskHandle::start(shared, "test", Role::Side, shared.targets.current(), run)
    }

    fn outcome_of<T: Send + 'static>(&mut self, task: &TaskHandle<T>) -> Result<T> {
        self.wait_until_idle();
        task.outcome(&mut self.workbench.shared).expect("the task has ended")
    }
}

#[test]
fn a_failure_names_its_own_target_rather_than_the_chosen_one() {
    let mut fixture = Fixture::new();
    let listener = fixture.add_silent_target("broken");
    fixture.act(TargetAction::Test("broken".into()));
    drop(listener.accept());
    fixture.wait_until("the test fails", |workbench| workbench.notice().is_some());
    assert_eq!(fixture.workbench.notice().unwrap().target.as_deref(), Some("broken"));
    assert_eq!(fixture.workbench.targets().current().name, "preview");
}

#[test]
fn tasks_go_on_beside_each_other_and_are_stopped_one_by_one() {
    let mut fixture = Fixture::new();
    let _listeners = ["one", "other"].map(|name| fixture.add_silent_target(name));
    fixture.act(TargetAction::Test("one".into()));
    fixture.act(TargetAction::Test("other".into()));
    let one = fixture.workbench.tasks().background().next().unwrap().id;
    fixture.act(RunAction::Start(Work::Build));
    assert_eq!(fixture.workbench.tasks().foreground().unwrap().target, "preview");

    fixture.act(Action::StopTask(one));
    fixture.wait_until("one test ends", |workbench| !workbench.tasks().is_any_on("one"));
    assert!(fixture.workbench.tasks().is_any_on("other"));
    fixture.wait_until("the build ends", |workbench| !workbench.runs().is_busy());
    assert!(fixture.workbench.runs().build().log().back().unwrap().starts_with("Built"));
}

#[test]
fn each_answer_reaches_the_task_that_asked() {
    let mut fixture = Fixture::new();
    let mut tasks = Vec::new();
    for prompt in ["first", "abandoned", "last"] {
        let (asked, wait_until_asked) = crossbeam_channel::bounded(1);
        let task = fixture.start_task(move |task| {
            let (reply, answer) = crossbeam_channel::bounded(1);
            task.job.emit(Event::Ask(Question::Consent { prompt: prompt.into() }, reply));
            asked.send(()).unwrap();
            Ok(matches!(answer.recv(), Ok(Answer::Trust)))
        });
        wait_until_asked.recv().unwrap();
        assert!(task.outcome(&mut fixture.workbench.shared).is_none());
        tasks.push(task);
    }
    tasks.remove(1);
    fixture.act(Action::Answer(Answer::Refuse));
    fixture.act(Action::Answer(Answer::Trust));
    assert_eq!(fixture.outcome_of(&tasks[0]), Ok(false));
    assert_eq!(fixture.outcome_of(&tasks[1]), Ok(true));
}

#[test]
fn a_panic_is_kernelpads_own_error_and_the_workbench_goes_on() {
    let mut fixture = Fixture::new();
    let task = fixture.start_task::<()>(|_| panic!("on purpose"));
    assert_eq!(fixture.outcome_of(&task).unwrap_err().code, Code::Internal);
    assert!(fixture.workbench.tasks().foreground().is_none());

    fixture.workbench.act_later(|| panic!("on purpose"));
    fixture
        .wait_until("it is shown", |workbench| workbench.notice().is_some_and(|notice| notice.code == Code::Internal));
    fixture.act(Action::CopyDiagnostics);
    let requests = fixture.workbench.take_requests();
    assert!(matches!(requests.last(), Some(Request::CopyText(text)) if text.contains("Last failures")));
}
