//! `diagnose` and `explain`.

use serde_json::{Value, json};

use crate::{CLUSTER, command, run, unpend};

#[test]
fn every_spelling_of_a_target_finds_the_workload() {
    let spellings = [
        "",
        "diagnose",
        "deploy/web",
        "deploy web",
        "deployments.apps/web",
        "web",
        "deploy",
        "rs/web-1",
        "po/web-1-b",
        "-n shop",
        "-l app=web",
    ];
    for args in spellings {
        let ended = unpend(&format!("{args} -o json"));
        let list = ended.json();
        assert_eq!(
            (ended.code, &list["kind"], list["items"].as_array().unwrap().len()),
            (1, &json!("List"), 1),
            "{args}"
        );
        assert_eq!(list["items"][0]["metadata"], json!({"name": "deployment-web", "namespace": "shop"}));
    }
    for args in ["-n ops", "-l app=cache", "pod/web-1-a"] {
        let ended = unpend(&format!("{args} -o json"));
        assert_eq!((ended.code, &ended.json()["items"]), (0, &json!([])), "{args}");
    }
}

#[test]
fn a_pod_that_has_a_node_gets_the_kubelets_report() {
    for target in ["pod/cache-0", "caches.example.com/cache"] {
        let ended = unpend(target);
        assert!(
            ended.code == 1 && ended.stdout.contains("Scheduling is done") && ended.stdout.contains("no such image"),
            "{}",
            ended.stdout
        );
    }
}

#[test]
fn text_fits_the_width_but_for_commands_which_stay_whole() {
    let data: Value = serde_saphyr::from_str(&unpend("-o yaml").stdout).unwrap();
    assert_eq!(data, unpend("-o json").json());
    let remedies = data["items"][0]["status"]["remedies"].as_array().unwrap();
    let commands = Vec::from_iter(remedies.iter().filter_map(|remedy| remedy["command"].as_str()).flat_map(str::lines));
    let text = run(command("").env("COLUMNS", "80"), CLUSTER).stdout;
    assert!(commands.iter().any(|line| line.len() > 80) && !text.contains('\x1b'));
    assert!(commands.iter().all(|whole| text.lines().any(|line| line.trim() == whole.trim())), "{text}");
    assert!(text.lines().all(|line| line.chars().count() <= 80 || commands.contains(&line.trim())), "{text}");
    // Helm manages the Deployment, so its edit for Git leads.
    let order = ["Cause", "Fix 1", "In the manifest", "kubectl patch deployment", "ZONE", "BLOCKER"]
        .map(|word| text.find(word).unwrap());
    assert!(order.is_sorted(), "{text}");
}

#[test]
fn input_that_cannot_show_pending_pods_is_not_called_healthy() {
    let described = "Name: n1\nAllocatable:\ncpu: 2\npods: 10\nNon-terminated Pods: (3 in total)\n";
    let ended = run(&mut command("diagnose"), described);
    assert!(ended.code == 2 && ended.stderr.contains("kubectl get pods -A -o json"), "{}", ended.stderr);
}

#[test]
fn explain_judges_each_node_for_pending_and_running_pods() {
    let ended = unpend("explain -o json");
    let item = &ended.json()["items"][0];
    assert_eq!((ended.code, &item["pod"]), (1, &json!("shop/web-1-b")));
    assert_eq!(
        item["predictedMessage"],
        "0/3 nodes are available: 1 node(s) had untolerated taint(s), 2 Insufficient cpu."
    );
    let reasons = Vec::from_iter(item["nodes"].as_array().unwrap().iter().map(|node| &node["blockers"][0]["reason"]));
    assert_eq!(reasons, ["InsufficientResources", "InsufficientResources", "UntoleratedTaint"]);

    let ended = unpend("explain pod/web-1-a --node a2 -o json");
    let nodes = ended.json()["items"][0]["nodes"].as_array().unwrap().clone();
    assert_eq!((ended.code, nodes.len(), &nodes[0]["fits"]), (0, 1, &json!(true)));
}

#[test]
fn like_nodes_are_grouped_in_text_and_in_the_grid() {
    let tiny = (0..300).map(|n| {
        format!("- {{kind: Node, metadata: {{name: t{n}}}, status: {{allocatable: {{cpu: {n}m, pods: 9}}}}}}\n")
    });
    let large = format!("{CLUSTER}{}", String::from_iter(tiny));
    let text = run(&mut command("explain"), &large).stdout;
    assert!(text.contains("302 nodes") && text.lines().count() < 20, "{text}");
    assert!(run(&mut command("-o html"), &large).stdout.contains("<summary>300 nodes</summary>"));
}
