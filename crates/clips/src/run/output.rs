//! What the engine prints, and how that is compared with what a test expects.

use lab_model::Outcome;
use lab_model::text::{decode_source, without_bom};

/// An unfinished line may be this much longer than all that is expected, and still be only blanks
/// or a note of the engine's.
const SPARE_BYTES: usize = 1000;

/// The parts of the engine, by the names with which its messages start.
const MESSAGE_SOURCES: &str = "AGENDA ANALYSIS ARGACCES BLOAD BSAVE CLASSEXM CLASSFUN CLASSPSR \
    CLSLTPSR COMMLINE CONSCOMP CONSTRCT CSTRCPSR CSTRNBIN CSTRNCHK CSTRNPSR DEFAULT DFFNXFUN \
    DFFNXPSR DFNXPSR DRIVE EMATHFUN EVALUATN EXPRNPSR FACTMCH FACTMNGR FACTQPSR FACTRHS GENRCCOM \
    GENRCEXE GENRCFUN GENRCPSR GLOBLDEF GLOBLPSR INCRRSET INHERPSR INSCOM INSFILE INSFUN INSMNGR \
    INSMODDP INSMULT INSQYPSR IOFUN MEMORY MISCFUN MODULDEF MODULPSR MSGCOM MSGFUN MSGPASS MSGPSR \
    MULTIFUN OBJBIN OBJRTBLD OBJRTMCH PATTERN PRCCODE PRCDRPSR PRNTUTIL ROUTER RULEBLD RULECSTR \
    RULELHS RULEPSR SCANNER STRNGFUN SYSDEP TEXTPRO TMPLTDEF TMPLTFUN TMPLTRHS";

/// How a run of the engine ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// The engine exited with this code.
    Exited(i32),
    /// The engine crashed or was stopped.
    Cut(Outcome),
}

/// What a test must print, and the code that it must exit with.
pub struct Oracle {
    text: String,
    code: i32,
}

impl Oracle {
    pub fn new(output: &str, code: i32) -> Self {
        let text = comparable(output);
        Self { text, code }
    }

    /// The outcome of a run. One that was cut off has failed if it had already printed something wrong.
    pub fn judge(&self, output: &str, ending: Ending) -> Outcome {
        match ending {
            Ending::Exited(code) if code == self.code && comparable(output) == self.text => {
                Outcome::Passed
            }
            Ending::Exited(_) => Outcome::Failed,
            Ending::Cut(Outcome::Unmeasured) => Outcome::Unmeasured,
            Ending::Cut(_) if self.rules_out(output) => Outcome::Failed,
            Ending::Cut(outcome) => outcome,
        }
    }

    /// Whether a run that has printed this can no longer pass, whatever follows.
    pub fn rules_out(&self, so_far: &str) -> bool {
        let (lines, unfinished) = so_far.rsplit_once('\n').unwrap_or(("", so_far));
        !self.text.starts_with(&comparable(lines))
            || unfinished.trim_end().len() > self.text.len() + SPARE_BYTES
    }

    /// Describes the first line in which an output differs from the expected one.
    pub fn difference(&self, output: &str) -> String {
        let output = comparable(output);
        let pairs = self.text.lines().zip(output.lines());
        let same = pairs.take_while(|(one, other)| one == other).count();
        let [expected, printed] = [&self.text, &output].map(|text| match text.lines().nth(same) {
            Some(line) => format!("`{line}`"),
            None => "nothing more".into(),
        });
        format!("line {}: expected {expected}, got {printed}", same + 1)
    }
}

/// Decodes each line as UTF-8 if it is valid, and else as Latin-1. Files of both kinds may print.
pub fn decode(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|error| {
        let lines = error.as_bytes().split_inclusive(|byte| *byte == b'\n');
        lines.map(|line| decode_source(line.into())).collect()
    })
}

/// Splits an output at the notes that lab's own commands print between two markers. Each part is
/// the program's text, and the note that follows it.
pub fn split_at_notes<'a>(output: &'a str, marker: &str) -> Vec<(&'a str, Option<&'a str>)> {
    let (mut parts, mut pieces) = (Vec::new(), output.split(marker));
    while let Some(text) = pieces.next() {
        parts.push((text, pieces.next()));
    }
    parts
}

/// The command that prints a note. `values` are further arguments of `printout`.
pub fn print_note(marker: &str, note: &str, values: &str) -> String {
    format!("(printout t \"{marker}{note}\"{values} \"{marker}\")")
}

/// The output from the engine's first error message on, which starts like `[EXPRNPSR3] `.
pub fn engine_error(output: &str) -> Option<&str> {
    let is_error = |message: &&str| {
        let letters = message[1..].bytes().take_while(u8::is_ascii_uppercase);
        let (source, rest) = message[1..].split_at(letters.count());
        let after = rest.trim_start_matches(|character: char| character.is_ascii_digit());
        after.len() < rest.len()
            && MESSAGE_SOURCES.split(' ').any(|known| known == source)
            && after.starts_with("] ")
            && !after.starts_with("] WARNING")
    };
    let starts = output.match_indices('[');
    starts.map(|(start, _)| &output[start..]).find(is_error)
}

/// An output without what editors change, and without the line that `load` prints for each
/// construct. That line shows the shape of a rule, and would give away a mutant that does nothing.
fn comparable(output: &str) -> String {
    let mut text = String::new();
    for line in without_bom(output).lines() {
        let is_loading = line.starts_with("Defining def") || line.starts_with("Redefining def");
        if !(is_loading && line.contains(": ")) {
            text += line.trim_end();
            text.push('\n');
        }
    }
    text.trim_end().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blanks_at_the_ends_of_lines_and_the_notes_of_loading_do_not_count() {
        let oracle = Oracle::new("\u{feff}Defining defrule: r +j+j\r\na \r\n b\r\n\r\n", 0);
        let judge = |output, code| oracle.judge(output, Ending::Exited(code));
        assert_eq!(judge("Defining defrule: r +j\na\n b", 0), Outcome::Passed);
        assert_eq!(judge("a\nb", 0), Outcome::Failed);
        assert_eq!(judge("a\n b", 1), Outcome::Failed);
        let difference = "line 2: expected ` b`, got nothing more";
        assert_eq!(oracle.difference("a\n"), difference);
    }

    #[test]
    fn no_start_of_a_passing_output_is_ruled_out() {
        let (oracle, output) = (
            Oracle::new("a\n\nb", 0),
            "Defining defrule: r\na  \n\nb\n\n",
        );
        assert!((0..=output.len()).all(|end| !oracle.rules_out(&output[..end])));
        assert!(oracle.rules_out("a\nb\n") && oracle.rules_out(&"a".repeat(2000)));
    }

    #[test]
    fn a_warning_or_an_instance_is_no_error() {
        assert_eq!(
            engine_error("[PHASE1] [ROBOT] [CSTRCPSR1] WARNING: a ["),
            None
        );
        assert_eq!(engine_error("a[PRNTUTIL7] b"), Some("[PRNTUTIL7] b"));
    }
}
