use std::thread;

use super::*;
use crate::host::Local;

fn multiplexer() -> Multiplexer {
    Multiplexer::start(Local.open().unwrap(), None).unwrap()
}

fn start(host: &Multiplexer, script: &'static str) -> Shell {
    Shell::start(host, &Script::new(script), &Cancel::default()).unwrap()
}

fn all_output(shell: &mut Shell) -> Vec<u8> {
    std::iter::from_fn(|| shell.next_bytes().unwrap()).flatten().collect()
}

#[test]
fn shells_side_by_side_each_get_their_own_bytes_back() {
    let host = multiplexer();
    thread::scope(|scope| {
        for seed in 0..4 {
            let mut shell = start(&host, "cat; echo finished >&2");
            let mut sent = vec![0; 3 << 20];
            fastrand::Rng::with_seed(seed).fill(&mut sent);
            let input = shell.take_input().unwrap();
            let pieces: Vec<_> = sent.chunks(50_001).map(<[u8]>::to_vec).collect();
            scope.spawn(move || pieces.into_iter().for_each(|piece| input.send(piece, &Cancel::default()).unwrap()));
            scope.spawn(move || {
                assert!(all_output(&mut shell) == sent);
                assert!(shell.complained_of("finished"));
            });
        }
    });
}

#[test]
fn a_shell_that_is_stuck_in_either_direction_holds_up_no_other() {
    let host = multiplexer();
    let _never_read = start(&host, "head -c 20000000 /dev/zero");
    let mut never_reads = start(&host, "head -c 20000000 /dev/zero");
    let input = never_reads.take_input().unwrap();
    for _ in 0..12 {
        input.send(vec![0; 64 << 10], &Cancel::default()).unwrap();
    }
    for _ in 0..20 {
        assert_eq!(start(&host, "echo here").lines(None).unwrap(), ["here"]);
    }
    assert_eq!(all_output(&mut never_reads).len(), 20_000_000);
}

#[test]
fn a_script_that_ends_its_process_group_ends_only_itself() {
    let host = multiplexer();
    assert_eq!(start(&host, "echo before; kill 0; echo after").lines(None).unwrap(), ["before"]);
    let descriptors = start(&host, "ls /proc/$$/fd/[0-7] | wc -l").lines(None).unwrap();
    assert_eq!(descriptors, ["3"], "a script inherits none of the multiplexer's pipes");
    assert!(host.is_alive());
}

#[test]
fn bulk_output_comes_whole_and_in_pieces_that_suit_the_link() {
    let host = multiplexer();
    let script = Script::new("seq 1500000");
    let mut shell = Shell::start_bulk(&host, &script, &Cancel::default()).unwrap();
    let expected: String = (1..=1_500_000).map(|number| format!("{number}\n")).collect();
    assert!(all_output(&mut shell) == expected.as_bytes());

    let next = |size, milliseconds| next_bulk_size(size, Duration::from_millis(milliseconds));
    assert_eq!([next(1 << 20, 0), next(1 << 20, 200), next(1 << 20, 10_000)], [4 << 20, 512 << 10, 64 << 10]);
}
