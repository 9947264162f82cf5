//! The reference that machine code is checked against. It runs one node at a time.

mod memory;
mod step;

use crate::{Block, DataKind, Edge, Function, Module, Opcode, Purpose, Span, TrapCode};
use crate::{SlotData, Type, Value, words};
use memory::Memory;
use rustc_hash::FxHashMap;
use std::fmt;

/// Why a call gave no results.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The code trapped.
    Trap(TrapCode),
    /// An access outside all stack slots, data and allocations, or a write to read-only data.
    BadAddress(u64),
    /// The callee is not in the module, or has another signature.
    BadCall(String),
    /// The name of data that is not in the module.
    UnknownData(String),
    /// A `debugtrap`.
    Breakpoint,
    /// It ran more instructions than were allowed.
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
            Self::UnknownData(name) => {
                write!(f, "a use of %{name}, which the module does not define")
            }
            Self::Breakpoint => f.write_str("a breakpoint"),
            Self::OutOfFuel => f.write_str("too many steps"),
        }
    }
}

impl std::error::Error for Stop {}

/// The library's functions have the first addresses, and the module's follow.
const FIRST_LIBRARY_ADDRESS: u64 = 0x800;
const FIRST_FUNCTION_ADDRESS: u64 = 0x1000;
/// The stack pointer counts down from here. No memory lies behind it.
const STACK_TOP: u64 = 1 << 62;
const STACK_SIZE: usize = 256 << 20;

/// CLIF's names for the C functions that do what one operation does.
const LIBRARY: [(&str, Opcode, Type); 10] = [
    ("CeilF32", Opcode::Ceil, Type::F32),
    ("CeilF64", Opcode::Ceil, Type::F64),
    ("FloorF32", Opcode::Floor, Type::F32),
    ("FloorF64", Opcode::Floor, Type::F64),
    ("TruncF32", Opcode::Trunc, Type::F32),
    ("TruncF64", Opcode::Trunc, Type::F64),
    ("NearestF32", Opcode::Nearest, Type::F32),
    ("NearestF64", Opcode::Nearest, Type::F64),
    ("FmaF32", Opcode::Fma, Type::F32),
    ("FmaF64", Opcode::Fma, Type::F64),
];

struct Activation<'a> {
    function: &'a Function,
    /// The first block of each node's value; then, if the function has long vectors, the second
    /// block of each, and so on.
    values: Vec<u128>,
    /// The next node to run.
    position: Value,
    /// The address of each stack slot. They lie side by side, in order, as they do in a frame.
    slots: Vec<u64>,
    first_allocation: usize,
}

