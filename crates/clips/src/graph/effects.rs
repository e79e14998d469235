//! What running some actions may do to the facts and the agenda, through all that they call.

use std::collections::{BTreeMap, BTreeSet};

use lab_model::{Omission, Omitted};

use super::scope::Scope;
use super::shape::{Facts, Shape, Templates};
use crate::project::base::RuleBase;
use crate::syntax::form::{Form, unqualified};
use crate::syntax::reader;
use crate::syntax::rule::{Kind, Rule};
use crate::syntax::source::Source;

/// What stands among the calls of anything that loads a file of the program.
pub const LOADS_PROGRAM: &str = "(program)";
/// The name under which all message handlers are kept as one function.
const SEND: &str = "send";
/// The functions that change instances, and may send them messages. Some also have variants whose
/// names start with `active-` or `message-`.
const ON_OBJECTS: [&str; 13] = [
    SEND,
    "make-instance",
    "initialize-instance",
    "modify-instance",
    "duplicate-instance",
    "unmake-instance",
    "load-instances",
    "restore-instances",
    "bload-instances",
    "slot-replace$",
    "slot-insert$",
    "slot-delete$",
    "definstances",
];
/// The functions that start the program afresh. In a command they are part of the start.
const RESTARTING: [&str; 5] = ["reset", "clear", "load", "load*", "batch*"];
const OBJECTS: &str =
    "the graph cannot follow objects, so any change of one may enable any pattern on one";
const DYNAMIC: &str = "the graph cannot follow what is made up or loaded at run time, so it \
    assumes the most";

/// What some actions may do.
#[derive(Clone, Debug, Default)]
pub struct Effects {
    pub added: Facts,
    pub removed: Facts,
    /// The modules that get the focus.
    pub focused: BTreeSet<String>,
    /// Whether any module may get the focus.
    pub focuses_any: bool,
    /// Whether any rule may be put on the agenda, as by `eval` or `refresh`.
    pub enables_all: bool,
    /// The names of the functions that are called.
    pub calls: BTreeSet<String>,
}

/// Works out the effects of the rules and commands of one rule base.
pub struct Analysis<'a> {
    pub templates: Templates,
    /// The places that the graph cannot follow.
    pub unfollowed: BTreeSet<Omission>,
    base: &'a RuleBase,
    /// The effects of each function's own body.
    functions: BTreeMap<String, Effects>,
}

impl Effects {
    pub fn add_all(&mut self, other: &Self) {
        self.added.add_all(&other.added);
        self.removed.add_all(&other.removed);
        self.focused.extend(other.focused.iter().cloned());
        self.focuses_any |= other.focuses_any;
        self.enables_all |= other.enables_all;
        self.calls.extend(other.calls.iter().cloned());
    }

    pub fn focuses(&self, module: &str) -> bool {
        self.focuses_any || self.focused.contains(module)
    }
}

impl<'a> Analysis<'a> {
    pub fn new(base: &'a RuleBase) -> Self {
        let mut analysis = Self {
            templates: Templates::new(),
            unfollowed: BTreeSet::new(),
            functions: BTreeMap::new(),
            base,
        };
        let forms = base.all_sources().flat_map(|source| &source.forms);
        for template in forms.filter(|form| form.head() == "deftemplate") {
            let slots = template.items_from(2).iter().map(Form::defined_name);
            let known = analysis.templates.entry(template.defined_name().into());
            let slots = slots.filter(|name| !name.is_empty()).map(String::from);
            known.or_default().extend(slots);
        }
        for source in base.all_sources() {
            for form in &source.forms {
                let name = match form.head() {
                    "deffunction" | "defmethod" => form.defined_name().into(),
                    "defmessage-handler" | "defclass" => SEND.into(),
                    "deftemplate" => defaults_of(form.defined_name()),
                    _ => continue,
                };
                let mut effects = analysis.functions.remove(&name).unwrap_or_default();
                let scope = Scope::new(source).with_body(form.items_from(2));
                analysis.walk_all(form.items_from(2), &scope, &mut effects);
                analysis.functions.insert(name, effects);
            }
        }
        for source in base.program.iter().chain(&base.helpers) {
            let effects = analysis.of_top_level(source);
            analysis.functions.insert(commands_of(source), effects);
        }
        analysis
    }

