//! Finds the runs of tokens in a macro's input that parse as expressions or statements.
//!
//! Whether the macro takes them for code is not known here. The compiler tells that later.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use syn::parse::discouraged::Speculative;
use syn::parse::{ParseStream, Parser};
use syn::{Block, Expr, Lit, Macro, MacroDelimiter, Pat, Stmt, Token};

use super::items::holds_only_items;
use super::standard::{cfg_branches, takes_data};
use crate::span::Span;
use crate::tokens::predicates::{is_braces, is_compound_assignment, is_punct, is_word};
use crate::tokens::text::span_of;

/// A part of a macro's input that parses as Rust.
pub struct Fragment {
    /// The syntax tree of the part.
    pub code: Code,
    /// Whether the part follows a `=>`, and seems to run only if its arm is chosen.
    pub(crate) is_arm: bool,
    /// The pattern that the part's arm binds, such as `item` in `item = next() => …`.
    pub(crate) pattern: Option<Pat>,
}

/// What a [`Fragment`] parses as.
pub enum Code {
    /// One expression.
    Expression(Expr),
    /// All that lies between two brackets, with the span between them.
    Statements(Vec<Stmt>, Span),
}

impl Fragment {
    pub(crate) fn span(&self) -> Span {
        match &self.code {
            Code::Expression(expression) => span_of(expression, true),
            Code::Statements(_, span) => span.clone(),
        }
    }
}

/// The longest runs of a macro's input that parse as Rust, in their order. There are none if the
/// input is items, or is known to be data.
pub fn fragments(call: &Macro) -> Vec<Fragment> {
    if takes_data(call) || cfg_branches(call).is_some() || holds_only_items(&call.tokens) {
        return Vec::new();
    }
    let delimiter = match call.delimiter {
        MacroDelimiter::Brace(_) => Delimiter::Brace,
        _ => Delimiter::Parenthesis,
    };
    let mut input = Group::new(delimiter, call.tokens.clone());
    input.set_span(call.delimiter.span().join());
    let mut found = Vec::new();
    match statements(&input) {
        Some(all) if is_whole_input(&all, delimiter) => found.push(block(all, &input, None)),
        _ => search(input.stream(), &mut found),
    }
    found
}

/// Whether statements that make up the whole input are meant as such. `[0; 8]` is not.
fn is_whole_input(all: &[Stmt], delimiter: Delimiter) -> bool {
    let is_surely_statement = |statement: &Stmt| match statement {
        Stmt::Expr(Expr::ForLoop(_) | Expr::While(_) | Expr::Loop(_), _) | Stmt::Local(_) => true,
        Stmt::Expr(Expr::Assign(_), _) | Stmt::Expr(_, None) | Stmt::Item(_) => false,
        Stmt::Expr(expression, _) => delimiter == Delimiter::Brace && has_effect(expression),
        Stmt::Macro(call) => delimiter == Delimiter::Brace && call.semi_token.is_some(),
    };
    all.iter().any(is_surely_statement)
}

/// The statements between a pair of brackets, if all that stands there parses as such.
pub(crate) fn statements(group: &Group) -> Option<Vec<Stmt>> {
    Block::parse_within.parse2(group.stream()).ok()
}

fn block(statements: Vec<Stmt>, group: &Group, pattern: Option<Pat>) -> Fragment {
    let brackets = group.span().byte_range();
    Fragment {
        code: Code::Statements(statements, brackets.start + 1..brackets.end - 1),
        is_arm: false,
        pattern,
    }
}

fn search(tokens: TokenStream, found: &mut Vec<Fragment>) {
    let mut search = Search {
        has_arms: has_arms(&Vec::from_iter(tokens.clone())),
        pattern: None,
        found,
    };
    let scan = |input: ParseStream| {
        while !input.is_empty() {
            search.step(input)?;
        }
        Ok(())
    };
    // Each step takes at least one token, and none can fail.
    let _ = scan.parse2(tokens);
}

