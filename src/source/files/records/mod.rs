//! Turns what a collector saved from etcd and Prometheus into objects.

mod alerts;
mod etcd;

pub(super) use alerts::read_alerts;
pub(super) use etcd::{EtcdFile, EtcdInfo};

use crate::model::ObjectMeta;

/// The uid keeps it from being taken for a manifest.
fn metadata(namespace: String, name: String) -> ObjectMeta {
    ObjectMeta { name, namespace, uid: "recorded".to_owned(), ..ObjectMeta::default() }
}
