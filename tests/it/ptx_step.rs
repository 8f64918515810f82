//! The PTX rewriter and the driver's stand-in, as far as they can be seen without a GPU. ptxas judges the rewriter.

use std::fs::File;
use std::path::Path;

use crate::support::{Computer, EVERY_CUDA, NEW_CUDA, OLDEST_CUDA, Outcome, fixture, toolkit};

/// The rewriter as it was built on the target, for one toolkit.
struct Rewriter {
    computer: Computer,
    support: String,
    cuda: &'static str,
}

impl Rewriter {
    fn new(cuda: &'static str) -> Self {
        let (computer, _sshd) = Computer::with_target(cuda);
        let source = "#include <stdio.h>\n#include <stdlib.h>\nint main() { puts(getenv(\"KERNELPAD_PROBE\")); }\n";
        let runtime = computer.prints(&[&computer.write("a.cu", source)]);
        Self { computer, support: runtime.strip_suffix("/runtime.so").unwrap().into(), cuda }
    }

    fn tool(&self, name: &str, arguments: &[&str]) -> Outcome {
        Outcome::of(self.computer.program(&format!("{}/bin/{name}", toolkit(self.cuda))).args(arguments))
    }

    fn ptx_of(&self, source: &str, flags: &[&str]) -> String {
        self.tool("nvcc", &[&["-ptx", "-arch=sm_75", source, "-o", "made.ptx"], flags].concat()).expect(0);
        self.computer.read("made.ptx")
    }

    fn rewrite(&self, text: impl AsRef<[u8]>, arguments: &[&str]) -> Outcome {
        let input = File::open(self.computer.write("given.ptx", text)).unwrap();
        let mut program = self.computer.program(&format!("{}/kernelpad-ptx", self.support));
        Outcome::of(program.args(arguments).env("KERNELPAD_SOURCES", fixture("spellings")).stdin(input)).expect(0)
    }

    fn assemble(&self, text: &str, flags: &[&str]) -> Outcome {
        self.tool("ptxas", &[&["-arch=sm_75", &self.computer.write("probed.ptx", text)], flags].concat())
    }
}

/// The file and line that each rewritten call passes, sorted.
fn sites(probed: &str) -> Vec<String> {
    let table = probed.split_once("kernelpad_files[").unwrap().1.split(['{', '}']).nth(1).unwrap();
    let names: Vec<u8> = table.split(',').map(|byte| byte.parse().unwrap()).collect();
    let call = regex::Regex::new(r"kernelpad_print\s*,\s*\([^)]*, (\d+), (\d+), \d+\)").unwrap();
    let mut sites = Vec::new();
    for found in call.captures_iter(probed) {
        let name = names[found[1].parse::<usize>().unwrap()..].split(|&byte| byte == 0).next().unwrap();
        sites.push(format!("{}:{}", String::from_utf8_lossy(name), &found[2]));
    }
    sites.sort();
    sites
}

#[test]
fn every_toolkits_printfs_get_their_lines_and_assemble() {
    for cuda in EVERY_CUDA {
        let rewriter = Rewriter::new(cuda);
        let source = fixture("spellings/main.cu");
        let probed = rewriter.rewrite(rewriter.ptx_of(&source, &["-lineinfo"]), &[]).stdout;
        // CUDA 11.2 does not tell where a function was inlined.
        let through_library = if cuda == OLDEST_CUDA { "third_party/show.h:5" } else { "main.cu:18" };
        let mut expected = ["main.cu:5", "main.cu:11", "main.cu:17", through_library, "main.cu:20", "main.cu:22"];
        expected.sort();
        assert_eq!(sites(&probed), expected, "{cuda}");
        assert_eq!(rewriter.assemble(&probed, &[]).expect(0).stderr, "");
        assert_eq!(rewriter.rewrite(&probed, &[]).stdout, probed, "the probe is added once");

        let probed = rewriter.rewrite(rewriter.ptx_of(&source, &["-G", "-rdc=true"]), &[]).stdout;
        assert!(sites(&probed).contains(&"third_party/show.h:5".into()), "Debug inlines nothing");
        rewriter.assemble(&probed, &["-g", "-c"]).expect(0);
    }
}

const BY_HAND: &str = r#".version 6.0 .target sm_50 .address_size 64
.extern .func (.param .b32 r) vprintf (.param .b64 a, .param .b64 b);
/* call vprintf, (in, comment); { */ .global .b8 text[2] = {65, 0};
.func say() { .reg .b64 %a; .reg .b32 %r; cvta.global.u64 %a, text; call (%r), vprintf, (%a, 0); }
.visible .entry guarded() .maxnreg 128 .pragma "nounroll"; {
  .reg .b64 %a; .reg .b32 %r; .reg .pred %p;
  again: mov.u32 %r, %tid.x; setp.eq.u32 %p, %r, 0; cvta.global.u64 %a, text;
  @!%p call.uni (%r), vprintf, (%a, 0); // }
  call say;
}
.visible .entry quiet() { ret; }
"#;

#[test]
fn ptx_written_by_hand_gets_its_own_lines_and_a_limit() {
    let rewriter = Rewriter::new(NEW_CUDA);
    for text in [BY_HAND.into(), BY_HAND.replace('\n', "\r\n")] {
        let probed = rewriter.rewrite(text, &[]).stdout;
        assert_eq!(sites(&probed), ["(PTX):4", "(PTX):8"]);
        assert!(probed.lines().nth(10).unwrap().contains("quiet"), "lines keep their numbers");
        let limited = rewriter.rewrite(&probed, &["--limit", "64"]).stdout;
        assert!(limited.contains("guarded() .maxnreg 64 ") && limited.matches(".maxnreg").count() == 1);
        rewriter.assemble(&limited, &[]).expect(0);
    }
}

