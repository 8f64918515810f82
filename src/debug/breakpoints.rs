//! The user's breakpoints, and what gdb has made of them.

use std::ops::RangeInclusive;

use super::gdb::Gdb;
use super::{Binding, Report};
use crate::build::Built;
use crate::config::breakpoint::Breakpoint;
use crate::cuda::spelling;
use crate::finding::Result;
use crate::mi::{Value, quoted};
use crate::python::is_python;

struct Placed {
    wanted: Breakpoint,
    /// gdb's number for it, or why it refused.
    number: Result<String, String>,
    /// The function, where the line is in one that only the GPU runs.
    device_function: Option<RangeInclusive<u32>>,
    /// The lines of its enabled locations.
    lines: Vec<u32>,
    /// gdb refuses a condition that names a kernel's symbols until the kernel is loaded, so it
    /// gets this one at the first hit.
    lacks_condition: bool,
    /// gdb has switched a location off, because the condition means nothing there.
    has_unusable_condition: bool,
    /// Set for the session's own purposes, and gone after the next stop.
    is_temporary: bool,
}

#[derive(Default)]
pub struct Breakpoints {
    placed: Vec<Placed>,
    pub is_driver_loaded: bool,
    pub host_only: bool,
    reported: Vec<(Breakpoint, Binding)>,
}

fn is_for_gpu(built: &Built, breakpoint: &Breakpoint) -> bool {
    breakpoint.block.or(breakpoint.thread).is_some()
        || built.snapshot.sources.device_function_at(&breakpoint.file, breakpoint.line).is_some()
}

/// gdb matches a path's end, so `../` is left out.
fn name_in_gdb(gdb: &mut Gdb, built: &Built, breakpoint: &Breakpoint) -> Result<String> {
    let file = breakpoint.file.trim_start_matches("../");
    if is_for_gpu(built, breakpoint) {
        return Ok(spelling::on_gpu(file));
    }
    let respelled = spelling::on_host(file);
    let is_respelled = respelled != file && gdb.call(format!("-symbol-list-lines {}", quoted(&respelled)))?.is_ok();
    Ok(if is_respelled { respelled } else { file.into() })
}

fn insertion(gdb: &mut Gdb, built: &Built, breakpoint: &Breakpoint) -> Result<String> {
    let file = name_in_gdb(gdb, built, breakpoint)?;
    let condition = breakpoint.full_condition();
    let quote = if file.contains('\'') { '"' } else { '\'' };
    let condition = if condition.is_empty() || is_for_gpu(built, breakpoint) {
        String::new()
    } else {
        format!("-c {} ", quoted(&condition))
    };
    Ok(format!("-break-insert -f {condition}{}", quoted(&format!("{quote}{file}{quote}:{}", breakpoint.line))))
}

impl Breakpoints {
    pub fn set(&mut self, gdb: &mut Gdb, built: &Built, wanted: &[Breakpoint]) -> Result<()> {
        self.remove(gdb, |placed| !placed.is_temporary && !wanted.contains(&placed.wanted))?;
        let is_placed = |breakpoint: &Breakpoint| {
            self.placed.iter().any(|placed| !placed.is_temporary && placed.wanted == *breakpoint)
        };
        let new: Vec<_> = wanted.iter().filter(|breakpoint| !is_placed(breakpoint)).collect();
        self.insert(gdb, built, &new, false)
    }

    pub fn insert_temporary(&mut self, gdb: &mut Gdb, built: &Built, breakpoint: &Breakpoint) -> Result<()> {
        self.insert(gdb, built, &[breakpoint], true)
    }

    fn insert(&mut self, gdb: &mut Gdb, built: &Built, wanted: &[&Breakpoint], is_temporary: bool) -> Result<()> {
        let insertions = wanted.iter().map(|breakpoint| insertion(gdb, built, breakpoint)).collect::<Result<_>>()?;
        let replies = gdb.batch(insertions)?;
        for (&wanted, reply) in wanted.iter().zip(replies) {
            let device_function = built.snapshot.sources.device_function_at(&wanted.file, wanted.line);
            let number = match &reply {
                Ok(fields) => match fields.get("bkpt").get("number").as_text() {
                    Some(number) => Ok(number.to_owned()),
                    // Some versions answer a bad condition with a warning and no breakpoint.
                    None => Err(gdb.log.lines().last().unwrap_or_default().to_owned()),
                },
                Err(refusal) => Err(refusal.clone()),
            };
            let lacks_condition = is_for_gpu(built, wanted) && !wanted.full_condition().is_empty();
            self.placed.push(Placed {
                wanted: wanted.clone(),
                number,
                device_function,
                lines: Vec::new(),
                lacks_condition,
                has_unusable_condition: false,
                is_temporary,
            });
            if let Ok(fields) = &reply {
                self.note(built, fields);
            }
        }
        Ok(())
    }

