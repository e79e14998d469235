//! Names the files and modules that a build leaves out because a feature is off.

use cargo_metadata::Artifact;
use lab_model::{Omission, Omitted};
use lab_syntax::{Conditions, MacroRules, Span, contains, missing_features};

use super::file::{ConditionalPart, SourceFile, Sources};
use crate::project::members::Member;

impl ConditionalPart {
    /// The conditional parts of a file that is itself compiled in one of these `ways`, outer ones
    /// first.
    pub fn all_in(file: &SourceFile, ways: &[Conditions], rules: &MacroRules) -> Vec<Self> {
        let source = &file.source;
        let predicates = |conditions: &Conditions| {
            let added = conditions
                .macros
                .iter()
                .flat_map(|name| rules.cfg_on_items(name));
            Vec::from_iter(added.chain(conditions.cfg.iter().cloned()))
        };
        let ways = Vec::from_iter(ways.iter().map(predicates));
        let mut of_file = Vec::new();
        if !ways.iter().any(Vec::is_empty) {
            let each = Vec::from_iter(ways.iter().map(|way| format!("all({})", way.join(", "))));
            of_file.push(format!("any({})", each.join(", ")));
        }
        let part = |name: &str, span: Span, own: &[String]| Self {
            member: file.member,
            file: file.name.clone(),
            name: name.into(),
            first_line: source.line(span.start),
            lines: source.line_count(&span),
            predicates: [&of_file[..], own].concat(),
            span,
        };
        let mut parts = vec![part(
            "the file",
            0..source.text.trim_end().len(),
            &source.cfg,
        )];
        for module in &source.inline_modules {
            parts.push(part(
                &module.name,
                module.span.clone(),
                &predicates(&module.conditions),
            ));
        }
        parts.retain(|part| !part.predicates.is_empty());
        parts
    }
}

impl Sources {
    /// An entry for reports on each file or module that more features would add to a build.
    pub(crate) fn behind_features(&self, members: &[Member], built: &[Artifact]) -> Vec<Omission> {
        let mut omissions = Vec::new();
        let mut outer: Option<&ConditionalPart> = None;
        for part in &self.conditional {
            if outer
                .is_some_and(|outer| outer.file == part.file && contains(&outer.span, &part.span))
            {
                continue;
            }
            let package = &members[part.member].package;
            let own = built
                .iter()
                .filter(|artifact| artifact.package_id == package.id);
            let on = Vec::from_iter(
                own.flat_map(|artifact| &artifact.features)
                    .map(String::as_str),
            );
            let declared = package.features.keys().map(String::as_str);
            let off = Vec::from_iter(declared.filter(|feature| !on.contains(feature)));
            if let Some(missing) = missing_features(&part.predicates, &on, &off) {
                let owner = (members.len() > 1).then_some(package.name.as_str());
                let omission = Omission::new(Omitted::Code, &part.name, reason(&missing, owner));
                omissions.push(omission.at(&part.file, part.first_line, part.lines));
                outer = Some(part);
            }
        }
        omissions
    }
}

fn reason(features: &[&str], package: Option<&str>) -> String {
    let qualified = |feature: &&str| match package {
        Some(package) => format!("{package}/{feature}"),
        None => feature.to_string(),
    };
    let list = Vec::from_iter(features.iter().map(qualified)).join(",");
    format!("it is behind a feature that is off; add --features {list}")
}
