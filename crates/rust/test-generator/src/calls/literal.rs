//! An argument as a person would write it.

use lab_search::Value;

use crate::calls::way::{RECEIVER, Way, borrow, fill, range};

/// From this many digits on, a number is written in groups.
const GROUPED_DIGITS: usize = 6;

/// Writes the statements before a call.
#[derive(Default)]
pub(crate) struct Writer {
    pub statements: Vec<String>,
}

impl Writer {
    /// An expression that stands right where its type is expected.
    pub fn argument(&mut self, way: &Way, value: &Value) -> String {
        match way {
            Way::Borrow(is_mutable, it) => {
                format!("{}{}", borrow(*is_mutable), self.part(it, value))
            }
            Way::Slice(is_mutable, it) => {
                format!("{}[{}]", borrow(*is_mutable), self.list(it, value))
            }
            _ => self.part(way, value),
        }
    }

    /// An expression whose value can be kept in a variable.
    pub fn part(&mut self, way: &Way, value: &Value) -> String {
        match (way, value) {
            (Way::Whole(name), Value::Whole(it)) => whole(name, *it),
            (Way::Real(name), Value::Real(bits)) => real(name, f64::from_bits(*bits)),
            (_, Value::Character(it)) => format!("{it:?}"),
            (Way::Text, Value::Parts(all)) => {
                let character = |it: &Value| match it {
                    Value::Character(it) => Some(*it),
                    _ => None,
                };
                format!("{:?}", String::from_iter(all.iter().filter_map(character)))
            }
            (Way::Vector(it), _) => format!("vec![{}]", self.list(it, value)),
            (Way::Slice(is_mutable, it), _) => {
                let array = format!("[{}]", self.list(it, value));
                self.lend(*is_mutable, it, array) + "[..]"
            }
            (Way::Borrow(is_mutable, it), _) => {
                let owned = self.part(it, value);
                self.lend(*is_mutable, it, owned)
            }
            (Way::Form(code, ways), _) => {
                let parts = ways.iter().zip(value.parts());
                fill(code, parts.map(|(way, it)| self.part(way, it)))
            }
            (Way::Chain(ways), Value::Parts(parts)) if let Some(link) = ways[1].elements() => {
                let first = self.part(&ways[0], &parts[0]);
                let links = parts[1].parts().iter();
                links.fold(first, |code, it| {
                    self.part(link, it).replacen(RECEIVER, &code, 1)
                })
            }
            (Way::Choice(all), Value::Choice(chosen, it)) => self.part(&all[*chosen], it),
            _ => unreachable!("a value has the shape of its way"),
        }
    }

    fn list(&mut self, way: &Way, value: &Value) -> String {
        Vec::from_iter(value.parts().iter().map(|it| self.part(way, it))).join(", ")
    }

    /// A borrow of anything but a constant needs a variable, to outlive its statement.
    fn lend(&mut self, is_mutable: bool, way: &Way, owned: String) -> String {
        if !is_mutable
            && matches!(
                way,
                Way::Whole(_) | Way::Real(_) | Way::Character | Way::Text
            )
        {
            return format!("&{owned}");
        }
        let name = format!("part_{}", self.statements.len() + 1);
        let keyword = if is_mutable { "let mut" } else { "let" };
        self.statements.push(format!("{keyword} {name} = {owned};"));
        format!("{}{name}", borrow(is_mutable))
    }
}

fn whole(name: &str, value: u128) -> String {
    let (zero, most) = range(name).unwrap_or_default();
    let digits = value.abs_diff(zero).to_string();
    let sign = if value < zero { "-" } else { "" };
    match value {
        _ if digits.len() < GROUPED_DIGITS => format!("{sign}{digits}"),
        0 => format!("{name}::MIN"),
        _ if value == most => format!("{name}::MAX"),
        _ => {
            let groups = digits
                .as_bytes()
                .rchunks(3)
                .rev()
                .map(String::from_utf8_lossy);
            format!("{sign}{}", Vec::from_iter(groups).join("_"))
        }
    }
}

fn real(name: &str, value: f64) -> String {
    match value {
        f64::INFINITY => format!("{name}::INFINITY"),
        f64::NEG_INFINITY => format!("{name}::NEG_INFINITY"),
        _ if value.is_nan() => format!("{name}::NAN"),
        _ if name == "f32" => format!("{:?}", value as f32),
        _ => format!("{value:?}"),
    }
}
