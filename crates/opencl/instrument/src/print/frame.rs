//! The code round a kernel's body: what stands in for the work-item functions, memory and barriers.

use super::Printer;
use super::meetings::NO_MEETINGS;
use super::parameters::Signature;
use crate::interface::{
    KERNEL_NAME, LOCAL_BASE, MEMORY_BASE, PRIVATE_BASE, Schedule, WIDEST_VALUE,
};

use crate::records::TAG_BITS;

const EXTENSIONS: [&str; 5] = [
    "cl_khr_fp64",
    "cl_khr_fp16",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
    "cl_khr_3d_image_writes",
];

/// Accesses are volatile because the same bytes are reached under several types.
const MACROS: &str = "
#ifdef __clang__
#define USUALLY(test) __builtin_expect(test, 1)
#else
#define USUALLY(test) (test)
#endif
#define STRAY ((volatile __global ulong *)control)[1] = 1
#define WITHIN(offset, bytes, size) \\
    (USUALLY((offset) < ((size) < (bytes) ? 0 : (size) - (bytes) + 1)) ? (offset) : (STRAY, 0ul))
#define GLOBAL_OFFSET(address, bytes) WITHIN((address) - MEMORY_BASE, bytes, memory_bytes)
#define LOCAL_OFFSET(address, bytes) WITHIN((address) - LOCAL_BASE, bytes, local_bytes)
#define PRIVATE_OFFSET(address, bytes) WITHIN((address) - PRIVATE_BASE, bytes, PRIVATE_BYTES)
#define GLOBAL_AT(type, i) (*(volatile __global type *)(memory + at + i))
#define LOCAL_AT(type, i) (*(volatile __local type *)((__local uchar *)local_memory + at + i))
#define CONTROL_AT(type, i) (*(volatile __global type *)((__global uchar *)control + at + i))
#define IS_GLOBAL(address) ((address) >= MEMORY_BASE)
#define IS_LOCAL(address) ((address) >= LOCAL_BASE)
#define IS_SHARED(address) ((address) - LOCAL_BASE < local_bytes)
#define IS_STACK(address) ((address) - PRIVATE_BASE < STACK_BYTES)
#define GLOBAL_LINEAR_ID (((group2 * block2 + thread2) * grid1 * block1 + group1 * block1 \\
    + thread1) * grid0 * block0 + group0 * block0 + thread0)
#define RECORD(tag, address) do { \\
    if (USUALLY(cursor < room)) own_records[cursor] = ((ulong)(address) << TAG_BITS) + (tag); \\
    cursor++; } while (0)
";

/// The iterations of a loop whose first exit test finds its counter `distance` short of its bound,
/// and which of its four parts an iteration is in: see [`crate::analysis::unrolling`]. The part
/// changes only in the first 4 iterations and the last 16.
const TRIPS: &str = "
ulong count_trips(ulong distance, ulong step, ulong inclusive) {
    if ((long)step < 0) { distance = -distance; step = -step; }
    distance += inclusive;
    return (long)distance > 0 && step != 0 ? (distance + step - 1) / step + 1 : 1;
}
ulong part(ulong trip, ulong trips, ulong factor, ulong remainder_first, ulong twice) {
    ulong remainder = trips % factor, unrolled = trips - remainder;
    if (remainder_first && trip < remainder) return 0;
    trip -= remainder_first * remainder;
    if (trip >= unrolled) return 3;
    if (!twice) return 1;
    return remainder_first + (trip >= (unrolled & ~15ul)) + (trip >= (unrolled & ~7ul));
}
ulong next_change(ulong trip, ulong trips) {
    return trip >= 4 && trip + 16 < trips ? trips - 16 : trip + 1;
}
";

/// Local memory is declared as `uint4` because NVIDIA's driver aligns it by that type.
const PARAMETERS: &str = "__global ulong *control, __global uchar *memory, \
    __global ulong *cursors, __global const uint *starts, __global ulong *records, \
    __global uchar *states, __local uint4 *local_memory";

/// Reads what [`crate::Control::to_bytes`] wrote.
const START_KERNEL: &str = "
const ulong first_group = control[2], groups = control[3];
const ulong memory_bytes = control[4], local_bytes = control[5], dimensions = control[6];
const ulong block0 = control[7], block1 = control[8], block2 = control[9];
const ulong grid0 = control[10], grid1 = control[11], grid2 = control[12];
const ulong offset0 = control[13], offset1 = control[14], offset2 = control[15];
const ulong threads = block0 * block1 * block2;
";

const START_GROUP: &str = "
const ulong group0 = (first_group + group) % grid0, group1 = (first_group + group) / grid0 % grid1;
const ulong group2 = (first_group + group) / grid0 / grid1;
";

const START_THREAD: &str = "
const ulong slot = group * threads + thread, room = starts[slot + 1] - starts[slot];
__global ulong *own_records = records + starts[slot];
ulong cursor = cursors[slot], trips = 0, trip = 0, change = 0, shift = 0, copy = 0;
";