/// Whether the `=>` among these tokens lead to branches, as in `select!`, and not to the values of
/// a map. One of them is then followed by a block, or follows `name = …`, `-> name` or `default`.
fn has_arms(tokens: &[TokenTree]) -> bool {
    let is_arrow = |at: usize, first| {
        let is_at = |at: usize, sign| tokens.get(at).is_some_and(|token| is_punct(token, sign));
        is_at(at, first) && is_at(at + 1, '>')
    };
    let is_lone_equals = |at: usize| {
        let is_sign = |at: usize| matches!(tokens.get(at), Some(TokenTree::Punct(_)));
        is_punct(&tokens[at], '=') && at > 0 && !is_sign(at - 1) && !is_arrow(at, '=')
    };
    (0..tokens.len()).any(|at| {
        is_arrow(at, '=') && tokens.get(at + 2).is_some_and(is_braces)
            || is_arrow(at, '-')
            || is_lone_equals(at) && !tokens.get(at + 1).is_some_and(|next| is_punct(next, '='))
            || is_word(&tokens[at], "default")
    })
}

/// A pass over the tokens between one pair of brackets.
struct Search<'a> {
    has_arms: bool,
    /// The pattern of the arm whose `=>` is still to come.
    pattern: Option<Pat>,
    found: &'a mut Vec<Fragment>,
}

impl Search<'_> {
    fn step(&mut self, input: ParseStream) -> syn::Result<()> {
        if input.parse::<Option<Token![=>]>>()?.is_some() {
            let pattern = self.pattern.take();
            self.arm(input, pattern);
        } else if input.parse::<Option<Token![#]>>()?.is_some() {
            // An attribute, or a value that a template takes in.
            input.parse::<Option<TokenTree>>()?;
        } else if let Some(pattern) = attempt(input, binding) {
            self.pattern = Some(pattern);
        } else if !self.block(input, None) {
            match attempt(input, |fork| ended(fork.parse()?, fork)) {
                Some(expression) => self.add(expression, false, None),
                None => {
                    if let TokenTree::Group(group) = input.parse()? {
                        search(group.stream(), self.found);
                    }
                }
            }
        }
        Ok(())
    }

    fn arm(&mut self, input: ParseStream, pattern: Option<Pat>) {
        if self.block(input, pattern.clone()) {
            return;
        }
        let body = attempt(
            input,
            |fork| match Expr::parse_with_earlier_boundary_rule(fork)? {
                body @ (Expr::Block(_) | Expr::If(_) | Expr::Match(_)) => Ok(body),
                body => ended(body, fork),
            },
        );
        if let Some(body) = body {
            let is_arm = self.has_arms || has_effect(&body);
            self.add(body, is_arm, pattern);
        }
    }

    /// Takes the braces that come next, if they hold statements and more than a name or a literal.
    fn block(&mut self, input: ParseStream, pattern: Option<Pat>) -> bool {
        let parse = |fork: ParseStream| {
            let group: Group = fork.parse()?;
            let is_block = group.delimiter() == Delimiter::Brace && !fork.peek(Token![.]);
            match is_block.then(|| statements(&group)).flatten() {
                Some(all) if !is_trivial(&all) => Ok(block(all, &group, pattern)),
                _ => Err(fork.error("no block")),
            }
        };
        attempt(input, parse)
            .map(|found| self.found.push(found))
            .is_some()
    }

    fn add(&mut self, expression: Expr, is_arm: bool, pattern: Option<Pat>) {
        let expression = match expression {
            // The braces around a lone name or literal may be the macro's own.
            Expr::Block(block) if !is_arm && block.label.is_none() => {
                return search(quote_statements(&block.block), self.found);
            }
            Expr::Path(_) if !is_arm => return,
            Expr::Lit(literal) if !is_arm && matches!(literal.lit, Lit::Str(_)) => return,
            other => other,
        };
        self.found.push(Fragment {
            code: Code::Expression(expression),
            is_arm,
            pattern,
        });
    }
}

