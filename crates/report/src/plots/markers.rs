//! The markers of series, which differ in shape so that they need no colour.

use super::drawing::{BLUE, Colour, Drawing, GREEN, INK, ORANGE, Outline, PINK, Paint, Point, RED};

#[derive(Clone, Copy)]
pub struct Marker {
    form: Form,
    colour: Colour,
    is_filled: bool,
}

#[derive(Clone, Copy)]
enum Form {
    Circle,
    Square,
    Triangle,
    Diamond,
    Cross,
    Plus,
}

impl Marker {
    pub const DOT: Self = Self::filled(Form::Circle, BLUE);
    pub const RING: Self = Self::open(Form::Circle, BLUE);
    pub const DIAMOND: Self = Self::filled(Form::Diamond, INK);
    /// The markers for series that share a plot. Neighbours differ in lightness too.
    pub const SERIES: [Self; 6] = [
        Self::RING,
        Self::filled(Form::Triangle, ORANGE),
        Self::open(Form::Cross, INK),
        Self::open(Form::Square, PINK),
        Self::filled(Form::Diamond, GREEN),
        Self::open(Form::Plus, RED),
    ];

    pub const fn swatch(colour: Colour) -> Self {
        Self::filled(Form::Square, colour)
    }

    const fn filled(form: Form, colour: Colour) -> Self {
        Self {
            form,
            colour,
            is_filled: true,
        }
    }

    const fn open(form: Form, colour: Colour) -> Self {
        Self {
            form,
            colour,
            is_filled: false,
        }
    }

    pub fn draw(self, drawing: &mut Drawing, places: impl IntoIterator<Item = Point>, radius: f64) {
        let paint = if self.is_filled {
            Paint::Fill(self.colour)
        } else {
            Paint::Stroke(self.colour, 0.4 * radius)
        };
        let outlines = places
            .into_iter()
            .flat_map(|place| self.outlines(place, radius));
        drawing.path(outlines, paint);
    }

    fn outlines(self, (x, y): Point, radius: f64) -> Vec<Outline> {
        let around = |corners: &[Point]| {
            let place = |(across, down): &Point| (x + across * radius, y + down * radius);
            Vec::from_iter(corners.iter().map(place))
        };
        let polygon = |corners: &[Point]| vec![Outline::Polygon(around(corners))];
        let lines = |ends: [[Point; 2]; 2]| ends.map(|ends| Outline::Line(around(&ends))).into();
        match self.form {
            Form::Circle => vec![Outline::Circle((x, y), radius)],
            Form::Square => polygon(&[(-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9)]),
            Form::Triangle => polygon(&[(0.0, -1.4), (1.3, 0.9), (-1.3, 0.9)]),
            Form::Diamond => polygon(&[(0.0, -1.4), (1.4, 0.0), (0.0, 1.4), (-1.4, 0.0)]),
            Form::Cross => lines([[(-1.0, -1.0), (1.0, 1.0)], [(-1.0, 1.0), (1.0, -1.0)]]),
            Form::Plus => lines([[(-1.3, 0.0), (1.3, 0.0)], [(0.0, -1.3), (0.0, 1.3)]]),
        }
    }
}
