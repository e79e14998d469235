//! Tells which function of the subject a statement belongs to.

use std::collections::HashMap;

use lab_runtime::sql::tokens::tokenize;

use super::literals::{Literal, fingerprint};
use super::trace::{Statement, Trace};

/// What the source of a subject says about its SQL.
#[derive(Default)]
pub struct Code {
    /// The measured functions that are compiled.
    pub functions: Vec<Function>,
    /// The strings that belong to no such function, as those of tests do.
    pub other_strings: Vec<String>,
}

/// A function of the subject.
pub struct Function {
    /// The number by which the runtime reports that the function is running.
    pub slot: u32,
    /// The function's path within its file.
    pub name: String,
    /// The file, as reports show it.
    pub file: String,
    /// The line on which the function starts.
    pub line: u32,
    /// The strings in the function and in the constants that it names, each with a line of the function.
    pub strings: Vec<(u32, String)>,
}

/// What is known of one test.
pub struct TracedTest<'a> {
    /// What the test did with its databases.
    pub trace: &'a Trace,
    /// The positions in [`Code::functions`] of the functions that it entered.
    pub entered: Vec<usize>,
}

/// The function to which a statement belongs.
#[derive(Clone, Copy)]
pub(super) struct Owner {
    /// A position in [`Code::functions`].
    pub function: usize,
    /// The line of the statement's literal, or else that of the function.
    pub line: u32,
    /// Whether another function fits as well.
    pub is_doubtful: bool,
}

/// The statements in the literals of a subject, by their function.
pub(super) struct Owners<'a> {
    pub code: &'a Code,
    pub literals: Vec<Vec<Literal>>,
    other_literals: Vec<Literal>,
    by_slot: HashMap<u32, usize>,
}

impl<'a> Owners<'a> {
    pub fn new(code: &'a Code) -> Self {
        let of_function = |function: &Function| {
            let strings = function.strings.iter();
            strings
                .flat_map(|(line, text)| Literal::all_in(*line, text))
                .collect()
        };
        let others = code.other_strings.iter();
        let slots = code.functions.iter().map(|function| function.slot);
        Self {
            literals: code.functions.iter().map(of_function).collect(),
            other_literals: others.flat_map(|text| Literal::all_in(0, text)).collect(),
            by_slot: slots.zip(0..).collect(),
            code,
        }
    }

    /// The owner of a statement that ran in a test. `None` if it is the test's own.
    pub fn of(&self, statement: &Statement, test: &TracedTest) -> Option<Owner> {
        let text = fingerprint(&tokenize(&statement.text));
        let functions = |slots: &[u32]| {
            Vec::from_iter(
                slots
                    .iter()
                    .filter_map(|slot| self.by_slot.get(slot).copied()),
            )
        };
        let (callers, tasks) = (functions(&statement.callers), functions(&statement.tasks));
        let holders = |among: &[usize], fits: fn(&Literal, &str) -> bool| {
            let holder = |function: &usize| {
                let literal = self.literals[*function]
                    .iter()
                    .find(|literal| fits(literal, &text))?;
                Some((*function, literal.line))
            };
            Vec::from_iter(among.iter().filter_map(holder))
        };
        let anywhere = |among: &[usize]| {
            Vec::from_iter(among.iter().map(|at| (*at, self.code.functions[*at].line)))
        };
        let innermost = |mut found: Vec<(usize, u32)>| {
            found.truncate(1);
            found
        };
        let is_elsewhere =
            |literal: &Literal| (callers.is_empty() || literal.is_specific()) && literal.is(&text);
        let of_test = self.other_literals.iter().any(is_elsewhere);
        let unless_of_test = |found| if of_test { Vec::new() } else { found };
        let candidates = [
            innermost(holders(&callers, |literal, text| {
                literal.is_whole() && literal.is(text)
            })),
            // A helper may put its caller's query into a template of its own.
            innermost(holders(&callers, Literal::lies_in)),
            innermost(holders(&callers, Literal::is)),
            holders(&tasks, Literal::is),
            innermost(holders(&callers, Literal::begins)),
            unless_of_test(innermost(holders(&callers, Literal::resembles))),
            unless_of_test(innermost(anywhere(&callers))),
            // A function may return a statement, a stream or a future, which runs once it has ended.
            unless_of_test(holders(&tasks, Literal::begins)),
            unless_of_test(holders(&test.entered, Literal::is)),
            unless_of_test(anywhere(&tasks)),
        ];
        let best = candidates.iter().find(|found| !found.is_empty())?;
        Some(Owner {
            function: best[0].0,
            line: best[0].1,
            is_doubtful: best.len() > 1,
        })
    }
}
