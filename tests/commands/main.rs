//! The commands and their flags, through the real binary, on saved files.

#![cfg(test)]

mod baseline;
mod config;
mod manual;
mod redact;
mod render;
mod scan;
mod vocabulary;
mod workdir;
