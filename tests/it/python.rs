//! Python programs, with real interpreters. What needs PyTorch, Triton, CuPy or Numba is in `gpu/python.rs`.

use std::process::Command;

use crate::support::{Computer, Live, NEW_CUDA, Outcome, Sshd, in_repo, toolkit};

const NEW_PYTHON: &str = "python-3.12";
/// A Nano's.
const OLD_PYTHON: &str = "python-3.6";

/// A target whose own Python is this one.
pub fn with_python(python: &str) -> (Computer, Sshd) {
    let (computer, sshd) = Computer::with_target(NEW_CUDA);
    sshd.set_profile(&format!("export PATH={}/bin:$PATH", toolkit(python)));
    (computer, sshd)
}

/// Each event of this kind, as `file:line message`.
pub fn placed(outcome: &Outcome, kind: &str) -> Vec<String> {
    let text = |value: &serde_json::Value| value.as_str().unwrap_or_default().to_owned();
    let show =
        |event: &serde_json::Value| format!("{}:{} {}", text(&event["file"]), event["line"], text(&event["message"]));
    outcome.events(kind).iter().map(show).collect()
}

#[test]
fn a_lone_script_runs_as_by_hand_with_the_modules_and_sources_that_it_names() {
    let script = "import os, sys\nfrom tools import a\nprint(sys.argv, a.WORD, input(), sys.stdout.encoding)\n\
        print(sorted(name for name in os.listdir('.') if name[0] != '_'), 'é')\nsource = 'k.cu'\nsys.exit(7)\n";
    for python in [OLD_PYTHON, NEW_PYTHON] {
        let (computer, _sshd) = with_python(python);
        computer.write_all("p", &[("a b.py", script), ("k.cu", "#include \"k.cuh\""), ("k.cuh", ""), ("other.py", "")]);
        computer.write_all("p/tools", &[("__init__.py", ""), ("a.py", "from .b import WORD"), ("b.py", "WORD = 'b'")]);
        let mut run = Live::start(&mut computer.command(&["run", "p/a b.py", "--", "-x", "$y"]));
        run.send("typed\n");
        let expected = "['a b.py', '-x', '$y'] b typed utf-8\n['a b.py', 'k.cu', 'k.cuh', 'tools'] é\n";
        assert_eq!(run.finish().expect(7).stdout, expected);
    }
}

#[test]
fn a_folder_is_python_only_where_it_would_not_build_as_cpp() {
    let (computer, _sshd) = with_python(NEW_PYTHON);
    let main = "#include <stdio.h>\nint main() { puts(\"c++\"); }";
    let hidden_main = "#include <stdio.h>\n#define START(a, b) int a##b()\nSTART(ma, in) { puts(\"c++\"); }";
    let loads = "def load():\n    import cupy\nname = 'k.cu'\nprint('python')";
    let plot = ("plot.py", "print('python')");
    computer.write_all("mixed", &[("a.cpp", main), plot]);
    computer.write_all("macro", &[("a.cpp", hidden_main), plot]);
    computer.write_all("loads", &[("k.cu", "__global__ void k() {}"), ("a.py", loads)]);
    computer.write_all("counts", &[("a.cpp", hidden_main), ("count.py", "print(len(open('a.cpp').read()))")]);
    computer.write_all("installs", &[("Makefile", "install:\n\tfalse"), ("main.py", "print('python')")]);
    computer.write_all("chores", &[("Makefile", "all:\n\tfalse"), plot]);
    computer.write_all("library", &[("Makefile", "made:\n\techo made >made"), ("a.py", "print(open('made').read(4))")]);
    computer.write("library/kernelpad.toml", "build = 'make'");
    for (arguments, expected) in [
        (&["mixed"][..], "c++"),
        (&["mixed", "--program", "plot.py"], "python"),
        (&["macro"], "c++"),
        (&["loads"], "python"),
        (&["counts"], "c++"),
        (&["installs"], "python"),
        (&["chores", "--program", "plot.py"], "python"),
        (&["library", "--program", "a.py"], "made"),
    ] {
        assert_eq!(computer.prints(arguments), expected, "{arguments:?}");
    }
    computer.json(&["run", "loads", "--target", "preview"]).finding("needs-real-target", "Python");
}

