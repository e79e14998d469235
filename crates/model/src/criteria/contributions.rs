//! What each test adds to the count at each site, compressed so that suites are scored quickly.

use std::collections::{BTreeMap, HashMap};

/// What one test adds to the count at a place in the code, such as a line.
#[derive(Clone, Copy)]
pub(super) enum Shown {
    /// A value, such as a state's hash, that counts as one however many tests show it.
    Value(u64),
    /// A number, such as the runs of a line, that is added to those of other tests.
    Amount(u32),
}

/// A set of places in the code with the same count in every suite, like the lines of a block.
pub(super) struct SiteClass {
    pub sites: u32,
    /// The count beyond which a place earns nothing more, or that all tests reach if that is lower.
    pub cap: u32,
}

/// An amount, such as of distinct states, that a test adds to the count at a group of places.
pub(super) struct Contribution {
    pub class: u32,
    pub amount: u32,
    /// Identifies the contribution. If several tests of a suite have the same part, it counts once.
    pub part: u32,
}

#[derive(Default)]
pub(super) struct Contributions {
    /// The groups of places in the code that always have equal counts, without unreached places.
    pub classes: Vec<SiteClass>,
    pub parts: u32,
    /// What each test adds to the count of each group of places, sorted by group.
    pub tests: Vec<Vec<Contribution>>,
}

/// Maps a set of tests to what the count at a place in the code gains if a suite has any of them.
type Parts = BTreeMap<Vec<usize>, u32>;

impl Contributions {
    /// Compresses each test's observations. `caps` holds each place's highest count that matters.
    pub fn new(
        caps: Vec<u32>,
        tests: impl IntoIterator<Item = impl IntoIterator<Item = (u32, Shown)>>,
    ) -> Self {
        let mut this = Self::default();
        let mut sites = vec![Parts::new(); caps.len()];
        let mut add = |site: u32, tests, amount| {
            let part = sites[site as usize].entry(tests).or_default();
            *part = caps[site as usize].min(*part + amount);
        };
        let mut tests_of_values: HashMap<(u32, u64), Vec<usize>> = HashMap::new();
        for (test, shown) in tests.into_iter().enumerate() {
            this.tests.push(Vec::new());
            for (site, shown) in shown {
                match shown {
                    Shown::Value(value) => {
                        tests_of_values.entry((site, value)).or_default().push(test)
                    }
                    Shown::Amount(amount) => add(site, vec![test], amount),
                }
            }
        }
        for ((site, _), mut tests) in tests_of_values {
            tests.dedup();
            add(site, tests, 1);
        }
        let mut classes: BTreeMap<(u32, Parts), u32> = BTreeMap::new();
        let with_caps = caps.iter().zip(sites);
        for (cap, parts) in with_caps.filter(|(_, parts)| !parts.is_empty()) {
            let cap = parts.values().sum::<u32>().min(*cap);
            *classes.entry((cap, parts)).or_default() += 1;
        }
        for ((cap, parts), sites) in classes {
            this.add_class(SiteClass { sites, cap }, parts);
        }
        this
    }

    fn add_class(&mut self, class: SiteClass, parts: Parts) {
        for (tests, amount) in parts {
            for test in tests {
                self.tests[test].push(Contribution {
                    class: self.classes.len() as u32,
                    amount,
                    part: self.parts,
                });
            }
            self.parts += 1;
        }
        self.classes.push(class);
    }
}
