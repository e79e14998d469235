//! The declarations that tell where a file's code can keep state.

use syn::punctuated::Punctuated;
use syn::{Attribute, Ident, Item, Meta, Path, StaticMutability, Token, TraitItem, Type};

use super::attributes;
use crate::tokens::text::{last_name, print, span_of};

/// The derives that are known to make the same code whatever other attributes a field has.
#[rustfmt::skip]
const PLAIN_DERIVES: [&str; 12] = [
    "Clone", "Copy", "Debug", "Default", "Deserialize", "Eq", "Error", "Hash", "Ord", "PartialEq",
    "PartialOrd", "Serialize",
];
/// The attributes of a struct that are no macros, besides those that a function may have too.
const PLAIN_ATTRIBUTES: [&str; 4] = ["error", "non_exhaustive", "repr", "serde"];

/// An item outside test code.
pub enum Declared {
    /// A struct that is not packed.
    Struct {
        /// The struct's name.
        name: String,
        /// The names of the struct's type parameters.
        parameters: Vec<String>,
        /// The struct's fields. Those of a tuple struct are named by their numbers.
        fields: Vec<Typed>,
        /// Whether no unknown macro sees the fields, so that an attribute on one changes nothing.
        is_plain: bool,
    },
    /// An enum.
    Enum {
        /// The enum's name.
        name: String,
        /// The types of the fields of all variants.
        types: Vec<Type>,
    },
    /// A static, also one that a macro such as `thread_local!` is given.
    Static(Typed, Storage),
    /// A type alias.
    Alias(Typed),
    /// A trait.
    Trait {
        /// The trait's name.
        name: String,
        /// The trait's functions.
        methods: Vec<TraitMethod>,
    },
}

/// A function that a trait declares.
#[derive(Clone)]
pub struct TraitMethod {
    /// The function's name.
    pub name: String,
    /// How many parameters the function has, with its receiver.
    pub parameters: usize,
    /// The offset at which the function can be declared deprecated, unless a macro would see that or
    /// it is deprecated already.
    pub offset: Option<usize>,
}

/// A name with a type.
pub struct Typed {
    /// The name of the field, the static or the alias.
    pub name: String,
    /// The offset of the declaration. For a field it is where an attribute can be added.
    pub offset: usize,
    /// The syntax tree of the type.
    pub ty: Type,
}

/// How a static is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// All threads share it, and can only borrow it.
    Shared,
    /// It is a `static mut`.
    Mutable,
    /// Each thread has its own.
    ThreadLocal,
}

impl Declared {
    /// Describes an item, unless it is test code or of another kind. It `is_in_macro` if a macro is
    /// given it, or makes it.
    pub(super) fn of(item: &Item, is_in_macro: bool) -> Option<Self> {
        let (on, declared) = match item {
            Item::Struct(item) if !attributes::is_packed(&item.attrs) => {
                let field = |(field, member): (&syn::Field, syn::Member)| Typed {
                    name: print(&member),
                    offset: span_of(field, false).start,
                    ty: field.ty.clone(),
                };
                let declared = Self::Struct {
                    name: print(&item.ident),
                    parameters: item
                        .generics
                        .type_params()
                        .map(|one| print(&one.ident))
                        .collect(),
                    fields: item
                        .fields
                        .iter()
                        .zip(item.fields.members())
                        .map(field)
                        .collect(),
                    is_plain: !is_in_macro && item.attrs.iter().all(is_plain),
                };
                (&item.attrs, declared)
            }
            Item::Enum(item) => {
                let fields = item.variants.iter().flat_map(|variant| &variant.fields);
                let (name, types) = (
                    print(&item.ident),
                    fields.map(|field| field.ty.clone()).collect(),
                );
                (&item.attrs, Self::Enum { name, types })
            }
            Item::Static(item) => {
                let storage = match item.mutability {
                    StaticMutability::Mut(_) => Storage::Mutable,
                    _ => Storage::Shared,
                };
                (
                    &item.attrs,
                    Self::Static(Typed::new(&item.ident, &item.ty), storage),
                )
            }
            Item::Type(item) => (&item.attrs, Self::Alias(Typed::new(&item.ident, &item.ty))),
            Item::Trait(item) => {
                let is_open = !is_in_macro && item.attrs.iter().all(is_plain);
                let methods = item.items.iter().filter_map(|inner| match inner {
                    TraitItem::Fn(method) => Some(TraitMethod::new(method, is_open)),
                    _ => None,
                });
                let (name, methods) = (print(&item.ident), methods.collect());
                (&item.attrs, Self::Trait { name, methods })
            }
            _ => return None,
        };
        (!attributes::is_test_only(on)).then_some(declared)
    }
}

impl TraitMethod {
    fn new(method: &syn::TraitItemFn, is_open: bool) -> Self {
        let is_deprecated = |meta: &Meta| meta.path().is_ident("deprecated");
        let is_open = is_open
            && method.attrs.iter().all(is_plain)
            && !attributes::possible(&method.attrs)
                .iter()
                .any(is_deprecated);
        Self {
            name: print(&method.sig.ident),
            parameters: method.sig.inputs.len(),
            offset: is_open.then(|| span_of(method, false).start),
        }
    }
}

impl Typed {
    pub(super) fn new(name: &Ident, ty: &Type) -> Self {
        Self {
            name: print(name),
            offset: span_of(name, false).start,
            ty: ty.clone(),
        }
    }
}

/// Whether an attribute of a struct is known to take no notice of the attributes of its fields.
fn is_plain(attribute: &Attribute) -> bool {
    let is_plain_meta = |meta: &Meta| match meta {
        Meta::List(list) if list.path.is_ident("derive") => list
            .parse_args_with(Punctuated::<Path, Token![,]>::parse_terminated)
            .is_ok_and(|derives| {
                derives
                    .iter()
                    .all(|derive| PLAIN_DERIVES.contains(&&*last_name(derive)))
            }),
        other => {
            attributes::is_inert(other) || PLAIN_ATTRIBUTES.contains(&&*last_name(other.path()))
        }
    };
    attributes::possible([attribute]).iter().all(is_plain_meta)
}
