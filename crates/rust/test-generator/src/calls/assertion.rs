//! Asserts that a value is as it was observed. Its `Debug` text is all that is known of it.

use crate::calls::types::Type;

/// Texts of floats that are no literal, or that equal another.
const ODD_FLOATS: [&str; 3] = ["NaN", "inf", "-0.0"];

/// It compares with a literal where one can be written, and else with the text.
pub(crate) fn assertion(expression: &str, of: &Type, text: &str) -> String {
    let is_odd = has_float(of) && ODD_FLOATS.iter().any(|it| text.contains(it));
    let inner = (text.strip_prefix("Ok(").or(text.strip_prefix("Some(")))
        .and_then(|it| it.strip_suffix(')'));
    match (of.unwrapped().zip(inner), text) {
        _ if *of == Type::UNIT => format!("{expression};"),
        (_, "true") if of.is_primitive("bool") => format!("assert!({expression});"),
        (_, "false") if of.is_primitive("bool") => format!("assert!(!{expression});"),
        (_, "[]") if is_list(of) => format!("assert!({expression}.is_empty());"),
        (_, "None") if of.unwrapped().is_some() => format!("assert!({expression}.is_none());"),
        _ if is_comparable(of) && !is_odd => format!("assert_eq!({expression}, {text});"),
        (Some((of, text)), _) if is_comparable(of) => {
            assertion(&format!("{expression}.unwrap()"), of, text)
        }
        _ => format!(
            "assert_eq!(format!(\"{{:?}}\", {expression}), {});",
            quoted(text)
        ),
    }
}

/// A literal for any text.
pub(crate) fn quoted(text: &str) -> String {
    let is_plain = text.chars().all(|it| it == ' ' || it.is_ascii_graphic());
    match is_plain && text.contains(['"', '\\']) && !text.contains("\"#") {
        true => format!("r#\"{text}\"#"),
        false => format!("{text:?}"),
    }
}

/// Whether it can be compared with its text, read as an expression.
fn is_comparable(of: &Type) -> bool {
    let is_string = |it: &Type| matches!(it.as_standard(), Some(("String", _)));
    let element = match of {
        Type::Reference(false, it) if is_list(of) => it.parts().first(),
        _ if is_list(of) && !matches!(of, Type::Reference(..)) => of.parts().first(),
        _ => None,
    };
    is_literal(of) || is_string(of) || element.is_some_and(|it| is_literal(it) || is_string(it))
}

/// Whether its text is an expression of that very type.
fn is_literal(of: &Type) -> bool {
    let has_literals = || of.parts().iter().all(is_literal);
    match of {
        Type::Primitive(name) => name != "str",
        Type::Reference(false, it) => it.is_primitive("str"),
        Type::Tuple(_) | Type::Array(..) => has_literals(),
        _ => matches!(of.as_standard(), Some(("Option", _) | ("Result", [_, _]))) && has_literals(),
    }
}

fn is_list(of: &Type) -> bool {
    match of {
        Type::Reference(_, it) => matches!(**it, Type::Slice(_)),
        _ => matches!(of.as_standard(), Some(("Vec", _))),
    }
}

fn has_float(of: &Type) -> bool {
    of.is_primitive("f32") || of.is_primitive("f64") || of.parts().iter().any(has_float)
}
