//! DynamicResources: where a pod's device claims are allocated, and where the others can be.

mod allocator;
mod claims;
mod inventory;
mod reservation;
mod selector;
mod supply;

use std::{ptr, sync::Arc};

use allocator::{Halt, allocate};
pub use claims::{PodClaim, pod_claims};
use inventory::Inventory;
use itertools::{EitherOrBoth, Itertools};
pub use reservation::copies_when_empty;
pub(crate) use reservation::{is_confined, release, reserve};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
pub use supply::{Supply, supply};
use unpend_model::{Cluster, DeviceClaim, Kind, NodeId, NodeSet, Pod, Reach, Resource, Sym};

use super::{Change, Constraint, Setup};
use crate::{Check, Unknown};

/// Why a claim keeps the scheduler from looking at any node.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DeviceProblem {
    Missing,
    /// The name beside it is the template's.
    TemplateMissing,
    Deleting,
    ClassMissing {
        request: Sym,
        class: Sym,
    },
}

/// Why allocation ends in an error. One such node, once the scheduler comes to it, fails the pod on all of them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DeviceFault {
    SelectorFails {
        request: Sym,
        expression: Sym,
        why: Sym,
    },
    TooMany {
        wanted: usize,
        limit: usize,
    },
    /// A request for all devices, which do not share an attribute that they must.
    AllCannotMatch {
        request: Sym,
        attribute: Sym,
    },
}

/// How many pods one claim can be reserved for.
const CONSUMER_LIMIT: usize = 256;
/// The steps of search that one pod may spend on hard nodes, beyond each node's own share.
const SPARE_STEPS: usize = 200_000;

pub(super) fn prepare(setup: &mut Setup) {
    let (cluster, pod) = (setup.cluster, setup.pod);
    if pod.spec.device_claims.is_empty() {
        return;
    }
    if cluster.coverage.simulated_version().minor < 34 {
        return setup.doubt(Unknown::Unmodelled("device claims on a Kubernetes before 1.34".into()));
    }
    let mut claims = Vec::new();
    for found in pod_claims(cluster, pod) {
        match found {
            Ok(found) if found.claim.terminating => setup.refuse(found.problem(DeviceProblem::Deleting)),
            Ok(found) => claims.push(found),
            Err((name, problem)) => {
                let made = problem == DeviceProblem::Missing || setup.sees(Kind::ResourceClaimTemplate);
                if setup.sees(Kind::ResourceClaim) && made {
                    setup.refuse(Check::DeviceClaim(name, problem));
                }
            }
        }
    }
    let waiting: Vec<_> = claims.iter().filter(|found| found.claim.allocation.is_none()).collect();
    if !waiting.is_empty() && can_allocate(setup, &waiting) {
        allocate_waiting(setup, &waiting);
    }
    for PodClaim { claim, .. } in &claims {
        if let Some(selector) = claim.allocation.as_ref().and_then(|allocation| allocation.nodes.as_ref()) {
            setup.allow_only(Check::DeviceReach(claim.key.name.clone()), &cluster.nodes.matching(selector));
        }
        if claim.reserved_for.len() >= CONSUMER_LIMIT && !claim.reserved_for.contains(&pod.key.name) {
            setup.doubt(Unknown::Unmodelled(format!("a device claim that {CONSUMER_LIMIT} pods share already")));
        }
    }
}

/// Whether a device class stands in for this extended resource on the nodes that do not advertise it.
pub(super) fn serves(cluster: &Cluster, resource: &Resource) -> bool {
    let Resource::Other(name) = resource else { return false };
    name.starts_with("deviceclass.resource.kubernetes.io/")
        || cluster.device_classes.unordered().any(|class| class.extended_resource.as_ref() == Some(name))
}

fn can_allocate(setup: &mut Setup, waiting: &[&PodClaim]) -> bool {
    if !setup.cluster.device_taint_rules.is_empty() {
        setup.doubt(Unknown::Unmodelled("device taints that a DeviceTaintRule sets".into()));
    } else if setup.cluster.coverage.simulated_version().minor > 34 {
        setup.sees(Kind::DeviceTaintRule);
    }
    let mut can = [Kind::DeviceClass, Kind::ResourceSlice, Kind::ResourceClaim].map(|kind| setup.sees(kind));
    let sees_classes = can[0];
    for found in waiting {
        if let Some(feature) = found.claim.unmodelled {
            setup.doubt(Unknown::Unmodelled(feature.into()));
            can.fill(false);
        }
        let mut wishes = found.claim.requests.iter().flat_map(|request| &request.alternatives);
        if let Some(wish) =
            wishes.find(|wish| sees_classes && setup.cluster.device_classes.named(&wish.class).is_none())
        {
            let (request, class) = (wish.name.clone(), wish.class.clone());
            setup.refuse(found.problem(DeviceProblem::ClassMissing { request, class }));
            can.fill(false);
        }
    }
    can == [true; 3]
}

