//! Builds a function one block at a time.

use crate::{
    AtomicOp, Block, BlockData, Edge, ExternalFunction, FloatCC, FuncRef, Function, IntCC,
    MemFlags, Node, Opcode, Place, Region, Settings, SigRef, Signature, SlotData, SourceLoc, Span,
    StackLimit, StackSlot, Symbol, SymbolRef, TrapCode, Type, Value, VerifyError, verify,
};

/// A block to go to, and its arguments.
type Destination<'a> = (Block, &'a [Value]);

/// Builds a function. Mistakes are reported by [`Builder::finish`].
///
/// ```
/// use isle_ir::{Builder, Opcode, Signature, Type};
///
/// let mut b = Builder::new("square", Signature::new(&[Type::I64], &[Type::I64]));
/// let x = b.param(Builder::ENTRY, 0);
/// let square = b.binary(Opcode::Imul, x, x);
/// b.ret(&[square]);
/// assert!(b.finish()?.to_string().contains("v1 = imul v0, v0"));
/// # Ok::<(), isle_ir::VerifyError>(())
/// ```
pub struct Builder {
    function: Function,
    current: Block,
    /// Nodes are numbered as they are made, and sorted into their blocks at the end.
    homes: Vec<Block>,
    location: Option<SourceLoc>,
}

impl Builder {
    /// The first block, whose parameters are the function's.
    pub const ENTRY: Block = Block(0);

    /// Starts a function, in its entry block.
    pub fn new(name: &str, signature: Signature) -> Self {
        let params: Vec<Type> = signature.params.iter().map(|param| param.ty).collect();
        let function = Function {
            name: name.into(),
            signature,
            ..Function::default()
        };
        let mut builder = Self {
            function,
            current: Self::ENTRY,
            homes: Vec::new(),
            location: None,
        };
        builder.block(&params);
        builder
    }

    /// Makes a block with these parameters.
    pub fn block(&mut self, params: &[Type]) -> Block {
        let block = Block(self.function.blocks.len() as u32);
        let nodes = params
            .iter()
            .map(|&ty| Node::new(Opcode::Param, ty, &[]).with_id(block.0));
        let params = Span::append(&mut self.function.nodes, nodes);
        self.homes.resize(self.function.nodes.len(), block);
        self.function.blocks.push(BlockData {
            params,
            ..BlockData::default()
        });
        block
    }

    /// Marks a block as rarely run, which moves it out of the way.
    pub fn set_cold(&mut self, block: Block) {
        self.function.blocks[block.index()].cold = true;
    }

    /// Appends further instructions to `block`.
    pub fn switch_to(&mut self, block: Block) {
        assert!(
            block.index() < self.function.blocks.len(),
            "{block} is not from this builder"
        );
        self.current = block;
    }

    /// Panics if the block has no such parameter.
    pub fn param(&self, block: Block, index: usize) -> Value {
        self.params(block)
            .nth(index)
            .expect("the block has fewer parameters")
    }

    /// The parameters of a block.
    pub fn params(&self, block: Block) -> impl ExactSizeIterator<Item = Value> + use<> {
        self.function[block].params.values()
    }

    /// The type of a value of this function.
    pub fn type_of(&self, value: Value) -> Type {
        self.function
            .nodes
            .get(value.index())
            .map_or(Type::I8, |node| node.ty)
    }

    /// Reserves `size` bytes of the frame, aligned to `align`.
    pub fn stack_slot(&mut self, size: u32, align: u32) -> StackSlot {
        self.function.slots.push(SlotData { size, align });
        StackSlot(self.function.slots.len() as u32 - 1)
    }

    /// Declares a signature, for indirect calls.
    pub fn import_signature(&mut self, signature: Signature) -> SigRef {
        self.function.signatures.push(signature);
        SigRef(self.function.signatures.len() as u32 - 1)
    }

    /// Declares a function by its name, for calls and `func_addr`.
    pub fn import_function(&mut self, name: &str, signature: Signature) -> FuncRef {
        let signature = self.import_signature(signature);
        let external = ExternalFunction {
            name: name.into(),
            signature,
            colocated: false,
        };
        self.function.externals.push(external);
        FuncRef(self.function.externals.len() as u32 - 1)
    }

