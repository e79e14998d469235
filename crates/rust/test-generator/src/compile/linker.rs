//! Compiles a generated program against the subject's library, with rustc and no manifest.

use std::collections::BTreeSet;
use std::iter::successors;
use std::path::{Path, PathBuf};

use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel, DiagnosticSpan};
use cargo_metadata::{Artifact, Package};
use lab_producer::{Error, files, last_lines};
use lab_rust_producer::{Builder, Compilation};
use tracing::debug;

use crate::calls::call::driver;

/// Compiles programs against one build of the subject's library.
pub struct Linker<'a> {
    builder: &'a Builder<'a>,
    options: Vec<String>,
}

#[derive(Clone, Copy)]
pub enum Product<'a> {
    Check,
    Driver,
    /// A test binary, in this edition and with these features.
    Tests(&'a str, &'a [String]),
}

/// Finds the package whose functions are called. Exactly one measured package must have a library.
pub fn package<'a>(builder: &'a Builder) -> Result<&'a Package, Error> {
    let is_library = |target: &cargo_metadata::Target| target.is_lib() || target.is_rlib();
    let measured = builder.members.iter().filter(|member| member.is_measured);
    let libraries = measured
        .map(|member| &member.package)
        .filter(|package| package.targets.iter().any(is_library));
    match Vec::from_iter(libraries)[..] {
        [only] => Ok(only),
        [] => Err(Error::Unusable(
            "it has no library that tests can link; move its logic to src/lib.rs, and if it has a \
             crate-type, add \"rlib\" to that"
                .into(),
        )),
        ref many => Err(Error::Input(format!(
            "tests are written for one package at a time; name one of {} with --package",
            Vec::from_iter(many.iter().map(|package| package.name.as_str())).join(", ")
        ))),
    }
}

impl<'a> Linker<'a> {
    pub fn new(builder: &'a Builder<'a>, built: &[Artifact]) -> Result<Self, Error> {
        let id = &package(builder)?.id;
        // A build script may use it too, and that build comes first.
        let library = built.iter().rfind(|artifact| artifact.package_id == *id);
        let all = builder.cargo.compilations();
        let compilation = library.and_then(|library| Compilation::of_artifact(library, &all).pop());
        let compilation =
            compilation.ok_or_else(|| Error::Build("cargo built no library".into()))?;
        let options = compilation.options_for_user();
        let linker = Self { builder, options };
        // Otherwise each call would be withdrawn as if it alone did not compile.
        let source = format!("extern crate {}; fn main() {{}}", compilation.crate_name);
        if linker.compile("link", &source, Product::Check)?.is_err() {
            let message = "no program compiles against the library that cargo has built";
            return Err(Error::Instrumentation(message.into()));
        }
        Ok(linker)
    }

    /// Compiles a program. Returns its path, or the numbers of the source's lines that have errors.
    pub fn compile(
        &self,
        name: &str,
        source: &str,
        product: Product,
    ) -> Result<Result<PathBuf, BTreeSet<usize>>, Error> {
        let cargo = &self.builder.cargo;
        let program = cargo.scratch.join("generation").join(name);
        let file = program.with_extension("rs");
        files::write(&file, source)?;
        let mut command = cargo.toolchain.compiler();
        command.args(["--error-format=json", "--cap-lints=allow", "-o"]);
        command.args([&program, &file]);
        match product {
            Product::Check => command.args(["--edition=2021", "--emit=metadata"]),
            Product::Driver => command.arg("--edition=2021"),
            Product::Tests(edition, features) => {
                let cfg = |feature| format!("--cfg=feature={feature:?}");
                command.args(["--test", "--edition", edition]);
                command.args(features.iter().map(cfg))
            }
        };
        command.args(&self.options);
        command.arg(cargo.runtime.search_option());
        command.args(cargo.runtime.extern_options(""));
        command.current_dir(&self.builder.workspace);
        debug!(file = %file.display(), "compiling a generated program");
        let output = cargo.toolchain.run(&mut command)?;
        if output.status.success() {
            return Ok(Ok(program));
        }
        let messages = output.stderr.split(|byte| *byte == b'\n');
        let messages = messages.flat_map(serde_json::from_slice::<Diagnostic>);
        let mut errors = Vec::from_iter(messages);
        errors.retain(|message| message.level == DiagnosticLevel::Error);
        let lines = BTreeSet::from_iter(errors.iter().filter_map(|error| line_in(&file, error)));
        if lines.is_empty() {
            let report = errors.first().and_then(|error| error.rendered.as_ref());
            let report = report.map_or(&output.stderr[..], String::as_bytes);
            return Err(Error::Build(last_lines(report)));
        }
        Ok(Err(lines))
    }

    /// Compiles the program that makes the generated calls, setting each of their `bodies` that has
    /// an error to `None`.
    pub fn compile_and_withdraw(
        &self,
        name: &str,
        product: Product,
        bodies: &mut [Option<String>],
        excluded: &[u32],
    ) -> Result<PathBuf, Error> {
        loop {
            let lines = match self.compile(name, &driver(bodies, excluded), product)? {
                Ok(program) => return Ok(program),
                Err(lines) => lines,
            };
            let withdraw = |line: usize| bodies.get_mut(line.checked_sub(2)?)?.take();
            let withdrawn = lines.into_iter().filter_map(withdraw).count();
            debug!(name, withdrawn, "withdrew calls that do not compile");
            if withdrawn == 0 {
                let message = "the driver of its calls does not compile";
                return Err(Error::Instrumentation(message.into()));
            }
        }
    }
}

/// Finds the line of `file` that an error points at, also through the expansion of a macro.
fn line_in(file: &Path, error: &Diagnostic) -> Option<usize> {
    let primary = error.spans.iter().filter(|span| span.is_primary);
    let callers = |span| {
        successors(Some(span), |span: &&DiagnosticSpan| {
            Some(&span.expansion.as_ref()?.span)
        })
    };
    let mut spans = primary.flat_map(callers);
    let own = spans.find(|span| Path::new(&span.file_name) == file)?;
    Some(own.line_start)
}
