//! Nodes, their taints, and the selectors that choose among them.

use std::fmt;

use crate::{Key, Labels, List, Requirement, Resources, Sym};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Node {
    pub key: Key,
    pub labels: Labels,
    pub taints: List<Taint>,
    pub cordoned: bool,
    pub allocatable: Resources,
    /// Only the conditions that report trouble.
    pub problems: List<NodeCondition>,
    /// Each name of each image, with its size in bytes.
    pub images: List<(Sym, i64)>,
}

impl Node {
    pub const HOSTNAME: &str = "kubernetes.io/hostname";
    pub const ZONE: &str = "topology.kubernetes.io/zone";
    pub const LEGACY_ZONE: &str = "failure-domain.beta.kubernetes.io/zone";

    pub fn name(&self) -> &Sym {
        &self.key.name
    }

    pub fn zone(&self) -> Option<&Sym> {
        [Self::ZONE, Self::LEGACY_ZONE].into_iter().filter_map(|key| self.labels.value(key)).find(|z| !z.is_empty())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct NodeCondition {
    pub kind: Sym,
    pub status: Sym,
    pub reason: Sym,
    pub message: Sym,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Taint {
    pub key: Sym,
    pub value: Sym,
    pub effect: Effect,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Effect {
    NoSchedule,
    PreferNoSchedule,
    NoExecute,
}

impl Effect {
    pub const ALL: [Self; 3] = [Self::NoSchedule, Self::PreferNoSchedule, Self::NoExecute];

    pub fn name(self) -> &'static str {
        ["NoSchedule", "PreferNoSchedule", "NoExecute"][self as usize]
    }
}

/// As `kubectl taint` writes it.
impl fmt::Display for Taint {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let equals = if self.value.is_empty() { "" } else { "=" };
        write!(f, "{}{equals}{}:{}", self.key, self.value, self.effect.name())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Toleration {
    /// Empty matches every key.
    pub key: Sym,
    pub operator: TolerationOperator,
    pub value: Sym,
    pub effect: Option<Effect>,
    pub seconds: Option<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TolerationOperator {
    Equal,
    Exists,
    /// The numeric operators of Kubernetes 1.35 are kept, but not modelled.
    Lt,
    Gt,
}

impl TolerationOperator {
    pub const ALL: [Self; 4] = [Self::Equal, Self::Exists, Self::Lt, Self::Gt];

    pub fn name(self) -> &'static str {
        ["Equal", "Exists", "Lt", "Gt"][self as usize]
    }
}

impl Toleration {
    /// Tolerates every value of `key`.
    pub fn any_value(key: impl Into<Sym>, effect: Effect) -> Self {
        let operator = TolerationOperator::Exists;
        Self { key: key.into(), operator, value: Sym::default(), effect: Some(effect), seconds: None }
    }

    pub fn tolerates(&self, taint: &Taint) -> bool {
        self.effect.is_none_or(|effect| effect == taint.effect)
            && (self.key.is_empty() || self.key == taint.key)
            && match self.operator {
                TolerationOperator::Equal => self.value == taint.value,
                TolerationOperator::Exists => true,
                TolerationOperator::Lt | TolerationOperator::Gt => false,
            }
    }
}

/// Admits the nodes that meet any one term.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct NodeSelector {
    pub terms: List<NodeTerm>,
}

/// Admits the nodes that meet every requirement; with none, it admits no node.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct NodeTerm {
    pub labels: List<Requirement>,
    /// Requirements on `metadata.name`, the only field that can be selected.
    pub fields: List<Requirement>,
}
