//! Cheap handles to the S-expressions of a file.

use crate::{File, FileId, Span};

/// What an S-expression is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A word, a number or a string.
    Atom,
    /// Items between parentheses.
    List,
    /// `name @ pattern`; its items are the name and the pattern.
    Binding,
}

/// Nodes lie in one array, each before its items.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Node {
    pub kind: Kind,
    pub start: u32,
    pub end: u32,
    /// The index after this node's last descendant.
    pub next: u32,
}

/// An S-expression of a file. It is cheap to copy.
#[derive(Clone, Copy)]
pub struct Sexp<'a> {
    file: &'a File,
    id: FileId,
    index: u32,
}

impl<'a> Sexp<'a> {
    fn node(self) -> &'a Node {
        &self.file.tree.nodes[self.index as usize]
    }

    /// Whether it is an atom, a list or a binding.
    pub fn kind(self) -> Kind {
        self.node().kind
    }

    /// Where it is written.
    pub fn span(self) -> Span {
        let node = self.node();
        Span {
            file: self.id,
            start: node.start,
            end: node.end,
        }
    }

    /// The source text, comments included.
    pub fn text(self) -> &'a str {
        let node = self.node();
        &self.file.text()[node.start as usize..node.end as usize]
    }

    /// Its text, if it is an atom.
    pub fn atom(self) -> Option<&'a str> {
        match self.kind() {
            Kind::Atom => Some(self.text()),
            _ => None,
        }
    }

    /// The items of a list or binding; none for an atom.
    pub fn items(self) -> Items<'a> {
        Items {
            file: self.file,
            id: self.id,
            next: self.index + 1,
            end: self.node().next,
        }
    }

    /// For a list that starts with an atom: that atom, and the other items.
    pub fn call(self) -> Option<(Sexp<'a>, Items<'a>)> {
        let mut items = self.items();
        match (self.kind(), items.next()) {
            (Kind::List, Some(head)) if matches!(head.kind(), Kind::Atom) => Some((head, items)),
            _ => None,
        }
    }

    /// The other items of a list that starts with `word`.
    pub fn after(self, word: &str) -> Option<Items<'a>> {
        self.call()
            .and_then(|(head, items)| (head.text() == word).then_some(items))
    }

    /// Whether it is a string literal.
    pub fn is_string(self) -> bool {
        self.kind() == Kind::Atom && self.text().starts_with('"')
    }

    /// Whether this atom is written like a number, which no name is.
    pub fn is_number(self) -> bool {
        let first = self.file.text().as_bytes()[self.node().start as usize];
        matches!((self.kind(), first), (Kind::Atom, b'0'..=b'9' | b'-'))
    }
}

/// The tokens on one line, without comments.
impl std::fmt::Display for Sexp<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (open, gap, close) = match self.kind() {
            Kind::Atom => return out.write_str(self.text()),
            Kind::List => ("(", " ", ")"),
            Kind::Binding => ("", " @ ", ""),
        };
        out.write_str(open)?;
        for (position, item) in self.items().enumerate() {
            out.write_str(if position == 0 { "" } else { gap })?;
            item.fmt(out)?;
        }
        out.write_str(close)
    }
}

impl std::fmt::Debug for Sexp<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Display::fmt(self, out)
    }
}

/// A run of neighbouring S-expressions.
#[derive(Clone)]
pub struct Items<'a> {
    file: &'a File,
    id: FileId,
    next: u32,
    end: u32,
}

impl<'a> Items<'a> {
    pub(crate) fn of_file(file: &'a File, id: FileId) -> Items<'a> {
        Items {
            file,
            id,
            next: 0,
            end: file.tree.nodes.len() as u32,
        }
    }

    /// The next item, without taking it.
    pub fn peek(&self) -> Option<Sexp<'a>> {
        self.clone().next()
    }

    /// The items, if there are just `N`.
    pub fn exactly<const N: usize>(mut self) -> Option<[Sexp<'a>; N]> {
        let mut found = [self.peek()?; N];
        for slot in &mut found {
            *slot = self.next()?;
        }
        (self.next == self.end).then_some(found)
    }
}

impl<'a> Iterator for Items<'a> {
    type Item = Sexp<'a>;

    fn next(&mut self) -> Option<Sexp<'a>> {
        if self.next >= self.end {
            return None;
        }
        let item = Sexp {
            file: self.file,
            id: self.id,
            index: self.next,
        };
        self.next = item.node().next;
        Some(item)
    }
}

impl std::fmt::Debug for Items<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_list().entries(self.clone()).finish()
    }
}
