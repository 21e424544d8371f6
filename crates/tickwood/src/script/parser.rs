//! Parses a script by precedence climbing.

use core::ops::Range;

use super::lexer::{Token, next_token};
use super::{Assignment, Expr, Key, KeyUse, Operator, Syntax, SyntaxError};
use crate::prelude::*;
use crate::suggest::quote;
use crate::{Value, limits};

type Parsed<T = Expr> = Result<T, SyntaxError>;

pub(crate) fn parse(source: &str, constants: &HashMap<String, Value>) -> Parsed<Syntax> {
    let (token, at) = next_token(source, 0)?;
    let mut parser = Parser {
        source,
        constants,
        token,
        at,
        previous_end: 0,
        keys: Vec::new(),
        key_numbers: HashMap::new(),
        depth: 0,
        has_continued_line: false,
    };
    let mut statements = Vec::new();
    while parser.token != Token::End {
        if !parser.take(Token::Semicolon)? {
            statements.push(parser.expression()?);
        }
    }
    Ok(Syntax {
        statements: statements.into(),
        keys: parser.keys,
        has_continued_line: parser.has_continued_line,
    })
}

struct Parser<'a> {
    source: &'a str,
    constants: &'a HashMap<String, Value>,
    token: Token,
    at: Range<usize>,
    previous_end: usize,
    keys: Vec<KeyUse>,
    key_numbers: HashMap<&'a str, Key>,
    depth: usize,
    has_continued_line: bool,
}

/// How tightly a binary operator binds.
fn precedence(token: Token) -> Option<u8> {
    Some(match token {
        Token::Or => 1,
        Token::And => 2,
        Token::Compare(_) => 3,
        Token::Operator(Operator::BitOr | Operator::BitXor) => 4,
        Token::Operator(Operator::BitAnd) => 5,
        Token::Operator(Operator::Add | Operator::Subtract | Operator::Join) => 6,
        Token::Operator(Operator::Multiply | Operator::Divide) => 7,
        _ => return None,
    })
}

impl<'a> Parser<'a> {
    fn expression(&mut self) -> Parsed {
        if self.token == Token::Name
            && let (Token::Assign(how), _) = next_token(self.source, self.at.end)?
        {
            return self.assignment(how);
        }
        let condition = self.binary(1)?;
        if let Token::Assign(_) = self.token {
            return Err(self.error(format!("only a key can stand before `{}`", self.token.symbol())));
        }
        if !self.take(Token::Question)? {
            return Ok(condition);
        }
        let if_true = self.nested(Self::expression)?;
        self.expect(Token::Colon)?;
        Ok(Expr::Choose(Box::new([condition, if_true, self.nested(Self::expression)?])))
    }

    fn assignment(&mut self, how: Assignment) -> Parsed {
        if self.constant().is_some() {
            return Err(self.error(format!("{} is a constant, and cannot be assigned", quote(self.text()))));
        }
        let key = self.key(matches!(how, Assignment::Update(_)), true);
        self.advance()?;
        self.advance()?;
        // `a := (1)` is one level deep, like `(1)`; only `a := b := c` nests.
        let chained =
            self.token == Token::Name && matches!(next_token(self.source, self.at.end)?.0, Token::Assign(_));
        let value = if chained { self.nested(Self::expression)? } else { self.expression()? };
        Ok(Expr::Assign(key, how, Box::new(value)))
    }

    fn binary(&mut self, loosest: u8) -> Parsed {
        let mut left = self.unary()?;
        while let Some(level) = precedence(self.token).filter(|level| *level >= loosest) {
            let mut rest = Vec::new();
            while precedence(self.token) == Some(level) {
                // A leading `&&` or `+` can only be meant to continue; a `-` could start a statement.
                self.has_continued_line |= self.token == Token::Operator(Operator::Subtract)
                    && self.source[self.previous_end..self.at.start].contains('\n');
                let operator = self.token;
                self.advance()?;
                rest.push((operator, self.binary(level + 1)?));
            }
            left = chain(left, rest);
        }
        Ok(left)
    }

    fn unary(&mut self) -> Parsed {
        let wrap = match self.token {
            Token::Operator(Operator::Subtract) => Expr::Negate,
            Token::Not => Expr::Not,
            Token::Tilde => Expr::Complement,
            _ => return self.atom(),
        };
        let negates = self.token == Token::Operator(Operator::Subtract);
        self.advance()?;
        if negates && self.token == Token::Number {
            // The sign belongs to the number, or the lowest whole number could not be written.
            let number = self.number(&format!("-{}", self.text()))?;
            return self.advance().map(|()| number);
        }
        Ok(wrap(Box::new(self.nested(Self::unary)?)))
    }

