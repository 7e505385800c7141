//! The grid of nodes against blockers.

use itertools::Itertools;
use maud::{Markup, html};

use crate::{
    node_groups::{NodeGroup, reasons},
    text::count,
};

pub fn table(groups: &[NodeGroup]) -> Markup {
    let columns = groups.iter().flat_map(|group| reasons(&group.example)).sorted().dedup().collect_vec();
    let any_fits = groups.iter().any(|group| group.example.fits != Some(false));
    html! {
        .scroll { table.grid {
            tr {
                th { "Zone" } th { "Nodes" }
                @for reason in &columns { th.cell { (reason) } }
                @if any_fits { th.cell { "Fits" } }
            }
            @for group in groups {
                @let node = &group.example;
                tr {
                    td { (node.zone.as_deref().unwrap_or(unpend_api::Zone::NONE)) }
                    td {
                        @if group.names.len() == 1 { (node.name) }
                        @else { details { summary { (count(group.names.len(), "node")) } (group.some_names(100)) } }
                    }
                    @for reason in &columns {
                        @let said = node.blockers.iter().filter(|it| it.reason == *reason).map(|it| &it.message).join(" ");
                        @if said.is_empty() { td.cell {} } @else { td.cell.bad title={ (node.name) ": " (said) } { "✕" } }
                    }
                    @match node.fits {
                        Some(true) => { td.cell.good { "✓" } }
                        None => { td.cell.caution title="Nothing that unpend can see rules it out" { "?" } }
                        Some(false) => { @if any_fits { td.cell {} } }
                    }
                }
            }
        } }
    }
}
