//! An application: cars on an eastbound road brake for the hazards that they hear of.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use crate::access::{Operation, Policy};
use crate::error::Result;
use crate::ids::{AgentId, HostId, ItemId, ViewId};
use crate::middleware::EgoSpaces;
use crate::motion::{Motion, Position};
use crate::network::Metric;
use crate::profile::{Constraint, Profile, Value};
use crate::view::{Event, ViewSpec};

/// A car looks as far as it travels in this many ticks at its cruising speed.
const LOOKAHEAD: u64 = 10;

/// Sets up a roadside beacon, which warns of a hazard and advises a speed in metres a tick.
/// Everyone may read the warning, and only an agent whose `role` is `patrol` may take it.
pub fn post_warning(spaces: &mut EgoSpaces, metre: i32, speed: u8) -> Result<ItemId> {
    let host = spaces.add_host(Position(metre, 0), Profile::default())?;
    let beacon = spaces.add_agent(host, Profile::of("role", "beacon"))?;
    let patrols = Constraint::is("role", "patrol");
    let policy = Policy::read_only().grant(Operation::Take, patrols, Constraint::Any);
    spaces.set_policy(beacon, policy)?;
    spaces.publish(beacon, Profile::of("advised speed", i64::from(speed)))
}

struct Dashboard {
    host: HostId,
    cruising: u8,
    advice: BTreeMap<ItemId, u8>,
}

impl Dashboard {
    fn speed(&self) -> u8 {
        self.advice.values().copied().fold(self.cruising, u8::min)
    }

    fn hear(&mut self, event: &Event) {
        match event {
            Event::Entered(warning) | Event::Updated(warning) => {
                if let Some(Value::Number(speed)) = warning.fields.get("advised speed") {
                    self.advice
                        .insert(warning.id, u8::try_from(*speed).unwrap_or(u8::MAX));
                }
            }
            Event::Left(warning) => {
                self.advice.remove(&warning.id);
            }
        }
    }

    fn drive(&self, spaces: &mut EgoSpaces) -> Result<()> {
        let east = self.speed().into();
        spaces.set_motion(
            self.host,
            Motion {
                east,
                ..Motion::default()
            },
        )
    }
}

/// A car that keeps to the lowest speed that any beacon in its view advises, ahead or behind.
pub struct Car {
    /// The host, which also relays for other cars.
    pub host: HostId,
    /// The agent that looks out for warnings.
    pub driver: AgentId,
    view: ViewId,
    dashboard: Rc<RefCell<Dashboard>>,
}

impl Car {
    /// Puts a car on the road, with a driver of this role.
    pub fn enter(spaces: &mut EgoSpaces, metre: i32, cruising: u8, role: &str) -> Result<Self> {
        let host = spaces.add_host(Position(metre, 0), Profile::default())?;
        let driver = spaces.add_agent(host, Profile::of("role", role))?;
        let view = spaces.declare(driver, lookout(cruising))?;
        let advice = BTreeMap::new();
        let dashboard = Rc::new(RefCell::new(Dashboard {
            host,
            cruising,
            advice,
        }));
        dashboard.borrow().drive(spaces)?;

        let shared = Rc::clone(&dashboard);
        spaces.listen(view, move |spaces, event| {
            shared.borrow_mut().hear(event);
            shared.borrow().drive(spaces)
        })?;
        Ok(Self {
            host,
            driver,
            view,
            dashboard,
        })
    }

    /// The speed at which the car moves now.
    pub fn speed(&self) -> u8 {
        self.dashboard.borrow().speed()
    }

    /// Sets the speed for a free road, and with it how far the car looks.
    pub fn cruise_at(&self, spaces: &mut EgoSpaces, cruising: u8) -> Result<()> {
        spaces.redefine(self.view, lookout(cruising))?;
        self.dashboard.borrow_mut().cruising = cruising;
        self.dashboard.borrow().drive(spaces)
    }

    /// Takes down the nearest warning in view, as only a patrol may. Returns which one that was.
    pub fn clear_nearest(&self, spaces: &mut EgoSpaces) -> Result<Option<ItemId>> {
        let Some(nearest) = spaces.read(self.view)?.into_iter().next() else {
            return Ok(None);
        };
        Ok(Some(spaces.take(self.view, nearest.id)?.id))
    }
}

fn lookout(cruising: u8) -> ViewSpec {
    ViewSpec {
        agents: Constraint::is("role", "beacon"),
        data: Constraint::Within("advised speed", 0..=i64::MAX),
        ..ViewSpec::within(Metric::Length, LOOKAHEAD * u64::from(cruising))
    }
}
