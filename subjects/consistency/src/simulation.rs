//! People who walk around a ring of rooms, and sensors that lose their calibration, from a seed.

use crate::{Context, Error, Instruction, Seconds};

/// The chance in percent that a person goes to the next room in one second.
const WALK_PERCENT: u64 = 20;

struct Sensor {
    name: String,
    drift_percent: u64,
    has_drifted: bool,
    suspended_until: Seconds,
}

/// A source of location contexts, such as `ann`, `in`, `room-2`. Equal seeds give equal runs.
pub struct Simulation {
    random: u64,
    now: Seconds,
    rooms: usize,
    people: Vec<(String, usize)>,
    sensors: Vec<Sensor>,
}

impl Simulation {
    /// Puts these people in the first of a ring of rooms, at time 0.
    pub fn new(seed: u64, people: &[&str], rooms: usize) -> Result<Self, Error> {
        if rooms < 2 {
            return Err(Error::TooFewRooms);
        }
        Ok(Self {
            random: seed,
            now: 0,
            rooms,
            people: people.iter().map(|name| (name.to_string(), 0)).collect(),
            sensors: Vec::new(),
        })
    }

    /// Adds a sensor that reports everybody's room. Each second it drifts with this chance, and
    /// then is one room off until it is recalibrated.
    pub fn add_sensor(&mut self, name: &str, drift_percent: u64) -> Result<(), Error> {
        if self.sensors.iter().any(|sensor| sensor.name == name) {
            return Err(Error::Duplicate(name.into()));
        }
        self.sensors.push(Sensor {
            name: name.into(),
            drift_percent,
            has_drifted: false,
            suspended_until: 0,
        });
        Ok(())
    }

    /// Has a sensor follow an instruction.
    pub fn instruct(&mut self, name: &str, instruction: Instruction) -> Result<(), Error> {
        let sensor = self.sensors.iter_mut().find(|sensor| sensor.name == name);
        let sensor = sensor.ok_or_else(|| Error::UnknownSource(name.into()))?;
        match instruction {
            Instruction::Recalibrate => sensor.has_drifted = false,
            Instruction::SuspendUntil(time) => sensor.suspended_until = time,
        }
        Ok(())
    }

    /// The time on the clock.
    pub fn now(&self) -> Seconds {
        self.now
    }

    /// The room in which a person truly is.
    pub fn room_of(&self, person: &str) -> Option<String> {
        let (_, room) = self.people.iter().find(|(name, _)| name == person)?;
        Some(room_name(*room))
    }

    /// Lets one second pass, and returns what the sensors report then.
    pub fn tick(&mut self) -> Vec<Context> {
        self.now += 1;
        for (_, room) in &mut self.people {
            if happens(&mut self.random, WALK_PERCENT) {
                *room = (*room + 1) % self.rooms;
            }
        }
        let mut reports = Vec::new();
        for sensor in &mut self.sensors {
            sensor.has_drifted |= happens(&mut self.random, sensor.drift_percent);
            if self.now < sensor.suspended_until {
                continue;
            }
            for (person, room) in &self.people {
                let sensed = room_name((room + usize::from(sensor.has_drifted)) % self.rooms);
                reports.push(Context::new(
                    &sensor.name,
                    self.now,
                    [person, "in", &sensed],
                ));
            }
        }
        reports
    }
}

fn room_name(number: usize) -> String {
    format!("room-{number}")
}

/// Draws from a linear congruential generator with Knuth's constants, whose high bits are the good ones.
fn happens(state: &mut u64, percent: u64) -> bool {
    *state = state
        .wrapping_mul(6364136223846793005)
        .wrapping_add(1442695040888963407);
    (*state >> 33) % 100 < percent
}