    /// The names of all that a form at the top of a file calls, directly or not.
    pub fn calls_of(&mut self, source: &Source, form: &Form) -> BTreeSet<String> {
        let mut effects = Effects::default();
        if !form.is_construct() {
            let scope = Scope::new(source).with_body(std::slice::from_ref(form));
            self.walk(form, &scope, &mut effects);
        }
        self.with_calls(effects).calls
    }

    /// The effects of firing a rule.
    pub fn of_rule(&mut self, rule: &Rule) -> Effects {
        let mut scope = Scope::new(rule.source);
        let mut multifields = BTreeSet::new();
        for condition in rule.all_conditions() {
            if condition.kind != Kind::Pattern {
                continue;
            }
            let shape = Shape::of_pattern(condition.form, &self.templates);
            if shape.is_object() {
                self.name_unfollowed(rule.source, condition.form, OBJECTS);
            }
            if let Some(address) = condition.address.and_then(Form::variable) {
                scope.addresses.entry(address).or_default().push(shape);
            }
            let mut tokens = condition.field_tokens();
            tokens.retain(|form| form.token().is_some_and(|token| token.starts_with('$')));
            multifields.extend(tokens.into_iter().filter_map(Form::variable));
        }
        scope.singles = &rule.variables() - &multifields;
        let mut effects = Effects::default();
        self.walk_all(rule.body, &scope.with_body(rule.body), &mut effects);
        let mut effects = self.with_calls(effects);
        let restarts = RESTARTING.iter().any(|name| effects.calls.contains(*name));
        if restarts && !effects.enables_all {
            effects.enables_all = true;
            self.name_unfollowed(rule.source, rule.form, DYNAMIC);
        }
        effects
    }

    /// The effects of the commands in a file, and of what it defines for `reset`.
    pub fn of_top_level(&mut self, source: &Source) -> Effects {
        let mut effects = Effects::default();
        for form in &source.forms {
            let scope = Scope::new(source).with_body(std::slice::from_ref(form));
            if form.head() == "deffacts" {
                self.assert(form.items_from(2), &scope, &mut effects);
            } else if !form.is_construct() || ["defglobal", "definstances"].contains(&form.head()) {
                self.walk(form, &scope, &mut effects);
            }
        }
        self.with_calls(effects)
    }

    /// The effects of loading a file of facts.
    pub fn of_facts(&mut self, source: &Source) -> Effects {
        let mut effects = Effects::default();
        self.assert(&source.forms, &Scope::new(source), &mut effects);
        self.with_calls(effects)
    }

    fn with_calls(&self, mut effects: Effects) -> Effects {
        let mut pending = Vec::from_iter(effects.calls.iter().cloned());
        while let Some(name) = pending.pop() {
            if let Some(called) = self.functions.get(&name) {
                pending.extend(called.calls.difference(&effects.calls).cloned());
                effects.add_all(called);
            }
        }
        effects
    }

    fn walk_all(&mut self, forms: &[Form], scope: &Scope, effects: &mut Effects) {
        for form in forms.iter().filter(|form| form.is_list()) {
            self.walk(form, scope, effects);
        }
    }

