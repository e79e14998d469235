//! Compiles a program of ours against the subject's library, with no manifest in between.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel};
use cargo_metadata::{Artifact, Package};
use lab_producer::last_lines;

use lab_producer::{Error, files};
use lab_rust_producer::Builder;
use lab_rust_producer::Compilation;

/// A library that cargo has built.
pub(crate) struct Linker<'a> {
    project: &'a Builder<'a>,
    /// The options with which rustc can use it.
    options: Vec<String>,
}

/// What a program is compiled for.
#[derive(Clone, Copy)]
pub(crate) enum Product<'a> {
    /// Only its errors.
    Check,
    Driver,
    /// In this edition, with these features.
    Tests(&'a str, &'a [String]),
}

/// The one package whose functions are called.
pub(crate) fn package<'a>(project: &'a Builder) -> Result<&'a Package, Error> {
    let is_library = |it: &cargo_metadata::Target| it.is_lib() || it.is_rlib();
    let measured = project.members.iter().filter(|it| it.is_measured);
    let libraries = measured
        .map(|it| &it.package)
        .filter(|it| it.targets.iter().any(is_library));
    match Vec::from_iter(libraries)[..] {
        [only] => Ok(only),
        [] => Err(Error::Unusable(
            "it has no library that tests can link; move its logic to src/lib.rs, and if it has a \
             crate-type, add \"rlib\" to that"
                .into(),
        )),
        ref many => Err(Error::Input(format!(
            "tests are written for one package at a time; name one of {} with --package",
            Vec::from_iter(many.iter().map(|it| it.name.as_str())).join(", ")
        ))),
    }
}

impl<'a> Linker<'a> {
    pub fn new(project: &'a Builder<'a>, built: &[Artifact]) -> Result<Self, Error> {
        let id = &package(project)?.id;
        // A build script may use it too, and that build comes first.
        let library = built.iter().rfind(|artifact| artifact.package_id == *id);
        let all = project.cargo.compilations();
        let compilation = library.and_then(|library| Compilation::of_artifact(library, &all).pop());
        let compilation =
            compilation.ok_or_else(|| Error::Build("cargo built no library".into()))?;
        let options = compilation.options_for_user();
        let linker = Self { project, options };
        // Otherwise each call would be withdrawn as if it alone did not compile.
        let source = format!("extern crate {}; fn main() {{}}", compilation.crate_name);
        if linker.compile("link", &source, Product::Check)?.is_err() {
            let message = "no program compiles against the library that cargo has built";
            return Err(Error::Instrumentation(message.into()));
        }
        Ok(linker)
    }

    /// The program, or the lines that have errors.
    pub fn compile(
        &self,
        name: &str,
        source: &str,
        product: Product,
    ) -> Result<Result<PathBuf, BTreeSet<usize>>, Error> {
        let cargo = &self.project.cargo;
        let program = cargo.scratch.join("generation").join(name);
        let file = program.with_extension("rs");
        files::write(&file, source)?;
        let mut command = cargo.toolchain.compiler();
        command.args(["--error-format=json", "--cap-lints=allow", "-o"]);
        command.args([&program, &file]);
        match product {
            Product::Check => command.args(["--edition=2021", "--emit=metadata"]),
            Product::Driver => command.arg("--edition=2021"),
            Product::Tests(edition, features) => (command.args(["--test", "--edition", edition]))
                .args(features.iter().map(|it| format!("--cfg=feature={it:?}"))),
        };
        command.args(&self.options);
        command.arg(cargo.runtime.search_option());
        command.args(cargo.runtime.extern_options(""));
        let output = cargo
            .toolchain
            .run(command.current_dir(&self.project.workspace))?;
        if output.status.success() {
            return Ok(Ok(program));
        }
        let messages = output.stderr.split(|it| *it == b'\n');
        let messages = messages.flat_map(serde_json::from_slice::<Diagnostic>);
        let errors = Vec::from_iter(messages.filter(|it| it.level == DiagnosticLevel::Error));
        let lines = BTreeSet::from_iter(errors.iter().filter_map(|it| line_in(&file, it)));
        match lines.is_empty() {
            true => Err(Error::Build(
                match errors.first().and_then(|it| it.rendered.as_ref()) {
                    Some(report) => last_lines(report.as_bytes()),
                    None => last_lines(&output.stderr),
                },
            )),
            false => Ok(Err(lines)),
        }
    }

    /// Compiles a driver, and withdraws each body that has an error.
    pub fn settle(
        &self,
        (name, product): (&str, Product),
        bodies: &mut [Option<String>],
        excluded: &[u32],
    ) -> Result<PathBuf, Error> {
        loop {
            let lines =
                match self.compile(name, &crate::calls::driver(bodies, excluded), product)? {
                    Ok(program) => return Ok(program),
                    Err(lines) => lines,
                };
            let mut withdraw = |line: &&usize| bodies.get_mut(line.checked_sub(2)?)?.take();
            if lines.iter().filter(|it| withdraw(it).is_some()).count() == 0 {
                return Err(Error::Instrumentation(
                    "the driver of its calls does not compile".into(),
                ));
            }
        }
    }
}

fn line_in(file: &Path, error: &Diagnostic) -> Option<usize> {
    let primary = error.spans.iter().filter(|it| it.is_primary);
    let mut spans = primary
        .flat_map(|it| std::iter::successors(Some(it), |it| Some(&it.expansion.as_ref()?.span)));
    spans
        .find(|it| Path::new(&it.file_name) == file)
        .map(|it| it.line_start)
}
