//! How programs are launched: a target's surroundings, sudo, Slurm, long runs, and several targets.

mod detached;
mod several;
pub mod slurm;
pub mod sudo;
mod surroundings;

use crate::support::{Computer, Live, fixture, is_running, wait_until};

/// Prints its process, waits for the file that its argument names, and ends with 7.
pub const WAITS_FOR_FILE: &str = "#include <stdio.h>\n#include <unistd.h>\n\
    int main(int, char **words) { printf(\"pid %d \\n\", getpid()); while (access(words[1], F_OK)) usleep(5000); \
    puts(\"late words\"); return 7; }\n";
/// Runs its argument as a shell command.
pub const SHELL: &str =
    "#include <unistd.h>\nint main(int, char **words) { execl(\"/bin/sh\", \"sh\", \"-c\", words[1], (char *)0); }\n";

/// Gives the target that was added last these settings, in place of any given before.
pub fn set(computer: &Computer, settings: &str) {
    let stored = computer.read("settings/targets.toml");
    computer
        .write("settings/targets.toml", format!("{}#launch\n{settings}\n", stored.split("#launch").next().unwrap()));
}

fn live(computer: &Computer, arguments: &[&str]) -> Live {
    Live::start(&mut computer.command(&[&["--json"], arguments].concat()))
}

/// Starts a run that never ends by itself, and gives its two processes.
fn linger(computer: &Computer) -> (Live, [String; 2]) {
    let mut run = live(computer, &["run", &fixture("host.cu"), "--", "linger"]);
    let processes = [run.wait_for("parent "), run.wait_for("stray ")];
    (run, processes)
}

#[track_caller]
pub fn wait_for_end_of(process: &str) {
    wait_until("the program ends", || !is_running(process));
}
