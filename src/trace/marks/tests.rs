use proptest::prelude::*;
use regex::Regex;

use super::*;

/// The marked body, with `@` for a statement's mark and `<name>` for a value's.
fn marked(body: &str, with_variables: bool) -> String {
    let source = format!("__device__ void f() {{{body}}}");
    let bytes = Marker::new(std::iter::empty(), with_variables).mark("a.cu", source.as_bytes()).unwrap();
    let mut text = String::from_utf8(bytes)
        .unwrap()
        .replace(&prelude::prepend(PRELUDE, ""), "")
        .replace("KERNELPAD_BEFORE_STATEMENT", "BEFORE");
    for (pattern, short) in [
        (r"KERNELPAD_(MARK|STEP)\(\d+\)", "@"),
        (r"KERNELPAD_(VALUE|POINTER)\(\d+, (.*?)\) ( |KERN)", "<$2> $3"),
        (r"KERNELPAD_(VALUE|POINTER)\(\d+, (.*?)\) ", "<$2> "),
        (r" +", " "),
        (r"(?s)^[^{]*\{ ?(.*?) ?\}$", "$1"),
    ] {
        text = Regex::new(pattern).unwrap().replace_all(&text, short).into_owned();
    }
    text
}

#[test]
fn each_statement_gets_one_mark_and_keeps_its_meaning() {
    for (body, expected) in [
        ("int i = 0; int j; static int k = 1; f(i); ;", "@ int i = 0; int j; static int k = 1; @ f(i); ;"),
        ("if (a) x = 1; else if (b) return;", "@ if (a) { @ x = 1; } else { @ if (b) { @ return; } }"),
        ("while (a) SWAP(x, y);", "@ while (a) BEFORE( @ ) SWAP(x, y);"),
        ("switch (a) { case 1: x = 1; break; }", "@ switch (a) { case 1: @ x = 1; @ break; }"),
        ("x = 0;\n#pragma unroll\nfor (;;) {}", "@ x = 0; @ \n#pragma unroll\nfor (;;) {}"),
        ("for (;;)\n#pragma unroll\nfor (;;) x++;", "@ for (;;) { @ \n#pragma unroll\nfor (;;) { @ x++; } }"),
        ("SET_UP\n__shared__ int s;", "SET_UP\n__shared__ int s; <&s> <dim3(sizeof(s), 0, 0)>"),
        ("\n#if A\n#pragma unroll\n#endif\nfor (;;) {}", "@ \n#if A\n#pragma unroll\n#endif\nfor (;;) {}"),
        ("UNROLL(4) for (;;) {}", "@ UNROLL(4) for (;;) {}"),
        (
            "\n#if A\n#pragma unroll\nfor (;;) {}\n#endif\n",
            "\n#if A\n @ \n#line 3\n#pragma unroll\nfor (;;) {}\n#endif\n",
        ),
        ("auto g = [&] { x = 1; };", "@ auto g = [&] { @ x = 1; };"),
    ] {
        assert_eq!(marked(body, false), expected);
    }
}

#[test]
fn nothing_comes_between_a_macro_and_the_statement_that_it_heads() {
    assert!(marked("EACH(i, n) { x = 1; }", false).ends_with("EACH(i, n) { @ x = 1; }"));
    assert!(marked("EACH(i, n) a[i] = 1; y = 2;", false).contains("EACH(i, n) a[i] = 1;"));
}

#[test]
fn only_a_threads_own_variables_are_read_again() {
    for (body, expected) in [
        ("int i = 1, *p = &i, j;", "@ int i = 1, *p = &i, j; <i> <p>"),
        ("int i; out[i++] = 1; *p = 2; g = 3;", "int i; @ out[i++] = 1; <i> @ *p = 2; @ g = 3;"),
        (
            "V v; v.x += 1; int a[2]; a[k] = 1; a[k++] = 2;",
            "V v; @ v.x += 1; <v.x> int a[2]; @ a[k] = 1; <a[k]> @ a[k++] = 2;",
        ),
        ("float &r = out[0]; r = 1;", "@ float &r = out[0]; @ r = 1;"),
        ("for (int k = 0; k < 2; k++) {}", "@ for (int k = 0; k < 2; k++) { <k> }"),
        ("float s; sincosf(1, &s);", "float s; @ sincosf(1, &s); <s>"),
    ] {
        assert_eq!(marked(body, true), expected);
    }
}

