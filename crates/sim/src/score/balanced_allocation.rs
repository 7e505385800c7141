//! NodeResourcesBalancedAllocation: prefers nodes whose resources would be requested in equal shares.

use smallvec::SmallVec;
use unpend_model::Resource;

use super::{MAX_SCORE, Round, node_resources_fit::Load};

pub(super) fn score(round: &Round) -> Option<Vec<i64>> {
    let (resources, wanted) = (&round.profile.scoring.balanced_resources, &round.pod.footprint.requests);
    let wants_none = resources.iter().all(|resource| *resource == Resource::Pods || wanted.get(resource) == 0);
    if wants_none && round.cluster.coverage.simulated_version().minor >= 33 {
        return None;
    }
    Some(round.each(|node| {
        let host = round.cluster.nodes.host(node);
        let shares: SmallVec<[f64; 4]> = resources
            .iter()
            .filter_map(|resource| Load::of(host, resource, host.requested.get(resource), wanted.get(resource)))
            .map(|load| load.requested as f64 / load.allocatable as f64)
            .collect();
        ((1.0 - deviation(&shares)) * MAX_SCORE as f64) as i64
    }))
}

/// The standard deviation. Two values take the short form, as upstream, since the last bit decides the rounding.
fn deviation(shares: &[f64]) -> f64 {
    match shares {
        [] | [_] => 0.0,
        [first, second] => ((first - second) / 2.0).abs(),
        _ => {
            let count = shares.len() as f64;
            let mean = shares.iter().sum::<f64>() / count;
            (shares.iter().map(|share| (share - mean) * (share - mean)).sum::<f64>() / count).sqrt()
        }
    }
}
