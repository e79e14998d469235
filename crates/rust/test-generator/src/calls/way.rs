//! How an argument is built from an input.

use lab_search::{Shape, Value};

/// Stands for a part in a form.
pub(crate) const HOLE: &str = "\u{2}";

/// Stands for the value so far in a link of a chain.
pub(crate) const RECEIVER: &str = "\u{3}";

/// Code with parts that the input decides.
#[derive(Clone)]
pub(crate) enum Way {
    /// With the name of its type, as the next has.
    Whole(String),
    Real(String),
    Character,
    /// A `&str`.
    Text,
    Vector(Box<Way>),
    /// With whether it is mutable, as the next has.
    Slice(bool, Box<Way>),
    Borrow(bool, Box<Way>),
    /// Code with a hole for each part.
    Form(String, Vec<Way>),
    Choice(Vec<Way>),
    /// A value, and a vector of method calls on it, each of which gives the next.
    Chain(Box<[Way; 2]>),
}

impl Way {
    /// Each `@` is a hole.
    pub fn form(code: &str, parts: impl Into<Vec<Self>>) -> Self {
        Self::Form(code.replace('@', HOLE), parts.into())
    }

    /// The parts, apart by commas, between two pieces of code.
    pub fn list(open: &str, parts: Vec<Self>, close: &str) -> Self {
        let holes = vec![HOLE; parts.len()].join(", ");
        Self::Form(format!("{open}{holes}{close}"), parts)
    }

    pub fn primitive(name: &str) -> Option<Self> {
        Some(match name {
            "bool" => Self::Choice(vec![Self::form("false", []), Self::form("true", [])]),
            "char" => Self::Character,
            "f32" | "f64" => Self::Real(name.into()),
            _ => range(name).map(|_| Self::Whole(name.into()))?,
        })
    }

    /// That of each element, if it is a vector.
    pub fn elements(&self) -> Option<&Self> {
        match self {
            Self::Vector(it) => Some(it),
            _ => None,
        }
    }

    /// How many ways it is made of.
    pub fn size(&self) -> usize {
        1 + match self {
            Self::Vector(it) | Self::Slice(_, it) | Self::Borrow(_, it) => it.size(),
            Self::Form(_, all) | Self::Choice(all) => all.iter().map(Self::size).sum(),
            Self::Chain(all) => all.iter().map(Self::size).sum(),
            _ => 0,
        }
    }

    pub fn shape(&self) -> Shape {
        match self {
            Self::Whole(name) => {
                let (zero, most) = range(name).unwrap_or_default();
                Shape::Whole { zero, most }
            }
            Self::Real(name) => Shape::Real {
                is_single: name == "f32",
            },
            Self::Character => Shape::Character,
            Self::Text => Shape::List(Shape::Character.into()),
            Self::Vector(it) | Self::Slice(_, it) => Shape::List(it.shape().into()),
            Self::Borrow(_, it) => it.shape(),
            Self::Form(_, all) => Shape::Group(all.iter().map(Self::shape).collect()),
            Self::Chain(all) => Shape::Group(all.iter().map(Self::shape).collect()),
            Self::Choice(all) => Shape::Choice(all.iter().map(Self::shape).collect()),
        }
    }

    /// An expression that builds it from the words of the runtime's supply `__s`.
    pub fn decoder(&self) -> String {
        let lend = |is_mutable: bool, code: String| {
            format!("({}*__lab::lend({code}))", borrow(is_mutable))
        };
        let all = |it: &Self| {
            format!(
                "(0..__s.count()).map(|_| {}).collect::<Vec<_>>()",
                it.decoder()
            )
        };
        match self {
            Self::Whole(name) => format!("(__s.whole() as {name})"),
            Self::Real(name) => format!("(__s.real() as {name})"),
            Self::Character => "__s.character()".into(),
            Self::Text => "__s.text()".into(),
            Self::Vector(it) => all(it),
            Self::Slice(is_mutable, it) => {
                format!("({}__lab::lend({})[..])", borrow(*is_mutable), all(it))
            }
            Self::Borrow(is_mutable, it) => lend(*is_mutable, it.decoder()),
            Self::Chain(all) => {
                let link = all[1].elements().map_or(String::new(), Self::decoder);
                let (first, link) = (all[0].decoder(), link.replace(RECEIVER, "__it"));
                format!(
                    "({{ let mut __it = {first}; for _ in 0..__s.count() {{ __it = {link}; }} __it }})"
                )
            }
            Self::Form(code, all) => fill(code, all.iter().map(Self::decoder)),
            Self::Choice(all) => {
                let arm = |(at, it): (usize, &Self)| format!("{at} => {{ {} }} ", it.decoder());
                let arms: String = all.iter().enumerate().map(arm).collect();
                format!("(match __s.count() {{ {arms} _ => unreachable!() }})")
            }
        }
    }
}

/// Appends the words that a decoder reads.
pub(crate) fn encode(shape: &Shape, value: &Value, words: &mut Vec<u64>) {
    match (shape, value) {
        (Shape::Whole { zero, .. }, Value::Whole(it)) => {
            let number = it.wrapping_sub(*zero);
            words.extend([(number >> 64) as u64, number as u64]);
        }
        (_, Value::Real(bits)) => words.push(*bits),
        (_, Value::Character(it)) => words.push((*it).into()),
        (Shape::List(of), Value::Parts(parts)) => {
            words.push(parts.len() as u64);
            parts.iter().for_each(|it| encode(of, it, words));
        }
        (Shape::Group(all), Value::Parts(parts)) => {
            (all.iter().zip(parts)).for_each(|(shape, it)| encode(shape, it, words));
        }
        (Shape::Choice(all), Value::Choice(chosen, it)) => {
            words.push(*chosen as u64);
            encode(&all[*chosen], it, words);
        }
        _ => unreachable!("a value has the shape that it was drawn from"),
    }
}

pub(crate) fn fill(code: &str, parts: impl Iterator<Item = String>) -> String {
    let parts = parts.chain([String::new()]);
    (code
        .split(HOLE)
        .zip(parts)
        .map(|(piece, part)| format!("{piece}{part}")))
    .collect()
}

pub(crate) fn borrow(is_mutable: bool) -> &'static str {
    if is_mutable { "&mut " } else { "&" }
}

/// The zero and the greatest value of an integer type, counted from its least.
pub(crate) fn range(name: &str) -> Option<(u128, u128)> {
    let bits = match name.strip_prefix(['i', 'u'])? {
        "size" => usize::BITS,
        bits => bits.parse().ok()?,
    };
    let zero = u128::from(name.starts_with('i')) << (bits - 1);
    Some((zero, u128::MAX >> (128 - bits)))
}
