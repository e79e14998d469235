//! Finds, for each declaration of the fixed version, the one that it was in the old version.

use std::collections::{BTreeMap, HashMap};

use super::declaration::{Kind, Version};

/// The share of their tokens that two declarations must have in common, if only a name that others
/// may have too suggests that they are one.
const LEAST_SIMILARITY: f64 = 0.4;

/// Which declarations of two versions are the same, by their positions.
pub(super) struct Matching {
    /// The old declaration of each fixed one.
    pub old_of: Vec<Option<usize>>,
    /// The fixed declaration of each old one.
    pub fixed_of: Vec<Option<usize>>,
}

/// What two declarations must share to be matched. Each is tried on those that the last has left.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Likeness {
    /// The file, the name, and the conditions of all that lies around them.
    Twin,
    /// The file and the name.
    Name,
    /// The file, and the name without modules and generic parameters.
    BareName,
    /// The name without modules and generic parameters.
    Moved,
}

impl Matching {
    pub fn of(fixed: &Version, old: &Version) -> Self {
        let mut matching = Self {
            old_of: vec![None; fixed.declarations.len()],
            fixed_of: vec![None; old.declarations.len()],
        };
        use Likeness::{BareName, Moved, Name, Twin};
        for likeness in [Twin, Name, BareName, Moved] {
            let olds = unmatched_by_key(old, &matching.fixed_of, likeness);
            for (key, ids) in unmatched_by_key(fixed, &matching.old_of, likeness) {
                if let Some(old_ids) = olds.get(&key) {
                    matching.pair_most_similar((fixed, &ids), (old, old_ids), likeness);
                }
            }
        }
        // A fix may split one function into twins for several platforms.
        let olds = unmatched_by_key(old, &vec![None; old.declarations.len()], Name);
        for (key, ids) in unmatched_by_key(fixed, &matching.old_of, Name) {
            if let Some([only]) = olds.get(&key).map(Vec::as_slice)
                && old.declarations[*only].kind == Kind::Function
            {
                for id in ids {
                    matching.old_of[id] = Some(*only);
                }
            }
        }
        matching
    }

    /// Pairs namesakes: first those with the same code, and then the others by their similarity.
    fn pair_most_similar(
        &mut self,
        (fixed, ids): (&Version, &[usize]),
        (old, old_ids): (&Version, &[usize]),
        likeness: Likeness,
    ) {
        let mut by_code: HashMap<&[String], Vec<usize>> = HashMap::new();
        for &old_id in old_ids.iter().rev() {
            let code = &old.declarations[old_id].tokens;
            by_code.entry(code).or_default().push(old_id);
        }
        let mut changed = Vec::new();
        for &id in ids {
            let code = &fixed.declarations[id].tokens[..];
            match by_code.get_mut(code).and_then(Vec::pop) {
                Some(old_id) => self.pair(id, old_id),
                None => changed.push(id),
            }
        }
        let mut pairs = Vec::new();
        for id in changed {
            let own = &fixed.declarations[id];
            let is_named = !matches!(own.kind, Kind::MacroCall | Kind::MacroPart | Kind::Unknown);
            for &old_id in by_code.values().flatten() {
                let share = similarity(&own.tokens, &old.declarations[old_id].tokens);
                if is_named && likeness != Likeness::Moved || share >= LEAST_SIMILARITY {
                    pairs.push((share, id, old_id));
                }
            }
        }
        pairs.sort_by(|a, b| b.0.total_cmp(&a.0).then((a.1, a.2).cmp(&(b.1, b.2))));
        for (_, id, old_id) in pairs {
            if self.old_of[id].is_none() && self.fixed_of[old_id].is_none() {
                self.pair(id, old_id);
            }
        }
    }

    fn pair(&mut self, id: usize, old_id: usize) {
        self.old_of[id] = Some(old_id);
        self.fixed_of[old_id] = Some(id);
    }
}

fn unmatched_by_key(
    version: &Version,
    partners: &[Option<usize>],
    likeness: Likeness,
) -> BTreeMap<String, Vec<usize>> {
    let mut groups: BTreeMap<String, Vec<usize>> = BTreeMap::new();
    for (id, own) in version.declarations.iter().enumerate() {
        let is_local = own.kind == Kind::Import && likeness == Likeness::Moved;
        if partners[id].is_none() && !is_local {
            groups
                .entry(key(version, id, likeness))
                .or_default()
                .push(id);
        }
    }
    groups
}

fn key(version: &Version, id: usize, likeness: Likeness) -> String {
    let own = &version.declarations[id];
    let mut key = format!("{:?} {}", own.kind, own.word);
    if likeness != Likeness::Moved {
        key += &format!(" {}", version.files[own.file].name);
    }
    for outer in version.lineage(id) {
        let implements = outer.implements.as_deref().unwrap_or_default();
        key += &match (likeness, outer.kind) {
            (Likeness::Twin, _) => format!(" {} {}", outer.label, outer.condition),
            (_, Kind::MacroCall | Kind::MacroPart) => continue,
            (Likeness::Name, _) => format!(" {}", outer.label),
            (_, Kind::Module | Kind::MacroDefinition) => continue,
            _ => format!(" {} {implements}", outer.word),
        };
    }
    key
}

/// The share of their tokens that two pieces of code have in common, from 0 to 1.
fn similarity(one: &[String], other: &[String]) -> f64 {
    let mut counts: HashMap<&str, usize> = HashMap::new();
    for token in one {
        *counts.entry(token).or_default() += 1;
    }
    let mut shared = 0;
    for token in other {
        if let Some(count @ 1..) = counts.get_mut(token.as_str()) {
            *count -= 1;
            shared += 2;
        }
    }
    f64::from(shared) / (one.len() + other.len()).max(1) as f64
}