fn allocate_waiting(setup: &mut Setup, waiting: &[&PodClaim]) {
    let (cluster, claims) = (setup.cluster, Vec::from_iter(waiting.iter().map(|found| found.claim.clone())));
    let (short, halts) = survey(cluster, &claims, setup.scope());
    let earlier = setup.out.checks.len();
    for (halt, nodes) in halts {
        // The scheduler allocates only on nodes that pass its other filters, as they are or without some victims.
        let others = || setup.out.checks[..earlier].iter().map(|(_, other)| other);
        match halt {
            Halt::Fault(claim, fault) => {
                let check = Check::DeviceFault(claims[claim].key.name.clone(), fault);
                let passes = |node| others().all(|other| !other.rejects(cluster, node, Change::default()));
                if nodes.iter().any(passes) { setup.refuse(check) } else { setup.exclude(check, &nodes) }
            }
            Halt::Unknown(what) => {
                if !others().fold(nodes, |left, other| &left - &other.hopeless(cluster, &left)).is_empty() {
                    setup.doubt(Unknown::Unmodelled(what.to_string()));
                }
            }
        }
    }
    setup.add(Check::Devices, Shortfall { claims, short });
}

/// The nodes that cannot meet the claims which have yet to be allocated. Evictions do not count: a victim's devices
/// are freed only later, by another controller.
pub(crate) struct Shortfall {
    claims: Vec<Arc<DeviceClaim>>,
    short: NodeSet,
}

impl Shortfall {
    /// Whether `pod` asks for just the same, so that the verdicts hold for it too.
    pub fn suits(&self, cluster: &Cluster, pod: &Pod) -> bool {
        pod_claims(cluster, pod).zip_longest(&self.claims).all(|pair| {
            let EitherOrBoth::Both(Ok(PodClaim { claim, .. }), own) = pair else { return false };
            let waits = claim.allocation.is_none() && !claim.terminating && claim.unmodelled.is_none();
            waits && claim.requests == own.requests && claim.constraints == own.constraints
        })
    }

    /// Judges one node again. `false` if that ends in neither a yes nor a no.
    pub fn revisit(&mut self, cluster: &Cluster, node: NodeId) -> bool {
        let (short, halts) = survey(cluster, &self.claims, &[node].into_iter().collect());
        self.short.remove(node);
        self.short |= &short;
        halts.is_empty()
    }
}

impl Constraint for Shortfall {
    fn rejects(&self, _: &Cluster, node: NodeId, _: Change) -> bool {
        self.short.contains(node)
    }

    fn rejected(&self, _: &Cluster, among: &NodeSet) -> NodeSet {
        among & &self.short
    }

    fn hopeless(&self, _: &Cluster, _: &NodeSet) -> NodeSet {
        self.short.clone()
    }
}

/// The nodes that cannot meet the claims, and those on which the search halts.
fn survey(cluster: &Cluster, claims: &[Arc<DeviceClaim>], among: &NodeSet) -> (NodeSet, Vec<(Halt, NodeSet)>) {
    let claims = &Vec::from_iter(claims.iter().map(|claim| &**claim));
    let (mut short, mut halts) = (NodeSet::default(), Vec::<(Halt, NodeSet)>::new());
    let (mut inventory, mut spare_steps) = (Inventory::new(cluster), SPARE_STEPS);
    // Nodes that reach the same shared slices, and have none of their own, fare alike.
    let mut alike = FxHashMap::default();
    for node in cluster.nodes.in_order(among) {
        let (slices, pools) = inventory.slices(node);
        let mut search = || allocate(&mut inventory, (&slices, &pools), claims, &mut spare_steps).map(|p| p.is_some());
        let outcome = if slices.iter().any(|slice| matches!(slice.reach, Reach::Node(_))) {
            search()
        } else {
            let shared: SmallVec<[_; 4]> = slices.iter().map(|slice| ptr::from_ref(*slice)).collect();
            alike.entry(shared).or_insert_with(search).clone()
        };
        match outcome {
            Ok(true) => {}
            Ok(false) => short.insert(node),
            Err(halt) => match halts.iter_mut().find(|(known, _)| *known == halt) {
                Some((_, nodes)) => nodes.insert(node),
                None => halts.push((halt, [node].into_iter().collect())),
            },
        }
    }
    (short, halts)
}
