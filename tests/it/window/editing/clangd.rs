//! The editor with a real clangd, over the preview's headers and over copies of real toolkits'.

use egui::{Key, Modifiers};

use super::{COMMAND_SHIFT, text, type_keys};
use crate::support::window::Screen;
use crate::support::{Computer, NEW_CUDA, OLDEST_CUDA, Outcome, is_running, wait_until};

const HEADER: &str = "#pragma once
struct Params {
    /// Of the picture, in pixels.
    int width;
    float scale;
};
__global__ void blur(Params params, float *pixels);
";
const KERNEL: &str = "#include \"params.cuh\"
__global__ void blur(Params params, float *pixels) {
    int width = /* größe 𝑥 */ params.width;
    pixels[threadIdx.x] = width;

}
";
const MAIN: &str = "#include \"params.cuh\"
int main() {
    Params params;
    params.width = 4;
    blur<<<1, 1>>>(params, nullptr);

}
";

fn with_clangd(files: &[(&str, &str)]) -> (Computer, Screen) {
    let computer = Computer::new();
    computer.install_clangd();
    let mut screen = Screen::on_project(&computer, files);
    screen.wait_for("clangd: preview");
    (computer, screen)
}

fn three_files() -> (Computer, Screen) {
    with_clangd(&[("params.cuh", HEADER), ("blur.cu", KERNEL), ("main.cu", MAIN)])
}

fn hover(screen: &mut Screen, line: u16, column: i16) {
    let place = screen.in_editor(line, column);
    screen.0.hover_at(place);
}

/// Types at the place, waits for clangd to offer the name, and takes the typing back.
#[track_caller]
fn expect_suggestion(screen: &mut Screen, place: &str, typed: &str, name: &str) {
    screen.go(place);
    type_keys(screen, typed);
    let label = format!("Suggestion {name}");
    screen.wait_until(&label, |screen| screen.has(&label) && screen.0.state().is_idle());
    for _ in typed.chars() {
        screen.key(Key::Backspace);
    }
}

fn rename(screen: &mut Screen, place: &str, new_name: &str) {
    screen.go(place);
    screen.key(Key::F2);
    screen.fill("New name", new_name);
    screen.key(Key::Enter);
}

fn last_clangd(computer: &Computer) -> String {
    computer.read("clangd-pids").lines().last().unwrap().into()
}

#[test]
fn members_signatures_and_types_are_shown_with_the_preview_alone() {
    let (_computer, mut screen) = three_files();
    screen.go("blur.cu:5");
    type_keys(&mut screen, "params.");
    screen.wait_for("Suggestion scale");
    assert!(screen.has("Suggestion width") && !screen.has("Suggestion pixels"));
    type_keys(&mut screen, "sc\t = blockDim.");
    screen.wait_for("Suggestion z");
    type_keys(&mut screen, "z; // params.");
    screen.wait_until("rest", |screen| screen.0.state().is_idle());
    screen.0.run_steps(2);
    assert!(!screen.shows("Suggestion"));
    assert!(text(&mut screen).contains("params.scale = blockDim.z;"));

    hover(&mut screen, 4, 7);
    screen.wait_for("Type: float *");

    screen.go("main.cu:6");
    type_keys(&mut screen, "cudaMemset(");
    screen.wait_for("cudaMemset(void *");
    screen.key(Key::Escape);
    screen.key(Key::Escape);
    assert!(!screen.shows("cudaMemset(void *"));
}

#[test]
fn the_signature_is_of_an_overload_that_takes_arguments() {
    let (_computer, mut screen) = with_clangd(&[("main.cu", "void aim();\nvoid aim(int x);\nint main() {\n\n}\n")]);
    screen.go(":4");
    type_keys(&mut screen, "aim(");
    screen.wait_for("aim(int x)");
}

#[test]
fn the_projects_headers_are_suggested_in_an_include() {
    let (_computer, mut screen) = with_clangd(&[("main.cu", ""), ("kernels/13_rows.cuh", ""), ("kernels/1.h", "")]);
    screen.wait_until("rest", |screen| screen.0.state().is_idle());
    type_keys(&mut screen, "#include \"");
    screen.wait_for("Suggestion kernels/1.h");
    type_keys(&mut screen, "kernels/13\t\"\n");
    assert_eq!(text(&mut screen), "#include \"kernels/13_rows.cuh\"\n");
}

