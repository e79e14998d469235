//! Finds the items of a file, through its inline modules.

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse::{ParseStream, Parser};
use syn::visit::{self, Visit};
use syn::{AttrStyle, Attribute, UseTree};

use super::item::{Item, ItemKind, Mentions};
use super::mentions::{header_names, is_doc_comment};
use crate::source::attributes;
use crate::span::Span;
use crate::tokens::edition_2015;
use crate::tokens::predicates::{is_braces, is_word, until};
use crate::tokens::text::{blank_preamble, last_name, print, span_of, words};

/// The attributes of types that the compiler knows by itself, and the traits that it derives.
#[rustfmt::skip]
const BUILT_IN: [&str; 12] = [
    "derive", "non_exhaustive", "repr", "Clone", "Copy", "Debug", "Default", "Eq", "Hash", "Ord",
    "PartialEq", "PartialOrd",
];
#[rustfmt::skip]
const ITEM_KEYWORDS: [&str; 10] = [
    "const", "enum", "extern", "impl", "macro_rules", "static", "struct", "trait", "type", "use",
];

impl Item {
    /// The items in the text of a file that [`Source`](crate::Source) accepts, in their order.
    pub fn all_in(text: &str) -> Option<Vec<Self>> {
        let file = edition_2015::parse(blank_preamble(text).parse().ok()?).ok()?;
        let mut splitter = Splitter {
            is_test_only: is_test_only(&file.attrs),
            ..Splitter::default()
        };
        splitter.contents(&file.attrs, &file.items);
        Some(splitter.items)
    }
}

#[derive(Default)]
struct Splitter {
    items: Vec<Item>,
    module: Vec<String>,
    is_test_only: bool,
}

impl Splitter {
    fn contents(&mut self, attributes: &[Attribute], items: &[syn::Item]) {
        for attribute in attributes {
            let is_inner = matches!(attribute.style, AttrStyle::Inner(_));
            if is_inner && !is_doc_comment(attribute.meta.to_token_stream()) {
                let (label, code) = (print(attribute.path()), attribute.to_token_stream());
                self.add(format!("#![{label}]"), ItemKind::Module, &[], code);
            }
        }
        for item in items {
            let (outer, first) = (self.is_test_only, self.items.len());
            let tokens = item.to_token_stream();
            let attributes = outer_attributes(tokens.clone());
            self.is_test_only |= is_test_only(&attributes);
            self.item(item, &attributes, tokens);
            self.is_test_only = outer;
            if let Some(added) = self.items.get_mut(first) {
                added.has_unknown_attribute = has_unknown(&attributes);
                if !added.has_unknown_attribute {
                    added.docs = doc_spans(item, &attributes);
                }
            }
        }
    }

    fn item(&mut self, item: &syn::Item, on: &[Attribute], tokens: TokenStream) {
        let (keyword, name, kind) = match item {
            syn::Item::Fn(item) if marks_test(on) => ("fn", &item.sig.ident, ItemKind::Test),
            syn::Item::Fn(item) => ("fn", &item.sig.ident, ItemKind::Function),
            syn::Item::Const(item) => ("const", &item.ident, ItemKind::Value),
            syn::Item::Static(item) => ("static", &item.ident, ItemKind::Value),
            syn::Item::Struct(item) => ("struct", &item.ident, ItemKind::Type),
            syn::Item::Enum(item) => ("enum", &item.ident, ItemKind::Type),
            syn::Item::Union(item) => ("union", &item.ident, ItemKind::Type),
            syn::Item::Type(item) => ("type", &item.ident, ItemKind::Alias),
            syn::Item::Trait(item) => {
                let code = print(item);
                let words = Vec::from_iter(words(&code));
                let is_definition =
                    |pair: &&[&str]| ["trait", "fn", "const", "type"].contains(&pair[0]);
                let definitions = words.windows(2).filter(is_definition);
                let names = Vec::from_iter(definitions.map(|pair| pair[1].to_owned()));
                return self.add(
                    format!("trait {}", item.ident),
                    ItemKind::Trait,
                    &names,
                    tokens,
                );
            }
            syn::Item::Impl(item) => {
                let all = Vec::from_iter(tokens.clone());
                let start = until(&all, |token| is_word(token, "impl")).len() + 1;
                let names = header_names(all.get(start..).unwrap_or_default());
                let label = format!("impl {}", print(&item.self_ty).replace(' ', ""));
                return self.add(label, ItemKind::Impl, &names, tokens);
            }
            syn::Item::Macro(item) => return self.macro_item(item, tokens),
            syn::Item::Mod(module) if !has_unknown(on) => return self.module(module),
            syn::Item::Use(import) if !has_unknown(on) => {
                let attributes = String::from_iter(on.iter().map(print));
                let colons = print(&import.leading_colon);
                let start = format!("{attributes} {} use {colons}", print(&import.vis));
                return self.imports(&import.tree, &[], &start, &span_of(&tokens, true));
            }
            _ => {
                let code = print(&tokens);
                let label = Vec::from_iter(words(&code).take(3)).join(" ");
                return self.add(label, ItemKind::Other, &[], tokens);
            }
        };
        let name = plain(name);
        self.add(format!("{keyword} {name}"), kind, &[name], tokens);
    }

