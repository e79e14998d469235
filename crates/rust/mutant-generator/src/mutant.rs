//! One textual edit, and the cheapest switch that means the same.

use lab_syntax::Span;

use crate::Operator;

/// An edit of a function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mutant {
    /// Depends on the file's path, the function's name and the edits within that function alone.
    pub id: String,
    /// Its kind.
    pub operator: Operator,
    /// What is replaced.
    pub span: Span,
    /// What replaces it.
    pub replacement: String,
    pub(crate) form: Form,
    /// Why the source asks to leave it out, if it does.
    pub(crate) skipped: Option<&'static str>,
}

/// How a mutant is put behind a switch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    /// The operands of this expression are evaluated once, and the switch picks the operator.
    Operands { whole: Span, by_reference: bool },
    /// This `&&` or `||` becomes an `if`.
    Lazy { whole: Span },
    /// The switch picks this expression or an edited copy of it.
    Copy { whole: Span, has_temporaries: bool },
    /// The arm whose pattern ends here gets a guard.
    Guard { offset: usize },
    /// The function starts with an edited copy of its body. It is exact, but large.
    Body,
    /// The edit is a syntax error.
    Malformed,
}

/// The replacement of a span of `text`, with spaces where it would fuse with a token beside it.
pub fn padded(text: &str, span: &Span, replacement: &str) -> String {
    let fuses = |left: Option<char>, right: Option<char>| {
        let both = |is: fn(char) -> bool| left.is_some_and(is) && right.is_some_and(is);
        both(|it| it.is_alphanumeric() || it == '_') || both(|it| "+-*/%<>=&|^!.".contains(it))
    };
    let (before, after) = (
        text[..span.start].chars().next_back(),
        text[span.end..].chars().next(),
    );
    let (first, last) = (replacement.chars().next(), replacement.chars().last());
    let space = |needed| if needed { " " } else { "" };
    let left = space(fuses(before, first.or(after)));
    format!("{left}{replacement}{}", space(fuses(last, after)))
}
