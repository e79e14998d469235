//! A function with a body.

use quote::ToTokens;
use syn::{AttrStyle, Attribute, Block, Signature};

use crate::span::{Span, contains};
use crate::tokens::text::{print, span_of};

/// A free function, a method, or either inside a `macro_rules!`.
pub struct Function {
    /// The function's path within the file, such as `Ratio::new` or `<Ratio as Add>::add`.
    pub name: String,
    /// How many earlier functions in the file have the same path.
    pub namesakes: usize,
    /// The name of the trait in whose impl the function stands, without its path.
    pub implements: Option<String>,
    /// The name of the type in whose impl the function stands, without its path.
    pub owner: Option<String>,
    /// The span from the start of the signature to the closing brace.
    pub span: Span,
    /// The span of the body, without its braces and inner attributes.
    pub inside: Span,
    /// The syntax tree of the function's signature.
    pub signature: Signature,
    /// The syntax tree of the function's body.
    pub body: Block,
    /// Whether `mutants::skip` stands on the function or on an item around it.
    pub skips_mutants: bool,
    /// Whether an attribute on or around the function may be a macro that sees its body.
    pub has_unknown_attribute: bool,
    /// Whether the function stands in a `macro_rules!`.
    pub is_in_macro: bool,
    /// The span of each `$( … )*` within the function, inner ones first.
    pub(crate) repetitions: Vec<Span>,
}

impl Function {
    /// The span of a syntax node of this function, without the node's attributes.
    pub fn span_of(&self, node: &impl ToTokens) -> Span {
        self.balance(span_of(node, false))
    }

    /// The span of a syntax node of this function, with the node's attributes.
    pub fn span_with_attributes(&self, node: &impl ToTokens) -> Span {
        self.balance(span_of(node, true))
    }

    /// Whether the function returns an `impl Trait`.
    pub fn hides_type(&self) -> bool {
        print(&self.signature.output).contains("impl ")
    }

    /// Whether the compiler may evaluate the function. An attribute macro can make it `const`.
    pub fn may_be_const(&self) -> bool {
        self.signature.constness.is_some() || self.has_unknown_attribute
    }

    /// Whether a macro's `$( … )*` may write the span `inner` many times in one `outer`.
    pub fn repeats_within(&self, inner: &Span, outer: &Span) -> bool {
        let is_between = |repetition| contains(repetition, inner) && contains(outer, repetition);
        self.repetitions.iter().any(is_between)
    }

    /// Widens a span to each `$( … )*` whose content starts with it. `text` is the file's.
    pub(crate) fn with_repetitions(&self, span: &Span, text: &str) -> Span {
        let around = self
            .repetitions
            .iter()
            .filter(|outer| contains(outer, span));
        around.fold(span.clone(), |inner, outer| {
            if text[outer.start..inner.start].trim_end() == "$(" {
                outer.clone()
            } else {
                inner
            }
        })
    }

    /// Widens a span that would cut a `$( … )*` in two.
    fn balance(&self, mut span: Span) -> Span {
        for repetition in &self.repetitions {
            match [span.start, span.end].map(|offset| repetition.contains(&offset)) {
                [true, false] => span.start = repetition.start,
                [false, true] if span.end > repetition.start => span.end = repetition.end,
                _ => {}
            }
        }
        span
    }
}

/// Where statements can stand in a block whose owner has these attributes.
/// `None` if the block is a macro's `$block`.
pub(crate) fn inside_of(block: &Block, attributes: &[Attribute], text: &str) -> Option<Span> {
    let braces = block.brace_token.span.join().byte_range();
    let inner = attributes
        .iter()
        .rfind(|attribute| matches!(attribute.style, AttrStyle::Inner(_)));
    let start = match inner.map(|last| span_of(last, true).end) {
        // An inner doc comment runs to the end of its line.
        Some(end) if !text[..end].ends_with(']') || text[end..].starts_with(['\r', '\n']) => {
            end + text[end..braces.end].find('\n').map_or(0, |at| at + 1)
        }
        Some(end) => end,
        None => braces.start + 1,
    };
    text[braces.start..]
        .starts_with('{')
        .then(|| start..braces.end - 1)
}
