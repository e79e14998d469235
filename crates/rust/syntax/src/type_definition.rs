//! A struct, enum or union, as far as an impl beside it needs to know.

use syn::{Attribute, Fields, Generics, Ident, Item};

use crate::text::span_of;
use crate::{Span, attributes, print};

/// A type that the source defines. Texts are source on one line.
pub struct TypeDefinition {
    /// Where it stands.
    pub span: Span,
    /// The predicates under which it is compiled.
    pub cfg: Vec<String>,
    /// What follows `impl`.
    pub impl_generics: String,
    /// What follows `for`: the type and its `where` clause.
    pub self_type: String,
    /// Its content.
    pub shape: Shape,
}

/// The content of a type.
pub enum Shape {
    /// Its fields.
    Struct(Vec<Field>),
    /// Its variants.
    Enum(Vec<Variant>),
    /// Which field holds a value is unknown.
    Union,
}

/// A variant of an enum.
pub struct Variant {
    /// As declared.
    pub name: String,
    /// The predicates under which it is compiled.
    pub cfg: Vec<String>,
    /// In order.
    pub fields: Vec<Field>,
}

/// A field of a struct or a variant.
pub struct Field {
    /// Its name or number.
    pub name: String,
    /// The predicates under which it is compiled.
    pub cfg: Vec<String>,
}

impl TypeDefinition {
    /// `None` for other items, and for a packed struct, whose fields cannot be borrowed.
    pub(crate) fn of(item: &Item) -> Option<Self> {
        let new = |attributes: &[Attribute], name: &Ident, generics: &Generics, shape| {
            let (impl_generics, arguments, where_clause) = generics.split_for_impl();
            Self {
                span: span_of(item, false),
                cfg: attributes::cfg_predicates(attributes),
                impl_generics: print(&impl_generics),
                self_type: print(&quote::quote!(#name #arguments #where_clause)),
                shape,
            }
        };
        let variant = |variant: &syn::Variant| Variant {
            name: print(&variant.ident),
            cfg: attributes::cfg_predicates(&variant.attrs),
            fields: fields(&variant.fields),
        };
        match item {
            Item::Struct(it) if !attributes::is_packed(&it.attrs) => {
                let shape = Shape::Struct(fields(&it.fields));
                Some(new(&it.attrs, &it.ident, &it.generics, shape))
            }
            Item::Enum(it) => {
                let shape = Shape::Enum(it.variants.iter().map(variant).collect());
                Some(new(&it.attrs, &it.ident, &it.generics, shape))
            }
            Item::Union(it) => Some(new(&it.attrs, &it.ident, &it.generics, Shape::Union)),
            _ => None,
        }
    }
}

fn fields(fields: &Fields) -> Vec<Field> {
    let field = |(field, member): (&syn::Field, syn::Member)| Field {
        name: print(&member),
        cfg: attributes::cfg_predicates(&field.attrs),
    };
    fields.iter().zip(fields.members()).map(field).collect()
}
