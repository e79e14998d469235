//! Lists what differs between two versions, and writes the files with some of that undone.

use std::collections::BTreeMap;

use super::change::{Action, Change, ChangeSet, ChangedPlace, Unrestorable, words_in};
use super::declaration::{Kind, Version};
use super::matching::Matching;
use super::restoring::Restorer;
use crate::span::Span;
use crate::tokens::text::on_one_line;

/// All that differs between the code of two versions, apart from tests, comments and layout.
pub struct Changes<'a> {
    /// The differences that can be undone.
    pub list: Vec<Change>,
    /// The differences that cannot be undone.
    pub unrestorable: Vec<Unrestorable>,
    fixed: Version<'a>,
}

/// How old code is written into a file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    /// With its own lines and comments, for a reader.
    AsWritten,
    /// On as many lines as the code that it replaces. A doctest is named by its line.
    SameLines,
}

impl<'a> Changes<'a> {
    /// Compares two versions. Each file is given as its path and its text.
    pub fn between(fixed: &[(&'a str, &'a str)], old: &[(&str, &str)]) -> Self {
        let (fixed, old) = (Version::of(fixed), Version::of(old));
        let matching = Matching::of(&fixed, &old);
        let mut changes = Self {
            list: Vec::new(),
            unrestorable: Vec::new(),
            fixed,
        };
        let (mut id, mut edited) = (0, Vec::new());
        while id < changes.fixed.declarations.len() {
            let covers_members = match matching.old_of[id] {
                Some(old_id) => {
                    let is_edited = changes.compare(id, &old, old_id);
                    edited.extend(is_edited.then_some((id, old_id)));
                    is_edited && old.declarations[old_id].kind == Kind::Function
                }
                None => changes.note_addition(id, &matching),
            };
            id = if covers_members {
                changes.fixed.family(id).end
            } else {
                id + 1
            };
        }
        let restorer = Restorer {
            fixed: &changes.fixed,
            old: &old,
            matching: &matching,
            edited: &edited,
        };
        changes.list.extend(restorer.insertions());
        changes
    }

    /// The files in which these changes lie, each as its position and its text with them undone.
    pub fn undo(&self, set: &ChangeSet, layout: Layout) -> Vec<(usize, String)> {
        let mut by_file: BTreeMap<usize, Vec<&(Span, String)>> = BTreeMap::new();
        for change in set.iter().map(|&id| &self.list[id]) {
            let edits = by_file.entry(change.place.file).or_default();
            edits.extend(&change.edits);
        }
        let mut files = Vec::new();
        for (file, mut edits) in by_file {
            edits.sort_by_key(|(span, _)| (span.start, span.end));
            let (text, mut edited, mut done) = (self.fixed.files[file].text, String::new(), 0);
            for (span, code) in edits {
                if span.start < done {
                    continue;
                }
                edited += &text[done..span.start];
                edited += &match layout {
                    Layout::AsWritten => code.clone(),
                    Layout::SameLines => on_lines_of(code, &text[span.clone()]),
                };
                done = span.end;
            }
            files.push((file, edited + &text[done..]));
        }
        files
    }

    /// Notes how a declaration differs from its old self, and says whether that can be undone.
    fn compare(&mut self, id: usize, old: &Version, old_id: usize) -> bool {
        let (own, former) = (&self.fixed.declarations[id], &old.declarations[old_id]);
        let is_same = own.tokens == former.tokens;
        let obstacle = match own.kind {
            Kind::Import if is_same => return false,
            Kind::Import => Some("it imports something else under the same name"),
            Kind::Module => return false,
            Kind::MacroPart if is_same => return false,
            _ if is_same && own.condition == former.condition => return false,
            _ if is_same => Some("only its `cfg` differs"),
            Kind::Extern => Some("it declares foreign code"),
            _ if own.members.is_some() != former.members.is_some() => {
                Some("the macro's functions cannot be told apart in both versions")
            }
            _ if own.members.is_none() && self.makes_tests(id) => {
                Some("tests would change with it")
            }
            _ => None,
        };
        let place = ChangedPlace::of(&self.fixed, id);
        if let Some(reason) = obstacle {
            self.unrestorable.push(Unrestorable { place, reason });
            return false;
        }
        let mut edits = Vec::from_iter(own.attributes.iter().map(|span| (span.clone(), "".into())));
        for span in &former.attributes {
            edits.push((own.head..own.head, format!("{} ", old.text(old_id, span))));
        }
        edits.push((own.code.clone(), old.text(old_id, &former.code).into()));
        let action = if own.tokens[..own.interface] == former.tokens[..former.interface] {
            Action::ReplaceBody
        } else {
            Action::ReplaceInterface
        };
        self.list.push(Change {
            may_be_fix: true,
            names: vec![own.word.clone()],
            mentions: words_in(old, old_id),
            place,
            action,
            edits,
        });
        true
    }

    /// Whether a declaration holds tests, or calls a macro that does.
    fn makes_tests(&self, id: usize) -> bool {
        let own = &self.fixed.declarations[id];
        let mut all = self.fixed.declarations.iter();
        match own.kind {
            Kind::MacroCall if !own.holds_tests => all.any(|other| {
                other.kind == Kind::MacroDefinition && other.word == own.word && other.holds_tests
            }),
            _ => own.holds_tests,
        }
    }

    /// Notes a declaration that the old version lacks, and says whether its members go with it.
    fn note_addition(&mut self, id: usize, matching: &Matching) -> bool {
        let own = &self.fixed.declarations[id];
        let is_all_new = self
            .fixed
            .family(id)
            .all(|id| matching.old_of[id].is_none());
        let is_inherent = own.kind == Kind::Impl && own.implements.is_none();
        let is_plain = !matches!(own.kind, Kind::Import | Kind::Module) && !is_inherent;
        if !is_all_new || !is_plain || self.makes_tests(id) {
            return false;
        }
        let mut place = ChangedPlace::of(&self.fixed, id);
        let file = &self.fixed.files[own.file];
        place.lines = *place.lines.start()..=file.line(own.span.end);
        self.list.push(Change {
            may_be_fix: self.fixed.runs_unnamed(id),
            action: Action::Delete,
            edits: vec![(own.span.clone(), String::new())],
            names: vec![own.word.clone()],
            mentions: Default::default(),
            place,
        });
        true
    }
}

/// Writes code so that it has as many line breaks as the text that it replaces.
fn on_lines_of(code: &str, replaced: &str) -> String {
    let breaks = |text: &str| text.matches('\n').count();
    let code = if breaks(code) > breaks(replaced) {
        on_one_line(code).map_or(code.into(), |line| format!(" {line} "))
    } else {
        code.into()
    };
    let filler = "\n".repeat(breaks(replaced).saturating_sub(breaks(&code)));
    code + &filler
}
