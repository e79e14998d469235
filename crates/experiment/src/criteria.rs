//! Finds the coverage criteria that a user names.

use lab_model::text::suggestion;
use lab_model::{CRITERIA, Coverage, Definition, Role, kind};

use crate::failure::Failure;

/// The name that stands for every criterion in `--criteria`.
pub const ALL: &str = "all";
/// The criteria that `--criteria` cannot leave out, as scripts rely on their columns and keys.
const ALWAYS: [&str; 4] = ["lc", "psc", "decision", "size"];

/// Returns the built-in coverage criteria that are named (with no name, the default ones), and the
/// four that are always scored. `custom` lists the user's own metrics, whose names are valid too.
pub fn choose(
    names: &[String],
    custom: &[&str],
    is_default: fn(Role) -> bool,
) -> Result<Vec<&'static Definition>, Failure> {
    let mut known: Vec<&str> = CRITERIA.iter().map(|criterion| criterion.name).collect();
    known.extend(custom);
    let names = find_all(names, &known)?;
    let is_chosen = |criterion: &&Definition| {
        if names.is_empty() {
            return is_default(criterion.role);
        }
        names.contains(&ALL) || names.contains(&criterion.name) || ALWAYS.contains(&criterion.name)
    };
    Ok(CRITERIA.iter().filter(is_chosen).collect())
}

/// Whether one of these names is that of a criterion of shared state, for which plain fields are then
/// traced in any subject.
pub fn need_fields<'a>(names: impl IntoIterator<Item = &'a str>) -> bool {
    let mut names = names.into_iter();
    names.any(|name| kind::OF_SHARED_STATE.contains(&canonical(name)))
}

/// Says why a subject has no score by the criterion with this name, if it is one that only some
/// subjects have.
pub fn absence(name: &str, coverage: &Coverage) -> Option<String> {
    let criterion = Definition::named(canonical(name))?;
    let (name, needs) = (criterion.name, criterion.needs()?);
    let is_absent = criterion.is_absent_from(coverage);
    is_absent.then(|| format!("`{name}` has no goals, as it has no {needs}"))
}

/// Fails if one of the named criteria is absent for this subject.
pub fn require<'a>(
    names: impl IntoIterator<Item = &'a str>,
    subject: &str,
    coverage: &Coverage,
) -> Result<(), Failure> {
    match names.into_iter().find_map(|name| absence(name, coverage)) {
        Some(cause) => {
            Err(Failure::input(format!("{cause}; name another criterion")).about(subject))
        }
        None => Ok(()),
    }
}

/// Looks up each name of a `--criteria` list with [`find`]. The name `all` is valid too.
pub(crate) fn find_all<'a>(names: &[String], known: &[&'a str]) -> Result<Vec<&'a str>, Failure> {
    let known = [known, &[ALL]].concat();
    names.iter().map(|name| find(name, &known)).collect()
}

/// Returns the known criterion that the user's spelling means, or a failure that lists the choices.
pub fn find<'a>(name: &str, known: &[&'a str]) -> Result<&'a str, Failure> {
    let found = known.iter().find(|known| **known == canonical(name));
    // A table's heading, such as `line_coverage`, names the criterion that it was read as.
    let heading = lab_import::column_of_heading(name);
    let found = found.or(known.iter().find(|known| Some(**known) == heading));
    found.copied().ok_or_else(|| {
        if let Some(criterion) = Definition::named(canonical(name)) {
            let why = criterion.needs().map_or(String::new(), |needs| {
                format!(", and a subject lacks it if it has no {needs}")
            });
            return Failure::input(format!(
                "`{}` is not among the scores here{why}; choose from {}",
                criterion.name,
                known.join(", ")
            ));
        }
        Failure::input(format!(
            "there is no criterion `{name}`{} choose from {}",
            suggestion(name, known.iter().copied()),
            known.join(", ")
        ))
    })
}

/// Returns the column name for a user's spelling of a criterion. Case matters only in custom metrics.
pub fn canonical(name: &str) -> &str {
    let name = name.trim();
    Definition::named(&name.to_lowercase()).map_or(name, |criterion| criterion.name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_matters_only_in_the_names_of_custom_metrics() {
        let check = |name| find(name, &["psc", "Rules"]).map_err(|failure| failure.message);
        assert_eq!(check(" PSC"), Ok("psc"));
        assert_eq!(check("Rules"), Ok("Rules"));
        let hint = "there is no criterion `rules` (did you mean `Rules`?); choose from psc, Rules";
        assert_eq!(check("rules"), Err(hint.into()));
    }
}
