//! Values that are text in JSON and messages in protobuf.

use std::{collections::BTreeMap, fmt};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use unpend_model as model;

use super::{Converted, Invalid};

/// A quantity, or a count or percentage: text that manifests may write as a number.
#[derive(Clone, PartialEq, prost::Message, Serialize)]
#[serde(transparent)]
pub struct Number {
    #[prost(string, tag = "1")]
    pub text: String,
}

pub type ResourceList = BTreeMap<String, Number>;

impl Number {
    pub(super) fn quantity(&self, resource: &str) -> Converted<model::Quantity> {
        self.text.parse().map_err(|source| Invalid::Quantity { resource: resource.into(), source })
    }

    pub(super) fn share(&self) -> Converted<model::Share> {
        let parsed = match self.text.strip_suffix('%') {
            Some(percent) => percent.parse().map(model::Share::Percent),
            None => self.text.parse().map(model::Share::Count),
        };
        parsed.map_err(|_| Invalid::Value { what: "count or percentage", value: self.text.clone() })
    }
}

pub(super) fn resources(list: &ResourceList) -> Converted<model::Resources> {
    list.iter().map(|(name, number)| Ok((name.as_str().into(), number.quantity(name)?))).collect()
}

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(NumberVisitor).map(|text| Self { text })
    }
}

struct NumberVisitor;

macro_rules! as_text {
    ($($visit:ident: $type:ty),*) => {$(
        fn $visit<E>(self, value: $type) -> Result<String, E> {
            Ok(value.to_string())
        }
    )*};
}

impl de::Visitor<'_> for NumberVisitor {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a number, or a quantity such as 500m")
    }

    as_text!(visit_str: &str, visit_i64: i64, visit_u64: u64, visit_f64: f64);

    /// The API server reads `cpu:` with no value as zero.
    fn visit_unit<E>(self) -> Result<String, E> {
        Ok("0".into())
    }
}

#[derive(Clone, Copy, PartialEq, prost::Message)]
pub struct Time {
    #[prost(int64, tag = "1")]
    pub seconds: i64,
}

impl From<Time> for model::Time {
    fn from(time: Time) -> Self {
        Self(time.seconds)
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        jiff::Timestamp::deserialize(from).map(|time| Self { seconds: time.as_second() })
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        jiff::Timestamp::from_second(self.seconds).map_err(serde::ser::Error::custom)?.serialize(to)
    }
}
