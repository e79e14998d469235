//! What is asked of the scores of suites.

use std::path::PathBuf;

use clap::{Args, value_parser};
use lab_analysis::{Comparison, Contrast};
use lab_model::{Scores, SuiteTable};
use lab_store::Pooled;

use crate::criteria;
use crate::experiment::{DEFAULT_RESAMPLES, RESAMPLES};
use crate::failure::Failure;
use crate::terminal::Bar;
use lab_import::CustomMetrics;

/// The flags that put a question.
#[derive(Args)]
#[command(next_help_heading = "Analysis")]
pub struct Analysis {
    /// Only these beside lc, psc and the two of the contrast [default: all that the files hold]
    #[arg(
        long,
        visible_alias = "criterion",
        value_name = "NAME,…",
        value_delimiter = ','
    )]
    criteria: Vec<String>,
    /// A metric of your own: a CSV file with the column `suite` and columns of numbers; may be
    /// repeated
    #[arg(long, value_name = "FILE")]
    outside: Vec<PathBuf>,
    /// How many resamples stand behind each interval
    #[arg(long, default_value_t = DEFAULT_RESAMPLES, value_name = "N", value_parser = value_parser!(u32).range(RESAMPLES))]
    resamples: u32,
    /// The criterion on trial, which is compared with every other [default: psc]
    #[arg(long, value_name = "NAME")]
    metric: Option<String>,
    /// Its main rival [default: lc]
    #[arg(long, value_name = "NAME")]
    against: Option<String>,
    /// What they are to predict: ms_normalized, ms_raw or ms_subsuming [default: the first of these]
    #[arg(long, value_name = "NAME")]
    score: Option<String>,
    /// Compare only suites of equal size
    #[arg(long)]
    within_size: bool,
    /// The smallest gap in tau that matters
    #[arg(long, default_value_t = Contrast::default().margin, value_name = "GAP")]
    margin: f64,
}

pub struct Question<'a> {
    pub contrast: Contrast,
    /// With none, all that the files hold.
    pub criteria: &'a [String],
    pub outside: &'a CustomMetrics,
    pub resamples: u32,
}

impl Analysis {
    /// The metrics that the flags name.
    pub fn names(&self) -> Vec<&str> {
        let names = self
            .metric
            .iter()
            .chain(&self.against)
            .chain(&self.criteria);
        names.map(String::as_str).collect()
    }

    pub fn answer(&self, pooled: Vec<Pooled>) -> Result<(Comparison, Vec<SuiteTable>), Failure> {
        if pooled.is_empty() {
            return Ok((
                Comparison::of(&[], &Contrast::default(), 0, |_| ()),
                Vec::new(),
            ));
        }
        let outside = crate::terminal::with_notices(|notices| {
            CustomMetrics::read_for_suites(&self.outside, notices)
        })?;
        crate::terminal::with_notices(|notices| {
            outside.check_subjects(
                &Vec::from_iter(pooled.iter().map(|it| it.table.subject.as_str())),
                notices,
            )
        })?;
        let question = Question {
            contrast: self.contrast(&pooled, &outside),
            criteria: &self.criteria,
            outside: &outside,
            resamples: self.resamples,
        };
        question.answer(pooled)
    }

    /// What is not named is the paper's if the tables have it, and else the first that they have.
    fn contrast(&self, pooled: &[Pooled], outside: &CustomMetrics) -> Contrast {
        let columns = pooled.iter().flat_map(|it| &it.table.metrics);
        let mut known = Vec::from_iter(columns.map(|it| it.name.as_str()).chain(outside.names()));
        known.sort_by_key(|&it| (it != "psc", it != "lc", it == "size"));
        let metric = self
            .metric
            .as_deref()
            .or(known.first().copied())
            .unwrap_or_default();
        known.retain(|&it| it != criteria::canonical(metric));
        let rival = known
            .iter()
            .find(|&&it| it == "lc")
            .or(known.first())
            .copied();
        let is_shared = |name: &&str| pooled.iter().all(|it| it.table.column(name).is_some());
        let score = Scores::MUTATION.into_iter().find(is_shared);
        Contrast {
            metric: metric.into(),
            against: self.against.as_deref().or(rival).unwrap_or(metric).into(),
            score: (self
                .score
                .as_deref()
                .or(score)
                .unwrap_or(Scores::MUTATION[0]))
            .into(),
            within_size: self.within_size,
            margin: self.margin,
        }
    }
}

impl Question<'_> {
    /// With the tables, which then have the columns that were compared.
    pub fn answer(
        &self,
        mut pooled: Vec<Pooled>,
    ) -> Result<(Comparison, Vec<SuiteTable>), Failure> {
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
                let fault =
                    format!("its file has no column `{column}`; add one, or sample it again");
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
        let comparison = Comparison::of(&tables, &contrast, self.resamples as usize, bar);
        Ok((comparison, tables))
    }

    /// With the names of columns in it.
    pub fn checked_contrast(&self, metrics: &[&str]) -> Result<Contrast, Failure> {
        let contrast = Contrast {
            metric: criteria::find(&self.contrast.metric, metrics)?.into(),
            against: criteria::find(&self.contrast.against, metrics)?.into(),
            ..self.contrast.clone()
        };
        let fault = if contrast.metric == contrast.against && metrics.len() > 1 {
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
