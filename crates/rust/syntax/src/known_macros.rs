//! The standard macros whose input is plain expressions.

use syn::parse::ParseStream;
use syn::{Attribute, Block, Expr, Macro, Pat, Token};

/// Their arguments are measured. Assertions are absent: they print their own source.
const MEASURED: [&str; 11] = [
    "vec",
    "write",
    "writeln",
    "format",
    "format_args",
    "print",
    "println",
    "eprint",
    "eprintln",
    "matches",
    "try",
];
const DIVERGING: [&str; 4] = ["panic", "unreachable", "todo", "unimplemented"];

/// The expressions that a standard macro evaluates, or `None` if its input must stay as it is.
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
    call.path
        .segments
        .last()
        .filter(|it| it.ident == "cfg_if")?;
    call.parse_body_with(parse).ok()
}

/// Whether this is a standard macro that never returns.
pub fn macro_diverges(call: &Macro) -> bool {
    standard_name(call).is_some_and(|name| DIVERGING.contains(&name.as_str()))
}

/// Whether this is a standard macro that neither assigns nor jumps.
pub(crate) fn is_assertion(call: &Macro) -> bool {
    standard_name(call).is_some_and(|name| name.trim_start_matches("debug_").starts_with("assert"))
}

/// The arguments of a macro that takes a list of expressions.
pub(crate) fn listed_arguments(call: &Macro) -> Vec<Expr> {
    call.parse_body_with(listed).unwrap_or_default()
}

fn standard_name(call: &Macro) -> Option<String> {
    let names: Vec<_> = (call.path.segments.iter().map(|it| it.ident.to_string())).collect();
    match &names[..] {
        [name] => Some(name),
        [root, name] if ["std", "core", "alloc"].contains(&root.as_str()) => Some(name),
        _ => None,
    }
    .map(|name| name.trim_start_matches("r#").into())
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
