//! What an entry can hold, and the conversions between that and Rust types.

mod convert;
mod list;
mod member;
mod vocabulary;

use core::any::Any;
use core::fmt;

pub use convert::Data;
pub(crate) use convert::{Class, DataType};
pub use member::Member;
pub(crate) use vocabulary::Vocabulary;

use crate::prelude::*;
use crate::suggest::quote;

/// The content of a blackboard entry.
#[derive(Clone)]
pub enum Value {
    /// `true` or `false`, which count as 1 and 0.
    Bool(bool),
    /// A whole number.
    Int(i64),
    /// A real number.
    Real(f64),
    /// Text. A typed port parses it.
    Text(Arc<String>),
    /// Text that a `SubTree` call gave. A script sees the number or boolean that it spells.
    Literal(Arc<Literal>),
    /// A list, or a value of the user's own type.
    Object(Object),
}

/// The text of a [`Value::Literal`].
pub struct Literal {
    text: Arc<String>,
    spelled: Value,
}

/// A value of any Rust type.
#[derive(Clone)]
pub struct Object(Arc<Box<dyn AnyData>>);

trait AnyData: Any + fmt::Debug + Send + Sync {
    fn type_name(&self) -> &'static str;
    fn duplicate(&self) -> Box<dyn AnyData>;
    /// Copies into `target` if that has the same type.
    fn copy_into(&self, target: &mut dyn Any) -> bool;
}

impl<T: Data> AnyData for T {
    fn type_name(&self) -> &'static str {
        core::any::type_name::<T>()
    }

    fn duplicate(&self) -> Box<dyn AnyData> {
        Box::new(self.clone())
    }

    fn copy_into(&self, target: &mut dyn Any) -> bool {
        target.downcast_mut::<T>().map(|target| target.clone_from(self)).is_some()
    }
}

impl Object {
    fn new<T: Data>(data: T) -> Self {
        Self(Arc::new(Box::new(data)))
    }

    /// The value, if it is a `T`.
    #[inline]
    pub fn downcast_ref<T: Data>(&self) -> Option<&T> {
        self.as_any().downcast_ref()
    }

    #[inline]
    pub(crate) fn as_any(&self) -> &dyn Any {
        &**self.0
    }

    /// Copies the value first if another entry or instance shares it.
    #[inline]
    pub(crate) fn as_any_mut(&mut self) -> &mut dyn Any {
        if Arc::strong_count(&self.0) > 1 {
            self.0 = Arc::new((**self.0).duplicate());
        }
        &mut **Arc::get_mut(&mut self.0).expect("no other owner is left, and there are no weak ones")
    }

    /// The name of the value's Rust type, without module paths.
    pub fn type_name(&self) -> String {
        convert::short_name((**self.0).type_name())
    }
}

impl Value {
    /// Wraps a Rust value. Numbers, booleans and text become those variants, and the rest an [`Object`].
    #[inline]
    pub fn new<T: Data>(data: T) -> Self {
        convert::into_value(data)
    }

    /// The number or boolean that `text` spells, or else the text.
    ///
    /// ```
    /// # use tickwood::Value;
    /// assert_eq!(Value::guess("0x1F"), Value::Int(31));
    /// assert_eq!(Value::guess("5s"), Value::new("5s"));
    /// ```
    pub fn guess(text: &str) -> Self {
        Self::spelled(text).unwrap_or_else(|| Self::Text(Arc::new(text.to_owned())))
    }

    /// A value as a person types it: like [`Self::guess`], but quotes keep text from being read as a number.
    pub fn typed(text: &str) -> Self {
        let unquoted = ['\'', '"'].into_iter().find_map(|mark| text.strip_prefix(mark)?.strip_suffix(mark));
        unquoted.map_or_else(|| Self::guess(text), |text| Self::new(text.to_owned()))
    }

    /// A [`Value::Literal`].
    pub fn literal(text: &str) -> Self {
        let text = Arc::new(text.to_owned());
        let spelled = Self::spelled(&text).unwrap_or_else(|| Self::Text(text.clone()));
        Self::Literal(Arc::new(Literal { text, spelled }))
    }

    pub(crate) fn spelled(text: &str) -> Option<Self> {
        let text = text.trim();
        let digits = text.strip_prefix(['-', '+']).unwrap_or(text);
        if !digits.starts_with(|c: char| c.is_ascii_digit() || c == '.') {
            let spells = |word: &str| text.eq_ignore_ascii_case(word);
            return (spells("true") || spells("false")).then(|| Self::Bool(spells("true")));
        }
        if let Some(hex) = digits.strip_prefix("0x").or_else(|| digits.strip_prefix("0X")) {
            let size = i128::from(u64::from_str_radix(hex, 16).ok().filter(|_| !hex.starts_with('+'))?);
            return i64::try_from(if text.starts_with('-') { -size } else { size }).ok().map(Self::Int);
        }
        if digits.bytes().all(|byte| byte.is_ascii_digit()) {
            return text.parse().ok().map(Self::Int);
        }
        text.parse().ok().filter(|real: &f64| real.is_finite()).map(Self::Real)
    }

    /// The value as a script sees it, which is never a `Literal`.
    #[inline]
    pub fn plain(&self) -> &Self {
        match self {
            Self::Literal(literal) => &literal.spelled,
            other => other,
        }
    }

