//! What happens to a pod's claims when it is given a node, and when it leaves.

use itertools::Itertools;
use unpend_model::{
    Allocation, Cluster, DeviceClaim, Kind, List, NodeId, NodeSelector, NodeTerm, Object, Operator, Owner, Pod, Reach,
    Requirement, Shared, Sym,
};

use super::{
    SPARE_STEPS,
    allocator::{Pick, allocate},
    inventory::Inventory,
    pod_claims,
};

/// The pod's claims, allocated on `node` and reserved for it.
pub(crate) fn reserve(cluster: &Cluster, pod: &Pod, node: NodeId) -> Vec<DeviceClaim> {
    let (waiting, allocated): (Vec<_>, Vec<_>) =
        pod_claims(cluster, pod).flatten().partition(|found| found.claim.allocation.is_none());
    let mut picks = None;
    if !waiting.is_empty() {
        let (mut inventory, claims) =
            (Inventory::new(cluster), waiting.iter().map(|found| &**found.claim).collect_vec());
        let (slices, pools) = inventory.slices(node);
        picks = allocate(&mut inventory, (&slices, &pools), &claims, &mut { SPARE_STEPS }).ok().flatten();
    }
    let reserved = waiting.iter().chain(&allocated).enumerate().map(|(at, found)| {
        let mut claim = DeviceClaim { key: found.key(pod), ..DeviceClaim::clone(found.claim) };
        if found.is_template {
            claim.owner = Some(Shared::new(Owner::new(Kind::Pod, &pod.key.name, &pod.uid)));
        }
        if let (None, Some(picks)) = (&claim.allocation, &picks) {
            claim.allocation = Some(allocation(picks.iter().filter(|pick| pick.claim == at)));
        }
        if !claim.reserved_for.contains(&pod.key.name) {
            claim.reserved_for = claim.reserved_for.edited(|pods| pods.push(pod.key.name.clone()));
        }
        claim
    });
    reserved.collect()
}

/// The pod's claims without it. One that no other pod uses gives its devices back.
pub(crate) fn release(cluster: &Cluster, pod: &Pod) -> Vec<DeviceClaim> {
    let held = pod_claims(cluster, pod).flatten().filter(|found| found.claim.reserved_for.contains(&pod.key.name));
    let released = held.map(|found| {
        let reserved_for = found.claim.reserved_for.edited(|pods| pods.retain(|name| *name != pod.key.name));
        let allocation = found.claim.allocation.clone().filter(|_| !reserved_for.is_empty());
        DeviceClaim { allocation, reserved_for, ..DeviceClaim::clone(found.claim) }
    });
    released.collect()
}

/// How many pods like `pod`, up to `most`, a twin of `node` could give devices to while none of its own are taken.
pub fn copies_when_empty(cluster: &Cluster, pod: &Pod, node: NodeId, most: usize) -> usize {
    if pod.spec.device_claims.is_empty() {
        return most;
    }
    let mut world = cluster.clone();
    for slice in cluster.devices.slices_of(Some(cluster.nodes.name(node))) {
        let holders = cluster.devices.holders_in(&slice.pool);
        for claim in slice.devices.iter().filter_map(|device| holders(&device.name)) {
            world.remove(Kind::ResourceClaim, &claim.key);
        }
    }
    let fits = |number: &usize| {
        let key = pod.key.sibling(&format!("{}~{number}", pod.key.name).into());
        let claims = reserve(&world, &Pod { key, notes: Shared::default(), ..pod.clone() }, node);
        let allocated = claims.iter().all(|claim| claim.allocation.is_some());
        claims.into_iter().for_each(|claim| _ = world.apply(Object::ResourceClaim(Box::new(claim))));
        allocated
    };
    (0..most).take_while(fits).count()
}

/// Whether storing `claim` would take or free no devices but those that `node` alone can reach.
pub(crate) fn is_confined(cluster: &Cluster, claim: &DeviceClaim, node: NodeId) -> bool {
    let own = cluster.devices.slices_of(Some(cluster.nodes.name(node)));
    let before_and_after = cluster.devices.claims.get(&claim.key).map(|old| &**old).into_iter().chain([claim]);
    let mut devices = before_and_after.flat_map(|claim| &claim.allocation).flat_map(|allocation| &allocation.devices);
    devices.all(|(pool, name)| {
        own.iter().any(|slice| slice.pool == *pool && slice.devices.iter().any(|d| d.name == *name))
    })
}

/// The claim can then be used only where all of its devices can.
fn allocation<'a>(picks: impl Iterator<Item = &'a Pick<'a>>) -> Allocation {
    let (mut devices, mut labels, mut fields) = (Vec::new(), Vec::new(), Vec::new());
    for pick in picks {
        if !pick.wish.admin_access {
            devices.push((pick.slice.pool.clone(), pick.device.name.clone()));
        }
        match &pick.slice.reach {
            Reach::Node(name) => {
                fields.push(Requirement::new(&Sym::from("metadata.name"), Operator::In, [name.clone()]))
            }
            // The API server lets a slice have only one term.
            Reach::Selected(selector) => selector.terms.iter().for_each(|term| {
                labels.extend_from_slice(&term.labels);
                fields.extend_from_slice(&term.fields);
            }),
            Reach::AllNodes => {}
        }
    }
    let [labels, fields] = [labels, fields].map(|rules| rules.into_iter().unique().collect::<List<_>>());
    let limited = !labels.is_empty() || !fields.is_empty();
    Allocation { devices, nodes: limited.then(|| NodeSelector { terms: vec![NodeTerm { labels, fields }].into() }) }
}
