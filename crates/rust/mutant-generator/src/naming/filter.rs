//! Leaves out mutants by their names and by the calls that they lie in, as cargo-mutants does.

use lab_syntax::{Source, Span, contains};
use regex::RegexSet;

use super::names::{MutantNames, body_change};
use crate::OperatorSet;
use crate::mutant::Mutant;
use crate::operator::{BINARY_SWAPS, Operator};

/// The user's settings that choose among the mutants of a package.
#[derive(Clone)]
pub struct Patterns<'a> {
    examined: RegexSet,
    excluded: RegexSet,
    skipped_calls: &'a [String],
}

/// Applies [`Patterns`] and the `#[mutants::exclude_re]` attributes to the mutants of one file.
pub struct MutantFilter<'a> {
    patterns: Patterns<'a>,
    source: &'a Source,
    /// `None` if nothing filters, as outlining a file takes time.
    names: Option<MutantNames<'a>>,
    attributes: Vec<(Span, RegexSet)>,
}

/// A regular expression that cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum PatternError {
    /// A flag or a setting holds the faulty expression.
    #[error("{0}\nCorrect that filter of mutants.")]
    Setting(#[from] regex::Error),
    /// The attribute on this line holds the faulty expression.
    #[error("line {0}: {1}\nCorrect that `mutants::exclude_re`.")]
    Attribute(u32, regex::Error),
    /// The attribute on this line holds something else than one string.
    #[error("line {0}: `mutants::exclude_re` takes one string; put the pattern in quotes")]
    NoString(u32),
}

impl<'a> Patterns<'a> {
    /// Compiles the regular expressions of which mutants to take, and of which to leave out.
    pub fn new(
        examined: &[String],
        excluded: &[String],
        skipped_calls: &'a [String],
    ) -> Result<Self, PatternError> {
        Ok(Self {
            examined: RegexSet::new(examined)?,
            excluded: RegexSet::new(excluded)?,
            skipped_calls,
        })
    }

    fn is_empty(&self) -> bool {
        self.examined.is_empty() && self.excluded.is_empty() && self.skipped_calls.is_empty()
    }
}

impl<'a> MutantFilter<'a> {
    /// Prepares to filter the mutants of the file at `path` from the workspace's root.
    pub fn new(
        patterns: Patterns<'a>,
        path: &str,
        source: &'a Source,
    ) -> Result<Self, PatternError> {
        let may_filter = !patterns.is_empty() || source.text.contains("exclude_re");
        let names = may_filter.then(|| MutantNames::new(path, source));
        let mut attributes = Vec::new();
        for exclusion in names.iter().flat_map(|names| &names.outline.exclusions) {
            let line = source.line(exclusion.offset);
            let pattern = exclusion.pattern.as_ref();
            let compiled = RegexSet::new([pattern.ok_or(PatternError::NoString(line))?]);
            let compiled = compiled.map_err(|error| PatternError::Attribute(line, error))?;
            attributes.push((exclusion.scope.clone(), compiled));
        }
        Ok(Self {
            patterns,
            source,
            names,
            attributes,
        })
    }

    /// Whether the user's settings take a mutant.
    pub fn takes(&self, mutant: &Mutant) -> bool {
        let Patterns {
            examined, excluded, ..
        } = &self.patterns;
        (examined.is_empty() || self.matches(examined, mutant))
            && !self.matches(excluded, mutant)
            && !self.lies_in_skipped_call(mutant)
    }

