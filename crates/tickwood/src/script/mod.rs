//! The script language of `Script`, `ScriptCondition`, `Precondition` and the pre- and postconditions.
//!
//! The syntax tree is public so that tools can read a tree's scripts; see [`NodeRef::scripts`].
//!
//! [`NodeRef::scripts`]: crate::outline::NodeRef::scripts

mod lexer;
mod parser;

use core::ops::Range;

pub(crate) use lexer::Token;
#[cfg(feature = "std")]
pub(crate) use lexer::tokens;
pub(crate) use parser::parse;

use crate::Value;
use crate::outline::EntryId;
use crate::prelude::*;

/// A script, with its keys resolved to the entries of one node.
#[derive(Clone)]
pub struct Script {
    /// Shared by every expansion of a subtree.
    pub(crate) syntax: Arc<Syntax>,
    pub(crate) entries: Arc<[EntryId]>,
}

impl Script {
    /// The statements, in order.
    pub fn statements(&self) -> &[Expr] {
        &self.syntax.statements
    }

    /// The entry that a key of this script names.
    #[inline]
    pub fn entry(&self, key: Key) -> EntryId {
        self.entries[key.index()]
    }

    /// Every entry that it names.
    pub fn entries(&self) -> &[EntryId] {
        &self.entries
    }

    /// Whether some line starts with an operator, and so continues the line before it.
    pub fn has_continued_line(&self) -> bool {
        self.syntax.has_continued_line
    }
}

pub(crate) struct Syntax {
    statements: Box<[Expr]>,
    pub(crate) keys: Vec<KeyUse>,
    has_continued_line: bool,
}

pub(crate) struct KeyUse {
    pub(crate) name: String,
    pub(crate) reads: bool,
    pub(crate) writes: bool,
}

pub(crate) struct SyntaxError {
    pub(crate) message: String,
    pub(crate) at: Range<usize>,
}

/// One of the keys that a script names; see [`Script::entry`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key(u32);

impl Key {
    #[inline]
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// An expression. Chains are flat, so that a long sum is not a deep tree.
#[derive(Debug)]
pub enum Expr {
    /// A number, a text or a named constant.
    Constant(Value),
    /// The value of an entry.
    Read(Key),
    /// `-a`
    Negate(Box<Expr>),
    /// `~a`
    Complement(Box<Expr>),
    /// `!a`
    Not(Box<Expr>),
    /// `a * b + c`, strictly from left to right. `a + b * c` has a second chain inside.
    Chain(Box<Expr>, Box<[(Operator, Expr)]>),
    /// `a < b <= c`
    Compare(Box<Expr>, Box<[(Comparison, Expr)]>),
    /// `a && b && c`
    All(Box<[Expr]>),
    /// `a || b || c`
    Any(Box<[Expr]>),
    /// `a ? b : c`
    Choose(Box<[Expr; 3]>),
    /// `key := a`, and the other assignments.
    Assign(Key, Assignment, Box<Expr>),
}

impl Expr {
    /// Calls `visit` on the expressions directly inside this one, from left to right.
    pub fn for_each_operand<'a>(&'a self, mut visit: impl FnMut(&'a Self)) {
        match self {
            Self::Constant(_) | Self::Read(_) => {}
            Self::Negate(inner) | Self::Complement(inner) | Self::Not(inner) | Self::Assign(_, _, inner) => {
                visit(inner);
            }
            Self::Chain(first, rest) => {
                visit(first);
                rest.iter().for_each(|(_, operand)| visit(operand));
            }
            Self::Compare(first, rest) => {
                visit(first);
                rest.iter().for_each(|(_, operand)| visit(operand));
            }
            Self::All(operands) | Self::Any(operands) => operands.iter().for_each(visit),
            Self::Choose(operands) => operands.iter().for_each(visit),
        }
    }
}

/// An operator that makes a number or a text from two values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Join,
    BitAnd,
    BitOr,
    BitXor,
}

/// An operator that compares two values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

/// How an assignment treats its entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Assignment {
    /// `:=`, which may create it.
    Create,
    /// `=`
    Set,
    /// `+=`, `-=`, `*=` or `/=`.
    Update(Operator),
}
