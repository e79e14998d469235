//! Finds the code that a mutant can influence, also through the constants that it changes.
//!
//! Such a mutant takes a build of its own. A new test that runs none of this code passes on it as on
//! the unchanged code, so the mutant need not be built again.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

use lab_syntax::{Item, ItemKind, Placement, Span, contains};

use super::code::{Body, Code, CodeFile};
use crate::build::Builder;
use crate::session::FunctionSet;

/// A call that reports a number, as a function does on entry, before a constant is used.
pub(crate) struct Watch {
    /// The position of the function in its file.
    pub function: usize,
    pub placement: Placement,
    pub number: usize,
}

/// The calls that tell which constants a run uses.
#[derive(Default)]
pub(super) struct Watches {
    /// The calls in each file, by its path from the root of the workspace.
    pub by_file: HashMap<PathBuf, Vec<Watch>>,
    /// The number that each constant or static reports, by its name.
    numbers: HashMap<String, usize>,
    /// The uses that a call comes before, each as the number of its function and its offset.
    uses: HashSet<(usize, usize)>,
}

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
    /// Whether the mutant may change a type, as by the length of an array in a signature.
    pub may_change_type: bool,
}

impl Watches {
    pub fn of(builder: &Builder, code: &Code) -> Self {
        let mut watches = Self::default();
        let first: usize = code.files.iter().map(|file| file.functions.len()).sum();
        for (_, item) in code
            .product_items()
            .filter(|(file, item)| is_computed(file, item))
        {
            let number = first + watches.numbers.len();
            watches
                .numbers
                .entry(item.names[0].clone())
                .or_insert(number);
        }
        for source in &builder.sources.files {
            let Some(file) = code.file_of(source) else {
                continue;
            };
            let own = watches.by_file.entry(file.path.clone()).or_default();
            for (index, ((function, flow, _), body)) in
                source.functions().zip(&file.functions).enumerate()
            {
                let text = &file.text[body.inside.clone()];
                if body.loose_ends.is_none() || function.is_in_macro || text.contains("const") {
                    continue;
                }
                for (offset, word) in words_at(file, &body.inside) {
                    let Some(&number) = watches.numbers.get(word) else {
                        continue;
                    };
                    // A macro may print its input, or take it apart.
                    let before = &file.text[body.inside.start..offset];
                    if ["!(", "![", "!{", "! {"]
                        .iter()
                        .any(|call| before.contains(call))
                    {
                        break;
                    }
                    let mut points = flow.governing(&(offset..offset + word.len())).into_iter();
                    let point = points.find(|point| match &point.placement {
                        Placement::Before(start) => *start <= offset && point.cfg.is_empty(),
                        Placement::Around(span) => span.contains(&offset) && point.cfg.is_empty(),
                        _ => false,
                    });
                    let Some(point) = point else { continue };
                    watches.uses.insert((file.first_number + index, offset));
                    let is_same =
                        |old: &Watch| old.number == number && old.placement == point.placement;
                    if !own.iter().any(is_same) {
                        own.push(Watch {
                            function: index,
                            placement: point.placement.clone(),
                            number,
                        });
                    }
                }
            }
        }
        watches
    }

