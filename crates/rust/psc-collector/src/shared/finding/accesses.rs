//! Turns a place expression into the accesses that it makes.

use lab_syntax::syn::Expr;
use lab_syntax::{Span, contains, print};

use super::chain::{Chain, Step};
use super::state::{Finder, Variable};
use crate::shared::found::{Access, Address, BOUND, Effect, Event, Target, Wrap};
use crate::shared::place::PlaceKind;

const MOVED: &str = "it borrows from a struct that is held by value, and so moves";
const CAPTURES_MORE: &str = "a closure would capture more with tracing";
const BORROWS_MORE: &str = "it would borrow more with tracing";
const FROM_MACRO: &str = "a macro gives its struct";
const REPLACES_CELL: &str = "it replaces a cell as a whole";

/// What the code around a place expression does with it.
#[derive(Clone)]
pub(super) struct Demand {
    pub effect: Effect,
    /// The effect if the place is a cell, and one of a cell's methods is called on it.
    pub on_cell: Option<Effect>,
    /// The name of the method that is called, if only the subject's own can make that a write.
    pub own_method: Option<String>,
    /// Whether a write replaces the value. Any other write to a struct is seen at its own fields.
    pub replaces: bool,
    /// Whether a pattern may read only a part of the place.
    pub is_partial: bool,
    /// Whether the code may borrow the place as shared, though it seems to write it.
    pub may_share: bool,
    /// What to wrap if the place expression starts at a variable.
    pub wrap: Wrap,
}

/// A place expression, with what the declarations tell of it.
struct Resolved<'a> {
    chain: &'a Chain<'a>,
    variable: Option<Variable>,
    /// For each step, the number of its field if the types up to there are known.
    fields: Vec<Option<usize>>,
}

impl Demand {
    /// The demand of an expression in this span that gives a value.
    pub fn of(effect: Effect, consumer: Span) -> Self {
        Self {
            effect,
            on_cell: None,
            own_method: None,
            replaces: false,
            is_partial: false,
            may_share: false,
            wrap: Wrap::Value(consumer),
        }
    }

    /// The demand of code that borrows the place expression in this span with no `&`.
    pub fn in_place(span: Span, is_mutable: bool) -> Self {
        let effect = if is_mutable {
            Effect::LEND
        } else {
            Effect::READ
        };
        Self {
            wrap: Wrap::Place { span, is_mutable },
            ..Self::of(effect, 0..0)
        }
    }
}

