//! A criterion against a mutation score, with one point for each suite.

use lab_analysis::SubjectCorrelations;
use lab_model::SuiteTable;

use super::axes::{Frame, Scale, is_drawable, with_minus};
use super::drawing::{Drawing, Medium, Point};
use super::heading::{self, Symbol};
use super::markers::Marker;
use super::panels::{MAX_PANELS, Panels};
use super::plot::{Figure, Plot, file_name, parts};
use super::svg;
use crate::words::with_interval;
use crate::{counted, decimal, names};

/// The most suites in a panel of a figure. More would only make a blot in print.
const POINTS_IN_PANEL: usize = 150;
/// How many points of one size are drawn before those of the next, so that none hides the others.
const POINTS_AT_A_TIME: usize = 50;

/// The ranges of suite sizes that each have a marker.
struct Bands {
    legend: Vec<(String, Symbol)>,
    /// The largest suite size of each range.
    ends: Vec<u32>,
}

/// The suites of one subject, as points.
struct Cloud {
    /// The points that are shown, each with the size of its suite.
    shown: Vec<(Point, u32)>,
    /// How many suites have both values.
    all: usize,
}

/// Plots each criterion against each mutation score, with up to `most` evenly spaced suites.
pub fn scatters(table: &SuiteTable, row: &SubjectCorrelations, most: usize) -> Vec<Vec<Plot>> {
    let bands = Bands::of([table]);
    let mut plots = Vec::new();
    for metric in &table.metrics {
        let pairs = table
            .scores
            .iter()
            .map(|score| [&*metric.name, &score.name]);
        plots.push(Vec::from_iter(
            pairs.map(|pair| scatter(table, row, pair, &bands, most)),
        ));
    }
    plots
}

fn scatter(
    table: &SuiteTable,
    row: &SubjectCorrelations,
    columns @ [metric, score]: [&str; 2],
    bands: &Bands,
    most: usize,
) -> Plot {
    let cloud = Cloud::of(table, columns, most);
    let cell = row.cell(metric, score, false);
    let tau = with_interval(
        cell.and_then(|cell| cell.tau),
        cell.map(|cell| cell.bounds).unwrap_or_default(),
    );
    let facts = match cloud.shown.len() {
        count if count < cloud.all => format!("τ {tau}; {count} of {} suites shown", cloud.all),
        count => format!("τ {tau}; {}", counted(count, "suite")),
    };
    let title = format!(
        "{} against {}",
        names::short_marked(metric),
        names::short(score)
    );
    let mut drawing = Drawing::new(Medium::PAGE);
    heading::title(
        &mut drawing,
        &[&title, &format!("{}: {facts}", table.subject)],
    );
    draw(
        &mut drawing,
        columns,
        bands,
        &[cloud],
        vec![Default::default()],
    );
    Plot {
        name: file_name(&["scatter", &table.subject, metric, score]),
        description: format!("{title} on {}: {facts}", table.subject),
        svg: svg::render(&drawing),
    }
}

/// Figures of a criterion against a mutation score, with a panel for each subject that has both.
pub fn figures(
    subjects: &[(&SuiteTable, &SubjectCorrelations)],
    columns @ [metric, score]: [&str; 2],
) -> Vec<Figure> {
    let mut subjects = subjects.to_vec();
    subjects.retain(|(table, _)| table.column(metric).and(table.column(score)).is_some());
    let bands = Bands::of(subjects.iter().map(|(table, _)| *table));
    let figure = |subjects: &[(&SuiteTable, &SubjectCorrelations)]| {
        let (mut clouds, mut headings) = (Vec::new(), Vec::new());
        for (table, row) in subjects {
            let tau = row.cell(metric, score, false).and_then(|cell| cell.tau);
            let fact = tau.map_or("no τ".into(), |_| {
                format!("τ = {}", with_minus(&decimal(tau, 2)))
            });
            headings.push([table.subject.clone(), fact]);
            clouds.push(Cloud::of(table, columns, POINTS_IN_PANEL));
        }
        let mut caption = format!(
            "{} against {}, with Kendall's τ over all suites of each subject. Each point is a suite.",
            names::title(metric),
            names::long(score)
        );
        if clouds.iter().any(|cloud| cloud.shown.len() < cloud.all) {
            caption += &format!(" A panel shows at most {POINTS_IN_PANEL} of them.");
        }
        let mut drawing = Drawing::new(Medium::COLUMN);
        draw(&mut drawing, columns, &bands, &clouds, headings);
        let name = file_name(&["scatter", metric]);
        Figure {
            name,
            caption,
            drawing,
        }
    };
    parts(&subjects, MAX_PANELS).map(figure).collect()
}

