//! Reading files: forms of text, dump layouts, archives, damage and snapshots.

#![allow(clippy::unwrap_used, reason = "this is test code, where a panic is how a failure is reported")]

mod archives;
mod coverage;
mod damage;
mod generate;
mod layouts;
mod live;
mod manifests;
mod omissions;
mod overlays;
mod properties;
mod records;
mod snapshots;
mod support;
mod text;
