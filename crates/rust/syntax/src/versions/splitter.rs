//! Splits the tokens of a file into declarations.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use syn::parse::Parser;

use super::declaration::{Declaration, File, Kind, Version};
use super::meaning::{attribute_at, contents, is_inert, meaning, visibility_length};
use super::shape::{Shape, impl_names};
use crate::items::item::{Item, ItemKind};
use crate::source::attributes::is_test_only;
use crate::span::Span;
use crate::tokens::limits::Limit;
use crate::tokens::predicates::{is_any_punct, is_braces, is_punct, is_word};
use crate::tokens::text::blank_preamble;

struct Splitter<'a> {
    text: &'a str,
    file: usize,
    found: &'a mut Vec<Declaration>,
}

impl<'a> Version<'a> {
    /// Splits files, each given as its name and its text. One that is no Rust declares nothing.
    pub fn of(files: &[(&'a str, &'a str)]) -> Self {
        let mut version = Self::default();
        for (file, &(name, text)) in files.iter().enumerate() {
            let tokens = Vec::from_iter(Limit::lex(&blank_preamble(text)).unwrap_or_default());
            let found = &mut version.declarations;
            Splitter { text, file, found }.items(&tokens, None);
            let end = tokens.last().map_or(0, |last| last.span().byte_range().end);
            let items = after_inner_attributes(&tokens, end)..end;
            version.files.push(File { name, text, items });
        }
        version
    }
}

impl Splitter<'_> {
    fn items(&mut self, mut tokens: &[TokenTree], parent: Option<usize>) {
        while !tokens.is_empty() {
            let length = match attribute_at(tokens) {
                Some((_, 3)) => 3,
                _ if is_any_punct(&tokens[0], ",;") => 1,
                _ => self.item(tokens, parent),
            };
            tokens = &tokens[length..];
        }
    }

    /// Adds the item at the start of these tokens, and returns its number of tokens.
    fn item(&mut self, tokens: &[TokenTree], parent: Option<usize>) -> usize {
        let mut own = Declaration {
            file: self.file,
            parent,
            ..Declaration::default()
        };
        let (head, is_test) = read_attributes(tokens, &mut own);
        let start = head + visibility_length(&tokens[head..]);
        if start == tokens.len() {
            return start;
        }
        let shape = Shape::of(&tokens[start..]);
        let (code, length) = (&tokens[start..][..shape.length], start + shape.length);
        if is_test {
            self.note_test(parent);
            return length;
        }
        own.span = span_over(&tokens[..length]);
        own.head = span_over(&tokens[head..length]).start;
        own.code = span_over(code);
        (own.kind, own.label) = (shape.kind, shape.name.clone());
        own.word = shape.name.trim_end_matches('!').into();
        match (shape.kind, shape.body.map(|at| (&code[..at], &code[at]))) {
            (Kind::Import, _) => self.imports(&own),
            (Kind::Function, Some((signature, TokenTree::Group(body)))) => {
                self.function(own, &signature[shape.keyword..], signature, body);
            }
            (Kind::Impl | Kind::Trait | Kind::Module, Some((header, TokenTree::Group(body)))) => {
                if shape.kind == Kind::Impl {
                    (own.label, own.word, own.implements) = impl_names(&header[shape.keyword..]);
                }
                self.container(own, header, body);
            }
            (_, Some((header, TokenTree::Group(body)))) => {
                self.macro_code(own, code, header, body);
            }
            _ => self.leaf(own, code),
        }
        length
    }

    fn leaf(&mut self, mut own: Declaration, code: &[TokenTree]) {
        own.tokens.extend(meaning(code));
        let value = own.tokens.iter().position(|token| token == "=");
        own.interface = value
            .filter(|_| own.kind == Kind::Value)
            .unwrap_or(own.tokens.len());
        self.found.push(own);
    }

    fn container(&mut self, mut own: Declaration, header: &[TokenTree], body: &Group) {
        let (id, members) = (self.found.len(), contents(body));
        let end = body.span_close().byte_range().start;
        own.members = Some(after_inner_attributes(&members, end)..end);
        own.code = span_over(header);
        if own.kind == Kind::MacroPart {
            own.condition += &meaning(header).concat();
        }
        self.leaf(own, header);
        self.items(&members, Some(id));
    }

    /// Adds a part of a macro by its members if it holds functions or tests, and else as a whole.
    fn macro_code(
        &mut self,
        mut own: Declaration,
        code: &[TokenTree],
        header: &[TokenTree],
        body: &Group,
    ) {
        let id = self.found.len();
        self.container(own.clone(), header, body);
        let members = &self.found[id + 1..];
        let is_unknown =
            |member: &Declaration| member.parent == Some(id) && member.kind == Kind::Unknown;
        let has_function = members.iter().any(|member| member.kind == Kind::Function);
        if self.found[id].holds_tests || has_function && !members.iter().any(is_unknown) {
            if own.kind == Kind::MacroCall {
                self.found[id].label.clear();
            }
            return;
        }
        self.found.truncate(id);
        own.holds_tests = meaning(code)
            .windows(3)
            .any(|three| three == ["[", "test", "]"]);
        self.leaf(own, code);
    }

    /// Adds a function, and those that lie directly in its body. `signature` starts at `fn`.
    fn function(
        &mut self,
        mut own: Declaration,
        signature: &[TokenTree],
        header: &[TokenTree],
        body: &Group,
    ) {
        // To make a function `const` changes nothing that it does.
        let qualifiers = meaning(&header[..header.len() - signature.len()]).into_iter();
        own.tokens.extend(qualifiers.filter(|word| word != "const"));
        let id = self.found.len();
        self.leaf(own, signature);
        let (statements, mut rest) = (contents(body), Vec::new());
        let (mut at, mut starts_statement) = (0, true);
        while let Some(token) = statements.get(at) {
            if starts_statement && let Some(name) = function_at(&statements[at..]) {
                rest.push(name);
                at += self.item(&statements[at..], Some(id));
            } else {
                starts_statement = is_braces(token) || is_punct(token, ';');
                rest.push(token.clone());
                at += 1;
            }
        }
        self.found[id].tokens.extend(meaning(&rest));
    }

    /// Adds each name that a `use` binds.
    fn imports(&mut self, statement: &Declaration) {
        for item in Item::all_in(&self.text[statement.span.clone()]).unwrap_or_default() {
            let ItemKind::Import { mut path, code } = item.kind else {
                continue;
            };
            let roots = ["alloc", "core", "crate", "self", "std", "super"];
            path.retain(|segment| !roots.contains(&segment.as_str()));
            let word = item.names.into_iter().next().unwrap_or(path.join("::"));
            self.found.push(Declaration {
                label: format!("use {word}"),
                import: format!("{};", code.trim().trim_end_matches(" as *")),
                tokens: path,
                word,
                ..statement.clone()
            });
        }
    }

    fn note_test(&mut self, mut outer: Option<usize>) {
        while let Some(id) = outer {
            self.found[id].holds_tests = true;
            outer = self.found[id].parent;
        }
    }
}

