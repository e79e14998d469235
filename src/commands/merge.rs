//! `lab merge`.

use lab_store::Store;

use super::measure;
use crate::arguments::Merge;
use crate::failure::Failure;
use crate::format::Format;
use crate::{account, shards};

/// Writes nothing until the shards of all subjects are whole.
pub fn run(arguments: &Merge, format: Format) -> Result<(), Failure> {
    let found = shards::find(&arguments.folders)?.into_iter();
    let joined = found.map(|(name, mut shards)| shards::join(&name, &mut shards));
    let joined: Vec<_> = joined.collect::<Result<_, _>>()?;
    let store = Store::open(&arguments.out)?;
    let all: Vec<_> = (joined.into_iter().map(|it| it.save(&store))).collect::<Result<_, _>>()?;
    all.iter()
        .for_each(|it| account::report(&it.name, &it.omissions()));
    measure::print(&all, format)
}
