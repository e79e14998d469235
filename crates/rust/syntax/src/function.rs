//! A function with a body.

use quote::ToTokens;
use syn::{AttrStyle, Attribute, Block, Signature};

use crate::text::span_of;
use crate::{Span, contains, print};

/// A free function, a method, or either inside a `macro_rules!`.
pub struct Function {
    /// Its path within the file, such as `Ratio::new` or `<Ratio as Add>::add`.
    pub name: String,
    /// How many functions before it in the file have the same name.
    pub namesakes: usize,
    /// The last name in the path of the trait that it implements.
    pub implements: Option<String>,
    /// The last name in the path of the type in whose impl it stands.
    pub owner: Option<String>,
    /// From the signature to the closing brace.
    pub span: Span,
    /// The body without its braces and inner attributes.
    pub inside: Span,
    /// As parsed.
    pub signature: Signature,
    /// As parsed.
    pub body: Block,
    /// Whether `mutants::skip` stands on it or around it.
    pub skips_mutants: bool,
    /// Whether an attribute on it or around it may be a macro, which sees its body.
    pub has_unknown_attribute: bool,
    /// Whether it stands in a `macro_rules!`.
    pub is_in_macro: bool,
    /// The `$( … )*` within it, inner ones first.
    pub(crate) repetitions: Vec<Span>,
}

impl Function {
    /// Where a node of this function stands, without its attributes.
    pub fn span_of(&self, node: &impl ToTokens) -> Span {
        self.balance(span_of(node, false))
    }

    /// Where a node of this function stands, with its attributes.
    pub fn span_with_attributes(&self, node: &impl ToTokens) -> Span {
        self.balance(span_of(node, true))
    }

    /// Whether it returns an `impl Trait`.
    pub fn hides_type(&self) -> bool {
        print(&self.signature.output).contains("impl ")
    }

    /// Whether the compiler may evaluate it. An attribute can make a function `const`.
    pub fn may_be_const(&self) -> bool {
        self.signature.constness.is_some() || self.has_unknown_attribute
    }

    /// Whether a macro may write `inner` many times in one `outer`.
    pub fn repeats_within(&self, inner: &Span, outer: &Span) -> bool {
        (self.repetitions.iter()).any(|it| contains(it, inner) && contains(outer, it))
    }

    /// A span with the repetitions of `text` that start with it.
    pub(crate) fn with_repetitions(&self, span: &Span, text: &str) -> Span {
        let around = self.repetitions.iter().filter(|it| contains(it, span));
        around.fold(span.clone(), |inner, outer| {
            if text[outer.start..inner.start].trim_end() == "$(" {
                outer.clone()
            } else {
                inner
            }
        })
    }

    /// Widens a span that would cut a repetition in two.
    fn balance(&self, mut span: Span) -> Span {
        for repetition in &self.repetitions {
            match (
                repetition.contains(&span.start),
                repetition.contains(&span.end),
            ) {
                (true, false) => span.start = repetition.start,
                (false, true) if span.end > repetition.start => span.end = repetition.end,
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
    let inner = (attributes.iter()).rfind(|it| matches!(it.style, AttrStyle::Inner(_)));
    let start = match inner.map(|it| span_of(it, true).end) {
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
