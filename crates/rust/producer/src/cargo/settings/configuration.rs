//! Cargo's configuration: its files, the paths that they name, and its environment variables.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use lab_producer::files;
use toml::{Table, Value};

/// The tables of `.cargo/config.toml` that cannot change what is built. The digest leaves them out,
/// as they tend to differ between machines.
const IRRELEVANT_TABLES: [&str; 14] = [
    "alias",
    "cache",
    "cargo-new",
    "credential-alias",
    "doc",
    "future-incompat-report",
    "http",
    "include",
    "install",
    "net",
    "registries",
    "registry",
    "source",
    "term",
];
/// Keys of `[build]` that cannot change what is built, or that we override.
const IRRELEVANT_BUILD_KEYS: [&str; 5] =
    ["build-dir", "incremental", "jobs", "target-dir", "warnings"];

/// The prefixes of the environment variables that can change a build, or how libtest runs.
const BUILD_VARIABLES: [&str; 18] = [
    "CARGO_BUILD_",
    "CARGO_CFG_",
    "CARGO_ENCODED_",
    "CARGO_ENV_",
    "CARGO_FEATURE_",
    "CARGO_HOST_",
    "CARGO_PATCH_",
    "CARGO_PROFILE_",
    "CARGO_RESOLVER_",
    "CARGO_SOURCE_",
    "CARGO_TARGET_",
    "CARGO_UNSTABLE_",
    "RUSTC",
    "RUSTDOC",
    "RUSTFLAGS",
    "RUST_MIN_STACK",
    "RUST_TARGET_PATH",
    "RUST_TEST_THREADS",
];
/// Variables that start like [`BUILD_VARIABLES`], but only say where or how fast to build.
const IRRELEVANT_VARIABLES: [&str; 6] = [
    "CARGO_BUILD_BUILD_DIR",
    "CARGO_BUILD_INCREMENTAL",
    "CARGO_BUILD_JOBS",
    "CARGO_BUILD_TARGET_DIR",
    "CARGO_TARGET_DIR",
    "CARGO_TARGET_TMPDIR",
];

/// The `.cargo/config.toml` files that apply in one folder.
pub(crate) struct Configuration {
    /// The folder in which cargo is run.
    folder: PathBuf,
    /// The configuration files, with the one that takes precedence first.
    files: Vec<ConfigFile>,
}

struct ConfigFile {
    path: PathBuf,
    /// The folder from which relative paths in the file start.
    root: PathBuf,
    table: Table,
}

/// An environment variable that the `[env]` table of cargo's configuration sets.
#[derive(Clone)]
pub struct Variable {
    /// The name of the variable.
    pub name: String,
    /// The value of the variable, with a relative path made absolute.
    pub value: String,
    /// Whether the value was given as a path relative to [`Self::root`].
    pub is_path: bool,
    /// Whether this `[env]` entry overrides an environment variable that is already set.
    pub is_forced: bool,
    /// The folder that holds the `.cargo` whose configuration sets this environment variable.
    pub root: PathBuf,
}

impl Configuration {
    /// The configuration that cargo reads in a folder.
    pub fn of(folder: &Path) -> Self {
        let paths = files_in(folder.ancestors());
        let read = |path: &PathBuf| ConfigFile {
            path: path.clone(),
            root: path.ancestors().nth(2).unwrap_or(Path::new("/")).into(),
            // Cargo reports a file that cannot be read, and its repair changes the table.
            table: files::read_toml(path)
                .unwrap_or_else(|_| Table::from_iter([("is-invalid".into(), true.into())])),
        };
        Self {
            folder: folder.into(),
            files: paths.iter().map(read).collect(),
        }
    }

    /// For each file, the settings in it that can change a build, as text.
    pub fn build_settings(&self) -> Vec<String> {
        Vec::from_iter(self.files.iter().filter_map(ConfigFile::build_settings))
    }

    /// The first configuration file that can change a build, and that `other` does not read.
    pub(super) fn first_build_file_beyond(&self, other: &Self) -> Option<PathBuf> {
        let real = |file: &ConfigFile| file.path.canonicalize().ok();
        let is_known = |file| other.files.iter().any(|known| real(known) == real(file));
        let mut own = self.files.iter();
        let found = own.find(|file| file.build_settings().is_some() && !is_known(file));
        found.map(|file| file.path.clone())
    }

    /// The program that a key of `[build]`, such as `rustc`, or its environment variables name.
    pub fn tool(&self, key: &str) -> Option<PathBuf> {
        let name = key.to_uppercase().replace('-', "_");
        let variable =
            std::env::var(&name).or_else(|_| std::env::var(format!("CARGO_BUILD_{name}")));
        let (root, program) = match &variable {
            Ok(program) => (&*self.folder, program.as_str()),
            Err(_) => {
                let (root, value) = *self.values(&["build", key]).first()?;
                (root, value.as_str()?)
            }
        };
        match program {
            "" => None,
            path if path.contains('/') => Some(root.join(path)),
            name => Some(name.into()),
        }
    }

