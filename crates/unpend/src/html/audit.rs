//! The page of findings.

use maud::{Markup, html};
use unpend_diagnose::audit::Audit;

use super::{caveats, diagnosis::remedies, document, list, prose};
use crate::text::diagnosis::culprit;

pub fn page(audit: &Audit, summary: &str) -> Markup {
    let body = html! {
        @if audit.findings.len() > 1 {
            section { .scroll { table {
                tr { th { "Workload" } th { "Risk" } }
                @for (number, finding) in audit.findings.iter().enumerate() {
                    tr { td { a href={ "#f" (number) } { (prose(&finding.workload.to_string())) } } td { (finding.risk) } }
                }
            } } }
        }
        @for (number, finding) in audit.findings.iter().enumerate() {
            section id={ "f" (number) } {
                h2 { (prose(&finding.workload.to_string())) " " span.tag.caution { (finding.risk) } }
                p.cause { strong { (prose(&finding.message)) } }
                (list("Look at", &Vec::from_iter(finding.culprits.iter().map(culprit))))
                (remedies(&finding.remedies))
            }
        }
        (caveats(&audit.caveats))
    };
    document("What runs today but is at risk", summary, body)
}
