//! The devices that each node can reach, and which of them suit a request.

use std::{ptr, rc::Rc, sync::Arc};

use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use unpend_model::{Cluster, Device, DeviceClaim, DeviceSlice, DeviceWish, NodeId, NodeSet, Reach, Sym};

use super::selector::{Failure, Selector};

pub(super) struct Inventory<'a> {
    pub cluster: &'a Cluster,
    /// The slices that are not tied to one node, each with the nodes that reach it.
    shared: Vec<(&'a DeviceSlice, NodeSet)>,
    selectors: FxHashMap<&'a Sym, Selector<'a>>,
    shared_offers: FxHashMap<(*const DeviceSlice, &'a DeviceWish), Rc<[Offer<'a>]>>,
    repeats_a_name: FxHashMap<&'a Sym, bool>,
}

/// What is wrong with the pools that one node reaches.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct PoolState {
    /// Some slices have yet to be published, or are for other nodes.
    pub incomplete: bool,
    /// Two devices have one name.
    pub invalid: bool,
}

/// A device that a request might take.
#[derive(Clone)]
pub(super) struct Offer<'a> {
    pub slice: &'a DeviceSlice,
    pub device: &'a Device,
    /// The claim that has taken it.
    pub holder: Option<&'a Arc<DeviceClaim>>,
    /// The selector that gave no answer for it.
    pub failure: Option<(&'a Sym, Failure)>,
}

impl<'a> Inventory<'a> {
    pub fn new(cluster: &'a Cluster) -> Self {
        let reach = |slice: &DeviceSlice| match &slice.reach {
            Reach::Selected(selector) => cluster.nodes.matching(selector),
            _ => cluster.nodes.all().clone(),
        };
        Self {
            cluster,
            shared: cluster.devices.slices_of(None).iter().map(|slice| (&**slice, reach(slice))).collect(),
            selectors: FxHashMap::default(),
            shared_offers: FxHashMap::default(),
            repeats_a_name: FxHashMap::default(),
        }
    }

    /// The newest slices of each pool that `node` reaches, and what is wrong with any of those pools.
    pub fn slices(&mut self, node: NodeId) -> (SmallVec<[&'a DeviceSlice; 4]>, PoolState) {
        let own = self.cluster.devices.slices_of(Some(self.cluster.nodes.name(node))).iter().map(|slice| &**slice);
        let shared = self.shared.iter().filter(|(_, nodes)| nodes.contains(node)).map(|(slice, _)| *slice);
        let reached: SmallVec<[_; 4]> = own.merge_by(shared, |a, b| a.pool <= b.pool).collect();
        let (mut current, mut state) = (SmallVec::new(), PoolState::default());
        for pool in reached.chunk_by(|a, b| a.pool == b.pool) {
            let (first, newest) = (current.len(), pool.iter().map(|slice| slice.generation).max());
            current.extend(pool.iter().copied().filter(|slice| Some(slice.generation) == newest));
            let pool: &[&DeviceSlice] = &current[first..];
            state.incomplete |= pool.len() != pool[0].pool_slices;
            if pool.len() > 1 {
                let repeats = || !pool.iter().flat_map(|slice| &slice.devices).map(|device| &device.name).all_unique();
                state.invalid |= *self.repeats_a_name.entry(&pool[0].pool).or_insert_with(repeats);
            }
        }
        (current, state)
    }

    /// Adds the devices of `slice` that matter to `wish`. Taken ones matter only when it asks for all, or as an admin.
    pub fn add_offers(&mut self, slice: &'a DeviceSlice, wish: &'a DeviceWish, offers: &mut Vec<Offer<'a>>) {
        let only_free = wish.count.is_some() && !wish.admin_access && slice.unmodelled.is_none();
        if matches!(slice.reach, Reach::Node(_)) {
            return offers.extend(self.offers(slice, &wish.class, &wish.selectors, only_free));
        }
        let key = (ptr::from_ref(slice), wish);
        if !self.shared_offers.contains_key(&key) {
            let found = self.offers(slice, &wish.class, &wish.selectors, only_free).collect();
            self.shared_offers.insert(key, found);
        }
        offers.extend_from_slice(&self.shared_offers[&key]);
    }

    /// The devices of `slice` that neither the class's selectors nor a request's `own` turn down.
    pub fn offers(
        &mut self,
        slice: &'a DeviceSlice,
        class: &Sym,
        own: &'a [Sym],
        only_free: bool,
    ) -> impl Iterator<Item = Offer<'a>> {
        let cluster = self.cluster;
        let of_class = cluster.device_classes.named(class).map_or(&[][..], |class| &class.selectors);
        // Where we may have misread the devices, any of the class might do.
        let own = if slice.unmodelled.is_some() { &[][..] } else { own };
        let holders = cluster.devices.holders_in(&slice.pool);
        slice.devices.iter().filter_map(move |device| {
            let holder = holders(&device.name);
            if only_free && holder.is_some() {
                return None;
            }
            let mut failure = None;
            for expression in of_class.iter().chain(own) {
                let selector = self.selectors.entry(expression).or_insert_with(|| Selector::new(expression));
                match selector.matches(&slice.driver, device) {
                    Ok(true) => continue,
                    Ok(false) => return None,
                    Err(why) => failure = Some((expression, why)),
                }
                break;
            }
            Some(Offer { slice, device, holder, failure })
        })
    }
}