#[test]
fn spacing_and_comments_change_nothing() {
    let rewriter = Rewriter::new(NEW_CUDA);
    let plain = rewriter.ptx_of(&fixture("spellings/main.cu"), &["-lineinfo"]);
    let expected = sites(&rewriter.rewrite(&plain, &[]).stdout);
    let mut random = fastrand::Rng::with_seed(18);
    for _ in 0..30 {
        let mut text = String::new();
        for statement in plain.split_inclusive(";\n") {
            text += statement;
            text += random
                .choice(["", "\t\n", "// call vprintf, (a, b); }\n", "/* { \" */", "/*\n.loc 1 9 9\n*/"])
                .unwrap();
        }
        assert_eq!(sites(&rewriter.rewrite(text, &[]).stdout), expected);
    }
}

#[test]
fn damaged_text_is_never_a_failure_and_loses_nothing() {
    let rewriter = Rewriter::new(NEW_CUDA);
    let plain = rewriter.ptx_of(&fixture("spellings/main.cu"), &["-G"]).into_bytes();
    let mut random = fastrand::Rng::with_seed(18);
    let scraps =
        ["{", "}", "(", ")", ";", "\"", "/*", "\\", "\0", ":", "@", "call ", ".loc ", ".file 1 \"\\", ".entry "];
    for round in 0..300 {
        let mut text = if round % 2 == 0 { plain.clone() } else { BY_HAND.into() };
        for _ in 0..random.usize(1..6) {
            let at = random.usize(..=text.len());
            match random.u8(..8) {
                0 => text.truncate(at),
                1 => text.insert(at, random.u8(..)),
                2..5 => drop(text.drain(at..text.len().min(at + random.usize(..40)))),
                _ => drop(text.splice(at..at, random.choice(scraps).unwrap().bytes())),
            }
        }
        let probed = rewriter.rewrite(&text, &[]).bytes;
        // Only the names of calls are replaced, so all else is still there, in order.
        let given = String::from_utf8_lossy(&text).replace("vprintf", "");
        let result = String::from_utf8_lossy(&probed);
        let mut rest = result.chars();
        assert!(given.chars().all(|wanted| rest.any(|found| found == wanted)), "round {round}");
        rewriter.rewrite(&probed, &["--limit", "32"]);
    }
}

#[test]
fn a_method_named_printf_keeps_the_probe_on() {
    let (computer, _sshd) = Computer::with_target(OLDEST_CUDA);
    let run = computer.json(&["run", &fixture("spellings"), "--env", "CUDA_VISIBLE_DEVICES="]);
    assert_eq!(run.events("launch").len(), 3);
    assert!(run.events("finding").iter().all(|finding| finding["code"] == "launch-failed"), "{}", run.stdout);
}

const ASKS_THE_DRIVER: &str = r#"#include <dlfcn.h>
#include <stdio.h>
int main() {
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    if (!driver) return 3;
    void *wait = dlsym(driver, "cuCtxSynchronize");
    Dl_info file;
    dladdr(wait, &file);
    printf("%d %d %d\n", ((int (*)(int))dlsym(driver, "cuInit"))(0), ((int (*)())wait)(),
           !dlsym(driver, "cuLaunchKernelEx"));
    puts(file.dli_fname);
}
"#;

/// A toolkit's own stub of the driver answers every call with an error. This one is too old for cuLaunchKernelEx.
#[test]
fn the_stand_in_passes_calls_on_to_the_driver_that_the_loader_finds() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    let stub = Path::new(&toolkit(OLDEST_CUDA)).join("lib64/stubs/libcuda.so");
    computer.write("driver/libcuda.so.1", std::fs::read(stub).unwrap());
    let path = format!("LD_LIBRARY_PATH={}", computer.path("driver").display());
    let source = computer.write("a.cu", ASKS_THE_DRIVER);
    let lines = |options: &[&str]| {
        computer.json(&[&["run", &source, "--env", &path], options].concat()).unremarkable().texts("host_line")
    };
    let plain = lines(&["--plain"]);
    let probed = lines(&[]);
    assert_eq!(probed[0], plain[0]);
    assert!(probed[1].contains("/kernelpad-support-"), "{probed:?}");
    assert_eq!(lines(&["--env", "KERNELPAD_NO_STAND_IN=1"]), plain);
}

#[test]
fn flags_from_the_environment_keep_the_probe_on() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    computer.edit_target(&["--env", "NVCC_APPEND_FLAGS=-DFIRST=1 -DSECOND=2"]);
    let source = "#include <stdio.h>\nint main() { printf(\"%d\", FIRST + SECOND); }\n";
    computer.write("p/a.cu", source);
    assert_eq!(computer.json(&["run", "p"]).unremarkable().texts("host_line"), ["3"]);
}

#[test]
fn ptxas_warns_of_the_users_code_and_not_of_the_probes() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    computer.write("p/kernelpad.toml", "flags = ['-Xptxas=-warn-spills,-warn-lmem-usage', '-Werror=all-warnings']\n");
    let source = |call| format!("#include <stdio.h>\n__global__ void k(int n) {{ {call}; }}\nint main() {{}}\n");
    computer.write("p/a.cu", source("printf(\"plain\")"));
    assert!(computer.json(&["build", "p"]).unremarkable().events("diagnostic").is_empty());
    computer.write("p/a.cu", source("volatile int held[99]; held[n] = 1; printf(\"%d\", held[n / 2])"));
    computer.json(&["build", "p", "--plain"]).expect(1);
    computer.json(&["build", "p"]).expect(1);
}
