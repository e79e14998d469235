//! Makes a call run at a point, with no change to types, moves or the order of drops.

use lab_syntax::{Edits, Markers, Placement, Point, Text};

/// Inserts a call that records the program state at an observation point, skipped while the
/// expression `skip_if` is true. All inserted text gets `tag`. Place points in their order.
pub(crate) fn place<T: Copy>(
    edits: &mut Edits<T>,
    point: &Point,
    call: Text<T>,
    skip_if: Option<String>,
    tag: T,
) {
    let plain = |text: &str| Text::tagged(text, tag);
    let call = match (&point.placement, skip_if) {
        (Placement::ForEntry { .. }, _) => Text::from("::__lab::Entry::").and(call),
        (_, Some(skip_if)) => Text::from(format!("if {skip_if} {{}} else {{ ::__lab::"))
            .and(call)
            .and(" }"),
        (_, None) => Text::from("::__lab::").and(call),
    };
    let around = |before: &str, after: &str| Text::tagged(plain(before).and(call).and(after), tag);
    match &point.placement {
        Placement::Before(offset) => {
            let start = format!(" {}", Markers::cfg(&point.cfg));
            edits.insert(*offset, around(&start, "; "));
        }
        Placement::Around(span) => edits.wrap(span, around("{ ", "; ("), plain(") }")),
        Placement::While { keyword, whole } => {
            edits.replace(keyword, around("loop { ", "; if "));
            edits.wrap(whole, "", plain(" else { break } }"));
        }
        Placement::ForEntry { whole, body } => {
            let entry = around("{ let mut __lab_entry = ", "; ");
            edits.wrap(whole, entry, plain(" }"));
            edits.insert(*body, plain("__lab_entry.cancel();"));
        }
        Placement::AfterTail(span) => {
            edits.wrap(span, plain("match ("), around(") { () => ", " }"));
        }
        Placement::End(offset) => edits.insert(*offset, around("; ", ";")),
    }
}
