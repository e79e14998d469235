//! Keeps the verdict of each rule up to date as contexts come and go.

use crate::pool::{Change, Pool};
use crate::recheck::Evaluation;
use crate::tree::Node;
use crate::{Context, ContextId, Error, Formula, Link, Ontology, Pattern, Seconds, Verdict};

/// How a rule is checked after a change to a pattern that it ranges over. Both give one verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strategy {
    /// Only the sub-formulae that the change affects are evaluated.
    Incremental,
    /// The whole rule is evaluated again.
    WholeRule,
}

/// What is kept of a rule's last check.
enum Kept {
    Tree(Node),
    Verdict(Verdict),
}

struct Rule {
    name: String,
    formula: Formula,
    kept: Kept,
}

/// Holds contexts, and checks rules over them after each change.
pub struct Checker {
    strategy: Strategy,
    pool: Pool,
    rules: Vec<Rule>,
    evaluated_nodes: u64,
}

impl Rule {
    fn verdict(&self) -> &Verdict {
        match &self.kept {
            Kept::Tree(root) => &root.verdict,
            Kept::Verdict(verdict) => verdict,
        }
    }
}

impl Checker {
    /// A checker with no pattern, rule or context, whose clock stands at 0.
    pub fn new(strategy: Strategy, ontology: Ontology) -> Self {
        Self {
            strategy,
            pool: Pool::new(ontology),
            rules: Vec::new(),
            evaluated_nodes: 0,
        }
    }

    /// Names a pattern, for quantifiers to range over. It takes in the contexts that are held.
    pub fn define_pattern(&mut self, name: &str, pattern: Pattern) -> Result<(), Error> {
        self.pool.define(name, pattern)
    }

    /// Adds a rule, and checks it on the contexts that are held.
    pub fn add_rule(&mut self, name: &str, formula: Formula) -> Result<(), Error> {
        if self.rule(name).is_ok() {
            return Err(Error::Duplicate(name.into()));
        }
        formula.validate(&self.pool, &[])?;
        let mut pass = Evaluation::new(&self.pool);
        let kept = match self.strategy {
            Strategy::Incremental => Kept::Tree(Node::build(&formula, &mut pass)),
            Strategy::WholeRule => Kept::Verdict(pass.recheck(&formula)),
        };
        self.evaluated_nodes += pass.nodes;
        let name = name.into();
        self.rules.push(Rule {
            name,
            formula,
            kept,
        });
        Ok(())
    }

    /// Adds a context to each pattern that it matches.
    pub fn add(&mut self, context: Context) -> Result<ContextId, Error> {
        let change = self.pool.add(context)?;
        self.follow(&change);
        Ok(change.context)
    }

    /// Takes a context out of all patterns, and forgets it.
    pub fn remove(&mut self, id: ContextId) -> Result<(), Error> {
        let change = self.pool.remove(id)?;
        self.follow(&change);
        Ok(())
    }

    /// Sets the clock. Contexts leave the patterns that they are too old for, and those that are
    /// then in no pattern are forgotten.
    pub fn advance_to(&mut self, now: Seconds) -> Result<(), Error> {
        for id in self.pool.advance_to(now)? {
            let change = self.pool.expire(id);
            self.follow(&change);
        }
        Ok(())
    }

    /// The time on the clock.
    pub fn now(&self) -> Seconds {
        self.pool.now()
    }

    /// The context with this id, if it is still held.
    pub fn context(&self, id: ContextId) -> Option<&Context> {
        self.pool.context(id)
    }

    /// The contexts that match a pattern now, in the order in which they were added.
    pub fn members(&self, pattern: &str) -> Result<Vec<(ContextId, &Context)>, Error> {
        self.pool.require_pattern(pattern)?;
        Ok(self.pool.members(pattern).collect())
    }

    /// The verdict that is kept for a rule. This evaluates nothing.
    pub fn verdict(&self, rule: &str) -> Result<&Verdict, Error> {
        Ok(self.rule(rule)?.verdict())
    }

    /// Evaluates a rule from scratch, with no use of what is kept.
    pub fn recheck(&self, rule: &str) -> Result<Verdict, Error> {
        Ok(Evaluation::new(&self.pool).recheck(&self.rule(rule)?.formula))
    }

    /// Each link of each rule that does not hold, with the rule's name, in the order of the rules.
    pub fn violations(&self) -> Vec<(String, Link)> {
        let mut violations = Vec::new();
        for rule in self.rules.iter().filter(|rule| !rule.verdict().holds) {
            for link in &rule.verdict().links {
                violations.push((rule.name.clone(), link.clone()));
            }
        }
        violations
    }

    /// How many nodes of formulae have been evaluated or visited to keep the verdicts up to date.
    pub fn evaluated_nodes(&self) -> u64 {
        self.evaluated_nodes
    }

    fn rule(&self, name: &str) -> Result<&Rule, Error> {
        let found = self.rules.iter().find(|rule| rule.name == name);
        found.ok_or_else(|| Error::UnknownRule(name.into()))
    }

    fn follow(&mut self, change: &Change) {
        for Rule { formula, kept, .. } in &mut self.rules {
            if !formula.ranges_over(&change.patterns) {
                continue;
            }
            let mut pass = Evaluation::new(&self.pool);
            match kept {
                Kept::Tree(root) => _ = root.update(formula, change, &mut pass),
                Kept::Verdict(verdict) => *verdict = pass.recheck(formula),
            }
            self.evaluated_nodes += pass.nodes;
        }
    }
}
