//! Concrete types, and how they are written as source.

use crate::rustdoc::names::{PRELUDE, is_among, marked};

/// A Rust type with no generic parameter left in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    Primitive(String),
    /// A type of the library under test, with its rustdoc id, public path and generic arguments.
    Own(u64, String, Vec<Type>),
    Standard(String, Vec<Type>),
    /// A reference, which is mutable if the flag is true.
    Reference(bool, Box<Type>),
    Slice(Box<Type>),
    Array(Box<Type>, usize),
    Tuple(Vec<Type>),
    /// A generic argument that is written as it stands, such as a constant or `_`.
    Constant(String),
    /// A result of which it is known only that it is an iterator.
    Iterator,
    /// A result of which it is known only that it implements `Display`.
    Displayed,
    /// A type that a test cannot name, with a description for users.
    Unknown(String),
}

impl Type {
    pub const UNIT: Self = Self::Tuple(Vec::new());

    pub fn primitive(name: &str) -> Self {
        Self::Primitive(name.into())
    }

    pub fn standard(path: &str, arguments: &[&Self]) -> Self {
        Self::Standard(path.into(), arguments.iter().copied().cloned().collect())
    }

    pub fn vector(&self) -> Self {
        Self::standard("std::vec::Vec", &[self])
    }

    pub fn borrowed(self) -> Self {
        Self::Reference(false, self.into())
    }

    pub fn as_standard(&self) -> Option<(&str, &[Self])> {
        match self {
            Self::Standard(path, arguments) => Some((path.rsplit("::").next()?, arguments)),
            _ => None,
        }
    }

    /// The `T` of an `Option<T>` or a `Result<T, E>`.
    pub fn unwrapped(&self) -> Option<&Self> {
        match self.as_standard()? {
            ("Option" | "Result", [first, ..]) => Some(first),
            _ => None,
        }
    }

    pub fn is_primitive(&self, name: &str) -> bool {
        matches!(self, Self::Primitive(own) if own == name)
    }

    /// Writes the type with turbofishes, so that it can also begin an expression.
    pub fn text(&self) -> String {
        match self {
            Self::Primitive(text) | Self::Constant(text) | Self::Unknown(text) => text.clone(),
            Self::Standard(path, arguments) => match self.as_standard() {
                Some((name, _)) if is_among(name, PRELUDE) => {
                    format!("{name}{}", turbofish(arguments))
                }
                _ => marked(path) + &turbofish(arguments),
            },
            Self::Own(_, path, arguments) => marked(path) + &turbofish(arguments),
            Self::Reference(true, target) => format!("&mut {}", target.text()),
            Self::Reference(false, target) => format!("&{}", target.text()),
            Self::Slice(element) => format!("[{}]", element.text()),
            Self::Array(element, length) => format!("[{}; {length}]", element.text()),
            Self::Tuple(all) if all.len() == 1 => format!("({},)", list(all)),
            Self::Tuple(all) => format!("({})", list(all)),
            Self::Iterator => "impl Iterator".into(),
            Self::Displayed => "impl Display".into(),
        }
    }

    /// Writes the type without turbofishes, for a place where only a type can stand.
    pub fn annotation(&self) -> String {
        self.text().replace("::<", "<")
    }

    /// Describes the first part of this type that a test cannot name, if there is one.
    pub fn unknown(&self) -> Option<&str> {
        match self {
            Self::Unknown(name) => Some(name),
            _ => self.parts().iter().find_map(Self::unknown),
        }
    }

    pub fn parts(&self) -> &[Self] {
        match self {
            Self::Own(.., all) | Self::Standard(_, all) | Self::Tuple(all) => all,
            Self::Reference(_, inner) | Self::Slice(inner) | Self::Array(inner, _) => {
                std::slice::from_ref(inner)
            }
            _ => &[],
        }
    }
}

/// Writes generic arguments as `::<A, B>`, or nothing if there are none.
pub fn turbofish(arguments: &[Type]) -> String {
    match arguments {
        [] => String::new(),
        _ => format!("::<{}>", list(arguments)),
    }
}

fn list(all: &[Type]) -> String {
    Vec::from_iter(all.iter().map(Type::annotation)).join(", ")
}
