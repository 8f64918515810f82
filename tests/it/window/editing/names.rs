//! Completion, help under the pointer, and going to a definition.

use egui::{Key, Modifiers};

use super::{click_with, editing, text, type_keys};
use crate::support::window::Screen;
use crate::support::{Computer, NEW_CUDA, in_repo, toolkit};

fn hover(screen: &mut Screen, line: u16, column: i16) {
    let place = screen.in_editor(line, column);
    screen.0.hover_at(place);
}

#[test]
fn tab_takes_a_suggestion_and_enter_only_one_that_was_asked_for() {
    let (_computer, mut screen) = editing(b"");
    type_keys(&mut screen, "threadI");
    screen.wait_for("This thread's place in its block");
    type_keys(&mut screen, "\nblockD\t\ncudaMemset");
    screen.key(Key::ArrowDown);
    type_keys(&mut screen, "\n\ngridd");
    screen.key(Key::Escape);
    assert!(!screen.shows("Suggestion"));
    screen.press(Modifiers::CTRL, Key::Space);
    type_keys(&mut screen, "\n\nsyncw");
    screen.click("Suggestion __syncwarp");
    type_keys(&mut screen, "();");
    screen.press(Modifiers::CTRL, Key::Space);
    type_keys(&mut screen, "dim3\n");
    assert_eq!(text(&mut screen), "threadI\nblockDim\ncudaMemsetAsync\ngridDim\n__syncwarp();dim3\n");
}

#[test]
fn nearby_words_are_suggested_but_not_in_comments_or_strings() {
    let (_computer, mut screen) = editing(b"\nvoid f() { int stride; }");
    type_keys(&mut screen, "stri");
    screen.wait_for("Suggestion stride");
    for typed in [" \"cuda", "\" // cuda"] {
        type_keys(&mut screen, typed);
        assert!(!screen.shows("Suggestion"));
    }
}

#[test]
fn the_projects_own_names_are_explained_found_and_suggested() {
    let computer = Computer::new();
    computer.write("p/a.cu", "int main() {\nscale<<<1, 1>>>(0);\ncudaFree(0);\n}");
    computer.write("p/b.cuh", "__global__ void scale(float *v);\n#define TILE 16");
    computer.write("p/c.cu", "\n\n__global__ void scale(float *values) {}");
    let mut screen = Screen::open(&computer, Some("p"));
    hover(&mut screen, 2, 2);
    ["__global__ void scale(float *values)", "Declared in c.cu:3"].into_iter().for_each(|text| screen.wait_for(text));
    hover(&mut screen, 3, 2);
    screen.wait_for("cudaError_t cudaFree(void *pointer)");

    let name = screen.in_editor(2, 2);
    click_with(&mut screen, Modifiers::COMMAND, name);
    screen.wait_for("Line 3, column 1");
    assert!(text(&mut screen).contains("float *values"));
    screen.key(Key::ArrowUp);
    type_keys(&mut screen, "TI\t unknown");
    assert!(text(&mut screen).starts_with("\nTILE unknown\n"));
    screen.key(Key::F12);
    screen.wait_for("is named unknown");
}

#[test]
fn a_problem_is_explained_on_the_name_that_it_quotes() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    computer.write("a.cu", "int main() {\n    return 1 + missing;\n}\n");
    let mut screen = Screen::open(&computer, Some("a.cu"));
    screen.click("Build on");
    screen.wait_for("a.cu:2");
    let message = "error: identifier \"missing\" is undefined";
    let is_shown = |screen: &Screen| screen.texts().iter().any(|text| text == message);
    hover(&mut screen, 2, 18);
    screen.wait_until(message, is_shown);
    hover(&mut screen, 2, 7);
    screen.wait_until("no message", |screen| !is_shown(screen));
}

/// Each function is called with its stated parameters, and must give its stated type.
#[test]
fn the_references_signatures_compile_against_the_toolkit() {
    let reference = std::fs::read_to_string(in_repo("assets/cuda-reference.txt")).unwrap();
    let function = regex::Regex::new(r"(?m)^(\w[\w ]* \*?)(\w+)\((.*)\) \| ").unwrap();
    let mut source = String::from("#include <type_traits>\ntypedef int T;\n");
    for (_, [result, name, parameters]) in function.captures_iter(&reference).map(|found| found.extract()) {
        let required = parameters.split(", ").filter_map(|it| it.split(" = ").next()?.rsplit([' ', '*']).next());
        let call = format!("{name}({})", required.collect::<Vec<_>>().join(", "));
        let side = if name.starts_with("cuda") { "__host__" } else { "__device__" };
        source += &format!(
            "{side} void check{name}({parameters}) {{ static_assert(std::is_same<decltype({call}), \
                {result}>::value); }}\n"
        );
    }
    assert!(source.lines().count() > 90);
    let computer = Computer::new();
    let mut nvcc = computer.program(&format!("{}/bin/nvcc", toolkit(NEW_CUDA)));
    let output = nvcc.args(["-ptx", "-o", "/dev/null", &computer.write("a.cu", source)]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
