//! String literals, which have Rust's escapes and stand on one line.

use std::ops::Range;

/// What is wrong with a literal, and at which of its bytes.
#[derive(Debug, PartialEq, Eq)]
pub struct StringFault {
    /// The bytes at fault, within the literal.
    pub bytes: Range<usize>,
    /// What is wrong, for the user.
    pub message: String,
}

/// The text that a literal stands for. It starts with `"`.
pub fn parse_string(literal: &str) -> Result<String, StringFault> {
    let (mut text, mut at) = (String::new(), 1);
    loop {
        let rest = &literal[at..];
        let (letter, length) = match rest.chars().next() {
            Some('"') => return Ok(text),
            Some('\\') if rest.len() > 1 => escape(&rest[1..]).ok_or_else(|| {
                let end = 1 + rest[1..].chars().next().map_or(0, char::len_utf8);
                let message = format!(
                    r#"`{}` starts no valid escape: those are `\n`, `\r`, `\t`, `\0`, `\\`, `\"`, `\'`, `\x7f` and `\u{{10ffff}}`"#,
                    &rest[..end]
                );
                StringFault { bytes: at..at + end, message }
            })?,
            Some(letter) => (letter, letter.len_utf8()),
            None => {
                let message = "this string is not closed on its line".to_owned();
                return Err(StringFault { bytes: 0..1, message });
            }
        };
        text.push(letter);
        at += length;
    }
}

/// The character for what follows a backslash, and the length of the whole escape.
fn escape(rest: &str) -> Option<(char, usize)> {
    let code = |digits: &str| {
        u32::from_str_radix(digits, 16)
            .ok()
            .filter(|_| !digits.starts_with('+'))
    };
    Some(match rest.as_bytes()[0] {
        b'n' => ('\n', 2),
        b'r' => ('\r', 2),
        b't' => ('\t', 2),
        b'0' => ('\0', 2),
        same @ (b'\\' | b'"' | b'\'') => (same.into(), 2),
        b'x' => (
            char::from_u32(code(rest.get(1..3)?)?).filter(char::is_ascii)?,
            4,
        ),
        b'u' => {
            let (digits, _) = rest.strip_prefix("u{")?.split_once('}')?;
            (
                char::from_u32(code(&digits.replace('_', ""))?)?,
                digits.len() + 4,
            )
        }
        _ => return None,
    })
}
