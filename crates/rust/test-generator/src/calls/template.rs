//! Templates, which say how an argument is built from the input of a search.

use lab_search::{Shape, Value};

/// The placeholder for each part in the code of a [`Template::Code`].
pub const HOLE: &str = "\u{2}";

/// The placeholder for the receiver in each method call of a [`Template::Chain`].
pub const RECEIVER: &str = "\u{3}";

/// An expression for an argument, with parts that the input of a search decides.
#[derive(Clone)]
pub enum Template {
    Integer(String),
    Float(String),
    Character,
    Text,
    Vector(Box<Template>),
    /// A borrowed slice of elements built by the inner template. It is mutable if the flag is true.
    Slice(bool, Box<Template>),
    /// A reference to a value built by the inner template. It is mutable if the flag is true.
    Borrow(bool, Box<Template>),
    /// Source code with a [`HOLE`] for each part.
    Code(String, Vec<Template>),
    Choice(Vec<Template>),
    /// A first value, and a vector of method calls, each made on the result of the one before.
    Chain(Box<[Template; 2]>),
}

impl Template {
    /// Makes a template from source code in which each `@` stands for the next part.
    pub fn code(code: &str, parts: impl Into<Vec<Self>>) -> Self {
        Self::Code(code.replace('@', HOLE), parts.into())
    }

    /// Makes a template that puts the parts, separated by commas, between two pieces of code.
    pub fn list(open: &str, parts: Vec<Self>, close: &str) -> Self {
        let holes = vec![HOLE; parts.len()].join(", ");
        Self::Code(format!("{open}{holes}{close}"), parts)
    }

    pub fn primitive(name: &str) -> Option<Self> {
        Some(match name {
            "bool" => Self::Choice(vec![Self::code("false", []), Self::code("true", [])]),
            "char" => Self::Character,
            "f32" | "f64" => Self::Float(name.into()),
            _ => integer_range(name).map(|_| Self::Integer(name.into()))?,
        })
    }

    pub fn elements(&self) -> Option<&Self> {
        match self {
            Self::Vector(element) => Some(element),
            _ => None,
        }
    }

    pub fn size(&self) -> usize {
        1 + match self {
            Self::Vector(inner) | Self::Slice(_, inner) | Self::Borrow(_, inner) => inner.size(),
            Self::Code(_, all) | Self::Choice(all) => all.iter().map(Self::size).sum(),
            Self::Chain(all) => all.iter().map(Self::size).sum(),
            _ => 0,
        }
    }

    pub fn shape(&self) -> Shape {
        match self {
            Self::Integer(name) => {
                let (zero, max) = integer_range(name).unwrap_or_default();
                Shape::Integer { zero, max }
            }
            Self::Float(name) => Shape::Float {
                is_single: name == "f32",
            },
            Self::Character => Shape::Character,
            Self::Text => Shape::List(Shape::Character.into()),
            Self::Vector(inner) | Self::Slice(_, inner) => Shape::List(inner.shape().into()),
            Self::Borrow(_, inner) => inner.shape(),
            Self::Code(_, all) => Shape::Group(all.iter().map(Self::shape).collect()),
            Self::Chain(all) => Shape::Group(all.iter().map(Self::shape).collect()),
            Self::Choice(all) => Shape::Choice(all.iter().map(Self::shape).collect()),
        }
    }

    /// Writes the expression that builds the argument at run time from the words that [`encode`]
    /// wrote, which it reads through the variable `__s`.
    pub fn decoder(&self) -> String {
        let all = |element: &Self| {
            let element = element.decoder();
            format!("(0..__s.count()).map(|_| {element}).collect::<Vec<_>>()")
        };
        match self {
            Self::Integer(name) => format!("(__s.whole() as {name})"),
            Self::Float(name) => format!("(__s.real() as {name})"),
            Self::Character => "__s.character()".into(),
            Self::Text => "__s.text()".into(),
            Self::Vector(element) => all(element),
            Self::Slice(is_mutable, element) => {
                format!("({}__lab::lend({})[..])", borrow(*is_mutable), all(element))
            }
            Self::Borrow(is_mutable, inner) => {
                format!("({}*__lab::lend({}))", borrow(*is_mutable), inner.decoder())
            }
            Self::Chain(all) => {
                let link = all[1].elements().map_or(String::new(), Self::decoder);
                let (first, link) = (all[0].decoder(), link.replace(RECEIVER, "__it"));
                format!(
                    "({{ let mut __it = {first}; for _ in 0..__s.count() {{ __it = {link}; }} __it }})"
                )
            }
            Self::Code(code, all) => fill(code, all.iter().map(Self::decoder)),
            Self::Choice(all) => {
                let arm =
                    |(at, choice): (usize, &Self)| format!("{at} => {{ {} }} ", choice.decoder());
                let arms: String = all.iter().enumerate().map(arm).collect();
                format!("(match __s.count() {{ {arms} _ => unreachable!() }})")
            }
        }
    }
}

/// Appends a value to `words`, in the form that [`Template::decoder`] reads.
pub fn encode(shape: &Shape, value: &Value, words: &mut Vec<u64>) {
    match (shape, value) {
        (Shape::Integer { zero, .. }, Value::Integer(count)) => {
            let number = count.wrapping_sub(*zero);
            words.extend([(number >> 64) as u64, number as u64]);
        }
        (_, Value::Float(bits)) => words.push(*bits),
        (_, Value::Character(character)) => words.push((*character).into()),
        (Shape::List(element), Value::Parts(parts)) => {
            words.push(parts.len() as u64);
            for part in parts {
                encode(element, part, words);
            }
        }
        (Shape::Group(all), Value::Parts(parts)) => {
            for (shape, part) in all.iter().zip(parts) {
                encode(shape, part, words);
            }
        }
        (Shape::Choice(all), Value::Choice(chosen, inner)) => {
            words.push(*chosen as u64);
            encode(&all[*chosen], inner, words);
        }
        _ => unreachable!("a value has the shape that it was drawn from"),
    }
}

pub fn fill(code: &str, parts: impl Iterator<Item = String>) -> String {
    let parts = parts.chain([String::new()]);
    let pieces = code.split(HOLE).zip(parts);
    pieces
        .map(|(piece, part)| format!("{piece}{part}"))
        .collect()
}

pub fn borrow(is_mutable: bool) -> &'static str {
    if is_mutable { "&mut " } else { "&" }
}

/// Returns how far the zero and the greatest value of an integer type lie above its least value.
pub fn integer_range(name: &str) -> Option<(u128, u128)> {
    let bits = match name.strip_prefix(['i', 'u'])? {
        "size" => usize::BITS,
        bits => bits.parse().ok()?,
    };
    let zero = u128::from(name.starts_with('i')) << (bits - 1);
    Some((zero, u128::MAX >> (128 - bits)))
}
