//! Runs the list of passes on a function.

use crate::data::ConstantData;
use crate::job::Workspace;
use crate::passes::{PASSES, When};
use crate::{Flow, Support};
use isle_ir::{Data, Function, Tracer};
use std::fmt::Write;
use std::str::FromStr;

/// Which optimisations run. Operations that the target lacks are expanded in any case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// `-O2` if set, and `-O0` if not.
    pub optimize: bool,
    /// Recognise bit tricks, when optimising.
    pub swar: bool,
    /// Vectorise loops, when optimising.
    pub vectorize: bool,
    /// The passes whose output is kept for [`Optimizer::take_dumps`].
    pub dump_after: PassSet,
}

impl When {
    fn holds(self, options: &Options) -> bool {
        match self {
            Self::Always => true,
            Self::Unoptimized => !options.optimize,
            Self::Optimized => options.optimize,
            Self::BitTricks => options.optimize && options.swar,
            Self::Vectors => options.optimize && options.vectorize,
            Self::BitTricksInVectors => options.optimize && options.swar && options.vectorize,
        }
    }
}

/// Some of the optimiser's passes. It is parsed from names with commas between them, or `all`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PassSet(u32);

impl PassSet {
    /// No pass.
    pub const NONE: Self = Self(0);
    /// Every pass.
    pub const ALL: Self = Self(u32::MAX >> (32 - PASSES.len()));

    /// The names of the passes in the set, in the order in which they run.
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        let members = (0..PASSES.len()).filter(move |&position| self.has(position));
        members.map(|position| PASSES[position].name)
    }

    fn has(self, position: usize) -> bool {
        self.0 >> position & 1 != 0
    }
}

impl FromStr for PassSet {
    type Err = String;

    fn from_str(names: &str) -> Result<Self, String> {
        names.split(',').try_fold(Self::NONE, |set, name| {
            match PASSES.iter().position(|pass| pass.name == name.trim()) {
                Some(position) => Ok(Self(set.0 | 1 << position)),
                None if name.trim() == "all" => Ok(Self::ALL),
                None => Err(format!(
                    "there is no pass `{name}`; choose `all`, or among {}",
                    Self::ALL.names().collect::<Vec<_>>().join(", ")
                )),
            }
        })
    }
}

/// A function that does the same as its source, and its control flow.
pub struct Optimized<'a> {
    /// The optimised function.
    pub function: &'a Function,
    /// Its dominators and loops.
    pub flow: &'a Flow,
    /// What the target lacks has been expanded, where there is an expansion.
    pub support: &'a Support,
}

/// Prepares functions for one target's rules. Keep it: it reuses its memory.
pub struct Optimizer {
    support: Support,
    options: Options,
    workspace: Workspace,
    dumps: String,
}

impl Optimizer {
    /// An optimiser for a target with this support.
    pub fn new(support: Support, options: Options) -> Self {
        Self {
            support,
            options,
            workspace: Workspace::default(),
            dumps: String::new(),
        }
    }

    /// Names the data that the next functions will be linked with, in place of any named before.
    /// Loads from read-only tables among them may then be replaced by what they compute.
    pub fn set_data(&mut self, data: &[Data]) {
        self.workspace.data = ConstantData::new(data);
    }

    /// If no pass changes anything, the result is `source` itself.
    pub fn run<'a>(&'a mut self, source: &'a Function, tracer: &mut Tracer) -> Optimized<'a> {
        let options = &self.options;
        let mut job = self.workspace.job(source, &self.support, options, tracer);
        for (position, pass) in PASSES.iter().enumerate() {
            if !pass.when.holds(options) {
                continue;
            }
            (pass.run)(&mut job);
            if options.dump_after.has(position) {
                let _ = writeln!(self.dumps, "; after {}\n{}", pass.name, job.body.function());
            }
        }
        let unchanged = job.body.is_unchanged().then_some(source);
        let (function, flow) = self.workspace.storage.contents();
        Optimized {
            function: unchanged.unwrap_or(function),
            flow,
            support: &self.support,
        }
    }

    /// The text of each function after each pass of [`Options::dump_after`], since the last call.
    pub fn take_dumps(&mut self) -> String {
        std::mem::take(&mut self.dumps)
    }
}