fn draw(
    drawing: &mut Drawing,
    columns: [&str; 2],
    bands: &Bands,
    clouds: &[Cloud],
    headings: Vec<[String; 2]>,
) {
    let points = clouds.iter().flat_map(|cloud| &cloud.shown);
    let [across, up] = columns.map(names::title);
    let panels = Panels {
        headings,
        across: (&across, Scale::around(points.clone().map(|((x, _), _)| *x))),
        up: (&up, Scale::around(points.map(|((_, y), _)| *y))),
    };
    heading::legend(drawing, &bands.legend);
    panels.draw(drawing, |drawing, number, frame| {
        clouds[number].draw(drawing, frame, bands)
    });
}

impl Cloud {
    fn of(table: &SuiteTable, columns: [&str; 2], most: usize) -> Self {
        let [across, up] = columns.map(|name| table.column(name));
        let point = |suite: usize| {
            let place = across?.values[suite].zip(up?.values[suite])?;
            let size = table.sizes.as_ref().map_or(0, |sizes| sizes[suite]);
            (is_drawable(place.0) && is_drawable(place.1)).then_some((place, size))
        };
        let all = Vec::from_iter((0..table.suites).filter_map(point));
        let count = all.len().min(most);
        Self {
            shown: Vec::from_iter((0..count).map(|index| all[index * all.len() / count])),
            all: all.len(),
        }
    }

    fn draw(&self, drawing: &mut Drawing, frame: &Frame, bands: &Bands) {
        let mut series = vec![Vec::new(); Marker::SERIES.len()];
        for &(point, size) in &self.shown {
            series[bands.ends.partition_point(|&end| end < size)].push(frame.place(point));
        }
        let side = frame.bottom_right.0 - frame.top_left.0;
        let is_crowded = self.shown.len() as f64 > 8.0 * side / drawing.medium.em;
        let radius = drawing.medium.em * if is_crowded { 0.15 } else { 0.22 };
        for start in (0..self.shown.len()).step_by(POINTS_AT_A_TIME) {
            for (places, marker) in series.iter().zip(Marker::SERIES) {
                let turn = places.iter().skip(start).take(POINTS_AT_A_TIME);
                marker.draw(drawing, turn.copied(), radius);
            }
        }
    }
}

impl Bands {
    /// Assigns markers to the sizes. If there are more sizes than markers, neighbours share one.
    fn of<'a>(tables: impl IntoIterator<Item = &'a SuiteTable>) -> Self {
        let mut sizes = Vec::new();
        for table in tables {
            sizes.extend(table.sizes.as_deref().unwrap_or(&[0]));
        }
        sizes.sort_unstable();
        sizes.dedup();
        let bands = sizes.chunks(sizes.len().div_ceil(Marker::SERIES.len()).max(1));
        let name = |band: &[u32]| match *band {
            [0] => "size unknown".into(),
            [first, .., last] => format!("{first} to {last} tests"),
            _ => counted(band[0] as usize, "test"),
        };
        let legend = bands
            .clone()
            .map(name)
            .zip(Marker::SERIES.map(Symbol::Marker));
        Self {
            legend: if sizes == [0] {
                Vec::new()
            } else {
                legend.collect()
            },
            ends: bands.map(|band| band[band.len() - 1]).collect(),
        }
    }
}
