//! Finds the ways to build a value of a type from outside the library.

use serde_json::Value as Json;

use crate::calls::library::{Bindings, array, has_attribute, tagged, text};
use crate::calls::names::{identifier, marked};
use crate::calls::signature::Input;
use crate::calls::types::{Type, fish};
use crate::calls::way::{HOLE, RECEIVER, Way};
use crate::calls::{Library, Signature};

/// How many of the library's types may lie one within another.
const MAX_NESTING: usize = 4;
/// The most constructors of a type, and of a type within another.
const MAX_CONSTRUCTORS: [usize; 2] = [6, 2];
/// No constructor is added to ways of this size.
const MAX_SIZE: usize = 200;
/// The most methods with which a value is prepared, and how deep such a value may lie.
const MAX_METHODS: usize = 12;
const MAX_CHAINED_NESTING: usize = 2;
const MAX_ARRAY_LENGTH: usize = 256;

/// Builds arguments from literals, variants and constructors.
pub struct CallBuilder<'a> {
    pub(crate) library: &'a Library,
    /// Those that compile, and may be called.
    pub(crate) signatures: &'a [Signature],
    /// The library's types that are being built.
    pending: Vec<Type>,
}

impl<'a> CallBuilder<'a> {
    /// Any of the signatures may be used to build an argument.
    pub fn new(library: &'a Library, signatures: &'a [Signature]) -> Self {
        let pending = Vec::new();
        Self {
            library,
            signatures,
            pending,
        }
    }

    pub(crate) fn way(&mut self, of: &Type) -> Option<Way> {
        match of {
            Type::Primitive(name) => Way::primitive(name),
            Type::Reference(is_mutable, it) => match &**it {
                Type::Slice(it) => Some(Way::Slice(*is_mutable, self.way(it)?.into())),
                it if it.is_primitive("str") && !is_mutable => Some(Way::Text),
                it => Some(Way::Borrow(*is_mutable, self.way(it)?.into())),
            },
            Type::Array(it, length @ ..=MAX_ARRAY_LENGTH) => {
                Some(Way::list("[", vec![self.way(it)?; *length], "]"))
            }
            Type::Tuple(all) => {
                let close = if all.len() == 1 { ",)" } else { ")" };
                Some(Way::list("(", self.ways(all.iter())?, close))
            }
            Type::Standard(path, _) => self.standard(of, &marked(path)),
            Type::Own(id, path, arguments) => self.own(of, *id, (&marked(path), arguments)),
            _ => None,
        }
    }

    /// Where nothing tells the type of a literal, this does.
    pub(crate) fn input(&mut self, input: &Input) -> Option<Way> {
        Some(match self.way(&input.of)? {
            way @ (Way::Text | Way::Character) => way,
            way if input.is_inferred => {
                let (name, of) = (marked("std::convert::identity"), input.of.annotation());
                Way::list(&format!("{name}::<{of}>("), vec![way], ")")
            }
            way => way,
        })
    }

    pub(crate) fn inputs(&mut self, all: &[Input]) -> Option<Vec<Way>> {
        all.iter().map(|it| self.input(it)).collect()
    }

    /// Whether it has a `Debug` impl, as far as is known.
    pub(crate) fn is_printable(&self, of: &Type) -> bool {
        !matches!(of, Type::Own(id, ..) if !self.library.implements(*id, "Debug"))
            && *of != Type::Displayed
            && !matches!(of, Type::Unknown(name) if name.ends_with(" Trait"))
            && of.parts().iter().all(|it| self.is_printable(it))
    }

