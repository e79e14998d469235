//! Walks the statements and macros of a function, in the order of evaluation.

use std::collections::HashSet;

use quote::ToTokens;
use syn::ext::IdentExt;
use syn::visit::{self, Visit};
use syn::{Attribute, Block, Expr, FnArg, Stmt};

use super::control::Target;
use super::variables::is_compound_assignment;
use super::{Branching, Decision, Insertion, Node, Routine, Step};
use crate::{Function, Span, attributes, cfg_branches, macro_arguments, macro_diverges, words};

const HIDDEN_BREAK: &str = "a macro may leave the loop here, and what follows is not seen";

pub(super) struct Walk<'a> {
    pub function: &'a Function,
    pub found: Branching,
    /// The nodes that lead here. None do in unreachable code.
    pub current: Vec<usize>,
    pub targets: Vec<Target>,
    pub routine: usize,
    /// The variables in scope, in the order of declaration.
    pub visible: Vec<usize>,
    /// The variables of other routines that the open closures mention.
    pub captured: Vec<usize>,
    /// The names that stand on the left of an assignment.
    pub assigned: HashSet<String>,
    /// What a use here is a p-use of.
    pub predicate: Option<(usize, Option<usize>)>,
    /// The last statement, if it is a `loop` that no `break` leaves.
    pub endless_loop: Option<Span>,
    /// The predicates of the `cfg` attributes around here.
    cfg: Vec<String>,
    redefined: &'a [String],
    is_compiled: &'a dyn Fn(&Span) -> bool,
}

pub(super) fn walk(
    function: &Function,
    redefined: &[String],
    is_compiled: &dyn Fn(&Span) -> bool,
) -> Branching {
    let mut walk = Walk {
        function,
        found: Branching::default(),
        current: Vec::new(),
        targets: Vec::new(),
        routine: 0,
        visible: Vec::new(),
        captured: Vec::new(),
        assigned: HashSet::new(),
        predicate: None,
        endless_loop: None,
        cfg: Vec::new(),
        redefined,
        is_compiled,
    };
    let start = function.inside.start;
    walk.begin_routine(function.span.start, |mark| Insertion::Function(mark, start));
    for input in &function.signature.inputs {
        match input {
            FnArg::Receiver(it) => walk.bind_name("self".into(), function.span_of(it).start),
            FnArg::Typed(it) => walk.gated(&it.attrs, it, |walk| walk.bind(&it.pat, true)),
        }
    }
    walk.visit_block(&function.body);
    for variable in &mut walk.found.variables {
        variable.may_be_assigned = walk.assigned.contains(&variable.name);
    }
    walk.found
}

impl Walk<'_> {
    pub fn step(&mut self, step: Step) -> usize {
        let node = self.found.nodes.len();
        let successors = Vec::new();
        self.found.nodes.push(Node { step, successors });
        self.lead_to(node);
        self.current.push(node);
        node
    }

    /// Ends the paths that lead here at a node.
    pub fn lead_to(&mut self, node: usize) {
        for from in self.current.drain(..) {
            self.found.nodes[from].successors.push(node);
        }
    }

    /// Goes on from these nodes through a new mark, and returns its number.
    pub fn mark(&mut self, from: &[usize]) -> usize {
        self.current = from.to_vec();
        self.step(Step::Mark(self.found.marks));
        self.found.marks += 1;
        self.found.marks - 1
    }

    /// Likewise, for a mark that shows an outcome of a decision.
    pub fn outcome(&mut self, from: &[usize], decision: usize, outcome: usize) -> usize {
        let mark = self.mark(from);
        self.step(Step::Outcome(decision, outcome));
        mark
    }

    /// Records that this code begins here.
    pub fn place(&mut self, node: &impl ToTokens) {
        let span = self.function.span_of(node);
        (self.found.places).extend(self.current.last().map(|it| (span, *it)));
    }

    pub fn insert(&mut self, insertion: Insertion) {
        self.found.insertions.push(insertion);
    }

    pub fn decision(&mut self, token: &impl ToTokens) -> usize {
        self.found.decisions.push(Decision {
            offset: self.function.span_of(token).start,
            routine: self.routine,
            conditions: Vec::new(),
            is_guard: false,
        });
        self.found.decisions.len() - 1
    }

    pub fn begin_routine(&mut self, offset: usize, insertion: impl FnOnce(usize) -> Insertion) {
        let (entry, mark) = (self.found.nodes.len(), self.mark(&[]));
        self.routine = self.found.routines.len();
        self.found.routines.push(Routine { offset, entry });
        self.insert(insertion(mark));
    }

    /// Visits an expression whose uses decide something.
    pub fn predicate(&mut self, expression: &Expr, of: (usize, Option<usize>)) {
        let outer = self.predicate.replace(of);
        self.visit_expr(expression);
        self.predicate = outer;
    }

    /// Visits a node that may not be compiled. Such a node gets its marks, but lies on no path.
    pub fn gated(&mut self, on: &[Attribute], node: &impl ToTokens, visit: impl FnOnce(&mut Self)) {
        let predicates = attributes::cfg_predicates(on);
        if predicates.iter().all(|it| self.cfg.contains(it)) {
            return visit(self);
        } else if attributes::is_test_only(on) {
            return;
        }
        let (depth, visible, captured) = (self.cfg.len(), self.visible.len(), self.captured.len());
        let is_compiled = (self.is_compiled)(&self.function.span_with_attributes(node));
        let bypass = (!is_compiled).then(|| std::mem::take(&mut self.current));
        self.cfg.extend(predicates);
        visit(self);
        self.cfg.truncate(depth);
        if let Some(bypass) = bypass {
            self.current = bypass;
            self.visible.truncate(visible);
            self.captured.truncate(captured);
        }
    }

    /// Visits statements, and leaves their variables in scope.
    fn statements(&mut self, statements: &[Stmt]) {
        for statement in statements {
            let endless = self.endless_loop.take();
            let on = match statement {
                Stmt::Local(it) => &it.attrs[..],
                Stmt::Macro(it) => &it.attrs,
                Stmt::Expr(it, _) => attributes::of_expression(it),
                Stmt::Item(_) => continue,
            };
            // Code after it would be dead, unless a macro holds the way out.
            if let Some(span) = endless {
                self.leave_out(span, HIDDEN_BREAK);
            }
            self.place(statement);
            self.gated(on, statement, |walk| match statement {
                Stmt::Local(local) => walk.local(local),
                Stmt::Macro(it) if let Some(branches) = cfg_branches(&it.mac) => {
                    for (on, block) in branches {
                        walk.gated(&on, &block, |walk| walk.statements(&block.stmts));
                    }
                }
                other => visit::visit_stmt(walk, other),
            });
        }
        self.endless_loop = None;
    }

    fn local(&mut self, local: &syn::Local) {
        let Some(init) = &local.init else {
            return self.declare(&local.pat);
        };
        let Some((token, otherwise)) = &init.diverge else {
            self.visit_expr(&init.expr);
            return self.bind(&local.pat, true);
        };
        let decision = self.decision(token);
        self.predicate(&init.expr, (decision, None));
        let tested = self.current.clone();
        let failed = self.outcome(&tested, decision, 0);
        self.branch(failed, otherwise);
        let matched = self.outcome(&tested, decision, 1);
        let end = self.function.span_of(local).end;
        self.insert(Insertion::Statement(matched, end, self.cfg.clone()));
        self.bind(&local.pat, false);
    }
}

