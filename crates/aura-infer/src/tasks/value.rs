//! The grammar of one string or number, as a model writes it after a key's colon.

use serde_json::Value;

use super::shape::Kind;

const MOST_CHARS: usize = 200;
/// So many survive the trip through a float.
const MOST_DIGITS: usize = 15;

#[derive(Debug, PartialEq)]
pub enum Reading {
    /// No value begins like this.
    Dead,
    Open,
    /// Whatever was written past the value's end is dropped.
    Done(Value),
}

pub fn read(written: &[u8], kind: Kind, nullable: bool) -> Reading {
    match (written, kind) {
        ([] | [b' '], _) => Reading::Open,
        ([b' ', rest @ ..], _) if nullable && b"null".starts_with(rest) => Reading::Done(Value::Null),
        ([b' ', b'"', rest @ ..], Kind::String) => string(rest),
        ([b' ', rest @ ..], Kind::Number | Kind::Integer) => number(rest, kind),
        _ => Reading::Dead,
    }
}

fn string(written: &[u8]) -> Reading {
    let (whole, is_partial) = match str::from_utf8(written) {
        Ok(text) => (text, false),
        Err(error) if error.error_len().is_none() => {
            (str::from_utf8(&written[..error.valid_up_to()]).unwrap_or_default(), true)
        }
        Err(_) => return Reading::Dead,
    };
    let (mut text, mut letters) = (String::new(), whole.chars());
    for count in 0.. {
        text.push(match letters.next() {
            Some('"') => return Reading::Done(text.into()),
            None if !is_partial => return Reading::Open,
            _ if count == MOST_CHARS => break,
            None => return Reading::Open,
            Some('\\') => match letters.next() {
                None if !is_partial => return Reading::Open,
                Some(letter @ ('"' | '\\' | '/')) => letter,
                Some('n') => '\n',
                _ => break,
            },
            Some(letter) if letter.is_control() => break,
            Some(letter) => letter,
        });
    }
    Reading::Dead
}

/// A model copies "1,250.50" as it stands, and JSON would take the comma for the end of a 1. So a comma ends a number
/// only if no digit follows it.
fn number(written: &[u8], kind: Kind) -> Reading {
    let unsigned = written.strip_prefix(b"-").unwrap_or(written);
    let (mut digits, mut has_point) = (0, false);
    for (at, &byte) in unsigned.iter().enumerate() {
        let previous = unsigned[..at].last();
        let follows_digit = previous.is_some_and(u8::is_ascii_digit);
        match byte {
            b'0'..=b'9' if digits < MOST_DIGITS && !(has_point && previous == Some(&b',')) => digits += 1,
            b'.' if follows_digit && kind == Kind::Number && !has_point && digits < MOST_DIGITS => has_point = true,
            b',' if follows_digit => {}
            b' ' | b'\n' | b'"' | b'}' if follows_digit || previous == Some(&b',') => {
                let figure = String::from_utf8_lossy(&written[..written.len() - unsigned.len() + at]);
                return parse(figure.trim_end_matches(','), kind).map_or(Reading::Dead, Reading::Done);
            }
            _ => return Reading::Dead,
        }
    }
    Reading::Open
}

fn parse(figure: &str, kind: Kind) -> Option<Value> {
    // Groups end in three digits, so "12,50" has a decimal comma.
    let plain = match figure.rsplit_once(',') {
        Some((whole, last)) if last.len() < 3 && !last.contains('.') => format!("{}.{last}", whole.replace(',', "")),
        _ => figure.replace(',', ""),
    };
    match plain.split_once('.') {
        Some(_) if kind == Kind::Number => plain.parse::<f64>().ok().map(Value::from),
        Some((whole, _)) => whole.parse::<i64>().ok().map(Value::from),
        None => plain.parse::<i64>().ok().map(Value::from),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    #[test]
    fn figures_are_read_as_people_write_them() {
        for (written, value) in [
            (" 500, ", json!(500)),
            (" -0.25}", json!(-0.25)),
            (" 1,250.50,\n", json!(1250.5)),
            (" 1,23,456}", json!(123_456)),
            (" 12,50}", json!(12.5)),
            (" 007}", json!(7)),
        ] {
            assert_eq!(read(written.as_bytes(), Kind::Number, false), Reading::Done(value), "{written}");
        }
        assert_eq!(read(b" 1,", Kind::Number, false), Reading::Open);
    }

    #[test]
    fn what_is_not_of_the_type_is_dead() {
        for written in ["5", " }", " .5", " 5.}", " 1.2.3", " 1e9", " --1", " \"5", " null", " 1234567890123456"] {
            assert_eq!(read(written.as_bytes(), Kind::Number, false), Reading::Dead, "{written}");
        }
        assert_eq!(read(b" 5.", Kind::Integer, true), Reading::Dead);
        for written in [&b" \"\xff"[..], b" \"\xc3\"", b" \"\\ud800", b" \"\x1b", b" 5", b" none"] {
            assert_eq!(read(written, Kind::String, true), Reading::Dead, "{written:?}");
        }
    }

    #[test]
    fn a_string_is_unescaped() {
        assert_eq!(read(r#" "é \"a\"\\", "#.as_bytes(), Kind::String, true), Reading::Done(json!("é \"a\"\\")));
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 60, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

        /// Even for a model that closes a value only when it must.
        #[test]
        fn every_open_value_can_go_on_and_comes_to_an_end(
            kind in prop::sample::select(&[Kind::String, Kind::Number, Kind::Integer][..]),
            picks in prop::collection::vec(any::<prop::sample::Index>(), 4 * MOST_CHARS + 3),
        ) {
            let mut written = vec![];
            for pick in picks {
                let after = |byte: &u8| read(&[&written[..], &[*byte]].concat(), kind, false);
                let open: Vec<u8> = (0..=255).filter(|byte| after(byte) == Reading::Open).collect();
                if open.is_empty() {
                    prop_assert!(matches!(after(&b'"'), Reading::Done(_)), "{:?}", written);
                    return Ok(());
                }
                written.push(*pick.get(&open));
            }
            prop_assert!(false, "it never ended");
        }
    }
}
