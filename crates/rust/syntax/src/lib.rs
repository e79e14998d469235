//! Rust source as functions, observation points and byte edits.
//!
//! The mutant generator and the PSC collector both read a [`Source`] and write [`Edits`]. This
//! crate does no I/O. Syntax trees are deep, so call it on a thread with a large stack.

mod attributes;
mod branching;
mod const_graph;
mod documentation;
mod edit;
mod edition_2015;
mod embeds;
mod flow;
mod function;
mod includes;
mod items;
mod known_macros;
mod limits;
mod live_words;
mod macro_body;
mod reach;
mod rewrite;
mod source;
mod text;
mod type_definition;

pub use branching::{Branching, Insertion, Next, Node, Step};
pub use const_graph::{ConstGraph, FunctionPosition};
pub use documentation::{CodeBlock, Documentation};
pub use edit::{Edits, Rendered, Text};
pub use embeds::Embed;
pub use flow::{Flow, Gate, Placement, Point, Read, VariableId};
pub use function::Function;
pub use includes::IncludePath;
pub use known_macros::{cfg_branches, macro_arguments, macro_diverges};
pub use limits::Limit;
pub use live_words::live_words;
pub use macro_body::is_metavariable;
pub use reach::loose_ends;
pub use rewrite::{Diagnostic, Markers, Rewrite};
pub use source::{Include, Module, Source, SourceError, TestFunction, Unmeasured};
pub use syn;
pub use text::{on_one_line, print, words};
pub use type_definition::{Field, Shape, TypeDefinition, Variant};

/// Byte offsets into a text.
pub type Span = std::ops::Range<usize>;

/// Whether the one span lies within the other.
pub fn contains(outer: &Span, inner: &Span) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}