#[test]
fn a_kernels_parameters_and_shared_arrays_are_named() {
    let source = b"\xef\xbb\xbf// caf\xe9\r\n__global__ void k(const float *__restrict__ in, int, int n)\r\n\
                   { __shared__ float tile[4][8]; }";
    let mut marker = Marker::new(std::iter::empty(), false);
    let marked = marker.mark("a.cu", source).unwrap();
    assert!(marked[prelude::prepend(PRELUDE, "").len()..].starts_with(b"// caf\xe9\r\n"));
    assert!(String::from_utf8_lossy(&marked).contains("dim3(sizeof(tile), sizeof(tile[0]), 0)"));
    let kinds: Vec<_> = marker.marks.into_iter().map(|mark| (mark.site.line, mark.kind)).collect();
    let parameter = |name: &str| (2, MarkKind::Parameter { name: name.into(), of_kernel: true });
    let start = (3, MarkKind::SharedStart { name: "tile".into() });
    assert_eq!(kinds, [parameter("in"), parameter("n"), start, (3, MarkKind::SharedSizes)]);
}

#[test]
fn only_arithmetic_can_make_a_nan() {
    for (statement, expected) in [
        ("x = a / b;", true),
        ("x += a;", true),
        ("float x = ok ? logf(a) : 0;", true),
        ("x = (float)a[i + 1];", false),
        ("x = i < n ? a[i] : b;", false),
        ("x = i < n ? 2 * a[i] : -INFINITY;", false),
        ("T x = -std::numeric_limits<T>::infinity();", false),
    ] {
        let mut marker = Marker::new(std::iter::empty(), false);
        marker.mark("a.cu", format!("__device__ void f() {{ {statement} }}").as_bytes());
        assert!(
            matches!(marker.marks[0].kind, MarkKind::Statement { computes, .. } if computes == expected),
            "{statement}"
        );
    }
}

#[test]
fn an_if_names_the_mark_that_proves_it_true_only_where_one_does() {
    for (body, expected) in [
        ("if (a) x = 1; else x = 2;", Some("x = 1;")),
        ("if (g(a)) { int y; /* Next. */ y = 1; z = 2; }", Some("y = 1;")),
        ("if (a) {} else x = 2;", None),
        ("if (a) {\n#if DEBUG\nx = 1;\n#endif\n}", None),
        ("if (f(a - 1)) x = 1;", None),
    ] {
        let mut marker = Marker::new(std::iter::empty(), false);
        marker.mark("a.cu", format!("__device__ bool f() {{ {body} }}").as_bytes());
        let statement = |number: u32| match &marker.marks[number as usize].kind {
            MarkKind::Statement { text, when_true, .. } => (&**text, *when_true),
            other => panic!("{other:?}"),
        };
        assert_eq!(statement(0).1.map(|number| statement(number).0), expected, "{body}");
    }
}

const PIECES: &str =
    r"(if \(a\)|else |for \(;;\)|x = 1;|int y;|f\(\)|\n#pragma u\n|\n#if A\n|\n#endif\n|[{};:é ]){0,14}";

proptest! {
    #![proptest_config(crate::seeded())]
    #[test]
    fn the_text_is_only_added_to(body in PIECES) {
        let source = format!("__global__ void k() {{ {body} }}");
        let marked = Marker::new(std::iter::empty(), true).mark("a.cu", source.as_bytes());
        let mut rest = marked.as_deref().unwrap_or(source.as_bytes()).iter();
        prop_assert!(source.bytes().all(|wanted| rest.any(|&byte| byte == wanted)));
    }
}
