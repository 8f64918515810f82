//! The runner's spill file, driven directly: only a GPU prints fast enough to fill it through a real run.

use std::process::Command;

use crate::support::build_with_runner_headers;

const MIB: u64 = 1 << 20;

#[test]
fn a_stalled_link_loses_no_frame_and_fills_no_more_than_the_cap_or_the_disk() {
    let folder = tempfile::tempdir().unwrap();
    let program = build_with_runner_headers("stalled_link.cpp", folder.path());

    for (room, largest) in [(512, 256), (20, 20), (0, 0)] {
        let output = Command::new(&program).arg(room.to_string()).current_dir(&folder).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        let report = String::from_utf8(output.stdout).unwrap();
        let numbers: Vec<u64> = report.split_whitespace().map(|number| number.parse().unwrap()).collect();
        let [added, arrived, wrong, file_bytes] = numbers[..] else { panic!("{report}") };
        assert!(added > 0);
        assert_eq!((arrived, wrong, file_bytes.div_ceil(MIB)), (added, 0, largest), "with {room} MiB of disk");
    }
}
