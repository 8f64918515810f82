//! `kernelpad doctor` and `kernelpad monitor`, against a real sshd whose tools are recordings.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::Value;

use crate::jetson_driver::{NODE_MOUNTS, provide_libcuda};
use crate::support::{
    Computer, EVERY_CUDA, Live, NEW_CUDA, Outcome, Sshd, in_repo, is_running, toolkit, wait_for_state,
};

const PASSES: &str = "echo checked 8; echo wrong 0; echo name Made up; echo pinned-in 1.5";
pub const H200: &str = "GPU 2% · 0.0 of 140.4 GiB · 40 °C · 138.4 W";
/// `/etc` and `/proc` as they are, but for what tells a Jetson, which comes from the server's own folder.
const BOARD_MOUNTS: &str = "cp -a /etc etc && ln -s \"$PWD/release\" etc/nv_tegra_release && mount --bind etc /etc
    mkdir proc && mount --rbind /proc proc && mount -t tmpfs none /proc
    ln -s \"$PWD/proc/self\" \"$PWD/proc/meminfo\" \"$PWD/device-tree\" /proc";

fn has_sampler(command_lines: &[String]) -> bool {
    command_lines.iter().any(|command| command.starts_with("head -n 1"))
}

/// The target `box`, with recorded tools and a temporary folder of its own.
pub struct FakeTarget {
    pub computer: Computer,
    pub sshd: Sshd,
}

impl FakeTarget {
    fn on(sshd: Sshd) -> Self {
        let computer = Computer::new();
        let at = |name| sshd.path(name).display().to_string();
        for name in ["bin", "tmp"] {
            fs::create_dir_all(sshd.path(name)).unwrap();
        }
        sshd.set_profile(&format!("export PATH={}:$PATH TMPDIR={}", at("bin"), at("tmp")));
        computer.add_target(&sshd, &sshd.address(), &["--key", &sshd.client_key(), "--toolkit", &at("")]);
        computer.edit_target(&["--remote-dir", "deep/remote"]);
        Self { computer, sshd }
    }

    /// With the recorded H200 as GPU 0, and another that is busy.
    pub fn server() -> Self {
        let target = Self::on(Sshd::start());
        target.nvcc("13.0", PASSES);
        target.tool(
            "bin/nvidia-smi",
            "case $* in
               *power.draw*--id=1*) echo '1024 MiB, 2048 MiB, 99 %, [N/A], [N/A]' ;;
               *power.draw*) echo '0 MiB, 143771 MiB, 2 %, 40, 138.38 W' ;;
               *compute_cap*) echo 'NVIDIA H200, 9.0' ;;
               *index*) echo '0, NVIDIA H200, 580.178.04, 143771 MiB'; echo '1, NVIDIA T4, 580.178.04, 2048 MiB' ;;
               *) echo '| NVIDIA-SMI 580.178.04   Driver Version: 580.178.04   CUDA Version: 13.0 |' ;;
             esac",
        );
        target
    }

    pub fn tool(&self, path: &str, script: &str) {
        fs::write(self.sshd.path(path), format!("#!/bin/sh\n{script}\n")).unwrap();
        fs::set_permissions(self.sshd.path(path), fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// A toolkit whose every program is this script.
    fn nvcc(&self, cuda: &str, program: &str) {
        let build = format!("printf '#!/bin/sh\\n%s\\n' '{program}' >check; chmod +x check");
        self.tool(
            "bin/nvcc",
            &format!("case $1 in --version) echo 'release {cuda}, V1' ;; --list*) ;; *) {build} ;; esac"),
        );
    }

    /// Adds TOML to the target's own table.
    pub fn set(&self, settings: &str) {
        let text = self.computer.read("settings/targets.toml");
        self.computer
            .write("settings/targets.toml", text.replace("name = \"box\"", &format!("name = \"box\"\n{settings}")));
    }

    fn files_in(&self, folder: &str) -> Vec<String> {
        fs::read_dir(self.sshd.path(folder))
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect()
    }

    #[track_caller]
    fn doctor(&self) -> Outcome {
        let before = self.files_in("home");
        let outcome = self.computer.json(&["doctor", "--target", "box"]);
        assert_eq!((self.files_in("home"), self.files_in("tmp")), (before, vec![]));
        outcome
    }

    /// The command lines of the processes whose environment shows that they run on this server.
    fn processes(&self) -> Vec<String> {
        let mark = format!("TMPDIR={}", self.sshd.path("tmp").display());
        let text = |path| String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).replace('\0', " ");
        let all = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path());
        all.filter(|process| text(process.join("environ")).contains(&mark))
            .map(|process| text(process.join("cmdline")))
            .collect()
    }

    /// Whether the monitor's script waits to be asked for a sample.
    pub fn is_sampled(&self) -> bool {
        has_sampler(&self.processes())
    }

    fn become_board(&self, name: &str) {
        let text = fs::read_to_string(in_repo(&format!("tests/fixtures/boards/{name}.txt"))).unwrap();
        let fact = |key: &str| {
            let lines: Vec<_> = text.lines().filter_map(|line| line.strip_prefix(key)?.strip_prefix(' ')).collect();
            (!lines.is_empty()).then(|| lines.join("\n"))
        };
        for folder in ["device-tree", "bin"].map(|name| self.sshd.path(name)) {
            fs::remove_dir_all(&folder).ok();
            fs::create_dir(folder).unwrap();
        }
        fs::remove_file(self.sshd.path("home/tegrastats")).ok();
        fs::write(self.sshd.path("release"), fact("release").unwrap()).unwrap();
        for (key, separator) in [("model", " "), ("compatible", "\0")] {
            if let Some(text) = fact(key) {
                fs::write(self.sshd.path("device-tree").join(key), text.replace(' ', separator) + "\0").unwrap();
            }
        }
        self.nvcc(&fact("cuda").unwrap(), PASSES);
        for (key, path, options) in
            [("tegrastats", "bin/tegrastats", "--interval"), ("old-tegrastats", "home/tegrastats", "")]
        {
            if let Some(line) = fact(key) {
                self.tool(path, &format!("[ \"$1\" = '{options}' ] && echo '{line}' && exec sleep 1000"));
            }
        }
        if let Some(answer) = fact("nvpmodel") {
            self.tool("bin/nvpmodel", &format!("echo '{answer}'"));
        }
        if let Some((name, state)) = fact("smi-name").zip(fact("smi-state")) {
            self.tool("bin/nvidia-smi", &format!("case $* in *power*) echo '{state}' ;; *) echo '{name}' ;; esac"));
        }
    }
}

