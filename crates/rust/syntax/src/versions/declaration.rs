//! One version of a package's code, as a flat list of what it declares.

use crate::span::Span;

/// The files of one version, and their declarations. A declaration comes before its members.
#[derive(Default)]
pub(super) struct Version<'a> {
    pub files: Vec<File<'a>>,
    pub declarations: Vec<Declaration>,
}

pub(super) struct File<'a> {
    pub name: &'a str,
    pub text: &'a str,
    /// The span from the file's first item to its last.
    pub items: Span,
}

/// An item, a member of an impl or a trait, or a part of a macro that holds items. Test code is none.
#[derive(Clone, Default)]
pub(super) struct Declaration {
    pub kind: Kind,
    pub file: usize,
    pub parent: Option<usize>,
    /// The declaration's part of a name such as `<Ratio<T> as Add>::add`. It may be empty.
    pub label: String,
    /// The word by which code mentions the declaration. That of an impl is its type's.
    pub word: String,
    /// The last name of the trait, if this is an impl of one.
    pub implements: Option<String>,
    /// What tells the declaration from its twins: its `cfg` attributes, or the pattern of a rule.
    pub condition: String,
    /// The whole declaration, with its attributes.
    pub span: Span,
    /// The attributes that change what the code does, such as a `derive`.
    pub attributes: Vec<Span>,
    /// Where the attributes end.
    pub head: usize,
    /// What follows the visibility. Of a declaration with members it is only the header.
    pub code: Span,
    /// The span from the first member to the closing bracket, if there can be members.
    pub members: Option<Span>,
    /// The tokens that decide what the attributes and the code do. Of a nested function they hold
    /// only the name.
    pub tokens: Vec<String>,
    /// How many of the tokens other code relies on, such as those of a function's signature.
    pub interface: usize,
    /// Whether a test lies inside.
    pub holds_tests: bool,
    /// The statement that binds only this name, if this is an import.
    pub import: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Function,
    /// A constant or a static.
    Value,
    Type,
    Impl,
    Trait,
    Module,
    Import,
    MacroDefinition,
    MacroCall,
    /// A rule of a macro, a repetition in one, or a branch of `cfg_if!`.
    MacroPart,
    /// An `extern crate` or an `extern` block.
    Extern,
    #[default]
    Unknown,
}

impl Version<'_> {
    /// A declaration and those around it, from the inside out.
    pub fn lineage(&self, id: usize) -> impl Iterator<Item = &Declaration> {
        let ids = std::iter::successors(Some(id), |&inner| self.declarations[inner].parent);
        ids.map(|id| &self.declarations[id])
    }

    /// The positions of a declaration and of all that lies in it.
    pub fn family(&self, id: usize) -> std::ops::Range<usize> {
        let is_inside = |later: &&Declaration| later.parent.is_some_and(|parent| parent >= id);
        let later = self.declarations[id + 1..].iter();
        id..id + 1 + later.take_while(is_inside).count()
    }

    /// The name of a declaration within its file, such as `Ratio<T>::new`.
    pub fn name(&self, id: usize) -> String {
        let mut labels = Vec::from_iter(self.lineage(id).map(|outer| outer.label.as_str()));
        labels.retain(|label| !label.is_empty());
        labels.reverse();
        labels.join("::")
    }

    /// The innermost inline module around a declaration.
    pub fn module_around(&self, id: usize) -> Option<usize> {
        let parent = |&inner: &usize| self.declarations[inner].parent;
        let mut outer = std::iter::successors(parent(&id), parent);
        outer.find(|&outer| self.declarations[outer].kind == Kind::Module)
    }

    /// Whether code that does not change may start or stop running a declaration when that is added
    /// or removed: a destructor, or a method that overrides the default of its trait.
    pub fn runs_unnamed(&self, id: usize) -> bool {
        let own = &self.declarations[id];
        let parent = own.parent.map(|parent| &self.declarations[parent]);
        let is_in_trait_impl = parent.is_some_and(|parent| parent.implements.is_some());
        own.implements.as_deref() == Some("Drop")
            || is_in_trait_impl && matches!(own.kind, Kind::Function | Kind::Value)
    }

    pub fn text(&self, id: usize, span: &Span) -> &str {
        &self.files[self.declarations[id].file].text[span.clone()]
    }
}

impl File<'_> {
    /// The number of the line on which an offset lies, from 1.
    pub fn line(&self, offset: usize) -> u32 {
        self.text[..offset].matches('\n').count() as u32 + 1
    }

    /// The names on the way from the crate's root to the file's module, as its path suggests them.
    pub fn module_path(&self) -> Vec<&str> {
        let inside = self.name.rsplit("src/").next().unwrap_or(self.name);
        let mut path = Vec::from_iter(inside.trim_end_matches(".rs").split('/'));
        path.pop_if(|last| ["lib", "main", "mod"].contains(last));
        path
    }
}
