//! Writes the commands that run one test.

use std::collections::BTreeSet;

use lab_producer::Error;

use crate::graph::effects::Analysis;
use crate::project::base::RuleBase;
use crate::project::suite::Test;
use crate::syntax::reader::SyntaxError;
use crate::syntax::source::Source;

/// The file that the engine is started with, from the folder in which it runs.
pub const NAME: &str = "../driver.bat";

/// The commands that load the program and the test, reset, give the test's facts and commands, and
/// run. A step that the test takes by itself is left to it. Fails if some of the test would be lost.
pub fn of(base: &RuleBase, analysis: &mut Analysis, test: &Test) -> Result<Source, Error> {
    let loads_program = test.scripts.iter().any(|script| base.is_loader(script));
    let is_only_input = test.scripts.is_empty() && test.facts.is_empty();
    if !is_only_input && !loads_program {
        check_no_exit(&base.program, test)?;
    }
    // A program that runs when it is loaded needs no second run, unless the test adds something.
    let steering = if is_only_input {
        &base.program
    } else {
        &test.scripts
    };
    let effects = steering.iter().map(|file| analysis.of_top_level(file));
    let calls = BTreeSet::from_iter(effects.flat_map(|effects| effects.calls));
    let runs = calls.contains("run");
    let starts_itself = calls.contains("reset") || runs && (loads_program || is_only_input);

    let scripts = test.scripts.iter();
    let (mut batches, constructs): (Vec<_>, Vec<_>) = scripts.partition(|file| file.has_commands());
    let mut lines = Vec::new();
    if loads_program {
        lines.extend(batches.drain(..).map(load));
    } else {
        lines.extend(base.program.iter().map(load));
    }
    lines.extend(constructs.into_iter().map(load));
    if !starts_itself {
        lines.push("(reset)".into());
    }
    for facts in test.facts.iter().filter(|_| !calls.contains("load-facts")) {
        let command = format!("(load-facts {})", quoted(&facts.name));
        if starts_itself {
            return Err(Error::Unusable(format!(
                "the test {} starts the program by itself, so its facts would be lost; add \
                 {command} to its commands",
                test.name
            )));
        }
        lines.push(command);
    }
    lines.extend(batches.into_iter().map(load));
    if !runs {
        lines.push("(run)".into());
    }
    ending_in_exit(lines)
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
        assert_eq!(driver.text.replace('\n', " ").replace('"', ""), expected);
    }

    #[test]
    fn the_driver_takes_the_steps_that_the_test_leaves_out() {
        let all = "(load* a.clp) (load* t.bat) (reset) (run) (exit) ";
        check("(deffacts f (run))", all);
        let around = "(load* a.clp) (reset) (batch* t.bat) (run) (exit) ";
        check("(assert (reset))", around);
        check("(run 5)", "(load* a.clp) (reset) (batch* t.bat) (exit) ");
        check("(go)", "(load* a.clp) (batch* t.bat) (exit) ");
        check("(load \"a.clp\")\n(run)", "(batch* t.bat) (exit) ");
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
        assert!(error("", "(reset)").contains("add (load-facts \"t.fct\")"));
    }
}
