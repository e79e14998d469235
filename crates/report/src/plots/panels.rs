//! Lays out plots that share their axes, in rows and columns.

use super::axes::{Frame, Scale, widest_label};
use super::drawing::{Anchor, Drawing};

/// The most panels that fit one column of a page.
pub const MAX_PANELS: usize = 24;

/// One plot or several, with the same two axes.
pub struct Panels<'a> {
    /// The name of each panel, and a fact about it. Both are empty for a plot that has a title.
    pub headings: Vec<[String; 2]>,
    /// The title and the scale of the horizontal axis.
    pub across: (&'a str, Scale),
    /// The title and the scale of the vertical axis.
    pub up: (&'a str, Scale),
}

impl Panels<'_> {
    /// Draws the axes below all else, and has `fill` draw the panel with each number.
    pub fn draw(&self, drawing: &mut Drawing, mut fill: impl FnMut(&mut Drawing, usize, &Frame)) {
        let ((across_title, across), (up_title, up)) = (&self.across, &self.up);
        let (em, width, count) = (drawing.medium.em, drawing.medium.width, self.headings.len());
        let columns = match count {
            0..=1 => 1,
            2..=6 => 2,
            7..=15 => 3,
            _ => 4,
        };
        let panel_height = if count == 1 {
            0.58 * width
        } else {
            0.72 * width / columns as f64
        };
        let up_ticks = up.ticks_up(drawing, panel_height);
        let rows = count.div_ceil(columns);
        let up_lines = drawing.wrapped(up_title, rows as f64 * panel_height + 2.0 * em, 2);
        let left =
            up_lines.len() as f64 * drawing.leading() + widest_label(drawing, &up_ticks) + 0.6 * em;
        let gap = 0.9 * em;
        let pitch = (width - left + gap / 2.0) / columns as f64;
        let mut across_ticks = across.ticks_across(drawing, pitch - gap);
        if let [(first, _), .., (last, _)] = across_ticks[..]
            && columns > 1
        {
            // The last label of one panel must not run into the first of the next.
            let apart = pitch - (across.share(last) - across.share(first)) * (pitch - gap);
            if apart < widest_label(drawing, &across_ticks) + em / 4.0 {
                across_ticks.pop();
            }
        }
        let start = drawing.height;
        for (row, headings) in self.headings.chunks(columns).enumerate() {
            let lines = |[name, fact]: &[String; 2]| {
                let room = pitch - gap / 2.0;
                [
                    drawing.wrapped(name, room, 2),
                    drawing.wrapped(fact, room, 1),
                ]
                .concat()
            };
            let headings = Vec::from_iter(headings.iter().map(lines));
            let most = headings.iter().map(Vec::len).max().unwrap_or(0);
            let top = drawing.height + most as f64 * drawing.leading() + 0.4 * em;
            for (column, lines) in headings.iter().enumerate() {
                let (x, number) = (left + column as f64 * pitch, row * columns + column);
                drawing.height = top - 0.1 * em - lines.len() as f64 * drawing.leading();
                drawing.append_lines(lines, x, Anchor::Start);
                let frame = Frame {
                    top_left: (x, top),
                    bottom_right: (x + pitch - gap, top + panel_height),
                    across,
                    up,
                };
                frame.grid(drawing, &across_ticks, &up_ticks);
                fill(drawing, number, &frame);
                let is_lowest = number + columns >= count;
                frame.lower_axis(drawing, if is_lowest { &across_ticks } else { &[] });
                frame.left_axis(drawing, if column == 0 { &up_ticks } else { &[] });
            }
            drawing.height = top + panel_height;
        }
        drawing.turned_lines(&up_lines, (start + drawing.height) / 2.0);
        drawing.height += 1.6 * em;
        let lines = drawing.wrapped(across_title, width - left, 2);
        drawing.append_lines(&lines, (left + width) / 2.0, Anchor::Middle);
        drawing.height += em / 4.0;
    }
}
