//! A checked rule set, and which symbol is named where in it.
//!
//! Questions are answered by scanning the checker's index. That takes a fraction of a millisecond
//! on the largest sets, less than sorting it would add to each keystroke.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use isle_sema::{Checked, Index, Matcher, Options, Origin, Program, Symbol, Table, TermId, TypeId};
use isle_syntax::{Code, Diagnostic, FileId, Label, Sexp, Sources, Span, parallel};
use isle_verify::Specs;
use lsp_types::Location;

use crate::document::Document;
use crate::incomplete;

/// Where the cursor is.
#[derive(Clone)]
pub struct Point {
    pub document: Arc<Document>,
    pub offset: usize,
}

pub type Mention = (Span, Symbol);

/// How much of a rule set the documents are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    Whole,
    /// A build has yet to generate some of the files.
    Unbuilt,
    /// A file that is in no known set, and may or may not stand alone.
    LoneFile,
}

pub struct Analysis {
    pub extent: Extent,
    documents: Vec<Arc<Document>>,
    pub sources: Sources,
    pub program: Program,
    pub diagnostics: Vec<Diagnostic>,
    /// What to show in place of the diagnostics, if most are due to missing files.
    summary: Option<Vec<Diagnostic>>,
    pub index: Index,
    /// Not used, but freeing it now would hold up the diagnostics.
    _matchers: Table<TermId, Matcher>,
}

/// The Rust files are another server's, so a fault in one is shown at the form that imports it.
fn move_to_imports(sources: &Sources, diagnostics: &mut [Diagnostic]) {
    for diagnostic in diagnostics {
        if let Some(span) = diagnostic
            .span()
            .and_then(|span| sources.importer_of(span.file))
        {
            diagnostic.labels.insert(
                0,
                Label {
                    span,
                    message: String::new(),
                },
            );
        }
    }
}

fn check(sources: &Sources, options: &Options, extent: Extent) -> Checked {
    let mut checked = isle_codegen::check(sources, options);
    let specs = parallel::with_deep_stack(|| Specs::read(sources, &checked.program, options));
    checked.index.mentions.extend(specs.mentions);
    // What a spec seems to lack may be in a form that has an error, or in a file that is missing.
    if extent != Extent::Unbuilt && !checked.has_errors() {
        checked.diagnostics.extend(specs.diagnostics);
    }
    checked
}

impl Analysis {
    pub fn new(
        documents: &[Arc<Document>],
        imported: &[Arc<Document>],
        extent: Extent,
    ) -> Analysis {
        let unparsed: Vec<_> = documents.iter().filter(|file| !file.is_parsed()).collect();
        if unparsed.len() > 1 {
            parallel::map(&unparsed, |document| document.parsed());
        }
        let mut sources: Sources = documents.iter().map(|file| file.parsed().clone()).collect();
        let mut documents = documents.to_vec();
        if let Some(first) = imported.first() {
            isle_codegen::add_imports(&mut sources, |path| {
                let path = crate::sets::canonical(path);
                // A link may have changed since the files were gathered; the next check follows it.
                let document = imported
                    .iter()
                    .find(|file| file.path == path)
                    .unwrap_or(first);
                documents.push(document.clone());
                document.parsed().clone()
            });
        }
        let options = Options {
            index: true,
            ..Options::default()
        };
        let checked = catch_unwind(AssertUnwindSafe(|| check(&sources, &options, extent)));
        let Checked {
            program,
            matchers,
            mut diagnostics,
            index,
        } = checked.unwrap_or_else(|_| Checked {
            diagnostics: vec![Diagnostic::error(
                Code::Internal,
                "a bug in islec stopped the check",
            )],
            ..Checked::default()
        });
        move_to_imports(&sources, &mut diagnostics);
        let summary = match extent {
            Extent::Whole => None,
            Extent::Unbuilt => Some(incomplete::syntax_faults(&diagnostics)),
            Extent::LoneFile => incomplete::summarize(&sources, &diagnostics),
        };
        Analysis {
            extent,
            summary,
            documents,
            sources,
            program,
            diagnostics,
            index,
            _matchers: matchers,
        }
    }

    pub fn shown_diagnostics(&self) -> &[Diagnostic] {
        self.summary.as_ref().unwrap_or(&self.diagnostics)
    }

    pub fn document(&self, file: FileId) -> &Arc<Document> {
        &self.documents[file.0 as usize]
    }

    pub fn file(&self, document: &Document) -> Option<FileId> {
        let mut files = self.sources.ids();
        files.find(|&file| self.document(file).path == document.path)
    }

