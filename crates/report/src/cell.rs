//! One value of a table.

use std::fmt;

use bytesize::ByteSize;

use crate::printable;

/// A value, with what it measures. `Display` gives the form for people; CSV and JSON get plain numbers.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Cell {
    /// No value: a dash, a blank or null.
    #[default]
    Empty,
    /// Text, which may be a user's.
    Text(String),
    /// A whole number.
    Count(u64),
    /// A size.
    Bytes(u64),
    /// A duration.
    Nanoseconds(u64),
    /// A number.
    Number(f64),
    /// A share out of 100.
    Percent(f64),
    /// A difference, shown with its sign.
    Change(f64),
    /// A structure that only JSON shows.
    Json(serde_json::Value),
    /// An address or a program counter, which people read in hexadecimal.
    Address(u64),
    /// How many times as much, such as a speed-up.
    Factor(f64),
}

/// The time that so many cycles take at a clock.
pub fn nanoseconds_of(cycles: f64, megahertz: f64) -> u64 {
    (1e3 * cycles / megahertz).round() as u64
}

impl Cell {
    /// `part` as a percentage of `whole`; empty where that is 0.
    pub fn share(part: u64, whole: u64) -> Self {
        if whole == 0 { Self::Empty } else { Self::Percent(100.0 * part as f64 / whole as f64) }
    }

    /// `total` for each of `count`; empty where that is 0.
    pub fn ratio(total: u64, count: u64) -> Self {
        if count == 0 { Self::Empty } else { Self::Number(total as f64 / count as f64) }
    }

    /// This number less another, where both are numbers.
    #[doc(hidden)]
    pub fn less(&self, other: &Self) -> Self {
        self.number()
            .zip(other.number())
            .map_or(Self::Empty, |(own, other)| Self::Change(own - other))
    }

    /// The value, if it is a number.
    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Count(value)
            | Self::Bytes(value)
            | Self::Nanoseconds(value)
            | Self::Address(value) => Some(value as f64),
            Self::Number(value)
            | Self::Percent(value)
            | Self::Change(value)
            | Self::Factor(value) => Some(value),
            Self::Empty | Self::Text(_) | Self::Json(_) => None,
        }
    }
}

impl From<u64> for Cell {
    fn from(count: u64) -> Self {
        Self::Count(count)
    }
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Empty | Self::Json(_) => out.write_str("-"),
            Self::Text(ref text) => out.write_str(&printable(text)),
            Self::Count(count @ ..1000) => write!(out, "{count}"),
            Self::Count(count) => write!(out, "{},{:03}", Self::Count(count / 1000), count % 1000),
            Self::Bytes(bytes) => write!(out, "{}", ByteSize(bytes).display().iec()),
            Self::Nanoseconds(time) => write!(out, "{:.1?}", std::time::Duration::from_nanos(time)),
            Self::Address(address) => write!(out, "{address:#06x}"),
            Self::Number(value) => write!(out, "{value:.1}"),
            Self::Percent(value) => write!(out, "{value:.1}%"),
            Self::Factor(value) => write!(out, "{value:.2}x"),
            // Adding zero turns a rounded -0.0 into 0.0.
            Self::Change(value) => write!(out, "{:+.1}", (value * 10.0).round() / 10.0 + 0.0),
        }
    }
}
