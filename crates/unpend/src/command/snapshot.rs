//! `unpend snapshot`.

use std::io::{self, BufWriter};

use anyhow::{Result, ensure};
use unpend_ingest::files::SnapshotWriter;

use crate::{
    Outcome,
    args::Common,
    input::Input,
    output::{self, Format},
};

/// It always covers every namespace that it may read, since any pod takes room from all the others.
pub fn run(common: &Common) -> Result<Outcome> {
    ensure!(common.output != Format::Html, "a snapshot is JSON or YAML");
    ensure!(common.selector.is_none(), "a snapshot covers the whole cluster, since every pod takes room; leave out -l");
    let mut out = BufWriter::with_capacity(64 << 10, io::stdout());
    let is_yaml = common.output == Format::Yaml;
    let mut writer = if is_yaml { SnapshotWriter::yaml(&mut out) } else { SnapshotWriter::json(&mut out) };
    let input = Input::load_showing(common, &mut |object| writer.add(object))?;
    let coverage = &input.cluster.coverage;
    output::finish(writer.finish(coverage))?;
    for (kind, why) in &coverage.unread {
        output::warn(&format!("the snapshot lacks {}: {why}", kind.plural()));
    }
    coverage.gaps.iter().for_each(|gap| output::warn(gap));
    Ok(Outcome::NothingWrong)
}
