//! The attributes by which items and whole modules opt out of coverage or of mutation.

use syn::ext::IdentExt;
use syn::visit::{self, Visit};
use syn::{Attribute, Meta};

use crate::source::attributes;
use crate::source::file::Source;
use crate::span::Span;
use crate::tokens::edition_2015;
use crate::tokens::text::{blank_preamble, print, span_of};

/// What the attributes on some code, and on the items around it, say.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct OptOut {
    /// Whether `mutants::skip` applies.
    pub skips_mutants: bool,
    /// Whether the nearest `coverage` attribute says `off`. `None` if there is none.
    pub is_coverage_off: Option<bool>,
}

/// The parts of one file to which an [`OptOut`] applies.
#[derive(Default)]
pub struct OptOuts {
    /// The file itself and its items, outer ones first.
    pub items: Vec<(Span, OptOut)>,
    /// The modules that lie in other files.
    pub modules: Vec<OuterModule>,
}

/// A declaration such as `mod name;`, under an attribute that holds for the module's files too.
pub struct OuterModule {
    /// The names of the inline modules around the declaration.
    pub folders: Vec<String>,
    /// The name of the module.
    pub name: String,
    /// The files that the module's `path` attributes may name.
    pub paths: Vec<String>,
    /// What the attributes on and around the declaration say.
    pub opt_out: OptOut,
}

impl OptOut {
    /// Combines what holds around some code with what holds for the code itself.
    #[must_use]
    pub fn around(self, inner: Self) -> Self {
        Self {
            skips_mutants: self.skips_mutants || inner.skips_mutants,
            is_coverage_off: inner.is_coverage_off.or(self.is_coverage_off),
        }
    }

    fn of(on: &[Attribute]) -> Self {
        let is_off = |meta: &Meta| match meta {
            Meta::List(list) if list.path.is_ident("coverage") => {
                Some(print(&list.tokens) == "off")
            }
            _ => None,
        };
        Self {
            skips_mutants: attributes::skips_mutants(on),
            is_coverage_off: attributes::possible(on).iter().find_map(is_off),
        }
    }
}

impl OptOuts {
    /// Finds the attributes of a file, also inside `cfg_attr`.
    pub fn of(source: &Source) -> Self {
        let (mut visitor, text) = (Visitor::default(), &source.text);
        if (text.contains("coverage(") || text.contains("mutants::skip"))
            && let Ok(tokens) = blank_preamble(text).parse()
            && let Ok(file) = edition_2015::parse(tokens)
        {
            let whole = || 0..text.len();
            visitor.within(&file.attrs, whole, |this| this.visit_file(&file));
        }
        visitor.found
    }
}

#[derive(Default)]
struct Visitor {
    found: OptOuts,
    current: OptOut,
    folders: Vec<String>,
}

impl Visitor {
    fn within(&mut self, on: &[Attribute], span: impl Fn() -> Span, visit: impl FnOnce(&mut Self)) {
        let outer = self.current;
        self.current = outer.around(OptOut::of(on));
        if self.current != outer {
            self.found.items.push((span(), self.current));
        }
        visit(self);
        self.current = outer;
    }
}

impl Visit<'_> for Visitor {
    fn visit_item_fn(&mut self, item: &syn::ItemFn) {
        let span = || span_of(item, true);
        self.within(&item.attrs, span, |this| this.visit_block(&item.block));
    }

    fn visit_impl_item_fn(&mut self, item: &syn::ImplItemFn) {
        let span = || span_of(item, true);
        self.within(&item.attrs, span, |this| this.visit_block(&item.block));
    }

    fn visit_trait_item_fn(&mut self, item: &syn::TraitItemFn) {
        let span = || span_of(item, true);
        self.within(&item.attrs, span, |this| {
            visit::visit_trait_item_fn(this, item)
        });
    }

    fn visit_item_impl(&mut self, item: &syn::ItemImpl) {
        let span = || span_of(item, true);
        self.within(&item.attrs, span, |this| visit::visit_item_impl(this, item));
    }

    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        let (name, span) = (item.ident.unraw().to_string(), || span_of(item, true));
        self.within(&item.attrs, span, |this| {
            if item.content.is_some() {
                this.folders.push(name);
                visit::visit_item_mod(this, item);
                this.folders.pop();
            } else if this.current != OptOut::default() {
                this.found.modules.push(OuterModule {
                    folders: this.folders.clone(),
                    paths: attributes::paths(&item.attrs).0,
                    opt_out: this.current,
                    name,
                });
            }
        });
    }
}