impl Visit<'_> for Walk<'_> {
    fn visit_block(&mut self, block: &Block) {
        let (depth, predicate) = (self.visible.len(), self.predicate.take());
        self.statements(&block.stmts);
        self.visible.truncate(depth);
        self.predicate = predicate;
    }

    fn visit_expr(&mut self, expression: &Expr) {
        let on = attributes::of_expression(expression);
        self.gated(on, expression, |walk| match expression {
            Expr::Path(it) if it.qself.is_none() => walk.use_path(&it.path),
            Expr::Assign(it) => {
                walk.visit_expr(&it.right);
                walk.assign(&it.left);
            }
            Expr::Binary(it) if is_compound_assignment(it) => walk.update(it),
            Expr::Struct(it) => {
                for field in &it.fields {
                    walk.gated(&field.attrs, field, |walk| walk.visit_expr(&field.expr));
                }
                it.rest.iter().for_each(|rest| walk.visit_expr(rest));
            }
            Expr::Repeat(it) => walk.visit_expr(&it.expr),
            Expr::Unsafe(syn::ExprUnsafe { block, .. })
                if let [Stmt::Expr(only, None)] = &block.stmts[..] =>
            {
                walk.visit_expr(only);
            }
            Expr::Const(_) => {}
            _ => walk.control(expression),
        });
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        let is_named = |name: &str| {
            call.path
                .segments
                .last()
                .is_some_and(|it| it.ident.unraw() == name)
        };
        match macro_arguments(call, self.redefined).as_deref() {
            Some([operand]) if is_named("try") => self.attempt(operand, &call.path),
            Some([tested, guard]) if is_named("matches") => {
                self.visit_expr(tested);
                self.leave_unmarked(guard, "it is the guard of `matches!`");
            }
            Some(arguments) => {
                for argument in arguments {
                    match argument {
                        Expr::Lit(text) => self.use_words(text.to_token_stream(), text),
                        other => self.visit_expr(other),
                    }
                }
            }
            None => {
                if !self.targets.is_empty()
                    && words(&call.tokens.to_string()).any(|it| it == "break")
                {
                    self.leave_unmarked(call, HIDDEN_BREAK);
                }
                self.use_words(call.tokens.clone(), call);
            }
        }
        if macro_diverges(call) {
            self.current.clear();
        }
    }

    fn visit_attribute(&mut self, _: &Attribute) {}

    fn visit_pat(&mut self, _: &syn::Pat) {}

    fn visit_path(&mut self, _: &syn::Path) {}

    fn visit_generic_argument(&mut self, _: &syn::GenericArgument) {}

    fn visit_type(&mut self, _: &syn::Type) {}
}
