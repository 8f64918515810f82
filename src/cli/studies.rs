//! `kernelpad check`, `profile` and `asm`.

use std::sync::Arc;

use serde_json::json;

use super::printer::{Named, Printer, finding_text};
use super::program_arguments::{Asm, Check, Listing, Profile};
use super::{FAILED, printing_job, programs, usage};
use crate::finding::Result;
use crate::output::Dim;
use crate::output::flaw::Tool;
use crate::remote::Sessions;
use crate::study::assembly::{self, Function, Instruction};
use crate::study::profile::{self, METHOD, Total};
use crate::words::{counted, duration, grouped};

const MOST_THREADS_NAMED: usize = 8;

pub fn check(Check { build, tool, start }: &Check, sessions: &Sessions, printer: &Arc<Printer>) -> Result<u8> {
    let request = start.request(build.request()?, false)?;
    let job = printing_job(printer);
    let target = build.program.place.target.find(sessions)?;
    let tools = if tool.is_empty() { &Tool::ALL[..] } else { tool };
    let Some(checked) = sessions.check(&target, &request, tools, &job)? else { return Ok(FAILED) };
    for flaw in &checked.flaws {
        let mut text = finding_text(&flaw.finding);
        for (block, thread) in flaw.threads.iter().take(MOST_THREADS_NAMED) {
            text += &format!("\n  block ({}) thread ({})", Dim(*block), Dim(*thread));
        }
        if flaw.threads.len() > MOST_THREADS_NAMED {
            text += &format!("\n  and {} more", grouped((flaw.threads.len() - MOST_THREADS_NAMED) as u64));
        }
        printer.result(&Named { event: "finding", body: flaw }, &text).ok();
    }
    let count = checked.flaws.len() as u64;
    let names = checked.tools.iter().map(|tool| tool.name()).collect::<Vec<_>>().join(", ");
    let summary = json!({"event": "checked", "by": checked.sanitizer, "tools": checked.tools, "findings": count});
    let checker = if checked.is_preview() {
        "The CPU preview's checks".into()
    } else {
        format!("{} with {names}", checked.sanitizer)
    };
    printer.result(&summary, &format!("{checker}: {}.", counted(count, "finding"))).ok();
    if checked.has_errors() {
        return Ok(FAILED);
    }
    Ok(if checked.exit.by_signal { 128 | checked.exit.number } else { checked.exit.number })
}

pub fn profile(
    Profile { build, no_counters, start }: &Profile,
    sessions: &Sessions,
    printer: &Arc<Printer>,
) -> Result<u8> {
    if build.program.plain {
        return Err(usage(
            "Profile takes its times from the probe's hooks, which change no kernel.",
            "Leave --plain out.",
        ));
    }
    let request = start.request(build.request()?, false)?;
    let job = printing_job(printer);
    let session = build.program.place.target.session(sessions, &job)?;
    let Some(profile) = profile::profile(&session, &sessions.folders, &request, !no_counters, &job)? else {
        return Ok(FAILED);
    };
    if printer.json {
        for span in &profile.spans {
            printer.result(&Named { event: "span", body: span }, "").ok();
        }
    }
    let width = profile.totals.iter().map(|total| total.name.chars().count()).max().unwrap_or(0).min(48);
    let heading =
        row(width, "", ["count", "total", "mean", "change", "occupancy", "compute", "memory"].map(str::to_owned));
    let text = if profile.totals.is_empty() {
        "No launch or copy was timed.".into()
    } else {
        format!("GPU time, by {METHOD}:\n{heading}")
    };
    printer.result(&json!({"event": "profiled", "method": METHOD}), &text).ok();
    for total in &profile.totals {
        printer.result(&Named { event: "gpu_time", body: total }, &row(width, &total.name, cells(total))).ok();
    }
    Ok(programs::status_of(Some(profile.ending)))
}

fn cells(total: &Total) -> [String; 7] {
    let percent = |share: Option<f64>| share.map_or("-".into(), |share| format!("{share:.0} %"));
    let change = total.change().map_or("-".into(), |change| format!("{change:+.1} %"));
    let counters = total.counters;
    [
        grouped(total.count),
        duration(total.total),
        duration(total.mean),
        change,
        percent(counters.occupancy),
        percent(counters.compute),
        percent(counters.memory),
    ]
}

fn row(width: usize, name: &str, cells: [String; 7]) -> String {
    cells.iter().fold(format!("{name:width$}"), |line, cell| format!("{line} {cell:>10}"))
}

pub fn asm(Asm { build, kernel, show, block }: &Asm, sessions: &Sessions, printer: &Arc<Printer>) -> Result<u8> {
    let request = build.request()?;
    let job = printing_job(printer);
    let session = build.program.place.target.session(sessions, &job)?;
    let Some(mut functions) = assembly::assembly(&session, &request, *block, &job)? else { return Ok(FAILED) };
    let all = functions.iter().take(12).map(|function| function.name.clone()).collect::<Vec<_>>().join(", ");
    functions.retain(|function| function.name.contains(kernel));
    if functions.is_empty() {
        let fix = if all.is_empty() {
            "Only __global__ and __device__ functions have GPU code.".into()
        } else {
            format!("It has {all}.")
        };
        return Err(usage(format!("The program has no kernel {kernel}").trim_end().to_owned() + ".", &fix));
    }
    for mut function in functions {
        if !matches!(show, Listing::Ptx | Listing::Both) {
            function.ptx.clear();
        }
        if !matches!(show, Listing::Sass | Listing::Both) {
            function.sass.clear();
        }
        printer.result(&Named { event: "function", body: &function }, &function_text(&function)).ok();
    }
    Ok(0)
}

fn function_text(function: &Function) -> String {
    let mut text = function.name.clone();
    for line in [function.describe_resources(), function.describe_occupancy()].into_iter().flatten() {
        text += &format!("\n  {line}");
    }
    text += &listing_text("PTX", &function.ptx);
    text += &listing_text(&format!("SASS for {}", function.arch.as_deref().unwrap_or_default()), &function.sass);
    text + "\n"
}

/// The instructions, with a comment wherever their source line changes.
fn listing_text(title: &str, instructions: &[Instruction]) -> String {
    if instructions.is_empty() {
        return String::new();
    }
    let mut text = format!("\n\n// {title}");
    let mut last_site = None;
    for instruction in instructions {
        if let Some(site) = &instruction.site
            && last_site != Some(site)
        {
            text += &format!("\n  // {}:{}", site.file, site.line);
            last_site = Some(site);
        }
        text += &format!("\n{}", instruction.text);
    }
    text
}
