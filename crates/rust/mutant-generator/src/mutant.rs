//! One textual edit, and the cheapest switch that means the same.

use lab_syntax::Span;

use crate::operator::Operator;

/// A mutant: one textual edit of a function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mutant {
    /// The mutant's id, a hash that depends only on the file's path, the function's name and the
    /// edits within that function.
    pub id: String,
    /// The operator that made the mutant.
    pub operator: Operator,
    /// The span of the replaced code in its file.
    pub span: Span,
    /// The code that takes the place of the span.
    pub replacement: String,
    /// The whole statement with and without the edit, if the mutant edits SQL.
    pub sql: Option<EditedSql>,
    pub(crate) form: Form,
    /// How the source asks to leave the mutant out, if it does.
    pub(crate) skipped: Option<&'static str>,
}

/// A statement before and after a mutant's edit. Each side lists the pieces of text that the source
/// spells out, between which the program may put any text. Both have as many pieces.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EditedSql {
    /// The pieces of the unchanged statement.
    pub original: Vec<String>,
    /// The pieces of the edited statement.
    pub edited: Vec<String>,
}

/// How a mutant is written into the one build of all mutants, so that it can be chosen at run time.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    /// The operands of `whole` are evaluated once, and a run-time switch picks the operator.
    Operands { whole: Span, by_reference: bool },
    /// The `&&` or `||` expression `whole` becomes an `if` that can act as either operator.
    Lazy { whole: Span },
    /// A run-time switch picks the expression `whole` or a mutated copy of it.
    Copy { whole: Span, has_temporaries: bool },
    /// The match arm whose pattern ends at `offset` gets a guard that fails under the mutant.
    Guard { offset: usize },
    /// A mutated copy of the whole body runs in place of the original. It is exact, but large.
    Body,
    /// The mutant is a syntax error, and is never built.
    Malformed,
}

/// The replacement of a span of `text`, with spaces where it would fuse with a token beside it.
pub fn padded(text: &str, span: &Span, replacement: &str) -> String {
    let fuses = |left: Option<char>, right: Option<char>| {
        let both = |is: fn(char) -> bool| left.is_some_and(is) && right.is_some_and(is);
        both(|letter| letter.is_alphanumeric() || letter == '_')
            || both(|sign| "+-*/%<>=&|^!.".contains(sign))
    };
    let before = text[..span.start].chars().next_back();
    let after = text[span.end..].chars().next();
    let (first, last) = (replacement.chars().next(), replacement.chars().last());
    let space = |needed| if needed { " " } else { "" };
    let left = space(fuses(before, first.or(after)));
    format!("{left}{replacement}{}", space(fuses(last, after)))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_replacement_is_set_apart_only_from_tokens_that_it_would_join() {
        for (text, span, replacement, expected) in [
            ("a+b", 1..2, "-", "-"),
            ("a+-b", 1..2, "-", "- "),
            ("if(a){}", 2..5, "true", " true"),
            ("return-a", 6..7, "", " "),
        ] {
            assert_eq!(super::padded(text, &span, replacement), expected, "{text}");
        }
    }
}
