//! Fills a [`ConstGraph`] from tokens, so that macros and examples are read like any other code.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};

use super::{ANY_NAME, ConstGraph, Definition, FunctionPosition, Mention, doctests};
use crate::macro_body::is;
use crate::{Limit, Source};

/// What may stand between `const` and `fn`, besides the name of an ABI.
const QUALIFIERS: [&str; 4] = ["async", "extern", "safe", "unsafe"];
/// A `!` after one of these negates.
const KEYWORDS: [&str; 7] = ["if", "while", "match", "return", "break", "in", "mut"];

/// `source` is the parse of this code with its number, if its functions will be asked about.
pub(super) fn scan(graph: &mut ConstGraph, code: &str, source: Option<(usize, &Source)>) {
    match code.parse::<TokenStream>() {
        Ok(tokens) if Limit::check_shape(tokens.clone(), 0, 0).is_ok() => {
            Scanner { graph, source }.scan(tokens, &Context::default());
        }
        _ => graph.add_words(code),
    }
}

struct Scanner<'a> {
    graph: &'a mut ConstGraph,
    source: Option<(usize, &'a Source)>,
}

/// What surrounds some tokens.
#[derive(Clone, Default)]
struct Context {
    /// The type that `Self` stands for.
    owner: Option<String>,
    /// The `macro_rules!` whose input the metavariables stand for. They can nest.
    macros: Vec<String>,
}

