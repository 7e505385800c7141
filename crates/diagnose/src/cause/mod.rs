//! Why a pod is stuck, in words. Each kind of check has a module that can say what it does to a set of nodes.

pub mod affinity;
pub mod anti_affinity;
mod autoscaler;
pub mod claims;
mod devices;
mod held;
pub mod origin;
mod ports;
pub mod refusal;
pub mod resources;
pub mod rollout;
pub mod selector;
mod spread;
mod taints;
mod untried;
mod volumes;

use itertools::Itertools;
use unpend_api::{Culprit, Reason, RootCause, State};
use unpend_model::{NodeSet, Resource};
use unpend_sim::Check;

use crate::{case::Case, conflict::is_shortage, words};

/// The cause of one group of like pods.
#[derive(Clone, Debug, Default)]
pub struct Cause {
    pub state: State,
    pub reason: Reason,
    pub finding: Finding,
}

/// What can be said of one check, or of several together.
#[derive(Clone, Debug, Default)]
pub struct Finding {
    /// Each can stand as a sentence, and starts with a word of our own.
    pub clauses: Vec<String>,
    pub pattern: Option<Pattern>,
    pub culprits: Vec<Culprit>,
    /// What to do where there is nothing that we could simulate.
    pub advice: Option<String>,
    /// Something is at work that should clear it.
    pub passing: bool,
}

macro_rules! patterns {
    ($($name:ident),* $(,)?) => {
        /// The finer codes of `rootCause.pattern`. docs/causes.md explains each.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Pattern { $($name),* }

        impl Pattern {
            pub const ALL: &[Self] = &[$(Self::$name),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$name => stringify!($name)),* }
            }
        }
    };
}

patterns! {
    LargerThanAnyNode, UnitTypo, Fragmentation, Shortage, NotAdvertised, PinnedToFullZone, OwnNodeFull,
    HeldByTerminatingPod, HeldByNominatedPod,
    NodeCondition, NodeBeingRemoved, ReservedNodes, SelectedNodesTainted,
    NoSuchLabel, NearMiss, SelectorsConflict, NodeGone,
    BroadSelector, CrossNamespace, MoreReplicasThanDomains, MatchesNothing, AddedByAdmission,
    MissingTopologyKey, UnusableDomain, MinDomains,
    ClaimMissing, ClaimLost, ClaimInUse, NoDefaultClass, EmptyClass, UnknownClass, NoMatchingVolume, ReleasedVolume,
    StaleSelectedNode, CapacityNotPublished, CapacityTooSmall, NoAllowedTopology, ProvisionerSilent, ProvisioningFailed,
    NodeNameBypass, VolumesInDifferentZones, VolumeNodeGone,
    DeviceClaimMissing, DeviceClassMissing, DeviceRequestBroken, NoSuchDevice, DevicesTaken, DevicesScattered,
    DevicesElsewhere,
    RolloutDeadlock, StalePod,
    Quota, LimitRange, MissingClass, Admission,
    UnservedScheduler, SchedulerSilent, RetryDue, SchedulerDisagrees, CannotTell,
}

impl Cause {
    /// `None` while it is too early to call the pod stuck.
    pub fn of(case: &Case) -> Option<Self> {
        let simulated = simulated(case);
        let mut cause = untried::cause(case, simulated)?;
        if cause.finding.passing {
            cause.state = State::Waiting;
        }
        autoscaler::pass_on(case, &mut cause);
        Some(cause)
    }

    pub fn new(reason: Reason, finding: Finding) -> Self {
        Self { state: State::Blocked, reason, finding }
    }

    pub fn message(&self) -> String {
        words::sentence(&self.finding.clauses)
    }

    pub fn root_cause(&self) -> RootCause {
        RootCause {
            reason: self.reason,
            pattern: self.finding.pattern.map(|pattern| pattern.name().into()),
            message: self.message(),
            culprits: self.finding.culprits.iter().unique().cloned().collect(),
        }
    }
}

/// What the simulation alone says. `None` if the pod fits.
pub fn simulated(case: &Case) -> Option<Cause> {
    let conflict = &case.conflict;
    if case.nodes().all().is_empty() {
        return Some(Cause::new(Reason::NoNodes, Finding::new("the cluster has no nodes")));
    }
    let reason = conflict.reason()?;
    let mut finding = Finding::default();
    for check in &conflict.confining {
        finding.extend(confinement(case, check));
    }
    let by_volume = conflict.confining.iter().any(|check| crate::case::reason(check) == Reason::VolumeTopology);
    finding.pattern = None;
    let confined_by = std::mem::take(&mut finding.culprits);

    // Each node is spoken of once. Rules come before the lack of room on the nodes that they leave.
    let mut left = conflict.usable.clone();
    let main = conflict.deciding.first()?;
    for check in conflict.deciding.iter().sorted_by_key(|check| matches!(check, Check::Resource(_))) {
        let failing = if is_shortage(check) { case.failures.failing(is_shortage) } else { case.failing(check) };
        let mut part = describe(case, check, &(&left & &failing));
        left -= &failing;
        if check == main {
            part.culprits.append(&mut finding.culprits);
        } else {
            part.pattern = None;
        }
        finding.extend(part);
    }
    finding.culprits.extend(confined_by);
    if reason == Reason::InsufficientResources
        && matches!(finding.pattern, Some(Pattern::Shortage | Pattern::Fragmentation))
    {
        if by_volume {
            finding.pattern = Some(Pattern::PinnedToFullZone);
        } else if conflict.confining.contains(&Check::Pinned) {
            finding.pattern = Some(Pattern::OwnNodeFull);
        }
    }
    finding.clauses.extend(taints::out_of_service(case));
    let finding = rollout::reframe(case, held::reframe(case, finding));
    Some(Cause::new(reason, finding))
}

