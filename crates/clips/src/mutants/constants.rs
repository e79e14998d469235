//! Finds the constants of a rule, and what each may be mistaken for.

use std::collections::{BTreeMap, BTreeSet};

use crate::syntax::form::{Form, Number, unqualified};
use crate::syntax::rule::{Kind, Rule};
use crate::syntax::source::Source;

/// The symbols and strings that the rules of a program use in each place, such as a slot.
pub struct Vocabulary<'a> {
    templates: BTreeSet<&'a str>,
    words: BTreeMap<String, BTreeSet<&'a str>>,
}

impl<'a> Vocabulary<'a> {
    pub fn new(program: &'a [Source], rules: &[Rule<'a>]) -> Self {
        let forms = program.iter().flat_map(|source| &source.forms);
        let templates = forms.filter(|form| form.head() == "deftemplate");
        let mut vocabulary = Self {
            templates: templates.map(Form::defined_name).collect(),
            words: BTreeMap::new(),
        };
        for rule in rules {
            for (place, word) in vocabulary.words_of(rule) {
                let words = vocabulary.words.entry(place).or_default();
                words.extend(word.token());
            }
        }
        vocabulary
    }

    /// Each constant of a rule that is mutated, with its replacement. A word becomes the next that
    /// the program uses in its place, or else one that it does not use.
    pub fn changes(&self, rule: &Rule<'a>) -> Vec<(&'a Form, String)> {
        let mut changes = Vec::new();
        let conditions = rule.conditions.iter().map(|condition| condition.form);
        for form in conditions.chain(rule.body).flat_map(Form::descendants) {
            changes.extend(changed_value(form).map(|text| (form, text)));
        }
        for (place, form) in self.words_of(rule) {
            let (word, known) = (form.token().unwrap_or_default(), &self.words[&place]);
            let later = known.iter().filter(|other| **other > word);
            let next = later.chain(known).find(|other| **other != word);
            let unused = match word.strip_suffix(['"', ']']) {
                Some(start) => format!("{start}-x{}", &word[start.len()..]),
                None => format!("{word}-x"),
            };
            changes.push((form, next.map_or(unused, |next| next.to_string())));
        }
        changes
    }

    /// The symbols and strings that a rule matches, asserts, compares or binds, each with its place.
    fn words_of(&self, rule: &Rule<'a>) -> Vec<(String, &'a Form)> {
        let mut words = Vec::new();
        for condition in rule.all_conditions() {
            if condition.kind == Kind::Pattern {
                self.add_fact(condition.form, &mut words);
            }
        }
        let conditions = rule.conditions.iter().map(|condition| condition.form);
        for call in conditions.chain(rule.body).flat_map(Form::descendants) {
            match call.head() {
                "assert" => {
                    for fact in call.arguments() {
                        self.add_fact(fact, &mut words);
                    }
                }
                "modify" | "duplicate" => add_slots(call.items_from(2), &mut words),
                "eq" | "neq" | "bind" => {
                    let variable = call.arguments().iter().find_map(Form::variable);
                    let place = format!("?{}", variable.unwrap_or_default());
                    words.extend(call.arguments().iter().map(|word| (place.clone(), word)));
                }
                _ => {}
            }
        }
        words.retain(|(_, form)| {
            let is_sign = form.is(":") || form.is("=");
            form.constant().is_some() && changed_value(form).is_none() && !is_sign
        });
        // A slot may be named like one of those functions.
        words.sort_by_key(|(_, form)| form.span.start);
        words.dedup_by_key(|(_, form)| form.span.start);
        words
    }

    fn add_fact(&self, fact: &'a Form, words: &mut Vec<(String, &'a Form)>) {
        let relation = unqualified(fact.head());
        if self.templates.contains(relation) || relation == "object" {
            return add_slots(fact.arguments(), words);
        }
        let (mut position, mut goes_on) = (0, false);
        for item in fact.arguments() {
            let is_connective = item.is("&") || item.is("|");
            position += usize::from(!goes_on && !is_connective);
            goes_on = is_connective || item.is("~") || item.is(":") || item.is("=");
            words.push((format!("{relation} {position}"), item));
        }
    }
}

fn add_slots<'a>(slots: &'a [Form], words: &mut Vec<(String, &'a Form)>) {
    for slot in slots.iter().filter(|slot| slot.head() != "is-a") {
        words.extend(
            slot.arguments()
                .iter()
                .map(|word| (slot.head().into(), word)),
        );
    }
}

/// The next number, or the other truth value.
fn changed_value(form: &Form) -> Option<String> {
    Some(match (form.number(), form.token()?) {
        (Some(Number::Integer(integer)), _) => integer.wrapping_add(1).to_string(),
        (Some(Number::Float(float)), _) if float + 1.0 == float => "0.0".into(),
        (Some(Number::Float(float)), _) => format!("{:?}", float + 1.0),
        (None, "TRUE") => "FALSE".into(),
        (None, "FALSE") => "TRUE".into(),
        (None, _) => return None,
    })
}
