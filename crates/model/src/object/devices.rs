//! Dynamic resource allocation: device classes, the slices that publish devices, and the claims on them.

use crate::{Key, List, NodeSelector, Owner, Quantity, Shared, Sym};

#[derive(Clone, Debug, PartialEq)]
pub struct DeviceClass {
    pub key: Key,
    /// CEL expressions, all of which a device must meet.
    pub selectors: List<Sym>,
    /// The extended resource whose requests this class serves.
    pub extended_resource: Option<Sym>,
}

/// Not modelled, so only that one exists is kept.
#[derive(Clone, Debug, PartialEq)]
pub struct DeviceTaintRule {
    pub key: Key,
}

/// A ResourceSlice.
#[derive(Clone, Debug, PartialEq)]
pub struct DeviceSlice {
    pub key: Key,
    pub driver: Sym,
    /// `driver/name`.
    pub pool: Sym,
    /// Only a pool's newest slices count.
    pub generation: i64,
    /// How many slices that generation has once it is complete.
    pub pool_slices: usize,
    pub reach: Reach,
    pub devices: Vec<Device>,
    /// A feature in use that we do not model, as a noun phrase.
    pub unmodelled: Option<&'static str>,
}

/// The nodes that can use a slice's devices.
#[derive(Clone, Debug, PartialEq)]
pub enum Reach {
    Node(Sym),
    Selected(NodeSelector),
    AllNodes,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Device {
    pub name: Sym,
    /// Apart from `values`, which follow their order, so that devices of one make share them.
    pub fields: List<DeviceField>,
    pub values: List<DeviceValue>,
}

impl Device {
    /// By its full name, `domain/id`.
    pub fn attribute(&self, name: &str) -> Option<&DeviceValue> {
        let (domain, id) = name.split_once('/')?;
        let at = self.fields.iter().position(|field| !field.is_capacity && field.id == id && field.domain == domain)?;
        self.values.get(at)
    }
}

/// The name of an attribute or a capacity.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DeviceField {
    pub is_capacity: bool,
    pub domain: Sym,
    pub id: Sym,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum DeviceValue {
    Int(i64),
    Bool(bool),
    Text(Sym),
    Version(Sym),
    Quantity(Quantity),
}

/// A ResourceClaim or a ResourceClaimTemplate.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct DeviceClaim {
    pub key: Key,
    /// The pod that it was made for, if it came from a template.
    pub owner: Option<Shared<Owner>>,
    pub terminating: bool,
    pub requests: List<DeviceRequest>,
    pub constraints: List<DeviceConstraint>,
    pub allocation: Option<Allocation>,
    /// The names of the pods that use it.
    pub reserved_for: List<Sym>,
    /// A feature in use that we do not model, as a noun phrase.
    pub unmodelled: Option<&'static str>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DeviceRequest {
    pub name: Sym,
    /// The one that `exactly` gives, or those of `firstAvailable` in their order.
    pub alternatives: List<DeviceWish>,
}

/// One way to meet a request.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DeviceWish {
    /// `request`, or `request/subrequest`.
    pub name: Sym,
    pub class: Sym,
    pub selectors: List<Sym>,
    /// `None` is every device that matches.
    pub count: Option<usize>,
    /// Reaches devices that are taken, and takes none.
    pub admin_access: bool,
}

/// A `matchAttribute` constraint.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DeviceConstraint {
    /// Empty is all of them.
    pub requests: List<Sym>,
    pub attribute: Sym,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Allocation {
    /// The pool and name of each device that is closed to other claims.
    pub devices: Vec<(Sym, Sym)>,
    /// `None` is every node.
    pub nodes: Option<NodeSelector>,
}
