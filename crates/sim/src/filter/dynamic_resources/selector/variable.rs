//! The `device` variable, which notes the values that an expression reads.

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use cel::{
    ExecutionError,
    common::{
        traits::{Container, Indexer, Iterable, Sizer},
        types::{CelBool, CelMap, CelMapKey, CelString, MAP_TYPE, Type},
        value::{CowVal, Val},
    },
};
use itertools::Itertools;
use unpend_model::{Device, DeviceValue};

use super::library;

pub(super) fn of(driver: &str, device: &Device) -> (Box<dyn Val>, Log) {
    let log = Log::default();
    let section = |is_capacity| -> Box<dyn Val> {
        let fields = device.fields.iter().enumerate().filter(|(_, field)| field.is_capacity == is_capacity);
        let domains = fields.into_group_map_by(|(_, field)| &field.domain).into_iter().map(|(domain, fields)| {
            let values =
                fields.iter().filter_map(|(at, field)| Some((&*field.id, library::value(&device.values[*at])?)));
            let positions = fields.iter().map(|(at, field)| (field.id.to_string(), *at)).collect();
            let watched = Watched { map: map(values), level: Level::Fields(positions), log: log.clone() };
            (&**domain, Box::new(watched) as Box<dyn Val>)
        });
        Box::new(Watched { map: map(domains), level: Level::Domains, log: log.clone() })
    };
    let device = map([
        ("driver", Box::new(CelString::from(driver.to_owned())) as Box<dyn Val>),
        ("allowMultipleAllocations", Box::new(CelBool::from(false))),
        ("attributes", section(false)),
        ("capacity", section(true)),
    ]);
    (Box::new(device), log)
}

fn map<'a>(entries: impl IntoIterator<Item = (&'a str, Box<dyn Val>)>) -> CelMap<'static> {
    let entries = entries.into_iter().map(|(key, value)| (CelMapKey::from(key.to_owned()), value));
    CelMap::from(entries.collect::<HashMap<_, _>>())
}

/// Positions in [`Device::values`], as bits. A device has at most 32; more would share bits, which only costs time.
#[derive(Clone, Copy, Default)]
pub(super) struct Reads(u64);

impl Reads {
    fn bit(position: usize) -> u64 {
        1 << (position % 64)
    }

    /// Says whether any position was new.
    pub fn extend(&mut self, more: Self) -> bool {
        let before = self.0;
        self.0 |= more.0;
        self.0 != before
    }

    pub fn select(self, device: &Device) -> impl Iterator<Item = &DeviceValue> {
        let values = if self.0 == 0 { &[][..] } else { &device.values };
        values.iter().enumerate().filter(move |(at, _)| self.0 & Self::bit(*at) != 0).map(|(_, value)| value)
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Log(Arc<AtomicU64>);

impl Log {
    pub fn reads(&self) -> Reads {
        Reads(self.0.load(Relaxed))
    }
}

#[derive(Clone, Debug)]
struct Watched {
    map: CelMap<'static>,
    level: Level,
    log: Log,
}

#[derive(Clone, Debug)]
enum Level {
    /// An unknown domain gives an empty map, not an error.
    Domains,
    /// The position of each field's value.
    Fields(HashMap<String, usize>),
}

impl Indexer for Watched {
    fn get<'b, 'v>(&'b self, key: &dyn Val) -> Result<CowVal<'b, 'v>, ExecutionError>
    where
        Self: 'v,
    {
        match &self.level {
            Level::Domains if !self.map.contains(key)? => return Ok(CowVal::owned(CelMap::default())),
            Level::Domains => {}
            Level::Fields(positions) => {
                let position = key.downcast_ref::<CelString>().and_then(|id| positions.get(id.inner()));
                self.log.0.fetch_or(position.map_or(0, |at| Reads::bit(*at)), Relaxed);
            }
        }
        Indexer::get(&self.map, key)
    }

    fn steal<'v>(self: Box<Self>, key: &dyn Val) -> Result<Box<dyn Val + 'v>, ExecutionError>
    where
        Self: 'v,
    {
        self.get(key).map(CowVal::into_owned)
    }
}

impl Val for Watched {
    fn get_type(&self) -> &Type {
        Self::cel_type()
    }

    fn cel_type() -> &'static Type {
        &MAP_TYPE
    }

    fn as_container(&self) -> Option<&dyn Container> {
        Some(&self.map)
    }

    fn as_indexer<'b, 'v>(&'b self) -> Option<&'b (dyn Indexer + 'v)> {
        Some(self)
    }

    fn into_indexer<'v>(self: Box<Self>) -> Option<Box<dyn Indexer + 'v>> {
        Some(self)
    }

    fn as_iterable<'b, 'v>(&'b self) -> Option<&'b (dyn Iterable + 'v)> {
        Some(&self.map)
    }

    fn as_sizer(&self) -> Option<&dyn Sizer> {
        Some(&self.map)
    }

    fn equals(&self, other: &dyn Val) -> bool {
        self.log.0.store(u64::MAX, Relaxed);
        self.map.equals(other)
    }

    fn clone_as_boxed<'v>(&self) -> Box<dyn Val + 'v> {
        Box::new(self.clone())
    }
}
