//! Finds the code that a mutant can influence, also through the constants that it changes.
//!
//! Such a mutant takes a build of its own. A new test that runs none of this code passes on it as on
//! the unchanged code, so the mutant need not be built again.

use std::collections::BTreeSet;

use lab_syntax::{Item, ItemKind, Span, contains};

use super::code::{Body, Code, CodeFile};
use crate::session::FunctionSet;

/// The code whose behaviour a mutant may change.
#[derive(Default)]
pub(super) struct Influence {
    /// The names of the constants, statics and `const fn`s whose values may change.
    pub names: BTreeSet<String>,
    /// A run that meets the mutant reports one of these numbers, unless its test has one of `names`.
    pub reports: FunctionSet,
    /// The numbers of the functions that must be instrumented for `reports` to hold.
    pub functions: Vec<usize>,
    /// Whether the mutant may reach further, as through a type, a macro or a build script.
    pub is_unbounded: bool,
}

impl Influence {
    /// What an edit at this offset of a file may influence.
    pub fn of(code: &Code, file: &CodeFile, offset: usize) -> Influence {
        let mut influence = Influence {
            is_unbounded: code.is_embedded,
            ..Influence::default()
        };
        match file
            .product_items()
            .find(|item| item.span.contains(&offset))
        {
            Some(item) => influence.add((file, item), offset),
            None => influence.is_unbounded = true,
        }
        let mut followed = BTreeSet::new();
        while let Some(name) = influence.names.difference(&followed).next().cloned() {
            for (file, item) in code.product_items() {
                if !item.mentions.words.contains(&name) {
                    continue;
                }
                if let ItemKind::Import { .. } = item.kind {
                    influence.names.extend(item.names.clone());
                    continue;
                }
                for (offset, _) in words_at(file, &item.span).filter(|(_, word)| *word == name) {
                    let is_in_doc = item.docs.iter().any(|doc| doc.contains(&offset));
                    if !is_in_doc && may_be_use(&file.text, offset..offset + name.len()) {
                        influence.add((file, item), offset);
                    }
                }
            }
            followed.insert(name);
        }
        influence
    }

    /// Notes that the code at an offset may change, as it is edited or as it uses a name that does.
    fn add(&mut self, (file, item): (&CodeFile, &Item), offset: usize) {
        self.is_unbounded |= file.runs_while_building || !file.is_traced;
        self.is_unbounded |= item.has_unknown_attribute || item.mentions.acts_unnamed;
        if item.kind == ItemKind::Value {
            return self.names.extend(item.names.clone());
        }
        let holds = |(body, _): &(&Body, usize)| contains(&body.inside, &(offset..offset));
        let outermost = file.functions.iter().zip(file.first_number..).find(holds);
        let is_plain_item = matches!(
            item.kind,
            ItemKind::Function | ItemKind::Impl | ItemKind::Trait
        );
        let Some((body, number)) = outermost.filter(|_| is_plain_item) else {
            self.is_unbounded = true;
            return;
        };
        self.functions.push(number);
        if body.is_const {
            self.names.insert(body.name.clone());
        } else if body.loose_ends.is_none() {
            self.is_unbounded = true;
        }
        self.reports.insert(number);
    }
}

/// Whether a word may use the item of that name. It does not where it defines one, where it names a
/// field or a parameter, or in a line of comment.
fn may_be_use(text: &str, word: Span) -> bool {
    let (before, after) = (text[..word.start].trim_end(), text[word.end..].trim_start());
    let line = text[..word.start].rsplit('\n').next().unwrap_or_default();
    let is_declared = before.rsplit(char::is_whitespace).next() == Some("fn")
        || after.starts_with(": ") && !line.contains('"');
    let is_field =
        before.ends_with('.') && !before.ends_with("..") && !after.starts_with(['(', ':']);
    let is_comment = line.trim_start().starts_with("// ");
    !(is_declared || is_field && !line.contains('"') || is_comment)
}

/// The words in a span of a file, each with its offset.
fn words_at<'a>(
    file: &'a CodeFile,
    span: &Span,
) -> impl Iterator<Item = (usize, &'a str)> + use<'a> {
    let start = file.text.as_ptr().addr();
    let words = lab_syntax::words(&file.text[span.clone()]);
    words.map(move |word| (word.as_ptr().addr() - start, word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_is_a_use_and_a_field_or_a_definition_is_none() {
        let check = |text: &str| {
            let start = text.find("up").unwrap();
            may_be_use(text, start..start + 2)
        };
        for code in [
            "M::up(a)",
            "m.up(a)",
            "0..up",
            "f(up)",
            "write!(f, \"{up: >3}\")",
        ] {
            assert!(check(code), "{code}");
        }
        for code in ["fn up()", "M { up: 1 }", "m.up + 1", "  // up"] {
            assert!(!check(code), "{code}");
        }
    }
}
