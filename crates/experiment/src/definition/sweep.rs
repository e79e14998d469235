//! The variants of an experiment: the same suites, measured or scored with other settings.

use lab_model::{Equivalence, KillRule, OperatorSet, Paf};
use serde::Deserialize;

use super::settings::Settings;
use crate::failure::Failure;

const MAX_VARIANTS: usize = 1000;
/// The limit on a variant's label, which becomes part of a file's name.
const MAX_LABEL_BYTES: usize = 200;

/// The `[sweep]` table of an experiment file: the other values to try for each setting.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sweep {
    operators: Vec<OperatorSet>,
    depth: Vec<u32>,
    paf: Vec<Paf>,
    equivalent: Vec<Equivalence>,
    kills: Vec<KillRule>,
    /// Whether a parameter sweep tries every combination of values, and not one setting at a time.
    grid: bool,
}

impl Sweep {
    /// Returns each combination of settings that the sweep tries. All differ from `base`.
    pub(crate) fn variants(&self, base: &Settings) -> Result<Vec<Settings>, Failure> {
        let mut all = vec![base.clone()];
        self.vary(&mut all, &self.operators, |to| &mut to.operators)?;
        self.vary(&mut all, &self.depth, |to| &mut to.depth)?;
        self.vary(&mut all, &self.paf, |to| &mut to.scoring.paf)?;
        self.vary(&mut all, &self.equivalent, |to| &mut to.scoring.equivalent)?;
        self.vary(&mut all, &self.kills, |to| &mut to.scoring.kills)?;
        if all
            .iter()
            .any(|variant| variant.label(base).len() > MAX_LABEL_BYTES)
        {
            return Err(Failure::input(
                "a point function in [sweep] is too long to name a file; give it its own experiment",
            ));
        }
        Ok(all.split_off(1))
    }

    /// Adds to `all`, which starts with the base, the variants that have other values of one setting.
    fn vary<T: Clone>(
        &self,
        all: &mut Vec<Settings>,
        values: &[T],
        setting: fn(&mut Settings) -> &mut T,
    ) -> Result<(), Failure> {
        let starts = if self.grid { all.len() } else { 1 };
        for start in 0..starts {
            for value in values {
                let mut variant = all[start].clone();
                *setting(&mut variant) = value.clone();
                if !all.contains(&variant) {
                    all.push(variant);
                }
                if all.len() > MAX_VARIANTS {
                    return Err(Failure::input(format!(
                        "[sweep] has more variants than the limit of {MAX_VARIANTS}; try fewer values"
                    )));
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(sweep: &str, expected: &[&str]) {
        let base = Settings {
            operators: OperatorSet::Pit,
            depth: 3,
            scoring: Default::default(),
            outside: Vec::new(),
        };
        let variants = toml::from_str::<Sweep>(sweep)
            .unwrap()
            .variants(&base)
            .unwrap();
        let labels = Vec::from_iter(variants.iter().map(|variant| variant.label(&base)));
        assert_eq!(labels, expected);
    }

    #[test]
    fn one_setting_varies_at_a_time_unless_the_sweep_is_a_grid() {
        let sweep = "depth = [1, 3]\npaf = ['linear:3']\n";
        check(sweep, &["depth=1", "paf=linear-3"]);
        check(
            &format!("{sweep}grid = true"),
            &["depth=1", "paf=linear-3", "depth=1+paf=linear-3"],
        );
    }
}
