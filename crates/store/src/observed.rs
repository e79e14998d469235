//! The tables of a part's tests, and of what they show.

use std::io;

use lab_model::{Inputs, Observation, Observations, Observed};

use crate::Error;
use crate::folder::Folder;
use crate::inputs::INPUTS_KEY;
use crate::parquet::draft::Draft;

/// The key in the metadata of `tests` that lists the kinds of observation.
const KINDS_KEY: &str = "kinds";

impl Folder {
    pub(crate) fn write_tests(
        &self,
        names: &[&str],
        observed: &Observed,
        inputs: &Inputs,
    ) -> io::Result<()> {
        let kinds = serde_json::to_string(&Vec::from_iter(observed.keys()))?;
        let tests = Draft::new(names).column("name", |&name| name);
        let mut keys = vec![(KINDS_KEY, kinds)];
        if !inputs.is_empty() {
            keys.push((INPUTS_KEY, inputs.iter().count().to_string()));
        }
        self.write("tests", tests, &keys)?;
        let (mut sites, mut rows) = (Vec::new(), Vec::new());
        for (kind, observations) in observed {
            let first = sites.len() as u32;
            sites.extend(observations.sites.iter().map(|site| (kind.as_str(), site)));
            for (test, shown) in (0_u32..).zip(&observations.tests) {
                rows.extend(
                    shown
                        .iter()
                        .map(|shown| (test, first + shown.site, shown.value)),
                );
            }
        }
        let sites = Draft::new(&sites)
            .column("kind", |&(kind, _)| kind)
            .column("name", |(_, site)| site.name.as_str())
            .column("goals", |(_, site)| site.goals);
        self.write("sites", sites, &[])?;
        let rows = Draft::new(&rows)
            .column("test", |&(test, _, _)| test)
            .column("site", |&(_, site, _)| site)
            .column("value", |&(_, _, value)| value);
        self.write("observations", rows, &[])
    }

    pub(crate) fn read_tests(&self) -> Result<(Vec<String>, Observed), Error> {
        let table = self.read("tests")?;
        let names = table.texts("name")?;
        table.check(names.is_sorted_by(|a, b| a < b), "is not sorted")?;
        let observed = self.read_observed(table.key(KINDS_KEY)?, names.len())?;
        Ok((names, observed))
    }

    fn read_observed(&self, kinds: Vec<String>, tests: usize) -> Result<Observed, Error> {
        let empty = Observations {
            sites: Vec::new(),
            tests: vec![Vec::new(); tests],
        };
        let mut all = vec![empty; kinds.len()];
        let table = self.read("sites")?;
        let (names, goals) = (table.texts("name")?, table.numbers("goals")?);
        let sites = names.into_iter().zip(goals);
        let mut places = Vec::new();
        for (kind, (name, goals)) in table.texts("kind")?.iter().zip(sites) {
            let kind = kinds.iter().position(|known| known == kind);
            let kind = kind.ok_or_else(|| table.fault("has a site of an unlisted kind"))?;
            places.push((kind, all[kind].add_site(name, goals)));
        }
        let table = self.read("observations")?;
        let pairs = table.position_pairs(("test", tests), ("site", places.len()))?;
        for ((test, site), value) in pairs.zip(table.hashes("value")?) {
            let (kind, site) = places[site as usize];
            let shown = &mut all[kind].tests[test as usize];
            let next = Observation { site, value };
            table.check(shown.last() < Some(&next), "is not sorted")?;
            shown.push(next);
        }
        Ok(kinds.into_iter().zip(all).collect())
    }
}
