//! Compiles the library in `preload/`, which this crate carries inside it.

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=preload");
    let variable = |name| env::var_os(name).expect("cargo sets this variable");
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.args(["preload/lib.rs", "--crate-name=lab_preload"]);
    rustc.args(["--crate-type=cdylib", "--edition=2021"]);
    rustc.args(["-Copt-level=2", "-Cpanic=abort"]);
    rustc.arg("--target").arg(variable("TARGET"));
    if variable("CARGO_CFG_TARGET_OS") == "linux" {
        // With musl, the default is to link statically, which rules out a shared library.
        rustc.args(["-Ctarget-feature=-crt-static", "-Cstrip=debuginfo"]);
    }
    if let Some(linker) = env::var_os("RUSTC_LINKER") {
        let mut option = OsString::from("-Clinker=");
        option.push(linker);
        rustc.arg(option);
    }
    let library = Path::new(&variable("OUT_DIR")).join("preload");
    let status = rustc.arg("-o").arg(library).status();
    assert!(
        status.is_ok_and(|status| status.success()),
        "preload/lib.rs does not compile"
    );
}
