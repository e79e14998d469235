//! Fills a [`ConstGraph`] from tokens, so that macros and examples are read like any other code.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use syn::ext::IdentExt;

use super::graph::{ANY_NAME, ConstGraph, FunctionPosition, Mention, Referent};
use super::headers::{body_of, self_type, starts_constant, starts_item};
use crate::docs::markdown;
use crate::source::file::Source;
use crate::tokens::limits::Limit;
use crate::tokens::predicates::{KEYWORDS, is_any_punct, is_braces, is_punct, is_word};
use crate::tokens::predicates::{before_colons, is_any_word, opens_attribute, until};
use crate::tokens::text::{blank_preamble, words};

/// What may stand between `const` and `fn`, besides the name of an ABI.
const QUALIFIERS: [&str; 4] = ["async", "extern", "safe", "unsafe"];

impl ConstGraph {
    /// Adds a file whose functions may run at compile time, under a number of the caller's choice.
    pub fn add_source(&mut self, number: usize, source: &Source) {
        let code = blank_preamble(&source.text);
        self.scan(&code, Some((number, source)), &Context::default());
    }

    /// Adds code, such as a test, whose constants may call the project's functions. It need not
    /// parse.
    pub fn add_code(&mut self, code: &str) {
        self.scan(code, None, &Context::default());
    }

    /// Adds the Rust examples of a Markdown text, whose constants may call the project's functions.
    pub fn add_markdown(&mut self, text: &str) {
        for example in markdown::examples(text) {
            self.add_code(&example);
        }
    }

    fn scan(&mut self, code: &str, source: Numbered, context: &Context) {
        match Limit::lex(code) {
            Some(tokens) => Scanner::new(self, source, context).scan(tokens),
            // Any word of code that cannot be read may be a name that the compiler evaluates.
            None => self.roots.extend(words(code).map(Mention::bare)),
        }
    }
}

/// A parsed file with its number, or `None` for code that is scanned only for its constants.
type Numbered<'a> = Option<(usize, &'a Source)>;

struct Scanner<'a> {
    graph: &'a mut ConstGraph,
    source: Numbered<'a>,
    context: &'a Context,
}

/// The impl and the macro definitions around the tokens being scanned.
#[derive(Clone, Default)]
struct Context {
    /// The type that `Self` stands for.
    owner: Option<String>,
    /// The `macro_rules!` whose input the metavariables stand for. They can nest.
    macros: Vec<String>,
}

impl<'a> Scanner<'a> {
    fn new(graph: &'a mut ConstGraph, source: Numbered<'a>, context: &'a Context) -> Self {
        Self {
            graph,
            source,
            context,
        }
    }

    fn scan(&mut self, stream: TokenStream) {
        let tokens: Vec<TokenTree> = stream.into_iter().collect();
        self.attributes(&tokens);
        self.generic_arguments(&tokens);
        let mut inside_next_braces = None;
        for (at, token) in tokens.iter().enumerate() {
            let (before, after) = (&tokens[..at], &tokens[at + 1..]);
            match token {
                TokenTree::Ident(word) if word == "impl" || word == "trait" => {
                    let owner = self_type(after).filter(|_| word == "impl");
                    // An `impl Trait` in a signature opens no impl.
                    if starts_item(before) {
                        let macros = self.context.macros.clone();
                        inside_next_braces = Some(Context { owner, macros });
                    }
                }
                TokenTree::Ident(word) => self.keyword(&word.to_string(), before, after),
                TokenTree::Group(group)
                    if is_braces(token)
                        && let Some(inside) = inside_next_braces.take() =>
                {
                    Scanner::new(self.graph, self.source, &inside).group(group, before);
                }
                TokenTree::Group(group) => self.group(group, before),
                _ => {}
            }
        }
    }

