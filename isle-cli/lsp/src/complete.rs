//! Completion. What has the expected type comes first, then what converts to it.

use isle_sema::stdlib::StdFunction;
use isle_sema::{Program, Term, TermId, TypeId};
use isle_syntax::forms::{Form, Place};
use lsp_types::{
    CompletionItem, CompletionItemKind, CompletionList, CompletionTextEdit, InsertTextFormat,
    TextEdit,
};

use crate::analysis::{Analysis, Point};
use crate::capabilities::Client;
use crate::cursor::{Cursor, Side, Wanted, find_form};
use crate::describe::signature;
use crate::workspace::Workspace;

/// A longer list is marked incomplete, and the client asks again as the word grows.
const MAX_ITEMS: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Exact,
    Converts,
    Unknown,
}

#[derive(Clone, Copy)]
enum Offer {
    Variable(Option<TypeId>),
    Constant(TypeId),
    Term(TermId),
    /// A term where no `(` has been typed yet.
    Call(TermId),
    Library,
    Type,
    Form(Form),
    Flag,
}

impl Offer {
    /// Orders offers by kind alone.
    fn rank(self) -> u8 {
        match self {
            Offer::Variable(_) => 0,
            Offer::Constant(_) => 1,
            Offer::Term(_) | Offer::Call(_) | Offer::Type => 2,
            Offer::Library | Offer::Form(_) | Offer::Flag => 3,
        }
    }
}

struct Offers<'a> {
    program: &'a Program,
    cursor: &'a Cursor,
    found: Vec<(Fit, Offer, String)>,
}

pub fn complete(at: &Point, workspace: &mut Workspace) -> Option<CompletionList> {
    let snapshot = workspace.recent(&at.document.path)?;
    let analysis = snapshot.analysis();
    let cursor = Cursor::at(at, &analysis.program)?;
    let mut offers = Offers {
        program: &analysis.program,
        cursor: &cursor,
        found: Vec::new(),
    };
    offers.gather(cursor.wanted);
    let mut found = offers.found;
    let order = |(fit, offer, name): &(Fit, Offer, String)| {
        (!name.starts_with(&cursor.prefix), *fit, offer.rank())
    };
    found.sort_unstable_by(|one, other| (order(one), &one.2).cmp(&(order(other), &other.2)));

    let range = at
        .document
        .range(at.offset - cursor.prefix.len()..at.offset);
    let is_incomplete = found.len() > MAX_ITEMS;
    let best = found.into_iter().take(MAX_ITEMS).enumerate();
    let items = best.map(|(position, (_, offer, name))| CompletionItem {
        sort_text: Some(format!("{position:03}")),
        ..item(analysis, offer, name, range, workspace.client)
    });
    Some(CompletionList {
        is_incomplete,
        items: items.collect(),
    })
}

fn item(
    analysis: &Analysis,
    offer: Offer,
    name: String,
    range: lsp_types::Range,
    client: Client,
) -> CompletionItem {
    let type_name = |ty| analysis.type_name(ty).to_string();
    let (kind, detail) = match offer {
        Offer::Variable(ty) => (CompletionItemKind::VARIABLE, ty.map(type_name)),
        Offer::Constant(ty) => (CompletionItemKind::CONSTANT, Some(type_name(ty))),
        Offer::Term(term) | Offer::Call(term) => {
            let kind = match analysis.program.terms[term].variant() {
                Some(_) => CompletionItemKind::ENUM_MEMBER,
                None => CompletionItemKind::FUNCTION,
            };
            (kind, Some(signature(analysis, term).text))
        }
        Offer::Library => (CompletionItemKind::FUNCTION, Some("std".into())),
        Offer::Type => (CompletionItemKind::CLASS, None),
        Offer::Form(form) => (
            CompletionItemKind::KEYWORD,
            Some(form.syntax().usage.into()),
        ),
        Offer::Flag => (CompletionItemKind::KEYWORD, None),
    };
    let kind = match kind {
        _ if client.all_completion_kinds => kind,
        CompletionItemKind::CONSTANT => CompletionItemKind::VALUE,
        CompletionItemKind::ENUM_MEMBER => CompletionItemKind::CONSTRUCTOR,
        _ => kind,
    };
    let text = match offer {
        Offer::Call(term) if analysis.program.terms[term].params.is_empty() => format!("({name})"),
        Offer::Call(_) => format!("({name} "),
        _ => name.clone(),
    };
    CompletionItem {
        label: name,
        kind: Some(kind),
        detail,
        insert_text_format: Some(InsertTextFormat::PLAIN_TEXT),
        text_edit: Some(CompletionTextEdit::Edit(TextEdit::new(range, text))),
        ..CompletionItem::default()
    }
}

