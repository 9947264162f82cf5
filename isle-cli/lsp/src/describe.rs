//! Signatures and doc comments, for hover and signature help.

use isle_sema::{Constructor, Extractor, Origin, Param, Symbol, TermId, TypeKind};
use isle_syntax::Span;
use isle_syntax::forms::Place;
use lsp_types::{
    Documentation, Hover, HoverContents, MarkupContent, MarkupKind, ParameterInformation,
    ParameterLabel, SignatureHelp, SignatureInformation,
};

use crate::analysis::{Analysis, Point};
use crate::cursor::Cursor;
use crate::workspace::Workspace;

/// A hover lists this many of an enum's variants.
const SHOWN_VARIANTS: usize = 12;

pub fn hover(at: &Point, workspace: &mut Workspace) -> Option<Hover> {
    let snapshot = workspace.current(&at.document.path)?;
    let analysis = snapshot.analysis();
    let (span, symbol) = analysis.mention_at(at)?;
    let format = markup(workspace.client.markdown_in_hovers);
    let mut parts = vec![code(&format, &declaration(analysis, symbol, span))];
    parts.extend(doc_comment(analysis, symbol));
    if let Symbol::Term(term) = symbol {
        parts.extend(implementation(analysis, term, &format));
    }
    Some(Hover {
        contents: HoverContents::Markup(MarkupContent {
            kind: format,
            value: parts.join("\n\n"),
        }),
        range: Some(at.document.range(span.range())),
    })
}

pub fn signature_help(at: &Point, workspace: &mut Workspace) -> Option<SignatureHelp> {
    let snapshot = workspace.recent(&at.document.path)?;
    let analysis = snapshot.analysis();
    let (term, argument) = Cursor::at(at, &analysis.program)?.call?;
    let Signature { text, params } = signature(analysis, term);
    let column = |end: usize| at.document.encoding.width(&text[..end]);
    let parameters = params.iter().map(|range| ParameterInformation {
        label: match workspace.client.parameter_offsets {
            true => ParameterLabel::LabelOffsets([column(range.start), column(range.end)]),
            false => ParameterLabel::Simple(text[range.clone()].into()),
        },
        documentation: None,
    });
    let documentation = doc_comment(analysis, Symbol::Term(term)).map(|value| {
        match markup(workspace.client.markdown_in_signatures) {
            MarkupKind::PlainText => Documentation::String(value),
            kind => Documentation::MarkupContent(MarkupContent { kind, value }),
        }
    });
    Some(SignatureHelp {
        signatures: vec![SignatureInformation {
            parameters: Some(parameters.collect()),
            label: text,
            documentation,
            active_parameter: None,
        }],
        active_signature: Some(0),
        active_parameter: Some(argument as u32),
    })
}

fn markup(markdown: bool) -> MarkupKind {
    match markdown {
        true => MarkupKind::Markdown,
        false => MarkupKind::PlainText,
    }
}

fn code(format: &MarkupKind, text: &str) -> String {
    match format {
        MarkupKind::Markdown => format!("```isle\n{text}\n```"),
        MarkupKind::PlainText => text.into(),
    }
}

pub struct Signature {
    pub text: String,
    /// Where each parameter is in the text.
    params: Vec<std::ops::Range<usize>>,
}

pub fn signature(analysis: &Analysis, term: TermId) -> Signature {
    let term = &analysis.program.terms[term];
    let flags = [
        (term.flags.pure, "pure "),
        (term.flags.multi, "multi "),
        (term.flags.partial, "partial "),
        (term.flags.rec, "rec "),
        (term.flags.cheapest, "cheapest "),
    ];
    let flags = flags
        .iter()
        .filter(|(set, _)| *set && term.variant().is_none());
    let flags: String = flags.map(|(_, word)| *word).collect();
    let mut text = format!("(decl {flags}{} (", term.name);
    let mut params = Vec::new();
    for (position, &Param { ty, borrowed }) in term.params.iter().enumerate() {
        text.push_str(if position == 0 { "" } else { " " });
        let field = term
            .variant()
            .and_then(|variant| variant.field_names.get(position));
        let label = field
            .map(|(name, _)| name.as_str())
            .or(borrowed.then_some("ref"));
        let (start, ty) = (text.len(), analysis.type_name(ty));
        text += &label.map_or(ty.to_string(), |label| format!("({label} {ty})"));
        params.push(start..text.len());
    }
    text += &format!(") {})", analysis.type_name(term.result));
    Signature { text, params }
}

