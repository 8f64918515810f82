//! `kernelpad ls`, `get` and `put`. The target is this computer, so `diff` can compare both ends.

mod failing;

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use crate::support::{Computer, NEW_CUDA, Outcome, Proxy, Sshd};

const ODD_NAMES: [&[u8]; 12] = [
    b"two words",
    b"line\nend",
    b"ends in one\n",
    b"-rf",
    b"caf\xe9",
    b"\xf4\x8f\xba\x80 held like a raw byte",
    b"\x1b[2J\xc2\x9b\r",
    b"it's $(touch run) `x` *",
    b"back\\slash\\n",
    b"CON: a?.",
    b".hidden",
    &[b'l'; 200],
];

fn write_odd_files(folder: &Path) {
    for name in ODD_NAMES {
        let inner = folder.join("folders").join(OsStr::from_bytes(name));
        fs::create_dir_all(&inner).unwrap();
        fs::write(inner.join(OsStr::from_bytes(name)), name).unwrap();
        fs::write(folder.join(OsStr::from_bytes(name)), name).unwrap();
    }
    fs::create_dir(folder.join("empty folder")).unwrap();
    fs::write(folder.join("empty file"), "").unwrap();
    let mut large = vec![0; 3_000_001];
    fastrand::Rng::with_seed(1).fill(&mut large);
    fs::write(folder.join("program"), large).unwrap();
    fs::set_permissions(folder.join("program"), fs::Permissions::from_mode(0o700)).unwrap();
}

#[track_caller]
fn assert_same(one: &Path, other: &Path) {
    Outcome::of(Command::new("diff").arg("-r").args([one, other])).expect(0);
}

fn names_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().to_string_lossy().into_owned()).collect();
    names.sort();
    names
}

