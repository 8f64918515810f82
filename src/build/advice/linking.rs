//! Names that a linker did not find, or found twice. Without debug information it gives no line, so the sources do.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use super::{Case, setting};
use crate::cuda::diagnostics::pattern;
use crate::cuda::mentions::{Mention, Role, mentions};
use crate::cuda::{kernel_name, libraries};
use crate::finding::{Code, Finding, Severity};
use crate::project::{extension, is_compiled, is_header};
use crate::remedy::Setting;

/// One missing file or library leaves many names undefined, and a few of them tell the cause.
const MOST_EXPLAINED: usize = 5;

static CALLER: LazyLock<Regex> = LazyLock::new(|| pattern(r"[Ii]n function [`'‘](.+)['’]:"));
static UNDEFINED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:[Uu]ndefined reference to|Unresolved extern function) (?:symbol )?[`'‘]([^'’@]+)"));
static DUPLICATE: LazyLock<Regex> = LazyLock::new(|| pattern(r"[Mm]ultiple definition of [`'‘]([^'’]+)"));

struct Undefined {
    /// As the linker writes it, such as `n::f(int)`.
    symbol: String,
    /// The function that uses it, where the linker says.
    caller: Option<String>,
    /// ptxas missed it, which sees only one file.
    by_ptxas: bool,
    /// C++ gives a function's symbol its parameters, and C does not.
    is_c_name: bool,
}

pub fn check(case: &Case) -> Vec<Finding> {
    let mut for_libraries = Vec::new();
    let mut others = Vec::new();
    let mut explained = HashSet::new();
    let mut caller = None;
    for line in case.log.lines() {
        if let Some(found) = CALLER.captures(line) {
            caller = Some(found[1].to_owned());
        } else if let Some(found) = UNDEFINED.captures(line) {
            let undefined = Undefined {
                symbol: kernel_name(&found[1]),
                caller: caller.clone(),
                by_ptxas: line.contains("Unresolved extern"),
                is_c_name: !found[1].contains('(') && !found[1].starts_with("_Z"),
            };
            let library = libraries::defining(&found[1]);
            if !explained.insert(library.map_or(undefined.symbol.clone(), str::to_owned)) {
                continue;
            }
            match library {
                Some(library) => for_libraries.extend(unlinked_library(case, &undefined, library)),
                None if others.len() < MOST_EXPLAINED => others.extend(undefined_name(case, &undefined)),
                None => {}
            }
        } else if let Some(found) = DUPLICATE.captures(line)
            && others.len() < MOST_EXPLAINED
            && explained.insert(found[1].to_owned())
        {
            others.extend(duplicate_name(case, &kernel_name(&found[1])));
        }
    }
    for_libraries.extend(others);
    for_libraries
}

/// `int n::f<int>(int) const` as `f`.
fn bare_name(symbol: &str) -> String {
    let mut depth = 0;
    let mut plain = String::new();
    for c in symbol.replace("(anonymous namespace)::", "").chars() {
        match c {
            '(' if depth == 0 => break,
            '<' | '[' => depth += 1,
            '>' | ']' => depth -= 1,
            _ if depth == 0 => plain.push(c),
            _ => {}
        }
    }
    plain.rsplit([' ', ':', '*', '&', '~']).next().unwrap_or_default().into()
}

fn mentions_of<'a>(case: &Case<'a>, symbol: &str) -> Vec<Mention<'a>> {
    mentions(&case.snapshot.sources, &bare_name(symbol))
}

fn place_of_use(case: &Case, undefined: &Undefined) -> Option<(String, u32)> {
    let quoted = format!("`{}'", undefined.symbol);
    for error in case.errors.iter().filter(|error| error.message.contains(&quoted)) {
        if let (Some(file), Some(line)) = (&error.file, error.line)
            && case.snapshot.hashes.contains_key(file)
        {
            return Some((file.clone(), line));
        }
    }
    let mut callers = undefined.caller.as_ref().map(|caller| mentions_of(case, caller)).unwrap_or_default();
    callers.retain(|caller| caller.role == Role::Definition);
    let follows_caller =
        |mention: &Mention| callers.iter().any(|caller| caller.file == mention.file && caller.line <= mention.line);
    let found = mentions_of(case, &undefined.symbol);
    let best = found
        .iter()
        .filter(|mention| mention.role != Role::Definition)
        .min_by_key(|mention| (mention.role != Role::Use, !follows_caller(mention), is_header(mention.file)));
    best.map(Mention::place)
}

