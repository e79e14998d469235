//! A call of rustc, as the wrapper notes it. It tells where a crate's files lie, whatever the
//! layout of cargo's build folder.

use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use cargo_metadata::Artifact;
use lab_producer::{Error, files};
use serde::{Deserialize, Serialize};

/// The prefixes of the `-C` options that a program must share with a library that it links.
const SHARED_CODEGEN: [&str; 9] = [
    "link-arg",
    "link-self-contained",
    "linker-f",
    "linker=",
    "panic",
    "relocation-model",
    "target-cpu",
    "target-feature",
    "unsafe-allow-abi-mismatch",
];

/// One call of rustc by cargo, as lab's compiler wrapper has noted it.
#[derive(Serialize, Deserialize)]
pub struct Compilation {
    /// The folder of the package that was compiled.
    pub package: PathBuf,
    /// The value of `OUT_DIR` during the compilation.
    pub script_output: Option<PathBuf>,
    /// The value of `CARGO_TARGET_TMPDIR` during the compilation.
    pub temporary: Option<PathBuf>,
    /// The options that cargo gave to rustc, with each `@file` replaced by its contents.
    pub(super) options: Vec<String>,
    /// The name of the compiled crate, as Rust code spells it.
    pub crate_name: String,
    folder: PathBuf,
    /// What rustc adds to the name of each file that it writes.
    suffix: String,
}

impl Compilation {
    /// The compilation that cargo asks of this process. `None` if the call builds no crate of cargo's.
    pub(super) fn of_this_process(given: &[OsString]) -> Option<Self> {
        let options = with_files_expanded(given);
        let path = |variable| std::env::var_os(variable).map(PathBuf::from);
        let crate_name = std::env::var("CARGO_CRATE_NAME").ok()?;
        values(&options, "--crate-name").find(|name| *name == crate_name)?;
        let folder = values(&options, "--out-dir").next()?.into();
        let suffix = values(&options, "-C").find_map(|value| value.strip_prefix("extra-filename="));
        Some(Self {
            package: path("CARGO_MANIFEST_DIR")?,
            script_output: path("OUT_DIR"),
            temporary: path("CARGO_TARGET_TMPDIR"),
            suffix: suffix.unwrap_or_default().into(),
            folder,
            crate_name,
            options,
        })
    }

    /// Notes the compilation in a folder, in place of an earlier one that wrote the same files.
    pub(super) fn save(&self, notes: &Path) -> Result<(), Error> {
        let key = blake3::hash(self.dep_info().as_os_str().as_encoded_bytes());
        let text = serde_json::to_vec(self).map_err(std::io::Error::from);
        let note = notes.join(&key.to_hex()[..32]);
        files::write(&note, text.map_err(Error::file("write", &note))?)
    }

    /// Reads all compilations that are noted in a folder.
    pub(crate) fn load(notes: &Path) -> Vec<Self> {
        let entries = fs::read_dir(notes).into_iter().flatten().flatten();
        let texts = entries.flat_map(|entry| fs::read(entry.path()));
        Vec::from_iter(texts.flat_map(|text| serde_json::from_slice(&text)))
    }

    /// The compilation that made an artifact. Where cargo has copied the files, and so they cannot
    /// be told apart, it is all compilations of that crate.
    pub fn of_artifact<'a>(artifact: &Artifact, all: &'a [Self]) -> Vec<&'a Self> {
        let crate_name = artifact.target.name.replace('-', "_");
        let package = artifact.manifest_path.with_file_name("");
        let is_of_crate = |call: &&Self| call.crate_name == crate_name && call.package == package;
        let of_crate = Vec::from_iter(all.iter().filter(is_of_crate));
        let mut files = artifact.filenames.iter();
        let maker = files.find_map(|file| of_crate.iter().find(|call| call.made(file.as_ref())));
        maker.map_or_else(|| of_crate.clone(), |maker| vec![maker])
    }

    /// The file in which rustc lists what it has read.
    pub fn dep_info(&self) -> PathBuf {
        self.output("", "d")
    }

    /// The options of rustc with which a program can link the library that this call compiled.
    pub fn options_for_user(&self) -> Vec<String> {
        let mut options = Vec::new();
        // The first may lack the metadata, which is then in the second.
        for file in ["rlib", "rmeta"].map(|extension| self.output("lib", extension)) {
            if file.exists() {
                options.push(format!("--extern={}={}", self.crate_name, file.display()));
            }
        }
        for name in ["--target", "--sysroot"] {
            options.extend(values(&self.options, name).map(|value| format!("{name}={value}")));
        }
        let mut take = |name: &str, starts: &[&str]| {
            let is_shared = |value: &&str| starts.iter().any(|start| value.starts_with(start));
            let shared = values(&self.options, name).filter(is_shared);
            options.extend(shared.map(|value| format!("{name}{value}")));
        };
        take("-L", &[""]);
        take("-C", &SHARED_CODEGEN);
        take("-Z", &["panic-abort-tests", "sanitizer"]);
        // It runs without cargo's search path. A static program that has one of its own crashes.
        if !options.iter().any(|option| option.contains("+crt-static")) {
            options.push("-Crpath".into());
        }
        options
    }

    /// Whether this compilation wrote the file, or one that the file is a hard link to.
    fn made(&self, file: &Path) -> bool {
        let identity = |path: &Path| path.metadata().ok().map(|found| (found.dev(), found.ino()));
        let extension = file.extension().unwrap_or_default().to_string_lossy();
        let own = ["", "lib"].map(|prefix| identity(&self.output(prefix, &extension)));
        identity(file).is_some() && own.contains(&identity(file))
    }

    fn output(&self, prefix: &str, extension: &str) -> PathBuf {
        let name = format!("{prefix}{}{}", self.crate_name, self.suffix);
        self.folder.join(name).with_added_extension(extension)
    }
}

/// The options of rustc, with each `@file` replaced by its contents.
pub(super) fn with_files_expanded(given: &[OsString]) -> Vec<String> {
    let mut options = Vec::new();
    for option in given.iter().map(|option| option.to_string_lossy()) {
        match option.strip_prefix('@').map(fs::read_to_string) {
            Some(Ok(text)) => options.extend(text.lines().map(String::from)),
            _ => options.push(option.into_owned()),
        }
    }
    options
}

/// The values of an option of rustc, in any of the ways in which it can be written.
pub(super) fn values<'a>(options: &'a [String], name: &'a str) -> impl Iterator<Item = &'a str> {
    let numbered = options.iter().enumerate();
    numbered.filter_map(move |(at, option)| match option.strip_prefix(name)? {
        "" => options.get(at + 1).map(String::as_str),
        rest if name.starts_with("--") => rest.strip_prefix('='),
        rest => Some(rest),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_may_be_joined_to_its_option_or_follow_it() {
        let line = "-C a=1 -Cb --target x --target=y --target-dir z -C";
        let options = Vec::from_iter(line.split(' ').map(String::from));
        assert_eq!(Vec::from_iter(values(&options, "-C")), ["a=1", "b"]);
        assert_eq!(Vec::from_iter(values(&options, "--target")), ["x", "y"]);
    }
}
