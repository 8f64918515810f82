//! Kernel output of programs that a named run's command starts.

use crate::support::Computer;

const LAST_LINE: &str = "Hello from block 1, thread 2";

#[test]
#[ignore = "needs a GPU"]
fn each_program_that_a_script_starts_prints_by_thread() {
    let computer = Computer::with_gpu();
    computer.kernelpad(&["new", "p"]).expect(0);
    computer.write("p/kernelpad.toml", "[run.twice]\ncommand = 'main && \"$KERNELPAD_PROGRAM\"'\n");
    let run = computer.json(&["run", "p", "--run", "twice"]).unremarkable();
    let lines = run.events("kernel_line");
    let launches: Vec<_> = lines.iter().filter(|line| line["text"] == LAST_LINE).map(|line| &line["launch"]).collect();
    assert_eq!(launches, [1, 2]);
}

#[test]
#[ignore = "needs a GPU"]
fn a_program_whose_output_is_read_prints_to_its_reader_and_by_thread() {
    let computer = Computer::with_gpu();
    computer.kernelpad(&["new", "p"]).expect(0);
    computer.write("p/kernelpad.toml", "[run.piped]\ncommand = 'main | sort'\n");
    let tagged = computer.json(&["run", "p", "--run", "piped", "--tagged"]).expect(0);
    tagged.finding("probe-off", "elsewhere");
    assert!(tagged.texts("host_line").contains(&LAST_LINE.into()));
    if computer.has_ring() {
        let run = computer.json(&["run", "p", "--run", "piped"]).unremarkable();
        assert_eq!(run.texts("host_line"), tagged.texts("host_line"));
        assert!(run.texts("kernel_line").contains(&LAST_LINE.into()));
    }
}

#[test]
#[ignore = "needs a GPU"]
fn ctest_sees_what_kernels_print_and_so_does_the_panel() {
    let computer = Computer::with_gpu();
    if !computer.has_ring() {
        return;
    }
    computer.kernelpad(&["new", "p"]).expect(0);
    let lists = format!(
        "cmake_minimum_required(VERSION 3.10)\nproject(p CUDA)\nenable_testing()\nadd_executable(hello main.cu)\n\
         add_test(greets hello)\nset_tests_properties(greets PROPERTIES PASS_REGULAR_EXPRESSION \"{LAST_LINE}\")\n"
    );
    computer.write_all("p", &[("CMakeLists.txt", &lists), ("kernelpad.toml", "[run.tests]\ncommand = 'ctest'\n")]);
    let run = computer.json(&["run", "p", "--run", "tests"]).expect(0);
    assert!(run.texts("kernel_line").contains(&LAST_LINE.into()));
}
