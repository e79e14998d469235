//! Scales with round ticks, and the rectangle in which two of them place values.

use std::ops::Range;

use super::drawing::{Anchor, Drawing, GRID, INK, Outline, Paint, Point};

/// The bound on values that are plotted, as larger axes cannot be divided into ticks.
const LARGEST: f64 = 1e15;
/// The size from which the label of a tick has an exponent.
const LONG_NUMBER: f64 = 1e6;

/// The values along one axis.
#[derive(Clone)]
pub struct Scale {
    range: Range<f64>,
    /// Whether the values are counts, so that a tick between two would mean nothing.
    is_whole: bool,
}

/// A value that is marked on an axis, with its label.
pub type Tick = (f64, String);

/// The rectangle of one plot within a drawing, with the values that it spans.
pub struct Frame<'a> {
    pub top_left: Point,
    pub bottom_right: Point,
    pub across: &'a Scale,
    pub up: &'a Scale,
}

pub fn is_drawable(value: f64) -> bool {
    value.abs() < LARGEST
}

/// A number as it is printed, with a minus sign in place of a hyphen.
pub fn with_minus(number: &str) -> String {
    number.replace('-', "−")
}

impl Scale {
    /// A scale that holds all the values, with some room at both ends.
    pub fn around(values: impl IntoIterator<Item = f64>) -> Self {
        let ends = values.into_iter().map(|value| (value, value));
        let ends = ends.reduce(|(low, high), (value, _)| (low.min(value), high.max(value)));
        let (low, high) = ends.unwrap_or((0.0, 1.0));
        let room = match (high - low) * 0.05 {
            room if room > 1e-7 * high.abs().max(1.0) => room,
            _ => 0.05 * high.abs().max(1.0),
        };
        Self {
            range: low - room..high + room,
            is_whole: false,
        }
    }

    /// A scale from 0 to this count.
    pub fn counting(count: usize) -> Self {
        Self {
            range: 0.0..count as f64,
            is_whole: true,
        }
    }

    /// The finest round ticks for which `fits` holds, given the distance between two as a share of
    /// the axis. There are two at least, unless a single one is all that fits.
    pub fn ticks(&self, fits: impl Fn(&[Tick], f64) -> bool) -> Vec<Tick> {
        let span = self.range.end - self.range.start;
        let finest = (span / 10.0).log10().floor() as i32;
        let finest = if self.is_whole { finest.max(0) } else { finest };
        let mut ticks: Vec<Tick> = Vec::new();
        for (factor, power) in
            (finest..finest + 3).flat_map(|power| [1.0, 2.0, 5.0].map(|factor| (factor, power)))
        {
            let step = factor * 10_f64.powi(power);
            let (first, last) = (
                (self.range.start / step).ceil(),
                (self.range.end / step).floor(),
            );
            let values = (first as i64..=last as i64).map(|multiple| multiple as f64 * step);
            let coarser = Vec::from_iter(values.map(|value| (value, tick_label(value, power))));
            if let (Some(lowest), Some(highest)) = (ticks.first(), ticks.last())
                && coarser.len() < 2
            {
                let ends = vec![lowest.clone(), highest.clone()];
                let apart = (ends[1].0 - ends[0].0) / span;
                return if fits(&ends, apart) {
                    ends
                } else {
                    ends[..1].into()
                };
            }
            ticks = coarser;
            if fits(&ticks, step / span) {
                break;
            }
        }
        ticks
    }

    /// Ticks whose labels fit side by side along an axis of this length.
    pub fn ticks_across(&self, drawing: &Drawing, length: f64) -> Vec<Tick> {
        self.ticks(|ticks, apart| {
            let least = widest_label(drawing, ticks) + 0.6 * drawing.medium.em;
            ticks.len() <= 7 && apart * length >= least
        })
    }

    /// Ticks whose labels fit one above the other along an axis of this length.
    pub fn ticks_up(&self, drawing: &Drawing, length: f64) -> Vec<Tick> {
        self.ticks(|ticks, apart| ticks.len() <= 7 && apart * length >= 1.5 * drawing.medium.em)
    }

