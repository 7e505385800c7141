//! Chooses the checks that matter. The scheduler's largest count is usually about nodes that the pod was never for.

use itertools::Itertools;
use unpend_api::Reason;
use unpend_model::{NodeSet, Resource};
use unpend_sim::{Check, Plugin};

use crate::{
    case::{Case, reason},
    taint::Purpose,
};

/// Nodes are set aside rung by rung, from those that the pod is not meant for to those that are merely full. The rung
/// that would leave none holds the cause.
#[derive(Clone, Debug, Default)]
pub struct Conflict {
    /// The nodes that reach the deciding rung: those that the pod could really use.
    pub usable: NodeSet,
    /// The selectors and volumes that confine the pod to them.
    pub confining: Vec<Check>,
    /// The smallest set of checks that rules out every usable node, the most telling first. All resources but pod
    /// slots count as one, which the scarcest stands for. Empty if the pod fits.
    pub deciding: Vec<Check>,
}

/// More checks than this are not searched for a smallest set.
const LARGEST_SEARCH: usize = 4;

impl Conflict {
    pub fn among(case: &Case, nodes: &NodeSet) -> Self {
        let mut conflict = Self { usable: nodes.clone(), ..Self::default() };
        if let Some(check) = case.attempt.pre_filter_failure() {
            conflict.deciding.push(check.clone());
            return conflict;
        }
        for (rung, checks) in ladder(case) {
            let cutting = checks.into_iter().filter(|(_, failing)| failing.intersects(&conflict.usable)).collect_vec();
            let left = cutting.iter().fold(conflict.usable.clone(), |left, (_, failing)| &left - failing);
            if left.is_empty() {
                conflict.deciding = smallest_cover(&cutting, &conflict.usable);
                break;
            }
            if rung <= Rung::Volumes {
                conflict.confining.extend(cutting.into_iter().map(|(check, _)| check));
            }
            conflict.usable = left;
        }
        conflict
    }

    pub fn reason(&self) -> Option<Reason> {
        self.deciding.first().map(reason)
    }

    pub fn involves(&self, wanted: impl Fn(&Check) -> bool) -> bool {
        self.deciding.iter().any(wanted)
    }
}

/// Any resource but pod slots.
pub fn is_shortage(check: &Check) -> bool {
    matches!(check, Check::Resource(resource) if *resource != Resource::Pods)
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rung {
    Pinned,
    Selectors,
    Volumes,
    KeptForOthers,
    SetAside,
    Unwell,
    Unlabelled,
    Occupied,
}

fn ladder(case: &Case) -> Vec<(Rung, Vec<(Check, NodeSet)>)> {
    let mut steps = Vec::new();
    for (check, nodes) in &case.failures.by_check {
        let rung = match (check, check.plugin()) {
            (Check::Taint, _) => continue,
            _ if is_shortage(check) => continue,
            (Check::Pinned, _) => Rung::Pinned,
            (_, Plugin::NodeAffinity) => Rung::Selectors,
            (Check::DeviceReach(_), _) | (_, Plugin::VolumeBinding | Plugin::VolumeZone) => Rung::Volumes,
            (Check::Cordon, _) => Rung::Unwell,
            (Check::SpreadLabel(_), _) => Rung::Unlabelled,
            _ => Rung::Occupied,
        };
        steps.push((rung, (check.clone(), nodes.clone())));
    }
    for (purpose, nodes) in &case.tainted {
        let rung = match purpose {
            _ if purpose.is_passing() => Rung::Unwell,
            Purpose::Deliberate => Rung::SetAside,
            _ if purpose.welcomes(case.spec()) => Rung::SetAside,
            _ => Rung::KeptForOthers,
        };
        match steps.iter_mut().find(|(own, (check, _))| *own == rung && *check == Check::Taint) {
            Some((_, (_, known))) => *known |= nodes,
            None => steps.push((rung, (Check::Taint, nodes.clone()))),
        }
    }
    // A node without the device that the pod wants is no more meant for it than one without its labels.
    for (check, failing) in case.failures.by_check.iter().filter(|(check, _)| is_shortage(check)) {
        if let Check::Resource(resource @ Resource::Other(_)) = check {
            let lacking = failing.filter(|node| case.nodes().allocatable(node, resource) == 0);
            steps.push((Rung::Selectors, (check.clone(), lacking)));
        }
    }
    let eligible = case.eligible();
    let shortages = case.failures.by_check.iter().filter(|(check, _)| is_shortage(check));
    if let Some((scarcest, _)) = shortages.rev().max_by_key(|(_, nodes)| ((nodes & &eligible).len(), nodes.len())) {
        steps.push((Rung::Occupied, (scarcest.clone(), case.failures.failing(is_shortage))));
    }
    // Where one check alone rules out every node, a rule about other pods tells more than a lack of room does.
    steps.sort_by_key(|(rung, (check, _))| {
        (*rung, matches!(check, Check::Resource(_) | Check::VolumeLimit), *check != Check::ClaimInUse)
    });
    steps
        .into_iter()
        .chunk_by(|(rung, _)| *rung)
        .into_iter()
        .map(|(rung, steps)| (rung, steps.map(|step| step.1).collect()))
        .collect()
}

fn smallest_cover(checks: &[(Check, NodeSet)], nodes: &NodeSet) -> Vec<Check> {
    let left_by =
        |chosen: &[&(Check, NodeSet)]| chosen.iter().fold(nodes.clone(), |left, (_, failing)| &left - failing);
    let mut sets =
        (1..=LARGEST_SEARCH.min(checks.len())).flat_map(|size| checks.iter().combinations(size)).take(10_000);
    let cover = sets.find(|chosen| left_by(chosen).is_empty()).unwrap_or_else(|| checks.iter().collect());
    // The most telling is the one whose removal would open the most nodes.
    let opens = |check: &Check| left_by(&checks.iter().filter(|(other, _)| other != check).collect_vec()).len();
    cover
        .into_iter()
        .map(|(check, _)| check.clone())
        .sorted_by_cached_key(|check| std::cmp::Reverse(opens(check)))
        .collect()
}
