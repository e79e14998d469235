//! What attributes say about the code they stand on.

use syn::punctuated::Punctuated;
use syn::{AttrStyle, Attribute, Expr, Lit, Meta, Token};

use crate::tokens::text::print;

/// Attributes of functions and of what holds them that the compiler or a tool knows by itself.
#[rustfmt::skip]
const INERT: [&str; 30] = [
    "allow", "automatically_derived", "cfg", "cfg_attr", "clippy", "cold", "coverage", "deny",
    "deprecated", "doc", "expect", "export_name", "forbid", "ignore", "inline", "macro_export",
    "macro_use", "must_use", "mutants", "no_mangle", "path", "proc_macro", "proc_macro_attribute",
    "proc_macro_derive", "rustfmt", "should_panic", "target_feature", "test", "track_caller",
    "warn",
];

/// Whether one of these attributes may be a macro. An inner attribute cannot be.
pub(crate) fn has_unknown(attributes: &[Attribute]) -> bool {
    let is_outer = |attribute: &&Attribute| matches!(attribute.style, AttrStyle::Outer);
    !possible(attributes.iter().filter(is_outer))
        .iter()
        .all(is_inert)
}

/// Whether an attribute is known to be no macro.
pub(crate) fn is_inert(meta: &Meta) -> bool {
    let first = meta.path().segments.first();
    first.is_some_and(|first| INERT.iter().any(|name| first.ident == name))
}

/// The predicates of the `cfg` attributes.
pub(crate) fn cfg_predicates(attributes: &[Attribute]) -> Vec<String> {
    cfgs(attributes).map(|tokens| print(&tokens)).collect()
}

/// Whether code with these attributes is a test, or is compiled for tests alone.
pub(crate) fn is_test_only(attributes: &[Attribute]) -> bool {
    let marks_test = |attribute: &Attribute| {
        let names = ["test", "bench", "rstest", "test_case", "quickcheck"];
        let last = attribute.path().segments.last();
        last.is_some_and(|last| names.iter().any(|name| last.ident == name))
    };
    attributes.iter().any(marks_test)
        || cfgs(attributes).any(|predicate| outside_tests(predicate) == Some(false))
}

pub(crate) fn skips_mutants(attributes: &[Attribute]) -> bool {
    let is_skip = |meta: &Meta| print(meta.path()).ends_with("mutants :: skip");
    possible(attributes).iter().any(is_skip)
}

pub(crate) fn is_packed(attributes: &[Attribute]) -> bool {
    let metas = possible(attributes);
    let reprs = metas.iter().filter(|meta| meta.path().is_ident("repr"));
    reprs
        .flat_map(arguments)
        .any(|option| option.path().is_ident("packed"))
}

/// The files that `path` attributes may name, and whether one of them always applies.
pub(crate) fn paths(attributes: &[Attribute]) -> (Vec<String>, bool) {
    let mut paths = Vec::new();
    for meta in possible(attributes) {
        if let Meta::NameValue(pair) = meta
            && pair.path.is_ident("path")
            && let Expr::Lit(literal) = pair.value
            && let Lit::Str(path) = literal.lit
        {
            paths.push(path.value());
        }
    }
    let is_path = |attribute: &Attribute| attribute.path().is_ident("path");
    (paths, attributes.iter().any(is_path))
}

pub(crate) fn of_expression(expression: &Expr) -> &[Attribute] {
    macro_rules! attributes {
        ($($kind:ident)+) => {
            match expression {
                // The parser hands a statement's attributes to its first operand.
                Expr::Assign(it) if it.attrs.is_empty() => of_expression(&it.left),
                Expr::Binary(it) if it.attrs.is_empty() => of_expression(&it.left),
                Expr::Cast(it) if it.attrs.is_empty() => of_expression(&it.expr),
                $(Expr::$kind(it) => &it.attrs,)+
                _ => &[],
            }
        };
    }
    attributes!(
        Array Assign Async Await Binary Block Break Call Cast Closure Const Continue Field ForLoop
        If Index Let Lit Loop Macro Match MethodCall Paren Path Range RawAddr Reference Repeat
        Return Struct Try Tuple Unary Unsafe While
    )
}

