//! What attributes say about the code they stand on.

use syn::punctuated::Punctuated;
use syn::{AttrStyle, Attribute, Expr, Lit, Meta, Token};

use crate::print;

/// Attributes of functions and of what holds them that the compiler or a tool knows by itself.
#[rustfmt::skip]
const INERT: [&str; 27] = [
    "allow", "automatically_derived", "cfg", "cfg_attr", "clippy", "cold", "coverage", "deny",
    "deprecated", "doc", "expect", "export_name", "forbid", "ignore", "inline", "macro_export",
    "macro_use", "must_use", "mutants", "no_mangle", "path", "rustfmt", "should_panic",
    "target_feature", "test", "track_caller", "warn",
];

/// Whether one may be a macro. An inner attribute cannot be.
pub(crate) fn has_unknown(attributes: &[Attribute]) -> bool {
    let outer: Vec<_> = (attributes
        .iter()
        .filter(|it| matches!(it.style, AttrStyle::Outer))
        .cloned())
    .collect();
    let is_inert = |meta: &Meta| {
        (meta.path().segments.first()).is_some_and(|first| INERT.iter().any(|it| first.ident == it))
    };
    !possible(&outer).iter().all(is_inert)
}

/// The predicates of the `cfg` attributes.
pub(crate) fn cfg_predicates(attributes: &[Attribute]) -> Vec<String> {
    cfgs(attributes)
        .map(|predicate| print(&predicate))
        .collect()
}

/// Whether this is a test, or is compiled for tests alone.
pub(crate) fn is_test_only(attributes: &[Attribute]) -> bool {
    let marks_test = |meta: &Meta| {
        let last = meta.path().segments.last().map(|it| it.ident.to_string());
        let names = ["test", "bench", "rstest", "test_case", "quickcheck"];
        last.is_some_and(|name| names.contains(&name.as_str()))
    };
    attributes.iter().any(|it| marks_test(&it.meta))
        || cfgs(attributes).any(|predicate| outside_tests(&predicate) == Some(false))
}

pub(crate) fn skips_mutants(attributes: &[Attribute]) -> bool {
    (possible(attributes).iter()).any(|meta| print(meta.path()).ends_with("mutants :: skip"))
}

pub(crate) fn is_packed(attributes: &[Attribute]) -> bool {
    (possible(attributes)
        .iter()
        .filter(|meta| meta.path().is_ident("repr")))
    .any(|repr| {
        arguments(repr)
            .iter()
            .any(|it| it.path().is_ident("packed"))
    })
}

/// The files that `path` attributes may name, and whether one of them always applies.
pub(crate) fn paths(attributes: &[Attribute]) -> (Vec<String>, bool) {
    let path = |meta: Meta| match meta {
        Meta::NameValue(pair) if pair.path.is_ident("path") => match pair.value {
            Expr::Lit(syn::ExprLit {
                lit: Lit::Str(path),
                ..
            }) => Some(path.value()),
            _ => None,
        },
        _ => None,
    };
    let is_certain = attributes.iter().any(|it| it.path().is_ident("path"));
    let paths = possible(attributes).into_iter().filter_map(path);
    (paths.collect(), is_certain)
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
    attributes.iter().filter_map(|it| match &it.meta {
        Meta::List(list) if list.path.is_ident("cfg") => Some(list.tokens.clone()),
        _ => None,
    })
}

/// The attributes, with those inside `cfg_attr`.
fn possible(attributes: &[Attribute]) -> Vec<Meta> {
    let mut metas: Vec<Meta> = attributes.iter().map(|it| it.meta.clone()).collect();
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
    let list = (meta.require_list()).and_then(|list| list.parse_args_with(parse));
    list.map(Vec::from_iter).unwrap_or_default()
}

/// Whether this is a `cfg` that is false with only these features on, whatever else holds.
pub(crate) fn is_off(attribute: &Meta, features: &[&str]) -> bool {
    let feature = |meta: &Meta| {
        let pair = meta
            .require_name_value()
            .ok()
            .filter(|it| it.path.is_ident("feature"))?;
        Some(features.contains(&print(&pair.value).trim_matches('"')))
    };
    attribute.path().is_ident("cfg")
        && arguments(attribute)
            .iter()
            .any(|it| value(it, &feature) == Some(false))
}

/// The value of a predicate when `test` is off, if that alone decides it.
fn outside_tests(predicate: &proc_macro2::TokenStream) -> Option<bool> {
    let test = |meta: &Meta| {
        ["test", "doctest"]
            .iter()
            .any(|it| meta.path().is_ident(it))
            .then_some(false)
    };
    value(&syn::parse2(predicate.clone()).ok()?, &test)
}

/// The value of a predicate, if the options that are `known` decide it.
fn value(meta: &Meta, known: &dyn Fn(&Meta) -> Option<bool>) -> Option<bool> {
    let operands: Vec<_> = arguments(meta).iter().map(|it| value(it, known)).collect();
    let decided_by = |decisive: bool| match operands.contains(&Some(decisive)) {
        true => Some(decisive),
        false => (!operands.is_empty() && !operands.contains(&None)).then_some(!decisive),
    };
    match meta.path().get_ident()?.to_string().as_str() {
        "all" => decided_by(false),
        "any" => decided_by(true),
        "not" => operands.first()?.map(|it| !it),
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
