//! Conversions between [`Value`] and any Rust type.
//!
//! Types are told apart by `TypeId`, which the compiler folds away. A trait would shut out the types
//! that users don't own, and in robotics those are most of them.

use alloc::borrow::Cow;
use core::any::{Any, TypeId};
use core::fmt::Debug;

use super::{Object, Value};
use crate::prelude::*;

/// Any type that can pass through a port. There is nothing to implement.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot pass through a port",
    note = "a port's type must be `Clone + Debug + Send + Sync`, and borrow nothing"
)]
pub trait Data: Any + Clone + Debug + Send + Sync {}

impl<T: Any + Clone + Debug + Send + Sync> Data for T {}

macro_rules! for_whole_types {
    ($each:ident) => {
        $each!(i64, i32, i16, i8, isize, u64, u32, u16, u8, usize)
    };
}

#[inline(always)]
fn is<A: Any, B: Any>() -> bool {
    TypeId::of::<A>() == TypeId::of::<B>()
}

/// Gives `value` back as a `B` if `A` is `B`.
#[inline(always)]
pub(super) fn cast<A: Any, B: Any>(value: A) -> Result<B, A> {
    let mut held = Some(value);
    match (&mut held as &mut dyn Any).downcast_mut::<Option<B>>().and_then(Option::take) {
        Some(same) => Ok(same),
        None => Err(held.expect("only a successful cast takes the value")),
    }
}

#[inline(always)]
pub(super) fn into_value<T: Data>(data: T) -> Value {
    let any: &dyn Any = &data;
    macro_rules! whole {
        ($($whole:ty),*) => {$(
            // The few that do not fit stay exact as objects.
            if let Some(Ok(int)) = any.downcast_ref::<$whole>().map(|&whole| i64::try_from(whole)) {
                return Value::Int(int);
            }
        )*};
    }
    for_whole_types!(whole);
    if let Some(&real) = any.downcast_ref::<f64>() {
        return Value::Real(real);
    }
    if let Some(&real) = any.downcast_ref::<f32>() {
        return Value::Real(real.into());
    }
    if let Some(&flag) = any.downcast_ref::<bool>() {
        return Value::Bool(flag);
    }
    if let Some(&text) = any.downcast_ref::<&'static str>() {
        return Value::Text(Arc::new(text.to_owned()));
    }
    match cast::<T, String>(data) {
        Ok(text) => Value::Text(Arc::new(text)),
        Err(data) => cast(data).unwrap_or_else(|data| Value::Object(Object::new(data))),
    }
}

impl Value {
    /// The value as a `T`, if that takes no parsing. Text and objects are borrowed.
    #[inline(always)]
    pub fn view<T: Data>(&self) -> Option<Cow<'_, T>> {
        fn owned<'a, A: Any, T: Data>(value: Option<A>) -> Option<Cow<'a, T>> {
            cast(value?).ok().map(Cow::Owned)
        }
        macro_rules! whole {
            ($($whole:ty),*) => {$(
                if is::<T, $whole>() && let Some(int) = self.as_whole() {
                    return owned(<$whole>::try_from(int).ok());
                }
            )*};
        }
        for_whole_types!(whole);
        if is::<T, f64>() {
            return owned(self.as_real());
        }
        if is::<T, f32>() {
            return owned(self.as_real().map(|real| real as f32));
        }
        if is::<T, bool>() {
            return owned(self.as_whole().filter(|int| matches!(int, 0 | 1)).map(|int| int == 1));
        }
        let any: &dyn Any = match self {
            _ if is::<T, Self>() => self,
            _ if is::<T, String>() => self.as_text()?,
            Self::Object(object) => object.as_any(),
            _ => return None,
        };
        any.downcast_ref().map(Cow::Borrowed)
    }

    /// Puts `data` in `target`, reusing the storage of a text or object that nothing else shares.
    #[inline(always)]
    pub(crate) fn store<T: Data>(target: &mut Option<Self>, data: T) {
        let place: Option<&mut dyn Any> = match target {
            Some(Self::Text(text)) if is::<T, String>() => Arc::get_mut(text).map(|text| text as _),
            Some(Self::Object(object)) if Class::of::<T>() == Class::Object => {
                Arc::get_mut(&mut object.0).map(|object| &mut **object as _)
            }
            _ => None,
        };
        match place.and_then(<dyn Any>::downcast_mut) {
            Some(place) => *place = data,
            None => *target = Some(Self::new(data)),
        }
    }
}

/// Which variant of [`Value`] a Rust type is stored as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Any,
    Bool,
    Whole,
    Real,
    Text,
    Object,
}

impl Class {
    #[inline(always)]
    fn of<T: Any>() -> Self {
        macro_rules! any_of {
            ($($whole:ty),*) => { $(is::<T, $whole>())||* };
        }
        match () {
            () if is::<T, Value>() => Self::Any,
            () if is::<T, bool>() => Self::Bool,
            () if for_whole_types!(any_of) => Self::Whole,
            () if any_of!(f64, f32) => Self::Real,
            () if any_of!(String, &'static str) => Self::Text,
            () => Self::Object,
        }
    }
}

/// A Rust type, as the loader knows it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct DataType {
    pub(crate) id: TypeId,
    pub(crate) class: Class,
    pub(crate) holds: fn(&Value) -> bool,
    full_name: &'static str,
}

impl DataType {
    pub(crate) fn of<T: Data>() -> Self {
        let holds = |value: &Value| value.view::<T>().is_some();
        Self { id: TypeId::of::<T>(), class: Class::of::<T>(), holds, full_name: core::any::type_name::<T>() }
    }

    pub(crate) fn name(&self) -> String {
        short_name(self.full_name)
    }

    /// Whether a port of this type can read what a port of type `writer` writes.
    pub(crate) fn reads(&self, writer: &Self) -> bool {
        match (writer.class, self.class) {
            (Class::Any | Class::Text, _) | (_, Class::Any) | (Class::Whole, Class::Real) => true,
            (Class::Object, Class::Object) => writer.id == self.id,
            (written, read) => written == read,
        }
    }
}

/// `alloc::vec::Vec<geometry::Pose>` becomes `Vec<Pose>`.
pub(super) fn short_name(full_name: &str) -> String {
    let parts = full_name.split_inclusive(['<', ',', '(', '[', '&', ' ']);
    parts.map(|part| part.rsplit("::").next().unwrap_or(part)).collect()
}
