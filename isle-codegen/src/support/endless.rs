/// Rewriting was stopped, since it would never have ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EndlessRewrite {
    /// The rules that were at work, each with its place, in the order in which they fired.
    pub rules: Vec<&'static str>,
    /// The start of the `Debug` text of the tree that they had reached.
    pub tree: String,
    /// True if they had come back to that tree, and false if they only went on and on.
    pub repeats: bool,
}

impl core::fmt::Display for EndlessRewrite {
    fn fmt(&self, out: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        let how = if self.repeats { "comes back to" } else { "is still growing at" };
        self::core::write!(out, "rewriting never ends: it {} {} by {}", how, self.tree, self.rules.join(", "))
    }
}

impl core::error::Error for EndlessRewrite {}

/// Notes in a pool which rule of a step has fired. It does so when the right side has ended, so that
/// the steps which that calls are not taken for it.
pub struct Firing<'r>(pub &'r core::cell::Cell<&'static str>, pub &'static str);

impl Drop for Firing<'_> {
    fn drop(&mut self) {
        self.0.set(self.1);
    }
}

/// Takes text until it is full. So a tree is never printed deeply enough to overflow the stack.
struct Excerpt(String);

impl core::fmt::Write for Excerpt {
    fn write_str(&mut self, text: &str) -> core::fmt::Result {
        self.0.push_str(text);
        if self.0.len() > 300 { Err(core::fmt::Error) } else { Ok(()) }
    }
}

pub fn excerpt(tree: &dyn Debug) -> String {
    let mut excerpt = Excerpt(String::new());
    if core::fmt::write(&mut excerpt, self::core::format_args!("{:?}", tree)).is_err() {
        excerpt.0.push_str(" ...");
    }
    excerpt.0
}

/// Like `rewrite`, with a `step` that also names its rule. A finished tree is never given to a step
/// again, so one that is changed twice is needed for its own result.
pub fn rewrite_to_the_end<C, N: Tree<C>>(ctx: &mut C, root: N, max_nested: usize, mut step: impl FnMut(&mut C, N) -> Option<(N, &'static str)>, show: impl Fn(N) -> String) -> Result<N, EndlessRewrite> {
    // The rule of each change, and the position there at which each tree was changed.
    let (mut changes, mut changed) = (Vec::new(), ByNode::new());
    rewrite(ctx, root, |ctx, node, nested| {
        let (next, rule) = match step(ctx, node) {
            Some((next, rule)) if next != node => (next, rule),
            _ => return Ok(None),
        };
        let earlier = changed.set(node.key(), changes.len());
        if earlier.is_some() || nested == max_nested {
            let mut rules = Vec::new();
            for rule in &changes[earlier.unwrap_or(changes.len().saturating_sub(100))..] {
                if !rules.contains(rule) {
                    rules.push(*rule);
                }
            }
            return Err(EndlessRewrite { rules, tree: show(node), repeats: earlier.is_some() });
        }
        changes.push(rule);
        Ok(Some(next))
    })
}

#[track_caller]
pub fn rewritten<T>(outcome: Result<T, EndlessRewrite>) -> T {
    match outcome {
        Ok(tree) => tree,
        Err(endless) => self::core::panic!("{}", endless),
    }
}
