//! Adds a number for each suite to the columns of a suite file.

use std::collections::HashMap;

use lab_model::Column;
use lab_store::Pooled;

use super::CustomMetrics;
use crate::error::Error;

impl CustomMetrics {
    /// A suite with no row, or with an empty cell, has an undefined value.
    pub fn add_columns(&self, pooled: &mut Pooled) -> Result<(), Error> {
        let suites = &mut pooled.table;
        let subject = &suites.subject;
        for table in self.of_suites() {
            let rows = table.rows_of(subject);
            if rows.is_empty() {
                continue;
            }
            let mut places: HashMap<u32, usize> = pooled.numbers.iter().copied().zip(0..).collect();
            if places.len() < suites.suites {
                return Err(table.sheet.fault(format!(
                    "a number names two suites of {subject}; give one suite file of it"
                )));
            }
            let mut columns = vec![vec![None; suites.suites]; table.metrics.len()];
            for row in rows {
                let place = table
                    .key(row)
                    .parse()
                    .ok()
                    .and_then(|it| places.remove(&it));
                let place = place.ok_or_else(|| {
                    let fix = "give each number from the column `suite` of its file once";
                    table.sheet.fault_in(
                        row,
                        format!(
                            "the suite `{}` of {subject} is unknown or repeated; {fix}",
                            table.key(row)
                        ),
                    )
                })?;
                for (cell, values) in columns.iter_mut().enumerate() {
                    values[place] = table.number(row, cell)?;
                }
            }
            for (name, values) in table.metrics.iter().cloned().zip(columns) {
                if suites.metrics.iter().any(|it| it.name == name) {
                    return Err(table.sheet.fault(format!(
                        "{subject} has a metric `{name}` already; rename this one"
                    )));
                }
                suites.metrics.push(Column { name, values });
            }
        }
        Ok(())
    }
}
