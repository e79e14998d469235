//! Has the compiler judge each doubtful mutant in a function of its own, called a *trial*.
//!
//! Within one function an error of types hides all ambiguities and all errors of borrowing and of
//! `const`, and an ambiguity hides the next. Functions hide nothing from each other. A trial has the
//! signature of the function and its mutated body, so it is the plain edit under another name.
//! A build with trials always fails, and they are then taken out.

use std::collections::BTreeMap;

use lab_syntax::{Edits, Function, Markers, ObservationPoints, Origin, Text};
use lab_syntax::{contains, on_one_line, words};

use super::embedding::Tag;
use crate::mutant::{Form, Mutant, padded};
use crate::operator::Operator;

const DEFAULT: &str = "Default::default()";
/// A body that never compiles. Its error shows that the compiler has seen a function's trials.
const FAILING_BODY: &str = "let () = 0_u8; loop {}";
/// The sum of [`Trials::doubt`] from which a package is expected not to compile at once.
pub(super) const EXPECTED_TO_FAIL: usize = 3;
/// The errors that a type lacks `Default` or may lack it, and that a `const fn` cannot call it.
const NO_DEFAULT: [&str; 5] = ["E0277", "E0283", "E0284", "E0015", "E0658"];
/// Errors of names, types and ownership, which no attribute of the function could have prevented.
const OF_THE_EDIT: [&str; 18] = [
    "E0015", "E0061", "E0277", "E0282", "E0283", "E0284", "E0308", "E0381", "E0382", "E0384",
    "E0423", "E0425", "E0433", "E0515", "E0599", "E0658", "E0716", "E0790",
];

/// The trials of one function.
#[derive(Clone)]
pub(super) struct Trials {
    /// The body of each trial, on one line.
    bodies: Vec<String>,
    /// For each mutant on trial, by its number in the function, the position of its body.
    positions: BTreeMap<usize, usize>,
    /// The function's signature before and after its name.
    signature: [String; 2],
    /// How strongly the trials suggest that some mutant does not compile.
    pub doubt: usize,
}

impl Trials {
    /// The trials for these numbered mutants of a function. `None` if none is doubtful, or if no
    /// other function can stand beside it. `text` is that of the function's file.
    pub fn of<'a>(
        (function, points): (&Function, &ObservationPoints),
        text: &str,
        mutants: impl Iterator<Item = (usize, &'a Mutant)>,
    ) -> Option<Self> {
        let mut trials = Self {
            signature: split_signature(function, text).filter(|_| may_have_trials(function))?,
            bodies: Vec::new(),
            positions: BTreeMap::new(),
            doubt: 0,
        };
        // A second impl would clash with the first.
        let may_repeat_body = words(&text[function.inside.clone()]).all(|word| word != "impl");
        for (number, mutant) in mutants {
            let (mut inputs, value) = (points.inputs.iter(), mutant.replacement.as_str());
            let body = match mutant.operator {
                Operator::Body if !is_doubtful(value) => continue,
                Operator::Body => value.into(),
                // In the input of a macro, `return` may leave a closure.
                _ if inputs.any(|input| contains(&input.span, &mutant.span)) => continue,
                _ if returns_default(mutant) => value.into(),
                _ if may_repeat_body && (mutant.form == Form::Body || goes_round(mutant)) => {
                    edited(function, text, mutant)
                }
                _ => continue,
            };
            let Some(body) = on_one_line(&body) else {
                continue;
            };
            let known = trials.bodies.iter().position(|other| *other == body);
            trials
                .positions
                .insert(number, known.unwrap_or(trials.bodies.len()));
            if known.is_none() {
                trials.bodies.push(body);
            }
            trials.doubt = trials.doubt.max(doubt_of(function, value));
        }
        Some(trials).filter(|trials| !trials.bodies.is_empty())
    }

    /// Whether the mutant with this number is on trial.
    pub fn holds(&self, number: usize) -> bool {
        self.positions.contains_key(&number)
    }

