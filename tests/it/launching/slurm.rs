//! A real Slurm of one node, in a network of its own that only has loopback.

use std::process::{Child, Command};

use super::{SHELL, linger, live, set};
use crate::support::{Computer, NEW_CUDA, Outcome, Sshd, wait_for_state, wait_until};

pub const ONE_GPU: &str = "slurm = { partition = 'gpu', gpus = '1', time = '5', options = ['--comment=a b'] }";

pub struct Cluster {
    pub computer: Computer,
    _sshd: Sshd,
    /// Its end is that of every process in the cluster.
    daemons: Child,
}

impl Cluster {
    pub fn start() -> Self {
        let (computer, sshd) = Computer::with_target(NEW_CUDA);
        let at = computer.path("slurm").display().to_string();
        let config = format!(
            "ClusterName=test\nSlurmctldHost=localhost(127.0.0.1)\nSlurmUser=root\nAuthInfo=socket={at}/munge\n\
             StateSaveLocation={at}/state\nSlurmdSpoolDir={at}/spool\n\
             SlurmctldPidFile={at}/ctld.pid\nSlurmdPidFile={at}/d.pid\n\
             SlurmctldLogFile={at}/ctld.log\nSlurmdLogFile={at}/d.log\n\
             ProctrackType=proctrack/linuxproc\nTaskPlugin=task/none\nMpiDefault=none\nMailProg=/bin/true\n\
             SelectType=select/cons_tres\nSlurmdParameters=config_overrides\nGresTypes=gpu\n\
             SchedulerParameters=sched_interval=1\nReturnToService=2\n\
             NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 Gres=gpu:1\n\
             PartitionName=gpu Nodes=localhost State=UP\n"
        );
        computer.write_all("slurm", &[("slurm.conf", &config), ("gres.conf", "Name=gpu File=/dev/null\n")]);
        // The second address makes the C library believe that there is a network.
        let serve = format!(
            "hostname localhost; ip link set lo up; ip address add 127.0.0.2/8 dev lo; cd {at}; mkdir state spool
            (umask 077; head -c 128 /dev/urandom >key)
            munged --force --socket={at}/munge --key-file=key --pid-file={at}/m.pid --log-file={at}/m.log \
              --seed-file={at}/seed
            export SLURM_CONF={at}/slurm.conf; slurmctld; slurmd; true >up; sleep 900 & wait"
        );
        let private = ["--net", "--uts", "--pid", "--mount-proc", "--fork", "--kill-child", "sh", "-ec", &serve];
        let daemons = Command::new("unshare").args(private).spawn().unwrap();
        for name in ["srun", "squeue", "scancel", "scontrol", "sinfo"] {
            let enter = format!("SLURM_CONF={at}/slurm.conf exec nsenter -t {} --net --uts", daemons.id());
            computer.write_program(&format!("bin/{name}"), &format!("{enter} /usr/bin/{name} \"$@\""));
        }
        sshd.set_profile(&format!("export OWN=mine PATH={}:$PATH", computer.path("bin").display()));
        let mut cluster = Self { computer, _sshd: sshd, daemons };
        wait_until("Slurm starts", || {
            assert_eq!(cluster.daemons.try_wait().unwrap(), None, "Slurm's daemons did not start");
            cluster.computer.path("slurm/up").exists()
        });
        wait_for_state("the node is free", || cluster.ask("sinfo", &["-h", "-o", "%T"]), |state| state == "idle");
        cluster.computer.edit_target(&["--arch", "sm_75"]);
        cluster.computer.write("a.cpp", SHELL);
        set(&cluster.computer, ONE_GPU);
        cluster
    }

    pub fn ask(&self, program: &str, arguments: &[&str]) -> String {
        Outcome::of(Command::new(self.computer.path("bin").join(program)).args(arguments)).stdout.trim().into()
    }

    #[track_caller]
    pub fn wait_for_jobs(&self, states: &str) {
        let look = || self.ask("squeue", &["-h", "-o", "%T"]);
        wait_for_state(&format!("the jobs are [{states}]"), look, |now| now == states);
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.daemons.kill().ok();
        self.daemons.wait().ok();
    }
}

