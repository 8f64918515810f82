//! Each kernel allows as large a block with the probe as in a build by hand. cuobjdump reads the programs.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::support::{Computer, JETPACK_6_CUDA, NEW_CUDA, OLD_CUDA, OLDEST_CUDA, Outcome, fixture, in_repo, toolkit};

/// Nano, TX2, Xavier and Orin.
const BOARDS: [u32; 4] = [53, 62, 72, 87];
const CONFIGURATIONS: [(&str, &str); 2] = [("release", "-O2 -lineinfo"), ("debug", "-g -G")];

/// Says where the program is, for projects that have no `blocks.cu`.
const MAIN: &str = "#include <stdio.h>\nint main(int, char **arguments) { puts(arguments[0]); }\n";

/// Registers, by architecture and symbol.
type Registers = BTreeMap<(u32, String), u32>;

fn largest_block(architecture: u32, registers: u32) -> u32 {
    let in_a_block = if matches!(architecture, 53 | 62) { 32_768 } else { 65_536 };
    let fits = |threads: &u32| threads * registers.next_multiple_of(8) <= in_a_block;
    (1..=8).map(|step| step * 128).rfind(fits).unwrap()
}

fn cuobjdump(computer: &Computer, cuda: &str, option: &str, program: &str) -> String {
    // The tests' CUDA 12.0 has none of its own.
    let owner = if cuda == OLD_CUDA { JETPACK_6_CUDA } else { cuda };
    let tool = format!("{}/bin/cuobjdump", toolkit(owner));
    Outcome::of(computer.program(&tool).args([option, program])).expect(0).stdout
}

/// Only kernels have parameters in constant bank 0.
fn kernels_in(computer: &Computer, cuda: &str, program: &str) -> Registers {
    let mut kernels = Registers::new();
    let mut architecture = 0;
    let mut symbol = String::new();
    for line in cuobjdump(computer, cuda, "-res-usage", program).lines().map(str::trim) {
        if let Some(number) = line.strip_prefix("arch = sm_") {
            architecture = number.parse().unwrap();
        } else if let Some(name) = line.strip_prefix("Function ") {
            // The rest of this one's name differs from build to build.
            symbol = if name.contains("unnamed") { "unnamed" } else { name.trim_end_matches(':') }.into();
        } else if let Some(figures) = line.strip_prefix("REG:")
            && figures.contains("CONSTANT[0]")
        {
            kernels.insert((architecture, symbol.clone()), figures.split(' ').next().unwrap().parse().unwrap());
        }
    }
    assert!(!kernels.is_empty(), "{program} has no kernels");
    kernels
}

/// Runs a shell command in the folder `p`, with the toolkit on its PATH.
fn run_by_hand(computer: &Computer, cuda: &str, command: &str) {
    let path = format!("{}/bin:{}", toolkit(cuda), std::env::var("PATH").unwrap());
    let mut shell = computer.program("sh");
    Outcome::of(shell.args(["-c", command]).current_dir(computer.path("p")).env("PATH", path)).expect(0);
}

fn built_by_hand(computer: &Computer, cuda: &str, arguments: &str) -> Registers {
    run_by_hand(computer, cuda, &format!("nvcc {arguments} -o ../by-hand"));
    kernels_in(computer, cuda, "by-hand")
}

/// Builds the project `p` with the probe, and returns the program's path.
fn probed_program(computer: &Computer, configuration: &str) -> String {
    let run = computer.json(&["run", "p", "--config", configuration, "--", "where"]).expect(0);
    assert!(run.events("finding").iter().all(|finding| finding["code"] == "never-launched"), "{}", run.stdout);
    assert!(run.events("diagnostic").is_empty(), "{}", run.stdout);
    run.texts("host_line").remove(0)
}

fn built_with_probe(computer: &Computer, cuda: &str, configuration: &str) -> Registers {
    kernels_in(computer, cuda, &probed_program(computer, configuration))
}

fn kernels_that_lose_threads(plain: &Registers, probed: &Registers) -> Vec<String> {
    assert_eq!(Vec::from_iter(plain.keys()), Vec::from_iter(probed.keys()));
    let mut losers = Vec::new();
    for (key @ (architecture, symbol), &before) in plain {
        let bound = if symbol.contains("bounded") { 256 } else { 1024 };
        if largest_block(*architecture, probed[key]) < largest_block(*architecture, before).min(bound) {
            losers.push(format!("{symbol} on sm_{architecture}: {before} registers, then {}", probed[key]));
        }
    }
    losers
}