    /// How far along the axis a value lies, from 0 to 1.
    pub fn share(&self, value: f64) -> f64 {
        (value - self.range.start) / (self.range.end - self.range.start)
    }
}

pub fn widest_label(drawing: &Drawing, ticks: &[Tick]) -> f64 {
    let widths = ticks.iter().map(|(_, label)| drawing.room(label));
    widths.fold(0.0, f64::max)
}

/// The label of a tick, on an axis whose step is a small multiple of ten to this power.
fn tick_label(value: f64, power: i32) -> String {
    with_minus(&if value.abs() >= LONG_NUMBER {
        let digits = (value.abs().log10().floor() as i32 - power).max(0) as usize;
        format!("{value:.digits$e}")
    } else {
        crate::decimal(Some(value), (-power).max(0) as usize)
    })
}

impl Frame<'_> {
    /// The point of the drawing for a pair of values.
    pub fn place(&self, (x, y): Point) -> Point {
        let ((left, top), (right, bottom)) = (self.top_left, self.bottom_right);
        (
            left + self.across.share(x) * (right - left),
            bottom - self.up.share(y) * (bottom - top),
        )
    }

    /// Draws a faint line through the plot at each tick.
    pub fn grid(&self, drawing: &mut Drawing, across: &[Tick], up: &[Tick]) {
        let ((left, top), (right, bottom)) = (self.top_left, self.bottom_right);
        let mut lines = Vec::new();
        for (value, _) in across {
            let x = self.place((*value, 0.0)).0;
            lines.push(Outline::Line(vec![(x, top), (x, bottom)]));
        }
        for (value, _) in up {
            let y = self.place((0.0, *value)).1;
            lines.push(Outline::Line(vec![(left, y), (right, y)]));
        }
        drawing.path(lines, Paint::Stroke(GRID, drawing.hairline()));
    }

    /// Draws the lower edge, with the labels of these ticks below it.
    pub fn lower_axis(&self, drawing: &mut Drawing, ticks: &[Tick]) {
        let ((left, _), (right, bottom)) = (self.top_left, self.bottom_right);
        let em = drawing.medium.em;
        let mut lines = vec![Outline::Line(vec![(left, bottom), (right, bottom)])];
        for (value, label) in ticks {
            let x = self.place((*value, 0.0)).0;
            lines.push(Outline::Line(vec![(x, bottom), (x, bottom + em / 4.0)]));
            let inside = x.min(drawing.medium.width - drawing.room(label) / 2.0);
            drawing.text(label, (inside, bottom + 0.9 * em), Anchor::Middle);
        }
        drawing.path(lines, Paint::Stroke(INK, drawing.hairline()));
    }

    /// Draws the left edge, with the labels of these ticks beside it.
    pub fn left_axis(&self, drawing: &mut Drawing, ticks: &[Tick]) {
        let ((left, top), (_, bottom)) = (self.top_left, self.bottom_right);
        for (value, label) in ticks {
            let y = self.place((0.0, *value)).1;
            drawing.text(label, (left - drawing.medium.em / 3.0, y), Anchor::End);
        }
        let edge = Outline::Line(vec![(left, top), (left, bottom)]);
        drawing.path([edge], Paint::Stroke(INK, drawing.hairline()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(scale: Scale, most: usize, expected: &str) {
        let ticks = scale.ticks(|ticks, _| ticks.len() <= most);
        let labels = Vec::from_iter(ticks.into_iter().map(|(_, label)| label));
        assert_eq!(labels.join(" "), expected);
    }

    #[test]
    fn ticks_are_round_and_as_fine_as_there_is_room_for() {
        check(Scale::around([0.0, 1.0]), 6, "0.0 0.2 0.4 0.6 0.8 1.0");
        check(Scale::around([-0.12, 0.31]), 3, "0.0 0.2");
        check(Scale::around([0.55, 0.95]), 2, "0.6 0.8");
        check(Scale::around([0.0, 4e9]), 3, "0 2e9 4e9");
        check(Scale::counting(2), 7, "0 1 2");
    }
}
