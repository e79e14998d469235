//! Visits the code of a function that can be mutated, and collects the edits that the rules make.

use std::collections::HashMap;

use lab_model::OperatorSet;
use lab_syntax::syn::visit::{self, Visit};
use lab_syntax::syn::{self, Expr, Pat, Stmt};
use lab_syntax::{Code, Function, Origin, Source, Span, cfg_branches, fragments, macro_arguments};
use lab_syntax::{is_assertion, is_debug_assertion, macro_diverges, print};

use super::binary::ChainLink;
use super::inference::Variables;
use super::values;
use crate::mutant::{Form, Mutant};
use crate::operator::{BOTH, CARGO, NEITHER, Operator, PIT, Presets};

/// The size limit of a constant expression that is copied whole to mutate a literal in it.
const MAX_CONSTANT_BYTES: usize = 400;

/// Lists a function's mutants in source order, each with its operator sets. Ids are left empty.
pub(super) fn find(
    function: &Function,
    source: &Source,
    redefined: &[String],
) -> Vec<(Mutant, Presets)> {
    let mut finder = Finder {
        function,
        file: &source.functions,
        text: &source.text,
        redefined,
        found: Vec::new(),
        positions: HashMap::new(),
        variables: Variables::of(function, &source.text),
        chain: Vec::new(),
        constant: None,
        closure: None,
        sizes_a_buffer: false,
        macro_block: None,
        is_in_const_block: false,
        is_outside_pit: matches!(function.origin, Origin::Constant | Origin::LazyValue),
    };
    if function.origin == Origin::Function {
        finder.mutate_body();
    }
    finder.visit_block(&function.body);
    let mut found = finder.found;
    found.sort_by_key(|(mutant, _)| (mutant.span.start, mutant.span.end));
    found
}

pub(super) struct Finder<'a> {
    pub function: &'a Function,
    /// All the functions of the file being mutated.
    pub file: &'a [Function],
    /// The text of the file being mutated.
    pub text: &'a str,
    redefined: &'a [String],
    found: Vec<(Mutant, Presets)>,
    /// The index in `found` of each mutant, by its span and its replacement.
    positions: HashMap<(Span, String), usize>,
    variables: Variables<'a>,
    /// The binary expressions around the code being visited, with no parentheses between.
    pub chain: Vec<ChainLink>,
    /// The enclosing constant under a cast, a sign or a `&`. A switch inside it would change the
    /// type of a literal, or end its promotion to a static.
    pub constant: Option<Span>,
    /// Where the innermost closure or async block starts.
    pub closure: Option<usize>,
    /// Whether the code being visited is in a call of `with_capacity`.
    sizes_a_buffer: bool,
    /// Where the innermost statements start that a macro is given, and may put into a closure.
    macro_block: Option<usize>,
    /// Whether the code being visited is in a `const { … }`, where no switch works.
    is_in_const_block: bool,
    /// Whether the code being visited is an initialiser or an assertion, which PIT passes over.
    is_outside_pit: bool,
}

