//! Sizes, arguments, long traces, and kernels that misbehave.

use cachesim_record::{Argument, Range};
use cachesim_trace::Kind;

use crate::support::{Case, WORDS, count, recorder, same_trace};

const FILL: &str = "__kernel void k(__global const uint *in, __global uint *out) {
    out[(get_global_id(2) * 16 + get_global_id(1)) * 64 + get_global_id(0)] = in ? in[0] : 1;
}";

#[test]
fn offsets_sub_buffers_null_pointers_and_a_chosen_local_size() {
    let mut recorder = recorder();
    let mut case = Case::new(FILL);
    case.range =
        Range { dimensions: 3, global: [4, 6, 2], local: Some([2, 3, 2]), offset: [5, 1, 3] };
    case.arguments = vec![Argument::Null, Argument::Buffer { memory: 1, offset: 1024 }];
    let launch = case.record_with(&mut recorder).unwrap();
    let [out] = &launch.info().buffers[..] else { panic!("one buffer is reachable") };
    assert_eq!(
        (out.name.as_str(), out.bytes, launch.info().caveats.len()),
        ("out", 4 * WORDS as u64, 0)
    );
    let last_block = launch.blocks().last().unwrap().threads().unwrap();
    for (thread, accesses) in (0..).zip(&last_block) {
        let (x, y, z) = (5 + 2 + thread % 2, 1 + 3 + thread / 2 % 3, 3 + thread / 6);
        assert_eq!(
            accesses.iter().map(|access| access.address).collect::<Vec<_>>(),
            [out.base + 1024 + ((z * 16 + y) * 64 + x) * 4]
        );
    }

    case.range = Range { dimensions: 2, global: [64, 16, 1], local: None, offset: [0; 3] };
    case.arguments[0] = Argument::Buffer { memory: 1, offset: 0 };
    let launch = case.record_with(&mut recorder).unwrap();
    assert_eq!((launch.info().grid.0, launch.info().block.0), ([1, 4, 1], [64, 4, 1]));
    assert_eq!(launch.info().buffers[0].name, "in+out");
    assert_eq!(recorder.sources()[0].text, FILL);

    let mut error = |change: fn(&mut Case)| {
        let mut case = Case::new(FILL);
        change(&mut case);
        case.record_with(&mut recorder).unwrap_err().to_string()
    };
    assert!(error(|case| case.range.global[0] = 100).contains("multiple of its local size"));
    assert!(
        error(|case| case.arguments.truncate(1))
            .contains("takes 2 arguments (uint* in, uint* out)")
    );
    assert!(
        error(|case| case.arguments[1] = Argument::Value(vec![1; 4]))
            .contains("out (uint*) needs a buffer")
    );
}

#[test]
fn a_trace_over_the_memory_budget_comes_out_the_same() {
    let source = "__kernel void k(__global const uint *in, __global uint *out) {
        __local uint last[80];
        uint me = get_global_id(0);
        for (uint round = 0; round < 3; round++) {
            last[me % 80] = out[me];
            for (uint i = 0; i < in[me] % 16; i++)
                if (out[me] & 1) out[me] += in[out[me] % 999]; else out[me] += in[me] | 1;
            barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
            out[me] ^= last[79 - me % 80];
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    }";
    let mut case = Case::new(source);
    (case.range.global[0], case.range.local) = (400, Some([80, 1, 1]));
    let mut recorder = recorder();
    let whole = case.record_with(&mut recorder).unwrap();
    // Room for a few groups, and then for a small part of one.
    for budget in [200_000, 10_000] {
        recorder = recorder.with_memory_budget(budget);
        let launch = case.record_with(&mut recorder).unwrap();
        assert_eq!(launch.info().caveats, [""; 0]);
        assert!(same_trace(&launch, &whole), "{budget}");
    }
}

#[test]
fn groups_unlike_the_first_come_out_as_when_every_group_is_counted() {
    // Each group's loads depend on a count that it raises, so one that ran twice would differ.
    for rounds in ["500", "group < 50 ? 500 : 600", "group < 1 ? 500 : 3"] {
        let source = format!(
            "__kernel void k(__global const uint *in, __global uint *out) {{
                uint group = get_group_id(0), rounds = {rounds}, start = out[group], sum = 0;
                barrier(CLK_GLOBAL_MEM_FENCE);
                for (uint i = 0; i < rounds; i++) sum += in[(start + i + get_local_id(0)) % 999];
                if (get_local_id(0) == 0) out[group] = start + 2 * sum + 1;
            }}"
        );
        let mut case = Case::new(&source);
        (case.range.global[0], case.range.local) = (70 * 64, Some([64, 1, 1]));
        let mut recorder = recorder();
        let guessed = case.record_with(&mut recorder).unwrap();
        // The short cut's window does not fit in this.
        recorder = recorder.with_memory_budget(4 << 20);
        let counted = case.record_with(&mut recorder).unwrap();
        assert_eq!(guessed.info().caveats, [""; 0], "{rounds}");
        assert!(same_trace(&guessed, &counted), "{rounds}");
    }
}

