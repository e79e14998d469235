//! Counts of mutants by file and by test, and the mutants as rows.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use lab_model::{Provenance, Ratio, Status};

use super::report::MutantReport;
use crate::formats::csv::{CsvWriter, provenance_cells, text};
use crate::{Table, counted, percent};

impl MutantReport<'_> {
    /// A table of the detected, survived and uncovered mutants of each file, with the totals below.
    /// If there are more than `most` files, those with the fewest undetected mutants share a row.
    pub fn by_file(&self, most: usize) -> Table {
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
        let mut files = Vec::from_iter(
            counts
                .into_iter()
                .map(|(file, counts)| (file.to_owned(), counts)),
        );
        if files.len() > most {
            files.sort_by_key(|(_, [_, survived, uncovered])| Reverse(survived + uncovered));
            let others = files.split_off(most - 1);
            let sum = [0, 1, 2].map(|column| others.iter().map(|(_, counts)| counts[column]).sum());
            files.push((counted(others.len(), "other file"), sum));
        }
        let row = |(file, counts): (String, [usize; 3])| {
            // Kills are known sooner than survivors, so a partial score would be too high.
            let score = if self.is_partial() {
                "partial".into()
            } else {
                percent(Ratio::of(counts[0], counts.iter().sum()))
            };
            let [detected, survived, uncovered] = counts.map(|count| count.to_string());
            vec![file, detected, survived, uncovered, score]
        };
        let heading = ["File", "Detected", "Survived", "Uncovered", "Score"];
        let caption = format!("The mutation score of {}, by file", self.subject);
        let sentences = self.totals().into_iter().map(|line| line + ".");
        Table::new(&heading, 1, files.into_iter().map(row))
            .noted(self.totals())
            .in_paper("mutants", &caption, sentences)
    }

    /// A table of how many mutants each test reaches, kills, and kills alone, in a whole matrix.
    /// If there are more than `most` tests, it has those that kill least.
    pub fn by_test(&self, most: usize) -> Table {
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
        let (mut tests, mut note) = (Vec::from_iter(self.matrix.tests.iter().zip(counts)), None);
        if tests.len() > most {
            note = Some(format!(
                "These {most} of the {} tests kill least.",
                tests.len()
            ));
            tests.sort_by_key(|&(_, [_, killed, alone])| (killed, alone));
            tests.truncate(most);
        }
        Table::new(&heading, 1, tests.into_iter().map(row)).noted(note)
    }

    /// Renders the mutants as CSV, one in each row.
    pub fn csv(&self, provenance: &Provenance) -> String {
        let heading =
            "id file line column function operator original replacement status why killed_by";
        let mut writer = CsvWriter::new(heading.split(' ').chain(Provenance::KEYS));
        let provenance = provenance_cells(provenance);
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
            writer.row(cells.map(text).into_iter().chain(provenance.clone()));
        }
        writer.finish()
    }
}
