//! What a study gives to a paper: a LaTeX file for each table, the method, and the figures.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use lab_analysis::Comparison;
use lab_experiment::Failure;
use lab_model::Provenance;
use lab_report::formats::{latex, markdown};
use lab_report::plots::{self, Figure};
use lab_report::{Table, WRITTEN_BY_LAB, counted, method};
use serde::Serialize;

use super::format::Format;
use super::{files, terminal};

#[derive(clap::Args)]
#[command(next_help_heading = "For a paper")]
pub struct PaperFlags {
    /// Also write each table, and the method, as a LaTeX file in this folder
    #[arg(long, value_name = "DIR")]
    latex: Option<PathBuf>,
    /// Print a paragraph on the method in place of the results
    #[arg(long)]
    method: bool,
}

#[derive(Serialize)]
struct MethodJson {
    method: String,
    provenance: Vec<Provenance>,
}

impl PaperFlags {
    /// Fails if the result cannot be printed in this format. Call it before any work is done.
    pub fn check(&self, format: Format) -> Result<(), Failure> {
        if self.method && format == Format::Csv {
            return Err(Failure::input(
                "--method prints a paragraph, which has no CSV; choose text, markdown, latex or json",
            ));
        }
        format.check(Format::TABULAR)
    }

    /// Writes the files that are asked for. It then prints the method, or else calls `print_results`.
    pub fn output(
        &self,
        tables: &[Table],
        comparison: &Comparison,
        format: Format,
        print_results: impl FnOnce() -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        if let Some(folder) = &self.latex {
            let files = [
                table_files(tables, comparison),
                vec![method_file(comparison)],
            ]
            .concat();
            write_latex(folder, &files)?;
            let names = Vec::from_iter(files.iter().map(|(name, _)| name.as_str()));
            terminal::line(&format!(
                "Wrote to {}: {}",
                folder.display(),
                names.join(", ")
            ));
        }
        if !self.method {
            return print_results();
        }
        let (method, provenance) = (method::paragraph(comparison), comparison.provenance());
        match format {
            Format::Json => terminal::print_json(&MethodJson { method, provenance }),
            Format::Latex => terminal::print(&method_file(comparison).1),
            Format::Markdown => terminal::print(&markdown::paragraph(&method)),
            _ => terminal::print(&method),
        }
    }
}

/// The name and the text of the LaTeX file of each table.
pub fn table_files(tables: &[Table], comparison: &Comparison) -> Vec<(String, String)> {
    latex::files(tables, &comparison.provenance())
}

/// The name and the text of the LaTeX file of the method.
pub fn method_file(comparison: &Comparison) -> (String, String) {
    let text = latex::paragraph(&method::paragraph(comparison), &comparison.provenance());
    ("method.tex".into(), text)
}

/// Writes each figure as SVG and as PDF, and `figures.tex` with their captions. It returns the
/// paths of the SVG files, and a line that says what was written.
pub fn write_figures(
    folder: &Path,
    figures: &[Figure],
    provenance: &[Provenance],
) -> Result<(Vec<PathBuf>, String), Failure> {
    let path =
        |figure: &Figure, extension: &str| folder.join(format!("{}.{extension}", figure.name));
    for figure in figures {
        files::check(&path(figure, "svg"))?;
        files::check_signed(&path(figure, "pdf"), WRITTEN_BY_LAB, "`lab report`")?;
    }
    if figures.is_empty() {
        return Ok((
            Vec::new(),
            "There is no figure, as there are too few tests to draw suites.".into(),
        ));
    }
    write_latex(
        folder,
        &[(
            "figures.tex".into(),
            plots::figures_as_latex(figures, provenance),
        )],
    )?;
    let source = terminal::source(provenance);
    for figure in figures {
        files::replace(&path(figure, "svg"), &figure.svg(&source))?;
        let pdf = path(figure, "pdf");
        files::replace_with(&pdf, |mut file| {
            file.write_all(&figure.pdf(&source))
                .map_err(|error| files::cannot_write(&pdf, &error))
        })?;
    }
    let line = format!(
        "Wrote {} to {} as SVG and PDF, with captions in figures.tex.",
        counted(figures.len(), "figure"),
        folder.display()
    );
    Ok((
        figures.iter().map(|figure| path(figure, "svg")).collect(),
        line,
    ))
}

/// Writes LaTeX files to a folder. It writes none if one would replace a user's file or edit.
fn write_latex(folder: &Path, files: &[(String, String)]) -> Result<(), Failure> {
    for (name, _) in files {
        let path = folder.join(name);
        files::check_signed(&path, WRITTEN_BY_LAB, "lab")?;
        let old = fs::read(&path).unwrap_or_default();
        if !old.is_empty() && !latex::is_sealed(&String::from_utf8_lossy(&old)) {
            return Err(Failure::input(format!(
                "{} was edited after lab wrote it; move or delete it, or name another folder",
                path.display()
            )));
        }
    }
    for (name, text) in files {
        files::replace(&folder.join(name), &latex::sealed(text))?;
    }
    Ok(())
}
