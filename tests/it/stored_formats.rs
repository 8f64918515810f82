//! What a release stored opens, whole, in every later one. The fixtures never change.

use serde_json::json;

use crate::support::{Computer, in_repo};

fn stored(name: &str) -> String {
    std::fs::read_to_string(in_repo(&format!("tests/fixtures/formats/{name}"))).unwrap()
}

#[test]
fn targets_version_1() {
    let computer = Computer::new();
    computer.write("settings/targets.toml", stored("targets-1.toml"));
    let expected = json!({
        "event": "target", "name": "orin", "address": "me@[::1]:22", "chosen": true, "built_in": false,
        "key": "/keys/id_ed25519", "trust": "SHA256:47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU",
        "toolkit": "/usr/local/cuda-12.6", "remote_dir": "/data/kernelpad", "arch": "sm_87",
    });
    let listed = &computer.json(&["target", "list"]).events("target")[1];
    for (field, value) in expected.as_object().unwrap() {
        assert_eq!(listed[field], *value, "{field}");
    }
    computer.kernelpad(&["target", "choose", "orin"]).expect(0);
    assert_eq!(computer.read("settings/targets.toml"), stored("targets-1.toml"));
}

#[test]
fn targets_version_2() {
    let computer = Computer::new();
    computer.write("settings/targets.toml", stored("targets-2.toml"));
    let listed = &computer.json(&["target", "list"]).events("target")[0];
    assert_eq!([&listed["system_ssh"], &listed["ssh_options"]], [&json!(true), &json!(["-o", "Compression=yes"])]);
    computer.kernelpad(&["target", "choose", "lab"]).expect(0);
    assert_eq!(computer.read("settings/targets.toml"), stored("targets-2.toml"));
}

#[cfg(feature = "gui")]
#[test]
fn window_version_1() {
    let computer = Computer::new();
    let project = computer.write("a.cu", "\n");
    computer.write("settings/targets.toml", stored("targets-1.toml"));
    computer.write("settings/window.toml", stored("window-1.toml").replace("PROJECT", &project));
    let mut screen = crate::support::window::Screen::open(&computer, None);
    for text in ["Build on Jetson", "Debug ▾", "File a.cu", "Zoom 110%", "Runs on save", "Line 2,"] {
        screen.wait_for(text);
    }
    assert_eq!(screen.0.ctx.theme(), egui::Theme::Light);
    screen.go(">Turn on build ahead");
    screen.wait_until("it is stored", |_| computer.read("settings/window.toml").contains("[build_ahead]\norin = true"));
    screen.click("Debugger");
    screen.wait_for("Breakpoint a.cu:2 block (1,0,0), thread (7,0,0), if i > 3");
    screen.click("Run settings…");
    assert_eq!(
        ["Arguments", "Working folder"].map(|field| screen.node(field).value().unwrap()),
        ["one 'two words'", "data"]
    );
}

#[cfg(feature = "gui")]
#[test]
fn draft_version_1_and_those_that_cannot_be_read() {
    use crate::support::window::Screen;
    let newer = stored("draft-1.json").replace(":1,", ":2,");
    let cut_short = stored("draft-1.json").replace('}', "");
    for (text, words) in
        [(stored("draft-1.json"), "were recovered"), (newer, "newer Kernelpad"), (cut_short, "damaged")]
    {
        let computer = Computer::new();
        drop(Screen::on_project(&computer, &[("a.cu", "old")]));
        let project = std::fs::read_dir(computer.path("settings/drafts")).unwrap().next().unwrap().unwrap().path();
        let draft = computer.write(project.join("dead/draft.json").to_str().unwrap(), &text);
        let mut screen = Screen::on_project(&computer, &[]);
        screen.wait_for(words);
        if words == "were recovered" {
            screen.wait_for_line("new old");
            assert!(!screen.shows("has changed on disk"));
        } else {
            drop(screen);
            assert_eq!(computer.read(&draft), text);
        }
    }
}

#[test]
fn run_version_2() {
    let computer = Computer::new();
    let shown = computer.kernelpad(&["show", &computer.write("a.kprun", stored("run-2.kprun"))]).expect(0);
    assert_eq!(shown.stdout, "launch 1: k<<<1, 1>>>\n[block 0,0,0 thread 0,0,0] a.cu:4: sum = 2.5\n");
}

#[test]
fn run_version_1() {
    let computer = Computer::new();
    let as_windows_saves_it = format!("\u{feff}{}\r\n", stored("run-1.kprun").replace('\n', "\r\n"));
    for text in [stored("run-1.kprun"), as_windows_saves_it] {
        let shown = computer
            .kernelpad(&["show", &computer.write("a.kprun", text), "--order", "folded", "--filter", "thread:2.."])
            .expect(0);
        assert_eq!(
            shown.stdout,
            "launch 1: wild<<<2, 8>>>\n[12 times: block 0 threads 2–7, block 1 threads 2–7] before the fault\n"
        );
        assert!(shown.stderr.starts_with("faults.cu:5: error: wild"));
    }
}

#[test]
fn damaged_or_newer_files_are_reported_and_left_alone() {
    let computer = Computer::new();
    for (text, code, words) in [
        ("version = 1\n[[target]]\nname = \n", "damaged-settings", "line 3"),
        ("version = 3\n", "newer-settings", "newer"),
    ] {
        computer.write("settings/targets.toml", text);
        computer.json(&["target", "add", "a", "me@localhost"]).expect(125).finding(code, words);
        assert_eq!(computer.read("settings/targets.toml"), text);
    }
    computer.write("settings/targets.toml", "version = 1\nchosen = \"mistyped\"\n");
    computer.json(&["build", &computer.write("a.cu", "")]).expect(2).finding("unknown-target", "mistyped");
    let newer = computer.write("a.kprun", r#"{"format":"kernelpad-run","version":3}"#);
    computer.json(&["show", &newer]).expect(125).finding("unreadable-file", "newer");
}
