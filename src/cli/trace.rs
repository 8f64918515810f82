//! `kernelpad trace`.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use clap::Args;
use serde::Serialize;
use serde_json::{Value, json};

use super::printer::{Named, Printer};
use super::program_arguments::{Build, Start};
use super::{FAILED, printing_job, programs, usage};
use crate::cancel::locked;
use crate::finding::{Code, Failure, Result};
use crate::job::{Event, Job};
use crate::output::{Dim, Site, ThreadId};
use crate::remote::Sessions;
use crate::run::saved_traces;
use crate::trace::cost::average_text;
use crate::trace::steps::{Action, Step};
use crate::trace::writes::{Moment, Writer};
use crate::trace::{Choice, Coverage, Detail, Trace, patterns};
use crate::words::grouped;

#[derive(Args)]
#[command(mut_arg("plain", |plain| plain.hide(true)))]
pub struct Arguments {
    #[command(flatten)]
    build: Build,
    /// Record the first launch of this kernel [default: of any of the project's own]
    #[arg(long, value_name = "NAME", default_value = "", hide_default_value = true)]
    kernel: String,
    /// Record the launch with this number, as Run shows it
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    launch: Option<u32>,
    /// Print the steps of one thread, as in --follow 1,0,0 7
    #[arg(long, num_args = 2, value_names = ["BLOCK", "THREAD"], action = clap::ArgAction::Set)]
    follow: Vec<Dim>,
    /// Say which thread last wrote an element, as in --who-wrote 'out[12]'
    #[arg(long, value_name = "ELEMENT")]
    who_wrote: Vec<String>,
    /// Find the first step that made a NaN or an infinity from finite values
    #[arg(long)]
    first_nan: bool,
    /// Save the trace, for this command and the window
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    #[command(flatten)]
    start: Start,
}

pub fn trace(arguments: &Arguments, sessions: &Sessions, printer: &Arc<Printer>) -> Result<u8> {
    let path = &arguments.build.program.place.path;
    if let Some(path) = &arguments.save {
        saved_traces::check_place(path)?;
    }
    let (traces, status) = if saved_traces::is_saved_trace(path) {
        (saved_traces::open(path)?.into_iter().map(Arc::new).collect(), 0)
    } else {
        record(arguments, sessions, printer)?
    };
    let (Some(sums), Some(steps)) = (traces.first(), traces.last()) else { return Ok(status.max(FAILED)) };
    if let Some(path) = &arguments.save {
        saved_traces::save(path, &traces)?;
    }
    let has_question = !arguments.follow.is_empty() || !arguments.who_wrote.is_empty() || arguments.first_nan;
    print_heading(sums, printer);
    if printer.json || !has_question {
        print_paths(sums, printer);
        print_memory(sums, printer);
    }
    let mut block = steps.recording.first_block;
    if let [followed_block, thread] = arguments.follow[..] {
        let thread = thread_of(steps, followed_block, thread)?;
        block = thread.block;
        print_steps(steps, thread, printer);
    }
    for element in &arguments.who_wrote {
        print_writer(steps, element, block, printer)?;
    }
    if arguments.first_nan {
        print_first_nan(steps, printer);
    }
    Ok(status)
}

/// Returns the trace, if there is one, and the program's status.
fn record(arguments: &Arguments, sessions: &Sessions, printer: &Arc<Printer>) -> Result<(Vec<Arc<Trace>>, u8)> {
    if arguments.build.program.plain {
        return Err(usage("Trace is part of the probe.", "Leave --plain out."));
    }
    let detail = if !arguments.follow.is_empty() || arguments.first_nan {
        Detail::Variables
    } else if arguments.save.is_some() || !arguments.who_wrote.is_empty() {
        Detail::Steps
    } else {
        Detail::Sums
    };
    let choice = Choice {
        kernel: arguments.kernel.trim().into(),
        launch: arguments.launch,
        occurrence: None,
        block: arguments.follow.first().copied().unwrap_or_default(),
        thread: arguments.follow.last().copied().unwrap_or_default(),
        detail,
    };
    let request = arguments.start.request(arguments.build.request()?, std::io::stdin().is_terminal())?;
    let printing = printing_job(printer);
    let traces = Arc::new(Mutex::new(Vec::new()));
    let shared = traces.clone();
    let job = Job::new(printing.cancel.clone(), move |event| match event {
        Event::Traced(trace) => locked(&shared).push(trace),
        event => printing.emit(event),
    });
    let target = arguments.build.program.place.target.find(sessions)?;
    let ending = sessions.trace(&target, &request, &choice, programs::forward_stdin(), &job)?;
    Ok((std::mem::take(&mut locked(&traces)), programs::status_of(ending)))
}

