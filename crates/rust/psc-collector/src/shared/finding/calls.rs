//! Walks calls and closures, and tells which of them are dispatches and actions.

use std::mem;

use lab_syntax::syn::visit::Visit;
use lab_syntax::syn::{self, Expr};
use lab_syntax::{Span, contains, print};

use super::accesses::Demand;
use super::chain::{bindings, callee, is_place, without_parentheses};
use super::methods::{effect_on_cell, effect_on_value, is_adaptor, is_unwrapping};
use super::state::Finder;
use crate::shared::declarations::{POINTERS, last_name};
use crate::shared::found::{ActionBody, Call, Effect, Event, ListenerCall, Target};

/// What becomes of a value, which tells whether a closure is called back later.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    /// It is put into a field, a box or a cell, or given to a function that keeps it.
    Stored,
    /// It is given to a method such as `map`.
    Applied,
    Unknown,
}

impl Finder<'_> {
    /// Walks a call of a method. `later` is what the code does with the result.
    pub(super) fn method_call(&mut self, call: &syn::ExprMethodCall, later: Effect) {
        let (name, span) = (print(&call.method), self.function.span_of(call));
        let mut effect = effect_on_value(&name, call.args.len());
        let mut may_share = self.declarations.methods.may_share(&name);
        let own_method = (effect == Effect::READ).then(|| name.clone());
        if own_method.is_some() && self.declarations.methods.mutates(&name, "") {
            effect = Effect::LEND;
            // If the method is a namesake from another crate, a `&mut` would run other code.
            may_share = self.declarations.has_own_deref || self.declarations.has_own_index;
        }
        let demand = Demand {
            may_share,
            own_method,
            on_cell: effect_on_cell(&name, later),
            ..Demand::of(effect, span.clone())
        };
        let mut owner = None;
        if is_place(&call.receiver) || self.static_at(&call.receiver).is_some() {
            owner = self.place(&call.receiver, &demand);
        } else if call.args.iter().any(changes_parameter) {
            self.expression(&call.receiver, Effect::LEND);
        } else if is_unwrapping(&name) {
            self.expression(&call.receiver, later);
        } else {
            self.expression(&call.receiver, effect);
        }
        let receiver = self.function.span_of(&call.receiver);
        let methods = self
            .declarations
            .listeners_named(&name, call.args.len() + 1);
        let is_listener = !methods.is_empty()
            && !owner
                .as_ref()
                .is_some_and(|owner| self.declarations.is_struct(owner));
        if ["wake", "wake_by_ref"].contains(&&*name) && call.args.is_empty() {
            self.dispatch(span.clone(), receiver.clone(), None);
        } else if is_listener {
            let name = self.function.span_of(&call.method);
            self.dispatch(
                span.clone(),
                receiver.clone(),
                Some(ListenerCall { name, methods }),
            );
        }
        let fate = self.fate_in(&name);
        let key = self
            .static_at(&call.receiver)
            .filter(|_| name == "with" || name == "try_with");
        for argument in &call.args {
            match argument {
                Expr::Closure(closure) => self.closure(closure, fate, Some(receiver.clone()), key),
                other => self.handed_over(other, fate),
            }
        }
        self.found.calls.push(Call {
            is_method: true,
            arguments: call.args.len() + 1,
            action: self.action,
            span,
            name,
            owner,
        });
    }

    pub(super) fn call(&mut self, call: &syn::ExprCall) {
        let span = self.function.span_of(call);
        self.place(&call.func, &Demand::of(Effect::READ, span.clone()));
        let variable = self.variable_at(&call.func);
        let is_dispatch = match without_parentheses(&call.func) {
            Expr::Path(_) => variable
                .is_some_and(|variable| !variable.is_given || variable.action != self.action),
            Expr::Closure(_) | Expr::Macro(_) => false,
            _ => true,
        };
        let named = callee(call).filter(|_| variable.is_none());
        if is_dispatch {
            self.dispatch(span.clone(), self.function.span_of(&call.func), None);
        }
        let (owner, name) = named.clone().unwrap_or_default();
        let is_holder = |owner: &str| POINTERS.contains(&owner) || self.declarations.is_cell(owner);
        let fate = match owner.as_deref() {
            Some(owner) if is_holder(owner) => Fate::Stored,
            _ => self.fate_in(&name),
        };
        let replaces = owner.is_none() && ["take", "replace", "swap"].contains(&&*name);
        for argument in &call.args {
            match argument {
                Expr::Reference(reference) => self.reference(reference, replaces),
                other => self.handed_over(other, fate),
            }
        }
        if named.is_some() {
            let owner = owner.map(|owner| self.type_named(&owner));
            self.found.calls.push(Call {
                is_method: false,
                arguments: call.args.len(),
                action: self.action,
                span,
                name,
                owner,
            });
        }
    }

    /// Walks a value that may be a closure or the name of a function.
    pub(super) fn handed_over(&mut self, value: &Expr, fate: Fate) {
        if let Expr::Closure(closure) = value {
            return self.closure(closure, fate, None, None);
        }
        if let Expr::Path(named) = value
            && fate == Fate::Stored
            && self.variable_at(value).is_none()
        {
            self.found.registered.push(last_name(&named.path));
        }
        self.visit_expr(value);
    }

    /// Walks a closure whose parameters come from `source`, and are the cell of the thread-local
    /// static with the number `key` if there is one.
    pub(super) fn closure(
        &mut self,
        closure: &syn::ExprClosure,
        fate: Fate,
        source: Option<Span>,
        key: Option<usize>,
    ) {
        let body = self.function.span_of(&closure.body);
        let (action, conditions) = (self.action, self.conditions.clone());
        let is_action = fate == Fate::Stored || fate == Fate::Unknown && closure.capture.is_some();
        if is_action {
            self.action = Some(self.found.hooks.len());
            self.conditions.clear();
            let event = Event::Action {
                body: ActionBody::Closure(body.clone()),
                is_async: closure.asyncness.is_some(),
            };
            self.add_hook(event, self.function.span_of(closure).start, None);
        }
        self.capturing(|finder| {
            let count = finder.variables.len();
            for input in &closure.inputs {
                finder.declare(input, source.clone().filter(|_| !is_action));
            }
            if let Some((number, parameter)) = key.zip(finder.variables.get_mut(count)) {
                parameter.cell = Some(Target::Static(number));
            }
            finder.in_statement(body, |finder| finder.visit_expr(&closure.body));
        });
        (self.action, self.conditions) = (action, conditions);
    }

    /// Calls `walk` for a closure or an async block, from which no jump leads to the code around it.
    pub(super) fn capturing(&mut self, walk: impl FnOnce(&mut Self)) {
        let (conditions, jumps) = (self.conditions.len(), mem::take(&mut self.jumps));
        self.depth += 1;
        self.scoped(walk);
        self.depth -= 1;
        self.conditions.truncate(conditions);
        self.jumps = jumps;
    }

    fn fate_in(&self, callee: &str) -> Fate {
        if is_adaptor(callee) {
            Fate::Applied
        } else if self.declarations.registrars.contains(callee) {
            Fate::Stored
        } else {
            Fate::Unknown
        }
    }

    /// Notes the call of a callback, with the code that decides on it: the conditions on the way,
    /// the expression that gives the callback, and what the variables in those were bound to.
    fn dispatch(&mut self, call: Span, callback: Span, listener: Option<ListenerCall>) {
        let mut slice = self.conditions.clone();
        slice.push(callback);
        let mut next = 0;
        while let Some(part) = slice.get(next).cloned() {
            for (offset, source) in &self.sources {
                if part.contains(offset) && !slice.iter().any(|known| contains(known, source)) {
                    slice.push(source.clone());
                }
            }
            next += 1;
        }
        let offset = call.start;
        self.add_hook(
            Event::Dispatch {
                call,
                slice,
                listener,
            },
            offset,
            None,
        );
    }
}

/// Whether an argument is a closure that binds a parameter as `mut`, as in `lock().map(|mut all| …)`.
fn changes_parameter(argument: &Expr) -> bool {
    let Expr::Closure(closure) = argument else {
        return false;
    };
    let mut parameters = closure.inputs.iter().flat_map(bindings);
    parameters.any(|binding| binding.mutability.is_some())
}
