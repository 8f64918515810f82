//! Stop, while a program prints far more than the link carries.

use std::time::Duration;

use crate::support::{Computer, Live, NEW_CUDA, Proxy, Sshd, wait_until};

const BYTES_PER_SECOND: usize = 60_000;

fn check_stop_in_a_flood(options: &[&str], stream: &str) {
    let (computer, sshd) = Computer::with_target(NEW_CUDA);
    let proxy = Proxy::start(sshd.port, Duration::from_millis(20));
    computer.edit_target(
        &[&["--address", &Sshd::address_at(proxy.port), "--trust", &sshd.fingerprint()], options].concat(),
    );
    let source = format!("#include <stdio.h>\nint main() {{ for (;;) fprintf({stream}, \"%99d\\n\", 1); }}");
    computer.json(&["build", &computer.write("a.cpp", source)]).expect(0);

    proxy.limit_downloads(BYTES_PER_SECOND);
    let run = Live::start(&mut computer.command(&["--json", "run", "a.cpp"]));
    let lines = |printed: &str| printed.matches("host_line").count();
    wait_until("the link is full", || lines(&run.printed()) > 2000);
    let before = lines(&run.printed());
    run.signal("INT");
    let outcome = run.finish().expect(130);
    outcome.finding("lines-lost", "stopped");
    // The link is what takes the time, so what it carried tells the wait. The rest allows for a busy machine.
    let bytes_after_stop = (lines(&outcome.stdout) - before) * 100;
    assert!(bytes_after_stop < 3 * BYTES_PER_SECOND, "{bytes_after_stop}");
}

#[test]
fn stop_does_not_queue_behind_a_flood_with_the_built_in_client() {
    check_stop_in_a_flood(&[], "stderr");
}

#[test]
fn stop_does_not_queue_behind_a_flood_through_ssh() {
    check_stop_in_a_flood(&["--system-ssh"], "stdout");
}
