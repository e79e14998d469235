//! Finds out how code outside the library can build a value of a type.

use serde_json::Value as Json;

use crate::calls::template::{HOLE, RECEIVER, Template};
use crate::rustdoc::library::{Bindings, Library, array, has_attribute, tagged, text};
use crate::rustdoc::names::{identifier, marked};
use crate::rustdoc::signature::{Input, Signature};
use crate::rustdoc::types::{Type, turbofish};

const MAX_NESTING: usize = 4;
/// How many constructors are used for an argument's type, and for a type nested in that.
const MAX_CONSTRUCTORS: [usize; 2] = [6, 2];
/// No further constructor is tried for an argument once its expression trees have this many nodes.
const MAX_SIZE: usize = 200;
const MAX_METHODS: usize = 12;
/// How deep a value may be nested and still get a chain of builder methods.
const MAX_CHAINED_NESTING: usize = 2;
const MAX_ARRAY_LENGTH: usize = 256;

/// Works out how to build a call's arguments, from literals, variants and the library's
/// constructors.
pub struct CallBuilder<'a> {
    pub library: &'a Library,
    /// The library's functions whose calls compile, and so may be used to build an argument.
    pub signatures: &'a [Signature],
    /// The library's types that are being built, the outermost first.
    pending: Vec<Type>,
}

impl<'a> CallBuilder<'a> {
    pub fn new(library: &'a Library, signatures: &'a [Signature]) -> Self {
        Self {
            library,
            signatures,
            pending: Vec::new(),
        }
    }

    pub fn template(&mut self, ty: &Type) -> Option<Template> {
        match ty {
            Type::Primitive(name) => Template::primitive(name),
            Type::Reference(is_mutable, target) => match &**target {
                Type::Slice(element) => {
                    Some(Template::Slice(*is_mutable, self.template(element)?.into()))
                }
                target if target.is_primitive("str") && !is_mutable => Some(Template::Text),
                target => Some(Template::Borrow(*is_mutable, self.template(target)?.into())),
            },
            Type::Array(element, length @ ..=MAX_ARRAY_LENGTH) => {
                let elements = vec![self.template(element)?; *length];
                Some(Template::list("[", elements, "]"))
            }
            Type::Tuple(all) => {
                let close = if all.len() == 1 { ",)" } else { ")" };
                Some(Template::list("(", self.templates(all.iter())?, close))
            }
            Type::Standard(path, _) => self.standard(ty, &marked(path)),
            Type::Own(id, path, arguments) => self.own(ty, *id, (&marked(path), arguments)),
            _ => None,
        }
    }

    /// Works out the expression for an argument. For an `impl Trait`, it states the value's type.
    pub fn input(&mut self, input: &Input) -> Option<Template> {
        Some(match self.template(&input.ty)? {
            template @ (Template::Text | Template::Character) => template,
            template if input.is_inferred => {
                let (name, ty) = (marked("std::convert::identity"), input.ty.annotation());
                Template::list(&format!("{name}::<{ty}>("), vec![template], ")")
            }
            template => template,
        })
    }

    pub fn inputs(&mut self, all: &[Input]) -> Option<Vec<Template>> {
        all.iter().map(|input| self.input(input)).collect()
    }

    pub fn is_printable(&self, ty: &Type) -> bool {
        !matches!(ty, Type::Own(id, ..) if !self.library.implements(*id, "Debug"))
            && *ty != Type::Displayed
            && !matches!(ty, Type::Unknown(name) if name.ends_with(" Trait"))
            && ty.parts().iter().all(|part| self.is_printable(part))
    }

