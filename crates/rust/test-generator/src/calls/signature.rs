//! A function with a concrete type for each of its parameters.

use serde_json::Value as Json;

use crate::calls::generics::bases;
use crate::calls::library::{Bindings, array, tagged, text, traits};
use crate::calls::names::{identifier, marked, with_last_names, with_whole_paths};
use crate::calls::types::{Type, fish};
use crate::calls::{Declaration, Library};

/// How to call a function, and what it takes and gives.
#[derive(Clone, PartialEq, Eq)]
pub struct Signature {
    /// Its last name, with any generic arguments.
    pub(crate) last: String,
    /// The whole path.
    pub(crate) path: String,
    /// The type of its impl.
    pub(crate) owner: Option<Type>,
    /// The trait of its impl.
    pub(crate) implements: Option<Type>,
    pub(crate) inputs: Vec<Input>,
    pub(crate) output: Type,
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Input {
    pub name: String,
    pub of: Type,
    /// Whether the function says only which traits it has.
    pub is_inferred: bool,
}

impl Library {
    /// One for each guess at the generic parameters, or the reason why there is none.
    pub fn signatures(&self, declaration: &Declaration) -> Result<Vec<Signature>, String> {
        let header = &declaration.item["inner"]["function"]["header"];
        if header["is_unsafe"] == true {
            return Err("it is unsafe".into());
        } else if header["is_async"] == true {
            return Err("it is async".into());
        }
        let mut all = Vec::from(bases().map(|it| self.signature(declaration, &it)));
        all.dedup();
        match all[0].obstacle() {
            Some(reason) => Err(reason),
            None => Ok(all
                .into_iter()
                .filter(|it| it.obstacle().is_none())
                .collect()),
        }
    }

    fn signature(&self, declaration: &Declaration, base: &Type) -> Signature {
        let (function, block) = (&declaration.item["inner"]["function"], declaration.owner);
        let mut bindings = Bindings::new();
        self.guess(&block["generics"], base, &mut bindings);
        let owner = block.get("for").map(|it| self.resolve(it, &bindings));
        bindings.extend(owner.clone().map(|it| ("Self".into(), it)));
        for item in self.items(&block["items"]) {
            if let Some(bound) = item["inner"]["assoc_type"].get("type") {
                let name = format!("Self::{}", text(&item["name"]));
                bindings.insert(name, self.resolve(bound, &bindings));
            }
        }
        let implements =
            (block["trait"].is_object()).then(|| self.resolve_path(&block["trait"], &bindings));
        if let Some(Type::Own(id, _, arguments)) = &implements {
            // A method that the trait provides uses the trait's names for its parameters.
            for (name, bound) in self.bind(&self.definition(*id).1["generics"], arguments) {
                bindings.entry(name).or_insert(bound);
            }
        }
        let arguments = self.guess(&function["generics"], base, &mut bindings);
        let last = identifier(declaration.name) + &fish(&arguments);
        let path = match (&owner, &implements) {
            (Some(owner), Some(it)) => {
                format!("<{} as {}>::{last}", owner.annotation(), it.annotation())
            }
            (Some(owner), None) => format!("{}::{last}", owner.text()),
            (None, _) => {
                let id = declaration.item["id"].as_u64().unwrap_or_default();
                marked(&self.paths[&id]) + &fish(&arguments)
            }
        };
        let inputs = array(&function["sig"]["inputs"]).iter();
        let input = |it: &Json| {
            let inferred = self.infer(&it[1], base, &bindings);
            Input {
                name: text(&it[0]).into(),
                is_inferred: inferred.is_some(),
                of: inferred.unwrap_or_else(|| self.resolve(&it[1], &bindings)),
            }
        };
        Signature {
            inputs: inputs.map(input).collect(),
            output: self.resolve(&function["sig"]["output"], &bindings),
            last,
            path,
            owner,
            implements,
        }
    }

    /// A type for an `impl Trait`, or for a reference to one.
    fn infer(&self, json: &Json, base: &Type, bindings: &Bindings) -> Option<Type> {
        match tagged(json) {
            ("impl_trait", it) => Some(self.by_bounds(traits(it), base, bindings)),
            ("borrowed_ref", it) => (self.infer(&it["type"], base, bindings))
                .map(|inner| Type::Reference(it["is_mutable"] == true, inner.into())),
            _ => None,
        }
    }
}

impl Signature {
    /// The body of a function that compiles if the guessed types meet all bounds.
    pub fn check(&self) -> String {
        let any = |it: &Input| format!("None::<{}>.unwrap()", it.of.annotation());
        let arguments = Vec::from_iter(self.inputs.iter().map(any)).join(", ");
        with_whole_paths(&format!("{{ {}({arguments}); }}", self.path))
    }

    /// Its type, if it takes `self`, `&self` or `&mut self`.
    pub(crate) fn receiver(&self) -> Option<&Type> {
        let first = self.inputs.first().filter(|it| it.name == "self")?;
        let owner = self.owner.as_ref()?;
        let is_borrowed = matches!(&first.of, Type::Reference(_, it) if **it == *owner);
        (first.of == *owner || is_borrowed).then_some(owner)
    }

    /// The last name of its trait, if that is of the standard library.
    pub(crate) fn standard_trait(&self) -> Option<&str> {
        Some(self.implements.as_ref()?.as_standard()?.0)
    }

    fn obstacle(&self) -> Option<String> {
        if self.standard_trait() == Some("Drop") {
            return Some("no call was found that drops such a value".into());
        }
        if let Some(name) = self.implements.as_ref().and_then(Type::unknown) {
            return Some(format!(
                "its trait needs `{name}`, which is private or of another crate"
            ));
        }
        let mut types = (self.owner.iter()).chain(self.inputs.iter().map(|it| &it.of));
        types.find(|it| it.unknown().is_some()).map(unbuildable)
    }
}

pub(crate) fn unbuildable(of: &Type) -> String {
    match of.unknown() {
        Some(name) if name.contains(' ') && !name.ends_with("Trait") => format!("it takes {name}"),
        _ => format!("no `{}` can be built", with_last_names(&of.annotation())),
    }
}
