//! Finds the functions, types and modules of a file, inside macros too.

use std::collections::HashMap;

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse::Parser;
use syn::visit::{self, Visit};
use syn::{Attribute, Block, Expr, Item, Signature};

use crate::function::inside_of;
use crate::macro_body::{self, is};
use crate::text::span_of;
use crate::{Function, Include, IncludePath, Module, Source, Span, TestFunction};
use crate::{TypeDefinition, Unmeasured};
use crate::{attributes, cfg_branches, contains, print};

const CONSTANT: &str = "it initialises a constant or a static";
const GENERATED: &str = "it includes generated code";
const MACRO_INPUT: &str = "it is the input of a macro";
const ITEM_MACRO_INPUT: &str = "it is the input of a macro that makes items";
const MACRO_FRAGMENT: &str = "it is a macro rule that defines no function";
const UNPARSED: &str = "it cannot be parsed";

pub(crate) fn collect(file: &syn::File, source: &mut Source) {
    source.is_test_only = attributes::is_test_only(&file.attrs);
    let mut collector = Collector {
        source,
        context: Context::default(),
        name_counts: HashMap::new(),
    };
    collector.within(&file.attrs, None, |it| visit::visit_file(it, file));
}

struct Collector<'a> {
    source: &'a mut Source,
    context: Context,
    name_counts: HashMap<String, usize>,
}

/// What the enclosing items say about the code inside them.
#[derive(Clone, Default)]
struct Context {
    path: Vec<String>,
    folders: Vec<String>,
    implements: Option<String>,
    owner: Option<String>,
    repetitions: Vec<Span>,
    is_test_only: bool,
    is_in_macro: bool,
    skips_mutants: bool,
    has_unknown_attribute: bool,
    /// Inside the input of an unknown macro, which must stay as it is.
    is_frozen: bool,
}

impl Collector<'_> {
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
        self.within(on, Some(print(&signature.ident)), |it| {
            let span = span_of(signature, true).start..span_of(body, true).end;
            match inside_of(body, on, &it.source.text) {
                _ if it.context.is_frozen => it.leave_out(span, MACRO_INPUT),
                Some(inside) if !it.context.is_test_only => {
                    let repetitions = it.context.repetitions.iter();
                    let name = it.context.path.join("::");
                    let count = it.name_counts.entry(name.clone()).or_default();
                    it.source.functions.push(Function {
                        name,
                        namesakes: std::mem::replace(count, *count + 1),
                        implements: it.context.implements.take(),
                        owner: it.context.owner.take(),
                        repetitions: (repetitions.filter(|it| contains(&span, it)).cloned())
                            .collect(),
                        span,
                        inside,
                        signature: signature.clone(),
                        body: body.clone(),
                        is_in_macro: it.context.is_in_macro,
                        skips_mutants: it.context.skips_mutants,
                        has_unknown_attribute: it.context.has_unknown_attribute,
                    });
                }
                Some(inside)
                    if !it.context.has_unknown_attribute
                        && on.iter().any(|it| it.path().is_ident("test")) =>
                {
                    it.source.tests.push(TestFunction {
                        name: print(&signature.ident),
                        span: span_of(&on[0], true).start..span.end,
                        inside,
                    });
                }
                _ => {}
            }
            it.visit_block(body);
        });
    }

    fn constant(&mut self, on: &[Attribute], name: &syn::Ident, value: &Expr) {
        self.within(on, Some(print(name)), |it| {
            // `const _: () = { … }` only gives items a scope.
            if name != "_" {
                it.leave_out(span_of(value, true), CONSTANT);
            }
            it.visit_expr(value);
        });
    }

    fn leave_out(&mut self, span: Span, reason: &'static str) {
        if !self.context.is_test_only {
            let name = self.context.path.join("::");
            (self.source.unmeasured).push(Unmeasured { span, name, reason });
        }
    }

    fn module(&mut self, name: Option<String>, paths: Vec<String>) {
        self.source.modules.push(Module {
            folders: self.context.folders.clone(),
            name,
            paths,
            is_test_only: self.context.is_test_only,
        });
    }

    fn include(&mut self, path: IncludePath, is_expression: bool) {
        self.source.includes.push(Include {
            path,
            is_expression,
            is_test_only: self.context.is_test_only,
        });
    }

    fn macro_call(&mut self, on: &[Attribute], call: &syn::Macro) {
        let name = call.path.segments.last().map(|it| print(&it.ident));
        self.within(
            on,
            name.as_ref().map(|it| format!("{it}!")),
            |it| match name.as_deref() {
                Some("include") => {
                    let path = IncludePath::parse(call.tokens.clone());
                    if path == IncludePath::Generated {
                        it.leave_out(span_of(call, false), GENERATED);
                    }
                    it.include(path, false);
                }
                name => {
                    it.context.is_frozen |= !matches!(name, Some("cfg_if" | "cfg_select"));
                    let before = it.source.unmeasured.len();
                    it.search(call.tokens.clone());
                    let text = call.tokens.to_string();
                    let may_be_code =
                        text.contains(['(', '{', '|', '=']) && !text.contains("[test]");
                    if it.context.is_frozen && may_be_code && it.source.unmeasured.len() == before {
                        it.leave_out(span_of(&call.tokens, true), ITEM_MACRO_INPUT);
                    }
                }
            },
        );
    }

    fn macro_definition(&mut self, rules: &TokenStream) {
        for rule in macro_body::transcribers(rules.clone()) {
            let found = |source: &Source| {
                source.functions.len() + source.types.len() + source.unmeasured.len()
            };
            let before = found(self.source);
            (self.context.repetitions, self.context.is_in_macro) = (rule.repetitions, true);
            self.search(rule.tokens.clone());
            if found(self.source) == before && !rule.tokens.is_empty() {
                self.leave_out(span_of(&rule.tokens, true), MACRO_FRAGMENT);
            }
        }
    }

    /// Visits whatever items these tokens hold. An item ends with a semicolon or with braces.
    fn search(&mut self, tokens: TokenStream) {
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        for chunk in tokens.split_inclusive(|token| is(token, ';') || is_braces(token)) {
            let stream: TokenStream = chunk.iter().cloned().collect();
            if let Ok(item) = syn::parse2::<Item>(stream.clone()) {
                self.visit_item(&item);
            } else if let Some(last @ TokenTree::Group(group)) = chunk.last()
                && is_braces(last)
            {
                self.within(&attributes_among(chunk), None, |it| {
                    match chunk.windows(2).any(starts_function) {
                        true => it.leave_out(span_of(&stream, false), UNPARSED),
                        false => it.search(group.stream()),
                    }
                });
            }
        }
    }
}

