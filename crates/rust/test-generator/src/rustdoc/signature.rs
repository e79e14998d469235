//! A function with a concrete type for each of its parameters.

use serde_json::Value as Json;

use crate::rustdoc::declaration::Declaration;
use crate::rustdoc::generics::bases;
use crate::rustdoc::library::{Bindings, Library, array, tagged, text, traits};
use crate::rustdoc::names::{identifier, marked, with_last_names, with_whole_paths};
use crate::rustdoc::types::{Type, turbofish};

/// The signature of a public function, with a concrete type for each generic parameter.
#[derive(Clone, PartialEq, Eq)]
pub struct Signature {
    /// The function's name with any generic arguments, as a method call writes it.
    pub last: String,
    /// The function's whole path, as a call from another crate writes it.
    pub path: String,
    pub owner: Option<Type>,
    pub implements: Option<Type>,
    pub inputs: Vec<Input>,
    pub output: Type,
}

#[derive(Clone, PartialEq, Eq)]
pub struct Input {
    pub name: String,
    pub ty: Type,
    /// Whether the parameter is an `impl Trait`, whose type the compiler infers from the argument.
    pub is_inferred: bool,
}

impl Library {
    /// Makes a signature for each guess at a function's generics, or says why it cannot be called.
    pub fn signatures(&self, declaration: &Declaration) -> Result<Vec<Signature>, String> {
        let header = &declaration.item["inner"]["function"]["header"];
        if header["is_unsafe"] == true {
            return Err("it is unsafe".into());
        } else if header["is_async"] == true {
            return Err("it is async".into());
        }
        let mut all = Vec::from(bases().map(|base| self.signature(declaration, &base)));
        all.dedup();
        if let Some(reason) = all[0].uncallable_reason() {
            return Err(reason);
        }
        all.retain(|signature| signature.uncallable_reason().is_none());
        Ok(all)
    }

    fn signature(&self, declaration: &Declaration, base: &Type) -> Signature {
        let (function, block) = (&declaration.item["inner"]["function"], declaration.owner);
        let mut bindings = Bindings::new();
        self.guess(&block["generics"], base, &mut bindings);
        let owner = block.get("for").map(|owner| self.resolve(owner, &bindings));
        if let Some(owner) = &owner {
            bindings.insert("Self".into(), owner.clone());
        }
        for item in self.items(&block["items"]) {
            if let Some(bound) = item["inner"]["assoc_type"].get("type") {
                let name = format!("Self::{}", text(&item["name"]));
                bindings.insert(name, self.resolve(bound, &bindings));
            }
        }
        let of_trait = &block["trait"];
        let implements = of_trait
            .is_object()
            .then(|| self.resolve_path(of_trait, &bindings));
        if let Some(Type::Own(id, _, arguments)) = &implements {
            // A method that the trait provides uses the trait's names for its parameters.
            for (name, bound) in self.bind(&self.definition(*id).1["generics"], arguments) {
                bindings.entry(name).or_insert(bound);
            }
        }
        let arguments = self.guess(&function["generics"], base, &mut bindings);
        let last = identifier(declaration.name) + &turbofish(&arguments);
        let path = match (&owner, &implements) {
            (Some(owner), Some(implemented)) => {
                let (owner, implemented) = (owner.annotation(), implemented.annotation());
                format!("<{owner} as {implemented}>::{last}")
            }
            (Some(owner), None) => format!("{}::{last}", owner.text()),
            (None, _) => {
                let id = declaration.item["id"].as_u64().unwrap_or_default();
                marked(&self.paths[&id]) + &turbofish(&arguments)
            }
        };
        let inputs = array(&function["sig"]["inputs"]).iter();
        let input = |parameter: &Json| {
            let inferred = self.infer(&parameter[1], base, &bindings);
            Input {
                name: text(&parameter[0]).into(),
                is_inferred: inferred.is_some(),
                ty: inferred.unwrap_or_else(|| self.resolve(&parameter[1], &bindings)),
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

    /// Guesses a type for an `impl Trait` or a reference to one. Other types give `None`.
    fn infer(&self, json: &Json, base: &Type, bindings: &Bindings) -> Option<Type> {
        match tagged(json) {
            ("impl_trait", bounds) => Some(self.by_bounds(traits(bounds), base, bindings)),
            ("borrowed_ref", reference) => self
                .infer(&reference["type"], base, bindings)
                .map(|inner| Type::Reference(reference["is_mutable"] == true, inner.into())),
            _ => None,
        }
    }
}

impl Signature {
    /// Writes the body of a function that compiles only if the guessed types meet all bounds.
    pub fn check(&self) -> String {
        let any = |input: &Input| format!("None::<{}>.unwrap()", input.ty.annotation());
        let arguments = Vec::from_iter(self.inputs.iter().map(any)).join(", ");
        with_whole_paths(&format!("{{ {}({arguments}); }}", self.path))
    }

    /// The type that the function is a method of, if it takes `self`, `&self` or `&mut self`.
    pub fn receiver(&self) -> Option<&Type> {
        let first = self.inputs.first().filter(|input| input.name == "self")?;
        let owner = self.owner.as_ref()?;
        let is_borrowed = matches!(&first.ty, Type::Reference(_, target) if **target == *owner);
        (first.ty == *owner || is_borrowed).then_some(owner)
    }

    /// The name of the trait that the function belongs to, if that is in the standard library.
    pub fn standard_trait(&self) -> Option<&str> {
        Some(self.implements.as_ref()?.as_standard()?.0)
    }

    fn uncallable_reason(&self) -> Option<String> {
        if self.standard_trait() == Some("Drop") {
            return Some("no call was found that drops such a value".into());
        }
        if let Some(name) = self.implements.as_ref().and_then(Type::unknown) {
            return Some(format!(
                "its trait needs `{name}`, which is private or of another crate"
            ));
        }
        let inputs = self.inputs.iter().map(|input| &input.ty);
        let mut types = self.owner.iter().chain(inputs);
        types.find(|ty| ty.unknown().is_some()).map(unbuildable)
    }
}

pub fn unbuildable(ty: &Type) -> String {
    match ty.unknown() {
        Some(name) if name.contains(' ') && !name.ends_with("Trait") => format!("it takes {name}"),
        _ => format!("no `{}` can be built", with_last_names(&ty.annotation())),
    }
}