fn quote_statements(block: &Block) -> TokenStream {
    let statements = &block.stmts;
    quote::quote!(#(#statements)*)
}

/// Parses what comes next, and takes its tokens only if that succeeds.
pub(super) fn attempt<T>(
    input: ParseStream,
    parse: impl FnOnce(ParseStream) -> syn::Result<T>,
) -> Option<T> {
    let fork = input.fork();
    let parsed = parse(&fork).ok()?;
    input.advance_to(&fork);
    Some(parsed)
}

/// Parses `pattern =` or `-> pattern`.
fn binding(input: ParseStream) -> syn::Result<Pat> {
    if input.parse::<Option<Token![->]>>()?.is_some() {
        return Pat::parse_single(input);
    }
    let pattern = Pat::parse_single(input)?;
    if input.peek(Token![==]) || input.peek(Token![=>]) {
        return Err(input.error("no binding"));
    }
    input.parse::<Token![=]>()?;
    Ok(pattern)
}

/// Accepts an expression if a separator or the end follows it.
fn ended(expression: Expr, rest: ParseStream) -> syn::Result<Expr> {
    let is_separated = rest.peek(Token![,]) || rest.peek(Token![;]) || rest.peek(Token![:]);
    if rest.is_empty() || is_separated || rest.peek(Token![=>]) || rest.peek(Token![->]) {
        return Ok(expression);
    }
    Err(rest.error("no separator"))
}

fn is_trivial(statements: &[Stmt]) -> bool {
    let is_item = |statement: &Stmt| matches!(statement, Stmt::Item(_));
    statements.iter().all(is_item)
        || matches!(
            statements,
            [Stmt::Expr(
                Expr::Path(_) | Expr::Lit(_) | Expr::Field(_),
                None
            )]
        )
}

/// Whether an expression does something, and so is no name, value or type.
fn has_effect(expression: &Expr) -> bool {
    match expression {
        Expr::Assign(_) | Expr::Await(_) | Expr::Try(_) | Expr::Yield(_) => true,
        Expr::Break(_) | Expr::Continue(_) | Expr::Return(_) => true,
        Expr::Call(_) | Expr::MethodCall(_) | Expr::Macro(_) => true,
        Expr::If(_) | Expr::Match(_) => true,
        Expr::Binary(binary) => is_compound_assignment(binary),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// In `expected`, an arm starts with `=>`, and statements stand in braces.
    #[track_caller]
    fn check(call: &str, expected: &[&str]) {
        let describe = |fragment: Fragment| match fragment.code {
            Code::Statements(_, span) => format!("{{{}}}", call[span].trim()),
            Code::Expression(expression) => {
                let arrow = if fragment.is_arm { "=> " } else { "" };
                format!("{arrow}{}", &call[span_of(&expression, true)])
            }
        };
        let found = fragments(&syn::parse_str(call).unwrap()).into_iter();
        assert_eq!(Vec::from_iter(found.map(describe)), expected);
    }

    #[test]
    fn the_arms_of_a_select_are_found_with_their_futures_and_conditions() {
        check(
            "select! { biased; Some(mut v) = a.b(), if n > 1 => { f(v); } _ = c() => v, else => {} }",
            &["a.b()", "n > 1", "{f(v);}", "c()", "=> v", "=> {}"],
        );
        check(
            "select! { recv(r) -> m => m, default => 0 }",
            &["recv(r)", "=> m", "=> 0"],
        );
    }

    #[test]
    fn values_are_found_among_tokens_that_are_no_rust() {
        check(
            r#"json!({ "a": n + 1, "b": [{ "c": true }, null], "d": {} })"#,
            &["n + 1", "true"],
        );
        check(
            r#"info!(target: "t", a.b = %x.y(), ?z, "{}", n - 1)"#,
            &["x.y()", "n - 1"],
        );
        check("map! { 1 => a, 2 => 3 }", &["1", "2", "3"]);
    }

    #[test]
    fn a_whole_input_is_statements_only_if_it_can_be_nothing_else() {
        check(
            "stream! { let a = 1; yield a; }",
            &["{let a = 1; yield a;}"],
        );
        check("small![f(); 8]", &["f()", "8"]);
        check("retry!(3, { f() })", &["3", "{f()}"]);
    }

    #[test]
    fn templates_and_items_hold_no_fragment() {
        check("quote::quote! { let a = 1 + 2; }", &[]);
        check("stringify!(1 + 2)", &[]);
        check("thread_local!(static A: u8 = 1 + 2)", &[]);
    }
}
