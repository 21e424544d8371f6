//! Entry values as JSON and TOML.

use std::fmt;

use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{self, MapAccess, SeqAccess};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use tickwood::outline::Outline;
use tickwood::snapshot::format::Stored;
use tickwood::{Registry, Value};

/// A value that serde can write and read. NaN and the infinities are written as `"NaN"`, `"inf"` and `"-inf"`,
/// and a value of the user's own type as its `Debug` text.
#[derive(Clone, Debug, PartialEq)]
pub struct Json(pub Value);

impl Serialize for Json {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.0 {
            Value::Bool(flag) => flag.serialize(serializer),
            Value::Int(int) => int.serialize(serializer),
            Value::Real(real) if real.is_finite() => real.serialize(serializer),
            list if let Some(items) = list.items() => serializer.collect_seq(items.map(Json)),
            Value::Object(object) if let Some(table) = object.downcast_ref::<Table>() => {
                table.0.serialize(serializer)
            }
            other => serializer.collect_str(other),
        }
    }
}

/// A nested table in a scenario. Only scripted leaves can be given one, so it is just carried along.
#[derive(Clone, Serialize, Deserialize)]
struct Table(serde_json::Value);

/// Lets snapshots and recordings store and load the tables of scenarios.
pub fn make_tables_storable<C: 'static>(nodes: &mut Registry<C>) {
    nodes.storable::<Table>("table");
}

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.0, f)
    }
}

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ValueVisitor).map(Self)
    }
}

struct ValueVisitor;

impl<'de> de::Visitor<'de> for ValueVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a number, a boolean, text, a list or a table")
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Value, E> {
        Ok(Value::Bool(flag))
    }

    fn visit_i64<E>(self, int: i64) -> Result<Value, E> {
        Ok(Value::Int(int))
    }

    fn visit_u64<E: de::Error>(self, int: u64) -> Result<Value, E> {
        i64::try_from(int).map(Value::Int).map_err(|_| E::custom(format!("{int} overflows 64 bits")))
    }

    fn visit_f64<E>(self, real: f64) -> Result<Value, E> {
        Ok(Value::Real(real))
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(Value::new(text.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Value, A::Error> {
        let items = Vec::<Json>::deserialize(SeqAccessDeserializer::new(items))?;
        Ok(Value::new(items.into_iter().map(|item| item.0).collect::<Vec<_>>()))
    }

    fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Value, A::Error> {
        serde_json::Value::deserialize(MapAccessDeserializer::new(table))
            .map(|table| Value::new(Table(table)))
    }
}

/// A value as JSON, with the fields of a [storable](Registry::storable) type, and else its `Debug` text.
pub fn readable(value: &Value, outline: &Outline) -> serde_json::Value {
    outline.store(value).map_or_else(|_| value.abridged().into(), |stored| of_stored(&stored, outline))
}

/// MessagePack names its fields, so a value of the user's type can be shown without that type.
pub(crate) fn of_stored(stored: &Stored, outline: &Outline) -> serde_json::Value {
    match stored {
        Stored::List(items) | Stored::Queue(items) => {
            items.iter().map(|item| of_stored(item, outline)).collect()
        }
        Stored::Typed(name, bytes) => {
            let mut reader = rmp_serde::Deserializer::from_read_ref(bytes);
            reader.set_max_depth(100);
            let read = serde::Deserialize::deserialize(&mut reader);
            read.unwrap_or_else(|_| format!("a {name} of {} bytes", bytes.len()).into())
        }
        plain => serde_json::json!(outline.load(plain).ok().map(Json)),
    }
}