impl Finder<'_> {
    /// Records the mutant that replaces a span. `kind` is its operator and its operator sets.
    pub fn add(&mut self, kind: (Operator, Presets), span: &Span, replacement: &str, form: Form) {
        let original = &self.text[span.clone()];
        if original == replacement {
            return;
        }
        let (operator, mut presets) = kind;
        if self.is_skipped_by_cargo_mutants() {
            let is_in_pit = presets.contains(&OperatorSet::Pit);
            presets = if is_in_pit { PIT } else { NEITHER };
        }
        if self.is_outside_pit {
            let is_in_cargo = presets.contains(&OperatorSet::CargoMutants);
            presets = if is_in_cargo { CARGO } else { NEITHER };
        }
        // Two operators can make one edit, as when a body of `Some(1)` becomes `None`.
        let edit = (span.clone(), replacement.to_owned());
        let position = *self.positions.entry(edit).or_insert(self.found.len());
        if let Some((_, known)) = self.found.get_mut(position) {
            *known = match (*known, presets) {
                (one, NEITHER) | (NEITHER, one) => one,
                (one, other) if one == other => one,
                _ => BOTH,
            };
            return;
        }
        let drops_a_type = operator == Operator::SomeToNone
            || operator != Operator::MethodPair
                && !replacement.contains(original)
                && self.variables.depend_on(
                    original,
                    span.start,
                    self.closure.max(self.macro_block),
                );
        let is_copied = form != Form::Malformed
            && (self.is_in_const_block || drops_a_type && !self.function.hides_type());
        let mutant = Mutant {
            id: String::new(),
            skipped: None,
            sql: None,
            operator,
            span: span.clone(),
            replacement: replacement.into(),
            form: if is_copied { Form::Body } else { form },
        };
        self.found.push((mutant, presets));
    }

    /// Plans a run-time switch between the expression `whole` and a mutated copy of it. That suits
    /// any mutation which keeps the expression's type.
    pub fn copy(&self, whole: &Span) -> Form {
        let text = &self.text[whole.clone()];
        // Temporaries are kept alive by a labelled block, which a bare jump cannot leave.
        let jumps = text.contains("break") || text.contains("continue");
        Form::Copy {
            has_temporaries: self.constant.is_none() && text.contains(['(', '&', '[']) && !jumps,
            whole: self.constant.clone().unwrap_or(whole.clone()),
        }
    }

    /// Plans a run-time switch between `whole` and a mutated copy, keeping no temporary alive.
    pub fn plain_copy(&self, whole: &Span) -> Form {
        Form::Copy {
            whole: self.constant.clone().unwrap_or(whole.clone()),
            has_temporaries: false,
        }
    }

    /// Visits what parses as Rust in the input of a macro that is not known. In a constant no
    /// switch could tell whether the macro takes that for code.
    fn visit_input(&mut self, call: &syn::Macro) {
        if is_debug_assertion(call)
            || self.is_in_const_block
            || self.function.origin == Origin::Constant
        {
            return;
        }
        let outer = (self.macro_block, self.is_outside_pit);
        self.is_outside_pit |= is_assertion(call) || macro_diverges(call);
        for fragment in fragments(call) {
            match &fragment.code {
                Code::Expression(expression) => self.visit_expr(expression),
                Code::Statements(statements, span) => {
                    self.macro_block = Some(span.start);
                    for statement in statements {
                        self.visit_stmt(statement);
                    }
                    self.macro_block = outer.0;
                }
            }
        }
        (self.macro_block, self.is_outside_pit) = outer;
    }

    fn is_skipped_by_cargo_mutants(&self) -> bool {
        let Function { signature, .. } = self.function;
        self.sizes_a_buffer
            || matches!(signature.safety, syn::Safety::Unsafe(_))
            || signature.ident == "new" && self.function.name.contains("::")
            || self.function.implements.as_deref() == Some("Default")
    }
}

impl Visit<'_> for Finder<'_> {
    fn visit_expr(&mut self, expression: &Expr) {
        if let Expr::Binary(binary) = expression {
            let is_root = self.chain.is_empty();
            let link = ChainLink::new(binary, self.function, self.text, is_root);
            let depth = self.chain.len();
            self.chain.push(link);
            self.swap_operator(binary);
            self.visit_expr(&binary.left);
            self.chain[depth].is_left = false;
            self.visit_expr(&binary.right);
            return self.chain.truncate(depth);
        }
        let chain = std::mem::take(&mut self.chain);
        let outer = (self.constant.clone(), self.closure, self.sizes_a_buffer);
        match expression {
            Expr::Cast(_) | Expr::Reference(_) | Expr::Unary(_)
                if self.constant.is_none() && values::is_constant(expression) =>
            {
                let span = self.function.span_of(expression);
                self.constant = (span.len() <= MAX_CONSTANT_BYTES).then_some(span);
            }
            Expr::Closure(_) | Expr::Async(_) => {
                self.closure = Some(self.function.span_of(expression).start);
            }
            Expr::Call(call) => self.sizes_a_buffer |= print(&call.func).ends_with("with_capacity"),
            _ => {}
        }
        self.mutate_expression(expression);
        match expression {
            Expr::Const(constant) => {
                let outer = (self.is_in_const_block, self.is_outside_pit);
                (self.is_in_const_block, self.is_outside_pit) = (true, true);
                self.visit_block(&constant.block);
                (self.is_in_const_block, self.is_outside_pit) = outer;
            }
            // Each counts as a function of its own.
            Expr::Closure(_) if self.function.origin == Origin::Constant => {}
            Expr::Repeat(array) => self.visit_expr(&array.expr),
            _ => visit::visit_expr(self, expression),
        }
        (self.constant, self.closure, self.sizes_a_buffer) = outer;
        self.chain = chain;
    }

    fn visit_stmt(&mut self, statement: &Stmt) {
        self.mutate_statement(statement);
        visit::visit_stmt(self, statement);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        match macro_arguments(call, self.redefined) {
            Some(arguments) => {
                for argument in &arguments {
                    self.visit_expr(argument);
                }
            }
            None => self.visit_input(call),
        }
        for (_, block) in cfg_branches(call).unwrap_or_default() {
            self.visit_block(&block);
        }
    }

    fn visit_pat(&mut self, pattern: &Pat) {
        if let Pat::Guard(guarded) = pattern {
            self.visit_expr(&guarded.guard);
        }
    }

    fn visit_item(&mut self, _: &syn::Item) {}

    fn visit_attribute(&mut self, _: &syn::Attribute) {}

    fn visit_generic_argument(&mut self, _: &syn::GenericArgument) {}

    fn visit_type(&mut self, _: &syn::Type) {}
}
