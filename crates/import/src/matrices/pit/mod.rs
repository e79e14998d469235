//! PIT's `mutations.xml`.

mod names;
mod xml;

use std::collections::{HashMap, HashSet};

use lab_model::{Mutant, Outcome, Viability};

use super::draft::{Draft, Row};
use super::options::MatrixOptions;
pub use names::test_name;
use xml::Mutation;

const FIRST_KILLS: &str =
    "PIT stopped at each mutant's first kill; run it with fullMutationMatrix=true";

/// Reads the mutants of a report, and the results of its tests.
pub fn read(text: &str, options: &MatrixOptions) -> Result<Draft, String> {
    let mut reading = Reading {
        draft: Draft::new("PIT"),
        known: HashMap::new(),
        order: HashMap::new(),
    };
    xml::each_mutation(text, |mutation| reading.add(mutation))?;
    let Reading {
        mut draft, order, ..
    } = reading;
    if options.is_full == Some(true) && !draft.why_first_kills.is_empty() {
        return Err(format!("--full-matrix is not true of it: {FIRST_KILLS}"));
    }
    // PIT writes its mutants in the order in which its threads finish them.
    draft.rows.sort_by_key(|row| &order[&row.mutant.id]);
    resolve_classes(&mut draft);
    Ok(draft)
}

struct Reading {
    draft: Draft,
    /// The position in the draft of each test, by PIT's name for it.
    known: HashMap<String, u32>,
    /// What sorts the mutants of one line, by their ids: the method, the instruction and the id.
    order: HashMap<String, (String, u32, String)>,
}

impl Reading {
    fn add(&mut self, mutation: &Mutation) -> Result<(), String> {
        let mut row = self.describe(mutation)?;
        if !mutation.has("killingTests") {
            self.draft.has_first_kills(FIRST_KILLS);
        }
        let mut killing = self.tests(names::split(mutation.text("killingTests")));
        let first = Some(mutation.text("killingTest")).filter(|name| !["", "none"].contains(name));
        killing.extend(self.tests(first));
        // Releases before `coveringTests` list the same tests as killing or succeeding.
        let mut covering = self.tests(names::split(mutation.text("coveringTests")));
        covering.extend(self.tests(names::split(mutation.text("succeedingTests"))));
        match mutation.text("status") {
            "KILLED" if killing.is_empty() => row.detected_among(&covering, Outcome::Failed),
            "KILLED" => {
                row.add(&killing, Outcome::Failed);
                // A kill that PIT took from its history was not tried with the other tests. No
                // test runs either if the set-up of their class fails, but that kills with each.
                let has_no_run = mutation.text("numberOfTestsRun") == "0";
                if has_no_run && !self.has_class_of(&killing, &covering) {
                    row.mutant.viability = Viability::Killed;
                } else {
                    row.add(&covering, Outcome::Passed);
                }
            }
            "SURVIVED" => row.survived(&covering),
            "NO_COVERAGE" => {}
            "TIMED_OUT" => row.detected_among(&covering, Outcome::Timeout),
            "MEMORY_ERROR" => row.detected_among(&covering, Outcome::Memory),
            "RUN_ERROR" => row.detected_among(&covering, Outcome::Crashed),
            "NON_VIABLE" => row.mutant.viability = Viability::Unviable,
            "EQUIVALENT" => row.unmeasured("PIT takes them for equivalent"),
            "NOT_STARTED" | "STARTED" => row.unmeasured("PIT did not run them to the end"),
            other => {
                return Err(format!(
                    "`{other}` is no status of PIT's; give the file as PIT wrote it"
                ));
            }
        }
        self.draft.push(row)
    }

    /// Whether one of `names` is the class of one of the `tests`.
    fn has_class_of(&self, names: &[u32], tests: &[u32]) -> bool {
        let name = |test: &u32| self.draft.tests[*test as usize].as_str();
        let is_in = |class: &str, test: &str| {
            test.strip_prefix(class)
                .is_some_and(|rest| rest.starts_with(['#', '$']))
        };
        let mut classes = names.iter().map(name);
        classes.any(|class| tests.iter().any(|test| is_in(class, name(test))))
    }

    /// Describes a mutant as lab's Java producer does, with the same id, so that the two compare.
    fn describe(&mut self, mutation: &Mutation) -> Result<Row, String> {
        let required = |name| match mutation.text(name) {
            "" => Err(format!(
                "a mutation has no <{name}>; give the file as PIT wrote it"
            )),
            text => Ok(text),
        };
        let (class, mutator) = (required("mutatedClass")?, required("mutator")?);
        let (name, index) = (mutation.text("mutatedMethod"), mutation.text("index"));
        let method = format!("{name}{}", mutation.text("methodDescription"));
        let hash = blake3::hash(format!("{class} {method} {index} {mutator}").as_bytes());
        let mut row = Row::new(&hash.to_hex()[..12]);
        let line = required("lineNumber")?;
        let line: i32 = line
            .parse()
            .map_err(|_| format!("`{line}` is no line number; give the file as PIT wrote it"))?;
        let (package, simple_class) = class.rsplit_once('.').unwrap_or(("", class));
        let file = format!("{}/{}", package.replace('.', "/"), required("sourceFile")?);
        let operator = mutator.rsplit('.').next().unwrap_or(mutator);
        let mutant = &mut row.mutant;
        mutant.file = file.trim_start_matches('/').into();
        mutant.line = line.try_into().unwrap_or(Mutant::NO_LINE);
        mutant.function = format!("{simple_class}.{name}");
        mutant.operator = operator.trim_end_matches("Mutator").into();
        mutant.replacement = mutation.text("description").into();
        let order = (method, index.parse().unwrap_or(0), mutant.id.clone());
        self.order.insert(mutant.id.clone(), order);
        Ok(row)
    }

    fn tests<'a>(&mut self, names: impl IntoIterator<Item = &'a str>) -> Vec<u32> {
        let test = |name: &str| {
            if let Some(&test) = self.known.get(name) {
                return test;
            }
            let test = self.draft.test(&test_name(name));
            self.known.insert(name.into(), test);
            test
        };
        names.into_iter().map(test).collect()
    }
}

/// Gives the result of a test class to its tests. PIT names the class when its set-up, such as a
/// `@BeforeAll` method, reaches a mutant or fails on it. Each of the tests runs that set-up.
fn resolve_classes(draft: &mut Draft) {
    let tests = std::mem::take(&mut draft.tests);
    let classes: HashSet<&str> = tests
        .iter()
        .filter_map(|name| Some(name.split_once('#')?.0))
        .collect();
    let mut stands_for = vec![Vec::new(); tests.len()];
    for (position, name) in tests.iter().enumerate() {
        if classes.contains(name.as_str()) {
            continue;
        }
        let test = draft.test(name);
        stands_for[position].push(test);
        let class = name.split_once('#').map_or("", |(class, _)| class);
        let outer = class.match_indices('$').map(|(end, _)| &class[..end]);
        for class in outer.chain([class]).filter(|class| classes.contains(class)) {
            if let Some(position) = tests.get_index_of(class) {
                stands_for[position].push(test);
            }
        }
    }
    for row in &mut draft.rows {
        for (test, outcome) in std::mem::take(&mut row.cells) {
            row.add(&stands_for[test as usize], outcome);
        }
    }
}
