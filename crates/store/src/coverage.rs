//! The tables that store a measurement's coverage.

use std::collections::BTreeMap;
use std::io;

use lab_model::{Coverage, Inputs, Line, LineId, States, TestStates};

use crate::folder::Folder;
use crate::parquet::draft::Draft;
use crate::{Error, StoredPart};

impl StoredPart for Coverage {
    const NAME: &str = "states";

    fn inputs(&self) -> &Inputs {
        &self.inputs
    }

    fn inputs_mut(&mut self) -> &mut Inputs {
        &mut self.inputs
    }

    fn write(&self, folder: &Folder) -> io::Result<()> {
        let lines = Draft::new(&self.lines)
            .column("file", |line| line.file.as_str())
            .column("line", |line| line.number);
        folder.write("lines", lines, &[])?;
        let sources = Vec::from_iter(&self.sources);
        let sources = Draft::new(&sources)
            .column("file", |(file, _)| file.as_str())
            .column("text", |(_, text)| text.as_str());
        folder.write("sources", sources, &[])?;
        // One row for each hash. A full set is one row with none.
        let mut rows: Vec<(u32, u32, Option<u64>)> = Vec::new();
        for (test, states) in (0..).zip(&self.tests) {
            for (LineId(line), states) in &states.lines {
                match states {
                    States::Few(hashes) => {
                        rows.extend(hashes.iter().map(|&hash| (test, *line, Some(hash))))
                    }
                    States::Full => rows.push((test, *line, None)),
                }
            }
        }
        let states = Draft::new(&rows)
            .column("test", |&(test, _, _)| test)
            .column("line", |&(_, line, _)| line)
            .column("hash", |&(_, _, hash)| hash);
        let reads = serde_json::to_string(&self.reads)?;
        let keys = [("cap", self.cap.to_string()), ("reads", reads)];
        folder.write("states", states, &keys)?;
        let names: Vec<&str> = self.tests.iter().map(|test| test.name.as_str()).collect();
        folder.write_tests(&names, &self.observed, &self.inputs)?;
        folder.write_inputs(&self.inputs)?;
        folder.write_omissions(&self.omissions)
    }

    fn read(folder: &Folder) -> Result<Self, Error> {
        let table = folder.read("lines")?;
        let places = table.texts("file")?.into_iter().zip(table.numbers("line")?);
        let lines: Vec<Line> = places.map(|(file, number)| Line { file, number }).collect();
        table.check(lines.is_sorted_by(|a, b| a < b), "is not sorted")?;
        let test = |name| TestStates {
            name,
            lines: Vec::new(),
        };
        let (names, observed) = folder.read_tests()?;
        let mut tests: Vec<TestStates> = names.into_iter().map(test).collect();
        let table = folder.read("states")?;
        let pairs = table.position_pairs(("test", tests.len()), ("line", lines.len()))?;
        let rows: Vec<_> = pairs.zip(table.optional_hashes("hash")?).collect();
        table.check(rows.is_sorted_by(|a, b| a < b), "is not sorted")?;
        for set in rows.chunk_by(|a, b| a.0 == b.0) {
            let ((test, line), _) = set[0];
            let hashes: Option<Vec<u64>> = set.iter().map(|(_, hash)| *hash).collect();
            let states = hashes.map_or(States::Full, States::Few);
            tests[test as usize].lines.push((LineId(line), states));
        }
        Ok(Self {
            cap: table.key("cap")?,
            reads: table.key("reads")?,
            omissions: folder.read_omissions()?,
            inputs: folder.read_inputs()?,
            sources: sources(folder)?,
            lines,
            tests,
            observed,
        })
    }
}

/// Reads the source text, if it is there. No score needs it, so users may delete that table.
fn sources(folder: &Folder) -> Result<BTreeMap<String, String>, Error> {
    if !folder.has("sources") {
        tracing::debug!(path = ?folder.path, "the stored coverage has no source text");
        return Ok(BTreeMap::new());
    }
    let table = folder.read("sources")?;
    Ok(std::iter::zip(table.texts("file")?, table.texts("text")?).collect())
}
