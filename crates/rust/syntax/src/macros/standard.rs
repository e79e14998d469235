//! The standard macros whose input is plain expressions.

use syn::ext::IdentExt;
use syn::parse::ParseStream;
use syn::{Attribute, Block, Expr, Macro, Pat, Token};

/// The standard macros that are known to evaluate each argument once, in order.
#[rustfmt::skip]
const MEASURED: [&str; 11] = [
    "vec", "write", "writeln", "format", "format_args", "print", "println", "eprint", "eprintln",
    "matches", "try",
];
/// The other standard macros that make no item and no constant.
#[rustfmt::skip]
const PLAIN: [&str; 10] = [
    "assert", "assert_eq", "assert_ne", "debug_assert", "debug_assert_eq", "debug_assert_ne", "cfg",
    "concat", "dbg", "stringify",
];
const DIVERGING: [&str; 4] = ["panic", "unreachable", "todo", "unimplemented"];
/// Well-known macros whose input is never code of the calling crate. For any other such macro, it
/// takes a build to find that out.
#[rustfmt::skip]
const TAKING_DATA: [&str; 14] = [
    "cfg", "compile_error", "concat", "env", "include", "include_bytes", "include_str",
    "option_env", "parse_quote", "parse_quote_spanned", "quote", "quote_spanned", "stringify",
    "Token",
];

/// The expressions that a standard macro evaluates, or `None` for any other macro.
/// `redefined` lists the macros that the package defines itself.
pub fn macro_arguments(call: &Macro, redefined: &[String]) -> Option<Vec<Expr>> {
    let name = standard_name(call).filter(|name| MEASURED.contains(&name.as_str()))?;
    if redefined.contains(&name) {
        return None;
    }
    let parse = if name == "matches" { matched } else { listed };
    call.parse_body_with(parse).ok()
}

/// The branches of a `cfg_if!`, each with the `cfg` attributes under which it is taken.
pub fn cfg_branches(call: &Macro) -> Option<Vec<(Vec<Attribute>, Block)>> {
    let parse = |input: ParseStream| {
        let (mut branches, mut passed) = (Vec::new(), Vec::<Attribute>::new());
        while !input.is_empty() {
            input.parse::<Option<Token![else]>>()?;
            input.parse::<Option<Token![if]>>()?;
            let own = input.call(Attribute::parse_outer)?;
            branches.push(([&passed[..], &own].concat(), input.parse()?));
            for attribute in own {
                let predicate = &attribute.meta.require_list()?.tokens;
                passed.push(syn::parse_quote!(#[cfg(not(#predicate))]));
            }
        }
        Ok(branches)
    };
    if call.path.segments.last()?.ident != "cfg_if" {
        return None;
    }
    call.parse_body_with(parse).ok()
}

/// Whether a macro call is one of the standard ones that never return, such as `panic!`.
pub fn macro_diverges(call: &Macro) -> bool {
    standard_name(call).is_some_and(|name| DIVERGING.contains(&name.as_str()))
}

/// Whether a macro call is `assert!` or one of its kin, which neither assign nor jump.
pub fn is_assertion(call: &Macro) -> bool {
    standard_name(call).is_some_and(|name| name.trim_start_matches("debug_").starts_with("assert"))
}

/// Whether a macro call is `debug_assert!` or one of its kin.
pub fn is_debug_assertion(call: &Macro) -> bool {
    standard_name(call).is_some_and(|name| name.starts_with("debug_assert"))
}

/// Whether a macro is known to take its input for data, and never for code.
pub(crate) fn takes_data(call: &Macro) -> bool {
    let last = call.path.segments.last();
    last.is_some_and(|last| TAKING_DATA.iter().any(|name| last.ident == name))
}

/// Whether a call of a standard macro is known to print the text of its arguments.
pub(crate) fn prints_its_input(call: &Macro) -> bool {
    standard_name(call).as_deref() == Some("dbg") || printed_condition(call).is_some()
}

/// The condition of an `assert!` or a `debug_assert!` that has no message, and so prints it.
pub(crate) fn printed_condition(call: &Macro) -> Option<Expr> {
    standard_name(call).filter(|name| name == "assert" || name == "debug_assert")?;
    let [condition] = listed_arguments(call).try_into().ok()?;
    Some(condition)
}

/// Whether a standard macro of this name expands to an expression that runs at run time.
pub(crate) fn is_plain_macro(name: &str) -> bool {
    MEASURED.contains(&name) || PLAIN.contains(&name) || DIVERGING.contains(&name)
}

/// The arguments of a macro that takes a list of expressions.
pub(crate) fn listed_arguments(call: &Macro) -> Vec<Expr> {
    call.parse_body_with(listed).unwrap_or_default()
}

fn standard_name(call: &Macro) -> Option<String> {
    let name = match Vec::from_iter(&call.path.segments)[..] {
        [name] => name,
        [root, name]
            if ["std", "core", "alloc"]
                .iter()
                .any(|known| root.ident == known) =>
        {
            name
        }
        _ => return None,
    };
    Some(name.ident.unraw().to_string())
}

fn listed(input: ParseStream) -> syn::Result<Vec<Expr>> {
    let mut arguments = Vec::new();
    while !input.is_empty() {
        arguments.push(match input.parse()? {
            Expr::Assign(named) => *named.right,
            argument => argument,
        });
        if !input.is_empty() && input.parse::<Option<Token![;]>>()?.is_none() {
            input.parse::<Token![,]>()?;
        }
    }
    Ok(arguments)
}

fn matched(input: ParseStream) -> syn::Result<Vec<Expr>> {
    let mut arguments = vec![input.parse()?];
    input.parse::<Token![,]>()?;
    Pat::parse_multi_with_leading_vert(input)?;
    if input.parse::<Option<Token![if]>>()?.is_some() {
        arguments.push(input.parse()?);
    }
    input.parse::<Option<Token![,]>>()?;
    Ok(arguments)
}