#[test]
fn a_script_may_print_any_file_name_and_meets_no_pager() {
    let (computer, _sshd) = with_python(NEW_PYTHON);
    let script = "import os\nprint(os.fsdecode(b'caf\\xe9'), os.environ['PAGER'])";
    assert_eq!(computer.kernelpad(&["run", &computer.write("a.py", script)]).expect(0).bytes, b"caf\xe9 cat\n");
}

#[test]
fn the_script_is_chosen_among_those_that_do_something() {
    let (computer, _sshd) = with_python(NEW_PYTHON);
    computer.write_all("p", &[("model.py", "def f(): pass"), ("train.py", "print('train')")]);
    assert_eq!(computer.prints(&["p"]), "train");
    computer.write("p/tools/show.py", "import os\nprint(os.path.basename(os.getcwd()))");
    computer.json(&["run", "p"]).finding("several-programs", "tools/show.py, train.py");
    assert_eq!(computer.prints(&["p", "--program", "show.py", "--cwd", "tools"]), "tools");
    assert_eq!(computer.prints(&["p", "--program", "model.py"]), "");
    computer.json(&["run", "p", "--program", "absent.py"]).finding("usage", "no program absent.py");
}

#[test]
fn an_environment_is_chosen_by_its_folder_or_name_and_none_is_sent() {
    let (computer, sshd) = Computer::with_target(NEW_CUDA);
    let home = sshd.path("own home");
    let venv = home.join("venvs/one");
    let python = format!("{}/bin/python", toolkit(NEW_PYTHON));
    Outcome::of(Command::new(&python).args(["-m", "venv", "--without-pip"]).arg(&venv)).expect(0);
    std::fs::create_dir(home.join(".conda")).unwrap();
    std::fs::write(home.join(".conda/environments.txt"), toolkit(OLD_PYTHON) + "\n").unwrap();
    sshd.set_profile(&format!("export HOME='{}'", home.display()));
    let script = "import os, shutil, sys\nassert shutil.which('python').startswith(sys.prefix)\n\
        assert sorted(os.listdir('.')) == ['a.py', 'kernelpad.toml']\nprint(sys.prefix)";
    computer.write_all("p", &[("a.py", script), ("kernelpad.toml", "python = '~/venvs/one'")]);
    computer.write_all("p", &[("env/pyvenv.cfg", ""), ("conda/conda-meta/history", ""), ("__pycache__/a.pyc", "")]);

    assert_eq!(computer.prints(&["p"]), venv.to_str().unwrap());
    assert_eq!(computer.prints(&["p", "--python", OLD_PYTHON]), toolkit(OLD_PYTHON));
    assert_eq!(computer.prints(&["p", "--python", &python]), toolkit(NEW_PYTHON));
    computer.write("p/kernelpad.toml", "python = '~/venvs/one'\n[run.line]\ncommand = 'python a.py'");
    assert_eq!(computer.prints(&["p", "--run", "line"]), venv.to_str().unwrap());
    computer.json(&["run", "p", "--detach"]).expect(0);
    assert_eq!(computer.prints(&["p", "--attach"]), venv.to_str().unwrap());
    computer.json(&["run", "p", "--python", "$(absent)"]).finding("no-python", "It has python-3.6.");
    computer.json(&["run", "p", "--python", "/Users/me/venvs/one"]).finding("no-python", "with ~ in quotes");
    computer.json(&["run", "p", "--python", "/bin/false"]).finding("no-python", "3.6 or newer");
}

#[test]
fn the_users_own_start_up_module_and_search_path_still_count() {
    for python in [OLD_PYTHON, NEW_PYTHON] {
        let (computer, _sshd) = with_python(python);
        let script = "import sys, sitecustomize, triton\nprint(sitecustomize.WORD, triton.WORD)\n\
            assert not [folder for folder in sys.path if 'kernelpad-support' in folder]\nimport cupy\nprint(cupy.WORD)";
        let module = "WORD = 'mine'";
        computer.write_all("p", &[("main.py", script), ("lib/sitecustomize.py", module), ("triton.py", module)]);
        computer.write("p/cupy/__init__.py", module);
        let run = computer.kernelpad(&["run", "p", "--env", "PYTHONPATH=lib"]).expect(0);
        assert_eq!(run.stdout, "mine mine\nmine\n");
        // A library that is not what Kernelpad expects is named, and the program goes on.
        assert!(run.stderr.contains("kernels of this cupy") && !run.stderr.contains("triton"), "{}", run.stderr);
    }
}

