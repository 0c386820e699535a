//! Measures text, and wraps or cuts it to the room that it has.

use std::collections::BTreeSet;

/// A little more than the width of the text in any usual sans-serif font.
pub(super) fn text_width(text: &str, size: f32) -> f32 {
    size * text.chars().map(letter_width).sum::<f32>()
}

/// The width of a letter, as a share of the font's size.
fn letter_width(letter: char) -> f32 {
    match letter {
        ' ' | '.' | ',' | 'i' | 'l' | 'j' | 'I' => 0.36,
        't' | 'f' | 'r' | '[' | ']' => 0.38,
        'm' | 'w' | 'ж' | 'м' | 'ф' | 'ш' | 'щ' | 'ы' | 'ю' | 'ω' | 'æ' | 'œ' | '←'..='↓' => 0.92,
        'M' | 'W' | '%' | '@' | '—' | '…' | '\u{2500}'.. => 1.04,
        'A'..='Z' => 0.76,
        _ if letter.is_uppercase() => 1.04,
        _ => 0.64,
    }
}

/// As many of the letters as fit into `room`.
fn fitting(letters: impl Iterator<Item = char>, size: f32, room: f32) -> Vec<char> {
    let mut used = 0.0;
    let fits = |letter: &char| {
        used += size * letter_width(*letter);
        used <= room
    };
    letters.take_while(fits).collect()
}

/// The text, cut with an ellipsis if it is wider than `room`.
pub(super) fn fitted(text: &str, size: f32, room: f32) -> String {
    if text_width(text, size) <= room {
        return text.into();
    }
    fitting(text.chars(), size, room - text_width("…", size)).into_iter().chain(['…']).collect()
}

/// The text, with an ellipsis for its middle if it is wider than `room`.
fn fitted_by_both_ends(text: &str, size: f32, room: f32) -> String {
    if text_width(text, size) <= room {
        return text.into();
    }
    let half = (room - text_width("…", size)) / 2.0;
    let end = fitting(text.chars().rev(), size, half).into_iter().rev();
    fitting(text.chars(), size, half).into_iter().chain(['…']).chain(end).collect()
}

/// Labels that are cut to `room` in such a way that those which differed still do.
pub(super) fn fitted_apart(labels: &[&str], size: f32, room: f32) -> Vec<String> {
    if labels.iter().all(|label| text_width(label, size) <= room) {
        return labels.iter().map(|label| label.to_string()).collect();
    }
    let shared_with_first = |label: &&str| label.chars().zip(labels[0].chars()).take_while(|(a, b)| a == b).count();
    let shared = labels.iter().map(shared_with_first).min().unwrap_or(0);
    // A number or a word is kept whole, since its last letters alone would read as another value.
    let start: Vec<char> = labels[0].chars().take(shared).collect();
    let whole_words = start.iter().rposition(|letter| " /_-".contains(*letter)).map_or(0, |last| last + 1);
    let without_start = |label: &str| match whole_words {
        0 => label.to_owned(),
        _ => ['…'].into_iter().chain(label.chars().skip(whole_words)).collect(),
    };

    let count = labels.iter().collect::<BTreeSet<_>>().len();
    let ways: [&dyn Fn(&str) -> String; 3] = [
        &|label| fitted(&without_start(label), size, room),
        &|label| fitted_by_both_ends(label, size, room),
        &|label| fitted_by_both_ends(&without_start(label), size, room),
    ];
    let mut attempts = ways.iter().map(|cut| labels.iter().map(|label| cut(label)).collect::<Vec<String>>());
    let numbered = |(label, number): (&&str, usize)| {
        let number = format!("{number}:");
        let rest = fitted(label, size, room - text_width(&number, size));
        number + &rest
    };
    attempts
        .find(|cut| cut.iter().collect::<BTreeSet<_>>().len() == count)
        .unwrap_or_else(|| labels.iter().zip(1..).map(numbered).collect())
}

/// The words of a text. An equation such as `T = 600` counts as one, so that no line ends inside it.
fn phrases(text: &str) -> Vec<String> {
    let mut phrases: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match phrases.last_mut().filter(|last| word == "=" || last.ends_with(" =")) {
            Some(last) => *last += &format!(" {word}"),
            None => phrases.push(word.into()),
        }
    }
    phrases
}

/// The text in lines that are no wider than `room`. A word that is wider than that goes on in the next line.
pub(super) fn wrapped(text: &str, size: f32, room: f32) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for phrase in phrases(text) {
        let mut word = phrase.as_str();
        let fits = |line: &&mut String| text_width(line, size) + text_width(word, size) + size / 2.0 <= room;
        if let Some(line) = lines.last_mut().filter(fits) {
            *line += &format!(" {word}");
            continue;
        }
        while !word.is_empty() {
            let count = fitting(word.chars(), size, room).len().max(1);
            let line: String = word.chars().take(count).collect();
            word = &word[line.len()..];
            lines.push(line);
        }
    }
    lines
}

/// As [`wrapped`], in at most so many lines. An ellipsis shows if there was more.
pub(super) fn wrapped_to(text: &str, size: f32, room: f32, most_lines: usize) -> Vec<String> {
    let mut lines = wrapped(text, size, room);
    if lines.len() > most_lines {
        lines.truncate(most_lines);
        if let Some(last) = lines.last_mut() {
            *last = fitted(&format!("{last}…"), size, room);
        }
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cut_labels_still_differ() {
        let long = "a".repeat(40);
        for labels in [
            ["measurements of the spring 2024.csv".to_owned(), "measurements of the spring 2025.csv".into()],
            [format!("{long}1"), format!("{long}2")],
            [format!("{long}1{long}"), format!("{long}2{long}")],
        ] {
            let cut = fitted_apart(&[&labels[0], &labels[1]], 10.0, 80.0);
            assert!(cut[0] != cut[1] && cut.iter().all(|label| text_width(label, 10.0) <= 80.0), "{cut:?}");
        }
        assert_eq!(fitted_apart(&["weight_decay 0.001", "weight_decay 0.002"], 10.0, 60.0), ["…0.001", "…0.002"]);
    }

    #[test]
    fn wrapping_loses_no_letter_and_cutting_shows() {
        let text = "語".repeat(50);
        let lines = wrapped(&text, 10.0, 100.0);
        assert_eq!(lines.concat(), text);
        assert!(lines.iter().all(|line| text_width(line, 10.0) <= 100.0));
        assert_eq!(wrapped_to("one two three four", 10.0, 40.0, 2), ["one", "two…"]);
    }
}
