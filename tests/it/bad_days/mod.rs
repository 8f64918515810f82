//! Links that fail, neighbours on one target, damaged settings, and servers other than OpenSSH with bash.

mod damaged_settings;
#[cfg(feature = "gui")]
mod endurance;
mod field_cases;
mod killed;
mod neighbours;
pub mod servers;
#[cfg(feature = "gui")]
mod silence;

use std::time::Duration;

use crate::support::{Computer, NEW_CUDA, Proxy, Sshd, toolkit, wait_until};

/// Prints the first word of `notes`, which can change without a compile, and then stays if it has an argument.
pub const SHOWS_NOTES: &str = "#include <stdio.h>\n#include <unistd.h>\nint main(int count, char **)\n{\n    char \
    word[2000];\n    \
    if (fscanf(fopen(\"notes\", \"r\"), \"%s\", word)) printf(\"notes say %s.\\n\", word);\n    while (count > 1) \
    pause();\n}\n";

fn computer_for(sshd: &Sshd) -> Computer {
    let computer = Computer::new();
    computer.add_target(sshd, &sshd.address(), &["--key", &sshd.client_key(), "--toolkit", &toolkit(NEW_CUDA)]);
    computer
}

fn through_proxy(round_trip: Duration) -> (Computer, Sshd, Proxy) {
    let (computer, sshd) = Computer::with_target(NEW_CUDA);
    let proxy = Proxy::start(sshd.port, round_trip);
    computer.edit_target(&["--address", &Sshd::address_at(proxy.port)]);
    (computer, sshd, proxy)
}

#[track_caller]
fn wait_until_nothing_is_left(sshd: &Sshd) {
    wait_until("the target's processes end", || sshd.processes_of_sessions().is_empty());
}

/// For cases that mostly wait.
pub fn side_by_side<Case: Send>(cases: impl IntoIterator<Item = Case>, check: impl Fn(Case) + Sync) {
    std::thread::scope(|scope| {
        for case in cases {
            scope.spawn(|| check(case));
        }
    });
}