#[test]
fn an_edit_is_not_hidden_by_bytecode_of_the_same_size_and_second() {
    let (computer, _sshd) = with_python(NEW_PYTHON);
    computer.write("p/main.py", "import os\nos.utime('lib/word.py', (1, 1))\nfrom lib import word\nprint(word.WORD)");
    for word in ["one", "two"] {
        computer.write("p/lib/word.py", format!("WORD = '{word}'"));
        assert_eq!(computer.prints(&["p"]), word);
    }
}

#[test]
fn each_configuration_has_caches_of_its_own_which_clean_empties() {
    let (computer, _sshd) = with_python(NEW_PYTHON);
    let script = "import os\nfolder = os.environ['TRITON_CACHE_DIR']\nprint(os.path.exists(folder))\n\
        os.makedirs(folder, exist_ok=True)";
    computer.write("p/main.py", script);
    let is_cached = |options: &[&str]| computer.prints(&[&["p"], options].concat()) == "True";
    for options in [&[][..], &["--plain"], &["--config", "debug"]] {
        assert!(!is_cached(options) && is_cached(options), "{options:?}");
    }
    assert!(is_cached(&[]));
    computer.json(&["clean", "p"]).expect(0);
    assert!(!is_cached(&[]));
}

#[test]
fn tracebacks_become_findings_at_their_places() {
    let chained = "import json, lib\ntry:\n    json.loads('x')\nexcept ValueError as error:\n    lib.fail(error)\n";
    let caught = "import traceback\ntry:\n    1 / 0\nexcept Exception:\n    traceback.print_exc()\n";
    for python in [OLD_PYTHON, NEW_PYTHON] {
        let (computer, _sshd) = with_python(python);
        computer.write_all("p", &[("chained.py", chained), ("lib.py", "def fail(e):\n    raise KeyError(1) from e")]);
        computer.write_all("p", &[("typo.py", "x = 1\nx x"), ("imports.py", "import typo"), ("caught.py", caught)]);
        computer.write_all("p", &[("absent.py", "\nimport not_there"), ("late.py", "__import__('li' + 'b')")]);
        let run = |name: &str| computer.json(&["run", "p", "--program", name]);

        let outcome = run("chained.py").expect(1);
        let cause = "chained.py:3 JSONDecodeError: Expecting value: line 1 column 1 (char 0)";
        assert_eq!(placed(&outcome, "finding"), [cause, "lib.py:2 KeyError: 1"]);
        assert_eq!(outcome.events("finding")[1]["fix"], "Called from chained.py:5.");
        for name in ["typo.py", "imports.py"] {
            assert_eq!(placed(&run(name), "finding"), ["typo.py:2 SyntaxError: invalid syntax"]);
        }
        assert_eq!(run("caught.py").expect(0).finding("python-exception", "ZeroDivisionError")["severity"], "warning");
        assert_eq!(run("absent.py").finding("missing-module", "not_there")["line"], 2);
        computer.json(&["run", "p/late.py"]).finding("file-not-sent", "lib.py");
        computer.json(&["fix", "p/late.py"]).expect(0);
        computer.prints(&["p/late.py"]);
    }
}

#[test]
fn a_named_run_may_be_pytest_whose_failures_have_their_places() {
    let (computer, _sshd) = with_python(NEW_PYTHON);
    let tests = "import lib\ndef test_sum():\n    total = 3\n    assert total == 4\ndef test_deep():\n    lib.fail()\n";
    computer.write_all("p", &[("test_a.py", tests), ("lib.py", "def fail():\n    raise KeyError(1)\n")]);
    computer.write("p/kernelpad.toml", "[run.tests]\nprogram = '-m pytest'");
    for style in ["--tb=auto", "--tb=short", "--color=yes"] {
        let run = computer.json(&["run", "p", "--run", "tests", "--", style]).expect(1);
        let expected = ["test_a.py:4 test_sum: assert 3 == 4", "lib.py:2 test_deep: KeyError: 1"];
        assert_eq!(placed(&run, "finding"), expected, "{style}");
    }
    computer.write("p/lib.py", "\nx x");
    let run = computer.json(&["run", "p", "--program", "-m pytest"]).expect(2);
    assert_eq!(placed(&run, "finding"), ["lib.py:2 ERROR collecting test_a.py: SyntaxError: invalid syntax"]);
}

