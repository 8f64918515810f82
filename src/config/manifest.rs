//! `kernelpad.toml`: how a project is built and run. It is the user's file, so saving it keeps
//! their comments and order.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use toml_edit::DocumentMut;

use super::files;
use super::presets::Presets;
use super::system::System;
use super::toml_changes::carry_changes;
use crate::cuda::Configuration;
use crate::cuda::machine::architecture_number;
use crate::finding::{Code, Failure, Result};
use crate::remedy::Setting;

pub const FILE: &str = "kernelpad.toml";
/// The newest version that can be read. Version 2 is written only for the settings that version 1 lacks.
const VERSION: u32 = 2;
/// Before the name of a preset that a configuration has too.
const PRESET_PREFIX: &str = "preset:";
/// Among `architectures`, the target's own.
pub const NATIVE: &str = "native";

fn is_unset<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Lays out a struct whose fields are left out of the file until they are set.
macro_rules! table {
    ($name:ident { $($(#[$note:meta])* $field:ident: $kind:ty),* $(,)? }) => {
        #[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct $name { $($(#[$note])* #[serde(skip_serializing_if = "is_unset")] pub $field: $kind),* }
    };
}

table!(Manifest {
    version: Option<u32>,
    /// Otherwise told from the project's files.
    build: Option<System>,
    command: String,
    /// Arguments for `cmake`, `make` or `setup.py build_ext`.
    options: Vec<String>,
    sources: Vec<String>,
    include: Vec<String>,
    library_paths: Vec<String>,
    libraries: Vec<String>,
    defines: Vec<String>,
    flags: Vec<String>,
    host_compiler: String,
    /// On the target: an interpreter, a virtual environment's folder, or a conda environment's name.
    python: String,
    architectures: Vec<String>,
    send: Vec<String>,
    /// Starts a program that CMake, Make or a command made in its own folder, rather than in the project's.
    start_beside_program: bool,
    configuration: BTreeMap<String, Variant>,
    run: BTreeMap<String, NamedRun>,
    /// From CMake's own files.
    #[serde(skip)]
    presets: Presets,
});

table!(Variant { base: Option<Configuration>, defines: Vec<String>, flags: Vec<String> });

table!(NamedRun {
    program: String,
    /// A line for the shell, which is run in place of the program.
    command: String,
    arguments: Vec<String>,
    environment: BTreeMap<String, String>,
    folder: String,
});

fn mistake(line: usize, problem: &str, fix: &str) -> Failure {
    let failure = Failure::new(Code::BadProjectFile, format!("{FILE} has a mistake in line {line}: {problem}."), fix);
    Failure { place: Some((FILE.into(), line as u32)), ..failure }
}

fn misread(text: &str, error: &toml::de::Error) -> Failure {
    let before = &text[..text.floor_char_boundary(error.span().map_or(0, |span| span.start))];
    let number = before.matches('\n').count();
    let line = text.lines().nth(number).unwrap_or_default();
    let fix = if line.contains(['“', '”', '‘', '’', '\u{a0}']) {
        "The line has a curly quote or a no-break space. Type it again."
    } else if line.contains('\\') {
        "Write paths with / rather than \\."
    } else {
        "Text goes in \"quotes\", and a list in [ ], as in libraries = [\"cublas\"]."
    };
    mistake(number + 1, error.message().trim_end(), fix)
}

impl Manifest {
    /// A folder with no such file has the defaults.
    pub fn load(folder: &Path) -> Result<Self> {
        let as_mistake = |failure: Failure| match failure.code {
            Code::DamagedSettings => Failure { code: Code::BadProjectFile, ..failure },
            _ => failure,
        };
        let mut manifest =
            Self::parse(&files::read_stored(&folder.join(FILE)).map_err(as_mistake)?.unwrap_or_default())?;
        let has_file = |name: &str| folder.join(name).is_file();
        if manifest.system(has_file) == System::Cmake && has_file("CMakeLists.txt") {
            manifest.presets = Presets::load(folder);
        }
        Ok(manifest)
    }

    /// How a folder with these settings and these files is built.
    pub fn system(&self, has_file: impl Fn(&str) -> bool) -> System {
        match self.build {
            Some(system) => system,
            None if !self.command.is_empty() => System::Command,
            None if !self.sources.is_empty() => System::Nvcc,
            None => System::of_folder(has_file),
        }
    }

    pub fn parse(text: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            version: Option<u32>,
        }
        if toml::from_str(text).is_ok_and(|Versioned { version }| version > Some(VERSION)) {
            let message = format!("{FILE} was written for a newer Kernelpad.");
            return Err(Failure::new(Code::NewerSettings, message, "Update Kernelpad."));
        }
        let manifest: Self = toml::from_str(text).map_err(|error| misread(text, &error))?;
        let Some((value, problem, fix)) = manifest.first_fault() else { return Ok(manifest) };
        let holds_value = |line: &str| !line.trim_start().starts_with('#') && line.contains(value);
        Err(mistake(text.lines().position(holds_value).unwrap_or(0) + 1, &problem, fix))
    }

    /// The text at fault, what is wrong with it, and the fix.
    pub fn first_fault(&self) -> Option<(&str, String, &'static str)> {
        fn first<'a>(
            values: impl IntoIterator<Item = &'a String>,
            is_right: impl Fn(&str) -> bool,
            problem: &str,
            fix: &'static str,
        ) -> Option<(&'a str, String, &'static str)> {
            let value = values.into_iter().find(|value| !is_right(value))?;
            Some((value, format!("\"{value}\" {problem}"), fix))
        }
        let variants = || self.configuration.values();
        let paths = || self.include.iter().chain(&self.library_paths).chain(&self.sources).chain(&self.send);
        let is_library = |name: &str| {
            !name.is_empty()
                && !name.starts_with('-')
                && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-+.:".contains(c))
        };
        let faults = [
            (self.build == Some(System::Command) && self.command.trim().is_empty())
                .then(|| ("command", "the build has no command".into(), "Add one, such as command = \"./build.sh\".")),
            first(
                &self.architectures,
                |arch| arch == NATIVE || architecture_number(arch).is_some(),
                "is not a GPU architecture",
                "Write it as nvcc does, such as sm_87, or write native for the target's own.",
            ),
            first(&self.libraries, is_library, "is not a library's name", "Write it without -l, such as cublas."),
            first(
                self.defines.iter().chain(variants().flat_map(|variant| &variant.defines)),
                |define| super::is_variable_name(macro_name(define)),
                "is not a macro",
                "Write it without -D, as NAME or NAME=value.",
            ),
            first(
                paths(),
                |path| !path.is_empty() && !path.contains(|c: char| c.is_control() || "\\:$`\",".contains(c)),
                "is not a path that works on a target",
                "Write it from the project's folder, with /, and without \\, :, $, `, \" or a comma.",
            ),
            first(
                self.sources.iter().chain(&self.send),
                |path| !path.starts_with(['/', '~']),
                "does not start at the project's folder",
                "Write it as data/*.png or ../shared/input.bin.",
            ),
            first(
                self.run.values().flat_map(|run| run.environment.keys()),
                super::is_variable_name,
                "is not a variable's name",
                "Use letters, digits and _.",
            ),
        ];
        faults.into_iter().flatten().next()
    }

    /// `old` with whatever differs from these settings changed.
    pub fn written_over(&self, old: &str) -> Result<String> {
        let runs_a_command = self.run.values().any(|run| !run.command.is_empty());
        let uses_python = !self.python.is_empty() || self.build == Some(System::Python);
        let version = if self.start_beside_program || runs_a_command || uses_python { 2 } else { 1 };
        let versioned = Self { version: Some(version), ..self.clone() };
        let before = Self::parse(old)?;
        let document = |text: &str| text.parse::<DocumentMut>().unwrap_or_default();
        let [before, after] =
            [&before, &versioned].map(|manifest| document(&toml::to_string(manifest).unwrap_or_default()));
        let mut kept = document(old);
        carry_changes(before.as_table(), after.as_table(), kept.as_table_mut());
        let text = kept.to_string().replace("\r\n", "\n");
        Ok(if old.contains("\r\n") { text.replace('\n', "\r\n") } else { text })
    }

    pub fn save(&self, folder: &Path) -> Result<()> {
        let path = folder.join(FILE);
        files::write_atomically(&path, self.written_over(&files::read_stored(&path)?.unwrap_or_default())?.as_bytes())
    }

    pub fn apply(&mut self, setting: &Setting) {
        let (list, value) = match setting {
            Setting::Include(folder) => (&mut self.include, folder),
            Setting::Library(name) => (&mut self.libraries, name),
            Setting::LibraryPath(folder) => (&mut self.library_paths, folder),
            Setting::Flag(flag) => (&mut self.flags, flag),
            Setting::Source(pattern) => (&mut self.sources, pattern),
            Setting::Send(name) => (&mut self.send, name),
            Setting::StartBesideProgram => return self.start_beside_program = true,
            Setting::HostCompiler(name) => return self.host_compiler.clone_from(name),
            Setting::Architecture(arch) => return self.architectures = vec![arch.clone()],
            Setting::BuildWithNvcc => return self.build = Some(System::Nvcc),
        };
        if !list.contains(value) {
            list.push(value.clone());
        }
    }

    /// The built-in configuration that a name means or builds on.
    pub fn base_of(&self, name: &str) -> Result<Configuration> {
        if let Some(built_in) = Configuration::ALL.into_iter().find(|built_in| built_in.name() == name) {
            return Ok(built_in);
        }
        if let Some(variant) = self.configuration.get(name) {
            return Ok(variant.base.unwrap_or_default());
        }
        if self.preset_called(name).is_some() {
            // That leaves the project's own flags as they are.
            return Ok(Configuration::Release);
        }
        let known: Vec<_> =
            Configuration::ALL.iter().map(|built_in| built_in.name().into()).chain(self.variants()).collect();
        let mut message = format!("There is no configuration named {name}.");
        if let Some(problem) = &self.presets.problem {
            message += &format!(" {problem}");
        }
        Err(Failure::new(Code::Usage, message, format!("Use {}.", known.join(" or "))))
    }

    /// The names of the project's own configurations, CMake's presets among them.
    pub fn variants(&self) -> Vec<String> {
        let own = self.configuration.keys().filter(|name| !is_built_in(name)).cloned();
        own.chain(self.presets.names.iter().map(|preset| self.name_of_preset(preset))).collect()
    }

    /// A preset named `release` must not change what a plain run builds.
    fn name_of_preset(&self, preset: &str) -> String {
        let is_taken = is_built_in(preset) || self.configuration.contains_key(preset);
        format!("{}{preset}", if is_taken { PRESET_PREFIX } else { "" })
    }

    fn preset_called(&self, name: &str) -> Option<&String> {
        self.presets.names.iter().find(|preset| self.name_of_preset(preset) == name)
    }

    /// With the defines and flags of a configuration, or the option for a preset, folded in.
    pub fn configured(&self, base: Configuration, variant: Option<&str>) -> Self {
        let mut settings = self.clone();
        let names = std::iter::once(base.name()).chain(variant.filter(|name| !is_built_in(name)));
        for Variant { defines, flags, .. } in names.filter_map(|name| self.configuration.get(name).cloned()) {
            settings.defines.retain(|earlier| defines.iter().all(|later| macro_name(later) != macro_name(earlier)));
            settings.defines.extend(defines);
            settings.flags.extend(flags);
        }
        if let Some(preset) = variant.and_then(|name| self.preset_called(name)) {
            settings.options.push(format!("--preset={preset}"));
        }
        settings
    }

    pub fn named_run(&self, name: &str) -> Result<&NamedRun> {
        self.run.get(name).ok_or_else(|| {
            let fix = match self.run.keys().map(String::as_str).collect::<Vec<_>>().join(" or ") {
                known if known.is_empty() => format!("Add a [run.{name}] table to it."),
                known => format!("Use {known}."),
            };
            Failure::new(Code::Usage, format!("{FILE} has no run named {name}."), fix)
        })
    }
}

fn is_built_in(name: &str) -> bool {
    Configuration::ALL.iter().any(|built_in| built_in.name() == name)
}

fn macro_name(define: &str) -> &str {
    define.split(['=', '(']).next().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn a_stored_command_is_read() {
        let stored = Manifest::parse(include_str!("../../tests/fixtures/formats/kernelpad-1-command.toml")).unwrap();
        assert_eq!((stored.build, &*stored.command), (Some(System::Command), "./build.sh fast"));
        assert_eq!(stored.options, ["-DFAST=ON"]);
    }

    #[test]
    fn a_run_that_is_a_command_takes_version_2() {
        let text = include_str!("../../tests/fixtures/formats/kernelpad-2-command.toml");
        let stored = Manifest::parse(text).unwrap();
        assert_eq!(stored.run["tests"].command, "ctest --output-on-failure");
        assert_eq!(stored.written_over("").unwrap(), text);
    }

    #[test]
    fn stored_python_settings_are_read_and_written_as_they_were() {
        let text = include_str!("../../tests/fixtures/formats/kernelpad-2-python.toml");
        let stored = Manifest::parse(text).unwrap();
        assert_eq!((stored.build, &*stored.python), (Some(System::Python), "~/venvs/torch"));
        assert_eq!(stored.run["tests"].program, "-m pytest");
        assert_eq!(stored.written_over(text).unwrap(), text);
    }

    #[test]
    fn a_configurations_define_replaces_an_earlier_one() {
        let manifest = Manifest::parse("defines = ['N=1', 'NN']\n[configuration.big]\ndefines = ['N=2']").unwrap();
        assert_eq!(manifest.configured(Configuration::Release, Some("big")).defines, ["NN", "N=2"]);
    }

    #[test]
    fn a_mistake_is_reported_with_its_line() {
        for (text, words) in [
            ("libaries = [\"m\"]", "libraries"),
            ("libraries = \"m\"", "[ ]"),
            ("libraries = [\"-lm\"]", "without -l"),
            ("libraries = [“m”]", "curly"),
            ("include = [\"src\\gpu\"]", "with /"),
            ("include = ['src\\gpu']", "with /"),
            ("architectures = [\"87\"]", "sm_87"),
            ("defines = [\"-DN\"]", "without -D"),
            ("send = [\"/etc\"]", "project's folder"),
            ("build = \"ninja\"", "cmake"),
            ("build = \"command\"", "no command"),
        ] {
            let failure = Manifest::parse(&format!("# -lm 87\nversion = 1\n{text}\n")).unwrap_err();
            assert_eq!(failure.place, Some((FILE.into(), 3)), "{text}");
            assert!(format!("{} {}", failure.message, failure.fix).contains(words), "{failure:?}");
        }
        assert_eq!(Manifest::parse("version = 3\nnew = 1").unwrap_err().code, Code::NewerSettings);
    }

    #[test]
    fn saving_keeps_comments_order_and_line_ends() {
        let old = "# ours\nversion = 1\nlibraries = [\"m\"] # maths\nflags = [\n  '-w', # hush\n]\n\n\
            [run.a] # first\nfolder = 'x'\n";
        for line_end in ["\n", "\r\n"] {
            let old = old.replace('\n', line_end);
            let mut manifest = Manifest::parse(&old).unwrap();
            manifest.apply(&Setting::Library("cuda".into()));
            assert_eq!(manifest.written_over(&old).unwrap(), old.replace("[\"m\"]", "[\"m\", \"cuda\"]"));
        }
    }

    fn manifests() -> impl Strategy<Value = Manifest> {
        let words = || prop::collection::vec("[ -~é\n]{0,6}", 0..3);
        let environment = prop::collection::btree_map("[A-C]", "[ -~]{0,4}", 0..2);
        let run = (words(), environment).prop_map(|(arguments, environment)| NamedRun {
            arguments,
            environment,
            ..NamedRun::default()
        });
        let variant = words().prop_map(|flags| Variant { flags, ..Variant::default() });
        (
            words(),
            prop::collection::btree_map("[ab. ]{1,2}", run, 0..3),
            prop::collection::btree_map("[ab]", variant, 0..2),
        )
            .prop_map(|(flags, run, configuration)| Manifest {
                version: Some(1),
                flags,
                run,
                configuration,
                ..Manifest::default()
            })
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn what_is_saved_over_any_file_is_read_back(first in manifests(), second in manifests()) {
            let text = second.written_over(&first.written_over("").unwrap()).unwrap();
            prop_assert_eq!(Manifest::parse(&text), Ok(second));
        }
    }
}
