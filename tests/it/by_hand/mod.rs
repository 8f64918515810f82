//! Projects build and run as they do by hand: never the wrong program, and never a lost result.

mod above;
mod copy;
mod leftovers;
mod random;
mod results;
mod wrong_program;

use std::fs;
use std::path::PathBuf;

use crate::support::Computer;

/// Prints `VALUE`, which a header or a flag defines.
const PRINTS_VALUE: &str = "#include <stdio.h>\nint main() { printf(\"%d\\n\", VALUE); }\n";
const CALLS_V: &str = "#include <stdio.h>\nint v(void);\nint main() { printf(\"%d\\n\", v()); }\n";
const RUNS_SHELL: &str = "#include <stdlib.h>\nint main(int count, char **words) { return system(words[1]) != 0; }\n";
const SHELL_MAKEFILE: &str = "app: shell.c\n\tcc shell.c -o app\n";

impl Computer {
    /// Runs a command in the copy of the project `p`, whose program is [`RUNS_SHELL`].
    fn in_copy(&self, command: &str) -> String {
        self.json(&["run", "p", "--", command]).expect(0).texts("host_line").join("\n")
    }

    fn copy_folder(&self) -> PathBuf {
        self.in_copy("pwd").into()
    }

    /// The names and texts of all that Fetch offers for the project `p`.
    fn fetched(&self) -> Vec<(String, String)> {
        let files = self.json(&["fetch", "p", "--into", "fetched"]).expect(0).events("file");
        let text = |file: &serde_json::Value| fs::read(file["path"].as_str().map(|path| self.path(path)).unwrap());
        let named = |file: &serde_json::Value| {
            (file["name"].as_str().unwrap().into(), String::from_utf8_lossy(&text(file).unwrap()).trim().into())
        };
        files.iter().map(named).collect()
    }

    fn set_mode(&self, name: &str, mode: u32) {
        fs::set_permissions(self.path(name), std::os::unix::fs::PermissionsExt::from_mode(mode)).unwrap();
    }

    fn by_hand(&self, command: &str) -> String {
        crate::support::Outcome::of(self.program("sh").args(["-ec", command])).expect(0).stdout.trim().into()
    }
}

fn pairs(files: &[(&str, &str)]) -> Vec<(String, String)> {
    files.iter().map(|(name, text)| (name.to_string(), text.to_string())).collect()
}
