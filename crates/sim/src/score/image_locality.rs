//! ImageLocality: prefers nodes that already hold the pod's large, widespread images.

use unpend_model::Sym;

use super::{MAX_SCORE, Round};

/// Fewer bytes than this score nothing.
const FLOOR: i64 = 23 << 20;
/// This many bytes for each container score full marks.
const CEILING: i64 = 1000 << 20;

pub(super) fn score(round: &Round) -> Vec<i64> {
    let (nodes, containers) = (&round.cluster.nodes, &round.pod.spec.containers);
    let images = containers.iter().map(|container| tagged(&container.image));
    let held: Vec<_> =
        images.map(|image| (nodes.count_with_image(&image), image)).filter(|(holders, _)| *holders > 0).collect();
    if held.is_empty() {
        return vec![0; round.nodes.len()];
    }
    let (all, ceiling) = (nodes.all().len() as f64, CEILING * containers.len() as i64);
    round.each(|node| {
        let on_node = &nodes.node(node).images;
        let bytes = held.iter().filter_map(|(holders, image)| {
            let (_, size) = on_node.iter().find(|(name, _)| name == image)?;
            Some((*size as f64 * (*holders as f64 / all)) as i64)
        });
        MAX_SCORE * (bytes.fold(0, i64::saturating_add).clamp(FLOOR, ceiling) - FLOOR) / (ceiling - FLOOR)
    })
}

fn tagged(image: &Sym) -> Sym {
    if image.rfind(':') <= image.rfind('/') { format!("{image}:latest").into() } else { image.clone() }
}
