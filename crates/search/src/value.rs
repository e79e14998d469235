//! Inputs, and the shapes that they can have.

/// The most elements of a list.
pub(crate) const MAX_LENGTH: usize = 256;

/// A set of values.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Whole numbers. They count from the least, so that any width and sign fits.
    Whole {
        /// The one that stands for zero.
        zero: u128,
        /// The greatest.
        most: u128,
    },
    /// Floating-point numbers.
    Real {
        /// Whether they have 32 bits, and not 64.
        is_single: bool,
    },
    /// Unicode scalar values.
    Character,
    /// Any number of these.
    List(Box<Shape>),
    /// One of each of these.
    Group(Vec<Shape>),
    /// One of these, of which there is at least one.
    Choice(Vec<Shape>),
}

/// An input, or a part of one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    /// How far it lies above the least of its shape.
    Whole(u128),
    /// The bits of an `f64`.
    Real(u64),
    /// One character.
    Character(char),
    /// The parts of a list or a group.
    Parts(Vec<Value>),
    /// The position of the alternative, and its value.
    Choice(usize, Box<Value>),
}

/// The positions that lead to a part. That of a choice is its alternative.
pub(crate) type Path = Vec<usize>;

impl Shape {
    /// About how much it takes to write a value down.
    pub fn size(&self, value: &Value) -> u32 {
        let bits = |it: u128| u128::BITS - it.leading_zeros();
        match (self, value) {
            (Self::Whole { zero, .. }, Value::Whole(it)) => {
                bits(it.abs_diff(*zero)) + u32::from(it < zero)
            }
            (_, Value::Real(it)) => 3 * format!("{:?}", f64::from_bits(*it)).len() as u32,
            (_, Value::Character(it)) => 8 * u32::from(!it.is_ascii_graphic()),
            (Self::List(_), Value::Parts(parts)) => 4 * parts.len() as u32 + self.inner_size(value),
            _ => value.parts().len() as u32 + self.inner_size(value),
        }
    }

    /// All parts of a value, outer ones first.
    pub(crate) fn parts(&self, value: &Value) -> Vec<(Path, &Self)> {
        let mut all = Vec::new();
        self.collect(value, &mut Vec::new(), &mut all);
        all
    }

    /// How many decimal digits its widest number can have.
    pub(crate) fn digits(&self) -> u32 {
        match self {
            Self::Whole { most, .. } => most.checked_ilog10().unwrap_or(0) + 1,
            Self::Real { .. } | Self::Character => 8,
            Self::List(of) => of.digits().max(8),
            Self::Group(all) | Self::Choice(all) => all.iter().map(Self::digits).max().unwrap_or(1),
        }
    }

    fn inner_size(&self, value: &Value) -> u32 {
        (value.children().map(|(at, it)| self.child(at).size(it))).sum()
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
            Self::List(of) => of,
            Self::Group(all) | Self::Choice(all) => &all[at],
            _ => self,
        }
    }
}

impl Value {
    /// Those of a list or a group. Other values have none.
    pub fn parts(&self) -> &[Self] {
        match self {
            Self::Parts(parts) => parts,
            _ => &[],
        }
    }

    pub(crate) fn real(value: f64, is_single: bool) -> Self {
        let rounded = if is_single {
            value as f32 as f64
        } else {
            value
        };
        Self::Real(rounded.to_bits())
    }

    pub(crate) fn at(&self, path: &[usize]) -> Option<&Self> {
        let Some((first, rest)) = path.split_first() else {
            return Some(self);
        };
        match self {
            Self::Choice(chosen, it) if chosen == first => it.at(rest),
            _ => self.parts().get(*first)?.at(rest),
        }
    }

    pub(crate) fn at_mut(&mut self, path: &[usize]) -> Option<&mut Self> {
        let Some((first, rest)) = path.split_first() else {
            return Some(self);
        };
        match self {
            Self::Choice(chosen, it) if chosen == first => it.at_mut(rest),
            Self::Parts(parts) => parts.get_mut(*first)?.at_mut(rest),
            _ => None,
        }
    }

    /// A copy with one part replaced.
    pub(crate) fn with(&self, path: &[usize], part: Self) -> Self {
        let mut copy = self.clone();
        if let Some(place) = copy.at_mut(path) {
            *place = part;
        }
        copy
    }

    /// A copy of a list with these elements in place of a range.
    pub(crate) fn spliced(&self, range: std::ops::Range<usize>, new: &[Self]) -> Self {
        let parts = self.parts();
        Self::Parts([&parts[..range.start], new, &parts[range.end..]].concat())
    }

    fn children(&self) -> impl Iterator<Item = (usize, &Self)> {
        let chosen = match self {
            Self::Choice(chosen, it) => Some((*chosen, &**it)),
            _ => None,
        };
        self.parts().iter().enumerate().chain(chosen)
    }
}
