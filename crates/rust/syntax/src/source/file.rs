//! One parsed file.

use super::declared::Declared;
use super::function::Function;
use super::type_definition::TypeDefinition;
use crate::macros::includes::IncludePath;
use crate::span::Span;
use crate::tokens::limits::Limit;

/// A parsed Rust file, and what it holds outside test code.
#[derive(Default)]
pub struct Source {
    /// The file's text, unchanged.
    pub text: String,
    /// The functions that have a body, and the code that is measured like one. Outer ones come first.
    pub functions: Vec<Function>,
    /// The functions that a plain `#[test]` marks.
    pub tests: Vec<TestFunction>,
    /// The file's structs, enums and unions, with those of test code, as states can hold them.
    pub types: Vec<TypeDefinition>,
    /// The file's types, statics, aliases and traits outside test code.
    pub declared: Vec<Declared>,
    /// The modules that the file declares without a body.
    pub modules: Vec<Module>,
    /// The calls of `include!` in the file.
    pub includes: Vec<Include>,
    /// The modules whose bodies lie in the file, outer ones first.
    pub inline_modules: Vec<InlineModule>,
    /// The name and the rules of each macro that the file defines.
    pub macros: Vec<(String, proc_macro2::TokenStream)>,
    /// The code of the file that has lines, but gets no instrumentation and no mutants.
    pub unmeasured: Vec<Unmeasured>,
    /// The code of the file that has no lines of its own, and gets no mutants.
    pub unmutated: Vec<Unmeasured>,
    /// The predicates of the file's inner `cfg` attributes.
    pub cfg: Vec<String>,
    /// Whether an inner attribute makes the whole file test code.
    pub is_test_only: bool,
    pub(super) line_starts: Vec<usize>,
}

/// A function that `#[test]` marks.
pub struct TestFunction {
    /// The function's name, without the path of its module.
    pub name: String,
    /// The span of the function, with its attributes.
    pub span: Span,
    /// The span of the function's body, without the braces.
    pub inside: Span,
}

/// A declaration such as `mod name;`, of a module that lies in another file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Module {
    /// The folders that the enclosing inline modules stand for.
    pub folders: Vec<String>,
    /// The module's name, if rustc may look for the file by that.
    pub name: Option<String>,
    /// The files that the module's `path` attributes may name.
    pub paths: Vec<String>,
    /// Whether only tests compile the module.
    pub is_test_only: bool,
    /// What must hold for the module to be compiled, as far as this file tells.
    pub conditions: Conditions,
}

/// A module whose body stands in braces.
pub struct InlineModule {
    /// The module's path within the file.
    pub name: String,
    /// The span of the module, without its attributes.
    pub span: Span,
    /// What must hold for the module to be compiled, as far as this file tells.
    pub conditions: Conditions,
}

/// What decides whether an item is compiled.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Conditions {
    /// The predicates of the `cfg` attributes on and around the item.
    pub cfg: Vec<String>,
    /// The names of the macros that are given the item, each of which may add a `cfg`.
    pub macros: Vec<String>,
}

/// A call of `include!`.
pub struct Include {
    /// The file that the call names.
    pub path: IncludePath,
    /// Whether the file holds one expression, and not items.
    pub is_expression: bool,
    /// Whether only tests compile the call.
    pub is_test_only: bool,
    /// What must hold for the call to be compiled, as far as this file tells.
    pub conditions: Conditions,
}

/// A piece of code that lab leaves without instrumentation, with the reason.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unmeasured {
    /// The span of the code in its file.
    pub span: Span,
    /// The name of the function, item or macro that holds the code.
    pub name: String,
    /// Why the code is left out, as a clause for the user.
    pub reason: &'static str,
}

/// Why a file cannot be measured.
#[derive(Debug, thiserror::Error)]
pub enum SourceError {
    /// The file is too large, or nests too deeply.
    #[error(transparent)]
    Limit(#[from] Limit),
    /// The parser rejects the file.
    #[error("line {} cannot be parsed: {}", .0.span().start().line, .0)]
    Syntax(#[from] syn::Error),
}

impl Conditions {
    /// The conditions of an item that needs both these and the `inner` ones.
    #[must_use]
    pub fn and(&self, inner: &Self) -> Self {
        Self {
            cfg: [&self.cfg[..], &inner.cfg].concat(),
            macros: [&self.macros[..], &inner.macros].concat(),
        }
    }
}

impl Source {
    /// The number of the line on which a byte offset lies, from 1.
    pub fn line(&self, offset: usize) -> u32 {
        let line = self.line_starts.partition_point(|&start| start <= offset);
        line.max(1) as u32
    }

    /// The text of the line with this number, from 1.
    pub fn text_of_line(&self, number: u32) -> Option<&str> {
        let start = self.line_starts.get((number as usize).checked_sub(1)?)?;
        self.text[*start..].lines().next()
    }

    /// The column of an offset, in characters from 1.
    pub fn column(&self, offset: usize) -> u32 {
        let start = self.line_starts[self.line(offset) as usize - 1];
        self.text[start.min(offset)..offset].chars().count() as u32 + 1
    }

    /// How many lines a span touches.
    pub fn line_count(&self, span: &Span) -> u32 {
        self.line(span.end) - self.line(span.start) + 1
    }
}
