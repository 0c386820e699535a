//! The one error type, split by who can put the fault right.

use std::fmt::Display;

use serde::{Deserialize, Serialize};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
pub enum Error {
    /// A bad key, value, path or shape. The program exits with status 2.
    #[error("{0}")]
    Input(String),
    /// Anything else, such as a lost GPU or a full disk. The program exits with status 1.
    #[error("{0}")]
    Failure(String),
}

impl Error {
    /// Puts the place of the fault, such as a file or a key, in front of the message.
    pub fn at(self, place: impl Display) -> Self {
        match self {
            Self::Input(message) => Self::Input(format!("{place}: {message}")),
            Self::Failure(message) => Self::Failure(format!("{place}: {message}")),
        }
    }
}

/// An [`Error::Input`] with a formatted message.
macro_rules! bad_input {
    ($($message:tt)*) => { $crate::Error::Input(format!($($message)*)) };
}

/// Returns an [`Error::Input`] unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)*) => {{
        let holds: bool = $condition;
        if !holds {
            return Err($crate::error::bad_input!($($message)*));
        }
    }};
}

pub(crate) use {bad_input, require};

/// The known word that is most like an unknown one.
pub(crate) fn nearest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let likeness = |other: &str| strsim::jaro_winkler(&word, other);
    known.into_iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
}

/// Joins names for a message, and counts those past the first few.
pub(crate) fn some_of<T: Display>(names: impl IntoIterator<Item = T>) -> String {
    const SHOWN: usize = 12;
    let mut names = names.into_iter();
    let shown = names.by_ref().take(SHOWN).map(|name| name.to_string()).collect::<Vec<_>>().join(", ");
    match names.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// As in `1 row` and `2 rows`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
