//! The block size of a launch, where the source spells it out.

use regex::Regex;

use crate::cuda::source::Sources;

const DEEPEST: usize = 6;

/// The parts of a list between its outermost commas, up to the bracket that ends it.
fn parts(text: &str) -> Vec<&str> {
    let (mut parts, mut depth, mut start) = (Vec::new(), 0, 0);
    for (at, c) in text.char_indices() {
        depth += i32::from("({".contains(c)) - i32::from(")}".contains(c));
        let ends = depth < 0 || c == ';' || (depth == 0 && c == '>');
        if ends || (depth == 0 && c == ',') {
            parts.push(text[start..at].trim());
            start = at + 1;
        }
        if ends {
            break;
        }
    }
    parts
}

/// A product of numbers, `dim3`s, and names that are given a value in one place only.
fn value(text: &str, code: &str, depth: usize) -> Option<u32> {
    let product = |factors: Vec<&str>| {
        factors.iter().try_fold(1_u32, |product, it| product.checked_mul(value(it, code, depth.checked_sub(1)?)?))
    };
    let text = text.trim();
    if let Some(sides) = text
        .trim_start_matches("dim3")
        .trim_start()
        .strip_prefix(['(', '{'])
        .filter(|rest| rest.find([')', '}']) == Some(rest.len().saturating_sub(1)))
    {
        return product(parts(sides));
    }
    if text.contains('*') {
        return product(text.split('*').collect());
    }
    if !text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') || text.starts_with(char::is_numeric) {
        return text.trim_end_matches(['u', 'U']).parse().ok();
    }
    // A default that the build's flags may replace.
    if Regex::new(&format!(r"(?:#\s*ifndef\s+|\bdefined\s*\(?\s*){text}\b")).ok()?.is_match(code) {
        return None;
    }
    let setting = format!(
        r"#define\s+{text}[ \t]+([^\n]+)|\bdim3\s+(?:[^;]*?,\s*)?{text}\s*([({{][^;]*?[)}}])\s*[,;]|\b{text}(?:\.[xyz])?\s*(?:=\s*([^=;,(]+(?:\([^;]*?\))?)|[-+*/<>]+=|\+\+|--)"
    );
    let setting = Regex::new(&setting).ok()?;
    let [only] = <[_; 1]>::try_from(setting.captures_iter(code).collect::<Vec<_>>()).ok()?;
    product(vec![only.iter().skip(1).flatten().next().filter(|_| !only[0].contains('.'))?.as_str()])
}

/// Each launch of a kernel whose size can be told: its file, its line and its threads.
pub fn launched_with(sources: &Sources, kernel: &str) -> Vec<(String, u32, u32)> {
    let name = regex::escape(kernel.split('<').next().unwrap_or(kernel).rsplit("::").next().unwrap_or(kernel));
    let Ok(launch) = Regex::new(&format!(r"\b{name}\s*(?:<[^;()<]*>\s*)?<<\s*<")) else { return Vec::new() };
    let in_file = |(file, code): (&String, &str)| {
        let sized = |found: regex::Match| {
            let threads = value(parts(&code[found.end()..]).get(1)?, code, DEEPEST)?;
            Some((file.clone(), code[..found.start()].matches('\n').count() as u32 + 1, threads))
        };
        launch.find_iter(code).map(sized).collect::<Vec<_>>()
    };
    let launches: Vec<_> = sources.0.iter().map(|(file, source)| (file, source.code())).flat_map(in_file).collect();
    // Which instance of a template a launch means is beyond this reading.
    let agree = launches.iter().all(|it| it.as_ref().map(|it| it.2) == launches[0].as_ref().map(|it| it.2));
    launches.into_iter().flatten().filter(|_| agree || !kernel.contains('<')).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cuda::source::Source;

    #[test]
    fn only_a_size_that_is_certain_is_told() {
        for (code, threads) in [
            ("k<<<f(1, 2), 256, 8>>>();", Some(256)),
            ("#define T 16\nk<int><<<1, dim3(T, T)>>>();", Some(256)),
            ("const int a = 4, side = 2 * a; dim3 grid(9, 9), block(side, side); k<<<grid, block>>>();", Some(64)),
            ("int n = 32; n = 64; k<<<1, n>>>();", None),
            ("int n = 32; n *= 2; k<<<1, n>>>();", None),
            ("dim3 b(4); b.y = 2; k<<<1, b>>>();", None),
            ("#ifndef T\n#define T 32\n#endif\nk<<<1, T>>>();", None),
            ("k<1><<<1, 32>>>(); k<2><<<1, 64>>>();", None),
            ("k<1><<<1, 64>>>(); k<2><<<1, 64>>>();", Some(64)),
            ("int n = n; k<<<1, n>>>(); k<<<1, 32 + 1>>>(); k<<<1, (2) * (3) + (1)>>>();", None),
        ] {
            let sources = Sources([("a.cu".into(), Source::new(code.as_bytes()))].into());
            assert_eq!(
                launched_with(&sources, if code.contains("k<1>") { "k<1>" } else { "k" })
                    .first()
                    .map(|launch| launch.2),
                threads,
                "{code}"
            );
        }
    }
}
