//! The block size of a launch, where the source spells it out.

use regex::Regex;

use crate::cuda::source::Sources;
use crate::cuda::tokens::tokens;

/// How many names and products a size is followed through. This also ends `int n = n`.
const DEEPEST: usize = 6;

/// The items of the list that `text` starts inside, up to the bracket or the `>>>` that ends it.
fn list_items(text: &str) -> Vec<&str> {
    let mut items = Vec::new();
    let mut depth = 0;
    let mut start = 0;
    for token in tokens(text) {
        match token.text {
            "(" | "{" => depth += 1,
            ")" | "}" => depth -= 1,
            _ => {}
        }
        let ends_list = depth < 0 || token.text == ";" || (depth == 0 && token.text == ">");
        if ends_list || (depth == 0 && token.text == ",") {
            items.push(text[start..token.offset].trim());
            start = token.range().end;
        }
        if ends_list {
            break;
        }
    }
    items
}

/// The value of a product of numbers, `dim3`s, and names that `code` gives a value in one place only.
fn value(expression: &str, code: &str, depth: usize) -> Option<u32> {
    let expression = expression.trim();
    let is_name =
        expression.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') && !expression.starts_with(char::is_numeric);
    let factors = if let Some(sides) = dim3_sides(expression) {
        sides
    } else if expression.contains('*') {
        expression.split('*').collect()
    } else if is_name {
        vec![only_definition(expression, code)?]
    } else {
        return expression.trim_end_matches(['u', 'U']).parse().ok();
    };
    let mut product = 1_u32;
    for factor in factors {
        product = product.checked_mul(value(factor, code, depth.checked_sub(1)?)?)?;
    }
    Some(product)
}

/// The sides of `dim3(a, b)`, `(a, b)` or `{a, b}`.
fn dim3_sides(expression: &str) -> Option<Vec<&str>> {
    let inside = expression.trim_start_matches("dim3").trim_start().strip_prefix(['(', '{'])?;
    let closes_at_end = inside.find([')', '}'])? + 1 == inside.len();
    closes_at_end.then(|| list_items(inside))
}

/// What a name is set to, if the code sets it once and never changes it.
fn only_definition<'a>(name: &str, code: &'a str) -> Option<&'a str> {
    // A default that the build's flags may replace.
    if Regex::new(&format!(r"(?:#\s*ifndef\s+|\bdefined\s*\(?\s*){name}\b")).ok()?.is_match(code) {
        return None;
    }
    let ways_to_set = [
        format!(r"#define\s+{name}[ \t]+([^\n]+)"),
        format!(r"\bdim3\s+(?:[^;]*?,\s*)?{name}\s*([({{][^;]*?[)}}])\s*[,;]"),
        format!(r"\b{name}(?:\.[xyz])?\s*(?:=\s*([^=;,(]+(?:\([^;]*?\))?)|[-+*/<>]+=|\+\+|--)"),
    ];
    let setting = Regex::new(&ways_to_set.join("|")).ok()?;
    let mut settings = setting.captures_iter(code);
    let only = settings.next()?;
    let sets_one_side = only[0].contains('.');
    if sets_one_side || settings.next().is_some() {
        return None;
    }
    only.iter().skip(1).flatten().next().map(|group| group.as_str())
}

/// Each launch of a kernel whose size can be told: its file, its line and its threads.
pub fn launched_with(sources: &Sources, kernel: &str) -> Vec<(String, u32, u32)> {
    let launches = sources.launches(kernel);
    let mut sized = Vec::new();
    for (file, site) in &launches {
        if let Some(block) = list_items(site.rest).get(1)
            && let Some(threads) = value(block, sources.0[*file].code(), DEEPEST)
        {
            sized.push((file.to_string(), site.line, threads));
        }
    }
    // Which instance of a template a launch means is beyond this reading, so they must all have one size.
    let all_agree = sized.len() == launches.len() && sized.array_windows().all(|[one, next]| one.2 == next.2);
    if kernel.contains('<') && !all_agree {
        return Vec::new();
    }
    sized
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
            let kernel = if code.contains("k<1>") { "k<1>" } else { "k" };
            assert_eq!(launched_with(&sources, kernel).first().map(|launch| launch.2), threads, "{code}");
        }
    }
}