    /// What an edit at this offset of a file may influence.
    pub fn influence(&self, code: &Code, file: &CodeFile, offset: usize) -> Influence {
        let mut influence = Influence {
            is_unbounded: code.is_embedded,
            ..Influence::default()
        };
        match file
            .product_items()
            .find(|item| item.span.contains(&offset))
        {
            Some(item) => self.add(&mut influence, (file, item), offset, None),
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
                        self.add(&mut influence, (file, item), offset, Some(&name));
                    }
                }
            }
            followed.insert(name);
        }
        influence
    }

    /// Notes that the code at an offset may change, as it is edited or as it uses the name `used`.
    fn add(
        &self,
        influence: &mut Influence,
        (file, item): (&CodeFile, &Item),
        offset: usize,
        used: Option<&String>,
    ) {
        influence.is_unbounded |= file.runs_while_building || !file.is_traced;
        influence.is_unbounded |= item.has_unknown_attribute || item.mentions.acts_unnamed;
        let holds = |(body, _): &(&Body, usize)| contains(&body.inside, &(offset..offset));
        let outermost = file.functions.iter().zip(file.first_number..).find(holds);
        influence.may_change_type |=
            outermost.is_none() && may_be_in_type(&file.text[item.span.start..offset]);
        if item.kind == ItemKind::Value {
            return influence.names.extend(item.names.clone());
        }
        let is_plain_item = matches!(
            item.kind,
            ItemKind::Function | ItemKind::Impl | ItemKind::Trait
        );
        let Some((body, number)) = outermost.filter(|_| is_plain_item) else {
            influence.is_unbounded = true;
            return;
        };
        influence.functions.push(number);
        if body.is_const {
            influence.names.insert(body.name.clone());
        } else if body.loose_ends.is_none() {
            influence.is_unbounded = true;
        }
        let watched = used.filter(|_| self.uses.contains(&(number, offset)));
        let reported = watched.and_then(|name| self.numbers.get(name));
        influence
            .reports
            .insert(reported.copied().unwrap_or(number));
    }
}

/// Whether an item is a constant or a static that calls something. Only the uses of those are
/// watched, as each watch slows the tests. Any other counts as used wherever its function is entered.
fn is_computed(file: &CodeFile, item: &Item) -> bool {
    let value = file.text[item.span.clone()].split_once('=');
    let calls = |code: &str| {
        code.split('(')
            .rev()
            .skip(1)
            .any(|before| before.ends_with(char::is_alphanumeric))
    };
    item.kind == ItemKind::Value && value.is_some_and(|(_, code)| calls(code))
}

/// Whether the code that follows this start of an item may be the length of an array or a generic
/// argument, in a type. It is not if it lies in the value of a constant or a static.
fn may_be_in_type(before: &str) -> bool {
    let lines = before
        .lines()
        .filter(|line| !line.trim_start().starts_with("//"));
    let code = Vec::from_iter(lines).join("\n").replace("->", "");
    let last = |keywords: &[&str]| keywords.iter().filter_map(|word| code.rfind(word)).max();
    let value = last(&["const ", "static "]).filter(|at| Some(*at) > last(&["fn ", "type "]));
    let is_in_value =
        value.is_some_and(|at| !code[..at].ends_with('<') && code[at..].contains('='));
    let is_open = |start, end| code.matches(start).count() > code.matches(end).count();
    !is_in_value && (is_open('[', ']') || is_open('<', '>'))
}

/// Whether a word may use the item of that name. It does not where it defines one, where it names a
/// field or a parameter, or in a line of comment.
fn may_be_use(text: &str, word: Span) -> bool {
    let (before, after) = (text[..word.start].trim_end(), text[word.end..].trim_start());
    let line = text[..word.start].rsplit('\n').next().unwrap_or_default();
    // A constant before a colon may be a key, as in `json!`.
    let is_lowercase = text[word].starts_with(char::is_lowercase);
    let previous = before.rsplit(char::is_whitespace).next();
    let is_declared = previous == Some("fn")
        || after.starts_with(": ")
            && !line.contains('"')
            && (is_lowercase || matches!(previous, Some("const" | "static")));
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

    #[test]
    fn a_constant_before_a_colon_is_used_unless_it_is_defined_there() {
        assert!(may_be_use("json!({ KEY: 1 })", 8..11));
        assert!(!may_be_use("const KEY: u8", 6..9));
    }

    #[test]
    fn a_length_in_a_signature_or_a_field_is_in_a_type_and_one_in_a_value_is_not() {
        for start in [
            "fn sum(all: [u8; ",
            "struct Key([u8; ",
            "const ALL: [u8; ",
            "type Small = Buffer<",
            "impl A { const B: u8 = 1; fn c() -> [u8; ",
        ] {
            assert!(may_be_in_type(start), "{start}");
        }
        for start in ["const ALL: &[u8] = &[0; ", "impl A<B> { const C: u8 = "] {
            assert!(!may_be_in_type(start), "{start}");
        }
    }
}
