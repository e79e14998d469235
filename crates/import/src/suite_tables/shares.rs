//! A column of shares, which may be written as percentages with or without their sign.

use super::headings::says_percent;
use crate::error::Error;
use crate::notice::Notice;
use crate::number::Number;
use crate::sheet::{Row, Sheet};

/// Reads a column as shares from 0 to 1. One that mixes shares and percentages is refused.
pub fn read(
    sheet: &Sheet,
    column: usize,
    notices: &mut Vec<Notice>,
) -> Result<Vec<Option<f64>>, Error> {
    let heading = &sheet.headings[column];
    let numbers = sheet.rows.iter().map(|row| sheet.number(row, column, None));
    let numbers: Vec<Option<Number>> = numbers.collect::<Result<_, _>>()?;
    let rows_with = |holds: &dyn Fn(f64, bool) -> bool| -> Vec<&Row> {
        let holds = |number: &Number| holds(number.scaled(false), number.has_percent_sign);
        let rows = sheet.rows.iter().zip(&numbers);
        let matching = rows.filter(|(_, number)| number.as_ref().is_some_and(holds));
        matching.map(|(row, _)| row).collect()
    };
    let cell = |row: &Row| format!("`{}` in the column `{heading}`", row.cells[column]);
    if let Some(row) = rows_with(&|value, _| !(0.0..=100.0).contains(&value)).first() {
        let fault = format!("{} is no share; give 0 to 1, or a percentage", cell(row));
        return Err(sheet.fault_in(row, fault));
    }
    let signed = rows_with(&|_, has_sign| has_sign);
    let small = rows_with(&|value, has_sign| !has_sign && value > 0.0 && value <= 1.0);
    let large = rows_with(&|value, has_sign| !has_sign && value > 1.0);
    let is_declared = says_percent(heading);
    let fix = "write all as shares, or put % after each or into the heading";
    match (&signed[..], &small[..], &large[..]) {
        _ if is_declared => {}
        ([other, ..], [row, ..], _) => {
            let fault = format!(
                "{} may be a share or a percentage, as on line {}; {fix}",
                cell(row),
                other.line
            );
            return Err(sheet.fault_in(row, fault));
        }
        (_, _, [row, ..]) if large.len() <= small.len() => {
            return Err(sheet.fault_in(
                row,
                format!("{} is above 1, and most are not; {fix}", cell(row)),
            ));
        }
        (_, [row, ..], [_, ..]) => notices.push(Notice::Warning(format!(
            "{}: {} is read as a percentage, as most there are above 1; to be sure, {fix}",
            sheet.place(row),
            cell(row)
        ))),
        _ => {}
    }
    let is_percentage = is_declared || !signed.is_empty() || !large.is_empty();
    let share = |number: Option<Number>| Some(number?.scaled(is_percentage));
    Ok(numbers.into_iter().map(share).collect())
}
