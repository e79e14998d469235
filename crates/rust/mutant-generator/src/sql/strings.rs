//! Finds the strings of a function that may be SQL, and the switch that suits each.

use lab_syntax::syn::punctuated::Punctuated;
use lab_syntax::syn::visit::{self, Visit};
use lab_syntax::syn::{self, Expr, Lit, Pat, Token};
use lab_syntax::{Code, Function, Span, cfg_branches, contains, fragments, macro_arguments};
use lab_syntax::{is_assertion, is_debug_assertion, macro_diverges};
use proc_macro2::{TokenStream, TokenTree};

use crate::mutant::Form;

/// The macros whose strings are for people to read, besides assertions and those that panic.
#[rustfmt::skip]
const WRITING_MESSAGES: [&str; 14] = [
    "print", "println", "eprint", "eprintln", "trace", "debug", "info", "warn", "error", "log",
    "anyhow", "bail", "ensure", "eyre",
];
/// The methods whose string is for people to read.
const TAKING_MESSAGES: [&str; 3] = ["expect", "expect_err", "context"];
/// The macros whose input is not compiled where it stands.
#[rustfmt::skip]
const QUOTING: [&str; 6] =
    ["quote", "quote_spanned", "parse_quote", "parse_quote_spanned", "stringify", "compile_error"];

/// A string literal, or the arguments of a `concat!`.
pub(super) struct StringInCode {
    /// The spans of the expressions that make up the string. There is at least one.
    pub parts: Vec<Span>,
    /// Whether a macro is known to fill in each `{…}`.
    pub is_template: bool,
    /// Whether the string is given directly to a macro outside the standard library's formatting.
    pub is_given_to_macro: bool,
    pub form: Form,
}

struct StringFinder<'a> {
    function: &'a Function,
    redefined: &'a [String],
    is_in_const_block: bool,
    found: Vec<StringInCode>,
}

/// The strings of a function. `redefined` lists the macros that its package defines.
pub(super) fn find(function: &Function, redefined: &[String]) -> Vec<StringInCode> {
    let mut finder = StringFinder {
        function,
        redefined,
        is_in_const_block: false,
        found: Vec::new(),
    };
    finder.visit_block(&function.body);
    finder.found
}

impl StringFinder<'_> {
    /// Adds a string. A switch must enclose the span `whole`, and without one the body is copied.
    fn add(&mut self, parts: Vec<Span>, is_template: bool, whole: Option<Span>) {
        let form = match whole.filter(|_| !self.is_in_const_block) {
            Some(whole) => Form::Copy {
                whole,
                has_temporaries: false,
            },
            None => Form::Body,
        };
        self.found
            .extend((!parts.is_empty()).then_some(StringInCode {
                is_given_to_macro: false,
                parts,
                is_template,
                form,
            }));
    }

    /// The parts of an expression that is a string literal or a `concat!`.
    fn parts_of(&self, expression: &Expr) -> Option<Vec<Span>> {
        match expression {
            Expr::Lit(literal) if is_string(&literal.lit) => {
                Some(vec![self.function.span_of(&literal.lit)])
            }
            Expr::Macro(call) => self.concatenated(&call.mac),
            _ => None,
        }
    }

    fn concatenated(&self, call: &syn::Macro) -> Option<Vec<Span>> {
        let name = name_of(call);
        if name != "concat" || self.redefined.contains(&name) {
            return None;
        }
        let arguments = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated);
        let mut parts = Vec::new();
        for argument in &arguments.ok()? {
            let hole = || vec![self.function.span_of(argument)];
            parts.extend(self.parts_of(argument).unwrap_or_else(hole));
        }
        Some(parts)
    }

    /// Visits a call of a standard macro. Its template must stay a literal, so a switch for that
    /// encloses the whole call.
    fn visit_arguments(&mut self, call: &syn::Macro, arguments: &[Expr]) {
        let name = name_of(call);
        let template = match name.as_str() {
            "write" | "writeln" => Some(1),
            "vec" | "matches" | "try" => None,
            _ => Some(0),
        };
        for (position, argument) in arguments.iter().enumerate() {
            match self.parts_of(argument) {
                Some(_) if WRITING_MESSAGES.contains(&name.as_str()) => {}
                Some(parts) if template == Some(position) => {
                    // The value of `format_args!` borrows temporaries, which a switch would end.
                    let whole = (name != "format_args").then(|| self.function.span_of(call));
                    self.add(parts, true, whole);
                }
                _ => self.visit_expr(argument),
            }
        }
    }

    /// Visits the input of any other macro. That may need a literal to be one, as sqlx's `query!`
    /// does, and give each call a type of its own. So each mutant there gets a copy of the body.
    fn visit_input(&mut self, call: &syn::Macro) {
        let mut code = Vec::new();
        for fragment in fragments(call) {
            match &fragment.code {
                Code::Expression(expression) => {
                    code.push(self.function.span_of(expression));
                    self.visit_expr(expression);
                }
                Code::Statements(statements, span) => {
                    code.push(span.clone());
                    for statement in statements {
                        self.visit_stmt(statement);
                    }
                }
            }
        }
        let name = name_of(call);
        if is_assertion(call) || macro_diverges(call) || WRITING_MESSAGES.contains(&name.as_str()) {
            return;
        }
        for literal in literals_in(call.tokens.clone()) {
            let span = self.function.span_of(&literal);
            if is_string(&literal) && !code.iter().any(|visited| contains(visited, &span)) {
                self.found.push(StringInCode {
                    parts: vec![span],
                    is_template: name.contains("format"),
                    is_given_to_macro: true,
                    form: Form::Body,
                });
            }
        }
    }
}

