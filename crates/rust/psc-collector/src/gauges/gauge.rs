//! Finds and inserts gauges. Each operand is still evaluated once, and only where it was before.

use lab_runtime::exchange::{NOWHERE, Relation};
use lab_syntax::syn::parse::ParseStream;
use lab_syntax::syn::{self, BinOp, Expr, Pat, Token};
use lab_syntax::{Branching, Edits, Function, Source, Span, Text, print, words};

use crate::gauges::nodes::{self, Node};
use crate::gauges::pattern::{VALUE, distance};

/// An edit that makes a comparison or a pattern report its branch distance at run time.
pub(crate) enum Gauge {
    /// A comparison, whose two operands are bound to names, measured, and then compared.
    Operands {
        whole: Span,
        /// The span between the operands, and the text that replaces it.
        joint: (Span, String),
        end: String,
    },
    /// An expression that is matched against one pattern, with the code for its distance.
    Tested(Span, String),
    /// A `match`: the offset of its arms, and for some arms their branch's id and distance code.
    Arms(usize, Vec<(usize, String)>),
}

/// Plans the edits that report a function's branch distances, outer ones first. `redefined` lists
/// the package's own macros.
pub(crate) fn gauges(
    source: &Source,
    function: &Function,
    branching: &Branching,
    redefined: &[String],
) -> Vec<Gauge> {
    let mut found = Vec::new();
    nodes::for_each(function, redefined, |node| {
        found.extend(match node {
            Node::Expression(Expr::Binary(binary)) => comparison(function, binary),
            Node::Expression(Expr::MethodCall(call)) => method(source, function, call),
            Node::Expression(Expr::Match(matching)) => arms(function, branching, matching),
            Node::Expression(Expr::Let(test)) => tested(function, &test.expr, &test.pat),
            Node::Local(syn::Local { pat, init, .. }) => init
                .as_ref()
                .filter(|init| init.diverge.is_some())
                .and_then(|init| tested(function, &init.expr, pat)),
            Node::Macro(call) => {
                matches(call).and_then(|(value, pat)| tested(function, &value, &pat))
            }
            Node::Expression(_) => None,
        });
    });
    found
}

impl Gauge {
    /// Inserts the code that reports the branch distance. Call it after other edits of that span.
    pub fn place<T: Copy>(&self, edits: &mut Edits<T>, first_mark: u32, tag: T) {
        let tagged = |text: &str| Text::tagged(text, tag);
        match self {
            Gauge::Operands { whole, joint, end } => {
                edits.wrap(whole, tagged("(match (&("), tagged(end));
                edits.replace(&joint.0, tagged(&joint.1));
            }
            Gauge::Tested(span, distance) => {
                let note = format!("::__lab::patterns(&[({NOWHERE}, {distance})]);");
                let end =
                    format!(") {{ __lab_t => {{ let {VALUE} = &__lab_t; {note} __lab_t }} }})");
                edits.wrap(span, tagged("(match ("), tagged(&end));
            }
            Gauge::Arms(offset, arms) => {
                let entry = |(mark, distance): &(usize, String)| {
                    format!("({}, {distance}), ", first_mark + *mark as u32)
                };
                let all: String = arms.iter().map(entry).collect();
                let arm = format!(" ref {VALUE} if ::__lab::patterns(&[{all}]) => loop {{}}, ");
                edits.insert(*offset, tagged(&arm));
            }
        }
    }
}

fn comparison(function: &Function, binary: &syn::ExprBinary) -> Option<Gauge> {
    let relation = match binary.op {
        BinOp::Eq(_) | BinOp::Ne(_) => Relation::Equal,
        BinOp::Lt(_) | BinOp::Le(_) | BinOp::Gt(_) | BinOp::Ge(_) => Relation::Order,
        _ => return None,
    };
    let applied = format!("*__lab_l {} *__lab_r", print(&binary.op));
    Some(Gauge::Operands {
        whole: function.span_of(binary),
        joint: (function.span_of(&binary.op), "), &(".into()),
        end: format!("){}", applying(relation, &applied)),
    })
}

fn method(source: &Source, function: &Function, call: &syn::ExprMethodCall) -> Option<Gauge> {
    let name = call.method.to_string();
    let relation = match name.as_str() {
        "eq" | "ne" | "eq_ignore_ascii_case" => Relation::Equal,
        "cmp" | "partial_cmp" => Relation::Order,
        "starts_with" | "strip_prefix" => Relation::Prefix,
        "ends_with" | "strip_suffix" => Relation::Suffix,
        "contains" | "find" | "rfind" | "split_once" | "rsplit_once" => Relation::Part,
        _ => return None,
    };
    // A closure would lose the types that the method gives it.
    let argument = call.args.first();
    let argument = argument.filter(|argument| !matches!(argument, Expr::Closure(_)))?;
    let joint = function.span_of(&call.receiver).end..function.span_of(argument).start;
    let lines = "\n".repeat(source.text.get(joint.clone())?.matches('\n').count());
    let is_plain = call.args.len() == 1 && !call.args.trailing_punct() && call.turbofish.is_none();
    is_plain.then(|| Gauge::Operands {
        whole: function.span_of(call),
        joint: (joint, format!("), {lines}(")),
        end: applying(relation, &format!("(*__lab_l).{name}(__lab_r)")),
    })
}

fn applying(relation: Relation, applied: &str) -> String {
    let note = format!("::__lab::gauge({}, __lab_l, &__lab_r);", relation as u8);
    format!(") {{ (__lab_l, __lab_r) => {{ {note} {applied} }} }})")
}

fn arms(function: &Function, branching: &Branching, matching: &syn::ExprMatch) -> Option<Gauge> {
    let whole = function.span_of(matching);
    let gauged = |arm: &syn::Arm| {
        let span = function.span_of(&arm.pat);
        let known = branching.arms.iter().find(|known| known.pattern == span)?;
        let is_plain = arm.attrs.is_empty() && !function.repeats_within(&span, &whole);
        Some((known.mark, distance(&arm.pat).filter(|_| is_plain)?))
    };
    let arms: Vec<_> = matching.arms.iter().filter_map(gauged).collect();
    let start = matching.brace_token.span.open().byte_range().end;
    (!arms.is_empty() && matching.attrs.is_empty()).then_some(Gauge::Arms(start, arms))
}

/// Plans the branch distance for matching `value` against one pattern, as in `if let`. The inserted
/// code moves or copies the value, so a pattern that binds by `ref` gets none.
fn tested(function: &Function, value: &Expr, pattern: &Pat) -> Option<Gauge> {
    let distance =
        distance(pattern).filter(|_| words(&print(pattern)).all(|word| word != "ref"))?;
    Some(Gauge::Tested(function.span_of(value), distance))
}

fn matches(call: &syn::Macro) -> Option<(Expr, Pat)> {
    let parse = |input: ParseStream| {
        let (value, _) = (input.parse()?, input.parse::<Token![,]>()?);
        let pattern = Pat::parse_multi_with_leading_vert(input)?;
        input.parse::<Option<Token![,]>>()?;
        Ok((value, pattern))
    };
    let is_matches = call.path.segments.last()?.ident == "matches";
    call.parse_body_with(parse).ok().filter(|_| is_matches)
}
