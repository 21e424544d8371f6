//! The ports that a node holds. Each knows its literal or its entry, so using one looks nothing up.

use alloc::borrow::Cow;
use core::marker::PhantomData;

use super::{Binder, Direction, Port, PortInfo, Source};
use crate::outline::{EntryId, PortRef};
use crate::prelude::*;
use crate::suggest::quote;
use crate::{Call, Data, ErrorKind, Fault, Outcome, Value};

/// A port that a node reads. The XML gives it a literal or a `{key}`.
pub struct Input<T>(Origin<T>);

enum Origin<T> {
    Literal(T),
    /// With the literal that a subtree call put in the entry, and what that parses to.
    Entry(EntryId, Option<Box<(Value, T)>>),
}

impl<T: Data> Input<T> {
    /// The value. It is an error if the entry is unset, or holds something that is not a `T`.
    #[inline(always)]
    pub fn get(&self, call: &Call<'_>) -> Outcome<T> {
        self.borrow(call).map(Cow::into_owned)
    }

    /// The value, without copying it.
    #[inline(always)]
    pub fn borrow<'a>(&'a self, call: &'a Call<'_>) -> Outcome<Cow<'a, T>> {
        match &self.0 {
            Origin::Literal(data) => Ok(Cow::Borrowed(data)),
            Origin::Entry(entry, given) => match call.entry(*entry).and_then(Value::view) {
                Some(data) => Ok(data),
                None => convert(call, *entry, given.as_deref()),
            },
        }
    }

    /// The value, or `None` if the entry is unset.
    #[inline]
    pub fn try_get(&self, call: &Call<'_>) -> Outcome<Option<T>> {
        if self.is_set(call) { self.get(call).map(Some) } else { Ok(None) }
    }

    /// The value that the XML gives, unless it names an entry.
    pub fn literal(&self) -> Option<&T> {
        match &self.0 {
            Origin::Literal(data) => Some(data),
            Origin::Entry(..) => None,
        }
    }

    /// The value, if it is there and needs no conversion.
    #[inline]
    pub(crate) fn peek<'a>(&'a self, call: &'a Call<'_>) -> Option<&'a T> {
        match &self.0 {
            Origin::Literal(data) => Some(data),
            Origin::Entry(entry, _) => match call.entry(*entry)?.view()? {
                Cow::Borrowed(data) => Some(data),
                Cow::Owned(_) => None,
            },
        }
    }

    #[inline]
    pub(crate) fn is_set(&self, call: &Call<'_>) -> bool {
        self.entry().is_none_or(|entry| call.entry(entry).is_some())
    }

    #[inline]
    pub(crate) fn entry(&self) -> Option<EntryId> {
        match self.0 {
            Origin::Literal(_) => None,
            Origin::Entry(entry, _) => Some(entry),
        }
    }

    fn from_entry(binder: &mut Binder<'_, '_>, index: usize, entry: EntryId) -> Self {
        Self(Origin::Entry(entry, binder.parse_initial(index, entry).map(Box::new)))
    }
}

#[inline(never)]
fn convert<'a, T: Data>(
    call: &'a Call<'_>,
    entry: EntryId,
    given: Option<&'a (Value, T)>,
) -> Outcome<Cow<'a, T>> {
    let named = || {
        let is_read_here =
            |port: &PortRef<'_>| port.entry.id() == entry && port.direction != Some(Direction::Out);
        let port =
            call.node().ports().find(is_read_here).map(|port| format!("for the port {}, ", quote(port.name)));
        format!("{}the entry {}", port.unwrap_or_default(), quote(call.outline.entry(entry).key()))
    };
    match (call.entry(entry), given) {
        (Some(Value::Literal(held)), Some((Value::Literal(given), data))) if Arc::ptr_eq(held, given) => {
            Ok(Cow::Borrowed(data))
        }
        (Some(value), _) => call.outline.vocabulary.read(value).map_err(|expected| {
            Fault::new(ErrorKind::BadValue, format!("{} holds {}: {expected}", named(), value.describe()))
        }),
        (None, _) => Err(Fault::new(ErrorKind::UnsetEntry, format!("{} has no value", named()))),
    }
}

