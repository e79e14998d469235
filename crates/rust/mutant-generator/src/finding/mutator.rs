//! Turns the edits of a file's functions into mutants: chosen by a preset, with ids, or skipped.

use std::collections::HashMap;

use lab_model::OperatorSet;
use lab_syntax::{Function, ObservationPoints, Origin, Source, Span, Unmeasured, contains};

use super::skips::{self, SkipError, Skips};
use super::{errors, finder, tables};
use crate::mutant::Mutant;
use crate::operator::{NEITHER, Operator};
use crate::sql::survey::Survey;

const SKIPPED_BY_COMMENT: &str = "it is skipped by a comment";

/// Lists the mutants of one file.
pub struct Mutator<'a> {
    path: &'a str,
    source: &'a Source,
    redefined: &'a [String],
    error_values: &'a [String],
    preset: OperatorSet,
    skips: Skips,
    /// Where the constants start whose literals are mutated.
    small_constants: Vec<usize>,
    sql: Survey<'a>,
}

impl<'a> Mutator<'a> {
    /// Prepares to mutate a file. Its `path` enters the mutants' ids, and `redefined` lists the
    /// macros that its package defines. Fails if a skip comment names an unknown operator.
    pub fn new(
        path: &'a str,
        source: &'a Source,
        redefined: &'a [String],
        preset: OperatorSet,
    ) -> Result<Self, SkipError> {
        Ok(Self {
            path,
            source,
            redefined,
            error_values: &[],
            preset,
            skips: skips::read(&source.text)?,
            small_constants: tables::within_limit(source, redefined),
            sql: match preset {
                OperatorSet::All => Survey::of(source, redefined),
                _ => Survey::default(),
            },
        })
    }

    /// Has each function with a `Result` also return these expressions as errors.
    #[must_use]
    pub fn with_errors(mut self, values: &'a [String]) -> Self {
        self.error_values = values;
        self
    }

    /// Lists a function's mutants that belong to the chosen operator set, in source order.
    pub fn mutants(&self, function: &Function, points: &ObservationPoints) -> Vec<Mutant> {
        let mut counts = HashMap::new();
        let mut mutants = Vec::new();
        // The preset of cargo-mutants has no limit, like that tool.
        let is_limited = function.origin == Origin::Constant
            && self.preset == OperatorSet::All
            && !self.small_constants.contains(&function.span.start);
        let mut found = finder::find(function, self.source, self.redefined);
        errors::add(&mut found, function, &self.source.text, self.error_values);
        for string in self.sql.strings_of(function) {
            // No comment can stand inside a string, so one at its start holds for all its lines.
            let is_skipped = self.is_skipped_by_comment(string.span.start, Operator::Sql);
            for mut mutant in string.mutants.iter().cloned() {
                mutant.skipped = is_skipped.then_some(SKIPPED_BY_COMMENT);
                found.push((mutant, NEITHER));
            }
            found.sort_by_key(|(mutant, _)| (mutant.span.start, mutant.span.end));
        }
        for (mut mutant, presets) in found {
            let original = &self.source.text[mutant.span.clone()];
            let [original, replacement] = [original, &mutant.replacement]
                .map(|code| code.split_whitespace().collect::<String>());
            let mut edit = [self.path, &function.name, &original, &replacement].join("\0");
            if mutant.operator == Operator::Sql {
                // An edit of Rust may read the same, and must keep its id.
                edit += "\0sql";
            }
            // Edits outside the preset are counted too, so that an id is the same in every preset.
            let count = counts.entry(edit.clone()).or_insert(0);
            *count += 1;
            let identity = format!("{edit}\0{}\0{count}", function.namesakes);
            mutant.id = blake3::hash(identity.as_bytes()).to_hex()[..12].into();
            let lies_in = |parts: &[Span]| parts.iter().any(|part| contains(part, &mutant.span));
            if function.skips_mutants || lies_in(&points.skipped) {
                mutant.skipped = Some("it is skipped by `mutants::skip`");
            } else if self.is_skipped_by_comment(mutant.span.start, mutant.operator) {
                mutant.skipped = Some(SKIPPED_BY_COMMENT);
            } else if is_limited && tables::changes_literal(&mutant, &self.source.text) {
                mutant.skipped = Some(tables::PAST_LIMIT);
            }
            let is_in_preset = self.preset == OperatorSet::All || presets.contains(&self.preset);
            if is_in_preset && !lies_in(&points.test_only) {
                mutants.push(mutant);
            }
        }
        mutants
    }