impl Finder<'_> {
    /// Adds the accesses of a place expression. Returns the name of its type, if that is known.
    pub(super) fn add_accesses(&mut self, chain: &Chain, demand: &Demand) -> Option<String> {
        let variable = self.variable_at(chain.root).cloned();
        if let Some(source) = variable
            .as_ref()
            .and_then(|variable| variable.source.clone())
        {
            self.sources
                .push((self.function.span_of(chain.root).start, source));
        }
        let content = variable
            .as_ref()
            .and_then(|variable| variable.content.as_ref());
        let (mut type_name, mut fields) = (content.map(|content| content.name.clone()), Vec::new());
        let declarations = self.declarations;
        for step in &chain.steps {
            let mut field = None;
            match step {
                Step::Field(member) => {
                    field = type_name.and_then(|owner| {
                        declarations.field_of(&owner, &print(*member), self.file)
                    });
                    type_name =
                        field.map(|number| declarations.places[number].content.name.clone());
                }
                Step::Index(_) => type_name = None,
                Step::Deref => {}
            }
            fields.push(field);
        }
        let resolved = Resolved {
            chain,
            variable,
            fields,
        };
        let last = (0..chain.steps.len()).rfind(|&at| !self.candidates(&resolved, at).is_empty());
        for (at, step) in chain.steps.iter().enumerate() {
            let Step::Field(member) = step else { continue };
            let is_indexed = matches!(chain.steps.get(at + 1), Some(Step::Index(_)));
            if Some(at) == last || is_indexed && !self.candidates(&resolved, at).is_empty() {
                self.add_field(&resolved, at, demand, Some(at) == last);
            } else if last.is_some_and(|last| at < last) {
                let offset = self.function.span_of(*member).start;
                self.found.passed.insert(offset, print(*member));
            }
        }
        if last.is_none() {
            self.add_root(&resolved, demand);
        }
        type_name.filter(|name| !name.is_empty())
    }

    /// The numbers of the fields that a step may name. Tuples have numbered fields too, so such a
    /// field counts only if its struct is known.
    fn candidates(&self, resolved: &Resolved, at: usize) -> Vec<usize> {
        match (resolved.fields[at], resolved.chain.steps[at]) {
            (Some(number), _) => vec![number],
            (None, Step::Field(member @ lab_syntax::syn::Member::Named(_))) => {
                self.declarations.fields_named(&print(member))
            }
            (None, _) => Vec::new(),
        }
    }

    /// Adds the access to a static, or to the cell of a variable.
    fn add_root(&mut self, resolved: &Resolved, demand: &Demand) {
        let (chain, declarations) = (resolved.chain, self.declarations);
        let target = match &resolved.variable {
            Some(variable) => variable.cell.clone(),
            None => self.static_at(chain.root).map(Target::Static),
        };
        let Some(target) = target else { return };
        let on_cell = demand.on_cell.filter(|_| chain.steps.is_empty());
        let (effect, address) = match (&target, on_cell) {
            (&Target::Static(number), _) => {
                let place = &declarations.places[number];
                let is_thread_local = place.kind
                    == PlaceKind::Static {
                        is_thread_local: true,
                    };
                let effect = match on_cell {
                    _ if !declarations.is_cell(&place.content.name) => {
                        let is_on_cell = place.holds_cell && is_element(&chain.steps);
                        let on_element = demand.on_cell.filter(|_| is_on_cell);
                        effect_on_part(on_element.unwrap_or(demand.effect), &chain.steps)
                    }
                    Some(effect) => effect,
                    None => return,
                };
                (
                    effect,
                    Address::Static {
                        number,
                        is_thread_local,
                    },
                )
            }
            (_, Some(effect)) => (effect, Address::Cell(print(chain.root))),
            (_, None) => return,
        };
        let access = Access {
            wrap: demand.wrap.clone(),
            statement: self.statement.clone(),
            deref_check: None,
            completed_by: None,
            target,
            effect,
            address,
        };
        let offset = self.function.span_of(chain.root).start;
        self.add_hook(Event::Access(access), offset, None);
    }

    /// Adds the access to the field of a step. Only the `is_last` field of the subject is written.
    fn add_field(&mut self, resolved: &Resolved, at: usize, demand: &Demand, is_last: bool) {
        let (steps, declarations) = (&resolved.chain.steps, self.declarations);
        let Step::Field(member) = steps[at] else {
            return;
        };
        let (name, offset) = (print(member), self.function.span_of(member).start);
        let candidates = self.candidates(resolved, at);
        let contents = || {
            candidates
                .iter()
                .map(|&number| &declarations.places[number].content.name)
        };
        let (rest, mut obstacle) = (&steps[at + 1..], None);
        let mut demand = demand.clone();
        if let Some(method) = demand.own_method.as_ref().filter(|_| rest.is_empty()) {
            let mutates = contents().any(|name| declarations.methods.mutates(method, name));
            demand.effect = if mutates { Effect::LEND } else { Effect::READ };
        }
        let holds_cells = candidates
            .iter()
            .any(|&number| declarations.places[number].holds_cell);
        let on_element = demand.on_cell.filter(|_| holds_cells && is_element(rest));
        let may_be_cell = rest.is_empty() && contents().any(|name| declarations.is_cell(name));
        let on_cell = demand.on_cell.filter(|_| may_be_cell);
        if on_cell.is_none() && contents().all(|name| declarations.is_cell(name)) {
            if !demand.replaces {
                self.found.passed.insert(offset, name);
                return;
            }
            obstacle = Some(REPLACES_CELL);
        }
        let holds_struct = contents().all(|name| declarations.is_struct(name));
        let effect = match on_cell {
            Some(effect) => effect,
            None if let Some(effect) = on_element => effect_on_part(effect, rest),
            None if !is_last || holds_struct && !demand.replaces => Effect::READ,
            None => effect_on_part(demand.effect, rest),
        };
        let is_mutable = on_cell.or(on_element).is_none() && demand.effect.writes;
        let (wrap, first, mut code) = self.anchor(resolved, at, &demand, is_mutable);
        let (root, mut fields) = (code.clone(), Vec::new());
        for step in &steps[first..=at] {
            if let Step::Field(member) = step {
                fields.push(print(*member));
                code = format!("{code} .{}", print(*member));
            } else {
                code = format!("(*{code})");
            }
        }
        let is_known = (first..=at).all(|step| resolved.fields[step].is_some());
        let needs_check = declarations.has_own_deref && !is_known;
        let is_captured = matches!(wrap, Wrap::Value(_) | Wrap::Place { .. })
            && resolved
                .variable
                .as_ref()
                .is_some_and(|variable| variable.depth < self.depth);
        let is_partial = matches!(rest.first(), Some(Step::Field(_))) || demand.is_partial;
        let is_known_by_value = matches!(wrap, Wrap::Value(_))
            && !effect.waits
            && (effect.is_complete || !effect.writes);
        if matches!(resolved.chain.root, Expr::Macro(_)) {
            obstacle = Some(FROM_MACRO);
        } else if !is_known_by_value && self.moves_with_variable(resolved, at, on_cell.is_some()) {
            obstacle = Some(MOVED);
        } else if is_captured && (needs_check || is_partial) {
            obstacle = Some(CAPTURES_MORE);
        } else if is_mutable && self.hinders_probes(resolved, &wrap, &demand) {
            obstacle = Some(BORROWS_MORE);
        }
        let completed_by = match (&wrap, &demand.wrap) {
            (Wrap::Owner(_) | Wrap::Element { .. }, Wrap::Value(consumer))
                if effect.is_complete =>
            {
                Some(consumer.clone())
            }
            _ => None,
        };
        let access = Access {
            completed_by,
            target: Target::Field {
                declared: resolved.fields[at],
                name,
                offset,
            },
            address: match on_cell {
                Some(_) => Address::Cell(code),
                None => Address::Plain(code),
            },
            deref_check: needs_check.then_some((root, fields)),
            statement: self.statement.clone(),
            effect,
            wrap,
        };
        self.add_hook(Event::Access(access), offset, obstacle);
    }

    /// Chooses what to wrap for the field of a step, so that nothing is evaluated twice. Also
    /// returns the first step after that, and the code from which the steps go on.
    fn anchor(
        &self,
        resolved: &Resolved,
        at: usize,
        demand: &Demand,
        is_mutable: bool,
    ) -> (Wrap, usize, String) {
        let chain = resolved.chain;
        for (position, step) in chain.steps[..at].iter().enumerate().rev() {
            if let Step::Index(index) = step {
                let span = self.function.span_of(*index);
                return (
                    Wrap::Element { span, is_mutable },
                    position + 1,
                    format!("(*{BOUND})"),
                );
            }
        }
        match chain.root {
            Expr::Path(path) => (demand.wrap.clone(), 0, print(&path.path)),
            value => (Wrap::Owner(self.function.span_of(value)), 0, BOUND.into()),
        }
    }

    /// Whether a field lies within a struct that a parameter or a new literal holds by value.
    fn moves_with_variable(&self, resolved: &Resolved, at: usize, is_cell: bool) -> bool {
        let variable = resolved.variable.as_ref();
        let content = variable.and_then(|variable| variable.content.as_ref());
        let is_inline = |field: &Option<usize>| {
            field.is_some_and(|number| !self.declarations.places[number].content.is_behind_pointer)
        };
        let is_passed_on =
            variable.is_some_and(|variable| variable.is_given || variable.source.is_some());
        is_passed_on
            && content.is_some_and(|content| !content.is_behind_pointer)
            && resolved.fields[at].is_some()
            && resolved.fields[..at + usize::from(is_cell)]
                .iter()
                .all(is_inline)
    }

    /// Whether an explicit `&mut` would last through code that may read the variable without it.
    /// Such a borrow would cost a probe its read, and so change the states.
    fn hinders_probes(&self, resolved: &Resolved, wrap: &Wrap, demand: &Demand) -> bool {
        match (wrap, &demand.wrap, &resolved.variable) {
            (Wrap::Element { .. } | Wrap::Place { .. }, ..) if demand.may_share => true,
            (Wrap::Element { span, .. }, Wrap::Value(consumer), Some(variable))
                if !demand.replaces =>
            {
                let arguments = span.end..consumer.end;
                let points = self.flow.points.iter();
                let mut inside =
                    points.filter(|point| contains(&arguments, &(point.offset..point.offset)));
                inside.any(|point| point.reads.iter().any(|read| read.name == variable.name))
            }
            _ => false,
        }
    }
}

/// Whether these steps lead from a collection to one of its elements.
fn is_element(steps: &[Step]) -> bool {
    !steps.is_empty() && steps.iter().all(|step| matches!(step, Step::Index(_)))
}

/// The effect on a place of something that is done to the part that these steps lead to.
fn effect_on_part(effect: Effect, steps: &[Step]) -> Effect {
    Effect {
        reads: effect.reads || !steps.is_empty(),
        ..effect
    }
}
