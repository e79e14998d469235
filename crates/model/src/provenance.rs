//! What a result was made from, and how that is said to a reader.

use serde::Serialize;
use serde_json::{Map, Value};

/// The version of `lab`, which all its crates share.
pub const LAB_VERSION: &str = env!("CARGO_PKG_VERSION");

const NOT_RECORDED: &str = "not recorded";
/// How many digits of a subject's digest are shown to a reader.
const DIGEST_DIGITS: usize = 12;
/// The settings that say that only some of a measurement's mutants, code, tests or kills count.
const RESCORING: &str = "first-killer operator exclude-operator file exclude-file examine-glob \
    exclude-glob ignore-filename-regex function exclude-function test filter skip exact no-doctests";

/// What the results of one subject were made from. It holds no path of the machine, no user and no
/// time, so equal runs have equal provenance. `None` and null stand for what was not recorded.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Provenance {
    /// The name of the subject.
    pub subject: String,
    /// The subject's version, with its package if that has another name, and with its commit if it
    /// lies in a repository.
    pub subject_version: Option<String>,
    /// A hash of the subject's code and of all else that a measurement depends on, settings aside.
    /// Only stored results have one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subject_digest: Option<String>,
    /// The version of `lab` that made the results.
    pub lab_version: Option<String>,
    /// The compiler's version and platform.
    pub toolchain: Option<String>,
    /// The keys of a manifest's `[select]` that are set, as an object.
    pub selection: Value,
    /// The settings of measuring and scoring, as an object whose keys are flags.
    pub settings: Value,
    /// The seeds from which suites were drawn.
    pub seeds: Vec<u64>,
}

impl Provenance {
    /// The names under which a file records provenance, in the order of [`Self::entries`].
    pub const KEYS: [&str; 6] = [
        "subject_version",
        "lab_version",
        "toolchain",
        "selection",
        "settings",
        "seed",
    ];

    /// The key of a selection that marks a subject as written in order to be studied.
    pub const PURPOSE_BUILT: &str = "purpose-built";

    /// Whether the subject was written in order to be studied, and so says nothing of published code.
    pub fn is_purpose_built(&self) -> bool {
        self.selection[Self::PURPOSE_BUILT] == true
    }

