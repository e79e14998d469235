//! Ten minutes at a reception desk: three people wander, and their calls follow them.

use active_badge::{
    Audience, BadgeId, Error, Exchange, Extension, Forwarding, LocationService, Office, Privacy,
    Route, SensorId, Simulation,
};

const STAFF: [(&str, &str); 3] = [("ann", "lab"), ("bob", "library"), ("cy", "kitchen")];

fn main() -> Result<(), Error> {
    let mut office = Office::default();
    office.add_room("hall", &[])?;
    office.add_sensor(SensorId(0), "hall")?;
    for (number, (_, room)) in (1..).zip(STAFF) {
        office.add_room(room, &["hall"])?;
        office.add_sensor(SensorId(number), room)?;
        office.add_phone(Extension(200 + number), room)?;
    }

    let mut world = Simulation::new(office.clone(), 1992);
    world.loss_percent = 10;
    world.wander_percent = 15;
    let mut service = LocationService::new(office);
    let mut exchange = Exchange::connect(&mut service);
    for (number, (person, room)) in (1..).zip(STAFF) {
        service.issue(person, BadgeId(number))?;
        world.place(BadgeId(number), room)?;
        exchange.set_forwarding(person, Forwarding::new(Extension(200 + number)))?;
    }
    let privacy = Privacy {
        history: Audience::Nobody,
        ..Privacy::default()
    };
    service.set_privacy("cy", privacy)?;
    service.notify("reception", "bob", |seen| println!("NOTIFY bob: {seen:?}"))?;

    while world.now() < 600 {
        for sighting in world.tick() {
            service.report(sighting)?;
        }
        service.advance_to(world.now())?;
        if world.now().is_multiple_of(120) {
            let (location, route) = (service.find("reception", "ann")?, exchange.call("ann")?);
            println!(
                "{} s, FIND ann: {location:?}; her call: {route:?}",
                world.now()
            );
            if let Route::Forwarded(phone) | Route::Desk(phone) = route {
                exchange.hang_up(phone)?;
            }
        }
    }
    println!("WITH ann: {:?}", service.with("reception", "ann")?);
    println!("LOOK hall: {:?}", service.look("reception", "hall")?);
    for person in ["bob", "cy"] {
        match service.history("reception", person) {
            Ok(visits) => println!("HISTORY {person}: {visits:?}"),
            Err(error) => println!("HISTORY {person}: {error}"),
        }
    }
    println!("cy was asked about: {:?}", service.take_inquiries("cy")?);
    Ok(())
}
