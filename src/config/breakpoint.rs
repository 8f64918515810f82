use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Breakpoint {
    /// Within the project.
    pub file: String,
    pub line: u32,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub condition: String,
    /// Only in this block, and only in this thread of a block.
    pub block: Option<[u32; 3]>,
    pub thread: Option<[u32; 3]>,
}

impl Breakpoint {
    pub fn at(file: impl Into<String>, line: u32) -> Self {
        Self { file: file.into(), line, ..Self::default() }
    }

    /// Everything that has to hold for it to stop, in C; empty if it always stops.
    pub fn full_condition(&self) -> String {
        let mut terms = Vec::new();
        for (name, index) in [("blockIdx", self.block), ("threadIdx", self.thread)] {
            if let Some([x, y, z]) = index {
                terms.push(format!("{name}.x == {x} && {name}.y == {y} && {name}.z == {z}"));
            }
        }
        if !self.condition.trim().is_empty() {
            terms.push(format!("({})", self.condition.trim()));
        }
        terms.join(" && ")
    }
}

/// What else stops the program.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Triggers {
    pub main: bool,
    pub kernel_launch: bool,
    pub api_error: bool,
}

impl Default for Triggers {
    fn default() -> Self {
        Self { main: true, kernel_launch: false, api_error: false }
    }
}
