//! Which functions went where.

use crate::Declined;
use std::fmt;
use std::sync::LazyLock;

/// Which functions are named on standard error.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Log {
    Nothing,
    Declined,
    All,
}

impl Log {
    /// Reads a value of `ISLE_LOG`.
    fn parse(value: &str) -> Result<Self, String> {
        match value {
            "" => Ok(Self::Nothing),
            "declined" => Ok(Self::Declined),
            "all" => Ok(Self::All),
            _ => Err(format!(
                "ISLE_LOG is {value:?}; it must be `declined` or `all`"
            )),
        }
    }
}

/// A wrong value only gets a warning, since it changes no code.
static LOG: LazyLock<Log> = LazyLock::new(|| {
    let value = std::env::var_os("ISLE_LOG").unwrap_or_default();
    Log::parse(&value.to_string_lossy()).unwrap_or_else(|mistake| {
        eprintln!("isle: warning: {mistake}");
        Log::Nothing
    })
});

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
        match (*LOG, declined) {
            (Log::All, None) => eprintln!("isle: compiled {name}"),
            (Log::All | Log::Declined, Some(reason)) => {
                eprintln!("isle: declined {name}: {reason}")
            }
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

#[cfg(test)]
mod tests {
    use super::Log;

    #[test]
    fn a_wrong_value_of_isle_log_is_told_the_right_ones() {
        let right = ["", "declined", "all"].map(Log::parse);
        assert_eq!(right, [Log::Nothing, Log::Declined, Log::All].map(Ok));
        assert_eq!(
            Log::parse("1").unwrap_err(),
            "ISLE_LOG is \"1\"; it must be `declined` or `all`"
        );
    }
}
