//! The paragraph in which a paper says how a study was made.

use lab_analysis::{Comparison, SubjectCorrelations};
use lab_model::{Paf, Provenance, Scores};

use crate::words::{left_out, scope};
use crate::{counted, names, one_line};

/// Writes the method of a comparison from what its suites record. What they do not record is said
/// to be so, and nothing is assumed in its place.
pub fn paragraph(comparison: &Comparison) -> String {
    let rows = &comparison.subjects[..];
    let subjects = rows.iter().map(|row| subject(&row.provenance));
    let mut sentences = vec![format!(
        "We studied {}: {}.",
        counted(rows.len(), "subject"),
        listed(subjects)
    )];
    for describe in [tools, mutants, rescoring, suites, scores] {
        sentences.extend(by_group(rows, describe));
    }
    sentences.extend(statistics(comparison));
    one_line(&sentences.join(" "))
}

/// The sentences that `describe` gives for the subjects. If they are not the same for all, each
/// group of subjects is named before its own.
fn by_group(
    rows: &[SubjectCorrelations],
    describe: fn(&SubjectCorrelations) -> String,
) -> Vec<String> {
    let mut groups: Vec<(String, Vec<String>)> = Vec::new();
    for row in rows {
        let (text, name) = (describe(row), row.subject.clone());
        match groups.iter_mut().find(|(known, _)| *known == text) {
            Some((_, names)) => names.push(name),
            None => groups.push((text, vec![name])),
        }
    }
    let is_shared = groups.len() == 1;
    groups.retain(|(text, _)| !text.is_empty());
    let sentence = |(mut text, names): (String, Vec<String>)| {
        if is_shared {
            text[..1].make_ascii_uppercase();
            text
        } else {
            format!("For {}, {text}", listed(names))
        }
    };
    groups.into_iter().map(sentence).collect()
}

/// A subject with its version, and with what was selected of it.
fn subject(provenance: &Provenance) -> String {
    let mut choices = Vec::new();
    for (key, value) in provenance.selection.as_object().into_iter().flatten() {
        let key = key.replace('-', " ");
        choices.push(match value.as_bool() {
            Some(true) => key,
            Some(false) => format!("no {key}"),
            None => {
                let items = value
                    .as_array()
                    .map_or(std::slice::from_ref(value), Vec::as_slice);
                let text =
                    |item: &serde_json::Value| item.as_str().map_or(item.to_string(), String::from);
                format!(
                    "{key}: {}",
                    Vec::from_iter(items.iter().map(text)).join(", ")
                )
            }
        });
    }
    let name = provenance.subject_and_version();
    if choices.is_empty() {
        name
    } else {
        format!("{name} ({})", choices.join("; "))
    }
}

fn tools(row: &SubjectCorrelations) -> String {
    match (&row.provenance.lab_version, &row.provenance.toolchain) {
        (_, None) => "the data do not record how coverage and mutants were measured.".into(),
        (version, Some(toolchain)) => format!(
            "we measured with lab {} and {toolchain}. The tests that pass on the unchanged code \
             formed the pool, and each was run on every mutant that it reaches.",
            version.as_deref().unwrap_or("(version not recorded)")
        ),
    }
}

fn mutants(row: &SubjectCorrelations) -> String {
    let settings = &row.provenance.settings;
    let toolchain = row.provenance.toolchain.as_deref().unwrap_or_default();
    let operators = match settings["operators"].as_str() {
        None => return String::new(),
        Some(_) if !toolchain.starts_with("rustc") => {
            "PIT, with its classic mutators and that of constants".into()
        }
        Some("pit") => "counterparts of PIT's classic operators, and changes of constants".into(),
        Some("cargo-mutants") => "the operators of cargo-mutants".into(),
        Some("all") => "all operators of lab".into(),
        Some(set) => format!("the operator set {set}"),
    };
    let kills = match settings["kills"].as_str() {
        Some("failures") => "fails; timeouts and crashes did not count",
        _ => "fails, times out, runs out of memory or crashes",
    };
    let equivalent = match settings["equivalent"].as_str() {
        Some("none") => "Every mutant that compiles was counted",
        _ => "Mutants that no test of the pool kills were taken to be equivalent, and left out",
    };
    format!("mutants were made by {operators}. A test kills a mutant if it {kills}. {equivalent}.")
}

