//! Declares variables, and follows a cell from one name to another within a function.

use std::collections::BTreeSet;

use lab_syntax::syn::{self, Expr, FnArg, Pat, ReceiverKind, Type};
use lab_syntax::{Span, print};

use super::chain::{bare, bindings, callee, without_parentheses};
use super::state::{Finder, Variable};
use crate::shared::declarations::{POINTERS, last_name};
use crate::shared::found::{Access, Address, Effect, Event, NOT_AN_EXPRESSION, Target, Wrap};
use crate::shared::place::Content;

impl Finder<'_> {
    pub(super) fn declare_parameters(&mut self) {
        let function = self.function;
        for input in &function.signature.inputs {
            match input {
                FnArg::Receiver(receiver) => self.variables.push(Variable {
                    name: "self".into(),
                    content: function.owner.clone().map(|name| Content {
                        name,
                        is_behind_pointer: !matches!(receiver.kind, ReceiverKind::Value),
                    }),
                    ..Variable::default()
                }),
                FnArg::Typed(typed) => self.declare_typed(&typed.pat, Some(&typed.ty), None, None),
            }
        }
        for variable in &mut self.variables {
            variable.is_given = true;
        }
    }

    /// Brings the variables of a pattern into scope, which are bound to parts of `source`.
    pub(super) fn declare(&mut self, pattern: &Pat, source: Option<Span>) {
        self.declare_typed(pattern, None, None, source);
    }

    /// Brings the variables of a `let` into scope.
    pub(super) fn declare_bound(&mut self, pattern: &Pat, value: &Expr) {
        if let (Pat::Tuple(patterns), Expr::Tuple(values)) = (pattern, value)
            && patterns.elems.len() == values.elems.len()
        {
            // Each value must be looked at before a name that it uses is shadowed.
            let (count, mut declared) = (self.variables.len(), Vec::new());
            for (pattern, value) in patterns.elems.iter().zip(&values.elems) {
                self.declare_bound(pattern, value);
                declared.extend(self.variables.drain(count..));
            }
            return self.variables.extend(declared);
        }
        self.declare_typed(
            pattern,
            None,
            Some(value),
            Some(self.function.span_of(value)),
        );
    }

    fn declare_typed(
        &mut self,
        pattern: &Pat,
        stated: Option<&Type>,
        value: Option<&Expr>,
        source: Option<Span>,
    ) {
        if let Pat::Type(typed) = pattern {
            return self.declare_typed(&typed.pat, Some(&typed.ty), value, source);
        }
        for binding in bindings(pattern) {
            let mut variable = Variable {
                name: print(&binding.ident),
                source: source.clone(),
                depth: self.depth,
                action: self.action,
                ..Variable::default()
            };
            if matches!(bare(pattern), Pat::Ident(_)) {
                let offset = self.function.span_of(&binding.ident).start;
                self.describe(&mut variable, offset, stated, value);
            }
            self.variables.push(variable);
        }
    }

    /// Notes what the type or the value of a variable, declared at this offset, tells of it.
    fn describe(
        &self,
        variable: &mut Variable,
        offset: usize,
        stated: Option<&Type>,
        value: Option<&Expr>,
    ) {
        variable.content = stated.map(|stated| self.declarations.content(stated));
        if let Some(Expr::Struct(literal)) = value {
            variable.content = Some(Content {
                name: last_name(&literal.path),
                is_behind_pointer: false,
            });
        }
        if let Some(content) = &mut variable.content {
            content.name = self.type_named(&content.name);
        }
        variable.is_given = match value {
            Some(Expr::Closure(_)) => true,
            Some(path @ Expr::Path(_)) => self.variable_at(path).is_none_or(|other| other.is_given),
            _ => false,
        };
        let content = variable.content.as_ref();
        let is_cell = content.is_some_and(|content| self.declarations.is_cell(&content.name))
            || value.is_some_and(|value| self.makes_cell(value));
        let name = variable.name.clone();
        let own = is_cell.then_some(Target::Variable { name, offset });
        variable.cell = value.and_then(|value| self.shared_cell(value)).or(own);
    }

    /// The name of a type, with `Self` spelt out.
    pub(super) fn type_named(&self, name: &str) -> String {
        let owner = self.function.owner.as_deref().filter(|_| name == "Self");
        owner.unwrap_or(name).into()
    }

    /// The variable that an expression consists of.
    pub(super) fn variable_at(&self, expression: &Expr) -> Option<&Variable> {
        let Expr::Path(named) = without_parentheses(expression) else {
            return None;
        };
        let name = print(named.path.get_ident()?);
        self.variables
            .iter()
            .rfind(|variable| variable.name == name)
    }

    /// The number of the static that an expression names, or whose accessor it calls.
    pub(super) fn static_at(&self, expression: &Expr) -> Option<usize> {
        let name = match without_parentheses(expression) {
            Expr::Path(named) => last_name(&named.path),
            Expr::Call(call) if call.args.is_empty() => format!("{}()", callee(call)?.1),
            _ => return None,
        };
        self.declarations
            .static_named(&name, self.file, self.function)
    }

    /// Notes each static and each variable with a cell that an unknown macro is given, as an access
    /// that is not traced. The compiler tells of the fields.
    pub(super) fn add_mentions_in(&mut self, call: &syn::Macro) {
        let (input, span) = (call.tokens.to_string(), self.function.span_of(call));
        for word in BTreeSet::from_iter(lab_syntax::words(&input)) {
            let target = match self
                .variables
                .iter()
                .rfind(|variable| variable.name == word)
            {
                Some(variable) => variable.cell.clone(),
                None => self
                    .declarations
                    .static_named(word, self.file, self.function)
                    .map(Target::Static),
            };
            let Some(target) = target else { continue };
            let access = Access {
                effect: Effect::READ,
                address: Address::Cell(word.into()),
                wrap: Wrap::Value(span.clone()),
                deref_check: None,
                completed_by: None,
                statement: span.clone(),
                target,
            };
            self.add_hook(Event::Access(access), span.start, Some(NOT_AN_EXPRESSION));
        }
    }

    /// Whether an expression makes a new cell, as `Rc::new(Cell::new(0))` does.
    fn makes_cell(&self, value: &Expr) -> bool {
        let Expr::Call(call) = value else {
            return false;
        };
        let Some((Some(owner), _)) = callee(call) else {
            return false;
        };
        self.declarations.is_cell(&owner)
            || POINTERS.contains(&&*owner) && call.args.iter().any(|inner| self.makes_cell(inner))
    }

    /// The place whose cell an expression borrows, or clones a pointer to.
    fn shared_cell(&self, value: &Expr) -> Option<Target> {
        match without_parentheses(value) {
            Expr::Reference(reference) => self.shared_cell(&reference.expr),
            Expr::Unary(unary) if matches!(unary.op, syn::UnOp::Deref(_)) => {
                self.shared_cell(&unary.expr)
            }
            Expr::MethodCall(call) if call.method == "clone" => self.shared_cell(&call.receiver),
            Expr::Call(call) if callee(call)?.1 == "clone" => self.shared_cell(call.args.first()?),
            Expr::Field(field) => self.cell_in_field(&field.member),
            path => match self.variable_at(path) {
                Some(variable) => variable.cell.clone(),
                None => {
                    let number = self.static_at(path)?;
                    let content = &self.declarations.places[number].content;
                    self.declarations
                        .is_cell(&content.name)
                        .then_some(Target::Static(number))
                }
            },
        }
    }

    fn cell_in_field(&self, member: &syn::Member) -> Option<Target> {
        let (name, declarations) = (print(member), self.declarations);
        let is_cell =
            |number: &usize| declarations.is_cell(&declarations.places[*number].content.name);
        declarations.fields_named(&name).into_iter().find(is_cell)?;
        Some(Target::Field {
            offset: self.function.span_of(member).start,
            declared: None,
            name,
        })
    }

    /// Notes that a value is put into a field. If it is the cell of a variable, the accesses through
    /// that variable, earlier and later, are those of the field.
    pub(super) fn store_in_field(&mut self, member: &syn::Member, value: &Expr) {
        let Some(field) = self.cell_in_field(member) else {
            return;
        };
        let own = match self.shared_cell(value) {
            Some(Target::Variable { offset, .. }) => offset,
            Some(Target::Field { name, .. }) => {
                return self.found.shared_cells.push((name, print(member)));
            }
            _ => return,
        };
        let of_hooks = self
            .found
            .hooks
            .iter_mut()
            .filter_map(|hook| match &mut hook.event {
                Event::Access(access) => Some(&mut access.target),
                _ => None,
            });
        let of_variables = self
            .variables
            .iter_mut()
            .filter_map(|variable| variable.cell.as_mut());
        for target in of_hooks.chain(of_variables) {
            if matches!(target, Target::Variable { offset, .. } if *offset == own) {
                *target = field.clone();
            }
        }
    }
}
