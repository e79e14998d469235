//! One item of a module.

use std::collections::BTreeSet;

use crate::span::Span;

/// An item of a file or of an inline module. Each name that a `use` binds is an item of its own.
pub struct Item {
    /// What messages call the item, such as `fn helper`.
    pub label: String,
    /// How other code can come to depend on the item.
    pub kind: ItemKind,
    /// The span of the item with its attributes. Of an inline module it holds only the header.
    pub span: Span,
    /// The inline modules around the item. The header of a module lies in that module.
    pub module: Vec<String>,
    /// Whether only the crate's own test binary compiles the item.
    pub is_test_only: bool,
    /// The names that the item defines. Those of an impl are the types in its header.
    pub names: Vec<String>,
    /// What the item's code mentions.
    pub mentions: Mentions,
    /// Whether an attribute or a derive on the item may define names of its own.
    pub has_unknown_attribute: bool,
    /// The spans of the doc comments in the item that no macro can read.
    pub docs: Vec<Span>,
}

/// The sorts of item, by how other code can come to depend on one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ItemKind {
    /// A function with an attribute such as `#[test]`, `#[tokio::test]` or `#[fixture]`.
    Test,
    /// Any other function.
    Function,
    /// A constant or a static.
    Value,
    /// A struct, an enum or a union.
    Type,
    /// A type alias.
    Alias,
    /// A trait. Its names are its own and those of its members.
    Trait,
    /// An impl.
    Impl,
    /// A `macro_rules!`, and whether the items that it makes are all tests.
    Macro {
        /// Whether each function that the macro makes is a test, and it makes no other item.
        makes_only_tests: bool,
    },
    /// A call of the macro with this name. The first word of its input is the item's name.
    MacroCall(String),
    /// One path of a `use`.
    Import {
        /// The path's segments. The last is `*` for a glob.
        path: Vec<String>,
        /// The text of a `use` that holds only this path.
        code: String,
    },
    /// The header of a module, or an inner attribute.
    Module,
    /// An item that may affect any code of its crate, such as `extern crate`.
    Other,
}

/// The words in a piece of code, without those of its comments.
#[derive(Clone, Default)]
pub struct Mentions {
    /// The names, the keywords and the words in literals.
    pub words: BTreeSet<String>,
    /// The words that may name a module.
    pub qualifiers: BTreeSet<String>,
    /// The last fixed part of each string that a macro or an attribute may take for a path.
    pub macro_paths: BTreeSet<String>,
    /// Whether the code acts where nothing names it: it speaks to the linker, or holds an impl for
    /// a type from outside.
    pub acts_unnamed: bool,
    /// Whether the compiler may evaluate a name in the code: in a constant, in a static, or as the
    /// length of an array or a generic argument.
    pub evaluates: bool,
}
