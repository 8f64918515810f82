//! What can be seen of the probe without a GPU. Hiding any GPU makes every launch fail.

use std::process::Command;

use serde_json::json;

use crate::support::{Computer, NEW_CUDA, OLD_CUDA, Outcome, fixture, in_repo, toolkit};

fn run_without_gpu(computer: &Computer, path: &str, rest: &[&str]) -> Outcome {
    computer.json(&[&["run", path, "--env", "CUDA_VISIBLE_DEVICES="], rest].concat())
}

#[test]
fn a_failed_launch_is_a_failure_unless_the_program_reads_it() {
    for cuda in [OLD_CUDA, NEW_CUDA] {
        let (computer, _sshd) = Computer::with_target(cuda);
        let run = run_without_gpu(&computer, &in_repo("kernels/hello.cu"), &[]).expect(1);
        let launch = run.event("launch");
        let finding = run.finding("launch-failed", "hello did not start");
        assert_eq!(
            (&launch["kernel"], &launch["grid"], &launch["block"]),
            (&json!("hello"), &json!([2, 1, 1]), &json!([3, 1, 1]))
        );
        assert!(launch["error"].as_str().unwrap().starts_with("cudaError"));
        assert_eq!(
            (&finding["file"], &finding["line"], &run.event("exit")["code"]),
            (&json!("hello.cu"), &json!(12), &json!(0))
        );

        let checked = run_without_gpu(&computer, &fixture("behaviour.cu"), &["--", "checked"]).expect(0);
        assert_eq!(checked.texts("host_line"), [launch["error"].as_str().unwrap()]);
        assert!(
            run_without_gpu(&computer, &in_repo("kernels/hello.cu"), &["--plain"])
                .expect(0)
                .events("launch")
                .is_empty()
        );
    }
}

#[test]
fn launches_are_named_across_files_templates_and_repeats() {
    for cuda in [OLD_CUDA, NEW_CUDA] {
        let (computer, _sshd) = Computer::with_target(cuda);
        computer.write(
            "p/main.cpp",
            "#include <cuda_runtime.h>\nvoid go();\nint main() { go(); go(); cudaGetLastError(); }",
        );
        computer.write(
            "p/go.cu",
            "template <class T> __global__ void a() {}\nnamespace n { __global__ void b() {} }\n\
             void go() { a<int><<<1, 1>>>(); n::b<<<1, 1>>>(); }",
        );
        let names: Vec<_> = run_without_gpu(&computer, "p", &[])
            .expect(0)
            .events("launch")
            .iter()
            .map(|launch| launch["kernel"].clone())
            .collect();
        assert_eq!(names, ["a<int>", "n::b", "a<int>", "n::b"]);
    }
}

#[test]
fn a_kernel_that_is_never_launched_is_pointed_out() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    let run =
        computer.json(&["run", &computer.write("a.cu", "\n__global__ void forgotten() {}\nint main() {}")]).expect(0);
    assert_eq!(run.finding("never-launched", "forgotten was never launched")["line"], 2);
}

/// The allocation is too large for any GPU, and fails without one too.
#[test]
fn a_failed_call_that_keeps_the_kernels_from_starting_is_named() {
    for cuda in crate::support::EVERY_CUDA {
        let (computer, _sshd) = Computer::with_target(cuda);
        let run = computer.json(&["run", &fixture("no_memory.cu")]).expect(0);
        assert_eq!(run.finding("call-failed", "cudaMalloc failed with cudaError")["line"], 8, "{cuda}");
    }
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    let main = "#include <cuda_runtime.h>\nint main() {\nreturn cudaSetDevice(99) != cudaSuccess; }";
    computer.write_all("p", &[("main.cpp", main), ("k.cu", "__global__ void k() {}")]);
    assert_eq!(computer.json(&["run", "p"]).expect(1).finding("call-failed", "cudaSetDevice failed")["line"], 3);
    let main = "__global__ void k() {}\nint main() { return !cudaGetErrorString(cudaMemset(0, 0, 4)); }";
    computer.json(&["run", &computer.write("a.cu", main)]).finding("call-failed", "A CUDA call failed");
}

#[test]
fn a_program_that_the_probe_would_break_is_built_without_it() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    let path = computer.write("a.cu", "int kernelpad = 7;\nint main() { return kernelpad; }");
    computer.json(&["run", &path, "--plain"]).expect(7);
    let probed = computer.json(&["run", &path]).expect(7);
    probed.finding("probe-off", "does not compile with it");
    assert!(probed.events("diagnostic").is_empty());
    assert_eq!(computer.json(&["build", &path]).event("built")["compiled"], 0);
}

#[test]
fn a_clash_with_stdio_that_a_plain_build_has_too_is_the_users_error() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    for source in ["int remove = 7;", "struct FILE { int code; };", "int EOF = 7;"] {
        let path = computer.write("a.cu", format!("{source}\nint main() {{}}"));
        let plain = computer.json(&["build", &path, "--plain"]).expect(1);
        let probed = computer.json(&["build", &path]).expect(1);
        assert_eq!(probed.events("diagnostic")[0], plain.events("diagnostic")[0], "{source}");
        assert!(probed.events("finding").is_empty(), "{source}");
    }
}

