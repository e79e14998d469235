//! The blocks of Rust in a file's documentation, which rustdoc makes doctests of.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use syn::LitStr;

use super::markdown::rust_blocks;
use crate::macros::includes::IncludePath;
use crate::tokens::predicates::{is_any_punct, is_punct, is_word, opens_attribute};
use crate::tokens::text::blank_preamble;

/// What the text of one file shows of its doctests, under every `cfg` at once.
#[derive(Default)]
pub struct Documentation {
    /// The file's doctests, in the order of the text.
    pub blocks: Vec<CodeBlock>,
    /// Whether macros, or files that cannot be read, may add more doctests.
    pub is_partial: bool,
}

/// A block of Rust in documentation, which is one doctest.
pub struct CodeBlock {
    /// The line on which the block starts, or on which its file is included.
    pub line: u32,
    /// The block's code, with its hidden lines.
    pub code: String,
    /// Whether the block is marked `ignore`, and so neither compiled nor run.
    pub is_ignored: bool,
    /// Whether the block is run, and not only compiled.
    pub runs: bool,
}

/// The lines of one item's documentation, each with its line in the file.
type Lines = Vec<(u32, String)>;
type ReadIncluded<'a> = dyn Fn(&IncludePath) -> Option<String> + 'a;

impl Documentation {
    /// Finds the doctests in the text of a Rust file. `included` gives the text of a file that the
    /// documentation includes.
    pub fn read(text: &str, included: impl Fn(&IncludePath) -> Option<String>) -> Self {
        let mut documentation = Self::default();
        match blank_preamble(text).parse() {
            Ok(tokens) => documentation.search(tokens, &included),
            Err(_) => documentation.is_partial = true,
        }
        documentation.blocks.sort_by_key(|block| block.line);
        documentation
    }

    fn search(&mut self, tokens: TokenStream, included: &ReadIncluded) {
        let tokens = Vec::from_iter(tokens);
        let mut lines = Lines::new();
        for (at, token) in tokens.iter().enumerate() {
            match token {
                TokenTree::Group(group)
                    if opens_attribute(&tokens[..at])
                        && group.delimiter() == Delimiter::Bracket =>
                {
                    self.attribute(group.stream(), included, &mut lines);
                    continue;
                }
                _ if is_any_punct(token, "#!") => continue,
                TokenTree::Group(group) => self.search(group.stream(), included),
                // These bring in documentation that does not stand here.
                TokenTree::Ident(name)
                    if tokens.get(at + 1).is_some_and(|next| is_punct(next, '!')) =>
                {
                    let name = name.to_string();
                    self.is_partial |= name == "include" || name.contains("doc");
                }
                TokenTree::Literal(literal) => {
                    self.is_partial |= literal.to_string().contains("```")
                }
                _ => {}
            }
            self.add_blocks(&std::mem::take(&mut lines));
        }
        self.add_blocks(&lines);
    }

    /// Adds the text of each `doc = ...` in an attribute, be it inside a `cfg_attr`.
    fn attribute(&mut self, tokens: TokenStream, included: &ReadIncluded, lines: &mut Lines) {
        let tokens = Vec::from_iter(tokens);
        for part in tokens.split(|token| is_punct(token, ',')) {
            match part {
                [name, equals, value @ ..] if is_word(name, "doc") && is_punct(equals, '=') => {
                    let line = equals.span().start().line as u32;
                    match value {
                        [literal @ TokenTree::Literal(_)] => {
                            let literal = syn::parse2::<LitStr>(literal.clone().into());
                            let text = literal.map(|literal| literal.value()).unwrap_or_default();
                            lines.extend((line..).zip(comment_lines(&text)));
                        }
                        [.., TokenTree::Ident(name), _, TokenTree::Group(input)]
                            if name == "include_str"
                                && let Some(text) =
                                    included(&IncludePath::parse(input.stream())) =>
                        {
                            lines.extend(text.lines().map(|text| (line, format!(" {text}"))));
                        }
                        _ => self.is_partial = true,
                    }
                }
                [TokenTree::Ident(name), TokenTree::Group(inner)]
                    if name == "cfg_attr" || name == "cfg" =>
                {
                    self.attribute(inner.stream(), included, lines);
                }
                [TokenTree::Ident(name)] if name == "doctest" => self.is_partial = true,
                _ => {}
            }
        }
    }

