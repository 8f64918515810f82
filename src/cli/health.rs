//! `kernelpad doctor` and `kernelpad monitor`.

use std::sync::Arc;

use serde_json::json;

use super::arguments::Monitor;
use super::printer::{Named, Printer};
use super::program_arguments::TargetChoice;
use super::{FAILED, printing_job};
use crate::cuda::doctor::{Check, has_error, tally};
use crate::finding::{Result, Severity};
use crate::health::doctor;
use crate::health::monitor;
use crate::output::json::Json;
use crate::remote::Sessions;

pub fn doctor(choice: &TargetChoice, python: &str, sessions: &Sessions, printer: &Arc<Printer>) -> Result<u8> {
    let target = choice.find(sessions)?;
    let print = |check: &Check| {
        let status = check.severity().map_or("ok", Severity::name);
        let object = json!({"event": "check", "name": check.name, "value": check.value, "status": status});
        printer.result(&object, &check.line()).ok();
        if let Some(finding) = &check.finding {
            printer.result(&Json::Finding(std::borrow::Cow::Borrowed(finding)), &check.explanation()).ok();
        }
    };
    let checks = doctor::examine(sessions, &target, python, &printing_job(printer), print)?;
    let is_well = !has_error(&checks);
    let summary = format!("\nThe doctor found {}.", tally(&checks));
    printer.result(&json!({"event": "examined", "ok": is_well}), &summary).ok();
    Ok(if is_well { 0 } else { FAILED })
}

pub fn monitor(arguments: &Monitor, sessions: &Sessions, printer: &Arc<Printer>) -> Result<u8> {
    let job = printing_job(printer);
    let session = arguments.target.session(sessions, &job)?;
    let mut printed = 0;
    let watched = monitor::watch(&session, &job.cancel, |state| {
        printed += 1;
        printer.result(&Named { event: "state", body: &state }, &state.summary()).is_ok()
            && arguments.count.is_none_or(|count| printed < count.get())
    });
    match watched {
        // Ctrl-C is how it is meant to end.
        Err(failure) if !failure.is_cancelled() => Err(failure),
        _ => Ok(0),
    }
}
