//! `snapshot`.

use crate::{command, run, unpend};

#[test]
fn a_snapshot_gives_the_same_answers_and_holds_no_secret() {
    for format in ["json", "yaml"] {
        let snapshot = unpend(&format!("snapshot -o {format}")).stdout;
        assert!(snapshot.contains("web-1-b") && !snapshot.contains("s3cret"));
        for args in ["diagnose -o json", "explain deploy/web -o json", "capacity -o json", "pod/cache-0"] {
            assert_eq!(run(&mut command(args), &snapshot).stdout, unpend(args).stdout, "{args}");
        }
    }
}

/// The file stands for those that people have kept, so it is never regenerated.
#[test]
fn a_stored_snapshot_of_format_1_is_still_read() {
    let status =
        &run(&mut command("-o json"), include_str!("fixtures/snapshot-format-1.json")).json()["items"][0]["status"];
    assert_eq!(status["scheduler"]["agreement"], "Agrees");
    assert_eq!(status["zones"][0]["free"]["cpu"], "3500m");
    assert!(!status["assumptions"].to_string().contains("saved input"));
}
