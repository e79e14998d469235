//! Writes the commands that run one test.

use std::collections::BTreeSet;
use std::path::Path;

use lab_producer::Error;

use crate::graph::effects::{Analysis, LOADS_PROGRAM};
use crate::project::base::RuleBase;
use crate::project::suite::Test;
use crate::syntax::form::Form;
use crate::syntax::reader::SyntaxError;
use crate::syntax::source::{Edit, Source};

/// The file that the engine is started with, from the folder in which it runs.
pub const NAME: &str = "../driver.bat";
/// The functions that start the program or give it input. All must be loaded before the first.
#[rustfmt::skip]
const STARTING: [&str; 8] = [
    "reset", "run", "assert", "assert-string", "str-assert", "load-facts", "focus", "send",
];

/// The commands that run one test.
pub struct Driver {
    /// The file that the engine is started with.
    pub main: Source,
    /// The test's files of commands, with the steps that belong among those.
    pub batches: Vec<Source>,
}

/// A construct or a command in one of a test's files of commands.
struct Step<'a> {
    /// The position of the file.
    batch: usize,
    form: &'a Form,
    /// All that a command calls, directly or not.
    calls: BTreeSet<String>,
}

/// The commands that load the program and the test, reset, give the test's facts and commands, and
/// run. A step that the test takes by itself is left to it. Fails if some of the test would be lost.
pub fn of(base: &RuleBase, analysis: &mut Analysis, test: &Test) -> Result<Driver, Error> {
    if test.scripts.is_empty() && test.facts.is_empty() {
        return of_program_alone(base, analysis);
    }
    let scripts = test.scripts.iter();
    let (mut batches, constructs): (Vec<_>, Vec<_>) = scripts.partition(|file| file.has_commands());
    batches.sort_by_cached_key(|file| !analysis.of_top_level(file).calls.contains(LOADS_PROGRAM));
    let mut steps = Vec::new();
    for (batch, source) in batches.iter().enumerate() {
        for form in &source.forms {
            let calls = analysis.calls_of(source, form);
            steps.push(Step { batch, form, calls });
        }
    }
    let mut lines = Vec::new();
    if !steps.iter().any(|step| step.calls.contains(LOADS_PROGRAM)) {
        check_no_exit(&base.program, test)?;
        lines.extend(base.roots().map(load));
    }
    let mut edits = vec![Vec::new(); batches.len()];
    for (position, command) in missing_steps(base, test, &steps, &constructs)? {
        match steps[..position].last() {
            Some(last) => {
                let edit = Edit::insert(last.form.span.end, format!("\n{command}"));
                edits[last.batch].push(edit);
            }
            None => lines.push(command),
        }
    }
    lines.extend(batches.iter().copied().map(load));
    if !steps.iter().any(|step| step.calls.contains("run")) {
        lines.push("(run)".into());
    }
    let completed = |(batch, edits): (&Source, _)| {
        Source::read(&batch.name, batch.encode(&batch.edited(edits)))
    };
    Ok(Driver {
        main: ending_in_exit(lines)?,
        batches: batches
            .into_iter()
            .zip(edits)
            .map(completed)
            .collect::<Result<_, _>>()?,
    })
}

/// The driver of a test that only types. A program that runs when it is loaded needs no second run.
fn of_program_alone(base: &RuleBase, analysis: &mut Analysis) -> Result<Driver, Error> {
    let effects = base.program.iter().map(|file| analysis.of_top_level(file));
    let calls = BTreeSet::from_iter(effects.flat_map(|effects| effects.calls));
    let mut lines = Vec::from_iter(base.roots().map(load));
    if !calls.contains("run") {
        if !calls.contains("reset") {
            lines.push("(reset)".into());
        }
        lines.push("(run)".into());
    }
    Ok(Driver {
        main: ending_in_exit(lines)?,
        batches: Vec::new(),
    })
}

