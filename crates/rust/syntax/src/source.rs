//! One parsed file.

use crate::{Function, IncludePath, Limit, Span, TypeDefinition, edition_2015, items};

/// A file, and what it holds outside test code.
pub struct Source {
    /// The file as it is.
    pub text: String,
    /// The functions that have a body, outer ones first.
    pub functions: Vec<Function>,
    /// The functions that a plain `#[test]` marks.
    pub tests: Vec<TestFunction>,
    /// The structs, enums and unions. Those of test code are here too, as they enter states.
    pub types: Vec<TypeDefinition>,
    /// The modules that it declares without a body.
    pub modules: Vec<Module>,
    /// The calls of `include!` in the file.
    pub includes: Vec<Include>,
    /// The names of the macros that it defines.
    pub macros: Vec<String>,
    /// The code that gets no probes and no mutants.
    pub unmeasured: Vec<Unmeasured>,
    /// Whether an inner attribute makes the whole file test code.
    pub is_test_only: bool,
    line_starts: Vec<usize>,
}

/// A test of libtest.
pub struct TestFunction {
    /// The last part of its name.
    pub name: String,
    /// The item, with its attributes.
    pub span: Span,
    /// Its body without the braces.
    pub inside: Span,
}

/// A module that lies in another file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Module {
    /// The folders that the enclosing inline modules stand for.
    pub folders: Vec<String>,
    /// The module's name, if rustc may look for the file by that.
    pub name: Option<String>,
    /// What `path` attributes name.
    pub paths: Vec<String>,
    /// Whether only tests compile it.
    pub is_test_only: bool,
}

/// A call of `include!`.
pub struct Include {
    /// The file that it names.
    pub path: IncludePath,
    /// Whether the file holds one expression, and not items.
    pub is_expression: bool,
    /// Whether only tests compile it.
    pub is_test_only: bool,
}

/// Code that is left as it is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unmeasured {
    /// Where it is.
    pub span: Span,
    /// The item or macro.
    pub name: String,
    /// Why.
    pub reason: &'static str,
}

/// A file that cannot be measured.
#[derive(Debug, thiserror::Error)]
pub enum SourceError {
    /// It is past a limit.
    #[error(transparent)]
    Limit(#[from] Limit),
    /// The parser rejects it.
    #[error("line {} cannot be parsed: {}", .0.span().start().line, .0)]
    Syntax(#[from] syn::Error),
}

impl Source {
    /// Parses a file.
    pub fn parse(text: String) -> Result<Self, SourceError> {
        Limit::check_size(text.len() as u64)?;
        let tokens: proc_macro2::TokenStream =
            blank_preamble(&text).parse().map_err(syn::Error::from)?;
        Limit::check_shape(tokens.clone(), 0, 0)?;
        let file = edition_2015::parse(tokens)?;
        let first = if text.starts_with('\u{feff}') { 3 } else { 0 };
        let later = text.match_indices('\n').map(|(at, _)| at + 1);
        let mut source = Self {
            line_starts: std::iter::once(first).chain(later).collect(),
            text,
            functions: Vec::new(),
            tests: Vec::new(),
            types: Vec::new(),
            modules: Vec::new(),
            macros: Vec::new(),
            includes: Vec::new(),
            unmeasured: Vec::new(),
            is_test_only: false,
        };
        items::collect(&file, &mut source);
        Ok(source)
    }

    /// The text of the file as the lexer takes it, with every offset unchanged.
    pub(crate) fn code(&self) -> String {
        blank_preamble(&self.text)
    }

    /// The line of an offset, from 1.
    pub fn line(&self, offset: usize) -> u32 {
        (self.line_starts.partition_point(|&start| start <= offset)).max(1) as u32
    }

    /// The line with this number, from 1.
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

/// Turns a byte order mark and a shebang into as many spaces, so that offsets hold.
pub(crate) fn blank_preamble(text: &str) -> String {
    let code = text.trim_start_matches('\u{feff}');
    let code = match code.strip_prefix("#!") {
        Some(rest) if !rest.trim_start().starts_with('[') => {
            &rest[rest.find('\n').unwrap_or(rest.len())..]
        }
        _ => code,
    };
    " ".repeat(text.len() - code.len()) + code
}
