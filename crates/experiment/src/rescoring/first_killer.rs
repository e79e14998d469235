//! Credits a mutant only to the first test that kills it, as a tool that stops there would.

use std::collections::HashMap;
use std::fmt;
use std::str::FromStr;

use lab_model::KillMatrix;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::test_names::class_of;

/// Which of a mutant's killers get the credit. It is written `none`, `pool` or `class`, and the
/// last two may end in `:SEED` for a random order of the tests in place of that by name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Value", into = "String")]
pub enum FirstKiller {
    /// Every killer counts.
    #[default]
    None,
    /// Only the first killer of the whole pool counts, in the order of this seed.
    Pool(Option<u64>),
    /// The first killer of each test class or module counts, in the order of this seed.
    Class(Option<u64>),
}

impl FirstKiller {
    /// Whether every killer counts.
    pub fn is_none(&self) -> bool {
        *self == Self::None
    }

    /// Turns the kills that get no credit into passes.
    pub(crate) fn apply(self, matrix: &mut KillMatrix) {
        let (Self::Pool(seed) | Self::Class(seed)) = self else {
            return;
        };
        let pool = matrix.tests.len();
        let mut groups = vec![0; pool];
        if matches!(self, Self::Class(_)) {
            let mut classes = HashMap::new();
            for (test, name) in matrix.tests.iter().enumerate() {
                groups[test] = *classes.entry(class_of(name)).or_insert(test);
            }
        }
        let ranks = match seed {
            Some(seed) => lab_sampler::random_ranks(pool, seed),
            None => (0..pool).collect(),
        };
        matrix.credit_first_killers(&groups, &ranks);
    }
}

impl FromStr for FirstKiller {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let fault = "there is no such rule for the first killer; choose pool, class or none, \
            or pool:SEED or class:SEED for a random order of the tests";
        let (scope, seed) = match text.trim().split_once(':') {
            Some((scope, seed)) => (scope, Some(seed.trim().parse().map_err(|_| fault)?)),
            None => (text.trim(), None),
        };
        match (scope, seed) {
            ("none", None) => Ok(Self::None),
            ("pool", _) => Ok(Self::Pool(seed)),
            ("class", _) => Ok(Self::Class(seed)),
            _ => Err(fault),
        }
    }
}

impl TryFrom<Value> for FirstKiller {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        match value {
            Value::Bool(true) => Ok(Self::Pool(None)),
            Value::Bool(false) => Ok(Self::None),
            _ => value.as_str().unwrap_or_default().parse(),
        }
    }
}

impl fmt::Display for FirstKiller {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::None => write!(out, "none"),
            Self::Pool(None) => write!(out, "pool"),
            Self::Class(None) => write!(out, "class"),
            Self::Pool(Some(seed)) => write!(out, "pool:{seed}"),
            Self::Class(Some(seed)) => write!(out, "class:{seed}"),
        }
    }
}

impl From<FirstKiller> for String {
    fn from(rule: FirstKiller) -> Self {
        rule.to_string()
    }
}

#[cfg(test)]
mod tests {
    use lab_model::{Cell, MutantId, Outcome, TestId};

    use super::*;

    /// The tests that keep their kill of a mutant which all but the first kill.
    fn killers(rule: &str) -> Vec<u32> {
        let cell = |test| Cell {
            mutant: MutantId(0),
            test: TestId(test),
            outcome: [Outcome::Passed, Outcome::Failed][usize::from(test > 0)],
        };
        let mut matrix = KillMatrix {
            tests: ["A#a", "A#b", "A#c", "B#a", "B#b"].map(String::from).into(),
            cells: (0..5).map(cell).collect(),
            ..KillMatrix::default()
        };
        rule.parse::<FirstKiller>().unwrap().apply(&mut matrix);
        assert_eq!(matrix.cells.len(), 5);
        matrix.killers(MutantId(0)).map(|test| test.0).collect()
    }

    #[test]
    fn the_first_killer_by_name_counts_in_the_pool_or_in_each_class() {
        assert_eq!(killers("none"), [1, 2, 3, 4]);
        assert_eq!(killers("pool"), [1]);
        assert_eq!(killers("class"), [1, 3]);
    }

    #[test]
    fn over_many_seeds_each_killer_is_the_first_equally_often() {
        let mut firsts = [0; 5];
        for seed in 0..2000 {
            let [first] = killers(&format!("pool:{seed}"))[..] else {
                panic!("one test gets the credit");
            };
            assert!(killers(&format!("class:{seed}")).contains(&first));
            firsts[first as usize] += 1;
        }
        assert!(firsts[1..].iter().all(|count| (430..570).contains(count)));
    }

    #[test]
    fn a_rule_is_read_back_from_its_text() {
        for text in ["none", "pool", "class", "pool:7", "class:0"] {
            assert_eq!(text.parse::<FirstKiller>().unwrap().to_string(), text);
        }
        for text in ["", "first", "none:1", "pool:", "pool:-1"] {
            assert!(text.parse::<FirstKiller>().is_err(), "{text}");
        }
    }
}
