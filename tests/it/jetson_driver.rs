//! A Jetson that lacks part of its driver, or keeps it from the account. Real tools see made-up device nodes.

use std::fs;
use std::os::unix::fs::{PermissionsExt, chown, symlink};

use crate::support::{Computer, OLD_CUDA, OLDEST_CUDA, Outcome, Sshd, fixture, toolkit};

/// Gives a server a Jetson's device nodes in place of this computer's GPU. Each exists once its folder `nodes` has it.
pub const NODE_MOUNTS: &str = "mkdir dev nodes && mount --rbind /dev dev && mount -t tmpfs none /dev
    for name in null zero random urandom tty ptmx pts shm fd stdin stdout stderr; do ln -s \"$PWD/dev/$name\" /dev; done
    for name in nvmap nvhost-gpu nvhost-dbg-gpu; do ln -s \"$PWD/nodes/$name\" /dev; done";
const RELEASE_MOUNTS: &str = "cp -a /etc etc && mount --bind etc /etc
    echo '# R36 (release), REVISION: 4.7, GCID: 42132812, BOARD: generic' >/etc/nv_tegra_release";
const ROOT: u32 = 0;
const VIDEO: u32 = 44;
const NOBODY: u32 = 65534;

/// Makes the toolkit's stub the server's libcuda, and returns the line for its profile.
pub fn provide_libcuda(sshd: &Sshd) -> String {
    fs::create_dir(sshd.path("lib")).unwrap();
    symlink(format!("{}/lib64/stubs/libcuda.so", toolkit(OLDEST_CUDA)), sshd.path("lib/libcuda.so.1")).unwrap();
    format!("export LD_LIBRARY_PATH={}", sshd.path("lib").display())
}

struct Jetson {
    computer: Computer,
    sshd: Sshd,
}

impl Jetson {
    /// The account is root without its right to open any file, and in no group.
    fn new() -> Self {
        let sshd = Sshd::start_with("", &format!("{NODE_MOUNTS}\n{RELEASE_MOUNTS}"));
        let computer = Computer::new();
        let prefix = "setpriv --bounding-set=-dac_override,-dac_read_search --regid=65534 --clear-groups";
        let options = ["--key", &sshd.client_key(), "--toolkit", &toolkit(OLD_CUDA), "--prefix", prefix];
        computer.add_target(&sshd, &sshd.address(), &options);
        Self { computer, sshd }
    }

    /// The node is closed to the account if it is given a group.
    fn add_node(&self, name: &str, group: Option<u32>) {
        let path = self.sshd.path("nodes").join(name);
        fs::write(&path, "").unwrap();
        chown(&path, group.map(|_| NOBODY), group).unwrap();
        fs::set_permissions(path, fs::Permissions::from_mode(0o660)).unwrap();
    }

    /// Run, Debug and the doctor each give this cause and this fix.
    #[track_caller]
    fn all_say(&self, cause: &str, fix: &str) {
        let program = fixture("stepping.cu");
        let findings = [
            self.computer.json(&["run", &program, "--config", "debug"]).found("launch-failed"),
            self.computer.debug(&[&program], &[]).found("host-only-debugging"),
            self.computer.json(&["doctor"]).expect(1).events("finding").remove(0),
        ];
        for finding in findings {
            let text = finding.to_string();
            assert!(text.contains(cause) && text.contains(fix) && !text.contains("Install the driver"), "{text}");
        }
    }

    fn check(&self) -> Outcome {
        self.computer.json(&["check", &self.computer.write("a.cpp", "int main() {}")])
    }
}

#[test]
fn what_keeps_a_program_from_a_jetsons_gpu_is_named() {
    if !Sshd::can_mount() {
        return;
    }
    let jetson = Jetson::new();
    let has_own_driver =
        Outcome::of(jetson.computer.program("/sbin/ldconfig").arg("-p")).stdout.contains("libcuda.so.1");
    if has_own_driver {
        assert!(std::env::var_os("CI").is_none(), "this test needs a computer with no NVIDIA driver");
        crate::support::skip("needs a computer with no NVIDIA driver");
        return;
    }
    jetson.add_node("nvmap", None);
    jetson.add_node("nvhost-gpu", None);
    jetson.all_say("libcuda.so.1, is not found", "nvidia-l4t-cuda");
    jetson.computer.write("p/a.cu", "#include <cuda.h>\nint main() { return cuInit(0); }");
    jetson.computer.write("p/kernelpad.toml", "libraries = ['cuda']");
    jetson.computer.json(&["run", "p"]).finding("library-not-found", "nvidia-l4t-cuda");

    jetson.sshd.set_profile(&provide_libcuda(&jetson.sshd));
    fs::remove_file(jetson.sshd.path("nodes/nvhost-gpu")).unwrap();
    jetson.all_say("no device node for its GPU", "dmesg");

    jetson.add_node("nvhost-gpu", Some(VIDEO));
    jetson.all_say("may not use /dev/nvhost-gpu", "usermod -a -G video");
}

#[test]
fn a_sanitizer_with_no_right_to_the_debug_device_does_not_blame_the_program() {
    if !Sshd::can_mount() {
        return;
    }
    let jetson = Jetson::new();
    // The real tool's help, and then what it reports on such a board.
    let script = format!(
        "[ \"$1\" != --help ] || exec {}/bin/cuda-memcheck --help\necho \"$4 CUDA-MEMCHECK\"\n\
         for call in cudaMalloc cudaMemcpy cudaLaunchKernel; do\n\
           echo \"$4 Program hit cudaErrorDevicesUnavailable (error 46) due to\" \\\n\
             '\"all CUDA-capable devices are busy or unavailable\"' \"on CUDA API call to $call.\"\n\
           echo \"$4\"\n\
         done\necho \"$4 ERROR SUMMARY: 3 errors\"",
        toolkit(OLDEST_CUDA)
    );
    jetson.computer.write_program("bin/cuda-memcheck", &script);
    let path = format!("PATH={}:$PATH", jetson.computer.path("bin").display());
    jetson.sshd.set_profile(&format!("{path}\n{}", provide_libcuda(&jetson.sshd)));
    jetson.add_node("nvhost-gpu", None);

    let unexplained = jetson.check().expect(125).finding("check-failed", "cudaErrorDevicesUnavailable");
    assert!(!unexplained.to_string().contains("/dev/"), "{unexplained}");
    jetson.add_node("nvhost-dbg-gpu", Some(ROOT));
    jetson.check().expect(125).finding("check-failed", "sudo chmod a+rw /dev/nvhost-dbg-gpu");
    jetson.add_node("nvhost-dbg-gpu", Some(VIDEO));
    jetson.check().expect(125).finding("check-failed", "may not use /dev/nvhost-dbg-gpu, of the group video");
}
