//! The counts file, and the numbers by which it knows rules.
//!
//! Each line stands alone, so that joining files merges their runs:
//!
//! ```text
//! islec-counts 1 FINGERPRINT RULE:FIRINGS RULE:FIRINGS ...
//! ```
//!
//! Numbers and fingerprint depend only on the tokens of the definitions. Counts so outlive a new
//! comment, a new layout, and another order or place of the files, but no change to a rule.

use isle_syntax::{Sources, Span};

use crate::fingerprint::Fingerprint;

const MAGIC: &str = "islec-counts";
const VERSION: &str = "1";

/// Forms that have no bearing on which rule fires.
const INERT_FORMS: [&str; 11] = [
    "test",
    "spec",
    "model",
    "form",
    "instantiate",
    "attr",
    "macro",
    "state",
    "allow",
    "warn",
    "deny",
];

/// The numbers of a set's rules.
#[derive(Debug)]
pub struct Numbering {
    fingerprint: String,
    /// Each `(rule ...)` form and its number, in source order.
    rules: Vec<(Span, usize)>,
}

/// Why a line of a counts file was refused.
#[derive(Debug, PartialEq, Eq)]
pub enum CountsError {
    Malformed,
    OtherVersion,
    OtherRules,
}

impl Numbering {
    pub fn of(sources: &Sources) -> Numbering {
        let forms = sources.ids().flat_map(|file| sources.forms(file));
        let mut forms: Vec<_> = forms
            .filter_map(|form| Some((form.call()?.0.text(), form)))
            .filter(|(keyword, _)| !INERT_FORMS.contains(keyword))
            .map(|(keyword, form)| {
                (
                    Fingerprint::default().text(&form.to_string()).0,
                    form.span(),
                    keyword,
                )
            })
            .collect();
        forms.sort_unstable();
        let rules = forms.iter().filter(|(.., keyword)| *keyword == "rule");
        let mut rules: Vec<_> = rules.map(|&(_, span, _)| span).zip(0..).collect();
        rules.sort_unstable();
        let fingerprint = forms
            .iter()
            .fold(Fingerprint::default(), |all, form| all.number(form.0))
            .0;
        Numbering {
            fingerprint: format!("{fingerprint:016x}"),
            rules,
        }
    }

    /// How many rules there are.
    pub fn rules(&self) -> usize {
        self.rules.len()
    }

    /// The number of the rule with this span; none for an arm of a `match`.
    pub fn number(&self, rule: Span) -> Option<usize> {
        let found = self.rules.binary_search_by_key(&rule, |&(span, _)| span);
        found.ok().map(|index| self.rules[index].1)
    }

    /// The file that a host writes in its counts folder.
    pub fn file_name(&self) -> String {
        format!("{}.counts", self.fingerprint)
    }

    pub(crate) fn line_start(&self) -> String {
        format!("{MAGIC} {VERSION} {}", self.fingerprint)
    }

    /// Adds one line's firings to `firings`, which has an entry for each rule number.
    pub fn add_line(&self, line: &str, firings: &mut [u64]) -> Result<(), CountsError> {
        let mut words = line.split_ascii_whitespace();
        match [words.next(), words.next(), words.next()] {
            [Some(MAGIC), Some(VERSION), Some(found)] if found == self.fingerprint => {}
            [Some(MAGIC), Some(VERSION), Some(_)] => return Err(CountsError::OtherRules),
            [Some(MAGIC), Some(_), Some(_)] => return Err(CountsError::OtherVersion),
            _ => return Err(CountsError::Malformed),
        }
        let add = |word: &str| {
            let (rule, count) = word.split_once(':')?;
            let total = firings.get_mut(rule.parse::<usize>().ok()?)?;
            *total = total.saturating_add(count.parse().ok()?);
            Some(())
        };
        words.try_for_each(add).ok_or(CountsError::Malformed)
    }
}
