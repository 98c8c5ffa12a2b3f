//! The commands and their flags, through the real binary, on saved files.

#![cfg(test)]

mod baseline;
mod config;
mod docs;
mod focus;
mod keep_reports;
mod manual;
mod nights;
mod notify;
mod overwriting;
mod partial_input;
mod policies;
mod redact;
mod render;
mod scan;
mod scc;
mod shop;
mod vocabulary;
mod webhook;
mod what_if;
mod workdir;
