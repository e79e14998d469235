//! Finds the definitions and uses of variables.

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::visit::Visit;
use syn::{Expr, Pat};

use super::walk::Walk;
use super::{Definition, Step, Use, Variable};
use crate::flow::bindings;
use crate::macro_body::is;
use crate::{Span, print, words};

impl Walk<'_> {
    pub(super) fn bind(&mut self, pattern: &Pat, is_irrefutable: bool) {
        let offset = self.function.span_of(pattern).start;
        for name in bindings(pattern, is_irrefutable) {
            self.bind_name(name, offset);
        }
    }

    pub(super) fn bind_name(&mut self, name: String, offset: usize) {
        let variable = self.declare_name(name);
        self.define(variable, offset);
    }

    /// The variables get no value.
    pub(super) fn declare(&mut self, pattern: &Pat) {
        for name in bindings(pattern, true) {
            self.declare_name(name);
        }
    }

    pub(super) fn use_path(&mut self, path: &syn::Path) {
        if let Some(variable) = path.get_ident().and_then(|it| self.find(&print(it))) {
            self.use_variable(variable, self.function.span_of(path));
        }
    }

    /// One use of each variable that the input of a macro, or a format string, names.
    pub(super) fn use_words(&mut self, tokens: TokenStream, place: &impl ToTokens) {
        let words = mentions(tokens);
        self.use_each(words.iter().filter_map(|it| self.find(it)).collect(), place);
    }

    pub(super) fn use_each(&mut self, mut variables: Vec<usize>, place: &impl ToTokens) {
        variables.sort_unstable();
        variables.dedup();
        for variable in variables {
            self.use_variable(variable, self.function.span_of(place));
        }
    }

    /// A compound assignment uses its variable, and then defines it.
    pub(super) fn update(&mut self, binary: &syn::ExprBinary) {
        self.visit_expr(&binary.right);
        self.visit_expr(&binary.left);
        self.define_root(&binary.left);
    }

    /// An assignment to a part leaves the rest as it was, and so uses the variable too.
    pub(super) fn assign(&mut self, target: &Expr) {
        match target {
            Expr::Tuple(it) => it.elems.iter().for_each(|it| self.assign(it)),
            Expr::Array(it) => it.elems.iter().for_each(|it| self.assign(it)),
            Expr::Call(it) => it.args.iter().for_each(|it| self.assign(it)),
            Expr::Struct(it) => it.fields.iter().for_each(|it| self.assign(&it.expr)),
            Expr::Path(_) => self.define_root(target),
            _ => {
                self.visit_expr(target);
                self.define_root(target);
            }
        }
    }

    /// Defines the variable that a place is, or is a part of.
    fn define_root(&mut self, place: &Expr) {
        match place {
            Expr::Field(it) => self.define_root(&it.base),
            Expr::Index(it) => self.define_root(&it.expr),
            Expr::Paren(it) => self.define_root(&it.expr),
            Expr::Unary(it) => self.define_root(&it.expr),
            Expr::Path(it) if let Some(name) = it.path.get_ident().map(print) => {
                match self.find(&name) {
                    Some(variable) if self.found.variables[variable].routine == self.routine => {
                        self.define(variable, self.function.span_of(it).start);
                    }
                    other => self.captured.extend(other),
                }
                self.assigned.insert(name);
            }
            _ => {}
        }
    }

    fn declare_name(&mut self, name: String) -> usize {
        self.visible.push(self.found.variables.len());
        self.found.variables.push(Variable {
            name,
            routine: self.routine,
            may_be_assigned: false,
        });
        self.found.variables.len() - 1
    }

    fn find(&self, name: &str) -> Option<usize> {
        (self.visible.iter().copied()).rfind(|&it| self.found.variables[it].name == name)
    }

    fn define(&mut self, variable: usize, offset: usize) {
        self.step(Step::Define(self.found.definitions.len()));
        self.found.definitions.push(Definition { offset, variable });
    }

    /// What a closure captures is used where the closure is made.
    fn use_variable(&mut self, variable: usize, span: Span) {
        if self.found.variables[variable].routine != self.routine {
            return self.captured.push(variable);
        }
        self.step(Step::Use(self.found.uses.len()));
        self.found.uses.push(Use {
            span,
            variable,
            predicate: self.predicate,
        });
    }
}

pub(super) fn is_compound_assignment(binary: &syn::ExprBinary) -> bool {
    let operator = print(&binary.op);
    operator.ends_with('=') && !["==", "!=", "<=", ">="].contains(&operator.as_str())
}

/// The names among tokens that are no field, method, macro or part of a path, and those that a
/// format string takes.
fn mentions(tokens: TokenStream) -> Vec<String> {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    let has = |at: Option<usize>, sign| {
        at.and_then(|it| tokens.get(it))
            .is_some_and(|it| is(it, sign))
    };
    let of_token = |(at, token): (usize, &TokenTree)| match token {
        TokenTree::Group(group) => mentions(group.stream()),
        TokenTree::Ident(name) => {
            let [last, before] = [1, 2].map(|it| at.checked_sub(it));
            let [next, after] = [1, 2].map(|it| Some(at + it));
            let is_member =
                has(last, '.') && !has(before, '.') || has(last, ':') && has(before, ':');
            let is_label = has(next, ':') || has(next, '!') && !has(after, '=');
            Vec::from_iter((!is_member && !is_label).then(|| print(name)))
        }
        TokenTree::Literal(text) => {
            let text = text.to_string().replace("{{", "");
            let holes = text
                .split('{')
                .skip(1)
                .filter_map(|it| Some(it.split_once('}')?.0));
            holes.flat_map(formatted).map(String::from).collect()
        }
        TokenTree::Punct(_) => Vec::new(),
    };
    tokens.iter().enumerate().flat_map(of_token).collect()
}

/// The names in a hole of a format string, such as `value:>width$`.
fn formatted(hole: &str) -> impl Iterator<Item = &str> {
    let (value, format) = hole.split_once(':').unwrap_or((hole, ""));
    let counts = format
        .split_inclusive('$')
        .filter_map(|it| words(it.strip_suffix('$')?).last());
    [value]
        .into_iter()
        .chain(counts.map(|it| it.trim_start_matches('0')))
}
