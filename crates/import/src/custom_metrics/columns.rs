//! Adds a user's number for each suite to the columns of a suite table.

use std::collections::HashMap;

use lab_model::Column;
use lab_store::Pooled;

use super::table::MetricTable;
use crate::error::Error;

/// Adds the metrics of one table to the suites of one subject.
pub fn add(table: &MetricTable, pooled: &mut Pooled) -> Result<(), Error> {
    let (sheet, suites) = (&table.sheet, &mut pooled.table);
    let subject = &suites.subject;
    let rows = table.rows_of(subject);
    if rows.is_empty() {
        return Ok(());
    }
    let mut positions: HashMap<u32, usize> = pooled.numbers.iter().copied().zip(0..).collect();
    if positions.len() < suites.suites {
        let fault = format!("a number names two suites of {subject}; give one suite file of it");
        return Err(sheet.fault(fault));
    }
    let mut columns = vec![vec![None; suites.suites]; table.metrics.len()];
    for row in rows {
        let key = table.key(row);
        let Some(position) = key.parse().ok().and_then(|suite| positions.remove(&suite)) else {
            let fix = "give each number from the column `suite` of its file once";
            let fault = format!("the suite `{key}` of {subject} is unknown or repeated; {fix}");
            return Err(sheet.fault_in(row, fault));
        };
        for (metric, values) in columns.iter_mut().enumerate() {
            values[position] = table.number(row, metric)?;
        }
    }
    for (name, values) in table.metrics.iter().cloned().zip(columns) {
        if suites.metrics.iter().any(|known| known.name == name) {
            let fault = format!("{subject} has a metric `{name}` already; rename this one");
            return Err(sheet.fault(fault));
        }
        suites.metrics.push(Column { name, values });
    }
    Ok(())
}
