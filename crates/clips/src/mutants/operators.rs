//! Makes the mutants of rules. Each is one edit of the text, and the engine decides if it loads.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use lab_model::{Mutant, Viability};
use lab_producer::Error;

use super::constants::Vocabulary;
use crate::syntax::form::{Form, Number};
use crate::syntax::rule::{Condition, Kind, Rule, rules_of};
use crate::syntax::source::{Edit, Source};

const ID_DIGITS: usize = 12;
const SALIENCES: std::ops::RangeInclusive<i64> = -10_000..=10_000;
/// Each comparison, with the operator that changes it and what it becomes.
const COMPARISONS: [(&str, &str, &str); 13] = [
    ("<", "boundary", "<="),
    ("<=", "boundary", "<"),
    (">", "boundary", ">="),
    (">=", "boundary", ">"),
    ("<", "negate-comparison", ">="),
    ("<=", "negate-comparison", ">"),
    (">", "negate-comparison", "<="),
    (">=", "negate-comparison", "<"),
    ("=", "negate-comparison", "<>"),
    ("<>", "negate-comparison", "="),
    ("!=", "negate-comparison", "="),
    ("eq", "negate-comparison", "neq"),
    ("neq", "negate-comparison", "eq"),
];

/// A mutant, with what it takes to run it.
pub struct RuleMutant<'a> {
    pub mutant: Mutant,
    pub source: &'a Source,
    pub edit: Edit,
    /// If the edit lies in an action, the position of the rule and the first byte of that action.
    pub action: Option<(usize, usize)>,
}

/// The edits of one rule, each with the name of its operator.
type Edits = Vec<(&'static str, Edit)>;

/// The mutants of the measured rules of a program, by file and place.
pub fn generate<'a>(
    program: &'a [Source],
    measured: &[Rule<'a>],
) -> Result<Vec<RuleMutant<'a>>, Error> {
    // A mutant must not depend on which other rules are selected.
    let all = rules_of(program)?;
    let vocabulary = Vocabulary::new(program, &all);
    let levels = BTreeSet::from_iter(all.iter().filter_map(level));
    let mut mutants = Vec::new();
    for (position, rule) in measured.iter().enumerate() {
        let mut edits = Edits::new();
        change_salience(rule, &levels, &mut edits);
        change_conditions(&rule.conditions, None, rule.source, &mut edits);
        change_comparisons(rule, &mut edits);
        for (constant, text) in vocabulary.changes(rule) {
            edits.push(("constant", Edit::new(&constant.span, text)));
        }
        for action in rule.actions() {
            edits.push(("drop-action", Edit::new(&action.span, "")));
        }
        edits.sort_by_key(|(_, edit)| edit.span.start);
        mutants.extend(describe(position, rule, edits));
    }
    mutants.sort_by_key(|found| (&found.source.name, found.edit.span.start));
    Ok(mutants)
}

/// Finds the one mutant whose id starts with this text.
pub fn with_id<'a>(mut mutants: Vec<RuleMutant<'a>>, id: &str) -> Result<RuleMutant<'a>, Error> {
    mutants.retain(|found| found.mutant.id.starts_with(id));
    match mutants.len() {
        1 => Ok(mutants.remove(0)),
        count => Err(Error::Input(format!(
            "{count} mutants have an id that starts with `{id}`; `lab mutants --list` shows them all"
        ))),
    }
}

/// The salience of a rule, if it is a plain number.
fn level(rule: &Rule) -> Option<i64> {
    match rule.salience.map(Form::number) {
        None => Some(0),
        Some(Some(Number::Integer(level))) => Some(level),
        Some(_) => None,
    }
}

/// Moves a declared salience just past the next level above, and just past the next below.
fn change_salience(rule: &Rule, levels: &BTreeSet<i64>, edits: &mut Edits) {
    let Some(declared) = rule.salience else {
        return;
    };
    let mut changed = vec![0];
    if let Some(own) = level(rule) {
        let above = levels.iter().find(|other| **other > own);
        let below = levels.iter().rfind(|other| **other < own);
        let past = [
            above.map(|level| (level, 1)),
            below.map(|level| (level, -1)),
        ];
        let past = past.into_iter().flatten().map(|(level, step)| {
            let past = level.saturating_add(step);
            past.clamp(*SALIENCES.start(), *SALIENCES.end())
        });
        changed = past.collect();
        if changed.is_empty() {
            changed.push(if own > 0 { own - 1 } else { own + 1 });
        }
    }
    for level in changed {
        edits.push(("salience", Edit::new(&declared.span, level.to_string())));
    }
}

fn change_conditions(all: &[Condition], within: Option<Kind>, source: &Source, edits: &mut Edits) {
    let text = |span: Range<usize>| &source.text[span];
    let fewest_left = match within {
        None => 0,
        Some(Kind::Forall) => 2,
        Some(_) => 1,
    };
    for condition in all {
        let span = condition.span();
        if all.len() > fewest_left {
            edits.push(("drop-condition", Edit::new(&span, "")));
        }
        // The engine takes neither an address nor `logical` under `not`.
        let can_negate = condition.address.is_none() && condition.kind != Kind::Logical;
        if can_negate && within != Some(Kind::Not) {
            let negated = match (condition.kind, &condition.parts[..]) {
                (Kind::Not, [inner]) => text(inner.span()).into(),
                _ => format!("(not {})", text(span.clone())),
            };
            edits.push(("negate-condition", Edit::new(&span, negated)));
        }
        change_conditions(&condition.parts, Some(condition.kind), source, edits);
    }
}