    /// The SQL in a function that gets no mutants, although nothing asks to skip it.
    pub fn unmutated_sql(
        &self,
        function: &Function,
        points: &ObservationPoints,
    ) -> Vec<Unmeasured> {
        let mut left_out = Vec::new();
        for string in self.sql.strings_of(function) {
            let mut unwanted = points.skipped.iter().chain(&points.test_only);
            if !function.skips_mutants
                && !unwanted.any(|part| contains(part, &string.span))
                && !self.is_skipped_by_comment(string.span.start, Operator::Sql)
            {
                left_out.extend(string.left_out.iter().cloned());
            }
        }
        left_out
    }

    fn is_skipped_by_comment(&self, offset: usize, operator: Operator) -> bool {
        let named = self.skips.get(&self.source.line(offset));
        named.is_some_and(|named| named.is_empty() || named.contains(&operator))
    }
}

#[cfg(test)]
mod tests {
    use super::OperatorSet::{All, CargoMutants, Pit};
    use super::*;

    /// The mutants of the last function in a file.
    fn mutants(file: &str, preset: OperatorSet) -> Vec<Mutant> {
        let source = Source::parse(file.into()).unwrap();
        let function = source.functions.last().unwrap();
        let points = ObservationPoints::of(function, &source, 2024, &[]);
        let mutator = Mutator::new("lib.rs", &source, &[], preset).unwrap();
        mutator.mutants(function, &points)
    }

    fn ids(file: &str, preset: OperatorSet) -> Vec<String> {
        let mutants = mutants(file, preset).into_iter();
        mutants.map(|mutant| mutant.id).collect()
    }

    #[track_caller]
    fn check(file: &str, preset: OperatorSet, expected: &[&str]) {
        let mut found = mutants(file, preset);
        found.retain(|mutant| mutant.skipped.is_none());
        let replacements = found.iter().map(|mutant| &mutant.replacement);
        assert_eq!(Vec::from_iter(replacements), expected);
    }

    #[test]
    fn a_preset_holds_what_its_tool_would_make() {
        check("fn f() { a + 1; }", Pit, &["-", "0"]);
        check("fn f() { a + 1; }", CargoMutants, &["()", "-", "*"]);
        check("unsafe fn f() { a + 1; }", CargoMutants, &[]);
        check("unsafe fn f() { a + 1; }", All, &["()", "-", "*", "0"]);
    }

    #[test]
    fn test_code_and_skipped_code_are_left_out() {
        check(
            "fn f() { #[cfg(test)] { 1 } #[mutants::skip] { 2 } 3; }",
            Pit,
            &["4"],
        );
        check("fn f() { a + 1; // lab: skip(constant)\n}", Pit, &["-"]);
    }

    #[test]
    fn a_constant_has_no_mutant_of_pit_and_a_table_none_of_its_literals() {
        check("const C: u8 = A + 1;", Pit, &[]);
        check("const C: u8 = A + 1;", CargoMutants, &["-", "*"]);
        check("const C: u8 = A + 1;", All, &["-", "*", "0"]);
        check("const C: T = [1, -2, 3, 4, A << 5];", All, &[">>"]);
        check(&"const C: u8 = 1;".repeat(12), All, &["0"]);
        check(&"const C: u8 = 1;".repeat(13), All, &[]);
    }

    #[test]
    fn an_id_depends_on_neither_layout_nor_preset_nor_other_functions() {
        let in_pit = ids("fn f() { a + b; a + b; }", Pit);
        assert_ne!(in_pit[0], in_pit[1]);
        let in_all = ids("fn g() { a + b; }\nfn f() {\n a+b;\n a+b;\n}", All);
        assert_eq!(in_pit, [&*in_all[1], &in_all[3]]);
    }
}
