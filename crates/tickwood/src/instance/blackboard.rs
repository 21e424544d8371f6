//! The host's access to the entries of an instance.

use alloc::borrow::Cow;
use core::marker::PhantomData;

use super::Instance;
use crate::ErrorKind;
use crate::engine::Entry;
use crate::outline::{EntryId, EntryRef, Outline};
use crate::prelude::*;
use crate::suggest::{nearest, quote};
use crate::value::{Class, DataType};
use crate::{Data, EntryError, Value};

/// A typed handle on an entry of the main tree; see [`Tree::key`](crate::Tree::key).
pub struct Key<T> {
    entry: EntryId,
    /// Keeps the tree's address from being reused, so that a key of another tree is always noticed.
    outline: alloc::sync::Weak<Outline>,
    data: PhantomData<fn(T) -> T>,
}

impl<T: Data> Key<T> {
    pub(crate) fn new(outline: &Arc<Outline>, name: &str) -> Result<Self, EntryError> {
        let (entry, wanted) = (KeyFor::<T>::find(&name, outline)?, DataType::of::<T>());
        match outline.entry(entry).info().data_type.as_deref() {
            Some(declared) if !declared.reads(&wanted) && !wanted.reads(declared) => Err(EntryError::new(
                ErrorKind::BadValue,
                format!("the entry {} is a `{}`, not a `{}`", quote(name), declared.name(), wanted.name()),
            )),
            _ => Ok(Self { entry, outline: Arc::downgrade(outline), data: PhantomData }),
        }
    }
}

impl<T> Clone for Key<T> {
    fn clone(&self) -> Self {
        Self { outline: self.outline.clone(), ..*self }
    }
}

/// Names an entry of the main tree that holds a `T`: its key as text, or a [`Key`].
pub trait KeyFor<T> {
    #[doc(hidden)]
    fn find(&self, outline: &Arc<Outline>) -> Result<EntryId, EntryError>;
}

impl<T, S: AsRef<str> + ?Sized> KeyFor<T> for &S {
    fn find(&self, outline: &Arc<Outline>) -> Result<EntryId, EntryError> {
        let key = self.as_ref();
        outline.main_entry(key).map(|entry| entry.id()).ok_or_else(|| {
            let hint = nearest(key, outline.main_entries().map(|entry| entry.key()));
            let hint = hint.map(|meant| format!("; did you mean {}?", quote(meant))).unwrap_or_default();
            EntryError::new(
                ErrorKind::NoSuchEntry,
                format!("no node of the main tree names an entry {}{hint}", quote(key)),
            )
        })
    }
}

/// Any entry of this tree, a subtree's too.
impl<T> KeyFor<T> for EntryId {
    fn find(&self, _: &Arc<Outline>) -> Result<EntryId, EntryError> {
        Ok(*self)
    }
}

impl<T> KeyFor<T> for &Key<T> {
    #[inline]
    fn find(&self, outline: &Arc<Outline>) -> Result<EntryId, EntryError> {
        let is_own = self.outline.as_ptr() == Arc::as_ptr(outline);
        if is_own {
            Ok(self.entry)
        } else {
            Err(EntryError::new(ErrorKind::NoSuchEntry, "this key belongs to another tree".into()))
        }
    }
}

impl<C: 'static> Instance<C> {
    /// Reads an entry of the main tree. Text is parsed as a port would parse it.
    ///
    /// ```
    /// # use tickwood::Registry;
    /// let tree = Registry::new().parse(r#"<Script code="total := price * 2"/>"#)?;
    /// let mut instance = tree.instance();
    /// instance.set("price", 1.25)?;
    /// instance.tick(&mut (), Default::default())?;
    /// let total: f64 = instance.get("total")?;
    /// assert_eq!(total, 2.5);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[inline]
    pub fn get<T: Data>(&self, key: impl KeyFor<T>) -> Result<T, EntryError> {
        self.borrow(key).map(Cow::into_owned)
    }

    /// Reads an entry of the main tree without copying it.
    #[inline]
    pub fn borrow<T: Data>(&self, key: impl KeyFor<T>) -> Result<Cow<'_, T>, EntryError> {
        let outline = self.tree.outline();
        let entry = outline.entry(key.find(outline)?);
        let Some(value) = self.value(entry.id()) else {
            return Err(EntryError::new(
                ErrorKind::UnsetEntry,
                format!("the entry {} has no value", quote(entry.key())),
            ));
        };
        let explain = |expected| {
            EntryError::new(
                ErrorKind::BadValue,
                format!("the entry {} holds {}: {expected}", quote(entry.key()), value.describe()),
            )
        };
        outline.vocabulary.read(value).map_err(explain)
    }

    /// Writes an entry of the main tree. A value that the entry's ports could not read is refused.
    #[inline]
    pub fn set<T: Data>(&mut self, key: impl KeyFor<T>, data: T) -> Result<(), EntryError> {
        let outline = self.tree.outline();
        let entry = outline.entry(key.find(outline)?);
        let id = entry.id();
        match entry.info().data_type.as_deref().filter(|declared| declared.id != core::any::TypeId::of::<T>())
        {
            None => Value::store(self.written_by_host(id), data),
            Some(_) => *self.written_by_host(id) = Some(admit(entry, Value::new(data))?),
        }
        Ok(())
    }

    /// Writes or unsets any entry, without a check of its type. This is for tools that play a run again.
    pub fn set_value(&mut self, entry: EntryId, value: Option<Value>) {
        *self.written_by_host(entry) = value;
    }

    /// Empties an entry of the main tree.
    pub fn unset(&mut self, key: impl KeyFor<Value>) -> Result<(), EntryError> {
        *self.written_by_host(key.find(self.tree.outline())?) = None;
        Ok(())
    }

    /// What any entry holds, in the main tree or a subtree.
    #[inline]
    pub fn value(&self, entry: EntryId) -> Option<&Value> {
        self.state.entries[entry.index()].value.as_ref()
    }

    #[inline]
    pub(crate) fn written_by_host(&mut self, entry: EntryId) -> &mut Option<Value> {
        let Entry { value, writes, unreported } = &mut self.state.entries[entry.index()];
        (*writes, *unreported, self.state.has_unreported) = (*writes + 1, self.state.ticks + 1, true);
        value
    }
}

/// The value to store for the host, unless the entry's ports could not read it.
pub(crate) fn admit(entry: EntryRef<'_>, value: Value) -> Result<Value, EntryError> {
    let Some(declared) = entry.info().data_type.as_deref() else { return Ok(value) };
    let converted = entry.outline.vocabulary.convert(&value, declared).map_err(|expected| {
        EntryError::new(
            ErrorKind::BadValue,
            format!("the entry {} cannot take {}: {expected}", quote(entry.key()), value.describe()),
        )
    })?;
    // An object is parsed once, here, and not on each read.
    Ok(if declared.class == Class::Object { converted } else { value })
}
