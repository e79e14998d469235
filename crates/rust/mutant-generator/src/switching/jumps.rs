//! The `break`s and `continue`s of a function, each with the loop that it leaves.

use lab_syntax::syn::visit::{self, Visit};
use lab_syntax::syn::{self, Expr, Pat, ReturnType, Stmt};
use lab_syntax::{Function, Span, contains, print, words};

/// A loop, with the jumps that name it or stand directly in it.
pub(super) struct Loop {
    pub span: Span,
    /// Where the keyword of each `break` without a value, and of each `continue`, starts.
    pub jumps: Vec<usize>,
    /// Whether the loop gives a value, so that a bare `break` has the wrong type.
    pub gives_value: bool,
    /// Whether the loop sets an immutable variable for the code after it. Each way out has then set
    /// it, and no way round has, so no jump can turn into the other.
    pub initialises: bool,
    label: Option<String>,
}

/// Lists the loops of a function, outer ones first. `text` is that of the function's file.
pub(super) fn loops(function: &Function, text: &str) -> Vec<Loop> {
    let mut walker = Walker {
        function,
        loops: Vec::new(),
        around: Vec::new(),
        deferred: Vec::new(),
        assignments: Vec::new(),
    };
    walker.visit_block(&function.body);
    let mut tails = Vec::new();
    if matches!(&function.signature.output, ReturnType::Type(_, given) if print(given) != "()") {
        tails_of(&function.body, &mut tails);
    }
    for found in &mut walker.loops {
        let is_tail = |tail: &&Expr| function.span_of(tail) == found.span;
        found.gives_value |= tails.iter().any(is_tail);
        for (name, scope) in &walker.deferred {
            let is_own =
                |(assigned, span): &&(String, Span)| assigned == name && contains(scope, span);
            let mut assignments = walker.assignments.iter().filter(is_own).peekable();
            found.initialises |= contains(scope, &found.span)
                && assignments.peek().is_some()
                && assignments.all(|(_, span)| contains(&found.span, span))
                && words(&text[found.span.end..scope.end]).any(|word| word == name);
        }
    }
    walker.loops
}

/// Collects the expressions in which a block may end.
fn tails_of<'a>(block: &'a syn::Block, tails: &mut Vec<&'a Expr>) {
    if let Some(Stmt::Expr(tail, None)) = block.stmts.last() {
        branches_of(tail, tails);
    }
}

fn branches_of<'a>(expression: &'a Expr, tails: &mut Vec<&'a Expr>) {
    match expression {
        Expr::Block(syn::ExprBlock { block, .. }) | Expr::Unsafe(syn::ExprUnsafe { block, .. }) => {
            tails_of(block, tails);
        }
        Expr::Match(matched) => {
            for arm in &matched.arms {
                branches_of(&arm.body, tails);
            }
        }
        Expr::If(conditional) => {
            tails_of(&conditional.then_branch, tails);
            if let Some((_, otherwise)) = &conditional.else_branch {
                branches_of(otherwise, tails);
            }
        }
        other => tails.push(other),
    }
}

struct Walker<'a> {
    function: &'a Function,
    loops: Vec<Loop>,
    /// The positions in `loops` of those around the code being visited.
    around: Vec<usize>,
    /// Each immutable variable that is declared without a value, with the rest of its block.
    deferred: Vec<(String, Span)>,
    /// The text of the left side of each assignment, with the assignment's span.
    assignments: Vec<(String, Span)>,
}

impl Walker<'_> {
    fn target(&mut self, label: Option<&syn::Lifetime>) -> Option<&mut Loop> {
        let label = label.map(print);
        let is_meant = |index: &&usize| label.is_none() || self.loops[**index].label == label;
        let index = *self.around.iter().rfind(is_meant)?;
        Some(&mut self.loops[index])
    }
}

impl Visit<'_> for Walker<'_> {
    fn visit_expr(&mut self, expression: &Expr) {
        let (function, depth) = (self.function, self.around.len());
        match expression {
            Expr::Loop(syn::ExprLoop { label, .. })
            | Expr::While(syn::ExprWhile { label, .. })
            | Expr::ForLoop(syn::ExprForLoop { label, .. }) => {
                self.around.push(self.loops.len());
                self.loops.push(Loop {
                    span: function.span_of(expression),
                    label: label.as_ref().map(|label| print(&label.name)),
                    jumps: Vec::new(),
                    gives_value: false,
                    initialises: false,
                });
            }
            Expr::Break(jump) if let Some(target) = self.target(jump.label.as_ref()) => {
                match &jump.expr {
                    Some(value) => target.gives_value |= print(value) != "()",
                    None => target.jumps.push(function.span_of(&jump.break_token).start),
                }
            }
            Expr::Continue(jump) if let Some(target) = self.target(jump.label.as_ref()) => {
                let keyword = function.span_of(&jump.continue_token);
                target.jumps.push(keyword.start);
            }
            Expr::Assign(assignment) => {
                let span = function.span_of(expression);
                self.assignments.push((print(&assignment.left), span));
            }
            _ => {}
        }
        visit::visit_expr(self, expression);
        self.around.truncate(depth);
    }

    fn visit_block(&mut self, block: &syn::Block) {
        for statement in &block.stmts {
            if let Stmt::Local(local @ syn::Local { init: None, .. }) = statement
                && let Some(name) = immutable_name(&local.pat)
            {
                let [from, to] = [Some(statement), block.stmts.last()];
                let scope = self.function.span_of(&from).end..self.function.span_of(&to).end;
                self.deferred.push((name, scope));
            }
        }
        visit::visit_block(self, block);
    }

    fn visit_item(&mut self, _: &syn::Item) {}
}

fn immutable_name(pattern: &Pat) -> Option<String> {
    match pattern {
        Pat::Type(typed) => immutable_name(&typed.pat),
        Pat::Ident(binding) if binding.mutability.is_none() => Some(print(&binding.ident)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use lab_syntax::Source;

    /// `expected` has, for each loop, its number of jumps, `gives_value` and `initialises`.
    #[track_caller]
    fn check(file: &str, expected: &[(usize, bool, bool)]) {
        let source = Source::parse(file.into()).unwrap();
        let loops = super::loops(&source.functions[0], &source.text).into_iter();
        let found = loops.map(|found| (found.jumps.len(), found.gives_value, found.initialises));
        assert_eq!(Vec::from_iter(found), expected);
    }

    #[test]
    fn a_jump_belongs_to_the_loop_that_it_names_or_else_to_the_innermost() {
        let file = "fn f() { 'a: loop { for _ in b { break; continue 'a; } break } }";
        check(file, &[(2, false, false), (1, false, false)]);
    }

    #[test]
    fn a_loop_gives_a_value_by_a_break_or_as_the_end_of_its_function() {
        check("fn f() { let a = loop { break 1 }; }", &[(0, true, false)]);
        check(
            "fn f() -> u8 { if a { loop {} } else { 0 } }",
            &[(0, true, false)],
        );
        check("fn f() -> u8 { loop {}; 0 }", &[(0, false, false)]);
    }

    #[test]
    fn a_loop_initialises_an_immutable_variable_that_only_it_sets_and_that_is_used_later() {
        let file =
            |start: &str, end: &str| format!("fn f() {{ {start}; loop {{ a = 1; break }} {end} }}");
        check(&file("let a: u8", "g(a)"), &[(1, false, true)]);
        check(&file("let mut a", "g(a)"), &[(1, false, false)]);
        check(&file("let a", "g()"), &[(1, false, false)]);
        check(
            &file("let a; if b { a = 2; return }", "g(a)"),
            &[(1, false, false)],
        );
    }
}