impl Scanner<'_> {
    fn scan(&mut self, stream: TokenStream, context: &Context) {
        let tokens: Vec<TokenTree> = stream.into_iter().collect();
        self.attributes(&tokens, context);
        self.generic_arguments(&tokens, context);
        let mut inside_next_braces = None;
        for (at, token) in tokens.iter().enumerate() {
            let (before, after) = (&tokens[..at], &tokens[at + 1..]);
            match token {
                TokenTree::Ident(word) if word == "impl" || word == "trait" => {
                    let owner = self_type(after).filter(|_| word == "impl");
                    // An `impl Trait` in a signature opens no impl.
                    if starts_item(before) {
                        let macros = context.macros.clone();
                        inside_next_braces = Some(Context { owner, macros });
                    }
                }
                TokenTree::Ident(word) => self.keyword(&word.to_string(), before, after, context),
                TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => {
                    let inside = inside_next_braces.take();
                    self.group(group, before, inside.as_ref().unwrap_or(context));
                }
                TokenTree::Group(group) => self.group(group, before, context),
                _ => {}
            }
        }
    }

    fn keyword(
        &mut self,
        word: &str,
        before: &[TokenTree],
        after: &[TokenTree],
        context: &Context,
    ) {
        match (word, after) {
            ("const", [block, ..]) if is_braces(block) => self.evaluate(&after[..1], context),
            ("const" | "static", _) if starts_constant(before, after) => {
                self.evaluate(until(after, |token| is(token, ';')), context);
            }
            ("fn", [TokenTree::Ident(name), ..]) => {
                self.function(&unraw(name), before, after, context);
            }
            ("fn", [dollar, ..]) if is(dollar, '$') => {
                self.function(ANY_NAME, before, after, context);
            }
            ("struct" | "enum" | "union", [name, ..]) => {
                self.graph.types.insert(name.to_string());
                if let (Some(variants), "enum") = (body_of(after), word) {
                    self.discriminants(variants, context);
                }
            }
            ("type", [name, ..]) => _ = self.graph.aliases.insert(name.to_string()),
            ("use", _) => self.renames(until(after, |token| is(token, ';')), context),
            _ => {}
        }
    }

    fn group(&mut self, group: &Group, before: &[TokenTree], context: &Context) {
        let inside: Vec<TokenTree> = group.stream().into_iter().collect();
        match before {
            [.., keyword, bang, name] if is_word(keyword, "macro_rules") && is(bang, '!') => {
                let mut context = context.clone();
                context.macros.push(name.to_string());
                context.owner = None;
                self.graph.defined_macros.insert(name.to_string());
                self.define(&name.to_string(), &inside, &context);
                return self.scan(group.stream(), &context);
            }
            [.., TokenTree::Ident(name), bang]
                if is(bang, '!') && !KEYWORDS.iter().any(|keyword| name == keyword) =>
            {
                self.macro_call(&unraw(name), &inside, context);
            }
            _ if group.delimiter() == Delimiter::Bracket => {
                let element = until(&inside, |token| is(token, ';'));
                self.evaluate(&inside[element.len()..], context);
            }
            _ => {}
        }
        self.scan(group.stream(), context);
    }

    fn macro_call(&mut self, name: &str, input: &[TokenTree], context: &Context) {
        self.graph.called_macros.insert(name.into());
        self.define(&Mention::input_of(name).name, input, context);
        // With a keyword from its caller, a macro can make a constant of any of its own code.
        let passes_keyword = input.iter().enumerate().any(|(at, token)| {
            ["const", "static", "enum"]
                .iter()
                .any(|word| is_word(token, word))
                && !input[..at]
                    .last()
                    .is_some_and(|mark| is(mark, '\'') || is(mark, '*'))
        });
        if passes_keyword {
            self.graph.roots.push(Mention::bare(name));
        }
    }

    fn function(
        &mut self,
        name: &str,
        before: &[TokenTree],
        after: &[TokenTree],
        context: &Context,
    ) {
        let end = body_of(after).map(|body| body.span().byte_range().end);
        let is_qualifier = |token: &&TokenTree| {
            matches!(token, TokenTree::Literal(_)) || QUALIFIERS.iter().any(|it| is_word(token, it))
        };
        let first = before.iter().rev().find(|token| !is_qualifier(token));
        let mut parsed = self.source.iter().flat_map(|(_, source)| &source.functions);
        if !first.is_some_and(|token| is_word(token, "const"))
            && !parsed.any(|function| Some(function.span.end) == end && function.may_be_const())
        {
            return;
        }
        // A body may be a macro's `$block`, which leaves no braces to stop at.
        let signature = until(after, |token| is(token, ';') || is_braces(token));
        let mut mentions = mentions(&signature[signature.len().saturating_sub(2)..], context);
        if let Some(body) = body_of(after) {
            mentions = self::mentions(&[body.clone().into()], context);
        }
        let source = self.source.map(|(number, _)| number);
        let definition = Definition {
            owner: context.owner.clone(),
            mentions,
            position: source
                .zip(end)
                .map(|(source, end)| FunctionPosition { source, end }),
        };
        self.graph.define(name, definition);
    }

    fn discriminants(&mut self, variants: &Group, context: &Context) {
        let tokens: Vec<TokenTree> = variants.stream().into_iter().collect();
        let has_values = |token: &TokenTree| is(token, '=') || is(token, '$');
        self.evaluate(&tokens[until(&tokens, has_values).len()..], context);
    }

    fn renames(&mut self, import: &[TokenTree], context: &Context) {
        for (at, token) in import.iter().enumerate() {
            match (token, &import[at + 1..]) {
                (TokenTree::Group(group), _) => {
                    self.renames(&Vec::from_iter(group.stream()), context);
                }
                (_, [keyword, new_name, ..]) if is_word(keyword, "as") => {
                    let new_name = new_name.to_string().replace("r#", "");
                    self.define(&new_name, &import[at.saturating_sub(1)..=at], context);
                    self.graph.aliases.insert(new_name);
                }
                _ => {}
            }
        }
    }

    /// Between angle brackets, a block, a macro call or a metavariable may be a constant.
    fn generic_arguments(&mut self, tokens: &[TokenTree], context: &Context) {
        let mut depth = 0_usize;
        for (at, token) in tokens.iter().enumerate() {
            let follows = |marks: &str| at > 0 && marks.chars().any(|it| is(&tokens[at - 1], it));
            if is(token, '<') {
                depth += 1;
            } else if is(token, '>') && !follows("-=") {
                depth = depth.saturating_sub(1);
            } else if depth > 0 && (is(token, '$') || is_braces(token) && follows("<,=")) {
                self.evaluate(&tokens[at..=at], context);
            } else if depth > 0 && at > 1 && matches!(token, TokenTree::Group(_)) && follows("!") {
                self.evaluate(&tokens[at - 2..=at], context);
            } else if is(token, ';') || is_braces(token) {
                depth = 0;
            }
        }
    }

    /// Reads the examples of doc comments. Any other attribute may be a macro that makes constants.
    fn attributes(&mut self, tokens: &[TokenTree], context: &Context) {
        let mut docs = Vec::new();
        for (at, token) in tokens.iter().enumerate() {
            let is_attribute = match &tokens[..at] {
                [.., hash, bang] if is(bang, '!') => is(hash, '#'),
                [.., hash] => is(hash, '#'),
                [] => false,
            };
            match token {
                TokenTree::Group(group) if is_attribute => {
                    let inside: Vec<TokenTree> = group.stream().into_iter().collect();
                    if !collect_docs(&inside, &mut docs) {
                        self.evaluate(&inside, context);
                    }
                }
                _ if is(token, '#') || is(token, '!') => {}
                _ => self.examples(&std::mem::take(&mut docs), context),
            }
        }
        self.examples(&docs, context);
    }

    fn examples(&mut self, docs: &[TokenStream], context: &Context) {
        if docs.is_empty() {
            return;
        }
        let context = Context {
            owner: None,
            macros: context.macros.clone(),
        };
        for example in doctests::examples(&doctests::markdown(docs)) {
            match example.parse::<TokenStream>() {
                Ok(tokens) if Limit::check_shape(tokens.clone(), 0, 0).is_ok() => {
                    let graph = &mut *self.graph;
                    Scanner {
                        graph,
                        source: None,
                    }
                    .scan(tokens, &context);
                }
                _ => self.graph.add_words(&example),
            }
        }
    }

    /// Notes that the compiler evaluates these tokens.
    fn evaluate(&mut self, tokens: &[TokenTree], context: &Context) {
        self.graph.roots.extend(mentions(tokens, context));
    }

    /// Notes that the compiler evaluates these tokens if it evaluates this name.
    fn define(&mut self, name: &str, tokens: &[TokenTree], context: &Context) {
        let definition = Definition {
            mentions: mentions(tokens, context),
            ..Definition::default()
        };
        self.graph.define(name, definition);
    }
}

