//! Writes an argument as a person would, with literals.

use lab_search::Value;

use crate::calls::template::{RECEIVER, Template, borrow, fill, integer_range};

const GROUPED_DIGITS: usize = 6;

/// Writes the arguments of a call in a test, and collects the statements that must precede it.
#[derive(Default)]
pub struct LiteralWriter {
    pub statements: Vec<String>,
}

impl LiteralWriter {
    /// Writes a value as a function's argument, where, unlike in a `let`, a temporary may be
    /// borrowed.
    pub fn argument(&mut self, template: &Template, value: &Value) -> String {
        match template {
            Template::Borrow(is_mutable, inner) => {
                format!("{}{}", borrow(*is_mutable), self.part(inner, value))
            }
            Template::Slice(is_mutable, inner) => {
                format!("{}[{}]", borrow(*is_mutable), self.list(inner, value))
            }
            _ => self.part(template, value),
        }
    }

    pub fn part(&mut self, template: &Template, value: &Value) -> String {
        match (template, value) {
            (Template::Integer(name), Value::Integer(count)) => integer(name, *count),
            (Template::Float(name), Value::Float(bits)) => float(name, f64::from_bits(*bits)),
            (_, Value::Character(character)) => format!("{character:?}"),
            (Template::Text, Value::Parts(all)) => {
                let character = |part: &Value| match part {
                    Value::Character(character) => Some(*character),
                    _ => None,
                };
                format!("{:?}", String::from_iter(all.iter().filter_map(character)))
            }
            (Template::Vector(inner), _) => format!("vec![{}]", self.list(inner, value)),
            (Template::Slice(is_mutable, inner), _) => {
                let array = format!("[{}]", self.list(inner, value));
                self.lend(*is_mutable, inner, array) + "[..]"
            }
            (Template::Borrow(is_mutable, inner), _) => {
                let owned = self.part(inner, value);
                self.lend(*is_mutable, inner, owned)
            }
            (Template::Code(code, templates), _) => {
                let parts = templates.iter().zip(value.parts());
                let parts = parts.map(|(template, part)| self.part(template, part));
                fill(code, parts)
            }
            (Template::Chain(templates), Value::Parts(parts))
                if let Some(link) = templates[1].elements() =>
            {
                let first = self.part(&templates[0], &parts[0]);
                let links = parts[1].parts().iter();
                links.fold(first, |code, call| {
                    self.part(link, call).replacen(RECEIVER, &code, 1)
                })
            }
            (Template::Choice(all), Value::Choice(chosen, inner)) => {
                self.part(&all[*chosen], inner)
            }
            _ => unreachable!("a value has the shape of its template"),
        }
    }

    fn list(&mut self, template: &Template, value: &Value) -> String {
        Vec::from_iter(value.parts().iter().map(|part| self.part(template, part))).join(", ")
    }

    /// Writes a borrow of an expression, by way of a variable unless that is a constant.
    fn lend(&mut self, is_mutable: bool, template: &Template, owned: String) -> String {
        use Template::{Character, Float, Integer, Text};
        if !is_mutable && matches!(template, Integer(_) | Float(_) | Character | Text) {
            return format!("&{owned}");
        }
        let name = format!("part_{}", self.statements.len() + 1);
        let keyword = if is_mutable { "let mut" } else { "let" };
        self.statements.push(format!("{keyword} {name} = {owned};"));
        format!("{}{name}", borrow(is_mutable))
    }
}

fn integer(name: &str, value: u128) -> String {
    let (zero, max) = integer_range(name).unwrap_or_default();
    let digits = value.abs_diff(zero).to_string();
    let sign = if value < zero { "-" } else { "" };
    match value {
        _ if digits.len() < GROUPED_DIGITS => format!("{sign}{digits}"),
        0 => format!("{name}::MIN"),
        _ if value == max => format!("{name}::MAX"),
        _ => {
            let groups = digits.as_bytes().rchunks(3).rev();
            let groups = groups.map(String::from_utf8_lossy);
            format!("{sign}{}", Vec::from_iter(groups).join("_"))
        }
    }
}

fn float(name: &str, value: f64) -> String {
    match value {
        f64::INFINITY => format!("{name}::INFINITY"),
        f64::NEG_INFINITY => format!("{name}::NEG_INFINITY"),
        _ if value.is_nan() => format!("{name}::NAN"),
        _ if name == "f32" => format!("{:?}", value as f32),
        _ => format!("{value:?}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `count` is the value's distance from the least of its type.
    fn check(name: &str, count: u128, expected: &str) {
        assert_eq!(integer(name, count), expected);
    }

    #[test]
    fn integers_are_written_as_a_person_would() {
        check("i8", 0, "-128");
        check("u32", 99_999, "99999");
        check("u32", 1_234_567, "1_234_567");
        check("i32", 0, "i32::MIN");
        check("u32", 0xffff_ffff, "u32::MAX");
    }
}
