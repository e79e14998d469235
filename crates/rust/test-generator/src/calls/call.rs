//! One call with all its arguments, in the driver and in a test.

use lab_search::{Shape, Value};

use crate::calls::literal::Writer;
use crate::calls::names::{identifier, snake_case, with_last_names, with_whole_paths};
use crate::calls::signature::{Input, unbuildable};
use crate::calls::types::Type;
use crate::calls::way::{HOLE, Way, borrow, encode, fill};
use crate::calls::{CallBuilder, Signature};

/// An iterator may be endless, so only its first items are taken.
const FIRST_ITEMS: &str = ".take(20).collect::<Vec<_>>()";

/// A function, and how its arguments are built from an input.
pub struct Call {
    /// The function, with its type, as users would call it.
    pub name: String,
    /// That of its inputs.
    pub shape: Shape,
    /// The start of the names of its tests.
    pub(crate) title: String,
    pub(crate) variables: Vec<Variable>,
    /// Code with a hole for each other argument.
    code: String,
    arguments: Vec<Way>,
    pub(crate) output: Type,
    /// The driver can see through an `impl Trait`, and a test cannot.
    is_printable: bool,
}

/// An argument that needs a name: a receiver, or what the call may change.
pub(crate) struct Variable {
    pub name: String,
    pub of: Type,
    pub is_changed: bool,
    way: Way,
    /// Statements that change it first.
    preparations: Option<Way>,
}

impl CallBuilder<'_> {
    /// Fails with the reason why an argument cannot be built.
    pub fn call(&mut self, signature: &Signature) -> Result<Call, String> {
        let bare = signature.last.split("::").next().unwrap_or_default();
        let special = match (signature.standard_trait(), bare) {
            (Some("Display"), "fmt") => Some((".to_string()", Type::standard("String", &[]))),
            (Some("Debug"), "fmt") => Some(("", Type::Unknown(String::new()))),
            (Some("Iterator"), "next") => Some(("", Type::Iterator)),
            _ => None,
        };
        let (mut variables, mut arguments, mut passed) = (Vec::new(), Vec::new(), Vec::new());
        let count = special.as_ref().map_or(usize::MAX, |_| 1);
        for (at, input) in signature.inputs.iter().enumerate().take(count) {
            let is_receiver = at == 0 && matches!(signature.receiver(), Some(Type::Own(..)));
            if !is_receiver && !matches!(input.of, Type::Reference(true, _)) {
                arguments.push(self.input(input).ok_or_else(|| unbuildable(&input.of))?);
                passed.push(HOLE.to_owned());
                continue;
            }
            let mut variable = self.variable(input, is_receiver, &variables)?;
            variable.is_changed &= special.is_none();
            passed.push(match input.of {
                Type::Reference(is_mutable, _) => {
                    format!("{}{}", borrow(is_mutable), variable.name)
                }
                _ => variable.name.clone(),
            });
            variables.push(variable);
        }
        let receiver = variables
            .first()
            .filter(|_| matches!(signature.receiver(), Some(Type::Own(..))));
        let (code, output) = match (receiver, special) {
            (Some(it), Some((code, output))) => (format!("{}{code}", it.name), output),
            (Some(it), None) if signature.implements.is_none() => {
                let code = format!("{}.{}({})", it.name, signature.last, passed[1..].join(", "));
                (code, signature.output.clone())
            }
            _ => (
                format!("{}({})", signature.path, passed.join(", ")),
                signature.output.clone(),
            ),
        };
        let (adapter, output) = self.adapt(output);
        let ways = variables.iter().flat_map(Variable::ways).chain(&arguments);
        let owner = signature
            .owner
            .as_ref()
            .map(|it| with_last_names(&it.annotation()));
        let owner = owner.as_deref().unwrap_or_default().split('<').next();
        let verb = match (bare, signature.standard_trait()) {
            ("fmt", Some(name)) => name,
            _ => bare.trim_start_matches("r#"),
        };
        Ok(Call {
            name: with_last_names(&signature.path),
            title: snake_case(&format!("{} {}", owner.unwrap_or_default(), verb)),
            shape: Shape::Group(ways.map(Way::shape).collect()),
            code: code + adapter,
            is_printable: self.is_printable(&output),
            variables,
            arguments,
            output,
        })
    }

    fn variable(
        &mut self,
        input: &Input,
        is_receiver: bool,
        others: &[Variable],
    ) -> Result<Variable, String> {
        let (is_changed, of) = match &input.of {
            Type::Reference(is_mutable, it) => match &**it {
                Type::Slice(it) => (*is_mutable, it.vector()),
                it => (*is_mutable, it.clone()),
            },
            it => (false, it.clone()),
        };
        let mut name = match &of {
            Type::Own(_, path, _) if is_receiver => {
                snake_case(path.rsplit("::").next().unwrap_or_default())
            }
            _ => snake_case(&input.name),
        };
        if !name.starts_with(char::is_alphabetic)
            || name == "self"
            || identifier(&name) != name
            || others.iter().any(|it| it.name == name)
        {
            name = format!("value_{}", others.len() + 1);
        }
        Ok(Variable {
            way: self.way(&of).ok_or_else(|| unbuildable(&of))?,
            preparations: is_receiver.then(|| self.preparations(&name, &of)).flatten(),
            name,
            of,
            is_changed,
        })
    }

    /// Any number of calls of its `&mut self` methods, since a new value is often an empty one.
    fn preparations(&mut self, name: &str, of: &Type) -> Option<Way> {
        let changed = Type::Reference(true, of.clone().into());
        self.method_calls(
            of,
            |it| it.inputs[0].of == changed,
            |it| {
                let start = if it.output == Type::UNIT {
                    ""
                } else {
                    "let _ = "
                };
                (format!("{start}{name}.{}(", it.last), ");")
            },
        )
    }

    /// What turns a result into one that can be printed, and the type of that.
    fn adapt(&self, output: Type) -> (&'static str, Type) {
        let implements =
            |name| matches!(&output, Type::Own(id, ..) if self.library.implements(*id, name));
        match output.as_standard() {
            _ if output == Type::Iterator || implements("Iterator") => {
                (FIRST_ITEMS, Type::Iterator.vector())
            }
            _ if self.is_printable(&output) => ("", output),
            _ if output == Type::Displayed || implements("Display") => {
                (".to_string()", Type::standard("String", &[]))
            }
            Some(("Option", _)) => (".is_some()", Type::primitive("bool")),
            Some(("Result", _)) => (".is_ok()", Type::primitive("bool")),
            _ => ("", output),
        }
    }
}

