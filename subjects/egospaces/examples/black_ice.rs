//! A car hears of black ice through the lorry ahead of it, and brakes until a patrol clears it.

use egospaces::highway::{post_warning, Car};
use egospaces::{EgoSpaces, Result};

fn main() -> Result<()> {
    let mut spaces = EgoSpaces::new(150, 1);
    post_warning(&mut spaces, 600, 8)?;
    let lorry = Car::enter(&mut spaces, 300, 15, "haulier")?;
    let car = Car::enter(&mut spaces, 0, 30, "commuter")?;
    println!("Radios reach 150 m. A beacon at 600 m warns of ice, and advises a speed of 8.");

    let mut tick = 0;
    while car.speed() == 30 {
        tick = spaces.tick()?;
    }
    let (car_at, lorry_at) = (spaces.position(car.host)?.0, spaces.position(lorry.host)?.0);
    println!("Tick {tick}: the car at {car_at} m hears of it through the lorry at {lorry_at} m.");
    println!("The car slows to {}.", car.speed());

    if let Err(refusal) = car.clear_nearest(&mut spaces) {
        println!("Its driver tries to take the warning down: {refusal}.");
    }

    let patrol = Car::enter(&mut spaces, 590, 5, "patrol")?;
    patrol.clear_nearest(&mut spaces)?;
    println!(
        "A patrol salts the road. The car is back at {}.",
        car.speed()
    );
    Ok(())
}