    fn add_blocks(&mut self, lines: &Lines) {
        if lines.is_empty() {
            return;
        }
        let indent = |text: &str| text.len() - text.trim_start_matches([' ', '\t']).len();
        let filled = lines.iter().filter(|(_, text)| !text.trim().is_empty());
        let shared = filled.map(|(_, text)| indent(text)).min().unwrap_or(0);
        let unindented = |text| str::split_at(text, shared.min(indent(text))).1;
        let markdown = Vec::from_iter(lines.iter().map(|(_, text)| unindented(text))).join("\n");
        for (offset, label, code) in rust_blocks(&markdown) {
            let has = |wanted| label.split([',', ' ', '\t']).any(|word| word == wanted);
            self.blocks.push(CodeBlock {
                line: lines[markdown[..offset].matches('\n').count()].0,
                code,
                is_ignored: has("ignore"),
                runs: !has("ignore") && !has("no_run") && !has("compile_fail"),
            });
        }
    }
}

/// The lines of a comment, without the stars with which those of a block comment may start.
fn comment_lines(text: &str) -> Vec<String> {
    let mut later = text.lines().skip(1).filter(|line| !line.trim().is_empty());
    let has_stars = later.all(|line| line.trim_start().starts_with('*'));
    let mut lines = Vec::new();
    for (number, line) in text.split('\n').enumerate() {
        let unstarred = line.trim_start().strip_prefix('*');
        let unstarred = unstarred.filter(|_| has_stars && number > 0);
        lines.push(unstarred.unwrap_or(line).into());
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(text: &str, running: &[u32], is_partial: bool) {
        let readme = IncludePath::Relative("README.md".into());
        let included = |path: &IncludePath| (*path == readme).then(|| "```\nf()\n```".into());
        let documentation = Documentation::read(text, included);
        let blocks = documentation.blocks.iter().filter(|block| block.runs);
        assert_eq!(Vec::from_iter(blocks.map(|block| block.line)), running);
        assert_eq!(documentation.is_partial, is_partial);
    }

    #[test]
    fn every_form_of_a_code_block_is_found() {
        check(
            "/// Text.\n/// ```\n/// f()\n/// ```\nfn f() {}",
            &[2],
            false,
        );
        check("//! ~~~rust,should_panic\n//! f()\n//! ~~~", &[1], false);
        check(
            "mod m {\n/// Text.\n///\n///     f()\nfn f() {} }",
            &[4],
            false,
        );
        check("/**\n * ```\n * f()\n * ```\n */\nfn f() {}", &[2], false);
        check("\n#![doc = include_str!(\"README.md\")]", &[2], false);
        check(
            "#![cfg_attr(unix, doc = include_str!(\"README.md\"))]",
            &[1],
            false,
        );
    }

    #[test]
    fn other_languages_and_blocks_that_are_only_compiled_do_not_run() {
        check(
            "/// ```text\n/// a\n/// ```\n/// ```no_run\n/// f()\n/// ```\nfn f() {}",
            &[],
            false,
        );
        check("// ```\n// f()\n// ```\nfn f() {}", &[], false);
    }

    #[test]
    fn documentation_that_a_macro_makes_may_hold_more() {
        check("#[doc = concat!(\"a\", $b)] fn f() {}", &[], true);
        check("#![doc = include_str!(\"missing.md\")]", &[], true);
        check("doc_comment::doctest!(\"README.md\");", &[], true);
    }
}
