//! The lines that each test of an imported kill matrix runs, from LCOV.

mod matching;
mod tracefile;

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use lab_model::TestStates;
use lab_model::text::abridged;
use lab_model::{Coverage, KillMatrix, Line, LineId, Omission, Omitted, Paf, Reads, States};
use lab_report::counted;

use crate::error::Error;
use crate::notice::Notice;
use matching::{Fit, TestIndex};
use tracefile::{Trace, Traces};

/// The coverage of the matrix's tests, which has no line if there is no LCOV, and never a state.
/// Each mutant whose line the LCOV lists gets that as its covering line.
pub fn coverage(
    paths: &[PathBuf],
    kills: &mut KillMatrix,
    notices: &mut Vec<Notice>,
) -> Result<Coverage, Error> {
    let mut coverage = Coverage {
        cap: Paf::default().cap(),
        reads: Reads {
            is_unavailable: true,
            ..Reads::default()
        },
        ..Coverage::default()
    };
    if paths.is_empty() {
        let without_lines = |name: &String| TestStates {
            name: name.clone(),
            lines: Vec::new(),
        };
        coverage.tests = kills.tests.iter().map(without_lines).collect();
        return Ok(coverage);
    }
    let Traces { files, traces } = Traces::read(paths, notices)?;
    let names = name_files(
        &Vec::from_iter(files.keys().map(String::as_str)),
        kills,
        notices,
    )?;
    let line = |file: usize, number| Line {
        file: names[file].clone(),
        number,
    };
    let listed = files.values().enumerate();
    let lines =
        listed.flat_map(|(file, numbers)| numbers.iter().map(move |&number| (file, number)));
    coverage.lines = Vec::from_iter(BTreeSet::from_iter(
        lines.map(|(file, number)| line(file, number)),
    ));
    let by_test = assign(&traces, kills, notices)?;
    for (name, traces) in kills.tests.iter().zip(by_test) {
        if traces.is_empty() {
            let reason = "they reach no mutant and have no LCOV, as when they are skipped";
            coverage
                .omissions
                .push(Omission::new(Omitted::Test, name, reason));
            continue;
        }
        let run = traces.iter().flat_map(|trace| &trace.lines);
        let run = run.flat_map(|&(file, number)| coverage.lines.binary_search(&line(file, number)));
        // A stored line needs a hash. Nothing counts it, as the states are unavailable.
        let with_no_state = |position| (LineId(position as u32), States::Few(vec![0]));
        coverage.tests.push(TestStates {
            name: name.clone(),
            lines: BTreeSet::from_iter(run)
                .into_iter()
                .map(with_no_state)
                .collect(),
        });
    }
    for mutant in &mut kills.mutants {
        let (file, number) = (mutant.file.clone(), mutant.line);
        if coverage.lines.binary_search(&Line { file, number }).is_ok() {
            mutant.covering_line = number;
        }
    }
    Ok(coverage)
}

/// Names the LCOV's files as the mutants do, and checks that the two are about the same code.
fn name_files(
    paths: &[&str],
    kills: &KillMatrix,
    notices: &mut Vec<Notice>,
) -> Result<Vec<String>, Error> {
    let mut mutated = BTreeSet::from_iter(kills.mutants.iter().map(|mutant| mutant.file.as_str()));
    mutated.remove("");
    let names = matching::file_names(paths, &mutated).map_err(Error::Invalid)?;
    let known = HashSet::<&str>::from_iter(names.iter().map(String::as_str));
    let missing = Vec::from_iter(mutated.iter().copied().filter(|file| !known.contains(file)));
    let unmutated = Vec::from_iter(
        names
            .iter()
            .map(String::as_str)
            .filter(|name| !mutated.contains(name)),
    );
    if mutated.is_empty() {
        return Ok(names);
    } else if missing.len() == mutated.len() {
        return Err(Error::Invalid(format!(
            "the LCOV is about {}, and the mutants are in {}; give the coverage of the mutated code",
            some(&unmutated),
            some(&missing)
        )));
    } else if !missing.is_empty() {
        let files = some(&missing);
        notices.push(Notice::Warning(format!(
            "the LCOV lacks {files}, so line coverage leaves out code that has mutants"
        )));
    }
    if !unmutated.is_empty() {
        let files = some(&unmutated);
        notices.push(Notice::Note(format!(
            "line coverage also counts code that has no mutant: {files}"
        )));
    }
    Ok(names)
}

/// The traces of each test of the matrix. Only a test that reaches no mutant may have none.
fn assign<'a>(
    traces: &'a [Trace],
    kills: &KillMatrix,
    notices: &mut Vec<Notice>,
) -> Result<Vec<Vec<&'a Trace>>, Error> {
    let index = TestIndex::new(&kills.tests);
    let (mut by_test, mut unused) = (vec![Vec::new(); kills.tests.len()], Vec::new());
    let shown = |trace: &'a Trace| trace.labels.first().map_or("", String::as_str);
    for trace in traces {
        let found = trace
            .labels
            .iter()
            .filter_map(|label| Some((index.find(label)?, label.as_str())));
        match found.min_by_key(|((fit, _), _)| *fit) {
            Some(((fit, test), label)) => by_test[test].push((fit, label, trace)),
            None => unused.push(shown(trace)),
        }
    }
    let reaching = HashSet::<usize>::from_iter(kills.cells.iter().map(|cell| cell.test.0 as usize));
    let mut lacking = Vec::new();
    for (test, found) in by_test.iter_mut().enumerate() {
        found.sort_by_key(|(fit, ..)| *fit);
        let Some(&(best, label, _)) = found.first() else {
            if reaching.contains(&test) {
                lacking.push(kills.tests[test].as_str());
            }
            continue;
        };
        unused.extend(
            found
                .extract_if(.., |(fit, ..)| *fit != best)
                .map(|(_, label, _)| label),
        );
        if let Some((_, other, _)) = found
            .iter()
            .find(|(fit, other, _)| *fit != Fit::Exact && *other != label)
        {
            let name = &kills.tests[test];
            return Err(Error::Invalid(format!(
                "in the LCOV, both `{label}` and `{other}` may be the test `{name}`; give the right one that name"
            )));
        }
    }
    if !lacking.is_empty() || by_test.iter().all(Vec::is_empty) {
        let others = if unused.is_empty() {
            String::new()
        } else {
            format!(", and no one test fits {}", some(&unused))
        };
        let lacking = if lacking.is_empty() {
            "any test".into()
        } else {
            some(&lacking)
        };
        return Err(Error::Invalid(format!(
            "the LCOV has no lines for {lacking}{others}; run each test alone, and put its name after TN: or give it to its file"
        )));
    } else if !unused.is_empty() {
        notices.push(Notice::Warning(format!(
            "the LCOV of {} is left out, as the mutants' report has no such test: {}",
            counted(unused.len(), "test"),
            some(&unused)
        )));
    }
    let only_traces =
        |found: Vec<(Fit, &str, &'a Trace)>| found.into_iter().map(|(.., trace)| trace).collect();
    Ok(by_test.into_iter().map(only_traces).collect())
}

/// The first few names, in quotes.
fn some(names: &[&str]) -> String {
    abridged(
        names
            .iter()
            .map(|name| format!("`{}`", lab_report::one_line(name))),
        3,
    )
    .join(", ")
}