impl Outcome {
    /// What the doctor says under this name.
    pub fn checked(&self, name: &str) -> String {
        let checks = self.events("check").into_iter().filter(|check| check["name"] == name);
        checks.map(|check| check["value"].as_str().unwrap().to_owned()).collect::<Vec<_>>().join("; ")
    }

    #[track_caller]
    pub fn found(&self, code: &str) -> Value {
        let finding = self.events("finding").into_iter().find(|finding| finding["code"] == code);
        finding.unwrap_or_else(|| panic!("no {code} in {}", self.stdout))
    }
}

#[test]
fn every_jetson_generation_is_known_and_read() {
    if !Sshd::can_mount() {
        return;
    }
    let target = FakeTarget::on(Sshd::start_with("", &format!("{NODE_MOUNTS}\n{BOARD_MOUNTS}")));
    fs::write(target.sshd.path("nodes/nvhost-gpu"), "").unwrap();
    let profile = fs::read_to_string(target.sshd.path("home/.bashrc")).unwrap();
    target.sshd.set_profile(&format!("{profile}\n{}", provide_libcuda(&target.sshd)));
    let boards = [
        (
            "tk1",
            "TK1, sm_32",
            "21.5.0, JetPack 1.0 to 2.3.1",
            "GPU load unknown · 0.6 of 1.8 GiB · temperature unknown · power unknown",
        ),
        (
            "tx1",
            "TX1 or Nano, sm_53",
            "28.1.0, JetPack 3.1",
            "GPU 39% · 3.5 of 3.9 GiB · temperature unknown · power unknown",
        ),
        ("nano", "Nano, sm_53", "32.7.1, JetPack 4.4 to 4.6", "GPU 0% · 1.2 of 3.9 GiB · 59 °C · 4.5 W · mode MAXN"),
        (
            "tx2",
            "TX2, sm_62",
            "28.2.1, JetPack 3.2 or 3.3",
            "GPU 59% · 4.6 of 7.7 GiB · 51 °C · 14.0 W · mode MAXP_CORE_ARM",
        ),
        (
            "xavier",
            "Xavier, sm_72",
            "32.6.1, JetPack 4.4 to 4.6",
            "GPU 39% · 3.1 of 31.2 GiB · 35 °C · 6.9 W · mode MODE_15W_DESKTOP",
        ),
        (
            "orin-jetpack-5",
            "AGX Orin, sm_87",
            "35.4.1, JetPack 5",
            "GPU 0% · 2.0 of 29.8 GiB · temperature unknown · 6.0 W",
        ),
        (
            "orin-jetpack-6",
            "AGX Orin, sm_87",
            "36.4.7, JetPack 6.1 or 6.2",
            "GPU 12% · 20.2 of 61.3 GiB · 48 °C · 13.9 W · mode MAXN",
        ),
        (
            "thor",
            "AGX Thor, sm_110",
            "38.2.0, JetPack 7.0",
            "GPU load unknown · 4.1 of 122.8 GiB · temperature unknown · 8.3 W · mode MAXN",
        ),
        ("unknown", "Future, sm_140", "45.1.0, JetPack unknown", "GiB · 51 °C · 12.5 W"),
    ];
    for (name, board, release, state) in boards {
        target.become_board(name);
        let report = target.doctor().expect(0);
        assert_eq!(report.checked("Board"), format!("Jetson {board}"));
        assert_eq!(report.checked("Release"), format!("L4T {release}"));
        assert!(report.checked("State").ends_with(state), "{name}: {}", report.checked("State"));
        assert_eq!(report.stdout.contains("low-power-mode"), ["tx2", "xavier"].contains(&name), "{name}");
        assert_eq!(report.stdout.contains("unknown-release"), name == "unknown");
        assert!(target.computer.kernelpad(&["monitor", "--count", "1"]).expect(0).stdout.trim().ends_with(state));
    }
    wait_for_state("every tegrastats has ended", || target.processes(), Vec::is_empty);

    target.become_board("nano");
    fs::remove_file(target.sshd.path("bin/nvcc")).unwrap();
    let report = target.doctor().expect(1);
    assert_eq!(report.checked("Board"), "Jetson Nano, sm_53");
    assert!(report.checked("State").contains("59 °C") && report.checked("Test kernel").is_empty());
    report.found("no-toolkit");
}

