//! Whether the examples must be built. `cargo test` builds them, and a test may run one.

use lab_producer::bulk;

use crate::project::Project;

/// Whether a test may run a built example. It would find one by the name of the folder `examples`,
/// so that word must stand in a string somewhere in the workspace.
pub(super) fn may_be_run(project: &Project) -> bool {
    let (selection, workspace) = (&project.selection, &project.workspace);
    let members = &project.members;
    let mut targets = members.iter().flat_map(|member| &member.package.targets);
    // With these flags cargo builds none either.
    if selection.names_binaries() || selection.doc || !targets.any(|target| target.is_example()) {
        return false;
    }
    // `cargo test` fails if a proc macro keeps an example from compiling.
    if project.measures_macro_code() {
        return true;
    }
    let entries = bulk::survey(project.context, workspace).entries;
    let paths = entries.iter().map(|(path, _)| workspace.join(path));
    let sources = paths.filter(|path| path.extension().is_some_and(|ending| ending == "rs"));
    let mut texts = sources.flat_map(std::fs::read_to_string);
    texts.any(|text| text.lines().any(names_the_folder))
}

fn names_the_folder(line: &str) -> bool {
    let after_quote = line.split_once('"').map_or("", |(_, rest)| rest);
    after_quote.contains("examples") && !line.contains("include_str!")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_string_that_is_not_included_names_the_folder() {
        assert!(names_the_folder(r#"target.join("examples")"#));
        assert!(!names_the_folder("// See the examples."));
        assert!(!names_the_folder(r#"include_str!("../examples/a.rs")"#));
    }
}
