//! A transfer that fails or is stopped leaves what was there, and nothing else.

use std::fs;
use std::path::Path;
use std::time::Duration;

use super::names_in;
use crate::support::{Computer, Live, NEW_CUDA, Proxy, Sshd, wait_for_state};

/// Far more than could even be read before the test gives up. The file is sparse.
const HUGE: u64 = 1 << 40;

fn has_part(folder: &Path) -> bool {
    let has_begun = |name: &String| folder.join(name).join("item").metadata().is_ok_and(|part| part.len() > 0);
    names_in(folder).iter().any(has_begun)
}

#[test]
fn a_stopped_or_cut_transfer_leaves_the_old_file() {
    let computer = Computer::new();
    let sshd = Sshd::start();
    let proxy = Proxy::start(sshd.port, Duration::ZERO);
    computer.add_target(&sshd, &Sshd::address_at(proxy.port), &["--key", &sshd.client_key()]);
    let huge = computer.write("huge", "");
    fs::File::create(&huge).unwrap().set_len(HUGE).unwrap();
    let old = computer.write("into/file", "old");
    let folder = computer.path("into");

    for command in ["get", "put"] {
        for is_cut in [false, true] {
            let mut transfer = Live::start(&mut computer.command(&["--json", command, &huge, &old]));
            transfer.wait_until("a part has arrived", || has_part(&folder));
            assert_eq!(computer.read("into/file"), "old");
            if is_cut {
                proxy.cut();
                transfer.finish().expect(125).finding("link-lost", "");
            } else {
                transfer.signal("INT");
                transfer.finish().expect(130);
            }
            wait_for_state("the part has gone", || names_in(&folder), |names| *names == ["file"]);
            assert_eq!(computer.read("into/file"), "old");
        }
    }
}

#[test]
fn a_full_disk_ends_an_upload_at_once() {
    if !Sshd::can_mount() {
        return;
    }
    let computer = Computer::new();
    let sshd = Sshd::start_with("", "mkdir home/small && mount -t tmpfs -o size=1m tmpfs home/small");
    computer.add_target(&sshd, &sshd.address(), &["--key", &sshd.client_key()]);
    fs::File::create(computer.path("huge")).unwrap().set_len(HUGE).unwrap();
    computer.json(&["put", "huge", "small"]).expect(125).finding("disk-full", "small/huge");
    let left = || computer.json(&["ls", "small"]).expect(0).events("file");
    wait_for_state("the part has gone", left, Vec::is_empty);
}

#[test]
fn a_mistake_is_named_and_changes_nothing() {
    let (computer, sshd) = Computer::with_target(NEW_CUDA);
    computer.write("file", "here");
    computer.write("folder/inner", "here");
    fs::write(sshd.path("home/file"), "there").unwrap();
    let cases: [(&[&str], _, _, _); 11] = [
        (&["ls", "absent"], 2, "no-such-path", "home/absent"),
        (&["get", "absent", "file"], 2, "no-such-path", "home/absent"),
        (&["put", "absent", "file"], 2, "usage", "absent"),
        (&["get", "file", "absent/"], 2, "usage", "no folder absent/"),
        (&["put", "file", "absent/"], 2, "usage", "no folder absent/"),
        (&["get", "file", "absent/file"], 125, "unwritable-file", "absent/file"),
        (&["put", "file", "absent/file"], 125, "file-refused", "No such file"),
        (&["get", "/proc/cpuinfo", "file"], 125, "file-refused", "has no size"),
        (&["put", "folder", "file"], 125, "file-refused", "A file has that name"),
        (&["get", "file", "file", "--no-clobber"], 125, "unwritable-file", "in use"),
        (&["put", "file", "file", "--no-clobber"], 125, "file-refused", "in use"),
    ];
    for (arguments, status, code, words) in cases {
        computer.json(arguments).expect(status).finding(code, words);
        assert_eq!(computer.read("file"), "here");
        assert_eq!(fs::read_to_string(sshd.path("home/file")).unwrap(), "there");
        assert_eq!(names_in(&sshd.path("home")), ["file"]);
    }
}

#[test]
fn a_file_that_changes_on_its_way_is_never_passed_off_as_whole() {
    let computer = Computer::new();
    let sshd = Sshd::start();
    let proxy = Proxy::start(sshd.port, Duration::ZERO);
    computer.add_target(&sshd, &Sshd::address_at(proxy.port), &["--key", &sshd.client_key()]);
    let file = fs::File::create(sshd.path("home/log")).unwrap();
    fs::create_dir(computer.path("into")).unwrap();
    let download_while_it_becomes = |bytes| {
        file.set_len(20_000_000).unwrap();
        proxy.limit_downloads(100_000);
        let mut transfer = Live::start(&mut computer.command(&["--json", "get", "log", "into"]));
        transfer.wait_until("a part has arrived", || has_part(&computer.path("into")));
        file.set_len(bytes).unwrap();
        proxy.limit_downloads(usize::MAX);
        transfer.finish()
    };
    download_while_it_becomes(1000).expect(125).finding("target-error", "shrank");
    assert_eq!(names_in(&computer.path("into")), [""; 0]);
    download_while_it_becomes(21_000_000).expect(0).finding("changed-while-read", "log");
    assert_eq!(computer.path("into/log").metadata().unwrap().len(), 20_000_000);
}

#[test]
fn a_folder_that_cannot_replace_everything_replaces_nothing() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    computer.write_all("new/data", &[("a/file", "new"), ("b", "new"), ("z/clash", "new")]);
    computer.write_all("old/data", &[("a/file", "old"), ("b", "old"), ("z/clash/inner", "old")]);
    let [new, old] = ["new/data", "old"].map(|name| computer.path(name).display().to_string());
    for (command, code) in [("get", "unwritable-file"), ("put", "file-refused")] {
        computer.json(&[command, &new, &old]).expect(125).finding(code, "z/clash");
        assert_eq!([computer.read("old/data/a/file"), computer.read("old/data/b")], ["old"; 2], "{command}");
        assert_eq!(names_in(&computer.path("old/data")), ["a", "b", "z"]);
    }
}

#[test]
fn an_upload_through_a_link_needs_room_only_where_that_leads() {
    if !Sshd::can_mount() {
        return;
    }
    let computer = Computer::new();
    let sshd = Sshd::start_with(
        "",
        "mkdir -p home/small home/large/folder && touch home/large/file && mount -t tmpfs -o size=1m tmpfs home/small \
        && ln -s ../large/folder ../large/file home/small",
    );
    computer.add_target(&sshd, &sshd.address(), &["--key", &sshd.client_key()]);
    for (sent, written) in [("file", "file"), ("folder", "folder/file")] {
        computer.write(written, vec![1; 2_000_000]);
        computer.json(&["put", sent, "small"]).expect(0);
        assert_eq!(sshd.path("home/large").join(written).metadata().unwrap().len(), 2_000_000);
    }
}