fn thread_of(trace: &Trace, block: Dim, thread: Dim) -> Result<ThreadId> {
    let shape = trace.recording.shape;
    let block = unflattened(block, shape.grid);
    let thread = unflattened(thread, shape.block);
    if !shape.grid.contains(block) || !shape.block.contains(thread) {
        let message = format!("The launch has no block ({block}) thread ({thread}).");
        return Err(usage(message, &format!("It is {shape}. Give each index as X or X,Y,Z.")));
    }
    let id = shape.id(block, thread);
    if trace.coverage(id) == Coverage::Outside {
        let fix = format!("{} Trace the program again with --follow {block} {thread}.", trace.coverage_text());
        return Err(Failure::new(Code::NotTraced, format!("Block ({block}) is not in the recording."), fix));
    }
    Ok(id)
}

/// One number counts through all of `size`, as in a filter's `thread:33`.
fn unflattened(index: Dim, size: Dim) -> Dim {
    match index.0 {
        [flat, 0, 0] if u64::from(flat) < size.volume() => size.unflatten(flat.into()),
        _ => index,
    }
}

fn print_heading(trace: &Trace, printer: &Printer) {
    let recording = &trace.recording;
    let caveats = trace.caveats();
    let object = json!({
        "event": "traced",
        "launch": trace.description.launch.number,
        "kernel": trace.description.launch.name(),
        "grid": recording.shape.grid,
        "block": recording.shape.block,
        "variables": trace.description.has_variables,
        "first_recorded_block": recording.shape.grid.unflatten(recording.first_block),
        "recorded_blocks": recording.whole_blocks,
        "caveats": caveats,
    });
    printer.result(&object, &[vec![trace.title()], caveats].concat().join("\n")).ok();
}

/// A line of the table that has no object of its own.
fn print_text(printer: &Printer, text: &str) {
    if !printer.json {
        printer.result(&Value::Null, text).ok();
    }
}

fn place_width(trace: &Trace) -> usize {
    let sites = trace.lines.iter().map(|line| &line.site).chain(trace.accesses.iter().map(|sums| &sums.site));
    sites.map(|site| format!("{}:{}", site.file, site.line).chars().count()).max().unwrap_or(0).max(5)
}

fn print_paths(trace: &Trace, printer: &Printer) {
    let launch = trace.description.launch.number;
    let width = place_width(trace);
    print_text(printer, &format!("\n{:width$} {:>13} {:>15}", "Paths", "threads", "times"));
    for line in &trace.lines {
        let Site { file, line: number } = &line.site;
        let reach = line.reach();
        let [threads, times] = reach.map_or(Default::default(), |reach| [reach.threads, reach.times].map(grouped));
        let mut text = format!("{:width$} {threads:>13} {times:>15}", format!("{file}:{number}"));
        if let Some(divergence) = line.divergence_text() {
            text += &format!("  {divergence}");
        }
        print_text(printer, &text);
        if !printer.json {
            continue;
        }
        if let Some(reach) = reach.filter(|reach| reach.threads > 0) {
            let mut object = json!({"event": "reached", "launch": launch, "file": file, "line": number,
                "threads": reach.threads, "times": reach.times});
            if line.statements.len() > 1 {
                object["statements"] = json!(line.statements);
            }
            printer.result(&object, "").ok();
        }
        if line.parted_warps > 0 {
            let object = json!({"event": "parted", "launch": launch, "file": file, "line": number,
                "warps": line.parted_warps, "times": line.parted_times});
            printer.result(&object, "").ok();
        }
    }
}

#[derive(Serialize)]
struct InLaunch<Body> {
    launch: u32,
    #[serde(flatten)]
    body: Body,
}

fn print_memory(trace: &Trace, printer: &Printer) {
    let width = place_width(trace);
    print_text(printer, &format!("\n{:width$} {:13} {:>13} {:>14} {:>5}", "Memory", "", "requests", "each", "best"));
    for sums in &trace.accesses {
        let (each, best) = sums.averages();
        let mut text = format!(
            "{:width$} {:13} {:>13} {:>14} {:>5}  {}",
            format!("{}:{}", sums.site.file, sums.site.line),
            format!("{} {}", sums.space.name(), sums.kind.name()),
            grouped(sums.requests),
            sums.space.units_text(each),
            average_text(best),
            sums.verdict(),
        );
        if (sums.waste() > 0 || sums.is_contended())
            && let Some(worst) = &sums.worst
        {
            text += &format!("\n  At worst, {}.", patterns::summary(worst));
        }
        if let Some(explanation) = &sums.explanation {
            text += &format!(" {}", explanation.text);
        }
        let body = InLaunch { launch: trace.description.launch.number, body: sums };
        printer.result(&Named { event: "accesses", body }, &text).ok();
    }
}

