//! Reads Maven's XML files, POMs and settings, without starting Maven.

use std::path::{Component, Path, PathBuf};

use roxmltree::{Document, Node, ParsingOptions};

/// Calls `extract` on the root element of an XML file. `None` if the file cannot be read or parsed.
pub fn read<T>(file: &Path, extract: impl FnOnce(Node) -> Option<T>) -> Option<T> {
    let text = String::from_utf8_lossy(&std::fs::read(file).ok()?).into_owned();
    let options = ParsingOptions {
        allow_dtd: true,
        ..ParsingOptions::default()
    };
    // Maven knows the entities of HTML too, as in the names of developers.
    let document = Document::parse_with_options(&text, options).ok();
    let escaped = text.replace('&', "&amp;");
    let document = document.or_else(|| Document::parse(escaped.trim_start()).ok())?;
    extract(document.root_element())
}

/// The text of a top-level element of an XML file, such as the `artifactId` of a POM.
pub fn read_value(file: &Path, name: &str) -> Option<String> {
    read(file, |root| child_text(root, name).map(String::from))
}

/// The first child element with this name.
pub fn child<'a>(node: Node<'a, 'a>, name: &str) -> Option<Node<'a, 'a>> {
    node.children().find(|child| child.has_tag_name(name))
}

/// The trimmed text of the first child element with this name.
pub fn child_text<'a>(node: Node<'a, 'a>, name: &str) -> Option<&'a str> {
    Some(child(node, name)?.text()?.trim())
}

/// Resolves `.` and `..` in a path as Maven does, without regard to links.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            normal.pop();
        } else {
            normal.push(component);
        }
    }
    normal
}