#[test]
fn steady_loops_come_out_as_when_every_record_is_merged() {
    // The loops are steady; until one lane jumps; in some lanes only; and past a buffer's end.
    let source = "__kernel void k(__global const uint *in, __global uint *out, uint n) {
        __local uint tile[512];
        uint me = get_local_id(0), sum = 0;
        for (uint i = me; i < 512; i += 80) tile[i] = i;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint i = 0; i < n; i++) sum += in[me / 8 * 99 + i] * tile[in[me] % 256 + i];
        for (uint i = 0; i < n; i++) sum += in[me + i + (me == 70 && i > 150 ? 4000 : 0)];
        if (me % 3 == 0) for (uint i = 0; i < n + me; i++) sum ^= in[9000 - 7 * i + me * me];
        for (uint i = 0; i < n; i++) sum += in[16200 + me + i];
        out[get_global_id(0)] = sum;
    }";
    let mut case = Case::new(source).integer(201);
    (case.range.global[0], case.range.local) = (160, Some([80, 1, 1]));
    let steady = case.record();
    // A group that is recorded in slices takes no short cut.
    let sliced = case.record_with(&mut recorder().with_memory_budget(200_000)).unwrap();
    assert!(steady.info().caveats[0].contains("reads just outside"));
    assert_eq!(steady.info().caveats, sliced.info().caveats);
    assert!(same_trace(&steady, &sliced));
}

#[test]
fn a_loop_bounded_by_an_atomic_ticket_is_recorded_whole() {
    let source = "__kernel void k(__global const uint *in, __global uint *out) {
        uint sum = 0;
        for (uint i = atomic_inc(out) % 61; i > 0; i--) sum += in[i];
        atomic_add(out + 1, sum);
    }";
    let mut case = Case::new(source);
    // Two groups run at once, and race for the tickets.
    (case.range.global[0], case.range.local) = (61 * 128, Some([61 * 64, 1, 1]));
    let launch = case.record();
    assert_eq!(launch.info().caveats, [""; 0]);
    assert_eq!(count(&launch, Kind::Load), 128 * (0..61).sum::<u64>());
}

#[test]
fn wild_accesses_are_contained_and_reported() {
    let source = "__kernel void k(__global const uint *in, __global uint *out) {
        __local uint near[4];
        uint x = in[get_global_id(0)], own[4] = {0};
        near[x] = own[x / 2] = 1 / (x & 1);
        out[x] = near[x / 3] + own[x / 5] + *(__global uint *)(ulong)x;
    }";
    let launch = Case::new(source).record();
    assert!(launch.info().caveats[0].contains("reaches outside its buffers"));
    assert_eq!(count(&launch, Kind::Store), 128);
}

#[test]
fn what_cannot_be_traced_is_named() {
    assert!(Case::new("__kernel void k() {\n  oops;\n}").error().contains("case.cl:2:3"));
    assert!(
        Case::new("__kernel void other() {}").error().contains("no kernel named k; it has: other")
    );
    let undefined = "int elsewhere(int); __kernel void k(__global int *a, __global int *b) { *b = elsewhere(*a); }";
    assert!(Case::new(undefined).error().contains("a call to elsewhere"));
}

#[test]
fn headers_are_found_named_and_never_stale() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("headers")).unwrap();
    let source = "#include \"sum.h\"\n__kernel void k(__global const uint *in, __global uint *out) { out[get_global_id(0)] = sum(in) * SCALE; }";
    let mut case = Case::new(source).options("-I headers -D SCALE=3");
    case.program.directory = folder.path().into();
    for (terms, loads) in [("p[0]", 128), ("p[0] + p[9]", 256)] {
        let header = format!("uint sum(__global const uint *p) {{ return {terms}; }}\n");
        std::fs::write(folder.path().join("headers/sum.h"), &header).unwrap();
        let mut recorder = recorder();
        let launch = case.record_with(&mut recorder).unwrap();
        assert_eq!((count(&launch, Kind::Load), &launch.info().caveats), (loads, &Vec::new()));
        assert_eq!(launch.sites()[0].file, "headers/sum.h");
        assert!(recorder.sources().iter().any(|source| source.text == header));
    }
}
