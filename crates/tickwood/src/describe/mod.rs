//! Descriptions of trees: documents, which come from XML or from the builder, and projects of them.

#[cfg(feature = "std")]
mod disk;
mod document;
#[cfg(feature = "std")]
mod files;
mod model;
mod project;
mod round_robin;
#[cfg(feature = "std")]
mod xml;

#[cfg(feature = "std")]
pub use disk::read_text;
pub(crate) use document::{Attribute, Document, Element, Span, escape};
pub use model::{Model, ModelPort};
pub(crate) use project::TreeSource;
pub use project::{Format, Project};
pub(crate) use round_robin::Wrapping;
