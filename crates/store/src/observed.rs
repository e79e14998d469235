//! The tables of a half's tests, and of what they show.

use std::io;

use lab_model::{Inputs, Observation, Observations, Observed};

use crate::Error;
use crate::draft::Draft;
use crate::inputs::INPUTS_KEY;
use crate::measurement::Folder;

/// It lists the kinds of observation. Without it there are none, and no tables for them.
const KINDS_KEY: &str = "kinds";

impl Folder {
    pub(crate) fn write_tests(
        &self,
        names: &[&str],
        observed: &Observed,
        inputs: &Inputs,
    ) -> io::Result<()> {
        let kinds = serde_json::to_string(&Vec::from_iter(observed.keys()))?;
        let tests = Draft::new(names).column("name", |&it| it);
        let mut keys = vec![(KINDS_KEY, kinds)];
        if !inputs.is_empty() {
            keys.push((INPUTS_KEY, inputs.iter().count().to_string()));
        }
        self.write("tests", tests, &keys)?;
        let (mut sites, mut rows) = (Vec::new(), Vec::new());
        for (kind, observations) in observed {
            let first = sites.len() as u32;
            sites.extend(observations.sites.iter().map(|it| (kind.as_str(), it)));
            for (test, shown) in (0_u32..).zip(&observations.tests) {
                rows.extend(shown.iter().map(|it| (test, first + it.site, it.value)));
            }
        }
        let sites = Draft::new(&sites)
            .column("kind", |it| it.0)
            .column("name", |it| it.1.name.as_str())
            .column("goals", |it| it.1.goals);
        self.write("sites", sites, &[])?;
        let rows = Draft::new(&rows)
            .column("test", |it| it.0)
            .column("site", |it| it.1)
            .column("value", |it| it.2);
        self.write("observations", rows, &[])
    }

    pub(crate) fn read_tests(&self) -> Result<(Vec<String>, Observed), Error> {
        let table = self.read("tests")?;
        let names = table.texts("name")?;
        table.check(names.is_sorted_by(|a, b| a < b), "is not sorted")?;
        let observed = match table.keys.contains_key(KINDS_KEY) {
            true => self.read_observed(table.key(KINDS_KEY)?, names.len())?,
            false => Observed::new(),
        };
        Ok((names, observed))
    }

    fn read_observed(&self, kinds: Vec<String>, tests: usize) -> Result<Observed, Error> {
        let empty = Observations {
            sites: Vec::new(),
            tests: vec![Vec::new(); tests],
        };
        let mut all = vec![empty; kinds.len()];
        let table = self.read("sites")?;
        let sites = table
            .texts("name")?
            .into_iter()
            .zip(table.numbers("goals")?);
        let mut places = Vec::new();
        for (kind, (name, goals)) in table.texts("kind")?.iter().zip(sites) {
            let kind = kinds.iter().position(|it| it == kind);
            let kind = kind.ok_or_else(|| table.fault("has a site of an unlisted kind"))?;
            places.push((kind, all[kind].add_site(name, goals)));
        }
        let table = self.read("observations")?;
        let pairs = (table.positions("test", tests)?.into_iter())
            .zip(table.positions("site", places.len())?);
        for ((test, site), value) in pairs.zip(table.hashes("value")?) {
            let (kind, site) = places[site as usize];
            let (shown, next) = (
                &mut all[kind].tests[test as usize],
                Observation { site, value },
            );
            table.check(shown.last() < Some(&next), "is not sorted")?;
            shown.push(next);
        }
        Ok(kinds.into_iter().zip(all).collect())
    }
}
