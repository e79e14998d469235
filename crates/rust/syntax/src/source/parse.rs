//! Parses a file, and finds the functions, types and modules in it, inside macros too.

use std::collections::HashMap;

use proc_macro2::TokenStream;
use syn::visit::{self, Visit};
use syn::{Attribute, Block, Item, Signature};

use super::attributes;
use super::declared::Declared;
use super::file::{
    Conditions, Include, InlineModule, Module, Source, SourceError, TestFunction, Unmeasured,
};
use super::function::{Function, MacroCall, Origin, inside_of};
use super::type_definition::TypeDefinition;
use crate::macros::includes::IncludePath;
use crate::macros::standard::cfg_branches;
use crate::span::{Span, contains};
use crate::tokens::edition_2015;
use crate::tokens::limits::Limit;
use crate::tokens::predicates::has_braces;
use crate::tokens::text::{blank_preamble, last_name, print, span_of};

pub(super) const UNPARSED: &str = "it cannot be parsed";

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
        collector.source.cfg = attributes::cfg_predicates(&file.attrs);
        collector.within(&file.attrs, None, |this| visit::visit_file(this, &file));
        Ok(collector.source)
    }
}

#[derive(Default)]
pub(super) struct Collector {
    pub source: Source,
    pub context: EnclosingItems,
    name_counts: HashMap<String, usize>,
}

/// What the enclosing items say about the code inside them.
#[derive(Clone, Default)]
pub(super) struct EnclosingItems {
    path: Vec<String>,
    folders: Vec<String>,
    implements: Option<String>,
    owner: Option<String>,
    pub repetitions: Vec<Span>,
    pub is_test_only: bool,
    pub is_in_macro: bool,
    skips_mutants: bool,
    has_unknown_attribute: bool,
    /// The innermost macro call that is given the code.
    pub call: Option<MacroCall>,
    cfg: Vec<String>,
    /// The names of the macros that are given the code as items.
    pub macros: Vec<String>,
}

impl Collector {
    pub fn within(
        &mut self,
        on: &[Attribute],
        name: Option<String>,
        visit: impl FnOnce(&mut Self),
    ) {
        let outer = self.context.clone();
        self.context.path.extend(name);
        self.context.cfg.extend(attributes::cfg_predicates(on));
        self.context.is_test_only |= attributes::is_test_only(on);
        self.context.skips_mutants |= attributes::skips_mutants(on);
        self.context.has_unknown_attribute |= attributes::has_unknown(on);
        visit(self);
        self.context = outer;
    }