    pub fn location(&self, span: Span) -> Location {
        let document = self.document(span.file);
        Location::new(document.uri.clone(), document.range(span.range()))
    }

    /// The top-level form around a span.
    pub fn form(&self, span: Span) -> Option<Sexp<'_>> {
        let mut forms = self.sources.forms(span.file);
        forms.find(|form| form.span().contains(span))
    }

    fn written_mentions(&self) -> impl Iterator<Item = Mention> {
        self.index.mentions.iter().copied()
    }

    /// The names in a mention: `Shape.Dot` names a type and a variant, and a struct's term is
    /// known by its type.
    fn names(&self, (span, symbol): Mention) -> impl Iterator<Item = Mention> + use<> {
        let mut names = [None, Some((span, symbol))];
        if let Symbol::Term(id) = symbol
            && let term = &self.program.terms[id]
            && let Some(variant) = term.variant()
        {
            let ty = Symbol::Type(term.result);
            if self.program.is_struct(id) {
                names[1] = Some((span, ty));
            } else if self.sources.text(span) == term.name {
                let start = span.end - variant.name.len() as u32;
                let end = start - 1;
                names = [
                    Some((Span { end, ..span }, ty)),
                    Some((Span { start, ..span }, symbol)),
                ];
            }
        }
        names.into_iter().flatten()
    }

    /// The name under the cursor, or just before it.
    pub fn mention_at(&self, point: &Point) -> Option<Mention> {
        let (start, end) = (point.offset as u32, point.offset as u32);
        let file = self.file(&point.document)?;
        let cursor = Span { file, start, end };
        let here = |&(span, _): &Mention| span.contains(cursor);
        let mention = self.written_mentions().find(here);
        let mention = mention.or_else(|| self.guess_in_damage(cursor))?;
        self.names(mention).find(here)
    }

    /// The checker skips a rule whose parentheses are wrong, but its global names are plain to see.
    fn guess_in_damage(&self, cursor: Span) -> Option<Mention> {
        let mut damage = self.sources.damage(cursor.file);
        damage.find(|damaged| damaged.contains(cursor))?;
        let mut atom = self.form(cursor)?;
        while let Some(inner) = atom.items().find(|item| item.span().contains(cursor)) {
            atom = inner;
        }
        let (name, span) = (atom.atom()?, atom.span());
        let before = &self.sources.file(span.file).text()[..span.range().start];
        let symbol = match before.ends_with('(') {
            true => self.term(name),
            false => self.constant(name).or_else(|| self.ty(name)),
        };
        Some((span, symbol?))
    }

    pub(crate) fn term(&self, name: &str) -> Option<Symbol> {
        self.program.term_names.get(name).copied().map(Symbol::Term)
    }

    pub(crate) fn ty(&self, name: &str) -> Option<Symbol> {
        self.program.type_names.get(name).copied().map(Symbol::Type)
    }

    pub(crate) fn constant(&self, name: &str) -> Option<Symbol> {
        self.program
            .constant_names
            .get(name)
            .copied()
            .map(Symbol::Const)
    }

    /// Each place that names a symbol, in order.
    pub fn places_of(&self, wanted: Symbol) -> Vec<Span> {
        let names = self.written_mentions().flat_map(|found| self.names(found));
        let mut spans: Vec<Span> = names
            .filter(|&(_, symbol)| match (symbol, wanted) {
                // Each use of a macro gives its variables types of its own.
                (Symbol::Var { binder, .. }, Symbol::Var { binder: wanted, .. }) => {
                    binder == wanted
                }
                _ => symbol == wanted,
            })
            .map(|(span, _)| span)
            .chain(self.declaration(wanted))
            .collect();
        spans.sort_unstable();
        spans.dedup();
        spans
    }

    /// The name where it is declared; none for what is built in.
    pub fn declaration(&self, symbol: Symbol) -> Option<Span> {
        let program = &self.program;
        match symbol {
            Symbol::Type(ty) => program.types[ty].span,
            Symbol::Term(term) => match program.terms[term].origin {
                Origin::Std | Origin::Match { .. } | Origin::Rewrite { .. } => None,
                _ => Some(program.terms[term].span),
            },
            Symbol::Const(constant) => Some(program.constants[constant].span),
            Symbol::Region(region) => Some(program.regions[region].span),
            Symbol::Var { binder, .. } => Some(binder),
        }
    }

    pub fn type_name(&self, ty: TypeId) -> &str {
        match ty {
            TypeId::UNKNOWN => "?",
            _ => &self.program.types[ty].name,
        }
    }
}