/// The names among these tokens, at any depth.
fn mentions(tokens: &[TokenTree], context: &Context) -> Vec<Mention> {
    let mut found = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        match token {
            TokenTree::Group(group) => {
                found.extend(mentions(&Vec::from_iter(group.stream()), context));
            }
            TokenTree::Ident(name) => found.push(Mention {
                qualifier: qualifier(&tokens[..at], context),
                name: unraw(name),
            }),
            _ if is(token, '$') && !tokens.get(at + 1).is_some_and(|it| is_word(it, "crate")) => {
                found.extend(context.macros.iter().map(|name| Mention::input_of(name)));
            }
            _ => {}
        }
    }
    found
}

/// The `Type` of a `Type::` at the end of these tokens.
fn qualifier(before: &[TokenTree], context: &Context) -> Option<String> {
    match before {
        [.., dollar, _, _, _] if is(dollar, '$') => None,
        [.., TokenTree::Ident(name), first, second] if is(first, ':') && is(second, ':') => {
            if name == "Self" {
                context.owner.clone()
            } else {
                Some(name.to_string())
            }
        }
        _ => None,
    }
}

/// The name of the type in the header of an impl, unless a macro supplies a part of the header.
fn self_type(after_impl: &[TokenTree]) -> Option<String> {
    let header = until(after_impl, |token| {
        is_braces(token) || is_word(token, "where")
    });
    let (mut depth, mut name) = (0, None);
    for (at, token) in header.iter().enumerate() {
        match token {
            _ if is(token, '$') || is(token, '!') => return None,
            _ if is(token, '<') => depth += 1,
            _ if is(token, '>') && at > 0 && !is(&header[at - 1], '-') => depth -= 1,
            TokenTree::Ident(word) if depth == 0 => name = Some(word.to_string()),
            _ => {}
        }
    }
    name
}

/// Adds the values of the `doc = …` in an attribute, also under `cfg_attr`. False if it has none.
fn collect_docs(attribute: &[TokenTree], docs: &mut Vec<TokenStream>) -> bool {
    match attribute {
        [name, equals, value @ ..] if is_word(name, "doc") && is(equals, '=') => {
            docs.push(value.iter().cloned().collect());
            true
        }
        [name, TokenTree::Group(list)] if is_word(name, "cfg_attr") => {
            let list: Vec<TokenTree> = list.stream().into_iter().collect();
            let mut has_only_docs = true;
            for inner in list.split(|token| is(token, ',')).skip(1) {
                has_only_docs &= collect_docs(inner, docs);
            }
            has_only_docs
        }
        _ => false,
    }
}

/// Whether a `const` or `static` between these tokens starts an item with an initialiser.
fn starts_constant(before: &[TokenTree], after: &[TokenTree]) -> bool {
    let is_in_type = |mark: &TokenTree| ['\'', '<', ','].iter().any(|&it| is(mark, it));
    let name = until(after, |token| is(token, ':') || is(token, ';'));
    let is_no_name = |token: &TokenTree| is_word(token, "fn") || is_word(token, "ref");
    let is_pointer = matches!(before, [.., star] if is(star, '*'))
        && !matches!(before, [.., dollar, _, _] if is(dollar, '$'));
    !before.last().is_some_and(is_in_type)
        && !is_pointer
        && !name.iter().any(is_no_name)
        && after.get(name.len()).is_some_and(|colon| is(colon, ':'))
}

/// Whether the `impl` or `trait` after these tokens is no part of a type.
fn starts_item(before: &[TokenTree]) -> bool {
    !before
        .last()
        .is_some_and(|mark| ">:&<,=".chars().any(|it| is(mark, it)))
}

/// The braces that end the item which these tokens continue.
fn body_of(rest: &[TokenTree]) -> Option<&Group> {
    for (at, token) in until(rest, |token| is(token, ';')).iter().enumerate() {
        let is_argument = at > 0
            && (is(&rest[at - 1], '!') && at > 1 && matches!(rest[at - 2], TokenTree::Ident(_))
                || rest
                    .get(at + 1)
                    .is_some_and(|next| is(next, '>') || is(next, ','))
                    && "<,=".chars().any(|mark| is(&rest[at - 1], mark)));
        match token {
            TokenTree::Group(group) if is_braces(token) && !is_argument => return Some(group),
            _ => {}
        }
    }
    None
}

/// The tokens before the first that `ends` them.
fn until(tokens: &[TokenTree], ends: impl Fn(&TokenTree) -> bool) -> &[TokenTree] {
    &tokens[..tokens.iter().position(ends).unwrap_or(tokens.len())]
}

fn is_braces(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace)
}

fn is_word(token: &TokenTree, word: &str) -> bool {
    matches!(token, TokenTree::Ident(name) if name == word)
}

fn unraw(name: &proc_macro2::Ident) -> String {
    name.to_string().trim_start_matches("r#").into()
}
