//! Asks the engine whether it accepts the program, and finds the line of what it refuses.

use std::time::Duration;

use lab_producer::Error;
use lab_producer::isolation::{Code, Permissions, TimeLimit};

use super::driver;
use super::output::engine_error;
use super::runner::{Job, Runner};
use crate::project::base::RuleBase;
use crate::syntax::form::{Form, unqualified};
use crate::syntax::reader::{SyntaxError, tokens};
use crate::syntax::source::{Edit, Source};

/// What the engine prints between its message and its echo of a construct that it refuses.
pub const BEFORE_ECHO: &str = "\nERROR:\n";

/// The first construct that the engine refuses.
pub struct Refusal<'a> {
    /// The files in one of which the construct stands.
    sources: Vec<&'a Source>,
    /// The engine's message, on one line.
    pub message: String,
    /// The construct, as far as the engine had read it.
    echo: String,
}

/// Loads the constructs of the program and of some `scripts`, with the edit of a mutant if one is
/// given, and runs nothing.
pub fn try_to_load<'a>(
    runner: &Runner,
    base: &'a RuleBase,
    scripts: &'a [Source],
    mutant: Option<(&Source, &Edit)>,
    limit: Duration,
) -> Result<Option<Refusal<'a>>, Error> {
    let driver = driver::ending_in_exit(base.roots().chain(scripts).map(driver::load).collect())?;
    let mut job = Job::new(&driver, TimeLimit::fixed(limit));
    job.code = mutant.map_or(Code::Unchanged, |_| Code::Mutated);
    let sources = Vec::from_iter(base.program.iter().chain(scripts).chain(&base.helpers));
    for source in &sources {
        // The program is there already when a script's turn comes.
        let is_idle = |command: &&Form| match base.loaded_by(command) {
            Some(loaded) => base.is_of_program(loaded) && !base.is_of_program(source),
            None => !prepares(command) || command.head() == "clear" && !base.is_of_program(source),
        };
        let idle = source.commands().filter(is_idle);
        let mut edits = Vec::from_iter(idle.map(|command| Edit::new(&command.span, "")));
        let own = mutant.filter(|(mutated, _)| mutated.name == source.name);
        edits.extend(own.map(|(_, edit)| edit.clone()));
        job.edit(source, edits);
    }
    let output = runner.run(&job, &mut Permissions::default())?.output;
    let Some((message, echo)) = output.split_once(BEFORE_ECHO) else {
        return Ok(None);
    };
    let words = engine_error(message).unwrap_or(message).split_whitespace();
    let later = engine_error(echo).unwrap_or_default();
    Ok(Some(Refusal {
        message: Vec::from_iter(words).join(" "),
        echo: echo[..echo.len() - later.len()].into(),
        sources,
    }))
}

/// Whether later constructs may depend on a command.
fn prepares(command: &Form) -> bool {
    ["load", "load*", "clear"].contains(&command.head()) || command.head().starts_with("set-")
}

impl Refusal<'_> {
    /// The error for the user, with the file and the line.
    pub fn error(&self) -> Error {
        let message = format!("clips refuses this: {}", self.message);
        let (source, line) = self.place();
        source.error(&SyntaxError::new(line, message))
    }

    /// The file and the line of the last token that the engine echoed. If it had read the whole
    /// construct, the fault may lie anywhere in that, and the line is its first.
    fn place(&self) -> (&Source, u32) {
        let echo = comparable_tokens(&self.echo);
        let (mut longest, mut place) = (0, (self.sources[0], 1));
        for &source in &self.sources {
            for form in &source.forms {
                let own = comparable_tokens(&source.text[form.span.clone()]);
                let pairs = own.iter().zip(&echo);
                let same = pairs
                    .take_while(|((own, _), (echo, _))| own == echo)
                    .count();
                if same > longest {
                    let last = own.get(echo.len() - 1).filter(|_| echo.len() < own.len());
                    let line = form.line + last.map_or(0, |(_, line)| line - 1);
                    (longest, place) = (same, (source, line));
                }
            }
        }
        place
    }
}

/// The tokens of a construct with their lines, without the module that the engine adds in its echo.
fn comparable_tokens(construct: &str) -> Vec<(&str, u32)> {
    let all = tokens(construct).unwrap_or_default().into_iter();
    let mut all = Vec::from_iter(all.map(|token| (unqualified(token.text), token.line)));
    if matches!(all[..], [_, ("defglobal", _), (module, _), ..] if !module.starts_with('?')) {
        all.remove(2);
    }
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_echo_of_a_refused_construct_leads_to_its_line() {
        let text = "(defrule a => (b))\n(defrule b\n (x) ; why\n =>\n (foo 1)\n (halt))
            (defglobal ?*a* = 1)\n(defglobal ?*b* = (foo))";
        let sources = [
            &Source::of("first.clp", "(defrule c =>)"),
            &Source::of("a.clp", text),
        ];
        let check = |echo: &str, line| {
            let refusal = Refusal {
                sources: sources.into(),
                message: String::new(),
                echo: echo.into(),
            };
            let (source, found) = refusal.place();
            assert_eq!((&*source.name, found), ("a.clp", line));
        };
        check("(defrule MAIN::b\n   (x)\n   =>\n   (foo", 5);
        check("(defrule MAIN::b (x) => (foo 1) (halt))", 2);
        check("(defglobal MAIN ?*b* = (foo", 8);
    }
}
