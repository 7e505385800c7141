//! Searches one node's devices for a set that meets every request and constraint of a pod's claims.

use std::ptr;

use unpend_model::{Device, DeviceClaim, DeviceConstraint, DeviceSlice, DeviceWish, Sym};

use super::{
    DeviceFault,
    inventory::{Inventory, Offer, PoolState},
    selector::Failure,
};

/// The most devices that one claim can hold.
const CLAIM_LIMIT: usize = 32;
/// How many devices the search may try on one node, beyond what is left of the pod's spare budget.
const STEPS_PER_NODE: usize = 200;

/// One device for the claim at this position.
#[derive(Clone, Copy)]
pub(super) struct Pick<'a> {
    pub claim: usize,
    pub wish: &'a DeviceWish,
    pub slice: &'a DeviceSlice,
    pub device: &'a Device,
}

/// Why the search ended with neither a yes nor a no.
#[derive(Clone, PartialEq)]
pub(super) enum Halt {
    /// The scheduler gives up on the whole pod.
    Fault(usize, DeviceFault),
    /// What we cannot judge, as a noun phrase.
    Unknown(Sym),
}

/// `None` if the claims cannot all be met. Steps beyond the node's own share are taken from `spare_steps`.
pub(super) fn allocate<'a>(
    inventory: &mut Inventory<'a>,
    (slices, pools): (&[&'a DeviceSlice], &PoolState),
    claims: &[&'a DeviceClaim],
    spare_steps: &mut usize,
) -> Result<Option<Vec<Pick<'a>>>, Halt> {
    if pools.invalid {
        return Err(Halt::Unknown("a device pool that names one device twice".into()));
    }
    let mut requests = Vec::new();
    for (at, claim) in claims.iter().enumerate() {
        let first = requests.len();
        for request in &claim.requests {
            let mut alternatives = Vec::with_capacity(request.alternatives.len());
            for wish in &request.alternatives {
                // From 1.35 the scheduler takes nothing from such a pool.
                let whole_pools = wish.count.is_none() || inventory.cluster.coverage.simulated_version().minor >= 35;
                if pools.incomplete && whole_pools {
                    return Err(Halt::Unknown("a device pool of which a node sees only some slices".into()));
                }
                let mut offers = Vec::new();
                slices.iter().for_each(|slice| inventory.add_offers(slice, wish, &mut offers));
                let alternative = Alternative { claim: at, constraints: &claim.constraints, wish, offers };
                alternative.vet()?;
                alternatives.push(alternative);
            }
            requests.push(alternatives);
        }
        let least = |request: &Vec<Alternative>| request.iter().map(Alternative::count).min().unwrap_or(0);
        let wanted = requests[first..].iter().map(least).fold(0, usize::saturating_add);
        if wanted > CLAIM_LIMIT {
            return Err(Halt::Fault(at, DeviceFault::TooMany { wanted, limit: CLAIM_LIMIT }));
        }
    }
    let mut search = Search { picks: Vec::new(), steps_left: *spare_steps + STEPS_PER_NODE, passed_over: None };
    let found = search.meet(&requests);
    *spare_steps = search.steps_left.min(*spare_steps);
    match (found?, search.passed_over) {
        (true, _) => Ok(Some(search.picks)),
        (false, Some(feature)) => Err(Halt::Unknown(feature.into())),
        (false, None) => Ok(None),
    }
}

/// One way to meet one request on this node.
struct Alternative<'a> {
    claim: usize,
    constraints: &'a [DeviceConstraint],
    wish: &'a DeviceWish,
    offers: Vec<Offer<'a>>,
}

impl Alternative<'_> {
    fn count(&self) -> usize {
        self.wish.count.unwrap_or(self.offers.len())
    }

    /// What "all" means must be clear before the search starts.
    fn vet(&self) -> Result<(), Halt> {
        self.offers.iter().filter(|_| self.wish.count.is_none()).try_for_each(|offer| match offer.slice.unmodelled {
            Some(feature) => Err(Halt::Unknown(feature.into())),
            None => self.selected(offer),
        })
    }

    fn selected(&self, offer: &Offer) -> Result<(), Halt> {
        let request = || self.wish.name.clone();
        Err(match &offer.failure {
            None => return Ok(()),
            Some((expression, Failure::Broken(why))) => {
                let (expression, why) = ((*expression).clone(), why.clone());
                Halt::Fault(self.claim, DeviceFault::SelectorFails { request: request(), expression, why })
            }
            Some((_, Failure::Unsupported(why))) => {
                Halt::Unknown(format!("a selector for request {} that we cannot run ({why})", request()).into())
            }
        })
    }
}

