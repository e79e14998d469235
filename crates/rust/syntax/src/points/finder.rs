//! The analysis that places observation points along the walk of a function.

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::visit::Visit;
use syn::{Attribute, BinOp, Block, Expr, Pat, Stmt};

use super::captures;
use super::found::{Gate, ObservationPoints, Placement};
use super::graph::Event;
use super::inputs::MacroInput;
use super::state::{PointFinder, PointState};
use crate::macros::standard::{is_assertion, listed_arguments, macro_arguments, macro_diverges};
use crate::source::attributes;
use crate::source::file::Source;
use crate::source::function::{Function, Origin, inside_of};
use crate::span::Span;
use crate::tokens::macro_body::is_metavariable;
use crate::tokens::text::print;
use crate::walk::analysis::{Analysis, Branch, Nodes};
use crate::walk::scope::VariableId;

/// After a call of one of these in unsafe code, references may lead to freed or uninitialised memory.
#[rustfmt::skip]
const HAZARDS: [&str; 11] = [
    "read", "read_unaligned", "drop_in_place", "assume_init_read", "assume_init_drop", "set_len",
    "uninitialized", "dealloc", "realloc", "free", "from_raw",
];

impl ObservationPoints {
    /// Finds the observation points of a function. `redefined` lists the macros of its package.
    ///
    /// From edition 2021 on a closure captures fields, and before that whole variables.
    pub fn of(function: &Function, source: &Source, edition: u16, redefined: &[String]) -> Self {
        let (span, cfg) = (function.span.clone(), Vec::new());
        let state = PointState {
            text: &source.text,
            captures_fields: edition >= 2021,
            formats_messages: edition >= 2021,
            is_unsafe: matches!(function.signature.safety, syn::Safety::Unsafe(_)),
            gates: vec![Gate { span, cfg }],
            inputs: Vec::from_iter(MacroInput::of_body(function, edition)),
            ..PointState::default()
        };
        let mut finder = PointFinder::new(function, redefined, state);
        finder.step(Event::Junction);
        if function.origin != Origin::Constant {
            finder.walk_function();
        }
        finder.finish()
    }
}

