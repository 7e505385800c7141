//! The text as kubectl prints it, as people paste it, and at random.

use proptest::{prelude::*, sample::select, test_runner::RngSeed};
use unpend_model::{Cluster, Key};

use crate::cluster_from_text;

const SAMPLE: &str = include_str!("sample.txt");

/// Requested CPU, memory in Mi and pods, and the sum of CPU limits.
fn totals(cluster: &Cluster, node: &str) -> [i64; 4] {
    let host = cluster.nodes.host(cluster.nodes.id(&node.into()).unwrap());
    let limits = host.residents.iter().filter_map(|resident| resident.pod.spec.limits().get(&"cpu".into()));
    [host.requested.cpu, host.requested.memory >> 20, host.requested.pods, limits.map(|limit| limit.milli()).sum()]
}

#[test]
fn the_table_gives_the_pods_and_what_is_missing_is_named() {
    let cluster = cluster_from_text(SAMPLE).unwrap();
    assert_eq!(totals(&cluster, "small"), [610, 790, 11, 300]);
    assert_eq!(cluster.pods.get(&Key::new("addons", "addon-3")).unwrap().footprint.requests.cpu, 10);
    assert!(cluster.coverage.gaps.first().unwrap().contains("kubectl get pods -A -o json"));
}

#[test]
fn a_forum_post_without_tables_or_alignment_gives_the_same_totals() {
    let lines = SAMPLE.lines().filter(|line| !line.contains("addon-"));
    let flat = String::from_iter(lines.map(|line| Vec::from_iter(line.split_whitespace()).join(" ") + "\r\n"));
    let second = flat
        .replace("Events: <none>", "memory 40% used")
        .replace("small", "other")
        .replace("Taints: <none>", "Taints: gpu=yes:NoSchedule\nold:NoExecute")
        .replace("Unschedulable: false", "Unschedulable: true")
        .replace("memory 790Mi", "memory 828375040");
    let post = format!("Hi all: help!\nName: web-0\nLabels: app=web\n\n```\n{flat}---\n{second}```\nThanks: me");
    let cluster = cluster_from_text(&post).unwrap();
    assert_eq!(cluster.nodes.all().len(), 2);
    assert_eq!([totals(&cluster, "small"), totals(&cluster, "other")], [[610, 790, 11, 300]; 2]);
    let other = cluster.nodes.node(cluster.nodes.id(&"other".into()).unwrap());
    assert_eq!((other.cordoned, other.taints.len(), other.zone().unwrap().as_str()), (true, 2, "za"));
}

#[test]
fn a_bad_figure_is_an_error_with_its_line() {
    let error = cluster_from_text(&SAMPLE.replace("1514592Ki", "1.5GB")).err().unwrap().to_string();
    assert!(error.starts_with("the text, line 20: Node small: memory: \"1.5GB\""), "{error}");
}

#[test]
fn a_node_that_lost_its_name_does_not_replace_the_one_before() {
    let error = cluster_from_text(&format!("{SAMPLE}{}", SAMPLE.split_once('\n').unwrap().1)).err().unwrap();
    assert!(error.to_string().contains("`Name:` line is missing"), "{error}");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 400, ..ProptestConfig::default() })]

    #[test]
    fn no_mangling_makes_it_panic(
        edits in prop::collection::vec((0..400_usize, prop_oneof![
            select(Vec::from_iter(SAMPLE.split_inclusive([' ', '\n']))).prop_map(String::from),
            r"(-?[0-9]{1,30}(Ei|m|e99)?|\PC{0,6})[ \n:]?",
        ]), 0..40),
    ) {
        let mut words = Vec::from_iter(SAMPLE.split_inclusive([' ', '\n']).filter(|word| *word != " ").map(String::from));
        for (at, word) in edits {
            let at = at % words.len();
            words[at] = word;
        }
        match cluster_from_text(&words.concat()) {
            Ok(cluster) => prop_assert!(!cluster.nodes.all().is_empty()),
            Err(error) => prop_assert!(error.to_string().starts_with("the text")),
        }
    }
}
