//! Tells which fields point to one cell, as those of a sender and its receiver do.

use super::declarations::Declarations;
use super::found::Found;

/// For each place, the number of the first that may hold the same cell. Two fields may if they have
/// one type of pointer to a cell, and either one name or a function that puts one cell into both.
pub(super) fn representatives<'a>(
    declarations: &Declarations,
    functions: impl IntoIterator<Item = &'a Found>,
) -> Vec<usize> {
    let places = &declarations.places;
    let mut links = Vec::new();
    for found in functions {
        links.extend(found.shared_cells.iter().map(|(one, other)| (one, other)));
    }
    let pointers = places.iter().filter(|place| place.cell_pointer.is_some());
    links.extend(pointers.map(|place| (&place.name, &place.name)));
    links.sort_unstable();
    links.dedup();

    let mut first = Vec::from_iter(0..places.len());
    for (one, other) in links {
        for one in declarations.fields_named(one) {
            for other in declarations.fields_named(other) {
                let pointer = &places[one].cell_pointer;
                if pointer.is_some() && *pointer == places[other].cell_pointer {
                    join(&mut first, one, other);
                }
            }
        }
    }
    first
}

fn join(first: &mut [usize], one: usize, other: usize) {
    let (kept, dropped) = (first[one].min(first[other]), first[one].max(first[other]));
    for number in first.iter_mut().filter(|number| **number == dropped) {
        *number = kept;
    }
}
