//! Chooses the files that make up the program, and the order in which they are loaded.

use std::collections::BTreeSet;
use std::path::Path;

use lab_producer::Error;

use super::folder::{Folder, Role, is_hidden, stem, without_gz};
use crate::syntax::form::{Form, unqualified};
use crate::syntax::source::Source;

/// Reads the files that `--package` names, in that order. With none, it reads the files of
/// constructs at the top of the folder for which `is_test` does not hold.
pub fn read(
    folder: &Folder,
    packages: &[String],
    is_test: impl Fn(&str) -> bool,
) -> Result<Vec<Source>, Error> {
    let mut candidates = Vec::from_iter(folder.files.keys().cloned());
    candidates.retain(|name| Role::of(name) == Some(Role::Constructs) && !is_hidden(name));
    let directly_in = |place: &str| {
        let mut sources = Vec::new();
        for name in &candidates {
            if Path::new(name).parent() == Some(Path::new(place)) && !is_test(name) {
                sources.push(folder.source(name)?);
            }
        }
        // A file with nothing but commands loads or runs the others.
        sources.retain(|source| source.forms.iter().any(Form::is_construct));
        Ok::<_, Error>(in_order_of_need(sources))
    };
    if packages.is_empty() {
        return directly_in("");
    }
    let mut program = Vec::<Source>::new();
    for package in packages.iter().flat_map(|list| list.split(',')) {
        let package = without_gz(package.trim_start_matches("./"));
        let mut names = candidates.iter();
        let sources = match names.find(|name| *name == package || stem(name) == package) {
            Some(name) => vec![folder.source(name)?],
            None => directly_in(package)?,
        };
        if sources.is_empty() {
            return Err(Error::unmatched(package, ".clp file", &candidates));
        }
        for source in sources {
            if program.iter().all(|earlier| earlier.name != source.name) {
                program.push(source);
            }
        }
    }
    Ok(program)
}

/// Keeps the order of the files, but puts each after those that define what it uses.
fn in_order_of_need(sources: Vec<Source>) -> Vec<Source> {
    let mut pending = Vec::new();
    for source in sources {
        let defined = definitions(&source);
        let needed = &mentions(&source) - &defined;
        pending.push((source, defined, needed));
    }
    let mut ordered = Vec::new();
    while !pending.is_empty() {
        let is_ready = |needed: &BTreeSet<Name>| {
            let mut others = pending.iter();
            others.all(|(_, defined, _)| defined.is_disjoint(needed))
        };
        let next = pending.iter().position(|(.., needed)| is_ready(needed));
        ordered.push(pending.remove(next.unwrap_or(0)).0);
    }
    ordered
}

/// A name, and where its uses stand.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Name {
    /// At the start of a list, as for a template or a function.
    Head(String),
    /// Anywhere, as for a class or a global.
    Token(String),
    /// Before `::`, or after `import`. A module that gets the focus need not be there yet.
    Module(String),
}

fn definitions(source: &Source) -> BTreeSet<Name> {
    let mut names = BTreeSet::new();
    for form in &source.forms {
        let name = form.defined_name().to_owned();
        match form.head() {
            "deftemplate" | "deffunction" | "defgeneric" | "defmethod" => {
                names.insert(Name::Head(name));
            }
            "defmodule" => _ = names.insert(Name::Module(name)),
            "defclass" => _ = names.insert(Name::Token(name)),
            "defglobal" => {
                for pair in form.arguments().windows(2).filter(|pair| pair[1].is("=")) {
                    names.extend(pair[0].token().map(|name| Name::Token(name.into())));
                }
            }
            _ => {}
        }
    }
    names
}

fn mentions(source: &Source) -> BTreeSet<Name> {
    let mut names = BTreeSet::new();
    for form in source.forms.iter().flat_map(Form::descendants) {
        if let Some(token) = form.token() {
            names.insert(Name::Token(unqualified(token).into()));
            names.extend(
                token
                    .split_once("::")
                    .map(|(module, _)| Name::Module(module.into())),
            );
        } else if form.head() == "import" {
            names.insert(Name::Module(form.defined_name().into()));
        } else {
            names.insert(Name::Head(unqualified(form.head()).into()));
        }
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_loaded_after_those_that_it_needs_and_else_by_its_name() {
        let sources = [
            ("a", "(defrule M::r (point) => (show))"),
            ("b", "(deffunction show () ?*width*)"),
            ("c", "(deftemplate point) (deffacts f (likes show))"),
            (
                "d",
                "(defmodule M) (defglobal ?*width* = 3) (defrule t => (focus N))",
            ),
            ("e", "(defmodule N (import M ?ALL))"),
        ];
        let sources = sources.map(|(name, text)| Source::of(name, text));
        let ordered = in_order_of_need(sources.into()).into_iter();
        assert_eq!(String::from_iter(ordered.map(|file| file.name)), "cdbae");
    }
}