/// Reads the outer attributes at the start of these tokens into `own`. Returns their number of
/// tokens, and whether they mark test code.
fn read_attributes(tokens: &[TokenTree], own: &mut Declaration) -> (usize, bool) {
    let (mut at, mut is_test) = (0, false);
    loop {
        if is_repeated_attribute(&tokens[at..]) {
            at += 3;
            continue;
        }
        let Some((brackets, length)) = attribute_at(&tokens[at..]) else {
            return (at, is_test);
        };
        let attribute = &tokens[at..at + length];
        at += length;
        if is_inert(brackets) {
            continue;
        }
        let stream = TokenStream::from_iter(attribute.iter().cloned());
        let parsed = syn::Attribute::parse_outer.parse2(stream);
        is_test |= parsed.is_ok_and(|parsed| is_test_only(&parsed));
        if is_word(&contents(brackets)[0], "cfg") {
            own.condition += &meaning(attribute).concat();
        } else {
            own.attributes.push(span_over(attribute));
            own.tokens.extend(meaning(attribute));
        }
    }
}

/// Whether these tokens start like `$(#[$attribute])*`.
fn is_repeated_attribute(tokens: &[TokenTree]) -> bool {
    let [dollar, TokenTree::Group(group), _, ..] = tokens else {
        return false;
    };
    let inside = contents(group);
    is_punct(dollar, '$')
        && group.delimiter() == Delimiter::Parenthesis
        && attribute_at(&inside).is_some_and(|(_, length)| length == inside.len())
}

/// The name of the function that these statements start with, if they do.
fn function_at(mut tokens: &[TokenTree]) -> Option<TokenTree> {
    while let Some((_, 2)) = attribute_at(tokens) {
        tokens = &tokens[2..];
    }
    let tokens = &tokens[visibility_length(tokens)..];
    match &tokens[Shape::qualifiers(tokens)..] {
        [keyword, name @ TokenTree::Ident(_), ..] if is_word(keyword, "fn") => Some(name.clone()),
        _ => None,
    }
}

/// Where the first item among these tokens starts, or `end` if there is none.
fn after_inner_attributes(mut tokens: &[TokenTree], end: usize) -> usize {
    while let Some((_, 3)) = attribute_at(tokens) {
        tokens = &tokens[3..];
    }
    tokens
        .first()
        .map_or(end, |first| first.span().byte_range().start)
}

fn span_over(tokens: &[TokenTree]) -> Span {
    let span = |token: Option<&TokenTree>| token.map_or(0..0, |token| token.span().byte_range());
    span(tokens.first()).start..span(tokens.last()).end
}
