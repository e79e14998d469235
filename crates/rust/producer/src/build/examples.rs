//! Whether the examples must be built. `cargo test` builds them, and a test may run one.

use std::path::Path;

use lab_producer::bulk;

use crate::project::members::Member;
use lab_producer::{Context, Selection};

/// A test finds a built example by the name of its folder, which stands in a string of the test or
/// of a helper in the workspace. Where no source has one, the cost is saved.
pub(crate) fn may_be_run(
    context: &Context,
    workspace: &Path,
    members: &[Member],
    selection: &Selection,
) -> bool {
    let mut targets = members.iter().flat_map(|member| &member.package.targets);
    // With these flags cargo builds none either.
    if selection.lib || selection.all_tests || !targets.any(|target| target.is_example()) {
        return false;
    }
    let entries = bulk::survey(context, workspace).entries;
    let sources = entries
        .iter()
        .filter(|(path, _)| path.extension().is_some_and(|it| it == "rs"));
    let mut texts = sources.flat_map(|(path, _)| std::fs::read_to_string(workspace.join(path)));
    texts.any(|text| text.lines().any(names_the_folder))
}

fn names_the_folder(line: &str) -> bool {
    let after_quote = line.split_once('"').map_or("", |(_, rest)| rest);
    after_quote.contains("examples") && !line.contains("include_str!")
}
