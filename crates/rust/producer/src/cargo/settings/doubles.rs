//! Gives a copy in the cache the configuration of its original, no more and no less.
//!
//! Cargo reads the configuration in each folder above the copy. That takes in the mirrored folders
//! of the original, and then the real ones above the cache. A file may be among both.

use std::fs;
use std::path::Path;

use lab_producer::{Error, files};
use toml::{Table, Value};

use super::configuration::{Configuration, file_in, home};

/// Removes the lists from each configuration file that cargo would read twice: once above the copy,
/// and once in its real place. Cargo would join a list such as `rustflags` to itself. The other
/// keys stay, so that their paths lead into the copy.
pub(crate) fn avoid_doubles(original: &Path, copy: &Path, cache: &Path) -> Result<(), Error> {
    let cargo_home = home().and_then(|home| home.canonicalize().ok());
    for (real, mirrored) in original.ancestors().zip(copy.ancestors()) {
        let (real_folder, folder) = (real.join(".cargo"), mirrored.join(".cargo"));
        let is_home = cargo_home.is_some() && real_folder.canonicalize().ok() == cargo_home;
        let Some(file) = file_in(&real_folder).filter(|_| is_home || cache.starts_with(real))
        else {
            continue;
        };
        // Cargo names what is wrong with a file that cannot be read.
        let Ok(mut table) = files::read_toml(&file) else {
            continue;
        };
        table.remove("include");
        remove_lists(&mut table);
        if folder.is_symlink() {
            link_entries(&real_folder, &folder)?;
        }
        let name = file.file_name().unwrap_or_default();
        files::write(&folder.join(name), table.to_string())?;
    }
    Ok(())
}

/// Fails if configuration above the cache would change the copy's build, but not the original's.
pub(crate) fn refuse_foreign_settings(original: &Path, cache: &Path) -> Result<(), Error> {
    match Configuration::of(cache).first_build_file_beyond(&Configuration::of(original)) {
        Some(file) => Err(Error::Input(format!(
            "{} holds settings that `cargo test` does not use here, and cargo would apply them to \
             lab's copy in {}; set LAB_CACHE to a folder that is not below it",
            file.display(),
            cache.display()
        ))),
        None => Ok(()),
    }
}

/// Replaces a link to a folder by a folder of links.
fn link_entries(real: &Path, link: &Path) -> Result<(), Error> {
    files::remove(link)?;
    files::create_folder(link)?;
    for entry in fs::read_dir(real).into_iter().flatten().flatten() {
        let inner = link.join(entry.file_name());
        std::os::unix::fs::symlink(entry.path(), &inner).map_err(Error::file("create", &inner))?;
    }
    Ok(())
}

fn remove_lists(table: &mut Table) {
    table.retain(|_, value| !value.is_array());
    for (_, value) in table {
        if let Value::Table(inner) = value {
            remove_lists(inner);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_are_removed_at_any_depth() {
        let mut table = toml::toml! { paths = ["a"] [build] rustflags = ["-g"] rustc = "r" };
        remove_lists(&mut table);
        assert_eq!(table, toml::toml! { [build] rustc = "r" });
    }
}
