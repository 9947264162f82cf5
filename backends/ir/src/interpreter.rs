//! The reference that machine code is checked against. It runs one node at a time.

use crate::eval::{evaluate, overflows};
use crate::{Block, Edge, Format, Function, Module, Opcode, Span, TrapCode, Value};
use std::fmt;

/// Why a call gave no results.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    Trap(TrapCode),
    /// An access outside every stack slot and allocation.
    BadAddress(u64),
    /// The callee is not in the module, or has another signature.
    BadCall(String),
    OutOfFuel,
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Trap(code) => write!(f, "trap {code}"),
            Self::BadAddress(address) => write!(f, "access to the invalid address {address:#x}"),
            Self::BadCall(callee) => write!(
                f,
                "a call of {callee}, which the module does not define with that signature"
            ),
            Self::OutOfFuel => f.write_str("too many steps"),
        }
    }
}

impl std::error::Error for Stop {}

/// Allocation `n` starts at `(n + 1) << REGION_SHIFT`, so that an overrun hits nothing.
const REGION_SHIFT: u32 = 33;
const FIRST_FUNCTION_ADDRESS: u64 = 0x1000;
const STACK_LIMIT: usize = 256 << 20;

struct Activation<'a> {
    function: &'a Function,
    values: Vec<u128>,
    /// The next node to run.
    position: Value,
    first_slot: usize,
}

impl Activation<'_> {
    fn read(&self, list: Span) -> Vec<u128> {
        self.function
            .list(list)
            .iter()
            .map(|value| self.values[value.index()])
            .collect()
    }

    fn write(&mut self, nodes: Span, data: &[u128]) {
        for (value, bits) in nodes.values().zip(data) {
            self.values[value.index()] = bits & self.function[value].ty.wide_mask();
        }
    }

    fn enter(&mut self, block: Block, args: &[u128]) {
        self.write(self.function[block].params, args);
        self.position = Value(self.function[block].body.start);
    }

    fn follow(&mut self, edge: Edge) {
        self.enter(edge.block, &self.read(edge.args));
    }
}

enum Transfer {
    Call(usize, Vec<u128>),
    Return(Vec<u128>),
}

/// Runs the verified functions of a module.
pub struct Interpreter<'a> {
    module: &'a Module,
    regions: Vec<Vec<u8>>,
    /// How many instructions one call may run.
    pub fuel: u64,
}

fn stack_use(function: &Function) -> usize {
    64 + 8 * function.nodes.len()
        + function
            .slots
            .iter()
            .map(|slot| slot.size as usize)
            .sum::<usize>()
}

fn region_address(region: usize) -> u64 {
    (region as u64 + 1) << REGION_SHIFT
}

impl<'a> Interpreter<'a> {
    pub fn new(module: &'a Module) -> Self {
        Self {
            module,
            regions: Vec::new(),
            fuel: 1_000_000_000,
        }
    }

    /// Copies `bytes` into the interpreter's memory and gives their address.
    pub fn allocate(&mut self, bytes: &[u8]) -> u64 {
        self.regions.push(bytes.to_vec());
        region_address(self.regions.len() - 1)
    }

    pub fn memory(&mut self, address: u64, length: usize) -> Result<&mut [u8], Stop> {
        let region = ((address >> REGION_SHIFT) as usize).wrapping_sub(1);
        let start = (address % (1 << REGION_SHIFT)) as usize;
        let bytes = self
            .regions
            .get_mut(region)
            .and_then(|bytes| bytes.get_mut(start..)?.get_mut(..length));
        bytes.ok_or(Stop::BadAddress(address))
    }

    /// Calls the function at position `function` of the module.
    /// Only the low 64 bits of a wider result are given.
    pub fn call(&mut self, function: usize, args: &[u64]) -> Result<Vec<u64>, Stop> {
        let args: Vec<u128> = args.iter().map(|&arg| arg.into()).collect();
        let results = self.call_wide(function, &args)?;
        Ok(results.into_iter().map(|bits| bits as u64).collect())
    }

    /// Like [`Self::call`], for values of any type. Lane 0 of a vector is in the lowest bits.
    pub fn call_wide(&mut self, function: usize, args: &[u128]) -> Result<Vec<u128>, Stop> {
        let callee = self.module.functions.get(function);
        if callee.is_none_or(|callee| callee.signature.params.len() != args.len()) {
            return Err(Stop::BadCall(format!("number {function}")));
        }
        let allocations = self.regions.len();
        let results = self.run(Transfer::Call(function, args.to_vec()));
        self.regions.truncate(allocations);
        results
    }

