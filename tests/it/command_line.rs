//! What scripts rely on: saved runs, exit statuses, and refusals that come before any harm.

use serde_json::json;

use crate::support::{Computer, NEW_CUDA, Outcome};

const PRINTS: &str = "#include <stdio.h>\n__global__ void k() { printf(\"kernel\\n\"); }\n\
    int main() { k<<<1, 2>>>(); cudaDeviceSynchronize(); puts(\"host\"); return 3; }\n";

fn with_saved_run() -> Computer {
    let computer = Computer::new();
    computer.write("a.cu", PRINTS);
    computer.json(&["run", "a.cu", "--save", "a.kprun"]).expect(3);
    computer
}

#[test]
fn a_saved_run_gives_back_its_host_lines_and_its_end() {
    let computer = with_saved_run();
    let shown = computer.json(&["show", "a.kprun"]).expect(0);
    assert_eq!((shown.texts("kernel_line").len(), &shown.event("exit")["code"]), (2, &json!(3)));
    assert_eq!(computer.kernelpad(&["show", "a.kprun", "--host"]).expect(0).stdout, "host\n");
}

#[test]
fn runs_that_may_lack_lines_are_never_the_same() {
    let computer = with_saved_run();
    let whole = computer.read("a.kprun");
    let with_finding = |code| {
        format!(
            "{whole}{}\n",
            json!({"event": "finding", "code": code, "severity": "warning", "message": "", "fix": ""})
        )
    };
    let stopped = whole.replace("\"stopped\":false", "\"stopped\":true");
    let gaps = ["lines-lost", "output-dropped", "probe-off"].map(with_finding).into_iter().chain([stopped]);
    for (text, is_complete) in gaps.map(|text| (text, false)).chain([(with_finding("host-output-dropped"), true)]) {
        computer.write("b.kprun", text);
        let compared =
            computer.json(&["compare", "a.kprun", "b.kprun"]).expect(i32::from(!is_complete)).event("compared");
        assert_eq!([&compared["same"], &compared["complete"]], [is_complete; 2]);
    }
}

#[test]
fn saving_replaces_only_a_saved_run_and_says_so_before_it_starts() {
    let computer = with_saved_run();
    computer.json(&["run", "a.cu", "--save", "a.kprun"]).expect(3);
    for (place, words) in
        [("a.cu", "not a saved run"), ("settings", "not a saved run"), ("no/a.kprun", "does not exist")]
    {
        let refused = computer.json(&["run", "a.cu", "--save", place]).expect(2);
        refused.finding("usage", words);
        assert!(refused.events("built").is_empty());
    }
    assert_eq!(computer.read("a.cu"), PRINTS);
}

#[test]
fn output_that_cannot_be_written_is_a_failure() {
    let computer = with_saved_run();
    for arguments in
        [&["run", "a.cu"][..], &["--json", "target", "list"], &["show", "a.kprun"], &["compare", "a.kprun", "a.kprun"]]
    {
        let mut command = computer.program("sh");
        command.args(["-c", "\"$0\" \"$@\" >/dev/full", env!("CARGO_BIN_EXE_kernelpad")]).args(arguments);
        assert!(Outcome::of(&mut command).expect(125).stderr.contains("The output cannot be written"), "{arguments:?}");
    }
}

#[test]
fn wrong_usage_is_2_and_a_mistake_in_the_project_file_1() {
    let computer = Computer::new();
    computer.write("p/a.cu", PRINTS);
    for line in [
        "show absent.kprun",
        "compare absent.kprun p/a.cu",
        "debug p --stdin absent",
        "check p --save a.kprun",
        "profile p --tagged",
        "profile p --plain",
        "run p --attach --config debug",
        "run p --stop --plain",
        "p target list",
        "target add a me@localhost --usb",
        "target add a me@localhost --trust SHA256:",
        "target add a me@localhost --jump me@",
        "target edit preview --rename a --address me@localhost",
    ] {
        assert_eq!(computer.kernelpad(&line.split(' ').collect::<Vec<_>>()).status, Some(2), "{line}");
    }
    computer.write("p/kernelpad.toml", b"# caf\xe9\n");
    computer.json(&["build", "p"]).expect(1).finding("bad-project-file", "not UTF-8");
}

#[test]
fn a_password_in_an_address_is_neither_stored_nor_repeated() {
    let computer = Computer::new();
    for address in ["ssh://me:hunter2@localhost", "me:hunter2@localhost:x", "ssh me:hunter2@localhost"] {
        let refused = computer.json(&["target", "add", "a", address]).expect(2);
        refused.finding("invalid-target", "a password");
        assert!(!refused.stdout.contains("hunter2") && !computer.path("settings/targets.toml").exists());
    }
}

#[test]
fn a_jump_host_takes_its_users_along_when_renamed_and_stays_while_it_has_any() {
    let computer = Computer::new();
    computer.json(&["target", "add", "gate", "me@localhost"]).expect(0);
    computer.json(&["target", "add", "inner", "me@localhost:2", "--jump", "gate"]).expect(0);
    computer.json(&["target", "edit", "gate", "--rename", "bastion"]).expect(0);
    assert_eq!(computer.json(&["target", "list"]).events("target")[1]["jumps"], json!(["bastion"]));
    computer.json(&["target", "remove", "bastion"]).expect(2).finding("invalid-target", "inner is reached through");
}

#[test]
fn diagnostics_name_the_last_failures_and_nothing_that_the_program_was_given_or_printed() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    computer.write("a.cpp", "#include <stdio.h>\nint main() { puts(\"private-output\"); return 3; }");
    computer.kernelpad(&["run", "a.cpp", "--env", "TOKEN=private-value", "--", "private-argument"]).expect(3);
    computer.write("broken.cpp", "int main() { return private_name; }");
    computer.kernelpad(&["build", "broken.cpp"]).expect(1);
    computer.edit_target(&["--setup", "echo private-line; false"]);
    computer.json(&["run", "a.cpp"]).expect(125).finding("setup-failed", "private-line");

    let diagnostics = computer.json(&["diagnostics"]).expect(0).event("diagnostics");
    assert_eq!(diagnostics["failures"], serde_json::json!(["build-failed", "setup-failed"]));
    let text = computer.kernelpad(&["diagnostics"]).expect(0).stdout;
    assert!(
        text.contains(env!("CARGO_PKG_VERSION")) && text.contains("Running on box") && text.contains("exit code 3")
    );
    assert!(!computer.read("settings/kernelpad.log").contains("private"));
}
