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

use crate::support::{Computer, NEW_CUDA, Proxy, Sshd, toolkit};

/// Prints the first word of `notes`, which can change without a compile, and then stays if it has an argument.
pub const SHOWS_NOTES: &str = r#"#include <stdio.h>
#include <unistd.h>
int main(int count, char **)
{
    char word[2000];
    if (fscanf(fopen("notes", "r"), "%s", word)) printf("notes say %s.\n", word);
    while (count > 1) pause();
}
"#;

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
    sshd.wait_until_no_session_is_left();
}

/// For cases that mostly wait.
pub fn side_by_side<Case: Send>(cases: impl IntoIterator<Item = Case>, check: impl Fn(Case) + Sync) {
    std::thread::scope(|scope| {
        for case in cases {
            scope.spawn(|| check(case));
        }
    });
}
