//! Device slices by the node that they are on, and the claim that holds each device.

use std::sync::Arc;

use imbl::OrdMap;
use smallvec::SmallVec;

use super::{Store, slab::Map};
use crate::{DeviceClaim, DeviceSlice, Key, Reach, Sym};

#[derive(Clone, Default)]
pub struct Devices {
    pub slices: Store<DeviceSlice>,
    pub claims: Store<DeviceClaim>,
    /// Each list is sorted by pool, then name. Slices that are not tied to one node are under `None`.
    by_node: Map<Option<Sym>, Arc<Vec<Arc<DeviceSlice>>>>,
    /// By the addresses of the pool's name, the device's name and the claim, which keeps all three alive.
    holders: OrdMap<(usize, usize, usize), Arc<DeviceClaim>>,
}

impl Devices {
    /// The slices of one node's own devices, or with `None` those that several nodes can reach.
    pub fn slices_of(&self, node: Option<&Sym>) -> &[Arc<DeviceSlice>] {
        self.by_node.get(&node.cloned()).map_or(&[], |slices| slices)
    }

    /// A lookup of the claim that holds a device of `pool`, by the device's name.
    pub fn holders_in<'a>(&'a self, pool: &Sym) -> impl Fn(&Sym) -> Option<&'a Arc<DeviceClaim>> + use<'a> {
        let entries = self.holders.range((pool.address(), 0, 0)..).take_while(|((own, ..), _)| *own == pool.address());
        let held: SmallVec<[_; 8]> = entries.map(|((_, device, _), claim)| (*device, claim)).collect();
        move |device| held.binary_search_by_key(&device.address(), |(known, _)| *known).ok().map(|at| held[at].1)
    }

    pub(crate) fn put_slice(&mut self, slice: DeviceSlice) -> bool {
        if self.slices.get(&slice.key).is_some_and(|old| **old == slice) {
            return false;
        }
        self.take_slice(&slice.key);
        let slice = Arc::new(slice);
        let siblings = Arc::make_mut(self.by_node.entry(home(&slice)).or_default());
        let at = siblings.partition_point(|known| (&known.pool, &known.key) < (&slice.pool, &slice.key));
        siblings.insert(at, slice.clone());
        self.slices.insert(slice);
        true
    }

    pub(crate) fn take_slice(&mut self, key: &Key) -> bool {
        let Some(old) = self.slices.remove(key) else { return false };
        let siblings = Arc::make_mut(self.by_node.entry(home(&old)).or_default());
        siblings.retain(|known| known.key != *key);
        if siblings.is_empty() {
            self.by_node.remove(&home(&old));
        }
        true
    }

    pub(crate) fn put_claim(&mut self, claim: DeviceClaim) -> bool {
        if self.claims.get(&claim.key).is_some_and(|old| **old == claim) {
            return false;
        }
        self.take_claim(&claim.key);
        let claim = Arc::new(claim);
        self.holders.extend(holdings(&claim).map(|entry| (entry, claim.clone())));
        self.claims.insert(claim);
        true
    }

    pub(crate) fn take_claim(&mut self, key: &Key) -> bool {
        let Some(old) = self.claims.remove(key) else { return false };
        for entry in holdings(&old) {
            self.holders.remove(&entry);
        }
        true
    }
}

fn home(slice: &DeviceSlice) -> Option<Sym> {
    match &slice.reach {
        Reach::Node(name) => Some(name.clone()),
        Reach::Selected(_) | Reach::AllNodes => None,
    }
}

fn holdings(claim: &Arc<DeviceClaim>) -> impl Iterator<Item = (usize, usize, usize)> {
    let devices = claim.allocation.iter().flat_map(|allocation| &allocation.devices);
    devices.map(|(pool, device)| (pool.address(), device.address(), Arc::as_ptr(claim).addr()))
}
