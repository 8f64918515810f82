//! A link error gets the line of the use and its likely cause, in Release too.

use serde_json::json;

use crate::support::{Computer, NEW_CUDA};

const MAIN: &str = "#include \"f.h\"\n\nint main() {\n  return twice(2);\n}\n";
const HEADER: &str = "int twice(int n);\n";
const BODY: &str = "int twice(int n) { return 2 * n; }\n";

#[test]
fn each_common_cause_is_named() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    let template = "template <class T> T twice(T n)";
    let template_header = format!("{template};\n");
    let template_body = format!("{template} {{ return 2 * n; }}\n");
    let cases: [(&[(&str, &str)], &str); 6] = [
        (&[], "No source of the project defines it"),
        (&[("f.c", BODY)], "extern \"C\""),
        (&[("f.cpp", "long twice(long n) { return 2 * n; }\n")], "f.cpp:1 defines twice(long n)"),
        (&[("f.cpp", &format!("static {BODY}"))], "static"),
        (&[("f.h", &template_header), ("f.cpp", &template_body)], "template"),
        (&[("f.cpp", BODY), ("Makefile", "a: a.cpp\n\tg++ -O2 a.cpp -o a\n")], "does not link"),
    ];
    for (number, (files, words)) in cases.into_iter().enumerate() {
        let project = format!("p{number}");
        computer.write_all(&project, &[("a.cpp", MAIN), ("f.h", HEADER)]);
        computer.write_all(&project, files);
        let finding = computer.json(&["build", &project]).expect(1).finding("undefined-symbol", words);
        assert_eq!((&finding["file"], &finding["line"]), (&json!("a.cpp"), &json!(4)), "{words}");
    }
}

#[test]
fn device_functions_libraries_and_double_definitions_get_their_lines() {
    let (computer, _sshd) = Computer::with_target(NEW_CUDA);
    let kernel = "__device__ int twice(int);\n__global__ void k(int *p) {\n  *p = twice(*p);\n}\nint main() {}\n";
    let makefile = "a: a.cu\n\tnvcc a.cu f.cu -o a\n";
    computer.write_all("p", &[("a.cu", kernel), ("f.cu", &format!("__device__ {BODY}")), ("Makefile", makefile)]);
    assert_eq!(computer.json(&["build", "p"]).expect(1).finding("undefined-symbol", "-rdc=true")["line"], 3);

    computer.write("q/a.cpp", "#include <cuda.h>\nint main() {\n  return cuInit(0);\n}\n");
    assert_eq!(computer.json(&["build", "q"]).expect(1).finding("missing-library", "-lcuda")["line"], 3);

    computer.write_all("r", &[("a.cpp", MAIN), ("b.cpp", "#include \"f.h\"\n"), ("f.h", BODY)]);
    assert_eq!(computer.json(&["build", "r"]).expect(1).finding("duplicate-symbol", "inline")["file"], "f.h");
}
