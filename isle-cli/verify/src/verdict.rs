//! What can be said of a rule.

use isle_syntax::{Diagnostic, Span};

use crate::spec::{Gap, GapKind};

/// Why a rule is neither proved nor refuted.
#[derive(Clone, Debug)]
pub struct Reason {
    /// The same for all rules that share the trouble, so that a summary can count them.
    pub message: String,
    /// Where the trouble is.
    pub span: Span,
    /// Other places that have a part in it.
    pub related: Vec<Span>,
    /// More about it, for this rule alone.
    pub note: Option<String>,
}

impl Reason {
    pub(crate) fn new(message: impl Into<String>, span: Span) -> Reason {
        Reason {
            message: message.into(),
            span,
            related: Vec::new(),
            note: None,
        }
    }
}

/// From the best to the worst.
#[derive(Clone, Debug)]
pub enum Verdict {
    /// The rule meets its specification for every input.
    Proved,
    /// Something that the proof needs has no specification.
    Unspecified(Reason),
    /// It is not proved, and its source says why that will do.
    Excused(String),
    /// The proof was tried, and gave no answer.
    Unknown(Reason),
    /// There is a counterexample, which the diagnostic shows.
    Refuted(Box<Diagnostic>),
}

impl Verdict {
    /// The verdict as `islec verify --list` prints it.
    pub fn word(&self) -> &'static str {
        ["proved", "unspecified", "excused", "unknown", "refuted"][self.gravity()]
    }

    /// Whether it is [`Verdict::Proved`].
    pub fn is_proved(&self) -> bool {
        matches!(self, Verdict::Proved)
    }

    fn gravity(&self) -> usize {
        match self {
            Verdict::Proved => 0,
            Verdict::Unspecified(_) => 1,
            Verdict::Excused(_) => 2,
            Verdict::Unknown(_) => 3,
            Verdict::Refuted(_) => 4,
        }
    }

    /// A rule's verdict is the gravest of its cases'.
    pub(crate) fn worsen(&mut self, other: Verdict) {
        if other.gravity() > self.gravity() {
            *self = other;
        }
    }

    pub(crate) fn of_gap(gap: &Gap, note: Option<String>) -> Verdict {
        let reason = Reason {
            note,
            ..Reason::new(gap.message.clone(), gap.span)
        };
        if gap.kind == GapKind::Unspecified {
            Verdict::Unspecified(reason)
        } else {
            Verdict::Unknown(reason)
        }
    }

    /// Nothing excuses a refutation.
    pub(crate) fn excused(self, excuse: Option<&str>) -> Verdict {
        match (self, excuse) {
            (Verdict::Unknown(_) | Verdict::Unspecified(_), Some(excuse)) => {
                Verdict::Excused(excuse.to_owned())
            }
            (verdict, _) => verdict,
        }
    }
}
