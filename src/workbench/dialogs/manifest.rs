//! kernelpad.toml as fields. A list is typed as words, with a shell's quoting.

use super::run_settings::{variables, words};
use crate::config::manifest::{Manifest, NamedRun, Variant};
use crate::config::system::System;
use crate::config::target::typed;
use crate::cuda::Configuration;
use crate::finding::{Code, Failure, Result};

type List = fn(&mut Manifest) -> &mut Vec<String>;

/// Each list's label, an example, and its place.
pub const LISTS: [(&str, &str, List); 9] = [
    ("Tool options", "for cmake or make: -DWITH_TESTS=OFF", |manifest| &mut manifest.options),
    ("Sources", "all; or main.cu src/*.cpp", |manifest| &mut manifest.sources),
    ("Include paths", "../common third_party", |manifest| &mut manifest.include),
    ("Libraries", "cublas cuda", |manifest| &mut manifest.libraries),
    ("Library paths", "lib /opt/vendor/lib", |manifest| &mut manifest.library_paths),
    ("Defines", "TILE=32 CHECKS", |manifest| &mut manifest.defines),
    ("nvcc flags", "-std=c++17 --use_fast_math", |manifest| &mut manifest.flags),
    ("Architectures", "the target's; or sm_53 sm_87", |manifest| &mut manifest.architectures),
    ("Also send", "ignored files that runs need: data/*.png", |manifest| &mut manifest.send),
];

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Page {
    #[default]
    Build,
    Configurations,
    Runs,
}

#[derive(Clone, Default)]
pub struct ManifestForm {
    pub page: Page,
    pub system: Option<System>,
    pub command: String,
    pub host_compiler: String,
    pub python: String,
    pub start_beside_program: bool,
    pub lists: [String; LISTS.len()],
    pub variants: Vec<VariantFields>,
    pub runs: Vec<RunFields>,
}

#[derive(Clone, Default)]
pub struct VariantFields {
    pub name: String,
    pub base: Option<Configuration>,
    pub defines: String,
    pub flags: String,
}

#[derive(Clone, Default)]
pub struct RunFields {
    pub name: String,
    pub program: String,
    pub command: String,
    pub arguments: String,
    pub environment: String,
    pub folder: String,
}

impl ManifestForm {
    pub fn new(mut manifest: Manifest) -> Self {
        let lists = LISTS.map(|(.., list)| typed(list(&mut manifest)));
        let variant = |(name, variant): (String, Variant)| VariantFields {
            name,
            base: variant.base,
            defines: typed(&variant.defines),
            flags: typed(&variant.flags),
        };
        let run = |(name, run): (String, NamedRun)| RunFields {
            name,
            arguments: typed(&run.arguments),
            environment: run
                .environment
                .iter()
                .map(|(name, value)| format!("{name}={value}"))
                .collect::<Vec<_>>()
                .join("\n"),
            program: run.program,
            command: run.command,
            folder: run.folder,
        };
        Self {
            page: Page::Build,
            system: manifest.build,
            command: manifest.command,
            host_compiler: manifest.host_compiler,
            python: manifest.python,
            start_beside_program: manifest.start_beside_program,
            lists,
            variants: manifest.configuration.into_iter().map(variant).collect(),
            runs: manifest.run.into_iter().map(run).collect(),
        }
    }

    pub fn manifest(&self) -> Result<Manifest> {
        let mut manifest = Manifest {
            build: self.system,
            command: self.command.trim().into(),
            host_compiler: self.host_compiler.trim().into(),
            python: self.python.trim().into(),
            start_beside_program: self.start_beside_program,
            ..Manifest::default()
        };
        for ((label, _, list), text) in LISTS.iter().zip(&self.lists) {
            // In a path a backslash comes from Windows. In other fields it quotes.
            let holds_paths = ["paths", "Sources", "send"].iter().any(|end| label.ends_with(end));
            *list(&mut manifest) = words(label, &if holds_paths { text.replace('\\', "/") } else { text.clone() })?;
        }
        for VariantFields { name, base, defines, flags } in &self.variants {
            let variant = Variant { base: *base, defines: words("Defines", defines)?, flags: words("Flags", flags)? };
            add(&mut manifest.configuration, "configuration", name, variant)?;
        }
        for RunFields { name, program, command, arguments, environment, folder } in &self.runs {
            let arguments = words("The arguments", arguments)?;
            let environment = variables(environment)?.into_iter().collect();
            let run = NamedRun {
                program: program.trim().into(),
                command: command.trim().into(),
                arguments,
                environment,
                folder: folder.trim().into(),
            };
            add(&mut manifest.run, "run", name, run)?;
        }
        match manifest.first_fault() {
            Some((_, problem, fix)) => {
                Err(Failure::new(Code::BadProjectFile, format!("Not yet right: {problem}."), fix))
            }
            None => Ok(manifest),
        }
    }
}

fn add<T>(table: &mut std::collections::BTreeMap<String, T>, kind: &str, name: &str, value: T) -> Result<()> {
    if name.trim().is_empty() || table.insert(name.trim().into(), value).is_some() {
        return Err(Failure::new(Code::BadProjectFile, format!("Each {kind} needs a name of its own."), ""));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn an_untouched_form_changes_nothing(flags in prop::collection::vec("[ -~é]{0,6}", 0..4)) {
            let manifest = Manifest { flags, sources: vec!["my src/*.cu".into()], ..Manifest::default() };
            prop_assert_eq!(ManifestForm::new(manifest.clone()).manifest(), Ok(manifest));
        }
    }
}
