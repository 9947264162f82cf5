//! Messages on standard input and output.
//!
//! `lsp_server`'s own reader ends at the first malformed message and allocates whatever length a
//! header claims. This one reports the fault and looks for the next header.

use std::io::{self, BufRead, Read, Write};

use lsp_server::{ErrorCode, Message};
use serde_json::{Value, json};

const MAX_HEADER_LINE: u64 = 1 << 20;
const MAX_MESSAGE: u64 = 2 * isle_syntax::MAX_FILE_SIZE as u64;

/// What was wrong with a message, and its id if it had one.
pub struct Malformed {
    id: Value,
    code: ErrorCode,
    reason: String,
}

impl Malformed {
    fn unreadable(reason: impl ToString) -> Malformed {
        Malformed {
            id: Value::Null,
            code: ErrorCode::ParseError,
            reason: reason.to_string(),
        }
    }

    /// `lsp_server::Response` cannot carry the null id that this may need.
    pub fn answer(&self, out: &mut impl Write) -> io::Result<()> {
        let error = json!({ "code": self.code as i32, "message": self.reason });
        let body = json!({ "jsonrpc": "2.0", "id": self.id, "error": error }).to_string();
        write!(out, "Content-Length: {}\r\n\r\n{body}", body.len())?;
        out.flush()
    }
}

/// The next message, or none at the end of the input.
pub fn receive(input: &mut impl BufRead) -> Option<Result<Message, Malformed>> {
    let Some(length) = read_header(input)? else {
        let reason = format!("Content-Length must be a number up to {MAX_MESSAGE}");
        return Some(Err(Malformed::unreadable(reason)));
    };
    let mut body = Vec::new();
    input.take(length).read_to_end(&mut body).ok()?;
    Some(decode(&body))
}

/// Reads through the next header that has a `Content-Length`, and gives that if it is usable.
fn read_header(input: &mut impl BufRead) -> Option<Option<u64>> {
    let mut length = None;
    loop {
        let mut line = Vec::new();
        let read = input.take(MAX_HEADER_LINE).read_until(b'\n', &mut line);
        read.ok().filter(|&bytes| bytes > 0)?;
        let line = String::from_utf8_lossy(&line).to_ascii_lowercase();
        // The remains of a message whose length was wrong may come first on the line.
        if let Some((_, value)) = line.rsplit_once("content-length:") {
            length = Some(value.trim().parse().ok().filter(|&n| n <= MAX_MESSAGE));
        } else if line.trim().is_empty() && length.is_some() {
            return length;
        }
    }
}

fn decode(body: &[u8]) -> Result<Message, Malformed> {
    let value: Value = serde_json::from_slice(body).map_err(Malformed::unreadable)?;
    let id = value.get("id").cloned().unwrap_or_default();
    let message = match (value.is_object(), value.get("method"), &id) {
        (false, ..) => Err("expected an object".to_string()),
        (_, Some(_), Value::Null) => parse(value).map(Message::Notification),
        (_, Some(_), _) => parse(value).map(Message::Request),
        (_, None, _) => parse(value).map(Message::Response),
    };
    message.map_err(|reason| Malformed {
        id: if id.is_number() || id.is_string() {
            id
        } else {
            Value::Null
        },
        code: ErrorCode::InvalidRequest,
        reason,
    })
}

pub fn parse<T: serde::de::DeserializeOwned>(value: Value) -> Result<T, String> {
    serde_json::from_value(value).map_err(|error| error.to_string())
}
