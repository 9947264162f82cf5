//! Nests the grammar's tokens into a tree.
//!
//! Where parentheses do not balance, the text is nested a second time, trusting its layout: a `(`
//! in the first column ends a form that never closes. So one slip damages one form, and is reported
//! there.

use pest::Parser;

use crate::sexp::{Kind, Node};
use crate::{Code, Diagnostic, FileId, MAX_DEPTH, MAX_FILE_SIZE, Span};

#[derive(pest_derive::Parser)]
#[grammar = "sexp.pest"]
struct Grammar;

/// The spans in a tree have no file yet; `Sources` fills it in.
#[derive(Debug, Default)]
pub(crate) struct Tree {
    pub nodes: Vec<Node>,
    pub comments: Vec<Span>,
    pub errors: Vec<Diagnostic>,
    pub damage: Vec<Span>,
}

fn span(start: u32, end: u32) -> Span {
    Span {
        file: FileId::default(),
        start,
        end,
    }
}

pub(crate) fn read(text: &str) -> Tree {
    if text.len() > MAX_FILE_SIZE {
        let message = format!("the file is over the limit of {} MiB", MAX_FILE_SIZE >> 20);
        return Tree {
            errors: vec![Diagnostic::error(Code::Limit, message).at(span(0, 0))],
            ..Tree::default()
        };
    }
    let (tree, unclosed) = Reader::new(text, None).read();
    if tree
        .errors
        .iter()
        .any(|error| error.code == Code::Unbalanced)
        || !unclosed.is_empty()
    {
        return Reader::new(text, Some(unclosed)).read().0;
    }
    tree
}

/// pest holds all the tokens of its input at once, at many times the size of their text.
const CHUNK_SIZE: usize = 64 << 10;

/// The length and the tokens of some whole lines at the start of `text`.
fn chunk(text: &str) -> (usize, pest::iterators::Tokens<'_, Rule>) {
    let mut size = CHUNK_SIZE;
    loop {
        let line_end = text
            .as_bytes()
            .get(size..)
            .and_then(|rest| rest.iter().position(|&byte| byte == b'\n'));
        let length = line_end.map_or(text.len(), |end| size + end);
        let tokens = Grammar::parse(Rule::tokens, &text[..length])
            .expect("every character starts some token")
            .tokens();
        // Only a block comment can go on past the end of a line.
        let is_cut = |token| {
            matches!(
                token,
                pest::Token::End {
                    rule: Rule::unclosed_comment,
                    ..
                }
            )
        };
        if length == text.len() || !tokens.clone().rev().take(4).any(is_cut) {
            return (length, tokens);
        }
        size = length * 2;
    }
}

struct Reader<'a> {
    text: &'a str,
    /// On the second reading: where the lists start that the first left open.
    unclosed: Option<Vec<u32>>,
    tree: Tree,
    /// The unfinished lists and bindings.
    open: Vec<usize>,
    /// How many lists are open beyond the depth limit; their contents are dropped.
    too_deep: usize,
    /// The last finished item of the innermost list.
    previous: Option<usize>,
    last_end: u32,
    form_start: u32,
    form_damaged: bool,
    /// The first list of this form that the indentation says should have ended.
    suspect: Option<u32>,
}

