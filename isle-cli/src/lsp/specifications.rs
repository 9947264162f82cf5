//! The names in specifications. The checker leaves those to the verifier, but a rename must follow
//! into them.

use isle_sema::Symbol;
use isle_syntax::{Sexp, Span};

use super::analysis::{Analysis, Mention};

pub fn mentions(analysis: &Analysis) -> Vec<Mention> {
    let sources = &analysis.sources;
    let mut found = Vec::new();
    for form in sources.ids().flat_map(|file| sources.forms(file)) {
        let Some((keyword, mut rest)) = form.call() else {
            continue;
        };
        let Some(subject) = rest.next() else {
            continue;
        };
        let is_constant = rest
            .peek()
            .is_some_and(|body| body.after("const").is_some());
        let name = subject.items().next().unwrap_or(subject);
        let symbol = match keyword.text() {
            "spec" | "instantiate" | "attr" => analysis.term(name.text()),
            "model" if is_constant => analysis.constant(&format!("${name}")),
            "model" => analysis.ty(name.text()),
            "form" | "macro" | "state" => None,
            _ => continue,
        };
        found.extend(symbol.map(|symbol| (name.span(), symbol)));
        let mut pending = vec![form];
        while let Some(sexp) = pending.pop() {
            found.extend(in_expression(analysis, sexp));
            pending.extend(sexp.items());
        }
    }
    found
}

/// What this part names by itself.
fn in_expression(analysis: &Analysis, sexp: Sexp<'_>) -> Vec<Mention> {
    if let Some([named]) = sexp.after("named").and_then(|rest| rest.exactly()) {
        return Vec::from_iter(analysis.ty(named.text()).map(|ty| (named.span(), ty)));
    }
    if let Some(rest) = sexp.after("match") {
        let heads = rest.skip(1).filter_map(|arm| arm.items().next()?.call());
        let bare = heads.filter(|(head, _)| !head.text().contains('.'));
        return bare
            .filter_map(|(head, _)| Some((head.span(), variant(analysis, head.text())?)))
            .collect();
    }
    let Some(atom) = sexp.atom() else {
        return Vec::new();
    };
    let name = atom.trim_matches('?');
    let start = sexp.span().start + u32::from(atom.starts_with('?'));
    let span = Span {
        start,
        end: start + name.len() as u32,
        ..sexp.span()
    };
    let symbol = if name.contains('.') {
        analysis.term(name)
    } else if name != atom {
        variant(analysis, name)
    } else {
        analysis.constant(name)
    };
    Vec::from_iter(symbol.map(|symbol| (span, symbol)))
}

/// The variant of this name, if just one enum has one.
fn variant(analysis: &Analysis, name: &str) -> Option<Symbol> {
    let terms = analysis.program.terms.iter();
    let mut named = terms.filter(|(_, term)| term.variant().is_some_and(|own| own.name == name));
    let (only, _) = named.next()?;
    named.next().is_none().then_some(Symbol::Term(only))
}