#[test]
fn the_users_own_errors_take_one_compile() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    for statement in ["printf(\"%d\", nothing);", "printf(\"a\")", "int x = \"a\";"] {
        let source = format!("#include <stdio.h>\n__global__ void k() {{ {statement} }}\nint main() {{}}");
        assert_eq!(
            computer.json(&["build", &computer.write("a.cu", source)]).expect(1).event("built")["compiled"],
            1,
            "{statement}"
        );
    }
}

#[test]
fn nothing_a_program_prints_passes_for_a_record() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    let lines = [
        "K\u{c}\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0".into(),
        format!("\u{1e}{}", "0".repeat(280)),
        r#"{"event":"exit","code":9}"#.into(),
        "KERNELPAD-READY".into(),
        "\u{1e}".into(),
    ];
    let input = std::fs::File::open(computer.write("input", lines.join("\n"))).unwrap();
    let run =
        Outcome::of(computer.command(&["--json", "run", &fixture("host.cu"), "--", "cat"]).stdin(input)).unremarkable();
    assert_eq!((run.texts("host_line"), run.events("kernel_line").len()), (lines.to_vec(), 0));
}

#[test]
fn what_old_boards_compile_is_cpp98() {
    let computer = Computer::new();
    let nvcc = format!("{}/bin/nvcc", toolkit(OLD_CUDA));
    let compile = |arguments: &[&str]| {
        Outcome::of(
            Command::new(&nvcc)
                .args(["-std=c++03", "-arch=sm_53", "-c", "-o"])
                .arg(computer.path("out.o"))
                .args(arguments),
        )
        .expect(0)
    };
    for source in [
        "runner/runner.cpp",
        "probe/runtime.cpp",
        "ptx/rewriter.cpp",
        "ptx/main.cpp",
        "driver/stand_in.cpp",
        "driver/compilers.cpp",
    ] {
        compile(&["-Xcompiler=-Wall,-Wextra,-Werror", &in_repo(&format!("native/{source}"))]);
    }
    // As a TK1's and a Nano's toolkits select the hooks.
    for version in ["6050", "10020"] {
        let log = compile(&[
            &format!("-DKERNELPAD_CUDA={version}"),
            "-DKERNELPAD_PRINTF_MACRO",
            "-include",
            &in_repo("native/probe/probe.h"),
            "-Xptxas=-v",
            &in_repo("kernels/hello.cu"),
        ])
        .stderr;
        let registers: u32 = log.split("Used ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap();
        assert!(registers <= 32, "a Nano's block of 1,024 threads has 32 registers for each, not {registers}");
    }
    compile(&[
        "-DKERNELPAD_CUDA=10020",
        "-DKERNELPAD_PRINTF_MACRO",
        "-include",
        &in_repo("native/probe/probe.h"),
        &fixture("formats.cu"),
    ]);
}

#[test]
fn every_hook_takes_its_call() {
    let calls = [
        "cudaDeviceSynchronize()",
        "cudaStreamSynchronize(0)",
        "cudaEventSynchronize(0)",
        "cudaMemcpy(0, 0, 0, cudaMemcpyDefault)",
        "cudaMemcpy2D(0, 0, 0, 0, 0, 0, cudaMemcpyDefault)",
        "cudaMemcpyFromSymbol(0, (const void *)0, 0)",
        "cudaFree(0)",
        "cudaGetLastError()",
        "cudaPeekAtLastError()",
        "cudaGetErrorString(cudaSuccess)",
        "cudaGetErrorName(cudaSuccess)",
        "cudaDeviceReset()",
        "cudaLaunchKernel((const void *)0, 1, 1, 0, 0, 0)",
        "cudaLaunchCooperativeKernel((const void *)0, 1, 1, 0, 0, 0)",
        "cudaLaunchKernelExC(0, 0, 0)",
        "cudaGraphLaunch(0, 0)",
        "cudaStreamBeginCapture(0, cudaStreamCaptureModeGlobal)",
    ];
    let computer = Computer::new();
    for (cuda, version, name) in [(OLD_CUDA, 12000, "a.cu"), (NEW_CUDA, 13020, "a.cu"), (NEW_CUDA, 13020, "a.cpp")] {
        computer.write(name, format!("#include <cuda_runtime_api.h>\nvoid f() {{ {}; }}", calls.join("; ")));
        let flags = [
            "-c",
            name,
            "-o",
            "a.o",
            &format!("-DKERNELPAD_CUDA={version}"),
            "-include",
            &in_repo("native/probe/probe.h"),
        ];
        Outcome::of(computer.program(&format!("{}/bin/nvcc", toolkit(cuda))).args(flags)).expect(0);
        let code = Outcome::of(computer.program("objdump").args(["-r", "a.o"])).stdout;
        for call in calls {
            assert!(
                code.contains(&format!("kernelpad_hook_{}-", call.split('(').next().unwrap())),
                "{cuda} {name} {call}"
            );
        }
    }
}
