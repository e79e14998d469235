//! Cars and warnings.

use egospaces::highway::{post_warning, Car};
use egospaces::{EgoSpaces, Error, Position, Profile};

fn road() -> EgoSpaces {
    EgoSpaces::new(100, 0)
}

#[test]
fn a_car_brakes_near_a_warning_and_speeds_up_beyond_it() {
    let mut spaces = road();
    post_warning(&mut spaces, 200, 80).unwrap();
    let car = Car::enter(&mut spaces, 0, 100, "commuter").unwrap();
    let metres = [(); 5].map(|()| {
        spaces.tick().unwrap();
        spaces.position(car.host).unwrap().0
    });
    assert_eq!(metres, [100, 180, 260, 340, 440]);
}

#[test]
fn a_car_keeps_to_the_lowest_advice_and_never_exceeds_its_cruising_speed() {
    let mut spaces = road();
    let car = Car::enter(&mut spaces, 0, 30, "commuter").unwrap();
    let speeds = [40, 10, 20].map(|advice| {
        post_warning(&mut spaces, 50, advice).unwrap();
        car.speed()
    });
    assert_eq!(speeds, [30, 10, 10]);
}

#[test]
fn a_car_hears_a_distant_warning_through_the_car_ahead() {
    let mut spaces = road();
    post_warning(&mut spaces, 180, 5).unwrap();
    let car = Car::enter(&mut spaces, 0, 30, "commuter").unwrap();
    assert_eq!(car.speed(), 30);
    Car::enter(&mut spaces, 90, 30, "commuter").unwrap();
    assert_eq!(car.speed(), 5);
}

#[test]
fn a_faster_car_looks_further() {
    let mut spaces = road();
    post_warning(&mut spaces, 90, 5).unwrap();
    let car = Car::enter(&mut spaces, 0, 7, "commuter").unwrap();
    car.cruise_at(&mut spaces, 8).unwrap();
    spaces.tick().unwrap();
    assert_eq!(spaces.position(car.host), Ok(Position(8, 0)));
    car.cruise_at(&mut spaces, 9).unwrap();
    assert_eq!(car.speed(), 5);
}

#[test]
fn advice_counts_only_from_a_beacon_and_as_last_updated() {
    let mut spaces = road();
    let car = Car::enter(&mut spaces, 0, 30, "commuter").unwrap();
    let advice = |speed: i64| Profile::of("advised speed", speed);
    let sign = spaces.add_agent(car.host, Profile::default()).unwrap();
    let item = spaces.publish(sign, advice(10)).unwrap();
    assert_eq!(car.speed(), 30);
    spaces
        .set_agent_profile(sign, Profile::of("role", "beacon"))
        .unwrap();
    let speeds = [20, 260, 0, -1].map(|speed| {
        spaces.update(sign, item, advice(speed)).unwrap();
        car.speed()
    });
    assert_eq!(speeds, [20, 30, 0, 30]);
}

#[test]
fn a_patrol_clears_the_nearest_warning_for_all_cars() {
    let mut spaces = road();
    let far = post_warning(&mut spaces, 80, 20).unwrap();
    let near = post_warning(&mut spaces, 40, 10).unwrap();
    let car = Car::enter(&mut spaces, 0, 30, "commuter").unwrap();
    let patrol = Car::enter(&mut spaces, 10, 30, "patrol").unwrap();
    let steps = [(); 3].map(|()| (patrol.clear_nearest(&mut spaces).unwrap(), car.speed()));
    assert_eq!(steps, [(Some(near), 20), (Some(far), 30), (None, 30)]);
}

#[test]
fn an_ordinary_driver_cannot_clear_a_warning() {
    let mut spaces = road();
    let warning = post_warning(&mut spaces, 40, 10).unwrap();
    let car = Car::enter(&mut spaces, 0, 30, "commuter").unwrap();
    assert_eq!(car.clear_nearest(&mut spaces), Err(Error::Denied(warning)));
    assert_eq!(car.speed(), 10);
}
