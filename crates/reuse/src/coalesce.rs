//! Which of a warp's k-th loads become accesses: the first lane to ask for a line speaks for the
//! later lanes of its group. A group is 8 lanes for 16-byte loads, 16 for 8-byte ones, or else 32.

use cachesim_trace::lanes as each_lane;

/// The k-th loads of a warp's lanes.
#[derive(Default)]
pub struct Lanes {
    /// The lanes that have a load. Other lanes' entries mean nothing.
    pub loading: u32,
    pub addresses: [u64; 32],
    pub bytes: [u32; 32],
    pub sites: [u32; 32],
}

/// The lanes whose loads stay live. In the five-column variant a dead load matches no later one.
#[inline]
pub fn live_lanes(lanes: &Lanes, line_shift: u32, is_five_column: bool) -> u32 {
    let line = |lane: usize| lanes.addresses[lane % 32] >> line_shift;
    let is_uniform =
        lanes.bytes.iter().fold(0, |other, bytes| other | (bytes ^ lanes.bytes[0])) == 0;
    // With one size, a load that matches a dead one also matches an earlier live one.
    let only_live_match = is_five_column || is_uniform;
    let mut candidates = lanes.loading;
    if is_uniform {
        // Most loads are of their neighbour's line, and need no search.
        let repeats =
            (1..32).fold(0, |mask, lane| mask | u32::from(line(lane) == line(lane - 1)) << lane);
        let group_starts =
            (0..32).step_by(group_lanes(lanes.bytes[0])).fold(0, |mask, lane| mask | 1 << lane);
        candidates &= !(repeats & lanes.loading << 1 & !group_starts);
    }
    // A bit for each hash of the lines so far, which spares most other searches.
    let (mut live, mut seen) = (0, [0_u64; 16]);
    for lane in each_lane(candidates) {
        let hash = (line(lane).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 54) as usize;
        let may_match = seen[hash / 64] >> (hash % 64) & 1 != 0;
        seen[hash / 64] |= 1 << (hash % 64);
        let found = may_match.then(|| {
            let group_start = lane - lane % group_lanes(lanes.bytes[lane]);
            let earlier = ((1 << lane) - (1 << group_start))
                & if only_live_match { live } else { lanes.loading };
            each_lane(earlier).find(|&other| line(other) == line(lane))
        });
        match found.flatten() {
            None => live |= 1 << lane,
            Some(other) => {
                live |= u32::from(lanes.addresses[other] != lanes.addresses[lane]) << other
            }
        }
    }
    live
}

#[inline]
fn group_lanes(bytes: u32) -> usize {
    match bytes {
        8 => 16,
        16 => 8,
        _ => 32,
    }
}
