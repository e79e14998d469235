//! Code that works out how far a value is from matching a pattern.

use lab_syntax::print;
use lab_syntax::syn::{self, Expr, Lit, Pat};

/// The name by which generated code refers to a reference to the matched value.
pub(crate) const VALUE: &str = "__lab_v";
/// How many alternatives of an or-pattern get a branch distance, as each costs a call at run time.
const MAX_ALTERNATIVES: usize = 64;

/// Writes a `u128` expression for how far [`VALUE`] is from matching a pattern. Returns `None` if
/// the pattern holds no constant, as no value is then nearer than another.
pub(crate) fn distance(pattern: &Pat) -> Option<String> {
    match pattern {
        Pat::Guard(guarded) => distance(&guarded.pat),
        Pat::Paren(inner) => distance(&inner.pat),
        Pat::Reference(reference) => distance(&reference.pat),
        Pat::Ident(binding) if let Some((_, inner)) = &binding.subpat => distance(inner),
        Pat::Ident(binding) => named(&print(&binding.ident), &binding.ident),
        Pat::Path(path) => named(&print(path), &path.path.segments.last()?.ident),
        Pat::Lit(constant) => Some(apart(&literal(&constant.lit), 0)),
        Pat::Range(bounds) => range(bounds),
        Pat::Or(or) => {
            let distances = or.cases.iter().take(MAX_ALTERNATIVES).filter_map(distance);
            distances.reduce(|one, other| format!("::__lab::least({one}, {other})"))
        }
        Pat::Tuple(tuple) => parts("(", tuple.elems.iter().map(|part| (None, part)), ")"),
        Pat::Slice(slice) => parts("[", slice.elems.iter().map(|part| (None, part)), "]"),
        Pat::TupleStruct(tuple) => {
            let open = format!("{}(", print(&tuple.path));
            parts(&open, tuple.elems.iter().map(|part| (None, part)), ")")
        }
        Pat::Struct(record) => {
            let fields = record.fields.iter();
            let fields = fields.map(|field| (Some(&field.member), &*field.pat));
            parts(&format!("{} {{", print(&record.path)), fields, ".. }")
        }
        _ => None,
    }
}

/// Writes the code for the branch distance to a compound pattern: the sum over its parts.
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
        let label = member.map_or(String::new(), |member| print(member) + ": ");
        bindings += &format!("{label}{binding}, ");
    }
    let pattern = format!("{open}{bindings}{close}");
    (!sum.is_empty())
        .then(|| format!("(match {VALUE} {{ {pattern} => 0_u128{sum}, _ => ::__lab::FAR }})"))
}

fn range(range: &syn::ExprRange) -> Option<String> {
    let end = |end: &Option<Box<Expr>>, side| {
        let constant = match &**end.as_ref()? {
            Expr::Lit(constant) => literal(&constant.lit),
            other => print(other),
        };
        Some(apart(&constant, side))
    };
    let ends = [end(&range.start, -1), end(&range.end, 1)];
    let distances = ends.into_iter().flatten();
    distances.reduce(|one, other| format!("{one}.saturating_add({other})"))
}

/// Writes the code for the branch distance to a named constant. `None` unless it is in capitals.
fn named(path: &str, name: &syn::Ident) -> Option<String> {
    let name = name.to_string();
    let is_constant = name.starts_with(char::is_uppercase) && !name.contains(char::is_lowercase);
    (is_constant && name.len() > 1).then(|| apart(path, 0))
}

/// Writes a literal. An integer gets a 128-bit suffix, as it would else be taken for an `i32`.
fn literal(literal: &Lit) -> String {
    match literal {
        Lit::Int(integer) if integer.base10_digits().starts_with('-') => {
            format!("{}_i128", integer.base10_digits())
        }
        Lit::Int(integer) => format!("{}_u128", integer.base10_digits()),
        other => print(other),
    }
}

fn apart(constant: &str, side: i8) -> String {
    format!("::__lab::apart({VALUE}, &{constant}, {side})")
}

#[cfg(test)]
mod tests {
    use super::*;
    use lab_syntax::syn::parse::Parser;

    fn check(pattern: &str, expected: Option<&str>) {
        let pattern = Pat::parse_multi.parse_str(pattern).unwrap();
        let code = distance(&pattern).map(|code| code.replace("::__lab::", "").replace(VALUE, "v"));
        assert_eq!(code.as_deref(), expected);
    }

    #[test]
    fn constants_and_ranges_have_a_distance() {
        check("7", Some("apart(v, &7_u128, 0)"));
        check("MAX", Some("apart(v, &MAX, 0)"));
        check("'a'..", Some("apart(v, &'a', -1)"));
        check(
            "'a' | 'b'",
            Some("least(apart(v, &'a', 0), apart(v, &'b', 0))"),
        );
    }

    #[test]
    fn bindings_and_variants_have_no_distance() {
        for pattern in ["x", "None", "Some(_)", "(a, ..)"] {
            check(pattern, None);
        }
    }
}
