//! Storing values of the user's types, and the state of running actions.

use std::any::{Any, TypeId};
use std::collections::VecDeque;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::format::Stored;
use crate::leaves::resumable;
use crate::outline::{NodeKind, Outline};
use crate::prelude::*;
use crate::suggest::quote;
use crate::{Action, Data, Member, Object, Outcome, Ports, Registered, Registry, Value};

/// Field names are kept, so that a struct can gain a field with a default.
pub(super) fn encode<T: Serialize>(data: &T) -> Result<Vec<u8>, String> {
    rmp_serde::to_vec_named(data).map_err(|error| error.to_string())
}

pub(super) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, String> {
    let mut reader = rmp_serde::Deserializer::from_read_ref(bytes);
    reader.set_max_depth(DEEPEST * 3);
    T::deserialize(&mut reader).map_err(|error| error.to_string().chars().take(300).collect())
}

type Coded<T> = Result<T, String>;

const DEEPEST: usize = 32;

#[derive(Clone)]
struct Codec {
    name: String,
    encode: fn(&Object) -> Result<Vec<u8>, String>,
    decode: fn(&[u8]) -> Result<Value, String>,
}

#[derive(Clone)]
pub(crate) struct Codecs {
    by_type: HashMap<TypeId, Codec>,
    transient_keys: Vec<String>,
}

impl Default for Codecs {
    fn default() -> Self {
        let mut codecs = Self { by_type: HashMap::new(), transient_keys: Vec::new() };
        macro_rules! lists {
            ($($item:ty),*) => { $(codecs.add_lists::<$item>(stringify!($item));)* };
        }
        lists!(f64, f32, i64, i32, u64, u32, u8, usize, bool, String);
        codecs.add::<u64>("u64".into());
        codecs.add::<std::time::Duration>("Duration".into());
        codecs
    }
}

impl Codecs {
    fn add<T: Data + Serialize + DeserializeOwned>(&mut self, name: String) {
        let encode = |object: &Object| object.downcast_ref::<T>().map_or(Err(String::new()), encode);
        self.by_type.insert(
            TypeId::of::<T>(),
            Codec { name, encode, decode: |bytes| decode::<T>(bytes).map(Value::new) },
        );
    }

    fn add_lists<T: Data + Serialize + DeserializeOwned>(&mut self, name: &str) {
        self.add::<Vec<T>>(format!("Vec<{name}>"));
        self.add::<VecDeque<T>>(format!("VecDeque<{name}>"));
    }

    pub(super) fn is_transient(&self, key: &str) -> bool {
        self.transient_keys.iter().any(|transient| transient == key)
    }

    pub(super) fn store(&self, value: &Value, depth: usize) -> Result<Stored, String> {
        let items = || {
            value
                .items()
                .into_iter()
                .flatten()
                .map(|item| self.store(&item, depth + 1))
                .collect::<Result<_, _>>()
        };
        Ok(match value {
            _ if depth > DEEPEST => return Err(format!("lists can be at most {DEEPEST} levels deep")),
            Value::Bool(flag) => Stored::Bool(*flag),
            Value::Int(int) => Stored::Int(*int),
            Value::Real(real) => Stored::Real(real.to_bits()),
            Value::Text(text) => Stored::Text(text.to_string()),
            Value::Literal(_) => Stored::Literal(value.to_string()),
            Value::Object(object) if object.as_any().is::<Vec<Value>>() => Stored::List(items()?),
            Value::Object(object) if object.as_any().is::<VecDeque<Value>>() => Stored::Queue(items()?),
            Value::Object(object) if let Some(answer) = object.downcast_ref::<crate::Answer>() => {
                Stored::Text(answer.to_string())
            }
            Value::Object(object) => {
                let missing =
                    || format!("`{}` is not registered with `Registry::storable`", object.type_name());
                let codec = self.by_type.get(&object.as_any().type_id()).ok_or_else(missing)?;
                Stored::Typed(codec.name.clone(), (codec.encode)(object)?)
            }
        })
    }