    fn ways<'b>(&mut self, all: impl Iterator<Item = &'b Type>) -> Option<Vec<Way>> {
        all.map(|it| self.way(it)).collect()
    }

    fn standard(&mut self, of: &Type, path: &str) -> Option<Way> {
        let form = |code: &str, parts: Vec<Way>| Way::form(&code.replace('#', path), parts);
        let either = |all: [Option<Way>; 2]| {
            Some(Vec::from_iter(all.into_iter().flatten())).filter(|it| !it.is_empty())
        };
        Some(match of.as_standard()? {
            ("String", _) => form("String::from(@)", vec![Way::Text]),
            ("Vec", [it]) => match self.way(it) {
                Some(way) => Way::Vector(way.into()),
                None => form("Vec::new()", Vec::new()),
            },
            ("IntoIter", [it]) if path.contains("vec") => {
                form("@.into_iter()", vec![self.way(&it.vector())?])
            }
            ("Option", [it]) => {
                let some = self.way(it).map(|it| form("Some(@)", vec![it]));
                Way::Choice(either([Some(form("None", Vec::new())), some])?)
            }
            ("Result", [ok, error]) => Way::Choice(either(
                [("Ok(@)", ok), ("Err(@)", error)]
                    .map(|it| Some(form(it.0, vec![self.way(it.1)?]))),
            )?),
            ("Box", [it]) => form("Box::new(@)", vec![self.way(it)?]),
            ("Rc" | "Arc" | "Cell" | "RefCell", [it]) => form("#::new(@)", vec![self.way(it)?]),
            ("Cow", [it]) => form("#::Borrowed(@)", vec![self.way(&it.clone().borrowed())?]),
            ("Range", [it]) => form("# { start: @, end: @ }", vec![self.way(it)?; 2]),
            ("RangeInclusive", [it]) => form("#::new(@, @)", vec![self.way(it)?; 2]),
            ("Ordering", []) if path.contains("cmp") => Way::Choice(
                ["#::Less", "#::Equal", "#::Greater"]
                    .map(|it| form(it, Vec::new()))
                    .into(),
            ),
            ("Duration", _) => form(
                "#::new(@, @)",
                ["u64", "u32"].map(|it| Way::Whole(it.into())).into(),
            ),
            ("SystemTime", _) => {
                let duration = self.way(&Type::standard("std::time::Duration", &[]))?;
                form("#::UNIX_EPOCH.checked_add(@).unwrap()", vec![duration])
            }
            _ => return None,
        })
    }

    fn own(&mut self, of: &Type, id: u64, (path, arguments): (&str, &[Type])) -> Option<Way> {
        let repeats = self.pending.iter().filter(|it| *it == of).count();
        if repeats > 1 || self.pending.len() == MAX_NESTING {
            return None;
        }
        let most = MAX_CONSTRUCTORS[usize::from(!self.pending.is_empty())];
        self.pending.push(of.clone());
        let library = self.library;
        let (kind, definition) = library.definition(id);
        let bindings = library.bind(&definition["generics"], arguments);
        let mut all: Vec<Way> = match kind {
            "struct" => {
                let start = format!("{path}{}", fish(arguments));
                Vec::from_iter(self.literal(library.item(&id.into()), &start, &bindings))
            }
            _ => (library.items(&definition["variants"]))
                .filter_map(|it| {
                    let name = identifier(text(&it["name"]));
                    self.literal(it, &format!("{path}{}::{name}", fish(arguments)), &bindings)
                })
                .collect(),
        };
        let mut links = None;
        if all.is_empty() && repeats == 0 {
            all = self.constructors(of, most);
            links = (self.pending.len() <= MAX_CHAINED_NESTING)
                .then(|| self.links(of))
                .flatten();
        }
        self.pending.pop();
        let first = (!all.is_empty()).then_some(Way::Choice(all))?;
        Some(match links {
            Some(links) => Way::Chain([first, links].into()),
            None => first,
        })
    }

    /// Any number of calls of the methods that take a value and give it back, as a builder's do.
    fn links(&mut self, of: &Type) -> Option<Way> {
        self.method_calls(
            of,
            |it| it.inputs[0].of == *of && it.output == *of,
            |it| (format!("{RECEIVER}.{}(", it.last), ")"),
        )
    }

    /// Any number of calls of the type's own methods that are `wanted`. `around` gives the code
    /// before and after the arguments.
    pub(crate) fn method_calls(
        &mut self,
        of: &Type,
        wanted: impl Fn(&Signature) -> bool,
        around: impl Fn(&Signature) -> (String, &'static str),
    ) -> Option<Way> {
        let is_own =
            |it: &&Signature| it.receiver() == Some(of) && it.implements.is_none() && wanted(it);
        let mut methods = Vec::from_iter(self.signatures.iter().filter(is_own));
        methods.dedup_by_key(|it| it.last.split("::").next());
        methods.sort_by_key(|it| it.inputs.len() == 1);
        let call = |it: &Signature| {
            let (open, close) = around(it);
            Some(Way::list(&open, self.inputs(&it.inputs[1..])?, close))
        };
        let all = Vec::from_iter(methods.into_iter().filter_map(call).take(MAX_METHODS));
        (!all.is_empty()).then(|| Way::Vector(Way::Choice(all).into()))
    }

    /// Of a struct or a variant whose fields are all public.
    fn literal(&mut self, item: &Json, start: &str, bindings: &Bindings) -> Option<Way> {
        let (kind, content) = tagged(&tagged(&item["inner"]).1["kind"]);
        if has_attribute(item, "non_exhaustive") || content["has_stripped_fields"] == true {
            return None;
        }
        let ids = if kind == "tuple" {
            content
        } else {
            &content["fields"]
        };
        let library = self.library;
        let of = |it: &Json| Some(library.resolve(it["inner"].get("struct_field")?, bindings));
        let types: Vec<Type> = library.items(ids).map(of).collect::<Option<_>>()?;
        let parts = self.ways(types.iter())?;
        Some(match kind {
            "tuple" => Way::list(&format!("{start}("), parts, ")"),
            _ if content.is_null() => Way::Form(start.into(), parts),
            _ => {
                let field =
                    |it: &Json| format!("{}: {HOLE}", identifier(text(&library.item(it)["name"])));
                let fields = Vec::from_iter(array(ids).iter().map(field)).join(", ");
                Way::Form(format!("{start} {{ {fields} }}"), parts)
            }
        })
    }

    /// Those of the type itself come first, and those that need another receiver last.
    fn constructors(&mut self, of: &Type, most: usize) -> Vec<Way> {
        let makes = |it: &&Signature| it.output == *of || it.output.unwrapped() == Some(of);
        let mut makers = Vec::from_iter(self.signatures.iter().filter(makes));
        makers.sort_by_key(|it| {
            let is_inherent = it.owner.as_ref() == Some(of) && it.implements.is_none();
            (it.receiver().is_some(), !is_inherent)
        });
        let mut all: Vec<Way> = Vec::new();
        for maker in makers {
            if all.len() == most || all.iter().map(Way::size).sum::<usize>() > MAX_SIZE {
                break;
            }
            let close = match maker.output.parts() {
                _ if maker.output == *of => ")",
                [_, error] if !self.is_printable(error) => ").ok().unwrap()",
                _ => ").unwrap()",
            };
            let parts = self.inputs(&maker.inputs);
            all.extend(parts.map(|it| Way::list(&format!("{}(", maker.path), it, close)));
        }
        all
    }
}
