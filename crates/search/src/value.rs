//! Inputs, and the shapes that they can have.

pub(crate) const MAX_LENGTH: usize = 256;

/// The type of an input: the set of values that a search may try.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Integers, counted from the least value of their type, so that any width and sign fits.
    Integer {
        /// The offset of zero from the integer type's least value, such as 128 for an `i8`.
        zero: u128,
        /// The offset of the integer type's greatest value from its least, such as 255 for an `i8`.
        max: u128,
    },
    /// Floating-point numbers.
    Float {
        /// Whether the floats have 32 bits, and not 64.
        is_single: bool,
    },
    /// Unicode scalar values.
    Character,
    /// Lists of any length, whose elements have this shape.
    List(Box<Shape>),
    /// Tuples, with one part of each of these shapes.
    Group(Vec<Shape>),
    /// Values of one of these shapes, as of an enum. There is at least one alternative.
    Choice(Vec<Shape>),
}

/// A generated test input, or a part of one, as a tree of numbers, characters, lists and choices.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    /// An integer, as its distance from the least value of its shape.
    Integer(u128),
    /// A float, as the bits of an `f64`.
    Float(u64),
    /// One character.
    Character(char),
    /// The elements of a list or the fields of a tuple in a generated input.
    Parts(Vec<Value>),
    /// The index of the chosen alternative, and its value.
    Choice(usize, Box<Value>),
}

/// The indices of the elements and alternatives that lead from an input to one of its parts.
pub(crate) type Path = Vec<usize>;

impl Shape {
    /// Estimates how long a value of this shape is as source code, to prefer small inputs.
    pub fn size(&self, value: &Value) -> u32 {
        let bits = |number: u128| u128::BITS - number.leading_zeros();
        match (self, value) {
            (Self::Integer { zero, .. }, Value::Integer(number)) => {
                bits(number.abs_diff(*zero)) + u32::from(number < zero)
            }
            (_, Value::Float(bits)) => 3 * format!("{:?}", f64::from_bits(*bits)).len() as u32,
            (_, Value::Character(character)) => 8 * u32::from(!character.is_ascii_graphic()),
            (Self::List(_), Value::Parts(parts)) => 4 * parts.len() as u32 + self.inner_size(value),
            _ => value.parts().len() as u32 + self.inner_size(value),
        }
    }

    pub(crate) fn parts(&self, value: &Value) -> Vec<(Path, &Self)> {
        let mut all = Vec::new();
        self.collect(value, &mut Vec::new(), &mut all);
        all
    }

    pub(crate) fn digits(&self) -> u32 {
        match self {
            Self::Integer { max, .. } => max.checked_ilog10().unwrap_or(0) + 1,
            Self::Float { .. } | Self::Character => 8,
            Self::List(element) => element.digits().max(8),
            Self::Group(all) | Self::Choice(all) => all.iter().map(Self::digits).max().unwrap_or(1),
        }
    }

    fn inner_size(&self, value: &Value) -> u32 {
        let size = |(at, child)| self.child(at).size(child);
        value.children().map(size).sum()
    }

    fn collect<'a>(&'a self, value: &Value, path: &mut Path, all: &mut Vec<(Path, &'a Self)>) {
        all.push((path.clone(), self));
        for (at, child) in value.children() {
            path.push(at);
            self.child(at).collect(child, path, all);
            path.pop();
        }
    }

    fn child(&self, at: usize) -> &Self {
        match self {
            Self::List(element) => element,
            Self::Group(all) | Self::Choice(all) => &all[at],
            _ => self,
        }
    }
}

impl Value {
    /// The elements of a list or a tuple. Other values have none.
    pub fn parts(&self) -> &[Self] {
        match self {
            Self::Parts(parts) => parts,
            _ => &[],
        }
    }

    pub(crate) fn float(value: f64, is_single: bool) -> Self {
        let single = f64::from(value as f32);
        Self::Float(if is_single { single } else { value }.to_bits())
    }

    pub(crate) fn at(&self, path: &[usize]) -> Option<&Self> {
        let Some((first, rest)) = path.split_first() else {
            return Some(self);
        };
        match self {
            Self::Choice(chosen, inner) if chosen == first => inner.at(rest),
            _ => self.parts().get(*first)?.at(rest),
        }
    }

    pub(crate) fn at_mut(&mut self, path: &[usize]) -> Option<&mut Self> {
        let Some((first, rest)) = path.split_first() else {
            return Some(self);
        };
        match self {
            Self::Choice(chosen, inner) if chosen == first => inner.at_mut(rest),
            Self::Parts(parts) => parts.get_mut(*first)?.at_mut(rest),
            _ => None,
        }
    }

    pub(crate) fn with(&self, path: &[usize], part: Self) -> Self {
        let mut copy = self.clone();
        if let Some(place) = copy.at_mut(path) {
            *place = part;
        }
        copy
    }

    pub(crate) fn spliced(&self, range: std::ops::Range<usize>, new: &[Self]) -> Self {
        let parts = self.parts();
        Self::Parts([&parts[..range.start], new, &parts[range.end..]].concat())
    }

    fn children(&self) -> impl Iterator<Item = (usize, &Self)> {
        let chosen = match self {
            Self::Choice(chosen, inner) => Some((*chosen, &**inner)),
            _ => None,
        };
        self.parts().iter().enumerate().chain(chosen)
    }
}
