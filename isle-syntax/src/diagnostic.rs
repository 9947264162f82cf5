//! Messages about the source, and their text for people.

use codespan_reporting::diagnostic as codespan;
use codespan_reporting::files::{self, Files};
use codespan_reporting::term::{self, termcolor};

use crate::{Code, FileId, Sources, Span};

/// Source lines longer than this are named but not shown.
const MAX_SHOWN_LINE: usize = 2000;

/// How grave a diagnostic is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    /// The rules can still be compiled.
    Warning,
    /// They cannot.
    Error,
}

impl Severity {
    /// `warning` or `error`.
    pub fn name(self) -> &'static str {
        match self {
            Severity::Warning => "warning",
            Severity::Error => "error",
        }
    }
}

/// A place in the source that a diagnostic points to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Label {
    /// The place.
    pub span: Span,
    /// What to say there. It may be empty.
    pub message: String,
}

/// An edit that would put the fault right.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fix {
    /// What the edit does, for the user.
    pub title: String,
    /// The text to replace.
    pub span: Span,
    /// What to put in its place.
    pub replacement: String,
}

/// A message about the source.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Diagnostic {
    /// Whether it is an error or a warning.
    pub severity: Severity,
    /// The kind of fault.
    pub code: Code,
    /// What is wrong, in one line.
    pub message: String,
    /// The first is the place of the fault; the others explain it.
    pub labels: Vec<Label>,
    /// Further explanation, shown below the source lines.
    pub notes: Vec<String>,
    /// An edit that would put it right, if one is known.
    pub fix: Option<Fix>,
}

impl Diagnostic {
    /// An error that has no place yet.
    pub fn error(code: Code, message: impl Into<String>) -> Diagnostic {
        Diagnostic {
            severity: Severity::Error,
            code,
            message: message.into(),
            labels: Vec::new(),
            notes: Vec::new(),
            fix: None,
        }
    }

    /// A warning that has no place yet.
    pub fn warning(code: Code, message: impl Into<String>) -> Diagnostic {
        Diagnostic {
            severity: Severity::Warning,
            ..Diagnostic::error(code, message)
        }
    }

    /// Adds a place, with nothing said there. The first place is that of the fault.
    pub fn at(self, span: Span) -> Diagnostic {
        self.label(span, "")
    }

    /// Adds a place, and what to say there.
    pub fn label(mut self, span: Span, message: impl Into<String>) -> Diagnostic {
        self.labels.push(Label {
            span,
            message: message.into(),
        });
        self
    }

    /// Adds a line of explanation.
    pub fn note(mut self, note: impl Into<String>) -> Diagnostic {
        self.notes.push(note.into());
        self
    }

    /// Offers an edit: `replacement` in place of the text at `span`.
    pub fn fix(
        mut self,
        title: impl Into<String>,
        span: Span,
        replacement: impl Into<String>,
    ) -> Diagnostic {
        self.fix = Some(Fix {
            title: title.into(),
            span,
            replacement: replacement.into(),
        });
        self
    }

    /// Whether its severity is [`Severity::Error`].
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// The place of the fault, if it has one.
    pub fn span(&self) -> Option<Span> {
        self.labels.first().map(|label| label.span)
    }

    /// One line: `file:line:column: error[code]: message`.
    pub fn short(&self, sources: &Sources) -> String {
        let place = self
            .span()
            .map_or(String::new(), |span| sources.describe(span) + ": ");
        format!(
            "{place}{}[{}]: {}",
            self.severity.name(),
            self.code,
            self.message
        )
    }

    /// The message with its source lines, without colour.
    pub fn render(&self, sources: &Sources) -> String {
        let mut out = termcolor::NoColor::new(Vec::new());
        self.emit(sources, &mut out)
            .expect("writing to memory cannot fail");
        String::from_utf8_lossy(&out.into_inner()).into_owned()
    }

    /// Writes the message with its source lines.
    pub fn emit(
        &self,
        sources: &Sources,
        out: &mut dyn termcolor::WriteColor,
    ) -> std::io::Result<()> {
        let mut report = codespan::Diagnostic::new(match self.severity {
            Severity::Warning => codespan::Severity::Warning,
            Severity::Error => codespan::Severity::Error,
        })
        .with_code(self.code.name())
        .with_message(&self.message);
        for (position, label) in self.labels.iter().enumerate() {
            let line = sources.file(label.span.file).line(label.span.start) - 1;
            if sources
                .line_range(label.span.file, line)
                .is_ok_and(|range| range.len() > MAX_SHOWN_LINE)
            {
                report.notes.push(format!(
                    "at {} {}",
                    sources.describe(label.span),
                    label.message
                ));
                continue;
            }
            let style = if position == 0 {
                codespan::LabelStyle::Primary
            } else {
                codespan::LabelStyle::Secondary
            };
            report.labels.push(
                codespan::Label::new(style, label.span.file, label.span.range())
                    .with_message(&label.message),
            );
        }
        report.notes.extend(self.notes.iter().cloned());
        report
            .notes
            .extend(self.fix.iter().map(|fix| format!("help: {}", fix.title)));
        term::emit_to_write_style(out, &term::Config::default(), sources, &report)
            .map_err(std::io::Error::other)
    }
}

impl<'a> Files<'a> for Sources {
    type FileId = FileId;
    type Name = &'a str;
    type Source = &'a str;

    fn name(&'a self, id: FileId) -> Result<&'a str, files::Error> {
        Ok(self.file(id).name())
    }

    fn source(&'a self, id: FileId) -> Result<&'a str, files::Error> {
        Ok(self.file(id).text())
    }

    fn line_index(&'a self, id: FileId, offset: usize) -> Result<usize, files::Error> {
        Ok(self.file(id).line(offset as u32) - 1)
    }

    fn column_number(
        &'a self,
        id: FileId,
        _line: usize,
        offset: usize,
    ) -> Result<usize, files::Error> {
        Ok(self.file(id).location(offset as u32).column)
    }

    fn line_range(
        &'a self,
        id: FileId,
        line: usize,
    ) -> Result<std::ops::Range<usize>, files::Error> {
        let file = self.file(id);
        let start = |line: usize| {
            file.line_starts()
                .get(line)
                .copied()
                .unwrap_or(file.text().len())
        };
        Ok(start(line)..start(line + 1))
    }
}
