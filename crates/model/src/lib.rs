//! Compact, indexed cluster state that is cheap to copy.
//!
//! [`Cluster`] is a persistent structure: a clone takes constant time and shares everything that it does not change.
//! A clone is therefore both the snapshot that a diagnosis reads and the overlay on which a what-if is played.

mod cluster;
mod coverage;
mod footprint;
mod index;
mod kind;
mod labels;
mod node_set;
mod object;
mod quantity;
mod resources;
mod shared;

pub use cluster::Cluster;
pub use coverage::{Coverage, Version};
pub use footprint::{Footprint, Running, Tally};
pub use index::{Column, Devices, DomainId, Group, GroupId, Host, Member, Nodes, Resident, Store, Stored, TermHolders};
pub use kind::{Kind, Object};
pub use labels::{LabelSelector, Labels, Operator, Requirement};
pub use node_set::{NodeId, NodeSet};
pub use object::*;
pub use quantity::{Quantity, QuantityError};
pub use resources::{Amounts, Resource, Resources};
pub use shared::{List, Shared, Sym};
