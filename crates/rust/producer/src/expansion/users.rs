//! The crates that are compiled with a proc macro, and which of them each test is built from.

use std::collections::{BTreeSet, HashMap};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use lab_producer::Error;

use crate::build::{Builder, Compiled, Test, TestTarget, doctests};
use crate::cargo::CompilerCall;

/// The calls of rustc that make the tests of an instrumented build.
pub(crate) struct Users {
    /// The crates that depend on a proc macro of the workspace, each after its dependencies.
    pub all: Vec<User>,
    /// The built files of the workspace's proc macros.
    pub macro_libraries: Vec<PathBuf>,
    /// How long cargo took to build the macros and all their users.
    pub build_time: Duration,
    /// The package and the output of each doctest whose call is known, whether it is a user or not.
    doctests: Vec<(Option<PathBuf>, PathBuf)>,
}

/// A crate that may expand a proc macro. Other crates are named by their position in [`Users`].
pub(crate) struct User {
    pub call: CompilerCall,
    /// The libraries that the crate links directly.
    pub links: Vec<usize>,
    /// The crates that cargo builds first although this one does not link them.
    pub awaits: Vec<usize>,
    /// Whether the crate's code may run during the build, as part of a build script or a macro.
    pub runs_while_building: bool,
}

impl Users {
    /// Finds the users in a build. It must be called while the copy is instrumented. `None` if the
    /// build holds no proc macro with measured code.
    pub fn of(builder: &Builder, compiled: &Compiled) -> Result<Option<Self>, Error> {
        let macros = Vec::from_iter(builder.macro_calls(&compiled.calls));
        if macros.is_empty() {
            return Ok(None);
        }
        let of_doctests = doctests::compiler_calls(builder)?;
        let place = |call: &CompilerCall| (call.package().map(PathBuf::from), call.output());
        let mut users = Self {
            doctests: of_doctests.iter().map(place).collect(),
            all: Vec::new(),
            macro_libraries: macros
                .iter()
                .filter_map(|call| call.macro_library())
                .collect(),
            build_time: compiled.time,
        };
        let macros = BTreeSet::from_iter(macros.iter().map(|call| call.output()));
        let mut positions = HashMap::new();
        let calls = compiled.calls.iter().cloned();
        for call in calls.chain(of_doctests) {
            let linked = Vec::from_iter(call.values("--extern").filter_map(linked_output));
            let links = Vec::from_iter(
                linked
                    .iter()
                    .filter_map(|path| positions.get(path).copied()),
            );
            if !links.is_empty() || linked.iter().any(|path| macros.contains(path)) {
                positions.insert(call.output(), users.all.len());
                users.all.push(User {
                    awaits: users.awaited_by(&call),
                    runs_while_building: false,
                    links,
                    call,
                });
            }
        }
        for index in 0..users.all.len() {
            let call = &users.all[index].call;
            let is_script = users.all[index].name().starts_with("build_script_");
            if is_script || call.macro_library().is_some() {
                for part in users.built_for(index) {
                    users.all[part].runs_while_building = true;
                }
            }
        }
        Ok(Some(users))
    }

    /// A crate and all users that must be built before it.
    pub fn built_for(&self, user: usize) -> BTreeSet<usize> {
        let (mut found, mut pending) = (BTreeSet::new(), vec![user]);
        while let Some(next) = pending.pop() {
            if found.insert(next) {
                pending.extend(self.all[next].links.iter().chain(&self.all[next].awaits));
            }
        }
        found
    }

    /// The crate that holds a test. `None` if that depends on no proc macro of the workspace.
    pub fn holding(&self, test: &Test) -> Option<usize> {
        let binary = &test.binary;
        if binary.target.kind == TestTarget::DOC {
            let mut calls = self.all.iter().map(|user| &user.call);
            return calls.position(|call| is_doctest(test, call.package(), &call.output()));
        }
        // Cargo gives an example a second name.
        let identity = |path: &Path| path.metadata().ok().map(|file| (file.dev(), file.ino()));
        let wanted = identity(&binary.path)?;
        let mut outputs = self.all.iter().map(|user| user.call.output());
        outputs.position(|output| identity(&output) == Some(wanted))
    }

    /// Fails if a test is a doctest whose call of rustc is not known, and so may be a user unseen.
    pub fn check_known(&self, test: &Test) -> Result<(), Error> {
        let mut known = self.doctests.iter();
        if test.binary.target.kind != TestTarget::DOC
            || known.any(|(package, output)| is_doctest(test, package.as_deref(), output))
        {
            return Ok(());
        }
        Err(Error::Unusable(format!(
            "rustdoc does not tell how it compiles {}, so lab cannot see which proc macros that \
                 expands; leave the doctests out with --tests",
            test.name
        )))
    }

    /// Cargo builds a package's programs before its integration tests, and all libraries before any
    /// doctest.
    fn awaited_by(&self, call: &CompilerCall) -> Vec<usize> {
        let is_integration_test = call.variable("CARGO_TARGET_TMPDIR").is_some();
        let is_awaited = |other: &CompilerCall| {
            if call.input.is_some() {
                other.variable("CARGO_PRIMARY_PACKAGE").is_some()
                    && other.input.is_none()
                    && !other.is_test()
                    && !other.has_crate_type("bin")
            } else {
                let name = other.variable("CARGO_BIN_NAME");
                let variable = name.map(|name| format!("CARGO_BIN_EXE_{}", name.display()));
                is_integration_test
                    && other.package() == call.package()
                    && !other.is_test()
                    && variable.is_some_and(|variable| call.variable(&variable).is_some())
            }
        };
        Vec::from_iter((0..self.all.len()).filter(|&other| is_awaited(&self.all[other].call)))
    }
}

impl User {
    /// Whether tests may link or start the crate. If not, it is a test binary or a doctest.
    pub fn is_product(&self) -> bool {
        !self.call.is_test() && self.call.input.is_none()
    }

    /// What messages call the crate.
    pub fn name(&self) -> &str {
        self.call
            .values("--crate-name")
            .next()
            .unwrap_or("a doctest")
    }
}

/// Whether a test is the doctest of this package that rustdoc would compile to `output`.
fn is_doctest(test: &Test, package: Option<&Path>, output: &Path) -> bool {
    let folder = test
        .cases
        .first()
        .and_then(|name| doctests::folder_name(name));
    test.binary.launch.get("CARGO_MANIFEST_DIR").map(Path::new) == package
        && folder.is_some_and(|folder| output.with_file_name("").ends_with(folder))
}

/// The [`CompilerCall::output`] of the library that a value of `--extern` names.
pub(super) fn linked_output(value: &str) -> Option<PathBuf> {
    let file = Path::new(value.split_once('=')?.1);
    Some(file.with_file_name(file.file_stem()?.to_str()?.strip_prefix("lib")?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_linked_library_is_named_without_its_prefix_and_its_extension() {
        let output = linked_output("priv:a=/deps/liba-1.rmeta");
        assert_eq!(output, Some("/deps/a-1".into()));
        assert_eq!(linked_output("proc_macro"), None);
    }
}
