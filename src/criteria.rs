//! From the names that a user gives to criteria.

use lab_model::{CRITERIA, Definition, Role};

use crate::failure::Failure;

pub const ALL: &str = "all";
/// Scripts rely on these columns and keys.
const ALWAYS: [&str; 4] = ["lc", "psc", "decision", "size"];

/// The built-in criteria with these names, and those that are always there. With no name, those
/// whose role `is_default`. `outside` names the other metrics that there are.
pub fn choose(
    names: &[String],
    outside: &[&str],
    is_default: fn(Role) -> bool,
) -> Result<Vec<&'static Definition>, Failure> {
    let known = Vec::from_iter(
        CRITERIA
            .iter()
            .map(|it| it.name)
            .chain(outside.iter().copied()),
    );
    let names = resolve(names, &[&known[..], &[ALL]].concat())?;
    let is_chosen = |it: &&Definition| match names.is_empty() {
        true => is_default(it.role),
        false => [ALL, it.name].iter().any(|it| names.contains(it)) || ALWAYS.contains(&it.name),
    };
    Ok(CRITERIA.iter().filter(is_chosen).collect())
}

/// Each name as it stands among the known ones.
pub fn resolve<'a>(names: &[String], known: &[&'a str]) -> Result<Vec<&'a str>, Failure> {
    names.iter().map(|it| find(it, known)).collect()
}

pub fn find<'a>(name: &str, known: &[&'a str]) -> Result<&'a str, Failure> {
    let found = known.iter().find(|it| **it == canonical(name));
    found.copied().ok_or_else(|| {
        Failure::input(format!(
            "there is no criterion `{name}`{} choose from {}",
            lab_model::text::suggestion(name, known.iter().copied()),
            known.join(", ")
        ))
    })
}

/// The name of the column.
pub fn canonical(name: &str) -> &str {
    let name = name.trim();
    Definition::named(&name.to_lowercase()).map_or(name, |it| it.name)
}
