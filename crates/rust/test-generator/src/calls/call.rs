//! One call with all its arguments, in the driver and in a test.

use lab_search::{Shape, Value};

use crate::calls::builder::CallBuilder;
use crate::calls::literal::LiteralWriter;
use crate::calls::template::{HOLE, Template, borrow, fill};
use crate::rustdoc::names::{identifier, snake_case, with_last_names, with_whole_paths};
use crate::rustdoc::signature::{Input, Signature, unbuildable};
use crate::rustdoc::types::Type;

/// The code that collects the first items of a returned iterator, which may be endless.
const FIRST_ITEMS: &str = ".take(20).collect::<Vec<_>>()";

/// A call of a public function, with templates that build its arguments from the input of a search.
pub struct Call {
    pub name: String,
    pub shape: Shape,
    /// The start of the name of each test that makes this call.
    pub title: String,
    pub variables: Vec<Variable>,
    /// The call as source, with a placeholder for each argument that is not in `variables`.
    code: String,
    arguments: Vec<Template>,
    pub output: Type,
    /// Whether the result's declared type has `Debug`. A test cannot see through an `impl Trait`.
    is_printable: bool,
}

/// An argument that needs a name: a receiver, or what the call may change.
pub struct Variable {
    pub name: String,
    pub ty: Type,
    pub is_changed: bool,
    template: Template,
    /// The method calls that change the variable before the call under test.
    preparations: Option<Template>,
}

