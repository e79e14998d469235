//! Rust source as functions, observation points, decisions and byte edits.
//!
//! The mutant generator and the collectors all read a [`Source`] and write [`Edits`]. This crate
//! does no I/O. Syntax trees are deep, so call it on a thread with a large stack.

mod branching;
mod const_graph;
mod docs;
mod items;
mod macros;
mod outline;
mod points;
mod rewrite;
mod source;
mod span;
mod tokens;
mod versions;
mod walk;

pub use branching::found::{Branching, Insertion, Next, Node, Step};
pub use const_graph::graph::{ConstGraph, FunctionPosition};
pub use docs::documentation::{CodeBlock, Documentation};
pub use items::item::{Item, ItemKind, Mentions};
pub use macros::embeds::Embed;
pub use macros::entry_points::EntryPoint;
pub use macros::fragments::{Code, Fragment, fragments};
pub use macros::hidden_items::loose_ends;
pub use macros::includes::IncludePath;
pub use macros::rules::MacroRules;
pub use macros::standard::{
    cfg_branches, is_assertion, is_debug_assertion, macro_arguments, macro_diverges,
};
pub use outline::respace;
pub use outline::visitor::{Exclusion, NamedFunction, Outline};
pub use points::found::{Gate, ObservationPoints, Placement, Point, Read};
pub use points::inputs::MacroInput;
pub use rewrite::edit::{Edits, Rendered, Text};
pub use rewrite::inputs::{InputState, InputStates, TRACER_PREFIX, Tracers};
pub use rewrite::markers::Markers;
pub use rewrite::rounds::{Diagnostic, Rewrite};
pub use source::declared::{Declared, Storage, TraitMethod, Typed};
pub use source::features::missing_features;
pub use source::file::{
    Conditions, Include, Module, Source, SourceError, TestFunction, Unmeasured,
};
pub use source::function::{Function, Origin};
pub use source::live_words::live_words;
pub use source::strings::Identifier;
pub use source::type_definition::{Field, Shape, TypeDefinition, Variant};
pub use span::{Span, contains};
pub use syn;
pub use tokens::limits::Limit;
pub use tokens::macro_body::is_metavariable;
pub use tokens::text::{on_one_line, print, words};
pub use versions::{Change, ChangeSet, ChangedPlace, Changes, CompileError, Layout, Unrestorable};
pub use walk::scope::{VariableId, holds_let};
