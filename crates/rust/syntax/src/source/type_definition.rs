//! A struct, enum or union, as far as an impl beside it needs to know.

use syn::{Attribute, Fields, Generics, Ident, Item};

use super::attributes;
use crate::span::Span;
use crate::tokens::text::{print, span_of};

/// A struct, enum or union that a file defines, with what an impl for it needs.
pub struct TypeDefinition {
    /// The span of the definition, without its attributes.
    pub span: Span,
    /// The `cfg` predicates under which the type is compiled.
    pub cfg: Vec<String>,
    /// The generic parameters that follow `impl` in an impl for the type.
    pub impl_generics: String,
    /// What follows `for` in an impl for the type: its name, arguments and `where` clause.
    pub self_type: String,
    /// The type's fields or variants.
    pub shape: Shape,
}

/// The kind of a defined type, with its fields or variants.
pub enum Shape {
    /// A struct with these fields.
    Struct(Vec<Field>),
    /// An enum with these variants.
    Enum(Vec<Variant>),
    /// A union. Which of its fields holds a value is unknown.
    Union,
}

/// A variant of an enum.
pub struct Variant {
    /// The variant's name.
    pub name: String,
    /// The `cfg` predicates under which the variant is compiled.
    pub cfg: Vec<String>,
    /// The variant's fields, in the order of declaration.
    pub fields: Vec<Field>,
}

/// A field of a struct or a variant.
pub struct Field {
    /// The field's name, or its number in a tuple.
    pub name: String,
    /// The `cfg` predicates under which the field is compiled.
    pub cfg: Vec<String>,
}

impl TypeDefinition {
    /// Describes the struct, enum or union that an item defines. `None` for any other item, and for
    /// a packed struct, whose fields cannot be borrowed.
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
            Item::Struct(defined) if !attributes::is_packed(&defined.attrs) => {
                let shape = Shape::Struct(fields(&defined.fields));
                Some(new(
                    &defined.attrs,
                    &defined.ident,
                    &defined.generics,
                    shape,
                ))
            }
            Item::Enum(defined) => {
                let shape = Shape::Enum(defined.variants.iter().map(variant).collect());
                Some(new(
                    &defined.attrs,
                    &defined.ident,
                    &defined.generics,
                    shape,
                ))
            }
            Item::Union(defined) => Some(new(
                &defined.attrs,
                &defined.ident,
                &defined.generics,
                Shape::Union,
            )),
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
