//! Writes a drawing as a PDF of one page. Its font is embedded, as publishers require.

use std::collections::BTreeMap;

use pdf_writer::types::{CidFontType, FontFlags, SystemInfo, UnicodeCmap};
use pdf_writer::{Content, Finish, Name, Pdf, Rect, Ref, Str, TextStr};
use subsetter::GlyphRemapper;
use ttf_parser::GlyphId;

use super::drawing::{Anchor, Colour, Drawing, INK, Outline, Paint, Point, Shape, TINT, Text};
use super::font::{self, FACE};
use crate::{WRITTEN_BY_LAB, one_line};

const INFO: Ref = Ref::new(1);
const CATALOG: Ref = Ref::new(2);
const PAGES: Ref = Ref::new(3);
const PAGE: Ref = Ref::new(4);
const CONTENT: Ref = Ref::new(5);
const TINTING: Ref = Ref::new(6);
const FONT: Ref = Ref::new(7);
const FONT_GLYPHS: Ref = Ref::new(8);
const FONT_DESCRIPTOR: Ref = Ref::new(9);
const FONT_FILE: Ref = Ref::new(10);
const FONT_CHARACTERS: Ref = Ref::new(11);

const FONT_NAME: Name = Name(b"Sans");
const TINTING_NAME: Name = Name(b"Tint");
/// How far the control points of a quarter circle lie from its ends, as a share of the radius.
const QUARTER_CIRCLE: f64 = 0.5523;

/// The content of the page so far, and the glyphs that it uses.
struct Painter {
    content: Content,
    glyphs: GlyphRemapper,
    /// The character for each glyph of the embedded font, by which text is searched and copied.
    characters: BTreeMap<u16, char>,
}

/// Renders a drawing as a PDF file that says what it was made from. It holds no date.
pub fn render(drawing: &Drawing, source: &str) -> Vec<u8> {
    let (width, height) = (drawing.medium.width as f32, drawing.height.ceil() as f32);
    let mut painter = Painter {
        content: Content::new(),
        glyphs: GlyphRemapper::new(),
        characters: BTreeMap::new(),
    };
    painter
        .content
        .transform([1.0, 0.0, 0.0, -1.0, 0.0, height]);
    for shape in &drawing.shapes {
        painter.content.save_state();
        match shape {
            Shape::Path(outlines, paint) => painter.path(outlines, *paint),
            Shape::Text(text) => painter.text(text, drawing.medium.em),
        }
        painter.content.restore_state();
    }

    let mut pdf = Pdf::new();
    // pdfTeX warns of a figure whose version is later than that of the paper.
    pdf.set_version(1, 4);
    // This comes first, as lab knows its own files by their start.
    pdf.document_info(INFO)
        .creator(TextStr(WRITTEN_BY_LAB))
        .subject(TextStr(&one_line(source)));
    pdf.catalog(CATALOG).pages(PAGES);
    pdf.pages(PAGES).kids([PAGE]).count(1);
    let mut page = pdf.page(PAGE);
    page.parent(PAGES)
        .media_box(Rect::new(0.0, 0.0, width, height))
        .contents(CONTENT);
    let mut resources = page.resources();
    resources.fonts().pair(FONT_NAME, FONT);
    resources.ext_g_states().pair(TINTING_NAME, TINTING);
    resources.finish();
    page.finish();
    pdf.ext_graphics(TINTING).non_stroking_alpha(TINT as f32);
    embed_font(&mut pdf, &painter);
    pdf.stream(CONTENT, painter.content.finish().as_slice());
    pdf.finish()
}

impl Painter {
    fn path(&mut self, outlines: &[Outline], paint: Paint) {
        let [red, green, blue] = shares(paint.colour());
        self.content.set_fill_rgb(red, green, blue);
        self.content.set_stroke_rgb(red, green, blue);
        match paint {
            Paint::Fill(_) => &mut self.content,
            Paint::Tint(_) => self.content.set_parameters(TINTING_NAME),
            Paint::Stroke(_, thickness) => self.content.set_line_width(length(thickness)),
            Paint::Dashes(_, thickness) => self
                .content
                .set_line_width(length(thickness))
                .set_dash_pattern(Paint::dash_pattern(thickness).map(length), 0.0),
        };
        for outline in outlines {
            match outline {
                Outline::Line(points) => self.line(points),
                Outline::Polygon(points) => {
                    self.line(points);
                    self.content.close_path();
                }
                Outline::Circle(centre, radius) => self.circle(*centre, *radius),
            }
        }
        match paint {
            Paint::Fill(_) | Paint::Tint(_) => self.content.fill_nonzero(),
            Paint::Stroke(..) | Paint::Dashes(..) => self.content.stroke(),
        };
    }

