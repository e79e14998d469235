//! The names that PIT gives to tests.

/// Splits a list of tests. PIT puts `|` between them, and does not escape one in a test's parameters.
pub fn split(list: &str) -> Vec<&str> {
    let open = |text: &str| {
        text.matches(['[', '(']).count() as isize - text.matches([']', ')']).count() as isize
    };
    let starts_with_class = |text: &str| {
        let first = text.split_once('.').map_or("", |(first, _)| first);
        first.starts_with(char::is_alphabetic) && first.chars().all(is_in_identifier)
    };
    let (mut names, mut start, mut end, mut unclosed) = (Vec::new(), 0, 0, 0);
    for piece in list.split('|') {
        let goes_on = unclosed > 0 && (open(piece) < 0 || !starts_with_class(piece));
        if !goes_on && end > start {
            names.push(&list[start..end - 1]);
            (start, unclosed) = (end, 0);
        }
        unclosed += open(piece);
        end += piece.len() + 1;
    }
    names.push(&list[start..]);
    names.retain(|name| !name.trim().is_empty());
    names
}

/// The name that lab's Java producer has for a test, such as `org.example.SumTest#adds`. It is that
/// of the method, without any parameters. A name of an unknown form stays as it is.
pub fn test_name(name: &str) -> String {
    let name = name.trim();
    jupiter(name)
        .or_else(|| vintage(name))
        .unwrap_or(name.into())
}

/// Reads a name such as `a.T.[engine:junit-jupiter]/[class:a.T]/[nested-class:N]/[method:f()]`.
fn jupiter(name: &str) -> Option<String> {
    let (_, path) = name.split_once("[engine:")?;
    let mut class = None;
    for segment in path.strip_suffix(']')?.split("]/[") {
        match segment.split_once(':') {
            Some(("class" | "runner", own)) => class = Some(own.to_string()),
            Some(("nested-class", nested)) => class = Some(format!("{}${nested}", class?)),
            // The vintage engine puts a group for each set of parameters above the method.
            Some(("test", group)) if !group.contains('(') => {}
            Some(("method" | "test" | "test-template" | "test-factory", method)) => {
                let method = method.split(['(', '%']).next()?;
                return Some(format!("{}#{method}", class?));
            }
            Some(_) if class.is_some() => return None,
            _ => {}
        }
    }
    class
}

/// Reads a name of JUnit 3 or 4, such as `a.T.f[2](a.T)`.
fn vintage(name: &str) -> Option<String> {
    let (rest, class) = name.strip_suffix(')')?.rsplit_once('(')?;
    let method = rest.strip_prefix(class)?.strip_prefix('.')?;
    Some(format!("{class}#{}", method.split(['[', '(']).next()?))
}

fn is_in_identifier(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '$')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bar_in_a_parameter_does_not_end_a_name() {
        for names in [
            &["a.T.f(a.T)", "a.T.g(a.T)"][..],
            &["a.T.f[x|y.z](a.T)", "a.T.f[|||](a.T)", "a.T.g(a.T)"],
            &["a.T.f[(](a.T)", "a.T.g(a.T)"],
            &["plain", "names"],
            &[],
        ] {
            assert_eq!(split(&names.join("|")), names);
        }
    }

    #[test]
    fn a_test_is_a_method_whatever_runs_it() {
        let jupiter = "a.T.[engine:junit-jupiter]/[class:a.T]";
        for (name, expected) in [
            ("a.T.f(a.T)".into(), "a.T#f"),
            ("a.T.f[1: (x)](a.T)".into(), "a.T#f"),
            (format!("{jupiter}/[method:f()]"), "a.T#f"),
            (
                format!("{jupiter}/[nested-class:N]/[method:f(int)]"),
                "a.T$N#f",
            ),
            (
                format!("{jupiter}/[test-template:f(int)]/[test-template-invocation:#2]"),
                "a.T#f",
            ),
            (jupiter.into(), "a.T"),
            (
                "a.T.[engine:junit-vintage]/[runner:a.T]/[test:%5B0%5D]/[test:f%5B0%5D(a.T)]"
                    .into(),
                "a.T#f",
            ),
            ("a.Spec.adds two numbers".into(), "a.Spec.adds two numbers"),
        ] {
            assert_eq!(test_name(&name), expected);
        }
    }
}