#[track_caller]
fn assert_blocks_as_large(plain: &Registers, probed: &Registers) {
    assert_eq!(kernels_that_lose_threads(plain, probed), [""; 0]);
}

fn gencode_flags(architectures: &[u32]) -> String {
    let flags = architectures.iter().map(|number| format!("-gencode arch=compute_{number},code=sm_{number}"));
    flags.collect::<Vec<_>>().join(" ")
}

fn write_settings(computer: &Computer, architectures: &[u32], flags: &[&str]) {
    let names: Vec<_> = architectures.iter().map(|number| format!("sm_{number}")).collect();
    computer.write("p/kernelpad.toml", format!("architectures = {names:?}\nflags = {flags:?}\n"));
}

fn write_blocks(computer: &Computer) {
    computer.write("p/blocks.cu", fs::read(fixture("blocks.cu")).unwrap());
}

fn check_one_file(cuda: &str, architectures: &[u32], flags: &[&str]) {
    let (computer, _sshd) = Computer::with_target(cuda);
    write_blocks(&computer);
    write_settings(&computer, architectures, flags);
    for (configuration, own_flags) in CONFIGURATIONS {
        let arguments = format!("{} {own_flags} {} blocks.cu", gencode_flags(architectures), flags.join(" "));
        let plain = built_by_hand(&computer, cuda, &arguments);
        let probed = built_with_probe(&computer, cuda, configuration);
        assert_blocks_as_large(&plain, &probed);
        if configuration == "debug" {
            continue;
        }
        // A heavy kernel is not squeezed for the sake of the light ones beside it.
        let heavy: Vec<_> = plain.iter().filter(|(_, registers)| **registers > 64).collect();
        assert!(!heavy.is_empty(), "no kernel is heavy: {plain:?}");
        for (key, &registers) in heavy {
            assert!(probed[key] + 8 >= registers, "{key:?} had {registers} registers, and has {}", probed[key]);
        }
    }
}

#[test]
fn every_board_keeps_its_blocks_with_cuda_11_2_and_cpp98() {
    check_one_file(OLDEST_CUDA, &BOARDS[..3], &["-std=c++03"]);
}

/// As on a Jetson that has not passed its self-test.
#[test]
fn the_printf_macro_keeps_every_boards_blocks() {
    check_one_file(OLDEST_CUDA, &BOARDS[..3], &["-std=c++03", "-DKERNELPAD_PRINTF_MACRO"]);
}

#[test]
fn every_board_keeps_its_blocks_with_cuda_12_0() {
    check_one_file(OLD_CUDA, &BOARDS, &[]);
}

#[test]
fn an_orin_keeps_its_blocks_with_jetpack_6() {
    check_one_file(JETPACK_6_CUDA, &[87], &[]);
}

#[test]
fn newer_gpus_keep_their_blocks() {
    check_one_file(NEW_CUDA, &[90, 110], &[]);
}

#[test]
fn a_users_own_register_limit_still_holds() {
    let (computer, _sshd) = Computer::with_target(OLD_CUDA);
    write_blocks(&computer);
    for (limit, relocatable) in [(48, "-rdc=false"), (24, "-rdc=true")] {
        let limit_flag = format!("-maxrregcount={limit}");
        write_settings(&computer, &[53], &[&limit_flag, relocatable]);
        let plain = built_by_hand(&computer, OLD_CUDA, &format!("-arch=sm_53 {limit_flag} {relocatable} blocks.cu"));
        let probed = built_with_probe(&computer, OLD_CUDA, "release");
        assert_blocks_as_large(&plain, &probed);
        assert!(probed.values().all(|&registers| registers <= limit), "{probed:?}");
    }
}