    /// Whether an error with this code, in the trial at this position, shows that the mutant with
    /// this number does not compile.
    pub fn convict(&self, (number, mutant): (usize, &Mutant), position: usize, code: &str) -> bool {
        let codes: &[&str] = if returns_default(mutant) {
            &NO_DEFAULT
        } else {
            &OF_THE_EDIT
        };
        self.positions.get(&number) == Some(&position) && codes.contains(&code)
    }

    /// Writes the trials after their function, which has the position `index` in its file, and this
    /// `number` among all functions. A body that calls a macro starts with the definitions `macros`.
    pub fn insert(
        &self,
        edits: &mut Edits<Tag>,
        function: &Function,
        (index, number): (usize, usize),
        macros: &str,
    ) {
        let (cfg, [before, after]) = (Markers::cfg(&function.cfg), &self.signature);
        let mut text = Text::from("");
        // In the impl of a trait, any other method is an error already.
        let count = self.bodies.len() + usize::from(function.implements.is_none());
        for position in 0..count {
            text = text.and(format!(
                " {cfg}{before} __lab_trial_{number}_{position} {after} {{ "
            ));
            let Some(body) = self.bodies.get(position) else {
                text = text.and(FAILING_BODY).and(" }");
                break;
            };
            if body.contains('!') {
                text = text.and(macros);
            }
            let tag = Tag::Trial(index, Some(position));
            text = text.and(Text::tagged(body.as_str(), tag)).and(" }");
        }
        edits.insert(
            function.span.end,
            Text::tagged(text, Tag::Trial(index, None)),
        );
    }
}

fn may_have_trials(function: &Function) -> bool {
    // If only the tests failed, or only the library, the other would be compiled in vain.
    let is_conditional = function
        .cfg
        .iter()
        .any(|predicate| function.is_in_macro || predicate.contains("test"));
    function.origin == Origin::Function
        && !function.has_unknown_attribute
        && !function.is_given_to_macro()
        && !function.hides_type()
        && !is_conditional
}

/// The text of a function's signature before and after its name, each on one line.
fn split_signature(function: &Function, text: &str) -> Option<[String; 2]> {
    let name = function.span_of(&function.signature.ident);
    let before = on_one_line(text.get(function.span.start..name.start)?)?;
    let after = on_one_line(text.get(name.end..function.span_of(&function.body).start)?)?;
    (before.ends_with("fn") && after.starts_with(['(', '<'])).then_some([before, after])
}

/// The body of a function with the mutant's edit in it.
fn edited(
    function: &Function,
    text: &str,
    Mutant {
        span, replacement, ..
    }: &Mutant,
) -> String {
    let (before, after) = (
        &text[function.inside.start..span.start],
        &text[span.end..function.inside.end],
    );
    format!("{before}{}{after}", padded(text, span, replacement))
}

/// Whether a value for a whole body names something that its type, or its crate, may lack.
fn is_doubtful(value: &str) -> bool {
    ["::", "vec!", ".into()"]
        .iter()
        .any(|part| value.contains(part))
}

/// Whether a mutant has a loop go on where it ended, and so may use a value that has been moved.
fn goes_round(mutant: &Mutant) -> bool {
    mutant.operator == Operator::LoopExit && mutant.replacement == "continue"
}

/// Whether a mutant returns a value that needs nothing of the code around it, and in place of one
/// that the code does not need.
fn returns_default(mutant: &Mutant) -> bool {
    mutant.operator == Operator::ReturnValue
        && mutant.form != Form::Body
        && [DEFAULT, "Ok(Default::default())"].contains(&mutant.replacement.as_str())
}

/// How strongly a mutant's replacement suggests that some mutant of the function does not compile.
fn doubt_of(function: &Function, replacement: &str) -> usize {
    let wants_default = replacement.contains(DEFAULT);
    // A type that is not known gets both `new()` and `new(…)` beside `from(…)`.
    if replacement.contains("::from(") || wants_default && function.signature.constness.is_some() {
        return EXPECTED_TO_FAIL;
    }
    wants_default.into()
}