impl Call {
    /// The body of its function in the driver.
    pub fn body(&self) -> String {
        let mut code = String::new();
        for it in &self.variables {
            let (name, of) = (&it.name, it.of.annotation());
            code += &format!("let mut {name}: {of} = {}; ", it.way.decoder());
            code.extend((it.preparations.iter()).map(|it| it.decoder() + "; "));
        }
        let names = (0..self.arguments.len()).map(|at| format!("__{at}"));
        for (name, way) in names.clone().zip(&self.arguments) {
            code += &format!("let {name} = {}; ", way.decoder());
        }
        let verb = if self.is_printable { "show" } else { "pass" };
        code += &format!("__s.built(); __s.{verb}(&{}); ", fill(&self.code, names));
        let changed = self.variables.iter().filter(|it| it.is_changed);
        code.extend(changed.map(|it| format!("__s.show(&{}); ", it.name)));
        with_whole_paths(&format!("{{ {code}}}"))
    }

    /// Appends the words from which the driver builds the arguments.
    pub fn encode(&self, input: &Value, words: &mut Vec<u64>) {
        encode(&self.shape, input, words);
    }

    /// The call with this input, on one line.
    pub fn example(&self, input: &Value) -> String {
        let (mut statements, call) = self.written(input);
        statements.push(call);
        with_last_names(&statements.join(" "))
    }

    /// The statements that come first, and the expression.
    pub(crate) fn written(&self, input: &Value) -> (Vec<String>, String) {
        let (mut writer, mut values) = (Writer::default(), input.parts().iter());
        for it in &self.variables {
            let Some(first) = values.next() else { break };
            let first = writer.part(&it.way, first);
            let steps = (it.preparations.as_ref()).and_then(|it| it.elements().zip(values.next()));
            let is_prepared = steps.is_some_and(|it| !it.1.parts().is_empty());
            let keyword = if it.is_changed || is_prepared {
                "let mut"
            } else {
                "let"
            };
            let of = match it.of {
                Type::Own(..) => String::new(),
                _ => format!(": {}", it.of.annotation()),
            };
            (writer.statements).push(format!("{keyword} {}{of} = {first};", it.name));
            for (way, step) in steps
                .iter()
                .flat_map(|it| it.1.parts().iter().map(|step| (it.0, step)))
            {
                let statement = writer.part(way, step);
                writer.statements.push(statement);
            }
        }
        let arguments = self.arguments.iter().zip(values);
        let call = fill(
            &self.code,
            arguments.map(|(way, it)| writer.argument(way, it)),
        );
        (writer.statements, call)
    }
}

impl Variable {
    fn ways(&self) -> impl Iterator<Item = &Way> {
        [&self.way].into_iter().chain(&self.preparations)
    }
}

/// A program with each body on the line of its position, from the second line on. It serves those
/// that are there, and refuses to enter the functions with the `excluded` numbers.
pub fn driver(bodies: &[Option<String>], excluded: &[u32]) -> String {
    let function = |(at, body): (usize, &Option<String>)| {
        let body = body.as_deref().unwrap_or("{}");
        format!("fn __call_{at}(__s: &mut __lab::Supply) {body}\n")
    };
    let names: String = (0..bodies.len())
        .map(|at| format!("__call_{at}, "))
        .collect();
    let functions: String = bodies.iter().enumerate().map(function).collect();
    format!("fn main() {{ __lab::serve(&[{names}], &{excluded:?}) }}\n{functions}")
}
