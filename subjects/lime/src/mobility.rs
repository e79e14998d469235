//! Places, and seeded movement between random waypoints.

/// A place on the plane, in metres.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Point {
    /// Metres to the east.
    pub x: u16,
    /// Metres to the north.
    pub y: u16,
}

impl Point {
    /// The place with these coordinates.
    pub fn new(x: u16, y: u16) -> Self {
        Self { x, y }
    }

    pub(crate) fn is_within(self, range: u16, other: Self) -> bool {
        let east = u64::from(self.x.abs_diff(other.x));
        let north = u64::from(self.y.abs_diff(other.y));
        east * east + north * north <= u64::from(range).pow(2)
    }
}

/// A linear congruential generator, with Knuth's constants for MMIX.
pub(crate) struct Random(pub(crate) u64);

impl Random {
    fn up_to(&mut self, most: u16) -> u16 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005);
        self.0 = self.0.wrapping_add(1_442_695_040_888_963_407);
        // The low bits of such a generator have short periods.
        ((self.0 >> 32) % (u64::from(most) + 1)) as u16
    }
}

/// The state of a host that roams.
pub(crate) struct Walk {
    pub(crate) corner: Point,
    pub(crate) speed: u16,
    pub(crate) waypoint: Point,
}

impl Walk {
    /// Where the host is one tick later. At a waypoint it draws the next one.
    pub(crate) fn step(&mut self, from: Point, random: &mut Random) -> Point {
        if from == self.waypoint {
            self.waypoint = Point::new(random.up_to(self.corner.x), random.up_to(self.corner.y));
        }
        let approach = |here: u16, goal: u16| {
            goal.clamp(
                here.saturating_sub(self.speed),
                here.saturating_add(self.speed),
            )
        };
        Point::new(
            approach(from.x, self.waypoint.x),
            approach(from.y, self.waypoint.y),
        )
    }
}
