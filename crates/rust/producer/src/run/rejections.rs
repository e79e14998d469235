//! Asks the SQLite in a test's process which edits of SQL it rejects.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::os::fd::AsFd;

use lab_mutant_generator::EditedSql;
use lab_producer::Error;
use lab_producer::isolation::{Code, TimeLimit};
use lab_runtime::rejections::{self as protocol, EDIT, IS_EDITED, PREPARED, REJECTED};

use crate::run::process::TestProcess;
use crate::session::Session;

/// Edits of SQL that are to be tried while a test runs.
pub(crate) struct Question<'a> {
    pub edits: &'a [&'a EditedSql],
    /// Whether the program holds the unchanged statements or the edited ones.
    pub code: Code,
    /// The memory that selects a mutant, if the program has switches.
    pub session: Option<&'a Session>,
    pub limit: TimeLimit,
}

/// What one run says of the edits of a [`Question`], by their positions.
#[derive(Default)]
pub(crate) struct Answer {
    /// The edits whose unchanged statements SQLite has prepared in the unchanged code.
    pub prepared: BTreeSet<usize>,
    /// The rejected edits, each with SQLite's message.
    pub rejected: BTreeMap<usize, String>,
}

impl Question<'_> {
    /// Runs a test once. How it ends does not matter, as a program may well ignore an error.
    pub fn ask(&self, mut process: TestProcess) -> Result<Answer, Error> {
        let path = &process.test.binary.path;
        let failed = || Error::file("run", path);
        let file = self.write().map_err(failed())?;
        let mut descriptors = vec![(file.as_fd(), protocol::DESCRIPTOR)];
        descriptors.extend(self.session.map(Session::descriptor));
        process.run_new(self.code, self.limit, &descriptors)?;
        let bytes = lab_process::contents(&file).map_err(failed())?;
        let mut answer = Answer::default();
        for (kind, fields) in protocol::records(&String::from_utf8_lossy(&bytes)) {
            let number = fields.first().and_then(|digits| digits.parse().ok());
            match (
                kind,
                number.filter(|at| *at < self.edits.len()),
                fields.get(1),
            ) {
                (PREPARED, Some(number), _) => _ = answer.prepared.insert(number),
                (REJECTED, Some(number), Some(&message)) => {
                    answer.rejected.insert(number, message.into());
                }
                _ => {}
            }
        }
        Ok(answer)
    }

    fn write(&self) -> io::Result<std::fs::File> {
        let mut text = protocol::SIGNATURE.to_owned();
        if self.code == Code::Mutated {
            text += &protocol::record(IS_EDITED, []);
        }
        for EditedSql { original, edited } in self.edits {
            text += &protocol::record(EDIT, original.iter().chain(edited).map(String::as_str));
        }
        let mut file = lab_process::anonymous_file()?;
        file.write_all(text.as_bytes())?;
        Ok(file)
    }
}
