//! Numbers and names as people read them.

use lab_analysis::Bounds;
use lab_model::Ratio;

const STAND_IN: &str = "\u{fffd}";

/// With so many digits after the point, and no sign before a zero.
pub fn decimal(value: Option<f64>, digits: usize) -> String {
    value.map_or("undefined".into(), |it| {
        let text = format!("{it:.digits$}");
        match text.trim_matches(['-', '0', '.']).is_empty() {
            true => text.replace('-', ""),
            false => text,
        }
    })
}

/// It is 100.0% only if nothing is missing.
pub fn percent(ratio: Ratio) -> String {
    let most = if ratio.numerator < ratio.denominator {
        99.9
    } else {
        f64::MAX
    };
    (ratio.value()).map_or("undefined".into(), |it| {
        format!("{:.1}%", most.min(it * 100.0))
    })
}

/// Such as "1 test" or "2 tests".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// As a sentence calls a criterion or a score.
pub fn label(name: &str) -> &str {
    match name {
        "lc" => "LC",
        "psc" => "PSC",
        "ms_normalized" => "normalized MS",
        "ms_raw" => "non-normalized MS",
        "ms_subsuming" => "subsuming MS",
        other => other,
    }
}

/// Whether it acts on a terminal, reorders the text around it, or is no character in XML.
pub fn is_invisible(it: char) -> bool {
    it.is_control()
        || matches!(it, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// With a stand-in for each invisible character but line breaks and tabs.
pub fn visible(text: &str) -> String {
    let is_harmful = |it: char| is_invisible(it) && !matches!(it, '\n' | '\t');
    text.replace("\r\n", "\n").replace(is_harmful, STAND_IN)
}

/// With a stand-in for each invisible character.
pub fn one_line(text: &str) -> String {
    text.replace(is_invisible, STAND_IN)
}

/// Its first so many characters, and a sign if there are more.
pub(crate) fn shortened(text: &str, length: usize) -> String {
    match text.char_indices().nth(length) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}

/// Such as `0.35 [0.10, 0.56]`.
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
    match within_size {
        true => "within size",
        false => "with the sizes pooled",
    }
}
