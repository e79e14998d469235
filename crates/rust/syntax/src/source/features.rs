//! Which features keep code from being compiled.

use syn::Meta;

use super::attributes::value;
use crate::tokens::text::print;

/// The most features of one item among which a smallest set is searched.
const MAX_CANDIDATES: usize = 10;

/// The fewest of the features that are `off` which must be turned on for these `cfg` predicates to
/// hold. `None` if the features that are `on` do not rule the code out, or if adding some cannot help.
pub fn missing_features<'a>(
    predicates: &[String],
    on: &[&str],
    off: &[&'a str],
) -> Option<Vec<&'a str>> {
    let is_named = |feature: &&str| {
        let quoted = format!("\"{feature}\"");
        predicates
            .iter()
            .any(|predicate| predicate.contains(&quoted))
    };
    let candidates = Vec::from_iter(off.iter().copied().filter(is_named).take(MAX_CANDIDATES));
    let parsed = Vec::from_iter(
        predicates
            .iter()
            .flat_map(|text| syn::parse_str::<Meta>(text)),
    );
    let may_hold = |added: &[&str]| {
        let known = |option: &Meta| match option {
            Meta::NameValue(pair) if pair.path.is_ident("feature") => {
                let name = print(&pair.value);
                Some(
                    on.iter()
                        .chain(added)
                        .any(|feature| *feature == name.trim_matches('"')),
                )
            }
            _ => None,
        };
        parsed
            .iter()
            .all(|predicate| value(predicate, &known) != Some(false))
    };
    let mut subsets = Vec::from_iter(0..1_u32 << candidates.len());
    subsets.sort_by_key(|subset| subset.count_ones());
    let members = |subset: u32| {
        let numbered = candidates.iter().enumerate();
        Vec::from_iter(
            numbered
                .filter(|(bit, _)| subset >> bit & 1 == 1)
                .map(|(_, name)| *name),
        )
    };
    let fewest = subsets
        .into_iter()
        .map(members)
        .find(|added| may_hold(added))?;
    (!fewest.is_empty()).then_some(fewest)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_fewest_features_are_named_and_only_if_they_help() {
        let cases: [(&str, Option<&[&str]>); 6] = [
            (r#"feature = "a""#, Some(&["a"])),
            (r#"any(feature = "a", feature = "b")"#, Some(&["a"])),
            (
                r#"all(feature = "a", feature = "on", feature = "b")"#,
                Some(&["a", "b"]),
            ),
            (r#"any(unix, feature = "a")"#, None),
            (r#"not(feature = "on")"#, None),
            (r#"feature = "undeclared""#, None),
        ];
        for (predicate, expected) in cases {
            let found = super::missing_features(&[predicate.into()], &["on"], &["a", "b"]);
            assert_eq!(found.as_deref(), expected, "{predicate}");
        }
    }
}
