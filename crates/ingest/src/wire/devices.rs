//! Device classes, slices, claims and claim templates.

use std::collections::BTreeMap;

use unpend_model::{self as model, DeviceField, DeviceValue, Key, List, Reach, Sym};

use super::{
    Converted,
    affinity::NodeSelector,
    meta::{ObjectMeta, Present},
    names,
    scalar::Number,
};

wire! {
    struct DeviceClass {
        metadata: ObjectMeta,
        spec: DeviceClassSpec,
    }

    struct TaintRule {
        metadata: ObjectMeta,
    }

    struct DeviceClassSpec {
        selectors: Vec<Selector>,
        extended_resource_name: String,
    }

    struct Selector {
        cel: CelSelector,
    }

    struct CelSelector {
        expression: String,
    }

    struct Slice {
        metadata: ObjectMeta,
        spec: SliceSpec,
    }

    struct SliceSpec {
        driver: String,
        pool: Pool,
        node_name: String,
        node_selector: Option<NodeSelector>,
        per_device_node_selection: bool,
        devices: Vec<Device>,
        shared_counters: Vec<Present>,
    }

    struct Pool {
        name: String,
        generation: i64,
        resource_slice_count: usize,
    }

    struct Device {
        name: String,
        attributes: BTreeMap<String, Attribute>,
        capacity: BTreeMap<String, Capacity>,
        taints: Vec<Present>,
        consumes_counters: Vec<Present>,
        allow_multiple_allocations: bool,
        binding_conditions: Vec<String>,
        node_allocatable_resource_mappings: Option<Present>,
        basic: Option<Present>,
    }

    struct Attribute {
        int: Option<i64>,
        bool: Option<bool>,
        string: Option<String>,
        version: Option<String>,
    }

    struct Capacity {
        value: Option<Number>,
    }

    struct Claim {
        metadata: ObjectMeta,
        spec: ClaimSpec,
        status: ClaimStatus,
    }

    struct ClaimTemplate {
        metadata: ObjectMeta,
        spec: ClaimTemplateSpec,
    }

    struct ClaimTemplateSpec {
        spec: ClaimSpec,
    }

    struct ClaimSpec {
        devices: Demands,
    }

    struct Demands {
        requests: Vec<Request>,
        constraints: Vec<Constraint>,
    }

    struct Request {
        name: String,
        exactly: Option<Wish>,
        first_available: Vec<Wish>,
    }

    struct Wish {
        name: String,
        device_class_name: String,
        selectors: Vec<Selector>,
        allocation_mode: String,
        count: usize,
        admin_access: bool,
        capacity: Option<Present>,
    }

    struct Constraint {
        requests: Vec<String>,
        match_attribute: String,
    }

    struct ClaimStatus {
        allocation: Option<Allocation>,
        reserved_for: Vec<Consumer>,
    }

    struct Allocation {
        devices: AllocatedDevices,
        node_selector: Option<NodeSelector>,
    }

    struct AllocatedDevices {
        results: Vec<AllocatedDevice>,
    }

    struct AllocatedDevice {
        driver: String,
        pool: String,
        device: String,
        admin_access: bool,
    }

    struct Consumer {
        name: String,
    }
}

const OLDER_API: &str = "a version of resource.k8s.io before v1";

fn expressions(selectors: &[Selector]) -> List<Sym> {
    selectors.iter().map(|selector| Sym::from(&selector.cel.expression)).collect()
}

fn pool(driver: &str, name: &str) -> Sym {
    format!("{driver}/{name}").into()
}

