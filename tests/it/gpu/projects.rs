//! Projects of every kind, with their kernels running.

use crate::preview::{assert_as_kept, kept_run, programs};
use crate::support::Computer;

/// With `KERNELPAD_RECORD` set, it keeps what the GPU printed instead.
#[test]
#[ignore = "needs a GPU"]
fn the_runs_that_the_preview_is_held_to_are_a_gpus() {
    let computer = &Computer::with_gpu();
    let programs = programs(computer);
    assert!(!programs.is_empty());
    std::thread::scope(|scope| {
        for share in programs.chunks(3) {
            scope.spawn(move || {
                for (name, path, case) in share {
                    let saved = if std::env::var_os("KERNELPAD_RECORD").is_some() {
                        kept_run(name)
                    } else {
                        format!("{name}.kprun")
                    };
                    computer.json(&["run", path, "--save", &saved, "--", case]).event("exit");
                    assert_as_kept(computer, name, &saved);
                }
            });
        }
    });
}

#[test]
#[ignore = "needs a GPU"]
fn a_kernel_in_a_cmake_library_is_debugged() {
    let computer = Computer::with_gpu();
    computer.kernelpad(&["new", "p", "--template", "cmake-library"]).expect(0);
    let session = computer
        .debug(&["p", "--no-break-main", "--break", "gpu/square.cu:11 thread 5"], &["print values[i]", "continue"]);
    assert_eq!(session.stops(), ["breakpoint square:11 [0,0,0] [5,0,0]"]);
    assert_eq!((session.values(), session.events("kernel_line").len()), (vec!["25".into()], 8));
}

#[test]
#[ignore = "needs a GPU"]
fn a_kernel_built_by_make_prints_by_thread_and_is_debugged() {
    let computer = Computer::with_gpu();
    computer.kernelpad(&["new", "p"]).expect(0);
    computer.write("p/Makefile", "hello: main.o\n\tnvcc $^ -o $@\nmain.o: main.cu\n\tnvcc -O3 -c $<\n");
    let last = computer
        .json(&["run", "p"])
        .unremarkable()
        .events("kernel_line")
        .into_iter()
        .find(|line| line["text"] == "Hello from block 1, thread 2")
        .unwrap();
    assert_eq!(format!("{} {} {}", last["block"], last["thread"], last["file"]), "[1,0,0] [2,0,0] \"main.cu\"");
    let session = computer.debug(&["p", "--no-break-main", "--break", "main.cu:6 block 1"], &[]);
    assert_eq!(session.stops(), ["breakpoint hello:6 [1,0,0] [0,0,0]"]);
}
