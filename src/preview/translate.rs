//! Rewrites what is not C++ in a CUDA source into calls of `native/preview/`. Every line keeps its number.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::cuda::diagnostics::pattern;

/// Comments come first, so that they can be left out. A directive's line end is a token too.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r#"//(?:\\\r?\n|[^\n])*|/\*(?s:.*?)\*/|\\\r?\n|R"\w*\((?s:.*?)\)\w*"|"(?:\\(?s:.)|[^"\\\n])*"|'(?:\\.|[^'\\\n])+'"#,
        r"|[0-9](?:[\w.]|'\w)*|\w+|<<[ \t]*<|::|->|##|\n|\S"
    ))
});
const END_OF_DIRECTIVE: &str = "\n";
const LIBRARIES: &str = "cublas cufft curand cusparse cusolver cudnn npp nvrtc nccl nvml nvToolsExt nvtx3/ thrust/ cub/ cuda/ \
    cooperative_groups mma.h cuda_fp cuda_bf cuda_gl cuda_pipeline cuComplex cuda_texture cuda_surface";

/// What the preview would run wrongly, and its line.
#[derive(Debug, PartialEq, Eq)]
pub struct Unsupported(pub String, pub u32);

struct Translation<'a> {
    source: &'a str,
    is_own: &'a dyn Fn(&str) -> bool,
    tokens: Vec<Range<usize>>,
    edits: Vec<(Range<usize>, String)>,
}

/// `is_own` tells the project's headers from a library's that begin alike.
pub fn translate(source: &str, is_own: &dyn Fn(&str) -> bool) -> Result<String, Unsupported> {
    let mut translation = Translation { source, is_own, tokens: tokens(source), edits: Vec::new() };
    for at in 0..translation.tokens.len() {
        translation.visit(at).map_err(|what| {
            Unsupported(what, source[..translation.tokens[at].start].matches('\n').count() as u32 + 1)
        })?;
    }
    translation.edits.sort_by_key(|(range, _)| (range.start, range.end));
    let (mut result, mut kept_from) = (String::with_capacity(source.len()), 0);
    for (range, text) in &translation.edits {
        result += &source[kept_from..range.start.max(kept_from)];
        result += text;
        kept_from = kept_from.max(range.end);
    }
    Ok(result + &source[kept_from..])
}

fn tokens(source: &str) -> Vec<Range<usize>> {
    let mut in_directive = false;
    let counts = |token: &regex::Match| match token.as_str() {
        "\n" => std::mem::take(&mut in_directive),
        text if ["//", "/*", "\\\n", "\\\r"].iter().any(|start| text.starts_with(start)) => false,
        text => {
            in_directive |= text == "#";
            true
        }
    };
    TOKEN.find_iter(source).filter(counts).map(|token| token.range()).collect()
}

fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_alphabetic() || c == '_') && !text.contains('"')
}

