//! What all plots share: colours, the title, the legend and the axes.

use std::ops::Range;

use plotters::chart::MeshStyle;
use plotters::coord::Shift;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::one_line;
use crate::words::shortened;

// The page's style sheet knows these four by their values, to turn them dark.
pub const INK: RGBColor = RGBColor(0x22, 0x22, 0x22);
pub const GRID: RGBColor = RGBColor(0xe4, 0xe4, 0xe4);
pub const BLUE: RGBColor = RGBColor(0x00, 0x72, 0xb2);
const PAPER: RGBColor = WHITE;
pub const ORANGE: RGBColor = RGBColor(0xe6, 0x9f, 0x00);
pub const SKY: RGBColor = RGBColor(0x56, 0xb4, 0xe9);
pub const RED: RGBColor = RGBColor(0xd5, 0x5e, 0x00);
/// Colours from Okabe and Ito's palette, which people with colour blindness can tell apart.
pub const SERIES: [RGBColor; 6] = [
    BLUE,
    ORANGE,
    RGBColor(0x00, 0x9e, 0x73),
    RGBColor(0xcc, 0x79, 0xa7),
    SKY,
    RED,
];

/// The assumed width of a character in pixels, as plotters has no font to measure with.
pub const CHARACTER: u32 = 7;
const LINE: u32 = 18;
/// The bound on values that are plotted, as larger axes cannot be divided into ticks.
const LARGEST: f64 = 1e15;

pub type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub type Axes<'a, 'b> =
    ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;
pub type DrawResult<T = ()> = Result<T, DrawingAreaErrorKind<std::io::Error>>;

/// Draws a plot as SVG: the title and the legend, and below them `content` in an area of this size.
pub fn draw(
    (width, height): (u32, u32),
    title: &[&str],
    legend: &[(String, RGBColor)],
    content: impl FnOnce(&Area) -> DrawResult,
) -> String {
    let (mut places, mut x, mut lines) = (Vec::new(), u32::MAX, title.len() as u32);
    for (name, _) in legend {
        let length = 22 + CHARACTER * name.chars().count() as u32;
        if x.saturating_add(length) > width {
            (x, lines) = (14, lines + 1);
        }
        places.push((x as i32, middle(lines - 1)));
        x += length;
    }
    let (mut svg, top) = (String::new(), lines * LINE + 6);
    let paint = || {
        let root = SVGBackend::with_string(&mut svg, (width, top + height)).into_drawing_area();
        root.fill(&PAPER)?;
        for (line, text) in (0..).zip(title) {
            let text = shortened(&one_line(text), (width * 2 / 13) as usize);
            root.draw_text(&text, &lettering(HPos::Left), (10, middle(line)))?;
        }
        for ((name, colour), (x, y)) in legend.iter().zip(places) {
            root.draw(&Circle::new((x, y), 4, colour.filled()))?;
            root.draw_text(name, &lettering(HPos::Left), (x + 8, y))?;
        }
        content(&root.split_vertically(top).1)?;
        root.present()
    };
    paint().expect("a string can be drawn into");
    svg.replace(" opacity=\"1\"", "")
        .replace(" stroke=\"none\" stroke-width=\"1\"", "")
}

/// Sets up axes for these ranges. `left` is the room in pixels for the labels of the vertical axis.
pub fn axes<'a, 'b>(
    area: &'a Area<'b>,
    left: u32,
    x: Range<f64>,
    y: Range<f64>,
) -> DrawResult<Axes<'a, 'b>> {
    ChartBuilder::on(area)
        .margin(6)
        .margin_right(16)
        .x_label_area_size(38)
        .y_label_area_size(left)
        .build_cartesian_2d(x, y)
}

pub fn mesh<'a, 'b, 'c>(
    axes: &'c mut Axes<'a, 'b>,
    [x, y]: [&str; 2],
) -> MeshStyle<'a, 'c, RangedCoordf64, RangedCoordf64, SVGBackend<'b>> {
    let mut mesh = axes.configure_mesh();
    mesh.x_labels(6)
        .y_labels(6)
        .max_light_lines(0)
        .bold_line_style(GRID)
        .axis_style(INK)
        .label_style(font())
        .x_desc(shortened(&one_line(x), 60))
        .y_desc(shortened(&one_line(y), 30));
    mesh
}

/// The style of text that is centred vertically on its point, and has its `side` at that point.
pub fn lettering(side: HPos) -> TextStyle<'static> {
    font().pos(Pos::new(side, VPos::Center))
}

pub fn is_drawable(value: f64) -> bool {
    value.abs() < LARGEST
}

/// A range for an axis that holds all the values, with some room at both ends.
pub fn range(values: impl Iterator<Item = f64>) -> Range<f64> {
    let ends = values
        .map(|value| (value, value))
        .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    let (low, high) = ends.unwrap_or((0.0, 1.0));
    let room = match (high - low) * 0.05 {
        room if room > 1e-7 * high.abs().max(1.0) => room,
        _ => 0.05 * high.abs().max(1.0),
    };
    low - room..high + room
}

fn font() -> TextStyle<'static> {
    ("sans-serif", 15).into_font().color(&INK)
}

fn middle(line: u32) -> i32 {
    (line * LINE + LINE / 2 + 5) as i32
}
