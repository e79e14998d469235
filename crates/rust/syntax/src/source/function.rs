//! A function with a body.

use quote::ToTokens;
use syn::{AttrStyle, Attribute, Block, Signature};

use crate::span::{Span, contains};
use crate::tokens::text::{last_name, print, span_of};

/// A free function, a method, or other code that is measured like the body of one.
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
    /// What kind of code the function stands for.
    pub origin: Origin,
    /// Whether the body needs braces around it before a statement can be added.
    pub lacks_braces: bool,
    /// The predicates of the `cfg` attributes on and around the function, within its file.
    pub cfg: Vec<String>,
    /// The innermost macro call that is given the function.
    pub(crate) call: Option<MacroCall>,
}

/// The kinds of code that a [`Function`] can stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// An item that starts with `fn`.
    Function,
    /// The initialiser of a constant or a static, without its closures. The compiler evaluates it.
    Constant,
    /// An initialiser that runs at its first use, or a closure in any other initialiser.
    LazyValue,
    /// A rule of a `macro_rules!` that expands to statements or to control flow.
    MacroRule {
        /// Whether other crates can call the macro.
        is_exported: bool,
    },
    /// A block or a closure that is given to a macro which makes items.
    MacroInput,
}

/// The place of a macro call.
#[derive(Clone)]
pub(crate) struct MacroCall {
    /// The macro's name, without its path.
    pub name: String,
    pub span: Span,
    /// The span between the call's brackets.
    pub arguments: Span,
}

impl Function {
    /// The span of a syntax node of this function, without the node's attributes.
    pub fn span_of(&self, node: &impl ToTokens) -> Span {
        balance(span_of(node, false), &self.repetitions)
    }

    /// The span of a syntax node of this function, with the node's attributes.
    pub fn span_with_attributes(&self, node: &impl ToTokens) -> Span {
        balance(span_of(node, true), &self.repetitions)
    }

    /// Whether the function returns an `impl Trait`, or has no signature that tells its type.
    pub fn hides_type(&self) -> bool {
        self.origin != Origin::Function || print(&self.signature.output).contains("impl ")
    }

    /// Whether the function stands in the input of a macro.
    pub fn is_given_to_macro(&self) -> bool {
        self.call.is_some()
    }

    /// Whether the compiler may evaluate the function. An attribute macro can make it `const`.
    pub fn may_be_const(&self) -> bool {
        matches!(self.origin, Origin::Constant | Origin::MacroRule { .. })
            || self.signature.constness.is_some()
            || self.has_unknown_attribute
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
}

impl MacroCall {
    pub fn of(call: &syn::Macro) -> Self {
        let brackets = call.delimiter.span().join().byte_range();
        Self {
            name: last_name(&call.path),
            span: span_of(&call.path, true).start..brackets.end,
            arguments: brackets.start + 1..brackets.end - 1,
        }
    }
}

/// Widens a span that would cut one of these `$( … )*` in two.
pub(crate) fn balance(mut span: Span, repetitions: &[Span]) -> Span {
    for repetition in repetitions {
        match [span.start, span.end].map(|offset| repetition.contains(&offset)) {
            [true, false] => span.start = repetition.start,
            [false, true] if span.end > repetition.start => span.end = repetition.end,
            _ => {}
        }
    }
    span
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
