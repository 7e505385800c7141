//! Holds the simulator to every record in `recorded/`.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::Result;
use unpend_model::Pod;
use unpend_sim::Placer;
use unpend_verdicts::{Record, Report};

fn recorded(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("recorded").join(name)
}

#[test]
fn the_simulator_agrees_with_every_recorded_answer() -> Result<()> {
    let mut report = Report::default();
    for file in fs::read_dir(recorded(""))? {
        let file = file?;
        report.compare(&file.file_name().to_string_lossy(), &Record::read(&file.path())?)?;
    }
    assert!(report.disagreements.is_empty() && report.unknown.is_empty(), "{report}");
    for part in ["feasible nodes", "message", "victims", "scores"] {
        assert!(report.compared.get(part) > Some(&20), "too few pods were compared in {part}\n{report}");
    }
    Ok(())
}

#[test]
fn a_change_to_any_part_of_an_answer_is_a_disagreement() -> Result<()> {
    let changes: [(_, fn(&mut unpend_verdicts::Answer)); 5] = [
        ("feasible nodes", |answer| drop(answer.feasible.pop())),
        ("message", |answer| answer.message.iter_mut().for_each(|text| *text = text.replacen(" 1 ", " 2 ", 1))),
        ("victims", |answer| answer.candidates.values_mut().for_each(|node| drop(node.victims.pop()))),
        ("victims", |answer| answer.candidates.values_mut().for_each(|node| node.pdb_violations += 1)),
        ("scores", |answer| answer.scores.values_mut().flatten().for_each(|(_, score)| *score += 1)),
    ];
    for (part, change) in changes {
        let (mut record, mut report) = (Record::read(&recorded("1.34.3-2.json.gz"))?, Report::default());
        record.answers.values_mut().for_each(change);
        report.compare("changed", &record)?;
        assert!(report.disagreements.first().is_some_and(|text| text.contains(&format!(": {part}\n"))), "{part}");
    }
    Ok(())
}

/// The placer keeps its checks in step from one replica to the next, which the real scheduler cannot be asked about.
#[test]
fn replicas_go_where_they_would_if_each_were_judged_afresh() -> Result<()> {
    let mut placed = 0;
    for file in fs::read_dir(recorded(""))? {
        let record = Record::read(&file?.path())?;
        let (cluster, config) = (record.cluster()?, record.scheduler_config()?);
        for pod in cluster.pending.sorted() {
            let (mut kept, mut afresh) = (Placer::new(&cluster, &config), Placer::new(&cluster, &config));
            for number in 0..6 {
                let key = pod.key.sibling(&format!("replica-{number}").into());
                let replica = Arc::new(Pod { key, ..Pod::clone(pod) });
                afresh.edit();
                let node = kept.place(&replica);
                assert_eq!(node, afresh.place(&replica), "replica {number} of {} on {}", pod.key, record.version);
                placed += usize::from(node.is_some());
                if number == 3 {
                    let first = pod.key.sibling(&"replica-0".into());
                    assert_eq!(kept.delete(&first), afresh.delete(&first));
                }
            }
        }
    }
    assert!(placed > 1000, "only {placed} replicas were placed");
    Ok(())
}