    pub(super) fn load(&self, stored: &Stored) -> Result<Value, String> {
        let items =
            |items: &[Stored]| items.iter().map(|item| self.load(item)).collect::<Result<Vec<_>, _>>();
        Ok(match stored {
            Stored::Bool(flag) => Value::Bool(*flag),
            Stored::Int(int) => Value::Int(*int),
            Stored::Real(bits) => Value::Real(f64::from_bits(*bits)),
            Stored::Text(text) => Value::new(text.clone()),
            Stored::Literal(text) => Value::literal(text),
            Stored::List(list) => Value::new(items(list)?),
            Stored::Queue(queue) => Value::new(VecDeque::from(items(queue)?)),
            Stored::Described(text, stored) => {
                let loaded = stored.as_ref().and_then(|stored| self.load(stored).ok());
                loaded.unwrap_or_else(|| Value::new(Described(text.clone())))
            }
            Stored::Member(name, aliases, value, stored) => {
                let load = |stored: &Option<Box<Stored>>| self.load(stored.as_ref()?).ok();
                load(stored).unwrap_or_else(|| {
                    Value::new(Member::new(name, load(value)).with_aliases(aliases.clone()))
                })
            }
            Stored::Typed(name, bytes) => {
                let missing =
                    || format!("no type is registered with `Registry::storable` as {}", quote(name));
                (self.by_type.values().find(|codec| codec.name == *name).ok_or_else(missing)?.decode)(bytes)?
            }
        })
    }
}

impl Outline {
    /// A value as a snapshot of this tree would store it.
    pub fn store(&self, value: &Value) -> Result<Stored, String> {
        self.vocabulary.codecs.store(value, 0)
    }

    /// The same, but a value of a type that is not storable, or that the reader lacks, is [described](Stored::Described).
    pub fn sketch(&self, value: &Value) -> Stored {
        match self.store(value) {
            stored if let Some(Member { name, aliases, value }) = self.vocabulary.member(value) => {
                let value = value.map(|value| Box::new(self.sketch(&value)));
                Stored::Member(
                    name.to_string(),
                    aliases.as_deref().unwrap_or_default().to_vec(),
                    value,
                    stored.ok().map(Box::new),
                )
            }
            Ok(typed @ Stored::Typed(..)) => Stored::Described(value.abridged(), Some(Box::new(typed))),
            Ok(stored) => stored,
            Err(_) => Stored::Described(value.abridged(), None),
        }
    }

    /// The value that [`Self::store`] stored.
    pub fn load(&self, stored: &Stored) -> Result<Value, String> {
        self.vocabulary.codecs.load(stored)
    }
}

impl crate::outline::EntryRef<'_> {
    /// Whether snapshots [leave it out](Registry::transient).
    pub fn is_transient(self) -> bool {
        self.outline.vocabulary.codecs.is_transient(self.key())
    }
}

impl Stored {
    /// The value in MessagePack, as a snapshot has it.
    pub fn to_bytes(&self) -> Vec<u8> {
        encode(self).expect("its types are all plain data")
    }

    /// Reads what [`Self::to_bytes`] wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, String> {
        decode(bytes)
    }
}

/// Stands in for a value of a type that this program lacks.
#[derive(Clone)]
struct Described(String);

impl std::fmt::Debug for Described {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

/// Stores the [`Action::Run`] of one type of action.
#[derive(Clone, Copy)]
pub(crate) struct RunCodec {
    pub(crate) encode: fn(Option<&dyn Any>) -> Coded<Vec<u8>>,
    pub(crate) decode: fn(&[u8]) -> Coded<Box<dyn Any + Send>>,
}

impl<C: 'static> Registry<C> {
    /// Lets snapshots and recordings store a type, and lists of it. `name` stands for it in files, so keep
    /// it when the type is renamed.
    pub fn storable<T: Data + Serialize + DeserializeOwned>(&mut self, name: &str) -> &mut Self {
        let codecs = &mut Arc::make_mut(&mut self.vocabulary).codecs;
        codecs.add::<T>(name.to_owned());
        codecs.add_lists::<T>(name);
        self
    }

    /// Leaves the entries with this key, in any subtree, out of snapshots. They are unset after a restore.
    pub fn transient(&mut self, key: &str) -> &mut Self {
        Arc::make_mut(&mut self.vocabulary).codecs.transient_keys.push(key.to_owned());
        self
    }

    /// Like [`Self::stateful`], for an action that can go on from its stored [`Action::Run`] after a restore.
    /// It then gets `resume`, and no second `issue`.
    pub fn resumable<P: Ports, A: Action<C, Run: Serialize + DeserializeOwned>>(
        &mut self,
        name: &str,
        setup: impl Fn(P) -> Outcome<A> + Send + Sync + 'static,
    ) -> Registered<'_> {
        let codec = RunCodec {
            encode: |run| {
                run.and_then(<dyn Any>::downcast_ref::<A::Run>)
                    .map_or_else(|| encode(&A::Run::default()), encode)
            },
            decode: |bytes| decode::<A::Run>(bytes).map(|run| Box::new(run) as _),
        };
        self.define(name, NodeKind::Action, move |ports| Ok(resumable(setup(ports)?, codec)))
    }
}
