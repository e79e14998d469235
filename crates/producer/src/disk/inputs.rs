//! Fingerprints what a build and its tests read, and tells later whether any of it has changed.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, SystemTime};

use blake3::Hasher;
use lab_model::{Input, InputKind, Inputs};

/// A file above this size is known by its size and ctime, and its content is not hashed.
const MAX_HASHED_BYTES: u64 = 64 << 20;
/// Environment variables that differ from one command or terminal to the next. They count only for
/// a test that asks for them by name.
#[rustfmt::skip]
const SHELL_VARIABLES: [&str; 24] = [
    "_", "ATUIN_HISTORY_ID", "ATUIN_SESSION", "COLUMNS", "GNOME_TERMINAL_SCREEN", "GPG_TTY",
    "ITERM_SESSION_ID", "KITTY_WINDOW_ID", "KONSOLE_DBUS_SESSION", "LINES", "OLDPWD", "PWD",
    "SHELL_SESSION_ID", "SHLVL", "SSH_CLIENT", "SSH_CONNECTION", "SSH_TTY", "STARSHIP_SESSION_KEY",
    "TERM_SESSION_ID", "TMUX_PANE", "WEZTERM_PANE", "WINDOWID", "WT_SESSION", "XDG_SESSION_ID",
];

static MEASURING_SINCE: OnceLock<SystemTime> = OnceLock::new();

/// The files and environment variables that a build or some tests read. Paths are absolute, and lie
/// in the user's folders, not in lab's copy of the project.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reads {
    /// Files that were opened or run, and folders that were listed. They may be missing.
    pub contents: BTreeSet<PathBuf>,
    /// Paths that were only looked at, as by `stat`. They may be missing.
    pub entries: BTreeSet<PathBuf>,
    /// The names of the environment variables that were read.
    pub variables: BTreeSet<OsString>,
    /// Whether any environment variable may matter, as when a test starts a program or
    /// lists them all.
    pub whole_environment: bool,
    /// Why not all that was read can be known, such as "a test uses the network".
    pub unknown: Option<String>,
}

impl Reads {
    /// Adds the files and environment variables of `other`. Of two reasons for
    /// `unknown`, the first stays.
    pub fn merge(&mut self, other: Self) {
        self.contents.extend(other.contents);
        self.entries.extend(other.entries);
        self.variables.extend(other.variables);
        self.whole_environment |= other.whole_environment;
        self.unknown = self.unknown.take().or(other.unknown);
    }
}

/// Notes the time before anything is built. A file that is edited after the first call may have
/// been read in either state, so [`record`] does not vouch for it.
pub fn start_measuring() {
    MEASURING_SINCE.get_or_init(SystemTime::now);
}

/// The [`fingerprints`] of the files and environment variables that a measurement has read. If a
/// file has been edited since [`start_measuring`], they never count as unchanged.
pub fn record(reads: &Reads) -> Inputs {
    let mut inputs = fingerprints(reads);
    let mut paths = reads.contents.iter();
    if let Some(&start) = MEASURING_SINCE.get()
        && let Some(path) = paths.find(|path| is_edited_since(path, start))
    {
        let reason = format!("{} changed during the last run", path.display());
        tracing::debug!("the results will not be reused, as {reason}");
        inputs.merge(Inputs::from_iter([unknown(reason)]));
    }
    inputs
}

/// Hashes the present state of each file and environment variable in `reads`, to detect
/// later edits.
pub fn fingerprints(reads: &Reads) -> Inputs {
    let mut inputs = Vec::new();
    for path in &reads.contents {
        inputs.push(input(InputKind::Content, path.as_os_str()));
    }
    for path in reads.entries.difference(&reads.contents) {
        inputs.push(input(InputKind::Entry, path.as_os_str()));
    }
    for name in &reads.variables {
        inputs.push(input(InputKind::Variable, name));
    }
    if reads.whole_environment {
        inputs.push(input(InputKind::Environment, OsStr::new("")));
    }
    inputs.extend(reads.unknown.clone().map(unknown));
    inputs.into_iter().collect()
}

/// Says which file or environment variable differs from its recorded fingerprint, or why that
/// cannot be known, as in "data.csv has changed". `None` if all are unchanged.
pub fn changed(inputs: &Inputs) -> Option<String> {
    let differs = |input: &&Input| {
        input.kind != InputKind::Location
            && fingerprint(input.kind, &input.name).is_none_or(|now| now != input.fingerprint)
    };
    let Input { kind, name, .. } = inputs.iter().find(differs)?;
    Some(match kind {
        InputKind::Content | InputKind::Entry => format!("{name} has changed"),
        InputKind::Variable => format!("the variable {name} has changed"),
        InputKind::Environment => "the environment has changed".into(),
        InputKind::Location | InputKind::Unknown => name.clone(),
    })
}

/// Notes the subject's folder, if any path was read. In another checkout of the same code, a path
/// such as `../data` leads to another file than the one that was recorded.
pub fn bind_to_folder(inputs: &mut Inputs, folder: &Path) {
    let is_path = |input: &Input| matches!(input.kind, InputKind::Content | InputKind::Entry);
    if inputs.iter().any(is_path) {
        let location = input(InputKind::Location, folder.as_os_str());
        inputs.merge(Inputs::from_iter([location]));
    }
}

/// Says where the inputs were recorded, if [`bind_to_folder`] has bound them to another folder.
pub fn moved(inputs: &Inputs, folder: &Path) -> Option<String> {
    let is_elsewhere =
        |input: &&Input| input.kind == InputKind::Location && Path::new(&input.name) != folder;
    let other = &inputs.iter().find(is_elsewhere)?.name;
    Some(format!(
        "the last run was in {other}, and read files outside it"
    ))
}