impl Visit<'_> for Collector<'_> {
    fn visit_item(&mut self, item: &Item) {
        let is_repeated = |it: &TypeDefinition| {
            (self.context.repetitions.iter()).any(|repetition| contains(&it.span, repetition))
        };
        let definition = TypeDefinition::of(item);
        let definition = definition.filter(|it| !self.context.is_frozen && !is_repeated(it));
        self.source.types.extend(definition);
        match item {
            Item::Fn(it) => self.function(&it.attrs, &it.sig, &it.block),
            Item::Const(it) => self.constant(&it.attrs, &it.ident, &it.expr),
            Item::Static(it) => self.constant(&it.attrs, &it.ident, &it.expr),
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
        self.within(&module.attrs, Some(name.clone()), |it| {
            if module.content.is_none() {
                return it.module((!is_certain).then_some(name), paths);
            }
            let path = paths.into_iter().next().filter(|_| is_certain);
            it.context.folders.push(path.unwrap_or(name));
            visit::visit_item_mod(it, module);
        });
    }

    fn visit_item_impl(&mut self, block: &syn::ItemImpl) {
        let path = block.trait_.as_ref().map(|(path, _)| path);
        let name = match path {
            Some(path) => format!("<{} as {}>", compact(&block.self_ty), compact(path)),
            None => compact(&block.self_ty),
        };
        self.within(&block.attrs, Some(name), |it| {
            it.context.implements = path.and_then(|it| Some(print(&it.segments.last()?.ident)));
            it.context.owner = match &*block.self_ty {
                syn::Type::Path(named) => named.path.segments.last().map(|last| print(&last.ident)),
                other => Some(compact(other)),
            };
            visit::visit_item_impl(it, block);
        });
    }

    fn visit_item_trait(&mut self, item: &syn::ItemTrait) {
        let name = Some(print(&item.ident));
        self.within(&item.attrs, name, |it| visit::visit_item_trait(it, item));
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
            Some(name) => self.within(&item.attrs, Some(format!("{name}!")), |it| {
                it.source.macros.push(name);
                it.macro_definition(&item.mac.tokens);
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
            return self.within(&statement.attrs, None, |it| it.visit_macro(&statement.mac));
        };
        for (on, block) in branches {
            self.within(&on, None, |it| it.visit_block(&block));
        }
    }
}

/// Whether tokens that syn keeps as they are, as it does not understand them, may hold code.
pub(crate) fn has_braces(tokens: &TokenStream) -> bool {
    tokens.clone().into_iter().any(|it| is_braces(&it))
}

fn is_braces(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Group(it) if it.delimiter() == Delimiter::Brace)
}

fn starts_function(pair: &[TokenTree]) -> bool {
    matches!(pair, [TokenTree::Ident(word), TokenTree::Ident(_)] if word == "fn")
}

/// The outer attributes that stand anywhere among these tokens.
fn attributes_among(tokens: &[TokenTree]) -> Vec<Attribute> {
    let pairs = tokens.windows(2).filter(|pair| is(&pair[0], '#'));
    let parse = |pair: &[TokenTree]| Attribute::parse_outer.parse2(pair.iter().cloned().collect());
    pairs.flat_map(parse).flatten().collect()
}

/// A type or a path, with spaces only between words.
fn compact(node: &impl quote::ToTokens) -> String {
    let is_word = |character: char| character.is_alphanumeric() || character == '_';
    print(node).split(' ').fold(String::new(), |text, token| {
        let is_apart = text.ends_with(is_word) && token.starts_with(is_word) || text.ends_with(',');
        text + if is_apart { " " } else { "" } + token
    })
}
