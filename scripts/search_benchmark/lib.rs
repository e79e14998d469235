//! Functions that are hard to cover by chance. Every outcome of each decision can be reached.

pub fn triangle(a: i32, b: i32, c: i32) -> &'static str {
    let (a, b, c) = (i64::from(a), i64::from(b), i64::from(c));
    if a <= 0 || b <= 0 || c <= 0 {
        return "invalid";
    }
    if a + b <= c || a + c <= b || b + c <= a {
        return "no triangle";
    }
    if a == b && b == c {
        "equilateral"
    } else if a == b || b == c || a == c {
        "isosceles"
    } else if a * a + b * b == c * c {
        "right"
    } else {
        "scalene"
    }
}

fn is_leap(year: i32) -> bool {
    year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)
}

pub fn days_in_month(year: i32, month: u8) -> Option<u8> {
    if !(1583..=9999).contains(&year) {
        return None;
    }
    match month {
        1 | 3 | 5 | 7 | 8 | 10 | 12 => Some(31),
        4 | 6 | 9 | 11 => Some(30),
        2 if is_leap(year) => Some(29),
        2 => Some(28),
        _ => None,
    }
}

pub fn next_day(year: i32, month: u8, day: u8) -> Option<(i32, u8, u8)> {
    let last = days_in_month(year, month)?;
    if day == 0 || day > last {
        None
    } else if day < last {
        Some((year, month, day + 1))
    } else if month < 12 {
        Some((year, month + 1, 1))
    } else if year == 1999 {
        Some((2000, 1, 1))
    } else {
        Some((year + 1, 1, 1))
    }
}

pub fn nested_equalities(a: i32, b: i32, c: i32, d: i32) -> u8 {
    if a == 4_242 {
        if b == -77_001 {
            if c == a - b {
                if d == 1_000_003 {
                    return 4;
                }
                return 3;
            }
            return 2;
        }
        return 1;
    }
    0
}

pub fn coupled(x: i64, y: i64, z: i64) -> u8 {
    if x != y {
        return 0;
    }
    if z != 3 * y + 7 {
        return 1;
    }
    if x > 500_000 { 3 } else { 2 }
}

/// The example of the text on the alternating variable method.
pub fn flag(a: i32, b: i32, c: i32) -> i32 {
    let mut d = 0;
    if a > b + c {
        if b != c {
            d += 1;
        } else {
            d += 2;
        }
    }
    if d > 0 {
        if d == 2 && a > 1000 {
            return -1;
        }
        return d;
    }
    0
}

pub fn wide_integers(a: u64, b: i128) -> u8 {
    if a == u64::MAX - 12_345 {
        1
    } else if b == -(1 << 100) + 99 {
        2
    } else {
        0
    }
}

pub fn narrow_range(x: f64) -> u8 {
    if x > 1234.567_89 && x < 1234.567_90 {
        1
    } else if x == -0.125 {
        2
    } else if x > 1e200 && x < 1.000_1e200 {
        3
    } else {
        0
    }
}

pub fn small_circle(x: f32, y: f32) -> bool {
    let (dx, dy) = (x - 310.5, y + 42.25);
    if dx * dx + dy * dy < 0.0001 {
        return true;
    }
    false
}

pub fn quadratic(a: f64, b: f64, c: f64) -> u8 {
    if a == 0.0 {
        return if b == 0.0 { 0 } else { 1 };
    }
    let discriminant = b * b - 4.0 * a * c;
    if discriminant.abs() < 1e-9 && b > 10.0 {
        1
    } else if discriminant > 0.0 {
        2
    } else {
        0
    }
}

pub fn keyword(word: &str) -> u8 {
    match word {
        "while" => 1,
        "continue" | "break" => 2,
        "naïve" => 3,
        _ => 0,
    }
}

pub fn address(url: &str) -> Option<u8> {
    let rest = url.strip_prefix("https://")?;
    if rest.ends_with(".org") {
        Some(1)
    } else if rest.contains("admin") {
        Some(2)
    } else {
        Some(0)
    }
}

pub fn character_class(it: char) -> u8 {
    match it {
        'a'..='z' => 1,
        'α'..='ω' => 2,
        '\u{1F980}' => 3,
        _ if it == '€' => 4,
        _ => 0,
    }
}

pub fn file_type(bytes: &[u8]) -> &'static str {
    match bytes {
        [0x89, b'P', b'N', b'G', ..] => "png",
        [0xff, 0xd8, .., 0xd9] => "jpeg",
        [] => "empty",
        _ if bytes == b"GIF89a" => "gif",
        _ => "other",
    }
}

pub fn unlocks(code: [u16; 4]) -> bool {
    const KEY: [u16; 4] = [9_001, 17, 40_000, 555];
    for at in 0..4 {
        if code[at] != KEY[at] {
            return false;
        }
    }
    true
}

pub fn sum_and_length(numbers: Vec<i32>) -> u8 {
    let mut sum = 0_i64;
    for number in &numbers {
        sum += i64::from(*number);
    }
    if numbers.len() < 40 {
        0
    } else if sum == 987_654 {
        2
    } else {
        1
    }
}

pub enum Command {
    Stop,
    Move { x: i32, y: i32 },
    Say(String),
    Wait(Option<u32>),
}

pub fn obey(command: &Command) -> u8 {
    match command {
        Command::Move { x: 120, y: -4000 } => 1,
        Command::Move { x, y } if x.abs_diff(*y) == 31_337 => 2,
        Command::Say(text) if text == "hello" => 3,
        Command::Wait(Some(60_000..=60_010)) => 4,
        Command::Stop => 5,
        _ => 0,
    }
}

pub struct Account {
    balance: i64,
}

impl Account {
    pub fn open() -> Self {
        Self { balance: 0 }
    }

    pub fn deposit(&mut self, amount: u32) {
        self.balance += i64::from(amount);
    }

    pub fn status(&self, pair: (bool, Option<i16>)) -> u8 {
        let (true, Some(-321)) = pair else {
            return 0;
        };
        if self.balance == 250_000 { 2 } else { 1 }
    }
}
