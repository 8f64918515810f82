//! From Run to the first output, against rsync and ssh, at a round trip of 20 ms.

use std::collections::HashSet;
use std::process::Stdio;
use std::time::{Duration, Instant};

use egui::{Key, Modifiers};

use crate::by_hand::ByHand;
use crate::support::window::Screen;
use crate::support::{Computer, Live, NEW_CUDA, OLDEST_CUDA, PATIENCE, Proxy, Sshd};
use crate::{milliseconds, quantile};

const HELLO: &str = include_str!("hello.cu");
const GREETING: &str = "hello from process ";
const REPEATS: usize = 7;

struct Comparison<'a> {
    computer: &'a Computer,
    by_hand: ByHand<'a>,
    /// With the flags that Kernelpad uses too.
    nvcc: String,
}

/// On a server of its own, with no GPU.
pub fn measure_here(wanted: &str) {
    if "first".contains(wanted) {
        let (computer, _sshd) = Computer::with_target(OLDEST_CUDA);
        computer.edit_target(&["--arch", "sm_53"]);
        measure(&computer, "first");
    }
    let (computer, sshd) = Computer::with_target(NEW_CUDA);
    computer.edit_target(&["--arch", "sm_87"]);
    if "resident".contains(wanted) {
        resident(&computer, &sshd);
    }
    measure(&computer, wanted);
}

/// Only the parts whose name contains `wanted`.
pub fn measure(computer: &Computer, wanted: &str) {
    let target = computer.json(&["target", "list"]).events("target").remove(0);
    let address = target["address"].as_str().unwrap();
    let Some((user, port)) = address.split_once("@127.0.0.1:") else {
        return println!("run: needs the target as USER@127.0.0.1:PORT, such as through `ssh -L`, and --trust");
    };
    let proxy = Proxy::start(port.parse().unwrap(), Duration::from_millis(20));
    computer.edit_target(&["--address", &format!("{user}@127.0.0.1:{}", proxy.port)]);
    let machine = computer.json(&["target", "test", "box"]).event("connected");
    let comparison = Comparison {
        computer,
        by_hand: ByHand::connect(computer, user, proxy.port, target["key"].as_str().unwrap_or_default()),
        nvcc: format!(
            "{} -arch={} -O2 -lineinfo",
            machine["nvcc"].as_str().unwrap(),
            machine["arch"].as_str().unwrap()
        ),
    };
    let parts = [
        ("first", Comparison::first_run as fn(&_)),
        ("hello", Comparison::hello),
        ("twenty", Comparison::twenty_files),
        ("sync", Comparison::sync),
    ];
    for (name, part) in parts {
        if name.contains(wanted) {
            part(&comparison);
        }
    }
    computer.edit_target(&["--address", address]);
}

fn report(name: &str, own: &[f64], baseline: &[f64]) {
    let [least, median, worst] = [0.0, 0.5, 1.0].map(|share| quantile(own, share));
    let baseline = quantile(baseline, 0.5);
    println!("{name}: {median:.0} ms ({least:.0} to {worst:.0}), baseline {baseline:.0} ms, {:.2}", median / baseline);
}

/// As between two things that a person does.
fn rest(screen: &mut Screen) {
    for _ in 0..15 {
        std::thread::sleep(Duration::from_millis(100));
        screen.0.step();
    }
}

/// Frames come only when the window asks, as on a screen. Without a pause they would take a core from the target.
fn time_key(screen: &mut Screen, key: Key, is_done: impl Fn(&Screen) -> bool) -> f64 {
    let started = Instant::now();
    screen.0.key_press_modifiers(Modifiers::COMMAND, key);
    screen.0.step();
    while !is_done(screen) {
        while !screen.0.ctx.has_requested_repaint() {
            assert!(started.elapsed() < PATIENCE, "stuck at {:#?}", screen.texts());
            std::thread::sleep(Duration::from_micros(500));
        }
        screen.0.step();
    }
    started.elapsed().as_secs_f64() * 1000.0
}

fn greeters(screen: &Screen) -> HashSet<String> {
    let process = |text: &String| Some(text.split_once(GREETING)?.1.split_once(',')?.0.to_owned());
    screen.texts().iter().filter_map(process).collect()
}

fn press_run(screen: &mut Screen) -> f64 {
    let before = greeters(screen);
    let time = time_key(screen, Key::R, |screen| !greeters(screen).is_subset(&before));
    screen.wait_for("▸ ");
    rest(screen);
    time
}

fn until_greeting(start: impl FnOnce() -> Live) -> f64 {
    let mut running = None;
    let time = milliseconds(|| drop(running.insert(start()).wait_for(GREETING)));
    running.unwrap().finish();
    time
}

/// A comment at the cursor, which lies at a line's start.
fn edit(screen: &mut Screen) {
    screen.node("Editor").focus();
    screen.0.step();
    screen.type_text(&format!("/* {} */", fastrand::u64(..)));
}

