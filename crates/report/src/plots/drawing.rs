//! A picture as paths and texts, in no format yet. Its origin is the top left corner.

use super::font;
use crate::one_line;

// The page's style sheet knows these four by their values, to turn them dark.
pub const INK: Colour = Colour([0x22, 0x22, 0x22]);
pub const GRID: Colour = Colour([0xe4, 0xe4, 0xe4]);
pub const BLUE: Colour = Colour([0x00, 0x72, 0xb2]);
pub const PAPER: Colour = Colour([0xff, 0xff, 0xff]);
// With blue, these are Okabe and Ito's palette, which people with colour blindness can tell apart.
pub const ORANGE: Colour = Colour([0xe6, 0x9f, 0x00]);
pub const SKY: Colour = Colour([0x56, 0xb4, 0xe9]);
pub const RED: Colour = Colour([0xd5, 0x5e, 0x00]);
pub const GREEN: Colour = Colour([0x00, 0x9e, 0x73]);
pub const PINK: Colour = Colour([0xcc, 0x79, 0xa7]);

/// How much of what lies below a [`Paint::Tint`] it hides.
pub const TINT: f64 = 0.18;

pub type Point = (f64, f64);

#[derive(Clone, Copy, PartialEq)]
pub struct Colour(pub [u8; 3]);

/// Where a drawing is shown, which sets its width and the size of all in it.
#[derive(Clone, Copy)]
pub struct Medium {
    pub width: f64,
    /// The size of the text. Gaps, lines and markers are in proportion to it.
    pub em: f64,
    /// The unit of lengths in SVG.
    pub unit: &'static str,
}

pub struct Drawing {
    pub medium: Medium,
    /// The height so far. Each part of a plot is put below the last.
    pub height: f64,
    pub shapes: Vec<Shape>,
    pub stretch: Option<Stretch>,
}

/// Lets a plot grow with the screen, while its text keeps its size.
#[derive(Clone, Copy)]
pub struct Stretch {
    /// The position among the shapes of the first that moves with the width.
    pub from_shape: usize,
    pub widest: f64,
}

pub enum Shape {
    Path(Vec<Outline>, Paint),
    Text(Text),
}

pub enum Outline {
    Line(Vec<Point>),
    Polygon(Vec<Point>),
    Circle(Point, f64),
}

#[derive(Clone, Copy)]
pub enum Paint {
    Fill(Colour),
    /// A fill through which other shapes show.
    Tint(Colour),
    /// A line of this thickness.
    Stroke(Colour, f64),
    /// A dashed line of this thickness.
    Dashes(Colour, f64),
}

pub struct Text {
    pub text: String,
    /// The point on the baseline at which the text is anchored.
    pub at: Point,
    pub anchor: Anchor,
    /// Whether the text runs upwards.
    pub is_turned: bool,
}

#[derive(Clone, Copy)]
pub enum Anchor {
    Start,
    Middle,
    End,
}

impl Medium {
    /// The page, where a plot must fit a phone of 375 pixels with no scaling.
    pub const PAGE: Self = Self {
        width: 340.0,
        em: 12.0,
        unit: "",
    };
    /// A column of a paper. That of acmart has 241 points of TeX, and that of IEEEtran 252.
    pub const COLUMN: Self = Self {
        width: 239.0,
        em: 7.5,
        unit: "pt",
    };
}

impl Outline {
    pub fn rectangle((left, top): Point, (right, bottom): Point) -> Self {
        Self::Polygon(vec![
            (left, top),
            (right, top),
            (right, bottom),
            (left, bottom),
        ])
    }
}

impl Paint {
    pub fn colour(self) -> Colour {
        match self {
            Self::Fill(colour) | Self::Tint(colour) => colour,
            Self::Stroke(colour, _) | Self::Dashes(colour, _) => colour,
        }
    }

    /// The length of a dash and that of a gap, in a dashed line of this thickness.
    pub fn dash_pattern(thickness: f64) -> [f64; 2] {
        [3.0 * thickness, 1.5 * thickness]
    }
}

impl Drawing {
    pub fn new(medium: Medium) -> Self {
        Self {
            medium,
            height: 0.0,
            shapes: Vec::new(),
            stretch: None,
        }
    }

    /// The distance between two lines of text.
    pub fn leading(&self) -> f64 {
        1.25 * self.medium.em
    }

    /// The thickness of an axis.
    pub fn hairline(&self) -> f64 {
        self.medium.em / 14.0
    }

    /// The width that a text needs.
    pub fn room(&self, text: &str) -> f64 {
        font::room(text, self.medium.em)
    }

    /// Breaks a text into at most `most` lines of this width.
    pub fn wrapped(&self, text: &str, width: f64, most: usize) -> Vec<String> {
        font::wrapped(text, self.medium.em, width, most)
    }

    pub fn path(&mut self, outlines: impl IntoIterator<Item = Outline>, paint: Paint) {
        let outlines = Vec::from_iter(outlines);
        if !outlines.is_empty() {
            self.shapes.push(Shape::Path(outlines, paint));
        }
    }

    /// Writes a line of text whose middle is at the height of the point.
    pub fn text(&mut self, text: &str, (x, y): Point, anchor: Anchor) {
        self.shapes.push(Shape::Text(Text {
            text: one_line(text),
            at: (x, y + 0.35 * self.medium.em),
            anchor,
            is_turned: false,
        }));
    }

    /// Writes lines of text below all that is drawn.
    pub fn append_lines(&mut self, lines: &[String], x: f64, anchor: Anchor) {
        for line in lines {
            self.text(line, (x, self.height + self.leading() / 2.0), anchor);
            self.height += self.leading();
        }
    }

    /// Writes lines of text that run upwards along the left edge, centred at this height.
    pub fn turned_lines(&mut self, lines: &[String], middle: f64) {
        for (number, line) in (0..).zip(lines) {
            self.shapes.push(Shape::Text(Text {
                text: line.clone(),
                at: (self.medium.em + f64::from(number) * self.leading(), middle),
                anchor: Anchor::Middle,
                is_turned: true,
            }));
        }
    }
}