fn unlinked_library(case: &Case, undefined: &Undefined, library: &str) -> Option<Finding> {
    if case.snapshot.manifest.libraries.iter().any(|listed| listed == library) {
        return None;
    }
    let message = format!("{} is in the library {library}, which the program is not linked with.", undefined.symbol);
    let finding = Finding::new(Severity::Error, Code::MissingLibrary, message, format!("Link with -l{library}."));
    let remedy = setting(format!("Link with {library}"), Setting::Library(library.into()));
    Some(finding.at(place_of_use(case, undefined)).offering(remedy))
}

fn undefined_name(case: &Case, undefined: &Undefined) -> Option<Finding> {
    let found = mentions_of(case, &undefined.symbol);
    let place = place_of_use(case, undefined);
    let message = if undefined.symbol == "main" {
        "The linker found no main.".into()
    } else if place.is_some() {
        format!("The linker found no definition of {}.", undefined.symbol)
    } else {
        // The name is the compiler's own or a library's, so the sources tell nothing about it.
        return None;
    };
    Some(Finding::new(Severity::Error, Code::UndefinedSymbol, message, likely_cause(undefined, &found)).at(place))
}

fn likely_cause(undefined: &Undefined, found: &[Mention]) -> String {
    if undefined.symbol.starts_with("vtable for ") {
        return "The class declares a virtual function that nothing defines. Define it, or end it with = 0.".into();
    }
    let declared = found.iter().find(|mention| mention.role == Role::Declaration).map(Mention::parameter_types);
    let fits_declaration =
        |mention: &Mention| declared.as_ref().is_none_or(|types| *types == mention.parameter_types());
    let definitions = found.iter().filter(|mention| mention.role == Role::Definition);
    let Some(definition) = definitions.min_by_key(|mention| !fits_declaration(mention)) else {
        return "No source of the project defines it. Define it, or link with the library that has it.".into();
    };
    let place = format!("{}:{}", definition.file, definition.line);
    let has = |word| definition.prefix.contains(&word);
    let is_defined_in_c = extension(definition.file) == "c" || has("\"C\"");
    let is_function = definition.parameters.is_some();
    if undefined.by_ptxas && fits_declaration(definition) {
        format!("{place} defines it. Device code reaches another file only with -rdc=true; add that to nvcc's flags.")
    } else if has("static") {
        format!("{place} defines it as static, which hides it from other files. Remove static.")
    } else if is_compiled(definition.file) && (has("template") || has("inline")) {
        let kind = if has("template") { "a template" } else { "inline" };
        format!(
            "{place} defines it, but it is {kind}, so each file that uses it needs the body. Move that to a header."
        )
    } else if is_function && is_defined_in_c != undefined.is_c_name && undefined.symbol != "main" {
        format!("{place} defines it, but one side takes it for C and the other for C++. Declare it extern \"C\".")
    } else if is_function && !fits_declaration(definition) {
        let parameters = definition.parameters.as_deref().unwrap_or_default();
        let name = bare_name(&undefined.symbol);
        format!("{place} defines {name}({parameters}), which is declared with other parameters. Make the two agree.")
    } else {
        format!(
            "{place} defines that name. Most likely the build does not link that file; \
             otherwise an #if leaves it out, or it is in another class or namespace."
        )
    }
}

fn duplicate_name(case: &Case, symbol: &str) -> Option<Finding> {
    let mut definitions = mentions_of(case, symbol);
    definitions.retain(|mention| mention.role == Role::Definition);
    let (definition, fix) = match &definitions[..] {
        [] => return None,
        [only] if is_header(only.file) => {
            (only, "Each file that includes this header defines it. Make it inline, or move it to one source.".into())
        }
        [only] => (only, "This file is linked twice, or is both compiled and included by another.".into()),
        [first, second, ..] => {
            (second, format!("{}:{} defines it too. Remove one, or make them static.", first.file, first.line))
        }
    };
    let message = format!("The linker found {symbol} defined more than once.");
    Some(Finding::new(Severity::Error, Code::DuplicateSymbol, message, fix).at(Some(definition.place())))
}
