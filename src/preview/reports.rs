//! What only the preview can tell: which thread crashed, and which barrier is never passed.

use super::copy::refusal;
use crate::cuda::source::Sources;
use crate::finding::{Code, Finding, Result, Severity};
use crate::output::Launch;

/// `report` is a kind and its fields, parted by tabs. `launch` is the one that was running.
pub fn explain(report: &str, launch: Option<&Launch>, sources: &Sources) -> Result<Option<Finding>> {
    let fields: Vec<_> = report.split('\t').collect();
    let (kind, block, thread, file, line, detail) = match &fields[..] {
        ["refused", what] => return Err(refusal(what, None)),
        ["timed"] => {
            let message = "The times between this program's events are this computer's, not a GPU's.";
            return Ok(Some(Finding::new(
                Severity::Note,
                Code::PreviewTiming,
                message,
                "Run it on a real target to measure it.",
            )));
        }
        [kind, block, thread, file, line, detail @ ..] => (kind, block, thread, file, line, detail),
        _ => return Ok(None),
    };
    let (code, what, fix) = match (*kind, detail) {
        ("address", _) => (
            Code::IllegalAddress,
            "used an address that it may not".into(),
            "Check indices against sizes, and for endless recursion.",
        ),
        ("assert", condition) => {
            (Code::DeviceAssert, format!("failed assert({})", condition.join(" ")), "Find why the condition is false.")
        }
        ("division", _) => (
            Code::KernelFault,
            "divided an integer by zero".into(),
            "A GPU would go on with a meaningless value. Check the divisor.",
        ),
        ("mask", _) => (
            Code::KernelFault,
            "called a warp function with a mask that leaves out its own lane".into(),
            "Each lane that calls it has to be in the mask.",
        ),
        ("barrier", other) => {
            let other = if let [thread, file, line] = other {
                format!(": thread ({thread}) waits at {file}:{line} instead")
            } else {
                String::new()
            };
            let fix = "Every thread of a block that has not returned must reach the same __syncthreads, \
                       and every lane in a mask its warp function. Move it out of the if or the loop.";
            (Code::BarrierNeverPassed, format!("waits at a barrier that can never be passed{other}"), fix)
        }
        _ => (Code::KernelFault, "crashed".into(), "Look for a trap, or a function that returns no value."),
    };
    let kernel = launch.map_or("a kernel".into(), |launch| format!("{}{}", launch.name(), launch.shape));
    let place = match line.parse() {
        Ok(line) if !file.is_empty() => Some((file.to_string(), line)),
        _ => launch.and_then(|launch| sources.kernel(launch.name())).map(|(place, _)| place),
    };
    let finding =
        Finding::new(Severity::Error, code, format!("Block ({block}) thread ({thread}) of {kernel} {what}."), fix);
    Ok(Some(Finding { launch: launch.map(|launch| launch.number), ..finding.at(place) }))
}

/// `void n::add(T*) [with T = float; int N = 4]` as `n::add<float, 4>`, which is how a GPU's runs name it.
pub fn kernel_name(signature: &str) -> String {
    let plain = ["(anonymous namespace)::", "{anonymous}::", "`anonymous-namespace'::", "void ", "__cdecl "];
    let signature = plain.iter().fold(signature.to_owned(), |text, noise| text.replacen(noise, "", 1));
    let name = signature.split('(').next().unwrap_or_default();
    let given = signature.rsplit_once(") [").map(|(_, given)| given.strip_suffix(']').unwrap_or(given));
    // Each value runs up to the separator before the next name. g++ also lists the typedefs that the parameters use.
    let parts: Vec<_> = given.into_iter().flat_map(|given| given.split(" = ")).collect();
    let mut values = Vec::new();
    for (index, pair) in parts.windows(2).enumerate() {
        let is_typedef = pair[0].ends_with("_t") || pair[0].ends_with(" uint");
        let is_last = index + 2 == parts.len();
        match pair[1].rsplit_once([';', ',']) {
            _ if is_typedef => {}
            Some((value, _next_name)) if !is_last => values.push(value),
            _ => values.push(pair[1]),
        }
    }
    if values.is_empty() { name.into() } else { format!("{name}<{}>", values.join(", ")) }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_compilers_signature_gives_the_same_name() {
        for signature in [
            "void n::add(T*, size_t) [with T = float; int N = 4; size_t = long unsigned int]",
            "void n::(anonymous namespace)::add(T *, size_t) [T = float, N = 4]",
            "void __cdecl n::add<float, 4>(float *)",
        ] {
            assert_eq!(super::kernel_name(signature), "n::add<float, 4>");
        }
    }
}
