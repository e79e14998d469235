//! Writes a drawing as SVG.

use maud::html;

use super::drawing::{Anchor, Colour, Drawing, INK, Medium, Outline, PAPER, Paint};
use super::drawing::{Point, Shape, TINT, Text};

const FONTS: &str = "'Noto Sans',Helvetica,Arial,sans-serif";

/// Renders a drawing as an `svg` element.
pub fn render(drawing: &Drawing) -> String {
    let Medium { width, em, unit } = drawing.medium;
    let height = drawing.height.ceil();
    let view = format!(r#"viewBox="0 0 {width} {height}""#);
    // With no view box, lengths in percent follow the width, and all others stay.
    let size = match drawing.stretch {
        Some(stretch) => format!(
            r#"width="{}" height="{height}" style="max-width:100%;height:{height}px""#,
            stretch.widest
        ),
        None => format!(r#"width="{width}{unit}" height="{height}{unit}" {view}"#),
    };
    let mut svg = format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="{FONTS}" font-size="{em}">"#
    );
    svg += &format!(
        r#"<rect width="100%" height="100%" fill="{}"/>"#,
        hex(PAPER)
    );
    for (index, shape) in drawing.shapes.iter().enumerate() {
        let moves = drawing
            .stretch
            .is_some_and(|stretch| index >= stretch.from_shape);
        svg.push('\n');
        svg += &match shape {
            Shape::Text(words) => text(words, moves.then_some(width)),
            Shape::Path(outlines, paint) if moves => format!(
                r#"<svg {view} preserveAspectRatio="none">{}</svg>"#,
                path(outlines, *paint, r#" vector-effect="non-scaling-stroke""#)
            ),
            Shape::Path(outlines, paint) => path(outlines, *paint, ""),
        };
    }
    svg + "\n</svg>\n"
}

/// The text of an SVG file, which is marked as written by lab and says what it was made from.
pub fn document(svg: &str, source: &str) -> String {
    let (tag, content) = svg.split_once('>').unwrap_or_default();
    let description = html! { desc { (crate::one_line(source)) } }.into_string();
    format!("{}\n{tag}>{description}{content}", crate::SIGNATURE)
}

/// Renders a text. If the drawing's `width` is given, the text moves in proportion to it.
fn text(words: &Text, width: Option<f64>) -> String {
    let (x, y) = (number(words.at.0), number(words.at.1));
    let place = match width {
        _ if words.is_turned => format!(r#"transform="translate({x} {y}) rotate(-90)""#),
        Some(width) => format!(r#"x="{:.2}%" y="{y}""#, 100.0 * words.at.0 / width),
        None => format!(r#"x="{x}" y="{y}""#),
    };
    let anchor = match words.anchor {
        Anchor::Start => "",
        Anchor::Middle => r#" text-anchor="middle""#,
        Anchor::End => r#" text-anchor="end""#,
    };
    let escaped = html! { (words.text) }.into_string();
    format!(
        r#"<text {place}{anchor} fill="{}">{escaped}</text>"#,
        hex(INK)
    )
}

fn path(outlines: &[Outline], paint: Paint, more: &str) -> String {
    let steps = String::from_iter(outlines.iter().map(steps));
    let stroke = |colour, thickness: f64| {
        format!(
            r#"fill="none" stroke="{}" stroke-width="{thickness:.2}""#,
            hex(colour)
        )
    };
    let paint = match paint {
        Paint::Fill(colour) => format!(r#"fill="{}""#, hex(colour)),
        Paint::Tint(colour) => format!(r#"fill="{}" opacity="{TINT}""#, hex(colour)),
        Paint::Stroke(colour, thickness) => stroke(colour, thickness),
        Paint::Dashes(colour, thickness) => {
            let [dash, gap] = Paint::dash_pattern(thickness).map(number);
            format!(
                r#"{} stroke-dasharray="{dash} {gap}""#,
                stroke(colour, thickness)
            )
        }
    };
    format!(r#"<path d="{steps}" {paint}{more}/>"#)
}

fn steps(outline: &Outline) -> String {
    let through = |points: &[Point]| {
        let pairs = points
            .iter()
            .map(|&(x, y)| format!("{},{}", number(x), number(y)));
        format!("M{}", Vec::from_iter(pairs).join(" "))
    };
    match outline {
        Outline::Line(points) => through(points),
        Outline::Polygon(points) => through(points) + "z",
        Outline::Circle((x, y), radius) => {
            let (half, whole) = (number(*radius), number(2.0 * radius));
            let arc = format!("a{half},{half} 0 1,0 ");
            format!(
                "{}{arc}{whole},0{arc}-{whole},0z",
                through(&[(x - radius, *y)])
            )
        }
    }
}

/// A length to a tenth of its unit, which is finer than a screen or a printer shows.
fn number(length: f64) -> String {
    ((length * 10.0).round() / 10.0 + 0.0).to_string()
}

fn hex(Colour([red, green, blue]): Colour) -> String {
    format!("#{red:02X}{green:02X}{blue:02X}")
}
