//! Code that works out how far a value is from matching a pattern.

use lab_syntax::print;
use lab_syntax::syn::{self, Expr, Lit, Pat};

/// The name of a reference to the value.
pub(crate) const VALUE: &str = "__lab_v";
/// Each constant takes a call at each match, and tables have thousands.
const MAX_ALTERNATIVES: usize = 64;

/// An expression of type `u128`. `None` if the pattern holds no constant, and so is no nearer for
/// one value than for another.
pub(crate) fn distance(pattern: &Pat) -> Option<String> {
    match pattern {
        Pat::Guard(it) => distance(&it.pat),
        Pat::Paren(it) => distance(&it.pat),
        Pat::Reference(it) => distance(&it.pat),
        Pat::Ident(syn::PatIdent {
            subpat: Some((_, inner)),
            ..
        }) => distance(inner),
        Pat::Ident(it) => named(&print(&it.ident), &it.ident),
        Pat::Path(it) => named(&print(it), &it.path.segments.last()?.ident),
        Pat::Lit(it) => Some(apart(&literal(&it.lit), 0)),
        Pat::Range(it) => range(it),
        Pat::Or(it) => (it.cases.iter().take(MAX_ALTERNATIVES).filter_map(distance))
            .reduce(|one, other| format!("::__lab::least({one}, {other})")),
        Pat::Tuple(it) => parts("(", it.elems.iter().map(|it| (None, it)), ")"),
        Pat::Slice(it) => parts("[", it.elems.iter().map(|it| (None, it)), "]"),
        Pat::TupleStruct(it) => {
            let open = format!("{}(", print(&it.path));
            parts(&open, it.elems.iter().map(|it| (None, it)), ")")
        }
        Pat::Struct(it) => {
            let fields = it.fields.iter().map(|it| (Some(&it.member), &*it.pat));
            parts(&format!("{} {{", print(&it.path)), fields, ".. }")
        }
        _ => None,
    }
}

/// Binds each part that has a distance, and adds them up.
fn parts<'a>(
    open: &str,
    parts: impl Iterator<Item = (Option<&'a syn::Member>, &'a Pat)>,
    close: &str,
) -> Option<String> {
    let (mut bindings, mut sum) = (String::new(), String::new());
    for (at, (member, part)) in parts.enumerate() {
        let binding = match distance(part) {
            Some(distance) => {
                sum += &format!(".saturating_add({{ let {VALUE} = __lab_{at}; {distance} }})");
                format!("__lab_{at}")
            }
            None if print(part).ends_with("..") => "..".into(),
            None => "_".into(),
        };
        let label = member.map_or(String::new(), |it| print(it) + ": ");
        bindings += &format!("{label}{binding}, ");
    }
    let pattern = format!("{open}{bindings}{close}");
    (!sum.is_empty())
        .then(|| format!("(match {VALUE} {{ {pattern} => 0_u128{sum}, _ => ::__lab::FAR }})"))
}

fn range(range: &syn::ExprRange) -> Option<String> {
    let end = |end: &Option<Box<Expr>>, side| {
        let constant = match &**end.as_ref()? {
            Expr::Lit(it) => literal(&it.lit),
            other => print(other),
        };
        Some(apart(&constant, side))
    };
    let ends = [end(&range.start, -1), end(&range.end, 1)];
    (ends.into_iter().flatten()).reduce(|one, other| format!("{one}.saturating_add({other})"))
}

/// Only its capitals tell a constant from a variant or a binding.
fn named(path: &str, name: &syn::Ident) -> Option<String> {
    let name = name.to_string();
    let is_constant = name.starts_with(char::is_uppercase) && !name.contains(char::is_lowercase);
    (is_constant && name.len() > 1).then(|| apart(path, 0))
}

/// A whole number would else be taken for an `i32`.
fn literal(literal: &Lit) -> String {
    match literal {
        Lit::Int(it) if it.base10_digits().starts_with('-') => {
            format!("{}_i128", it.base10_digits())
        }
        Lit::Int(it) => format!("{}_u128", it.base10_digits()),
        other => print(other),
    }
}

fn apart(constant: &str, side: i8) -> String {
    format!("::__lab::apart({VALUE}, &{constant}, {side})")
}
