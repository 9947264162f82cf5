//! Named warnings, and their levels.

use isle_syntax::Diagnostic;

use crate::{Options, Program};

pub(crate) fn whole_program(_: &Program, _: &mut Vec<Diagnostic>) {}

pub(crate) fn apply_levels(_: &Program, _: &Options, _: &mut Vec<Diagnostic>) {}
