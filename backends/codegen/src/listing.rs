//! Prints code by disassembling it, so a listing shows what was really encoded.

use crate::emitter::Note;
use crate::{Code, Target};
use std::fmt::Write;

const COMMENT_COLUMN: usize = 40;

pub(crate) fn listing<T: Target>(
    name: &str,
    code: &Code,
    notes: impl Iterator<Item = (u32, Note)>,
) -> String {
    let mut text = format!("{name}:\n");
    let mut line = |line: String| writeln!(text, "{}", line.trim_end()).expect("a string grows");
    let mut notes = notes.peekable();
    let mut relocations = code.relocations.iter().peekable();
    let mut traps = code.traps.iter().peekable();
    let (mut offset, mut rule) = (0, "");
    while offset < code.code_size {
        let (length, instruction) = T::disassemble(&code.bytes[..code.code_size as usize], offset);
        let end = offset + length.max(1) as u32;
        let mut starts_block = false;
        while let Some((_, note)) = notes.next_if(|note| note.0 <= offset) {
            starts_block |= matches!(note, Note::Block(label) if label.0 != 0);
            rule = if let Note::Rule(name) = note {
                name
            } else {
                ""
            };
        }
        if starts_block && offset > 0 {
            line(String::new());
        }
        let mut comments = Vec::from_iter((!rule.is_empty()).then(|| rule.to_string()));
        comments.extend(
            relocations
                .next_if(|it| it.offset < end)
                .map(|it| format!("%{}", it.symbol)),
        );
        comments.extend(
            traps
                .next_if(|it| it.offset < end)
                .map(|it| format!("trap {}", it.code)),
        );
        let separator = if comments.is_empty() { "" } else { "; " };
        line(format!(
            "{offset:6x}:  {instruction:COMMENT_COLUMN$} {separator}{}",
            comments.join(", ")
        ));
        offset = end;
    }
    for (row, bytes) in code.bytes[code.code_size as usize..].chunks(16).enumerate() {
        let bytes: Vec<String> = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
        line(format!(
            "{:6x}:  .data {}",
            code.code_size as usize + 16 * row,
            bytes.join(" ")
        ));
    }
    text
}
