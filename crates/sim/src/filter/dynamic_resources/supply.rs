//! Counts the devices that could serve a request, for a diagnosis to quote.

use std::{ptr, sync::Arc};

use itertools::Itertools;
use rustc_hash::FxHashMap;
use unpend_model::{Cluster, DeviceClaim, DeviceWish, List, NodeId, NodeSet};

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

pub fn supply<'a>(cluster: &'a Cluster, wish: &DeviceWish, among: &NodeSet) -> Supply<'a> {
    let whole_class = DeviceWish { selectors: List::default(), ..wish.clone() };
    let (mut inventory, mut supply) = (Inventory::new(cluster), Supply::default());
    let mut by_slice = FxHashMap::default();
    for node in cluster.nodes.in_order(among) {
        let (mut matching, mut taken) = (0, 0);
        for slice in inventory.slices(node).0 {
            let (here, held) = *by_slice.entry(ptr::from_ref(slice)).or_insert_with(|| {
                let offers = inventory.offers(slice, wish, false).filter(|offer| offer.failure.is_none()).collect_vec();
                let held = offers.iter().filter(|offer| offer.taken && !wish.admin_access);
                let before = supply.taken.len();
                supply.taken.extend(held.filter_map(|offer| cluster.devices.holder(&slice.pool, &offer.device.name)));
                supply.matching += offers.len();
                supply.of_class += if wish.selectors.is_empty() {
                    offers.len()
                } else {
                    inventory.offers(slice, &whole_class, false).count()
                };
                (offers.len(), supply.taken.len() - before)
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
