//! Counts the devices that could serve a request, for a diagnosis to quote.

use std::{ptr, sync::Arc};

use rustc_hash::FxHashMap;
use unpend_model::{Cluster, DeviceClaim, DeviceWish, NodeId, NodeSet};

use super::inventory::Inventory;

/// The devices that some nodes can reach. A shared one counts once.
#[derive(Default)]
pub struct Supply<'a> {
    pub of_class: usize,
    /// Those of the class that also meet the request's own selectors.
    pub matching: usize,
    /// The claim that holds each matching device that is taken.
    pub taken: Vec<&'a Arc<DeviceClaim>>,
    /// The most matching devices on one node, taken or not.
    pub most_on_a_node: usize,
    /// The first node with the most matching devices that are free, and how many those are.
    pub most_free: Option<(NodeId, usize)>,
    /// The nodes whose free devices are enough for this request alone.
    pub enough: NodeSet,
}

pub fn supply<'a>(cluster: &'a Cluster, wish: &'a DeviceWish, among: &NodeSet) -> Supply<'a> {
    let (mut inventory, mut supply) = (Inventory::new(cluster), Supply::default());
    let mut by_slice = FxHashMap::default();
    for node in cluster.nodes.in_order(among) {
        let (mut matching, mut taken) = (0, 0);
        for slice in inventory.slices(node).0 {
            let (here, held) = *by_slice.entry(ptr::from_ref(slice)).or_insert_with(|| {
                let (mut here, before) = (0, supply.taken.len());
                for offer in
                    inventory.offers(slice, &wish.class, &wish.selectors, false).filter(|offer| offer.failure.is_none())
                {
                    here += 1;
                    supply.taken.extend(offer.holder.filter(|_| !wish.admin_access));
                }
                supply.matching += here;
                let is_whole = wish.selectors.is_empty() || here == slice.devices.len();
                supply.of_class +=
                    if is_whole { here } else { inventory.offers(slice, &wish.class, &[], false).count() };
                (here, supply.taken.len() - before)
            });
            matching += here;
            taken += held;
        }
        let free = matching - taken;
        supply.most_on_a_node = supply.most_on_a_node.max(matching);
        if free > supply.most_free.map_or(0, |(_, most)| most) {
            supply.most_free = Some((node, free));
        }
        if free >= wish.count.unwrap_or(matching.max(1)) {
            supply.enough.insert(node);
        }
    }
    supply
}
