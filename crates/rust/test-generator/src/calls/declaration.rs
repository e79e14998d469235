//! The public functions and methods of a library.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use crate::calls::Library;
use crate::calls::library::{array, has_attribute, text};

/// A function as the library shows it. One in a macro or a trait is shown once for each use.
pub struct Declaration<'a> {
    /// Its last name.
    pub name: &'a str,
    /// Its file from the root of the workspace, or that of the macro call which makes it.
    pub file: &'a str,
    /// Its line there.
    pub line: u32,
    /// Whether a derive macro wrote it.
    pub is_derived: bool,
    pub(crate) item: &'a Json,
    /// Null for a free function.
    pub(crate) owner: &'a Json,
}

impl Library {
    /// Free functions come first. The order is the same in each run.
    pub fn declarations(&self) -> Vec<Declaration<'_>> {
        let (mut all, mut impls) = (Vec::new(), BTreeMap::new());
        for &id in self.paths.keys() {
            let (kind, definition) = self.definition(id);
            if kind == "function" {
                all.push(Declaration::new(self.item(&id.into()), &Json::Null));
            }
            let listed = ["impls", "implementations"].map(|it| self.items(&definition[it]));
            impls.extend(
                listed
                    .into_iter()
                    .flatten()
                    .map(|it| (it["id"].as_u64(), it)),
            );
        }
        for item in impls.into_values() {
            let owner = &item["inner"]["impl"];
            if !owner["blanket_impl"].is_null() || owner["is_synthetic"] == true {
                continue;
            }
            let written = self.items(&owner["items"]);
            let declared = self.items(&self.item(&owner["trait"]["id"])["inner"]["trait"]["items"]);
            let provided = declared.filter(|it| {
                array(&owner["provided_trait_methods"]).contains(&it["name"])
                    && written.clone().all(|own| own["name"] != it["name"])
            });
            let functions =
                (written.clone().chain(provided)).filter(|it| it["inner"]["function"].is_object());
            all.extend(functions.map(|it| Declaration::new(it, item)));
        }
        all
    }
}

impl<'a> Declaration<'a> {
    fn new(item: &'a Json, owner: &'a Json) -> Self {
        Self {
            name: text(&item["name"]),
            file: text(&item["span"]["filename"]),
            line: item["span"]["begin"][0].as_u64().unwrap_or(0) as u32,
            is_derived: has_attribute(owner, "automatically_derived"),
            owner: &owner["inner"]["impl"],
            item,
        }
    }
}
