//! `kernelpad check`, `profile` and `asm`.

use std::sync::Arc;

use clap::{Args, ValueEnum};
use serde_json::json;

use super::printer::{Named, Printer, finding_text};
use super::program_arguments::{Build, Start};
use super::{FAILED, printing_job, programs, usage};
use crate::finding::Result;
use crate::jobs::session::Sessions;
use crate::output::Dim;
use crate::study::assembly::{self, Function, Instruction};
use crate::study::check::{self, Tool};
use crate::study::profile::{self, METHOD, Total};
use crate::words::{counted, duration, grouped};

const MOST_THREADS_NAMED: usize = 8;

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    build: Build,
    /// The program runs once for each [default: all]
    #[arg(long, value_enum, value_delimiter = ',')]
    tool: Vec<Tool>,
    #[command(flatten)]
    start: Start,
}

#[derive(Args)]
pub struct Profile {
    #[command(flatten)]
    build: Build,
    /// Do not run the program a second time, under ncu
    #[arg(long)]
    no_counters: bool,
    #[command(flatten)]
    start: Start,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Listing {
    Ptx,
    Sass,
    Both,
    /// Only what each kernel needs
    None,
}

#[derive(Args)]
pub struct Asm {
    #[command(flatten)]
    build: Build,
    /// Only the functions whose names have this text
    #[arg(long, value_name = "NAME", default_value = "", hide_default_value = true)]
    kernel: String,
    #[arg(long, value_enum, default_value = "both")]
    show: Listing,
    /// The threads in a block [default: as the source launches it]
    #[arg(long, value_name = "THREADS", value_parser = clap::value_parser!(u32).range(1..))]
    block: Option<u32>,
}

pub fn check(Check { build, tool, start }: &Check, sessions: &Sessions, printer: &Arc<Printer>) -> Result<u8> {
    let (request, job) = (start.request(build.request()?, false)?, printing_job(printer));
    let (session, tools) =
        (build.program.place.target.session(sessions, &job)?, if tool.is_empty() { &Tool::ALL[..] } else { tool });
    let Some(checked) = check::check(&session, &request, tools, &job)? else { return Ok(FAILED) };
    for flaw in &checked.flaws {
        let named = flaw
            .threads
            .iter()
            .take(MOST_THREADS_NAMED)
            .map(|(block, thread)| format!("\n  block ({}) thread ({})", Dim(*block), Dim(*thread)));
        let more = flaw
            .threads
            .len()
            .checked_sub(MOST_THREADS_NAMED)
            .filter(|&more| more > 0)
            .map(|more| format!("\n  and {} more", grouped(more as u64)));
        printer
            .result(
                &Named { event: "finding", body: flaw },
                &(finding_text(&flaw.finding) + &named.chain(more).collect::<String>()),
            )
            .ok();
    }
    let (count, names) =
        (checked.flaws.len() as u64, checked.tools.iter().map(|tool| tool.name()).collect::<Vec<_>>().join(", "));
    let summary = json!({"event": "checked", "by": checked.by, "tools": checked.tools, "findings": count});
    printer.result(&summary, &format!("{} with {names}: {}.", checked.by, counted(count, "finding"))).ok();
    Ok(if count > 0 { FAILED } else { checked.exit.number | if checked.exit.by_signal { 128 } else { 0 } })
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
    let (request, job) = (start.request(build.request()?, false)?, printing_job(printer));
    let session = build.program.place.target.session(sessions, &job)?;
    let Some(profile) = profile::profile(&session, &sessions.folders, &request, !no_counters, &job)? else {
        return Ok(FAILED);
    };
    for span in profile.spans.iter().filter(|_| printer.json) {
        printer.result(&Named { event: "span", body: span }, "").ok();
    }
    let width = profile.totals.iter().map(|it| it.name.chars().count()).max().unwrap_or(0).min(48);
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
    let (change, counters) = (total.change().map_or("-".into(), |change| format!("{change:+.1} %")), total.counters);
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
    let (request, job) = (build.request()?, printing_job(printer));
    let session = build.program.place.target.session(sessions, &job)?;
    let Some(mut functions) = assembly::assembly(&session, &request, *block, &job)? else { return Ok(FAILED) };
    let all = functions.iter().take(12).map(|it| it.name.clone()).collect::<Vec<_>>().join(", ");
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
        function.ptx.retain(|_| matches!(show, Listing::Ptx | Listing::Both));
        function.sass.retain(|_| matches!(show, Listing::Sass | Listing::Both));
        printer.result(&Named { event: "function", body: &function }, &function_text(&function)).ok();
    }
    Ok(0)
}

fn function_text(function: &Function) -> String {
    let listing = |title: &str, code: &[Instruction]| {
        let (mut text, mut last) = (if code.is_empty() { String::new() } else { format!("\n\n// {title}") }, None);
        for Instruction { text: line, site } in code {
            if let Some(site) = site.as_ref().filter(|site| last.replace(*site) != Some(site)) {
                text += &format!("\n  // {}:{}", site.file, site.line);
            }
            text += &format!("\n{line}");
        }
        text
    };
    let needs =
        [function.needs(), function.fill()].into_iter().flatten().map(|line| format!("\n  {line}")).collect::<String>();
    format!(
        "{}{needs}{}{}\n",
        function.name,
        listing("PTX", &function.ptx),
        listing(&format!("SASS for {}", function.arch.as_deref().unwrap_or_default()), &function.sass)
    )
}