#[test]
fn definitions_references_and_symbols_are_found_and_one_can_go_back() {
    let (_computer, mut screen) = three_files();
    screen.go("main.cu:4:13");
    screen.key(Key::F12);
    screen.wait_for_line("    int width;");
    screen.press(Modifiers::ALT, Key::ArrowLeft);
    screen.wait_for("Line 4, column 13");
    screen.wait_for_line("    params.width = 4;");
    screen.press(Modifiers::ALT, Key::ArrowRight);
    screen.wait_for_line("    int width;");

    // The local variable of the same name is none of them.
    screen.press(Modifiers::SHIFT, Key::F12);
    screen.wait_for("3 references to width");
    screen.node("Palette");
    screen.type_text("blur");
    screen.key(Key::Enter);
    screen.wait_for("Line 3, column 38");

    screen.go("blur.cu:1:12");
    screen.key(Key::F12);
    screen.wait_for_line("#pragma once");
    screen.press(COMMAND_SHIFT, Key::Y);
    screen.wait_for("Offer scale field");
    assert!(!screen.shows("Offer main"));
    screen.key(Key::Escape);
    screen.go("main.cu");
    screen.go("@scale");
    screen.wait_for_line("    float scale;");
}

#[test]
fn a_symbol_is_listed_once_though_its_type_has_a_line_of_its_own() {
    let text = "struct Pixel { int red; };\n__device__ void\nshade(Pixel pixel) {}\n";
    let (_computer, mut screen) = with_clangd(&[("main.cu", "#include \"shade.cu_inl\"\n"), ("shade.cu_inl", text)]);
    screen.go("shade.cu_inl:1:20");
    screen.press(Modifiers::SHIFT, Key::F12);
    screen.wait_for("1 reference to red");
    screen.key(Key::Escape);
    screen.press(COMMAND_SHIFT, Key::Y);
    screen.wait_for("Offer red field");
    assert_eq!(screen.texts().iter().filter(|text| text.starts_with("Offer shade ")).count(), 1);
}

#[test]
fn a_rename_reaches_every_file_and_is_one_undo_step() {
    let (computer, mut screen) = three_files();
    let saved = |screen: &mut Screen| {
        screen.press(COMMAND_SHIFT, Key::S);
        ["params.cuh", "blur.cu", "main.cu"].map(|file| computer.read(&format!("p/{file}")))
    };
    rename(&mut screen, "main.cu:4:13", "scale");
    screen.wait_for("Dismiss");
    rename(&mut screen, ":4:13", "columns");
    screen.wait_for("Renamed width to columns: 3 places in 3 files");
    assert!(!screen.has("Dismiss"));
    assert_eq!(computer.read("p/blur.cu"), KERNEL);
    let renamed = [
        HEADER.replace("int width", "int columns"),
        KERNEL.replace("params.width", "params.columns"),
        MAIN.replace("params.width", "params.columns"),
    ];
    assert_eq!(saved(&mut screen), renamed);
    screen.press(Modifiers::COMMAND, Key::Z);
    assert_eq!(saved(&mut screen), [HEADER, KERNEL, MAIN]);
    screen.press(COMMAND_SHIFT, Key::Z);
    assert_eq!(saved(&mut screen), renamed);

    rename(&mut screen, "main.cu:3:13", "int");
    screen.wait_for("keyword");
    assert_eq!(saved(&mut screen), renamed);
}

#[test]
fn a_rename_finds_launches_and_what_another_editor_has_written() {
    let (computer, mut screen) = with_clangd(&[("params.cuh", HEADER), ("main.cu", MAIN), ("later.cu", "\n")]);
    let first = last_clangd(&computer);
    computer.write("p/later.cu", KERNEL);
    screen.wait_until("another clangd", |screen| last_clangd(&computer) != first && screen.shows("clangd: preview"));
    rename(&mut screen, "main.cu:5:6", "smooth");
    screen.wait_for("Renamed blur to smooth: 3 places in 3 files");
}

#[test]
fn a_rename_reaches_cpp_files_that_are_cuda_before_any_build() {
    let files = [("Makefile", "all:\n"), ("params.cuh", HEADER), ("blur.cpp", KERNEL), ("main.cpp", MAIN)];
    let (_computer, mut screen) = with_clangd(&files);
    rename(&mut screen, "main.cpp:5:6", "smooth");
    screen.wait_for("Renamed blur to smooth: 3 places in 3 files");
    assert!(!screen.shows("remains"));
}

#[test]
fn a_rename_says_where_the_old_name_remains() {
    let (_computer, mut screen) = with_clangd(&[
        ("main.cu", "int foo(); // foo\nint main() { return foo(); }\n"),
        ("hidden.cu", "#ifdef ELSEWHERE\nint foo() { return 1; }\n#endif\n"),
    ]);
    rename(&mut screen, "main.cu:1:6", "bar");
    screen.wait_until("the remark", |screen| {
        screen.has("Renamed foo to bar: 2 places in 1 file. The name foo remains in hidden.cu")
    });
}

