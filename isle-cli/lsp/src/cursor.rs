//! What belongs at the cursor, in text that is still being typed.
//!
//! The checker cannot say: the form is unfinished, and its last analysis is a keystroke old. So
//! this reads only the text from the start of the form to the cursor, and follows it down with
//! the signatures from that analysis and the table of forms.

use isle_sema::{Program, TermId, TypeId};
use isle_syntax::forms::{Form, Part, Place, Typed};
use isle_syntax::{FileId, Kind, Sexp, Sources};

use crate::analysis::Point;

/// Among the items of a list, it starts a run of them.
const SPLICE: &str = "..";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Pattern,
    Expression,
}

impl Side {
    pub fn place(self) -> Place {
        match self {
            Side::Pattern => Place::Pattern,
            Side::Expression => Place::Expression,
        }
    }
}

/// The form that a word starts in this program.
pub fn find_form(program: &Program, place: Place, word: &str) -> Option<Form> {
    Form::find(place, word, |word| program.term_names.contains_key(word))
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    /// A new name, or something that cannot be suggested.
    Nothing,
    Definition,
    /// One of the bare words of this definition.
    Flag(Form),
    Type,
    /// The second item of a `let` binding.
    TypeOrValue,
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
    /// None in a comment or a string.
    pub fn at(point: &Point, program: &Program) -> Option<Cursor> {
        let before = &point.document.text[..point.offset];
        let form_start = before.rfind("\n(").map_or(0, |newline| newline + 1);
        // One more letter makes sure that an atom ends at the cursor.
        let text = format!("{}x", &before[form_start..]);
        let end = text.len() as u32;
        let sources = Sources::from_iter([isle_syntax::File::parse("", text).into()]);
        let form = sources.forms(FileId(0)).last()?;
        let word = std::iter::successors(Some(form), |sexp| sexp.items().last()).last()?;
        let typed = word
            .atom()
            .filter(|_| word.span().end == end && !word.is_string())?;
        let typed = typed.strip_prefix(SPLICE).unwrap_or(typed);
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

    fn type_named(&self, name: &str) -> Option<TypeId> {
        self.program.type_names.get(name).copied()
    }

    /// `T` or `(list T)`.
    fn type_written(&self, sexp: Sexp<'_>) -> Option<TypeId> {
        let written = isle_syntax::read_type(sexp).ok()?;
        let element = self.type_named(written.ty.text)?;
        (0..written.lists).try_fold(element, |ty, _| self.program.list_types.get(&ty).copied())
    }

    /// The form that a list is, and its parts; none while the cursor is still in its word.
    fn form<'s>(&self, list: Sexp<'s>, place: Place) -> Option<(Form, Vec<Sexp<'s>>)> {
        let (head, parts) = list.call().filter(|_| !self.is_at_head(list))?;
        Some((
            find_form(self.program, place, head.text())?,
            parts.collect(),
        ))
    }

    fn definition(&mut self, list: Sexp<'_>) {
        if self.is_at_head(list) {
            self.cursor.wanted = Wanted::Definition;
        }
        let Some((form, items)) = self.form(list, Place::Definition) else {
            return;
        };
        let words: Vec<&str> = items.iter().map_while(|item| item.atom()).collect();
        let in_words = words.len() == items.len();
        self.cursor.wanted = match (form, words.as_slice()) {
            (Form::Rule, _) => return self.rule(&items[words.len()..]),
            (Form::Extractor, []) => return self.extractor(&items),
            (Form::Test, [_]) => return self.test(&items[1..]),
            (Form::Decl, _) if !in_words => Wanted::Type,
            (Form::Type, _) if !in_words && names_field_type(list) => Wanted::Type,
            (Form::Decl, _) | (Form::Extern, [_]) | (Form::Type, [_, _, ..]) if in_words => {
                Wanted::Flag(form)
            }
            (Form::Extern, ["const", _, _]) => Wanted::Type,
            (Form::Extern, ["constructor" | "extractor", _] | ["extractor", "infallible", _])
                if in_words =>
            {
                Wanted::Term
            }
            _ => return self.parts(form, &items, None),
        };
    }

    fn rule(&mut self, mut parts: &[Sexp<'_>]) {
        while let [first, rest @ ..] = parts
            && let Some((form, items)) = self.form(*first, Place::RuleHead)
        {
            self.cursor.in_guard = self.holds_cursor(*first);
            self.parts(form, &items, None);
            parts = rest;
        }
        let Some((&pattern, later)) = parts.split_first() else {
            return;
        };
        self.value(pattern, Side::Pattern, None);
        if self.is_at_head(pattern) {
            self.cursor.wanted = Wanted::Term;
        }
        let result = self.result_of(pattern);
        for &part in later {
            // A right side may start with a guard's word too. It is one if a term has that name,
            // or if the list has more parts than the guard.
            let guard = self.form(part, Place::Guard).filter(|(form, items)| {
                let is_term = self.program.term_names.contains_key(form.word());
                !is_term && items.len() <= form.syntax().parts.len()
            });
            self.cursor.in_guard = guard.is_some();
            match guard {
                _ if self.is_at_head(part) => self.cursor.wanted = Wanted::GuardOrHead(result),
                Some((form, items)) => self.parts(form, &items, None),
                None => self.value(part, Side::Expression, result),
            }
        }
    }

    /// Follows the parts of a form whose own type is `whole`, as the table describes them.
    fn parts(&mut self, form: Form, items: &[Sexp<'_>], whole: Option<TypeId>) {
        for (position, &item) in items.iter().enumerate() {
            let here = self.holds_cursor(item);
            let after_dots = position > 0 && items[position - 1].text() == SPLICE;
            let is_run = item.text().starts_with(SPLICE)
                || (after_dots && form.syntax().place == Place::Expression);
            let type_of = |typed| match typed {
                Typed::Same => whole,
                Typed::AsPart(other) => self.result_of(*items.get(other)?),
                Typed::Named(name) => self.type_named(name),
                Typed::Item if is_run => whole,
                Typed::Item => Some(self.program.types[whole?].list()?.element),
                Typed::Any => None,
            };
            match form.part(position) {
                // A pattern binds nothing inside the expression that it matches.
                Part::Pattern(Typed::AsPart(other))
                    if items
                        .get(other)
                        .is_some_and(|&other| self.holds_cursor(other)) => {}
                Part::Pattern(typed) => self.value(item, Side::Pattern, type_of(typed)),
                Part::Expression(typed) => self.value(item, Side::Expression, type_of(typed)),
                Part::Bindings => item.items().for_each(|binding| self.let_binding(binding)),
                Part::Arm if here => {
                    let types = [
                        (Side::Pattern, type_of(Typed::AsPart(0))),
                        (Side::Expression, whole),
                    ];
                    for (part, (side, ty)) in item.items().zip(types) {
                        self.value(part, side, ty);
                    }
                }
                Part::TypeName if here && item.atom().is_some() => {
                    self.cursor.wanted = Wanted::Type
                }
                Part::TermName if here && item.atom().is_some() => {
                    self.cursor.wanted = Wanted::Term
                }
                _ => {}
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
                match (
                    find_form(self.program, side.place(), head.text()),
                    self.term(head),
                ) {
                    (Some(form), _) => self.parts(form, &args, ty),
                    (_, Some(term)) => self.arguments(term, &args, side),
                    _ => args.iter().for_each(|&arg| self.value(arg, side, None)),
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
        match *binding.items().collect::<Vec<_>>() {
            [_, word] if self.holds_cursor(word) && word.atom().is_some() => {
                self.cursor.wanted = Wanted::TypeOrValue
            }
            [_, value] if self.holds_cursor(value) => self.value(value, Side::Expression, None),
            [_, ty, value] if self.holds_cursor(value) => {
                self.value(value, Side::Expression, self.type_written(ty))
            }
            [name, value] => self.bind(name, self.result_of(value)),
            [name, ty, _] => self.bind(name, self.type_written(ty)),
            _ => {}
        }
    }

    fn bind(&mut self, atom: Sexp<'_>, ty: Option<TypeId>) {
        let name = atom.text().trim_start_matches(SPLICE);
        let is_other =
            matches!(name, "" | "_" | "true" | "false") || name.starts_with(['$', '#', '"']);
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
    let in_struct = path[1].parts_of(Form::Struct).is_some();
    !is_head && (in_struct || (path[1].parts_of(Form::Enum).is_some() && path.len() > 3))
}
