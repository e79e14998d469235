//! What tests show at each site, in as few entries as give every suite the same counts.

use std::collections::{BTreeMap, HashMap};

/// What a test shows at a site.
#[derive(Clone, Copy)]
pub(super) enum Shown {
    /// It counts as one, however many tests show it.
    Value(u64),
    /// It adds to what other tests show.
    Amount(u32),
}

/// Sites that have the same count in every suite, as the lines of a block mostly do.
pub(super) struct Class {
    pub sites: u32,
    /// The count at which they are full, or that all tests together reach if that is lower.
    pub cap: u32,
}

/// A part of the count of a class.
pub(super) struct Entry {
    pub class: u32,
    pub amount: u32,
    /// The same part counts once, however many tests have it.
    pub part: u32,
}

#[derive(Default)]
pub(super) struct Entries {
    /// A site that no test reaches is in none.
    pub classes: Vec<Class>,
    pub parts: u32,
    /// Sorted by class.
    pub tests: Vec<Vec<Entry>>,
}

/// What a site gains from any one of these tests.
type Parts = BTreeMap<Vec<usize>, u32>;

impl Entries {
    /// `caps` holds the count at which each site is full.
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
                    Shown::Value(it) => tests_of_values.entry((site, it)).or_default().push(test),
                    Shown::Amount(amount) => add(site, vec![test], amount),
                }
            }
        }
        for ((site, _), mut tests) in tests_of_values {
            tests.dedup();
            add(site, tests, 1);
        }
        let mut classes: BTreeMap<(u32, Parts), u32> = BTreeMap::new();
        for (cap, parts) in caps.iter().zip(sites).filter(|it| !it.1.is_empty()) {
            let cap = parts.values().sum::<u32>().min(*cap);
            *classes.entry((cap, parts)).or_default() += 1;
        }
        for ((cap, parts), sites) in classes {
            this.add_class(Class { sites, cap }, parts);
        }
        this
    }

    fn add_class(&mut self, class: Class, parts: Parts) {
        for (tests, amount) in parts {
            for test in tests {
                self.tests[test].push(Entry {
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
