//! What the service knows of one person.

use crate::track::Track;
use crate::{BadgeId, Command, Inquiry, Privacy};

pub(crate) struct Wearer {
    pub name: String,
    pub badge: BadgeId,
    pub privacy: Privacy,
    pub track: Track,
    pub inquiries: Vec<Inquiry>,
}

impl Wearer {
    pub fn allows(&self, asker: &str, command: Command) -> bool {
        asker == self.name || self.privacy.allows(asker, command)
    }
}
