//! Names the mutants of one file as cargo-mutants does.

use lab_syntax::{NamedFunction, Outline, Source, Span, respace};

use crate::operator::Operator;

/// Names the mutants of one file. A mutant that cargo-mutants would not make gets a name of the
/// same form, such as `src/lib.rs:4:9: replace 1 with 0 in half`.
pub struct MutantNames<'a> {
    path: String,
    source: &'a Source,
    pub(super) outline: Outline,
}

/// A mutant as cargo-mutants describes it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MutantName {
    /// The whole name, such as `src/lib.rs:3:5: replace half -> u32 with 0`.
    pub name: String,
    /// The name without the file, line and column.
    pub change: String,
    /// The kind of edit, such as `FnValue`. Where cargo-mutants has no such kind, it is the name
    /// of our operator in the same style, such as `RemovedCall`.
    pub genre: String,
    /// The replacement, spaced as in the name.
    pub replacement: String,
    /// The function around the mutant. The initialiser of a constant has none.
    pub function: Option<FunctionName>,
}

/// A function as cargo-mutants describes it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FunctionName {
    /// The function's path within the file, such as `<impl Display for Ratio>::fmt`.
    pub name: String,
    /// The return type with its arrow, or nothing.
    pub return_type: String,
    /// The line and the column at which the function starts, with its attributes.
    pub start: (u32, u32),
    /// The line and the column just after the function.
    pub end: (u32, u32),
}

impl<'a> MutantNames<'a> {
    /// Prepares to name the mutants of a file. `path` starts each name, and cargo-mutants gives it
    /// from the workspace's root.
    pub fn new(path: &str, source: &'a Source) -> Self {
        Self {
            path: path.into(),
            source,
            outline: Outline::of(source),
        }
    }

    /// Names measured mutants of the file with this `text`, in their order. `None` if they were
    /// not made from that text.
    pub fn of_measured(
        path: &str,
        text: &str,
        mutants: &[lab_model::Mutant],
    ) -> Option<Vec<MutantName>> {
        let source = Source::parse(text.into()).ok()?;
        let names = MutantNames::new(path, &source);
        let name = |mutant: &lab_model::Mutant| {
            let (operator, span) = (mutant.operator.parse().ok()?, mutant.span_in(text)?);
            Some(names.name(operator, &span, &mutant.replacement))
        };
        mutants.iter().map(name).collect()
    }

    /// Names the mutant by which `operator` puts `replacement` in the place of `span`.
    pub fn name(&self, operator: Operator, span: &Span, replacement: &str) -> MutantName {
        let function = self.outline.function_around(span);
        let original = join_lines(&self.source.text[span.clone()]);
        let replacement = match operator {
            Operator::Body => respace(replacement).unwrap_or_else(|| join_lines(replacement)),
            _ => join_lines(replacement),
        };
        let part = self.outline.deletions.get(&span.start);
        let change = if let (Operator::Body, Some(function)) = (operator, function) {
            format!("{}{replacement}", body_change(function))
        } else {
            let edit = match (operator, part) {
                (Operator::Guard, _) => {
                    format!("replace match guard {original} with {replacement}")
                }
                (Operator::ArmDeletion | Operator::FieldDeletion, Some(part)) => {
                    format!("delete {}", join_lines(part))
                }
                _ if replacement.is_empty() => format!("delete {original}"),
                _ => format!("replace {original} with {replacement}"),
            };
            match function {
                Some(function) => format!("{edit} in {}", function.name),
                None => edit,
            }
        };
        MutantName {
            name: self.located(span.start, &change),
            genre: genre(operator),
            function: function.map(|function| FunctionName {
                name: function.name.clone(),
                return_type: function.return_type.clone(),
                start: self.position(function.span.start),
                end: self.position(function.span.end),
            }),
            change,
            replacement,
        }
    }

    /// Puts the file, line and column of an offset before the description of a change.
    pub(super) fn located(&self, offset: usize, change: &str) -> String {
        let (line, column) = self.position(offset);
        format!("{}:{line}:{column}: {change}", self.path)
    }

