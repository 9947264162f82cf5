//! Which functions went where.

use crate::Declined;
use std::fmt;
use std::sync::LazyLock;

/// `declined` logs each function that goes to Cranelift, and `all` logs ours too.
static LOG: LazyLock<String> = LazyLock::new(|| std::env::var("ISLE_LOG").unwrap_or_default());

/// What became of the functions of a module.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    /// How many functions the ISLE backends compiled.
    pub compiled: usize,
    /// The name of each function that was left to Cranelift, and why.
    pub declined: Vec<(String, Declined)>,
}

impl Tally {
    /// Counts a function, and names it on standard error if `ISLE_LOG` asks for that.
    pub fn record(&mut self, name: &str, declined: Option<&Declined>) {
        match declined {
            None => self.compiled += 1,
            Some(reason) => self.declined.push((name.into(), reason.clone())),
        }
        match (LOG.as_str(), declined) {
            ("all", None) => eprintln!("isle: compiled {name}"),
            ("all" | "declined", Some(reason)) => eprintln!("isle: declined {name}: {reason}"),
            _ => {}
        }
    }
}

/// The share that was ours, then a line for each reason with its count.
impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let total = self.compiled + self.declined.len();
        write!(f, "compiled {} of {total} functions", self.compiled)?;
        let mut reasons: Vec<String> = self.declined.iter().map(|it| it.1.to_string()).collect();
        reasons.sort();
        let mut groups = reasons.chunk_by(PartialEq::eq);
        groups.try_for_each(|same| write!(f, "\n  declined {}: {}", same.len(), same[0]))
    }
}
