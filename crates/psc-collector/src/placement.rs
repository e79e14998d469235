//! Makes a call run at a point, with no change to types, moves or the order of drops.

use lab_syntax::{Edits, Markers, Placement, Point, Text};

/// `call` names one of the runtime's state functions, with its arguments. `tag` goes on all that
/// is inserted. Points must be placed in their order.
pub(crate) fn place<T: Copy>(edits: &mut Edits<T>, point: &Point, call: Text<T>, tag: T) {
    let plain = |text: &str| Text::tagged(text, tag);
    let around = |before: &str, after: &str| Text::tagged(plain(before).and(call).and(after), tag);
    match &point.placement {
        Placement::Before(offset) => {
            let start = format!(" {}::__lab::", Markers::cfg(&point.cfg));
            edits.insert(*offset, around(&start, "; "));
        }
        Placement::Around(span) => edits.wrap(span, around("{ ::__lab::", "; ("), plain(") }")),
        Placement::While { keyword, whole } => {
            edits.replace(keyword, around("loop { ::__lab::", "; if "));
            edits.wrap(whole, "", plain(" else { break } }"));
        }
        Placement::ForEntry { whole, body } => {
            let entry = around("{ let mut __lab_entry = ::__lab::Entry::", "; ");
            edits.wrap(whole, entry, plain(" }"));
            edits.insert(*body, plain("__lab_entry.cancel();"));
        }
        Placement::AfterTail(span) => {
            edits.wrap(span, plain("match ("), around(") { () => ::__lab::", " }"));
        }
        Placement::End(offset) => edits.insert(*offset, around("; ::__lab::", ";")),
    }
}
