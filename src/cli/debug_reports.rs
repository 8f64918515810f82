//! Prints what a debugging session reports.

use std::io;

use serde_json::json;

use super::printer::{Named, Printer};
use crate::config::breakpoint::Breakpoint;
use crate::debug::{Binding, Context, Reason, Report, Sample};
use crate::finding::{Code, Finding, Severity};

pub fn refusal(reason: &str, fix: &str) -> Finding {
    Finding::new(Severity::Error, Code::DebugCommand, format!("{}.", reason.trim().trim_end_matches('.')), fix)
}

#[derive(Default)]
pub struct Reports {
    context: Context,
    bindings: Vec<(Breakpoint, Binding)>,
    is_running: bool,
}

impl Reports {
    pub fn print(&mut self, report: Report, printer: &Printer) -> io::Result<()> {
        match report {
            Report::Running | Report::Ready => self.is_running = matches!(report, Report::Running),
            Report::Stopped(reason, context) => {
                if reason.is_some() || context != self.context {
                    print_stop(reason, &context, printer)?;
                }
                self.context = context;
            }
            Report::Bindings(bindings) => {
                for (breakpoint, binding) in bindings.iter().filter(|binding| !self.bindings.contains(binding)) {
                    print_binding(breakpoint, binding, printer)?;
                }
                self.bindings = bindings;
            }
            Report::Variables(variables) => {
                for body in &variables {
                    printer.result(&Named { event: "variable", body }, &format!("{} = {}", body.name, body.value))?;
                }
            }
            Report::Value { expression, value: Ok(value) } => {
                printer.result(
                    &json!({"event": "value", "expression": expression, "value": value}),
                    &format!("{expression} = {value}"),
                )?;
            }
            Report::Value { value: Err(reason), .. } | Report::Refused(reason) => {
                printer.finding(&refusal(&reason, "The session goes on; `locals` lists the names here."))
            }
            Report::Samples { expression, samples, .. } => {
                samples.iter().try_for_each(|sample| self.print_sample(&expression, sample, printer))?
            }
            Report::Listing(_, entries) => {
                for entry in entries {
                    let text = if entry.is_heading {
                        format!("{}:", entry.text)
                    } else {
                        format!("{} {}", if entry.is_current { '*' } else { ' ' }, entry.text)
                    };
                    let object = json!({"event": "entry", "text": entry.text, "heading": entry.is_heading,
                        "current": entry.is_current});
                    printer.result(&object, &text)?;
                }
            }
            Report::Array(location, values) => {
                let object = json!({"event": "array", "expression": location.expression, "values": values});
                let listed = values.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
                printer.result(&object, &format!("{} = [{listed}]", location.expression))?;
            }
            // While the program runs, gdb only narrates what the other events tell.
            Report::Console(text) if self.is_running || text.trim().is_empty() => {}
            Report::Console(text) => printer.result(&json!({"event": "debugger", "text": text}), text.trim_end())?,
        }
        Ok(())
    }

    fn print_sample(&self, expression: &str, Sample { id, value, site }: &Sample, printer: &Printer) -> io::Result<()> {
        let Some((block, thread)) = self.context.kernel.as_ref().map(|kernel| kernel.shape.indices(*id)) else {
            return Ok(());
        };
        let (file, line) = site.as_ref().map(|site| (&site.file, site.line)).unzip();
        let object = json!({"event": "value", "expression": expression, "value": value.as_ref().ok(), "block": block,
            "thread": thread, "file": file, "line": line, "error": value.as_ref().err()});
        let elsewhere = match site {
            Some(site) if Some(site) != self.context.site() => format!(" (at line {})", site.line),
            _ => String::new(),
        };
        let shown = match value {
            Ok(value) => format!("= {value}"),
            Err(reason) => format!("has no value: {reason}"),
        };
        printer.result(&object, &format!("[block {block} thread {thread}] {expression} {shown}{elsewhere}"))
    }
}

fn print_stop(reason: Option<Reason>, context: &Context, printer: &Printer) -> io::Result<()> {
    let function = context.frame().map(|frame| &frame.function);
    let (file, line) = context.site().map(|site| (&site.file, site.line)).unzip();
    let (block, thread) = context.kernel.as_ref().map(|kernel| kernel.shape.indices(kernel.focus)).unzip();
    let event = if reason.is_some() { "stopped" } else { "focus" };
    let object = json!({"event": event, "reason": reason, "function": function, "file": file, "line": line,
        "block": block, "thread": thread});
    let function = function.map_or("unknown code", String::as_str);
    let mut text = format!("{} in {function}", reason.map_or("Now", Reason::describe));
    if let Some(site) = context.site() {
        text += &format!(" at {}:{}", site.file, site.line);
    }
    if let Some(kernel) = &context.kernel {
        text += &format!(", {}", kernel.shape.describe(kernel.focus));
    }
    printer.result(&object, &text)
}

fn print_binding(Breakpoint { file, line, .. }: &Breakpoint, binding: &Binding, printer: &Printer) -> io::Result<()> {
    let (bound_line, why, text) = match binding {
        Binding::Bound(at) => (Some(at), None, format!("is bound at line {at}.")),
        Binding::Unbound(why) => (None, Some(why), format!("is not bound. {why}")),
    };
    let object = json!({"event": "breakpoint", "file": file, "line": line, "bound": bound_line.is_some(),
        "bound_line": bound_line, "why": why});
    printer.aside(&object, &format!("The breakpoint at {file}:{line} {text}"))
}