impl Comparison<'_> {
    /// Its length differs each time, or rsync might miss it.
    fn edit_file(&self, name: &str) {
        self.computer.write(name, format!("{}// {}\n", self.computer.read(name), fastrand::u64(..)));
    }

    /// All of `kernelpad run` on a target that has never seen Kernelpad, which another folder there stands for.
    fn first_run(&self) {
        let Self { computer, by_hand, nvcc } = self;
        computer.write("first/hello.cu", HELLO);
        let target = computer.json(&["target", "list"]).events("target").remove(0);
        let mut own = Vec::new();
        let mut baseline = Vec::new();
        for round in 0..REPEATS {
            self.edit_file("first/hello.cu");
            baseline.push(until_greeting(|| {
                by_hand.rsync("first");
                by_hand.start(&format!("cd first && {nvcc} hello.cu -o hello && ./hello"))
            }));
            computer.edit_target(&["--remote-dir", &format!("{}/new-{round}", by_hand.folder)]);
            own.push(until_greeting(|| Live::start(computer.command(&["run", "first"]).stderr(Stdio::null()))));
        }
        computer.edit_target(&["--remote-dir", target["remote_dir"].as_str().unwrap_or_default()]);
        report(&format!("the first run, {nvcc}"), &own, &baseline);
    }

    fn hello(&self) {
        let Self { computer, by_hand, nvcc } = self;
        for path in ["hand/hello.cu", "window/hello.cu", "command/hello.cu"] {
            computer.write(path, HELLO);
        }
        let mut screen = Screen::open(computer, Some("window"));
        screen.node("Editor");
        let command = || until_greeting(|| Live::start(computer.command(&["run", "command"]).stderr(Stdio::null())));
        let mut rounds = Vec::new();
        // The first round builds what is built once for a target.
        for _ in 0..=REPEATS {
            self.edit_file("hand/hello.cu");
            let baseline = until_greeting(|| {
                by_hand.rsync("hand");
                by_hand.start(&format!("cd hand && {nvcc} hello.cu -o hello && ./hello"))
            });
            let own = by_hand.run("start=$(date +%s%N); hand/hello >/dev/null; echo $(($(date +%s%N) - start))");
            edit(&mut screen);
            let edited = press_run(&mut screen);
            let unchanged = press_run(&mut screen);
            edit(&mut screen);
            screen.wait_for("Built ahead");
            rest(&mut screen);
            let ahead = press_run(&mut screen);
            self.edit_file("command/hello.cu");
            rounds.push([baseline, own.parse::<f64>().unwrap() / 1e6, ahead, unchanged, edited, command(), command()]);
        }
        let column = |index: usize| rounds[1..].iter().map(|round| round[index]).collect::<Vec<_>>();
        println!("the program's own time: {:.0} ms", quantile(&column(1), 0.5));
        let rows = ["built ahead", "unchanged", "after an edit", "command, after an edit", "command, unchanged"];
        for (name, index) in rows.iter().zip(2..) {
            report(name, &column(index), &column(0));
        }
    }

    fn twenty_files(&self) {
        let Self { computer, by_hand, nvcc } = self;
        for folder in ["made", "twenty"] {
            computer.write(&format!("{folder}/main.cu"), HELLO);
            for number in 1..20 {
                let source = format!("__global__ void scale{number}(float *a) {{ a[threadIdx.x] *= {number}; }}\n");
                computer.write(&format!("{folder}/part{number}.cu"), source);
            }
        }
        let rules =
            format!("main: $(patsubst %.cu,%.o,$(wildcard *.cu))\n\t{nvcc} $^ -o $@\n%.o: %.cu\n\t{nvcc} -c $<\n");
        computer.write("made/Makefile", rules);
        let mut screen = Screen::open(computer, Some("twenty"));
        let round = |_| {
            self.edit_file("made/main.cu");
            let baseline = until_greeting(|| {
                by_hand.rsync("made");
                by_hand.start("cd made && make -s -j$(nproc) && ./main")
            });
            edit(&mut screen);
            (press_run(&mut screen), baseline)
        };
        let (own, baseline): (Vec<_>, Vec<_>) = (0..=REPEATS).map(round).skip(1).unzip();
        report("one file of 20 edited", &own, &baseline);
    }

    /// All of Build, where the file that changed is one that nothing includes.
    fn sync(&self) {
        for count in [1000, 10_000] {
            let folder = format!("files-{count}");
            let name = |number: usize| format!("{folder}/part{}/file{number}.h", number / 50);
            self.computer.write(&format!("{folder}/main.cpp"), "int main() {}\n");
            for number in 1..count {
                let line = format!("static const int value{number} = {number};\n");
                self.computer.write(&name(number), format!("#include <stdio.h>\n{}", line.repeat(50)));
            }
            let mut screen = Screen::open(self.computer, Some(&folder));
            screen.click("Build on box");
            screen.wait_for("files sent");
            self.by_hand.rsync(&folder);
            let round = |number| {
                self.edit_file(&name(number + 1));
                rest(&mut screen);
                // In the status bar and in the log, which the key empties.
                let logged = |text: &&String| *text == "Up to date; 1 file sent";
                let own = time_key(&mut screen, Key::B, |screen| screen.texts().iter().filter(logged).count() == 2);
                rest(&mut screen);
                (own, milliseconds(|| self.by_hand.rsync(&folder)))
            };
            let (own, baseline): (Vec<_>, Vec<_>) = (0..=REPEATS).map(round).skip(1).unzip();
            report(&format!("one change among {count} files"), &own, &baseline);
        }
    }
}

fn resident(computer: &Computer, sshd: &Sshd) {
    let mut screen = Screen::open(computer, Some(&computer.write("idle/hello.cu", HELLO)));
    screen.node("Editor");
    press_run(&mut screen);
    rest(&mut screen);
    for process in sshd.descendants() {
        println!("left on the target: {}, {:.1} MB", process.name, crate::megabytes(&process.id, "VmRSS:"));
    }
}