impl Activation<'_> {
    /// The positions of a value's blocks in `values`.
    fn places(&self, value: Value) -> impl Iterator<Item = usize> + Clone + use<> {
        let count = self.function.nodes.len();
        (0..self.function[value].ty.blocks()).map(move |block| block * count + value.index())
    }

    /// The blocks of all the values, in one list.
    fn read(&self, list: Span) -> Vec<u128> {
        let values = self.function.list(list).iter();
        let places = values.flat_map(|&value| self.places(value));
        places.map(|place| self.values[place]).collect()
    }

    fn write(&mut self, nodes: Span, blocks: &[u128]) {
        let mut blocks = blocks.iter();
        for value in nodes.values() {
            for (place, &block) in self.places(value).zip(&mut blocks) {
                self.values[place] = block;
            }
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

enum Transfer<'a> {
    Call(&'a Function, Vec<u128>),
    TailCall(&'a Function, Vec<u128>),
    Return(Vec<u128>),
}

/// Runs the verified functions of a module. Its data keep their contents from call to call.
pub struct Interpreter<'a> {
    module: &'a Module,
    addresses: FxHashMap<&'a str, u64>,
    memory: Memory,
    stack_used: usize,
    pinned_register: u64,
    /// How many instructions one call may run.
    pub fuel: u64,
}

/// Where a parameter lies in a list of arguments, which has an entry for each block.
fn argument_index(function: &Function, position: usize) -> usize {
    let earlier = &function.signature.params[..position];
    earlier.iter().map(|param| param.ty.blocks()).sum()
}

fn stack_use(function: &Function) -> usize {
    let slots: usize = function.slots.iter().map(|slot| slot.size as usize).sum();
    (64 + 8 * function.nodes.len() + slots).next_multiple_of(16)
}

impl<'a> Interpreter<'a> {
    /// An interpreter for the module's functions and data.
    pub fn new(module: &'a Module) -> Self {
        let library = LIBRARY.iter().map(|entry| entry.0);
        let functions = module.functions.iter().map(|function| &*function.name);
        let data = module.data.iter().map(|data| &*data.name);
        let addresses: FxHashMap<&str, u64> = (library.zip(FIRST_LIBRARY_ADDRESS..))
            .chain(functions.zip(FIRST_FUNCTION_ADDRESS..))
            .chain(data.zip((0..).map(memory::address_of)))
            .collect();
        let mut memory = Memory::default();
        for data in &module.data {
            let mut bytes = data.bytes.clone();
            for field in &data.addresses {
                // An undefined name gets an address that can be neither read nor called.
                let base = addresses.get(&*field.symbol).copied().unwrap_or(0);
                let address = base.wrapping_add_signed(field.addend);
                bytes[field.offset as usize..][..8].copy_from_slice(&address.to_le_bytes());
            }
            memory.allocate(bytes, data.kind != DataKind::ReadOnly);
        }
        Self {
            module,
            addresses,
            memory,
            stack_used: 0,
            pinned_register: 0,
            fuel: 1_000_000_000,
        }
    }

    /// Copies `bytes` into the interpreter's memory and gives their address.
    pub fn allocate(&mut self, bytes: &[u8]) -> u64 {
        self.memory.allocate(bytes.to_vec(), true)
    }

    /// The bytes at an address of the interpreted program.
    pub fn memory(&mut self, address: u64, length: usize) -> Result<&mut [u8], Stop> {
        self.memory.bytes(address, length)
    }

    /// Calls the function at position `function` of the module. A value of more than 64 bits is
    /// several [words](crate::words).
    pub fn call(&mut self, function: usize, args: &[u64]) -> Result<Vec<u64>, Stop> {
        let callee = (self.module.functions.get(function))
            .filter(|callee| words::count(&callee.signature.params) == args.len())
            .ok_or_else(|| Stop::BadCall(format!("number {function}")))?;
        let allocations = self.memory.count();
        self.stack_used = 0;
        let results = self.run(callee, words::unpack(&callee.signature.params, args));
        self.memory.truncate(allocations);
        Ok(words::pack(&callee.signature.results, &results?))
    }

    fn run(&mut self, function: &'a Function, args: Vec<u128>) -> Result<Vec<u128>, Stop> {
        let mut callers: Vec<Activation<'a>> = Vec::new();
        let mut running = self.activate(function, args, None)?;
        for _ in 0..self.fuel {
            match self.step(&mut running)? {
                None => {}
                Some(Transfer::Call(callee, args)) => {
                    let callee = self.activate(callee, args, None)?;
                    callers.push(std::mem::replace(&mut running, callee));
                }
                Some(Transfer::TailCall(callee, args)) => {
                    running = self.activate(callee, args, Some(&running))?;
                }
                Some(Transfer::Return(results)) => {
                    self.release(&running);
                    let Some(caller) = callers.pop() else {
                        return Ok(results);
                    };
                    running = caller;
                    let call = Value(running.position.0 - 1);
                    running.write(running.function.results(call), &results);
                }
            }
        }
        Err(Stop::OutOfFuel)
    }

    fn release(&mut self, finished: &Activation<'_>) {
        self.memory.truncate(finished.first_allocation);
        self.stack_used -= stack_use(finished.function);
    }

    fn stack_pointer(&self) -> u64 {
        STACK_TOP - self.stack_used as u64
    }

    /// Starts `function`, in the place of `replaced` if that is given.
    fn activate(
        &mut self,
        function: &'a Function,
        mut args: Vec<u128>,
        replaced: Option<&Activation<'_>>,
    ) -> Result<Activation<'a>, Stop> {
        let mut structures = Vec::new();
        for (position, param) in function.signature.params.iter().enumerate() {
            if let Purpose::StructArgument(size) = param.purpose {
                let index = argument_index(function, position);
                let bytes = self.memory.bytes(args[index] as u64, size as usize)?;
                structures.push((index, bytes.to_vec()));
            }
        }
        if let Some(replaced) = replaced {
            self.release(replaced);
        }
        self.stack_used += stack_use(function);
        if self.stack_used > STACK_SIZE || self.stack_pointer() < self.limit(function, &args)? {
            return Err(Stop::Trap(TrapCode::STK_OVF));
        }
        let first_allocation = self.memory.count();
        let mut size: usize = 0;
        let place = |slot: &SlotData| {
            let offset = size.next_multiple_of(slot.align.max(8) as usize);
            size = offset + slot.size as usize;
            memory::address_of(first_allocation) + offset as u64
        };
        let slots = function.slots.iter().map(place).collect();
        self.memory.allocate(vec![0; size], true);
        for (index, bytes) in structures {
            args[index] = self.memory.allocate(bytes, true).into();
        }
        let has_long_vectors = function.nodes.iter().any(|node| node.ty.is_long());
        let mut activation = Activation {
            function,
            values: vec![0; function.nodes.len() * if has_long_vectors { 4 } else { 1 }],
            position: Value(0),
            slots,
            first_allocation,
        };
        activation.enter(Block(0), &args);
        Ok(activation)
    }

    /// The lowest address that the function lets its stack reach.
    fn limit(&mut self, function: &Function, args: &[u128]) -> Result<u64, Stop> {
        let Some(limit) = &function.stack_limit else {
            return Ok(0);
        };
        let context = args[argument_index(function, limit.param as usize)] as u64;
        limit.loads.iter().try_fold(context, |base, &offset| {
            let address = base.wrapping_add_signed(offset.into());
            Ok(self.memory.load(Type::I64, address)? as u64)
        })
    }
}