    fn module(&mut self, module: &syn::ItemMod) {
        let name = plain(&module.ident);
        self.module.push(name.clone());
        self.is_test_only |= is_test_only(&module.attrs);
        let tokens = module.to_token_stream().into_iter();
        let header = tokens.take_while(|token| !is_braces(token)).collect();
        self.add(format!("mod {name}"), ItemKind::Module, &[], header);
        if let Some((_, items)) = &module.content {
            self.contents(&module.attrs, items);
        }
        self.module.pop();
    }

    fn macro_item(&mut self, item: &syn::ItemMacro, tokens: TokenStream) {
        let input = print(&item.mac.tokens);
        if let Some(name) = item.ident.as_ref().map(plain) {
            let count = |word: &str| words(&input).filter(|own| *own == word).count();
            let tests = input.matches("test]").count();
            let makes_only_tests = tests > 0
                && tests == count("fn")
                && ITEM_KEYWORDS.iter().all(|keyword| count(keyword) == 0);
            let kind = ItemKind::Macro { makes_only_tests };
            return self.add(format!("macro_rules! {name}"), kind, &[name], tokens);
        }
        let name = last_name(&item.mac.path);
        if name == "proptest" && item.attrs.is_empty() && self.proptests(&item.mac) {
            return;
        }
        let first = Vec::from_iter(words(&input).take(1).map(String::from));
        self.add(
            format!("{name}!"),
            ItemKind::MacroCall(name),
            &first,
            tokens,
        );
    }

    /// Adds each function of a `proptest!` as a test, unless the block holds anything else.
    fn proptests(&mut self, call: &syn::Macro) -> bool {
        let tokens = Vec::from_iter(call.tokens.clone());
        let parse_settings = |input: ParseStream| {
            let settings = input.call(Attribute::parse_inner)?;
            input.parse::<TokenStream>().map(|_| settings)
        };
        let settings = call.parse_body_with(parse_settings).unwrap_or_default();
        let mut tests = Vec::new();
        // An inner attribute is three tokens.
        for function in tokens[3 * settings.len()..].split_inclusive(is_braces) {
            let start = until(function, |token| is_word(token, "fn")).len();
            let code = TokenStream::from_iter(function.iter().cloned());
            match function.get(start + 1) {
                Some(TokenTree::Ident(name)) if marks_test(&outer_attributes(code.clone())) => {
                    tests.push((plain(name), code));
                }
                _ => return false,
            }
        }
        self.is_test_only = true;
        self.contents(&settings, &[]);
        for (name, code) in tests {
            self.add(format!("fn {name}"), ItemKind::Test, &[name], code);
        }
        true
    }

    fn imports(&mut self, tree: &UseTree, prefix: &[String], start: &str, span: &Span) {
        let longer = |segment: String| [prefix, &[segment]].concat();
        let (mut path, alias) = match tree {
            UseTree::Path(step) => {
                return self.imports(&step.tree, &longer(plain(&step.ident)), start, span);
            }
            UseTree::Group(group) => {
                for inner in &group.items {
                    self.imports(inner, prefix, start, span);
                }
                return;
            }
            UseTree::Glob(_) => (longer("*".into()), None),
            UseTree::Name(leaf) => (longer(plain(&leaf.ident)), None),
            UseTree::Rename(leaf) => (longer(plain(&leaf.ident)), Some(plain(&leaf.rename))),
        };
        if path.len() > 1 {
            path.pop_if(|last| last == "self");
        }
        let name = alias.unwrap_or_else(|| path[path.len() - 1].clone());
        let (joined, words) = (path.join("::"), FromIterator::from_iter(path.clone()));
        let code = format!("{start}{joined} as {name}");
        let kind = ItemKind::Import { path, code };
        let names = if name == "*" || name == "_" {
            Vec::new()
        } else {
            vec![name]
        };
        self.add(format!("use {joined}"), kind, &names, TokenStream::new());
        if let Some(item) = self.items.last_mut() {
            item.span = span.clone();
            item.mentions.words = words;
            item.mentions.qualifiers = item.mentions.words.clone();
        }
    }

