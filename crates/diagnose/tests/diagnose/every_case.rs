//! What must hold of every recorded case.

use std::{fs, path::Path};

use unpend_api::{Agreement, Reason, State};
use unpend_diagnose::{Audience, Pattern, Settings, diagnose, merge_blocking, stuck_workloads};
use unpend_model::{Cluster, Kind};

use crate::diagnoses;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

fn case(name: &str) -> Cluster {
    let dump = Path::new(ROOT).join("e2e/cases").join(name).join("dump.json.gz");
    unpend_ingest::files::read_cluster(&[dump], &|_| (), &mut |_| ()).expect("the dump is valid")
}

fn cases() -> impl Iterator<Item = (String, Cluster)> {
    let folders = fs::read_dir(Path::new(ROOT).join("e2e/cases")).expect("the cases exist").flatten();
    let names =
        folders.filter(|entry| entry.path().is_dir()).map(|entry| entry.file_name().to_string_lossy().into_owned());
    names.map(|name| (name.clone(), case(&name)))
}

fn for_tenants() -> Settings {
    Settings { audience: Audience::OwnNamespace, ..Settings::default() }
}

#[test]
fn a_tenant_is_told_no_name_from_another_namespace() {
    let mut withheld = 0;
    for (name, cluster) in cases() {
        for stuck in stuck_workloads(&cluster, &for_tenants()) {
            let [tenant, admin] = [for_tenants(), Settings::default()].map(|settings| {
                serde_json::to_string(&diagnose(&cluster, &stuck, &settings).unwrap().status)
                    .unwrap()
                    .replace("apps/v1", "")
            });
            for pod in cluster.pods.unordered().filter(|pod| pod.key.namespace != stuck.namespace) {
                for secret in
                    [format!("{}/", pod.key.namespace), format!("\"{}\"", pod.key.namespace), pod.key.name.to_string()]
                {
                    assert!(!tenant.contains(&secret), "{name} gives away {secret}: {tenant}");
                    withheld += usize::from(admin.contains(&secret));
                }
            }
        }
    }
    assert!(withheld > 0, "no case has anything to withhold");
}

#[test]
fn the_workload_that_repels_other_namespaces_is_told_so_without_their_names() {
    let cluster = case("other-namespace-repels-everyone");
    let stuck = stuck_workloads(&cluster, &for_tenants());
    let diagnosis = diagnose(&cluster, &stuck[0], &for_tenants()).unwrap();
    let [(namespace, workload, blocking)] = &merge_blocking(&diagnosis.blocking)[..] else { panic!("{diagnosis:#?}") };

    assert_eq!((namespace.as_str(), workload.name.as_str()), ("ops", "node-agent"));
    assert_eq!(blocking.status.state, State::Blocking);
    assert!(blocking.status.root_cause.culprits[0].field.as_ref().unwrap().contains("podAntiAffinity"));
    let fix = &blocking.status.remedies[0];
    assert!(fix.verified && fix.command.as_ref().unwrap().starts_with("kubectl patch daemonset/node-agent"));
    assert!(!serde_json::to_string(&blocking.status).unwrap().contains("shop"));
}

#[test]
fn the_answer_does_not_depend_on_where_anything_lies_in_memory() {
    for (name, cluster) in cases() {
        let first = diagnoses(&cluster, &Settings::default());
        // Dropping the cluster frees its interned names, and the ballast moves the next ones elsewhere.
        drop(cluster);
        let _ballast = case("requested-not-used");
        assert_eq!(first, diagnoses(&case(&name), &Settings::default()), "{name}");
    }
}

#[test]
fn a_blamed_pod_is_always_one_on_which_the_scheduler_agrees() {
    for (name, cluster) in cases() {
        for status in diagnoses(&cluster, &Settings::default()) {
            let disagrees = status.scheduler.agreement == Agreement::Disagrees;
            assert_eq!(disagrees, status.root_cause.reason == Reason::Unexplained, "{name}");
        }
    }
}

#[test]
fn nothing_is_verified_when_some_pods_could_not_be_read() {
    for (name, mut cluster) in cases() {
        cluster.coverage_mut().unread.insert(Kind::Pod, "we may not list them".into());
        for status in diagnoses(&cluster, &Settings::default()) {
            assert!(status.remedies.iter().all(|remedy| !remedy.verified), "{name}: {:#?}", status.remedies);
        }
    }
}

#[test]
fn the_manual_explains_every_pattern() {
    let manual = fs::read_to_string(Path::new(ROOT).join("docs/causes.md")).unwrap();
    let missing: Vec<_> =
        Pattern::ALL.iter().filter(|pattern| !manual.contains(&format!("| `{}` |", pattern.name()))).collect();
    assert!(missing.is_empty(), "{missing:?}");
}

/// Counting only the new revision works if zone zb's old pod goes early, and the controller takes the other zone's first.
#[test]
fn a_fix_that_needs_the_old_pods_to_go_in_a_lucky_order_is_not_offered() {
    let status = diagnoses(&case("spread-counts-the-old-revision"), &Settings::default()).remove(0);
    assert!(status.remedies[0].summary.contains("maxUnavailable"), "{:#?}", status.remedies);
    assert!(!status.remedies.iter().any(|remedy| remedy.summary.ends_with("[pod-template-hash].")));
}
