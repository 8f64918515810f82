//! What it costs when all shells share one channel, beside the built-in client with a channel for each.

use std::process::Stdio;
use std::time::Duration;

use crate::support::{Computer, NEW_CUDA, Proxy, Sshd, toolkit};
use crate::{milliseconds, quantile};

const MEGABYTES: usize = 64;
const REPEATS: u64 = 5;
/// Prints as many megabytes as its argument says.
const PRINTS: &str = "#include <stdio.h>\n#include <stdlib.h>\nint main(int, char **words) {\n\
    for (int lines = atoi(words[1]) * 1024; lines--;) printf(\"%1023d\\n\", lines);\n}\n";

pub fn measure() {
    for (way, settings, options) in [
        ("a channel each", "", &[][..]),
        ("MaxSessions 1", "MaxSessions 1", &[]),
        ("through ssh", "", &["--system-ssh"]),
    ] {
        let sshd = Sshd::start_with(settings, "");
        let proxy = Proxy::start(sshd.port, Duration::from_millis(20));
        let computer = Computer::new();
        computer.write(".ssh/known_hosts", "");
        let key = sshd.client_key();
        let cuda = toolkit(NEW_CUDA);
        computer.add_target(
            &sshd,
            &Sshd::address_at(proxy.port),
            &[&["--key", &key, "--toolkit", &cuda], options].concat(),
        );
        computer.write("p/a.cpp", PRINTS);
        computer.kernelpad(&["build", "p"]).expect(0);

        let run = |megabytes: usize| {
            let mut command = computer.command(&["run", "p", "--", &megabytes.to_string()]);
            milliseconds(|| assert!(command.stdout(Stdio::null()).stderr(Stdio::null()).status().unwrap().success()))
        };
        let upload = |seed| {
            let mut data = vec![0; MEGABYTES << 20];
            fastrand::Rng::with_seed(seed).fill(&mut data);
            computer.write("p/data.txt", data);
            run(0)
        };
        let median = |time: &dyn Fn(u64) -> f64| quantile(&(0..REPEATS).map(time).collect::<Vec<_>>(), 0.5);
        println!(
            "{way}: unchanged {:.0} ms, printing {MEGABYTES} MB {:.0} ms, sending {MEGABYTES} MB {:.0} ms",
            median(&|_| run(0)),
            median(&|_| run(MEGABYTES)),
            median(&upload)
        );
    }
}