#[test]
fn a_server_is_examined_and_left_as_it_was() {
    let report = FakeTarget::server().doctor().expect(0);
    assert_eq!(report.checked("GPU"), "0: NVIDIA H200, 143771 MiB; 1: NVIDIA T4, 2048 MiB");
    assert_eq!(report.checked("Driver"), "580.178.04, for CUDA up to 13.0");
    assert_eq!(report.checked("State"), H200);
    assert_eq!(report.checked("Test kernel"), "built and run; all 8 results are right");
    assert_eq!(report.checked("Pinned copies"), "1.5 GB/s to the device");
    assert_eq!(report.found("no-debugger")["fix"], "Run `sudo apt install cuda-gdb-13-0` on the target.");
}

#[test]
fn the_doctor_sees_the_target_as_builds_do() {
    let target = FakeTarget::server();
    target.tool("bin/make", "echo $FROM_PREFIX $FROM_LINE");
    target.set("prefix = [\"env\", \"FROM_PREFIX=a\"]\nsetup = [\"export FROM_LINE=b PATH=$HOME/../bin:$PATH\"]");
    assert_eq!(target.doctor().checked("Make"), "a b");
}

#[test]
fn the_real_kernel_builds_with_real_toolkits() {
    let target = FakeTarget::on(Sshd::start());
    for (cuda, debugger) in EVERY_CUDA.into_iter().zip(["11.2, ", "12.4, ", "12.2, ", "13.2, "]) {
        target.computer.edit_target(&["--toolkit", &toolkit(cuda)]);
        let report = target.doctor();
        assert!(report.checked("Test kernel").starts_with("built"), "{}", report.stdout);
        assert!(report.checked("cuda-gdb").starts_with(debugger), "{}", report.stdout);
        // Only a GPU makes it a success.
        assert_eq!(report.status, Some(report.checked("Device").is_empty().into()), "{}", report.stdout);
    }
}

#[test]
fn a_target_out_of_reach_is_not_an_unhealthy_one() {
    let FakeTarget { computer, sshd } = FakeTarget::server();
    drop(sshd);
    for command in ["doctor", "monitor"] {
        assert!(computer.json(&[command]).expect(125).events("check").is_empty());
        assert!(computer.kernelpad(&[command, "--target", "preview"]).expect(125).stderr.contains("target"));
    }
    computer.kernelpad(&["monitor", "--count", "0"]).expect(2);
}

#[test]
fn a_temporary_folder_that_forbids_programs_is_passed_over() {
    if Sshd::can_mount() {
        let target = FakeTarget::on(Sshd::start_with("", "mkdir tmp && mount -t tmpfs -o noexec none tmp"));
        target.nvcc("13.0", &format!("{PASSES}; echo within $PWD"));
        let report = target.doctor();
        assert_eq!(report.found("folder-forbids-programs")["severity"], "warning");
        assert!(report.checked("Device copies").starts_with(target.sshd.path("home").to_str().unwrap()));
    }
}

