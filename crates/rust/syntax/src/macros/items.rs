//! Items in the input of a macro, and the constants and statics that macros spell their own way.

use proc_macro2::{TokenStream, TokenTree};
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, Expr, Ident, Item, Token, Type, Visibility};

use crate::tokens::predicates::is_punct;

/// A constant or a static. Macros allow `static ref`, no type, and no last semicolon.
pub(crate) struct Constant {
    pub attributes: Vec<Attribute>,
    pub name: Ident,
    /// The type of a static. A constant has none here, as it keeps no state.
    pub static_type: Option<Type>,
    pub is_mutable: bool,
    pub value: Expr,
    /// Whether it is a `static ref`, whose value is computed at its first use.
    pub is_lazy: bool,
}

impl Constant {
    /// The constant with which these tokens start, and how many of them it takes.
    pub fn at_start_of(tokens: &[TokenTree]) -> Option<(Self, usize)> {
        let is_semicolon = |token: &TokenTree| is_punct(token, ';');
        let is_keyword =
            |token: &TokenTree| matches!(token, TokenTree::Ident(word) if word != "pub");
        let keyword = tokens.iter().find(|token| is_keyword(token))?.to_string();
        if keyword != "const" && keyword != "static" {
            return None;
        }
        let end = tokens.iter().position(is_semicolon);
        let length = end.map_or(tokens.len(), |semicolon| semicolon + 1);
        let constant = Self::parse.parse2(tokens[..length].iter().cloned().collect());
        Some((constant.ok()?, length))
    }

    fn parse(input: ParseStream) -> syn::Result<Self> {
        let attributes = input.call(Attribute::parse_outer)?;
        input.parse::<Visibility>()?;
        let is_static = input.parse::<Option<Token![const]>>()?.is_none();
        if is_static {
            input.parse::<Token![static]>()?;
        }
        let is_lazy = input.parse::<Option<Token![ref]>>()?.is_some();
        let is_mutable = input.parse::<Option<Token![mut]>>()?.is_some();
        let name = input.call(syn::ext::IdentExt::parse_any)?;
        let mut static_type = None;
        if input.parse::<Option<Token![:]>>()?.is_some() {
            static_type = Some(input.parse::<Type>()?).filter(|_| is_static);
        }
        input.parse::<Token![=]>()?;
        let value = input.parse()?;
        input.parse::<Option<Token![;]>>()?;
        Ok(Self {
            attributes,
            name,
            static_type,
            is_mutable,
            value,
            is_lazy,
        })
    }
}

/// Whether these tokens are one or more items, not all of which are macro calls.
pub(crate) fn holds_only_items(tokens: &TokenStream) -> bool {
    let is_no_call = |item: &Item| !matches!(item, Item::Macro(_));
    let all = Vec::from_iter(tokens.clone());
    let mut rest = &all[..];
    while let Some((_, length)) = Constant::at_start_of(rest) {
        rest = &rest[length..];
    }
    rest.is_empty() && !all.is_empty()
        || syn::parse2::<syn::File>(tokens.clone())
            .is_ok_and(|file| file.items.iter().any(is_no_call))
}