/// The commands that load a test's `constructs`, reset and load its facts, as far as its own `steps`
/// do not. Each comes with the number of the steps before it.
fn missing_steps(
    base: &RuleBase,
    test: &Test,
    steps: &[Step],
    constructs: &[&Source],
) -> Result<Vec<(usize, String)>, Error> {
    let lost = |command: &str| {
        Error::Unusable(format!(
            "the test {} loads or starts the program in one command, so some of its files would be \
             lost; add {command} where it belongs",
            test.name
        ))
    };
    let loader = steps
        .iter()
        .position(|step| step.calls.contains(LOADS_PROGRAM));
    let start = (loader.unwrap_or(0)..steps.len()).find(|&at| steps[at].starts());
    let last_load = steps[..start.unwrap_or(steps.len())]
        .iter()
        .rposition(Step::loads);
    let mut position = last_load.map_or(0, |at| at + 1);
    let starts_while_loading = start.is_some() && start == loader;

    let mut missing = Vec::new();
    for source in constructs
        .iter()
        .filter(|source| !is_named(base, test, source))
    {
        if starts_while_loading {
            return Err(lost(&load(source)));
        }
        missing.push((position, load(source)));
    }
    let own_start = start.filter(|&at| starts_while_loading || steps[at].calls.contains("reset"));
    match own_start {
        Some(at) => position = at + 1,
        None => missing.push((position, "(reset)".into())),
    }
    for source in test
        .facts
        .iter()
        .filter(|source| !is_named(base, test, source))
    {
        let command = format!("(load-facts {})", quoted(&source.name));
        if own_start.is_some_and(|at| steps[at].calls.contains("run")) {
            return Err(lost(&command));
        }
        missing.push((position, command));
    }
    Ok(missing)
}

impl Step<'_> {
    fn starts(&self) -> bool {
        STARTING.iter().any(|name| self.calls.contains(*name))
    }

    fn loads(&self) -> bool {
        let functions = ["load", "load*", "batch*"];
        self.form.is_construct() || functions.iter().any(|name| self.calls.contains(*name))
    }
}

/// Whether a test's commands, or the program, name one of the test's files, and so load it themselves.
fn is_named(base: &RuleBase, test: &Test, file: &Source) -> bool {
    let name = Path::new(&file.name).file_name();
    let forms = test
        .scripts
        .iter()
        .chain(&base.program)
        .flat_map(|source| &source.forms);
    let mut paths = forms.flat_map(Form::descendants).filter_map(Form::text);
    paths.any(|path| Path::new(&path).file_name() == name)
}

fn check_no_exit(program: &[Source], test: &Test) -> Result<(), Error> {
    for source in program {
        if let Some(exit) = source.commands().find(|command| command.head() == "exit") {
            let message = format!(
                "this ends the engine before the test {} starts; remove it",
                test.name
            );
            return Err(source.error(&SyntaxError::new(exit.line, message)));
        }
    }
    Ok(())
}

/// A driver of these commands. At the end of its input the engine would wait for ever.
pub fn ending_in_exit(lines: Vec<String>) -> Result<Source, Error> {
    Source::read(NAME, format!("{}\n(exit)\n", lines.join("\n")).into())
}

/// The command that loads a file, and prints nothing of its own.
pub fn load(source: &Source) -> String {
    let function = if source.has_commands() {
        "batch*"
    } else {
        "load*"
    };
    format!("({function} {})", quoted(&source.name))
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(test: &str, expected: &str) {
        let base = RuleBase::of("(deffunction go () (reset) (run))", test);
        let driver = of(&base, &mut Analysis::new(&base), &base.tests[0]).unwrap();
        let mut text = driver.main.text.clone();
        for batch in &driver.batches {
            text = text.replace(&load(batch), &format!("[{}]", batch.text.trim()));
        }
        let text = text.replace('\n', " ").replace('"', "");
        assert_eq!(text.trim_end_matches(" (exit) "), expected);
    }

    #[test]
    fn the_driver_takes_the_steps_that_the_test_leaves_out() {
        let check = |test, expected| check(test, &format!("(load* a.clp) {expected}"));
        check("(deffacts f (run))", "(load* t.bat) (reset) (run)");
        check("(assert (reset))", "(reset) [(assert (reset))] (run)");
        check("(run 5)", "(reset) [(run 5)]");
        check("(go)", "[(go)]");
        check("(deffacts f)\n(run)", "[(deffacts f) (reset) (run)]");
        check("(run)\n(reset)", "(reset) [(run) (reset)]");
    }

    #[test]
    fn a_test_that_loads_the_program_is_reset_after_that() {
        let expected = "[(load a.clp) (reset) (assert (a))] (run)";
        check("(load \"a.clp\")\n(assert (a))", expected);
    }

    #[test]
    fn a_test_that_would_never_reach_the_program_is_refused() {
        let error = |program, commands| {
            let mut base = RuleBase::of(program, commands);
            base.tests[0].facts.push(Source::of("t.fct", "(a)"));
            let driver = of(&base, &mut Analysis::new(&base), &base.tests[0]);
            driver.err().unwrap().to_string()
        };
        assert!(error("(run)\n(exit)", "").starts_with("a.clp:2: this ends the engine"));
        assert!(error("", "(progn (reset) (run))").contains("add (load-facts \"t.fct\")"));
    }
}
