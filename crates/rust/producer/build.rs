//! Compiles the runtime that runs mutants, for `src/cargo/compiler/precompiled.rs` to carry.

#[path = "src/cargo/compiler/runtime_options.rs"]
mod runtime_options;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs, io};

use runtime_options::{Crate, REWINDER, REWINDER_OPTIONS, RUNTIME, RUNTIME_OPTIONS, SOURCE_FOLDER};

fn main() -> io::Result<()> {
    // Cargo also runs this again once the runtime's sources, a dependency, have changed.
    println!("cargo::rerun-if-changed=build.rs");
    let variable = |name| env::var_os(name).expect("cargo sets this variable");
    let (rustc, host) = (variable("RUSTC"), variable("HOST"));
    let folder = PathBuf::from(variable("OUT_DIR"));
    for (name, text) in lab_runtime::sources() {
        let path = folder.join(SOURCE_FOLDER).join(name);
        fs::create_dir_all(path.with_file_name(""))?;
        fs::write(path, text)?;
    }
    let compiles = |part: Crate, options: &[&str]| {
        let mut command = Command::new(&rustc);
        runtime_options::add_arguments(&mut command, part, &host.to_string_lossy(), &folder);
        // The folder in which lab was built means nothing where it runs.
        let mut remapping = OsString::from("--remap-path-prefix=");
        remapping.extend([folder.as_os_str(), "=lab-runtime".as_ref()]);
        let output = command.args(options).arg(remapping).output();
        output.is_ok_and(|output| output.status.success())
    };
    let mut forms = REWINDER_OPTIONS.into_iter();
    let mut description = Vec::new();
    if compiles(RUNTIME, RUNTIME_OPTIONS) && forms.any(|options| compiles(REWINDER, options)) {
        description = Command::new(&rustc).arg("-vV").output()?.stdout;
    } else {
        // Lab then compiles the runtime for each toolchain, and tells the user what is lost.
        for part in [RUNTIME, REWINDER] {
            fs::write(folder.join(runtime_options::library(part)), "")?;
        }
    }
    fs::write(folder.join("description"), description)
}
