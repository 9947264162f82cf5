//! Input files, and faults located in them.

use codespan_reporting::diagnostic::{Diagnostic, Label};
use codespan_reporting::files::SimpleFile;
use codespan_reporting::term::termcolor::{ColorChoice, StandardStream};
use codespan_reporting::term::{self, Config, DisplayStyle};
use isle_llc::{Error, ir};
use std::io::{self, IsTerminal, Read};
use std::ops::Range;
use std::path::Path;
use std::rc::Rc;

/// A longer line is not shown beside its error.
const LONGEST_SHOWN_LINE: usize = 400;

#[derive(Clone)]
pub struct Source {
    pub name: String,
    pub text: Rc<String>,
}

pub struct Fault {
    message: String,
    place: Option<(Source, Range<usize>)>,
}

impl Source {
    pub fn read(path: &Path) -> Result<Self, Fault> {
        let (name, bytes) = if path == Path::new("-") {
            let mut bytes = Vec::new();
            (
                "<stdin>".into(),
                io::stdin().read_to_end(&mut bytes).map(|_| bytes),
            )
        } else {
            (path.display().to_string(), std::fs::read(path))
        };
        let bytes = bytes.map_err(|error| Fault::new(format!("cannot read {name}: {error}")))?;
        match String::from_utf8(bytes) {
            Ok(text) => Ok(Self {
                name,
                text: Rc::new(text),
            }),
            Err(error) => {
                let start = error.utf8_error().valid_up_to();
                let text =
                    Rc::new(String::from_utf8_lossy(&error.as_bytes()[..start]).into_owned());
                Err(Self { name, text }
                    .fault("the file is not UTF-8 from here".into(), start..start))
            }
        }
    }

    pub fn parse(&self) -> Result<ir::Module, Fault> {
        ir::parse(&self.text).map_err(|error| self.syntax_fault(error))
    }

    pub fn syntax_fault(&self, error: ir::Error) -> Fault {
        self.fault(error.message, error.span)
    }

    /// An error about a function points at its definition, or else at its first mention.
    pub fn code_fault(&self, error: Error) -> Fault {
        let span = match &error {
            Error::Compile { function: name, .. }
            | Error::Undefined(name)
            | Error::HidesLibrary(name) => self.find_function(name),
            _ => None,
        };
        match span {
            Some(span) => self.fault(error.to_string(), span),
            None => Fault::new(format!("{}: {error}", self.name)),
        }
    }

    fn find_function(&self, name: &str) -> Option<Range<usize>> {
        let (text, name) = (&self.text, format!("%{name}"));
        let mentions = text
            .match_indices(&name)
            .map(|(start, _)| start..start + name.len());
        let whole = mentions.filter(|span| text[span.end..].starts_with(['(', ' ', '\t']));
        whole.min_by_key(|span| !text[..span.start].trim_end().ends_with("function"))
    }

    fn fault(&self, message: String, span: Range<usize>) -> Fault {
        Fault {
            message,
            place: Some((self.clone(), span)),
        }
    }
}

impl Fault {
    pub fn new(message: String) -> Self {
        Self {
            message,
            place: None,
        }
    }

    pub fn report(self) {
        let mut diagnostic = Diagnostic::error().with_message(self.message);
        let (mut file, mut config) = (SimpleFile::new("", ""), Config::default());
        if let Some((source, span)) = &self.place {
            let (before, after) = source.text.split_at(span.start);
            let line = [before.rsplit('\n').next(), after.split('\n').next()]
                .into_iter()
                .flatten();
            let is_odd = |c: char| c.is_control() && !c.is_whitespace();
            if line.clone().map(str::len).sum::<usize>() > LONGEST_SHOWN_LINE
                || line.flat_map(str::chars).any(is_odd)
            {
                config.display_style = DisplayStyle::Short;
            }
            file = SimpleFile::new(&source.name, &source.text);
            diagnostic = diagnostic.with_label(Label::primary((), span.clone()));
        }
        let colour = io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
        let stderr = StandardStream::stderr(if colour {
            ColorChoice::Auto
        } else {
            ColorChoice::Never
        });
        // If standard error is closed, the exit status still tells.
        let _ = term::emit_to_write_style(&mut stderr.lock(), &config, &file, &diagnostic);
    }
}