impl Analysis for PointFinder<'_> {
    type Event = Event;
    type Decision = ();
    type Way = ();
    const JUNCTION: Event = Event::Junction;

    fn declared(&mut self, variable: VariableId, bound_at: Option<usize>) {
        self.step(bound_at.map_or(Event::Declare(variable), |_| Event::Assign(variable)));
    }

    fn assign(&mut self, target: &Expr) {
        match (target, captures::place(target)) {
            (Expr::Path(_), Some((name, _))) => self.mention(&name, &[], Event::Assign),
            _ => self.visit_expr(target),
        }
    }

    fn expression(&mut self, expression: &Expr) {
        if let Some((name, fields)) = captures::place(expression) {
            return self.mention(&name, &fields, Event::Use);
        }
        let was_unsafe = self.state.is_unsafe;
        self.state.is_unsafe |= matches!(expression, Expr::Unsafe(_));
        self.descend(expression);
        self.state.is_unsafe = was_unsafe;
        if was_unsafe && calls_one_of(expression, &HAZARDS) {
            self.step(Event::Hazard);
        }
    }

    fn macro_call(&mut self, call: &syn::Macro, arguments: Option<Vec<Expr>>) {
        let is_standard = arguments.is_some() || is_assertion(call) || macro_diverges(call);
        let names = names_among(call.tokens.clone());
        for name in &names {
            if let Some(variable) = self.scope.find(name) {
                self.step(Event::Use(variable));
                if !is_standard {
                    self.step(Event::Assign(variable));
                }
            }
        }
        if is_standard {
            self.mention_arguments(call, arguments.is_some());
        } else {
            // An unknown macro can leave the innermost loop, and any whose label it is given.
            let innermost = self.target_of(&None);
            for (index, target) in self.targets.iter_mut().enumerate() {
                let is_named = target.label.iter().any(|label| names.contains(label));
                if Some(index) == innermost || is_named {
                    target.exits.extend(&self.current);
                }
            }
        }
        if arguments.is_none() {
            self.macro_input(call);
        }
        for argument in arguments.iter().flatten() {
            self.visit_expr(argument);
        }
    }

    /// Walks a matched value. A closure captures only the parts of it that the patterns read.
    fn scrutinee(&mut self, value: &Expr, patterns: &[&Pat], _: Option<()>) {
        let place = captures::place(value).filter(|_| self.state.captures_fields);
        let Some((name, fields)) = place else {
            return self.visit_expr(value);
        };
        if let Some(variable) = self.scope.find(&name) {
            self.step(Event::Use(variable));
        }
        for path in patterns.iter().copied().flat_map(captures::read_by) {
            self.mention(&name, &[&fields[..], &path].concat(), Event::Use);
        }
    }

    fn branch(&mut self, kind: Branch<()>, body: &Expr) {
        if let (Branch::Arm(()), _) | (Branch::Else(()), Expr::If(_)) = (kind, body) {
            self.point_before_body(body);
        }
        self.visit_expr(body);
    }

    fn closure_body(&mut self, body: &Expr) {
        let start = match body {
            Expr::Block(block) => inside_of(&block.block, &block.attrs, self.state.text)
                .map(|inside| Placement::Before(inside.start)),
            other => Some(Placement::Around(self.function.span_of(other))),
        };
        if let Some(start) = start {
            self.repeat(start);
        }
        self.point_before_body(body);
        self.visit_expr(body);
    }

    fn decision(&mut self, _: &impl ToTokens) {}

    fn test_if(&mut self, conditional: &syn::ExprIf) -> ((), Nodes) {
        ((), self.condition(&conditional.cond))
    }

    fn test_while(&mut self, looped: &syn::ExprWhile) -> Nodes {
        let keyword = self.function.span_of(&looped.while_token);
        let whole = keyword.start..self.function.span_of(&looped.body).end;
        self.point(
            whole.start,
            whole.clone(),
            Placement::While { keyword, whole },
        );
        self.condition(&looped.cond)
    }

    fn test_for(&mut self, looped: &syn::ExprForLoop) -> (usize, Nodes) {
        let offset = self.function.span_of(&looped.for_token).start;
        let inside = inside_of(&looped.body, &looped.attrs, self.state.text);
        if let Some(inside) = &inside {
            let (whole, body) = (self.function.span_of(looped), inside.start);
            self.point(offset, whole.clone(), Placement::ForEntry { whole, body });
        }
        self.visit_expr(&looped.expr);
        let head = self.step(Event::Junction);
        self.bind(&looped.pat, true);
        if let Some(inside) = inside {
            self.point(offset, inside.clone(), Placement::Before(inside.start));
        }
        (head, vec![head])
    }

    fn test_left_operand(&mut self, binary: &syn::ExprBinary) -> Nodes {
        self.visit_expr(&binary.left);
        self.current.clone()
    }

    fn test_arm(&mut self, pattern: &Pat, (): (), _: usize) -> ((), Nodes) {
        self.bind(pattern, false);
        match pattern {
            Pat::Guard(guarded) => ((), self.condition(&guarded.guard)),
            _ => ((), Vec::new()),
        }
    }

    fn let_fails(&mut self, (): ()) {}

    /// Walks code under a `cfg`. It may not be compiled, so paths lead both through it and past it.
    fn around_cfg(&mut self, span: Span, walk: impl FnOnce(&mut Self)) {
        let (mut bypass, cfg) = (self.current.clone(), self.cfg.clone());
        self.state.gates.push(Gate { span, cfg });
        walk(self);
        bypass.retain(|node| !self.current.contains(node));
        self.current.extend(bypass);
    }

    fn around_closure(&mut self, _: &Expr, _: &impl ToTokens, walk: impl FnOnce(&mut Self)) {
        self.capturing(walk);
    }

    fn start_statement(&mut self, statement: &Stmt) {
        if matches!(statement, Stmt::Expr(expression, _) if !has_own_point(expression)) {
            return;
        }
        let mut whole = self.function.span_with_attributes(statement);
        if matches!(statement, Stmt::Expr(expression, _) if is_metavariable(expression)) {
            // In `$($token)*` no probe can stand between the tokens.
            whole.start = self
                .function
                .with_repetitions(&whole, self.state.text)
                .start;
        }
        let offset = self.function.span_of(statement).start;
        self.point(offset, whole.clone(), Placement::Before(whole.start));
    }

    fn after_statements(&mut self, statements: &[Stmt]) {
        let may_diverge = match statements.last() {
            Some(Stmt::Macro(syn::StmtMacro { mac, .. }))
            | Some(Stmt::Expr(Expr::Macro(syn::ExprMacro { mac, .. }), _)) => {
                !is_assertion(mac) && macro_arguments(mac, self.redefined).is_none()
            }
            Some(Stmt::Expr(call @ Expr::Call(_), _)) => calls_one_of(call, &["exit", "abort"]),
            _ => false,
        };
        if may_diverge {
            self.step(Event::MayDiverge);
        }
    }

    fn end_loop_body(&mut self, body: &Block, on: &[Attribute]) {
        let Some(inside) = inside_of(body, on, self.state.text) else {
            return;
        };
        let is_local = |statement| matches!(statement, &Stmt::Local(_));
        let placement = match body.stmts.last() {
            Some(Stmt::Expr(tail, None))
                if body.stmts.iter().any(is_local)
                    && attributes::of_expression(tail).is_empty()
                    && has_own_point(tail)
                    && let span = self.function.span_of(tail)
                    && !self.function.repeats_within(&span, &inside) =>
            {
                Placement::AfterTail(span)
            }
            _ => Placement::End(inside.end),
        };
        self.repeat(Placement::Before(inside.start));
        self.point(inside.end, inside.end..inside.end, placement);
    }
}

