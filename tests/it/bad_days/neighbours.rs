//! Whatever else is on the target, or on this computer, stays as it was.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use super::{SHOWS_NOTES, computer_for, side_by_side, through_proxy};
use crate::support::{Computer, Live, NEW_CUDA};

const SAYS_HOW: &str = "#include <stdio.h>\nint main() {\n#ifdef __OPTIMIZE__\nputs(\"WORD release\");\n#else\n\
    puts(\"WORD debug\");\n#endif\n}\n";
const MAKEFILE: (&str, &str) = ("Makefile", "a: a.cpp\n\tg++ -O2 a.cpp -o a\n");
const RUNS_SHELL: &str = "#include <stdlib.h>\nint main(int, char **argv) { return system(argv[1]); }\n";

#[test]
fn two_computers_and_two_projects_of_one_name_build_at_once() {
    let (computer, sshd) = Computer::with_target(NEW_CUDA);
    let other = computer_for(&sshd);
    for more in [&[][..], &[MAKEFILE]] {
        // The other computer has the very same path. Each run leaves its mark, and finds no other's.
        let users = [(&computer, "one/p", "a"), (&computer, "two/p", "b"), (&other, "one/p", "c")];
        for folder in ["one/p", "two/p"] {
            computer.write_all(folder, &[more, &[("a.cpp", RUNS_SHELL), ("folder", folder)]].concat());
        }
        side_by_side(users, |(user, folder, mark)| {
            let (path, command) = (computer.path(folder), format!("touch {mark}.mark; echo $(cat folder) *.mark"));
            for _ in 0..2 {
                assert_eq!(user.prints(&[path.to_str().unwrap(), "--", &command]), format!("{folder} {mark}.mark"));
            }
        });
    }
}

#[test]
fn two_windows_on_one_project_each_run_what_they_built() {
    // The longer the way, the more can happen between a build and its run.
    let (computer, _sshd, _proxy) = through_proxy(Duration::from_millis(100));
    computer.write_all("make", &[MAKEFILE]);
    side_by_side(["nvcc", "make"], |project| {
        for word in ["first", "second", "second"] {
            computer.write(&format!("{project}/a.cpp"), SAYS_HOW.replace("WORD", word));
            side_by_side(["debug", "release"], |configuration| {
                assert_eq!(computer.prints(&[project, "--config", configuration]), format!("{word} {configuration}"));
            });
        }
    });
}

#[test]
fn a_run_outlives_another_windows_rebuild() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    computer.write_all("p", &[MAKEFILE, ("a.cpp", SHOWS_NOTES), ("notes", "first")]);
    let mut run = Live::start(&mut computer.command(&["--json", "run", "p", "--", "stay"]));
    run.wait_for("notes say first");
    computer.write("p/notes", "second");
    computer.json(&["build", "p", "--rebuild"]).expect(0);
    assert_eq!(computer.prints(&["p"]), "notes say second.");
    run.signal("INT");
    assert_eq!(run.finish().expect(130).event("exit")["stopped"], true);
}

#[test]
fn targets_that_are_added_at_once_are_all_kept() {
    let computer = Computer::new();
    side_by_side(0..12, |number| {
        drop(computer.json(&["target", "add", &format!("t{number}"), "me@localhost"]).expect(0))
    });
    let listed = computer.json(&["target", "list"]).events("target");
    assert_eq!(listed.iter().filter(|target| target["built_in"] == false).count(), 12);
}

#[cfg(feature = "gui")]
#[test]
fn two_windows_keep_each_others_settings() {
    use crate::support::window::Screen;
    let computer = Computer::new();
    let projects = ["one/p", "two/p"];
    projects.iter().for_each(|project| computer.write_all(project, &[("a.cu", "")]));
    let mut screens = projects.map(|project| Screen::open(&computer, Some(project)));
    screens.iter_mut().zip(projects).for_each(|(screen, project)| screen.set_arguments(project));
    drop(screens);
    for project in projects {
        let mut screen = Screen::open(&computer, Some(project));
        screen.click("Run settings…");
        assert_eq!(screen.node("Arguments").value().unwrap(), project);
    }
}

#[test]
fn a_remote_folder_with_other_files_loses_none() {
    let (computer, sshd) = Computer::with_target(NEW_CUDA);
    computer.edit_target(&["--remote-dir", "~"]);
    // Named like the project, its files, and what Kernelpad keeps beside them.
    let theirs = ["a.cpp", "p/a.cpp", "data/in", "src/a.cpp", "build/a", "support/x", "sent", "upload.tar", "recent"];
    computer.write_all(sshd.path("home").to_str().unwrap(), &theirs.map(|name| (name, "theirs")));
    for more in [&[][..], &[MAKEFILE]] {
        computer.write_all("p", &[more, &[("a.cpp", RUNS_SHELL), ("data/in", "mine")]].concat());
        // As one does with a data set that is too large to send.
        let link = ["p", "--", "echo made >result; rm -rf data; ln -s ~/data data"];
        computer.prints(&link);
        assert_eq!(computer.prints(&["p", "--", "cat data/in"]), "theirs");
        computer.write("p/data/in", "edited");
        computer.json(&[&["run"], &link[..]].concat()).expect(0).finding("set-aside", "data");
        fs::remove_dir_all(computer.path("p/data")).unwrap();
        computer.json(&["run", "p", "--config", "debug", "--", "rm -f data"]).expect(0);
        computer.json(&["clean", "p"]).expect(0);
        assert_eq!(computer.json(&["fetch", "p"]).expect(0).event("file")["name"], "result");
        for name in theirs {
            assert_eq!(fs::read_to_string(sshd.path("home").join(name)).ok().as_deref(), Some("theirs"), "{name}");
        }
    }
}

#[test]
fn a_targets_archive_writes_nothing_outside_the_folder_and_no_part_of_a_file() {
    let (computer, sshd) = Computer::with_target(NEW_CUDA);
    computer.write("p/a.cpp", RUNS_SHELL);
    computer.prints(&["p", "--", "seq 5000 >result"]);
    let set_tar = |command: &str| {
        let script = computer.write("bin/tar", format!("#!/bin/sh\n{command}"));
        fs::set_permissions(script, fs::Permissions::from_mode(0o755)).unwrap();
    };
    sshd.set_profile(&format!("PATH={}:$PATH", computer.path("bin").display()));
    computer.write_all("stock", &[("file", "theirs")]);
    std::os::unix::fs::symlink("..", computer.path("stock/up")).unwrap();
    let (stock, outside) = (computer.path("stock"), computer.path("downloads/outside"));
    let sends = |name: &str| format!("exec /usr/bin/tar -cPf - -C {stock:?} --transform 's,^file$,{name},' up file");

    for (number, name) in ["../outside", "a/../../outside", outside.to_str().unwrap(), "up/outside"].iter().enumerate()
    {
        set_tar(&sends(name));
        let import = computer.json(&["import", stock.to_str().unwrap(), &format!("downloads/{number}")]);
        if name.starts_with("up") {
            import.expect(0);
        } else {
            import.expect(125).finding("unsafe-name", "outside");
        }
        computer.json(&["fetch", "p", "--into", "downloads/fetched"]).expect(125).finding("target-error", "result");
        assert!(!outside.exists(), "{name}");
    }

    computer.write("downloads/fetched/result", "fetched earlier");
    set_tar("/usr/bin/tar \"$@\" | head -c 2000");
    computer.json(&["fetch", "p", "--into", "downloads/fetched"]).expect(125).finding("garbled", "archive");
    assert_eq!(computer.read("downloads/fetched/result"), "fetched earlier");
}
