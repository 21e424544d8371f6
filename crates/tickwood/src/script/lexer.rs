//! Splits a script into tokens.

use core::ops::Range;

use super::{Assignment, Comparison, Operator, SyntaxError};
use crate::prelude::*;
use crate::suggest::quote;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Token {
    Number,
    Text,
    Name,
    Operator(Operator),
    Compare(Comparison),
    Assign(Assignment),
    And,
    Or,
    Not,
    Tilde,
    Question,
    Colon,
    Open,
    Close,
    Semicolon,
    End,
}

/// Longer symbols come before their prefixes.
const SYMBOLS: &[(&str, Token)] = &[
    (":=", Token::Assign(Assignment::Create)),
    ("+=", Token::Assign(Assignment::Update(Operator::Add))),
    ("-=", Token::Assign(Assignment::Update(Operator::Subtract))),
    ("*=", Token::Assign(Assignment::Update(Operator::Multiply))),
    ("/=", Token::Assign(Assignment::Update(Operator::Divide))),
    ("==", Token::Compare(Comparison::Equal)),
    ("!=", Token::Compare(Comparison::NotEqual)),
    ("<=", Token::Compare(Comparison::LessOrEqual)),
    (">=", Token::Compare(Comparison::GreaterOrEqual)),
    ("&&", Token::And),
    ("||", Token::Or),
    ("..", Token::Operator(Operator::Join)),
    ("=", Token::Assign(Assignment::Set)),
    ("<", Token::Compare(Comparison::Less)),
    (">", Token::Compare(Comparison::Greater)),
    ("+", Token::Operator(Operator::Add)),
    ("-", Token::Operator(Operator::Subtract)),
    ("*", Token::Operator(Operator::Multiply)),
    ("/", Token::Operator(Operator::Divide)),
    ("&", Token::Operator(Operator::BitAnd)),
    ("|", Token::Operator(Operator::BitOr)),
    ("^", Token::Operator(Operator::BitXor)),
    ("!", Token::Not),
    ("~", Token::Tilde),
    ("?", Token::Question),
    (":", Token::Colon),
    ("(", Token::Open),
    (")", Token::Close),
    (";", Token::Semicolon),
];

impl Token {
    pub(crate) fn symbol(self) -> &'static str {
        SYMBOLS.iter().find(|(_, token)| *token == self).map_or("", |(symbol, _)| symbol)
    }
}

/// The first token at or after `from`, and where it lies.
pub(super) fn next_token(source: &str, from: usize) -> Result<(Token, Range<usize>), SyntaxError> {
    let rest = source[from..].trim_start();
    let start = source.len() - rest.len();
    let error = |message: String, length: usize| SyntaxError { message, at: start..start + length };
    let starts_with_digit = |text: &str| text.starts_with(|c: char| c.is_ascii_digit());
    let (token, length) = match rest.chars().next() {
        None => (Token::End, 0),
        Some(_) if starts_with_digit(rest.strip_prefix('.').unwrap_or(rest)) => {
            (Token::Number, number_length(rest))
        }
        Some(mark @ ('\'' | '"')) => match rest[1..].find(mark) {
            Some(inner) => (Token::Text, inner + 2),
            None => return Err(error(format!("this text has no closing {mark}"), 1)),
        },
        Some(first) if is_name_part(first) || (first == '@' && rest[1..].starts_with(is_name_part)) => {
            let tail = &rest[first.len_utf8()..];
            (Token::Name, rest.len() - tail.trim_start_matches(is_name_part).len())
        }
        Some(other) => match SYMBOLS.iter().find(|(symbol, _)| rest.starts_with(symbol)) {
            Some((symbol, token)) => (*token, symbol.len()),
            None => {
                let hint = match other {
                    '{' | '}' => "; a script names a key without braces",
                    '‘' | '’' | '“' | '”' => "; text needs straight quotes",
                    _ => "",
                };
                let shown = quote(&rest[..other.len_utf8()]);
                return Err(error(format!("{shown} has no meaning in a script{hint}"), other.len_utf8()));
            }
        },
    };
    Ok((token, start..start + length))
}

/// The text of each token of a script that parses.
#[cfg(feature = "std")]
pub(crate) fn tokens(source: &str) -> impl Iterator<Item = &str> {
    let after = move |from: usize| {
        next_token(source, from).ok().filter(|(token, _)| *token != Token::End).map(|(_, at)| at)
    };
    core::iter::successors(after(0), move |at| after(at.end)).map(|at| &source[at])
}

fn is_name_part(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || matches!(c, '\u{300}'..='\u{36f}')
}

/// Takes trailing letters too, so that `3abc` is one bad number and not two statements.
fn number_length(text: &str) -> usize {
    let is_hex = text.starts_with("0x") || text.starts_with("0X");
    let ends_here = |&(at, c): &(usize, char)| match c {
        '.' => text[at..].starts_with(".."),
        '+' | '-' => is_hex || !text[..at].ends_with(['e', 'E']),
        _ => !is_name_part(c),
    };
    text.char_indices().find(ends_here).map_or(text.len(), |(at, _)| at)
}
