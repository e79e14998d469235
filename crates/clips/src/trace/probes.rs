//! The calls that tell which rule fires on which values, and which of its actions run.

use std::collections::{BTreeMap, BTreeSet};

use lab_model::{Line, LineId};
use lab_producer::coverage::LineRecords;

use crate::run::output::print_note;
use crate::syntax::actions;
use crate::syntax::form::Form;
use crate::syntax::rule::Rule;
use crate::syntax::source::{Edit, Source};

/// What a probe prints.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Note<'a> {
    /// The rule with this position fires, and its variables print as this text.
    Fires(usize, &'a str),
    /// The action with this position among those of all rules starts.
    Acts(usize),
    /// No measured rule is firing any more.
    Rests,
}

/// The probes of the measured rules.
pub struct Probes {
    /// The executable lines, sorted.
    pub lines: Vec<Line>,
    /// For each action, its rule, its first byte and its line.
    actions: Vec<(usize, usize, LineId)>,
    /// The probes of each file, by its name.
    edits: BTreeMap<String, Vec<Edit>>,
    marker: String,
}

impl<'a> Note<'a> {
    pub fn parse(text: &'a str) -> Self {
        let (head, values) = text.split_once(' ').unwrap_or((text, ""));
        let number = |letter| head.strip_prefix(letter)?.parse().ok();
        let fires = number('F').map(|rule| Self::Fires(rule, values));
        fires.or(number('A').map(Self::Acts)).unwrap_or(Self::Rests)
    }
}

impl Probes {
    pub fn new(rules: &[Rule], marker: &str) -> Self {
        let line_of = |rule: &Rule, action: &Form| Line {
            file: rule.source.name.clone(),
            number: action.line,
        };
        let mut lines = BTreeSet::new();
        for rule in rules {
            lines.extend(probed(rule).into_iter().map(|action| line_of(rule, action)));
        }
        let lines = Vec::from_iter(lines);
        let (mut actions, mut by_file) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
        for (number, rule) in rules.iter().enumerate() {
            let edits = by_file.entry(rule.source.name.clone()).or_default();
            // In a multifield, a string prints with its quotes.
            let values = rule.variables().into_iter();
            let values = String::from_iter(values.map(|name| format!(" (create$ ?{name})")));
            let fires = print_note(marker, &format!("F{number} "), &values);
            edits.push(Edit::insert(rule.arrow.span.end, fires));
            for action in probed(rule) {
                let position = action.span.start.max(rule.arrow.span.end);
                let acts = print_note(marker, &format!("A{}", actions.len()), "");
                edits.push(Edit::insert(position, acts));
                let line = lines.partition_point(|line| *line < line_of(rule, action));
                actions.push((number, action.span.start, LineId(line as u32)));
            }
            let rests = print_note(marker, "", "");
            edits.push(Edit::insert(rule.form.span.end - 1, rests));
        }
        Self {
            lines,
            actions,
            edits: by_file,
            marker: marker.into(),
        }
    }

    /// The edits that prepare a file for tracing. The program's own watching is taken out.
    pub fn edits(&self, source: &Source) -> Vec<Edit> {
        let mut edits = self.edits.get(&source.name).cloned().unwrap_or_default();
        // A rule that returns or fails does not come to its last probe.
        for command in source.commands() {
            let rests = print_note(&self.marker, "", "") + "\n";
            edits.push(Edit::insert(command.span.start, rests));
        }
        let outside_rules = source.forms.iter().filter(|form| form.head() != "defrule");
        let calls = outside_rules.flat_map(actions::of_top_level);
        for run in calls.filter(|call| call.head() == "run") {
            edits.push(Edit::insert(run.span.start, "(progn "));
            edits.push(Edit::insert(
                run.span.end,
                print_note(&self.marker, "", "") + ")",
            ));
        }
        for call in watching_calls(source) {
            edits.push(Edit::new(&call.span, "(printout t)"));
        }
        edits
    }

    /// The lines that ran, each with the hashes of the values that its rule had matched.
    pub fn states(&self, notes: &[Note]) -> LineRecords {
        let (mut records, mut state) = (LineRecords::new(), 0);
        for note in notes {
            match *note {
                Note::Fires(_, values) => {
                    let hash = blake3::hash(values.as_bytes());
                    state = u64::from_le_bytes(std::array::from_fn(|at| hash.as_bytes()[at]));
                }
                Note::Acts(action) => {
                    let record = records.entry(self.actions[action].2).or_default();
                    record.hashes.insert(state);
                    record.hits += 1;
                }
                Note::Rests => {}
            }
        }
        records
    }

    /// The actions that ran, each as the position of its rule and its first byte.
    pub fn reached(&self, notes: &[Note]) -> BTreeSet<(usize, usize)> {
        let place = |note: &Note| match *note {
            Note::Acts(action) => Some((self.actions[action].0, self.actions[action].1)),
            _ => None,
        };
        notes.iter().filter_map(place).collect()
    }
}

/// The calls by which a file turns the engine's trace on or off.
pub fn watching_calls(source: &Source) -> impl Iterator<Item = &Form> {
    let all = source.forms.iter().flat_map(actions::of_top_level);
    all.filter(|action| ["watch", "unwatch"].contains(&action.head()))
}

/// What has a line in a rule: its actions, or its arrow if it has none.
fn probed<'a>(rule: &Rule<'a>) -> Vec<&'a Form> {
    let actions = rule.actions();
    if actions.is_empty() {
        return vec![rule.arrow];
    }
    actions
}