fn cfgs(attributes: &[Attribute]) -> impl Iterator<Item = proc_macro2::TokenStream> {
    attributes
        .iter()
        .filter_map(|attribute| match &attribute.meta {
            Meta::List(list) if list.path.is_ident("cfg") => Some(list.tokens.clone()),
            _ => None,
        })
}

/// The attributes, and those that a `cfg_attr` among them may add.
pub(crate) fn possible<'a>(attributes: impl IntoIterator<Item = &'a Attribute>) -> Vec<Meta> {
    let mut metas = Vec::from_iter(attributes.into_iter().map(|outer| outer.meta.clone()));
    let mut next = 0;
    while let Some(meta) = metas.get(next) {
        if meta.path().is_ident("cfg_attr") {
            metas.extend(arguments(meta).into_iter().skip(1));
        }
        next += 1;
    }
    metas
}

fn arguments(meta: &Meta) -> Vec<Meta> {
    let parse = Punctuated::<Meta, Token![,]>::parse_terminated;
    let Meta::List(list) = meta else {
        return Vec::new();
    };
    Vec::from_iter(list.parse_args_with(parse).unwrap_or_default())
}

/// Whether an attribute is a `cfg` that is false with only these features on, whatever else holds.
pub(crate) fn is_off(attribute: &Meta, features: &[&str]) -> bool {
    let feature = |meta: &Meta| match meta {
        Meta::NameValue(pair) if pair.path.is_ident("feature") => {
            Some(features.contains(&print(&pair.value).trim_matches('"')))
        }
        _ => None,
    };
    let is_false = |predicate: &Meta| value(predicate, &feature) == Some(false);
    attribute.path().is_ident("cfg") && arguments(attribute).iter().any(is_false)
}

/// The value of a `cfg` predicate when `test` is off, if that alone decides it.
fn outside_tests(predicate: proc_macro2::TokenStream) -> Option<bool> {
    let is_test = |meta: &Meta| meta.path().is_ident("test") || meta.path().is_ident("doctest");
    value(&syn::parse2(predicate).ok()?, &|meta| {
        is_test(meta).then_some(false)
    })
}

/// The value of a `cfg` predicate, if the options that are `known` decide it.
pub(super) fn value(meta: &Meta, known: &dyn Fn(&Meta) -> Option<bool>) -> Option<bool> {
    let operands = Vec::from_iter(arguments(meta).iter().map(|inner| value(inner, known)));
    let are_all_known = !operands.is_empty() && !operands.contains(&None);
    match meta.path().get_ident()?.to_string().as_str() {
        "all" if operands.contains(&Some(false)) => Some(false),
        "all" => are_all_known.then_some(true),
        "any" if operands.contains(&Some(true)) => Some(true),
        "any" => are_all_known.then_some(false),
        "not" => operands.first()?.map(|holds| !holds),
        _ => known(meta),
    }
}

#[cfg(test)]
mod tests {
    use syn::parse::Parser;

    #[test]
    fn code_is_test_only_if_no_other_build_can_hold_it() {
        for (attribute, expected) in [
            ("#[test]", true),
            ("#[tokio::test(flavor = \"x\")]", true),
            ("#[cfg(test)]", true),
            ("#[cfg(all(unix, test))]", true),
            ("#[cfg(any(test, doctest))]", true),
            ("#[cfg(any(test, feature = \"x\"))]", false),
            ("#[cfg(not(test))]", false),
            ("#[cfg(not(not(test)))]", true),
            ("#[cfg_attr(test, derive(Debug))]", false),
        ] {
            let parsed = syn::Attribute::parse_outer.parse_str(attribute).unwrap();
            assert_eq!(super::is_test_only(&parsed), expected, "{attribute}");
        }
    }
}