/// What `check` does to `nodes`, all of which it rules out.
pub fn describe(case: &Case, check: &Check, nodes: &NodeSet) -> Finding {
    if let Some((.., finding)) = case.described.borrow().iter().find(|(own, there, _)| own == check && there == nodes) {
        return finding.clone();
    }
    let finding = describe_afresh(case, check, nodes);
    case.described.borrow_mut().push((check.clone(), nodes.clone(), finding.clone()));
    finding
}

fn describe_afresh(case: &Case, check: &Check, nodes: &NodeSet) -> Finding {
    match check {
        Check::Cordon => taints::cordoned(case, nodes),
        Check::Taint => taints::tainted(case, nodes),
        Check::Pinned | Check::PinnedNowhere | Check::EnforcedAffinity | Check::NodeSelector | Check::NodeAffinity => {
            selector::describe(case, check, nodes)
        }
        Check::HostPort => ports::describe(case, nodes),
        Check::Resource(Resource::Pods) => resources::slots(case, nodes),
        Check::Resource(resource) => resources::describe(case, resource, nodes),
        Check::ClaimInUse => volumes::in_use(case),
        Check::VolumeLimit => volumes::limit(case, nodes),
        Check::Claim(name, problem) => claims::refused(case, name, problem),
        Check::VolumeAffinity(name) | Check::VolumeZone(name) => volumes::out_of_reach(case, check, name, nodes),
        Check::VolumeBinding(name) => claims::unbindable(case, name, nodes),
        Check::StorageCapacity(name) => claims::no_capacity(case, name, nodes),
        Check::SpreadLabel(index) => spread::unlabelled(case, *index, nodes),
        Check::Spread(index) => spread::skewed(case, *index, nodes),
        Check::PodAffinity => affinity::describe(case, nodes),
        Check::PodAntiAffinity(index) => anti_affinity::own(case, *index, nodes),
        Check::ExistingAntiAffinity => anti_affinity::theirs(case, nodes),
        Check::DeviceClaim(..) | Check::DeviceFault(..) | Check::Devices | Check::DeviceReach(_) => {
            devices::describe(case, check, nodes)
        }
    }
}

/// The same from the other side: where a check that is not the cause holds the pod to.
fn confinement(case: &Case, check: &Check) -> Finding {
    let inside = case.attempt.scope() - &case.failing(check);
    match check {
        Check::Pinned | Check::EnforcedAffinity | Check::NodeSelector | Check::NodeAffinity => {
            selector::confines(case, check, &inside)
        }
        Check::VolumeAffinity(name) | Check::VolumeZone(name) => volumes::pins(case, name, &inside),
        Check::VolumeBinding(name) | Check::StorageCapacity(name) => {
            Finding::new(format!("claim {name} can get a volume only on {}", case.name_place(&inside)))
        }
        Check::Resource(_) => Finding::default(),
        _ => describe(case, check, &case.failing(check)),
    }
}

impl Finding {
    pub fn new(clause: impl Into<String>) -> Self {
        Self { clauses: vec![clause.into()], ..Self::default() }
    }

    #[must_use]
    pub fn pattern(self, pattern: impl Into<Option<Pattern>>) -> Self {
        Self { pattern: pattern.into().or(self.pattern), ..self }
    }

    #[must_use]
    pub fn blaming(mut self, culprits: impl IntoIterator<Item = Culprit>) -> Self {
        self.culprits.extend(culprits);
        self
    }

    #[must_use]
    pub fn advising(self, advice: impl Into<String>) -> Self {
        Self { advice: Some(advice.into()), ..self }
    }

    #[must_use]
    pub fn and(mut self, clause: impl Into<Option<String>>) -> Self {
        self.clauses.extend(clause.into());
        self
    }

    /// Our own pattern and advice stand, if we have any.
    pub fn extend(&mut self, other: Self) {
        self.clauses.extend(other.clauses);
        self.culprits.extend(other.culprits);
        self.pattern = self.pattern.or(other.pattern);
        self.advice = self.advice.take().or(other.advice);
        self.passing |= other.passing;
    }
}