    /// Declares data, whose address the function can then take.
    pub fn import_symbol(&mut self, symbol: Symbol) -> SymbolRef {
        self.function.symbols.push(symbol);
        SymbolRef(self.function.symbols.len() as u32 - 1)
    }

    /// Sets what the function asks of its surroundings.
    pub fn set_settings(&mut self, settings: Settings) {
        self.function.settings = settings;
    }

    /// Has the function check the stack against a limit on entry.
    pub fn set_stack_limit(&mut self, limit: StackLimit) {
        self.function.stack_limit = Some(limit);
    }

    /// Gives further instructions this source location.
    pub fn set_location(&mut self, location: SourceLoc) {
        self.locate_new_nodes();
        self.location = Some(location);
    }

    fn locate_new_nodes(&mut self) {
        let count = self.function.nodes.len();
        self.function
            .locations
            .resize(count, self.location.unwrap_or_default());
    }

    /// Flags for an access that raises `code` if it faults, and lies in `region`.
    pub fn access(&mut self, flags: MemFlags, code: TrapCode, region: Option<Region>) -> MemFlags {
        self.function.accesses.describe(flags, code, region)
    }

    /// Appends any instruction.
    pub fn push(&mut self, node: Node) -> Value {
        let inst = self.function.push_instruction(node);
        self.homes.resize(self.function.nodes.len(), self.current);
        inst
    }