fn moment_object(trace: &Trace, moment: Moment) -> Value {
    let (block, thread) = trace.recording.shape.indices(moment.thread);
    let site = trace.site_at(moment);
    json!({"block": block, "thread": thread, "file": site.as_ref().map(|site| &site.file),
        "line": site.as_ref().map(|site| site.line)})
}

/// `writer` is null unless it is known. `origin` then says why.
fn add_writer(object: &mut Value, trace: &Trace, writer: &Writer) {
    object["writer"] = Value::Null;
    object["origin"] = match writer {
        Writer::Known(moment) => {
            object["writer"] = moment_object(trace, *moment);
            "written"
        }
        Writer::Unordered(moments) => {
            object["candidates"] = moments.iter().map(|moment| moment_object(trace, *moment)).collect();
            "unordered"
        }
        Writer::Nobody => "not-written",
        Writer::NotRecorded => "not-recorded",
    }
    .into();
}

/// A step's object and its text.
fn describe_step(trace: &Trace, step: &Step) -> (Value, String) {
    let (block, thread) = trace.recording.shape.indices(step.moment.thread);
    let mut object = json!({"event": "step", "launch": trace.description.launch.number, "block": block,
        "thread": thread, "file": step.site.file, "line": step.site.line});
    let mut text = trace.step_text(step);
    match &step.action {
        Action::Line(_) => object["event"] = "passed".into(),
        Action::Branch(_, is_true) => {
            object["event"] = "passed".into();
            object["condition"] = json!(is_true);
        }
        Action::Parameter(name, value) | Action::Assign(name, value) => {
            if matches!(step.action, Action::Parameter(..)) {
                object["event"] = "parameter".into();
            } else {
                object["kind"] = "assign".into();
            }
            object["name"] = json!(name);
            object["value"] = trace.value_text(*value).into();
        }
        &Action::Access { kind, space, address, width, value } => {
            let location = trace.regions.locate(space, address, width);
            object["kind"] = json!(kind);
            object["space"] = json!(space);
            object["name"] = location.text.into();
            object["value"] = json!((value.kind.parts > 0).then(|| trace.value_text(value)));
            if location.is_outside {
                object["outside"] = true.into();
                text += "  (out of bounds)";
            }
            if let Some(writer) = trace.writer_of(step) {
                add_writer(&mut object, trace, &writer);
                if !location.is_outside {
                    let block = step.moment.thread.block;
                    let mut remark = trace.writer_text(&writer, space, Some(block));
                    if let Some(nearest) = trace.missed_write(step, &writer) {
                        remark += &format!("; the {}", nearest.text());
                    }
                    text += &format!("  ({remark})");
                }
            }
        }
    }
    (object, format!("{:1$} {text}", format!("{}:{}", step.site.file, step.site.line), place_width(trace)))
}

fn print_steps(trace: &Trace, thread: ThreadId, printer: &Printer) {
    print_text(printer, &format!("\nFollowing {}", trace.recording.shape.describe(thread)));
    for step in trace.steps(thread) {
        let (object, text) = describe_step(trace, &step);
        printer.result(&object, text.trim_end()).ok();
    }
    if trace.coverage(thread) == Coverage::Start {
        printer
            .result(&json!({"event": "steps_cut"}), "The recording was full here. The thread may have gone on.")
            .ok();
    }
}

fn print_writer(trace: &Trace, element: &str, block: u64, printer: &Printer) -> Result<()> {
    let last = trace.last_write(element, block).map_err(|why| usage(format!("{element} was not found."), &why))?;
    let mut object = json!({"event": "writer", "launch": trace.description.launch.number, "name": element});
    add_writer(&mut object, trace, &last.writer);
    let mut text = format!("\n{}", last.text);
    if !trace.recording.has_all_blocks() {
        text += &format!(" {}", trace.coverage_text());
    }
    printer.result(&object, &text).ok();
    Ok(())
}

fn print_first_nan(trace: &Trace, printer: &Printer) {
    let shape = trace.recording.shape;
    let outside = trace.recording.nan_thread.filter(|&thread| trace.coverage(thread) != Coverage::Whole);
    let (object, text) = match (trace.first_nan(), outside) {
        (Some(step), _) => {
            let (mut object, text) = describe_step(trace, &step);
            object["event"] = "first_nan".into();
            (object, format!("First NaN or infinity, in {}:\n{text}", shape.describe(step.moment.thread)))
        }
        (None, Some(id)) => {
            let (block, thread) = shape.indices(id);
            let text = format!("A thread outside the recording has one. Add --follow {block} {thread} to see where.");
            (json!({"event": "first_nan", "block": block, "thread": thread, "line": null}), text)
        }
        (None, None) => (json!({"event": "no_nan"}), trace.no_nan_text()),
    };
    printer.result(&object, &format!("\n{text}")).ok();
}
