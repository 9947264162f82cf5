//! From a name to its definitions and its uses.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use isle_sema::{Constructor, Extractor, Symbol};
use isle_syntax::Span;
use lsp_types::{DocumentHighlight, Location};

use crate::analysis::{Analysis, Point};
use crate::workspace::{Snapshot, Workspace};

pub fn declaration(at: &Point, workspace: &mut Workspace) -> Option<Location> {
    let snapshot = workspace.current(&at.document.path)?;
    let analysis = snapshot.analysis();
    let span = analysis.declaration(analysis.mention_at(at)?.1)?;
    Some(analysis.location(span))
}

/// The declaration first; then, for a term, its externs, macro and rules.
pub fn definition(at: &Point, workspace: &mut Workspace) -> Option<Vec<Location>> {
    let snapshot = workspace.current(&at.document.path)?;
    let analysis = snapshot.analysis();
    let (_, symbol) = analysis.mention_at(at)?;
    let mut spans = Vec::from_iter(analysis.declaration(symbol));
    if let Symbol::Term(term) = symbol {
        let term = &analysis.program.terms[term];
        if let Some(Constructor::Extern(function)) = &term.constructor {
            spans.push(function.span);
        }
        match &term.extractor {
            Some(Extractor::Extern { function, .. }) => spans.push(function.span),
            Some(Extractor::Macro(span)) => spans.push(*span),
            _ => {}
        }
        let rules = term.rules.iter();
        spans.extend(rules.map(|&rule| analysis.program.rules[rule].pattern_span));
    }
    Some(spans.iter().map(|&span| analysis.location(span)).collect())
}

pub fn highlights(at: &Point, workspace: &mut Workspace) -> Option<Vec<DocumentHighlight>> {
    let snapshot = workspace.current(&at.document.path)?;
    let analysis = snapshot.analysis();
    let (here, symbol) = analysis.mention_at(at)?;
    let places = analysis.places_of(symbol).into_iter();
    let highlights = places
        .filter(|span| span.file == here.file)
        .map(|span| DocumentHighlight {
            range: at.document.range(span.range()),
            kind: None,
        });
    Some(highlights.collect())
}

pub fn references(at: &Point, workspace: &mut Workspace, with_declaration: bool) -> Vec<Location> {
    let mut uses = Uses::of(at, workspace);
    if !with_declaration {
        for (snapshot, symbol) in &uses.symbols {
            let analysis = snapshot.analysis();
            if let Some(span) = analysis.declaration(*symbol) {
                uses.places.remove(&key(analysis, span));
            }
        }
    }
    uses.places.into_values().collect()
}

pub fn key(analysis: &Analysis, span: Span) -> (PathBuf, u32) {
    (analysis.document(span.file).path.clone(), span.start)
}

/// Every use of one name, in all the sets that share a place where it is used.
///
/// A prelude's term is a different symbol in each set, and a prelude may use a term that each set
/// declares for itself. Either way the shared text ties the symbols together.
#[derive(Default)]
pub struct Uses {
    pub symbols: Vec<(Arc<Snapshot>, Symbol)>,
    pub places: BTreeMap<(PathBuf, u32), Location>,
}

impl Uses {
    pub fn of(at: &Point, workspace: &mut Workspace) -> Uses {
        let mut uses = Uses::default();
        let mut pending = vec![at.clone()];
        while let Some(point) = pending.pop() {
            for snapshot in workspace.sets_with(|file| file == point.document.path) {
                let mut known = uses.symbols.iter();
                if known.any(|(other, _)| Arc::ptr_eq(other, &snapshot)) {
                    continue;
                }
                let analysis = snapshot.analysis();
                let Some((_, symbol)) = analysis.mention_at(&point) else {
                    continue;
                };
                let places = analysis.places_of(symbol);
                for in_one_file in places.chunk_by(|one, next| one.file == next.file) {
                    pending.push(Point {
                        document: analysis.document(in_one_file[0].file).clone(),
                        offset: in_one_file[0].start as usize,
                    });
                }
                let located = |&span| (key(analysis, span), analysis.location(span));
                uses.places.extend(places.iter().map(located));
                uses.symbols.push((snapshot.clone(), symbol));
            }
        }
        uses
    }
}