impl Printer<'_, '_> {
    /// The whole program, and the bytes of state that a thread needs.
    pub(super) fn frame(&self, signature: &Signature) -> (String, u64) {
        let mut source = String::new();
        for name in EXTENSIONS {
            source += &format!("#ifdef {name}\n#pragma OPENCL EXTENSION {name} : enable\n#endif\n");
        }
        let private_bytes = self.layout.private_bytes.next_multiple_of(8);
        let constants = [
            ("MEMORY_BASE", MEMORY_BASE),
            ("LOCAL_BASE", LOCAL_BASE),
            ("PRIVATE_BASE", PRIVATE_BASE),
            ("PRIVATE_BYTES", private_bytes),
            ("STACK_BYTES", self.layout.stack_bytes),
            ("TAG_BITS", TAG_BITS.into()),
        ];
        source.extend(constants.map(|(name, value)| format!("#define {name} {value}ul\n")));
        source += MACROS;
        source += TRIPS;
        source += &self.definitions;
        source.extend(self.samplers.iter().map(|&bits| sampler(bits)));
        let (group_size, (body, state_bytes)) = match self.settings.schedule {
            Schedule::Parallel(threads) => (threads, (self.parallel(private_bytes), 0)),
            Schedule::Serial => (1, self.serial(private_bytes)),
        };
        let Signature { handles, reads, .. } = signature;
        source += &format!(
            "__kernel __attribute__((reqd_work_group_size({group_size}, 1, 1)))
void {KERNEL_NAME}({PARAMETERS}{handles}) {{{START_KERNEL}{reads}{body}
}}
"
        );
        (source, state_bytes)
    }

    fn parallel(&self, private_bytes: u64) -> String {
        let (declarations, body) = (self.variables.declarations(None), &self.body);
        let tallies = &self.tallies;
        let words = private_bytes.max(WIDEST_VALUE) / 8;
        format!(
            "#define PRIVATE_AT(type, i) (*(volatile type *)((uchar *)private_memory + at + i))
#define BARRIER(number) barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
ulong private_memory[{words}];
const ulong group = get_group_id(0), thread = get_local_id(0);{START_GROUP}
const ulong thread0 = (uint)thread % (uint)block0, thread2 = (uint)thread / (uint)(block0 * block1);
const ulong thread1 = (uint)thread / (uint)block0 % (uint)block1;
{START_THREAD}{tallies}{declarations}{body}finished:
cursors[slot] = cursor;"
        )
    }

    /// A thread's state is its private memory, where it is to resume, and its lasting variables.
    fn serial(&self, private_bytes: u64) -> (String, u64) {
        let resume_offset = private_bytes.max(WIDEST_VALUE);
        let mut state_bytes = resume_offset + 4;
        let pauses = self.barriers > 0;
        let declarations = self.variables.declarations(pauses.then_some(&mut state_bytes));
        let state_bytes = state_bytes.next_multiple_of(8);
        let owner = if pauses { "thread" } else { "0" };
        let resumptions: String = (1..=self.barriers)
            .map(|number| format!("case {number}: goto resume{number};\n"))
            .collect();
        let (tallies, body) = (&self.tallies, &self.body);
        let hooks = if self.has_meetings { "" } else { NO_MEETINGS };
        let text = format!(
            "{hooks}#define PRIVATE_AT(type, i) (*(volatile __global type *)(state + at + i))
#define RESUME_AT (*(__global uint *)(state + {resume_offset}))
#define BARRIER(number) RESUME_AT = number; waiting = 1; goto paused; resume##number:
START_WARPS
for (ulong group; (group = atomic_inc((__global uint *)control)) < groups;) {{{START_GROUP}
for (ulong i = 0; i < local_bytes / 8; i++) ((volatile __local ulong *)local_memory)[i] = 0;
for (uint started = 0, waiting = 1; waiting; started = 1) {{
waiting = 0;
for (ulong thread = 0, thread0 = 0, thread1 = 0, thread2 = 0; thread < threads; thread++) {{
__global uchar *state = states + (get_global_id(0) * threads + {owner}) * {state_bytes};
{START_THREAD}{tallies}{declarations}ENTER_LANE
if (RESUMES) switch (RESUME_AT) {{
{resumptions}default: goto finished;
}}
{body}finished:
RESUME_AT = 0; END_LANE
paused:
cursors[slot] = cursor;
if (++thread0 == block0) {{ thread0 = 0; if (++thread1 == block1) {{ thread1 = 0; thread2++; }} }}
LEAVE_LANE
}}
END_ROUND
}}
}}"
        );
        (text, state_bytes)
    }
}

/// A sampler from clang's encoding of it. Drivers' encodings differ, so names are used.
fn sampler(bits: u32) -> String {
    let coordinates = if bits & 1 == 1 { "TRUE" } else { "FALSE" };
    let addressing = ["NONE", "CLAMP_TO_EDGE", "CLAMP", "REPEAT", "MIRRORED_REPEAT"];
    let addressing = addressing[(bits as usize >> 1 & 7).min(4)];
    let filter = if bits & 0x20 == 0 { "NEAREST" } else { "LINEAR" };
    format!(
        "__constant sampler_t sampler{bits} = \
         CLK_NORMALIZED_COORDS_{coordinates} | CLK_ADDRESS_{addressing} | CLK_FILTER_{filter};\n"
    )
}