const SETUP: &str = "from setuptools import Extension, setup\nimport options\n\
    setup(name='e', py_modules=[], ext_modules=[Extension('e', ['e.c'], define_macros=[('B', options.B)])])\n";
const EXTENSION: &str = "#include <Python.h>\n#include \"a.h\"\n\
    static PyModuleDef module = {PyModuleDef_HEAD_INIT, \"e\", A B \"c\"};\n\
    PyMODINIT_FUNC PyInit_e(void) { return PyModule_Create(&module); }\n";

#[test]
fn setup_py_builds_in_place_misses_no_edit_and_compiles_nothing_for_a_script() {
    let (computer, _sshd) = with_python(NEW_PYTHON);
    computer.write_all("p", &[("setup.py", SETUP), ("e.c", EXTENSION), ("a.h", "#define A \"a\"")]);
    computer.write_all("p", &[("options.py", "B = '\"b\"'"), ("tools/main.py", "import e\nprint(e.__doc__)")]);
    computer.write("p/e.cpython-312-x86_64-linux-gnu.so", "built on this computer");
    let check = |options: &[&str], printed: &str, compiled: u32| {
        let run = computer.json(&[&["run", "p"], options].concat()).unremarkable();
        assert_eq!((run.texts("host_line"), &run.event("built")["compiled"]), (vec![printed.into()], &compiled.into()));
    };
    check(&[], "abc", 1);
    computer.write("p/tools/main.py", "import e\nprint(e.__doc__ + '!')");
    check(&[], "abc!", 0);
    computer.write("p/a.h", "#define A \"A\"");
    check(&[], "Abc!", 1);
    computer.write("p/options.py", "B = '\"B\"'");
    check(&[], "ABc!", 1);
    check(&["--plain"], "ABc!", 1);
    check(&[], "ABc!", 0);
    computer.write("p/e.c", EXTENSION.replace("\"c\"", "\"C\""));
    check(&["--plain"], "ABC!", 1);
    check(&[], "ABC!", 1);
    computer.write("p/beside.py", "import e\nprint(e.__doc__)");
    assert_eq!(computer.prints(&["p/beside.py"]), "ABC");

    computer.write("p/a.h", "\n#error no");
    assert_eq!(placed(&computer.json(&["build", "p"]).expect(1), "diagnostic")[0], "a.h:2 #error no");
    computer.write("p/options.py", "\nB = 1 / 0");
    let expected = ["options.py:2 ZeroDivisionError: division by zero"];
    assert_eq!(placed(&computer.json(&["build", "p"]).expect(1), "diagnostic"), expected);
}

#[test]
fn nvccs_errors_during_a_run_are_reported_at_their_places() {
    let (computer, _sshd) = with_python(NEW_PYTHON);
    let script = "import subprocess\nsubprocess.run(['nvcc', '-ptx', 'k.cu'])";
    computer.write_all("p", &[("main.py", script), ("k.cu", "\n__global__ void k() { missing; }")]);
    assert_eq!(placed(&computer.json(&["run", "p"]), "diagnostic"), ["k.cu:2 identifier \"missing\" is undefined"]);
}

/// The fixture has the C preprocessor say where each line is, and compares that with where it was written.
#[test]
fn source_in_strings_leads_to_the_lines_that_it_was_written_on() {
    for python in [OLD_PYTHON, NEW_PYTHON] {
        let (computer, _sshd) = with_python(python);
        assert_eq!(computer.prints(&[&in_repo("tests/fixtures/python/strings.py")]), "15 lines are in their places");
    }
}

#[test]
fn the_doctor_names_the_python_and_a_library_that_is_broken() {
    let (computer, sshd) = with_python(OLD_PYTHON);
    computer.write("site/torch/__init__.py", "import ctypes\nctypes.CDLL('libcudnn.so.0')");
    sshd.set_profile(&format!("export PYTHONPATH={}", computer.path("site").display()));
    let report = computer.kernelpad(&["doctor", "--python", &toolkit(OLD_PYTHON)]).stdout;
    for words in
        ["Python            3.6.", "PyTorch cannot be imported: libcudnn.so.0", "CuPy              not installed"]
    {
        assert!(report.contains(words), "{report}");
    }
    assert!(!computer.path("site/torch/__pycache__").exists());
}
