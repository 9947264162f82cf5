//! Prints diagnostics to standard error, and results to standard output.

use std::io::{self, IsTerminal, Write};

use isle_syntax::termcolor::{BufferedStandardStream, ColorChoice};
use isle_syntax::{Code, Diagnostic, Sources, Span};
use serde_json::json;

use crate::Failed;

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum MessageFormat {
    /// With the source lines
    #[default]
    Human,
    /// One line each
    Short,
    /// One JSON object on each line
    Json,
}

pub fn report(sources: &Sources, diagnostics: &[Diagnostic], format: MessageFormat) {
    // `Auto` looks at NO_COLOR and TERM, but not at where the stream goes.
    let colour = if io::stderr().is_terminal() {
        ColorChoice::Auto
    } else {
        ColorChoice::Never
    };
    let mut out = BufferedStandardStream::stderr(colour);
    let written = diagnostics.iter().try_for_each(|diagnostic| match format {
        MessageFormat::Human => diagnostic.emit(sources, &mut out),
        MessageFormat::Short => writeln!(out, "{}", diagnostic.short(sources)),
        MessageFormat::Json => writeln!(out, "{}", to_json(sources, diagnostic)),
    });
    // There is nowhere left to complain of a closed standard error.
    drop(written.and_then(|()| out.flush()));
}

/// Reports a fault that has no place in the rules.
pub fn fail(code: Code, message: String, format: MessageFormat) -> Failed {
    report(
        &Sources::default(),
        &[Diagnostic::error(code, message)],
        format,
    );
    Failed
}

/// Writes a result to standard output.
pub fn print(text: &str) -> Result<(), Failed> {
    isle_files::print(text.as_bytes()).map_err(|error| {
        let message = format!("cannot write the output: {error}");
        fail(Code::UnwritableFile, message, MessageFormat::Human)
    })
}

fn to_json(sources: &Sources, diagnostic: &Diagnostic) -> serde_json::Value {
    let place = |span: Span| {
        let file = sources.file(span.file);
        let (start, end) = (file.location(span.start), file.location(span.end));
        json!({
            "file": file.name(),
            "line": start.line,
            "column": start.column,
            "end_line": end.line,
            "end_column": end.column,
            "byte_start": span.start,
            "byte_end": span.end,
        })
    };
    let labels = diagnostic
        .labels
        .iter()
        .map(|label| json!({ "span": place(label.span), "message": label.message }));
    json!({
        "severity": diagnostic.severity.name(),
        "code": diagnostic.code.name(),
        "message": diagnostic.message,
        "span": diagnostic.span().map(place),
        "labels": labels.collect::<Vec<_>>(),
        "notes": diagnostic.notes,
        "fix": diagnostic.fix.as_ref().map(|fix| json!({ "title": fix.title, "span": place(fix.span), "replacement": fix.replacement })),
    })
}
