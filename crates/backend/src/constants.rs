//! Carries a kernel's constant variables into the generated module.

use crate::Error;
use crate::lift::constant_symbol;
use std::fmt::Write;
use weft_llvm::{Value, constant_image};

/// Defines each of `constants`, and those that they point to.
pub fn define(mut constants: Vec<Value>) -> Result<String, Error> {
    let (mut text, mut done) = (String::new(), 0);
    while let Some(&constant) = constants.get(done) {
        let mut image = constant_image(&[constant])?;
        image.relocations.sort_by_key(|relocation| relocation.offset);
        let (mut types, mut fields, mut start) = (Vec::new(), Vec::new(), 0);
        for relocation in image.relocations.iter().map(Some).chain([None]) {
            let end = relocation.map_or(image.bytes.len(), |relocation| relocation.offset as usize);
            let escaped = image.bytes[start..end].iter().fold(String::new(), |mut escaped, byte| {
                let _ = write!(escaped, "\\{byte:02X}");
                escaped
            });
            types.push(format!("[{} x i8]", end - start));
            fields.push(format!("[{} x i8] c\"{escaped}\"", end - start));
            if let Some(relocation) = relocation {
                let target = constants.iter().position(|&known| known == relocation.target).unwrap_or_else(|| {
                    constants.push(relocation.target);
                    constants.len() - 1
                });
                types.push("ptr".into());
                fields.push(format!(
                    "ptr getelementptr (i8, ptr @{}, i64 {})",
                    constant_symbol(target),
                    relocation.addend
                ));
                start = end + 8;
            }
        }
        let (symbol, align) = (constant_symbol(done), image.alignment.max(64));
        let _ = writeln!(
            text,
            "@{symbol} = private constant <{{{}}}> <{{{}}}>, align {align}",
            types.join(", "),
            fields.join(", ")
        );
        done += 1;
    }
    Ok(text)
}