    /// The target platforms that `build.target` names in cargo's configuration.
    pub fn targets(&self) -> Vec<String> {
        if let Ok(name) = std::env::var("CARGO_BUILD_TARGET") {
            return vec![name];
        }
        let (one, many) = (["build", "target"], ["build", "target", "*"]);
        let first = self.values(&one).into_iter().take(1);
        let values = first.chain(self.values(&many));
        Vec::from_iter(values.filter_map(|(_, value)| value.as_str().map(String::from)))
    }

    /// The entries of `[env]` that take effect.
    pub fn variables(&self) -> Vec<Variable> {
        let mut variables: Vec<Variable> = Vec::new();
        for (root, table) in self.values(&["env"]) {
            for (name, entry) in table.as_table().into_iter().flatten() {
                let has = |flag| entry.get(flag).and_then(Value::as_bool) == Some(true);
                let is_overridden = std::env::var_os(name).is_some() && !has("force")
                    || variables.iter().any(|earlier| earlier.name == *name);
                if let Some(value) = entry.get("value").unwrap_or(entry).as_str()
                    && !is_overridden
                {
                    let path = has("relative").then(|| root.join(value).display().to_string());
                    variables.push(Variable {
                        name: name.clone(),
                        is_path: path.is_some(),
                        value: path.unwrap_or(value.into()),
                        is_forced: has("force"),
                        root: root.into(),
                    });
                }
            }
        }
        variables
    }

    /// Whether a nightly cargo would build the standard library too.
    pub fn builds_std(&self) -> bool {
        std::env::var_os("CARGO_UNSTABLE_BUILD_STD").is_some()
            || !self.values(&["unstable", "build-std"]).is_empty()
    }

    /// Whether a runner is configured for any target: a program through which cargo starts tests.
    pub fn has_runner(&self) -> bool {
        build_variables()
            .keys()
            .any(|name| name.ends_with("_RUNNER"))
            || !self.values(&["target", "*", "runner"]).is_empty()
    }

    /// The folders of the packages that `[patch]` puts in the place of others.
    pub fn patches(&self) -> Vec<PathBuf> {
        self.paths(&["patch", "*", "*", "path"])
    }

    /// The folders in which `paths` has cargo look for packages that override others.
    pub fn overrides(&self) -> Vec<PathBuf> {
        self.paths(&["paths", "*"])
    }

    /// The folders of vendored packages.
    pub fn directory_sources(&self) -> Vec<PathBuf> {
        self.paths(&["source", "*", "directory"])
    }

    /// The lock file, if `resolver.lockfile-path` moves it.
    pub fn moved_lock_file(&self) -> Option<PathBuf> {
        match std::env::var_os("CARGO_RESOLVER_LOCKFILE_PATH") {
            Some(path) => Some(self.folder.join(path)),
            None => self.paths(&["resolver", "lockfile-path"]).first().cloned(),
        }
    }

    /// The compilers, wrappers, linkers and runners that are named by a path.
    pub fn programs(&self) -> Vec<PathBuf> {
        let keys: [&[&str]; 6] = [
            &["build", "rustc"],
            &["build", "rustc-wrapper"],
            &["build", "rustc-workspace-wrapper"],
            &["build", "rustdoc"],
            &["target", "*", "linker"],
            &["target", "*", "runner"],
        ];
        let mut programs = Vec::new();
        for (root, value) in keys.iter().flat_map(|key| self.values(key)) {
            // A command is a list of words, or one string of them.
            let first_word = match value {
                Value::Array(words) => words.first().and_then(Value::as_str),
                other => other.as_str().and_then(|text| text.split(' ').next()),
            };
            if let Some(word) = first_word {
                programs.push((root, word.to_owned()));
            }
        }
        let endings = ["RUSTC", "_WRAPPER", "RUSTDOC", "_LINKER", "_RUNNER"];
        for (name, value) in build_variables() {
            if endings.iter().any(|ending| name.ends_with(ending)) {
                let command = value.to_string_lossy();
                let first_word = command.split(' ').next().unwrap_or_default();
                programs.push((&self.folder, first_word.into()));
            }
        }
        programs.retain(|(_, word)| word.contains('/'));
        Vec::from_iter(programs.iter().map(|(root, word)| root.join(word)))
    }

    fn paths(&self, key: &[&str]) -> Vec<PathBuf> {
        let values = self.values(key).into_iter();
        Vec::from_iter(values.filter_map(|(root, value)| Some(root.join(value.as_str()?))))
    }

