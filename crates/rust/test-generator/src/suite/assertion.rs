//! Asserts that a value is as it was observed. Its `Debug` text is all that is known of it.

use crate::rustdoc::types::Type;

/// The `Debug` texts of floats that are no literal, or that compare equal to another float.
const ODD_FLOATS: [&str; 3] = ["NaN", "inf", "-0.0"];

/// Writes an assertion that `expression` has the value whose `Debug` text was observed. It compares
/// with a literal where one can be written, and else with the text.
pub fn assertion(expression: &str, ty: &Type, text: &str) -> String {
    let is_odd = has_float(ty) && ODD_FLOATS.iter().any(|odd| text.contains(odd));
    let inner = text.strip_prefix("Ok(").or(text.strip_prefix("Some("));
    let inner = inner.and_then(|rest| rest.strip_suffix(')'));
    match (ty.unwrapped().zip(inner), text) {
        _ if *ty == Type::UNIT => format!("{expression};"),
        (_, "true") if ty.is_primitive("bool") => format!("assert!({expression});"),
        (_, "false") if ty.is_primitive("bool") => format!("assert!(!{expression});"),
        (_, "[]") if is_list(ty) => format!("assert!({expression}.is_empty());"),
        (_, "None") if ty.unwrapped().is_some() => format!("assert!({expression}.is_none());"),
        _ if is_comparable(ty) && !is_odd => format!("assert_eq!({expression}, {text});"),
        (Some((ty, text)), _) if is_comparable(ty) => {
            assertion(&format!("{expression}.unwrap()"), ty, text)
        }
        _ => format!(
            "assert_eq!(format!(\"{{:?}}\", {expression}), {});",
            quoted(text)
        ),
    }
}

/// Writes a string literal, a raw one where that saves escapes.
pub fn quoted(text: &str) -> String {
    let is_plain = text.chars().all(|c| c == ' ' || c.is_ascii_graphic());
    if is_plain && text.contains(['"', '\\']) && !text.contains("\"#") {
        format!("r#\"{text}\"#")
    } else {
        format!("{text:?}")
    }
}

/// Whether `assert_eq!` can compare a value of this type with its `Debug` text, read as code.
fn is_comparable(ty: &Type) -> bool {
    let is_plain = |ty: &Type| is_literal(ty) || matches!(ty.as_standard(), Some(("String", _)));
    let element = match ty {
        Type::Reference(false, target) if is_list(ty) => target.parts().first(),
        _ if is_list(ty) && !matches!(ty, Type::Reference(..)) => ty.parts().first(),
        _ => None,
    };
    is_plain(ty) || element.is_some_and(is_plain)
}

/// Whether the `Debug` text of a value of this type is an expression of the same type.
fn is_literal(ty: &Type) -> bool {
    let has_literals = || ty.parts().iter().all(is_literal);
    match ty {
        Type::Primitive(name) => name != "str",
        Type::Reference(false, target) => target.is_primitive("str"),
        Type::Tuple(_) | Type::Array(..) => has_literals(),
        _ => matches!(ty.as_standard(), Some(("Option", _) | ("Result", [_, _]))) && has_literals(),
    }
}

fn is_list(ty: &Type) -> bool {
    match ty {
        Type::Reference(_, target) => matches!(**target, Type::Slice(_)),
        _ => matches!(ty.as_standard(), Some(("Vec", _))),
    }
}

fn has_float(ty: &Type) -> bool {
    ty.is_primitive("f32") || ty.is_primitive("f64") || ty.parts().iter().any(has_float)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(ty: &Type, text: &str, expected: &str) {
        assert_eq!(assertion("x", ty, text), expected);
    }

    #[test]
    fn a_value_is_compared_with_a_literal_where_one_exists() {
        let byte = Type::primitive("u8");
        check(&Type::UNIT, "()", "x;");
        check(&Type::primitive("bool"), "false", "assert!(!x);");
        check(&byte.vector(), "[]", "assert!(x.is_empty());");
        check(&byte.vector(), "[1, 2]", "assert_eq!(x, [1, 2]);");
        let option = Type::standard("std::option::Option", &[&byte.vector()]);
        check(&option, "None", "assert!(x.is_none());");
        check(&option, "Some([1])", "assert_eq!(x.unwrap(), [1]);");
    }

    #[test]
    fn nan_is_compared_by_its_text() {
        check(
            &Type::primitive("f64"),
            "NaN",
            r#"assert_eq!(format!("{:?}", x), "NaN");"#,
        );
    }
}
