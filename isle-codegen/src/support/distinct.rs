/// Fails the build unless each constant is the first with its value. A `match` on two equal
/// constants would hide the rules for the second.
pub const fn assert_distinct(names: &[&str], first_with_value: &[usize]) {
    let mut position = 0;
    while position < names.len() {
        if first_with_value[position] != position {
            let parts = ["ISLE rules tell `", names[first_with_value[position]], "` from `", names[position], "`, but they have one value"];
            let mut message = [0; 512];
            let (mut part, mut byte, mut length) = (0, 0, 0);
            while part < parts.len() && length < message.len() {
                if byte == parts[part].len() {
                    (part, byte) = (part + 1, 0);
                } else {
                    message[length] = parts[part].as_bytes()[byte];
                    (byte, length) = (byte + 1, length + 1);
                }
            }
            match core::str::from_utf8(message.split_at(length).0) {
                Ok(message) => self::core::panic!("{}", message),
                Err(_) => self::core::panic!("ISLE rules tell two constants apart that have one value"),
            }
        }
        position += 1;
    }
}
