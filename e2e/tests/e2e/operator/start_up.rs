//! What cannot work gives one message, with the cause and the cure.

use std::path::Path;

use anyhow::Result;
use serde_json::json;
use unpend_e2e::objects::{deployment, text};
use unpend_e2e::{Options, free_port};

use super::scene::Scene;

#[tokio::test(flavor = "multi_thread")]
async fn each_obstacle_to_starting_gives_one_message_with_its_cause_and_cure() -> Result<()> {
    let options = Options { scheduler: None, controller_manager: false, kubelet: false, ..Options::default() };
    let scene = Scene::without_definitions(options).await?;
    let cluster = &scene.cluster;
    let fails_with = async |command: &str, kubeconfig: &Path, words: &[&str]| -> Result<()> {
        let output = crate::unpend().run(&[command, "--kubeconfig", &kubeconfig.to_string_lossy()]).await?;
        assert_eq!((output.code, output.stderr.trim().lines().count()), (2, 1), "{output:?}");
        assert!(words.iter().all(|word| output.stderr.contains(word)), "{words:?} are not all in {output:?}");
        Ok(())
    };

    let no_definition = ["schedulingdiagnoses.unpend.dev is not installed", "kubectl apply -k config/crd"];
    fails_with("controller", &cluster.kubeconfig(), &no_definition).await?;
    scene.cluster.install_crds().await?;
    let stranger = cluster.user_kubeconfig("stranger")?;
    fails_with("controller", &stranger, &["stranger", "cannot list resource", "Grant the RBAC rules"]).await?;
    fails_with("diagnose", &stranger, &["stranger", "no permission to read pods", "Ask for a role"]).await?;

    let nowhere = format!("https://127.0.0.1:{}", free_port()?);
    let unreachable = cluster.write_kubeconfig("unreachable", &nowhere, json!({}))?;
    let expired = cluster.write_kubeconfig("expired", cluster.url(), json!({"token": "expired"}))?;
    for command in ["controller", "diagnose"] {
        fails_with(command, &unreachable, &["cannot reach", &nowhere, "refused", "Check that it is running"]).await?;
        fails_with(command, &expired, &["does not accept these credentials", "Log in again"]).await?;
        fails_with(command, &cluster.dir().join("missing"), &["missing", "No such file", "--kubeconfig"]).await?;
    }
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
async fn a_user_who_sees_one_namespace_is_told_what_the_answer_lacks() -> Result<()> {
    let scene = Scene::without_definitions(Options::default()).await?;
    scene.cluster.apply_object(&deployment("shop", "web", 1, "100")).await?;
    scene.kubectl(&["create", "rolebinding", "dev", "-n", "shop", "--clusterrole=view", "--user=dev"]).await?;
    let answer = unpend_e2e::until("the user's answer", async || {
        let output = crate::unpend().run_on(&scene.cluster, &["diagnose", "--as=dev", "-n=shop", "-o=json"]).await?;
        anyhow::ensure!(output.json()?["items"][0]["status"]["scheduler"]["message"].is_string(), "{output:?}");
        Ok(output.json()?["items"][0].take())
    })
    .await?;

    let status = &answer["status"];
    assert_eq!(text(&answer["metadata"]["name"]), "deployment-web");
    assert_ne!(status["rootCause"]["reason"], "NoNodes", "{status}");
    assert!(status["unknowns"].to_string().contains("we may not list them"), "{status}");
    assert!(!status["remedies"].to_string().contains(r#""verified":true"#), "{status}");
    Ok(())
}
