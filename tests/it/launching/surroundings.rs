use super::{SHELL, set};
use crate::support::{Computer, NEW_CUDA, Sshd, toolkit};

/// As on a cluster: nvcc is found only through a login shell's function, and conda is an interactive one's.
fn with_modules() -> (Computer, Sshd) {
    let computer = Computer::new();
    let sshd = Sshd::start();
    computer.add_target(&sshd, &sshd.address(), &["--key", &sshd.client_key()]);
    let module = format!(
        "echo Welcome\n. ~/.bashrc\nmodule() {{ echo loading; echo >>~/loads; \
         [[ $2 == cuda ]] || {{ echo \"no module $2\" >&2; return 3; }}; PATH={}/bin:$PATH; }}",
        toolkit(NEW_CUDA)
    );
    std::fs::write(sshd.path("home/.profile"), module).unwrap();
    sshd.set_profile("export GONE=1\n[[ $- == *i* ]] || return\nconda() { export ACTIVE=\"$2\"; }");
    (computer, sshd)
}

#[test]
fn everything_runs_behind_the_prefix_and_after_the_set_up_lines() {
    let (computer, sshd) = with_modules();
    std::fs::write(sshd.path("home/more.sh"), "export SOURCED=$BEHIND$'\\n\\'x'; unset GONE; ulimit -Ss 4321").unwrap();
    set(
        &computer,
        r#"prefix = ["env", "BEHIND=a b"]
        setup = ["module load cuda", "conda activate lab", "source ~/more.sh"]
        environment = ["NVCC_APPEND_FLAGS=-DFROM_TARGET", "ACTIVE=$ACTIVE:$HOME", "BOTH=target"]
        gpu = "1"
        debugger_arguments = ["-ex", "set $given = 41"]"#,
    );
    computer.write("a.cpp", format!("#ifndef FROM_TARGET\n#error\n#endif\n{SHELL}"));
    let show = r#"echo "$ACTIVE|$SOURCED|${GONE-gone}|$BOTH|$CUDA_VISIBLE_DEVICES|$(ulimit -s)""#;
    let run = computer.json(&["run", "a.cpp", "--env", "BOTH=run", "--", show]).expect(0);
    assert_eq!(run.texts("host_line"), ["lab:$HOME|a b", "'x|gone|run|1|4321"]);
    assert_eq!(run.event("connected")["nvcc"], format!("{}/bin/nvcc", toolkit(NEW_CUDA)));
    assert_eq!(std::fs::read_to_string(sshd.path("home/loads")).unwrap(), "\n", "once for the connection");

    let session = computer.debug(&["a.cpp", "--", "true"], &["print $given + 1", "gdb show environment ACTIVE"]);
    assert!(session.values() == ["42"] && session.stdout.contains("ACTIVE = lab"), "{}", session.stdout);
}

#[test]
fn a_failing_line_or_prefix_is_named() {
    let (computer, sshd) = with_modules();
    let fails = |settings, code, words| {
        set(&computer, settings);
        computer.json(&["target", "test", "box"]).expect(125).finding(code, words);
    };
    let lines = r#"setup = ["module load cuda", "module load cudnn", "true"]"#;
    fails(lines, "setup-failed", "`module load cudnn` failed with status 3: loading no module cudnn.");
    fails(r#"setup = ["true", "exit"]"#, "setup-failed", "`exit` ended the shell");
    fails(r#"setup = ["echo 'open"]"#, "setup-failed", "`echo 'open` failed");
    fails(r#"prefix = ["absent-box", "-i"]"#, "prefix-failed", "behind `absent-box -i`");

    // Start-up files that leave for another shell, and a line that leaves something running.
    sshd.set_profile("[[ $- != *i* ]] || exec /bin/sh");
    set(&computer, r#"setup = ["module load cuda", "sleep 2 &"]"#);
    computer.json(&["target", "test", "box"]).unremarkable();
}

#[test]
fn the_chosen_gpu_gives_the_architecture() {
    let (computer, sshd) = Computer::with_target(NEW_CUDA);
    let answers = "case $1$2 in -i1) echo 'NVIDIA H100, 9.0' ;; -i*) exit 6 ;; \
                   -L) echo 'GPU 0: NVIDIA A100 (UUID: a)'; echo 'GPU 1: NVIDIA H100 (UUID: b)' ;; \
                   *) echo 'NVIDIA A100, 8.0' ;; esac";
    computer.write_program("bin/nvidia-smi", answers);
    sshd.set_profile(&format!("PATH={}:$PATH", computer.path("bin").display()));
    set(&computer, "gpu = '1'");
    assert_eq!(computer.json(&["target", "test", "box"]).unremarkable().event("connected")["arch"], "sm_90");
    set(&computer, "gpu = '2'");
    computer.json(&["target", "test", "box"]).finding("unknown-gpu", "0: NVIDIA A100, 1: NVIDIA H100");
}
