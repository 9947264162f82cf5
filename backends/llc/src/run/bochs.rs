//! Runs x86-64 code that needs features which this machine lacks, in the PC emulator Bochs. That has
//! AVX-512, which qemu does not.
//!
//! There is no operating system: `firmware.s` makes the calls. So the code can import nothing, and all
//! of the first gigabyte can be read and written.

use super::emulated::missing;
use super::request::Call;
use crate::link::Linked;
use crate::{Arch, Error};
use std::fs;
use std::process::Command;
use tempfile::TempDir;

/// Where the code is loaded. The stack is below it, and the calls and then the replies are above.
const CODE: usize = 16 << 20;

const SECTOR: usize = 512;
/// Bochs takes a disk to be whole cylinders, of 16 heads and 63 sectors.
const CYLINDER: usize = 16 * 63 * SECTOR;

/// Ends an endless loop. The emulator runs some tens of millions of instructions a second.
const MAX_INSTRUCTIONS: u64 = 2_000_000_000;

/// Tiger Lake has every feature that the rules use.
const MACHINE: &str = "
    cpu: model=tigerlake, reset_on_triple_fault=0
    megs: 1024
    romimage: file=firmware
    ata0-master: type=disk, path=disk
    magic_break: enabled=1
    display_library: term
    sound: driver=dummy
    log: /dev/null
";

/// Makes the calls until the emulator stops, and returns its replies.
pub(super) fn replies(linked: &Linked, calls: &[Call]) -> Result<Vec<u8>, Error> {
    let mut disk = linked.bytes.clone();
    for slot in &linked.slots {
        let address = match linked.content(slot) {
            (Some(name), _) => return Err(Error::Undefined(name.into())),
            (None, offset) => offset.wrapping_add(CODE as i64),
        };
        disk[slot.offset..][..8].copy_from_slice(&address.to_le_bytes());
    }
    let mut words = vec![0];
    for call in calls {
        words.extend([(CODE + call.entry) as u64, call.words.len() as u64]);
        words.extend(&call.words);
    }
    words.push(0);
    // No reply is longer than its call.
    let (requests, size) = (CODE + disk.len(), 8 * words.len());
    let start = requests + size;
    words[0] = start as u64;
    disk.extend(words.iter().flat_map(|word| word.to_le_bytes()));
    let sectors = disk.len().div_ceil(SECTOR);
    disk.resize(disk.len().next_multiple_of(CYLINDER), 0);

    let directory = TempDir::new()?;
    let write = |name: &str, bytes: &[u8]| fs::write(directory.path().join(name), bytes);
    let run = |program: &str, arguments: &str| {
        let mut command = Command::new(program);
        command.args(arguments.split(' ')).current_dir(&directory);
        // Bochs needs some display. That for terminals draws on a pseudo-terminal of its own.
        match command.env("TERM", "dumb").output() {
            Ok(output) if output.status.success() => Ok(()),
            Ok(output) => Err(missing(
                &command,
                Arch::X64,
                String::from_utf8_lossy(&output.stderr),
            )),
            Err(error) => Err(missing(&command, Arch::X64, error)),
        }
    };
    write("firmware.s", include_bytes!("firmware.s"))?;
    write("disk", &disk)?;
    write("machine", MACHINE.as_bytes())?;
    let script = format!("sb {MAX_INSTRUCTIONS}\nc\nwritemem \"replies\" {start} {size}\nq\n");
    write("script", script.as_bytes())?;
    let symbols =
        format!("--defsym CODE={CODE} --defsym REQUESTS={requests} --defsym SECTORS={sectors}");
    run(
        "x86_64-linux-gnu-as",
        &format!("{symbols} firmware.s -o firmware"),
    )?;
    run("x86_64-linux-gnu-objcopy", "-O binary -j .text firmware")?;
    run("bochs", "-q -f machine -rc script")?;

    let memory = fs::read(directory.path().join("replies"))?;
    let (length, replies) = memory
        .split_first_chunk()
        .expect("the script asks for more");
    Ok(replies[..u64::from_le_bytes(*length) as usize].to_vec())
}
