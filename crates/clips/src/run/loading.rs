//! Asks the engine whether it accepts the program, and finds the line of what it refuses.

use std::time::Duration;

use lab_producer::Error;
use lab_producer::isolation::{Code, Permissions, TimeLimit};

use super::driver;
use super::output::{engine_error, print_note, split_at_notes};
use super::runner::{Job, Runner};
use crate::syntax::form::{Form, unqualified};
use crate::syntax::reader::{SyntaxError, tokens};
use crate::syntax::source::{Edit, Source};

/// What the engine prints between its message and its echo of a construct that it refuses.
pub const BEFORE_ECHO: &str = "\nERROR:\n";

/// The first construct that the engine refuses.
pub struct Refusal<'a> {
    source: &'a Source,
    /// The engine's message, on one line.
    pub message: String,
    /// The construct, as far as the engine had read it.
    echo: String,
}

/// Loads the constructs of some files, with the edit of a mutant if one is given, and runs nothing.
pub fn try_to_load<'a>(
    runner: &Runner,
    sources: impl Iterator<Item = &'a Source> + Clone,
    mutant: Option<(&Source, &Edit)>,
    limit: Duration,
) -> Result<Option<Refusal<'a>>, Error> {
    let mut lines = Vec::new();
    for source in sources.clone() {
        lines.extend([driver::load(source), print_note(&runner.marker, "", "")]);
    }
    let driver = driver::ending_in_exit(lines)?;
    let mut job = Job::new(&driver, TimeLimit::fixed(limit));
    job.code = mutant.map_or(Code::Unchanged, |_| Code::Mutated);
    for source in sources.clone() {
        let idle = source.commands().filter(|command| !prepares(command));
        let mut edits = Vec::from_iter(idle.map(|command| Edit::new(&command.span, "")));
        let own = mutant.filter(|(mutated, _)| mutated.name == source.name);
        edits.extend(own.map(|(_, edit)| edit.clone()));
        job.edit(source, edits);
    }
    let run = runner.run(&job, &mut Permissions::default())?;
    for (source, (text, _)) in sources.zip(split_at_notes(&run.output, &runner.marker)) {
        if let Some((message, echo)) = text.split_once(BEFORE_ECHO) {
            let words = engine_error(message).unwrap_or(message).split_whitespace();
            return Ok(Some(Refusal {
                source,
                message: Vec::from_iter(words).join(" "),
                echo: engine_error(echo)
                    .map_or(echo, |next| &echo[..echo.len() - next.len()])
                    .into(),
            }));
        }
    }
    Ok(None)
}

/// Whether later constructs may depend on a command.
fn prepares(command: &Form) -> bool {
    ["load", "load*", "clear"].contains(&command.head()) || command.head().starts_with("set-")
}

impl Refusal<'_> {
    /// The error for the user, with the file and the line.
    pub fn error(&self) -> Error {
        let message = format!("clips refuses this: {}", self.message);
        self.source.error(&SyntaxError::new(self.line(), message))
    }

    /// The line of the last token that the engine echoed. If it had read the whole construct, the
    /// fault may lie anywhere in that, and the line is its first.
    fn line(&self) -> u32 {
        let echo = tokens(&self.echo).unwrap_or_default();
        let (mut longest, mut line) = (0, 1);
        for form in &self.source.forms {
            let own = tokens(&self.source.text[form.span.clone()]).unwrap_or_default();
            let pairs = own.iter().zip(&echo);
            let same =
                pairs.take_while(|(own, echo)| unqualified(own.text) == unqualified(echo.text));
            let same = same.count();
            if same > longest {
                let last = own.get(echo.len() - 1).filter(|_| echo.len() < own.len());
                (longest, line) = (same, form.line + last.map_or(0, |token| token.line - 1));
            }
        }
        line
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_echo_of_a_refused_construct_leads_to_its_line() {
        let text = "(defrule a => (b))\n(defrule b\n (x) ; why\n =>\n (foo 1)\n (halt))";
        let source = &Source::of("a.clp", text);
        let line = |echo: &str| {
            let (message, echo) = (String::new(), echo.into());
            Refusal {
                source,
                message,
                echo,
            }
            .line()
        };
        assert_eq!(line("(defrule MAIN::b\n   (x)\n   =>\n   (foo"), 5);
        assert_eq!(line("(defrule MAIN::b (x) => (foo 1) (halt))"), 2);
    }
}