    /// A constant of any type, from its bits.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.wide_constant(ty, bits.into())
    }

    /// Lane 0 of a vector is in the lowest bits. A long vector has these bits in each block.
    pub fn wide_constant(&mut self, ty: Type, bits: u128) -> Value {
        if ty == Type::I128 {
            let [low, high] = [bits, bits >> 64].map(|half| self.wide_constant(Type::I64, half));
            return self.binary(Opcode::Iconcat, low, high);
        }
        let node = self.function.constant(ty, bits);
        self.push(node)
    }

    /// An integer constant, truncated or sign-extended to its type.
    pub fn iconst(&mut self, ty: Type, value: i64) -> Value {
        self.wide_constant(ty, value as u128)
    }

    /// An `f32` constant.
    pub fn f32const(&mut self, value: f32) -> Value {
        self.constant(Type::F32, value.to_bits().into())
    }

    /// An `f64` constant.
    pub fn f64const(&mut self, value: f64) -> Value {
        self.constant(Type::F64, value.to_bits())
    }

    /// Gives `node` the type that follows from its first operand.
    fn typed(&self, node: Node) -> Node {
        node.with_type(node.op.format().node_type(self.type_of(node.operand(0))))
    }

    /// `get_frame_pointer`, `fence` and the other operations without operands.
    pub fn nullary(&mut self, op: Opcode) -> Value {
        self.push(Node::new(
            op,
            op.type_class().single().unwrap_or(Type::I8),
            &[],
        ))
    }

    /// An operation on one value, whose type follows from that value's.
    pub fn unary(&mut self, op: Opcode, x: Value) -> Value {
        self.push(self.typed(Node::new(op, Type::I8, &[x])))
    }

    /// Arithmetic, bit operations and shifts.
    pub fn binary(&mut self, op: Opcode, x: Value, y: Value) -> Value {
        self.push(self.typed(Node::new(op, Type::I8, &[x, y])))
    }

    /// `select`, `bitselect` and `fma`.
    pub fn ternary(&mut self, op: Opcode, x: Value, y: Value, z: Value) -> Value {
        self.push(Node::new(op, self.type_of(y), &[x, y, z]))
    }

    /// Extensions, reductions, `bitcast`, `bmask`, `splat` and conversions, to the type `ty`.
    pub fn convert(&mut self, op: Opcode, ty: Type, x: Value) -> Value {
        self.push(Node::new(op, ty, &[x]))
    }

    /// One of the `*_overflow` operations: the wrapped result and the flag.
    pub fn overflow(&mut self, op: Opcode, x: Value, y: Value) -> (Value, Value) {
        let result = self.binary(op, x, y);
        (result, result.offset(1))
    }

    /// `x + y`, which traps with `code` on unsigned overflow.
    pub fn uadd_overflow_trap(&mut self, x: Value, y: Value, code: TrapCode) -> Value {
        self.push(
            Node::new(Opcode::UaddOverflowTrap, self.type_of(x), &[x, y]).with_trap_code(code),
        )
    }

    /// Compares integers.
    pub fn icmp(&mut self, cc: IntCC, x: Value, y: Value) -> Value {
        self.push(self.typed(Node::icmp(cc, x, y)))
    }

    /// Compares floats.
    pub fn fcmp(&mut self, cc: FloatCC, x: Value, y: Value) -> Value {
        self.push(self.typed(Node::fcmp(cc, x, y)))
    }

    /// One lane of a vector.
    pub fn extractlane(&mut self, vector: Value, lane: u8) -> Value {
        self.push(self.typed(Node::new(Opcode::Extractlane, Type::I8, &[vector]).with_lane(lane)))
    }

    /// The vector with `x` in place of one lane.
    pub fn insertlane(&mut self, vector: Value, x: Value, lane: u8) -> Value {
        self.push(Node::new(Opcode::Insertlane, self.type_of(vector), &[vector, x]).with_lane(lane))
    }

    /// Each byte of `mask` chooses one of the 32 bytes of `x` and then `y`, within each block.
    pub fn shuffle(&mut self, x: Value, y: Value, mask: [u8; 16]) -> Value {
        let mask = self.function.constants.intern(u128::from_le_bytes(mask));
        self.push(Node::new(Opcode::Shuffle, self.type_of(x), &[x, y]).with_constant(mask))
    }

    /// Gives what the memory held before.
    pub fn atomic_rmw(&mut self, op: AtomicOp, flags: MemFlags, address: Value, x: Value) -> Value {
        let node = Node::new(Opcode::AtomicRmw, self.type_of(x), &[address, x]);
        self.push(node.with_flags(flags).with_atomic_op(op))
    }

    /// Gives what the memory held before.
    pub fn atomic_cas(
        &mut self,
        flags: MemFlags,
        address: Value,
        expected: Value,
        x: Value,
    ) -> Value {
        let node = Node::new(Opcode::AtomicCas, self.type_of(x), &[address, expected, x]);
        self.push(node.with_flags(flags))
    }

    /// `load`, one of its extending forms, or `atomic_load`, whose offset must be zero.
    pub fn load(
        &mut self,
        op: Opcode,
        ty: Type,
        flags: MemFlags,
        address: Value,
        offset: i32,
    ) -> Value {
        self.push(
            Node::new(op, ty, &[address])
                .with_flags(flags)
                .with_offset(offset),
        )
    }

    /// `store`, one of its narrowing forms, or `atomic_store`, whose offset must be zero.
    pub fn store(&mut self, op: Opcode, flags: MemFlags, x: Value, address: Value, offset: i32) {
        let node = Node::new(op, self.type_of(x), &[x, address]);
        self.push(node.with_flags(flags).with_offset(offset));
    }

    /// The address of a byte of a stack slot.
    pub fn stack_addr(&mut self, slot: StackSlot, offset: i32) -> Value {
        self.push(
            Node::new(Opcode::StackAddr, Type::I64, &[])
                .with_id(slot.0)
                .with_offset(offset),
        )
    }

    /// The address of a declared function.
    pub fn func_addr(&mut self, function: FuncRef) -> Value {
        self.push(Node::new(Opcode::FuncAddr, Type::I64, &[]).with_id(function.0))
    }

    /// The address of data, or of this thread's copy of it.
    pub fn symbol_value(&mut self, symbol: SymbolRef) -> Value {
        let is_tls = self
            .function
            .symbols
            .get(symbol.index())
            .is_some_and(|symbol| symbol.tls);
        let op = if is_tls {
            Opcode::TlsValue
        } else {
            Opcode::SymbolValue
        };
        self.push(Node::new(op, Type::I64, &[]).with_id(symbol.0))
    }

    /// Ends the block with a tail call.
    pub fn return_call(&mut self, function: FuncRef, args: &[Value]) {
        self.push_call(Opcode::ReturnCall, function.0, args.iter().copied());
    }

    /// Ends the block with a tail call through a pointer.
    pub fn return_call_indirect(&mut self, signature: SigRef, callee: Value, args: &[Value]) {
        let args = std::iter::once(callee).chain(args.iter().copied());
        self.push_call(Opcode::ReturnCallIndirect, signature.0, args);
    }

    /// Calls a declared function, and gives its results.
    pub fn call(&mut self, function: FuncRef, args: &[Value]) -> Vec<Value> {
        self.push_call(Opcode::Call, function.0, args.iter().copied())
    }

    /// Calls through a pointer, and gives the results.
    pub fn call_indirect(
        &mut self,
        signature: SigRef,
        callee: Value,
        args: &[Value],
    ) -> Vec<Value> {
        let args = std::iter::once(callee).chain(args.iter().copied());
        self.push_call(Opcode::CallIndirect, signature.0, args)
    }

    fn push_call(&mut self, op: Opcode, id: u32, args: impl Iterator<Item = Value>) -> Vec<Value> {
        let args = Span::append(&mut self.function.lists, args);
        let node = Node::new(op, Type::I8, &[]).with_id(id).with_span(args);
        let call = self.push(self.function.with_results(node));
        self.function.results(call).values().collect()
    }

    /// Ends the block with a trap.
    pub fn trap(&mut self, code: TrapCode) {
        self.push(Node::new(Opcode::Trap, Type::I8, &[]).with_trap_code(code));
    }

    /// `trapz` or `trapnz`.
    pub fn trap_if(&mut self, op: Opcode, condition: Value, code: TrapCode) {
        self.push(Node::new(op, self.type_of(condition), &[condition]).with_trap_code(code));
    }

    /// Ends the block with a jump, which passes `args` to the parameters of `block`.
    pub fn jump(&mut self, block: Block, args: &[Value]) {
        self.branch(Node::new(Opcode::Jump, Type::I8, &[]), [(block, args)]);
    }

    /// Ends the block with a branch to `then` if the condition is not zero.
    pub fn brif(&mut self, condition: Value, then: Destination<'_>, otherwise: Destination<'_>) {
        let node = Node::new(Opcode::Brif, self.type_of(condition), &[condition]);
        self.branch(node, [then, otherwise]);
    }

    /// Ends the block with a jump to `table[index]`, or to `default` if there is no such entry.
    pub fn br_table(&mut self, index: Value, default: Destination<'_>, table: &[Destination<'_>]) {
        let node = Node::new(Opcode::BrTable, Type::I32, &[index]);
        self.branch(node, std::iter::once(default).chain(table.iter().copied()));
    }

    fn branch<'a>(&mut self, node: Node, destinations: impl IntoIterator<Item = Destination<'a>>) {
        let Function { edges, lists, .. } = &mut self.function;
        let made = destinations.into_iter().map(|(block, args)| Edge {
            block,
            args: Span::append(lists, args.iter().copied()),
        });
        let span = Span::append(edges, made);
        self.push(node.with_span(span));
    }

    /// Ends the block with a return.
    pub fn ret(&mut self, results: &[Value]) {
        let results = Span::append(&mut self.function.lists, results.iter().copied());
        self.push(Node::new(Opcode::Return, Type::I8, &[]).with_span(results));
    }

    /// Verifies the function. Values are renumbered into block order.
    pub fn finish(mut self) -> Result<Function, VerifyError> {
        if self.location.is_some() {
            self.locate_new_nodes();
        }
        let Self {
            mut function,
            homes,
            ..
        } = self;
        let mut order: Vec<Value> = Span::new(0, homes.len()).values().collect();
        order.sort_by_key(|value| homes[value.index()]);
        let mut renamed = vec![Value(0); order.len()];
        for (position, old) in order.iter().enumerate() {
            renamed[old.index()] = Value(position as u32);
        }
        function.nodes = order.iter().map(|&old| function[old]).collect();
        if !function.locations.is_empty() {
            function.locations = order.iter().map(|&old| function.location(old)).collect();
        }
        let operands = function.nodes.iter_mut().flat_map(Node::operands_mut);
        for value in operands.chain(&mut function.lists) {
            *value = *renamed.get(value.index()).ok_or_else(|| VerifyError {
                place: Place::Signature,
                message: format!("{value} is not from this builder"),
            })?;
        }
        let mut start = 0;
        for (index, block) in function.blocks.iter_mut().enumerate() {
            let end = order.partition_point(|value| homes[value.index()].index() <= index);
            block.params = Span::new(start, start + block.params.len());
            block.body = Span::new(block.params.end as usize, end);
            start = end;
        }
        verify(&function).map(|()| function)
    }
}
