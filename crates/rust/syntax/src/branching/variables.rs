//! Records the definitions and uses of variables.

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::Expr;

use super::found::{Definition, Step, Use};
use super::state::BranchFinder;
use crate::tokens::predicates::is_punct;
use crate::tokens::text::{print, words};

impl BranchFinder<'_> {
    /// Records one use, at `place`, of each variable that these tokens name.
    pub(super) fn use_names(&mut self, tokens: TokenStream, place: &impl ToTokens) {
        let names = variable_names(tokens);
        let variables = names.iter().filter_map(|name| self.scope.find(name));
        self.use_each(variables.map(|id| id.0).collect(), place);
    }

    /// Records one use of each variable. What a closure captures is used where the closure is made.
    pub(super) fn use_each(&mut self, mut variables: Vec<usize>, place: &impl ToTokens) {
        variables.sort_unstable();
        variables.dedup();
        for variable in variables {
            if self.is_own(variable) {
                self.step(Step::Use(self.state.found.uses.len()));
                self.state.found.uses.push(Use {
                    span: self.function.span_of(place),
                    variable,
                    predicate: self.state.predicate,
                });
            } else {
                self.state.captured.push(variable);
            }
        }
    }

    /// Records a definition of the variable at the root of an assigned place, as `a` in `a.b[0]`.
    pub(super) fn define_root(&mut self, place: &Expr) {
        match place {
            Expr::Field(field) => self.define_root(&field.base),
            Expr::Index(index) => self.define_root(&index.expr),
            Expr::Paren(inner) => self.define_root(&inner.expr),
            Expr::Unary(unary) => self.define_root(&unary.expr),
            Expr::Path(path) if let Some(name) = path.path.get_ident().map(print) => {
                match self.scope.find(&name).map(|variable| variable.0) {
                    Some(variable) if self.is_own(variable) => {
                        self.define(variable, self.function.span_of(path).start);
                    }
                    other => self.state.captured.extend(other),
                }
                self.state.assigned.insert(name);
            }
            _ => {}
        }
    }

    pub(super) fn define(&mut self, variable: usize, offset: usize) {
        self.step(Step::Define(self.state.found.definitions.len()));
        let definition = Definition { offset, variable };
        self.state.found.definitions.push(definition);
    }

    fn is_own(&self, variable: usize) -> bool {
        self.state.found.variables[variable].routine == self.state.routine
    }
}

/// The names among tokens that are no field, method, macro or part of a path, and the names that a
/// format string takes.
fn variable_names(tokens: TokenStream) -> Vec<String> {
    let tokens = Vec::from_iter(tokens);
    let mut names = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        let has = |distance: isize, sign| {
            let neighbour = tokens.get(at.wrapping_add_signed(distance));
            neighbour.is_some_and(|neighbour| is_punct(neighbour, sign))
        };
        match token {
            TokenTree::Group(group) => names.extend(variable_names(group.stream())),
            TokenTree::Ident(name) => {
                let is_member = has(-1, '.') && !has(-2, '.') || has(-1, ':') && has(-2, ':');
                let is_label = has(1, ':') || has(1, '!') && !has(2, '=');
                if !is_member && !is_label {
                    names.push(print(name));
                }
            }
            TokenTree::Literal(literal) => {
                let text = literal.to_string().replace("{{", "");
                for rest in text.split('{').skip(1) {
                    if let Some((hole, _)) = rest.split_once('}') {
                        names.extend(names_in_hole(hole).map(String::from));
                    }
                }
            }
            TokenTree::Punct(_) => {}
        }
    }
    names
}

/// The names in a hole of a format string, such as `value:>width$`.
fn names_in_hole(hole: &str) -> impl Iterator<Item = &str> {
    let (value, format) = hole.split_once(':').unwrap_or((hole, ""));
    let parts = format.split_inclusive('$');
    let counts = parts.filter_map(|part| words(part.strip_suffix('$')?).last());
    std::iter::once(value).chain(counts.map(|count| count.trim_start_matches('0')))
}