impl<'a> Reader<'a> {
    fn new(text: &'a str, unclosed: Option<Vec<u32>>) -> Reader<'a> {
        Reader {
            text,
            unclosed,
            tree: Tree::default(),
            open: Vec::new(),
            too_deep: 0,
            previous: None,
            last_end: 0,
            form_start: 0,
            form_damaged: false,
            suspect: None,
        }
    }

    fn read(mut self) -> (Tree, Vec<u32>) {
        let mut offset = 0;
        while offset < self.text.len() {
            let (length, tokens) = chunk(&self.text[offset..]);
            let ascii = self.text[offset..][..length].is_ascii();
            let mut start = 0;
            for token in tokens {
                match token {
                    pest::Token::Start {
                        rule: Rule::unclosed_comment,
                        ..
                    } => {}
                    pest::Token::Start { pos, .. } => start = (offset + pos.pos()) as u32,
                    pest::Token::End { rule, pos } => {
                        self.token(rule, start, (offset + pos.pos()) as u32, ascii)
                    }
                }
            }
            offset += length;
        }
        let unclosed = self
            .open
            .iter()
            .map(|&index| self.tree.nodes[index].start)
            .collect();
        self.end_form();
        (self.tree, unclosed)
    }

    fn token(&mut self, rule: Rule, start: u32, end: u32, ascii: bool) {
        match rule {
            Rule::word => self.word(start, end, ascii),
            Rule::open => self.open_list(start),
            Rule::close => self.close_list(start),
            Rule::at => self.at_sign(start),
            Rule::string => self.string(start, end),
            Rule::line_comment | Rule::block_comment => self.tree.comments.push(span(start, end)),
            Rule::unclosed_comment => {
                let error = Diagnostic::error(Code::Syntax, "this comment is never closed");
                let note = "`(;` opens a comment that ends at `;)`; for a line comment, write `( ;` or `(;;`";
                self.tree
                    .errors
                    .push(error.at(span(start, start + 2)).note(note));
            }
            Rule::stray => self.stray(start, end),
            _ => {}
        }
    }

    fn word(&mut self, start: u32, end: u32, ascii: bool) {
        let bytes = self.text.as_bytes();
        let end = end - u32::from(bytes[end as usize - 1] == b' ');
        let (mut first, mut last) = (start, end);
        if bytes[first as usize] == b'(' {
            self.open_list(first);
            first += 1;
        }
        while bytes[last as usize - 1] == b')' {
            last -= 1;
        }
        if first == start && self.unclosed.is_some() {
            self.follow_layout(start);
        }
        self.atom(first, last, ascii);
        (last..end).for_each(|at| self.close_list(at));
    }

    fn string(&mut self, start: u32, end: u32) {
        if self.unclosed.is_some() {
            self.follow_layout(start);
        }
        if let Err(fault) = crate::parse_string(&self.text[start as usize..end as usize]) {
            let place = span(
                start + fault.bytes.start as u32,
                start + fault.bytes.end as u32,
            );
            self.damage(Diagnostic::error(Code::Syntax, fault.message).at(place));
        }
        // A string may hold any character.
        self.atom(start, end, true);
    }

    /// Reports the first fault of a form; later ones tend to follow from it.
    fn damage(&mut self, error: Diagnostic) {
        if !std::mem::replace(&mut self.form_damaged, true) {
            self.tree.errors.push(error);
        }
    }

    fn stray(&mut self, start: u32, end: u32) {
        let found = self.text[start as usize..end as usize].escape_unicode();
        self.damage(
            Diagnostic::error(Code::Syntax, format!("stray invisible character `{found}`"))
                .at(span(start, end)),
        );
    }

    /// The column of a token, if it is the first on its line.
    fn indentation(&self, at: u32) -> Option<usize> {
        let before = &self.text[..at as usize];
        let trimmed = before.trim_end_matches([' ', '\t']);
        (trimmed.ends_with('\n') || trimmed.is_empty()).then_some(before.len() - trimmed.len())
    }

    fn follow_layout(&mut self, start: u32) {
        let Some(column) = self.indentation(start) else {
            return;
        };
        if let (None, Some(&innermost)) = (self.suspect, self.open.last()) {
            let opener = self.tree.nodes[innermost].start;
            let on_its_line = self.text[..opener as usize]
                .bytes()
                .rev()
                .take(column)
                .take_while(|&byte| byte != b'\n');
            if on_its_line.count() >= column {
                self.suspect = Some(opener);
            }
        }
        let never_closes = |&outermost: &usize| {
            self.unclosed.as_ref().is_some_and(|starts| {
                starts
                    .binary_search(&self.tree.nodes[outermost].start)
                    .is_ok()
            })
        };
        if column == 0
            && self.text.as_bytes()[start as usize] == b'('
            && self.open.first().is_none_or(never_closes)
        {
            self.end_form();
            self.form_start = start;
        }
    }

    fn end_form(&mut self) {
        if let Some(&outermost) = self.open.first() {
            let outer = self.tree.nodes[outermost].start;
            let likely = self
                .suspect
                .filter(|&opener| opener > outer)
                .unwrap_or(outer);
            let error = Diagnostic::error(Code::Unbalanced, "unclosed parenthesis")
                .label(span(likely, likely + 1), "this `(` is never closed")
                .label(
                    span(self.last_end, self.last_end),
                    "the form seems to end here",
                );
            self.damage(error);
        }
        while let Some(index) = self.open.pop() {
            self.finish(index, self.last_end);
        }
        if std::mem::take(&mut self.form_damaged) {
            self.tree
                .damage
                .push(span(self.form_start, self.last_end.max(self.form_start)));
        }
        (self.too_deep, self.suspect, self.previous) = (0, None, None);
    }

    fn start_node(&mut self, kind: Kind, start: u32, end: u32) -> usize {
        let index = self.tree.nodes.len();
        self.tree.nodes.push(Node {
            kind,
            start,
            end,
            next: index as u32 + 1,
        });
        index
    }

    fn finish(&mut self, index: usize, end: u32) {
        let next = self.tree.nodes.len() as u32;
        let node = &mut self.tree.nodes[index];
        (node.end, node.next) = (end, next);
        self.previous = Some(index);
    }

    /// A finished item ends the bindings that were waiting for it.
    fn finish_bindings(&mut self) {
        while let Some(&index) = self.open.last()
            && let Kind::Binding = self.tree.nodes[index].kind
        {
            self.open.pop();
            self.finish(index, self.last_end);
        }
    }

    fn refuse_depth(&mut self, start: u32) {
        let message = format!("this is nested deeper than the limit of {MAX_DEPTH}");
        self.damage(Diagnostic::error(Code::Limit, message).at(span(start, start + 1)));
    }

    fn open_list(&mut self, start: u32) {
        if self.unclosed.is_some() {
            self.follow_layout(start);
        } else if self.open.is_empty() {
            self.end_form();
            self.form_start = start;
        }
        self.last_end = start + 1;
        if self.open.len() >= MAX_DEPTH {
            if self.too_deep == 0 {
                self.refuse_depth(start);
            }
            self.too_deep += 1;
            return;
        }
        let index = self.start_node(Kind::List, start, start + 1);
        self.open.push(index);
        self.previous = None;
    }

    fn close_list(&mut self, at: u32) {
        if self.too_deep > 0 {
            self.too_deep -= 1;
            return;
        }
        if let Some(&index) = self.open.last()
            && let Kind::Binding = self.tree.nodes[index].kind
        {
            self.damage(
                Diagnostic::error(Code::Syntax, "expected a pattern after `@`")
                    .at(span(at, at + 1)),
            );
            self.finish_bindings();
        }
        self.last_end = at + 1;
        match self.open.pop() {
            Some(index) => {
                self.finish(index, at + 1);
                self.finish_bindings();
            }
            None => self.damage(
                Diagnostic::error(Code::Unbalanced, "unmatched closing parenthesis")
                    .label(span(at, at + 1), "no `(` is open here"),
            ),
        }
    }

    fn atom(&mut self, start: u32, end: u32, ascii: bool) {
        if self.too_deep > 0 {
            return;
        }
        if !ascii {
            let invisible = |c: char| {
                c.is_whitespace()
                    || c.is_control()
                    || matches!(c, '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}')
            };
            if let Some((offset, found)) = self.text[start as usize..end as usize]
                .match_indices(invisible)
                .next()
            {
                self.stray(start + offset as u32, start + (offset + found.len()) as u32);
            }
        }
        self.previous = Some(self.start_node(Kind::Atom, start, end));
        self.last_end = end;
        self.finish_bindings();
    }

    /// Turns the atom just read into the first item of a binding.
    fn at_sign(&mut self, at: u32) {
        if self.too_deep > 0 {
            return;
        }
        let last = self.tree.nodes.len().wrapping_sub(1);
        let ends_in_atom = |index: usize| {
            self.tree.nodes[index..]
                .iter()
                .all(|node| node.kind != Kind::List)
        };
        let Some(first) = self.previous.filter(|&index| ends_in_atom(index)) else {
            return self.damage(
                Diagnostic::error(Code::Syntax, "expected a variable before `@`")
                    .at(span(at, at + 1)),
            );
        };
        // In `a @ b @ P`, the binding of `a` was finished too early.
        let reopened = (first..last).step_by(2);
        if self.open.len() + reopened.len() >= MAX_DEPTH {
            return self.refuse_depth(at);
        }
        self.open.extend(reopened);
        let name = self.tree.nodes[last];
        self.tree.nodes[last].kind = Kind::Binding;
        self.open.push(last);
        self.start_node(Kind::Atom, name.start, name.end);
        (self.previous, self.last_end) = (None, at + 1);
    }
}
