//! A file's tokens and comments as one tree, with the line breaks that the author chose.

use std::iter::Peekable;

use crate::{FileId, Items, Kind, Sexp, Sources, Span};

use super::lines;
use super::shape::{Role, Shape};

pub struct Item<'a> {
    pub content: Content<'a>,
    /// What separates it from the item before.
    pub gap: Gap,
    /// Line breaks written in that gap.
    pub breaks: usize,
    /// Its columns if it were on one line.
    pub width: usize,
    /// It takes several lines, however much room there is.
    pub tall: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Gap {
    /// The layout decides. This starts the list's element of that number.
    Before(usize),
    /// Never broken, as around `@`.
    Joined,
    /// Beside a comment, where the author's choice stands.
    Kept,
}

pub enum Content<'a> {
    Atom(&'a str),
    Comment(&'a str),
    List(List<'a>),
}

pub struct List<'a> {
    /// The dots of `..(f x)`, which splices a list in; or nothing.
    pub prefix: &'a str,
    pub items: Vec<Item<'a>>,
    pub shape: Shape,
    /// The author broke a line between its own items.
    pub broken: bool,
    /// It ends with a comment and a line break.
    pub closes_below: bool,
}

impl Item<'_> {
    pub fn is_comment(&self) -> bool {
        matches!(self.content, Content::Comment(_))
    }
}

pub fn read(sources: &Sources, file: FileId) -> Vec<Item<'_>> {
    let text = sources.file(file).text();
    let mut reader = Reader {
        text,
        comments: sources.comments(file).peekable(),
        at: 0,
    };
    let mut items = Vec::new();
    reader.elements(sources.forms(file), |_| Role::Definition, &mut items);
    reader.comments_before(text.len(), &mut items);
    items
}

struct Reader<'a, Comments: Iterator<Item = Span>> {
    text: &'a str,
    comments: Peekable<Comments>,
    /// The end of the last token or comment.
    at: usize,
}

impl<'a, Comments: Iterator<Item = Span>> Reader<'a, Comments> {
    /// Moves to `start`, and counts the line breaks on the way.
    fn skip_to(&mut self, start: usize) -> usize {
        let gap = &self.text[std::mem::replace(&mut self.at, start)..start];
        lines(gap).count() - 1
    }

    fn comments_before(&mut self, end: usize, items: &mut Vec<Item<'a>>) {
        while let Some(span) = self.comments.next_if(|span| span.range().start < end) {
            let breaks = self.skip_to(span.range().start);
            self.at = span.range().end;
            let text = self.text[span.range()].trim_end_matches([' ', '\t']);
            let block = text.starts_with('(');
            let tall = !block || text.contains(['\n', '\r']);
            items.push(Item {
                content: Content::Comment(text),
                gap: Gap::Kept,
                breaks,
                width: if tall { 0 } else { text.chars().count() },
                tall,
            });
        }
    }

    fn elements(&mut self, all: Items<'a>, role: impl Fn(usize) -> Role, out: &mut Vec<Item<'a>>) {
        let mut after_arrow = false;
        for (position, element) in all.enumerate() {
            let role = role(position);
            let gap = match after_arrow {
                true => Gap::Joined,
                false => Gap::Before(position),
            };
            self.push(element, role, gap, out);
            after_arrow = role == Role::TestPart && element.atom() == Some("=>");
        }
    }

    fn push(&mut self, sexp: Sexp<'a>, role: Role, gap: Gap, items: &mut Vec<Item<'a>>) {
        let range = sexp.span().range();
        if let (Kind::Binding, Some([name, pattern])) = (sexp.kind(), sexp.items().exactly()) {
            self.push(name, role, gap, items);
            let at = loop {
                let found = self.at + self.text[self.at..].find('@').unwrap_or(0);
                self.comments_before(found, items);
                if self.at <= found {
                    break found;
                }
            };
            self.atom(at..at + 1, Gap::Joined, items);
            return self.push(pattern, role, Gap::Joined, items);
        }
        self.comments_before(range.start, items);
        if sexp.kind() == Kind::Atom {
            return self.atom(range, gap, items);
        }
        let touches = self.at == range.start;
        let dots = items.pop_if(|last| touches && matches!(last.content, Content::Atom("..")));
        let (gap, breaks, prefix) = match dots {
            Some(dots) => (dots.gap, dots.breaks, ".."),
            None => (beside(items, gap), self.skip_to(range.start), ""),
        };
        let list = List {
            prefix,
            ..self.list(sexp, role)
        };
        let inner: usize = list.items.iter().map(|item| item.width + 1).sum();
        items.push(Item {
            gap,
            breaks,
            width: prefix.len() + inner.max(1) + 1,
            tall: list.broken || list.shape.never_flat || list.items.iter().any(|item| item.tall),
            content: Content::List(list),
        });
    }

    fn atom(&mut self, range: std::ops::Range<usize>, gap: Gap, items: &mut Vec<Item<'a>>) {
        let breaks = self.skip_to(range.start);
        self.at = range.end;
        let text = &self.text[range];
        items.push(Item {
            content: Content::Atom(text),
            gap: beside(items, gap),
            breaks,
            width: text.chars().count(),
            tall: false,
        });
    }

    fn list(&mut self, sexp: Sexp<'a>, role: Role) -> List<'a> {
        let shape = Shape::of(sexp, role);
        let mut items = Vec::new();
        self.at += 1;
        self.elements(sexp.items(), |at| shape.role_of(at), &mut items);
        let closer = sexp.span().range().end - 1;
        self.comments_before(closer, &mut items);
        let closes_below = self.skip_to(closer) > 0 && items.last().is_some_and(Item::is_comment);
        self.at += 1;
        let counts = |item: &Item<'_>| match item.gap {
            Gap::Before(position) => position >= shape.header,
            Gap::Joined => false,
            Gap::Kept => true,
        };
        List {
            prefix: "",
            broken: closes_below || items.iter().any(|item| item.breaks > 0 && counts(item)),
            items,
            shape,
            closes_below,
        }
    }
}

fn beside(earlier: &[Item<'_>], gap: Gap) -> Gap {
    match earlier.last() {
        Some(last) if last.is_comment() => Gap::Kept,
        _ => gap,
    }
}