    fn atom(&mut self) -> Parsed {
        let text = self.text();
        let atom = match self.token {
            Token::Number => self.number(text)?,
            Token::Text => Expr::Constant(Value::new(text[1..text.len() - 1].to_owned())),
            Token::Name => self.constant().map_or_else(|| Expr::Read(self.key(true, false)), Expr::Constant),
            Token::Open => {
                self.advance()?;
                let inner = self.nested(Self::expression)?;
                return self.expect(Token::Close).map(|()| inner);
            }
            _ => return Err(self.unexpected("a value")),
        };
        self.advance().map(|()| atom)
    }

    fn number(&self, text: &str) -> Parsed {
        Value::spelled(text).map(Expr::Constant).ok_or_else(|| {
            let hex = text.trim_start_matches('-').get(2..).filter(|_| text.contains(['x', 'X']));
            let is_hex =
                hex.is_some_and(|hex| !hex.is_empty() && hex.bytes().all(|byte| byte.is_ascii_hexdigit()));
            let problem =
                if is_hex || text.parse::<f64>().is_ok() { "overflows 64 bits" } else { "is not a number" };
            self.error(format!("{} {problem}", quote(text)))
        })
    }

    fn constant(&self) -> Option<Value> {
        match self.text() {
            "true" => Some(Value::Bool(true)),
            "false" => Some(Value::Bool(false)),
            name => self.constants.get(name).cloned(),
        }
    }

    fn key(&mut self, reads: bool, writes: bool) -> Key {
        let name = self.text();
        let key = *self.key_numbers.entry(name).or_insert_with(|| {
            self.keys.push(KeyUse { name: name.to_owned(), reads, writes });
            Key(self.keys.len() as u32 - 1)
        });
        let used = &mut self.keys[key.0 as usize];
        used.reads |= reads;
        used.writes |= writes;
        key
    }

    fn nested(&mut self, parse: fn(&mut Self) -> Parsed) -> Parsed {
        if self.depth == limits::SCRIPT_LEVELS {
            return Err(self.error(format!("a script can be at most {} levels deep", limits::SCRIPT_LEVELS)));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    fn text(&self) -> &'a str {
        &self.source[self.at.clone()]
    }

    fn advance(&mut self) -> Parsed<()> {
        self.previous_end = self.at.end;
        (self.token, self.at) = next_token(self.source, self.at.end)?;
        Ok(())
    }

    fn take(&mut self, token: Token) -> Parsed<bool> {
        if self.token == token { self.advance().map(|()| true) } else { Ok(false) }
    }

    fn expect(&mut self, token: Token) -> Parsed<()> {
        if self.take(token)? { Ok(()) } else { Err(self.unexpected(&format!("`{}`", token.symbol()))) }
    }

    fn unexpected(&self, wanted: &str) -> SyntaxError {
        let found =
            if self.token == Token::End { "the end of the script".into() } else { quote(self.text()) };
        self.error(format!("expected {wanted}, found {found}"))
    }

    fn error(&self, message: String) -> SyntaxError {
        SyntaxError { message, at: self.at.clone() }
    }
}

/// Joins operands whose operators share one precedence.
fn chain(first: Expr, rest: Vec<(Token, Expr)>) -> Expr {
    let kind = rest[0].0;
    let rest = rest.into_iter();
    match kind {
        Token::And | Token::Or => {
            let operands = core::iter::once(first).chain(rest.map(|(_, operand)| operand)).collect();
            if kind == Token::And { Expr::All(operands) } else { Expr::Any(operands) }
        }
        Token::Compare(_) => {
            let pair =
                |(token, operand)| if let Token::Compare(how) = token { Some((how, operand)) } else { None };
            Expr::Compare(Box::new(first), rest.filter_map(pair).collect())
        }
        _ => {
            let pair =
                |(token, operand)| if let Token::Operator(how) = token { Some((how, operand)) } else { None };
            match first {
                Expr::Chain(first, earlier) => {
                    Expr::Chain(first, earlier.into_iter().chain(rest.filter_map(pair)).collect())
                }
                _ => Expr::Chain(Box::new(first), rest.filter_map(pair).collect()),
            }
        }
    }
}
