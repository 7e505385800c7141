//! Prometheus metrics. Gauges are read from the current state at each scrape, so no series outlives its subject.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use itertools::Itertools;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;
use rustc_hash::FxHashSet;
use unpend_api::{Agreement, State};
use unpend_live::{Sync, View};
use unpend_model::{Cluster, Resource, Sym};

use crate::findings::{Findings, Outcome, wall_clock};
use crate::operator::Operator;

/// The namespaces with the most stuck pods, and the largest zones, get series of their own. The rest share one.
const MOST_NAMESPACES: usize = 200;
const MOST_ZONES: usize = 50;
const OTHER: &str = "(other)";

type Labels = Vec<(&'static str, String)>;
type Gauges = Family<Labels, Gauge<f64, AtomicU64>>;

/// What accumulates between scrapes.
pub(crate) struct Metrics {
    durations: Histogram,
    failures: Family<Labels, Counter>,
    writes: Family<Labels, Counter>,
    dropped: AtomicUsize,
    started: Instant,
    /// Seconds after `started`.
    last_beat: AtomicU64,
}

impl Default for Metrics {
    fn default() -> Self {
        let failures = Family::<Labels, Counter>::default();
        // A counter that first appears at 1 shows no increase.
        for cause in ["panic", "timeout"] {
            failures.get_or_create(&labels([("cause", cause)])).get();
        }
        Self {
            durations: Histogram::new(exponential_buckets(0.000_125, 2.0, 17)),
            failures,
            writes: Family::default(),
            dropped: AtomicUsize::new(0),
            started: Instant::now(),
            last_beat: AtomicU64::new(0),
        }
    }
}

impl Metrics {
    pub fn observe_diagnosis(&self, cost: Duration) {
        self.durations.observe(cost.as_secs_f64());
    }

    pub fn count_failure(&self, cause: &str) {
        self.failures.get_or_create(&labels([("cause", cause)])).inc();
    }

    pub fn count_write(&self, resource: &str, verb: &str, is_ok: bool) {
        let result = if is_ok { "ok" } else { "error" };
        self.writes.get_or_create(&labels([("resource", resource), ("verb", verb), ("result", result)])).inc();
    }

    pub fn set_dropped(&self, count: usize) {
        self.dropped.store(count, Ordering::Relaxed);
    }

    pub fn beat(&self) {
        self.last_beat.store(self.started.elapsed().as_secs(), Ordering::Relaxed);
    }

    pub fn since_beat(&self) -> Duration {
        self.started.elapsed().saturating_sub(Duration::from_secs(self.last_beat.load(Ordering::Relaxed)))
    }
}

pub(crate) fn page(operator: &Operator) -> Result<String, fmt::Error> {
    let (metrics, view) = (&operator.metrics, operator.mirror.view());
    let mut page = Page(Registry::with_prefix("unpend"));
    page.0.register("diagnosis_duration_seconds", "Time for one complete diagnosis", metrics.durations.clone());
    page.0.register("diagnosis_failures", "Diagnoses that panicked or ran out of time", metrics.failures.clone());
    page.0.register("writes", "Requests that write, the Lease's aside", metrics.writes.clone());
    page.gauge("leader", "1 on the replica that diagnoses and writes", operator.leadership.is_held().into());
    page.watches(operator, &view);
    // Only the leader reports these, so that a sum over replicas is right.
    let findings = operator.findings.borrow().clone();
    if let Some(findings) = findings {
        page.gauge(
            "diagnoses_dropped",
            "Diagnoses that the caps leave unstored",
            metrics.dropped.load(Ordering::Relaxed),
        );
        page.stuck(&findings);
        page.zones(&view.cluster);
    }
    let mut text = String::new();
    prometheus_client::encoding::text::encode(&mut text, &page.0).map(|()| text)
}

struct Page(Registry);

impl Page {
    fn stuck(&mut self, findings: &Findings) {
        let pods = self.gauges("stuck_pods", "Pending pods of diagnosed workloads");
        let seconds = self.gauges("stuck_seconds", "How long the longest-stuck workload has been stuck");
        let workloads = self.gauges("stuck_workloads", "Diagnosed workloads, stored or not");
        let agreement =
            self.gauges("scheduler_agreement", "Diagnoses by how they compare with the scheduler's message");
        let undiagnosed = findings.stuck.iter().filter(|finding| matches!(finding.outcome, Outcome::Undiagnosed));
        self.gauge(
            "undiagnosed_workloads",
            "Settled workloads that wait for their first diagnosis",
            undiagnosed.count(),
        );
        for state in [State::Blocked, State::Waiting, State::Blocking] {
            workloads.get_or_create(&labels([("state", state.as_str())])).set(0.0);
        }
        for word in [Agreement::Agrees, Agreement::Disagrees, Agreement::NotCompared] {
            agreement.get_or_create(&labels([("agreement", word.as_str())])).set(0.0);
        }

        let now = wall_clock();
        let all = findings.stuck.iter().chain(findings.blocking.iter().flatten());
        let diagnosed = all.filter_map(|finding| Some((finding, &finding.answer()?.diagnosis.status))).collect_vec();
        let named = largest(diagnosed.iter().map(|(finding, _)| (&finding.namespace, finding.pods)), MOST_NAMESPACES);
        for (finding, status) in diagnosed {
            workloads.get_or_create(&labels([("state", status.state.as_str())])).inc();
            if status.state == State::Blocking {
                continue;
            }
            agreement.get_or_create(&labels([("agreement", status.scheduler.agreement.as_str())])).inc();
            let namespace = if named.contains(&finding.namespace) { finding.namespace.as_str() } else { OTHER };
            let series =
                |reason| labels([("namespace", namespace), ("reason", reason), ("state", status.state.as_str())]);
            let mut rest = status.pending_pods;
            for other in status.other_causes.iter().filter(|other| other.pods > 0) {
                pods.get_or_create(&series(other.reason.as_str())).inc_by(other.pods.into());
                rest = rest.saturating_sub(other.pods);
            }
            let series = series(status.root_cause.reason.as_str());
            pods.get_or_create(&series).inc_by(rest.into());
            raise(&seconds, &series, now.seconds_since(finding.since) as f64);
        }
    }

    fn zones(&mut self, cluster: &Cluster) {
        let free = self.gauges("zone_free", "Unrequested cores, bytes or pod slots on a zone's uncordoned nodes");
        let largest_free = self.gauges("zone_largest_free", "The most that is unrequested on one such node");
        let (nodes, none) = (&cluster.nodes, Sym::from(unpend_api::Zone::NONE));
        let open = (nodes.all() - nodes.cordoned())
            .iter()
            .into_group_map_by(|id| nodes.zones().value_on(*id).unwrap_or(&none));
        let named = largest(open.iter().map(|(zone, ids)| (*zone, ids.len())), MOST_ZONES);
        for (zone, ids) in &open {
            for (resource, unit) in [(Resource::Cpu, 1000.0), (Resource::Memory, 1.0), (Resource::Pods, 1.0)] {
                let zone = if named.contains(zone) { zone.as_str() } else { OTHER };
                let series = labels([("zone", zone), ("resource", resource.name())]);
                let amounts = ids.iter().map(|id| nodes.free(*id, &resource).max(0) as f64);
                free.get_or_create(&series).inc_by(amounts.clone().sum::<f64>() / unit);
                raise(&largest_free, &series, amounts.fold(0.0, f64::max) / unit);
            }
        }
    }

    fn watches(&mut self, operator: &Operator, view: &View) {
        let synced = self.gauges("watch_synced", "1 if a kind's watch is current, or the cluster has no such kind");
        let undecodable = self.gauges("undecodable_objects", "Objects that cannot be decoded");
        let failures = Family::<Labels, Counter>::default();
        self.0.register("watch_failures", "Lists and watches that failed or expired", failures.clone());
        let watch = |kind: &str, is_synced: bool, failed: u64| {
            synced.get_or_create(&labels([("kind", kind)])).set(u8::from(is_synced).into());
            failures.get_or_create(&labels([("kind", kind)])).inc_by(failed);
        };
        for (kind, state) in view.kinds.iter() {
            watch(kind.name(), matches!(state.sync, Sync::Synced | Sync::Absent), state.failures);
            undecodable.get_or_create(&labels([("kind", kind.name())])).set(state.undecodable as f64);
        }
        watch("SchedulingDiagnosis", operator.diagnoses.is_synced(), operator.diagnoses.failures());
        watch("SchedulingCheck", operator.checks.is_synced(), operator.checks.failures());
    }

    fn gauge(&mut self, name: &str, help: &str, value: usize) {
        let gauge = Gauge::<f64, AtomicU64>::default();
        gauge.set(value as f64);
        self.0.register(name, help, gauge);
    }

    fn gauges(&mut self, name: &str, help: &str) -> Gauges {
        let gauges = Gauges::default();
        self.0.register(name, help, gauges.clone());
        gauges
    }
}

fn labels<const N: usize>(pairs: [(&'static str, &str); N]) -> Labels {
    pairs.map(|(name, value)| (name, value.to_owned())).into()
}

fn raise(gauges: &Gauges, series: &Labels, value: f64) {
    let gauge = gauges.get_or_create(series);
    gauge.set(gauge.get().max(value));
}

/// The `count` names whose weights sum highest.
fn largest<'a>(weights: impl Iterator<Item = (&'a Sym, usize)>, count: usize) -> FxHashSet<&'a Sym> {
    let mut sums: BTreeMap<&Sym, usize> = BTreeMap::new();
    weights.for_each(|(name, weight)| *sums.entry(name).or_default() += weight);
    sums.into_iter().sorted_by_key(|(_, sum)| Reverse(*sum)).take(count).map(|(name, _)| name).collect()
}
