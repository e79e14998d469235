//! Checks and unpacks an archive, which may come from anyone.

use std::fs::{self, File, Permissions};
use std::io::{self, BufReader, Read, Seek};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use tar::{Archive, EntryType};

use super::checksums::{self, Checksums, LIST, ROOT};
use crate::Error;
use crate::format::DRAFT_PREFIX;

/// The most entries in an archive. A study has about 20 for each subject and variant.
const MAX_ENTRIES: usize = 100_000;
const MAX_PATH_BYTES: usize = 1000;
const MAX_LIST_BYTES: u64 = 32 << 20;
/// How files start that are compressed, or are archives of another kind.
const OTHER_KINDS: [(&[u8], &str); 5] = [
    (b"\x1f\x8b", "gzip"),
    (b"\x28\xb5\x2f\xfd", "zstd"),
    (b"\xfd7zXZ", "xz"),
    (b"BZh", "bzip2"),
    (b"PK\x03\x04", "zip"),
];
const GET_IT_AGAIN: &str = "download it again, or ask its author for another copy";
const NAME_A_STUDY: &str = "name a file that `lab pack` wrote";

/// Unpacks an archive into a new folder, and returns the number of its files. The folder appears
/// only if each file has its checksum. If it is there already, it must hold the same files.
pub fn unpack(archive: &Path, folder: &Path) -> Result<usize, Error> {
    let file = open(archive)?;
    let parent = folder.parent().unwrap_or(Path::new("")).join(".");
    let draft = fs::create_dir_all(&parent).and_then(|()| {
        let mut builder = tempfile::Builder::new();
        let builder = builder
            .prefix(DRAFT_PREFIX)
            .permissions(Permissions::from_mode(0o777));
        builder.tempdir_in(&parent)
    });
    let draft = draft.map_err(Error::write(folder))?;
    let mut found = extract(archive, file, draft.path())?;
    if found.remove(LIST).is_none() {
        return Err(fault(archive, format!("has no {ROOT}{LIST}"), NAME_A_STUDY));
    }
    check(
        archive,
        &read_list(archive, &draft.path().join(LIST))?,
        &found,
    )?;
    let is_free =
        fs::read_dir(folder).map_or(!folder.exists(), |mut entries| entries.next().is_none());
    if is_free {
        fs::rename(draft.path(), folder).map_err(Error::write(folder))?;
    } else if let Some((path, _)) = found
        .iter()
        .find(|(path, sum)| checksums::of_file(&folder.join(path)).ok().as_ref() != Some(sum))
    {
        let text = format!("exists, and does not hold the archive's {path}");
        return Err(fault(folder, text, "unpack to another folder with --to"));
    }
    Ok(found.len())
}

/// Opens an archive, unless it is no file or of another kind.
fn open(archive: &Path) -> Result<File, Error> {
    let unreadable =
        |error: io::Error| fault(archive, format!("cannot be read: {error}"), NAME_A_STUDY);
    if !fs::metadata(archive).map_err(unreadable)?.is_file() {
        return Err(fault(archive, "is no file".into(), NAME_A_STUDY));
    }
    let (mut file, mut start) = (File::open(archive).map_err(unreadable)?, Vec::new());
    let read = (&file).take(512).read_to_end(&mut start);
    read.and_then(|_| file.rewind()).map_err(unreadable)?;
    if let Some((_, kind)) = OTHER_KINDS
        .iter()
        .find(|(magic, _)| start.starts_with(magic))
    {
        let fix = "decompress it, and name the .tar file that `lab pack` wrote";
        return Err(fault(archive, format!("is compressed with {kind}"), fix));
    }
    if !start
        .get(257..)
        .is_some_and(|rest| rest.starts_with(b"ustar"))
    {
        return Err(fault(archive, "is no tar archive".into(), NAME_A_STUDY));
    }
    Ok(file)
}