impl<'a> Translation<'a> {
    /// Empty before the first token and past the last.
    fn text(&self, at: usize) -> &'a str {
        self.tokens.get(at).map_or("", |range| &self.source[range.clone()])
    }

    fn before(&self, at: usize, steps: usize) -> &'a str {
        self.text(at.wrapping_sub(steps))
    }

    fn replace(&mut self, at: usize, text: impl Into<String>) {
        self.edits.push((self.tokens[at].clone(), text.into()));
    }

    fn joined(&self, tokens: Range<usize>) -> String {
        let glue = |at: usize| if self.tokens[at - 1].end == self.tokens[at].start { "" } else { " " };
        let start = tokens.start;
        tokens.flat_map(|at| [if at == start { "" } else { glue(at) }, self.text(at)]).collect()
    }

    /// The first token of `places` that closes a bracket opened before them.
    fn closing(&self, places: impl Iterator<Item = usize>, [open, close]: [&str; 2]) -> Option<usize> {
        let mut depth = 1;
        places.into_iter().find(|&at| {
            let text = self.text(at);
            depth += i32::from(text == open) - i32::from(text == close);
            depth == 0
        })
    }

    fn after(&self, at: usize) -> Range<usize> {
        at + 1..self.tokens.len()
    }

    fn visit(&mut self, at: usize) -> Result<(), String> {
        let (word, next) = (self.text(at), self.text(at + 1));
        let is_call_of = |start: &str| {
            next == "(" && word.strip_prefix(start).is_some_and(|rest| rest.starts_with(char::is_uppercase))
        };
        let refusal = match word {
            "asm" | "__asm__" | "__asm" => "inline PTX",
            "__CUDA_ARCH__" => "__CUDA_ARCH__, since it compiles host and device code together",
            "texture" | "surface" if next == "<" => "textures and surfaces",
            _ if [
                "tex1D",
                "tex2D",
                "tex3D",
                "surf1D",
                "surf2D",
                "surf3D",
                "cudaTexture",
                "cudaSurface",
                "cudaArray",
            ]
            .iter()
            .any(|it| word.starts_with(it)) =>
            {
                "textures and surfaces"
            }
            _ if word.starts_with("cudaGraph") || word == "cudaStreamBeginCapture" => "CUDA graphs",
            "CUresult" | "CUdevice" | "CUcontext" | "CUdeviceptr" | "cuInit" => "the driver API",
            _ if is_call_of("cudaLaunch") && word != "cudaLaunchHostFunc" => "launches other than by <<< >>>",
            "volatile" if self.counts_on_lock_step() => {
                "volatile shared memory without __syncwarp, which counts on a warp moving in step"
            }
            _ => return self.rewrite(at),
        };
        Err(refusal.into())
    }

    fn counts_on_lock_step(&self) -> bool {
        let has = |word| (0..self.tokens.len()).any(|at| self.text(at) == word);
        self.source.contains("__shared__") && has("__shared__") && !has("__syncwarp")
    }

    fn rewrite(&mut self, at: usize) -> Result<(), String> {
        match self.text(at) {
            "include" if self.before(at, 1) == "#" => self.include(at)?,
            "__global__" => self.kernel(at)?,
            "__shared__" => self.shared(at),
            "__forceinline__" => self.replace(at, "inline"),
            "__noinline__" if self.before(at, 1) != "(" => self.replace(at, ""),
            "printf" => self.printf(at),
            text if text.starts_with("<<") && self.before(at, 1) != "operator" => self.launch(at).unwrap_or_default(),
            _ => {}
        }
        Ok(())
    }

    fn include(&mut self, at: usize) -> Result<(), String> {
        let end = self.after(at).find(|&end| self.text(end) == END_OF_DIRECTIVE).unwrap_or(self.tokens.len());
        let header = self.joined(at + 1..end);
        let name = header.trim_matches(['<', '>', '"']);
        if LIBRARIES.split(' ').any(|library| name.starts_with(library)) && !(self.is_own)(name) {
            Err(format!("the CUDA library of {name}"))
        } else {
            Ok(())
        }
    }

    fn kernel(&mut self, at: usize) -> Result<(), String> {
        let (mut depth, mut bounds) = (0, String::new());
        let head_start = (0..at)
            .rev()
            .find(|&it| matches!(self.text(it), ";" | "{" | "}" | END_OF_DIRECTIVE))
            .map_or(0, |it| it + 1);
        let in_macro = self.text(head_start) == "#";
        let ends_head = |&it: &usize| {
            depth += i32::from(self.text(it) == "(") - i32::from(self.text(it) == ")");
            (depth == 0 && matches!(self.text(it), "{" | ";")) || (in_macro && self.text(it) == END_OF_DIRECTIVE)
        };
        let open = self.after(at).find(ends_head).unwrap_or(self.tokens.len());
        if in_macro && !matches!(self.text(open), "{" | ";") {
            return match self.before(at, 1) {
                "define" | "ifdef" | "ifndef" | "undef" => Ok(()),
                _ => Err("a macro that stands for __global__".into()),
            };
        }
        if let Some(name) = (head_start..open).find(|&it| self.text(it) == "__launch_bounds__") {
            bounds = self.closing(name + 2..open, ["(", ")"]).map(|end| self.joined(name + 2..end)).unwrap_or_default();
        }
        if let Some(close) = self.closing(self.after(open), ["{", "}"]).filter(|_| self.text(open) == "{") {
            // In the lambda, these would be "operator()".
            let names: Vec<_> =
                (open..close).filter(|&it| matches!(self.text(it), "__func__" | "__FUNCTION__")).collect();
            let captured = if names.is_empty() { "=" } else { "=, kernelpad_name = __func__" };
            names.into_iter().for_each(|name| self.replace(name, "kernelpad_name"));
            self.replace(
                open,
                format!(
                    "{{ ::kernelpad::run(KERNELPAD_SIGNATURE, ::kernelpad::bounds({bounds}), [{captured}]() mutable {{"
                ),
            );
            self.replace(close, "}); }");
        }
        Ok(())
    }

    /// Blocks run one after another, so they can share one variable.
    fn shared(&mut self, at: usize) {
        let is_border = |it: &usize| matches!(self.text(*it), ";" | "{" | "}" | END_OF_DIRECTIVE);
        let start = (0..at).rev().find(is_border).map_or(0, |it| it + 1);
        let end = self.after(at).find(is_border).unwrap_or(self.tokens.len());
        let find = |word| (start..end).find(|&it| self.text(it) == word);
        let (external, is_static) = (find("extern"), find("static").is_some());
        let Some(external) = external else { return self.replace(at, if is_static { "" } else { "static" }) };
        self.replace(external, "");
        self.replace(at, "");
        for name in (at..end).filter(|&it| self.text(it + 1) == "[" && self.text(it + 2) == "]").collect::<Vec<_>>() {
            self.replace(name, format!("(*const {})", self.text(name)));
            self.replace(name + 1, "");
            self.replace(name + 2, "");
            let next = (name..end).find(|&it| self.text(it) == ",").unwrap_or(end);
            let place = self.tokens[next - 1].end;
            self.edits.push((place..place, " = ::kernelpad::DynamicShared()".into()));
        }
    }

    fn printf(&mut self, at: usize) {
        let is_keyword = |word| matches!(word, "else" | "return" | "do");
        let first = match (self.before(at, 2), self.before(at, 1)) {
            ("std", "::") => at - 2 - usize::from(self.before(at, 3) == "::"),
            (owner, "::") if !is_name(owner) || is_keyword(owner) => at - 1,
            _ => at,
        };
        let previous = self.before(first, 1);
        let is_declared = is_name(previous) && !is_keyword(previous) && self.before(first, 2) != "define";
        if !(is_declared || matches!(previous, "." | "->" | "::") || matches!(self.text(at + 1), "," | ";" | ")")) {
            (first..at).for_each(|it| self.replace(it, ""));
            self.replace(at, "KERNELPAD_PRINTF");
        }
    }

    /// What cannot be understood is left for the compiler to complain of.
    fn launch(&mut self, at: usize) -> Option<()> {
        let mut depth = 0;
        let closes = |&it: &usize| {
            depth += i32::from(self.text(it) == "(") - i32::from(self.text(it) == ")");
            self.text(it) == ";"
                || (depth == 0 && (0..3).all(|step| self.text(it + step) == ">") && self.text(it + 3) != ">")
        };
        let close = self.after(at).find(closes).filter(|&it| self.text(it) == ">")?;
        let start = self.callee_start(at)?;
        let callee = self.joined(start..at);
        (start..at).chain(close + 1..close + 3).for_each(|it| self.replace(it, ""));
        self.replace(at, "!::kernelpad::configure(");
        self.replace(close, format!(") ? (void)0 : {callee}"));
        Some(())
    }

    fn callee_start(&self, end: usize) -> Option<usize> {
        let mut at = end.checked_sub(1)?;
        loop {
            match self.text(at) {
                ")" => return self.closing((0..at).rev(), [")", "("]),
                ">" => at = self.closing((0..at).rev(), [">", "<"])?.checked_sub(1)?,
                "]" => at = self.closing((0..at).rev(), ["]", "["])?.checked_sub(1)?,
                _ if !matches!(self.before(at, 1), "::" | "." | "->" | "##") => return Some(at),
                _ if is_name(self.before(at, 2)) && self.before(at, 2) != "else" || self.before(at, 2) == ">" => {
                    at -= 2
                }
                _ => return Some(at - 1),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn cuda_becomes_cpp() {
        for (cuda, cpp) in [
            (
                "if (a) n::k<T, 2><<<g, f(1 >> 1)>>>(x);",
                "if (a)  !::kernelpad::configure(g, f(1 >> 1)) ? (void)0 : n::k<T, 2>(x);",
            ),
            ("else (*k) << <1, s<int>>> >();", "else  !::kernelpad::configure(1, s<int>) ? (void)0 : (*k) ();"),
            ("operator<<<T>(a); // k<<<1,1>>>()", "operator<<<T>(a); // k<<<1,1>>>()"),
            ("__global__ void k();\nint a() {}", "__global__ void k();\nint a() {}"),
            ("__shared__ int a; static __shared__ int b;", "static int a; static  int b;"),
            (
                "extern __shared__ int a[], b[][4];",
                "  int (*const a) = ::kernelpad::DynamicShared(), (*const b)[4] = ::kernelpad::DynamicShared();",
            ),
            (
                "std::printf(\"printf\"); log.printf(a); int printf(int);",
                "KERNELPAD_PRINTF(\"printf\"); log.printf(a); int printf(int);",
            ),
            ("#define SAY printf\n#endif\nprintf(a);", "#define SAY KERNELPAD_PRINTF\n#endif\nKERNELPAD_PRINTF(a);"),
        ] {
            assert_eq!(translate(cuda, &|_| false).unwrap(), cpp);
        }
    }

    #[test]
    fn what_would_run_wrongly_is_refused_with_its_line() {
        for (cuda, what) in [
            ("asm volatile(\"exit;\");", "inline PTX"),
            ("texture<float, 2> t;", "textures"),
            ("#include <thrust/sort.h>", "thrust/sort.h"),
            ("#if __CUDA_ARCH__", "__CUDA_ARCH__"),
            ("#define KERNEL __global__ void\nKERNEL k() {}", "macro"),
            ("volatile __shared__ int s[32];", "in step"),
        ] {
            let Unsupported(named, line) = translate(&format!("// asm\n{cuda}"), &|_| false).unwrap_err();
            assert!(named.contains(what) && line == 2, "{named} {line}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn lines_keep_their_numbers(words in prop::collection::vec(r#"__global__|__shared__|extern|printf|std|::|<<<|>>>|k|\[\]|[#(){}<>,;\n"\\]|__launch_bounds__"#, 0..40)) {
            let source = words.join(" ");
            if let Ok(translated) = translate(&source, &|_| false) {
                prop_assert_eq!(translated.matches('\n').count(), source.matches('\n').count());
            }
        }
    }
}
