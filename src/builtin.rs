//! The files of `subjects/` and `experiments/` that the binary carries.

use include_dir::{Dir, DirEntry, include_dir};

/// The Rust crates that stand in for the four Java subjects of the 2019 paper on program state
/// coverage, in that paper's order.
pub const COUNTERPARTS: [&str; 4] = ["num-rational", "rustnomial", "humantime", "htmlize"];

macro_rules! embed {
    ($($path:literal),+ $(,)?) => {
        &[$(($path, include_str!(concat!("../", $path)))),+]
    };
}

/// The path and the text of each built-in experiment, manifest and lock file.
const DOCUMENTS: &[(&str, &str)] = embed![
    "experiments/development.toml",
    "experiments/held-out.toml",
    "experiments/paper.toml",
    "experiments/study.toml",
    "experiments/table3.toml",
    "subjects/active-badge.toml",
    "subjects/consistency.toml",
    "subjects/egospaces.toml",
    "subjects/fig1.toml",
    "subjects/htmlize.lock",
    "subjects/htmlize.toml",
    "subjects/httparse.toml",
    "subjects/humantime.toml",
    "subjects/lang3-math.toml",
    "subjects/lang3-translate.toml",
    "subjects/lime.toml",
    "subjects/math-fraction.toml",
    "subjects/math-polynomials.toml",
    "subjects/num-rational.lock",
    "subjects/num-rational.toml",
    "subjects/rustnomial.lock",
    "subjects/rustnomial.toml",
    "subjects/smallvec.toml",
];

/// The crates of `subjects/`. `cargo package` leaves out any folder that holds a Cargo.toml, so this
/// one holds links to each crate's folders, and to its manifest under the name [`LINKED_MANIFEST`].
static CRATES: Dir = include_dir!("$CARGO_MANIFEST_DIR/subjects/embedded");
const LINKED_MANIFEST: &str = "Cargo.toml.in";

/// The path and the text of each built-in file.
pub fn files() -> Vec<(String, &'static str)> {
    let mut files = Vec::from_iter(DOCUMENTS.iter().map(|&(path, text)| (path.into(), text)));
    add_sources(&CRATES, &mut files);
    files
}

/// Adds the manifests and the Rust files under a folder, and none of what an editor leaves there.
fn add_sources(folder: &Dir<'static>, files: &mut Vec<(String, &'static str)>) {
    for entry in folder.entries() {
        match entry {
            DirEntry::Dir(inner) => add_sources(inner, files),
            DirEntry::File(file) => {
                let path = format!("subjects/{}", file.path().display());
                if path.ends_with(".rs") || path.ends_with(LINKED_MANIFEST) {
                    let path = path.replace(LINKED_MANIFEST, "Cargo.toml");
                    files.extend(file.contents_utf8().map(|text| (path, text)));
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;
    use std::fs;
    use std::path::Path;

    use super::*;

    /// Reads the manifests and the Rust files under a folder of the checkout.
    fn read_sources(folder: &str, found: &mut BTreeMap<String, String>) {
        for entry in fs::read_dir(folder).unwrap() {
            let name = entry.unwrap().file_name().into_string().unwrap();
            let path = format!("{folder}/{name}");
            if Path::new(&path).is_dir() && name != "target" && name != "embedded" {
                read_sources(&path, found);
            } else if name.ends_with(".rs") || name.ends_with(".toml") {
                found.insert(path.clone(), fs::read_to_string(path).unwrap());
            }
        }
    }

    #[test]
    fn the_binary_carries_every_source_of_every_crate_under_subjects() {
        let mut on_disk = BTreeMap::new();
        read_sources("subjects", &mut on_disk);
        let carried = BTreeMap::from_iter(files());
        for (path, text) in on_disk {
            let fix = "link it in subjects/embedded, and touch src/builtin.rs";
            assert!(carried.get(&path) == Some(&&*text), "{path}: {fix}");
        }
    }
}