#[test]
fn peeks_follow_a_rename_and_its_undoing() {
    let (_computer, mut screen) = three_files();
    for place in ["blur.cu:3:39", "blur.cu:4:28"] {
        screen.go(place);
        screen.press(Modifiers::SHIFT, Key::F9);
    }
    rename(&mut screen, ":3:39", "columns");
    screen.wait_for("Remove the peek at params.columns");
    assert!(screen.has("Remove the peek at width"));
    screen.press(Modifiers::COMMAND, Key::Z);
    screen.wait_for("Remove the peek at params.width");
}

#[test]
fn files_made_for_clangd_do_not_pile_up() {
    let (computer, mut screen) = three_files();
    let preambles = || {
        let project = std::fs::read_dir(computer.path("settings/headers/projects")).unwrap().next().unwrap().unwrap();
        let files = std::fs::read_dir(project.path().join("preambles")).unwrap().flatten();
        files.filter_map(|file| std::fs::read_to_string(file.path()).ok()).collect::<Vec<_>>()
    };
    for definition in ["#define FIRST\n", "#define SECOND\n"] {
        computer.write("p/blur.cu", format!("{definition}{KERNEL}"));
        screen.wait_until(definition, |_| preambles() == [definition]);
    }
    expect_suggestion(&mut screen, "main.cu:6", "params.", "scale");
    assert_eq!(std::fs::read_dir(computer.path("clangd-temp")).unwrap().count(), 0);
}

#[test]
fn a_header_that_relies_on_its_sources_includes_is_understood() {
    let (_computer, mut screen) = with_clangd(&[
        ("params.cuh", HEADER),
        ("area.cuh", "inline int area(Params params) {\n    return params.width;\n}\n"),
        ("main.cu", "#include \"params.cuh\"\n#include \"area.cuh\"\n"),
    ]);
    rename(&mut screen, "area.cuh:2:20", "columns");
    screen.wait_for("Renamed width to columns: 2 places in 2 files");
}

#[test]
fn a_header_is_read_only_after_the_includes_that_apply_and_exist() {
    let main = "#include <absent.h>\n#ifdef _WIN32\n#include <windows.h>\n#include \"win.h\"\n#else\n\
        #include \"params.cuh\"\n#endif\n#include \"area.cuh\"\n";
    let area = "template <class T> struct Box { T inside; };\n\
        inline int area(Params params, Box<Params> box) {\n    return params.width * box.inside.width;\n}\n";
    let windows = "#include <windows.h>\n#define width other\n";
    let (_computer, mut screen) =
        with_clangd(&[("params.cuh", HEADER), ("area.cuh", area), ("win.h", windows), ("main.cu", main)]);
    rename(&mut screen, "area.cuh:3:20", "columns");
    screen.wait_for("Renamed width to columns: 3 places in 2 files");
}

#[test]
fn a_second_rename_reaches_a_file_that_clangd_is_still_parsing() {
    let slow = "#include <regex>\nint foo();\nint twice() { return 2 * foo(); }\n";
    let (_computer, mut screen) = with_clangd(&[("main.cpp", "int foo();\nint main() {}\n"), ("slow.cpp", slow)]);
    rename(&mut screen, "main.cpp:1:6", "bar");
    screen.wait_for("Renamed foo to bar: 3 places in 2 files");
    rename(&mut screen, "main.cpp:1:6", "baz");
    screen.wait_for("Renamed bar to baz: 3 places in 2 files");
}

#[test]
fn files_in_other_encodings_are_renamed_at_the_second_try() {
    let computer = Computer::new();
    computer.install_clangd();
    computer.write("p/marked.cpp", "\u{feff}int foo();\n");
    std::fs::write(computer.path("p/latin.cpp"), b"/* gr\xf6\xdfe, caf\xe9 cr\xe8me */ int foo();\n").unwrap();
    let mut screen = Screen::on_project(&computer, &[("main.cpp", "int foo();\nint main() {}\n")]);
    screen.wait_for("clangd: preview");
    rename(&mut screen, "main.cpp:1:6", "bar");
    screen.wait_for("as clangd has read it; try again");
    rename(&mut screen, "main.cpp:1:6", "bar");
    screen.wait_for("Renamed foo to bar: 3 places in 3 files");
}

