//! The public functions and methods of a library.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use crate::rustdoc::library::{Library, array, has_attribute, text};

/// A public function as rustdoc lists it. One in a macro or a trait is listed once for each use.
pub struct Declaration<'a> {
    pub name: &'a str,
    /// The file of the function, or of the macro call that makes it, relative to the workspace.
    pub file: &'a str,
    pub line: u32,
    pub is_derived: bool,
    pub item: &'a Json,
    /// The impl block that holds the function, or null for a free function.
    pub owner: &'a Json,
}

impl Library {
    /// Lists the public functions and methods in a stable order, free functions first.
    pub fn declarations(&self) -> Vec<Declaration<'_>> {
        let (mut all, mut impls) = (Vec::new(), BTreeMap::new());
        for &id in self.paths.keys() {
            let (kind, definition) = self.definition(id);
            if kind == "function" {
                all.push(Declaration::new(self.item(&id.into()), &Json::Null));
            }
            for list in ["impls", "implementations"] {
                for item in self.items(&definition[list]) {
                    impls.insert(item["id"].as_u64(), item);
                }
            }
        }
        for item in impls.into_values() {
            let owner = &item["inner"]["impl"];
            if !owner["blanket_impl"].is_null() || owner["is_synthetic"] == true {
                continue;
            }
            let written = self.items(&owner["items"]);
            let declared = self.items(&self.item(&owner["trait"]["id"])["inner"]["trait"]["items"]);
            let provided = declared.filter(|method| {
                array(&owner["provided_trait_methods"]).contains(&method["name"])
                    && written.clone().all(|own| own["name"] != method["name"])
            });
            let members = written.clone().chain(provided);
            let functions = members.filter(|member| member["inner"]["function"].is_object());
            all.extend(functions.map(|function| Declaration::new(function, item)));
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
