//! The values that replace a constant or a whole body.

use lab_syntax::print;
use lab_syntax::syn::{self, Expr, GenericArgument, Lit, PathArguments, ReturnType, Type};

use super::binary;

pub(crate) const SIGNED: [&str; 6] = ["i8", "i16", "i32", "i64", "i128", "isize"];
pub(crate) const UNSIGNED: [&str; 6] = ["u8", "u16", "u32", "u64", "u128", "usize"];
pub(crate) const FLOATS: [&str; 2] = ["f32", "f64"];
const WRAPPERS: [&str; 6] = ["Box", "Cell", "RefCell", "Arc", "Rc", "Mutex"];
#[rustfmt::skip]
const COLLECTIONS: [&str; 5] = ["BinaryHeap", "BTreeSet", "HashSet", "LinkedList", "VecDeque"];
/// The most return values tried as a function's body. A wide tuple has too many combinations.
const MAX_VALUES: usize = 256;

/// The mutant of a literal. The integer 1 becomes 0, and any other grows by one.
pub(crate) fn other_constant(literal: &Lit) -> Option<String> {
    let float = |digits: &str, suffix: &str| {
        let is_one = digits.parse() == Ok(1.0_f64);
        Some(format!("{}{suffix}", if is_one { "2.0" } else { "1.0" }))
    };
    match literal {
        Lit::Bool(flag) => Some((!flag.value).to_string()),
        Lit::Float(number) => float(number.base10_digits(), number.suffix()),
        Lit::Int(number) if FLOATS.contains(&number.suffix()) => {
            float(number.base10_digits(), number.suffix())
        }
        Lit::Int(number) => {
            let other = match number.base10_parse::<u128>().ok()? {
                1 => 0,
                value => value.checked_add(1)?,
            };
            let digits = match number.to_string().get(..2) {
                Some("0x") => format!("{other:#x}"),
                Some("0o") => format!("{other:#o}"),
                Some("0b") => format!("{other:#b}"),
                _ => other.to_string(),
            };
            Some(digits + number.suffix())
        }
        _ => None,
    }
}

/// Whether the compiler could evaluate an expression by itself, judged by its look.
pub(crate) fn is_constant(expression: &Expr) -> bool {
    match expression {
        Expr::Lit(_) => true,
        Expr::Path(name) if let Some(last) = name.path.segments.last() => {
            last.ident.to_string().starts_with(char::is_uppercase)
        }
        Expr::Paren(inner) => is_constant(&inner.expr),
        Expr::Cast(cast) => is_constant(&cast.expr),
        Expr::Reference(reference) => is_constant(&reference.expr),
        Expr::Repeat(array) => is_constant(&array.expr),
        Expr::Unary(unary) => !matches!(unary.op, syn::UnOp::Deref(_)) && is_constant(&unary.expr),
        Expr::Binary(binary) => {
            binary::precedence(&print(&binary.op)) != binary::ASSIGNMENT
                && is_constant(&binary.right)
                && is_constant(&binary.left)
        }
        Expr::Array(array) => array.elems.iter().all(is_constant),
        Expr::Tuple(tuple) => tuple.elems.iter().all(is_constant),
        Expr::Call(call) => is_constant(&call.func) && call.args.iter().all(is_constant),
        Expr::Struct(syn::ExprStruct {
            rest: None, fields, ..
        }) => fields.iter().all(|field| is_constant(&field.expr)),
        _ => false,
    }
}

pub(crate) fn last_name(of: &Type) -> Option<String> {
    match of {
        Type::Path(name) => Some(print(&name.path.segments.last()?.ident)),
        _ => None,
    }
}

/// The bodies that cargo-mutants would try for a function with this return type.
pub(crate) fn bodies(output: &ReturnType) -> Vec<String> {
    match output {
        ReturnType::Default => vec!["()".into()],
        ReturnType::Type(_, returned) => values(returned),
    }
}

fn values(of: &Type) -> Vec<String> {
    match of {
        Type::Path(name) => match name.path.segments.last() {
            Some(last) => named(&print(&last.ident), &type_arguments(&last.arguments)),
            None => Vec::new(),
        },
        Type::Reference(reference) => match &*reference.elem {
            inner if last_name(inner).as_deref() == Some("str") => list(&["\"\"", "\"xyzzy\""]),
            inner @ Type::Slice(_) => values(inner),
            inner => fill(&[], &["Box::leak(Box::new(#))"], inner),
        },
        Type::Slice(slice) => {
            let empty = "Vec::leak(Vec::new())";
            fill(&[empty], &["Vec::leak(vec![#])"], &slice.elem)
        }
        Type::Array(array) => fill(&[], &[&format!("[#; {}]", print(&array.len))], &array.elem),
        Type::Tuple(tuple) => tuples(&Vec::from_iter(&tuple.elems)),
        Type::Paren(inner) => values(&inner.elem),
        Type::ImplTrait(hidden) => match hidden.bounds.iter().find_map(iterator_item) {
            Some(item) => fill(&["::std::iter::empty()"], &["::std::iter::once(#)"], item),
            None => Vec::new(),
        },
        Type::Never(_) => Vec::new(),
        _ => list(&["Default::default()"]),
    }
}

