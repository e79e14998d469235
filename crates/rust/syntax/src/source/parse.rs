//! Parses a file, and finds the functions, types and modules in it, inside macros too.

use std::collections::HashMap;

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse::Parser;
use syn::visit::{self, Visit};
use syn::{Attribute, Block, Expr, Item, Signature};

use super::attributes;
use super::file::{Include, Module, Source, SourceError, TestFunction, Unmeasured};
use super::function::{Function, inside_of};
use super::type_definition::TypeDefinition;
use crate::macros::includes::IncludePath;
use crate::macros::standard::cfg_branches;
use crate::span::{Span, contains};
use crate::tokens::limits::Limit;
use crate::tokens::predicates::{has_braces, is_braces, is_punct};
use crate::tokens::text::{blank_preamble, last_name, print, span_of};
use crate::tokens::{edition_2015, macro_body};

const UNPARSED: &str = "it cannot be parsed";

impl Source {
    /// Parses the text of a Rust file of any edition.
    pub fn parse(text: String) -> Result<Self, SourceError> {
        Limit::check_size(text.len() as u64)?;
        let tokens: TokenStream = blank_preamble(&text).parse().map_err(syn::Error::from)?;
        Limit::check_shape(tokens.clone(), 0, 0)?;
        let file = edition_2015::parse(tokens)?;
        let first = if text.starts_with('\u{feff}') { 3 } else { 0 };
        let later = text.match_indices('\n').map(|(at, _)| at + 1);
        let mut collector = Collector::default();
        collector.source.line_starts = std::iter::once(first).chain(later).collect();
        collector.source.text = text;
        collector.source.is_test_only = attributes::is_test_only(&file.attrs);
        collector.within(&file.attrs, None, |this| visit::visit_file(this, &file));
        Ok(collector.source)
    }
}

#[derive(Default)]
struct Collector {
    source: Source,
    context: EnclosingItems,
    name_counts: HashMap<String, usize>,
}

/// What the enclosing items say about the code inside them.
#[derive(Clone, Default)]
struct EnclosingItems {
    path: Vec<String>,
    folders: Vec<String>,
    implements: Option<String>,
    owner: Option<String>,
    repetitions: Vec<Span>,
    is_test_only: bool,
    is_in_macro: bool,
    skips_mutants: bool,
    has_unknown_attribute: bool,
    /// Whether the code is the input of an unknown macro, and so must not be edited.
    is_frozen: bool,
}

impl Collector {
    fn within(&mut self, on: &[Attribute], name: Option<String>, visit: impl FnOnce(&mut Self)) {
        let outer = self.context.clone();
        self.context.path.extend(name);
        self.context.is_test_only |= attributes::is_test_only(on);
        self.context.skips_mutants |= attributes::skips_mutants(on);
        self.context.has_unknown_attribute |= attributes::has_unknown(on);
        visit(self);
        self.context = outer;
    }

    fn function(&mut self, on: &[Attribute], signature: &Signature, body: &Block) {
        self.within(on, Some(print(&signature.ident)), |this| {
            let span = span_of(signature, true).start..span_of(body, true).end;
            let context = &mut this.context;
            let has_test_attribute = on.iter().any(|attribute| attribute.path().is_ident("test"));
            match inside_of(body, on, &this.source.text) {
                _ if context.is_frozen => this.leave_out(span, "it is the input of a macro"),
                Some(inside) if !context.is_test_only => {
                    let name = context.path.join("::");
                    let count = this.name_counts.entry(name.clone()).or_default();
                    let mut repetitions = context.repetitions.clone();
                    repetitions.retain(|repetition| contains(&span, repetition));
                    this.source.functions.push(Function {
                        name,
                        namesakes: std::mem::replace(count, *count + 1),
                        implements: context.implements.take(),
                        owner: context.owner.take(),
                        repetitions,
                        span,
                        inside,
                        signature: signature.clone(),
                        body: body.clone(),
                        is_in_macro: context.is_in_macro,
                        skips_mutants: context.skips_mutants,
                        has_unknown_attribute: context.has_unknown_attribute,
                    });
                }
                Some(inside) if has_test_attribute && !context.has_unknown_attribute => {
                    this.source.tests.push(TestFunction {
                        name: print(&signature.ident),
                        span: span_of(&on[0], true).start..span.end,
                        inside,
                    });
                }
                _ => {}
            }
            this.visit_block(body);
        });
    }

