//! Pseudonyms for reports and snapshots.
