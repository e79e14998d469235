//! Walks a function in the order of evaluation: its statements, variables and macros.

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::{Attribute, Block, Expr, FnArg, Pat, Stmt};

use super::captures;
use super::control::Target;
use super::graph::{Event, Graph};
use super::scope::{self, Scope, Snapshot};
use super::{Flow, Gate, Placement, Point};
use crate::known_macros::{self, is_assertion};
use crate::{Function, Span, Unmeasured, attributes, print};
use crate::{cfg_branches, is_metavariable, macro_arguments, macro_diverges};

/// After one of these in unsafe code, safe references may lead to freed or uninitialised memory.
const HAZARDS: [&str; 11] = [
    "read",
    "read_unaligned",
    "drop_in_place",
    "assume_init_read",
    "assume_init_drop",
    "set_len",
    "uninitialized",
    "dealloc",
    "realloc",
    "free",
    "from_raw",
];

pub(super) struct Walk<'a> {
    pub function: &'a Function,
    pub text: &'a str,
    pub flow: Flow,
    pub scope: Scope,
    /// The nodes that lead here. None do in unreachable code.
    pub current: Vec<usize>,
    pub targets: Vec<Target>,
    /// The predicates of the gates around here.
    pub cfg: Vec<String>,
    snapshots: Vec<Snapshot>,
    captures_fields: bool,
    redefined: &'a [String],
    is_unsafe: bool,
}

pub(super) fn walk(
    function: &Function,
    text: &str,
    captures_fields: bool,
    redefined: &[String],
) -> Flow {
    let mut walk = Walk {
        function,
        text,
        flow: Flow {
            points: Vec::new(),
            gates: vec![Gate {
                span: function.span.clone(),
                cfg: Vec::new(),
            }],
            repeated: Vec::new(),
            test_only: Vec::new(),
            skipped: Vec::new(),
            unmeasured: Vec::new(),
            graph: Graph::new(),
        },
        scope: Scope::default(),
        current: vec![Graph::ENTRY],
        targets: Vec::new(),
        cfg: Vec::new(),
        snapshots: Vec::new(),
        captures_fields,
        redefined,
        is_unsafe: matches!(function.signature.safety, syn::Safety::Unsafe(_)),
    };
    for input in &function.signature.inputs {
        match input {
            FnArg::Receiver(_) => _ = walk.scope.declare("self".into(), Vec::new()),
            FnArg::Typed(it) => walk.gated(&it.attrs, it, |walk| walk.bind(&it.pat, true)),
        }
    }
    walk.visit_block(&function.body);
    let mut flow = walk.flow;
    for (point, snapshot) in flow.points.iter_mut().zip(&walk.snapshots) {
        point.reads = walk.scope.reads(snapshot);
    }
    for (variable, points) in flow.graph.uninitialised() {
        for point in points {
            (flow.points[point].reads).retain(|read| read.variable != variable);
        }
    }
    flow
}