#[test]
fn programs_run_and_are_debugged_as_jobs() {
    if !Sshd::can_mount() {
        return;
    }
    let cluster = Cluster::start();
    let computer = &cluster.computer;
    let show = "echo $OWN $CUDA_VISIBLE_DEVICES $(/usr/bin/squeue -h -j $SLURM_JOB_ID -o '%P %l %k'); exit 3";
    assert_eq!(computer.json(&["run", "a.cpp", "--", show]).expect(3).texts("host_line"), ["mine 0 gpu 5:00 a b"]);
    let bytes: Vec<u8> = (0..300_000_u32).map(|index| (index % 256) as u8).collect();
    let input = std::fs::File::open(computer.write("input", &bytes)).unwrap();
    assert!(Outcome::of(computer.command(&["run", "a.cpp", "--", "cat"]).stdin(input)).expect(0).bytes == bytes);
    let session = computer.debug(&["a.cpp", "--", "exit 4"], &["gdb show environment SLURM_JOB_PARTITION", "continue"]);
    assert!(session.expect(4).stdout.contains("SLURM_JOB_PARTITION = gpu"));

    for (settings, words) in
        [("partition = 'absent'", "nvalid partition"), ("partition = 'gpu', gpus = '9'", "not available")]
    {
        set(computer, &format!("slurm = {{ {settings} }}"));
        computer.json(&["run", "a.cpp"]).expect(125).finding("slurm-refused", words);
        computer.json(&["run", "a.cpp", "--detach"]).expect(125).finding("slurm-refused", words);
    }
    cluster.wait_for_jobs("");
}

#[test]
fn waiting_is_shown_and_stop_cancels_the_job() {
    if !Sshd::can_mount() {
        return;
    }
    let cluster = Cluster::start();
    let computer = &cluster.computer;
    let (holder, _) = linger(computer);
    let waiting = |arguments: &[&str]| {
        let mut run = live(computer, &[&["run", "a.cpp"], arguments].concat());
        let job = run.wait_for("Slurm job ");
        run.wait_for("since the nodes are busy (Resources)");
        assert_eq!(cluster.ask("squeue", &["-h", "-t", "PD", "-o", "%i"]), job);
        run
    };
    for signal in ["INT", "KILL"] {
        waiting(&[]).signal(signal);
        cluster.wait_for_jobs("RUNNING");
    }
    computer.json(&["run", "a.cpp", "--detach"]).unremarkable();
    assert_eq!(computer.json(&["run", "a.cpp", "--stop"]).expect(0).event("exit")["stopped"], true);
    cluster.wait_for_jobs("RUNNING");

    computer.json(&["run", "a.cpp", "--detach", "--", "echo at last"]).unremarkable();
    computer.json(&["clean", "a.cpp"]).unremarkable();
    let follower = waiting(&["--attach"]);
    holder.signal("INT");
    holder.finish().expect(130);
    assert_eq!(follower.finish().expect(0).texts("host_line"), ["at last"]);
    cluster.wait_for_jobs("");
}

#[test]
fn the_time_limit_is_explained() {
    if !Sshd::can_mount() {
        return;
    }
    let cluster = Cluster::start();
    let mut run = live(&cluster.computer, &["run", "a.cpp", "--", "echo job $SLURM_JOB_ID; sleep 600"]);
    cluster.ask("scontrol", &["update", &format!("JobId={}", run.wait_for("\"job ")), "EndTime=now+1"]);
    run.finish().expect(125).finding("slurm-time-limit", "longer time");
}

#[test]
fn a_login_node_without_a_gpu_asks_for_the_architecture() {
    let (computer, sshd) = Computer::with_target(NEW_CUDA);
    computer.write_program("bin/nvidia-smi", "exit 9");
    sshd.set_profile(&format!("PATH={}:$PATH", computer.path("bin").display()));
    set(&computer, ONE_GPU);
    computer.json(&["target", "test", "box"]).expect(0).finding("architecture-unknown", "target edit box --arch");
}
