//! Reads the `<mutation>` elements of PIT's report one after another.

use std::collections::HashMap;

use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

/// The most levels of elements. PIT's own report has four.
const MAX_DEPTH: usize = 32;
const NOT_PIT: &str = "it is not PIT's report, which starts with <mutations>; give the mutations.xml that PIT writes with outputFormats=XML";

/// The attributes of one `<mutation>`, and the text of the first element of each name in it.
#[derive(Default)]
pub struct Mutation(HashMap<String, String>);

impl Mutation {
    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// The value of an attribute or an element, which is empty if there is none.
    pub fn text(&self, name: &str) -> &str {
        self.0.get(name).map_or("", |text| text.trim())
    }
}

/// Calls `visit` with each mutation. An error names the line at which it was found.
pub fn each_mutation(
    text: &str,
    visit: impl FnMut(&Mutation) -> Result<(), String>,
) -> Result<(), String> {
    let mut reader = Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    walk(&mut reader, visit).map_err(|fault| {
        let read = text.bytes().take(reader.buffer_position() as usize);
        let line = read.filter(|&byte| byte == b'\n').count() + 1;
        format!("line {line}: {fault}")
    })
}

fn walk(
    reader: &mut Reader<&[u8]>,
    mut visit: impl FnMut(&Mutation) -> Result<(), String>,
) -> Result<(), String> {
    let (mut depth, mut mutation, mut content) = (0, Mutation::default(), String::new());
    loop {
        match reader.read_event().map_err(malformed)? {
            Event::Start(element) => {
                depth += 1;
                content.clear();
                if depth == 1 && element.name().as_ref() != b"mutations" {
                    return Err(NOT_PIT.into());
                } else if depth > MAX_DEPTH {
                    return Err(format!(
                        "its elements nest deeper than {MAX_DEPTH} levels; give the file as PIT wrote it"
                    ));
                } else if depth == 2 {
                    mutation = attributes(&element)?;
                }
            }
            Event::End(element) => {
                let name = String::from_utf8_lossy(element.name().as_ref()).into_owned();
                if depth == 2 && name == "mutation" {
                    visit(&mutation)?;
                } else if depth > 2 {
                    let text = std::mem::take(&mut content);
                    mutation.0.entry(name).or_insert(text);
                }
                depth -= 1;
            }
            Event::Text(text) => content += &text.decode().map_err(malformed)?,
            Event::CData(text) => content += &text.decode().map_err(malformed)?,
            Event::GeneralRef(reference) => {
                let escaped = format!("&{};", reference.decode().map_err(malformed)?);
                content += &unescape(&escaped).map_err(malformed)?;
            }
            Event::DocType(_) => return Err(NOT_PIT.into()),
            Event::Eof if depth == 0 => return Ok(()),
            Event::Eof => {
                return Err(
                    "it ends before </mutations>, as when PIT is stopped; run PIT again".into(),
                );
            }
            _ => {}
        }
    }
}

fn attributes(element: &BytesStart) -> Result<Mutation, String> {
    let mut mutation = Mutation::default();
    for attribute in element.attributes() {
        let attribute = attribute.map_err(malformed)?;
        let name = String::from_utf8_lossy(attribute.key.as_ref());
        let value = attribute.unescape_value().map_err(malformed)?;
        mutation.0.insert(name.into(), value.into());
    }
    Ok(mutation)
}

fn malformed(cause: impl std::fmt::Display) -> String {
    format!("it is no valid XML ({cause}); give the whole file, as PIT wrote it")
}
