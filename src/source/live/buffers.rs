//! Reuses the buffers of large pages. The allocator keeps each freed one for a while, and a quick server fills many.

use std::cell::RefCell;

use bytes::{Bytes, BytesMut};

/// A body that grows past this gets a large buffer.
const SMALL_BYTES: usize = 64 << 10;
/// More than most pages have. Only what is written takes up memory.
const LARGE_BYTES: usize = 16 << 20;

#[derive(Default)]
pub(super) struct Buffers(RefCell<Vec<Bytes>>);

impl Buffers {
    pub(super) fn append(&self, body: &mut BytesMut, more: &[u8]) {
        if body.len() + more.len() > SMALL_BYTES && body.capacity() < LARGE_BYTES {
            let mut lent = self.0.borrow_mut();
            let free = lent.iter().position(Bytes::is_unique).and_then(|free| lent.remove(free).try_into_mut().ok());
            let mut large = free.unwrap_or_else(|| BytesMut::with_capacity(LARGE_BYTES));
            large.clear();
            large.extend_from_slice(body);
            *body = large;
        }
        body.extend_from_slice(more);
    }

    /// Its buffer is used again once every part of it has been dropped.
    pub(super) fn lend(&self, body: BytesMut) -> Bytes {
        let (is_large, body) = (body.capacity() >= LARGE_BYTES, body.freeze());
        self.0.borrow_mut().extend(is_large.then(|| body.clone()));
        body
    }
}

#[test]
fn a_buffer_is_used_again_only_after_its_last_part_has_gone() {
    let buffers = Buffers::default();
    let page = |byte| {
        let mut body = BytesMut::new();
        buffers.append(&mut body, b"start");
        buffers.append(&mut body, &vec![byte; SMALL_BYTES]);
        buffers.lend(body)
    };
    let first = page(1);
    let (address, item) = (first.as_ptr(), first.slice(5..7));
    drop(first);
    let second = page(2);
    assert!(second.as_ptr() != address && item == [1, 1][..]);
    drop(item);
    let third = page(3);
    assert!(third.as_ptr() == address && third.starts_with(b"start\x03") && third.len() == second.len());
}
