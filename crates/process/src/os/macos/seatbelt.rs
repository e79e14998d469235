//! Has `sandbox-exec` enforce a policy.

use std::ffi::OsString;
use std::io;
use std::os::fd::OwnedFd;
use std::process::Command;

use crate::policy::{HARMLESS_DEVICES, Policy};
use crate::program::Program;

/// Of two rules that apply to a call, the later one counts.
const DENY_WRITES: &str = r#"(version 1)
(allow default)
(deny file-write*)
(allow file-write* (regex #"^/dev/ttys[0-9]+$") (subpath "/dev/fd"))
"#;
const DENY_SIGNALS: &str = "(deny signal)\n(allow signal (target same-sandbox))\n";

/// Makes a command that runs the program where the kernel denies what the policy does not allow.
/// The program may open its outputs anew, as all of `/dev/fd`.
pub(crate) fn confine(
    program: Program,
    policy: &Policy,
    _outputs: &[OwnedFd],
) -> io::Result<Command> {
    let mut words = vec![OsString::from("/usr/bin/sandbox-exec")];
    let mut profile = String::from(DENY_WRITES);
    for device in HARMLESS_DEVICES {
        profile += &format!("(allow file-write* (literal \"{device}\"))\n");
    }
    // As a parameter, a path needs no quoting.
    for (number, (root, _)) in policy.roots().into_iter().enumerate() {
        profile += &format!("(allow file-write* (subpath (param \"ROOT_{number}\")))\n");
        let mut parameter = OsString::from(format!("-DROOT_{number}="));
        parameter.push(root);
        words.push(parameter);
    }
    if !policy.signals {
        profile += DENY_SIGNALS;
    }
    words.extend(["-p", &profile, "--", "/usr/bin/env"].map(OsString::from));
    // The system takes these variables from its own programs, so `env` sets them again.
    for (name, value) in &program.environment {
        if name.as_encoded_bytes().starts_with(b"DYLD_") {
            words.push([name.as_os_str(), value].join("=".as_ref()));
        }
    }
    if program.path.as_encoded_bytes().contains(&b'=') {
        let reason =
            "macOS cannot confine a program with `=` in its path; move it, or set LAB_CACHE";
        return Err(io::Error::other(reason));
    }
    words.push(program.path);
    words.extend(program.arguments);
    let wrapped = Program {
        path: words.remove(0),
        arguments: words,
        ..program
    };
    Ok(wrapped.into_command())
}
