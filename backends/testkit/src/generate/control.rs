//! Statements: branches, loops, jump tables, calls and traps.

use super::{Body, I8, I32, I64, INTS, Type, Val, list};
use std::fmt::Write;

impl Body<'_> {
    fn new_block(&mut self) -> u32 {
        self.blocks += 1;
        self.blocks - 1
    }

    pub(super) fn start_block(&mut self, block: u32, types: &[Type]) -> Vec<Val> {
        let params: Vec<Val> = types.iter().map(|&ty| self.fresh(ty)).collect();
        let declared = list(params.iter().map(|param| format!("{param}: {}", param.ty)));
        let declared = if params.is_empty() {
            declared
        } else {
            format!("({declared})")
        };
        writeln!(self.text, "block{block}{declared}:").unwrap();
        params
    }

    /// Starts a block that takes the hash and then values of `types`.
    fn start_join(&mut self, block: u32, types: &[Type]) -> Vec<Val> {
        let mut params = self.start_block(block, &[&[I64], types].concat());
        self.hash = params.remove(0);
        self.scope.extend(&params);
        params
    }

    /// A branch target for a block that `start_join` starts.
    fn join_target(&mut self, block: u32, types: &[Type]) -> String {
        let values: Vec<Val> = types.iter().map(|&ty| self.exact(ty, 0)).collect();
        format!("block{block}({})", list([self.hash].iter().chain(&values)))
    }

    fn some_types(&mut self) -> Vec<Type> {
        let count = self.pick(&[0, 1, 2, 3, 9]);
        (0..count).map(|_| self.pick(self.types)).collect()
    }

    pub(super) fn statement(&mut self, nesting: u32) {
        let depth = self.rng.u32(1..4);
        match self.rng.u8(..20) {
            0..3 if nesting > 0 => self.branch(nesting - 1),
            3 if nesting > 0 => self.switch(nesting - 1),
            4 | 5 if nesting > 0 => {
                let (ty, trips, carried) =
                    (self.pick(&INTS), self.rng.u64(1..5), self.some_types());
                self.counted_loop(ty, trips, &carried, |body, _| body.statements(nesting - 1));
            }
            6 | 7 if !self.callees.is_empty() => self.call(),
            8 | 9 => self.store(depth),
            10 => self.update(),
            12 if self.is_wide() => self.atomic(),
            11 if self.may_trap => {
                let (opcode, condition) = (self.pick(&["trapz", "trapnz"]), self.condition(1));
                self.line(format_args!("{opcode} {condition}, user1"));
            }
            _ => {
                let ty = self.pick(&[self.types, &INTS].concat());
                let value = self.expression(ty, depth);
                self.observe(value);
                self.scope.push(value);
            }
        }
    }

    fn statements(&mut self, nesting: u32) {
        for _ in 0..self.rng.u8(..4) {
            self.statement(nesting);
        }
    }

    /// Writes the blocks `arms`, each of which ends in a jump to `join`, then starts `join`.
    fn arms(&mut self, arms: &[u32], join: u32, types: &[Type], nesting: u32) {
        let (outer, hash) = (self.scope.len(), self.hash);
        for (index, &arm) in arms.iter().enumerate() {
            self.start_block(arm, &[]);
            self.hash = self.op_constant("iadd", hash, arm.into());
            self.statements(nesting);
            if self.may_trap && index > 0 && self.one_in(6) {
                self.line(format_args!("trap user2"));
            } else {
                let target = self.join_target(join, types);
                self.line(format_args!("jump {target}"));
            }
            self.scope.truncate(outer);
        }
        for param in self.start_join(join, types) {
            self.observe(param);
        }
    }

    fn branch(&mut self, nesting: u32) {
        let (types, join) = (self.some_types(), self.new_block());
        let condition = self.condition(1);
        let mut arms = Vec::new();
        let [taken, other] = [(); 2].map(|()| self.arm_target(&mut arms, join, &types));
        self.line(format_args!("brif {condition}, {taken}, {other}"));
        self.arms(&arms, join, &types, nesting);
    }

    /// A new arm, an earlier one again, or a critical edge straight to the join.
    fn arm_target(&mut self, arms: &mut Vec<u32>, join: u32, types: &[Type]) -> String {
        match self.rng.u8(..8) {
            0 | 1 => return self.join_target(join, types),
            2 if !arms.is_empty() => {}
            _ => arms.push(self.new_block()),
        }
        format!("block{}", arms[arms.len() - 1])
    }

    fn switch(&mut self, nesting: u32) {
        let (types, join) = (self.some_types(), self.new_block());
        let mut index = self.expression(I32, 1);
        if !self.one_in(4) {
            index = self.op_constant("band", index, 7);
        }
        let mut arms = Vec::new();
        let targets: Vec<String> = (0..self.rng.u8(1..8))
            .map(|_| self.arm_target(&mut arms, join, &types))
            .collect();
        self.line(format_args!(
            "br_table {index}, {}, [{}]",
            targets[0],
            list(&targets[1..])
        ));
        self.arms(&arms, join, &types, nesting);
    }

    /// Runs `body` with each index below `trips`, carrying the hash and values of `carried`.
    pub(super) fn counted_loop(
        &mut self,
        ty: Type,
        trips: u64,
        carried: &[Type],
        body: impl FnOnce(&mut Self, Val),
    ) {
        let (head, exit) = (self.new_block(), self.new_block());
        let with_index =
            |target: String, index: Val| format!("{}, {index})", target.trim_end_matches(')'));
        let zero = self.constant(ty, 0);
        let target = with_index(self.join_target(head, carried), zero);
        self.line(format_args!("jump {target}"));

        let params = self.start_join(head, &[carried, &[ty]].concat());
        let index = params[carried.len()];
        for &param in &params[..carried.len()] {
            self.observe(param);
        }
        body(self, index);
        let (next, limit) = (self.op_constant("iadd", index, 1), self.constant(ty, trips));
        let target = with_index(self.join_target(head, carried), next);
        let condition = self.pick(&["ne", "ult", "slt"]);
        let again = self.define(I8, format_args!("icmp {condition} {next}, {limit}"));
        self.line(format_args!("brif {again}, {target}, block{exit}"));
        self.start_block(exit, &[]);
    }

    /// A call of callee `index`, from its mnemonic on.
    fn call_of(&mut self, index: usize) -> String {
        let params = self.callees[index].params.iter();
        let arguments = list(params.map(|&ty| self.exact(ty, 0)));
        if self.one_in(3) {
            let address = self.define(I64, format_args!("func_addr.i64 fn{index}"));
            format!("call_indirect sig{index}, {address}({arguments})")
        } else {
            format!("call fn{index}({arguments})")
        }
    }

    /// Ends the function with a tail call of the last callee.
    pub(super) fn finish_with_tail_call(mut self) -> String {
        // Only the arguments can carry the hash onward.
        self.scope.push(self.hash);
        let call = self.call_of(self.callees.len() - 1);
        self.line(format_args!("return_{call}"));
        self.text + "}\n\n"
    }

    fn call(&mut self) {
        let (callees, index) = (self.callees, self.rng.usize(..self.callees.len()));
        let call = self.call_of(index);
        let results: Vec<Val> = callees[index]
            .results
            .iter()
            .map(|&ty| self.fresh(ty))
            .collect();
        self.line(format_args!("{} = {call}", list(&results)));
        for result in results {
            if !self.one_in(6) {
                self.observe(result);
                self.scope.push(result);
            }
        }
    }
}