    fn keyword(&mut self, word: &str, before: &[TokenTree], after: &[TokenTree]) {
        match (word, after) {
            ("const", [block, ..]) if is_braces(block) => self.evaluate(&after[..1]),
            ("const" | "static", _) if starts_constant(before, after) => {
                self.evaluate(until(after, |token| is_punct(token, ';')));
            }
            ("fn", [TokenTree::Ident(name), ..]) => {
                self.function(&name.unraw().to_string(), before, after);
            }
            ("fn", [dollar, ..]) if is_punct(dollar, '$') => {
                self.function(ANY_NAME, before, after);
            }
            ("struct" | "enum" | "union", [name, ..]) => {
                self.graph.types.insert(name.to_string());
                if let (Some(variants), "enum") = (body_of(after), word) {
                    self.discriminants(variants);
                }
            }
            ("type", [name, ..]) => _ = self.graph.aliases.insert(name.to_string()),
            ("use", _) => self.renames(until(after, |token| is_punct(token, ';'))),
            _ => {}
        }
    }

    fn group(&mut self, group: &Group, before: &[TokenTree]) {
        let inside: Vec<TokenTree> = group.stream().into_iter().collect();
        match before {
            [.., keyword, bang, name] if is_word(keyword, "macro_rules") && is_punct(bang, '!') => {
                let mut context = self.context.clone();
                context.macros.push(name.to_string());
                context.owner = None;
                self.graph.defined_macros.insert(name.to_string());
                let mut inner = Scanner::new(self.graph, self.source, &context);
                inner.define(&name.to_string(), &inside);
                return inner.scan(group.stream());
            }
            [.., word @ TokenTree::Ident(name), bang]
                if is_punct(bang, '!') && !is_any_word(word, &KEYWORDS) =>
            {
                self.macro_call(&name.unraw().to_string(), &inside);
            }
            _ if group.delimiter() == Delimiter::Bracket => {
                let element = until(&inside, |token| is_punct(token, ';'));
                self.evaluate(&inside[element.len()..]);
            }
            _ => {}
        }
        self.scan(group.stream());
    }

    fn macro_call(&mut self, name: &str, input: &[TokenTree]) {
        self.graph.called_macros.insert(name.into());
        self.define(&Mention::input_of(name).name, input);
        // With a keyword from its caller, a macro can make a constant of any of its own code.
        let is_keyword = |(at, token): (usize, &TokenTree)| {
            let is_in_type = at > 0 && is_any_punct(&input[at - 1], "'*");
            is_any_word(token, &["const", "static", "enum"]) && !is_in_type
        };
        if input.iter().enumerate().any(is_keyword) {
            self.graph.roots.push(Mention::bare(name));
        }
    }

    fn function(&mut self, name: &str, before: &[TokenTree], after: &[TokenTree]) {
        let end = body_of(after).map(|body| body.span().byte_range().end);
        let is_qualifier = |token: &&TokenTree| {
            matches!(token, TokenTree::Literal(_)) || is_any_word(token, &QUALIFIERS)
        };
        let first = before.iter().rev().find(|token| !is_qualifier(token));
        let mut parsed = self.source.iter().flat_map(|(_, source)| &source.functions);
        if !first.is_some_and(|token| is_word(token, "const"))
            && !parsed.any(|function| Some(function.span.end) == end && function.may_be_const())
        {
            return;
        }
        // A body may be a macro's `$block`, which leaves no braces to stop at.
        let signature = until(after, |token| is_punct(token, ';') || is_braces(token));
        let code = match body_of(after) {
            Some(body) => &[body.clone().into()],
            None => &signature[signature.len().saturating_sub(2)..],
        };
        let position = |((source, _), end)| FunctionPosition { source, end };
        let definition = Referent {
            owner: self.context.owner.clone(),
            mentions: mentions(code, self.context),
            position: self.source.zip(end).map(position),
        };
        self.graph.define(name, definition);
    }

    fn discriminants(&mut self, variants: &Group) {
        let tokens: Vec<TokenTree> = variants.stream().into_iter().collect();
        let has_values = |token: &TokenTree| is_any_punct(token, "=$");
        self.evaluate(&tokens[until(&tokens, has_values).len()..]);
    }

    fn renames(&mut self, import: &[TokenTree]) {
        for (at, token) in import.iter().enumerate() {
            match (token, &import[at + 1..]) {
                (TokenTree::Group(group), _) => {
                    self.renames(&Vec::from_iter(group.stream()));
                }
                (_, [keyword, new_name, ..]) if is_word(keyword, "as") => {
                    let new_name = new_name.to_string().replace("r#", "");
                    self.define(&new_name, &import[at.saturating_sub(1)..=at]);
                    self.graph.aliases.insert(new_name);
                }
                _ => {}
            }
        }
    }