    fn run(&mut self, mut transfer: Transfer) -> Result<Vec<u128>, Stop> {
        let mut stack: Vec<Activation<'a>> = Vec::new();
        let mut stack_size = 0;
        let mut fuel = self.fuel;
        loop {
            match transfer {
                Transfer::Call(index, args) => {
                    let function = &self.module.functions[index];
                    stack_size += stack_use(function);
                    if stack_size > STACK_LIMIT {
                        return Err(Stop::Trap(TrapCode::STK_OVF));
                    }
                    stack.push(self.activate(function, &args));
                }
                Transfer::Return(results) => {
                    let finished = stack.pop().expect("a running function returned");
                    self.regions.truncate(finished.first_slot);
                    stack_size -= stack_use(finished.function);
                    let Some(caller) = stack.last_mut() else {
                        return Ok(results);
                    };
                    let call = Value(caller.position.0 - 1);
                    caller.write(caller.function.results(call), &results);
                }
            }
            let running = stack.last_mut().expect("a function is running");
            transfer = loop {
                fuel = fuel.checked_sub(1).ok_or(Stop::OutOfFuel)?;
                if let Some(transfer) = self.step(running)? {
                    break transfer;
                }
            };
        }
    }

    fn activate(&mut self, function: &'a Function, args: &[u128]) -> Activation<'a> {
        let first_slot = self.regions.len();
        self.regions.extend(
            function
                .slots
                .iter()
                .map(|slot| vec![0; slot.size as usize]),
        );
        let values = vec![0; function.nodes.len()];
        let mut activation = Activation {
            function,
            values,
            position: Value(0),
            first_slot,
        };
        activation.enter(Block(0), args);
        activation
    }

    fn step(&mut self, frame: &mut Activation<'a>) -> Result<Option<Transfer>, Stop> {
        let (function, inst) = (frame.function, frame.position);
        let node = &function[inst];
        frame.position = inst.offset(1);
        let mut operands = [0; 3];
        for (bits, operand) in operands.iter_mut().zip(node.operands()) {
            *bits = frame.values[operand.index()];
        }
        let stored = operands[0];
        let operands = operands.map(|bits: u128| bits as u64);
        let [x, y, _] = operands;
        let displaced = |address: u64| address.wrapping_add_signed(node.offset().into());
        let external = || {
            let name = &function.externals[node.func_ref().index()].name;
            self.module
                .position(name)
                .ok_or_else(|| Stop::BadCall(format!("%{name}")))
        };
        let result = match node.op.format() {
            Format::Param | Format::Result => return Ok(None),
            Format::Load(_) => {
                let stored = function.access_type(node);
                let mut bytes = [0; 16];
                let length = stored.bytes() as usize;
                bytes[..length].copy_from_slice(self.memory(displaced(x), length)?);
                frame.values[inst.index()] = match (node.op, u128::from_le_bytes(bytes)) {
                    (Opcode::Sload8 | Opcode::Sload16 | Opcode::Sload32, bits) => {
                        stored.sign_extend(bits as u64) as u128 & node.ty.wide_mask()
                    }
                    (_, bits) => bits,
                };
                return Ok(None);
            }
            Format::Store(_) => {
                let length = function.access_type(node).bytes() as usize;
                self.memory(displaced(y), length)?
                    .copy_from_slice(&stored.to_le_bytes()[..length]);
                return Ok(None);
            }
            Format::StackAddr => displaced(region_address(frame.first_slot + node.slot().index())),
            Format::Symbol => {
                let name = &function.symbols[node.symbol().index()].name;
                return Err(Stop::BadCall(format!("%{name}")));
            }
            Format::Nullary => region_address(frame.first_slot),
            Format::FuncAddr => FIRST_FUNCTION_ADDRESS + external()? as u64,
            Format::Call | Format::CallIndirect => {
                let mut args = frame.read(node.list());
                let index = match node.op {
                    Opcode::Call => external()?,
                    _ => (args.remove(0) as u64).wrapping_sub(FIRST_FUNCTION_ADDRESS) as usize,
                };
                return match self.module.functions.get(index) {
                    Some(callee)
                        if callee.signature.has_types_of(function.call_signature(node)) =>
                    {
                        Ok(Some(Transfer::Call(index, args)))
                    }
                    Some(callee) => Err(Stop::BadCall(format!("%{}", callee.name))),
                    None => Err(Stop::BadCall("at this address".into())),
                };
            }
            Format::CondTrap if (x == 0) != (node.op == Opcode::Trapz) => return Ok(None),
            Format::Trap | Format::CondTrap => return Err(Stop::Trap(node.trap_code())),
            Format::Jump | Format::Branch => {
                let edges = &function.edges[node.edges().range()];
                frame.follow(edges[crate::eval::chosen_edge(node, x)]);
                return Ok(None);
            }
            Format::Return => return Ok(Some(Transfer::Return(frame.read(node.list())))),
            format => {
                if format == Format::Overflow {
                    frame.values[inst.index() + 1] = overflows(node.op, node.ty, x, y).into();
                }
                let from = node
                    .operands()
                    .first()
                    .map_or(node.ty, |&first| function[first].ty);
                evaluate(node, from, operands).map_err(Stop::Trap)?
            }
        };
        frame.values[inst.index()] = result.into();
        Ok(None)
    }
}
