//! Makes comparisons and patterns tell their distances. Each operand is still evaluated once, and
//! only where it was before.

use lab_runtime::exchange::{NOWHERE, Relation};
use lab_syntax::syn::parse::ParseStream;
use lab_syntax::syn::{self, BinOp, Expr, Pat, Token};
use lab_syntax::{Branching, Edits, Function, Source, Span, Text, print, words};

use crate::gauges::nodes::{self, Node};
use crate::gauges::pattern::{VALUE, distance};

/// An edit that notes a distance.
pub struct Gauge(Kind);

enum Kind {
    /// Two operands, which are bound to names and then put to use.
    Operands {
        whole: Span,
        /// What stands between them, and what takes its place.
        joint: (Span, String),
        end: String,
    },
    /// An expression that is matched against one pattern, with the code for its distance.
    Tested(Span, String),
    /// Where the arms of a `match` begin, with the mark and the distance of some.
    Arms(usize, Vec<(usize, String)>),
}

/// Those of a function, outer ones first. `redefined` lists the macros that its package defines.
pub fn gauges(
    source: &Source,
    function: &Function,
    branching: &Branching,
    redefined: &[String],
) -> Vec<Gauge> {
    let mut found = Vec::new();
    nodes::for_each(function, redefined, |node| {
        found.extend(match node {
            Node::Expression(Expr::Binary(it)) => comparison(function, it),
            Node::Expression(Expr::MethodCall(it)) => method(source, function, it),
            Node::Expression(Expr::Match(it)) => arms(function, branching, it),
            Node::Expression(Expr::Let(it)) => tested(function, &it.expr, &it.pat),
            Node::Local(syn::Local { pat, init, .. }) => (init.as_ref())
                .filter(|it| it.diverge.is_some())
                .and_then(|it| tested(function, &it.expr, pat)),
            Node::Macro(it) => matches(it).and_then(|it| tested(function, &it.0, &it.1)),
            Node::Expression(_) => None,
        });
    });
    found.into_iter().map(Gauge).collect()
}

impl Gauge {
    /// It must come after all else that is wrapped around the same code.
    pub fn place<T: Copy>(&self, edits: &mut Edits<T>, first_mark: u32, tag: T) {
        let tagged = |text: &str| Text::tagged(text, tag);
        match &self.0 {
            Kind::Operands { whole, joint, end } => {
                edits.wrap(whole, tagged("(match (&("), tagged(end));
                edits.replace(&joint.0, tagged(&joint.1));
            }
            Kind::Tested(span, distance) => {
                let note = format!("::__lab::patterns(&[({NOWHERE}, {distance})]);");
                let end =
                    format!(") {{ __lab_t => {{ let {VALUE} = &__lab_t; {note} __lab_t }} }})");
                edits.wrap(span, tagged("(match ("), tagged(&end));
            }
            Kind::Arms(offset, arms) => {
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

fn comparison(function: &Function, it: &syn::ExprBinary) -> Option<Kind> {
    let relation = match it.op {
        BinOp::Eq(_) | BinOp::Ne(_) => Relation::Equal,
        BinOp::Lt(_) | BinOp::Le(_) | BinOp::Gt(_) | BinOp::Ge(_) => Relation::Order,
        _ => return None,
    };
    let applied = format!("*__lab_l {} *__lab_r", print(&it.op));
    Some(Kind::Operands {
        whole: function.span_of(it),
        joint: (function.span_of(&it.op), "), &(".into()),
        end: format!("){}", applying(relation, &applied)),
    })
}

fn method(source: &Source, function: &Function, it: &syn::ExprMethodCall) -> Option<Kind> {
    let name = it.method.to_string();
    let relation = match name.as_str() {
        "eq" | "ne" | "eq_ignore_ascii_case" => Relation::Equal,
        "cmp" | "partial_cmp" => Relation::Order,
        "starts_with" | "strip_prefix" => Relation::Prefix,
        "ends_with" | "strip_suffix" => Relation::Suffix,
        "contains" | "find" | "rfind" | "split_once" | "rsplit_once" => Relation::Part,
        _ => return None,
    };
    // A closure would lose the types that the method gives it.
    let argument = it
        .args
        .first()
        .filter(|it| !matches!(it, Expr::Closure(_)))?;
    let joint = function.span_of(&it.receiver).end..function.span_of(argument).start;
    let lines = "\n".repeat(source.text.get(joint.clone())?.matches('\n').count());
    let is_plain = it.args.len() == 1 && !it.args.trailing_punct() && it.turbofish.is_none();
    is_plain.then(|| Kind::Operands {
        whole: function.span_of(it),
        joint: (joint, format!("), {lines}(")),
        end: applying(relation, &format!("(*__lab_l).{name}(__lab_r)")),
    })
}

fn applying(relation: Relation, applied: &str) -> String {
    let note = format!("::__lab::gauge({}, __lab_l, &__lab_r);", relation as u8);
    format!(") {{ (__lab_l, __lab_r) => {{ {note} {applied} }} }})")
}

fn arms(function: &Function, branching: &Branching, it: &syn::ExprMatch) -> Option<Kind> {
    let whole = function.span_of(it);
    let gauged = |arm: &syn::Arm| {
        let span = function.span_of(&arm.pat);
        let mark = branching.arms.iter().find(|it| it.pattern == span)?.mark;
        let is_plain = arm.attrs.is_empty() && !function.repeats_within(&span, &whole);
        Some((mark, distance(&arm.pat).filter(|_| is_plain)?))
    };
    let arms: Vec<_> = it.arms.iter().filter_map(gauged).collect();
    let start = it.brace_token.span.open().byte_range().end;
    (!arms.is_empty() && it.attrs.is_empty()).then_some(Kind::Arms(start, arms))
}

/// The value is moved or copied, so a pattern that borrows from its place gets no gauge.
fn tested(function: &Function, value: &Expr, pattern: &Pat) -> Option<Kind> {
    let distance = distance(pattern).filter(|_| words(&print(pattern)).all(|it| it != "ref"))?;
    Some(Kind::Tested(function.span_of(value), distance))
}

fn matches(call: &syn::Macro) -> Option<(Expr, Pat)> {
    let parse = |input: ParseStream| {
        let (value, _) = (input.parse()?, input.parse::<Token![,]>()?);
        let pattern = Pat::parse_multi_with_leading_vert(input)?;
        input.parse::<Option<Token![,]>>()?;
        Ok((value, pattern))
    };
    let is_it = call.path.segments.last()?.ident == "matches";
    call.parse_body_with(parse).ok().filter(|_| is_it)
}
