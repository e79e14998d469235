//! The variants of an experiment: the same suites, measured or scored with other settings.

use lab_model::OperatorSet;
use lab_model::{Equivalence, KillRule, Paf};
use serde::Deserialize;

use crate::experiment::Settings;
use crate::failure::Failure;

const MAX_VARIANTS: usize = 1000;
/// A label is a part of a file's name.
const MAX_LABEL_BYTES: usize = 200;

/// The values to try for each setting.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sweep {
    operators: Vec<OperatorSet>,
    depth: Vec<u32>,
    paf: Vec<Paf>,
    equivalent: Vec<Equivalence>,
    kills: Vec<KillRule>,
    /// Every combination, and not one setting at a time.
    grid: bool,
}

impl Sweep {
    /// Each differs from the base, and from the others.
    pub fn variants(&self, base: &Settings) -> Result<Vec<Settings>, Failure> {
        let mut all = vec![base.clone()];
        self.vary(&mut all, &self.operators, |it| &mut it.operators)?;
        self.vary(&mut all, &self.depth, |it| &mut it.depth)?;
        self.vary(&mut all, &self.paf, |it| &mut it.scoring.paf)?;
        self.vary(&mut all, &self.equivalent, |it| &mut it.scoring.equivalent)?;
        self.vary(&mut all, &self.kills, |it| &mut it.scoring.kills)?;
        match all
            .iter()
            .all(|it| label(it, base).len() <= MAX_LABEL_BYTES)
        {
            true => Ok(all.split_off(1)),
            false => Err(Failure::input(
                "a point function in [sweep] is too long to name a file; give it its own experiment",
            )),
        }
    }

    fn vary<T: Clone>(
        &self,
        all: &mut Vec<Settings>,
        values: &[T],
        setting: fn(&mut Settings) -> &mut T,
    ) -> Result<(), Failure> {
        for start in 0..if self.grid { all.len() } else { 1 } {
            for value in values {
                let mut variant = all[start].clone();
                *setting(&mut variant) = value.clone();
                all.extend((!all.contains(&variant)).then_some(variant));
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

/// The settings that differ, as in `depth=1+paf=linear-3`.
pub fn label(variant: &Settings, base: &Settings) -> String {
    let (own, base) = (serde_json::json!(variant), serde_json::json!(base));
    let differing = own
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(key, it)| base[key] != **it);
    let parts: Vec<String> = differing
        .map(|(key, value)| format!("{key}={value}"))
        .collect();
    parts.join("+").replace('"', "").replace(':', "-")
}
