//! The runner's text for a printf call, driven directly: only a GPU makes records in a real run.

use std::process::Command;

use crate::support::{Outcome, build_with_runner_headers};

#[test]
fn whole_numbers_read_as_the_c_library_prints_them() {
    let folder = tempfile::tempdir().unwrap();
    let program = build_with_runner_headers("record_text.cpp", folder.path());

    let mut values = vec![0, 1, -1, 9, 10, -10, 1_000_000_000, i32::MAX, i32::MIN];
    let mut random = fastrand::Rng::with_seed(1);
    values.extend((0..500).map(|_| random.i32(..) >> random.u32(..32)));
    for format in ["%d", "%u", "a %d%% b %u", "<%u>%3d", "%i", "%+d", "%5u", "%.0d", "%hd", "%hu", "%x"] {
        let printed = Outcome::of(Command::new(&program).arg(format).args(values.iter().map(i32::to_string))).expect(0);
        assert_eq!(printed.stdout.lines().count(), values.len());
        for line in printed.stdout.lines() {
            let (made, expected) = line.split_once('|').unwrap();
            assert_eq!(made, expected, "for {format}");
        }
    }
}
