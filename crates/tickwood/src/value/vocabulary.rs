//! What text can mean: the host's named constants, and the parser of each type.

use alloc::borrow::Cow;
use alloc::collections::VecDeque;
use core::any::TypeId;

use super::list::for_item_types;
use super::member::Recogniser;
use super::{Class, Data, DataType, Value};
use crate::Answer;
use crate::prelude::*;

/// Makes a value of one type from another value, or says what it expected.
type Converter = Arc<dyn Fn(&Vocabulary, &Value) -> Result<Value, String> + Send + Sync>;

#[derive(Clone)]
pub(crate) struct Vocabulary {
    pub(crate) constants: HashMap<String, Value>,
    converters: HashMap<TypeId, Converter>,
    pub(super) recognisers: HashMap<TypeId, Recogniser>,
    #[cfg(feature = "std")]
    pub(crate) codecs: crate::snapshot::Codecs,
}

impl Default for Vocabulary {
    fn default() -> Self {
        let mut vocabulary = Self {
            constants: HashMap::new(),
            converters: HashMap::new(),
            recognisers: HashMap::new(),
            #[cfg(feature = "std")]
            codecs: Default::default(),
        };
        macro_rules! lists {
            ($($item:ty),*) => {{ $(vocabulary.add_lists::<$item>();)* }};
        }
        for_item_types!(lists);
        vocabulary.add_parser(|text| text.parse::<Answer>().map_err(String::from));
        vocabulary
    }
}

impl Vocabulary {
    pub(crate) fn add_parser<T: Data>(
        &mut self,
        parse: impl Fn(&str) -> Result<T, String> + Send + Sync + 'static,
    ) {
        let convert = move |_: &Self, value: &Value| match value.as_text() {
            Some(text) => parse(text).map(Value::new),
            None => Err(format!("expected a `{}`", DataType::of::<T>().name())),
        };
        self.converters.insert(TypeId::of::<T>(), Arc::new(convert));
        self.add_lists::<T>();
    }

    fn add_lists<T: Data>(&mut self) {
        let list = |this: &Self, value: &Value| this.list::<T>(value).map(Value::new);
        let queue =
            |this: &Self, value: &Value| this.list::<T>(value).map(|list| Value::new(VecDeque::from(list)));
        self.converters.entry(TypeId::of::<Vec<T>>()).or_insert(Arc::new(list));
        self.converters.entry(TypeId::of::<VecDeque<T>>()).or_insert(Arc::new(queue));
    }

    fn list<T: Data>(&self, value: &Value) -> Result<Vec<T>, String> {
        let read = |item: Value| self.read::<T>(&item).map(Cow::into_owned);
        match (value.as_text(), value.items()) {
            (Some(text), _) => text.split_terminator(';').map(|item| read(Value::literal(item))).collect(),
            (_, Some(items)) => items.map(read).collect(),
            _ => Err("expected a list".into()),
        }
    }

    /// The number or boolean that `text` spells or names.
    pub(crate) fn number(&self, text: &str) -> Option<Value> {
        let named = || Some(self.underlying(self.constants.get(text.trim())?.clone()));
        Value::spelled(text).or_else(|| named().filter(|value| value.as_real().is_some()))
    }

    /// Reads `value` as a `T`, parsing text. The error says what was expected.
    #[inline]
    pub(crate) fn read<'a, T: Data>(&self, value: &'a Value) -> Result<Cow<'a, T>, String> {
        if let Some(data) = value.view() {
            return Ok(data);
        }
        let converted = self.convert(value, &DataType::of::<T>())?;
        converted
            .view::<T>()
            .map(|data| Cow::Owned(data.into_owned()))
            .ok_or_else(|| "expected another type".into())
    }

    pub(crate) fn convert(&self, value: &Value, to: &DataType) -> Result<Value, String> {
        match (to.class, value.as_text()) {
            (Class::Any, _) => Ok(value.clone()),
            (Class::Text, _) if matches!(value, Value::Text(_)) => Ok(value.clone()),
            (Class::Text, _) if !matches!(value, Value::Object(_)) => Ok(Value::new(value.to_string())),
            (Class::Text, _) => {
                self.member(value).map(|member| member.text()).ok_or_else(|| "expected text".into())
            }
            (_, Some(text)) if to.class != Class::Object => self.parse_number(text, to),
            _ if (to.holds)(value) => Ok(value.clone()),
            (Class::Object, text) => match self.converters.get(&to.id) {
                Some(convert) => convert(self, value),
                None if text.is_none() => Err(format!("expected a `{}`", to.name())),
                None => Err(format!("`{}` has no text form; give it one with `Registry::parser`", to.name())),
            },
            _ => Some(self.underlying(value.clone())).filter(to.holds).ok_or_else(|| expected_number(to)),
        }
    }

    /// Reads text as a number, a boolean or text.
    pub(crate) fn parse(&self, text: &str, to: &DataType) -> Result<Value, String> {
        if to.class == Class::Text { Ok(Value::new(text.to_owned())) } else { self.parse_number(text, to) }
    }

    fn parse_number(&self, text: &str, to: &DataType) -> Result<Value, String> {
        let number = match (to.class, self.number(text)) {
            (Class::Bool, Some(number @ (Value::Bool(_) | Value::Int(0 | 1)))) => {
                Some(Value::Bool(number.as_whole() == Some(1)))
            }
            (Class::Bool, _) => None,
            (Class::Whole, Some(number)) => number.as_whole().map(Value::Int),
            (Class::Whole, None) => text.trim().parse::<u64>().ok().map(Value::new),
            (_, Some(number)) => number.as_real().map(Value::Real),
            (_, None) => text.trim().parse().ok().map(Value::Real),
        };
        number.filter(to.holds).ok_or_else(|| expected_number(to))
    }
}

fn expected_number(to: &DataType) -> String {
    match to.class {
        Class::Bool => "expected `true`, `false`, `1` or `0`".into(),
        Class::Whole if to.id == TypeId::of::<i64>() => "expected a whole number".into(),
        Class::Whole if to.id == TypeId::of::<u64>() => "expected a whole number that is not negative".into(),
        Class::Whole => format!("expected a whole number that fits `{}`", to.name()),
        _ => "expected a number".into(),
    }
}
