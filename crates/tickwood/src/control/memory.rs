//! The plain data that a control node remembers.

use crate::description::{FieldKind, MemoryField};
use crate::outline::NodeId;
use crate::prelude::*;

/// Plain data that fits some 64-bit words: a number, a flag, a pair, or a struct with `#[derive(Memory)]`.
///
/// Because a node's memory is only words, an instance is small and can be copied, compared and stored.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the memory of a control node",
    note = "use numbers and `bool`, or a `Copy` struct of them with `#[derive(Memory)]`"
)]
pub trait Memory: Copy + 'static {
    /// How many words it takes.
    const WORDS: usize;

    /// Reads it from the start of `words`. Any words must give some value.
    fn load(words: &[u64]) -> Self;

    /// Writes it to the start of `words`.
    fn store(self, words: &mut [u64]);

    /// The name and the type of one of its words, for tools to show. By default, words go by their numbers.
    fn field(word: usize) -> MemoryField {
        MemoryField::new(word.to_string(), FieldKind::Unsigned)
    }
}

impl Memory for () {
    const WORDS: usize = 0;

    #[inline(always)]
    fn load(_: &[u64]) -> Self {}

    #[inline(always)]
    fn store(self, _: &mut [u64]) {}
}

macro_rules! one_word {
    ($($ty:ty: $kind:ident, $load:expr, $store:expr;)*) => {$(
        impl Memory for $ty {
            const WORDS: usize = 1;

            #[inline(always)]
            fn load(words: &[u64]) -> Self {
                $load(words[0])
            }

            #[inline(always)]
            fn store(self, words: &mut [u64]) {
                words[0] = $store(self);
            }

            fn field(_: usize) -> MemoryField {
                MemoryField::new("", FieldKind::$kind)
            }
        }
    )*};
}

one_word! {
    bool: Flag, |word| word != 0, u64::from;
    u32: Unsigned, |word| word as u32, u64::from;
    u64: Unsigned, u64::from, u64::from;
    usize: Unsigned, |word| word as usize, |number| number as u64;
    i64: Signed, u64::cast_signed, i64::cast_unsigned;
    f64: Real, f64::from_bits, f64::to_bits;
    Cause: Cause, |word| Cause(word as u32), |cause: Cause| u64::from(cause.0);
}

impl<A: Memory, B: Memory> Memory for (A, B) {
    const WORDS: usize = A::WORDS + B::WORDS;

    #[inline(always)]
    fn load(words: &[u64]) -> Self {
        (A::load(words), B::load(&words[A::WORDS..]))
    }

    #[inline(always)]
    fn store(self, words: &mut [u64]) {
        self.0.store(words);
        self.1.store(&mut words[A::WORDS..]);
    }

    fn field(word: usize) -> MemoryField {
        if word < A::WORDS { A::field(word).within("0") } else { B::field(word - A::WORDS).within("1") }
    }
}

/// The node that a FAILURE started at.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cause(pub(crate) u32);

impl Cause {
    const HAS_REASON: u32 = 1 << 31;

    #[inline(always)]
    pub(crate) fn new(node: NodeId, has_reason: bool) -> Self {
        Self(node.0 | if has_reason { Self::HAS_REASON } else { 0 })
    }

    pub(crate) fn node(self) -> NodeId {
        NodeId(self.0 & !Self::HAS_REASON)
    }

    pub(crate) fn has_reason(self) -> bool {
        self.0 & Self::HAS_REASON != 0
    }
}