fn first_set<const N: usize>(features: [(bool, &'static str); N]) -> Option<&'static str> {
    features.into_iter().find_map(|(set, feature)| set.then_some(feature))
}

impl DeviceClass {
    pub(super) fn convert(&self, key: Key) -> Converted<model::DeviceClass> {
        let extended_resource = Sym::non_empty(&self.spec.extended_resource_name);
        Ok(model::DeviceClass { key, selectors: expressions(&self.spec.selectors), extended_resource })
    }
}

impl TaintRule {
    pub(super) fn convert(&self, key: Key) -> Converted<model::DeviceTaintRule> {
        Ok(model::DeviceTaintRule { key })
    }
}

impl Slice {
    pub(super) fn convert(&self, key: Key) -> Converted<model::DeviceSlice> {
        let spec = &self.spec;
        let reach = match (Sym::non_empty(&spec.node_name), &spec.node_selector) {
            (Some(node), _) => Reach::Node(node),
            (None, Some(selector)) => Reach::Selected(selector.convert()?),
            (None, None) => Reach::AllNodes,
        };
        let partitioned = spec.per_device_node_selection || !spec.shared_counters.is_empty();
        Ok(model::DeviceSlice {
            key,
            driver: Sym::from(&spec.driver),
            pool: pool(&spec.driver, &spec.pool.name),
            generation: spec.pool.generation,
            pool_slices: spec.pool.resource_slice_count,
            reach,
            devices: spec.devices.iter().map(|device| device.convert(&spec.driver)).collect::<Converted<_>>()?,
            unmodelled: first_set([(partitioned, "partitionable devices")])
                .or_else(|| spec.devices.iter().find_map(Device::unmodelled)),
        })
    }
}

impl Device {
    fn convert(&self, driver: &str) -> Converted<model::Device> {
        let field = |name: &str, is_capacity| {
            let (domain, id) = name.split_once('/').unwrap_or((driver, name));
            DeviceField { is_capacity, domain: domain.into(), id: id.into() }
        };
        let attributes =
            self.attributes.iter().filter_map(|(name, value)| Some((field(name, false), value.convert()?)));
        let (mut fields, mut values): (Vec<_>, Vec<_>) = attributes.unzip();
        for (name, Capacity { value }) in &self.capacity {
            let Some(value) = value else { continue };
            fields.push(field(name, true));
            values.push(DeviceValue::Quantity(value.quantity(name)?));
        }
        Ok(model::Device { name: Sym::from(&self.name), fields: fields.into(), values: values.into() })
    }

    fn unmodelled(&self) -> Option<&'static str> {
        first_set([
            (self.basic.is_some(), OLDER_API),
            (!self.taints.is_empty(), "device taints"),
            (!self.consumes_counters.is_empty(), "partitionable devices"),
            (self.allow_multiple_allocations, "consumable capacity"),
            (!self.binding_conditions.is_empty(), "device binding conditions"),
            (self.node_allocatable_resource_mappings.is_some(), "devices that take a node's own resources"),
            (self.attributes.values().any(|value| *value == Attribute::default()), "attributes that are lists"),
        ])
    }
}

impl Attribute {
    fn convert(&self) -> Option<DeviceValue> {
        (self.int.map(DeviceValue::Int))
            .or(self.bool.map(DeviceValue::Bool))
            .or_else(|| self.string.as_ref().map(|text| DeviceValue::Text(text.into())))
            .or_else(|| self.version.as_ref().map(|text| DeviceValue::Version(text.into())))
    }
}

impl Claim {
    pub(super) fn convert(&self, key: Key) -> Converted<model::DeviceClaim> {
        Ok(model::DeviceClaim {
            owner: self.metadata.controller(),
            terminating: self.metadata.deletion_timestamp.is_some(),
            allocation: self.status.allocation.as_ref().map(Allocation::convert).transpose()?,
            reserved_for: self.status.reserved_for.iter().map(|consumer| Sym::from(&consumer.name)).collect(),
            ..self.spec.devices.convert(key)
        })
    }
}

impl ClaimTemplate {
    pub(super) fn convert(&self, key: Key) -> Converted<model::DeviceClaim> {
        Ok(self.spec.spec.devices.convert(key))
    }
}

impl Demands {
    fn convert(&self, key: Key) -> model::DeviceClaim {
        let constraints = self.constraints.iter().map(|constraint| model::DeviceConstraint {
            requests: names(&constraint.requests),
            attribute: Sym::from(&constraint.match_attribute),
        });
        let wishes = || self.requests.iter().flat_map(Request::wishes);
        let unmodelled = first_set([
            (self.requests.iter().any(|request| request.wishes().next().is_none()), OLDER_API),
            (wishes().any(|wish| wish.capacity.is_some()), "consumable capacity"),
            (wishes().any(|wish| !matches!(&*wish.allocation_mode, "" | "ExactCount" | "All")), "a new allocationMode"),
            (self.constraints.iter().any(|c| c.match_attribute.is_empty()), "a constraint other than matchAttribute"),
        ]);
        model::DeviceClaim {
            key,
            requests: self.requests.iter().map(Request::convert).collect(),
            constraints: constraints.collect(),
            unmodelled,
            ..model::DeviceClaim::default()
        }
    }
}

impl Request {
    fn wishes(&self) -> impl Iterator<Item = &Wish> {
        self.exactly.iter().chain(&self.first_available)
    }

    fn convert(&self) -> model::DeviceRequest {
        let alternatives = self.wishes().map(|wish| model::DeviceWish {
            name: if wish.name.is_empty() { self.name.clone() } else { format!("{}/{}", self.name, wish.name) }.into(),
            class: Sym::from(&wish.device_class_name),
            selectors: expressions(&wish.selectors),
            count: (wish.allocation_mode != "All").then_some(wish.count.max(1)),
            admin_access: wish.admin_access,
        });
        model::DeviceRequest { name: Sym::from(&self.name), alternatives: alternatives.collect() }
    }
}

impl Allocation {
    fn convert(&self) -> Converted<model::Allocation> {
        let exclusive = self.devices.results.iter().filter(|result| !result.admin_access);
        Ok(model::Allocation {
            devices: exclusive.map(|result| (pool(&result.driver, &result.pool), Sym::from(&result.device))).collect(),
            nodes: self.node_selector.as_ref().map(NodeSelector::convert).transpose()?,
        })
    }
}
