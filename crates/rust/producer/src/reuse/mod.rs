//! Keeps the results of earlier runs on a subject, so that only what an edit affects is run again.
//!
//! | A change to | Voids | See |
//! |---|---|---|
//! | a setting, a dependency, or an item outside tests | everything | `context`, `outline` |
//! | the body of a function | the runs that entered it | `outline` |
//! | test code | the tests that can reach it by name | `reach`, `test_items`, `test_code` |
//! | a line number | the tests that can see it | `line_numbers` |
//! | a file or a variable that tests read | those tests | `stored` |

mod code;
mod context;
mod coupling;
mod dependencies;
mod folder_counter;
mod history;
mod imports;
mod influence;
mod line_numbers;
mod outline;
mod plain_edits;
mod reach;
mod revalidation;
mod settings;
mod stored;
mod test_code;
mod test_items;

pub(crate) use history::History;
pub(crate) use plain_edits::{EditOutcomes, EditQuestion};
pub(crate) use stored::MutantKey;
