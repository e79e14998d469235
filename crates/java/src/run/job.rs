//! The request that a worker JVM gets for one run of one test, and its answer.

use std::path::Path;
use std::time::Duration;

use lab_model::Outcome;
use lab_process::Refusal;
use lab_producer::isolation::TimeLimit;

use super::jvm::Answer;
use super::listing::TestCase;
use super::table::Row;

/// A request to run one test once, on a mutant or on the unchanged code.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub test: &'a TestCase,
    /// The name of the mutated class and its class file, or `None` for the unchanged code.
    pub mutant: Option<(&'a str, &'a Path)>,
    /// How many loop iterations the test run may take. With `None`, they are not counted.
    pub step_budget: Option<u64>,
    pub limit: TimeLimit,
    /// The longer time limit for a test run in a new JVM, which must still load JUnit.
    pub limit_in_new_jvm: Option<TimeLimit>,
}

/// The result of running one test once.
pub struct JobResult {
    /// How the test ended. It is `Unmeasured` if the sandbox denied a mutant's run something, and
    /// `Passed` if the test was skipped.
    pub outcome: Outcome,
    /// Whether JUnit skipped the test, as for an assumption that does not hold.
    pub is_ignored: bool,
    /// The action that the sandbox denied to the test on a mutant, and cannot allow.
    pub refusal: Option<Refusal>,
    /// How many loop iterations the test run took.
    pub steps: u64,
    pub time: Duration,
    /// Whether the test run left its JVM unfit to run another test.
    pub has_ended_jvm: bool,
    /// The class of the exception with which the test failed.
    pub exception: String,
    /// The exception with its message. Only a JVM in `Mode::Lines` reports it.
    pub message: String,
    /// The lines that the test reached, separated by spaces. Each is `class:line` if the test
    /// passed the start of the line, and `class~line` if it entered the line in the middle.
    pub reached: String,
    /// The lines and program states that the tracer recorded during the test, in `Mode::States`.
    pub trace: Vec<Row>,
    pub found_disk_full: bool,
    /// Whether the test loaded a class that can read environment variables.
    pub may_read_variables: bool,
}

impl<'a> Job<'a> {
    /// A request to run the test on the unchanged code, without counting loop iterations.
    pub fn new(test: &'a TestCase, limit: TimeLimit) -> Self {
        Self {
            test,
            mutant: None,
            step_budget: None,
            limit,
            limit_in_new_jvm: None,
        }
    }

    /// The job as the line of text that `Job.java` reads.
    pub fn to_line(self) -> String {
        let (class, file) = self.mutant.unwrap_or(("", Path::new("")));
        let budget = self.step_budget.map(|steps| steps.to_string());
        let (file, budget) = (file.to_string_lossy(), budget.unwrap_or_default());
        let (test, framework) = (self.test, &self.test.framework);
        [&test.method, &test.root, framework, class, &file, &budget].join("\t")
    }
}

impl JobResult {
    /// Parses a JVM's answer into a test's result. `Alone.java` sends only the first two fields.
    pub fn parse(answer: Answer) -> Self {
        let row = answer.unwrap_or_else(|outcome| vec![outcome.name().into()]);
        let cell = |index: usize| row.get(index).cloned().unwrap_or_default();
        Self {
            outcome: match cell(0).as_str() {
                "ignored" => Outcome::Passed,
                name => name.parse().unwrap_or(Outcome::Failed),
            },
            is_ignored: cell(0) == "ignored",
            found_disk_full: cell(0) == "no-space",
            exception: cell(1),
            message: cell(2),
            steps: cell(3).parse().unwrap_or(0),
            time: Duration::from_millis(cell(4).parse().unwrap_or(0)),
            reached: cell(5),
            may_read_variables: cell(6) == "true",
            has_ended_jvm: cell(7) != "true",
            refusal: None,
            trace: Vec::new(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Checks the outcome, the steps and whether the JVM has ended. Commas separate the cells.
    #[track_caller]
    fn check(answer: Result<&str, Outcome>, expected: (Outcome, u64, bool)) {
        let result = JobResult::parse(answer.map(|row| row.split(',').map(Into::into).collect()));
        let found = (result.outcome, result.steps, result.has_ended_jvm);
        assert_eq!(found, expected);
    }

    #[test]
    fn only_a_whole_answer_keeps_the_jvm() {
        check(
            Ok("passed,,,7,2,A:1,false,true"),
            (Outcome::Passed, 7, false),
        );
        check(Ok("ignored,"), (Outcome::Passed, 0, true));
        check(Ok("no-space,IOException"), (Outcome::Failed, 0, true));
        check(Err(Outcome::Timeout), (Outcome::Timeout, 0, true));
    }
}