    fn walk(&mut self, call: &Form, scope: &Scope, effects: &mut Effects) {
        let (name, arguments) = (unqualified(call.head()), call.arguments());
        effects.calls.insert(name.into());
        let plain_name = name
            .trim_start_matches("active-")
            .trim_start_matches("message-");
        match name {
            "assert" => return self.assert(arguments, scope, effects),
            "modify" | "duplicate" => return self.modify(call, scope, effects),
            "retract" => {
                for argument in arguments {
                    match scope.addressed_by(argument) {
                        Some(shapes) => add_each(shapes, &mut effects.removed),
                        None => effects.removed.is_all = true,
                    }
                }
            }
            "assert-string" | "str-assert" | "load-facts" => {
                let text = call.item(1).and_then(Form::string);
                let text = text.filter(|_| name != "load-facts");
                if let Some(facts) = text.and_then(|text| reader::read(&text).ok()) {
                    self.assert(&facts, &Scope::new(scope.source), effects);
                } else {
                    effects.added.is_all = true;
                    self.name_unfollowed(scope.source, call, DYNAMIC);
                }
            }
            "focus" => {
                for module in arguments {
                    match module.constant() {
                        Some(module) => _ = effects.focused.insert(module),
                        None => effects.focuses_any = true,
                    }
                }
            }
            "sort" => effects.calls.extend(call.item(1).and_then(Form::constant)),
            _ if let Some(source) = self.base.loaded_by(call) => {
                effects.calls.insert(commands_of(source));
                if self.base.is_of_program(source) {
                    effects.calls.insert(LOADS_PROGRAM.into());
                }
            }
            "refresh" | "eval" | "build" | "funcall" | "load" | "load*" | "bload" | "batch*" => {
                effects.enables_all = true;
                self.name_unfollowed(scope.source, call, DYNAMIC);
            }
            _ if ON_OBJECTS.contains(&plain_name) => {
                effects.added.add(Shape::object());
                effects.removed.add(Shape::object());
                effects.calls.insert(SEND.into());
                self.name_unfollowed(scope.source, call, OBJECTS);
            }
            _ => {}
        }
        self.walk_all(call.items_from(0), scope, effects);
    }

    fn assert(&mut self, facts: &[Form], scope: &Scope, effects: &mut Effects) {
        for fact in facts.iter().filter(|fact| fact.is_list()) {
            let shape = Shape::of(fact, &self.templates, |values| scope.fields(values));
            effects.calls.insert(defaults_of(&shape.relation));
            for value in fact.arguments().iter().filter(|value| value.is_list()) {
                if shape.slots.contains_key(value.head()) {
                    self.walk_all(value.arguments(), scope, effects);
                } else {
                    self.walk(value, scope, effects);
                }
            }
            effects.added.add(shape);
        }
    }

    fn modify(&mut self, call: &Form, scope: &Scope, effects: &mut Effects) {
        let (Some(fact), changes) = (call.item(1), call.items_from(2)) else {
            return;
        };
        let mut shapes = scope.addressed_by(fact).cloned().unwrap_or_else(|| {
            let mut templates = Vec::from_iter(&self.templates);
            templates.retain(|(_, slots)| changes.iter().all(|slot| slots.contains(slot.head())));
            let names = templates.into_iter().map(|(name, _)| name.as_str());
            names.map(Shape::of_relation).collect()
        });
        if call.head() == "modify" {
            add_each(&shapes, &mut effects.removed);
        }
        for change in changes {
            for shape in &mut shapes {
                let fields = scope.fields(change.arguments());
                shape.slots.insert(change.head().into(), fields);
            }
            self.walk_all(change.arguments(), scope, effects);
        }
        add_each(&shapes, &mut effects.added);
        self.walk_all(std::slice::from_ref(fact), scope, effects);
    }

    fn name_unfollowed(&mut self, source: &Source, form: &Form, reason: &str) {
        let omission = Omission::new(Omitted::Access, form.head(), reason);
        let omission = omission.at(&source.name, form.line, 1);
        self.unfollowed.insert(omission);
    }
}

/// The name under which the defaults of a template's slots are kept as a function.
fn defaults_of(template: &str) -> String {
    format!("(deftemplate {template})")
}

/// The name under which what a file does when it is loaded is kept as a function.
fn commands_of(source: &Source) -> String {
    format!("(file {})", source.name)
}

fn add_each(shapes: &[Shape], facts: &mut Facts) {
    for shape in shapes {
        facts.add(shape.clone());
    }
}