impl Walk<'_> {
    pub fn event(&mut self, event: Event) -> usize {
        let node = self.flow.graph.add(event, &self.current);
        self.current = vec![node];
        node
    }

    pub fn point(&mut self, offset: usize, governs: Span, placement: Placement) {
        let node = self.event(Event::Point(self.flow.points.len()));
        self.snapshots.push(self.scope.snapshot());
        self.flow.points.push(Point {
            offset,
            governs,
            placement,
            cfg: self.cfg.clone(),
            reads: Vec::new(),
            node,
        });
    }

    pub fn bind(&mut self, pattern: &Pat, is_irrefutable: bool) {
        self.declare(pattern, is_irrefutable, Event::Assign);
    }

    /// Visits a value that is taken apart, of which a closure may capture less than it names.
    pub fn scrutinee<'p>(&mut self, value: &Expr, patterns: impl IntoIterator<Item = &'p Pat>) {
        let place = scope::place(value).filter(|_| self.captures_fields);
        let Some((name, fields)) = place else {
            return self.visit_expr(value);
        };
        if let Some(variable) = self.scope.find(&name) {
            self.event(Event::Use(variable));
        }
        for path in patterns.into_iter().flat_map(captures::read_by) {
            self.mention(&name, &[&fields[..], &path].concat(), Event::Use);
        }
    }

    /// Visits a node that may not be compiled.
    pub fn gated(&mut self, on: &[Attribute], node: &impl ToTokens, visit: impl FnOnce(&mut Self)) {
        if attributes::skips_mutants(on) {
            self.flow
                .skipped
                .push(self.function.span_with_attributes(node));
        }
        let predicates = attributes::cfg_predicates(on);
        if predicates.iter().all(|it| self.cfg.contains(it)) {
            return visit(self);
        }
        let span = self.function.span_with_attributes(node);
        if attributes::is_test_only(on) {
            return self.flow.test_only.push(span);
        }
        let (depth, bypass) = (self.cfg.len(), self.current.clone());
        self.cfg.extend(predicates);
        let cfg = self.cfg.clone();
        self.flow.gates.push(Gate { span, cfg });
        visit(self);
        self.cfg.truncate(depth);
        self.current.extend(bypass);
    }

    /// Visits statements, and leaves their variables in scope.
    pub fn statements(&mut self, statements: &[Stmt]) {
        for statement in statements {
            let on = match statement {
                Stmt::Local(it) => &it.attrs[..],
                Stmt::Macro(it) => &it.attrs,
                Stmt::Expr(it, _) => attributes::of_expression(it),
                Stmt::Item(_) => continue,
            };
            self.gated(on, statement, |walk| walk.statement(statement));
        }
        let name = |path: &syn::Path| path.segments.last().map(|it| it.ident.to_string());
        let may_diverge = match statements.last() {
            Some(Stmt::Macro(syn::StmtMacro { mac, .. }))
            | Some(Stmt::Expr(Expr::Macro(syn::ExprMacro { mac, .. }), _)) => {
                !is_assertion(mac) && macro_arguments(mac, self.redefined).is_none()
            }
            Some(Stmt::Expr(Expr::Call(call), _)) => matches!(&*call.func, Expr::Path(it)
                if matches!(name(&it.path).as_deref(), Some("exit" | "abort"))),
            _ => false,
        };
        if may_diverge {
            self.event(Event::MayDiverge);
        }
    }

    fn statement(&mut self, statement: &Stmt) {
        if let Stmt::Macro(it) = statement
            && let Some(branches) = cfg_branches(&it.mac)
        {
            for (on, block) in branches {
                self.gated(&on, &block, |walk| walk.statements(&block.stmts));
            }
            return;
        }
        if !matches!(statement, Stmt::Expr(it, _) if !has_own_point(it)) {
            let mut whole = self.function.span_with_attributes(statement);
            if matches!(statement, Stmt::Expr(it, _) if is_metavariable(it)) {
                // In `$($token)*` no probe can stand between the tokens.
                whole.start = self.function.with_repetitions(&whole, self.text).start;
            }
            let offset = self.function.span_of(statement).start;
            self.point(offset, whole.clone(), Placement::Before(whole.start));
        }
        match statement {
            Stmt::Local(local) => self.local(local),
            other => visit::visit_stmt(self, other),
        }
    }

    fn local(&mut self, local: &syn::Local) {
        let Some(init) = &local.init else {
            return self.declare(&local.pat, true, Event::Declare);
        };
        self.scrutinee(&init.expr, [&local.pat]);
        if let Some((_, otherwise)) = &init.diverge {
            let matched = self.current.clone();
            self.visit_expr(otherwise);
            self.current = matched;
        }
        self.bind(&local.pat, init.diverge.is_none());
    }

    fn declare(&mut self, pattern: &Pat, irrefutable: bool, event: fn(super::VariableId) -> Event) {
        for name in scope::bindings(pattern, irrefutable) {
            let variable = self.scope.declare(name, self.cfg.clone());
            self.event(event(variable));
        }
    }

    fn mention(&mut self, name: &str, fields: &[String], event: fn(super::VariableId) -> Event) {
        if let Some(variable) = self.scope.find(name) {
            let fields = if self.captures_fields { fields } else { &[] };
            self.scope.capture(variable, fields, self.cfg.len());
            self.event(event(variable));
        }
    }

    fn assign_to(&mut self, target: &Expr) {
        match (target, scope::place(target)) {
            (Expr::Path(_), Some((name, _))) => self.mention(&name, &[], Event::Assign),
            (Expr::Tuple(it), _) => it.elems.iter().for_each(|it| self.assign_to(it)),
            (Expr::Array(it), _) => it.elems.iter().for_each(|it| self.assign_to(it)),
            (Expr::Call(it), _) => it.args.iter().for_each(|it| self.assign_to(it)),
            (Expr::Struct(it), _) => it.fields.iter().for_each(|it| self.assign_to(&it.expr)),
            _ => self.visit_expr(target),
        }
    }

    fn expression(&mut self, expression: &Expr) {
        if let Some((name, fields)) = scope::place(expression) {
            return self.mention(&name, &fields, Event::Use);
        }
        match expression {
            Expr::Assign(it) => {
                match &*it.left {
                    // As a pattern does, these may leave parts of the value uncaptured.
                    Expr::Infer(_)
                    | Expr::Tuple(_)
                    | Expr::Array(_)
                    | Expr::Call(_)
                    | Expr::Struct(_) => {
                        self.scrutinee(&it.right, []);
                    }
                    _ => self.visit_expr(&it.right),
                }
                self.assign_to(&it.left);
            }
            Expr::Struct(it) => {
                for field in &it.fields {
                    self.gated(&field.attrs, field, |walk| walk.visit_expr(&field.expr));
                }
                it.rest.iter().for_each(|rest| self.scrutinee(rest, []));
            }
            Expr::Unsafe(it) => {
                let was_unsafe = std::mem::replace(&mut self.is_unsafe, true);
                self.visit_block(&it.block);
                self.is_unsafe = was_unsafe;
            }
            Expr::Repeat(it) => self.visit_expr(&it.expr),
            Expr::Const(_) => self.leave_out(expression, "it is evaluated at compile time"),
            _ => self.control(expression),
        }
        let called = match expression {
            Expr::MethodCall(call) => Some(&call.method),
            Expr::Call(call) => match &*call.func {
                Expr::Path(it) => it.path.segments.last().map(|it| &it.ident),
                _ => None,
            },
            _ => None,
        };
        if self.is_unsafe && called.is_some_and(|name| HAZARDS.iter().any(|it| name == it)) {
            self.event(Event::Hazard);
        }
    }

    fn leave_out(&mut self, node: &impl ToTokens, reason: &'static str) {
        self.flow.unmeasured.push(Unmeasured {
            span: self.function.span_of(node),
            name: self.function.name.clone(),
            reason,
        });
    }
}