    pub fn remove_temporary(&mut self, gdb: &mut Gdb, except: Option<&Breakpoint>) -> Result<()> {
        self.remove(gdb, |placed| placed.is_temporary && Some(&placed.wanted) != except)
    }

    fn remove(&mut self, gdb: &mut Gdb, should_remove: impl Fn(&Placed) -> bool) -> Result<()> {
        let numbers =
            self.placed.extract_if(.., |placed| should_remove(placed)).filter_map(|placed| placed.number.ok());
        gdb.batch(numbers.map(|number| format!("-break-delete {number}")).collect()).map(drop)
    }

    /// Takes in `bkpt={…}`, whose locations follow it as bare tuples or stand in a list.
    pub fn note(&mut self, built: &Built, fields: &Value) {
        let main = fields.get("bkpt");
        let Some(placed) = self.placed.iter_mut().find(|placed| placed.number.as_deref() == Ok(main.text("number")))
        else {
            return;
        };
        let is_live = |location: &&Value| location.text("enabled") == "y" && location.text("addr").starts_with("0x");
        let in_file = |location: &&Value| {
            built.locator.in_project(location.text("fullname")).as_ref() == Some(&placed.wanted.file)
        };
        let locations = || fields.items().chain(main.get("locations").items());
        placed.has_unusable_condition = locations().any(|location| location.text("enabled") == "N");
        let lines: Vec<_> =
            locations().filter(is_live).filter(in_file).filter_map(|location| location.parsed("line")).collect();
        // A kernel's locations come and go as its module is loaded, moved and unloaded.
        if !lines.is_empty() {
            placed.lines = lines;
        }
    }

    pub fn hit(&mut self, number: &str, file: Option<&str>, on_gpu: bool) -> Hit {
        let Some(placed) = self.placed.iter_mut().find(|placed| placed.number.as_deref() == Ok(number)) else {
            return Hit::Other;
        };
        if file != Some(&placed.wanted.file)
            || (!on_gpu && (placed.device_function.is_some() || placed.lacks_condition))
        {
            return Hit::Stray;
        }
        Hit::User { breakpoint: placed.wanted.clone(), is_unchecked: std::mem::take(&mut placed.lacks_condition) }
    }

    fn binding(&self, placed: &Placed) -> Binding {
        let unbound = |why: &str| Binding::Unbound(why.into());
        match (&placed.number, &placed.device_function) {
            (Err(refusal), _) => unbound(refusal),
            (_, Some(_)) if self.host_only => unbound("Kernels cannot be debugged on this target."),
            (_, Some(function)) => {
                let line = placed.lines.iter().find(|line| self.is_driver_loaded && function.contains(line));
                line.map_or(unbound("It binds when its kernel is loaded."), |&line| Binding::Bound(line))
            }
            (_, None) if placed.has_unusable_condition && placed.lines.is_empty() => {
                unbound("Its condition is no valid expression at this line.")
            }
            (_, None) if placed.lines.is_empty() && is_python(&placed.wanted.file) => {
                unbound("Python is not stepped through. A line of a kernel binds when that is loaded.")
            }
            (_, None) => {
                placed.lines.first().map_or(unbound("No code is loaded for this line."), |&line| Binding::Bound(line))
            }
        }
    }

    pub fn report_changes(&mut self, report: &dyn Fn(Report)) {
        let now: Vec<_> = self
            .placed
            .iter()
            .filter(|placed| !placed.is_temporary)
            .map(|placed| (placed.wanted.clone(), self.binding(placed)))
            .collect();
        if now != self.reported {
            self.reported.clone_from(&now);
            report(Report::Bindings(now));
        }
    }
}

pub enum Hit {
    /// One of the user's breakpoints. `is_unchecked` says that gdb stopped without knowing its condition.
    User { breakpoint: Breakpoint, is_unchecked: bool },
    /// A hit in the wrong place. Until a kernel is loaded, gdb puts its breakpoints on the host code after it.
    /// Two files may also share a name.
    Stray,
    /// The one in main, or one set in the console.
    Other,
}