    fn line(&mut self, points: &[Point]) {
        for (index, &(x, y)) in points.iter().enumerate() {
            if index == 0 {
                self.content.move_to(length(x), length(y));
            } else {
                self.content.line_to(length(x), length(y));
            }
        }
    }

    fn circle(&mut self, (x, y): Point, radius: f64) {
        self.line(&[(x + radius, y)]);
        let (mut across, mut down) = (radius, 0.0);
        for _ in 0..4 {
            let (next_across, next_down) = (-down, across);
            self.content.cubic_to(
                length(x + across + QUARTER_CIRCLE * next_across),
                length(y + down + QUARTER_CIRCLE * next_down),
                length(x + next_across + QUARTER_CIRCLE * across),
                length(y + next_down + QUARTER_CIRCLE * down),
                length(x + next_across),
                length(y + next_down),
            );
            (across, down) = (next_across, next_down);
        }
        self.content.close_path();
    }

    fn text(&mut self, text: &Text, size: f64) {
        let (mut codes, mut width) = (Vec::new(), 0.0);
        for character in text.text.chars() {
            let glyph = font::glyph(character);
            let code = self.glyphs.remap(glyph.0);
            self.characters.entry(code).or_insert(character);
            codes.extend(code.to_be_bytes());
            width += font::advance(glyph) * size;
        }
        let back = match text.anchor {
            Anchor::Start => 0.0,
            Anchor::Middle => width / 2.0,
            Anchor::End => width,
        };
        // The page is upside down, so each text is turned over again.
        let (x, y) = text.at;
        let matrix = if text.is_turned {
            [0.0, -1.0, -1.0, 0.0, x, y + back]
        } else {
            [1.0, 0.0, 0.0, -1.0, x - back, y]
        };
        let [red, green, blue] = shares(INK);
        self.content
            .set_fill_rgb(red, green, blue)
            .begin_text()
            .set_font(FONT_NAME, length(size))
            .set_text_matrix(matrix.map(length))
            .show(Str(&codes))
            .end_text();
    }
}

/// Embeds the glyphs that the page uses.
fn embed_font(pdf: &mut Pdf, painter: &Painter) {
    let file = subsetter::subset(font::FILE, 0, &painter.glyphs);
    let file = file.expect("the built-in font has each glyph that it names");
    // A subset's name starts with six capitals, which differ from those of other subsets.
    let hash = blake3::hash(&file);
    let tag = hash.as_bytes()[..6].iter().map(|byte| b'A' + byte % 26);
    let name = Vec::from_iter(tag.chain(*b"+NotoSans"));
    let system = SystemInfo {
        registry: Str(b"Adobe"),
        ordering: Str(b"Identity"),
        supplement: 0,
    };
    pdf.type0_font(FONT)
        .base_font(Name(&name))
        .encoding_predefined(Name(b"Identity-H"))
        .descendant_font(FONT_GLYPHS)
        .to_unicode(FONT_CHARACTERS);
    let widths = painter.glyphs.remapped_gids();
    let widths = widths.map(|glyph| length(1000.0 * font::advance(GlyphId(glyph))));
    pdf.cid_font(FONT_GLYPHS)
        .subtype(CidFontType::Type2)
        .base_font(Name(&name))
        .system_info(system)
        .font_descriptor(FONT_DESCRIPTOR)
        .cid_to_gid_map_predefined(Name(b"Identity"))
        .widths()
        .consecutive(0, widths);
    let scaled = |units: i16| 1000.0 * f32::from(units) / f32::from(FACE.units_per_em());
    let bounds = FACE.global_bounding_box();
    let [left, bottom, right, top] =
        [bounds.x_min, bounds.y_min, bounds.x_max, bounds.y_max].map(scaled);
    pdf.font_descriptor(FONT_DESCRIPTOR)
        .name(Name(&name))
        .flags(FontFlags::SYMBOLIC)
        .bbox(Rect::new(left, bottom, right, top))
        .italic_angle(0.0)
        .ascent(scaled(FACE.ascender()))
        .descent(scaled(FACE.descender()))
        .cap_height(scaled(FACE.capital_height().unwrap_or(FACE.ascender())))
        .stem_v(80.0)
        .font_file2(FONT_FILE);
    pdf.stream(FONT_FILE, &file)
        .pair(Name(b"Length1"), file.len() as i32);
    let mut characters = UnicodeCmap::new(Name(b"Custom"), system);
    for (&code, &character) in &painter.characters {
        characters.pair(code, character);
    }
    pdf.cmap(FONT_CHARACTERS, characters.finish().as_slice());
}

fn length(points: f64) -> f32 {
    ((points * 100.0).round() / 100.0) as f32
}

fn shares(Colour(channels): Colour) -> [f32; 3] {
    channels.map(|channel| length(f64::from(channel) / 255.0))
}