impl PointFinder<'_> {
    /// Adds an observation point before an arm, a closure's body or an `else if`, unless it holds
    /// one.
    pub(super) fn point_before_body(&mut self, body: &Expr) {
        let span = self.function.span_with_attributes(body);
        if has_own_point(body) {
            self.point(span.start, span.clone(), Placement::Around(span));
        } else if let Expr::Block(block) = body
            && block.block.stmts.is_empty()
            && let Some(inside) = inside_of(&block.block, &block.attrs, self.state.text)
        {
            self.point(span.start, span, Placement::Before(inside.start));
        }
    }

    /// Leaves the walker where the condition holds, and returns the nodes where it fails.
    fn condition(&mut self, condition: &Expr) -> Nodes {
        match condition {
            Expr::Binary(binary) if matches!(binary.op, BinOp::And(_)) => {
                [self.condition(&binary.left), self.condition(&binary.right)].concat()
            }
            Expr::Let(test) => {
                self.scrutinee(&test.expr, &[&test.pat], None);
                let failed = self.current.clone();
                self.bind(&test.pat, false);
                failed
            }
            _ => {
                self.visit_expr(condition);
                self.current.clone()
            }
        }
    }

    /// Records as used the variables in a standard macro's format string, and those in its
    /// arguments unless they `are_walked`.
    fn mention_arguments(&mut self, call: &syn::Macro, are_walked: bool) {
        let arguments = listed_arguments(call);
        if !are_walked {
            for (name, fields) in arguments.iter().flat_map(captures::named_in) {
                self.mention(&name, &fields, Event::Use);
            }
        }
        let literals = arguments.iter().filter(|arg| matches!(arg, Expr::Lit(_)));
        for name in literals.flat_map(|literal| names_among(literal.to_token_stream())) {
            self.mention(&name, &[], Event::Use);
        }
    }
}

/// Whether an observation point stands before this expression, and not inside it as in a block.
fn has_own_point(expression: &Expr) -> bool {
    match expression {
        Expr::Block(_) | Expr::Unsafe(_) | Expr::While(_) | Expr::ForLoop(_) => false,
        // A lone semicolon is parsed as an expression without tokens.
        Expr::Verbatim(tokens) => !tokens.is_empty(),
        _ => true,
    }
}

fn calls_one_of(expression: &Expr, names: &[&str]) -> bool {
    let callee = match expression {
        Expr::MethodCall(call) => Some(&call.method),
        Expr::Call(call) if let Expr::Path(callee) = &*call.func => {
            callee.path.segments.last().map(|last| &last.ident)
        }
        _ => None,
    };
    callee.is_some_and(|callee| names.iter().any(|name| callee == name))
}

/// All the names among tokens, and those that a format string may capture.
fn names_among(tokens: TokenStream) -> Vec<String> {
    let of_token = |token| match token {
        TokenTree::Group(group) => names_among(group.stream()),
        TokenTree::Ident(name) => vec![print(&name)],
        TokenTree::Literal(literal) => {
            let text = literal.to_string().replace("{{", "");
            let name = |hole: &str| Some(hole.split(['}', ':']).next()?.to_owned());
            text.split('{').skip(1).filter_map(name).collect()
        }
        TokenTree::Punct(_) => Vec::new(),
    };
    tokens.into_iter().flat_map(of_token).collect()
}