    fn position(&self, offset: usize) -> (u32, u32) {
        (self.source.line(offset), self.source.column(offset))
    }
}

/// Describes the replacement of a function's body, up to the new value.
pub(super) fn body_change(function: &NamedFunction) -> String {
    let space = if function.return_type.is_empty() {
        ""
    } else {
        " "
    };
    format!(
        "replace {}{space}{} with ",
        function.name, function.return_type
    )
}

fn genre(operator: Operator) -> String {
    use Operator::{Arithmetic, Bitwise, Boundary, Comparison, CompoundAssignment};
    match operator {
        Operator::Body => "FnValue".into(),
        Arithmetic | Bitwise | Boundary | Comparison | CompoundAssignment => {
            "BinaryOperator".into()
        }
        Operator::Logical | Operator::NegatedConditional => "BinaryOperator".into(),
        Operator::RemovedNegation => "UnaryOperator".into(),
        Operator::ArmDeletion => "MatchArm".into(),
        Operator::Guard => "MatchArmGuard".into(),
        Operator::FieldDeletion => "StructField".into(),
        _ => format!("{operator:?}"),
    }
}

/// Puts code on one line, with one space for each line break and the indentation after it.
fn join_lines(code: &str) -> String {
    let mut lines = code.lines();
    let mut joined = lines.next().unwrap_or_default().to_owned();
    for line in lines {
        if !joined.ends_with(' ') {
            joined.push(' ');
        }
        joined += line.trim_start_matches([' ', '\t']);
    }
    joined
}

#[cfg(test)]
mod tests {
    use lab_model::OperatorSet;
    use lab_syntax::ObservationPoints;

    use super::*;
    use crate::finding::mutator::Mutator;

    #[track_caller]
    fn check(file: &str, operators: OperatorSet, expected: &[&str]) {
        let source = Source::parse(file.into()).unwrap();
        let mutator = Mutator::new("lib.rs", &source, &[], operators).unwrap();
        let names = MutantNames::new("lib.rs", &source);
        let mut found = Vec::new();
        for function in &source.functions {
            let points = ObservationPoints::of(function, &source, 2024, &[]);
            for mutant in mutator.mutants(function, &points) {
                let named = names.name(mutant.operator, &mutant.span, &mutant.replacement);
                found.push(named.name);
            }
        }
        assert_eq!(found, expected);
    }

    #[test]
    fn a_method_is_named_with_its_modules_and_its_impl() {
        check(
            "\u{feff}mod r#m { impl fmt::Display for X<'_> {\r\n\
             fn fmt() -> fmt::Result { !a }\r\n} }",
            OperatorSet::CargoMutants,
            &[
                "lib.rs:2:27: delete ! in m::<impl fmt::Display for X<'_>>::fmt",
                "lib.rs:2:27: replace m::<impl fmt::Display for X<'_>>::fmt -> fmt::Result \
                 with Ok(Default::default())",
            ],
        );
    }

    #[test]
    fn arms_guards_and_fields_are_named_by_what_they_hold() {
        check(
            "fn f() -> ! { match a { A|B => S { x, ..y }, C if c\n    .d => e, _ => g } }",
            OperatorSet::CargoMutants,
            &[
                "lib.rs:1:25: delete match arm A | B in f",
                "lib.rs:1:36: delete field x from struct S expression in f",
                "lib.rs:1:51: replace match guard c .d with true in f",
                "lib.rs:1:51: replace match guard c .d with false in f",
            ],
        );
    }

    #[test]
    fn our_further_mutants_get_names_of_the_same_form() {
        check(
            "macro_rules! m { () => { fn f() { g(1); } } }",
            OperatorSet::Pit,
            &[
                "lib.rs:1:35: replace g(1) with () in m!::f",
                "lib.rs:1:37: replace 1 with 0 in m!::f",
            ],
        );
    }
}
