//! The languages that `lab` measures.

use lab_producer::{Error, Producer, Subject, producer_of};

/// The back ends that measure projects, one for each language. A folder with the manifests of
/// several languages goes to the first.
pub const PRODUCERS: &[&dyn Producer] = &[
    &lab_rust_producer::Rust,
    &lab_java_producer::JavaProducer,
    &lab_clips_producer::ClipsProducer,
];

/// Fails unless the subject is in Rust. `what` starts the message, as in "this command is".
pub fn require_rust(subject: &Subject, what: &str) -> Result<(), Error> {
    subject.require_project("this command")?;
    let hint = match producer_of(PRODUCERS, &subject.origin).map(Producer::language) {
        Some("Rust") => return Ok(()),
        Some(other) => format!(
            "docs/{}.md says what works for {other}",
            other.to_lowercase()
        ),
        None => "name a Cargo project".into(),
    };
    Err(Error::Input(format!("{what} only for Rust; {hint}")))
}
