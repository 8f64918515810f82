use proptest::prelude::*;

use super::*;

const SERVER: &str = "nvcc /cuda/bin/nvcc\nversion release 12.6, V1\ngpu NVIDIA H200, 9.0\nnode /dev/nvidiactl\n\
    listed 0, NVIDIA H200, 580.178.04, 143771 MiB\ndriver-cuda 13.0\ng++ g++ 11.4.0\ncmake cmake version 3.22.1\n\
    make GNU Make 4.3\ncuda-gdb /cuda/bin/cuda-gdb\ndisk /home\ndisk-free 9000000\ntemporary /tmp\ngroups me video";
const BUILT: &str = "build-status 0\nrun driver 12020\nrun architecture 87";

fn lines(text: &str) -> Vec<String> {
    text.lines().map(str::to_owned).collect()
}

/// `facts` override a healthy server's, and `trial` is what the test kernel's script printed.
fn examined(facts: &str, settings: TargetSettings, trial: &str) -> Vec<Check> {
    let facts = lines(&format!("{facts}\n{SERVER}"));
    let target = TargetFacts::new(&facts, settings);
    let mut checks = target.checks();
    if let Some(kernel) = target.test_kernel() {
        checks.extend(kernel.checks(&lines(trial)));
    }
    checks
}

#[track_caller]
fn check(facts: &str, trial: &str, expected: &str) {
    let checks = examined(facts, TargetSettings::default(), trial);
    let findings = checks.iter().filter_map(|check| check.finding.as_ref());
    let said: Vec<_> = findings
        .map(|Finding { severity, code, message, fix, .. }| format!("{} {code}: {message} {fix}", severity.name()))
        .collect();
    assert!(said.len() == 1 && expected.split('…').all(|part| said[0].contains(part)), "{facts}: {said:#?}");
}

#[test]
fn each_fault_of_a_target_gets_one_finding() {
    let passes = format!("{BUILT}\nrun checked 8\nrun wrong 0\nrun-status 0");
    assert_eq!(tally(&examined("", TargetSettings::default(), &passes)), "no problems");
    for (facts, expected) in [
        ("driver-cuda 11.8", "error driver-too-old…CUDA 11.8 or older"),
        ("driver-cuda 12.2", "warning driver-too-old…programs run"),
        ("driver-error Failed to initialize NVML: Driver/library version mismatch", "error driver-broken…mismatch"),
        ("release # R35 (release), REVISION: 4.1, GCID: 1", "warning driver-too-old…/usr/local/cuda-11.4"),
        ("compatible nvidia,tegra234\nl4t-package 35.4.1-20230801", "warning driver-too-old…/usr/local/cuda-11.4"),
        ("accepts sm_75 sm_80", "error unknown-architecture…to sm_80"),
        ("denied /dev/nvmap video", "error gpu-denied…`sudo usermod -a -G video $USER`"),
        ("denied /dev/nvgpu/igpu0/dbg debug", "warning debug-denied…`sudo usermod -a -G debug $USER`"),
        ("denied /dev/nvhost-dbg-gpu root", "warning debug-denied…`sudo chmod a+rw /dev/nvhost-dbg-gpu`"),
        ("cmake cmake version 2.8.12.2", "note cmake-too-old"),
        ("cuda-gdb-error libncurses.so.5: cannot open", "warning no-debugger…libncurses"),
        ("missing sha256sum", "error missing-tool…coreutils"),
        ("disk-free 12", "error disk-full…/home"),
        ("disk-free 120000", "warning disk-low"),
        ("disk-refuses files", "error folder-unwritable…remote folder"),
        ("disk-refuses programs", "error folder-forbids-programs"),
        ("unusable-temporary /absent\nsubstitute-temporary /tmp", "warning folder-unwritable…/absent…TMPDIR"),
        ("temporary-refuses programs", "warning folder-forbids-programs…TMPDIR"),
    ] {
        check(facts, &passes, expected);
    }
}

#[test]
fn a_failed_kernel_is_never_a_success() {
    check("", "build #error -- unsupported GNU version!\nbuild-status 1", "error host-compiler");
    check("", "build a\nbuild check.cu: fatal error: no header\nbuild-status 1", "error kernel-unbuilt…no header");
    for (trial, expected) in [
        ("run checked 8\nrun wrong 3\nrun-status 0", "3 results wrong"),
        ("run error cudaErrorInsufficientDriver\nrun-status 1", "CUDA 12.2 or older"),
        ("run error cudaErrorNoKernelImageForDevice\nrun-status 1", "to sm_87"),
        ("run checked 8\nrun wrong 0\nrun error cudaErrorNew\nrun step copying\nrun-status 1", "copying…cudaErrorNew"),
        ("run-status 124", "within a minute"),
        ("run checked 8\nrun wrong 0\nrun-status 139", "status 139"),
        ("run-status 0", "status 0"),
    ] {
        check("", &format!("{BUILT}\n{trial}"), &format!("error kernel-failed…{expected}"));
    }
}

#[test]
fn an_account_outside_video_is_warned_unless_the_gpu_is_open_to_it() {
    let groups = |facts: &str| {
        let facts = lines(&format!("release # R32 (release), REVISION: 7.1, GCID: 1\nuser 1000\n{facts}"));
        let checks = TargetFacts::new(&facts, TargetSettings::default()).checks();
        checks.iter().find(|check| check.name == "Groups").map(Check::severity)
    };
    assert_eq!(groups("groups me"), Some(Some(Severity::Warning)));
    assert_eq!(groups("groups me video"), Some(None));
    assert_eq!(groups("groups me\nnode /dev/nvhost-gpu"), Some(None));
    assert_eq!(groups("groups me\ndenied /dev/nvhost-gpu video"), None);
}

#[test]
fn what_sudo_opens_is_no_fault() {
    let settings = TargetSettings { runs_as_root: true, debugs_as_root: true, ..TargetSettings::default() };
    let checks = examined("denied /dev/nvmap video\ndenied /dev/nvhost-dbg-gpu root", settings, BUILT);
    assert_eq!(tally(&checks), "no problems");
    assert_eq!(checks.last().unwrap().value, "built, but not run: the doctor does not use sudo");
}

proptest! {
    #![proptest_config(crate::seeded())]
    #[test]
    fn whatever_a_target_says_each_finding_has_a_fix(
        facts in "((release # R|l4t-package |listed |denied |driver-cuda |toolkit |cmake |disk-free |version release )\
                  (, REVISION: |[0-9]{1,25}|[., ]|\\PC){0,8}\n){0,6}",
        trial in "(build-status 0\n)?\
                  (run (error|wrong|checked|driver|name) (cudaErrorStubLibrary|[0-9]{1,25}|\\PC{0,5})\n){0,4}",
    ) {
        let checks = examined(&facts, TargetSettings::default(), &trial);
        prop_assert!(checks.iter().filter_map(|check| check.finding.as_ref()).all(|finding| !finding.fix.is_empty()));
    }
}