impl<T: Data> Port for Input<T> {
    fn declare(name: &'static str) -> PortInfo {
        PortInfo::new::<T>(name, Direction::In)
    }

    fn bind(binder: &mut Binder<'_, '_>, index: usize) -> Option<Self> {
        match binder.source(index)? {
            Source::Literal(text) => binder.parse(index, text).map(|data| Self(Origin::Literal(data))),
            Source::Entry(entry) => Some(Self::from_entry(binder, index, entry)),
        }
    }
}

/// A port that a node writes. The XML gives it a `{key}`, or leaves it out if nothing needs the value.
pub struct Output<T>(pub(crate) Option<EntryId>, PhantomData<fn(T)>);

impl<T: Data> Output<T> {
    pub(crate) fn new(entry: Option<EntryId>) -> Self {
        Self(entry, PhantomData)
    }

    /// Writes the value.
    #[inline(always)]
    pub fn set(self, call: &mut Call<'_>, data: T) {
        if let Some(entry) = self.0 {
            Value::store(call.write(entry), data);
        }
    }

    /// A [`Reply`](crate::Reply) that writes the value and succeeds. This is how an async action, which
    /// has no [`Call`], gives its outputs.
    pub fn with(self, data: T) -> Written<T> {
        Written(self, data)
    }
}

impl<T> Clone for Output<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Output<T> {}

impl<T: Data> Port for Output<T> {
    fn declare(name: &'static str) -> PortInfo {
        PortInfo::new::<T>(name, Direction::Out)
    }

    fn bind(binder: &mut Binder<'_, '_>, index: usize) -> Option<Self> {
        Some(Self::new(if binder.is_absent(index) { None } else { Some(binder.entry(index)?) }))
    }
}

/// A value on its way to an [`Output`]; see [`Output::with`].
#[must_use = "the value is written only if the leaf returns this"]
pub struct Written<T>(pub(crate) Output<T>, pub(crate) T);

/// A port that a node reads and writes. The XML must give it a `{key}`.
///
/// It reads like an [`Input`].
pub struct InOut<T>(Input<T>);

impl<T: Data> InOut<T> {
    pub(crate) fn private(entry: EntryId) -> Self {
        Self(Input(Origin::Entry(entry, None)))
    }

    /// Writes the value.
    #[inline]
    pub fn set(&self, call: &mut Call<'_>, data: T) {
        self.output().set(call, data);
    }

    /// The writing half, for an async action.
    #[inline]
    pub fn output(&self) -> Output<T> {
        Output::new(self.0.entry())
    }

    /// Changes the value in place, which saves copying a large one.
    pub fn update<R>(&self, call: &mut Call<'_>, change: impl FnOnce(&mut T) -> R) -> Outcome<R> {
        if let Some(entry) = self.0.entry()
            && let Some(Value::Object(object)) = call.entry_slot(entry)
            && let Some(data) = object.as_any_mut().downcast_mut()
        {
            let result = change(data);
            call.note_write(entry);
            return Ok(result);
        }
        let mut data = self.get(call)?;
        let result = change(&mut data);
        self.set(call, data);
        Ok(result)
    }
}

impl<T> core::ops::Deref for InOut<T> {
    type Target = Input<T>;

    fn deref(&self) -> &Input<T> {
        &self.0
    }
}

impl<T: Data> Port for InOut<T> {
    fn declare(name: &'static str) -> PortInfo {
        PortInfo::new::<T>(name, Direction::InOut)
    }

    fn bind(binder: &mut Binder<'_, '_>, index: usize) -> Option<Self> {
        let entry = binder.entry(index)?;
        Some(Self(Input::from_entry(binder, index, entry)))
    }
}

/// A port whose value is known when the tree loads, such as the name of a server.
///
/// The XML gives it a literal, directly or through the ports of subtree calls.
pub struct Setting<T>(pub T);

impl<T> core::ops::Deref for Setting<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: Data> Port for Setting<T> {
    fn declare(name: &'static str) -> PortInfo {
        PortInfo::new::<T>(name, Direction::In)
    }

    fn bind(binder: &mut Binder<'_, '_>, index: usize) -> Option<Self> {
        let text = binder.fixed_text(index)?;
        binder.parse(index, &text).map(Self)
    }
}
