use super::{SHELL, WAITS_FOR_FILE, live, wait_for_end_of};
use crate::support::{Computer, NEW_CUDA, Proxy, Sshd, in_repo, is_running};

#[test]
fn a_run_outlives_its_connection_and_later_builds() {
    let (computer, sshd) = Computer::with_target(NEW_CUDA);
    let proxy = Proxy::start(sshd.port, std::time::Duration::ZERO);
    computer.edit_target(&["--address", &Sshd::address_at(proxy.port)]);
    computer.write("a.cpp", WAITS_FOR_FILE);
    computer.json(&["run", "a.cpp", "--attach"]).expect(125).finding("no-detached-run", "--detach");
    let go = computer.path("go").display().to_string();
    computer.json(&["run", "a.cpp", "--detach", "--", &go]).unremarkable().event("detached");
    let mut follower = live(&computer, &["run", "a.cpp", "--attach"]);
    let process = follower.wait_for("pid ");
    follower.signal("INT");
    follower.finish().expect(130).event("detached");
    let mut follower = live(&computer, &["run", "a.cpp", "--attach"]);
    follower.wait_for("pid ");
    proxy.cut();
    follower.finish().expect(125).finding("link-lost", "The run goes on");

    computer.write("a.cpp", SHELL);
    computer.json(&["clean", "a.cpp"]).unremarkable();
    assert_eq!(computer.prints(&["a.cpp", "--", "echo meanwhile"]), "meanwhile");
    computer.json(&["run", "a.cpp", "--detach"]).expect(125).finding("already-detached", "--stop");
    assert!(std::fs::read_link(format!("/proc/{process}/exe")).unwrap().exists());

    computer.write("go", "");
    wait_for_end_of(&process);
    let whole = computer.json(&["run", "a.cpp", "--attach", "--save", "a.kprun"]).expect(7);
    assert_eq!(whole.texts("host_line"), [&format!("pid {process} "), "late words"]);
    assert!(computer.read("a.kprun").contains("late words"));
}

#[test]
fn it_can_be_stopped_and_its_output_has_a_cap() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    computer.write("a.cpp", SHELL);
    let started = |command: &str| {
        computer
            .json(&["run", "a.cpp", "--detach", "--", &format!("echo pid {command}; exec sleep 100")])
            .unremarkable();
        live(&computer, &["run", "a.cpp", "--attach"]).wait_for("pid ")
    };
    let process = started("$$");
    assert_eq!(computer.json(&["run", "a.cpp", "--stop"]).unremarkable().event("exit")["stopped"], true);
    assert!(!is_running(&process));

    let runner = started("$PPID");
    assert!(computer.program("sh").args(["-c", &format!("kill -KILL {runner}")]).status().unwrap().success());
    computer.json(&["run", "a.cpp", "--attach"]).expect(125).finding("detached-run-lost", "restarted");

    computer.json(&["run", "a.cpp", "--detach", "--keep", "1", "--", "seq 500000; exit 5"]).unremarkable();
    let capped = computer.kernelpad(&["run", "a.cpp", "--attach"]).expect(5);
    assert!(capped.stdout.starts_with("1\n2\n") && (900_000..1_200_000).contains(&capped.stdout.len()));
    assert!(capped.stderr.contains("more than the 1 MB that are kept"), "{}", capped.stderr);
}

#[test]
fn what_the_probe_saw_is_there_on_return() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    let hello = in_repo("kernels/hello.cu");
    let run = |options: &[&str]| computer.json(&[&["run", &hello], options].concat());
    let watched = run(&["--env", "CUDA_VISIBLE_DEVICES="]).expect(1);
    run(&["--env", "CUDA_VISIBLE_DEVICES=", "--detach"]).expect(0);
    let returned = run(&["--attach"]).expect(1);
    for name in ["launch", "finding", "host_line", "exit"] {
        assert_eq!(returned.event(name), watched.event(name));
    }
}
