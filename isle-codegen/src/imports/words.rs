//! Finds where the names that syn has read stand in the text.
//!
//! syn gives places only with a feature of proc-macro2 that would slow down all code generation,
//! in our users' macros too. Names are asked for in the order of the text, so a scan finds them. A
//! wrong guess can only misplace a message.

use isle_syntax::host::Word;

pub(super) struct Words<'a> {
    /// The words outside line comments that are yet to be passed, each with its offset.
    rest: std::vec::IntoIter<(&'a str, u32)>,
    last: (u32, u32),
}

impl<'a> Words<'a> {
    pub fn of(text: &'a str) -> Words<'a> {
        let code = text.lines().filter_map(|line| line.split("//").next());
        let words = code.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '_'));
        let words = words.filter(|word| !word.is_empty());
        let placed = words.map(|word| (word, (word.as_ptr().addr() - text.as_ptr().addr()) as u32));
        Words {
            rest: placed.collect::<Vec<_>>().into_iter(),
            last: (0, 0),
        }
    }

    /// Moves past the next place where these words follow each other, and gives the last of them.
    pub fn next(&mut self, run: &[&str]) -> Word {
        let mut windows = self.rest.as_slice().windows(run.len());
        let found = windows.position(|window| window.iter().map(|word| &word.0).eq(run));
        if let Some((word, start)) = found.and_then(|at| self.rest.nth(at + run.len() - 1)) {
            self.last = (start, start + word.len() as u32);
        }
        self.here(run[run.len() - 1].to_owned())
    }

    /// Some text, placed at the word that was found last.
    pub fn here(&self, text: String) -> Word {
        let (start, end) = self.last;
        Word { text, start, end }
    }
}