impl Visit<'_> for StringFinder<'_> {
    fn visit_expr(&mut self, expression: &Expr) {
        match expression {
            Expr::Lit(_) if let Some(parts) = self.parts_of(expression) => {
                self.add(parts, false, Some(self.function.span_of(expression)));
            }
            Expr::MethodCall(call) if TAKING_MESSAGES.iter().any(|name| call.method == name) => {
                self.visit_expr(&call.receiver);
            }
            Expr::Const(constant) => {
                let outer = std::mem::replace(&mut self.is_in_const_block, true);
                self.visit_block(&constant.block);
                self.is_in_const_block = outer;
            }
            _ => visit::visit_expr(self, expression),
        }
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        if let Some(parts) = self.concatenated(call) {
            self.add(parts, false, Some(self.function.span_of(call)));
        } else if let Some(arguments) = macro_arguments(call, self.redefined) {
            self.visit_arguments(call, &arguments);
        } else if let Some(branches) = cfg_branches(call) {
            for (_, block) in branches {
                self.visit_block(&block);
            }
        } else if !is_debug_assertion(call) && !QUOTING.contains(&name_of(call).as_str()) {
            self.visit_input(call);
        }
    }

    fn visit_pat(&mut self, pattern: &Pat) {
        if let Pat::Guard(guarded) = pattern {
            self.visit_expr(&guarded.guard);
        }
    }

    fn visit_item(&mut self, _: &syn::Item) {}

    fn visit_attribute(&mut self, _: &syn::Attribute) {}

    fn visit_type(&mut self, _: &syn::Type) {}
}

fn name_of(call: &syn::Macro) -> String {
    let last = call.path.segments.last();
    last.map(|last| last.ident.to_string()).unwrap_or_default()
}

fn is_string(literal: &Lit) -> bool {
    matches!(literal, Lit::Str(_) | Lit::CStr(_) | Lit::ByteStr(_))
}

fn literals_in(tokens: TokenStream) -> Vec<Lit> {
    let mut literals = Vec::new();
    for token in tokens {
        match token {
            TokenTree::Literal(literal) => literals.push(Lit::new(literal)),
            TokenTree::Group(group) => literals.extend(literals_in(group.stream())),
            _ => {}
        }
    }
    literals
}
