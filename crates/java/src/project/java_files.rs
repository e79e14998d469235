//! Finds, names and reads source files and class files.

use std::path::{Path, PathBuf};

use lab_producer::files;
use walkdir::WalkDir;

/// A folder and all files and folders below it, sorted.
pub fn walk(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter();
    entries.flatten().map(|entry| entry.into_path())
}

/// The files with this extension in or below a folder, sorted, without `module-info`.
pub fn find(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let is_code = |file: &PathBuf| {
        file.extension().is_some_and(|found| found == extension)
            && file.file_stem().is_some_and(|stem| stem != "module-info")
    };
    walk(folder).filter(is_code).collect()
}

/// The name of the class in a file, such as `org.example.Sum`, given the root of the packages.
pub fn class_name(file: &Path, folder: &Path) -> String {
    let path = files::relative(file, folder).with_extension("");
    path.to_string_lossy().replace('/', ".")
}

/// The path of a class's file below the root of the packages, such as `org/example/Sum.class`.
pub fn class_file(class: &str) -> String {
    class.replace('.', "/") + ".class"
}

/// Reads a source file as UTF-8, or else as ISO-8859-1, which older projects of Apache use.
pub fn read_source(path: &Path) -> Option<String> {
    std::fs::read(path).ok().map(lab_model::text::decode_source)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_class_is_named_by_its_path() {
        let file = Path::new("/classes/a/b/C$D.class");
        assert_eq!(class_name(file, Path::new("/classes")), "a.b.C$D");
        assert_eq!(class_file("a.b.C$D"), "a/b/C$D.class");
    }
}
