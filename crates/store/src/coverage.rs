//! The tables of a measurement's states.

use std::collections::BTreeMap;
use std::io;

use lab_model::{Coverage, Inputs, Line, LineId, States, TestStates};

use crate::draft::Draft;
use crate::measurement::Folder;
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
            .column("file", |it| it.file.as_str())
            .column("line", |it| it.number);
        folder.write("lines", lines, &[])?;
        let sources = Vec::from_iter(&self.sources);
        let sources = Draft::new(&sources)
            .column("file", |it| it.0.as_str())
            .column("text", |it| it.1.as_str());
        folder.write("sources", sources, &[])?;
        // One row for each hash. A full set is one row with none.
        let mut rows: Vec<(u32, u32, Option<u64>)> = Vec::new();
        for (test, states) in (0..).zip(&self.tests) {
            for (LineId(line), states) in &states.lines {
                match states {
                    States::Few(hashes) => {
                        rows.extend(hashes.iter().map(|&it| (test, *line, Some(it))))
                    }
                    States::Full => rows.push((test, *line, None)),
                }
            }
        }
        let states = Draft::new(&rows)
            .column("test", |it| it.0)
            .column("line", |it| it.1)
            .column("hash", |it| it.2);
        let reads = serde_json::to_string(&self.reads)?;
        folder.write(
            "states",
            states,
            &[("cap", self.cap.to_string()), ("reads", reads)],
        )?;
        let names: Vec<&str> = self.tests.iter().map(|it| it.name.as_str()).collect();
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
        let pairs = (table.positions("test", tests.len())?.into_iter())
            .zip(table.positions("line", lines.len())?);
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

/// No score depends on this table, so it may be taken out before results are passed on.
fn sources(folder: &Folder) -> Result<BTreeMap<String, String>, Error> {
    if !folder.has("sources") {
        return Ok(BTreeMap::new());
    }
    let table = folder.read("sources")?;
    Ok((table.texts("file")?.into_iter().zip(table.texts("text")?)).collect())
}