    /// Notes the blocks, macro calls and metavariables in `<…>` as evaluated at compile time.
    fn generic_arguments(&mut self, tokens: &[TokenTree]) {
        let mut depth = 0_usize;
        for (at, token) in tokens.iter().enumerate() {
            let follows = |marks: &str| at > 0 && is_any_punct(&tokens[at - 1], marks);
            if is_punct(token, '<') {
                depth += 1;
            } else if is_punct(token, '>') && !follows("-=") {
                depth = depth.saturating_sub(1);
            } else if depth > 0 && (is_punct(token, '$') || is_braces(token) && follows("<,=")) {
                self.evaluate(&tokens[at..=at]);
            } else if depth > 0 && at > 1 && matches!(token, TokenTree::Group(_)) && follows("!") {
                self.evaluate(&tokens[at - 2..=at]);
            } else if is_punct(token, ';') || is_braces(token) {
                depth = 0;
            }
        }
    }

    /// Reads the examples of doc comments. Any other attribute may be a macro that makes constants.
    fn attributes(&mut self, tokens: &[TokenTree]) {
        let mut docs = Vec::new();
        for (at, token) in tokens.iter().enumerate() {
            match token {
                TokenTree::Group(group) if opens_attribute(&tokens[..at]) => {
                    let inside: Vec<TokenTree> = group.stream().into_iter().collect();
                    if !collect_docs(&inside, &mut docs) {
                        self.evaluate(&inside);
                    }
                }
                _ if is_any_punct(token, "#!") => {}
                _ => self.examples(&std::mem::take(&mut docs)),
            }
        }
        self.examples(&docs);
    }

    fn examples(&mut self, docs: &[TokenStream]) {
        if docs.is_empty() {
            return;
        }
        let context = Context {
            owner: None,
            macros: self.context.macros.clone(),
        };
        for example in markdown::examples(&markdown::markdown(docs)) {
            self.graph.scan(&example, None, &context);
        }
    }

    /// Notes that the compiler evaluates these tokens.
    fn evaluate(&mut self, tokens: &[TokenTree]) {
        self.graph.roots.extend(mentions(tokens, self.context));
    }

    /// Notes that the compiler evaluates these tokens if it evaluates this name.
    fn define(&mut self, name: &str, tokens: &[TokenTree]) {
        let definition = Referent {
            mentions: mentions(tokens, self.context),
            ..Referent::default()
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
                name: name.unraw().to_string(),
            }),
            _ if is_punct(token, '$')
                && !matches!(tokens.get(at + 1), Some(next) if is_word(next, "crate")) =>
            {
                found.extend(context.macros.iter().map(|name| Mention::input_of(name)));
            }
            _ => {}
        }
    }
    found
}

/// The `Type` of a `Type::` at the end of these tokens.
fn qualifier(before: &[TokenTree], context: &Context) -> Option<String> {
    match before_colons(before)? {
        [.., dollar, _] if is_punct(dollar, '$') => None,
        [.., TokenTree::Ident(name)] if name == "Self" => context.owner.clone(),
        [.., TokenTree::Ident(name)] => Some(name.to_string()),
        _ => None,
    }
}

/// Adds the values of the `doc = …` in an attribute, also under `cfg_attr`. False if it has none.
fn collect_docs(attribute: &[TokenTree], docs: &mut Vec<TokenStream>) -> bool {
    match attribute {
        [name, equals, value @ ..] if is_word(name, "doc") && is_punct(equals, '=') => {
            docs.push(value.iter().cloned().collect());
            true
        }
        [name, TokenTree::Group(list)] if is_word(name, "cfg_attr") => {
            let list: Vec<TokenTree> = list.stream().into_iter().collect();
            let mut has_only_docs = true;
            for inner in list.split(|token| is_punct(token, ',')).skip(1) {
                has_only_docs &= collect_docs(inner, docs);
            }
            has_only_docs
        }
        _ => false,
    }
}
