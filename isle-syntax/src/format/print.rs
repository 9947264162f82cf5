//! Chooses each list's layout and writes it.

use super::lines;
use super::shape::First;
use super::tree::{Content, Gap, Item, List};

const LINE_WIDTH: usize = 100;

/// Up to this column, arguments are aligned even if they must then be broken themselves.
const ROOMY_COLUMN: usize = 44;

pub fn file(items: &[Item<'_>], line_ending: &str, out: String) -> String {
    let mut printer = Printer {
        out,
        column: 0,
        line_ending,
    };
    for (position, item) in items.iter().enumerate() {
        if position > 0 {
            printer.separate(item, item.gap != Gap::Kept || item.breaks > 0, 0);
        }
        printer.item(item, 0);
    }
    if !items.is_empty() {
        printer.new_line(0);
    }
    printer.out
}

struct Printer<'a> {
    out: String,
    column: usize,
    line_ending: &'a str,
}

impl Printer<'_> {
    fn write(&mut self, text: &str) {
        self.out.push_str(text);
        self.column += text.chars().count();
    }

    fn new_line(&mut self, indent: usize) {
        self.out.push_str(self.line_ending);
        self.out.extend(std::iter::repeat_n(' ', indent));
        self.column = indent;
    }

    fn separate(&mut self, item: &Item<'_>, below: bool, indent: usize) {
        if !below {
            return self.write(" ");
        }
        // Two blank lines can set definitions apart; within one, a single line does.
        let most_breaks = if indent == 0 { 3 } else { 2 };
        for _ in 1..item.breaks.min(most_breaks) {
            self.new_line(0);
        }
        self.new_line(indent);
    }

    /// `closers` counts the parentheses that follow on the same line.
    fn item(&mut self, item: &Item<'_>, closers: usize) {
        match &item.content {
            Content::Atom(text) => self.write(text),
            Content::Comment(text) => {
                for (number, line) in lines(text).enumerate() {
                    if number > 0 {
                        self.new_line(0);
                    }
                    self.write(line);
                }
            }
            Content::List(list) if item.tall || self.column + item.width + closers > LINE_WIDTH => {
                self.broken(list, closers);
            }
            Content::List(_) => self.flat(item),
        }
    }

    fn flat(&mut self, item: &Item<'_>) {
        let Content::List(list) = &item.content else {
            return self.item(item, 0);
        };
        self.write(list.prefix);
        self.write("(");
        for (position, item) in list.items.iter().enumerate() {
            if position > 0 {
                self.write(" ");
            }
            self.flat(item);
        }
        self.write(")");
    }

    fn broken(&mut self, list: &List<'_>, closers: usize) {
        let shape = list.shape;
        self.write(list.prefix);
        let mut indent = self.column + shape.indent;
        let mut hugging = false;
        self.write("(");
        for (position, item) in list.items.iter().enumerate() {
            let rest = &list.items[position..];
            let below = match item.gap {
                Gap::Kept => item.breaks > 0,
                Gap::Joined => false,
                Gap::Before(element) if element < shape.header || hugging => false,
                Gap::Before(element) if element > shape.header || shape.first == First::Below => {
                    true
                }
                Gap::Before(_) => {
                    let beside = self.goes_beside(shape.first, rest, indent, closers + 1);
                    if beside && shape.first == First::Aligned {
                        indent = self.column + 1;
                        hugging = !list.broken && self.can_hug(rest);
                    }
                    !beside
                }
            };
            // A `;` right after the parenthesis would open a block comment.
            let line_comment =
                matches!(item.content, Content::Comment(text) if text.starts_with(';'));
            if position > 0 || below || line_comment {
                self.separate(item, below, indent);
            }
            self.item(item, if rest.len() == 1 { closers + 1 } else { 0 });
        }
        if list.closes_below {
            self.new_line(indent);
        }
        self.write(")");
    }

    /// Whether the first of `rest` goes on the header's line, rather than below it at `indent`.
    fn goes_beside(&self, first: First, rest: &[Item<'_>], indent: usize, closers: usize) -> bool {
        let column = self.column + 1;
        if column <= indent && (first == First::Beside || rest[0].breaks == 0) {
            return true;
        }
        let mut widths = element_widths(rest, closers);
        let needed = match first {
            First::Aligned => widths.max(),
            _ => widths.next(),
        };
        let fits = |column: usize| column + needed.unwrap_or(0) <= LINE_WIDTH;
        let one_line_below = fits(indent) && (first == First::Beside || rest.len() == 1);
        rest[0].breaks == 0 && (fits(column) || (column <= ROOMY_COLUMN && !one_line_below))
    }

    /// Whether short arguments can stay on the first line, before a tall last one.
    fn can_hug(&self, arguments: &[Item<'_>]) -> bool {
        arguments.split_last().is_some_and(|(last, others)| {
            let width: usize = others.iter().map(|item| item.width + 1).sum();
            last.tall && others.iter().all(|item| !item.tall) && self.column + width <= ROOMY_COLUMN
        })
    }
}

/// The flat width of each element; `x @ P` is one.
fn element_widths(items: &[Item<'_>], closers: usize) -> impl Iterator<Item = usize> {
    let mut elements = items.chunk_by(|_, next| next.gap == Gap::Joined).peekable();
    std::iter::from_fn(move || {
        let width: usize = elements.next()?.iter().map(|item| item.width + 1).sum();
        Some(width - 1 + elements.peek().map_or(closers, |_| 0))
    })
}
