//! An archive comes back as it was packed, and one from elsewhere cannot do harm.

use std::collections::BTreeMap;
use std::fs::{self, File};

use lab_store::archive::{Content, pack, unpack};
use tar::{Builder, EntryType, Header};

fn packed() -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("study.tar");
    let files = [
        ("a.txt".into(), "first"),
        (format!("b/{}", "c".repeat(200)), "second"),
    ];
    let files = files.map(|(path, text)| (path, Content::Text(text.into())));
    pack(&BTreeMap::from(files), &File::create(&path).unwrap()).unwrap();
    fs::read(path).unwrap()
}

/// The packed archive after one more entry, whose header is not checked.
fn after_entry(name: &str, kind: EntryType, size: u64) -> Vec<u8> {
    let mut header = Header::new_gnu();
    header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
    header.set_entry_type(kind);
    header.set_size(size);
    header.set_cksum();
    let mut builder = Builder::new(Vec::new());
    builder.append(&header, &[][..]).unwrap();
    [builder.get_ref().clone(), packed()].concat()
}

/// The archive must be refused with this message, and leave no file behind.
#[track_caller]
fn check_refused(bytes: &[u8], message: &str) {
    let folder = tempfile::tempdir().unwrap();
    let archive = folder.path().join("study.tar");
    fs::write(&archive, bytes).unwrap();
    let error = unpack(&archive, &folder.path().join("out"))
        .unwrap_err()
        .to_string();
    assert!(error.contains(message), "{error}");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn an_archive_unpacks_again_into_its_own_files_and_over_no_others() {
    let folder = tempfile::tempdir().unwrap();
    let [archive, out] = ["study.tar", "out"].map(|name| folder.path().join(name));
    fs::write(&archive, packed()).unwrap();
    assert_eq!([(); 2].map(|()| unpack(&archive, &out).unwrap()), [2, 2]);
    assert_eq!(fs::read(out.join("a.txt")).unwrap(), b"first");
    fs::write(out.join("a.txt"), "mine").unwrap();
    let error = unpack(&archive, &out).unwrap_err().to_string();
    assert!(
        error.contains("does not hold the archive's a.txt"),
        "{error}"
    );
    assert_eq!(fs::read(out.join("a.txt")).unwrap(), b"mine");
}

#[test]
fn a_path_that_leads_out_and_a_link_are_refused() {
    for name in [
        "lab-study/../x",
        "../x",
        "/lab-study/x",
        "lab-study//x",
        "lab-study/a\\b",
    ] {
        check_refused(
            &after_entry(name, EntryType::Regular, 0),
            "no plain path inside",
        );
    }
    for kind in [EntryType::Symlink, EntryType::Link, EntryType::Fifo] {
        check_refused(
            &after_entry("lab-study/x", kind, 0),
            "a link or no plain file",
        );
    }
}

#[test]
fn a_file_that_is_changed_added_repeated_or_cut_is_named() {
    let mut changed = packed();
    let at = changed.windows(5).position(|bytes| bytes == b"first");
    changed[at.unwrap()] = b'F';
    check_refused(&changed, "wrong checksum for `a.txt`");
    let added = |name, size| after_entry(name, EntryType::Regular, size);
    check_refused(&added("lab-study/x", 0), "`x`, which has no checksum");
    check_refused(&added("lab-study/a.txt", 0), "twice");
    check_refused(&added("lab-study/x", 1 << 40), "cut short");
    check_refused(&packed()[..2048], "lacks `b/ccc");
    check_refused(&packed()[..1100], "cut short");
}

#[test]
fn another_kind_of_file_is_named() {
    check_refused(b"\x1f\x8b\x08", "compressed with gzip");
    check_refused(b"", "is no tar archive");
}
