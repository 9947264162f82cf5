//! Refuses what the target cannot compile, so that lowering never meets it.

use crate::CompileError;
use isle_ir::{Function, Purpose};
use isle_opt::Support;

/// `body` is `source` after the expansions.
pub(crate) fn check(
    source: &Function,
    body: &Function,
    support: &Support,
) -> Result<(), CompileError> {
    let refuse = |what: String| Err(CompileError::Unsupported(what));
    if source.stack_limit.is_some() {
        return refuse("`stack_limit`".into());
    }
    let signatures = source.signatures.iter().chain([&source.signature]);
    let mut params = signatures.flat_map(|signature| &signature.params);
    if params.any(|param| !matches!(param.purpose, Purpose::Normal | Purpose::VmContext)) {
        return refuse("`sret` or `sarg`".into());
    }
    match body
        .nodes
        .iter()
        .find(|node| !support.has(node.op, node.ty))
    {
        Some(node) => refuse(format!("`{}.{}`", node.op, node.ty)),
        None => Ok(()),
    }
}
