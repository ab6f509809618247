//! The memory of a pipe: a header, then a ring of packets. `pipes.cl` in the built-in library works on it.

/// The alignment of a pipe's memory.
pub const ALIGNMENT: usize = 128;
/// Three blocks of [`ALIGNMENT`] bytes: the sizes, the writers' counters and the readers' counters.
pub const HEADER_BYTES: usize = 3 * ALIGNMENT;
/// Positions in the ring are 32-bit counters that are compared by their signed difference.
pub const MAX_PACKETS: u32 = 1 << 30;

/// The size of a pipe.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PipeLayout {
    packet_bytes: u32,
    max_packets: u32,
}

impl PipeLayout {
    /// `None` if either size is zero, or `max_packets` is above [`MAX_PACKETS`].
    pub fn new(packet_bytes: u32, max_packets: u32) -> Option<Self> {
        (packet_bytes > 0 && (1..=MAX_PACKETS).contains(&max_packets)).then_some(Self { packet_bytes, max_packets })
    }

    pub fn packet_bytes(self) -> u32 {
        self.packet_bytes
    }

    pub fn max_packets(self) -> u32 {
        self.max_packets
    }

    /// The bytes to allocate.
    pub fn bytes(self) -> usize {
        HEADER_BYTES + self.slots() as usize * self.packet_bytes as usize
    }

    /// What the memory of an empty pipe starts with. The rest may hold anything.
    pub fn header(self) -> [u8; HEADER_BYTES] {
        let mut header = [0; HEADER_BYTES];
        for (bytes, word) in header.chunks_exact_mut(4).zip([self.max_packets, self.slots() - 1, self.packet_bytes]) {
            bytes.copy_from_slice(&word.to_ne_bytes());
        }
        header
    }

    /// A power of two, so that a mask turns a position into a slot.
    fn slots(self) -> u32 {
        self.max_packets.next_power_of_two()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ring_holds_every_packet() {
        assert_eq!(PipeLayout::new(12, 5).map(PipeLayout::bytes), Some(HEADER_BYTES + 8 * 12));
        assert_eq!(PipeLayout::new(4, 8).map(PipeLayout::bytes), Some(HEADER_BYTES + 8 * 4));
    }

    #[test]
    fn empty_and_oversized_pipes_are_refused() {
        assert_eq!([(0, 1), (1, 0), (1, MAX_PACKETS + 1)].map(|(size, count)| PipeLayout::new(size, count)), [None; 3]);
    }
}
