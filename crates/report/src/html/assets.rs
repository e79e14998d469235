//! The page's style sheets and scripts, which lie in `web/`, joined for one file.

/// Pairs each path under `web/` with the text of its file.
macro_rules! web_files {
    ($($path:literal),+ $(,)?) => {
        &[$(($path, include_str!(concat!("../../web/", $path)))),+]
    };
}

const STYLES: &[(&str, &str)] = web_files![
    "style/page.css",
    "style/tables.css",
    "style/source.css",
    "style/plots.css",
];

/// The modules of the script, each after those that it imports. On the page they share one scope,
/// so no two may declare the same name.
const MODULES: &[(&str, &str)] = web_files![
    "script/dom.js",
    "script/words.js",
    "script/address.js",
    "script/bookmarks.js",
    "script/focus.js",
    "script/controls.js",
    "script/table.js",
    "script/paging.js",
    "script/listing.js",
    "script/measurement.js",
    "script/test-records.js",
    "script/edits.js",
    "script/highlight.js",
    "script/mutant-rows.js",
    "script/views/prepared.js",
    "script/views/mutants.js",
    "script/views/line-details.js",
    "script/views/one-test.js",
    "script/views/tests.js",
    "script/views/files.js",
    "script/views/source-lines.js",
    "script/views/source.js",
    "script/views/matrix-columns.js",
    "script/views/matrix.js",
    "script/main.js",
];

/// A script that applies the reader's choice of colours before the page is drawn.
pub const COLOURS: &str = include_str!("../../web/script/colours.js");

/// All style sheets as one.
pub fn style() -> String {
    String::from_iter(STYLES.iter().map(|(_, text)| *text))
}

/// All modules as one, without their imports.
pub fn script() -> String {
    let mut script = String::new();
    for (_, text) in MODULES {
        script += split_imports(text).1;
    }
    script
}

/// Splits a module after its last `import` statement.
fn split_imports(module: &str) -> (&str, &str) {
    let end = module.rfind("\nimport ").and_then(|start| {
        let length = module[start..].find(';')?;
        Some(start + length + 1)
    });
    module.split_at(end.unwrap_or(0))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file_name(path: &str) -> &str {
        path.rsplit('/').next().unwrap()
    }

    #[test]
    fn each_module_stands_after_those_that_it_imports() {
        let mut earlier = Vec::new();
        for (path, text) in MODULES {
            for imported in split_imports(text).0.split('"').skip(1).step_by(2) {
                assert!(earlier.contains(&file_name(imported)), "{path}: {imported}");
            }
            earlier.push(file_name(path));
        }
    }

    #[test]
    fn an_import_may_take_several_lines() {
        let module =
            "// A.\nimport { a } from \"./a.js\";\nimport {\n  b,\n} from \"./b.js\";\nb(a);";
        assert_eq!(split_imports(module).1, "\nb(a);");
        assert_eq!(split_imports("// A.\nb(a);").1, "// A.\nb(a);");
    }
}
