//! Makes criteria of tables about tests.

use std::collections::{HashMap, HashSet};

use lab_model::{Coverage, Criterion, Goals, Metric, Omission, Omitted, Sum};
use lab_report::counted;

use super::table::{Layout, MetricTable};
use crate::error::Error;
use crate::notice::Notice;
use crate::sheet::Row;

/// The largest sum that is exact as a float. Below it, suites with equal sums tie.
const MAX_UNITS: f64 = (1_u64 << 53) as f64;

/// The tests of one subject that a table of custom metrics may name.
pub struct KnownTests<'a> {
    subject: &'a str,
    tests: Vec<&'a str>,
    /// Maps a test's full name, or its short name in `cargo test`, to the full names it may mean.
    by_name: HashMap<&'a str, Vec<&'a str>>,
}

impl<'a> KnownTests<'a> {
    /// Lists a subject's usable and omitted tests. A table's row for an omitted test is ignored.
    pub fn new(subject: &'a str, coverage: &'a Coverage, omissions: &'a [Omission]) -> Self {
        let tests = Vec::from_iter(coverage.tests.iter().map(|test| test.name.as_str()));
        let left_out = omissions
            .iter()
            .filter(|omission| omission.kind == Omitted::Test);
        let left_out = left_out.map(|omission| omission.name.as_str());
        let all = tests.iter().copied().chain(left_out);
        let mut by_name: HashMap<&str, Vec<&str>> = HashMap::new();
        for name in all.clone() {
            let short = name.split_once("::").map_or(name, |(_, short)| short);
            let namesakes = by_name.entry(short).or_default();
            if !namesakes.contains(&name) {
                namesakes.push(name);
            }
        }
        by_name.extend(all.map(|name| (name, vec![name])));
        Self {
            subject,
            tests,
            by_name,
        }
    }

    /// The position in the pool of the test that a row names, or `None` if that test is omitted.
    fn find(&self, table: &MetricTable, row: &Row) -> Result<Option<usize>, Error> {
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

/// Turns a user's table of goals or numbers for each test into one adequacy criterion for each of
/// its metrics. There is none if the table has no row for the subject.
pub fn metrics(
    table: &MetricTable,
    pool: &KnownTests,
    notices: &mut Vec<Notice>,
) -> Result<Vec<Metric>, Error> {
    let (rows, mut metrics) = (table.rows_of(pool.subject), Vec::new());
    if rows.is_empty() {
        return Ok(metrics);
    }
    for (metric, name) in table.metrics.iter().cloned().enumerate() {
        let criterion: Box<dyn Criterion> = match table.layout {
            Layout::GoalsOfTests => Box::new(goals(table, &rows, pool)?),
            _ => Box::new(sum(table, &rows, metric, pool, notices)?),
        };
        metrics.push(Metric { name, criterion });
    }
    Ok(metrics)
}

/// Makes a criterion from `test,goal` rows. A row with no test names a goal that none meets, and
/// one with no goal a test that meets none.
fn goals(table: &MetricTable, rows: &[&Row], pool: &KnownTests) -> Result<Goals, Error> {
    let (mut all, mut tests) = (HashSet::new(), vec![Vec::new(); pool.tests.len()]);
    for row in rows {
        let goal = Some(table.goal(row)).filter(|goal| !goal.is_empty());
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
    table: &MetricTable,
    rows: &[&Row],
    metric: usize,
    pool: &KnownTests,
    notices: &mut Vec<Notice>,
) -> Result<Sum, Error> {
    let mut numbers = vec![None; pool.tests.len()];
    for row in rows {
        let (test, Some(number)) = (pool.find(table, row)?, table.number(row, metric)?) else {
            continue;
        };
        if number < 0.0 {
            let fault = format!("{number} is negative; add one constant to all");
            return Err(table.sheet.fault_in(row, fault));
        } else if test.is_some_and(|test| numbers[test].replace(number).is_some()) {
            let fault = format!("`{}` has a row already; keep one", table.key(row));
            return Err(table.sheet.fault_in(row, fault));
        }
    }
    let name = &table.metrics[metric];
    if let Some(first) = numbers.iter().position(Option::is_none) {
        let count = counted(
            numbers.iter().filter(|number| number.is_none()).count(),
            "test",
        );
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

/// Scales numbers to integers by the smallest power of ten that loses nothing, or else by the
/// largest that fits. `None` if their sum is too large, or if a number would become 0.
fn in_units(numbers: Vec<f64>) -> Option<Sum> {
    let total: f64 = numbers.iter().sum();
    let scales = (0..19).map(|decimals| 10_u64.pow(decimals));
    let mut scales = scales.filter(|&scale| total * scale as f64 <= MAX_UNITS);
    let units = |number: f64, scale: u64| (number * scale as f64).round();
    let finest = scales.clone().next_back()?;
    let is_exact = |&scale: &u64| {
        let survives = |&number: &f64| units(number, scale) / scale as f64 == number;
        numbers.iter().all(survives)
    };
    let scale = scales.find(is_exact).unwrap_or(finest);
    let kept = |&number: &f64| {
        Some(units(number, scale) as u64).filter(|&units| units > 0 || number == 0.0)
    };
    let numbers = numbers.iter().map(kept).collect::<Option<_>>()?;
    Some(Sum { numbers, scale })
}

#[cfg(test)]
mod tests {
    #[test]
    fn numbers_become_whole_units_unless_one_would_vanish() {
        let check =
            |numbers: &[f64]| super::in_units(numbers.into()).map(|sum| (sum.numbers, sum.scale));
        assert_eq!(check(&[2.0, 0.0]), Some((vec![2, 0], 1)));
        assert_eq!(check(&[0.1, 1.25]), Some((vec![10, 125], 100)));
        assert_eq!(check(&[1e12, 1e-9]), None);
    }
}
