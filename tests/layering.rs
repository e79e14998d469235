//! The crates and the stages use only what docs/architecture.md says that they use.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

/// The crates that alone may use an outside library. `.` is the command.
const HOMES: [(&str, &[&str]); 6] = [
    ("cargo_metadata", &["rust/producer", "rust/test-generator"]),
    ("clap", &["."]),
    ("indicatif", &["."]),
    ("nix", &["process"]),
    ("polars-parquet", &["store"]),
    ("syn", &["rust/syntax"]),
];

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// The rows of the table under a heading, as the names in backticks in the first and the last cell.
fn table(heading: &str) -> Vec<(String, BTreeSet<String>)> {
    let text = fs::read_to_string(root().join("docs/architecture.md")).unwrap();
    let section = text.split("\n## ").find(|part| part.starts_with(heading));
    let names = |cell: &str| Vec::from_iter(cell.split('`').skip(1).step_by(2).map(String::from));
    let mut rows = Vec::new();
    for line in section
        .unwrap()
        .lines()
        .filter(|line| line.starts_with("| `"))
    {
        let last = line.rsplit('|').nth(1).unwrap();
        rows.push((names(line).remove(0), BTreeSet::from_iter(names(last))));
    }
    rows
}

fn manifest(folder: &Path) -> toml::Table {
    let text = fs::read_to_string(folder.join("Cargo.toml")).unwrap();
    text.parse().unwrap()
}

fn dependencies(folder: &Path) -> Vec<String> {
    let table = manifest(folder).remove("dependencies");
    let names = table
        .iter()
        .flat_map(|table| table.as_table().unwrap().keys());
    names.cloned().collect()
}

/// The folder under `crates/` of each of our crates, by its name.
fn own_crates() -> BTreeMap<String, String> {
    let mut folders = BTreeMap::new();
    for (name, entry) in manifest(root())["workspace"]["dependencies"]
        .as_table()
        .unwrap()
    {
        if let Some(path) = entry.get("path").and_then(toml::Value::as_str) {
            folders.insert(name.clone(), path.trim_start_matches("crates/").into());
        }
    }
    folders
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(files_in(&path));
        } else {
            files.push(path);
        }
    }
    files
}

#[test]
fn each_crate_uses_the_crates_of_its_row_and_all_of_those_stand_below_it() {
    let (rows, own) = (table("Crates"), own_crates());
    let listed = BTreeSet::from_iter(rows.iter().map(|(folder, _)| folder));
    assert_eq!(listed, own.values().collect());
    for (position, (folder, documented)) in rows.iter().enumerate() {
        let all = dependencies(&root().join("crates").join(folder));
        let used = BTreeSet::from_iter(all.iter().filter_map(|name| own.get(name).cloned()));
        assert_eq!(used, *documented, "{folder}");
        for (above, _) in &rows[..position] {
            assert!(!used.contains(above), "{folder} uses {above}");
        }
    }
}

#[test]
fn an_outside_library_stays_in_its_home() {
    for folder in own_crates().values() {
        let used = dependencies(&root().join("crates").join(folder));
        for (library, homes) in HOMES {
            let is_used = used.iter().any(|name| name == library);
            assert!(
                !is_used || homes.contains(&folder.as_str()),
                "{folder} uses {library}"
            );
        }
    }
}

#[test]
fn no_stage_of_the_rust_producer_uses_a_later_one() {
    let stages = table("The Rust producer");
    assert!(stages.len() > 1);
    for (position, (stage, _)) in stages.iter().enumerate() {
        for file in files_in(&root().join("crates/rust/producer/src").join(stage)) {
            let text = fs::read_to_string(&file).unwrap();
            for (later, _) in &stages[position + 1..] {
                let path = format!("crate::{later}");
                assert!(!text.contains(&path), "{} uses {later}", file.display());
            }
        }
    }
}
