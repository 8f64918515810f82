//! Decides whether a stop is one for the user, or only a step on the way to one.

use super::breakpoints::Hit;
use super::context::{self, is_probe_frame, is_probe_runtime_frame, own_site, site_of};
use super::gdb::{CommandError, evaluate, text_of};
use super::session::Debugger;
use super::{Focus, Reason, Report, Resume, across, explain, places};
use crate::config::breakpoint::Breakpoint;
use crate::cuda::crash;
use crate::finding::{Finding, Result};
use crate::job::Event;
use crate::mi::Value;
use crate::mi::printed;
use crate::output::{Dim, Site, WARP_SIZE, signal_number};

/// As `MarkCount` in `native/probe/layout.h`.
const MARK_COUNT: u64 = 1 << 16;
/// The size of `Control`, which the compiler does not tell the debugger where only rewritten PTX uses it.
const MARKS_OFFSET: u64 = 48;

enum Verdict {
    Show(Reason),
    /// Run this, and judge the next stop.
    GoOn(Vec<String>),
}

fn go_on(command: &str) -> Verdict {
    Verdict::GoOn(vec![command.into()])
}

/// From the middle of a kernel's printf, cuda-gdb can neither always find the kernel's frame nor `finish`.
/// This is the address that printf returns to, or else the outermost one known, from where the way is sought again.
fn way_out_of_printf(stack: &[Value]) -> Option<&str> {
    let outermost_of_probe = stack.iter().rposition(is_probe_frame)?;
    let address = stack.get(outermost_of_probe + 1).or(stack.last())?.text("addr");
    (address.starts_with("0x") && address != stack.first()?.text("addr")).then_some(address)
}

