//! The persistent tables and indexes behind a cluster.

mod chunks;
mod column;
mod devices;
mod groups;
mod host;
mod nodes;
mod slab;
mod store;
mod terms;

pub use column::{Column, DomainId};
pub use devices::Devices;
pub(crate) use groups::Groups;
pub use groups::{Group, GroupId, Member};
pub use host::{Host, Resident};
pub use nodes::Nodes;
pub use store::{Store, Stored};
pub use terms::TermHolders;
pub(crate) use terms::Terms;

/// A short hash of interned values. Index entries under it are only candidates, so a collision costs time alone.
fn fingerprint(value: impl std::hash::Hash) -> u32 {
    (std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, value) as u32).max(1)
}