    fn constant(&mut self, on: &[Attribute], name: &syn::Ident, value: &Expr) {
        self.within(on, Some(print(name)), |this| {
            // `const _: () = { … }` only gives items a scope.
            if name != "_" {
                this.leave_out(
                    span_of(value, true),
                    "it initialises a constant or a static",
                );
            }
            this.visit_expr(value);
        });
    }

    fn leave_out(&mut self, span: Span, reason: &'static str) {
        if !self.context.is_test_only {
            let name = self.context.path.join("::");
            let part = Unmeasured { span, name, reason };
            self.source.unmeasured.push(part);
        }
    }

    fn include(&mut self, path: IncludePath, is_expression: bool) {
        self.source.includes.push(Include {
            path,
            is_expression,
            is_test_only: self.context.is_test_only,
        });
    }

    fn macro_call(&mut self, on: &[Attribute], call: &syn::Macro) {
        let name = last_name(&call.path);
        self.within(on, Some(format!("{name}!")), |this| {
            if name == "include" {
                let path = IncludePath::parse(call.tokens.clone());
                if path == IncludePath::Generated {
                    this.leave_out(span_of(call, false), "it includes generated code");
                }
                return this.include(path, false);
            }
            this.context.is_frozen |= name != "cfg_if" && name != "cfg_select";
            let before = this.source.unmeasured.len();
            this.search(call.tokens.clone());
            let text = call.tokens.to_string();
            let may_be_code = text.contains(['(', '{', '|', '=']) && !text.contains("[test]");
            if this.context.is_frozen && may_be_code && this.source.unmeasured.len() == before {
                let span = span_of(&call.tokens, true);
                this.leave_out(span, "it is the input of a macro that makes items");
            }
        });
    }

    fn macro_definition(&mut self, rules: &TokenStream) {
        for rule in macro_body::transcribers(rules.clone()) {
            let found = |source: &Source| {
                source.functions.len() + source.types.len() + source.unmeasured.len()
            };
            let before = found(&self.source);
            (self.context.repetitions, self.context.is_in_macro) = (rule.repetitions, true);
            self.search(rule.tokens.clone());
            if found(&self.source) == before && !rule.tokens.is_empty() {
                let span = span_of(&rule.tokens, true);
                self.leave_out(span, "it is a macro rule that defines no function");
            }
        }
    }

    /// Visits whatever items these tokens hold. An item ends with a semicolon or with braces.
    fn search(&mut self, tokens: TokenStream) {
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        for chunk in tokens.split_inclusive(|token| is_punct(token, ';') || is_braces(token)) {
            let stream: TokenStream = chunk.iter().cloned().collect();
            if let Ok(item) = syn::parse2::<Item>(stream.clone()) {
                self.visit_item(&item);
            } else if let Some(last @ TokenTree::Group(group)) = chunk.last()
                && is_braces(last)
            {
                self.within(&attributes_among(chunk), None, |this| {
                    if chunk.windows(2).any(starts_function) {
                        this.leave_out(span_of(&stream, false), UNPARSED);
                    } else {
                        this.search(group.stream());
                    }
                });
            }
        }
    }
}

