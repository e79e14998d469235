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
    pub(crate) form: Form,
    /// How the source asks to leave the mutant out, if it does.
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
