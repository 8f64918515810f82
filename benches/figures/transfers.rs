//! `kernelpad get` and `put` against `scp`, each with its login, on loopback and at a round trip of 20 ms.

use std::fs;
use std::process::Command;
use std::time::Duration;

use crate::support::{Computer, Outcome, Proxy, Sshd};
use crate::{milliseconds, quantile};

const LARGE_BYTES: usize = 200_000_000;
const SMALL_FILES: usize = 2000;
const SMALL_BYTES: usize = 4000;
const REPEATS: usize = 5;

/// Only the rows whose name contains `wanted`.
pub fn measure(wanted: &str) {
    let sshd = Sshd::start_with("Subsystem sftp internal-sftp", "");
    let proxy = Proxy::start(sshd.port, Duration::from_millis(20));
    let ways: [(_, _, &[&str]); 3] =
        [("loopback", sshd.port, &[]), ("20 ms", proxy.port, &[]), ("through ssh", sshd.port, &["--system-ssh"])];
    for (way, port, options) in ways {
        let computer = Computer::new();
        computer.write(".ssh/known_hosts", "");
        computer.add_target(&sshd, &Sshd::address_at(port), &[&["--key", &sshd.client_key()], options].concat());
        write_data(&computer);
        for (data, title) in [("large", "200 MB"), ("small", "2,000 files")] {
            for command in ["get", "put"] {
                let name = format!("{way}, {command} {title}");
                if name.contains(wanted) {
                    compare(&name, &computer, &|| scp(&computer, &sshd, port), command, data);
                }
            }
        }
    }
}

fn write_data(computer: &Computer) {
    let mut bytes = vec![0; LARGE_BYTES];
    fastrand::Rng::with_seed(1).fill(&mut bytes);
    for (number, content) in bytes.chunks(SMALL_BYTES).take(SMALL_FILES).enumerate() {
        computer.write(&format!("small/{number}"), content);
    }
    computer.write("large", bytes);
}

fn scp(computer: &Computer, sshd: &Sshd, port: u16) -> Command {
    let mut scp = computer.program("scp");
    scp.args(["-qr", "-F/dev/null", "-oStrictHostKeyChecking=no", "-oUserKnownHostsFile=/dev/null"]);
    scp.args(["-oIdentitiesOnly=yes", "-i", &sshd.client_key(), "-P", &port.to_string()]);
    scp
}

fn compare(name: &str, computer: &Computer, scp: &dyn Fn() -> Command, command: &str, data: &str) {
    let from = computer.path(data).display().to_string();
    let to = computer.path("into/copy").display().to_string();
    let time = |command: &mut Command| {
        fs::create_dir(computer.path("into")).unwrap();
        let time = milliseconds(|| drop(Outcome::of(command).expect(0)));
        Outcome::of(computer.program("diff").args(["-r", &from, &to])).expect(0);
        fs::remove_dir_all(computer.path("into")).unwrap();
        time
    };
    let on_target = |path: &str| format!("127.0.0.1:{path}");
    let scp_paths = if command == "get" { [on_target(&from), to.clone()] } else { [from.clone(), on_target(&to)] };
    let mut own = Vec::new();
    let mut baseline = Vec::new();
    for _ in 0..REPEATS {
        own.push(time(&mut computer.command(&[command, &from, &to])));
        // scp waits for several round trips a file, so one such run takes minutes and says enough.
        if baseline.first().is_none_or(|first| *first < 30_000.0) {
            baseline.push(time(scp().args(&scp_paths)));
        }
    }
    let [own, baseline] = [own, baseline].map(|times| quantile(&times, 0.5));
    println!("{name}: {own:.0} ms, scp {baseline:.0} ms, {:.2}", own / baseline);
}