impl Debugger<'_> {
    pub(super) fn on_stop(&mut self, fields: &Value) -> Result<()> {
        self.is_running = false;
        let log = std::mem::take(&mut self.gdb.log);
        let api_error = log.lines().find(|line| line.contains("API error detected"));
        self.apply_deferred()?;
        let reason = match self.judge(fields, api_error.is_some())? {
            Verdict::Show(reason) => reason,
            Verdict::GoOn(commands) => match self.set_running(commands) {
                Ok(()) => return Ok(()),
                Err(CommandError::Refused(_)) => Reason::Step,
                Err(CommandError::Failed(failure)) => return Err(failure),
            },
        };
        self.wants_pause = false;
        self.remove_return_breakpoint()?;
        if self.wants_detach {
            return Ok(());
        }
        let shows_places = self.gdb.is_attached && reason == Reason::Pause;
        let places = if shows_places { places::read(&mut self.gdb, self.built)? } else { Vec::new() };
        self.breakpoints.remove_temporary(&mut self.gdb, self.goal.as_ref().map(|goal| &goal.breakpoint))?;
        self.context = context::read(&mut self.gdb, self.built, None)?;
        self.blame_exact_line(fields);
        let finding = match (reason, api_error) {
            (Reason::Signal, _) if self.context.kernel.is_none() => Some(self.explain_signal(fields)?),
            (Reason::Exception | Reason::Signal, _) => {
                Some(explain::fault(fields.text("signal-meaning"), &self.context))
            }
            (Reason::ApiError, Some(report)) => Some(explain::api_error(report, &self.context)),
            _ if self.context.kernel.is_some() && self.context.site().is_none() => Some(explain::no_device_symbols()),
            _ => None,
        };
        if let Some(finding) = finding {
            self.job.emit(Event::Finding(finding));
        }
        (self.link.report)(Report::Stopped(Some(reason), self.context.clone()));
        if shows_places {
            (self.link.report)(Report::Places(places));
        }
        Ok(())
    }

    fn explain_signal(&mut self, fields: &Value) -> Result<Finding> {
        let address = text_of(self.gdb.call(evaluate("$_siginfo._sifields._sigfault.si_addr"))?).ok();
        let output = String::from_utf8_lossy(&self.gdb.runner.assembler.seen.host_output);
        let signal = signal_number(fields.text("signal-name"));
        let finding = crash::explain(signal, address.as_deref().and_then(printed::address), &output);
        Ok(explain::signal(finding, fields.text("signal-meaning"), &self.context))
    }

    /// A warp halts some instructions after the one that faulted, which cuda-gdb names separately.
    fn blame_exact_line(&mut self, fields: &Value) {
        let level = self.context.level;
        if let Some(site) = site_of(&self.built.locator, fields, "filename")
            && let Some(frame) = self.context.frames.iter_mut().find(|frame| frame.level == level)
        {
            frame.site = Some(site);
        }
    }

    fn judge(&mut self, fields: &Value, is_api_error: bool) -> Result<Verdict> {
        let frame = fields.get("frame");
        let signal = fields.text("signal-name");
        let on_gpu = !fields.get("CudaFocus").text("blockIdx").is_empty();
        let site = own_site(self.built, frame, on_gpu);
        if is_api_error {
            return Ok(if context::raw_stack(&mut self.gdb)?.iter().any(is_probe_runtime_frame) {
                self.carry_on(on_gpu)?
            } else {
                Verdict::Show(Reason::ApiError)
            });
        }
        if self.wants_pause && on_gpu && is_probe_frame(frame) && !signal.starts_with("CUDA_EXCEPTION") {
            if signal == "SIGINT" {
                self.interrupted = false;
            }
            return self.let_printf_end();
        }
        let is_at_return = self.return_breakpoint.as_deref() == Some(fields.text("bkptno"));
        Ok(match fields.text("reason") {
            "signal-received" if signal.starts_with("CUDA_EXCEPTION") => Verdict::Show(Reason::Exception),
            // Some versions give an interrupt no reason.
            "signal-received" | "" if self.interrupted && matches!(signal, "SIGINT" | "") => {
                self.interrupted = false;
                if self.wants_pause { Verdict::Show(Reason::Pause) } else { self.carry_on(on_gpu)? }
            }
            "signal-received" => Verdict::Show(Reason::Signal),
            "breakpoint-hit" if fields.text("bkptno").is_empty() && is_probe_frame(frame) => self.carry_on(on_gpu)?,
            "breakpoint-hit" if fields.text("bkptno").is_empty() => Verdict::Show(Reason::KernelLaunch),
            "breakpoint-hit" if !is_at_return => {
                match self.breakpoints.hit(fields.text("bkptno"), site.as_ref().map(|site| &*site.file), on_gpu) {
                    Hit::Stray => self.carry_on(on_gpu)?,
                    Hit::User { breakpoint, is_unchecked }
                        if !self.is_wanted_hit(fields, &breakpoint, is_unchecked)? =>
                    {
                        self.carry_on(on_gpu)?
                    }
                    Hit::User { .. } | Hit::Other => Verdict::Show(Reason::Breakpoint),
                }
            }
            reason if reason.contains("watchpoint") => Verdict::Show(Reason::Breakpoint),
            _ if self.wants_pause => Verdict::Show(Reason::Pause),
            _ if (is_at_return || self.has_step_changed_warp(fields))
                && let Some(verdict) = self.follow_stepped_thread()? =>
            {
                verdict
            }
            // On a Jetson a CUDA call may stop in the dynamic loader for no reason of the user's.
            _ if site.is_none() && (self.resumed.is_some() || is_probe_frame(frame)) => self.carry_on(on_gpu)?,
            _ => self.judge_step(site.as_ref()),
        })
    }

    /// A step that has come back from foreign code into the middle of the line that it began on is not done yet.
    fn judge_step(&mut self, site: Option<&Site>) -> Verdict {
        let has_come_back = std::mem::take(&mut self.left_user_code);
        if !has_come_back || site != self.context.site() {
            return Verdict::Show(Reason::Step);
        }
        match self.resumed {
            Some(Resume::Out) => Verdict::Show(Reason::Step),
            Some(Resume::Into) => go_on("-exec-step"),
            _ => go_on("-exec-next"),
        }
    }

    /// Whether a hit is one that the user meant. If so, the focus goes to the thread that they meant.
    fn is_wanted_hit(&mut self, fields: &Value, breakpoint: &Breakpoint, is_unchecked: bool) -> Result<bool> {
        let block = breakpoint.block.map(Dim).or(fields.get("CudaFocus").parsed("blockIdx"));
        let mut meant = block.zip(breakpoint.thread.map(Dim));
        if is_unchecked {
            // Quotes would become part of the condition here; it stays on its line all the same.
            let condition = breakpoint.full_condition().replace(char::is_control, " ");
            if let Err(reason) = self.gdb.call(format!("-break-condition {} {condition}", fields.text("bkptno")))? {
                (self.link.report)(Report::Refused(format!("The breakpoint's condition cannot be used: {reason}")));
                return Ok(true);
            }
            let context = context::read(&mut self.gdb, self.built, None)?;
            meant = across::first_matching_thread(&mut self.gdb, &context, breakpoint)?;
            if meant.is_none() {
                return Ok(false);
            }
        }
        if let Some(goal) = &self.goal
            && goal.breakpoint == *breakpoint
        {
            let launch = goal.launch;
            if self.launch_of(fields)?.is_some_and(|current| current < launch) {
                return Ok(false);
            }
            self.goal = None;
        }
        if let Some((block, thread)) = meant {
            // If that thread has left the GPU, the focus stays where gdb put it.
            self.gdb.call(context::switch_to(block, thread))?.ok();
        }
        Ok(true)
    }

    /// A pause in the middle of a kernel's printf runs on to that call's end.
    fn let_printf_end(&mut self) -> Result<Verdict> {
        let stack = context::raw_stack(&mut self.gdb)?;
        Ok(match self.insert_return_breakpoint(&stack)? {
            Some(_) => go_on("-exec-continue"),
            None => Verdict::Show(Reason::Pause),
        })
    }

    /// Returns the breakpoint's number, if `stack` is that of a thread in printf and cuda-gdb knows a way out.
    fn insert_return_breakpoint(&mut self, stack: &[Value]) -> Result<Option<String>> {
        self.remove_return_breakpoint()?;
        if let Some(address) = way_out_of_printf(stack)
            && let Ok(reply) = self.gdb.call(format!("-break-insert *{address}"))?
        {
            self.return_breakpoint = reply.get("bkpt").get("number").as_text().map(str::to_owned);
        }
        Ok(self.return_breakpoint.clone())
    }

    fn remove_return_breakpoint(&mut self) -> Result<()> {
        if let Some(number) = self.return_breakpoint.take() {
            self.gdb.call(format!("-break-delete {number}"))?.ok();
        }
        Ok(())
    }

    /// Whether a step has ended in another warp than it began in. To step past a function that it skips, such as the
    /// probe's printf, cuda-gdb lets the whole GPU run, and stops in whichever warp returns first. Within a warp it may
    /// move the focus on purpose, away from a thread that has diverged.
    fn has_step_changed_warp(&self, fields: &Value) -> bool {
        let (Some(Resume::Over | Resume::Into), Some(kernel)) = (&self.resumed, &self.context.kernel) else {
            return false;
        };
        let focus = fields.get("CudaFocus");
        let (Some(block), Some(thread)) = (focus.parsed("blockIdx"), focus.parsed("threadIdx")) else { return false };
        let stopped = kernel.shape.id(block, thread);
        stopped.block != kernel.focus.block || stopped.thread / WARP_SIZE != kernel.focus.thread / WARP_SIZE
    }

    /// Gives the focus back to the thread that the user is stepping, and takes it on to the end of its step.
    /// Returns `None` if that thread has left the GPU.
    fn follow_stepped_thread(&mut self) -> Result<Option<Verdict>> {
        self.remove_return_breakpoint()?;
        let Some(kernel) = &self.context.kernel else { return Ok(None) };
        let (block, thread) = kernel.shape.indices(kernel.focus);
        let switch = context::focus_command(&Focus::InKernel { kernel: kernel.number, block, thread });
        if self.gdb.call(switch)?.is_err() {
            return Ok(None);
        }
        let stack = context::raw_stack(&mut self.gdb)?;
        if let Some(site) = stack.first().and_then(|top| own_site(self.built, top, true)) {
            // This makes a thread that is still on its line step again.
            self.left_user_code = true;
            return Ok(Some(self.judge_step(Some(&site))));
        }
        let Some(number) = self.insert_return_breakpoint(&stack)? else { return Ok(Some(Verdict::Show(Reason::Step))) };
        // With the condition, gdb itself passes over the other warps that return there.
        let only_there = Breakpoint { block: Some(block.0), thread: Some(thread.0), ..Breakpoint::default() };
        let condition = format!("-break-condition {number} {}", only_there.full_condition());
        Ok(Some(Verdict::GoOn(vec![condition, "-exec-continue".into()])))
    }

    fn is_stepping(&self) -> bool {
        matches!(self.resumed, Some(Resume::Over | Resume::Into | Resume::Out))
    }

    /// Returns to the user's code if a step was under way, and otherwise lets the program run.
    fn carry_on(&mut self, on_gpu: bool) -> Result<Verdict> {
        let stack = if self.is_stepping() { context::raw_stack(&mut self.gdb)? } else { Vec::new() };
        // Counting from the second frame gives the level of the function that the user's code called.
        let callee = stack.iter().skip(1).position(|frame| own_site(self.built, frame, on_gpu).is_some());
        self.left_user_code = callee.is_some();
        Ok(match callee {
            Some(level) => Verdict::GoOn(vec![format!("-stack-select-frame {level}"), "-exec-finish".into()]),
            None => go_on("-exec-continue"),
        })
    }

    /// The number of the stopped launch, found as its threads find it; see `Mark` in `native/probe/layout.h`.
    fn launch_of(&mut self, fields: &Value) -> Result<Option<u32>> {
        let Some(grid) = fields.get("CudaFocus").parsed::<u64>("grid") else { return Ok(None) };
        let reply = self.gdb.call(evaluate(&format!(
            "((unsigned *)((unsigned long)kernelpad_control + {MARKS_OFFSET}))[{}]",
            grid % MARK_COUNT * 4 + 1
        )))?;
        Ok(text_of(reply).ok().and_then(|launch| launch.parse().ok()).filter(|&launch| launch > 0))
    }
}