struct Search<'a> {
    picks: Vec<Pick<'a>>,
    steps_left: usize,
    /// The feature of a device that might have served, had we modelled it.
    passed_over: Option<&'static str>,
}

type Requests<'s, 'a> = &'s [Vec<Alternative<'a>>];

impl<'a> Search<'a> {
    /// Leaves `picks` as it found them unless it succeeds.
    fn meet(&mut self, requests: Requests<'_, 'a>) -> Result<bool, Halt> {
        let Some((alternatives, later)) = requests.split_first() else { return Ok(true) };
        for (rank, alternative) in alternatives.iter().enumerate() {
            let before = self.picks.len();
            let held = self.picks.iter().filter(|pick| pick.claim == alternative.claim).count();
            let found = match alternative.wish.count {
                _ if held.saturating_add(alternative.count()) > CLAIM_LIMIT => false,
                Some(count) => self.choose(alternative, &alternative.offers, count, later)?,
                // After the first device, 1.34.3 mistakenly goes on with the request's first alternative.
                None if rank > 0 && !alternative.offers.is_empty() => {
                    return Err(Halt::Unknown("allocationMode All in a fallback of firstAvailable".into()));
                }
                None => self.take_all(alternative)? && self.meet(later)?,
            };
            if found {
                return Ok(true);
            }
            self.picks.truncate(before);
        }
        Ok(false)
    }

    fn choose(
        &mut self,
        alternative: &Alternative<'a>,
        offers: &[Offer<'a>],
        count: usize,
        later: Requests<'_, 'a>,
    ) -> Result<bool, Halt> {
        if count == 0 {
            return self.meet(later);
        }
        for (at, offer) in offers.iter().enumerate() {
            if offer.slice.unmodelled.is_some() {
                self.passed_over = offer.slice.unmodelled;
                continue;
            }
            if !self.is_open(alternative, offer) {
                continue;
            }
            alternative.selected(offer)?;
            if offers.len() - at < count {
                continue;
            }
            let too_long = || Halt::Unknown("more combinations of devices than we search".into());
            self.steps_left = self.steps_left.checked_sub(1).ok_or_else(too_long)?;
            if self.broken_constraint(alternative, offer).is_none() {
                self.push(alternative, offer);
                if self.choose(alternative, &offers[at + 1..], count - 1, later)? {
                    return Ok(true);
                }
                self.picks.pop();
            }
        }
        Ok(false)
    }

    fn take_all(&mut self, alternative: &Alternative<'a>) -> Result<bool, Halt> {
        for offer in &alternative.offers {
            if !self.is_open(alternative, offer) {
                return Ok(false);
            }
            if let Some(constraint) = self.broken_constraint(alternative, offer) {
                let (request, attribute) = (alternative.wish.name.clone(), constraint.attribute.clone());
                return Err(Halt::Fault(alternative.claim, DeviceFault::AllCannotMatch { request, attribute }));
            }
            self.push(alternative, offer);
        }
        Ok(!alternative.offers.is_empty())
    }

    fn push(&mut self, alternative: &Alternative<'a>, offer: &Offer<'a>) {
        let Alternative { claim, wish, .. } = *alternative;
        self.picks.push(Pick { claim, wish, slice: offer.slice, device: offer.device });
    }

    /// Admin access reaches any device but those that its own claim has picked.
    fn is_open(&self, alternative: &Alternative, offer: &Offer) -> bool {
        let mut rivals = self.picks.iter().filter(|pick| ptr::eq(pick.device, offer.device));
        if alternative.wish.admin_access {
            rivals.all(|pick| pick.claim != alternative.claim)
        } else {
            offer.holder.is_none() && rivals.next().is_none()
        }
    }

    fn broken_constraint(&self, alternative: &Alternative<'a>, offer: &Offer) -> Option<&'a DeviceConstraint> {
        alternative.constraints.iter().filter(|constraint| binds(constraint, alternative.wish)).find(|constraint| {
            let Some(value) = offer.device.attribute(&constraint.attribute) else { return true };
            let earlier =
                self.picks.iter().find(|pick| pick.claim == alternative.claim && binds(constraint, pick.wish));
            earlier.is_some_and(|pick| pick.device.attribute(&constraint.attribute) != Some(value))
        })
    }
}

/// Naming a request names all its alternatives.
fn binds(constraint: &DeviceConstraint, wish: &DeviceWish) -> bool {
    let request = wish.name.split_once('/').map_or(&*wish.name, |(request, _)| request);
    constraint.requests.is_empty() || constraint.requests.iter().any(|name| *name == wish.name || name == request)
}
