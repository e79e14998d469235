//! A finished plot, and the name of its file.

/// A whole figure, with its title and its legend.
pub struct Plot {
    /// The name of the plot's file without `.svg`, made of its kind, subject and columns.
    pub name: String,
    /// A sentence on what the plot shows, for screen readers.
    pub description: String,
    /// The plot as an `svg` element.
    pub svg: String,
}

impl Plot {
    /// The text of an SVG file of the plot, marked as written by lab.
    pub fn document(&self) -> String {
        format!("{}\n{}", crate::SIGNATURE, self.svg)
    }
}

/// Joins parts to a file name of letters, digits and a few signs, which leads to no other folder.
pub(super) fn file_name(parts: &[&str]) -> String {
    let is_odd = |character: char| !(character.is_alphanumeric() || "-_.@".contains(character));
    let part = |part: &&str| String::from_iter(part.replace(is_odd, "_").chars().take(20));
    Vec::from_iter(parts.iter().map(part)).join("-")
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_file_name_leads_to_no_other_folder() {
        let check = |text, expected: &str| assert_eq!(super::file_name(&["gaps", text]), expected);
        check("../a b", "gaps-.._a_b");
    }
}
