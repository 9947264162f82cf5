extern crate std;

use self::std::io::Write as _;
use self::std::string::String;
use self::std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// The firings that are not in the counts file yet.
static UNWRITTEN: [AtomicU64; RULES] = [const { AtomicU64::new(0) }; RULES];
static SEEN: [AtomicBool; RULES] = [const { AtomicBool::new(false) }; RULES];

struct FlushAtExit;

impl self::std::ops::Drop for FlushAtExit {
    fn drop(&mut self) {
        flush();
    }
}

self::std::thread_local!(static FLUSH_AT_EXIT: FlushAtExit = const { FlushAtExit });

/// A rule's first firing is written at once, so that a crash cannot lose it.
pub fn count(rule: usize) {
    UNWRITTEN[rule].fetch_add(1, Relaxed);
    let flush_is_due_later = FLUSH_AT_EXIT.try_with(|_| ()).is_ok();
    if !SEEN[rule].swap(true, Relaxed) || !flush_is_due_later {
        append(rule..rule + 1);
    }
}

/// Writes the counts so far. Each thread that fired a rule does this when it ends.
pub fn flush() {
    append(0..RULES);
}

/// One write of one whole line, so that threads and processes can share the file.
fn append(rules: self::std::ops::Range<usize>) {
    let mut line = String::from(LINE_START);
    for rule in rules {
        let firings = UNWRITTEN[rule].swap(0, Relaxed);
        if firings > 0 {
            line += &self::std::format!(" {rule}:{firings}");
        }
    }
    if line.len() == LINE_START.len() {
        return;
    }
    line.push('\n');
    let folder = self::std::env::var_os("ISLEC_COUNTS").unwrap_or_else(|| "islec-counts".into());
    let path = self::std::path::Path::new(&folder).join(FILE_NAME);
    let written = self::std::fs::create_dir_all(&folder)
        .and_then(|()| self::std::fs::File::options().create(true).append(true).open(&path))
        .and_then(|mut file| file.write_all(line.as_bytes()));
    static WARNED: AtomicBool = AtomicBool::new(false);
    if let self::std::result::Result::Err(error) = written {
        if !WARNED.swap(true, Relaxed) {
            self::std::eprintln!("islec: cannot write rule counts to {}: {error}", path.display());
        }
    }
}