/// What was dropped from the measurement before the suites were drawn.
fn rescoring(row: &SubjectCorrelations) -> String {
    let mut filters = row.provenance.rescoring();
    let first_killer = filters.shift_remove("first-killer");
    let mut clauses = Vec::new();
    if !filters.is_empty() {
        let flags = Provenance {
            settings: filters.into(),
            ..Provenance::default()
        };
        let flags = flags.settings_as_flags().unwrap_or_default();
        clauses.push(format!(
            "we scored only a part of the measurement ({flags})"
        ));
    }
    if let Some(rule) = first_killer.as_ref().and_then(|rule| rule.as_str()) {
        let scope = if rule.starts_with("class") {
            "each test class"
        } else {
            "the pool"
        };
        let order = match rule.split_once(':') {
            Some((_, seed)) => format!("in a random order (seed {seed})"),
            None => "by name".into(),
        };
        clauses.push(format!(
            "a mutant was credited only to the first test of {scope} that kills it, {order}"
        ));
    }
    if clauses.is_empty() {
        return String::new();
    }
    clauses.join(", and ") + "."
}

fn suites(row: &SubjectCorrelations) -> String {
    let seeds = &row.provenance.seeds;
    let sizes = listed(row.sizes.keys().map(u32::to_string));
    let (least, most) = (row.sizes.values().min(), row.sizes.values().max());
    let design = match least.zip(most) {
        None => format!(
            "{} whose sizes are not recorded",
            counted(row.suites, "suite")
        ),
        Some(_) if row.sizes.len() == 1 => {
            format!("{} of size {sizes}", counted(row.suites, "suite"))
        }
        Some((least, most)) if least == most => {
            format!("{} of each of the sizes {sizes}", counted(*least, "suite"))
        }
        Some(_) => format!(
            "{} in all, of the sizes {sizes}",
            counted(row.suites, "suite")
        ),
    };
    if seeds.is_empty() {
        return format!("a subject had {design}; the data do not record how they were chosen.");
    }
    let noun = if seeds.len() == 1 { "seed" } else { "seeds" };
    let seeds = listed(seeds.iter().map(u64::to_string));
    format!("from a subject's pool we drew {design}, uniformly and independently ({noun} {seeds}).")
}

fn scores(row: &SubjectCorrelations) -> String {
    let settings = &row.provenance.settings;
    let paf = settings["paf"]
        .as_str()
        .filter(|paf| paf.parse::<Paf>().is_ok());
    let Some((paf, depth)) = paf.zip(settings["depth"].as_u64()) else {
        return String::new();
    };
    let points = match paf.split_once(':') {
        Some(("linear", most)) => format!("min(1, x/{most}) for x distinct states"),
        _ => {
            let values = paf.trim_start_matches("table:").replace(',', ", ");
            format!("{values} for 1, 2, … distinct states, and the last of these for more")
        }
    };
    format!(
        "line coverage (LC) is the share of executable lines that a suite runs. Program state \
         coverage (PSC; Etemadi Someoliayi et al., 2019) is the mean over all executable lines of {points}, \
         where a state is the values of the variables in scope, to a depth of {depth}. The \
         non-normalized mutation score is the share of the counted mutants that a suite kills, and \
         the normalized one that share among the mutants which it covers."
    )
}

fn statistics(comparison: &Comparison) -> Vec<String> {
    let (contrast, rows) = (&comparison.contrast, &comparison.subjects);
    let mut sentences = vec![format!(
        "We correlated coverage with mutation score by Kendall's τ-b, with 95% intervals from {} \
         bootstrap resamples.",
        comparison.resamples
    )];
    if contrast.score == Scores::REAL_FAULTS {
        sentences.push(
            "A real fault is the fixed version with the old code of one fix, and a suite finds it \
             if one of its tests passes on the fixed version and always fails on the fault."
                .into(),
        );
    }
    if contrast.metric != contrast.against {
        let [metric, against] =
            [&contrast.metric, &contrast.against].map(|name| names::short_marked(name));
        sentences.push(format!(
            "We compared the τ of {metric} with that of {against}, against the {}, {}. One is \
             called better if the interval of the gap excludes 0 and the gap is at least {margin}, \
             and the two equivalent if the interval lies within ±{margin}.",
            names::long(&contrast.score),
            scope(contrast.within_size),
            margin = contrast.margin,
        ));
        if comparison.pooled().len() > 1 {
            sentences.push(
                "A verdict on one subject had to hold at 5% after Holm's correction, and the \
                 verdict over all is that on the mean gap, with Student's interval."
                    .into(),
            );
        }
    }
    sentences.extend(left_out(&comparison.overall));
    let version = Some(comparison.lab_version);
    if rows
        .iter()
        .any(|row| row.provenance.lab_version.as_deref() != version)
    {
        sentences.push(format!(
            "The statistics were computed by lab {}.",
            comparison.lab_version
        ));
    }
    sentences
}

/// Joins items as in "a, b and c".
fn listed(items: impl IntoIterator<Item = String>) -> String {
    match &Vec::from_iter(items)[..] {
        [others @ .., last] if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        few => few.concat(),
    }
}