/// `home` is the target's home folder, and `kernelpad` gives a command that has chosen the target.
fn check_there_and_back(computer: &Computer, home: &Path, kernelpad: &dyn Fn(&str) -> Command) {
    let sent = computer.path("sent");
    write_odd_files(&sent);
    let put = Outcome::of(kernelpad("put").args(["--json", "sent", "there"])).unremarkable();
    assert_eq!(put.events("file").len(), 2 * ODD_NAMES.len() + 2);
    assert_same(&sent, &home.join("there"));
    let got = Outcome::of(kernelpad("get").args(["--json", "~/there", "back"])).unremarkable();
    assert_eq!(got.events("file").len(), 2 * ODD_NAMES.len() + 2);
    assert_same(&sent, &computer.path("back"));
    assert_eq!(computer.path("back/program").metadata().unwrap().permissions().mode() & 0o777, 0o700);

    let listed = Outcome::of(kernelpad("ls").args(["--json", "there"])).expect(0);
    let mut names: Vec<_> =
        listed.events("file").iter().map(|file| file["name"].as_str().unwrap().to_owned()).collect();
    names.sort();
    assert_eq!(names, names_in(&sent));
    assert!(listed.stdout.contains(r#""name_bytes":"Y2Fm6Q==""#));
    let text = Outcome::of(kernelpad("ls").arg("there")).expect(0).stdout;
    assert_eq!(text.lines().count(), names.len());
    assert!(text.contains("3,000,001  program\n") && text.contains(r"caf\xe9") && text.contains(" folders/\n"));
    for printed in [text, listed.stdout] {
        assert!(!printed.contains(|letter: char| letter.is_control() && letter != '\n'), "{printed:?}");
    }

    // Each name on the command line too.
    fs::create_dir(computer.path("singly")).unwrap();
    fs::create_dir(home.join("singly there")).unwrap();
    for name in ODD_NAMES.map(OsStr::from_bytes) {
        Outcome::of(kernelpad("put").arg(sent.join(name)).arg("singly there")).expect(0);
        Outcome::of(kernelpad("get").arg(Path::new("singly there").join(name)).arg("singly")).expect(0);
        assert_eq!(fs::read(computer.path("singly").join(name)).unwrap(), name.as_bytes());
    }
    assert_eq!(names_in(&computer.path("singly")).len(), ODD_NAMES.len());
    assert_same(&computer.path("singly"), &home.join("singly there"));
}

#[test]
fn any_name_goes_there_and_back_with_the_built_in_client() {
    let (computer, sshd) = Computer::with_target(NEW_CUDA);
    check_there_and_back(&computer, &sshd.path("home"), &|command| computer.command(&[command]));
}

#[test]
fn any_name_goes_there_and_back_through_ssh() {
    let computer = Computer::new();
    let sshd = Sshd::start();
    computer.write(".ssh/known_hosts", "");
    // It has no toolkit, and needs none.
    computer.add_target(&sshd, &sshd.address(), &["--key", &sshd.client_key(), "--system-ssh"]);
    check_there_and_back(&computer, &sshd.path("home"), &|command| computer.command(&[command]));
}

#[test]
fn any_name_goes_there_and_back_on_the_built_in_targets() {
    for target in ["local", "preview", "wsl"] {
        let computer = Computer::new();
        computer.write_program("bin/wsl.exe", "shift; exec \"$@\"");
        let path = format!(
            "{}:{}/bin:{}",
            computer.path("bin").display(),
            crate::support::toolkit(NEW_CUDA),
            std::env::var("PATH").unwrap()
        );
        check_there_and_back(&computer, &computer.path(""), &|command| {
            let mut command = computer.command(&[command, "--target", target]);
            command.env("PATH", &path);
            command
        });
    }
}

#[test]
fn a_copy_lands_where_cp_would_put_it() {
    let (computer, sshd) = Computer::with_target(NEW_CUDA);
    let steps: [(&[&str], &str); 9] = [
        (&["one/file"], "new"),
        (&["one/file"], "old"),
        (&["one"], "old"),
        (&["one"], "fresh"),
        (&["one/file"], "old/link"),
        (&["one/."], "old/one"),
        (&["one/deep/./"], "fresh"),
        (&["one/."], "contents"),
        (&["one/link", "one/deep/er"], "old/one/deep"),
    ];
    let prepare = |folder: &Path| {
        fs::create_dir_all(folder.join("old/one/deep")).unwrap();
        for name in ["old/kept", "old/linked", "old/one/file", "old/one/deep/kept", "old/one/deep/.replaced"] {
            fs::write(folder.join(name), "old").unwrap();
        }
        symlink("linked", folder.join("old/link")).unwrap();
    };
    computer.write_all("one", &[("file", "new"), ("deep/.replaced", "new"), ("deep/er/added", "new")]);
    symlink("file", computer.path("one/link")).unwrap();
    let folders = [computer.path("by cp"), computer.path("by get"), sshd.path("home/by put")];
    folders.iter().for_each(|folder| prepare(folder));
    for (from, to) in steps {
        let whole_paths = from.iter().map(|name| computer.path(name));
        Outcome::of(computer.program("cp").arg("-rL").args(from).arg(folders[0].join(to))).expect(0);
        Outcome::of(computer.command(&["get"]).args(whole_paths).arg(folders[1].join(to))).expect(0);
        Outcome::of(computer.command(&["put"]).args(from).arg(folders[2].join(to))).expect(0);
        assert_same(&folders[0], &folders[1]);
        assert_same(&folders[0], &folders[2]);
    }
}

#[test]
fn the_files_that_a_folder_replaces_keep_their_permissions_and_links() {
    let (computer, sshd) = Computer::with_target(NEW_CUDA);
    let there = sshd.path("home/data");
    write_odd_files(&there);
    write_odd_files(&computer.path("data"));
    let private = ODD_NAMES.map(|name| there.join(OsStr::from_bytes(name)));
    for path in &private {
        fs::set_permissions(path, fs::Permissions::from_mode(0o600)).unwrap();
    }
    fs::write(sshd.path("home/linked"), "old").unwrap();
    symlink("../linked", there.join("link")).unwrap();
    computer.write("data/link", "new");

    computer.json(&["put", "data", "."]).unremarkable();
    assert_same(&computer.path("data"), &there);
    assert!(there.join("link").is_symlink());
    for path in &private {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600, "{path:?}");
    }
}

#[test]
fn a_folder_that_is_downloaded_into_itself_is_copied_once() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    computer.write("data/file", "text");
    computer.json(&["get", computer.path("data").to_str().unwrap(), "data/copy"]).expect(0);
    assert_eq!(names_in(&computer.path("data/copy")), ["file"]);
}

