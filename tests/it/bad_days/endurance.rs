//! Many runs in one window, each ended badly.

use std::fs;
use std::time::Duration;

use egui::{Key, Modifiers};

use super::{SHOWS_NOTES, wait_until_nothing_is_left};
use crate::support::window::Screen;
use crate::support::{Computer, NEW_CUDA, Outcome, Proxy, Sshd, toolkit, wait_for_state, wait_until};

const RUNS: usize = 200;
/// By then the window holds as many runs as it ever keeps.
const WARM_UP: usize = 40;
/// These share one connection, so that whatever a connection hoards shows.
const LAST_RUNS: usize = 60;
const MOST_GROWTH_KIB: usize = 4 << 10;

#[derive(Debug, Clone, Copy)]
enum Mishap {
    Stop,
    KillProgram,
    KillRunner,
    KillSession,
    Cut,
}

struct Rig {
    screen: Screen,
    computer: Computer,
    sshd: Sshd,
    proxy: Proxy,
    notes: String,
}

fn count(folder: &str) -> usize {
    fs::read_dir(folder).unwrap().count()
}

fn threads_and_descriptors() -> [usize; 2] {
    ["/proc/self/task", "/proc/self/fd"].map(count)
}

fn kibibytes_in_use() -> usize {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    status.split("RssAnon:").nth(1).unwrap().split_whitespace().next().unwrap().parse().unwrap()
}

impl Rig {
    fn type_and_run(&mut self, letter: char) {
        self.screen.node("Editor").focus();
        self.screen.0.step();
        self.screen.type_text(&letter.to_string());
        self.notes.push(letter);
        self.screen.0.key_press_modifiers(Modifiers::COMMAND, Key::R);
        self.screen.0.step();
        assert_eq!(self.computer.read("p/notes"), self.notes);
    }

    fn wait_for_output(&mut self) {
        self.screen.wait_for(&format!("notes say {}.", self.notes));
    }

    /// Again and again until the run is over, since what is aimed at may not be there yet.
    fn end_by(&mut self, mishap: Mishap) {
        let Self { screen, sshd, proxy, .. } = self;
        wait_until(&format!("{mishap:?} ends the run"), || {
            let processes = sshd.descendants();
            let named = |name| processes.iter().filter(move |process| process.name == name);
            match mishap {
                Mishap::Stop => screen.0.key_press_modifiers(Modifiers::SHIFT, Key::F5),
                Mishap::KillProgram => named("a").for_each(|process| process.kill()),
                Mishap::KillRunner => named("kernelpad-runne").for_each(|process| process.kill()),
                Mishap::KillSession => processes
                    .iter()
                    .filter(|process| process.name.starts_with("sshd"))
                    .for_each(|process| process.kill()),
                Mishap::Cut => proxy.cut(),
            }
            screen.0.step();
            !screen.has("Stop")
        });
    }

    /// Ends with a connection that is idle.
    fn run_and_stop(&mut self) {
        self.type_and_run('-');
        self.wait_for_output();
        self.end_by(Mishap::Stop);
        // The two shells that are opened ahead, and the echo.
        let look = || self.sshd.processes_of_sessions();
        wait_for_state("only the connection's own processes are left", look, |processes| processes.len() == 3);
    }

    fn reconnect(&mut self) {
        self.proxy.cut();
        wait_until_nothing_is_left(&self.sshd);
        self.run_and_stop();
    }
}

#[test]
fn two_hundred_runs_that_are_cut_stopped_or_killed_lose_and_leak_nothing() {
    let Some(computer) = Computer::of_parent() else {
        // With one arena, what is resident follows what is allocated.
        let child = Outcome::of(Computer::new().rerun_test().arg("--nocapture").envs([
            ("MALLOC_ARENA_MAX", "1"),
            ("KERNELPAD_TEST_TOOLS", toolkit(NEW_CUDA).strip_suffix(NEW_CUDA).unwrap()),
        ]));
        return println!("{}", child.expect(0).stdout);
    };
    let sshd = Sshd::start();
    let proxy = Proxy::start(sshd.port, Duration::from_millis(4));
    let options = ["--key", &sshd.client_key(), "--toolkit", &toolkit(NEW_CUDA)];
    computer.add_target(&sshd, &Sshd::address_at(proxy.port), &options);
    let mut screen = Screen::on_project(&computer, &[("a.cpp", SHOWS_NOTES), ("notes", "")]);
    screen.set_arguments("stay");
    screen.go("notes");
    let mut rig = Rig { screen, computer, sshd, proxy, notes: String::new() };
    rig.run_and_stop();

    let mut random = fastrand::Rng::with_seed(7);
    let mut before = None;
    for run in 0..RUNS {
        if run == WARM_UP {
            rig.reconnect();
            before = Some((threads_and_descriptors(), kibibytes_in_use()));
        } else if run == RUNS - LAST_RUNS {
            rig.reconnect();
        }
        if run % 20 == 10 {
            rig.computer.write("p/a.cpp", format!("{SHOWS_NOTES}int edit = {run};\n"));
        }
        let mishaps = [Mishap::Stop, Mishap::KillProgram, Mishap::KillRunner, Mishap::KillSession, Mishap::Cut];
        let mishap = mishaps[random.usize(..if run < RUNS - LAST_RUNS { 5 } else { 3 })];
        rig.type_and_run(random.lowercase());
        std::thread::sleep(Duration::from_millis(random.u64(..200) >> random.u8(..4)));
        rig.end_by(mishap);
        assert!(run < RUNS - LAST_RUNS || !rig.screen.shows("was lost"), "{mishap:?} in run {run} broke the link");
    }
    rig.run_and_stop();

    let (counts, memory) = before.unwrap();
    let look = || {
        rig.screen.0.step();
        threads_and_descriptors()
    };
    let are_back = |now: &[usize; 2]| now[0] <= counts[0] && now[1] <= counts[1];
    wait_for_state(&format!("threads and descriptors are back at {counts:?}"), look, are_back);
    println!("threads and descriptors {counts:?} to {:?}", threads_and_descriptors());
    println!("memory {memory} to {} KiB", kibibytes_in_use());
    assert!(kibibytes_in_use() < memory + MOST_GROWTH_KIB);
    drop(rig.screen);
    wait_until_nothing_is_left(&rig.sshd);
}
