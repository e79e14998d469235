//! Walks a file once, and notes its functions, calls, arms, fields and filtering attributes.

use std::collections::HashMap;

use quote::ToTokens;
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};
use syn::{Attribute, Block, Expr, Signature, Token};

use super::spacing::spaced;
use crate::source::attributes;
use crate::source::file::Source;
use crate::span::{Span, contains};
use crate::tokens::edition_2015;
use crate::tokens::text::{blank_preamble, last_name, print, span_of};

/// The parts of a file, with the names that cargo-mutants gives them.
#[derive(Default)]
pub struct Outline {
    /// The functions that have a body.
    pub functions: Vec<NamedFunction>,
    /// Each call of a function or a method, with the last name in its path.
    pub calls: Vec<(Span, String)>,
    /// The description of each match arm and each field of a struct literal, by where it starts.
    pub deletions: HashMap<usize, String>,
    /// The `#[mutants::exclude_re("…")]` attributes.
    pub exclusions: Vec<Exclusion>,
}

/// A function as cargo-mutants describes it.
pub struct NamedFunction {
    /// The function's path within the file, such as `<impl Display for Ratio>::fmt`.
    pub name: String,
    /// The return type with its arrow, or nothing.
    pub return_type: String,
    /// The span of the function, with its attributes.
    pub span: Span,
    /// Where the first statement of the body starts.
    pub first_statement: usize,
}

/// One `#[mutants::exclude_re("…")]`.
pub struct Exclusion {
    /// Where the attribute stands.
    pub offset: usize,
    /// The span of the code that the attribute applies to.
    pub scope: Span,
    /// The regular expression, or `None` if the argument is not one string.
    pub pattern: Option<String>,
}

impl Outline {
    /// Outlines a file. Functions inside macros, which cargo-mutants does not see, keep our names.
    pub fn of(source: &Source) -> Self {
        let mut visitor = Visitor::default();
        let tokens = blank_preamble(&source.text).parse().ok();
        match tokens.and_then(|tokens| edition_2015::parse(tokens).ok()) {
            Some(file) => {
                visitor.exclusions(&file.attrs, &|| 0..source.text.len());
                visitor.visit_file(&file);
            }
            None => visitor.macros.push(0..source.text.len()),
        }
        for function in &source.functions {
            let span = &function.span;
            if visitor.macros.iter().any(|call| contains(call, span)) {
                visitor.outline.functions.push(NamedFunction {
                    name: function.name.clone(),
                    return_type: spaced(&function.signature.output),
                    span: span.clone(),
                    first_statement: function.inside.start,
                });
            }
        }
        visitor.outline
    }

    /// The innermost function around a span.
    pub fn function_around(&self, span: &Span) -> Option<&NamedFunction> {
        let around = self.functions.iter();
        around
            .filter(|function| contains(&function.span, span))
            .min_by_key(|function| function.span.len())
    }
}

#[derive(Default)]
struct Visitor {
    outline: Outline,
    path: Vec<String>,
    /// The spans of the macros in the place of items.
    macros: Vec<Span>,
}

impl Visitor {
    fn within(&mut self, name: String, visit: impl FnOnce(&mut Self)) {
        self.path.push(name);
        visit(self);
        self.path.pop();
    }

    fn function(&mut self, whole: &impl ToTokens, signature: &Signature, body: &Block) {
        self.within(signature.ident.to_string(), |this| {
            this.outline.functions.push(NamedFunction {
                name: this.path.join("::"),
                return_type: spaced(&signature.output),
                span: span_of(whole, true),
                first_statement: span_of(&body.stmts.first(), true).start,
            });
            this.visit_block(body);
        });
    }

    /// Notes the exclusions among these attributes. Finding a span is slow, so `scope` is lazy.
    fn exclusions(&mut self, on: &[Attribute], scope: &dyn Fn() -> Span) {
        for meta in attributes::possible(on) {
            if print(meta.path()).ends_with("mutants :: exclude_re") {
                let argument = meta.require_list().and_then(|list| list.parse_args());
                self.outline.exclusions.push(Exclusion {
                    offset: span_of(&meta, true).start,
                    scope: scope(),
                    pattern: argument.ok().map(|text: syn::LitStr| text.value()),
                });
            }
        }
    }
}

impl Visit<'_> for Visitor {
    fn visit_item_fn(&mut self, item: &syn::ItemFn) {
        self.exclusions(&item.attrs, &|| span_of(item, true));
        self.function(item, &item.sig, &item.block);
    }

    fn visit_impl_item_fn(&mut self, item: &syn::ImplItemFn) {
        self.exclusions(&item.attrs, &|| span_of(item, true));
        self.function(item, &item.sig, &item.block);
    }

    fn visit_trait_item_fn(&mut self, item: &syn::TraitItemFn) {
        if let Some(body) = &item.default {
            self.exclusions(&item.attrs, &|| span_of(item, true));
            self.function(item, &item.sig, body);
        }
    }

    fn visit_item_impl(&mut self, item: &syn::ItemImpl) {
        self.exclusions(&item.attrs, &|| span_of(item, true));
        let name = match &item.trait_ {
            Some((path, _)) => format!("<impl {} for {}>", spaced(path), spaced(&item.self_ty)),
            None => spaced(&item.self_ty),
        };
        self.within(name, |this| visit::visit_item_impl(this, item));
    }

    fn visit_item_trait(&mut self, item: &syn::ItemTrait) {
        self.exclusions(&item.attrs, &|| span_of(item, true));
        self.within(item.ident.to_string(), |this| {
            visit::visit_item_trait(this, item);
        });
    }

    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        self.exclusions(&item.attrs, &|| span_of(item, true));
        self.within(item.ident.unraw().to_string(), |this| {
            visit::visit_item_mod(this, item);
        });
    }

    fn visit_item_macro(&mut self, item: &syn::ItemMacro) {
        self.macros.push(span_of(item, true));
    }

    fn visit_impl_item_macro(&mut self, item: &syn::ImplItemMacro) {
        self.macros.push(span_of(item, true));
    }

    fn visit_trait_item_macro(&mut self, item: &syn::TraitItemMacro) {
        self.macros.push(span_of(item, true));
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        let arguments = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated);
        for argument in &arguments.unwrap_or_default() {
            self.visit_expr(argument);
        }
    }

    fn visit_expr(&mut self, expression: &Expr) {
        let whole = || span_of(expression, true);
        if !matches!(
            expression,
            Expr::Assign(_) | Expr::Binary(_) | Expr::Cast(_)
        ) {
            self.exclusions(attributes::of_expression(expression), &whole);
        }
        match expression {
            Expr::Call(call) if let Expr::Path(callee) = &*call.func => {
                self.outline.calls.push((whole(), last_name(&callee.path)));
            }
            Expr::MethodCall(call) => self.outline.calls.push((whole(), call.method.to_string())),
            Expr::Struct(literal) if literal.rest.is_some() => {
                for field in &literal.fields {
                    let (name, owner) = (spaced(&field.member), spaced(&literal.path));
                    let description = format!("field {name} from struct {owner} expression");
                    let start = span_of(field, true).start;
                    self.outline.deletions.insert(start, description);
                }
            }
            _ => {}
        }
        visit::visit_expr(self, expression);
    }

    fn visit_arm(&mut self, arm: &syn::Arm) {
        let start = match arm.attrs.first() {
            Some(attribute) => span_of(attribute, true).start,
            None => span_of(&arm.pat, true).start,
        };
        let description = format!("match arm {}", spaced(&arm.pat));
        self.outline.deletions.insert(start, description);
        visit::visit_arm(self, arm);
    }
}