fn named(name: &str, arguments: &[&Type]) -> Vec<String> {
    let new = format!("{name}::new()");
    let call = |function: &str, argument: &str| format!("{name}::{function}({argument})");
    match (name, arguments) {
        ("bool", []) => list(&["true", "false"]),
        ("String", []) => list(&["String::new()", "\"xyzzy\".into()"]),
        ("str", []) => list(&["\"\"", "\"xyzzy\""]),
        _ if UNSIGNED.contains(&name) => list(&["0", "1"]),
        _ if SIGNED.contains(&name) => list(&["0", "1", "-1"]),
        _ if FLOATS.contains(&name) => list(&["0.0", "1.0", "-1.0"]),
        _ if name.starts_with("NonZeroU") => list(&["1.try_into().unwrap()"]),
        _ if name.starts_with("NonZero") => {
            list(&["1.try_into().unwrap()", "(-1).try_into().unwrap()"])
        }
        ("Result", []) => list(&["Ok(Default::default())"]),
        ("Result", [ok, ..]) => fill(&[], &["Ok(#)"], ok),
        ("Option", [some]) => fill(&["None"], &["Some(#)"], some),
        ("Vec", [element]) => fill(&["vec![]"], &["vec![#]"], element),
        ("Cow", [of]) => fill(&[], &["Cow::Borrowed(#)", "Cow::Owned(#.to_owned())"], of),
        ("HashMap" | "BTreeMap", [key, value]) => {
            let entries = tuples(&[key, value]).into_iter();
            let maps = entries.map(|entry| call("from_iter", &format!("[{entry}]")));
            [new].into_iter().chain(maps).collect()
        }
        (_, [inner]) if WRAPPERS.contains(&name) => fill(&[], &[&call("new", "#")], inner),
        (_, [inner]) if COLLECTIONS.contains(&name) => {
            fill(&[&new], &[&call("from_iter", "[#]")], inner)
        }
        (_, [inner]) => {
            let (collect, wrap) = (call("from_iter", "[#]"), call("new", "#"));
            fill(&[&new], &[&collect, &wrap, &call("from", "#")], inner)
        }
        _ => list(&["Default::default()"]),
    }
}

/// Lists replacement values: `fixed`, then each pattern with each value of `inner` for its `#`.
fn fill(fixed: &[&str], patterns: &[&str], inner: &Type) -> Vec<String> {
    let mut filled = list(fixed);
    for value in values(inner) {
        filled.extend(patterns.iter().map(|text| text.replacen('#', &value, 1)));
    }
    filled.truncate(MAX_VALUES);
    filled
}

fn tuples(elements: &[&Type]) -> Vec<String> {
    let mut rows: Vec<Vec<String>> = vec![Vec::new()];
    for element in elements {
        let choices = values(element);
        let longer = rows
            .iter()
            .flat_map(|row| choices.chunks(1).map(move |last| [row, last].concat()));
        rows = longer.take(MAX_VALUES).collect();
    }
    let comma = if elements.len() == 1 { "," } else { "" };
    let tuple = |row: &Vec<String>| format!("({}{comma})", row.join(", "));
    rows.iter().map(tuple).collect()
}

fn list(values: &[&str]) -> Vec<String> {
    values.iter().map(ToString::to_string).collect()
}

fn type_arguments(arguments: &PathArguments) -> Vec<&Type> {
    let PathArguments::AngleBracketed(arguments) = arguments else {
        return Vec::new();
    };
    let types = arguments.args.iter().filter_map(|argument| match argument {
        GenericArgument::Type(argument) => Some(argument),
        GenericArgument::AssocType(binding) if binding.ident == "Item" => Some(&binding.ty),
        _ => None,
    });
    types.collect()
}

fn iterator_item(bound: &syn::TypeParamBound) -> Option<&Type> {
    let syn::TypeParamBound::Trait(bound) = bound else {
        return None;
    };
    let last = bound.path.segments.last()?;
    let item = type_arguments(&last.arguments).first().copied();
    item.filter(|_| last.ident == "Iterator")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(returned: &str, expected: &[&str]) {
        assert_eq!(values(&syn::parse_str(returned).unwrap()), expected);
    }

    #[test]
    fn a_constant_keeps_its_base_and_its_suffix() {
        let other = |literal: &str| other_constant(&syn::parse_str(literal).unwrap());
        for pair in [
            "1 0",
            "0 1",
            "0x0f_u8 0x10u8",
            "0b11 0b100",
            "1.0 2.0",
            "3f32 1.0f32",
            "true false",
        ] {
            let (literal, expected) = pair.split_once(' ').unwrap();
            assert_eq!(other(literal).as_deref(), Some(expected));
        }
        assert_eq!(other("'a'"), None);
        assert_eq!(other(&u128::MAX.to_string()), None);
    }

    #[test]
    fn the_values_of_a_type_are_built_from_those_of_its_arguments() {
        check("i8", &["0", "1", "-1"]);
        check("Option<u8>", &["None", "Some(0)", "Some(1)"]);
        check("io::Result<()>", &["Ok(())"]);
        check(
            "(u8, bool)",
            &["(0, true)", "(0, false)", "(1, true)", "(1, false)"],
        );
        check("[T; 2]", &["[Default::default(); 2]"]);
        check(
            "impl Iterator<Item = ()>",
            &["::std::iter::empty()", "::std::iter::once(())"],
        );
        check("impl Display", &[]);
    }

    #[test]
    fn a_wide_tuple_has_a_bounded_number_of_values() {
        let wide = syn::parse_str(&format!("({})", "i8,".repeat(20))).unwrap();
        assert_eq!(values(&wide).len(), MAX_VALUES);
    }
}
