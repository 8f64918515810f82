//! The probe on a real GPU, against plain builds of the same programs.

use egui::Key;

use crate::support::window::Screen;
use crate::support::{Computer, Live, Proxy, fixture, in_repo};
use crate::{milliseconds, quantile, spread};

/// Only the parts whose name contains `wanted`.
pub fn measure(wanted: &str) {
    let computer = Computer::with_gpu();
    println!("{}", computer.kernelpad(&["target", "test", "box"]).expect(0).stderr.trim());
    let parts = [
        ("quiet", quiet_kernels as fn(&Computer)),
        ("latency", latency),
        ("across", across),
        ("flood", flood),
        ("training", training),
        ("trace", crate::trace::measure),
    ];
    for (name, part) in parts {
        if name.contains(wanted) {
            part(&computer);
        }
    }
    crate::run::measure(&computer, wanted);
}

fn program(name: &str) -> String {
    in_repo(&format!("benches/figures/{name}"))
}

/// The run that launches nothing shows how much of the time goes to the login and to CUDA's start.
fn flood(computer: &Computer) {
    let path = fixture("faults.cu");
    let cases = [("no launch", &[][..], "none", 5), ("probe", &[], "flood", 5), ("plain", &["--plain"], "flood", 1)];
    for (name, options, mode, repeats) in cases {
        computer.kernelpad(&[&["build", &path], options].concat()).expect(0);
        let mut lines = 0;
        let run = |_| {
            milliseconds(|| {
                lines = computer
                    .kernelpad(&[&["run", &path], options, &["--", mode]].concat())
                    .expect(0)
                    .stdout
                    .lines()
                    .count()
            })
        };
        let times: Vec<_> = (0..repeats).map(run).collect();
        println!("flood, {name}: {lines} lines, {}", spread(&times));
    }
}

/// The target's Python needs PyTorch and Triton.
fn training(computer: &Computer) {
    let mut seconds = [Vec::new(), Vec::new()];
    for (side, options) in [(0, &["--plain"][..]), (1, &[])].repeat(3) {
        let run = computer.json(&[&["run", &program("training.py")], options, &["--", "1000000"]].concat()).expect(0);
        seconds[side].push(run.texts("host_line").last().unwrap().parse().unwrap());
    }
    let [plain, probed] = seconds.map(|side| quantile(&side, 0.5));
    println!("a million launches of PyTorch: plain {plain:.2} s, probe {probed:.2} s, {:.2} times", probed / plain);
}

fn quiet_kernels(computer: &Computer) {
    let mut samples = std::collections::BTreeMap::<String, [Vec<f64>; 2]>::new();
    for (side, options) in [(0, &["--plain"][..]), (1, &[])].repeat(5) {
        for line in computer.kernelpad(&[&["run", &program("quiet.cu")], options].concat()).expect(0).stdout.lines() {
            let (name, microseconds) = line.rsplit_once(' ').unwrap();
            samples.entry(name.into()).or_default()[side].push(microseconds.parse().unwrap());
        }
    }
    for (name, sides) in samples {
        let [plain, probed] = sides.map(|side| quantile(&side, 0.5));
        println!("{name}: plain {plain:.2} µs, probe {probed:.2} µs, {:+.1} %", (probed / plain - 1.0) * 100.0);
    }
}

/// From Enter in the Console, which lets the running kernel print, to the line in the table.
fn latency(computer: &Computer) {
    let mut screen = Screen::open(computer, Some(&program("echo.cu")));
    screen.click("Run");
    screen.wait_for("  tick 0");
    let tick = |tick| {
        screen.node("Program input").focus();
        std::thread::sleep(std::time::Duration::from_millis(300));
        milliseconds(|| {
            screen.key(Key::Enter);
            screen.wait_for(&format!("  tick {tick}"));
        })
    };
    println!("from a running kernel to the panel: {}", spread(&(1..=10).map(tick).collect::<Vec<_>>()));
    screen.click("Stop");
    screen.wait_for("▸ Stopped");
}

/// One expression in 1,024 threads, on the link as it is and with 20 ms added to its round trip.
fn across(computer: &Computer) {
    let address = computer.json(&["target", "list"]).events("target")[0]["address"].as_str().unwrap().to_owned();
    let Some((user, port)) = address.split_once("@127.0.0.1:") else {
        return println!("across: needs the target as USER@127.0.0.1:PORT, such as through `ssh -L`, and --trust");
    };
    for delay in [0, 20] {
        let proxy = Proxy::start(port.parse().unwrap(), std::time::Duration::from_millis(delay));
        computer.edit_target(&["--address", &format!("{user}@127.0.0.1:{}", proxy.port)]);
        let mut session = Live::start(&mut computer.command(&[
            "debug",
            &fixture("reduce.cu"),
            "--no-break-main",
            "--break",
            "reduce.cu:11",
        ]));
        session.wait_for("Stopped at a breakpoint");
        let sweep = |_| {
            milliseconds(|| {
                session.send("across mine.value\n");
                session.wait_for("[block 7,0,0 thread 127,0,0]");
            })
        };
        println!("across 1,024 threads, {delay} ms added: {}", spread(&(0..5).map(sweep).collect::<Vec<_>>()));
        session.finish().expect(0);
    }
    computer.edit_target(&["--address", &address]);
}
