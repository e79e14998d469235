//! Numbers and names as people read them.

use lab_analysis::{Bounds, Overall};
use lab_model::{Definition, Paf, Ratio};

/// How many characters of an edit are shown on one line.
pub(crate) const EXCERPT: usize = 48;
const STAND_IN: &str = "\u{fffd}";

/// Formats a number with `digits` decimals, or as "undefined". A rounded zero has no minus sign.
pub fn decimal(value: Option<f64>, digits: usize) -> String {
    value.map_or("undefined".into(), |value| {
        let text = format!("{value:.digits$}");
        if text.trim_matches(['-', '0', '.']).is_empty() {
            text.replace('-', "")
        } else {
            text
        }
    })
}

/// Formats a ratio as a percentage with one decimal. Only a full ratio is rounded to 100.0%.
pub fn percent(ratio: Ratio) -> String {
    let Some(share) = ratio.value() else {
        return "undefined".into();
    };
    let is_full = ratio.numerator >= ratio.denominator;
    let most = if is_full { f64::MAX } else { 99.9 };
    format!("{:.1}%", most.min(share * 100.0))
}

/// Puts a count before a noun in the right number, as in "1 test" or "2 tests".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The name of a criterion or a score in prose, such as "normalized MS" for `ms_normalized`.
pub fn label(name: &str) -> &str {
    match name {
        "lc" => "LC",
        "psc" => "PSC",
        "ms_normalized" => "normalized MS",
        "ms_raw" => "non-normalized MS",
        "ms_subsuming" => "subsuming MS",
        "real_faults" => "real faults found",
        other => other,
    }
}

/// Spells out the three abbreviations of the paper.
pub(crate) const ABBREVIATIONS: &str =
    "LC is line coverage, PSC is program state coverage, MS is mutation score.";

/// Whether a criterion is a baseline that sees less than a real one, such as a suite's size.
pub(crate) fn is_placebo(name: &str) -> bool {
    Definition::named(name).is_some_and(Definition::is_placebo)
}

/// The name of a criterion for a row of a table, where a placebo is marked as such.
pub(crate) fn marked(name: &str) -> String {
    if is_placebo(name) {
        format!("{name} (placebo)")
    } else {
        name.into()
    }
}

/// Says what a line must show to earn all its points of program state coverage.
pub(crate) fn full_marks(paf: &Paf) -> String {
    let most = paf.points(paf.cap());
    let states = (1..=paf.cap()).find(|&states| paf.points(states) == most);
    let states = counted(states.unwrap_or(1) as usize, "distinct state");
    format!("a line counts in full once it has run in {states} of its variables")
}

/// Whether a character acts on a terminal, reorders the text around it, or is not allowed in XML.
pub fn is_invisible(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// Replaces each invisible character, except line breaks and tabs, by `�`.
pub fn visible(text: &str) -> String {
    let is_harmful = |character: char| is_invisible(character) && !matches!(character, '\n' | '\t');
    text.replace("\r\n", "\n").replace(is_harmful, STAND_IN)
}

/// Replaces each invisible character, including line breaks and tabs, by `�`.
pub fn one_line(text: &str) -> String {
    text.replace(is_invisible, STAND_IN)
}

/// Cuts a text after `length` characters, and marks the cut with `…`.
pub(crate) fn shortened(text: &str, length: usize) -> String {
    match text.char_indices().nth(length) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}

/// The start of a piece of code, on one line and with single spaces.
pub(crate) fn excerpt(code: &str) -> String {
    let code = Vec::from_iter(code.split_whitespace()).join(" ");
    shortened(&one_line(&code), EXCERPT)
}

/// Formats a value with its interval, as in `0.35 [0.10, 0.56]`.
pub(crate) fn with_interval(value: Option<f64>, bounds: Bounds) -> String {
    let text = format!("{} {}", decimal(value, 2), interval(bounds));
    text.trim_end().into()
}

pub(crate) fn interval(bounds: Bounds) -> String {
    let ends = bounds.ci_low.zip(bounds.ci_high);
    ends.map_or(String::new(), |(low, high)| {
        format!("[{}, {}]", decimal(Some(low), 2), decimal(Some(high), 2))
    })
}

pub(crate) fn scope(within_size: bool) -> &'static str {
    if within_size {
        "within size"
    } else {
        "with the sizes pooled"
    }
}

pub(crate) fn p_value(p: f64) -> String {
    if p < 0.001 {
        "p<0.001".into()
    } else {
        format!("p={p:.3}")
    }
}

/// A row's name, with the number of subjects behind it if some are missing.
pub(crate) fn of_some(name: &str, subjects: usize, all: usize) -> String {
    if (1..all).contains(&subjects) {
        format!("{name} ({subjects} of {all})")
    } else {
        name.into()
    }
}

/// A subject's name in a list that ends with a mean, marked if the mean leaves it out.
pub(crate) fn beside_mean(subject: &str, overall: &Overall) -> String {
    if overall.includes(subject) {
        subject.into()
    } else {
        format!("{subject} (not in the mean)")
    }
}

/// A sentence on the subjects that the means leave out, if there are any.
pub(crate) fn left_out(overall: &Overall) -> Option<String> {
    let names = overall.left_out.join(", ");
    (!names.is_empty()).then(|| {
        format!("Purpose-built, and so left out of all means and their verdicts: {names}.")
    })
}

/// The end of a title that says over how many subjects its means are. It is empty for one subject.
pub(crate) fn over(subjects: usize) -> String {
    match subjects {
        1 => String::new(),
        _ => format!("; means over {subjects} subjects"),
    }
}

/// A comment near the start of each page and plot, by which lab tells them from a user's files.
pub const SIGNATURE: &str = "<!-- Written by lab report -->";

/// Words near the start of each LaTeX file and PDF, by which lab tells them from a user's files.
pub const WRITTEN_BY_LAB: &str = "Written by lab";

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_shows_no_negative_zero_and_no_false_hundred() {
        assert_eq!(decimal(Some(-0.001), 2), "0.00");
        assert_eq!(decimal(Some(-0.01), 2), "-0.01");
        assert_eq!(percent(Ratio::of(9999, 10_000)), "99.9%");
        assert_eq!(percent(Ratio::of(0, 0)), "undefined");
    }

    #[test]
    fn control_characters_are_replaced() {
        assert_eq!(visible("a\r\n\t\u{1b}"), "a\n\t\u{fffd}");
        assert_eq!(one_line("a\nb"), "a\u{fffd}b");
    }
}