#[test]
fn a_doctor_that_is_killed_leaves_nothing() {
    let target = FakeTarget::server();
    target.nvcc("13.0", "echo $$ >~/../hung; exec sleep 1000");
    let mut doctor = Live::start(&mut target.computer.command(&["doctor"]));
    let hung = || fs::read_to_string(target.sshd.path("hung")).unwrap_or_default();
    doctor.wait_until("the kernel runs", || hung().ends_with('\n'));
    assert_eq!(target.files_in("tmp").len(), 1);
    doctor.signal("KILL");
    let look = || (is_running(hung().trim()), target.files_in("tmp"), target.processes());
    wait_for_state("all is gone", look, |left| *left == (false, Vec::new(), Vec::new()));
}

#[test]
fn no_kernel_runs_on_a_login_node() {
    let target = FakeTarget::server();
    target.nvcc("13.0", "touch ~/ran");
    target.tool("bin/srun", "touch ~/queued");
    target.set("slurm = {}");
    let report = target.doctor().expect(0);
    report.found("gpu-on-compute-nodes");
    assert_eq!(report.checked("Test kernel"), "built, but not run: this is a login node");
    target.computer.json(&["monitor"]).expect(125).found("gpu-on-compute-nodes");
}

#[test]
fn the_monitor_follows_the_chosen_gpu() {
    let target = FakeTarget::server();
    assert_eq!(target.computer.kernelpad(&["monitor", "--count", "2"]).expect(0).stdout, format!("{H200}\n{H200}\n"));
    target.set("gpu = \"1\"");
    let state = target.computer.json(&["monitor", "--count", "1"]).expect(0).event("state");
    assert!(state["load_percent"] == 99.0 && state["temperature_c"].is_null(), "{state}");
}

#[test]
fn the_monitor_leaves_no_process_when_it_dies_or_falls_silent() {
    let target = FakeTarget::server();
    for signal in ["KILL", "STOP"] {
        let mut monitor = Live::start(&mut target.computer.command(&["monitor"]));
        monitor.wait_for(H200);
        monitor.wait_until("the sampler waits", || target.is_sampled());
        monitor.signal(signal);
        // A link that is only silent keeps the connection's own shells.
        let has_ended = |left: &Vec<String>| if signal == "STOP" { !has_sampler(left) } else { left.is_empty() };
        wait_for_state("it ends", || target.processes(), has_ended);
    }
}

#[test]
fn a_run_records_the_state_and_never_waits_for_it_to_start() {
    let target = FakeTarget::server();
    let computer = &target.computer;
    let remote = format!("{}/remote", env!("CARGO_TARGET_TMPDIR"));
    computer.edit_target(&["--toolkit", &toolkit(NEW_CUDA), "--remote-dir", &remote]);
    // Each waits for the other, so the sample can only be taken while the program runs.
    let answer = "until [ -e ~/started ]; do sleep 0.05; done; echo '1, 2, 33, 4, 5'; touch ~/sampled";
    target.tool("bin/nvidia-smi", &format!("case $* in *power*) {answer} ;; *) echo 'NVIDIA H200, 9.0' ;; esac"));
    let waits = "touch ~/started; until [ -e ~/sampled ]; do sleep 0.05; done; sleep 1";
    computer.write("p/main.cpp", format!("#include <stdlib.h>\nint main() {{ return system(\"{waits}\"); }}"));
    assert_eq!(computer.json(&["run", "p", "--save", "a.kprun"]).expect(0).event("state")["load_percent"], 33.0);
    assert!(computer.kernelpad(&["show", "a.kprun"]).expect(0).stderr.contains("As it began: GPU 33%"));
    #[cfg(feature = "gui")]
    {
        let mut screen = crate::support::window::Screen::open(computer, Some("p"));
        fs::remove_file(target.sshd.path("home/sampled")).unwrap();
        screen.click("Run");
        screen.wait_for("As it began: GPU 33%");
    }
}

#[test]
fn a_saved_run_keeps_the_boards_state() {
    let computer = Computer::new();
    let old = in_repo("tests/fixtures/formats/run-1.kprun");
    assert!(!computer.kernelpad(&["show", &old]).expect(0).stderr.contains("As it began"));
    let shown = computer.kernelpad(&["show", &in_repo("tests/fixtures/formats/run-1-state.kprun")]).expect(0);
    assert!(
        shown.stderr.contains("As it began: GPU 12% · memory unknown · 48 °C · 4.5 W · mode 15W"),
        "{}",
        shown.stderr
    );
}
