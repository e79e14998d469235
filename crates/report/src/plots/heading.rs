//! What stands above a plot: its title, and its legend.

use super::drawing::{Anchor, Drawing, Outline, Paint};
use super::markers::Marker;

/// What an entry of a legend shows before its name.
#[derive(Clone, Copy)]
pub enum Symbol {
    Marker(Marker),
    Line(Paint),
}

/// Writes each part of a title on lines of its own.
pub fn title(drawing: &mut Drawing, parts: &[&str]) {
    let margin = drawing.medium.em / 3.0;
    drawing.height += margin;
    for part in parts {
        let lines = drawing.wrapped(part, drawing.medium.width - 2.0 * margin, 3);
        drawing.append_lines(&lines, margin, Anchor::Start);
    }
    drawing.height += margin;
}

/// Draws a legend, on as many lines as it needs.
pub fn legend(drawing: &mut Drawing, entries: &[(String, Symbol)]) {
    let (em, width) = (drawing.medium.em, drawing.medium.width);
    let (start, mut x) = (em / 3.0, f64::INFINITY);
    for (name, symbol) in entries {
        let symbol_width = match symbol {
            Symbol::Marker(_) => 0.8 * em,
            Symbol::Line(_) => 2.0 * em,
        };
        let name = drawing.wrapped(name, width - 3.0 * em, 1).concat();
        let length = symbol_width + 0.3 * em + drawing.room(&name);
        if x + length > width {
            x = start;
            drawing.height += drawing.leading();
        }
        let y = drawing.height - drawing.leading() / 2.0;
        match *symbol {
            Symbol::Marker(marker) => marker.draw(drawing, [(x + 0.4 * em, y)], 0.28 * em),
            Symbol::Line(paint) => {
                drawing.path([Outline::Line(vec![(x, y), (x + symbol_width, y)])], paint);
            }
        }
        drawing.text(&name, (x + symbol_width + 0.3 * em, y), Anchor::Start);
        x += length + 0.7 * em;
    }
    drawing.height += em / 3.0;
}