/// Otherwise the tests of `blocks.cu` would pass with no limits at all.
#[test]
fn the_probes_header_alone_costs_a_kernel_threads() {
    let computer = Computer::new();
    write_blocks(&computer);
    for (_, flags) in CONFIGURATIONS {
        let arguments = format!("-arch=sm_53 {flags} -c blocks.cu");
        let header =
            format!("-DKERNELPAD_CUDA=11020 -DKERNELPAD_PRINTF_MACRO -include {}", in_repo("native/probe/probe.h"));
        let plain = built_by_hand(&computer, OLDEST_CUDA, &arguments);
        let probed = built_by_hand(&computer, OLDEST_CUDA, &format!("{arguments} {header}"));
        assert!(!kernels_that_lose_threads(&plain, &probed).is_empty(), "{flags}");
    }
}

const CALLERS: &str = r#"#include <stdio.h>
__device__ void say(int value);
__device__ void sayAmongHeavy(int value);
__device__ void heavy(volatile float *values);
__global__ void light() { say(1); }
__global__ void __launch_bounds__(256, 6) bounded() { say(2); printf("%d\n", threadIdx.x); }
__global__ void besideHeavy() { sayAmongHeavy(3); }
__global__ void callsHeavy(float *values) { heavy(values); }
// With the probe, ptxas gives this one more registers of its own than a full block has.
__global__ void printsAndCallsHeavy(volatile float *values)
{
    float held[44];
#pragma unroll
    for (int i = 0; i < 44; i++) held[i] = values[i];
    printf("%d %f %d\n", 1, held[0], threadIdx.x);
#pragma unroll
    for (int i = 0; i < 44; i++) values[i] = held[i];
    heavy(values);
}
"#;
const LIGHT: &str = r#"#include <stdio.h>
__device__ void say(int value) { printf("%s %d %d %f\n", "value", value, threadIdx.x, 0.5); }
"#;
const HEAVY: &str = r#"#include <stdio.h>
__device__ void sayAmongHeavy(int value) { printf("%d\n", value); }
__device__ void heavy(volatile float *values)
{
    float held[90];
#pragma unroll
    for (int i = 0; i < 90; i++) held[i] = values[i];
    __syncthreads();
#pragma unroll
    for (int i = 0; i < 90; i++) values[89 - i] = held[i];
}
"#;

fn check_several_files(cuda: &str, architectures: &[u32]) -> Registers {
    let (computer, _sshd) = Computer::with_target(cuda);
    computer.write_all("p", &[("main.cpp", MAIN), ("callers.cu", CALLERS), ("light.cu", LIGHT), ("heavy.cu", HEAVY)]);
    write_settings(&computer, architectures, &[]);
    for (configuration, flags) in CONFIGURATIONS {
        let arguments = format!("{} {flags} -rdc=true main.cpp *.cu", gencode_flags(architectures));
        assert_blocks_as_large(
            &built_by_hand(&computer, cuda, &arguments),
            &built_with_probe(&computer, cuda, configuration),
        );
    }
    built_with_probe(&computer, cuda, "release")
}

#[test]
fn a_printf_in_another_files_function_costs_no_threads() {
    // With CUDA 13.2 the probe's own functions need a limit of 64, which the heavy function beside them shares.
    for (cuda, architecture, at_least) in [(OLDEST_CUDA, 53, 90), (JETPACK_6_CUDA, 87, 90), (NEW_CUDA, 110, 64)] {
        let probed = check_several_files(cuda, &[architecture]);
        let registers = probed[&(architecture, "_Z10callsHeavyPf".into())];
        assert!(registers >= at_least, "a heavy function was squeezed: {probed:?}");
    }
}

#[test]
fn functions_are_fitted_without_cuobjdump_too() {
    check_several_files(OLD_CUDA, &[62, 72]);
}

#[test]
fn cmake_make_and_a_command_keep_their_blocks() {
    let (computer, _sshd) = Computer::with_target(OLD_CUDA);
    write_blocks(&computer);
    let plain = built_by_hand(&computer, OLD_CUDA, "-arch=sm_53 blocks.cu");
    let cmake = "cmake_minimum_required(VERSION 3.18)\nproject(p CUDA)\nadd_executable(app blocks.cu)\n\
                 set_target_properties(app PROPERTIES CUDA_ARCHITECTURES 53)\n";
    for (name, text) in [
        ("CMakeLists.txt", cmake),
        ("Makefile", "app: blocks.o\n\tnvcc $< -o $@\nblocks.o: blocks.cu\n\tnvcc -arch sm_53 -MMD -c $<\n"),
        ("kernelpad.toml", "command = \"nvcc -arch=sm_53 --keep --threads 2 blocks.cu -o app\"\n"),
    ] {
        let path = computer.write(&format!("p/{name}"), text);
        let probed = built_with_probe(&computer, OLD_CUDA, "release");
        assert_blocks_as_large(&plain, &probed);
        assert!(probed.values().any(|&registers| registers > 64), "with {name}, no plain build was compared");
        fs::remove_file(path).unwrap();
    }
}