    fn function(&mut self, on: &[Attribute], signature: &Signature, body: &Block) {
        self.within(on, Some(print(&signature.ident)), |this| {
            let span = span_of(signature, true).start..span_of(body, true).end;
            let context = &this.context;
            let is_plain_test = on.iter().any(|attribute| attribute.path().is_ident("test"))
                && !context.has_unknown_attribute
                && context.call.is_none();
            match inside_of(body, on, &this.source.text) {
                Some(inside) if !context.is_test_only => {
                    let function = Function {
                        implements: this.context.implements.take(),
                        owner: this.context.owner.take(),
                        ..this.new_function(span, inside, signature.clone(), body.clone())
                    };
                    this.source.functions.push(function);
                }
                Some(inside) if is_plain_test => {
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

    /// Describes a function that has the name of the innermost item, and no owner.
    pub fn new_function(
        &mut self,
        span: Span,
        inside: Span,
        signature: Signature,
        body: Block,
    ) -> Function {
        let context = &self.context;
        let name = context.path.join("::");
        let count = self.name_counts.entry(name.clone()).or_default();
        let mut repetitions = context.repetitions.clone();
        repetitions.retain(|repetition| contains(&span, repetition));
        Function {
            name,
            namesakes: std::mem::replace(count, *count + 1),
            implements: None,
            owner: None,
            origin: Origin::Function,
            lacks_braces: false,
            cfg: context.cfg.clone(),
            call: context.call.clone(),
            repetitions,
            span,
            inside,
            signature,
            body,
            is_in_macro: context.is_in_macro,
            skips_mutants: context.skips_mutants,
            has_unknown_attribute: context.has_unknown_attribute,
        }
    }

    /// Notes code that has lines, but can get neither probes nor mutants.
    pub fn leave_out(&mut self, span: Span, reason: &'static str) {
        let part = self.part(span, reason);
        self.source.unmeasured.extend(part);
    }

    /// Notes code that has no lines of its own, and gets no mutants.
    pub fn leave_unmutated(&mut self, span: Span, reason: &'static str) {
        let part = self.part(span, reason);
        self.source.unmutated.extend(part);
    }

    fn part(&self, span: Span, reason: &'static str) -> Option<Unmeasured> {
        let name = self.context.path.join("::");
        (!self.context.is_test_only).then_some(Unmeasured { span, name, reason })
    }

    pub fn include(&mut self, path: IncludePath, is_expression: bool) {
        self.source.includes.push(Include {
            path,
            is_expression,
            is_test_only: self.context.is_test_only,
            conditions: self.conditions(),
        });
    }

    fn conditions(&self) -> Conditions {
        Conditions {
            cfg: self.context.cfg.clone(),
            macros: self.context.macros.clone(),
        }
    }
}

impl Visit<'_> for Collector {
    fn visit_item(&mut self, item: &Item) {
        let repetitions = &self.context.repetitions;
        let repeats_in = |span: &Span| repetitions.iter().any(|inner| contains(span, inner));
        if let Some(definition) = TypeDefinition::of(item)
            && self.context.call.is_none()
            && !repeats_in(&definition.span)
        {
            self.source.types.push(definition);
        }
        if !self.context.is_test_only {
            let context = &self.context;
            let is_in_macro =
                context.call.is_some() || context.is_in_macro || context.has_unknown_attribute;
            self.source.declared.extend(Declared::of(item, is_in_macro));
        }
        if let Item::Enum(definition) = item {
            self.discriminants(definition);
        }
        match item {
            Item::Fn(function) => self.function(&function.attrs, &function.sig, &function.block),
            Item::Const(item) => self.constant(&item.attrs, &item.ident, &item.expr, false),
            Item::Static(item) => self.constant(&item.attrs, &item.ident, &item.expr, false),
            _ => visit::visit_item(self, item),
        }
    }

    fn visit_token_stream(&mut self, tokens: &TokenStream) {
        if has_braces(tokens) {
            self.leave_out(span_of(tokens, false), UNPARSED);
        }
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.inner_macro(call);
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
                    conditions: this.conditions(),
                });
            }
            if !this.context.is_test_only {
                this.source.inline_modules.push(InlineModule {
                    name: this.context.path.join("::"),
                    span: span_of(module, false),
                    conditions: this.conditions(),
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
        self.constant(&constant.attrs, &constant.ident, &constant.expr, false);
    }

    fn visit_trait_item_fn(&mut self, method: &syn::TraitItemFn) {
        if let Some(body) = &method.default {
            self.function(&method.attrs, &method.sig, body);
        }
    }

    fn visit_item_macro(&mut self, item: &syn::ItemMacro) {
        match item.ident.as_ref().map(print) {
            Some(name) => self.within(&item.attrs, Some(format!("{name}!")), |this| {
                this.source.macros.push((name, item.mac.tokens.clone()));
                let exports = |attribute: &Attribute| attribute.path().is_ident("macro_export");
                this.macro_definition(&item.mac.tokens, item.attrs.iter().any(exports));
            }),
            None => self.item_macro(&item.attrs, &item.mac),
        }
    }

    fn visit_trait_item_const(&mut self, constant: &syn::TraitItemConst) {
        if let Some((_, value)) = &constant.default {
            self.constant(&constant.attrs, &constant.ident, value, false);
        }
    }

    fn visit_impl_item_macro(&mut self, item: &syn::ImplItemMacro) {
        self.item_macro(&item.attrs, &item.mac);
    }

    fn visit_trait_item_macro(&mut self, item: &syn::TraitItemMacro) {
        self.item_macro(&item.attrs, &item.mac);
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
