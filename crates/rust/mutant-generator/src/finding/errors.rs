//! Mutants that return one of the user's error values in place of a function's body.

use lab_syntax::{Function, Span};

use super::values;
use crate::mutant::{Form, Mutant};
use crate::operator::{CARGO, NEITHER, Operator, Presets};

/// The most bodies with an error for one function. A tuple of results has too many combinations.
const MAX_BODIES: usize = 256;

/// Adds to the `found` mutants of a function one for each way to return one of the `errors`.
/// `text` is that of the function's file.
pub(super) fn add(
    found: &mut Vec<(Mutant, Presets)>,
    function: &Function,
    text: &str,
    errors: &[String],
) {
    if errors.is_empty() || function.body.stmts.is_empty() {
        return;
    }
    let is_body = |(mutant, _): &&(Mutant, Presets)| mutant.operator == Operator::Body;
    let (span, presets) = match found.iter().find(is_body) {
        Some((body, presets)) if presets.contains(&CARGO[0]) => (body.span.clone(), CARGO),
        Some((body, _)) => (body.span.clone(), NEITHER),
        // The body is the only value of its type, as in `Ok(())`.
        None => (function.span_of(&function.body.stmts.first()), CARGO),
    };
    for replacement in with_errors(values::bodies(&function.signature.output), errors) {
        if text[span.clone()] != replacement {
            let mutant = Mutant {
                id: String::new(),
                operator: Operator::Body,
                span: span.clone(),
                form: Form::Body,
                skipped: None,
                sql: None,
                replacement,
            };
            found.push((mutant, presets));
        }
    }
    found.sort_by_key(|(mutant, _)| (mutant.span.start, mutant.span.end));
}

/// The values that arise from these when one or more `Ok(…)` in them become an error.
fn with_errors(mut values: Vec<String>, errors: &[String]) -> Vec<String> {
    let (given, mut next) = (values.len(), 0);
    while next < values.len() && values.len() < given + MAX_BODIES {
        for success in successes(&values[next]) {
            for error in errors {
                let mut value = values[next].clone();
                value.replace_range(success.clone(), &format!("Err({error})"));
                if !values.contains(&value) {
                    values.push(value);
                }
            }
        }
        next += 1;
    }
    values.split_off(given)
}

/// The span of each `Ok(…)` in a value.
fn successes(value: &str) -> Vec<Span> {
    let closed = |(start, _)| {
        let mut depth = 0;
        let length = value[start..].find(|sign| {
            depth += i32::from(sign == '(') - i32::from(sign == ')');
            sign == ')' && depth == 0
        })?;
        Some(start..start + length + 1)
    };
    value.match_indices("Ok(").filter_map(closed).collect()
}

#[cfg(test)]
mod tests {
    #[track_caller]
    fn check(values: &[&str], expected: &[&str]) {
        let values = values.iter().map(ToString::to_string).collect();
        assert_eq!(super::with_errors(values, &["e()".into()]), expected);
    }

    #[test]
    fn each_result_within_a_value_may_be_an_error() {
        check(&["Ok(0)", "Ok(1)"], &["Err(e())"]);
        check(&["None", "Some(Ok(()))"], &["Some(Err(e()))"]);
        check(&["Ok(Ok(0))"], &["Err(e())", "Ok(Err(e()))"]);
        check(&["true"], &[]);
    }
}
