//! What one cell holds: nothing, a word, or a number as people and spreadsheets spell it.

use crate::experiment::Decimal;

const MISSING: [&str; 12] = ["", "NA", "?", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "NULL", "null"];
const CURRENCIES: [char; 5] = ['$', '€', '£', '¥', '₹'];
const SPACES: [char; 4] = [' ', '\u{A0}', '\u{202F}', '\u{2009}'];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Cell {
    Missing,
    /// If its mark may be one of thousands, it is still read as a decimal one.
    Number(f64, Mark),
    Word,
}

/// What a number's spelling shows of the decimal mark.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Mark {
    None,
    Point,
    Comma,
    /// As in `1.234`.
    PointOrThousands,
    CommaOrThousands,
}

impl Mark {
    /// The value of a [`Cell::Number`] in a column with this decimal mark.
    #[inline]
    pub fn apply(self, number: f64, decimal: Decimal) -> f64 {
        if Some(self) == Self::of_thousands(decimal) { (1000.0 * number).round() } else { number }
    }

    pub fn of_thousands(decimal: Decimal) -> Option<Self> {
        match decimal {
            Decimal::Point => Some(Self::CommaOrThousands),
            Decimal::Comma => Some(Self::PointOrThousands),
            Decimal::Auto => None,
        }
    }
}

/// Without stray spaces, and the quotes that such a space hid from the parser.
#[inline]
pub(super) fn tidy(text: &str) -> &str {
    let is_plain = |byte: Option<&u8>| byte.is_some_and(|byte| (b'#'..=b'~').contains(byte));
    if is_plain(text.as_bytes().first()) && is_plain(text.as_bytes().last()) {
        return text;
    }
    let text = text.trim_matches(|letter: char| letter.is_whitespace() || "\u{FEFF}\u{200B}\u{1A}".contains(letter));
    text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).map_or(text, str::trim)
}

pub(super) fn is_infinite(word: &str) -> bool {
    word.parse().is_ok_and(f64::is_infinite) || word.ends_with('∞')
}

/// The name of the class or category that a number stands for, so that `+1` and `1.0` are one.
pub(in crate::data) fn name_of(number: f64) -> String {
    (number + 0.0).to_string()
}

impl Cell {
    /// `text` is [`tidy`].
    #[inline(always)]
    pub fn of(text: &str) -> Self {
        Self::of_digits(text.as_bytes()).unwrap_or_else(|| Self::of_any(text))
    }

    /// Most cells are a few digits with a mark. Up to 15 digits, one division rounds as parsing does.
    #[inline(always)]
    fn of_digits(text: &[u8]) -> Option<Self> {
        const TENS: [f64; 15] = [1.0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14];
        let (digits, sign) = text.strip_prefix(b"-").map_or((text, 1.0), |digits| (digits, -1.0));
        let (mut number, mut mark) = (0i64, None);
        if digits.len() > TENS.len() || !digits.last()?.is_ascii_digit() {
            return None;
        }
        for (place, byte) in digits.iter().enumerate() {
            match byte {
                b'0'..=b'9' => number = 10 * number + i64::from(byte - b'0'),
                b'.' | b',' if mark.is_none() => mark = Some(place),
                _ => return None,
            }
        }
        let Some(place) = mark else { return Some(Self::Number(sign * number as f64, Mark::None)) };
        Some(Self::Number(sign * number as f64 / TENS[digits.len() - place - 1], mark_at(digits, place)))
    }

    #[inline(never)]
    fn of_any(text: &str) -> Self {
        match text.parse::<f64>() {
            Ok(number) if number.is_finite() => Self::Number(number, mark_of(text.trim_start_matches(['+', '-']), '.')),
            _ if MISSING.contains(&text) => Self::Missing,
            _ => dressed(text).filter(|(x, _)| x.is_finite()).map_or(Self::Word, |(x, mark)| Self::Number(x, mark)),
        }
    }
}

/// Of digits in which `decimal` is the only mark, if there is any.
fn mark_of(digits: &str, decimal: char) -> Mark {
    digits.find(decimal).map_or(Mark::None, |place| mark_at(digits.as_bytes(), place))
}

#[inline(always)]
fn mark_at(digits: &[u8], place: usize) -> Mark {
    let is_group = digits.len() == place + 4 && digits[0] != b'0' && digits[place + 1..].iter().all(u8::is_ascii_digit);
    match (digits[place], is_group && (1..=3).contains(&place)) {
        (b'.', false) => Mark::Point,
        (b'.', true) => Mark::PointOrThousands,
        (_, false) => Mark::Comma,
        (_, true) => Mark::CommaOrThousands,
    }
}

/// A number with a decimal comma, thousands marks, a currency, a percent sign, or an accountant's brackets.
fn dressed(text: &str) -> Option<(f64, Mark)> {
    let bare = |text| str::trim_matches(text, |letter| CURRENCIES.contains(&letter) || SPACES.contains(&letter));
    let (text, scale) = text.strip_suffix('%').map_or((text, 1.0), |rest| (rest, 100.0));
    let text = bare(text);
    let negated = text.strip_prefix(['-', '−', '–']).or_else(|| text.strip_prefix('(')?.strip_suffix(')'));
    let (digits, sign) = negated.map_or((text.strip_prefix('+').unwrap_or(text), ""), |rest| (rest, "-"));
    let digits = bare(digits);

    let last = digits.chars().rfind(|letter| matches!(letter, '.' | ','));
    let decimal = last.filter(|mark| digits.matches(*mark).count() == 1);
    let (whole, fraction) = decimal.and_then(|mark| digits.split_once(mark)).unwrap_or((digits, ""));
    let groups: Vec<&str> = whole.split(|letter| ".,'’".contains(letter) || SPACES.contains(&letter)).collect();
    let is_grouped = |rest: &[&str]| rest.iter().all(|group| matches!(group.len(), 2 | 3));
    let is_sound = match groups[..] {
        [_] => true,
        // India has groups of two.
        [first, ref rest @ .., last] => (1..=3).contains(&first.len()) && is_grouped(rest) && last.len() == 3,
        [] => false,
    };
    let whole = groups.concat();
    if !is_sound || !whole.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let mark = match (decimal, last) {
        (Some(decimal), _) if groups.len() == 1 && scale == 1.0 => mark_of(digits, decimal),
        (Some('.'), _) | (None, Some(',')) => Mark::Point,
        (_, Some(_)) => Mark::Comma,
        (_, None) => Mark::None,
    };
    Some((format!("{sign}{whole}.{fraction}").parse::<f64>().ok()? / scale, mark))
}
