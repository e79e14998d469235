//! Runs `lab` as on a machine that lacks the better ways to confine, or as an ordinary user.

use std::os::unix::fs::MetadataExt;
use std::process::{Command, Output};

use serde_json::Value;

/// The best way to confine that a machine has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Machine {
    Overlays,
    /// As in Docker, whose filter refuses namespaces.
    Landlock,
    Seccomp,
    /// A machine whose kernel has plain seccomp filters, and no supervisor for them.
    Old,
    /// As on a Mac: `lab` takes the portable path, and any use of what only Linux has is fatal.
    Portable,
}

impl Machine {
    pub fn run(self, command: &mut Command) -> Output {
        command.env(
            "LAB_PORTABLE",
            if self == Self::Portable { "1" } else { "0" },
        );
        #[cfg(target_os = "linux")]
        return self.run_behind_filter(command);
        #[cfg(not(target_os = "linux"))]
        command.output().unwrap()
    }

    #[cfg(target_os = "linux")]
    fn run_behind_filter(self, command: &mut Command) -> Output {
        use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};
        let (rules, refuse) = match self {
            Self::Portable => (linux_only_calls(), SeccompAction::KillProcess),
            _ => {
                let lacking = [
                    libc::SYS_unshare,
                    libc::SYS_landlock_create_ruleset,
                    libc::SYS_seccomp,
                ];
                let rules = lacking[..self as usize]
                    .iter()
                    .map(|call| (*call, Vec::new()));
                (rules.collect(), SeccompAction::Errno(libc::ENOSYS as u32))
            }
        };
        let processor = std::env::consts::ARCH.try_into().unwrap();
        let filter = SeccompFilter::new(rules, SeccompAction::Allow, refuse, processor).unwrap();
        // The filter binds only this thread, and what it starts.
        let run = || {
            seccompiler::apply_filter(&BpfProgram::try_from(filter).unwrap()).unwrap();
            command.output().unwrap()
        };
        std::thread::scope(|scope| scope.spawn(run).join().unwrap())
    }

    /// The JSON that a command prints, and its stderr.
    #[track_caller]
    pub fn report(self, command: &mut Command) -> (Value, String) {
        let output = self.run(command.arg("--format=json"));
        let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
        assert!(output.status.success(), "{self:?}: {stderr}");
        (serde_json::from_slice(&output.stdout).unwrap(), stderr)
    }
}

/// The system calls that macOS has no counterpart for, each with the arguments that make it so.
#[cfg(target_os = "linux")]
fn linux_only_calls() -> std::collections::BTreeMap<i64, Vec<seccompiler::SeccompRule>> {
    use seccompiler::{SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompRule};
    let calls = [
        libc::SYS_inotify_init1,
        libc::SYS_memfd_create,
        libc::SYS_mount,
        libc::SYS_process_vm_readv,
        libc::SYS_seccomp,
        libc::SYS_unshare,
    ];
    let mut rules = std::collections::BTreeMap::from(calls.map(|call| (call, Vec::new())));
    let options = [libc::PR_SET_CHILD_SUBREAPER, libc::PR_SET_SECCOMP].map(|option| {
        let first =
            SeccompCondition::new(0, SeccompCmpArgLen::Dword, SeccompCmpOp::Eq, option as u64);
        SeccompRule::new(vec![first.unwrap()]).unwrap()
    });
    rules.insert(libc::SYS_prctl, options.into());
    rules
}

/// Whether the tests are being run through the portable path, which lacks this mechanism. A test
/// of that mechanism then returns at once.
pub fn portable_path_lacks(mechanism: &str) -> bool {
    let is_portable = lab_process::is_portable();
    if is_portable {
        eprintln!("skipped, as the portable path has no {mechanism}");
    }
    is_portable
}

/// The command behind a program and its arguments, in the same folder and with the same variables.
pub fn wrapped(wrapper: &[&str], command: &Command) -> Command {
    let mut outer = Command::new(wrapper[0]);
    outer
        .args(&wrapper[1..])
        .arg(command.get_program())
        .args(command.get_args());
    outer.envs(
        command
            .get_envs()
            .filter_map(|(name, value)| Some((name, value?))),
    );
    outer.current_dir(command.get_current_dir().unwrap());
    outer
}

/// Under root, the command gets a user of its own who owns root's files and has no privilege.
pub fn as_ordinary_user(command: Command) -> Command {
    if std::fs::metadata("/proc/self").unwrap().uid() != 0 {
        return command;
    }
    wrapped(
        &["unshare", "--map-user=1234", "--map-group=1234"],
        &command,
    )
}
