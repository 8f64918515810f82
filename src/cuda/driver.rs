//! What keeps an account from the GPU, read from the lines that `driver.sh` prints.

use super::machine::values;

/// For a Jetson whose loader finds no libcuda. A desktop's driver package would break the board.
pub const RESTORE_JETSON_LIBRARY: &str = "On a Jetson it comes with L4T, not with a driver package: run \
    `sudo apt install --reinstall nvidia-l4t-cuda`, or flash the board again. A container needs --runtime nvidia.";

/// Something that was seen on the target, and what to do about it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Problem {
    /// Follows "because".
    pub cause: String,
    pub fix: String,
}

pub struct Driver<'a> {
    lines: &'a [String],
}

fn is_for_debugging(node: &str) -> bool {
    node.contains("dbg")
}

impl<'a> Driver<'a> {
    pub fn new(lines: &'a [String]) -> Self {
        Self { lines }
    }

    /// The device nodes, for running or for debugging, that this account may use.
    pub fn open_nodes(&self, for_debugging: bool) -> Vec<&'a str> {
        values(self.lines, "node").filter(|node| is_for_debugging(node) == for_debugging).collect()
    }

    /// The first device node, for running or for debugging, that is closed to this account.
    pub fn denied(&self, for_debugging: bool) -> Option<Problem> {
        let mut nodes = values(self.lines, "denied").filter_map(|line| line.split_once(' '));
        let (node, group) = nodes.find(|(node, _)| is_for_debugging(node) == for_debugging)?;
        let fix = if group == "root" {
            format!("Set the target to use sudo, or open it to all until the next boot: `sudo chmod a+rw {node}`.")
        } else {
            format!("Run `sudo usermod -a -G {group} $USER` on the target, then test the connection to log in afresh.")
        };
        Some(Problem { cause: format!("this account may not use {node}, of the group {group}"), fix })
    }

    /// Whether the GPU has a device node, whoever may use it.
    pub fn has_gpu_node(&self) -> bool {
        let mut nodes = ["node", "denied", "other-node"].into_iter().flat_map(|key| values(self.lines, key));
        // A Jetson has its memory manager, nvmap, even when the GPU's driver has not started.
        nodes.any(|node| !node.starts_with("/dev/nvmap"))
    }

    /// The part of its driver that a Jetson lacks, if any.
    pub fn missing_on_jetson(&self) -> Option<Problem> {
        // Without this line the script did not finish, so a missing line proves nothing.
        values(self.lines, "driver-described").next()?;
        let has_library = values(self.lines, "libcuda").next() != Some("missing");
        let (cause, fix) = match (has_library, self.has_gpu_node()) {
            (true, true) => return None,
            (true, false) => (
                "the board has no device node for its GPU",
                "See what `sudo dmesg | grep -i gpu` says. A kernel that is not L4T's lacks the GPU's driver; flashing \
                 the board restores it. A container needs --runtime nvidia."
                    .into(),
            ),
            (false, true) => ("the driver's library, libcuda.so.1, is not found", self.library_fix()),
            (false, false) => {
                ("the board has no device node for its GPU, and libcuda.so.1 is not found", self.library_fix())
            }
        };
        Some(Problem { cause: cause.into(), fix })
    }

    fn library_fix(&self) -> String {
        match values(self.lines, "libcuda-folder").next() {
            Some(folder) => format!(
                "The library is in {folder}, where the loader does not look. Name that folder in a file in \
                 /etc/ld.so.conf.d and run `sudo ldconfig`, or add it to LD_LIBRARY_PATH in the target's environment."
            ),
            None => RESTORE_JETSON_LIBRARY.into(),
        }
    }

    /// Why no CUDA program can run, if that can be seen.
    pub fn problem(&self, is_jetson: bool, is_root: bool) -> Option<Problem> {
        let missing = if is_jetson { self.missing_on_jetson() } else { None };
        let denied = if is_root { None } else { self.denied(false) };
        missing.or(denied)
    }
}

/// Whether an error says that CUDA could not reach a GPU at all, in the runtime's spelling or the driver's.
pub fn means_no_gpu(error: &str) -> bool {
    let plain = error.to_lowercase().replace('_', "");
    let names = [
        "insufficientdriver",
        "stublibrary",
        "nodevice",
        "devicesunavailable",
        "deviceunavailable",
        "initializationerror",
        "unknown",
    ];
    plain.strip_prefix("cudaerror").is_some_and(|name| names.contains(&name))
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn problem(facts: &str, is_jetson: bool, is_root: bool) -> String {
        let lines: Vec<_> = facts.lines().chain(["driver-described yes"]).map(str::to_owned).collect();
        let problem = Driver::new(&lines).problem(is_jetson, is_root);
        problem.map(|Problem { cause, fix }| format!("{cause} {fix}")).unwrap_or_default()
    }

    #[test]
    fn what_a_jetson_lacks_is_named() {
        for (facts, expected) in [
            ("node /dev/nvmap", "dmesg"),
            ("node /dev/nvhost-gpu\nlibcuda missing", "nvidia-l4t-cuda"),
            ("node /dev/nvhost-gpu\nlibcuda missing\nlibcuda-folder /usr/lib/a/tegra", "is in /usr/lib/a/tegra"),
            ("libcuda missing", "no device node for its GPU, and libcuda.so.1"),
            ("denied /dev/nvhost-gpu video", "usermod -a -G video"),
        ] {
            assert!(problem(facts, true, false).contains(expected), "{facts}");
        }
    }

    #[test]
    fn nothing_is_blamed_that_was_not_seen() {
        assert_eq!(problem("node /dev/nvhost-gpu\ndenied /dev/nvhost-dbg-gpu root", true, false), "");
        assert_eq!(problem("denied /dev/nvhost-gpu video", true, true), "");
        assert_eq!(problem("libcuda missing", false, false), "");
        assert_eq!(problem("other-node /dev/nvgpu/igpu1", true, false), "");
        // The target did not answer.
        assert_eq!(Driver::new(&[]).problem(true, false), None);
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn a_denied_node_is_named_among_any_other_lines(
            noise in "((node|libcuda) \\PC{0,9}\n){0,4}",
            group in "[a-z]{1,8}",
        ) {
            let said = problem(&format!("{noise}denied /dev/nvidiactl {group}"), false, false);
            let expected = format!("/dev/nvidiactl, of the group {group} ");
            prop_assert!(said.contains(&expected));
        }
    }
}
