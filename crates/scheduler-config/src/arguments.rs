//! The arguments of the default plugins.

use serde::Deserialize;
use serde_json::Value;
use unpend_ingest::wire::affinity::{NodeAffinity, Spread};
use unpend_model::Resource;
use unpend_sim::{Profile, score::Strategy};

use crate::{Problem, typed};

#[derive(Deserialize)]
pub(crate) struct PluginConfig {
    name: String,
    args: Option<Value>,
}

impl PluginConfig {
    pub fn apply(self, profile: &mut Profile, place: &str) -> Result<(), Problem> {
        let Some(mut args) = self.args else { return Ok(()) };
        if let Some(fields) = args.as_object_mut() {
            fields.retain(|name, _| name != "apiVersion" && name != "kind");
        }
        let invalid = |field: &str, why: &dyn ToString| Problem::invalid(format!("{place}.{field}"), why.to_string());
        let scoring = &mut profile.scoring;
        match self.name.as_str() {
            "NodeResourcesFit" => {
                let Fit { ignored_resources, ignored_resource_groups, scoring_strategy } = typed(place, args)?;
                profile.ignored_resources = ignored_resources;
                profile.ignored_resource_groups = ignored_resource_groups;
                let Some(strategy) = scoring_strategy else { return Ok(()) };
                scoring.strategy = strategy.convert().ok_or_else(|| invalid(SHAPE_FIELD, &SHAPE_RULE))?;
                if !strategy.resources.is_empty() {
                    scoring.fit_resources = strategy.resources.iter().map(Weighted::convert).collect();
                }
            }
            "NodeResourcesBalancedAllocation" => {
                let Balance { resources } = typed(place, args)?;
                if !resources.is_empty() {
                    scoring.balanced_resources = resources.iter().map(|resource| resource.convert().0).collect();
                }
            }
            "NodeAffinity" => {
                let Affinity { added_affinity } = typed(place, args)?;
                profile.added_affinity = added_affinity.required().map_err(|why| invalid("addedAffinity", &why))?;
                scoring.added_preferences = added_affinity.preferred().map_err(|why| invalid("addedAffinity", &why))?;
            }
            "InterPodAffinity" => {
                let args: InterPod = typed(place, args)?;
                scoring.hard_affinity_weight = args.hard_pod_affinity_weight.map_or(1, i32::from);
                scoring.ignores_placed_preferences = args.ignore_preferred_terms_of_existing_pods;
            }
            "PodTopologySpread" => {
                let Spreading { default_constraints, defaulting_type } = typed(place, args)?;
                if defaulting_type == Defaulting::List {
                    let constraints = default_constraints.iter().map(Spread::convert).collect::<Result<_, _>>();
                    profile.default_spread = Some(constraints.map_err(|why| invalid("defaultConstraints", &why))?);
                } else if !default_constraints.is_empty() {
                    return Err(invalid("defaultingType", &"it must be List when there are defaultConstraints"));
                }
            }
            "DefaultPreemption" => {
                let args: Preemption = typed(place, args)?;
                let percentage = args.min_candidate_nodes_percentage.map(usize::from);
                profile.min_candidate_percentage = percentage.unwrap_or(profile.min_candidate_percentage);
                profile.min_candidates = args.min_candidate_nodes_absolute.unwrap_or(profile.min_candidates);
            }
            _ => {}
        }
        Ok(())
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
struct Fit {
    ignored_resources: Vec<String>,
    ignored_resource_groups: Vec<String>,
    scoring_strategy: Option<ScoringStrategy>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct ScoringStrategy {
    #[serde(rename = "type")]
    kind: StrategyKind,
    #[serde(default)]
    resources: Vec<Weighted>,
    requested_to_capacity_ratio: Option<Ratio>,
}

#[derive(Deserialize)]
enum StrategyKind {
    LeastAllocated,
    MostAllocated,
    RequestedToCapacityRatio,
}

#[derive(Deserialize)]
struct Ratio {
    shape: Vec<Point>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Point {
    utilization: i64,
    score: i64,
}

const SHAPE_FIELD: &str = "scoringStrategy.requestedToCapacityRatio.shape";
const SHAPE_RULE: &str = "it needs points with a rising utilization from 0 to 100, and a score from 0 to 10";

impl ScoringStrategy {
    fn convert(&self) -> Option<Strategy> {
        let shape = match self.kind {
            StrategyKind::LeastAllocated => return Some(Strategy::LeastAllocated),
            StrategyKind::MostAllocated => return Some(Strategy::MostAllocated),
            StrategyKind::RequestedToCapacityRatio => &self.requested_to_capacity_ratio.as_ref()?.shape,
        };
        let points: Vec<_> = shape.iter().map(|point| (point.utilization, point.score)).collect();
        let in_range = points.iter().all(|(x, y)| (0..=100).contains(x) && (0..=10).contains(y));
        let valid = in_range && !points.is_empty() && points.is_sorted_by(|a, b| a.0 < b.0);
        valid.then_some(Strategy::RequestedToCapacityRatio(points))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Weighted {
    name: String,
    #[serde(default)]
    weight: u8,
}

impl Weighted {
    fn convert(&self) -> (Resource, i64) {
        (self.name.as_str().into(), self.weight.max(1).into())
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Balance {
    resources: Vec<Weighted>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
struct Affinity {
    added_affinity: NodeAffinity,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
struct InterPod {
    hard_pod_affinity_weight: Option<u8>,
    ignore_preferred_terms_of_existing_pods: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
struct Spreading {
    default_constraints: Vec<Spread>,
    defaulting_type: Defaulting,
}

#[derive(Default, Deserialize, PartialEq)]
enum Defaulting {
    #[default]
    System,
    List,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
struct Preemption {
    min_candidate_nodes_percentage: Option<u8>,
    min_candidate_nodes_absolute: Option<usize>,
}
