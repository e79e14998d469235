//! The impl that lets the runtime walk a type of the subject, field by field.

use lab_syntax::{Field, Markers, Shape, TypeDefinition, Variant};

pub(crate) fn fields_impl(definition: &TypeDefinition) -> String {
    let read = |Field { cfg, name, .. }: &Field| {
        format!("{}__lab_h.field(&self.{name});", Markers::cfg(cfg))
    };
    let body = match &definition.shape {
        Shape::Struct(fields) => fields.iter().map(read).collect(),
        Shape::Enum(variants) => {
            let arms: String = variants.iter().enumerate().map(arm).collect();
            format!("match *self {{ {arms} }}")
        }
        Shape::Union => "__lab_h.opaque();".into(),
    };
    format!(
        " {}impl {} ::__lab::Fields for {} {{ \
         fn __lab_fields(&self, __lab_h: &mut ::__lab::Hasher) {{ {body} }} }}",
        Markers::cfg(&definition.cfg),
        definition.impl_generics,
        definition.self_type,
    )
}

fn arm((number, variant): (usize, &Variant)) -> String {
    let (mut patterns, mut reads) = (String::new(), String::new());
    for (index, field) in variant.fields.iter().enumerate() {
        let cfg = Markers::cfg(&field.cfg);
        patterns += &format!("{cfg}{}: ref __lab_{index}, ", field.name);
        reads += &format!("{cfg}__lab_h.field(__lab_{index});");
    }
    let (cfg, name) = (Markers::cfg(&variant.cfg), &variant.name);
    format!("{cfg}Self::{name} {{ {patterns}.. }} => {{ __lab_h.word({number}); {reads} }}")
}