/// Lab's environment variables, without those that a shell changes from one command to the next.
pub fn environment() -> BTreeMap<OsString, OsString> {
    let mut variables = BTreeMap::from_iter(std::env::vars_os());
    variables.retain(|name, _| !SHELL_VARIABLES.iter().any(|ignored| name == ignored));
    variables
}

fn input(kind: InputKind, name: &OsStr) -> Input {
    let Some(name) = name.to_str() else {
        return unknown(format!("{} is read, and is no UTF-8", name.display()));
    };
    Input {
        kind,
        name: name.into(),
        fingerprint: fingerprint(kind, name).unwrap_or_default(),
    }
}

fn unknown(reason: String) -> Input {
    Input {
        kind: InputKind::Unknown,
        name: reason,
        fingerprint: String::new(),
    }
}

fn fingerprint(kind: InputKind, name: &str) -> Option<String> {
    let mut hasher = Hasher::new();
    let hashed = match kind {
        InputKind::Content => hash_content(&mut hasher, Path::new(name)),
        InputKind::Entry => hash_entry(&mut hasher, Path::new(name)).map(drop),
        InputKind::Variable => {
            hasher.update(format!("{name}={:?}", std::env::var_os(name)).as_bytes());
            Ok(())
        }
        InputKind::Environment => {
            hasher.update(format!("{:?}", environment()).as_bytes());
            Ok(())
        }
        InputKind::Location | InputKind::Unknown => return None,
    };
    // To be missing or closed is a state like any other.
    if let Err(error) = hashed {
        hasher.update(format!("{:?}", error.kind()).as_bytes());
    }
    Some(hasher.finalize().to_hex()[..32].into())
}

/// Hashes where a link leads, and the type, the owner's permissions and the size of what is there.
fn hash_entry(hasher: &mut Hasher, path: &Path) -> io::Result<fs::Metadata> {
    hasher.update(format!("{:?}", fs::read_link(path).ok()).as_bytes());
    let metadata = path.metadata()?;
    hasher.update(&(metadata.mode() & !0o077).to_le_bytes());
    if metadata.is_file() {
        hasher.update(&metadata.len().to_le_bytes());
    }
    Ok(metadata)
}

/// Hashes the bytes of a file, or the listing of a folder. A device or a pipe is not opened, as
/// that could block or take data from its reader.
fn hash_content(hasher: &mut Hasher, path: &Path) -> io::Result<()> {
    let metadata = hash_entry(hasher, path)?;
    if metadata.is_dir() {
        let mut listing = BTreeMap::new();
        for entry in fs::read_dir(path)? {
            let entry = entry?;
            listing.insert(entry.file_name(), entry.file_type()?.is_dir());
        }
        hasher.update(format!("{listing:?}").as_bytes());
    } else if metadata.len() > MAX_HASHED_BYTES {
        // Unlike the time of modification, this one cannot be set back.
        hasher.update(&metadata.ctime().to_le_bytes());
        hasher.update(&metadata.ctime_nsec().to_le_bytes());
    } else if metadata.is_file() {
        hasher.update_reader(File::open(path)?.take(MAX_HASHED_BYTES))?;
    }
    Ok(())
}

fn is_edited_since(path: &Path, start: SystemTime) -> bool {
    path.metadata().is_ok_and(|metadata| {
        let changed = Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32);
        metadata.is_file() && SystemTime::UNIX_EPOCH + changed > start
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether an edit of a folder that holds `file` is seen by who opened a path in it, and by who
    /// only looked at that path.
    #[track_caller]
    fn check(path: &str, edit: impl Fn(&Path) -> io::Result<()>, expected: [bool; 2]) {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("file"), "one").unwrap();
        let paths = BTreeSet::from([folder.path().join(path)]);
        let (mut opened, mut looked_at) = (Reads::default(), Reads::default());
        (opened.contents, looked_at.entries) = (paths.clone(), paths);
        let recorded = [record(&opened), record(&looked_at)];
        assert_eq!(recorded.each_ref().map(changed), [None, None]);
        edit(folder.path()).unwrap();
        assert_eq!(recorded.map(|inputs| changed(&inputs).is_some()), expected);
    }

    fn write(name: &str, text: &str) -> impl Fn(&Path) -> io::Result<()> {
        move |folder| fs::write(folder.join(name), text)
    }

    #[test]
    fn a_file_is_known_by_its_text_and_an_entry_by_its_size() {
        check("file", write("file", "one"), [false, false]);
        check("file", write("file", "two"), [true, false]);
        check("file", write("file", "three"), [true, true]);
    }

    #[test]
    fn a_path_that_comes_or_goes_has_changed() {
        check("new", write("new", ""), [true, true]);
        let remove = |folder: &Path| fs::remove_file(folder.join("file"));
        check("file", remove, [true, true]);
    }

    #[test]
    fn a_folder_is_known_by_its_listing() {
        check(".", write("new", ""), [true, false]);
        check(".", write("file", "three"), [false, false]);
    }

    #[test]
    fn the_value_of_a_variable_is_not_kept() {
        let inputs = record(&Reads {
            variables: ["PATH".into()].into(),
            whole_environment: true,
            ..Reads::default()
        });
        assert_eq!(changed(&inputs), None);
        assert!(!format!("{inputs:?}").contains(&std::env::var("PATH").unwrap()));
    }

    #[test]
    fn what_cannot_be_known_is_never_unchanged() {
        let mut reads = Reads::default();
        reads.merge(Reads {
            unknown: Some("a test uses the network".into()),
            ..Reads::default()
        });
        assert_eq!(changed(&record(&reads)).unwrap(), "a test uses the network");
    }
}
