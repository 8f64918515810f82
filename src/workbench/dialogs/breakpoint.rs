//! A breakpoint as fields.

use crate::config::breakpoint::Breakpoint;
use crate::output::Dim;

pub struct BreakpointForm {
    pub breakpoint: Breakpoint,
    pub block: String,
    pub thread: String,
}

impl BreakpointForm {
    pub fn new(breakpoint: Breakpoint) -> Self {
        let text = |index: Option<[u32; 3]>| index.map(|index| Dim(index).to_string()).unwrap_or_default();
        Self { block: text(breakpoint.block), thread: text(breakpoint.thread), breakpoint }
    }

    pub fn result(&self) -> Result<Breakpoint, String> {
        Ok(Breakpoint {
            block: parse_index(&self.block)?,
            thread: parse_index(&self.thread)?,
            ..self.breakpoint.clone()
        })
    }
}

/// An empty field stands for any block or thread.
fn parse_index(typed: &str) -> Result<Option<[u32; 3]>, String> {
    if typed.trim().is_empty() {
        return Ok(None);
    }
    let Dim(index) = typed.parse()?;
    Ok(Some(index))
}
