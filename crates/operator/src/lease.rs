//! Leader election. A leader that cannot renew stops writing well before a standby may take over.

use std::time::{Duration, Instant};

use k8s_openapi::api::coordination::v1::{Lease, LeaseSpec};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use k8s_openapi::jiff::Timestamp;
use kube::Api;
use kube::api::PostParams;
use tokio::sync::watch;
use unpend_live::{Backoff, Connection, RequestError};

use crate::Settings;
use crate::error::limited;

const NAME: &str = "unpend";

#[derive(Clone)]
pub(crate) struct Elector {
    api: Api<Lease>,
    identity: String,
    duration: Duration,
    leads_until: watch::Sender<Option<Instant>>,
}

pub(crate) enum Leadership {
    /// Leader election is off.
    Unopposed,
    Until(watch::Receiver<Option<Instant>>),
}

impl Leadership {
    pub fn is_held(&self) -> bool {
        match self {
            Self::Unopposed => true,
            Self::Until(until) => until.borrow().is_some_and(|until| Instant::now() < until),
        }
    }
}

/// Another replica's Lease, and since when it has looked like that. Only our own clock is trusted.
type Sighting = Option<(LeaseSpec, Instant)>;

impl Elector {
    pub fn new(connection: &Connection, settings: &Settings) -> Option<Self> {
        Some(Self {
            api: Api::default_namespaced(connection.client().clone()),
            identity: settings.identity.clone(),
            duration: settings.lease_duration?,
            leads_until: watch::Sender::new(None),
        })
    }

    pub fn leadership(&self) -> Leadership {
        Leadership::Until(self.leads_until.subscribe())
    }

    pub async fn campaign(self) {
        let mut sighting = None;
        let mut backoff = Backoff::default();
        let mut announced = None;
        loop {
            let started = Instant::now();
            let delay = match self.claim(&mut sighting).await {
                Ok(leads) => {
                    self.leads_until.send_replace(leads.then(|| started + self.duration * 2 / 3));
                    if announced.replace(leads) != Some(leads) {
                        tracing::info!(identity = self.identity, "{}", if leads { "leading" } else { "standing by" });
                    }
                    backoff = Backoff::default();
                    self.duration / if leads { 5 } else { 10 }
                }
                // Another replica wrote first; the next read shows who.
                Err(error) if error.code() == Some(409) => backoff.delay(),
                Err(error) => {
                    tracing::warn!(%error, "cannot take or renew the Lease {NAME}; nothing is written without it");
                    announced = None;
                    backoff.delay_after(&error)
                }
            };
            tokio::time::sleep(delay).await;
        }
    }

    /// Lets a standby take over at once.
    pub async fn resign(&self) {
        if self.leads_until.send_replace(None).is_some()
            && let Ok(Some(mut lease)) = self.read().await
            && let Some(spec) = &mut lease.spec
            && spec.holder_identity.take_if(|holder| *holder == self.identity).is_some()
            && let Err(error) = self.write(&lease).await
        {
            tracing::warn!(%error, "cannot release the Lease {NAME}; it will expire");
        }
    }

    /// Takes or renews the Lease if it may, and says whether it did.
    async fn claim(&self, sighting: &mut Sighting) -> Result<bool, RequestError> {
        let mut lease = self.read().await?.unwrap_or_default();
        lease.metadata.name = Some(NAME.to_owned());
        let spec = lease.spec.get_or_insert_default();
        let now = Some(MicroTime(Timestamp::now()));
        if spec.holder_identity.as_ref() != Some(&self.identity) {
            self.leads_until.send_replace(None);
            if !is_free(spec, sighting, Instant::now()) {
                return Ok(false);
            }
            spec.holder_identity = Some(self.identity.clone());
            spec.acquire_time.clone_from(&now);
            spec.lease_transitions = Some(spec.lease_transitions.map_or(0, |count| count.saturating_add(1)));
        }
        spec.renew_time = now;
        spec.lease_duration_seconds = Some(self.duration.as_secs_f64().ceil() as i32);
        self.write(&lease).await.map(|_| true)
    }

    pub async fn read(&self) -> Result<Option<Lease>, RequestError> {
        limited(self.duration / 3, self.api.get_opt(NAME)).await
    }

    async fn write(&self, lease: &Lease) -> Result<Lease, RequestError> {
        let (limit, params) = (self.duration / 3, PostParams::default());
        match lease.metadata.resource_version {
            Some(_) => limited(limit, self.api.replace(NAME, &params, lease)).await,
            None => limited(limit, self.api.create(&params, lease)).await,
        }
    }
}

fn is_free(spec: &LeaseSpec, sighting: &mut Sighting, now: Instant) -> bool {
    sighting.take_if(|(seen, _)| seen != spec);
    let (_, since) = sighting.get_or_insert_with(|| (spec.clone(), now));
    let duration = Duration::from_secs(spec.lease_duration_seconds.unwrap_or(0).unsigned_abs().into());
    spec.holder_identity.as_deref().is_none_or(str::is_empty) || now - *since >= duration
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lease_is_free_once_it_has_gone_unrenewed_for_its_duration_by_our_own_clock() {
        let renewed_at = |second| LeaseSpec {
            holder_identity: Some("other".into()),
            lease_duration_seconds: Some(15),
            renew_time: Some(MicroTime(Timestamp::from_second(second).unwrap())),
            ..LeaseSpec::default()
        };
        let (start, mut sighting) = (Instant::now(), None);
        let mut free = |spec, after| is_free(&spec, &mut sighting, start + Duration::from_secs(after));
        assert!(!free(renewed_at(1), 0));
        assert!(!free(renewed_at(2), 14));
        assert!(!free(renewed_at(2), 28));
        assert!(free(renewed_at(2), 29));
        assert!(free(LeaseSpec { holder_identity: None, ..renewed_at(3) }, 29));
    }
}