impl Visit<'_> for Collector {
    fn visit_item(&mut self, item: &Item) {
        let repetitions = &self.context.repetitions;
        let repeats_in = |span: &Span| repetitions.iter().any(|inner| contains(span, inner));
        if let Some(definition) = TypeDefinition::of(item)
            && !self.context.is_frozen
            && !repeats_in(&definition.span)
        {
            self.source.types.push(definition);
        }
        match item {
            Item::Fn(function) => self.function(&function.attrs, &function.sig, &function.block),
            Item::Const(item) => self.constant(&item.attrs, &item.ident, &item.expr),
            Item::Static(item) => self.constant(&item.attrs, &item.ident, &item.expr),
            _ => visit::visit_item(self, item),
        }
    }

    fn visit_token_stream(&mut self, tokens: &TokenStream) {
        if has_braces(tokens) {
            self.leave_out(span_of(tokens, false), UNPARSED);
        }
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        for path in IncludePath::among(call.to_token_stream()) {
            self.include(path, true);
        }
    }

    fn visit_attribute(&mut self, _: &Attribute) {}

    fn visit_item_mod(&mut self, module: &syn::ItemMod) {
        let name = print(&module.ident).trim_start_matches("r#").to_owned();
        let (paths, is_certain) = attributes::paths(&module.attrs);
        self.within(&module.attrs, Some(name.clone()), |this| {
            if module.content.is_none() {
                return this.source.modules.push(Module {
                    folders: this.context.folders.clone(),
                    name: (!is_certain).then_some(name),
                    paths,
                    is_test_only: this.context.is_test_only,
                });
            }
            let path = paths.into_iter().next().filter(|_| is_certain);
            this.context.folders.push(path.unwrap_or(name));
            visit::visit_item_mod(this, module);
        });
    }

    fn visit_item_impl(&mut self, block: &syn::ItemImpl) {
        let path = block.trait_.as_ref().map(|(path, _)| path);
        let name = match path {
            Some(path) => format!("<{} as {}>", compact(&block.self_ty), compact(path)),
            None => compact(&block.self_ty),
        };
        self.within(&block.attrs, Some(name), |this| {
            this.context.implements = path.map(last_name);
            this.context.owner = match &*block.self_ty {
                syn::Type::Path(named) => Some(last_name(&named.path)),
                other => Some(compact(other)),
            };
            visit::visit_item_impl(this, block);
        });
    }

    fn visit_item_trait(&mut self, item: &syn::ItemTrait) {
        let name = Some(print(&item.ident));
        self.within(&item.attrs, name, |this| {
            visit::visit_item_trait(this, item)
        });
    }

    fn visit_impl_item_fn(&mut self, method: &syn::ImplItemFn) {
        self.function(&method.attrs, &method.sig, &method.block);
    }

    fn visit_impl_item_const(&mut self, constant: &syn::ImplItemConst) {
        self.constant(&constant.attrs, &constant.ident, &constant.expr);
    }

    fn visit_trait_item_fn(&mut self, method: &syn::TraitItemFn) {
        if let Some(body) = &method.default {
            self.function(&method.attrs, &method.sig, body);
        }
    }

    fn visit_item_macro(&mut self, item: &syn::ItemMacro) {
        match item.ident.as_ref().map(print) {
            Some(name) => self.within(&item.attrs, Some(format!("{name}!")), |this| {
                this.source.macros.push(name);
                this.macro_definition(&item.mac.tokens);
            }),
            None => self.macro_call(&item.attrs, &item.mac),
        }
    }

    fn visit_trait_item_const(&mut self, constant: &syn::TraitItemConst) {
        if let Some((_, value)) = &constant.default {
            self.constant(&constant.attrs, &constant.ident, value);
        }
    }

    fn visit_impl_item_macro(&mut self, item: &syn::ImplItemMacro) {
        self.macro_call(&item.attrs, &item.mac);
    }

    fn visit_trait_item_macro(&mut self, item: &syn::TraitItemMacro) {
        self.macro_call(&item.attrs, &item.mac);
    }

    fn visit_stmt_macro(&mut self, statement: &syn::StmtMacro) {
        let Some(branches) = cfg_branches(&statement.mac) else {
            return self.within(&statement.attrs, None, |this| {
                this.visit_macro(&statement.mac)
            });
        };
        for (on, block) in branches {
            self.within(&on, None, |this| this.visit_block(&block));
        }
    }
}

fn starts_function(pair: &[TokenTree]) -> bool {
    matches!(pair, [TokenTree::Ident(word), TokenTree::Ident(_)] if word == "fn")
}

/// The outer attributes that stand anywhere among these tokens.
fn attributes_among(tokens: &[TokenTree]) -> Vec<Attribute> {
    let pairs = tokens.windows(2).filter(|pair| is_punct(&pair[0], '#'));
    let parse = |pair: &[TokenTree]| Attribute::parse_outer.parse2(pair.iter().cloned().collect());
    pairs.flat_map(parse).flatten().collect()
}

/// Prints a type or a path with spaces only between words and after commas.
fn compact(node: &impl quote::ToTokens) -> String {
    let is_word = |character: char| character.is_alphanumeric() || character == '_';
    let mut text = String::new();
    for token in print(node).split(' ') {
        if text.ends_with(is_word) && token.starts_with(is_word) || text.ends_with(',') {
            text.push(' ');
        }
        text += token;
    }
    text
}
