//! Finds a place in the fixed version for what only the old one has: helpers, imports and modules.

use super::change::{Action, Change, ChangedPlace, words_in};
use super::declaration::{Declaration, Kind, Version};
use super::matching::Matching;

pub(super) struct Restorer<'a> {
    pub fixed: &'a Version<'a>,
    pub old: &'a Version<'a>,
    pub matching: &'a Matching,
    /// The position of each edited declaration in the fixed version, and in the old one.
    pub edited: &'a [(usize, usize)],
}

/// A file of the fixed version, or a declaration with members in it.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Scope {
    file: usize,
    container: Option<usize>,
}

impl Restorer<'_> {
    /// A change for each declaration that the fixed version lacks, or has in another module.
    pub fn insertions(&self) -> Vec<Change> {
        let (mut changes, mut id) = (Vec::new(), 0);
        while let Some(own) = self.old.declarations.get(id) {
            let mut family = self.old.family(id);
            let end = family.end;
            let is_gone = family.all(|member| self.matching.fixed_of[member].is_none());
            if own.kind == Kind::Import {
                changes.extend(self.imports(id));
            } else if is_gone && !own.holds_tests {
                changes.extend(self.removed(id));
            } else {
                changes.extend(self.moved(id));
            }
            let is_whole = is_gone && !own.holds_tests || own.kind == Kind::Function;
            id = if is_whole { end } else { id + 1 };
        }
        changes
    }

    fn removed(&self, id: usize) -> Option<Change> {
        let own = &self.old.declarations[id];
        let scope = self.callers(id, true).next().or_else(|| self.home(id))?;
        let text = self.old.text(id, &own.span);
        let (action, code) = match own.kind {
            Kind::Module if own.members.is_none() => (Action::InsertAlias, self.module(own)?),
            Kind::Function => (Action::InsertFunction, text.into()),
            _ => (Action::InsertItem, text.into()),
        };
        let mut change = self.insertion(id, scope, action, &code);
        change.may_be_fix = self.old.runs_unnamed(id);
        Some(change)
    }

    /// What stands for a module whose file is gone: the module that its code went to, or its text.
    fn module(&self, declaration: &Declaration) -> Option<String> {
        let name = &declaration.word;
        let mut path = self.old.files[declaration.file].module_path();
        path.push(name);
        let mut files = self.old.files.iter();
        let file = files.position(|file| file.module_path() == path)?;
        Some(match self.successor(file) {
            Some(successor) => format!("pub(crate) use {} as {name};", self.path_of(successor)),
            None => format!("mod {name} {{\n{}\n}}", self.old.files[file].text),
        })
    }

    /// An import for each module that old code from beside it is put into, and that lacks the name.
    fn imports(&self, id: usize) -> Vec<Change> {
        let own = &self.old.declarations[id];
        let mut scopes = Vec::new();
        for scope in self.callers(id, false).chain(self.home(id)) {
            if !scopes.contains(&scope) && !self.binds(scope, &own.word) {
                scopes.push(scope);
            }
        }
        let insertion = |scope| self.insertion(id, scope, Action::InsertImport, &own.import);
        scopes.into_iter().map(insertion).collect()
    }

    /// An import by which an item that went to another file is still found where it was.
    fn moved(&self, id: usize) -> Option<Change> {
        let own = &self.old.declarations[id];
        let now = &self.fixed.declarations[self.matching.fixed_of[id]?];
        let is_item = matches!(
            own.kind,
            Kind::Function | Kind::Value | Kind::Type | Kind::Trait
        );
        if !is_item || own.parent.is_some() || now.parent.is_some() {
            return None;
        }
        let scope = self.home(id).filter(|home| home.file != now.file)?;
        let code = format!("pub(crate) use {}::{};", self.path_of(now.file), own.word);
        let is_lost = !self.binds(scope, &own.word);
        is_lost.then(|| self.insertion(id, scope, Action::InsertAlias, &code))
    }

    fn insertion(&self, id: usize, scope: Scope, action: Action, code: &str) -> Change {
        let (own, file) = (&self.old.declarations[id], &self.fixed.files[scope.file]);
        let container = scope.container.map(|id| &self.fixed.declarations[id]);
        let members = container.and_then(|container| container.members.as_ref());
        let members = members.unwrap_or(&file.items);
        // A macro is known only below its definition.
        let at = match own.kind {
            Kind::MacroDefinition => members.start,
            _ => members.end,
        };
        let family = self.old.declarations[self.old.family(id)].iter();
        let names = family.flat_map(|member| member.implements.iter().chain([&member.word]));
        Change {
            place: ChangedPlace {
                name: self.old.name(id),
                file: scope.file,
                lines: file.line(at)..=file.line(at),
            },
            may_be_fix: false,
            edits: vec![(at..at, format!("\n{code}\n"))],
            names: names.cloned().collect(),
            mentions: words_in(self.old, id),
            action,
        }
    }

    /// The modules that now hold the edited code from the module of an old item. With
    /// `must_mention`, only code that mentions the item counts.
    fn callers(&self, id: usize, must_mention: bool) -> impl Iterator<Item = Scope> {
        let own = &self.old.declarations[id];
        let is_caller = move |&&(_, caller): &&(usize, usize)| {
            self.old.declarations[caller].file == own.file
                && self.old.module_around(caller) == own.parent
                && (!must_mention || self.old.declarations[caller].tokens.contains(&own.word))
        };
        let scope = |&(caller, _): &(usize, usize)| Scope {
            file: self.fixed.declarations[caller].file,
            container: self.fixed.module_around(caller),
        };
        self.edited.iter().filter(is_caller).map(scope)
    }

    /// What the file or the declaration around an old declaration has become.
    fn home(&self, id: usize) -> Option<Scope> {
        let own = &self.old.declarations[id];
        let Some(parent) = own.parent else {
            let (file, container) = (self.successor(own.file)?, None);
            return Some(Scope { file, container });
        };
        let around_sibling = |sibling: usize| {
            let now = self.matching.fixed_of[sibling]?;
            self.fixed.declarations[now].parent
        };
        let container = self.matching.fixed_of[parent]
            .or_else(|| self.old.family(parent).skip(1).find_map(around_sibling))?;
        let now = &self.fixed.declarations[container];
        now.members.as_ref().map(|_| Scope {
            file: now.file,
            container: Some(container),
        })
    }

    /// The fixed file with the name of an old one, or else the one that got most of its code.
    fn successor(&self, old_file: usize) -> Option<usize> {
        let name = self.old.files[old_file].name;
        if let Some(file) = self.fixed.files.iter().position(|file| file.name == name) {
            return Some(file);
        }
        let mut counts = vec![0; self.fixed.files.len()];
        for (own, now) in self.old.declarations.iter().zip(&self.matching.fixed_of) {
            if let Some(now) = now.filter(|_| own.file == old_file) {
                counts[self.fixed.declarations[now].file] += 1;
            }
        }
        let heirs = (0..counts.len()).filter(|&file| counts[file] > 0);
        heirs.max_by_key(|&file| counts[file])
    }

    fn binds(&self, scope: Scope, word: &str) -> bool {
        self.fixed.declarations.iter().any(|own| {
            (own.file, own.parent) == (scope.file, scope.container)
                && own.kind != Kind::Impl
                && own.word == word
        })
    }

    /// The path of the module in a fixed file, such as `crate::parse`.
    fn path_of(&self, file: usize) -> String {
        [vec!["crate"], self.fixed.files[file].module_path()]
            .concat()
            .join("::")
    }
}