fn change_comparisons(rule: &Rule, edits: &mut Edits) {
    let conditions = rule.conditions.iter().map(|condition| condition.form);
    for form in conditions.chain(rule.body).flat_map(Form::descendants) {
        if form.is("~") {
            edits.push(("negate-comparison", Edit::new(&form.span, "")));
        }
        for (original, operator, replacement) in COMPARISONS {
            if let Some(function) = form.item(0).filter(|function| function.is(original)) {
                edits.push((operator, Edit::new(&function.span, replacement)));
            }
        }
    }
}

/// Gives the edits of a rule their places, and ids that depend on no other rule and on no blank.
fn describe<'a>(position: usize, rule: &Rule<'a>, edits: Edits) -> Vec<RuleMutant<'a>> {
    let (source, actions) = (rule.source, rule.actions());
    let (mut mutants, mut repeats) = (Vec::new(), HashMap::<String, u32>::new());
    for (operator, edit) in edits {
        let (start, original) = (edit.span.start, &source.text[edit.span.clone()]);
        let words = Vec::from_iter(original.split_whitespace()).join(" ");
        let key = format!("{}\n{}\n{operator}\n{words}", source.name, rule.name);
        let repeat = repeats.entry(key.clone()).or_default();
        *repeat += 1;
        let hash = blake3::hash(format!("{key}\n{repeat}").as_bytes());
        let action = actions.iter().rfind(|action| action.span.contains(&start));
        let lines_above = source.text[rule.form.span.start..start].matches('\n');
        mutants.push(RuleMutant {
            mutant: Mutant {
                id: hash.to_hex()[..ID_DIGITS].into(),
                file: source.name.clone(),
                line: rule.form.line + lines_above.count() as u32,
                column: source.column(start),
                covering_line: action.map_or_else(|| rule.first_line(), |action| action.line),
                function: rule.name.clone(),
                operator: operator.into(),
                original: original.into(),
                replacement: edit.text.clone(),
                viability: Viability::Viable,
                compile_error: None,
            },
            action: action.map(|action| (position, action.span.start)),
            source,
            edit,
        });
    }
    mutants
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mutants_of(text: &str) -> Vec<Mutant> {
        let program = [Source::of("a.clp", text)];
        let found = generate(&program, &rules_of(&program).unwrap()).unwrap();
        found.into_iter().map(|found| found.mutant).collect()
    }

    /// Checks the edits of the operators whose names hold a word.
    #[track_caller]
    fn check(text: &str, word: &str, expected: &[&str]) {
        let mut mutants = mutants_of(text);
        mutants.retain(|mutant| mutant.operator.contains(word));
        let edit = |mutant: &Mutant| format!("{} -> {}", mutant.original, mutant.replacement);
        assert_eq!(Vec::from_iter(mutants.iter().map(edit)), expected);
    }

    #[test]
    fn each_condition_is_dropped_and_negated_where_the_grammar_allows_it() {
        let expected = [
            "?f <- (a) -> ",
            "(not (b)) -> ",
            "(not (b)) -> (b)",
            "(exists (c)) -> ",
            "(exists (c)) -> (not (exists (c)))",
            "(c) -> (not (c))",
        ];
        let rule = "(defrule r ?f <- (a) (not (b)) (exists (c)) =>)";
        check(rule, "condition", &expected);
    }

    #[test]
    fn comparisons_change_in_patterns_tests_and_actions() {
        let rule = "(defrule r (a ?x&~b&:(< ?x 1) =(f)) => (if (eq ?x c) then (halt)))";
        check(rule, "boundary", &["< -> <="]);
        check(rule, "comparison", &["~ -> ", "< -> >=", "eq -> neq"]);
        let actions = ["(if (eq ?x c) then (halt)) -> ", "(halt) -> "];
        check(rule, "action", &actions);
    }

    #[test]
    fn a_word_becomes_another_of_its_place_and_printed_text_stays() {
        let rules = "(deftemplate p (slot is))
            (defrule r (a yes|maybe 1.5) ?f <- (p (is \"up\")) => (printout t \"hi\" crlf)
                (assert (a no 2)) (modify ?f (is TRUE)))";
        let expected = [
            "yes -> maybe",
            "maybe -> no",
            "1.5 -> 2.5",
            "\"up\" -> \"up-x\"",
            "no -> yes",
            "2 -> 3",
            "TRUE -> FALSE",
        ];
        check(rules, "constant", &expected);
    }

    #[test]
    fn a_salience_moves_past_its_neighbours() {
        let rules = "(defrule a (declare (salience 10)) =>) (defrule b =>)
            (defrule c (declare (salience 10000)) =>) (defrule d (declare (salience ?*s*)) =>)";
        let expected = ["10 -> 10000", "10 -> -1", "10000 -> 9", "?*s* -> 0"];
        check(rules, "salience", &expected);
    }

    #[test]
    fn a_mutant_keeps_its_id_and_finds_its_place_however_the_file_is_saved() {
        let clean = "(defrule r (é 1)\n =>\n (assert\n (b 1)))";
        let saved = format!("\u{feff}{}", clean.replace('\n', " \r\n"));
        let ids = |text| Vec::from_iter(mutants_of(text).into_iter().map(|mutant| mutant.id));
        assert_eq!(ids(clean), ids(&saved));
        assert_eq!(BTreeSet::from_iter(ids(clean)).len(), 5);
        for mutant in mutants_of(&saved) {
            assert!(mutant.span_in(&saved).is_some() && mutant.covering_line == 3);
        }
    }
}
