//! Reads PTX as cuobjdump prints it, and SASS as nvdisasm does, into each function's lines.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, LazyLock};

use regex::Regex;
use serde::Serialize;

use crate::cuda::diagnostics::pattern;
use crate::output::Site;

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Instruction {
    pub text: String,
    /// The project's line that it comes from; for code inlined from a header, the call's.
    #[serde(flatten)]
    pub site: Option<Site>,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Function {
    pub is_kernel: bool,
    pub code: Vec<Instruction>,
}

/// By symbol.
pub type Functions = BTreeMap<String, Function>;
pub type Locate<'a> = &'a dyn Fn(&str) -> Option<String>;

/// Reads one module, since each numbers its files in its own way.
pub fn ptx(text: &str, locate: Locate) -> Functions {
    static FILE: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?m)^\s*\.file\s+(\d+)\s+"([^"]+)""#));
    static HEAD: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:\.\w+ )*\.(entry|func)\s+(?:\([^)]*\)\s*)?([\w$]+)"));
    static PLACE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:^\.loc|inlined_at)\s+(\d+) (\d+) (\d+)"));
    let files: HashMap<_, Arc<str>> =
        FILE.captures_iter(text).filter_map(|found| Some((found[1].to_owned(), locate(&found[2])?.into()))).collect();
    let mut functions = Functions::new();
    // The function that is being read, with its symbol.
    let mut open = None;
    let mut site = None;
    let mut depth = 0;
    for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
        if let Some(head) = HEAD.captures(line) {
            open = Some((head[2].to_owned(), Function { is_kernel: &head[1] == "entry", code: Vec::new() }));
            site = None;
            depth = 0;
        }
        let Some((_, function)) = &mut open else { continue };
        if line.starts_with(".loc\t") || line.starts_with(".loc ") {
            let own = PLACE
                .captures_iter(line)
                .find_map(|place| Some(Site { file: files.get(&place[1])?.clone(), line: place[2].parse().ok()? }));
            site = own.filter(|own| own.line > 0).or(site);
            continue;
        }
        if line.starts_with('{') && !line.ends_with('}') {
            depth += 1;
        } else if line.starts_with('}') {
            depth -= 1;
        }
        let is_inside = depth > 0 && line != "{" && !line.ends_with(':');
        let text = line.split_whitespace().collect::<Vec<_>>().join(" ");
        function.code.push(Instruction {
            text: if is_inside { format!("  {text}") } else { text },
            site: if is_inside { site.clone() } else { None },
        });
        match line {
            "}" if depth == 0 => functions.extend(open.take()),
            // Only declared.
            _ if depth == 0 && line.ends_with(';') => open = None,
            _ => {}
        }
    }
    functions
}

pub fn sass(text: &str, locate: Locate) -> Functions {
    static SECTION: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\.section\s+\.text\.([^,\s]+)"));
    static PLACE: LazyLock<Regex> = LazyLock::new(|| pattern(r#""([^"]+)", line (\d+)"#));
    static INSTRUCTION: LazyLock<Regex> = LazyLock::new(|| pattern(r"^/\*([0-9a-f]+)\*/\s*(.*?)\s*;?\s*$"));
    let mut functions = Functions::new();
    // Empty outside a section of code.
    let mut symbol = String::new();
    let mut site = None;
    // Whether `site` has been set since the last instruction.
    let mut is_placed = false;
    let mut files = HashMap::<String, Option<Arc<str>>>::new();
    for line in text.lines().map(str::trim) {
        if line.starts_with(".section") && !line.starts_with(".sectioninfo") && !line.starts_with(".sectionflags") {
            symbol = SECTION.captures(line).map(|found| found[1].to_owned()).unwrap_or_default();
            site = None;
        } else if symbol.is_empty() {
            continue;
        } else if line.starts_with("//## File") {
            // Several in a row lead outwards from an inlined function, and the first that is the project's counts.
            let in_project = |place: regex::Captures| {
                let file = files.entry(place[1].into()).or_insert_with(|| locate(&place[1]).map(Into::into)).clone()?;
                Some(Site { file, line: place[2].parse().ok()? })
            };
            if !is_placed && let Some(found) = PLACE.captures_iter(line).find_map(in_project) {
                site = Some(found);
                is_placed = true;
            }
        } else {
            let function = functions.entry(symbol.clone()).or_default();
            function.is_kernel |= line.contains("STO_CUDA_ENTRY");
            if let Some(found) = INSTRUCTION.captures(line) {
                let text = format!("  {}  {}", &found[1], found[2].split_whitespace().collect::<Vec<_>>().join(" "));
                function.code.push(Instruction { text, site: site.clone() });
                is_placed = false;
            } else if line.starts_with(".L") && line.ends_with(':') {
                function.code.push(Instruction { text: line.into(), site: None });
            }
        }
    }
    // Each function is padded to a round length.
    for function in functions.values_mut() {
        while function.code.pop_if(|last| last.text.ends_with(" NOP") || last.text.ends_with(':')).is_some() {}
    }
    functions
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn each_instruction_gets_the_projects_line_even_when_inlined(
            steps in prop::collection::vec((1..999_u32, any::<bool>()), 1..8),
            noise in "[ -~\n]{0,30}",
        ) {
            let locate = |path: &str| (path == "/p/a.cu").then(|| "a.cu".to_owned());
            let mut in_ptx = format!("{noise}\n.extern .func vprintf\n(\n)\n;\n.visible .entry k()\n{{\n");
            let mut in_sass = format!("{noise}\n.section .text.k,\"ax\"\n");
            for &(line, is_inlined) in &steps {
                if is_inlined {
                    in_ptx += &format!(".loc\t2 7 3, function_name $L, inlined_at 1 {line} 5\n");
                    in_sass += &format!("//## File \"/h.h\", line 7 inlined at \"/p/a.cu\", line {line}\n");
                    in_sass += "//## File \"/p/a.cu\", line 1000\n";
                } else {
                    in_ptx += &format!(".loc\t1 {line} 5\n");
                    in_sass += &format!("//## File \"/p/a.cu\", line {line}\n");
                }
                in_ptx += "op;\n";
                in_sass += "/*0010*/  OP ;\n";
            }
            in_ptx += "}\n.file 1 \"/p/a.cu\"\n.file 2 \"/h.h\"";
            for functions in [ptx(&in_ptx, &locate), sass(&in_sass, &locate)] {
                let sites = functions["k"].code.iter().filter_map(|instruction| instruction.site.as_ref());
                let lines: Vec<_> = sites.map(|site| site.line).collect();
                prop_assert_eq!((functions.len(), lines), (1, steps.iter().map(|step| step.0).collect()));
            }
        }
    }
}
