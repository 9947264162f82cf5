//! Says why a call of a `cheapest` term chose the rule that it did.
//!
//! ```text
//! (reg (Op.Add (Op.Param 0) (Op.Const 5))) => (Reg.Virtual 0)
//!   fired    add_imm (a.isle:9): costs 1 = 1 + 0
//!   beaten   add (a.isle:8): costs 2 = 1 + 0 + 1
//! ```

use isle_syntax::Sources;

use super::selection::Candidate;
use super::trace::TracedCall;
use super::{Call, Machine};

impl Machine<'_> {
    /// A line for each way in which a rule matches, the cheapest first.
    pub(super) fn explain_costs(&mut self, sources: &Sources, traced: &TracedCall) -> Vec<String> {
        if traced.fired.is_empty()
            && traced
                .results
                .as_ref()
                .is_some_and(|results| !results.is_empty())
        {
            return vec!["shared   with an earlier call".to_owned()];
        }
        let Ok(goal) = self.settled_goal(&traced.call) else {
            self.selection = Default::default();
            return Vec::new();
        };
        let winner = self.winner(goal).map(|winner| (winner.rule, winner.way));
        let least = self.selection.cost_of(goal);
        let line = |candidate: &Candidate| {
            let (name, has_won) = (
                self.name_rule(sources, candidate.rule),
                winner == Some((candidate.rule, candidate.way)),
            );
            let mut parts = vec![candidate.own_cost];
            for &operand in &candidate.operands {
                let Some(cost) = self.selection.cost_of(operand) else {
                    let Call { term, args, .. } = self.selection.call_of(operand);
                    let operand = self.heap.brief_call(self.program, *term, args);
                    return (
                        (true, u64::MAX),
                        format!("failed   {name}: no rule covers {operand}"),
                    );
                };
                parts.push(cost);
            }
            let total = parts
                .iter()
                .fold(0, |sum: u32, &part| sum.saturating_add(part));
            let parts: Vec<_> = parts.iter().map(u32::to_string).collect();
            let sum = match parts.len() {
                1 => format!("costs {total}"),
                _ => format!("costs {total} = {}", parts.join(" + ")),
            };
            let text = match (has_won, Some(total) == least) {
                (true, _) => format!("fired    {name}: {sum}"),
                (false, true) => format!("beaten   {name}: {sum}, and loses the tie"),
                (false, false) => format!("beaten   {name}: {sum}"),
            };
            ((!has_won, total.into()), text)
        };
        let mut lines: Vec<_> = self.selection.candidates(goal).iter().map(line).collect();
        lines.sort_by_key(|(order, _)| *order);
        lines.into_iter().map(|(_, text)| text).collect()
    }
}