#[test]
fn the_editors_own_names_find_a_definition_while_clangd_hangs() {
    let (computer, mut screen) = three_files();
    screen.go("main.cu:3:6");
    let clangd = last_clangd(&computer);
    Outcome::of(computer.program("kill").args(["-STOP", &clangd])).expect(0);
    screen.key(Key::F12);
    screen.wait_for_line("struct Params {");
    assert!(is_running(&clangd), "the answer came only with clangd's end");
}

#[test]
fn sorting_includes_keeps_their_line_ends() {
    let (computer, mut screen) = with_clangd(&[("a.cu", "#include <b.h>\r\n#include <a.h>\r\n")]);
    computer.write("p/.clang-format", "BasedOnStyle: LLVM\n");
    screen.press(COMMAND_SHIFT, Key::I);
    screen.wait_for("Formatted");
    screen.press(Modifiers::COMMAND, Key::S);
    assert_eq!(computer.read("p/a.cu"), "#include <a.h>\r\n#include <b.h>\r\n");
}

#[test]
fn formatting_follows_the_projects_file_and_needs_one() {
    let (computer, mut screen) = with_clangd(&[("a.cu", "void f(){\r\nk<<<1,2>>>( 3 );int x;}\r\n")]);
    screen.press(COMMAND_SHIFT, Key::I);
    screen.wait_for("No .clang-format file");
    computer.write("p/.clang-format", "BasedOnStyle: LLVM\nIndentWidth: 3\n");
    screen.press(COMMAND_SHIFT, Key::I);
    screen.wait_for("Formatted");
    screen.press(Modifiers::COMMAND, Key::S);
    assert_eq!(computer.read("p/a.cu"), "void f() {\r\n   k<<<1, 2>>>(3);\r\n   int x;\r\n}\r\n");
}

#[test]
fn the_targets_headers_are_fetched_and_then_serve_offline() {
    let source = "#include <thrust/device_vector.h>
__global__ void fill(float4 *values) {

}
int main() {
    thrust::device_vector<int> numbers(4);
    cudaDeviceProp device;
    cudaDeviceSynchronize();

    fill<<<1, 1>>>(nullptr);
}
";
    // Each has a field that the other lacks.
    for (cuda, field) in [(OLDEST_CUDA, "kernelExecTimeoutEnabled"), (NEW_CUDA, "clusterLaunch")] {
        let (computer, sshd) = Computer::with_target(cuda);
        computer.install_clangd();
        let mut screen = Screen::on_project(&computer, &[("a.cu", source)]);
        screen.wait_for("clangd: preview");
        screen.click("Build on");
        screen.wait_for("clangd: box");
        drop(screen);
        drop(sshd);

        let mut screen = Screen::on_project(&computer, &[]);
        screen.wait_for("clangd: box");
        expect_suggestion(&mut screen, ":9", "numbers.push", "push_back");
        expect_suggestion(&mut screen, ":9", &format!("device.{}", &field[..8]), field);
        expect_suggestion(&mut screen, ":3", "values->", "w");
        expect_suggestion(&mut screen, ":3", "atomicAdd_", "atomicAdd_block");
        expect_suggestion(&mut screen, ":3", "__sy", "__syncthreads");

        screen.go(":10:6");
        screen.press(Modifiers::SHIFT, Key::F12);
        screen.wait_for("2 references to fill");
        screen.key(Key::Escape);

        screen.go(":8:8");
        screen.key(Key::F12);
        screen.wait_for("cuda_runtime_api.h (read-only)");
        screen.type_text("x");
        screen.wait_for("it is read-only");
        screen.press(Modifiers::ALT, Key::ArrowLeft);
        screen.go(":6:16");
        screen.key(Key::F12);
        screen.wait_for("device_vector.h (read-only)");
    }
}