    /// Says how the source asks to leave a mutant out by its name, if it does.
    pub fn skipped(&self, mutant: &Mutant) -> Option<&'static str> {
        let applies = |(scope, pattern): &(Span, RegexSet)| {
            contains(scope, &mutant.span) && self.matches(pattern, mutant)
        };
        let is_skipped = self.attributes.iter().any(applies);
        is_skipped.then_some("it is skipped by `mutants::exclude_re`")
    }

    fn matches(&self, patterns: &RegexSet, mutant: &Mutant) -> bool {
        let Some(names) = self.names.as_ref().filter(|_| !patterns.is_empty()) else {
            return false;
        };
        let named = names.name(mutant.operator, &mutant.span, &mutant.replacement);
        if patterns.is_match(&named.name) {
            return true;
        }
        // A pattern such as `replace parse ->` was written with no thought of our further mutants,
        // so these follow the function's body, if the pattern needs the function's name to match.
        let function = names.outline.function_around(&mutant.span);
        let Some(function) = function.filter(|_| !self.is_of_cargo_mutants(mutant)) else {
            return false;
        };
        let change = body_change(function);
        let nameless = change.replacen(&format!("replace {}", function.name), "replace ?", 1);
        let [with_name, without_name] = [change, nameless]
            .map(|change| patterns.matches(&names.located(function.first_statement, &change)));
        with_name.iter().any(|index| !without_name.matched(index))
    }

    /// Whether cargo-mutants makes this kind of edit too.
    fn is_of_cargo_mutants(&self, mutant: &Mutant) -> bool {
        use Operator::{ArmDeletion, Body, FieldDeletion, Guard, RemovedNegation};
        let original = &self.source.text[mutant.span.clone()];
        [ArmDeletion, Body, FieldDeletion, Guard, RemovedNegation].contains(&mutant.operator)
            || BINARY_SWAPS.iter().any(|&(from, to, _, presets)| {
                from == original
                    && to == mutant.replacement
                    && presets.contains(&OperatorSet::CargoMutants)
            })
    }

    fn lies_in_skipped_call(&self, mutant: &Mutant) -> bool {
        let skipped = self.patterns.skipped_calls;
        // A body or a guard may consist of one call, and is no part of it.
        let replaces_whole = matches!(mutant.operator, Operator::Body | Operator::Guard);
        let mut calls = self.names.iter().flat_map(|names| &names.outline.calls);
        !skipped.is_empty()
            && calls.any(|(span, name)| {
                contains(span, &mutant.span)
                    && skipped.contains(name)
                    && !(replaces_whole && *span == mutant.span)
            })
    }
}

#[cfg(test)]
mod tests {
    use lab_syntax::ObservationPoints;

    use super::*;
    use crate::finding::mutator::Mutator;

    /// `settings` holds one examined pattern, one excluded pattern and one skipped call, or blanks.
    fn kept(file: &str, settings: [&str; 3]) -> Result<Vec<String>, PatternError> {
        let lists = settings.map(|text| Vec::from_iter((!text.is_empty()).then(|| text.into())));
        let patterns = Patterns::new(&lists[0], &lists[1], &lists[2])?;
        let source = Source::parse(file.into()).unwrap();
        let filter = MutantFilter::new(patterns, "lib.rs", &source)?;
        let function = &source.functions[0];
        let points = ObservationPoints::of(function, &source, 2024, &[]);
        let mutator = Mutator::new("lib.rs", &source, &[], OperatorSet::All).unwrap();
        let mut mutants = mutator.mutants(function, &points);
        mutants.retain(|mutant| filter.takes(mutant) && filter.skipped(mutant).is_none());
        Ok(mutants.into_iter().map(|one| one.replacement).collect())
    }

    #[track_caller]
    fn check(file: &str, settings: [&str; 3], expected: &[&str]) {
        assert_eq!(kept(file, settings).unwrap(), expected);
    }

    const SUM: &str = "fn sum() { a + 2; }";

    #[test]
    fn a_pattern_matches_any_part_of_the_name() {
        check(
            SUM,
            ["", r"replace \+ with - in sum", ""],
            &["()", "*", "3"],
        );
        check(SUM, [r"^lib.rs:1:14:", r"\*", ""], &["-"]);
    }

    #[test]
    fn further_mutants_go_with_a_body_that_is_named_by_its_function() {
        check(SUM, ["", "replace sum", ""], &["-", "*"]);
        check(SUM, ["replace sum", "", ""], &["()", "3"]);
        check(SUM, ["", r"replace sum with \(\)", ""], &["-", "*", "3"]);
        check(SUM, ["", r"1:12: replace", ""], &["-", "*", "3"]);
    }

    #[test]
    fn a_skipped_call_keeps_its_arguments_but_not_the_body_that_it_is() {
        check("fn f() { a::log::<T>(b + 1) }", ["", "", "log"], &["()"]);
        check("fn f() { b.log(1); 2; }", ["", "", "log"], &["()", "3"]);
    }

    #[test]
    fn an_attribute_holds_for_what_it_stands_on() {
        let attribute = r#"#[cfg_attr(test, mutants::exclude_re("with -"))]"#;
        let none = ["", "", ""];
        check(
            &format!("{attribute} mod m {{ {SUM} }}"),
            none,
            &["()", "*", "3"],
        );
        let file = format!("fn f() {{ a + b; {attribute} g(c + d) }}");
        check(&file, none, &["()", "-", "*", "*"]);
    }

    #[test]
    fn a_faulty_attribute_is_an_error_with_its_line() {
        for argument in ["\"(\"", "word"] {
            let file = format!("\n#[mutants::exclude_re({argument})] {SUM}");
            let error = kept(&file, ["", "", ""]).unwrap_err().to_string();
            assert!(error.starts_with("line 2:"), "{error}");
        }
    }
}