#[test]
fn several_sources_are_checked_before_any_is_copied() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    computer.write_all("data", &[("a", ""), ("b", ""), ("other/a", ""), ("into/kept", "")]);
    let path = |name: &str| computer.path("data").join(name).display().to_string();
    for command in ["get", "put"] {
        computer.json(&[command, &path("a"), &path("absent"), &path("into")]).expect(2);
        computer.json(&[command, &path("a"), &path("b"), &path("into/new")]).expect(2).finding("usage", "no folder");
        computer.json(&[command, &path("a"), &path("other/a"), &path("into")]).expect(2).finding("usage", "named a");
        assert_eq!(names_in(&computer.path("data/into")), ["kept"]);
    }
    computer.json(&["get", &path("a"), "-"]).expect(2).finding("usage", "stdout");
    let refused = computer.kernelpad(&["get", &path("a"), &path("b"), "--no-clobber"]).expect(125);
    assert!(refused.stderr.contains("Choose another name"), "{}", refused.stderr);
}

#[test]
fn what_is_no_file_is_left_out_with_a_warning() {
    let (computer, sshd) = Computer::with_target(NEW_CUDA);
    computer.write("odd/file", "text");
    symlink(".", computer.path("odd/circle")).unwrap();
    symlink("nowhere", computer.path("odd/broken")).unwrap();
    Outcome::of(computer.program("mkfifo").arg("odd/pipe")).expect(0);
    let odd = computer.path("odd").display().to_string();
    computer.json(&["get", &odd, "got"]).expect(0).finding("left-out", "3 items");
    computer.json(&["put", "odd", "put"]).expect(0).finding("left-out", "3 items");
    assert_eq!([names_in(&computer.path("got")), names_in(&sshd.path("home/put"))], [["file"], ["file"]]);
    computer.json(&["get", &format!("{odd}/pipe"), "pipe"]).expect(125).finding("file-refused", "pipe");

    let listed = computer.json(&["ls", &odd]).expect(0).events("file");
    let kinds: Vec<_> =
        listed.iter().map(|file| format!("{} {}", file["kind"].as_str().unwrap(), file["link"])).collect();
    assert_eq!(kinds, ["other true", "folder true", "file false", "other false"]);
}

#[test]
fn a_path_can_start_in_the_projects_copy() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    computer.write("p/a.cpp", "#include <stdio.h>\nint main() { fputs(\"result\", fopen(\"caf\\xe9\", \"w\")); }");
    computer.json(&["put", "p/a.cpp", ".", "--project", "p"]).expect(2).finding("no-such-path", "no copy on box");
    let absolute = computer.path("p").display().to_string();
    assert_eq!(computer.json(&["ls", &absolute, "--project", "p"]).expect(0).event("file")["name"], "a.cpp");
    computer.json(&["run", "p"]).expect(0);
    let listed = computer.json(&["ls", "--project", "p"]).expect(0).events("file");
    assert_eq!([&listed[0]["name"], &listed[1]["name"]], ["a.cpp", "caf\u{fffd}"]);
    computer.json(&["fetch", "p"]).expect(0);
    assert_eq!(computer.read("p/fetched/caf%E9"), "result");
}

#[test]
fn a_terminal_shows_a_bar() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    computer.write("data", vec![0; 2_000_000]);
    let line = format!("stty cols 100; {} put data data", env!("CARGO_BIN_EXE_kernelpad"));
    let mut at_terminal = computer.program("script");
    let shown = Outcome::of(at_terminal.env("TERM", "xterm").args(["-qec", &line, "/dev/null"])).expect(0).stdout;
    assert!(shown.contains("of 2.00 MB") && shown.contains("Copied 1 file, 2.0 MB"), "{shown:?}");
    assert_eq!(computer.kernelpad(&["put", "data", "data"]).expect(0).stderr, "");
}

#[test]
fn a_large_file_survives_the_server_changing_its_keys_on_the_way() {
    let computer = Computer::new();
    let sshd = Sshd::start_with("RekeyLimit 3M", "");
    let proxy = Proxy::start(sshd.port, Duration::from_millis(20));
    computer.add_target(&sshd, &Sshd::address_at(proxy.port), &["--key", &sshd.client_key()]);
    let mut bytes = vec![0; 40_000_000];
    fastrand::Rng::with_seed(1).fill(&mut bytes);
    computer.write("sent", bytes);

    computer.json(&["put", "sent", "there"]).unremarkable();
    computer.json(&["get", "there", "back"]).unremarkable();
    assert_same(&computer.path("sent"), &computer.path("back"));
}
