//! The table of what a part depends on outside its subject.

use std::io;

use lab_model::{Input, InputKind, Inputs};

use crate::Error;
use crate::folder::Folder;
use crate::parquet::draft::Draft;

/// The metadata key in `tests.parquet` which says that a table of the files and environment
/// variables read was stored too, so that a lost table is not taken for an empty one.
pub(crate) const INPUTS_KEY: &str = "inputs";

impl Folder {
    pub(crate) fn write_inputs(&self, inputs: &Inputs) -> io::Result<()> {
        if inputs.is_empty() {
            return Ok(());
        }
        let rows = Vec::from_iter(inputs.iter());
        let draft = Draft::new(&rows)
            .column("kind", |input| input.kind.name())
            .column("name", |input| input.name.as_str())
            .column("fingerprint", |input| input.fingerprint.as_str());
        self.write("inputs", draft, &[])
    }

    pub(crate) fn read_inputs(&self) -> Result<Inputs, Error> {
        if !self.read("tests")?.keys.contains_key(INPUTS_KEY) {
            return Ok(Inputs::default());
        }
        if !self.has("inputs") {
            return Ok(Inputs::from_iter([Input {
                kind: InputKind::Unknown,
                name: "the stored table of inputs is missing".into(),
                fingerprint: String::new(),
            }]));
        }
        let table = self.read("inputs")?;
        let kinds = table.variants("kind")?;
        let (names, fingerprints) = (table.texts("name")?, table.texts("fingerprint")?);
        let input = |row: usize| Input {
            kind: kinds[row],
            name: names[row].clone(),
            fingerprint: fingerprints[row].clone(),
        };
        Ok((0..table.height()).map(input).collect())
    }
}
