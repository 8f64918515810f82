use proptest::prelude::*;

use super::*;
use crate::cuda::source::Source;

fn place(source: &str, peek: &Peek) -> Result<Insertion, Refusal> {
    let sources = Sources([("a.cu".into(), Source::new(source.as_bytes()))].into());
    Placer::new(&sources).place(peek, source)
}

/// The peek is at the text between « and », or at `v` on the line of a `¶`. Its call is shown as `P`.
fn placed(marked: &str) -> Result<String, Refusal> {
    let source = marked.replace(['«', '»', '¶'], "");
    let peek = match (marked.find('«'), marked.find('»')) {
        (Some(start), Some(end)) => Peek::of_selection("a.cu", 1, &source, start..end - '«'.len_utf8()),
        _ => Peek::new("a.cu", marked[..marked.find('¶').unwrap()].matches('\n').count() as u32 + 1, "v"),
    };
    let peek = peek.unwrap();
    let text = overlay(&source, &[&place(&source, &peek)?]);
    let words: Vec<_> = prelude::split(&text).1.split(' ').filter(|word| !word.is_empty()).collect();
    Ok(words.join(" ").replace(&peek.call(), "P"))
}

#[test]
fn a_call_goes_just_before_its_statement() {
    for (body, expected) in [
        ("a = 1; b = «a»; c = a;", "a = 1; P; b = a; c = a;"),
        ("p.a = 1; «a»++;", "p.a = 1; P; a++;"),
        ("f(a,\n«b +\n c»);", "P; f(a,\nb +\n c);"),
        ("if («a») f(a);", "P; if (a) f(a);"),
        ("if (a) f(«a»); else g();", "if (a) { P; f(a); } else g();"),
        ("if (a) f(); else if («b») g(); else h(); i();", "if (a) f(); else { P; if (b) g(); else h(); } i();"),
        ("if (a) for (;«b»;) if (c) f(); else g();", "if (a) { P; for (;b;) if (c) f(); else g(); }"),
        ("if constexpr (A) return «a»;", "if constexpr (A) { P; return a; }"),
        ("if (a) {\n¶} else {\nf(); }", "if (a) {\n} else {\n P; f(); }"),
        ("¶if (a) f(v);", "P; if (a) f(v);"),
        ("¶f(); int *v = 0; g(v);", "f(); int *v = 0; P; g(v);"),
        ("{ f();\n¶}\n", "{ f();\n P; }\n"),
        ("f();\n¶// Next.\ng();", "f();\n// Next.\n P; g();"),
        ("switch (a) {\n¶case A::B:\ndefault: f(); }", "switch (a) {\ncase A::B:\ndefault: P; f(); }"),
        ("again: a = b ? c : «d»;", "again: P; a = b ? c : d;"),
        ("do f(«a»); while (a);", "do { P; f(a); } while (a);"),
        ("do { f(); } while («a» < 3);", "do { f(); } while (P, a < 3);"),
        ("int p[] = {1, «a»};", "P; int p[] = {1, a};"),
        ("auto f = [&](int k) { return «k»; };", "auto f = [&](int k) { P; return k; };"),
        ("each(n, [&](int «k») -> int { return k; });", "each(n, [&](int k) -> int { P; return k; });"),
        ("each(«n», [&](int k) { f(); });", "P; each(n, [&](int k) { f(); });"),
        ("EACH(i, n) { f(«i»); } g();", "EACH(i, n) { P; f(i); } g();"),
        ("EACH(i, n) { f(); } g(«a»);", "EACH(i, n) { f(); } P; g(a);"),
        ("EACH(i, n) f(«n»);", "P; EACH(i, n) f(n);"),
        ("UNROLL for (;«a»;) f();", "P; UNROLL for (;a;) f();"),
        ("if (a)\n#pragma unroll\nfor (;«b»;) f();", "if (a) { P; \n#pragma unroll\nfor (;b;) f(); }"),
        (
            "\n#if A\nif (a) {\n#else\nif (b) {\n#endif\nf(); } g(«c»);",
            "\n#if A\nif (a) {\n#else\nif (b) {\n#endif\nf(); } P; g(c);",
        ),
        ("if (a)\n#if A\nf();\n#else\ng(«b»);\n#endif\n", "if (a)\n#if A\nf();\n#else\n { P; g(b); }\n#endif\n"),
    ] {
        let kernel = |body| format!("__global__ void k() {{ {body} }}");
        assert_eq!(placed(&kernel(body)), Ok(kernel(expected)));
    }
}

