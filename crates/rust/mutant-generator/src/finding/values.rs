//! The values that replace a constant or a whole body.

use lab_syntax::print;
use lab_syntax::syn::{self, Expr, GenericArgument, Lit, PathArguments, ReturnType, Type};

use crate::binary;

pub(crate) const SIGNED: [&str; 6] = ["i8", "i16", "i32", "i64", "i128", "isize"];
pub(crate) const UNSIGNED: [&str; 6] = ["u8", "u16", "u32", "u64", "u128", "usize"];
pub(crate) const FLOATS: [&str; 2] = ["f32", "f64"];
const WRAPPERS: [&str; 6] = ["Box", "Cell", "RefCell", "Arc", "Rc", "Mutex"];
const COLLECTIONS: [&str; 5] = [
    "BinaryHeap",
    "BTreeSet",
    "HashSet",
    "LinkedList",
    "VecDeque",
];
/// Wide tuples would multiply without end.
const MAX_VALUES: usize = 256;

/// As in the paper's example: 1 becomes 0, and any other integer grows by one.
pub(crate) fn other_constant(literal: &Lit) -> Option<String> {
    let float = |digits: &str, suffix: &str| {
        let is_one = digits.parse() == Ok(1.0_f64);
        Some(format!("{}{suffix}", if is_one { "2.0" } else { "1.0" }))
    };
    match literal {
        Lit::Bool(it) => Some((!it.value).to_string()),
        Lit::Float(it) => float(it.base10_digits(), it.suffix()),
        Lit::Int(it) if FLOATS.contains(&it.suffix()) => float(it.base10_digits(), it.suffix()),
        Lit::Int(it) => {
            let other = match it.base10_parse::<u128>().ok()? {
                1 => 0,
                value => value.checked_add(1)?,
            };
            let digits = match it.to_string().get(..2) {
                Some("0x") => format!("{other:#x}"),
                Some("0o") => format!("{other:#o}"),
                Some("0b") => format!("{other:#b}"),
                _ => other.to_string(),
            };
            Some(digits + it.suffix())
        }
        _ => None,
    }
}

/// Whether the compiler could work this out by itself, judged by its look.
pub(crate) fn is_constant(expression: &Expr) -> bool {
    match expression {
        Expr::Lit(_) => true,
        Expr::Path(it) => (it.path.segments.last())
            .is_some_and(|it| it.ident.to_string().starts_with(char::is_uppercase)),
        Expr::Paren(it) => is_constant(&it.expr),
        Expr::Cast(it) => is_constant(&it.expr),
        Expr::Reference(it) => is_constant(&it.expr),
        Expr::Repeat(it) => is_constant(&it.expr),
        Expr::Unary(it) => !matches!(it.op, syn::UnOp::Deref(_)) && is_constant(&it.expr),
        Expr::Binary(it) => {
            binary::precedence(&print(&it.op)) != binary::ASSIGNMENT
                && is_constant(&it.right)
                && is_constant(&it.left)
        }
        Expr::Array(it) => it.elems.iter().all(is_constant),
        Expr::Tuple(it) => it.elems.iter().all(is_constant),
        Expr::Call(it) => is_constant(&it.func) && it.args.iter().all(is_constant),
        Expr::Struct(it) => it.rest.is_none() && it.fields.iter().all(|it| is_constant(&it.expr)),
        _ => false,
    }
}

pub(crate) fn last_name(of: &Type) -> Option<String> {
    match of {
        Type::Path(it) => Some(print(&it.path.segments.last()?.ident)),
        _ => None,
    }
}

/// The bodies that cargo-mutants would try.
pub(crate) fn bodies(output: &ReturnType) -> Vec<String> {
    match output {
        ReturnType::Default => vec!["()".into()],
        ReturnType::Type(_, returned) => values(returned),
    }
}

fn values(of: &Type) -> Vec<String> {
    match of {
        Type::Path(it) => match it.path.segments.last() {
            Some(last) => named(&print(&last.ident), &type_arguments(&last.arguments)),
            None => Vec::new(),
        },
        Type::Reference(it) => match &*it.elem {
            inner if last_name(inner).as_deref() == Some("str") => list(&["\"\"", "\"xyzzy\""]),
            inner @ Type::Slice(_) => values(inner),
            inner => fill(&[], &["Box::leak(Box::new(#))"], inner),
        },
        Type::Slice(it) => fill(
            &["Vec::leak(Vec::new())"],
            &["Vec::leak(vec![#])"],
            &it.elem,
        ),
        Type::Array(it) => fill(&[], &[&format!("[#; {}]", print(&it.len))], &it.elem),
        Type::Tuple(it) => tuples(&it.elems.iter().collect::<Vec<_>>()),
        Type::Paren(it) => values(&it.elem),
        Type::ImplTrait(it) => it
            .bounds
            .iter()
            .find_map(iterator_item)
            .map_or(vec![], |item| {
                fill(&["::std::iter::empty()"], &["::std::iter::once(#)"], item)
            }),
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
        ("Cow", [inner]) => fill(
            &[],
            &["Cow::Borrowed(#)", "Cow::Owned(#.to_owned())"],
            inner,
        ),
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

/// The fixed values, then each pattern with each value of the inner type in place of `#`.
fn fill(fixed: &[&str], patterns: &[&str], inner: &Type) -> Vec<String> {
    let filled = values(inner)
        .into_iter()
        .flat_map(|value| (patterns.iter()).map(move |pattern| pattern.replacen('#', &value, 1)));
    list(fixed)
        .into_iter()
        .chain(filled)
        .take(MAX_VALUES)
        .collect()
}

fn tuples(elements: &[&Type]) -> Vec<String> {
    let mut rows = vec![Vec::new()];
    for choices in elements.iter().map(|it| values(it)) {
        let extend = |row: &Vec<String>| -> Vec<Vec<String>> {
            (choices
                .iter()
                .map(|it| [&row[..], std::slice::from_ref(it)].concat()))
            .collect()
        };
        rows = rows.iter().flat_map(extend).take(MAX_VALUES).collect();
    }
    let comma = if elements.len() == 1 { "," } else { "" };
    (rows
        .iter()
        .map(|row| format!("({}{comma})", row.join(", "))))
    .collect()
}

fn list(values: &[&str]) -> Vec<String> {
    values.iter().map(|&it| it.into()).collect()
}

fn type_arguments(arguments: &PathArguments) -> Vec<&Type> {
    let PathArguments::AngleBracketed(arguments) = arguments else {
        return Vec::new();
    };
    let types = arguments.args.iter().filter_map(|argument| match argument {
        GenericArgument::Type(it) => Some(it),
        GenericArgument::AssocType(it) if it.ident == "Item" => Some(&it.ty),
        _ => None,
    });
    types.collect()
}

fn iterator_item(bound: &syn::TypeParamBound) -> Option<&Type> {
    let syn::TypeParamBound::Trait(bound) = bound else {
        return None;
    };
    let last = bound
        .path
        .segments
        .last()
        .filter(|it| it.ident == "Iterator")?;
    type_arguments(&last.arguments).first().copied()
}
