//! Compiles and runs the Rust in the README and in `docs/`.
#![cfg(doctest)]

#[doc = include_str!("../README.md")]
mod readme {}

#[doc = include_str!("../docs/rust.md")]
mod rust {}

#[doc = include_str!("../docs/descriptions.md")]
mod descriptions {}

#[doc = include_str!("../docs/snapshots.md")]
mod snapshots {}

#[doc = include_str!("../docs/recordings.md")]
mod recordings {}

#[doc = include_str!("../docs/viewer.md")]
mod viewer {}

#[doc = include_str!("../CONTRIBUTING.md")]
mod contributing {}