impl CallBuilder<'_> {
    /// Makes the call of a function, or returns the reason why an argument cannot be built.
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
        let has_own_receiver = matches!(signature.receiver(), Some(Type::Own(..)));
        for (at, input) in signature.inputs.iter().enumerate().take(count) {
            let is_receiver = at == 0 && has_own_receiver;
            if !is_receiver && !matches!(input.ty, Type::Reference(true, _)) {
                arguments.push(self.input(input).ok_or_else(|| unbuildable(&input.ty))?);
                passed.push(HOLE.to_owned());
                continue;
            }
            let mut variable = self.variable(input, is_receiver, &variables)?;
            variable.is_changed &= special.is_none();
            passed.push(match input.ty {
                Type::Reference(is_mutable, _) => {
                    format!("{}{}", borrow(is_mutable), variable.name)
                }
                _ => variable.name.clone(),
            });
            variables.push(variable);
        }
        let receiver = variables.first().filter(|_| has_own_receiver);
        let (code, output) = match (receiver, special) {
            (Some(receiver), Some((code, output))) => (format!("{}{code}", receiver.name), output),
            (Some(receiver), None) if signature.implements.is_none() => {
                let (name, rest) = (&receiver.name, passed[1..].join(", "));
                let code = format!("{name}.{}({rest})", signature.last);
                (code, signature.output.clone())
            }
            _ => (
                format!("{}({})", signature.path, passed.join(", ")),
                signature.output.clone(),
            ),
        };
        let (adapter, output) = self.adapt(output);
        let of_variables = variables.iter().flat_map(Variable::templates);
        let templates = of_variables.chain(&arguments);
        let owner = signature.owner.as_ref();
        let owner = owner.map(|owner| with_last_names(&owner.annotation()));
        let owner = owner.as_deref().unwrap_or_default().split('<').next();
        let verb = match (bare, signature.standard_trait()) {
            ("fmt", Some(name)) => name,
            _ => bare.trim_start_matches("r#"),
        };
        Ok(Call {
            name: with_last_names(&signature.path),
            title: snake_case(&format!("{} {}", owner.unwrap_or_default(), verb)),
            shape: Shape::Group(templates.map(Template::shape).collect()),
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
        let (is_changed, ty) = match &input.ty {
            Type::Reference(is_mutable, target) => match &**target {
                Type::Slice(element) => (*is_mutable, element.vector()),
                target => (*is_mutable, target.clone()),
            },
            owned => (false, owned.clone()),
        };
        let mut name = match &ty {
            Type::Own(_, path, _) if is_receiver => {
                snake_case(path.rsplit("::").next().unwrap_or_default())
            }
            _ => snake_case(&input.name),
        };
        if !name.starts_with(char::is_alphabetic)
            || name == "self"
            || identifier(&name) != name
            || others.iter().any(|other| other.name == name)
        {
            name = format!("value_{}", others.len() + 1);
        }
        Ok(Variable {
            template: self.template(&ty).ok_or_else(|| unbuildable(&ty))?,
            preparations: is_receiver.then(|| self.preparations(&name, &ty)).flatten(),
            name,
            ty,
            is_changed,
        })
    }

    /// Makes a template for any number of calls of a variable's `&mut self` methods, to fill it.
    fn preparations(&mut self, name: &str, ty: &Type) -> Option<Template> {
        let changed = Type::Reference(true, ty.clone().into());
        self.method_calls(
            ty,
            |method| method.inputs[0].ty == changed,
            |method| {
                let is_unit = method.output == Type::UNIT;
                let start = if is_unit { "" } else { "let _ = " };
                (format!("{start}{name}.{}(", method.last), ");")
            },
        )
    }

    /// Returns the code to append to a call to make its result printable, and the type it then has.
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
    /// Writes the code by which the search's program decodes arguments, calls, and prints results.
    pub fn body(&self) -> String {
        let mut code = String::new();
        for variable in &self.variables {
            let (name, ty) = (&variable.name, variable.ty.annotation());
            code += &format!("let mut {name}: {ty} = {}; ", variable.template.decoder());
            if let Some(preparations) = &variable.preparations {
                code += &(preparations.decoder() + "; ");
            }
        }
        let names = (0..self.arguments.len()).map(|at| format!("__{at}"));
        for (name, template) in names.clone().zip(&self.arguments) {
            code += &format!("let {name} = {}; ", template.decoder());
        }
        let verb = if self.is_printable { "show" } else { "pass" };
        code += &format!("__s.built(); __s.{verb}(&{}); ", fill(&self.code, names));
        for variable in self.variables.iter().filter(|variable| variable.is_changed) {
            code += &format!("__s.show(&{}); ", variable.name);
        }
        with_whole_paths(&format!("{{ {code}}}"))
    }

    /// Writes the call with this input on one line, for reports.
    pub fn example(&self, input: &Value) -> String {
        let (mut statements, call) = self.written(input);
        statements.push(call);
        with_last_names(&statements.join(" "))
    }

    /// Writes the call with this input for a test: its preparing statements, and the call itself.
    pub fn written(&self, input: &Value) -> (Vec<String>, String) {
        let (mut writer, mut values) = (LiteralWriter::default(), input.parts().iter());
        for variable in &self.variables {
            let Some(first) = values.next() else { break };
            let first = writer.part(&variable.template, first);
            let preparation = variable.preparations.as_ref().and_then(Template::elements);
            let steps = preparation.and_then(|_| values.next());
            let steps = steps.map_or(&[][..], Value::parts);
            let is_mutable = variable.is_changed || !steps.is_empty();
            let keyword = if is_mutable { "let mut" } else { "let" };
            let ty = match variable.ty {
                Type::Own(..) => String::new(),
                _ => format!(": {}", variable.ty.annotation()),
            };
            let declaration = format!("{keyword} {}{ty} = {first};", variable.name);
            writer.statements.push(declaration);
            for (template, step) in preparation.into_iter().cycle().zip(steps) {
                let statement = writer.part(template, step);
                writer.statements.push(statement);
            }
        }
        let arguments = self.arguments.iter().zip(values);
        let arguments = arguments.map(|(template, value)| writer.argument(template, value));
        let call = fill(&self.code, arguments);
        (writer.statements, call)
    }
}

impl Variable {
    fn templates(&self) -> impl Iterator<Item = &Template> {
        [&self.template].into_iter().chain(&self.preparations)
    }
}

/// Writes the driver, a program that makes any of these calls on request. Body `n` stands on line
/// `n + 2`, so that an error can be traced to it. The driver stops a call that enters a function
/// whose number is `excluded`.
pub fn driver(bodies: &[Option<String>], excluded: &[u32]) -> String {
    let (mut names, mut functions) = (String::new(), String::new());
    for (at, body) in bodies.iter().enumerate() {
        let body = body.as_deref().unwrap_or("{}");
        names += &format!("__call_{at}, ");
        functions += &format!("fn __call_{at}(__s: &mut __lab::Supply) {body}\n");
    }
    format!("fn main() {{ __lab::serve(&[{names}], &{excluded:?}) }}\n{functions}")
}
