//! Boards as they are found, made up in mounts and start-up files that only one server sees.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::{SHOWS_NOTES, computer_for};
use crate::support::Sshd;

#[test]
fn a_clock_years_behind_or_ahead_changes_nothing() {
    let sshd = Sshd::start();
    let computer = computer_for(&sshd);
    computer.write_all("make", &[("Makefile", "a: a.cpp\n\tg++ a.cpp -o a\n")]);
    for project in ["nvcc", "make"] {
        // Only the difference between the two clocks can matter, so this computer's files are dated.
        for year in [2090, 1980] {
            let source = computer.write(&format!("{project}/a.cpp"), format!("int main() {{ return {year} % 100; }}"));
            let date = std::time::UNIX_EPOCH + std::time::Duration::from_secs((year - 1970) * 365 * 86_400);
            fs::File::options().write(true).open(source).unwrap().set_modified(date).unwrap();
            computer.json(&["run", project]).expect(year as i32 % 100);
            assert_eq!(computer.json(&["build", project]).unremarkable().event("built")["compiled"], 0);
        }
    }
}

#[test]
fn an_nvidia_smi_that_answers_na_leaves_the_architecture_unknown() {
    let sshd = Sshd::start();
    fs::write(sshd.path("home/nvidia-smi"), "#!/bin/sh\necho 'Mystery, [N/A]'").unwrap();
    fs::set_permissions(sshd.path("home/nvidia-smi"), fs::Permissions::from_mode(0o755)).unwrap();
    sshd.set_profile("PATH=$HOME:$PATH; export CUDA_VISIBLE_DEVICES=");
    let computer = computer_for(&sshd);
    let connected = computer.json(&["run", &computer.write("a.cpp", "int main() {}")]).expect(0).event("connected");
    assert!(connected["device"] == "Mystery" && connected["arch"].is_null(), "{connected}");
}

#[test]
fn outside_the_debug_group_only_host_code_is_debugged() {
    if Sshd::can_mount() {
        // Not even root may write to a file in a read-only mount.
        let mounts = "mkdir dev && mount -t tmpfs none dev && cp -a /dev/null /dev/zero /dev/urandom /dev/tty dev && \
            mkdir dev/pts dev/shm && mount -t devpts -o newinstance none dev/pts && ln -s pts/ptmx dev/ptmx && \
            ln -s /proc/self/fd dev/fd && touch node dev/nvhost-dbg-gpu && \
            mount --bind -o ro node dev/nvhost-dbg-gpu && mount --rbind dev /dev";
        let sshd = Sshd::start_with("", mounts);
        let computer = computer_for(&sshd);
        let source = format!("{SHOWS_NOTES}__global__ void k(int *p)\n{{\n    *p = 1;\n}}\n");
        let session =
            computer.debug(&[&computer.write("a.cu", source), "--break", "a.cu:11"], &["print count"]).expect(0);
        session.finding("host-only-debugging", "may not use /dev/nvhost-dbg-gpu");
        assert_eq!((session.values(), &session.event("breakpoint")["bound"]), (vec!["1".into()], &false.into()));
    }
}