/// Writes the plain files of an archive below a folder, and returns their checksums.
fn extract(archive: &Path, file: File, folder: &Path) -> Result<Checksums, Error> {
    let refuse = |text: String| fault(archive, text, GET_IT_AGAIN);
    let damaged = |_: io::Error| refuse("is damaged, or cut short".into());
    let length = file.metadata().map_err(damaged)?.len();
    let (mut reader, mut found) = (Archive::new(BufReader::new(file)), Checksums::new());
    for (number, entry) in reader.entries().map_err(damaged)?.enumerate() {
        let mut entry = entry.map_err(damaged)?;
        if number == MAX_ENTRIES {
            return Err(refuse(format!(
                "has over {MAX_ENTRIES} entries, which no study has"
            )));
        }
        let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        let shown = String::from_iter(name.chars().take(200).flat_map(char::escape_debug));
        match entry.header().entry_type() {
            EntryType::Directory | EntryType::XGlobalHeader => continue,
            EntryType::Regular => {}
            _ => {
                return Err(refuse(format!(
                    "holds `{shown}`, which is a link or no plain file"
                )));
            }
        }
        let Some(path) = path_inside(&name) else {
            let text = format!("holds `{shown}`, which is no plain path inside {ROOT}");
            return Err(fault(archive, text, NAME_A_STUDY));
        };
        if entry.size() > length.saturating_sub(entry.raw_file_position()) {
            let size = entry.size();
            return Err(refuse(format!(
                "is cut short within the {size} bytes of `{shown}`"
            )));
        }
        let target = folder.join(path);
        let created =
            fs::create_dir_all(target.with_file_name("")).and_then(|()| File::create_new(&target));
        let written = created.and_then(|mut file| io::copy(&mut entry, &mut file));
        match written.and_then(|_| checksums::of_file(&target)) {
            Ok(sum) => found.insert(path.into(), sum),
            Err(error)
                if matches!(
                    error.kind(),
                    io::ErrorKind::AlreadyExists | io::ErrorKind::NotADirectory
                ) =>
            {
                return Err(refuse(format!("holds the path of `{shown}` twice")));
            }
            Err(error) => return Err(Error::write(&target)(error)),
        };
    }
    Ok(found)
}

/// The path of an entry below the archive's root, unless it could lead out of that folder.
fn path_inside(name: &str) -> Option<&str> {
    let path = name.trim_start_matches("./").strip_prefix(ROOT)?;
    let is_plain = |part: &str| {
        let is_odd = |character: char| character.is_control() || "\\\u{fffd}".contains(character);
        !["", ".", ".."].contains(&part) && part.len() < 256 && !part.contains(is_odd)
    };
    (path.len() <= MAX_PATH_BYTES && path.split('/').all(is_plain)).then_some(path)
}

fn read_list(archive: &Path, list: &Path) -> Result<Checksums, Error> {
    let mut text = String::new();
    let read =
        File::open(list).and_then(|file| file.take(MAX_LIST_BYTES).read_to_string(&mut text));
    read.map_err(|_| {
        fault(
            archive,
            format!("has a {LIST} that is no text"),
            GET_IT_AGAIN,
        )
    })?;
    checksums::parse(&text).map_err(|line| {
        fault(
            archive,
            format!("is damaged in line {line} of its {LIST}"),
            GET_IT_AGAIN,
        )
    })
}

/// Fails unless the files are just those that are listed, and each has its checksum.
fn check(archive: &Path, listed: &Checksums, found: &Checksums) -> Result<(), Error> {
    for path in listed.keys().chain(found.keys()) {
        let shown = path.escape_debug();
        let text = match (listed.get(path), found.get(path)) {
            (Some(_), None) => format!("lacks `{shown}`, which its {LIST} lists"),
            (None, _) => format!("holds `{shown}`, which has no checksum"),
            (expected, actual) if expected != actual => {
                format!("has a wrong checksum for `{shown}`, so it was damaged or changed")
            }
            _ => continue,
        };
        return Err(fault(archive, text, GET_IT_AGAIN));
    }
    Ok(())
}

fn fault(path: &Path, fault: String, fix: &str) -> Error {
    Error::Content {
        path: path.into(),
        fault,
        fix: fix.into(),
    }
}