/// ptxas takes the part of the driver, which compiles a program's PTX when no cubin suits the GPU.
#[test]
fn ptx_that_the_driver_compiles_keeps_its_blocks() {
    let (computer, sshd) = Computer::with_target(JETPACK_6_CUDA);
    let nvidia_smi = computer.write("bin/nvidia-smi", "#!/bin/sh\necho 'Orin, 8.7'");
    fs::set_permissions(nvidia_smi, fs::Permissions::from_mode(0o755)).unwrap();
    sshd.set_profile(&format!("PATH={}:$PATH", computer.path("bin").display()));
    write_blocks(&computer);
    let compiled_for_orin = |program: &str| {
        let listing = cuobjdump(&computer, JETPACK_6_CUDA, "-ptx", program);
        computer.write("embedded.ptx", &listing[listing.find("\n.version").unwrap()..]);
        built_by_hand(&computer, JETPACK_6_CUDA, "-arch=sm_87 -fatbin ../embedded.ptx")
    };
    for flags in ["-gencode arch=compute_53,code=compute_53", "-arch=sm_70 -G"] {
        let command = format!("nvcc {flags} blocks.cu -o app");
        run_by_hand(&computer, JETPACK_6_CUDA, &format!("{command} && mv app ../plain"));
        computer.write("p/kernelpad.toml", format!("command = {command:?}\n"));
        let program = probed_program(&computer, "release");
        assert_blocks_as_large(&compiled_for_orin("plain"), &compiled_for_orin(&program));
        // Of the 15 kernels, one does not print and one has __launch_bounds__.
        assert_eq!(computer.read("embedded.ptx").matches(".maxnreg 64").count(), 13, "{flags}");
    }
}

/// The host compiler, which notes each time that it preprocesses the project for the GPU.
fn write_watched_compiler(computer: &Computer) -> String {
    let notes = computer.path("preprocessed");
    let script = format!(
        "#!/bin/sh\ncase $* in *-D__CUDA_ARCH__=*' -E '*watched.cu*) echo >>{} ;; esac\nexec g++ \"$@\"\n",
        notes.display()
    );
    let path = computer.write("bin/g++", script);
    fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
    path
}

#[test]
fn only_the_printf_macro_compiles_twice_and_only_near_the_limit() {
    let (computer, _sshd) = Computer::with_target(OLD_CUDA);
    let compiler = write_watched_compiler(&computer);
    let with_macro = ["KERNELPAD_PRINTF_MACRO"];
    for (source, configuration, defines, compiles) in [
        (in_repo("kernels/hello.cu"), "release", &with_macro[..], 1),
        (in_repo("kernels/hello.cu"), "debug", &with_macro, 1),
        (fixture("blocks.cu"), "release", &with_macro, 2),
        (fixture("blocks.cu"), "release", &[], 1),
    ] {
        computer.write(
            "p/kernelpad.toml",
            format!("host_compiler = {compiler:?}\narchitectures = [\"sm_53\", \"sm_87\"]\ndefines = {defines:?}\n"),
        );
        computer.write("preprocessed", "");
        computer.write("p/watched.cu", fs::read(&source).unwrap());
        computer.json(&["build", "p", "--config", configuration]).unremarkable();
        assert_eq!(computer.read("preprocessed").lines().count(), compiles * 2, "{source} {configuration}");
    }
}

#[test]
fn ptxas_says_only_what_it_was_asked_to() {
    let (computer, _sshd) = Computer::with_target(OLD_CUDA);
    write_blocks(&computer);
    for (flags, reports) in [(&[][..], 0), (&["-Xptxas=-v"], 15)] {
        write_settings(&computer, &[53], flags);
        let build = computer.json(&["build", "p"]).unremarkable();
        assert_eq!(build.texts("build_log").concat().matches(": Used ").count(), reports);
    }
}
