//! `unpend completions`.

use std::io::Write;

use anyhow::Result;
use clap::CommandFactory;

use crate::{Outcome, args::Cli, output};

pub fn run(shell: clap_complete::Shell) -> Result<Outcome> {
    // The generator panics if its writer fails, as a closed pipe does.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "unpend", &mut script);
    output::write(|out| out.write_all(&script))?;
    Ok(Outcome::NothingWrong)
}
