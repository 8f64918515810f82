//! CMake's configure presets, as configurations.

use crate::support::{Computer, NEW_CUDA};

pub const PROJECT: [(&str, &str); 6] = [
    (
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.10)\nproject(p CXX)\nadd_executable(a a.cpp)\n\
         target_compile_definitions(a PRIVATE WORDS=\"${WORD} ${CMAKE_BUILD_TYPE}\")\n",
    ),
    ("a.cpp", "#include <stdio.h>\nint main() { puts(WORDS); }\n"),
    (
        "CMakePresets.json",
        r#"{"version": 4, "include": ["presets/base.json"], "configurePresets": [
            {"name": "small", "inherits": "base", "cacheVariables": {"WORD": "small"}},
            {"name": "release", "inherits": "base", "cacheVariables": {"WORD": "theirs"}}]}"#,
    ),
    (
        "presets/base.json",
        r#"{"version": 4, "configurePresets": [{"name": "base", "hidden": true, "binaryDir": "out",
            "cacheVariables": {"CMAKE_BUILD_TYPE": "MinSizeRel"}}]}"#,
    ),
    (
        "CMakeUserPresets.json",
        r#"{"version": 4, "configurePresets": [
            {"name": "mine", "inherits": "small", "cacheVariables": {"WORD": "mine"}}]}"#,
    ),
    (".gitignore", "CMakeUserPresets.json"),
];

#[test]
fn each_preset_builds_as_cmake_builds_it() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    computer.write_all("p", &PROJECT);
    for (configuration, printed) in
        [("small", "small MinSizeRel"), ("mine", "mine MinSizeRel"), ("preset:release", "theirs MinSizeRel")]
    {
        assert_eq!(computer.prints(&["p", "--config", configuration]), printed);
    }
    assert!(!computer.prints(&["p"]).contains("theirs"));
    computer.write("p/kernelpad.toml", "options = ['--preset', 'small']");
    assert_eq!(computer.prints(&["p"]), "small MinSizeRel");
}

#[test]
fn the_presets_on_offer_are_those_that_cmake_lists() {
    let computer = Computer::new();
    computer.write_all("p", &PROJECT);
    let windows = r#"{"version": 4, "configurePresets": [
        {"name": "msvc", "hidden": true, "condition": {"type": "equals", "lhs": "${hostSystemName}", "rhs": "Windows"}},
        {"name": "x64", "inherits": ["msvc"]}, {"name": "mine"}]}"#;
    computer.write("p/CMakeUserPresets.json", windows);
    let listed = crate::support::Outcome::of(computer.program("cmake").args(["-S", "p", "--list-presets"])).expect(0);
    let mut names: Vec<_> = listed.stdout.split('"').skip(1).step_by(2).collect();
    names.sort();
    assert_eq!(names, ["mine", "release", "small"]);
    let unknown = || computer.json(&["build", "p", "--config", "base"]).expect(2);
    unknown().finding("usage", "Use release or debug or mine or preset:release or small.");

    computer.write("p/presets/base.json", "{\n,");
    unknown().finding("usage", "presets/base.json cannot be read");
}