    fn templates<'b>(&mut self, all: impl Iterator<Item = &'b Type>) -> Option<Vec<Template>> {
        all.map(|part| self.template(part)).collect()
    }

    /// Works out the expression that builds a value of the standard library's type at `path`.
    fn standard(&mut self, ty: &Type, path: &str) -> Option<Template> {
        let plain = |code: &str| Template::code(&code.replace('#', path), []);
        // Each `@` in the code is a value of the type `part`.
        let mut with = |code: &str, part: &Type| {
            let parts = vec![self.template(part)?; code.matches('@').count()];
            Some(Template::code(&code.replace('#', path), parts))
        };
        let either = |one: Option<Template>, other| {
            let all = Vec::from_iter(one.into_iter().chain(other));
            (!all.is_empty()).then_some(Template::Choice(all))
        };
        match ty.as_standard()? {
            ("String", _) => Some(Template::code("String::from(@)", [Template::Text])),
            ("Vec", [inner]) => Some(match self.template(inner) {
                Some(element) => Template::Vector(element.into()),
                None => plain("Vec::new()"),
            }),
            ("IntoIter", [inner]) if path.contains("vec") => with("@.into_iter()", &inner.vector()),
            ("Option", [inner]) => either(Some(plain("None")), with("Some(@)", inner)),
            ("Result", [ok, error]) => either(with("Ok(@)", ok), with("Err(@)", error)),
            ("Box", [inner]) => with("Box::new(@)", inner),
            ("Rc" | "Arc" | "Cell" | "RefCell", [inner]) => with("#::new(@)", inner),
            ("Cow", [inner]) => with("#::Borrowed(@)", &inner.clone().borrowed()),
            ("Range", [inner]) => with("# { start: @, end: @ }", inner),
            ("RangeInclusive", [inner]) => with("#::new(@, @)", inner),
            ("Ordering", []) if path.contains("cmp") => {
                let variants = ["#::Less", "#::Equal", "#::Greater"];
                Some(Template::Choice(variants.map(plain).into()))
            }
            ("Duration", _) => {
                let parts = ["u64", "u32"].map(|name| Template::Integer(name.into()));
                Some(Template::code(&format!("{path}::new(@, @)"), parts))
            }
            ("SystemTime", _) => {
                let duration = Type::standard("std::time::Duration", &[]);
                with("#::UNIX_EPOCH.checked_add(@).unwrap()", &duration)
            }
            _ => None,
        }
    }

    fn own(&mut self, ty: &Type, id: u64, (path, arguments): (&str, &[Type])) -> Option<Template> {
        let repeats = self.pending.iter().filter(|outer| *outer == ty).count();
        if repeats > 1 || self.pending.len() == MAX_NESTING {
            return None;
        }
        let limit = MAX_CONSTRUCTORS[usize::from(!self.pending.is_empty())];
        self.pending.push(ty.clone());
        let library = self.library;
        let (kind, definition) = library.definition(id);
        let bindings = library.bind(&definition["generics"], arguments);
        let (start, mut all) = (format!("{path}{}", turbofish(arguments)), Vec::new());
        if kind == "struct" {
            all.extend(self.literal(library.item(&id.into()), &start, &bindings));
        }
        for variant in library.items(&definition["variants"]) {
            let name = identifier(text(&variant["name"]));
            all.extend(self.literal(variant, &format!("{start}::{name}"), &bindings));
        }
        let mut links = None;
        if all.is_empty() && repeats == 0 {
            all = self.constructors(ty, limit);
            if self.pending.len() <= MAX_CHAINED_NESTING {
                links = self.builder_calls(ty);
            }
        }
        self.pending.pop();
        let first = (!all.is_empty()).then_some(Template::Choice(all))?;
        Some(match links {
            Some(links) => Template::Chain([first, links].into()),
            None => first,
        })
    }

    /// Makes a template for any number of calls of the methods that take `self` and return `Self`.
    fn builder_calls(&mut self, ty: &Type) -> Option<Template> {
        self.method_calls(
            ty,
            |method| method.inputs[0].ty == *ty && method.output == *ty,
            |method| (format!("{RECEIVER}.{}(", method.last), ")"),
        )
    }

    /// Makes a template for any number of calls of a type's inherent methods that are `wanted`.
    /// `around` gives the code before and after a method's arguments.
    pub fn method_calls(
        &mut self,
        ty: &Type,
        wanted: impl Fn(&Signature) -> bool,
        around: impl Fn(&Signature) -> (String, &'static str),
    ) -> Option<Template> {
        let is_own = |method: &&Signature| {
            method.receiver() == Some(ty) && method.implements.is_none() && wanted(method)
        };
        let mut methods = Vec::from_iter(self.signatures.iter().filter(is_own));
        methods.dedup_by_key(|method| method.last.split("::").next());
        methods.sort_by_key(|method| method.inputs.len() == 1);
        let call = |method: &Signature| {
            let (open, close) = around(method);
            let arguments = self.inputs(&method.inputs[1..])?;
            Some(Template::list(&open, arguments, close))
        };
        let all = Vec::from_iter(methods.into_iter().filter_map(call).take(MAX_METHODS));
        (!all.is_empty()).then(|| Template::Vector(Template::Choice(all).into()))
    }

    /// Makes a template for the literal of a struct or a variant, if all its fields are public.
    fn literal(&mut self, item: &Json, start: &str, bindings: &Bindings) -> Option<Template> {
        let (kind, content) = tagged(&tagged(&item["inner"]).1["kind"]);
        if has_attribute(item, "non_exhaustive") || content["has_stripped_fields"] == true {
            return None;
        }
        let ids = match kind {
            "tuple" => content,
            _ => &content["fields"],
        };
        let library = self.library;
        let ty =
            |field: &Json| Some(library.resolve(field["inner"].get("struct_field")?, bindings));
        let types: Vec<Type> = library.items(ids).map(ty).collect::<Option<_>>()?;
        let parts = self.templates(types.iter())?;
        Some(match kind {
            "tuple" => Template::list(&format!("{start}("), parts, ")"),
            _ if content.is_null() => Template::Code(start.into(), parts),
            _ => {
                let field =
                    |id: &Json| format!("{}: {HOLE}", identifier(text(&library.item(id)["name"])));
                let fields = Vec::from_iter(array(ids).iter().map(field)).join(", ");
                Template::Code(format!("{start} {{ {fields} }}"), parts)
            }
        })
    }

    /// Works out expressions that build the type by up to `limit` functions, its own methods first.
    fn constructors(&mut self, ty: &Type, limit: usize) -> Vec<Template> {
        let makes =
            |maker: &&Signature| maker.output == *ty || maker.output.unwrapped() == Some(ty);
        let mut makers = Vec::from_iter(self.signatures.iter().filter(makes));
        makers.sort_by_key(|maker| {
            let is_inherent = maker.owner.as_ref() == Some(ty) && maker.implements.is_none();
            (maker.receiver().is_some(), !is_inherent)
        });
        let mut all: Vec<Template> = Vec::new();
        for maker in makers {
            if all.len() == limit || all.iter().map(Template::size).sum::<usize>() > MAX_SIZE {
                break;
            }
            let close = match maker.output.parts() {
                _ if maker.output == *ty => ")",
                [_, error] if !self.is_printable(error) => ").ok().unwrap()",
                _ => ").unwrap()",
            };
            if let Some(arguments) = self.inputs(&maker.inputs) {
                all.push(Template::list(
                    &format!("{}(", maker.path),
                    arguments,
                    close,
                ));
            }
        }
        all
    }
}