    /// The values under a dotted key in all files, each with its file's root. A part `*` stands for
    /// every entry of a table or a list.
    pub(super) fn values(&self, key: &[&str]) -> Vec<(&Path, &Value)> {
        let mut found = Vec::new();
        for file in &self.files {
            let mut values = Vec::from_iter(file.table.get(key[0]));
            for &part in &key[1..] {
                let inside = values.into_iter().flat_map(|value| match (part, value) {
                    ("*", Value::Table(table)) => Vec::from_iter(table.values()),
                    ("*", Value::Array(list)) => Vec::from_iter(list),
                    _ => Vec::from_iter(value.get(part)),
                });
                values = inside.collect();
            }
            found.extend(values.into_iter().map(|value| (&*file.root, value)));
        }
        found
    }
}

impl ConfigFile {
    fn build_settings(&self) -> Option<String> {
        let mut table = self.table.clone();
        table.retain(|name, _| !IRRELEVANT_TABLES.contains(&name));
        if let Some(Value::Table(build)) = table.get_mut("build") {
            build.retain(|key, _| !IRRELEVANT_BUILD_KEYS.contains(&key));
        }
        table.retain(|_, value| value.as_table().is_none_or(|keys| !keys.is_empty()));
        (!table.is_empty()).then(|| table.to_string())
    }
}

/// The environment variables of lab's process that can change a build.
pub(crate) fn build_variables() -> BTreeMap<String, OsString> {
    let mut variables = BTreeMap::new();
    for (name, value) in std::env::vars_os() {
        let name = name.to_string_lossy();
        if BUILD_VARIABLES.iter().any(|start| name.starts_with(start))
            && !IRRELEVANT_VARIABLES.contains(&&*name)
        {
            variables.insert(name.into(), value);
        }
    }
    variables
}

/// Where cargo keeps its own configuration and what it has downloaded.
pub(crate) fn home() -> Option<PathBuf> {
    let home = std::env::var_os("CARGO_HOME").map(PathBuf::from);
    home.or_else(|| Some(std::env::home_dir()?.join(".cargo")))
}

/// Whether the path lies in what cargo or rustup has downloaded, which a version identifies.
pub(crate) fn is_installed(path: &Path) -> bool {
    let rustup = std::env::var_os("RUSTUP_HOME").map(PathBuf::from);
    let rustup = rustup.or_else(|| Some(std::env::home_dir()?.join(".rustup")));
    let lies_in = |home: &Path, folder| path.starts_with(home.join(folder));
    rustup.is_some_and(|home| lies_in(&home, "toolchains"))
        || home().is_some_and(|home| lies_in(&home, "registry") || lies_in(&home, "git"))
}

/// The configuration files that cargo reads in these folders, and those that they include. Those
/// that take precedence come first.
fn files_in<'a>(folders: impl Iterator<Item = &'a Path>) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for folder in folders.map(|folder| folder.join(".cargo")).chain(home()) {
        if let Some(file) = file_in(&folder) {
            add_with_includes(file, &mut found);
        }
    }
    found
}

/// The configuration file in a `.cargo` folder. Cargo prefers `config` to `config.toml`.
pub(super) fn file_in(folder: &Path) -> Option<PathBuf> {
    let names = ["config", "config.toml"].map(|name| folder.join(name));
    names.into_iter().find(|file| file.is_file())
}

fn add_with_includes(file: PathBuf, found: &mut Vec<PathBuf>) {
    let real = |path: &PathBuf| path.canonicalize().ok();
    if !file.is_file() || found.iter().any(|known| real(known) == real(&file)) {
        return;
    }
    found.push(file.clone());
    let mut table = files::read_toml(&file).unwrap_or_default();
    let includes = match table.remove("include") {
        Some(Value::Array(list)) => list,
        other => Vec::from_iter(other),
    };
    // A later include overrides an earlier one.
    for include in includes.iter().rev() {
        if let Some(path) = include.get("path").unwrap_or(include).as_str() {
            let mut included = file.with_file_name("");
            for part in Path::new(path) {
                if part == ".." {
                    included.pop();
                } else {
                    included.push(part);
                }
            }
            add_with_includes(included, found);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(text: &str, expected: Option<&str>) {
        let file = ConfigFile {
            path: PathBuf::new(),
            root: PathBuf::new(),
            table: text.parse().unwrap(),
        };
        assert_eq!(file.build_settings().as_deref(), expected);
    }

    #[test]
    fn only_settings_that_can_change_a_build_count() {
        check("[net]\noffline = true\n[build]\njobs = 2", None);
        check(
            "[build]\njobs = 2\nrustc = \"r\"",
            Some("[build]\nrustc = \"r\"\n"),
        );
    }
}
