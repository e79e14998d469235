//! Spots the small switches that will not compile, so that their mutants start in a copy of the body.
//!
//! The compiler reports these errors late, one at a time, or far from their cause. A guess here
//! decides only the form in which the compiler is first asked.

use lab_syntax::syn::visit::{self, Visit};
use lab_syntax::syn::{self, Expr};
use lab_syntax::{Function, Span, print, words};

use super::jumps::{self, Loop};
use crate::mutant::{Form, Mutant};
use crate::operator::Operator;

/// The ends of expressions that take their type from their use.
const TYPED_BY_USE: [&str; 4] = [".sum()", ".product()", ".into()", "Default::default()"];

/// What the syntax of one function says about its small switches.
pub(super) struct Foresight<'a> {
    function: &'a Function,
    text: &'a str,
    loops: Vec<Loop>,
    /// The arms of a `match` whose borrow, under a guard, would last into an arm that assigns to
    /// what is matched.
    borrowing_arms: Vec<Span>,
}

impl<'a> Foresight<'a> {
    /// Looks at a function. `text` is that of its file.
    pub fn of(function: &'a Function, text: &'a str) -> Self {
        let mut foresight = Self {
            loops: jumps::loops(function, text),
            borrowing_arms: Vec::new(),
            function,
            text,
        };
        if print(&function.signature.output).contains('&') {
            foresight.visit_block(&function.body);
        }
        foresight
    }

    /// Whether the mutant is expected not to compile behind a small switch.
    pub fn needs_copy(&self, mutant: &Mutant) -> bool {
        let original = &self.text[mutant.span.clone()];
        let mut loops = self.loops.iter();
        let target = loops.find(|found| found.jumps.contains(&mutant.span.start));
        match mutant.operator {
            Operator::LoopExit if target.is_some_and(|target| target.initialises) => true,
            // Without a copy the mutant would be left to a rebuild, which is too much for a guess.
            _ if self.function.hides_type() => false,
            _ if self.borrows_temporary(mutant) => true,
            Operator::LoopExit => {
                original == "continue" && target.is_some_and(|target| target.gives_value)
            }
            Operator::RemovedNegation => self.negates_reference(mutant),
            Operator::ArmDeletion => self.borrowing_arms.contains(&mutant.span),
            Operator::ReturnValue => {
                mutant.replacement.contains(original)
                    && TYPED_BY_USE.iter().any(|end| original.ends_with(end))
            }
            _ => false,
        }
    }

    /// Whether a mutant takes the sign from a variable bound by `ref`, which leaves another type.
    fn negates_reference(&self, mutant: &Mutant) -> bool {
        let Form::Copy { whole, .. } = &mutant.form else {
            return false;
        };
        let operand = self
            .text
            .get(mutant.span.end..whole.end)
            .unwrap_or_default();
        let before = Vec::from_iter(words(
            &self.text[self.function.span.start..mutant.span.start],
        ));
        let last_mention = before.windows(2).rfind(|pair| pair[1] == operand);
        last_mention.is_some_and(|pair| pair[0] == "ref")
    }

    /// Whether a mutant's switch would enclose a constant such as `&mut 0`, and so drop it too soon.
    fn borrows_temporary(&self, mutant: &Mutant) -> bool {
        let Form::Copy {
            whole,
            has_temporaries: false,
        } = &mutant.form
        else {
            return false;
        };
        mutant.operator == Operator::Constant && self.text[whole.clone()].starts_with("&mut ")
    }
}

impl Visit<'_> for Foresight<'_> {
    fn visit_expr_match(&mut self, matched: &syn::ExprMatch) {
        let assignment = format!("{} = ", print(&matched.expr));
        let is_place = matches!(*matched.expr, Expr::Unary(_) | Expr::Field(_));
        for (position, arm) in matched.arms.iter().enumerate() {
            let mut later = matched.arms[position + 1..].iter();
            if is_place
                && print(&arm.pat).contains("ref ")
                && later.any(|other| print(&other.body).contains(&assignment))
            {
                let span = self.function.span_with_attributes(arm);
                self.borrowing_arms.push(span);
            }
        }
        visit::visit_expr_match(self, matched);
    }

    fn visit_item(&mut self, _: &syn::Item) {}
}
