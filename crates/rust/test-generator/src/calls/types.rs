//! Concrete types.

use crate::calls::names::{PRELUDE, is_among, marked};

/// A type with no parameter left in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Type {
    Primitive(String),
    /// One of the library's, with its id and its public path.
    Own(u64, String, Vec<Type>),
    /// One of the standard library's, with its path.
    Standard(String, Vec<Type>),
    /// With whether it is mutable.
    Reference(bool, Box<Type>),
    Slice(Box<Type>),
    Array(Box<Type>, usize),
    Tuple(Vec<Type>),
    /// A constant that is an argument of a type.
    Constant(String),
    /// A result of which only that is known.
    Iterator,
    /// A result of which only its `Display` is known.
    Displayed,
    /// With what users would call it.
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

    /// Its last name and its arguments, if it is of the standard library.
    pub fn as_standard(&self) -> Option<(&str, &[Self])> {
        match self {
            Self::Standard(path, arguments) => Some((path.rsplit("::").next()?, arguments)),
            _ => None,
        }
    }

    /// What an `Option` or a `Result` holds on success.
    pub fn unwrapped(&self) -> Option<&Self> {
        match self.as_standard()? {
            ("Option" | "Result", [first, ..]) => Some(first),
            _ => None,
        }
    }

    pub fn is_primitive(&self, name: &str) -> bool {
        matches!(self, Self::Primitive(it) if it == name)
    }

    /// As source, in a form that can also begin an expression.
    pub fn text(&self) -> String {
        match self {
            Self::Primitive(it) | Self::Constant(it) | Self::Unknown(it) => it.clone(),
            Self::Standard(path, arguments) => match self.as_standard() {
                Some((name, _)) if is_among(name, PRELUDE) => format!("{name}{}", fish(arguments)),
                _ => marked(path) + &fish(arguments),
            },
            Self::Own(_, path, arguments) => marked(path) + &fish(arguments),
            Self::Reference(true, it) => format!("&mut {}", it.text()),
            Self::Reference(false, it) => format!("&{}", it.text()),
            Self::Slice(it) => format!("[{}]", it.text()),
            Self::Array(it, length) => format!("[{}; {length}]", it.text()),
            Self::Tuple(all) if all.len() == 1 => format!("({},)", list(all)),
            Self::Tuple(all) => format!("({})", list(all)),
            Self::Iterator => "impl Iterator".into(),
            Self::Displayed => "impl Display".into(),
        }
    }

    /// As source, where only a type can stand.
    pub fn annotation(&self) -> String {
        self.text().replace("::<", "<")
    }

    /// The first part of it that cannot be named.
    pub fn unknown(&self) -> Option<&str> {
        match self {
            Self::Unknown(name) => Some(name),
            _ => self.parts().iter().find_map(Self::unknown),
        }
    }

    pub fn parts(&self) -> &[Self] {
        match self {
            Self::Own(.., all) | Self::Standard(_, all) | Self::Tuple(all) => all,
            Self::Reference(_, it) | Self::Slice(it) | Self::Array(it, _) => {
                std::slice::from_ref(it)
            }
            _ => &[],
        }
    }
}

/// Generic arguments in an expression.
pub(crate) fn fish(arguments: &[Type]) -> String {
    match arguments {
        [] => String::new(),
        _ => format!("::<{}>", list(arguments)),
    }
}

fn list(all: &[Type]) -> String {
    Vec::from_iter(all.iter().map(Type::annotation)).join(", ")
}