impl Visit<'_> for Walk<'_> {
    fn visit_block(&mut self, block: &Block) {
        let depth = self.scope.depth();
        self.statements(&block.stmts);
        self.scope.leave(depth);
    }

    fn visit_expr(&mut self, expression: &Expr) {
        let on = attributes::of_expression(expression);
        self.gated(on, expression, |walk| walk.expression(expression));
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        let arguments = macro_arguments(call, self.redefined);
        let is_plain = arguments.is_some() || is_assertion(call) || macro_diverges(call);
        let words = words(call.tokens.clone());
        for word in &words {
            if let Some(variable) = self.scope.find(word) {
                self.event(Event::Use(variable));
                if !is_plain {
                    self.event(Event::Assign(variable));
                }
            }
        }
        if is_plain {
            let listed = known_macros::listed_arguments(call);
            let unvisited = if arguments.is_none() {
                &listed[..]
            } else {
                &[]
            };
            let formatted = listed.iter().filter(|it| matches!(it, Expr::Lit(_)));
            let formatted = formatted.flat_map(|it| self::words(it.to_token_stream()));
            for (name, fields) in captures::named_in(unvisited)
                .into_iter()
                .chain(formatted.map(|it| (it, Vec::new())))
            {
                self.mention(&name, &fields, Event::Use);
            }
        }
        match arguments {
            Some(arguments) => arguments.iter().for_each(|it| self.visit_expr(it)),
            None if call
                .tokens
                .clone()
                .into_iter()
                .all(|it| matches!(it, TokenTree::Literal(_))) => {}
            None => self.leave_out(&call.tokens, "it is the input of a macro"),
        }
        if macro_diverges(call) {
            self.current.clear();
        }
        if !is_plain {
            self.may_break(&words);
        }
    }

    fn visit_attribute(&mut self, _: &Attribute) {}

    fn visit_path(&mut self, _: &syn::Path) {}

    fn visit_generic_argument(&mut self, _: &syn::GenericArgument) {}

    fn visit_type(&mut self, _: &syn::Type) {}
}

/// False for code whose first point lies inside it.
pub(super) fn has_own_point(expression: &Expr) -> bool {
    let is_container = matches!(
        expression,
        Expr::Block(_) | Expr::Unsafe(_) | Expr::While(_) | Expr::ForLoop(_)
    );
    let is_lone_semicolon = matches!(expression, Expr::Verbatim(it) if it.is_empty());
    !(is_container || is_lone_semicolon)
}

/// The names among tokens, and those that a format string may capture.
fn words(tokens: TokenStream) -> Vec<String> {
    let of_token = |token| match token {
        TokenTree::Group(group) => words(group.stream()),
        TokenTree::Ident(name) => vec![print(&name)],
        TokenTree::Literal(text) => (text.to_string().replace("{{", "").split('{').skip(1))
            .filter_map(|rest| Some(rest.split(['}', ':']).next()?.to_owned()))
            .collect(),
        TokenTree::Punct(_) => Vec::new(),
    };
    tokens.into_iter().flat_map(of_token).collect()
}
