//! The kinds of program, each with the way that it is built. A new kind is a new row of the table here.

use serde::{Deserialize, Serialize};

use crate::cuda::build_files::MAKEFILES;

/// What is known of one kind of program.
pub struct Kind {
    /// In the settings form.
    pub label: &'static str,
    /// A folder with one of these files is of this kind, unless kernelpad.toml says otherwise. Earlier rows win.
    pub marked_by: &'static [&'static str],
    /// The program that the target needs for it, besides the toolkit.
    pub tool: Option<&'static str>,
    /// `None` where Kernelpad plans the build itself, in steps.
    pub own_build: Option<OwnBuild>,
}

/// How a project builds itself.
pub struct OwnBuild {
    /// In the build log.
    pub title: &'static str,
    /// A function of `own_build.sh` or `python.sh`, in `native/scripts/`.
    pub function: &'static str,
    pub arguments: Arguments,
}

/// The setting of kernelpad.toml that a shell function is called with.
pub enum Arguments {
    Options,
    Command,
}

/// Makes the enum, the list of its variants and their rows from one table.
macro_rules! systems {
    ($($variant:ident => $kind:expr,)*) => {
        /// In kernelpad.toml, a variant is written in lower case.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(rename_all = "lowercase")]
        pub enum System { $($variant),* }

        impl System {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn kind(self) -> Kind {
                match self { $(Self::$variant => $kind),* }
            }
        }
    };
}

systems! {
    Nvcc => Kind { label: "nvcc", marked_by: &[], tool: None, own_build: None },
    Cmake => Kind {
        label: "CMake",
        marked_by: &["CMakeLists.txt"],
        tool: Some("cmake"),
        own_build: Some(OwnBuild { title: "with CMake", function: "with_cmake", arguments: Arguments::Options }),
    },
    Make => Kind {
        label: "Make",
        marked_by: &MAKEFILES,
        tool: Some("make"),
        own_build: Some(OwnBuild { title: "with Make", function: "with_make", arguments: Arguments::Options }),
    },
    Command => Kind {
        label: "A command",
        marked_by: &[],
        tool: None,
        own_build: Some(OwnBuild {
            title: "with the project's command",
            function: "with_command",
            arguments: Arguments::Command,
        }),
    },
    // No one file marks it: `Snapshot` tells it from what the scripts and the sources hold.
    Python => Kind {
        label: "Python",
        marked_by: &[],
        tool: None,
        own_build: Some(OwnBuild { title: "for Python", function: "with_python", arguments: Arguments::Options }),
    },
}

impl Default for System {
    /// For a lone file, and for a folder that no file marks.
    fn default() -> Self {
        Self::Nvcc
    }
}

impl System {
    /// The kind of a folder, told from which files it has.
    pub fn of_folder(has_file: impl Fn(&str) -> bool) -> Self {
        let is_marked = |system: &Self| system.kind().marked_by.iter().any(|name| has_file(name));
        Self::ALL.iter().copied().find(is_marked).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_is_of_the_first_kind_that_marks_it() {
        for (files, system) in [
            (&["main.cu"][..], System::Nvcc),
            (&["main.cu", "GNUmakefile"], System::Make),
            (&["Makefile", "CMakeLists.txt"], System::Cmake),
        ] {
            assert_eq!(System::of_folder(|name| files.contains(&name)), system, "{files:?}");
        }
    }

    #[test]
    fn every_own_build_names_a_shell_function() {
        let script =
            [include_str!("../../native/scripts/own_build.sh"), include_str!("../../native/scripts/python.sh")]
                .concat();
        for build in System::ALL.iter().filter_map(|system| system.kind().own_build) {
            assert!(script.contains(&format!("\n{}() {{", build.function)), "{}", build.function);
        }
    }
}