/// Whether `name` has the letters of `query` in order, in either case.
pub fn resembles(name: &str, query: &str) -> bool {
    let mut letters = name.chars();
    let mut wanted = query.chars();
    wanted.all(|wanted| letters.any(|letter| letter.eq_ignore_ascii_case(&wanted)))
}

impl Offers<'_> {
    fn add(&mut self, fit: Option<Fit>, offer: Offer, name: &str) {
        if let Some(fit) = fit.filter(|_| resembles(name, &self.cursor.prefix)) {
            self.found.push((fit, offer, name.into()));
        }
    }

    fn forms(&mut self, place: Place) {
        for form in Form::in_place(place) {
            if find_form(self.program, place, form.word()).is_some() {
                self.add(Some(Fit::Exact), Offer::Form(form), form.word());
            }
        }
    }

    /// None if the checker would refuse it.
    fn fit(&self, side: Side, found: Option<TypeId>, wanted: Option<TypeId>) -> Option<Fit> {
        let known = |ty: Option<TypeId>| ty.filter(|&ty| ty != TypeId::UNKNOWN);
        let (Some(found), Some(wanted)) = (known(found), known(wanted)) else {
            return Some(if wanted.is_none() {
                Fit::Exact
            } else {
                Fit::Unknown
            });
        };
        let converter = self.program.converters.get(&(found, wanted));
        match converter {
            _ if found == wanted => Some(Fit::Exact),
            Some(&term) if self.usable(&self.program.terms[term], side) => Some(Fit::Converts),
            _ => None,
        }
    }

    fn usable(&self, term: &Term, side: Side) -> bool {
        term.variant().is_some()
            || match side {
                Side::Pattern => term.extractor.is_some(),
                Side::Expression => {
                    term.constructor.is_some() && (term.flags.pure || !self.cursor.in_guard)
                }
            }
    }

    fn terms(&mut self, side: Side, wanted: Option<TypeId>, offer: fn(TermId) -> Offer) {
        for (name, &id) in &self.program.term_names {
            let term = &self.program.terms[id];
            if self.usable(term, side) {
                self.add(self.fit(side, Some(term.result), wanted), offer(id), name);
            }
        }
    }

    /// The library's terms that nothing has named yet, and so are not in the program.
    fn library(&mut self, side: Side, wanted: Option<TypeId>) {
        for function in StdFunction::all().filter(|_| self.program.uses_std) {
            let (name, signature) = (function.name(), function.signature());
            let result = self
                .program
                .type_names
                .get(signature.result.name())
                .copied();
            if signature.extractor == (side == Side::Pattern)
                && !self.program.term_names.contains_key(&name)
            {
                self.add(self.fit(side, result, wanted), Offer::Library, &name);
            }
        }
    }

    fn heads(&mut self, side: Side, wanted: Option<TypeId>) {
        self.terms(side, wanted, Offer::Term);
        self.library(side, wanted);
        self.forms(side.place());
    }

    fn gather(&mut self, wanted: Wanted) {
        let program = self.program;
        match wanted {
            Wanted::TypeOrValue => {
                self.gather(Wanted::Type);
                self.gather(Wanted::Value(Side::Expression, None));
            }
            Wanted::Nothing => {}
            Wanted::Definition => self.forms(Place::Definition),
            Wanted::Flag(form) => {
                for flag in form.syntax().flags {
                    self.add(Some(Fit::Exact), Offer::Flag, flag);
                }
            }
            Wanted::Type => {
                for name in program.type_names.keys() {
                    self.add(Some(Fit::Exact), Offer::Type, name);
                }
            }
            Wanted::Term => {
                for (name, &term) in &program.term_names {
                    let declared = program.terms[term].variant().is_none();
                    self.add(declared.then_some(Fit::Exact), Offer::Term(term), name);
                }
            }
            Wanted::GuardOrHead(wanted) => {
                self.heads(Side::Expression, wanted);
                self.forms(Place::Guard);
            }
            Wanted::Head(side, wanted) => self.heads(side, wanted),
            Wanted::Value(side, wanted) => {
                for (name, ty) in &self.cursor.variables {
                    self.add(self.fit(side, *ty, wanted), Offer::Variable(*ty), name);
                }
                for constant in program.constants.values() {
                    let fit = self.fit(side, Some(constant.ty), wanted);
                    self.add(fit, Offer::Constant(constant.ty), &constant.name);
                }
                for name in ["true", "false"] {
                    let fit = self.fit(side, Some(TypeId::BOOL), wanted);
                    self.add(fit, Offer::Constant(TypeId::BOOL), name);
                }
                self.terms(side, wanted, Offer::Call);
            }
        }
    }
}
