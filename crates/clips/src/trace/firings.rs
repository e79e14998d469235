//! Reads the engine's trace, and finds for each firing those that helped to bring it about.

use std::collections::HashMap;

use super::probes::Note;
use crate::run::output::split_at_notes;
use crate::syntax::rule::Rule;

/// The command that turns the trace on.
pub const WATCH: &str = "(progn (watch rules) (watch facts) (watch activations) (watch focus))";

/// What asserted a fact, or put a rule on the agenda.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    /// Anything but a measured rule.
    Start,
    /// The firing with this position.
    Firing(usize),
}

/// One firing of a measured rule.
#[derive(Debug, PartialEq, Eq)]
pub struct Firing {
    /// The position of the rule among the measured ones.
    pub rule: usize,
    /// What put the rule on the agenda, and what asserted the facts that it matched.
    pub causes: Vec<Cause>,
    /// What last gave the focus to the rule's module.
    pub focuser: Option<Cause>,
}

/// What the trace of one run shows.
#[derive(Default)]
pub struct Firings {
    pub measured: Vec<Firing>,
    /// How many rules fired, measured or not.
    pub count: u64,
}

/// The state of the engine, as far as the trace has told it.
#[derive(Default)]
struct Replay<'a> {
    firings: Firings,
    /// The position of the firing that is under way.
    current: Option<usize>,
    /// The cause of each fact, by a name such as `f-3`.
    facts: HashMap<&'a str, Cause>,
    /// The causes of the activations on the agenda, by a text such as `rule: f-1,*`. The branches
    /// of an `or` and the ways to match a multifield share one.
    agenda: HashMap<&'a str, Vec<Cause>>,
    focusers: HashMap<&'a str, Cause>,
    /// The causes of the activation that has just been taken off the agenda to fire.
    firing_causes: Vec<Cause>,
}

/// Reads the output of a run under [`WATCH`]. `quiet` is that of the same run without it.
pub fn read(watched: &str, quiet: &str, marker: &str, rules: &[Rule]) -> Firings {
    let (mut replay, mut quiet) = (Replay::default(), split_at_notes(quiet, marker).into_iter());
    for (text, note) in split_at_notes(watched, marker) {
        let own = quiet.next().map_or("", |(own, _)| own);
        for line in lines_of_trace(text, own) {
            replay.follow(line);
        }
        match note.map(Note::parse) {
            Some(Note::Fires(rule, _)) => replay.fire(rule, rules[rule].module),
            Some(Note::Rests) => replay.current = None,
            Some(Note::Acts(_)) | None => {}
        }
    }
    replay.firings
}

/// The lines of the trace in a text, which holds them anywhere amid the program's `own` output.
fn lines_of_trace<'a>(mut text: &'a str, mut own: &str) -> Vec<&'a str> {
    let mut lines = Vec::new();
    while let Some(first) = text.chars().next() {
        if text.starts_with("==> ") || text.starts_with("<== ") || text.starts_with("FIRE ") {
            let line = text.split_inclusive('\n').next().unwrap_or(text);
            // The program's text may break off within a line, and the trace then goes on there.
            let common = line
                .bytes()
                .zip(own.bytes())
                .take_while(|(one, other)| one == other);
            let rest = line.get(common.count()..).unwrap_or(line);
            let is_own = rest.len() < line.len()
                && (rest.is_empty() || ["==> ", "<== "].iter().any(|sign| rest.starts_with(sign)));
            if !is_own {
                lines.push(line.trim_end());
                text = &text[line.len()..];
                continue;
            }
        }
        own = own.strip_prefix(first).unwrap_or(own);
        text = &text[first.len_utf8()..];
    }
    lines
}

impl<'a> Replay<'a> {
    fn follow(&mut self, line: &'a str) {
        let cause = self.current.map_or(Cause::Start, Cause::Firing);
        // A salience or the number of a firing stands before an activation.
        let after_number = |text: &'a str| Some(text.trim_start().split_once(' ')?.1.trim_start());
        let activation = |sign: &str| after_number(line.strip_prefix(sign)?);
        if let Some(activation) = activation("==> Activation ") {
            self.agenda.entry(activation).or_default().push(cause);
        } else if let Some(activation) = activation("<== Activation ") {
            self.take_off_agenda(activation);
        } else if let Some(activation) = activation("FIRE ") {
            let (_, matched) = activation.rsplit_once(": ").unwrap_or_default();
            self.firing_causes = Vec::from_iter(self.take_off_agenda(activation));
            let asserters = matched.split(',').filter_map(|fact| self.facts.get(fact));
            self.firing_causes.extend(asserters);
            self.firings.count += 1;
            self.current = None;
        } else if let Some(rest) = line.strip_prefix("==> ") {
            match rest.split_once(' ') {
                Some(("Focus", modules)) => {
                    let module = modules.split(' ').next().unwrap_or_default();
                    self.focusers.insert(module, cause);
                }
                Some((fact, _)) => _ = self.facts.insert(fact, cause),
                None => {}
            }
        }
    }

    fn take_off_agenda(&mut self, activation: &str) -> Option<Cause> {
        let causes = self.agenda.get_mut(activation)?;
        let latest = causes.pop();
        if causes.is_empty() {
            self.agenda.remove(activation);
        }
        latest
    }

    fn fire(&mut self, rule: usize, module: &str) {
        let mut causes = std::mem::take(&mut self.firing_causes);
        causes.sort();
        causes.dedup();
        self.current = Some(self.firings.measured.len());
        self.firings.measured.push(Firing {
            rule,
            causes,
            focuser: self.focusers.get(module).copied(),
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::rule::rules_of;
    use crate::syntax::source::Source;

    fn causes(watched: &str, quiet: &str) -> Vec<Vec<Cause>> {
        let source = Source::of("a.clp", "(defrule a =>) (defrule b =>) (defrule c =>)");
        let firings = read(watched, quiet, "#", &rules_of([&source]).unwrap()).measured;
        firings.into_iter().map(|firing| firing.causes).collect()
    }

    #[test]
    fn a_firing_is_caused_by_those_that_asserted_its_facts_and_the_one_that_activated_it() {
        let watched = "==> f-1     (x)\n==> Activation 0      a: f-1\nFIRE    1 a: f-1\n#F0 #\
            hi==> f-2     (y)\n==> Activation -10    b: f-2\n##FIRE    2 b: f-2\n#F1 #\
            <== f-1     (x)\n==> Activation 0      c: f-2,*\n##FIRE    3 c: f-2,*\n#F2 ###";
        let [a, b] = [0, 1].map(Cause::Firing);
        let expected = [vec![Cause::Start], vec![a], vec![a, b]];
        assert_eq!(causes(watched, "#F0 #hi###F1 ####F2 ###"), expected);
    }

    #[test]
    fn what_the_program_prints_is_no_trace_however_it_looks() {
        let own = "==> Activation 0      b: *\nFIRE    9 c: *\n==> ";
        let text = format!("{own}==> f-1     (x)\n");
        assert_eq!(lines_of_trace(&text, own), ["==> f-1     (x)"]);
        let text = "==> f-1     (x)\n==> f-2     (y)\n";
        assert_eq!(
            lines_of_trace(text, "==> f-2     (y)\n"),
            ["==> f-1     (x)"]
        );
    }
}
