//! One difference between two versions, with the edits that undo it.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use super::declaration::Version;
use crate::span::Span;

/// Some changes that are undone together, by their positions in [`Changes`](crate::Changes).
pub type ChangeSet = BTreeSet<usize>;

/// A declaration that was edited, added or removed on the way to the fixed version.
pub struct Change {
    /// What has changed, and where.
    pub place: ChangedPlace,
    /// Whether undoing only this may alter what the code does. Any other change, such as a new
    /// function or a removed helper, is undone only if old code does not compile without that.
    pub may_be_fix: bool,
    pub(super) action: Action,
    pub(super) edits: Vec<(Span, String)>,
    /// The words by which code mentions what has changed.
    pub(super) names: Vec<String>,
    /// The words in the old code.
    pub(super) mentions: BTreeSet<String>,
}

/// The name of a declaration, and its place in the fixed version.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChangedPlace {
    /// The name within the file, such as `Ratio<T>::new`.
    pub name: String,
    /// The position of the file among those of the fixed version.
    pub file: usize,
    /// The lines of the declaration, or the line on which one that was removed is put back.
    pub lines: RangeInclusive<u32>,
}

/// A difference between two versions that no edit undoes.
pub struct Unrestorable {
    /// What has changed, and where.
    pub place: ChangedPlace,
    /// Why the old code is not put back, as a clause for the user.
    pub reason: &'static str,
}

/// How a change is undone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Action {
    /// The old code replaces the fixed code, and other code need not change with it.
    ReplaceBody,
    /// The old code replaces the fixed code, and has another signature or other fields.
    ReplaceInterface,
    Delete,
    InsertFunction,
    InsertItem,
    InsertImport,
    /// A moved item or a renamed module is made known by its old path.
    InsertAlias,
}

impl Change {
    /// Whether this only lets old code find something by its old name.
    pub fn is_import(&self) -> bool {
        matches!(self.action, Action::InsertImport | Action::InsertAlias)
    }

    /// A key that sorts first the changes that most likely hold a fix: edited bodies, and then other
    /// edited code.
    pub fn rank(&self) -> impl Ord + use<> {
        (!self.may_be_fix, self.action != Action::ReplaceBody)
    }

    /// Whether this is a function that the fixed version no longer has.
    pub fn is_removed_function(&self) -> bool {
        self.action == Action::InsertFunction
    }
}

impl ChangedPlace {
    /// The place of a declaration of the fixed version.
    pub(super) fn of(fixed: &Version, id: usize) -> Self {
        let own = &fixed.declarations[id];
        let file = &fixed.files[own.file];
        Self {
            name: fixed.name(id),
            file: own.file,
            lines: file.line(own.head)..=file.line(own.code.end),
        }
    }
}

/// The names and keywords among the tokens of a declaration and of all that lies in it.
pub(super) fn words_in(version: &Version, id: usize) -> BTreeSet<String> {
    let family = version.declarations[version.family(id)].iter();
    let tokens = family.flat_map(|member| &member.tokens);
    let is_word =
        |token: &&String| token.starts_with(|sign: char| sign.is_alphabetic() || sign == '_');
    tokens.filter(is_word).cloned().collect()
}
