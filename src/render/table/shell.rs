//! Breaks a long shell command into lines that a shell reads back as the same words.

use textwrap::core::display_width;

/// A stretch of a command, after which a line may end.
struct Piece<'a> {
    text: &'a str,
    /// The quotation mark that is open at its end.
    quote: Option<char>,
}

impl Piece<'_> {
    fn ends_word(&self) -> bool {
        self.quote.is_none() && self.text == " "
    }
}

pub fn fold(command: &str, indent: usize, width: usize) -> String {
    // A comment would swallow the backslash that continues its line.
    let pieces = pieces(command);
    let has_comment = pieces.iter().any(|piece| piece.quote.is_none() && piece.text == "#");
    let mut folded = " ".repeat(indent);
    if has_comment || indent + display_width(command) <= width {
        return folded + command;
    }
    // Each line keeps room for a closing quotation mark and a backslash.
    let room = width.saturating_sub(2);
    let (mut column, mut is_fresh, mut quote) = (indent, true, None);
    for word in pieces.split_inclusive(Piece::ends_word) {
        if !is_fresh && column + width_of(word) > room {
            column = indent + 2;
            folded.extend(["\\\n", &" ".repeat(column)]);
        }
        is_fresh = false;
        // A word that is too long for a line breaks after a space or comma if it can, else anywhere.
        let parts = word.split_inclusive(|piece| matches!(piece.text, " " | ","));
        let lengthy = |part: &[Piece<'_>]| width_of(part) + indent + 2 > room;
        for part in parts.flat_map(|part| part.chunks(if lengthy(part) { 1 } else { part.len() })) {
            // Within a word there can be no indent, and single quotes would keep the backslash.
            if column + width_of(part) > room && !part[0].ends_word() {
                let mark = if quote == Some('\'') { "'" } else { "" };
                folded.extend([mark, "\\\n", mark]);
                column = mark.len();
            }
            folded.extend(part.iter().map(|piece| piece.text));
            column += width_of(part);
            quote = part.last().and_then(|piece| piece.quote);
        }
    }
    folded
}

fn width_of(pieces: &[Piece<'_>]) -> usize {
    pieces.iter().map(|piece| display_width(piece.text)).sum()
}

/// Single characters, but for a backslash, which stays with the one that it escapes.
fn pieces(command: &str) -> Vec<Piece<'_>> {
    let (mut pieces, mut quote) = (Vec::new(), None);
    let mut characters = command.char_indices();
    while let Some((start, character)) = characters.next() {
        match (character, quote) {
            ('\\', None | Some('"')) => drop(characters.next()),
            ('\'' | '"', None) => quote = Some(character),
            _ if quote == Some(character) => quote = None,
            _ => {}
        }
        pieces.push(Piece { text: &command[start..characters.offset()], quote });
    }
    pieces
}

#[test]
fn a_folded_command_fits_and_has_the_same_words() {
    let mut random = fastrand::Rng::with_seed(1);
    let alphabet: Vec<char> = "aaaaaa-='\"\\$; 界".chars().collect();
    for _ in 0..2000 {
        let mut word = || -> String { (0..random.usize(1..70)).filter_map(|_| random.choice(&alphabet)).collect() };
        let words = [word(), word(), word()];
        let command = shlex::try_join(words.iter().map(String::as_str)).unwrap();
        let folded = fold(&command, 4, 40);
        // Unlike a shell, shlex takes a continuation between words for an empty word.
        assert_eq!(shlex::split(&folded.replace(" \\\n      ", " ")).unwrap(), words, "{folded}");
        assert!(folded.lines().all(|line| display_width(line) <= 40), "{folded}");
    }
}
