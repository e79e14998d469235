//! One file of constructs, commands or facts.

use std::ops::Range;

use lab_model::text::{decode_source, suggestion, without_bom};
use lab_producer::Error;

use super::form::{CONSTRUCTS, Form};
use super::reader::{self, SyntaxError};

const MAX_QUOTED_CHARS: usize = 40;

/// A file that has been read.
pub struct Source {
    /// The path from the subject's folder, without `.gz`.
    pub name: String,
    pub text: String,
    pub forms: Vec<Form>,
    /// Whether each character was one byte, as it must be again in the file that the engine gets.
    is_latin1: bool,
}

/// Text that takes the place of some bytes of a source.
#[derive(Clone, Debug)]
pub struct Edit {
    pub span: Range<usize>,
    pub text: String,
}

impl Edit {
    pub fn new(span: &Range<usize>, text: impl Into<String>) -> Self {
        let (span, text) = (span.clone(), text.into());
        Self { span, text }
    }

    pub fn insert(position: usize, text: impl Into<String>) -> Self {
        Self::new(&(position..position), text)
    }
}

impl Source {
    /// Reads the content of a file. Fails with the line of the first thing that is no list.
    pub fn read(name: &str, bytes: Vec<u8>) -> Result<Self, Error> {
        let mut source = Self {
            name: name.into(),
            is_latin1: str::from_utf8(&bytes).is_err(),
            text: decode_source(bytes),
            forms: Vec::new(),
        };
        source.forms = reader::read(&source.text).map_err(|error| source.error(&error))?;
        if let Some(stray) = source.forms.iter().find(|form| !form.is_list()) {
            let characters = stray.token().unwrap_or_default().chars();
            let token = String::from_iter(characters.take(MAX_QUOTED_CHARS));
            let message = format!(
                "`{token}` stands outside all parentheses; remove it, or if it is an answer to a \
                 question, move it to the test's .in file"
            );
            return Err(source.error(&SyntaxError::new(stray.line, message)));
        }
        Ok(source)
    }

    /// The error for a fault in this file, which names the file and the line.
    pub fn error(&self, error: &SyntaxError) -> Error {
        Error::Unusable(format!("{}:{}: {}", self.name, error.line, error.message))
    }

    /// The lists at the top of the file that define nothing.
    pub fn commands(&self) -> impl Iterator<Item = &Form> {
        self.forms.iter().filter(|form| !form.is_construct())
    }

    pub fn has_commands(&self) -> bool {
        self.commands().next().is_some()
    }

    /// Fails if the engine would silently pass over a command, or if one is a misspelt construct.
    pub fn check_commands(&self) -> Result<(), Error> {
        let fail = |form: &Form, message| Err(self.error(&SyntaxError::new(form.line, message)));
        if let Some(batch) = self.commands().find(|form| form.head() == "batch") {
            return fail(batch, "`batch` works only at the prompt; write `batch*`");
        }
        for command in self
            .commands()
            .filter(|command| command.head().starts_with("def"))
        {
            let hint = suggestion(command.head(), CONSTRUCTS.into_iter());
            if hint != ";" {
                let message = format!("`{}` starts no construct{hint} correct it", command.head());
                return Err(self.error(&SyntaxError::new(command.line, message)));
            }
        }
        for pair in self.forms.windows(2).filter(|_| self.has_commands()) {
            if !self.text[pair[0].span.end..pair[1].span.start].contains(['\n', '\r']) {
                let message = "clips runs only the first command of a line; give each its own";
                return fail(&pair[1], message);
            }
        }
        Ok(())
    }

    /// The column of a byte, counted in characters from 1.
    pub fn column(&self, position: usize) -> u32 {
        let before = without_bom(&self.text[..position]);
        let line = before.rsplit('\n').next().unwrap_or_default();
        line.chars().count() as u32 + 1
    }

    /// How many lines a form takes up.
    pub fn height(&self, form: &Form) -> u32 {
        self.text[form.span.clone()].lines().count() as u32
    }

    /// The text with these edits. One that lies within another is left out.
    pub fn edited(&self, mut edits: Vec<Edit>) -> String {
        edits.sort_by_key(|edit| edit.span.start);
        let (mut text, mut done) = (String::new(), 0);
        for edit in edits {
            if edit.span.start >= done {
                text += &self.text[done..edit.span.start];
                text += &edit.text;
                done = edit.span.end;
            }
        }
        text + &self.text[done..]
    }

    /// The content of a file that gives the engine this text, which is a version of the source.
    pub fn encode(&self, text: &str) -> Vec<u8> {
        let text = without_bom(text);
        let mut bytes = if self.is_latin1 {
            Vec::from_iter(text.chars().map(|character| character as u8))
        } else {
            text.into()
        };
        // The engine runs a command when it meets the end of its line.
        if !bytes.ends_with(b"\n") {
            bytes.push(b'\n');
        }
        bytes
    }
}

#[cfg(test)]
impl Source {
    pub fn of(name: &str, text: &str) -> Self {
        Self::read(name, text.into()).unwrap()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_in_latin_1_keeps_its_bytes() {
        let bytes = b"(a \"\xe9\") ; \xfc\r\n";
        let source = Source::read("a.clp", bytes.into()).unwrap();
        assert_eq!(source.encode(&source.text), bytes);
    }

    #[test]
    fn an_edit_within_another_is_left_out() {
        let edits = vec![Edit::new(&(4..5), "x"), Edit::new(&(3..6), "y")];
        assert_eq!(Source::of("a.clp", "(a (b) c)").edited(edits), "(a y c)");
    }

    #[test]
    fn two_commands_on_a_line_are_refused_and_two_constructs_are_not() {
        let check = |text| Source::of("t.bat", text).check_commands();
        assert!(check("(deffacts a) (deffacts b)").is_ok());
        let error = check("\n(reset) (run)").unwrap_err().to_string();
        assert!(error.starts_with("t.bat:2: clips runs only"), "{error}");
    }
}
