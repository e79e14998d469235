//! Counts of mutants by file and by test, and the mutants as rows.

use std::collections::BTreeMap;

use lab_model::{Ratio, Status};

use super::report::MutantReport;
use crate::formats::csv::{CsvWriter, text};
use crate::{Table, percent};

impl MutantReport<'_> {
    /// A table of the detected, survived and uncovered mutants of each file, with the totals below.
    pub fn by_file(&self) -> Table {
        let mut counts: BTreeMap<&str, [usize; 3]> = BTreeMap::new();
        for id in self.matrix.mutant_ids() {
            let column = match self.matrix.status(id) {
                Status::Killed | Status::Timeout => 0,
                Status::Survived => 1,
                Status::Uncovered => 2,
                Status::Unviable | Status::Unmeasured => continue,
            };
            counts.entry(&self.mutant(id).file).or_default()[column] += 1;
        }
        let row = |(file, counts): (&str, [usize; 3])| {
            // Kills are known sooner than survivors, so a partial score would be too high.
            let score = if self.is_partial() {
                "partial".into()
            } else {
                percent(Ratio::of(counts[0], counts.iter().sum()))
            };
            let [detected, survived, uncovered] = counts.map(|count| count.to_string());
            vec![file.into(), detected, survived, uncovered, score]
        };
        let heading = ["File", "Detected", "Survived", "Uncovered", "Score"];
        Table::new(&heading, 1, counts.into_iter().map(row)).noted(self.totals())
    }

    /// A table of how many mutants each test reaches, kills, and kills alone, in a whole matrix.
    pub fn by_test(&self) -> Table {
        let mut counts = vec![[0_usize; 3]; self.matrix.tests.len()];
        for cells in self.matrix.cells.chunk_by(|a, b| a.mutant == b.mutant) {
            let killers = self.matrix.killers(cells[0].mutant).count();
            for cell in cells {
                let [reached, killed, alone] = &mut counts[cell.test.0 as usize];
                let kills = cell.outcome.is_kill();
                *reached += 1;
                *killed += usize::from(kills);
                *alone += usize::from(kills && killers == 1);
            }
        }
        let row = |(name, counts): (&String, [usize; 3])| {
            let [reached, killed, alone] = counts.map(|count| count.to_string());
            vec![name.clone(), reached, killed, alone]
        };
        let heading = ["Test", "Reaches", "Kills", "Kills alone"];
        Table::new(&heading, 1, self.matrix.tests.iter().zip(counts).map(row))
    }

    /// Renders the mutants as CSV, one in each row.
    pub fn csv(&self) -> String {
        let heading =
            "id file line column function operator original replacement status why killed_by";
        let mut writer = CsvWriter::new(heading.split(' '));
        for id in self.matrix.mutant_ids() {
            let mutant = self.mutant(id);
            let why = self.survivals.get(&id).map(|survival| survival.why.name());
            let killers = self.some_names(&Vec::from_iter(self.matrix.killers(id)), usize::MAX);
            let cells = [
                &mutant.id,
                &mutant.file,
                &mutant.line.to_string(),
                &mutant.column.to_string(),
                &mutant.function,
                &mutant.operator,
                &mutant.original,
                &mutant.replacement,
                self.status_name(id),
                why.unwrap_or_default(),
                &killers.join("; "),
            ];
            writer.row(cells.map(text));
        }
        writer.finish()
    }
}
