use std::ops::Range;

/// Somewhere in the text as it is now. Lines and columns count from 0.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Place {
    pub file: String,
    pub line: usize,
    /// What to select; else the cursor goes to the start of the code.
    pub columns: Option<Range<usize>>,
}

impl Place {
    /// Reads `12` or `12:5`, both counted from 1.
    pub fn from_typed(file: &str, typed: &str) -> Option<Self> {
        let mut numbers = typed.split([':', ',']).map(|part| part.trim().parse::<usize>().ok()?.checked_sub(1));
        let line = numbers.next().flatten()?;
        let column = numbers.next().flatten();
        Some(Self { file: file.into(), line, columns: column.map(|column| column..column) })
    }
}
