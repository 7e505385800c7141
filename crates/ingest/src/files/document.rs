//! One JSON or YAML document: an object, or a list whose items arrive one at a time.

use std::fmt;

use serde::{
    Deserialize, Deserializer,
    de::{self, IgnoredAny, MapAccess},
};
use serde_json::{Value, de::SliceRead, value::RawValue};
use unpend_model::{Kind, Version};

use super::{
    DEEPEST_NESTING, Found, LARGEST_OBJECT, Place, Problem, Sink,
    error::{Fault, without_position},
    snapshot,
};
use crate::Wire;

/// `kubectl cluster-info dump` prints each container's log between its lists.
pub(super) const LOGS_START: &[u8] = b"==== START logs for ";
pub(super) const LOGS_END: &[u8] = b"==== END logs for ";

pub(super) struct Document {
    place: Place,
    /// Every field but the items, as a JSON object that lacks its closing brace.
    fields: Vec<u8>,
    /// `None` until the document turns out to be a list.
    items: Option<usize>,
    /// What a list such as a `PodList` says of its items, which the API server serves without a kind.
    item_type: Option<Type>,
    /// Items that came without a kind before their list's own, as happens when keys are sorted.
    untyped: Vec<(Vec<u8>, Place)>,
}

impl Document {
    pub fn new(place: Place) -> Self {
        Self { place, fields: b"{".into(), items: None, item_type: None, untyped: Vec::new() }
    }

    pub fn field(&mut self, key: &str, json: &[u8]) -> Result<(), Fault> {
        if key == snapshot::FORMAT_KEY {
            snapshot::check_format(json)?;
        }
        if self.fields.len() + json.len() > LARGEST_OBJECT {
            return Err(Problem::ObjectTooLarge.at(self.place));
        }
        let comma = if self.fields.len() > 1 { "," } else { "" };
        self.fields.extend(format!("{comma}{}:", Value::from(key)).bytes());
        self.fields.extend(json);
        Ok(())
    }

    pub fn begin_items(&mut self) -> Result<(), Fault> {
        self.items.get_or_insert(0);
        self.item_type = Type::of(&self.closed(), self.place)?.of_items();
        Ok(())
    }

    /// Takes the item at the start of `json`, and gives its length.
    pub fn item(&mut self, json: &[u8], place: Place, sink: &mut Sink) -> Result<usize, Fault> {
        let length = match &self.item_type {
            Some(given) => object(given, json, place, 0, sink)?,
            None => match Type::of(json, place)? {
                own if own.kind.is_empty() => {
                    let length = skip(json, place)?;
                    self.untyped.push((json[..length].into(), place));
                    length
                }
                own => object(&own, json, place, 0, sink)?,
            },
        };
        *self.items.get_or_insert(0) += 1;
        Ok(length)
    }

    pub fn finish(self, sink: &mut Sink) -> Result<(), Fault> {
        let json = self.closed();
        let own = Type::of(&json, self.place)?;
        if self.items.is_none() && !own.kind.ends_with("List") {
            return match own.kind.as_str() {
                "" if resembles_an_object(&json) => Err(Problem::Kindless.at(self.place)),
                "" => Ok(()),
                _ => object(&own, &json, self.place, 0, sink).map(drop),
            };
        }
        let item_type = own.of_items();
        for (json, place) in &self.untyped {
            object(item_type.as_ref().ok_or(Problem::Kindless.at(*place))?, json, *place, 0, sink)?;
        }
        let of = item_type.and_then(|items| Kind::find(&items.api_version, &items.kind));
        sink(Found::List { of, items: self.items.unwrap_or(0) })?;
        let extras: ListExtras = serde_json::from_slice(&json)
            .map_err(|error| Problem::Object { object: "the list".into(), cause: without_position(&error) })?;
        if let Some(version) = extras.version.as_str().and_then(Version::parse) {
            sink(Found::Version(version))?;
        }
        match (extras.record, extras.format) {
            (Some(record), _) => Ok(sink(Found::Snapshot(record))?),
            (None, Some(IgnoredAny)) => Err(Problem::CutShort.at(self.place)),
            (None, None) => Ok(()),
        }
    }

    fn closed(&self) -> Vec<u8> {
        [&self.fields[..], b"}"].concat()
    }
}

#[derive(Deserialize)]
struct ListExtras {
    #[serde(default)]
    version: Value,
    #[serde(rename = "unpend.dev/snapshotFormat")]
    format: Option<IgnoredAny>,
    #[serde(rename = "unpend.dev/coverage")]
    record: Option<snapshot::Record>,
}

/// Tells an object that lost its kind from the other YAML in a folder, such as a chart's values.
fn resembles_an_object(json: &[u8]) -> bool {
    let fields: Value = serde_json::from_slice(json).unwrap_or_default();
    fields["metadata"].is_object() && (fields["spec"].is_object() || fields["apiVersion"].is_string())
}

/// Passes on the object at the start of `json`, which is inside `depth` nested lists, and gives its length.
fn object(of: &Type, json: &[u8], place: Place, depth: usize, sink: &mut Sink) -> Result<usize, Fault> {
    let (found, length) = match of.known_kind() {
        None if of.kind.ends_with("List") => return nested_list(of, json, place, depth, sink),
        None => (Found::Other, skip(json, place)?),
        Some(kind) if !of.has_the_shape_of(kind) => {
            (Found::UnknownShape(kind, of.api_version.clone(), place), skip(json, place)?)
        }
        Some(kind) => {
            let mut parser = serde_json::Deserializer::from_slice(json);
            let found = match Wire::deserialize(kind, &mut parser) {
                Ok(Wire::Event(event)) if !event.is_evidence() => Found::Other,
                Ok(wire) => Found::Object(wire, place),
                Err(error) if error.to_string().starts_with("recursion limit") => {
                    return Err(Problem::TooDeep.at(place));
                }
                Err(error) if error.is_data() => {
                    return Err(misfit(kind, &json[..skip(json, place)?], &error).at(place));
                }
                Err(error) => return Err(Fault::of_json(&error, place)),
            };
            (found, consumed(parser))
        }
    };
    sink(found)?;
    Ok(length)
}