#[test]
fn flags_libraries_and_generated_headers_come_from_the_real_build() {
    let source = "#include <camera.h>
#include \"made.h\"
struct Frame {
#if DEPTH == 3
    int depth;
#endif
};
int main() {
    Frame frame; Camera camera; Made made;

    return frame.depth;
}
";
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    computer.install_clangd();
    computer.write("library/camera.h", "struct Camera { int exposure; };");
    let library = computer.path("library").display().to_string();
    let cmake = format!(
        "cmake_minimum_required(VERSION 3.18)\nproject(p CUDA)\nadd_executable(app main.cu)\n\
        file(WRITE ${{CMAKE_BINARY_DIR}}/made.h \"struct Made {{ int today; }};\")\n\
        target_include_directories(app PRIVATE {library} ${{CMAKE_BINARY_DIR}})\n\
        target_compile_definitions(app PRIVATE DEPTH=3)\n"
    );
    let make = format!(
        "app: main.cu made.h\n\tnvcc -I {library} -DDEPTH=3 -o app main.cu\n\
        made.h:\n\techo 'struct Made {{ int today; }};' >made.h\n"
    );
    for (folder, build_file, rules) in [("one", "CMakeLists.txt", cmake), ("two", "Makefile", make)] {
        computer.write_all(folder, &[(build_file, &rules), ("main.cu", source)]);
        let mut screen = Screen::open(&computer, Some(folder));
        screen.click("Build on");
        screen.wait_for("Built");
        // Fetching begins once the task has ended. Until then the second project has the first one's headers.
        screen.node("Build on");
        screen.wait_until("the headers", |screen| screen.shows("clangd: box") && screen.0.state().is_idle());
        for (typed, name) in [("frame.", "depth"), ("camera.", "exposure"), ("made.", "today")] {
            expect_suggestion(&mut screen, ":10", typed, name);
        }
        screen.go(":5:10");
        screen.press(Modifiers::SHIFT, Key::F12);
        screen.wait_for("2 references to depth");
        screen.key(Key::Escape);
        screen.go(":9:19");
        screen.key(Key::F12);
        screen.wait_for("camera.h (read-only)");
    }
}

#[test]
fn a_clangd_that_crashes_or_hangs_holds_up_no_key_and_is_replaced() {
    let (computer, mut screen) = three_files();
    for signal in ["-KILL", "-STOP"] {
        let victim = last_clangd(&computer);
        Outcome::of(computer.program("kill").args([signal, &victim])).expect(0);
        screen.go("blur.cu:5");
        // More than a pipe holds.
        screen.0.event(egui::Event::Paste(format!("/*{}*/", " ".repeat(200_000))));
        type_keys(&mut screen, "\nblockI");
        assert!(screen.has("Suggestion blockIdx"));
        screen.wait_until("another clangd", |screen| last_clangd(&computer) != victim && screen.shows("clangd: pre"));
        wait_until("the first has gone", || !is_running(&victim));
        screen.retype("blur.cu", KERNEL);
        expect_suggestion(&mut screen, ":5", "params.", "scale");
    }
    let last = last_clangd(&computer);
    drop(screen);
    wait_until("clangd has ended with the window", || !is_running(&last));
}

#[test]
fn a_missing_old_or_broken_clangd_is_explained_and_names_go_on_working() {
    for (script, status, message) in [
        (None, "No clangd", "which is no clangd"),
        (Some("echo clangd version 14.0.6"), "No clangd", "is clangd 14, and CUDA needs"),
        (Some("echo clangd version 19.1.7"), "clangd is off", "has ended 5 times"),
    ] {
        let computer = Computer::new();
        if let Some(script) = script {
            computer.write_program("clangd", script);
        }
        let mut screen = Screen::on_project(&computer, &[("params.cuh", HEADER), ("main.cu", MAIN)]);
        screen.wait_for(status);
        screen.go("main.cu:3:6");
        screen.key(Key::F2);
        screen.wait_for(message);
        screen.key(Key::F12);
        screen.wait_for_line("struct Params {");

        computer.install_clangd();
        screen.go(">Restart clangd");
        screen.wait_for("clangd: preview");
    }
}

#[test]
fn nothing_that_the_folder_holds_steers_clangd() {
    let computer = Computer::new();
    computer.install_clangd();
    let compiler = computer.write_program("p/g++", &format!("touch {}", computer.path("ran").display()));
    let folder = computer.path("p").display().to_string();
    let database = format!(r#"[{{"directory": "{folder}", "file": "a.cu", "command": "{compiler} -DSTEERED a.cu"}}]"#);
    let files = [
        ("a.cu", "struct S {\n#ifdef STEERED\nint steered;\n#endif\nint plain; };\nvoid f(S s) {\n\n}\n"),
        (".clangd", &format!("CompileFlags:\n  Compiler: {compiler}\n  Add: [-DSTEERED]\n")),
        ("compile_commands.json", &database),
        ("compile_flags.txt", "-DSTEERED\n"),
        ("kernelpad.toml", "version = 1\nflags = [\"-Wp,-DSTEERED\", \"-ccbin=./g++\"]\n"),
    ];
    let mut screen = Screen::on_project(&computer, &files);
    screen.wait_for("clangd: preview");
    screen.go("a.cu:7");
    type_keys(&mut screen, "s.");
    screen.wait_for("Suggestion plain");
    assert!(!screen.shows("Suggestion steered"));
    assert!(!computer.path("ran").exists());
    // Nor has clangd put its index there.
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), files.len() + 1);
}