    fn add(&mut self, label: String, kind: ItemKind, names: &[String], tokens: TokenStream) {
        self.items.push(Item {
            span: span_of(&tokens, true),
            module: self.module.clone(),
            is_test_only: self.is_test_only,
            names: names.into(),
            mentions: Mentions::of(tokens),
            has_unknown_attribute: false,
            docs: Vec::new(),
            label,
            kind,
        });
    }
}

/// The doc comments on an item with only known attributes, and on those of its members.
fn doc_spans(item: &syn::Item, on: &[Attribute]) -> Vec<Span> {
    struct Docs(Vec<Span>);
    impl Visit<'_> for Docs {
        fn visit_attribute(&mut self, attribute: &Attribute) {
            if is_doc_comment(attribute.meta.to_token_stream()) {
                self.0.push(span_of(attribute, true));
            }
        }
        fn visit_impl_item(&mut self, member: &syn::ImplItem) {
            if !has_unknown(&outer_attributes(member.to_token_stream())) {
                visit::visit_impl_item(self, member);
            }
        }
        fn visit_trait_item(&mut self, member: &syn::TraitItem) {
            if !has_unknown(&outer_attributes(member.to_token_stream())) {
                visit::visit_trait_item(self, member);
            }
        }
        fn visit_block(&mut self, _: &syn::Block) {}
        fn visit_expr(&mut self, _: &syn::Expr) {}
    }
    let mut docs = Docs(Vec::new());
    if let syn::Item::Mod(_) = item {
        for attribute in on {
            docs.visit_attribute(attribute);
        }
    } else {
        docs.visit_item(item);
    }
    docs.0
}

fn outer_attributes(item: TokenStream) -> Vec<Attribute> {
    let parse = |input: ParseStream| {
        let attributes = input.call(Attribute::parse_outer)?;
        input.parse::<TokenStream>().map(|_| attributes)
    };
    parse.parse2(item).unwrap_or_default()
}

/// Whether only a test binary compiles the code. Code for doctests is a part of the library.
fn is_test_only(attributes: &[Attribute]) -> bool {
    let is_for_doctests = |predicate: &String| predicate.contains("doctest");
    attributes::is_test_only(attributes)
        && !attributes::cfg_predicates(attributes)
            .iter()
            .any(is_for_doctests)
}

fn marks_test(attributes: &[Attribute]) -> bool {
    let mut names = attributes
        .iter()
        .map(|attribute| last_name(attribute.path()));
    names.any(|name| name.contains("test") || ["fixture", "quickcheck", "bench"].contains(&&*name))
}

/// Whether an attribute may be a macro, or derives a trait that the compiler does not know.
fn has_unknown(attributes: &[Attribute]) -> bool {
    attributes.iter().any(|attribute| {
        attributes::has_unknown(std::slice::from_ref(attribute))
            && !attribute.path().is_ident("repr")
            && !words(&print(&attribute.meta)).all(|word| BUILT_IN.contains(&word))
    })
}

fn plain(name: &syn::Ident) -> String {
    print(name).trim_start_matches("r#").into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(text: &str, expected: &[&str]) {
        let describe = |item: Item| {
            let mark = if item.is_test_only { "test " } else { "" };
            format!("{mark}{}/{}", item.module.join("::"), item.label)
        };
        let items = Item::all_in(text).unwrap().into_iter();
        assert_eq!(Vec::from_iter(items.map(describe)), expected);
    }

    fn docs(text: &str) -> Vec<&str> {
        let spans = Item::all_in(text)
            .unwrap()
            .into_iter()
            .flat_map(|item| item.docs);
        spans.map(|span| &text[span]).collect()
    }

    #[test]
    fn a_test_module_falls_into_its_header_and_its_items() {
        check(
            "//! a\nfn a() {} #[cfg(test)] mod t { use x::{self, y as z}; #[test] fn b() {} } fn c() {}",
            &[
                "/fn a",
                "test t/mod t",
                "test t/use x",
                "test t/use x::y",
                "test t/fn b",
                "/fn c",
            ],
        );
    }

    #[test]
    fn each_function_of_a_proptest_is_an_item() {
        check(
            "proptest! { #![config(A { b })] #[test] fn a(s in 0..9) {} #[test] fn b() {} }",
            &["test /#![config]", "test /fn a", "test /fn b"],
        );
    }

    #[test]
    fn a_doc_comment_is_listed_unless_a_macro_may_read_it() {
        assert_eq!(
            docs("/// a\n#[derive(Clone)] struct A { /** b */ b: u8 }"),
            ["/// a", "/** b */"]
        );
        assert_eq!(
            docs("impl A {\n/// a\nfn a() {}\n/// b\n#[route] fn b() {} }"),
            ["/// a"]
        );
        assert!(docs("/// a\n#[derive(Parser)] struct A { /** b */ b: u8 }").is_empty());
    }
}
