//! Writes the commands that run one test.

use std::collections::BTreeSet;

use lab_producer::Error;

use crate::graph::effects::Analysis;
use crate::project::base::RuleBase;
use crate::project::suite::Test;
use crate::syntax::actions;
use crate::syntax::source::Source;

/// The file that the engine is started with, from the folder in which it runs.
pub const NAME: &str = "../driver.bat";

/// The commands that load the program and the test, reset, give the test's facts and commands, and
/// run. A step that the test takes by itself is left to it.
pub fn of(base: &RuleBase, analysis: &mut Analysis, test: &Test) -> Result<Source, Error> {
    let mut scripts = Vec::from_iter(&test.scripts);
    // A program that runs when it is loaded needs no second run, unless the test adds something.
    if scripts.is_empty() && test.facts.is_empty() {
        scripts.extend(&base.program);
    }
    let effects = scripts.iter().map(|script| analysis.of_top_level(script));
    let calls = BTreeSet::from_iter(effects.flat_map(|effects| effects.calls));
    let commands = test.scripts.iter().flat_map(Source::commands);
    let mut own_actions = commands.flat_map(actions::of_top_level);
    let loads_program = own_actions.any(|action| base.loads_program(action));
    let runs = calls.contains("run");
    let is_started = runs && (loads_program || test.scripts.is_empty());

    let scripts = test.scripts.iter();
    let (mut batches, constructs): (Vec<_>, Vec<_>) = scripts.partition(|file| file.has_commands());
    let mut lines = Vec::new();
    if loads_program {
        lines.extend(batches.drain(..).map(load));
    } else {
        lines.extend(base.program.iter().map(load));
    }
    lines.extend(constructs.into_iter().map(load));
    let resets = calls.contains("reset") && (runs || !test.scripts.is_empty());
    if !resets && !is_started {
        lines.push("(reset)".into());
    }
    for facts in &test.facts {
        lines.push(format!("(load-facts {})", quoted(&facts.name)));
    }
    lines.extend(batches.into_iter().map(load));
    if !runs {
        lines.push("(run)".into());
    }
    ending_in_exit(lines)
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
}
