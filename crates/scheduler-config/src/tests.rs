//! What only the reader decides. The differential test holds the profiles' effects to the real scheduler.

use unpend_sim::{Attempt, Plugin, Unknown, score::Scorer};

use super::*;

fn config(body: &str) -> Result<SchedulerConfig, Problem> {
    from_yaml(&format!("apiVersion: {API_VERSION}\nkind: KubeSchedulerConfiguration\n{body}"))
}

#[test]
fn a_file_that_changes_nothing_gives_the_default_profile() {
    let config = config("leaderElection: {leaderElect: false}\nprofiles:\n").unwrap();
    assert_eq!(config, SchedulerConfig { assumed: false, ..SchedulerConfig::default() });
}

#[test]
fn a_point_overrides_multi_point_which_overrides_the_defaults() {
    let config = config(
        "profiles:
         - plugins:
             multiPoint:
               enabled: [{name: TaintToleration}, {name: NodeAffinity, weight: 5}]
               disabled: [{name: ImageLocality}, {name: DefaultPreemption}, {name: VolumeZone}]
             filter: {enabled: [{name: NodePorts}]}
             score: {enabled: [{name: NodeAffinity, weight: 7}], disabled: [{name: InterPodAffinity}]}",
    );
    let profile = &config.unwrap().profiles[0];
    assert_eq!(profile.filters[..2], [Plugin::NodePorts, Plugin::NodeUnschedulable]);
    assert!(!profile.filters.contains(&Plugin::VolumeZone) && !profile.preempts && profile.additions.is_empty());
    assert_eq!(
        profile.scoring.weights,
        [
            (Scorer::NodeAffinity, 7),
            (Scorer::TaintToleration, 1),
            (Scorer::NodeResourcesFit, 1),
            (Scorer::PodTopologySpread, 2),
            (Scorer::NodeResourcesBalancedAllocation, 1),
        ]
    );
}

#[test]
fn strange_plugins_and_extenders_become_unknowns_of_the_pods_that_meet_them() {
    let config = config(
        "extenders: [{urlPrefix: 'http://extender', filterVerb: filter, managedResources: [{name: a.example/gpu}]}]\n\
         profiles: [{}, {schedulerName: gang, plugins: {permit: {enabled: [{name: Coscheduling}]}}}]",
    )
    .unwrap();
    let unknowns = |spec: &str| {
        let pod = format!("{{apiVersion: v1, kind: Pod, metadata: {{name: p}}, spec: {spec}}}");
        let node = "{apiVersion: v1, kind: Node, metadata: {name: n1}}";
        let cluster = unpend_ingest::cluster_from_text(&format!("---\n{node}\n---\n{pod}")).unwrap();
        let pod = cluster.pods.sorted()[0];
        Attempt::new(&cluster, pod, config.profile_for(&pod.spec)).unknowns().to_vec()
    };
    let unmodelled = |what: &str| [Unknown::Unmodelled(what.into())];
    assert_eq!(unknowns("{}"), []);
    assert_eq!(
        unknowns("{containers: [{resources: {limits: {a.example/gpu: 1}}}]}"),
        unmodelled("a scheduler extender")
    );
    assert_eq!(unknowns("{schedulerName: gang}"), unmodelled("the scheduler plugin Coscheduling"));
    assert_eq!(unknowns("{schedulerName: other}"), [Unknown::Scheduler("other".into())]);
}

#[test]
fn what_the_scheduler_would_refuse_is_refused_with_its_place() {
    let args = |name: &str, args: &str| format!("profiles: [{{pluginConfig: [{{name: {name}, args: {args}}}]}}]");
    for (body, start) in [
        ("profiles: [{plugins: {filters: {}}}]".into(), "profiles[0].plugins.filters: unknown field"),
        ("profiles: [{}, {}]".into(), "profiles[1].schedulerName: an earlier"),
        (
            args("NodeResourcesFit", "{scoringStrategy: {type: Packed}}"),
            "profiles[0].pluginConfig[0].args.scoringStrategy.type",
        ),
        (
            args("NodeResourcesFit", "{scoringStrategy: {type: RequestedToCapacityRatio}}"),
            "profiles[0].pluginConfig[0].args.scoringStrategy.requestedToCapacityRatio.shape",
        ),
        (
            args("PodTopologySpread", "{defaultConstraints: [{maxSkew: 1}]}"),
            "profiles[0].pluginConfig[0].args.defaultingType",
        ),
        ("profiles: [".into(), "it is not one YAML"),
    ] {
        let message = config(&body).unwrap_err().to_string();
        assert!(message.starts_with(start), "{message}");
    }
    assert!(matches!(from_yaml("kind: ConfigMap"), Err(Problem::Kind(_))));
    assert!(matches!(from_yaml("kind: KubeSchedulerConfiguration"), Err(Problem::Version(_))));
    assert!(read(Path::new("absent.yaml")).unwrap_err().to_string().contains("absent.yaml"));
}
