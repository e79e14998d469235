//! Writes the marks of one function, with no change to types, moves or the order of drops.

use lab_syntax::{Branching, Edits, Insertion, Markers};

use crate::marks::frame::Frames;

/// Inserts the calls that record a function's branches, numbered from `first_slot`. Each `while`
/// must also be turned into a `loop` with an `if` and an `else`, as placing its state probe does.
pub(crate) fn place_marks<T>(edits: &mut Edits<T>, branching: &Branching, first_slot: u32) {
    let frames = Frames::of(branching);
    // A macro may splice statements into its caller's block, where they must hide no other frame.
    let frame = |mark: &usize| match branching.macro_depths[*mark] {
        0 => "__lab_frame".into(),
        depth => format!("__lab_frame{depth}"),
    };
    let arguments =
        |mark: &usize| format!("{}, &mut {} as _", first_slot + *mark as u32, frame(mark));
    let call = |mark: &usize| format!("::__lab::mark({})", arguments(mark));
    let entry = |mark, routine: usize| {
        let size = frames.sizes[routine];
        let words = ", 0".repeat(size as usize);
        let (frame, call) = (frame(mark), call(mark));
        format!(" let mut {frame} = [{size}_u64{words}]; {call}; ")
    };
    for insertion in &branching.insertions {
        match insertion {
            Insertion::Statement(mark, offset, cfg) => {
                edits.insert(*offset, format!(" {}{};", Markers::cfg(cfg), call(mark)));
            }
            Insertion::Function(mark, offset) => edits.insert(*offset, entry(mark, 0)),
            Insertion::Closure(mark, body, routine) => {
                edits.wrap(body, format!("{{{}(", entry(mark, *routine)), ") }");
            }
            Insertion::Argument(mark, value, routine) => {
                edits.wrap(value, format!("({{{}(", entry(mark, *routine)), ") })");
            }
            Insertion::Statements(mark, offset, routine) => {
                edits.insert(*offset, entry(mark, *routine));
            }
            Insertion::Before(mark, span, true) => {
                edits.wrap(span, format!("{{ {}; (", call(mark)), ") }");
            }
            Insertion::Before(mark, span, false) => {
                edits.wrap(span, format!("{{ {}; ", call(mark)), " }");
            }
            Insertion::Else(mark, block) => {
                edits.wrap(block, "", format!(" else {{ {}; }}", call(mark)));
            }
            Insertion::WhileEnds(mark, body) => {
                edits.wrap(body, "", format!(" else if {} {{ break }}", call(mark)));
            }
            Insertion::ForEnds(mark, iterator, whole) => {
                let end = format!(" if __lab_ended {{ {}; }} }}", call(mark));
                edits.wrap(whole, "{ let mut __lab_ended = false; ", end);
                edits.wrap(iterator, " ::__lab::watch(", ", &mut __lab_ended)");
            }
            Insertion::Operand(mark, offset, true) => {
                edits.insert(*offset, format!(" {} && ", call(mark)));
            }
            Insertion::Operand(mark, offset, false) => {
                edits.insert(*offset, format!(" !{} || ", call(mark)));
            }
            Insertion::Value(mark, span, value) => {
                // A mark returns true, so it can follow an operand of this value and keep that.
                let joint = if *value { "&& " } else { "|| !" };
                edits.wrap(span, "((", format!(") {joint}{})", call(mark)));
            }
            Insertion::Try(mark, operand) => {
                let end = format!(", {})", arguments(mark));
                edits.wrap(operand, " ::__lab::tried(", end);
            }
        }
    }
}
