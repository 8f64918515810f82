//! A fix that Kernelpad can make by itself. It names what to change rather than the result, so it
//! still holds after the file has been edited.

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Remedy {
    /// What a button says.
    pub title: String,
    pub steps: Vec<Step>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Step {
    Mend(String, Mending),
    Replace { file: String, from: String, to: String },
    Create { file: String, text: &'static str },
    Set(Setting),
    TargetArchitecture { target: String, arch: String },
    TargetPrefix { target: String, prefix: Vec<String> },
}

/// A change to a whole file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mending {
    PlainCharacters,
    Utf8,
    UnixLineEnds,
    NoPause,
    NoCutil,
    DeviceCalls,
    ExportsOnlyOnWindows,
}

/// A change to kernelpad.toml. A run's offers are stored under these names.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Setting {
    Include(String),
    Library(String),
    LibraryPath(String),
    Flag(String),
    HostCompiler(String),
    Architecture(String),
    Source(String),
    Send(String),
    BuildWithNvcc,
    StartBesideProgram,
}

impl Remedy {
    pub fn new(title: impl Into<String>, steps: impl IntoIterator<Item = Step>) -> Self {
        Self { title: title.into(), steps: steps.into_iter().collect() }
    }
}

impl serde::Serialize for Remedy {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.title)
    }
}
