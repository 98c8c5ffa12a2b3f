//! Changes and removes objects after they were read.

use super::Inventory;
use crate::model::{Kind, Object};

impl Inventory {
    /// Their namespaces and names must stay as they are, because they are sorted by those.
    pub(crate) fn of_kind_mut(&mut self, kind: Kind) -> &mut [Object] {
        self.objects.get_mut(&kind).map_or(&mut [], Vec::as_mut_slice)
    }

    /// Takes out the objects that `is_gone` picks, and remembers that they are gone.
    pub(crate) fn delete(&mut self, kind: Kind, mut is_gone: impl FnMut(&Object) -> bool) -> Vec<Object> {
        let objects = self.objects.get_mut(&kind).into_iter();
        let gone: Vec<_> =
            objects.flat_map(|all| all.extract_if(.., |each| is_gone(each)).collect::<Vec<_>>()).collect();
        for metadata in gone.iter().map(Object::metadata) {
            self.coverage.deleted.entry(kind).or_default().insert((metadata.namespace.clone(), metadata.name.clone()));
        }
        gone
    }
}