    /// Reads what a file records of a subject. `entry` gives the text under one of [`Self::KEYS`],
    /// or under `subject_digest`.
    pub fn from_entries<'a>(subject: &str, entry: impl Fn(&str) -> Option<&'a str>) -> Self {
        let text = |key| entry(key).filter(|text| !text.is_empty());
        let object = |key| {
            let value = text(key).and_then(|text| text.parse().ok());
            value.filter(Value::is_object).unwrap_or_default()
        };
        let seeds = text("seed").unwrap_or_default().split(' ');
        Self {
            subject: subject.into(),
            subject_version: text("subject_version").map(String::from),
            subject_digest: text("subject_digest").map(String::from),
            lab_version: text("lab_version").map(String::from),
            toolchain: text("toolchain").map(String::from),
            selection: object("selection"),
            settings: object("settings"),
            seeds: seeds.filter_map(|seed| seed.parse().ok()).collect(),
        }
    }

    /// The text for each of [`Self::KEYS`], which is empty for what was not recorded.
    pub fn entries(&self) -> [String; 6] {
        let json = |value: &Value| match value {
            Value::Null => String::new(),
            _ => value.to_string(),
        };
        [
            self.subject_version.clone().unwrap_or_default(),
            self.lab_version.clone().unwrap_or_default(),
            self.toolchain.clone().unwrap_or_default(),
            json(&self.selection),
            json(&self.settings),
            self.seeds_joined(" "),
        ]
    }

    /// Adds what is recorded of more suites from the same measurement.
    pub fn join(&mut self, other: Self) {
        for seed in other.seeds {
            if !self.seeds.contains(&seed) {
                self.seeds.push(seed);
            }
        }
        self.subject_version = self.subject_version.take().or(other.subject_version);
        self.lab_version = match (self.lab_version.take(), other.lab_version) {
            (Some(own), Some(other)) if !own.contains(&other) => Some(format!("{own} and {other}")),
            (own, other) => other.and(own),
        };
        if self.selection.is_null() {
            self.selection = other.selection;
        }
    }

    /// Each fact after its label, such as `Toolchain`. A fact that is missing says "not recorded".
    pub fn lines(&self) -> Vec<(&'static str, String)> {
        let known = |fact: Option<String>| fact.unwrap_or(NOT_RECORDED.into());
        let digest = self.subject_digest.as_ref();
        let digest = digest.map(|digest| digest.chars().take(DIGEST_DIGITS).collect());
        let selection = self.selection_as_keys();
        let mut lines = vec![
            ("Subject", self.subject_and_version()),
            ("Version of lab", known(self.lab_version.clone())),
            ("Toolchain", known(self.toolchain.clone())),
            ("Selection", known(selection.map(or_default))),
            ("Settings", known(self.settings_as_flags().map(or_default))),
        ];
        lines.extend(digest.map(|digest| ("Digest", digest)));
        if !self.seeds.is_empty() {
            lines.push(("Seed", self.seeds_joined(", ")));
        } else if self.lab_version.is_none() {
            lines.push(("Seed", NOT_RECORDED.into()));
        }
        lines
    }

    /// The subject with its version, as in `humantime 2.3.0`.
    pub fn subject_and_version(&self) -> String {
        let subject = &self.subject;
        match &self.subject_version {
            None => format!("{subject} (version {NOT_RECORDED})"),
            Some(version) if version.contains([' ', ':']) => format!("{subject} ({version})"),
            Some(version) => {
                let name = subject.strip_suffix(&format!("@{version}"));
                format!("{} {version}", name.unwrap_or(subject))
            }
        }
    }

    /// The settings as they are typed, such as `--operators pit --depth 3`.
    pub fn settings_as_flags(&self) -> Option<String> {
        let mut flags = Vec::new();
        for (key, value) in self.settings.as_object()? {
            match value {
                Value::Bool(false) | Value::Null => {}
                Value::Bool(true) => flags.push(format!("--{key}")),
                Value::Array(items) => {
                    flags.extend(items.iter().map(|item| format!("--{key} {}", plain(item))));
                }
                _ => flags.push(format!("--{key} {}", plain(value))),
            }
        }
        Some(flags.join(" "))
    }

    /// Adds the keys of an object to the settings.
    pub fn add_settings(&mut self, more: Value) {
        if let (Some(all), Value::Object(more)) = (self.settings.as_object_mut(), more) {
            all.extend(more);
        }
    }

    /// The settings by which a measurement was narrowed after it was made.
    pub fn rescoring(&self) -> Map<String, Value> {
        let mut settings = self.settings.as_object().cloned().unwrap_or_default();
        settings.retain(|key, _| RESCORING.split(' ').any(|known| known == key));
        settings
    }

    /// The selection as in a manifest, such as `features = ["unescape"]`. It is empty for none.
    pub fn selection_as_keys(&self) -> Option<String> {
        let keys = self.selection.as_object()?.iter();
        Some(Vec::from_iter(keys.map(|(key, value)| format!("{key} = {value}"))).join(", "))
    }

    /// One sentence on what the results of these subjects were made from. It names the first `most`
    /// subjects, and counts the others.
    pub fn summary(all: &[Self], most: usize) -> String {
        if all.iter().all(|one| one.toolchain.is_none()) {
            return "The input does not record its versions, toolchain, settings or seed.".into();
        }
        let named = all.iter().take(most);
        let mut subjects = Vec::from_iter(named.map(|one| one.subject_and_version())).join(", ");
        if all.len() > most {
            subjects += &format!(" and {} more", all.len() - most);
        }
        let mut parts = vec![subjects];
        let mut add = |label: &str, fact: fn(&Self) -> Option<String>| {
            let mut distinct = Vec::new();
            for one in all {
                let text = fact(one).unwrap_or(format!("{label} {NOT_RECORDED}"));
                if !text.is_empty() && !distinct.contains(&text) {
                    distinct.push(text);
                }
            }
            if !distinct.is_empty() {
                parts.push(distinct.join(" or "));
            }
        };
        add("lab's version", |one| {
            Some(format!("lab {}", one.lab_version.as_ref()?))
        });
        add("toolchain", |one| one.toolchain.clone());
        add("settings", Self::settings_as_flags);
        add("seed", |one| match one.seeds[..] {
            [] => one.lab_version.as_ref().map(|_| String::new()),
            _ => Some(format!("seed {}", one.seeds_joined(", "))),
        });
        format!("From {}.", parts.join("; "))
    }

    /// A shorter [`Self::summary`], which names one subject, and leaves out the details of the
    /// toolchain, and all settings but those of [`Self::rescoring`].
    pub fn brief(all: &[Self]) -> String {
        let shorten = |one: &Self| {
            let toolchain = one.toolchain.as_deref();
            let words = toolchain.map(|text| Vec::from_iter(text.split(' ').take(2)));
            Self {
                toolchain: words.map(|words| words.join(" ")),
                settings: one.rescoring().into(),
                ..one.clone()
            }
        };
        Self::summary(&Vec::from_iter(all.iter().map(shorten)), 1)
    }

    fn seeds_joined(&self, separator: &str) -> String {
        Vec::from_iter(self.seeds.iter().map(u64::to_string)).join(separator)
    }
}

fn plain(value: &Value) -> String {
    value.as_str().map_or(value.to_string(), String::from)
}

fn or_default(text: String) -> String {
    if text.is_empty() {
        "the default".into()
    } else {
        text
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn sampled(subject: &str, version: &str) -> Provenance {
        Provenance {
            subject: subject.into(),
            subject_version: Some(version.into()),
            subject_digest: None,
            lab_version: Some("0.1.0".into()),
            toolchain: Some("rustc 1.95.0".into()),
            selection: json!({}),
            settings: json!({ "depth": 3, "paf": "linear:10" }),
            seeds: vec![7],
        }
    }

    #[test]
    fn a_summary_says_once_what_subjects_share() {
        let all = [sampled("a@1.0.0", "1.0.0"), sampled("b", "c 2.0.0")];
        assert_eq!(
            Provenance::summary(&all, 2),
            "From a 1.0.0, b (c 2.0.0); lab 0.1.0; rustc 1.95.0; --depth 3 --paf linear:10; seed 7."
        );
    }

    #[test]
    fn what_was_not_recorded_is_said_to_be_so() {
        let old = Provenance {
            subject_version: None,
            lab_version: None,
            ..sampled("a", "")
        };
        let summary = Provenance::summary(&[old], 1);
        assert!(summary.starts_with("From a (version not recorded); lab's version not recorded;"));
        let lines = Provenance::default().lines();
        assert!(lines.iter().all(|(_, fact)| fact.contains(NOT_RECORDED)));
    }

    #[test]
    fn entries_are_read_back() {
        let provenance = sampled("a", "1.0.0");
        let entries = provenance.entries();
        let entry = |key: &str| {
            let index = Provenance::KEYS.iter().position(|known| *known == key)?;
            Some(entries[index].as_str())
        };
        assert_eq!(Provenance::from_entries("a", entry), provenance);
    }
}
