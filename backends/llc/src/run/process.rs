//! Makes calls in another process, and learns how each ended.

use super::emulated::Emulator;
use super::native;
use super::request::Call;
use crate::{Arch, Error, Image, Jit};

pub(super) enum Reply {
    /// The words as the call left them.
    Returned(Vec<u64>),
    Signal {
        number: i32,
        offset: usize,
    },
    ProcessEnded,
}

pub(super) fn call(
    image: &Image,
    calls: &[Call],
    emulator: &mut Option<Emulator>,
) -> Result<Vec<Reply>, Error> {
    if image.cpu.arch() == Arch::HOST {
        let jit = Jit::new(image)?;
        return until_answered(calls, |calls| native::replies(&jit, calls));
    }
    let linked = image.link()?;
    // The other architecture's C library has the same functions as ours.
    for slot in &linked.slots {
        if let (Some(name), _) = linked.content(slot) {
            Jit::process_symbol(name).ok_or_else(|| Error::Undefined(name.into()))?;
        }
    }
    let emulator = match emulator {
        Some(emulator) => emulator,
        None => emulator.insert(Emulator::new(image.cpu.arch())?),
    };
    until_answered(calls, |calls| emulator.replies(&linked, calls))
}

/// A process may end before its last call, so new ones are started for the rest.
pub(super) fn until_answered(
    calls: &[Call],
    process: impl Fn(&[Call]) -> Result<Vec<u8>, Error>,
) -> Result<Vec<Reply>, Error> {
    let mut replies = Vec::with_capacity(calls.len());
    while replies.len() < calls.len() {
        let (before, rest) = (replies.len(), &calls[replies.len()..]);
        let bytes = process(rest)?;
        let mut words = bytes
            .as_chunks()
            .0
            .iter()
            .map(|&word| u64::from_le_bytes(word));
        replies.extend(rest.iter().map_while(|call| decode(call, &mut words)));
        if replies.len() == before {
            replies.push(Reply::ProcessEnded);
        }
    }
    Ok(replies)
}

fn decode(call: &Call, words: &mut impl Iterator<Item = u64>) -> Option<Reply> {
    match (words.next()?, words.next()?) {
        (0, _) => call
            .words
            .iter()
            .map(|_| words.next())
            .collect::<Option<_>>()
            .map(Reply::Returned),
        (number, offset) => Some(Reply::Signal {
            number: number as i32,
            offset: offset as usize,
        }),
    }
}
