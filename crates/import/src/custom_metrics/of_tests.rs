//! Makes criteria of tables about tests.

use std::collections::{HashMap, HashSet};

use lab_model::{Coverage, Criterion, Goals, Metric, Omission, Omitted, Sum};
use lab_report::counted;

use super::CustomMetrics;
use super::table::{Layout, Table};
use crate::error::Error;
use crate::notice::Notice;
use crate::sheet::Row;

/// Sums up to this are exact as floats, so equal sums tie.
const MAX_UNITS: f64 = (1_u64 << 53) as f64;

/// The tests that a table may name.
pub struct KnownTests<'a> {
    subject: &'a str,
    tests: Vec<&'a str>,
    /// The tests with this whole name, or else with this name in `cargo test`.
    by_name: HashMap<&'a str, Vec<&'a str>>,
}

impl<'a> KnownTests<'a> {
    /// The rows of a test that is left out of the pool count for nothing.
    pub fn new(subject: &'a str, coverage: &'a Coverage, omissions: &'a [Omission]) -> Self {
        let tests: Vec<&str> = coverage.tests.iter().map(|it| it.name.as_str()).collect();
        let left_out = omissions.iter().filter(|it| it.kind == Omitted::Test);
        let all = tests
            .iter()
            .copied()
            .chain(left_out.map(|it| it.name.as_str()));
        let mut by_name: HashMap<&str, Vec<&str>> = HashMap::new();
        for name in all.clone() {
            let short = name.split_once("::").map_or(name, |it| it.1);
            let namesakes = by_name.entry(short).or_default();
            namesakes.extend((!namesakes.contains(&name)).then_some(name));
        }
        by_name.extend(all.map(|it| (it, vec![it])));
        Self {
            subject,
            tests,
            by_name,
        }
    }

    /// The position of a row's test, unless it is left out.
    fn find(&self, table: &Table, row: &Row) -> Result<Option<usize>, Error> {
        let (name, subject) = (table.key(row), self.subject);
        let fault = match self.by_name.get(name).map(Vec::as_slice) {
            Some([only]) => return Ok(self.tests.binary_search(only).ok()),
            Some(several) => format!(
                "`{name}` may be {}; give its whole name",
                several.join(" or ")
            ),
            None => format!(
                "{subject} has no selected test `{name}`{} the JSON of `lab coverage` lists the tests",
                lab_model::text::suggestion(name, self.by_name.keys().copied())
            ),
        };
        Err(table.sheet.fault_in(row, fault))
    }
}

impl CustomMetrics {
    /// Whether the tables fit the pool. It prints nothing.
    pub fn check_tests(&self, pool: &KnownTests) -> Result<(), Error> {
        self.metrics(pool, &mut Vec::new()).map(drop)
    }

    /// Makes the criteria.
    pub fn metrics(
        &self,
        pool: &KnownTests,
        notices: &mut Vec<Notice>,
    ) -> Result<Vec<Metric>, Error> {
        let mut metrics = Vec::new();
        for table in self.of_tests() {
            let rows = table.rows_of(pool.subject);
            for (cell, name) in table
                .metrics
                .iter()
                .enumerate()
                .filter(|_| !rows.is_empty())
            {
                let criterion: Box<dyn Criterion> = match table.layout {
                    Layout::GoalsOfTests => Box::new(goals(table, &rows, pool)?),
                    _ => Box::new(sum(table, &rows, cell, pool, notices)?),
                };
                let name = name.clone();
                metrics.push(Metric { name, criterion });
            }
        }
        Ok(metrics)
    }
}

/// A row with no test names a goal that none meets, and one with no goal a test that meets none.
fn goals(table: &Table, rows: &[&Row], pool: &KnownTests) -> Result<Goals, Error> {
    let (mut all, mut tests) = (HashSet::new(), vec![Vec::new(); pool.tests.len()]);
    for row in rows {
        let goal = Some(table.goal(row)).filter(|it| !it.is_empty());
        all.extend(goal);
        if !table.key(row).is_empty()
            && let Some(test) = pool.find(table, row)?
        {
            tests[test].extend(goal);
        }
    }
    Ok(Goals::new(all.len() as u64, tests))
}

fn sum(
    table: &Table,
    rows: &[&Row],
    cell: usize,
    pool: &KnownTests,
    notices: &mut Vec<Notice>,
) -> Result<Sum, Error> {
    let mut numbers = vec![None; pool.tests.len()];
    for row in rows {
        let (test, Some(number)) = (pool.find(table, row)?, table.number(row, cell)?) else {
            continue;
        };
        if number < 0.0 {
            return Err(table.sheet.fault_in(
                row,
                format!("{number} is negative; add one constant to all"),
            ));
        } else if test.is_some_and(|it| numbers[it].replace(number).is_some()) {
            return Err(table.sheet.fault_in(
                row,
                format!("`{}` has a row already; keep one", table.key(row)),
            ));
        }
    }
    let name = &table.metrics[cell];
    if let Some(first) = numbers.iter().position(Option::is_none) {
        let count = counted(numbers.iter().filter(|it| it.is_none()).count(), "test");
        let first = pool.tests[first];
        notices.push(Notice::Warning(format!(
            "`{name}` has no number for {count}, such as {first}; 0 is taken"
        )));
    }
    in_units(numbers.into_iter().map(Option::unwrap_or_default).collect()).ok_or_else(|| {
        table.sheet.fault(format!(
            "the numbers of `{name}` do not fit 15 digits together; rescale them"
        ))
    })
}

/// With the fewest decimals that lose nothing, or else with as many as there is room for.
fn in_units(numbers: Vec<f64>) -> Option<Sum> {
    let total: f64 = numbers.iter().sum();
    let scales = (0..19).map(|it| 10_u64.pow(it));
    let mut scales = scales.filter(|&it| total * it as f64 <= MAX_UNITS);
    let units = |number: f64, scale: u64| (number * scale as f64).round();
    let finest = scales.clone().next_back()?;
    let is_exact = |&scale: &u64| {
        numbers
            .iter()
            .all(|&it| units(it, scale) / scale as f64 == it)
    };
    let scale = scales.find(is_exact).unwrap_or(finest);
    let kept = |&it: &f64| Some(units(it, scale) as u64).filter(|&units| units > 0 || it == 0.0);
    let numbers = numbers.iter().map(kept).collect::<Option<_>>()?;
    Some(Sum { numbers, scale })
}
