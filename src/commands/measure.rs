//! `lab measure`.

use lab_experiment::Failure;
use lab_model::Shard;

use crate::flags::MeasureFlags;
use crate::print::{Format, measured};

#[derive(clap::Args)]
pub struct Args {
    /// Only part K of N, from 0; `lab merge` joins the parts
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    #[command(flatten)]
    measure: MeasureFlags,
}

pub fn run(Args { shard, measure }: &Args, format: Format) -> Result<(), Failure> {
    format.check(if shard.is_some() {
        Format::BASIC
    } else {
        Format::TABULAR
    })?;
    let subjects = measure.select.subjects(&measure.subjects)?;
    let measurer = measure.measurer()?;
    if let Some(shard) = *shard {
        let shards = subjects
            .iter()
            .map(|subject| measurer.measure_shard(subject, shard));
        return measured::print_shards(&shards.collect::<Result<Vec<_>, _>>()?, format);
    }
    let mut all = Vec::new();
    for subject in &subjects {
        all.push(measurer.measure_or_load(subject, |_, _| Ok(()))?);
    }
    measured::print(&all, format)
}
