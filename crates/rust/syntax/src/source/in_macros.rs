//! Finds the functions, constants, types and modules in the input of macros, and in their rules.

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse::Parser;
use syn::visit::Visit;
use syn::{Attribute, Item};

use super::attributes;
use super::declared::{Declared, Storage, Typed};
use super::function::MacroCall;
use super::parse::{Collector, UNPARSED};
use super::pieces::runs;
use crate::macros::fragments::{Code, Fragment, fragments, statements};
use crate::macros::includes::IncludePath;
use crate::macros::items::{Constant, holds_only_items};
use crate::macros::standard::takes_data;
use crate::span::Span;
use crate::tokens::macro_body;
use crate::tokens::predicates::{is_braces, is_punct};
use crate::tokens::text::{last_name, span_of};

/// What a search for items does with a block of statements.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Blocks {
    Searched,
    /// The caller measures the block as code, and visits the items in it.
    Skipped,
}

impl Collector {
    /// Visits a macro call that stands where items do.
    pub(super) fn item_macro(&mut self, on: &[Attribute], call: &syn::Macro) {
        let name = last_name(&call.path);
        self.within(on, Some(format!("{name}!")), |this| {
            if name == "include" {
                let path = IncludePath::parse(call.tokens.clone());
                if path == IncludePath::Generated {
                    this.leave_unmutated(span_of(call, false), "it includes generated code");
                }
                return this.include(path, false);
            }
            if name == "cfg_if" || name == "cfg_select" {
                this.search(call.tokens.clone(), Blocks::Searched);
                return;
            }
            this.context.call = Some(MacroCall::of(call));
            this.context.macros.push(name);
            if this.context.is_test_only || call.tokens.to_string().contains("[test]") {
                this.search(call.tokens.clone(), Blocks::Searched);
            } else {
                this.items_and_code(call);
            }
        });
    }

    /// Visits the items in the input of a macro, and the code that stands beside them.
    fn items_and_code(&mut self, call: &syn::Macro) {
        let mut code = fragments(call);
        let arguments = MacroCall::of(call).arguments;
        if !code
            .iter()
            .any(|fragment| fragment.span() == arguments && is_block(fragment))
        {
            let items = self.search(call.tokens.clone(), Blocks::Skipped);
            code.retain(|fragment| !overlaps_any(&fragment.span(), &items));
        }
        self.code_in_input(call, &code);
        self.visit_fragments(&code);
    }

    /// Visits a macro call that stands where a statement or an expression does.
    pub(super) fn inner_macro(&mut self, call: &syn::Macro) {
        if !takes_data(call) && holds_only_items(&call.tokens) {
            return self.item_macro(&[], call);
        }
        for path in IncludePath::among(call.to_token_stream()) {
            self.include(path, true);
        }
        let outer = self.context.call.replace(MacroCall::of(call));
        self.visit_fragments(&fragments(call));
        self.context.call = outer;
    }

    fn visit_fragments(&mut self, fragments: &[Fragment]) {
        for fragment in fragments {
            match &fragment.code {
                Code::Expression(expression) => self.visit_expr(expression),
                Code::Statements(statements, _) => {
                    for statement in statements {
                        self.visit_stmt(statement);
                    }
                }
            }
        }
    }

    pub(super) fn macro_definition(&mut self, rules: &TokenStream, is_exported: bool) {
        for rule in macro_body::transcribers(rules.clone()) {
            let before = self.found();
            self.context.repetitions = rule.repetitions.clone();
            self.context.is_in_macro = true;
            if !self.rule(&rule, is_exported) {
                self.search(rule.tokens.clone(), Blocks::Searched);
            }
            if self.found() == before && !rule.tokens.is_empty() {
                let span = span_of(&rule.tokens, true);
                self.leave_unmutated(span, "it is a macro rule with no function and no statement");
            }
        }
    }

    /// How many things the file has yielded so far.
    fn found(&self) -> usize {
        let source = &self.source;
        let left_out = source.unmeasured.len() + source.unmutated.len();
        source.functions.len() + source.types.len() + source.modules.len() + left_out
    }

    fn declare_static(&mut self, constant: &Constant, is_thread_local: bool) {
        let storage = if is_thread_local {
            Storage::ThreadLocal
        } else if constant.is_mutable {
            Storage::Mutable
        } else {
            Storage::Shared
        };
        if let Some(static_type) = &constant.static_type
            && !self.context.is_test_only
            && !attributes::is_test_only(&constant.attributes)
        {
            let typed = Typed::new(&constant.name, static_type);
            self.source.declared.push(Declared::Static(typed, storage));
        }
    }

    /// Visits whatever items these tokens hold, and returns their spans in order. An item ends with
    /// a semicolon or with braces.
    fn search(&mut self, tokens: TokenStream, blocks: Blocks) -> Vec<Span> {
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        let (mut rest, mut items) = (&tokens[..], Vec::new());
        while !rest.is_empty() {
            if let Some((constant, length)) = Constant::at_start_of(rest) {
                let call = self.context.call.as_ref();
                let is_thread_local = call.is_some_and(|call| call.name == "thread_local");
                let is_lazy = constant.is_lazy || is_thread_local;
                self.declare_static(&constant, is_thread_local);
                self.constant(
                    &constant.attributes,
                    &constant.name,
                    &constant.value,
                    is_lazy,
                );
                items.push(span_of_tokens(&rest[..length]));
                rest = &rest[length..];
                continue;
            }
            let end = rest
                .iter()
                .position(|token| is_punct(token, ';') || is_braces(token));
            let chunk;
            (chunk, rest) = rest.split_at(end.map_or(rest.len(), |last| last + 1));
            let stream: TokenStream = chunk.iter().cloned().collect();
            if let Ok(item) = syn::parse2::<Item>(stream.clone()) {
                self.visit_item(&item);
                items.push(span_of_tokens(chunk));
            } else if let Some(last @ TokenTree::Group(group)) = chunk.last()
                && is_braces(last)
            {
                self.within(&attributes_among(chunk), None, |this| {
                    if chunk.windows(2).any(starts_function) {
                        if !this.odd_function(group) {
                            this.leave_out(span_of(&stream, false), UNPARSED);
                        }
                        items.push(span_of_tokens(chunk));
                    } else if this.context.is_test_only {
                        this.search(group.stream(), Blocks::Searched);
                        items.push(span_of_tokens(chunk));
                    } else if blocks == Blocks::Searched
                        || !statements(group).is_some_and(|all| all.iter().any(runs))
                    {
                        items.extend(this.search(group.stream(), blocks));
                    }
                });
            }
        }
        items
    }
}

fn is_block(fragment: &Fragment) -> bool {
    matches!(&fragment.code, Code::Statements(all, _) if all.iter().any(runs))
}

/// Whether a span shares a byte with one of these, which are sorted and lie apart.
fn overlaps_any(span: &Span, others: &[Span]) -> bool {
    let next = others.partition_point(|other| other.end <= span.start);
    others.get(next).is_some_and(|other| other.start < span.end)
}

fn span_of_tokens(tokens: &[TokenTree]) -> Span {
    span_of(&TokenStream::from_iter(tokens.iter().cloned()), true)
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
