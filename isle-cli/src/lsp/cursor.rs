//! What belongs at the cursor, in text that is still being typed.
//!
//! The checker cannot say: the form is unfinished, and its last analysis is a keystroke old. So
//! this reads only the text from the start of the form to the cursor, and follows it down with
//! the signatures from that analysis.

use isle_sema::{Program, TermId, TypeId};
use isle_syntax::{FileId, Kind, Sexp, Sources};

use super::analysis::Point;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Pattern,
    Expression,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    /// A new name, or something that cannot be suggested.
    Nothing,
    Definition,
    Type,
    /// Any declared term, as after `(rule (` or `(extern constructor`.
    Term,
    /// Right after the `(` of a guard or of a rule's right side.
    GuardOrHead(Option<TypeId>),
    /// Right after a `(`.
    Head(Side, Option<TypeId>),
    Value(Side, Option<TypeId>),
}

pub struct Cursor {
    pub wanted: Wanted,
    /// The part of a word before the cursor.
    pub prefix: String,
    /// The variables in scope, latest last.
    pub variables: Vec<(String, Option<TypeId>)>,
    /// The innermost call, and which argument the cursor is in.
    pub call: Option<(TermId, usize)>,
    /// Only pure terms may be called here.
    pub in_guard: bool,
}

impl Cursor {
    /// None in a comment.
    pub fn at(point: &Point, program: &Program) -> Option<Cursor> {
        let before = &point.document.text[..point.offset];
        let form_start = before.rfind("\n(").map_or(0, |newline| newline + 1);
        // One more letter makes sure that an atom ends at the cursor.
        let text = format!("{}x", &before[form_start..]);
        let end = text.len() as u32;
        let sources = Sources::from_iter([isle_syntax::File::parse("", text).into()]);
        let form = sources.forms(FileId(0)).last()?;
        let word = std::iter::successors(Some(form), |sexp| sexp.items().last()).last()?;
        let typed = word.atom().filter(|_| word.span().end == end)?;
        let mut reader = Reader {
            program,
            end,
            cursor: Cursor {
                wanted: Wanted::Nothing,
                prefix: typed[..typed.len() - 1].to_string(),
                variables: Vec::new(),
                call: None,
                in_guard: false,
            },
        };
        reader.definition(form);
        Some(reader.cursor)
    }
}

struct Reader<'a> {
    program: &'a Program,
    end: u32,
    cursor: Cursor,
}

