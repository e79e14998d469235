//! The tables of a measurement's outcomes.

use std::io;

use lab_model::{Cell, Completeness, Inputs, KillMatrix, Mutant, MutantId, TestId};

use crate::folder::Folder;
use crate::parquet::draft::Draft;
use crate::parquet::table::Table;
use crate::{Error, StoredPart};

const COMPLETENESS_KEY: &str = "completeness";
const CONFINEMENT_KEY: &str = "confinement";

impl StoredPart for KillMatrix {
    const NAME: &str = "outcomes";

    fn inputs(&self) -> &Inputs {
        &self.inputs
    }

    fn inputs_mut(&mut self) -> &mut Inputs {
        &mut self.inputs
    }

    fn write(&self, folder: &Folder) -> io::Result<()> {
        let mutants = Draft::new(&self.mutants)
            .column("id", |mutant| mutant.id.as_str())
            .column("file", |mutant| mutant.file.as_str())
            .column("line", |mutant| mutant.line)
            .column("column", |mutant| mutant.column)
            .column("covering_line", |mutant| mutant.covering_line)
            .column("function", |mutant| mutant.function.as_str())
            .column("operator", |mutant| mutant.operator.as_str())
            .column("original", |mutant| mutant.original.as_str())
            .column("replacement", |mutant| mutant.replacement.as_str())
            .column("viability", |mutant| mutant.viability.name());
        folder.write("mutants", mutants, &[])?;
        let cells = Draft::new(&self.cells)
            .column("mutant", |cell| cell.mutant.0)
            .column("test", |cell| cell.test.0)
            .column("outcome", |cell| cell.outcome.name());
        let confinement = self.confinement.clone().map(|name| (CONFINEMENT_KEY, name));
        let mut keys = Vec::from_iter(confinement);
        if self.completeness != Completeness::Full {
            keys.push((COMPLETENESS_KEY, self.completeness.name().into()));
        }
        folder.write("outcomes", cells, &keys)?;
        let names: Vec<&str> = self.tests.iter().map(String::as_str).collect();
        folder.write_tests(&names, &self.observed, &self.inputs)?;
        folder.write_inputs(&self.inputs)?;
        folder.write_omissions(&self.omissions)
    }

    fn read(folder: &Folder) -> Result<Self, Error> {
        let mutants = mutants(&folder.read("mutants")?)?;
        let (tests, observed) = folder.read_tests()?;
        let table = folder.read("outcomes")?;
        let pairs = table.position_pairs(("mutant", mutants.len()), ("test", tests.len()))?;
        let cell = |((mutant, test), outcome)| Cell {
            mutant: MutantId(mutant),
            test: TestId(test),
            outcome,
        };
        let outcomes = table.variants("outcome")?;
        let cells: Vec<Cell> = pairs.zip(outcomes).map(cell).collect();
        table.check(cells.is_sorted_by(|a, b| a < b), "is not sorted")?;
        let completeness = table.keys.get(COMPLETENESS_KEY);
        let completeness = completeness.map_or(Ok(Completeness::Full), |name| name.parse());
        table.check(completeness.is_ok(), "has an unknown completeness")?;
        Ok(Self {
            completeness: completeness.unwrap_or_default(),
            omissions: folder.read_omissions()?,
            inputs: folder.read_inputs()?,
            confinement: table.keys.get(CONFINEMENT_KEY).cloned(),
            mutants,
            tests,
            cells,
            observed,
        })
    }
}

fn mutants(table: &Table) -> Result<Vec<Mutant>, Error> {
    let (ids, files) = (table.texts("id")?, table.texts("file")?);
    let (lines, columns) = (table.numbers("line")?, table.numbers("column")?);
    let covering_lines = table.numbers("covering_line")?;
    let (functions, operators) = (table.texts("function")?, table.texts("operator")?);
    let (originals, replacements) = (table.texts("original")?, table.texts("replacement")?);
    let viabilities = table.variants("viability")?;
    let mutant = |row: usize| Mutant {
        id: ids[row].clone(),
        file: files[row].clone(),
        line: lines[row],
        column: columns[row],
        covering_line: covering_lines[row],
        compile_error: None,
        function: functions[row].clone(),
        operator: operators[row].clone(),
        original: originals[row].clone(),
        replacement: replacements[row].clone(),
        viability: viabilities[row],
    };
    Ok((0..table.height()).map(mutant).collect())
}