#[test]
fn a_variable_is_shown_once_it_exists() {
    for (marked, expected) in [
        ("__global__ void k(int «n») { f(); }", "__global__ void k(int n) { P; f(); }"),
        ("__device__ void f() { const A<B, 2> *«p» = q; }", "__device__ void f() { const A<B, 2> *p = q; P; }"),
        ("__device__ void f() { int a = g(b, c), «d»; }", "__device__ void f() { int a = g(b, c), d; P; }"),
        ("__device__ void f() { int a = g(b, «c»), d; }", "__device__ void f() { P; int a = g(b, c), d; }"),
        ("__device__ void f() { int a = b * «c»; }", "__device__ void f() { P; int a = b * c; }"),
        ("__device__ void f() { «a» *= 2; }", "__device__ void f() { P; a *= 2; }"),
        ("__device__ void f() { for (int i; «i»;) g(); }", "__device__ void f() { for (int i; i;) { P; g(); } }"),
        ("__device__ void f() { for (int i; «n»;) g(); }", "__device__ void f() { P; for (int i; n;) g(); }"),
    ] {
        assert_eq!(placed(marked), Ok(expected.into()));
    }
}

#[test]
fn only_device_code_takes_a_peek() {
    assert!(placed("#define HD __host__ __device__\nHD int f(int a) { return «a»; }").is_ok());
    assert!(placed("int main() { each([=] __device__ (int i) { f(«i»); }); }").is_ok());
    for (marked, words) in [
        ("int main() { f(«a»); }\n__global__ void k() {}", "not in a kernel"),
        ("¶\n__global__ void k() {}", "not in a kernel"),
        ("__global__ void k() {}\n¶\n", "not in a kernel"),
        ("__global__ void k() {}\n¶", "has only 1 line"),
        ("__global__ void k() {\n#define M \\\n f(«a»)\n}", "macro"),
    ] {
        assert!(placed(marked).is_err_and(|refusal| refusal.reason.contains(words)), "{marked}");
    }
}

#[test]
fn what_would_change_the_program_is_refused() {
    let source = "__global__ void k() { f(); }
        #define NEXT (n++)
        #define AT(i) (p[i] == 0)
        struct V { __device__ V(int a) { x = a; } __device__ int grow() { return ++x; } int x; };
        __device__ int sum(int *p, int n) { int t[2], s = 0; V v(1); while (n--) s += *p++; t[0] = v.x = s; return s; }
        __device__ int put(int *p) { return p[0] = 1; }
        __device__ int bump(int &n) { return n += 1; }
        __device__ int alias(V *v) { int &x = v->x; return x = 1; }
        template <class T> __device__ int indirect(T *p) { return put(p); }";
    let reason = |expression| place(source, &Peek::new("a.cu", 1, expression).unwrap()).err().map(|why| why.reason);
    for allowed in
        ["a == b || c <= d", "c != '='", "a - -b", "fabsf(x)", "AT(1)", "sum(p, 2)", "V(1).x", "free + 1", "a >> 1"]
    {
        assert_eq!(reason(allowed), None, "{allowed}");
    }
    for (expression, words) in [
        ("a = 1", "would assign"),
        ("a <<= 1", "would assign"),
        ("a|=b", "would assign"),
        ("p[i++]", "would assign"),
        ("--a", "would assign"),
        ("atomicAdd(p, 1)", "atomicAdd would change"),
        ("curand_uniform(&state)", "curand_uniform would change"),
        ("__shfl_down_sync(~0, a, 1)", "wait for other threads"),
        ("NEXT", "macro NEXT"),
        ("v.grow()", "grow would assign"),
        ("bump(n)", "bump would assign"),
        ("alias(v)", "alias would assign"),
        ("indirect<int>(p)", "put would assign"),
        ("a), f(b", "not one whole"),
        ("a; b", "not one whole"),
        ("\"a", "not one whole"),
    ] {
        assert!(reason(expression).is_some_and(|reason| reason.contains(words)), "{expression}");
    }
}

#[test]
fn an_argument_is_split_at_its_first_line_number() {
    let peek: Peek = r"C:\p\a.cu:9: n::a ? b:1:c // why".parse().unwrap();
    assert_eq!((&*peek.file, peek.line, &*peek.expression), (r"C:\p\a.cu", 9, "n::a ? b:1:c"));
    for mistake in ["a.cu:9", "a.cu:9: ", "a.cu:0:x", "a.cu:x:y", ":9:x", "a.cu:99999999999:x"] {
        assert!(mistake.parse::<Peek>().is_err(), "{mistake}");
    }
}

proptest! {
    #![proptest_config(crate::seeded())]
    #[test]
    fn any_body_keeps_its_lines(
        body in r"((if|else|for|do|while|case|int|v|é|#if|#else|#endif|#pragma|[(){}\[\];:,<>=]|\n) ){0,40}",
        line in 1..4_u32,
    ) {
        let source = format!("__global__ void k() {{ {body}\n}}");
        if let Ok(insertion) = place(&source, &Peek::new("a.cu", line, "v").unwrap()) {
            let text = overlay(&source, &[&insertion]);
            prop_assert_eq!(prelude::split(&text).1.lines().count(), source.lines().count());
        }
    }
}