fn nested_list(of: &Type, json: &[u8], place: Place, depth: usize, sink: &mut Sink) -> Result<usize, Fault> {
    #[derive(Deserialize)]
    struct List<'a> {
        #[serde(borrow)]
        items: Option<Vec<&'a RawValue>>,
    }
    // Each list takes two levels.
    if depth * 2 > DEEPEST_NESTING {
        return Err(Problem::TooDeep.at(place));
    }
    let mut parser = serde_json::Deserializer::from_slice(json);
    let list = List::deserialize(&mut parser).map_err(|error| Fault::of_json(&error, place))?;
    for item in list.items.unwrap_or_default() {
        let json = item.get().as_bytes();
        match of.of_items().map_or_else(|| Type::of(json, place), Ok)? {
            own if own.kind.is_empty() => return Err(Problem::Kindless.at(place)),
            own => object(&own, json, place, depth + 1, sink)?,
        };
    }
    Ok(consumed(parser))
}

/// Parses again, slowly, to name the object and the field that has the wrong type.
fn misfit(kind: Kind, json: &[u8], error: &serde_json::Error) -> Problem {
    let mut track = serde_path_to_error::Track::new();
    let mut parser = serde_json::Deserializer::from_slice(json);
    Wire::deserialize(kind, serde_path_to_error::Deserializer::new(&mut parser, &mut track)).ok();
    let fields: Value = serde_json::from_slice(json).unwrap_or_default();
    let object = format!("{} {}", kind.name(), fields["metadata"]["name"].as_str().unwrap_or("without a name"));
    let cause = without_position(error);
    // Text where a structure belongs may be a misplaced command or environment value.
    let cause = match cause.strip_prefix("invalid type: string ").and_then(|rest| rest.rsplit_once(", expected ")) {
        Some((_, expected)) => format!("found text, expected {expected}"),
        None if cause.starts_with("invalid type: string ") => "found text, expected another type".into(),
        None if cause.ends_with("expected a string") => format!("{cause}; put it in quotes"),
        None => cause,
    };
    Problem::Object { object, cause: format!("{}: {cause}", track.path()) }
}

fn skip(json: &[u8], place: Place) -> Result<usize, Fault> {
    let mut parser = serde_json::Deserializer::from_slice(json);
    IgnoredAny::deserialize(&mut parser).map_err(|error| Fault::of_json(&error, place))?;
    Ok(consumed(parser))
}

pub(super) fn consumed(parser: serde_json::Deserializer<SliceRead>) -> usize {
    parser.into_iter::<IgnoredAny>().byte_offset()
}

/// An object's `apiVersion` and `kind`; either is empty if it is absent.
#[derive(Default)]
struct Type {
    api_version: String,
    kind: String,
}

impl Type {
    /// Betas that have the fields of the version that we read.
    const SAME_SHAPE: [&str; 7] = [
        "apps/v1beta2",
        "batch/v1beta1",
        "node.k8s.io/v1beta1",
        "policy/v1beta1",
        "resource.k8s.io/v1beta2",
        "scheduling.k8s.io/v1beta1",
        "storage.k8s.io/v1beta1",
    ];

    /// Reads no further than it must: the two fields nearly always come first.
    fn of(json: &[u8], place: Place) -> Result<Self, Fault> {
        let mut found = Self::default();
        match serde_json::Deserializer::from_slice(json).deserialize_map(&mut found) {
            Err(error) if !found.is_whole() && error.is_data() => {
                let cause = "expected an object, with text for its apiVersion and kind".into();
                Err(Problem::Object { object: "this entry".into(), cause }.at(place))
            }
            Err(error) if !found.is_whole() => Err(Fault::of_json(&error, place)),
            _ => Ok(found),
        }
    }

    fn is_whole(&self) -> bool {
        !self.api_version.is_empty() && !self.kind.is_empty()
    }

    fn of_items(&self) -> Option<Self> {
        let kind = self.kind.strip_suffix("List").filter(|kind| !kind.is_empty())?;
        Some(Self { api_version: self.api_version.clone(), kind: kind.into() })
    }

    fn known_kind(&self) -> Option<Kind> {
        // The workloads began in the group `extensions`.
        let is_early = self.api_version.starts_with("extensions/");
        Kind::find(if is_early { "" } else { &self.api_version }, &self.kind)
    }

    fn has_the_shape_of(&self, kind: Kind) -> bool {
        let version = self.api_version.as_str();
        version.is_empty() || version == kind.api_version() || Self::SAME_SHAPE.contains(&version)
    }
}

impl<'de> de::Visitor<'de> for &mut Type {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        #[derive(Deserialize)]
        #[serde(field_identifier, rename_all = "camelCase")]
        enum Field {
            ApiVersion,
            Kind,
            #[serde(other)]
            Other,
        }
        while !self.is_whole() {
            match fields.next_key()? {
                Some(Field::ApiVersion) => self.api_version = fields.next_value::<Option<_>>()?.unwrap_or_default(),
                Some(Field::Kind) => self.kind = fields.next_value::<Option<_>>()?.unwrap_or_default(),
                Some(Field::Other) => drop(fields.next_value::<IgnoredAny>()?),
                None => break,
            }
        }
        Ok(())
    }
}
