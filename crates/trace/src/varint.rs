//! LEB128 integers; signed ones are zigzagged first.

#[inline]
pub(crate) fn write(bytes: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
}

#[inline]
pub(crate) fn write_signed(bytes: &mut Vec<u8>, value: i64) {
    write(bytes, ((value << 1) ^ (value >> 63)) as u64);
}

/// Reads at most ten bytes from the front.
#[inline(always)]
pub(crate) fn read(bytes: &mut &[u8]) -> Option<u64> {
    read_from(
        #[inline(always)]
        || bytes.split_off_first().copied(),
    )
}

#[inline(always)]
pub(crate) fn read_from(mut next_byte: impl FnMut() -> Option<u8>) -> Option<u64> {
    let (mut byte, mut shift) = (next_byte()?, 0);
    let mut value = u64::from(byte);
    while byte >= 0x80 {
        shift += 7;
        byte = next_byte().filter(|_| shift < 64)?;
        value = value & !(1 << shift) | u64::from(byte) << shift;
    }
    Some(value)
}

#[inline(always)]
pub(crate) fn signed(zigzagged: u64) -> i64 {
    (zigzagged >> 1) as i64 ^ -((zigzagged & 1) as i64)
}
