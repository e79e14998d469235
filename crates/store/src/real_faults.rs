//! The tables of a subject's real faults.

use std::io;

use lab_model::{ChangedItem, DismissedChange, Inputs, Observed, RealFault, RealFaults, Trigger};

use crate::folder::Folder;
use crate::parquet::draft::Draft;
use crate::parquet::table::Table;
use crate::{Error, StoredPart};

impl StoredPart for RealFaults {
    const NAME: &str = "faults";

    fn inputs(&self) -> &Inputs {
        &self.inputs
    }

    fn inputs_mut(&mut self) -> &mut Inputs {
        &mut self.inputs
    }

    fn write(&self, folder: &Folder) -> io::Result<()> {
        let faults = Draft::new(&self.faults)
            .column("id", |fault| fault.id.as_str())
            .column("patch", |fault| fault.patch.as_str());
        folder.write("faults", faults, &[])?;
        let (mut changes, mut cells) = (Vec::new(), Vec::new());
        for (number, fault) in (0_u32..).zip(&self.faults) {
            changes.extend(fault.changes.iter().map(|item| (number, item)));
            for Trigger { test, outcome } in &fault.triggers {
                let position = self.tests.partition_point(|other| other < test);
                cells.push((number, position as u32, *outcome));
            }
        }
        let table = Draft::new(&changes).column("fault", |&(number, _)| number);
        folder.write("changes", with_item(table, |&(_, item)| item), &[])?;
        let table = Draft::new(&cells)
            .column("fault", |&(number, _, _)| number)
            .column("test", |&(_, test, _)| test)
            .column("outcome", |&(_, _, outcome)| outcome.name());
        folder.write("outcomes", table, &[])?;
        let table = with_item(Draft::new(&self.dismissed), |change| &change.item)
            .column("status", |change| change.status.name())
            .column("reason", |change| change.reason.as_str());
        folder.write("dismissed", table, &[])?;
        let names: Vec<&str> = self.tests.iter().map(String::as_str).collect();
        folder.write_tests(&names, &Observed::default(), &self.inputs)?;
        folder.write_inputs(&self.inputs)?;
        folder.write_omissions(&self.omissions)
    }

    fn read(folder: &Folder) -> Result<Self, Error> {
        let (table, (tests, _)) = (folder.read("faults")?, folder.read_tests()?);
        let fault = |(id, patch)| RealFault {
            changes: Vec::new(),
            triggers: Vec::new(),
            id,
            patch,
        };
        let rows = table.texts("id")?.into_iter().zip(table.texts("patch")?);
        let mut faults = Vec::from_iter(rows.map(fault));
        let table = folder.read("changes")?;
        for (number, item) in table.numbers("fault")?.into_iter().zip(items(&table)?) {
            let fault = faults.get_mut(number as usize);
            let fault = fault.ok_or_else(|| table.fault("has a change of an unlisted fault"))?;
            fault.changes.push(item);
        }
        let table = folder.read("outcomes")?;
        let pairs = table.position_pairs(("fault", faults.len()), ("test", tests.len()))?;
        for ((number, test), outcome) in pairs.zip(table.variants("outcome")?) {
            let test = tests[test as usize].clone();
            faults[number as usize]
                .triggers
                .push(Trigger { test, outcome });
        }
        let table = folder.read("dismissed")?;
        let verdicts = table
            .variants("status")?
            .into_iter()
            .zip(table.texts("reason")?);
        let change = |(item, (status, reason))| DismissedChange {
            item,
            status,
            reason,
        };
        Ok(Self {
            dismissed: items(&table)?
                .into_iter()
                .zip(verdicts)
                .map(change)
                .collect(),
            omissions: folder.read_omissions()?,
            inputs: folder.read_inputs()?,
            faults,
            tests,
        })
    }
}

/// Adds the columns of the item that each row is about.
fn with_item<'a, Row>(
    draft: Draft<'a, Row>,
    item: impl Fn(&'a Row) -> &'a ChangedItem,
) -> Draft<'a, Row> {
    draft
        .column("function", |row| item(row).name.as_str())
        .column("file", |row| item(row).file.as_str())
        .column("line", |row| item(row).line)
        .column("end_line", |row| item(row).end_line)
}

fn items(table: &Table) -> Result<Vec<ChangedItem>, Error> {
    let (names, files) = (table.texts("function")?, table.texts("file")?);
    let (lines, ends) = (table.numbers("line")?, table.numbers("end_line")?);
    let item = |row: usize| ChangedItem {
        file: files[row].clone(),
        line: lines[row],
        end_line: ends[row],
        name: names[row].clone(),
    };
    Ok((0..table.height()).map(item).collect())
}