impl Reader<'_> {
    fn holds_cursor(&self, sexp: Sexp<'_>) -> bool {
        sexp.span().end == self.end
    }

    fn term(&self, name: Sexp<'_>) -> Option<TermId> {
        self.program.term_names.get(name.atom()?).copied()
    }

    fn result_of(&self, call: Sexp<'_>) -> Option<TypeId> {
        match call.call() {
            Some((head, _)) => Some(self.program.terms[self.term(head)?].result),
            None => {
                let mut variables = self.cursor.variables.iter().rev();
                variables.find(|(name, _)| name == call.text())?.1
            }
        }
    }

    fn definition(&mut self, form: Sexp<'_>) {
        let Some((keyword, rest)) = form.call() else {
            return;
        };
        let items: Vec<Sexp<'_>> = rest.collect();
        let words: Vec<&str> = items.iter().map_while(|item| item.atom()).collect();
        let in_words = words.len() == items.len();
        self.cursor.wanted = match (keyword.text(), words.as_slice()) {
            _ if items.is_empty() => Wanted::Definition,
            ("rule", _) => return self.rule(&items[words.len()..]),
            ("extractor", []) => return self.extractor(&items),
            ("test", [_]) => return self.test(&items[1..]),
            ("decl", _) if !in_words => Wanted::Type,
            ("type", _) if !in_words && names_field_type(form) => Wanted::Type,
            ("convert", [_] | [_, _]) | ("extern", ["const", _, _]) => Wanted::Type,
            ("convert", [_, _, _])
            | ("commutative" | "instantiate" | "attr", [_])
            | ("extern", ["constructor" | "extractor", _] | ["extractor", "infallible", _])
                if in_words =>
            {
                Wanted::Term
            }
            _ => Wanted::Nothing,
        };
    }

    fn rule(&mut self, parts: &[Sexp<'_>]) {
        let Some((&pattern, later)) = parts.split_first() else {
            return;
        };
        self.value(pattern, Side::Pattern, None);
        if self.is_at_head(pattern) {
            self.cursor.wanted = Wanted::Term;
        }
        let result = self.result_of(pattern);
        for &part in later {
            let keyword = part.call().filter(|&(head, _)| self.term(head).is_none());
            let (word, items) =
                keyword.map_or(("", vec![]), |(head, rest)| (head.text(), rest.collect()));
            self.cursor.in_guard = matches!(word, "if-let" | "if" | "when" | "unless");
            match (word, items.as_slice()) {
                _ if self.is_at_head(part) => self.cursor.wanted = Wanted::GuardOrHead(result),
                ("if-let", &[pattern]) => self.value(pattern, Side::Pattern, None),
                ("if-let", &[pattern, expr, ..]) => {
                    self.value(expr, Side::Expression, self.result_of(pattern));
                    if !self.holds_cursor(expr) {
                        self.value(pattern, Side::Pattern, self.result_of(expr));
                    }
                }
                ("if", &[expr, ..]) => self.value(expr, Side::Expression, None),
                ("when" | "unless", &[expr, ..]) => {
                    self.value(expr, Side::Expression, Some(TypeId::BOOL));
                }
                _ => self.value(part, Side::Expression, result),
            }
        }
    }

    fn extractor(&mut self, parts: &[Sexp<'_>]) {
        self.value(parts[0], Side::Pattern, None);
        self.cursor.wanted = match self.is_at_head(parts[0]) {
            true => Wanted::Term,
            false => Wanted::Nothing,
        };
        if let Some(&pattern) = parts.get(1) {
            self.value(pattern, Side::Pattern, self.result_of(parts[0]));
        }
    }

    fn test(&mut self, parts: &[Sexp<'_>]) {
        match *parts {
            [.., expr, arrow, pattern] if arrow.text() == "=>" => {
                self.value(pattern, Side::Pattern, self.result_of(expr));
            }
            [.., last] => self.value(last, Side::Expression, None),
            [] => {}
        }
    }

    fn is_at_head(&self, list: Sexp<'_>) -> bool {
        list.call().is_some_and(|(head, _)| self.holds_cursor(head))
    }

    /// Follows a pattern or expression of type `ty`, and collects the variables that it binds.
    fn value(&mut self, sexp: Sexp<'_>, side: Side, ty: Option<TypeId>) {
        if side == Side::Expression && !self.holds_cursor(sexp) {
            return;
        }
        match (sexp.kind(), sexp.call()) {
            (Kind::Atom, _) if self.holds_cursor(sexp) => {
                self.cursor.wanted = Wanted::Value(side, ty)
            }
            (Kind::Atom, _) => self.bind(sexp, ty),
            (Kind::Binding, _) => sexp.items().for_each(|part| self.value(part, side, ty)),
            (Kind::List, None) => {}
            (Kind::List, Some(_)) if self.is_at_head(sexp) => {
                self.cursor.wanted = Wanted::Head(side, ty)
            }
            (Kind::List, Some((head, args))) => {
                let args: Vec<Sexp<'_>> = args.collect();
                match (self.term(head), head.text(), args.as_slice()) {
                    (Some(term), ..) => self.arguments(term, &args, side),
                    (_, "let", [bindings, body @ ..]) => {
                        bindings
                            .items()
                            .for_each(|binding| self.let_binding(binding));
                        body.iter().for_each(|&body| self.value(body, side, ty));
                    }
                    (_, "match", &[subject, .., arm]) => {
                        let types = [(Side::Pattern, self.result_of(subject)), (side, ty)];
                        for (part, (side, ty)) in arm.items().zip(types) {
                            self.value(part, side, ty);
                        }
                    }
                    (_, word, _) => {
                        let ty = ty.filter(|_| matches!(word, "and" | "or" | "comm"));
                        args.iter().for_each(|&arg| self.value(arg, side, ty));
                    }
                }
            }
        }
    }

    fn arguments(&mut self, term: TermId, args: &[Sexp<'_>], side: Side) {
        for (position, &arg) in args.iter().enumerate() {
            if self.holds_cursor(arg) {
                self.cursor.call = Some((term, position));
            }
            let param = self.program.terms[term].params.get(position);
            self.value(arg, side, param.map(|param| param.ty));
        }
    }

    fn let_binding(&mut self, binding: Sexp<'_>) {
        let type_named = |name: Sexp<'_>| self.program.type_names.get(name.text()).copied();
        match *binding.items().collect::<Vec<_>>() {
            [_, ty] if self.holds_cursor(ty) => self.cursor.wanted = Wanted::Type,
            [_, ty, value] if self.holds_cursor(value) => {
                self.value(value, Side::Expression, type_named(ty));
            }
            [name, ty, _] => self.bind(name, type_named(ty)),
            _ => {}
        }
    }

    fn bind(&mut self, atom: Sexp<'_>, ty: Option<TypeId>) {
        let name = atom.text();
        let is_other = matches!(name, "_" | "true" | "false") || name.starts_with(['$', '#']);
        if !is_other && !atom.is_number() {
            self.cursor.variables.retain(|(other, _)| other != name);
            self.cursor.variables.push((name.into(), ty));
        }
    }
}

/// Whether the last atom of a `type` form is a field's type, rather than a name being declared.
fn names_field_type(form: Sexp<'_>) -> bool {
    let path: Vec<Sexp<'_>> =
        std::iter::successors(Some(form), |sexp| sexp.items().last()).collect();
    let is_head = path[path.len() - 2].items().count() == 1;
    let in_struct = path[1].after("struct").is_some();
    !is_head && (in_struct || (path[1].after("enum").is_some() && path.len() > 3))
}
