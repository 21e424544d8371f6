//! The members of enumerations, which scripts, `Switch` and ports know by name.

use core::any::{Any, TypeId};
use core::fmt;

use super::{Data, Value, Vocabulary};
use crate::Registry;
use crate::prelude::*;

/// What a tree can tell of a member of an enumeration. Only bindings for other languages need it.
///
/// A recording holds this in place of the member, so that it replays without the enumeration.
#[derive(Clone)]
pub struct Member {
    pub(crate) name: Arc<String>,
    pub(crate) aliases: Option<Arc<[String]>>,
    /// The number or the text that it stands for.
    pub(crate) value: Option<Value>,
}

pub(super) type Recogniser = Arc<dyn Fn(&dyn Any) -> Option<Member> + Send + Sync>;

impl Member {
    /// `value` is the number or the text that it stands for, if any.
    pub fn new(name: &str, value: Option<Value>) -> Self {
        Self { name: Arc::new(name.to_owned()), aliases: None, value }
    }

    /// Gives it other names too.
    #[must_use]
    pub fn with_aliases(self, aliases: Vec<String>) -> Self {
        Self { aliases: (!aliases.is_empty()).then(|| aliases.into()), ..self }
    }

    pub(crate) fn name(&self) -> Value {
        Value::Text(self.name.clone())
    }

    /// The text that it stands for, or else its name.
    pub(crate) fn text(&self) -> Value {
        self.value.clone().filter(|value| value.as_text().is_some()).unwrap_or_else(|| self.name())
    }

    pub(crate) fn is_called(&self, text: &str) -> bool {
        let others = self.aliases.iter().flat_map(|aliases| &**aliases);
        *self.name == text
            || others.chain(self.value.as_ref().and_then(Value::as_text)).any(|own| own == text)
    }
}

impl fmt::Debug for Member {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

impl Vocabulary {
    #[inline]
    pub(crate) fn member(&self, value: &Value) -> Option<Member> {
        let Value::Object(object) = value else { return None };
        let any = object.as_any();
        any.downcast_ref().cloned().or_else(|| self.recognisers.get(&any.type_id())?(any))
    }

    /// What a member stands for. Any other value is itself.
    #[inline]
    pub(crate) fn underlying(&self, value: Value) -> Value {
        self.member(&value).and_then(|member| member.value).unwrap_or(value)
    }
}

impl<C: 'static> Registry<C> {
    /// Names the values of a type. Ports then parse those names, and scripts and `Switch` compare by them.
    ///
    /// ```
    /// #[derive(Clone, Debug, PartialEq)]
    /// enum Mode { Dock, Mow }
    ///
    /// let mut nodes = tickwood::Registry::new();
    /// nodes.enumeration([("DOCK", Mode::Dock), ("MOW", Mode::Mow)]);
    /// let mut instance = nodes.parse(r#"<Script code="mode := DOCK" _onlyIf="mode == MOW"/>"#)?.instance();
    /// instance.set("mode", Mode::Mow)?;
    /// instance.tick(&mut (), Default::default())?;
    /// assert_eq!(instance.get::<Mode>("mode")?, Mode::Dock);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn enumeration<'a, T: Data + PartialEq>(
        &mut self,
        members: impl IntoIterator<Item = (&'a str, T)>,
    ) -> &mut Self {
        let members: Arc<[_]> =
            members.into_iter().map(|(name, data)| (Member::new(name, None), data)).collect();
        for (member, data) in members.iter() {
            self.constant(&member.name, data.clone());
        }
        let known = members.clone();
        self.recognise_members(move |data: &T| {
            known.iter().find(|(_, own)| own == data).map(|(member, _)| member.clone())
        });
        self.parser(move |text| match members.iter().find(|(member, _)| member.is_called(text.trim())) {
            Some((_, data)) => Ok(data.clone()),
            None => {
                let names: Vec<_> = members.iter().map(|(member, _)| member.name.as_str()).collect();
                Err(format!("expected one of {}", names.join(", ")))
            }
        })
    }

    /// For bindings whose objects all have one Rust type: says which of those are members of an enumeration.
    #[doc(hidden)]
    pub fn recognise_members<T: Data>(
        &mut self,
        member: impl Fn(&T) -> Option<Member> + Send + Sync + 'static,
    ) {
        let recogniser = Arc::new(move |any: &dyn Any| member(any.downcast_ref()?));
        Arc::make_mut(&mut self.vocabulary).recognisers.insert(TypeId::of::<T>(), recogniser);
    }
}
