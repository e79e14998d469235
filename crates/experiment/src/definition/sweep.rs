//! The variants of an experiment: the same suites, measured or scored with other settings.

use lab_model::{Equivalence, KillRule, OperatorSet, Paf};
use serde::Deserialize;

use super::settings::Settings;
use crate::failure::Failure;
use crate::rescoring::{FirstKiller, Keep};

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
    #[serde(rename = "first-killer", alias = "first_killer")]
    first_killer: Vec<FirstKiller>,
    keep: Vec<Keep>,
    /// Whether a parameter sweep tries every combination of values, and not one setting at a time.
    grid: bool,
}

/// A `[[reading]]` of an experiment file: a variant with a name, which changes any settings at once.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Reading {
    name: String,
    operators: Option<OperatorSet>,
    depth: Option<u32>,
    paf: Option<Paf>,
    equivalent: Option<Equivalence>,
    kills: Option<KillRule>,
    #[serde(rename = "first-killer", alias = "first_killer")]
    first_killer: Option<FirstKiller>,
    keep: Option<Keep>,
}

/// The settings of one variant of an experiment, with the label that it has in tables.
pub(crate) struct Alternative {
    pub label: String,
    pub settings: Settings,
}

impl Alternative {
    /// The label as a part of a file's name.
    pub fn file_label(&self) -> String {
        let is_odd = |sign: char| !sign.is_alphanumeric() && !"=+-.,_".contains(sign);
        self.label.replace(is_odd, "_")
    }
}

impl Reading {
    fn over(&self, base: &Settings) -> Alternative {
        let (own, mut settings) = (self.clone(), base.clone());
        settings.operators = own.operators.unwrap_or(base.operators);
        settings.depth = own.depth.unwrap_or(base.depth);
        settings.scoring.paf = own.paf.unwrap_or(settings.scoring.paf);
        settings.scoring.equivalent = own.equivalent.unwrap_or(base.scoring.equivalent);
        settings.scoring.kills = own.kills.unwrap_or(base.scoring.kills);
        settings.first_killer = own.first_killer.unwrap_or(base.first_killer);
        settings.keep = own.keep.unwrap_or(settings.keep);
        let label = own.name;
        Alternative { label, settings }
    }
}

impl Sweep {
    /// Returns each combination of settings that the sweep tries, and then the named readings.
    pub(crate) fn variants(
        &self,
        base: &Settings,
        readings: &[Reading],
    ) -> Result<Vec<Alternative>, Failure> {
        let mut all = vec![base.clone()];
        self.vary(&mut all, &self.operators, |to| &mut to.operators)?;
        self.vary(&mut all, &self.depth, |to| &mut to.depth)?;
        self.vary(&mut all, &self.paf, |to| &mut to.scoring.paf)?;
        self.vary(&mut all, &self.equivalent, |to| &mut to.scoring.equivalent)?;
        self.vary(&mut all, &self.kills, |to| &mut to.scoring.kills)?;
        self.vary(&mut all, &self.first_killer, |to| &mut to.first_killer)?;
        self.vary(&mut all, &self.keep, |to| &mut to.keep)?;
        let swept = all.into_iter().skip(1).map(|settings| Alternative {
            label: settings.label(base),
            settings,
        });
        let all = Vec::from_iter(swept.chain(readings.iter().map(|reading| reading.over(base))));
        // Some file systems do not tell capitals from small letters.
        let mut files = std::collections::HashSet::new();
        for variant in &all {
            let label = &variant.label;
            if !(1..=MAX_LABEL_BYTES).contains(&label.len()) {
                return Err(Failure::input(
                    "a variant's label is empty, or too long to name a file; make it a [[reading]] with a short `name`",
                ));
            } else if !files.insert(variant.file_label().to_lowercase()) {
                return Err(Failure::input(format!(
                    "`{label}` would share its files with another variant; make it a [[reading]] with a `name` of its own"
                )));
            }
        }
        Ok(all)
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
            first_killer: FirstKiller::None,
            keep: Keep::default(),
            outside: Vec::new(),
        };
        let variants = toml::from_str::<Sweep>(sweep)
            .unwrap()
            .variants(&base, &[])
            .unwrap();
        let labels = Vec::from_iter(variants.iter().map(|variant| &variant.label));
        assert_eq!(labels, expected);
    }

    #[test]
    fn filters_and_first_killers_are_labelled_by_their_flags() {
        check(
            "first-killer = ['class:7']\nkeep = [{ operators = ['a', 'b'], files = ['c/*'] }]",
            &["first-killer=class-7", "operator=a,b+file=c/*"],
        );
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
