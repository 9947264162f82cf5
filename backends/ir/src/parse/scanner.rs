//! Cuts words, numbers and punctuation from the text, on the parser's demand.

use super::Error;
use crate::literal::{parse_blocks, parse_integer};
use crate::{Literal, Type};

/// Errors are boxed to keep the results of the hot paths in registers.
pub(super) type Parsed<T> = Result<T, Box<Error>>;

/// Always rests at the start of a token, or at the end.
#[derive(Clone)]
pub(super) struct Scanner<'a> {
    text: &'a str,
    pub position: usize,
    /// Where the last token ended.
    pub previous_end: usize,
}

static IS_WORD_BYTE: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
        byte += 1;
    }
    table
};

#[inline]
pub(super) fn is_word_byte(byte: u8) -> bool {
    IS_WORD_BYTE[usize::from(byte)]
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str, start: usize) -> Self {
        let mut scanner = Self {
            text,
            position: start,
            previous_end: start,
        };
        scanner.advance(if text[start..].starts_with('\u{feff}') {
            3
        } else {
            0
        });
        scanner
    }

    #[inline]
    fn byte(&self, position: usize) -> u8 {
        self.text.as_bytes().get(position).copied().unwrap_or(0)
    }

    #[inline]
    pub fn peek(&self) -> u8 {
        self.byte(self.position)
    }

    pub fn at_end(&self) -> bool {
        self.position == self.text.len()
    }

    /// Whether no line break lies between the last token and the next.
    pub fn on_same_line(&self) -> bool {
        !self.text.as_bytes()[self.previous_end..self.position].contains(&b'\n')
    }

    #[inline(never)]
    fn line_end(&self, from: usize) -> usize {
        self.text[from..]
            .find('\n')
            .map_or(self.text.len(), |length| from + length)
    }

    #[inline]
    fn advance(&mut self, length: usize) {
        let mut position = self.position + length;
        self.previous_end = position;
        let bytes = self.text.as_bytes();
        while let Some(&byte) = bytes.get(position) {
            if byte == b' ' {
                position += 1;
            } else if byte > b';' {
                break;
            } else {
                match byte {
                    b'\n' | b'\t' | b'\r' => position += 1,
                    b';' => position = self.line_end(position),
                    _ => break,
                }
            }
        }
        self.position = position;
    }

    pub fn skip_line(&mut self) {
        self.advance(self.line_end(self.position) - self.position);
    }

    #[inline]
    fn peek_while(&self, belongs: impl Fn(u8) -> bool) -> &'a str {
        let rest = &self.text.as_bytes()[self.position..];
        let length = rest
            .iter()
            .position(|&byte| !belongs(byte))
            .unwrap_or(rest.len());
        &self.text[self.position..self.position + length]
    }

    /// The word that was read at `position`, for a message.
    pub fn word_at(&self, position: usize) -> &'a str {
        Self::new(self.text, position).peek_while(is_word_byte)
    }

    /// An error at the next token.
    #[cold]
    pub fn error(&self, message: impl Into<String>) -> Box<Error> {
        self.error_at(self.position, message)
    }

    #[cold]
    pub fn error_at(&self, position: usize, message: impl Into<String>) -> Box<Error> {
        Box::new(Error::new(self.text, position, message.into()))
    }

    #[cold]
    pub fn expected(&self, what: &str) -> Box<Error> {
        self.refuse(format!("expected {what}"))
    }

    #[cold]
    fn expected_token(&self, token: &str) -> Box<Error> {
        self.expected(&format!("`{token}`"))
    }

    #[cold]
    fn expected_name(&self, prefix: &str) -> Box<Error> {
        self.expected(&format!("a name such as `{prefix}0`"))
    }

    /// An error at the next token, which names it if it is CLIF that we do not support.
    #[cold]
    fn refuse(&self, message: String) -> Box<Error> {
        let mut ahead = self.clone();
        ahead.eat(",");
        match super::unsupported::explain(ahead.peek_while(is_word_byte)) {
            Some(explanation) => ahead.error(explanation),
            None => self.error(message),
        }
    }

    /// Inlined, like its callers, so that each comparison is with a constant.
    #[inline(always)]
    fn is_at(&self, token: &str) -> bool {
        match *token.as_bytes() {
            [byte] => self.peek() == byte,
            _ => self.text.as_bytes()[self.position..].starts_with(token.as_bytes()),
        }
    }

    /// Whether a name such as `v12` or `block3` begins here.
    #[inline(always)]
    pub fn is_at_numbered(&self, prefix: &str) -> bool {
        self.is_at(prefix) && self.byte(self.position + prefix.len()).is_ascii_digit()
    }

    #[inline(always)]
    pub fn eat(&mut self, token: &str) -> bool {
        let found = self.is_at(token);
        if found {
            self.advance(token.len());
        }
        found
    }

    #[inline(always)]
    pub fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.eat(token) {
            Ok(())
        } else {
            Err(self.expected_token(token))
        }
    }

    /// Takes the next word if `read` makes something of it.
    #[inline]
    pub fn eat_word<T>(&mut self, read: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        let word = self.peek_while(is_word_byte);
        read(word).inspect(|_| self.advance(word.len()))
    }

    #[inline(always)]
    pub fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.is_at(keyword)
            && !is_word_byte(self.byte(self.position + keyword.len()))
            && self.eat(keyword)
    }

    /// Takes a word that must name a `kind` of thing.
    #[inline]
    pub fn word<T>(&mut self, kind: &str, read: impl FnOnce(&'a str) -> Option<T>) -> Parsed<T> {
        self.eat_word(read)
            .ok_or_else(|| match self.peek_while(is_word_byte) {
                "" => self.refuse(format!("missing {kind}")),
                word => self.refuse(format!("unknown or unsupported {kind} `{word}`")),
            })
    }

    #[inline]
    pub fn ty(&mut self) -> Parsed<Type> {
        self.word("type", Type::from_name)
    }

    /// Takes a name such as `v12` or `block3`, and gives its number.
    #[inline(always)]
    pub fn eat_numbered(&mut self, prefix: &str) -> Option<u32> {
        if self.is_at(prefix) {
            self.eat_number_after(prefix.len())
        } else {
            None
        }
    }

    fn eat_number_after(&mut self, prefix: usize) -> Option<u32> {
        let start = self.position + prefix;
        let (mut number, mut end) = (0, start);
        // The loop stops before `number` could overflow.
        while self.byte(end).is_ascii_digit() && number <= u32::MAX.into() {
            number = number * 10 + u64::from(self.byte(end) - b'0');
            end += 1;
        }
        let number = u32::try_from(number).ok()?;
        if end == start || is_word_byte(self.byte(end)) {
            return None;
        }
        self.advance(end - self.position);
        Some(number)
    }

    #[inline(always)]
    pub fn numbered(&mut self, prefix: &str) -> Parsed<u32> {
        self.eat_numbered(prefix)
            .ok_or_else(|| self.expected_name(prefix))
    }

    /// `%name` without its sigil, or a name such as `u0:1`.
    pub fn function_name(&mut self) -> Parsed<&'a str> {
        let has_sigil = self.eat("%");
        let name = self.peek_while(|byte| is_word_byte(byte) || (byte == b':' && !has_sigil));
        if name.is_empty() || !(has_sigil || name.starts_with('u') && name.contains(':')) {
            return Err(self.expected("a function name such as `%f`"));
        }
        self.advance(name.len());
        Ok(name)
    }

    /// The name of data: as that of a function, or as Cranelift prints one, `userextname0`.
    pub fn symbol_name(&mut self) -> Parsed<&'a str> {
        let printed = self.eat_word(|word| word.starts_with("userextname").then_some(word));
        printed.map_or_else(|| self.function_name(), Ok)
    }

    /// A string in double quotes. CLIF has no escapes.
    pub fn string(&mut self) -> Parsed<&'a str> {
        let rest = self.text[self.position..].strip_prefix('"');
        let string = rest
            .and_then(|rest| {
                let end = rest.find(['"', '\n'])?;
                rest[end..].starts_with('"').then(|| &rest[..end])
            })
            .ok_or_else(|| self.expected("a string in double quotes, on one line"))?;
        self.advance(string.len() + 2);
        Ok(string)
    }

    fn peek_number(&self) -> &'a str {
        self.peek_while(|byte| is_word_byte(byte) || matches!(byte, b'+' | b'-' | b'.' | b':'))
    }

    pub fn literal(&mut self, ty: Type) -> Parsed<u128> {
        if ty.is_long() {
            return Err(self.error(format!("a constant here has at most 128 bits, unlike {ty}")));
        } else if ty.is_vector() && self.peek() == b'[' {
            return Ok(self.blocks(ty)?[0]);
        }
        let text = self.peek_number();
        let literal = Literal::parse(ty, text).map_err(|message| self.error(message))?;
        self.advance(text.len());
        Ok(literal.1)
    }

    /// A literal of any type, as one number for each of its blocks.
    pub fn blocks(&mut self, ty: Type) -> Parsed<Vec<u128>> {
        let mut blocks = vec![0; ty.blocks()];
        if ty.is_vector() && self.eat("[") {
            for start in (0..ty.bits()).step_by(ty.lane().bits() as usize) {
                if self.peek() == b']' {
                    return Err(self.expected(&format!("{} lanes, for {ty}", ty.lanes())));
                }
                blocks[start as usize / 128] |= self.literal(ty.lane())? << (start % 128);
            }
            self.expect("]")?;
        } else if ty.is_long() {
            let text = self.peek_number();
            blocks = parse_blocks(ty, text).map_err(|message| self.error(message))?;
            self.advance(text.len());
        } else {
            blocks[0] = self.literal(ty)?;
        }
        Ok(blocks)
    }

    /// An integer with its sign, such as `+8`, or else zero.
    pub fn displacement<T: TryFrom<i128> + Default>(&mut self, what: &str) -> Parsed<T> {
        match self.peek() {
            b'+' | b'-' => self.integer(what),
            _ => Ok(T::default()),
        }
    }

    pub fn integer<T: TryFrom<i128>>(&mut self, what: &str) -> Parsed<T> {
        let text = self.peek_number();
        let value = parse_integer(text).and_then(|value| value.try_into().ok());
        value
            .inspect(|_| self.advance(text.len()))
            .ok_or_else(|| self.expected(what))
    }

    /// Reads items separated by commas, up to and including `close`.
    #[inline]
    pub fn list(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Parsed<()>,
    ) -> Parsed<()> {
        if self.eat(close) {
            return Ok(());
        }
        item(self)?;
        while self.eat(",") {
            item(self)?;
        }
        self.expect(close)
    }
}
