//! Descriptions of trees: documents, which come from XML or from the builder, and projects of them.

mod document;
#[cfg(feature = "std")]
mod files;
mod model;
mod project;
#[cfg(feature = "std")]
mod xml;

pub(crate) use document::{Attribute, Document, Element, Span, escape};
#[cfg(feature = "std")]
pub use files::read_text;
pub use model::{Model, ModelPort};
pub(crate) use project::TreeSource;
pub use project::{Format, Project};
