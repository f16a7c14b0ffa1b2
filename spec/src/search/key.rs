//! Compact keys, for a search of more states than fit in memory whole.

use std::hash::{Hash, Hasher};

/// All that `Hash` writes of a state, which for derived implementations is the whole state. So states
/// are equal just if their keys are. Each `usize` and `u32` takes one byte, and must fit in that.
pub(crate) fn key_of(state: &impl Hash) -> Box<[u8]> {
    let mut writer = Writer(Vec::with_capacity(256));
    state.hash(&mut writer);
    writer.0[..].into()
}

struct Writer(Vec<u8>);

impl Hasher for Writer {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend(bytes);
    }

    fn write_u8(&mut self, small: u8) {
        self.0.push(small);
    }

    fn write_usize(&mut self, small: usize) {
        self.0.push(u8::try_from(small).expect("a searched state holds only small numbers"));
    }

    fn write_u32(&mut self, small: u32) {
        self.write_usize(small as usize);
    }

    fn finish(&self) -> u64 {
        unreachable!("a key is read whole")
    }
}
