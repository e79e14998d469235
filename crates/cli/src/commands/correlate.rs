//! `lab correlate`.

use std::path::PathBuf;

use lab_analysis::{Comparison, Contrast};
use lab_model::{Scores, SuiteTable};
use lab_store::Pooled;

use crate::arguments::{Correlate, Format};
use crate::failure::Failure;
use crate::outside::Outside;
use crate::terminal::{self, Bar};
use crate::{criteria, report};

/// What is asked of some suite files.
pub struct Question<'a> {
    pub contrast: Contrast,
    /// With none, all that the files hold.
    pub criteria: &'a [String],
    pub outside: &'a Outside,
    pub resamples: u32,
}

pub fn run(arguments: &Correlate, format: Format) -> Result<(), Failure> {
    // A shell hands over a pattern as it is when nothing matches.
    let is_pattern = |it: &&PathBuf| !it.exists() && it.to_string_lossy().contains(['*', '?', '[']);
    if let Some(pattern) = arguments.files.iter().find(is_pattern) {
        let fix = "run `lab sample` first, and leave the pattern unquoted";
        return Err(Failure::input(format!(
            "no file matches {}; {fix}",
            pattern.display()
        )));
    }
    let question = Question {
        contrast: Contrast {
            metric: arguments.metric.clone(),
            against: arguments.against.clone(),
            score: arguments.score.clone(),
            within_size: arguments.within_size,
            margin: arguments.margin,
        },
        criteria: &arguments.criteria,
        outside: &Outside::read_for_suites(&arguments.outside)?,
        resamples: arguments.resamples,
    };
    let pooled = lab_store::pool(&arguments.files)?;
    let names = Vec::from_iter(pooled.iter().map(|it| it.table.subject.as_str()));
    question.outside.check_subjects(&names)?;
    warn_of_differences(&pooled);
    let comparison = question.answer(pooled)?;
    match format {
        Format::Text => terminal::print(&report::comparison(&comparison)),
        Format::Json => terminal::print_json(&comparison),
    }
}

impl Question<'_> {
    pub fn answer(&self, mut pooled: Vec<Pooled>) -> Result<Comparison, Failure> {
        pooled
            .iter_mut()
            .try_for_each(|it| self.outside.add_columns(it))?;
        let mut tables: Vec<SuiteTable> = pooled.into_iter().map(|it| it.table).collect();
        let mut known: Vec<String> = Vec::new();
        for column in tables.iter().flat_map(|it| &it.metrics) {
            known.extend((!known.contains(&column.name)).then(|| column.name.clone()));
        }
        let known = Vec::from_iter(known.iter().map(String::as_str));
        let contrast = self.checked_contrast(&known)?;
        for table in &tables {
            let has_score = table.scores.iter().any(|it| it.name == contrast.score);
            let lacks_size = contrast.within_size && table.sizes.is_none();
            if !has_score || lacks_size {
                let column = if lacks_size { "size" } else { &contrast.score };
                let fault = format!("its file has no column `{column}`; sample it again");
                return Err(Failure::input(fault).about(&table.subject));
            }
        }
        let named = criteria::resolve(self.criteria, &[&known[..], &[criteria::ALL]].concat())?;
        if !named.is_empty() && !named.contains(&criteria::ALL) {
            let kept = [
                &named[..],
                &["lc", "psc", &contrast.metric, &contrast.against],
            ]
            .concat();
            for table in &mut tables {
                table.metrics.retain(|it| kept.contains(&it.name.as_str()));
            }
        }
        let bar = |it: &SuiteTable| Bar::over_suites(&it.subject, it.suites, "correlating");
        Ok(Comparison::of(
            &tables,
            &contrast,
            self.resamples as usize,
            bar,
        ))
    }

    /// With the names of columns in it.
    pub fn checked_contrast(&self, metrics: &[&str]) -> Result<Contrast, Failure> {
        let contrast = Contrast {
            metric: criteria::find(&self.contrast.metric, metrics)?.into(),
            against: criteria::find(&self.contrast.against, metrics)?.into(),
            ..self.contrast.clone()
        };
        let fault = if contrast.metric == contrast.against {
            format!(
                "`{}` is compared with itself; name two criteria",
                contrast.metric
            )
        } else if !Scores::MUTATION.contains(&contrast.score.as_str()) {
            let known = Scores::MUTATION.join(", ");
            format!(
                "there is no score `{}`; choose from {known}",
                contrast.score
            )
        } else if !(contrast.margin > 0.0 && contrast.margin <= 2.0) {
            format!(
                "the margin cannot be {}; give one above 0 and up to 2",
                contrast.margin
            )
        } else {
            return Ok(contrast);
        };
        Err(Failure::input(fault))
    }
}

fn warn_of_differences(subjects: &[Pooled]) {
    for it in subjects {
        let name = &it.table.subject;
        if it.files.len() > 1 {
            terminal::note(&format!(
                "note: {name}: pooling the suites of {} files",
                it.files.len()
            ));
        }
        if it.settings.is_null() {
            terminal::warn(&format!(
                "{name}: lab did not write its file, so its settings are unknown"
            ));
        } else if it.settings != subjects[0].settings && !subjects[0].settings.is_null() {
            let first = &subjects[0].table.subject;
            terminal::warn(&format!(
                "{name} was scored with other settings than {first}: {}",
                it.settings
            ));
        }
    }
}