fn declaration(analysis: &Analysis, symbol: Symbol, span: Span) -> String {
    let program = &analysis.program;
    match symbol {
        Symbol::Term(term) => signature(analysis, term).text,
        Symbol::Var { ty, .. } => {
            format!(
                "{}: {}",
                analysis.sources.text(span),
                analysis.type_name(ty)
            )
        }
        Symbol::Type(ty) => match &program.types[ty].kind {
            TypeKind::Enum(variants) => {
                let shown = variants.iter().take(SHOWN_VARIANTS);
                let names = shown.filter_map(|&term| program.terms[term].variant());
                let names: String = names.map(|variant| format!(" {}", variant.name)).collect();
                let more = if variants.len() > SHOWN_VARIANTS {
                    " ..."
                } else {
                    ""
                };
                format!("(type {} (enum{names}{more}))", analysis.type_name(ty))
            }
            _ => as_written(analysis, symbol).unwrap_or_else(|| analysis.type_name(ty).into()),
        },
        Symbol::Const(_) | Symbol::Region(_) => as_written(analysis, symbol).unwrap_or_default(),
    }
}

fn as_written(analysis: &Analysis, symbol: Symbol) -> Option<String> {
    Some(analysis.form(analysis.declaration(symbol)?)?.to_string())
}

fn implementation(analysis: &Analysis, term: TermId, format: &MarkupKind) -> Option<String> {
    let term = &analysis.program.terms[term];
    if let Origin::Std = term.origin {
        return Some("From the standard library.".into());
    }
    let constructor = term
        .constructor
        .iter()
        .map(|constructor| match constructor {
            Constructor::Extern(function) => {
                format!("Constructor: the host's `{}`.", function.name)
            }
            _ if term.rules.len() == 1 => "Constructor: 1 rule.".into(),
            _ => format!("Constructor: {} rules.", term.rules.len()),
        });
    let extractor = term
        .extractor
        .iter()
        .filter_map(|extractor| match extractor {
            Extractor::Extern {
                function,
                infallible,
            } => {
                let note = if *infallible {
                    ", which cannot fail"
                } else {
                    ""
                };
                Some(format!("Extractor: the host's `{}`{note}.", function.name))
            }
            Extractor::Macro(span) => Some(code(format, analysis.sources.text(*span))),
            Extractor::Std(_) | Extractor::Cut(_) => None,
        });
    let parts: Vec<String> = constructor.chain(extractor).collect();
    (!parts.is_empty()).then(|| parts.join("\n\n"))
}

/// The comment lines right above a declaration. Specifications may stand between the two, as they
/// do in Cranelift, and so may the attributes of an imported type. Lines of `;;;;` are headings, and no part of it.
fn doc_comment(analysis: &Analysis, symbol: Symbol) -> Option<String> {
    let name = analysis.declaration(symbol)?;
    let file = analysis.sources.file(name.file);
    let mut line = file.line(name.start);
    if let Symbol::Var { .. } = symbol {
        return None;
    }
    let forms = analysis.sources.forms(name.file);
    let earlier: Vec<_> = forms
        .take_while(|form| form.span().end <= name.start)
        .collect();
    for form in earlier.iter().rev() {
        let kind = form.form(Place::Definition);
        let is_specification = kind.is_some_and(|(kind, _)| kind.is_specification());
        if !is_specification || file.line(form.span().end) + 1 != line {
            break;
        }
        line = file.line(form.span().start);
    }
    let above = file.text()[..file.line_starts()[line - 1]].lines().rev();
    let (marker, heading) = match file.host_items() {
        Some(_) => ('/', "////"),
        None => (';', ";;;;"),
    };
    let mut lines: Vec<&str> = above
        .map(str::trim)
        .skip_while(|line| line.starts_with("#["))
        .take_while(|line| line.starts_with(marker) && !line.starts_with(heading))
        .map(|line| line.trim_start_matches(marker))
        .map(|line| line.strip_prefix(' ').unwrap_or(line))
        .collect();
    lines.reverse();
    let text = lines.join("\n").trim().to_string();
    (!text.is_empty()).then_some(text)
}
