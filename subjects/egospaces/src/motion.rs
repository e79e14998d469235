//! Where hosts are, and how they move.

/// Metres to the east and to the north of the origin.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position(pub i32, pub i32);

impl Position {
    /// The straight distance, rounded down to whole metres.
    pub fn distance(self, to: Self) -> u64 {
        let square = |from: i32, to: i32| u128::from(from.abs_diff(to)).pow(2);
        (square(self.0, to.0) + square(self.1, to.1)).isqrt() as u64
    }
}

/// How far a host moves in one tick. The default stands still.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Motion {
    /// Metres to the east.
    pub east: i16,
    /// Metres to the north.
    pub north: i16,
    /// The most metres that chance adds or takes away along each axis.
    pub jitter: u8,
}

impl Motion {
    pub(crate) fn advance(self, from: Position, dice: &mut Dice) -> Position {
        let east = i32::from(self.east) + dice.around_zero(self.jitter);
        let north = i32::from(self.north) + dice.around_zero(self.jitter);
        Position(from.0.saturating_add(east), from.1.saturating_add(north))
    }
}

/// The generator SplitMix64.
pub(crate) struct Dice(pub(crate) u64);

impl Dice {
    fn around_zero(&mut self, spread: u8) -> i32 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mut bits = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        let faces = 2 * u64::from(spread) + 1;
        ((bits ^ (bits >> 31)) % faces) as i32 - i32::from(spread)
    }
}