    /// The text of a `Text` or a `Literal`.
    #[inline]
    pub fn as_text(&self) -> Option<&String> {
        match self {
            Self::Text(text) => Some(text),
            Self::Literal(literal) => Some(&literal.text),
            _ => None,
        }
    }

    pub(crate) fn as_shared_text(&self) -> Option<&Arc<String>> {
        if let Self::Text(text) = self { Some(text) } else { self.as_literal() }
    }

    pub(crate) fn as_literal(&self) -> Option<&Arc<String>> {
        if let Self::Literal(literal) = self { Some(&literal.text) } else { None }
    }

    /// A number or boolean as a real.
    #[inline]
    pub fn as_real(&self) -> Option<f64> {
        match *self {
            Self::Real(real) => Some(real),
            Self::Int(int) => Some(int as f64),
            Self::Bool(flag) => Some(f64::from(flag)),
            _ => None,
        }
    }

    /// A number or boolean as a whole number, if it is exactly one.
    #[inline]
    pub fn as_whole(&self) -> Option<i64> {
        const LIMIT: f64 = i64::MAX as f64;
        match *self {
            Self::Int(int) => Some(int),
            Self::Bool(flag) => Some(i64::from(flag)),
            Self::Real(real) if real < LIMIT && real as i64 as f64 == real => Some(real as i64),
            _ => None,
        }
    }

    /// Overwrites `target` with a copy. Text that is there already is left alone, since copying it changes a count
    /// that all instances share.
    #[inline(always)]
    pub(crate) fn copy_into(&self, target: &mut Option<Self>) {
        match (self, target) {
            (Self::Int(new), Some(Self::Int(held))) => *held = *new,
            (Self::Text(new), Some(Self::Text(held))) => {
                if !Arc::ptr_eq(new, held) {
                    *held = new.clone();
                }
            }
            (_, target) => self.clone().move_into(target),
        }
    }

    /// Overwrites `target`. An object is copied, not shared, so that later writes to either need no new storage.
    pub(crate) fn move_into(self, target: &mut Option<Self>) {
        let Self::Object(Object(from)) = self else { return *target = Some(self) };
        if let Some(Self::Object(to)) = target
            && (**from).copy_into(to.as_any_mut())
        {
            return;
        }
        *target = Some(Self::Object(Object(Arc::new((**from).duplicate()))));
    }

    /// The value as text, cut off after 1,000 bytes. It takes no longer for a huge value.
    pub fn abridged(&self) -> String {
        struct Abridged(String);

        impl fmt::Write for Abridged {
            fn write_str(&mut self, text: &str) -> fmt::Result {
                let fits = &text[..text.floor_char_boundary(1000 - self.0.len())];
                self.0.push_str(fits);
                if fits.len() == text.len() { Ok(()) } else { Err(fmt::Error) }
            }
        }

        let mut text = Abridged(String::new());
        match fmt::write(&mut text, format_args!("{self}")) {
            Ok(()) => text.0,
            Err(_) => text.0 + "...",
        }
    }

    /// The value as messages name it, such as "the text `north`".
    pub(crate) fn describe(&self) -> String {
        match self.plain() {
            Self::Bool(flag) => format!("`{flag}`"),
            Self::Text(text) => format!("the text {}", quote(text)),
            Self::Object(object) => format!("a `{}`", object.type_name()),
            number => format!("the number {}", quote(&number.to_string())),
        }
    }
}

/// Words in trees are short, and for those a loop is several times faster than a call of `memcmp`.
#[inline(always)]
pub(crate) fn same_text(a: &str, b: &str) -> bool {
    a.len() == b.len() && if a.len() > 16 { a == b } else { a.bytes().zip(b.bytes()).all(|(a, b)| a == b) }
}

/// Numbers are equal when they are the same variant with the same bits, so a NaN equals itself.
/// Objects are equal when they are lists of equal items, or one and the same object.
impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Int(a), Self::Int(b)) => a == b,
            (Self::Real(a), Self::Real(b)) => a.to_bits() == b.to_bits(),
            (Self::Text(a), Self::Text(b)) => a == b,
            (Self::Literal(a), Self::Literal(b)) => a.text == b.text,
            (Self::Object(a), Self::Object(b)) => {
                Arc::ptr_eq(&a.0, &b.0) || self.items().zip(other.items()).is_some_and(|(a, b)| a.eq(b))
            }
            _ => false,
        }
    }
}

impl core::hash::Hash for Value {
    fn hash<H: core::hash::Hasher>(&self, hasher: &mut H) {
        core::mem::discriminant(self).hash(hasher);
        match self {
            Self::Bool(flag) => flag.hash(hasher),
            Self::Int(int) => int.hash(hasher),
            Self::Real(real) => real.to_bits().hash(hasher),
            Self::Text(_) | Self::Literal(_) => self.as_text().hash(hasher),
            list if let Some(items) = list.items() => items.collect::<Vec<_>>().hash(hasher),
            Self::Object(object) => Arc::as_ptr(&object.0).hash(hasher),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => f.write_str(text),
            Self::Literal(literal) => f.write_str(&literal.text),
            Self::Real(real) => write!(f, "{real}"),
            other => write!(f, "{other:?}"),
        }
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(flag) => flag.fmt(f),
            Self::Int(int) => int.fmt(f),
            Self::Real(real) => real.fmt(f),
            Self::Text(text) => text.fmt(f),
            Self::Literal(literal) => literal.text.fmt(f),
            Self::Object(object) => object.0.fmt(f),
        }
    }
}
