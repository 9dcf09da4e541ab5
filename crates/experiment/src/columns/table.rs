//! The rows of the table of columns. A new column goes last in its group, so that old ones keep
//! their places.

use cachesim_model::{MissClasses, Tally};
use cachesim_report::Cell;
use cachesim_reuse::Counts;

use super::Unit::{Bytes, Count, Cycles, Nanoseconds, Percent, Points, Sectors};
use super::build::{column, counter, number};
use super::{
    Column, DRAM_BYTES, L2_BYTES, Need, SECTORS, SHARED_REQUESTS, SHARED_WAVEFRONTS, Subject, Sum,
    SumOfCounts, Usage,
};
use crate::Level::{Benchmark, Buffer, Kernel, Launch, Site};
use crate::{Gaps, LaunchResult, Level, Model, Place};

pub(super) const WHOLE_LAUNCHES: &[Level] = &[Benchmark, Kernel, Launch];
const ONE_LAUNCH: &[Level] = &[Launch, Site, Buffer];
const PARTS: &[Level] = &[Site, Buffer];

pub(super) fn columns() -> Vec<Column> {
    let mut columns = Vec::new();
    for group in [
        identity,
        parts,
        traffic,
        miss_classes,
        whole_launch,
        shared_and_instructions,
        writes_and_evictions,
        reuse,
    ] {
        columns.extend(group());
    }
    let measured = against_hardware(&columns);
    columns.extend(measured);
    columns.extend(super::time::columns());
    columns.extend(super::plugins::prefetching());
    columns.extend(sampling());
    columns
}

#[rustfmt::skip]
fn sampling() -> [Column; 2] {
    let sampled = |it: &Subject| it.row.launches.iter().filter(|it| it.sampled_blocks.is_some()).count() as u64;
    let share = |it: &Subject| {
        let blocks = |count: fn(&LaunchResult) -> u64| it.row.launches.iter().map(|it| count(it)).fold(0, u64::saturating_add);
        Cell::share(blocks(|it| it.sampled_blocks.unwrap_or(it.grid.count())), blocks(|it| it.grid.count()))
    };
    [
        number("sampled_launches", Count, Sum::Launches, "How many of the row's launches have figures that are scaled from a [sample](sampling.md)", sampled),
        Column { unit: Percent, ..column("replayed_share", "The share of their blocks that was replayed", share) },
    ].map(|column| column.of(Model::Hierarchy))
}

fn first<'a>(subject: &Subject<'a>) -> &'a LaunchResult {
    subject.row.launches[0]
}

#[rustfmt::skip]
fn identity() -> Vec<Column> {
    vec![
        column("suite", "The suite; empty for traces given by path", |it| (*first(it).id.suite).into()),
        column("benchmark", "The program", |it| (*first(it).id.benchmark).into()),
        column("kernel", "The kernel", |it| (*first(it).id.kernel).into())
            .at(&[Kernel, Launch, Site, Buffer]),
        column("launch", "Which launch of that kernel, from 0", |it| first(it).id.launch.into())
            .at(ONE_LAUNCH),
        column("grid", "Blocks in the grid, as `16x16x1`", |it| first(it).grid.to_string().into())
            .at(ONE_LAUNCH),
        column("block", "Threads in a block, as `32x8x1`", |it| first(it).block.to_string().into())
            .at(ONE_LAUNCH),
        number("launches", Count, Sum::Launches, "How many launches the row sums", |it| it.row.launches.len() as u64)
            .at(&[Benchmark, Kernel]),
        number("threads", Count, Sum::Launches, "Threads in all", |it| it.row.figures.threads),
    ]
}

#[rustfmt::skip]
fn parts() -> Vec<Column> {
    let site = |name, read: fn(&Place) -> Cell, description| {
        column(name, description, move |it| it.place.map_or(Cell::Empty, read)).at(&[Site])
    };
    let usage = |name, unit, read: fn(&Usage) -> u64, description| {
        number(name, unit, Sum::Parts, description, move |it| read(&it.usage)).of(Model::Hierarchy).at(PARTS)
    };
    let sum = |sum: SumOfCounts, unit, description| {
        number(sum.name, unit, Sum::Parts, description, move |it| sum.of(&it.tally.counters))
            .of(Model::Hierarchy).at(PARTS)
    };
    vec![
        site("site", |it| u64::from(it.site).into(), "The site's number in its launch. Shared sites follow all the others"),
        site("kind", |it| it.kind.into(), "`load`, `store` or `atomic`"),
        site("file", |it| it.file.as_str().into(), "Its source file, or empty"),
        site("line", |it| u64::from(it.line).into(), "Its source line, or 0"),
        site("pc", |it| Cell::Address(it.pc.unwrap_or(0)), "Its program counter, or 0. Tables for people show it in hexadecimal"),
        site("space", |it| it.space.into(), "`global`, `constant`, `local` (a thread's stack), `shared` or `cluster_shared`").of(Model::Hierarchy),
        site("access_bytes", |it| u64::from(it.bytes).into(), "Bytes per thread").of(Model::Hierarchy),
        column("buffer", "The kernel argument or shared array; for a site, the one that it asks for most. `(unnamed)`, `(stack)` and `(shared)` have no name", |it| it.buffer.into())
            .of(Model::Hierarchy).at(PARTS),
        column("source", "The text of the site's line", |it| it.source.into()).of(Model::Hierarchy).at(&[Site]),
        usage("requests", Count, |it| it.requests, "Warp instructions. One that spans buffers counts for its first lane's"),
        sum(SECTORS, Sectors, "The sectors that each request touches, summed. Constant and shared accesses have none"),
        usage("ideal_sectors", Sectors, |it| it.ideal_sectors, "The fewest sectors that could hold each request's bytes"),
        usage("requested_bytes", Bytes, |it| it.requested_bytes, "The distinct bytes of each request"),
        usage("fetched_bytes", Bytes, |it| it.fetched_bytes, "What loads brought from L2. For stores and atomics, their whole sectors"),
        usage("used_bytes", Bytes, |it| it.used_bytes, "Of the fetched bytes, those that the same SM read before the line left L1, or that were written"),
        sum(L2_BYTES, Bytes, "Bytes read from and written to L2, with atomics"),
        sum(DRAM_BYTES, Bytes, "Bytes read from and written to DRAM"),
    ]
}

#[rustfmt::skip]
fn traffic() -> Vec<Column> {
    vec![
        counter("thread_loads", Count, |it| it.thread_loads, "Global loads by single threads"),
        counter("thread_stores", Count, |it| it.thread_stores, "Global stores by single threads"),
        counter("load_requests", Count, |it| it.load_requests, "Global loads by warps")
            .measured_by("l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum"),
        counter("store_requests", Count, |it| it.store_requests, "Global stores by warps")
            .measured_by("l1tex__t_requests_pipe_lsu_mem_global_op_st.sum"),
        counter("l1_load_sectors", Sectors, |it| it.l1_load_sectors, "The distinct sectors of each global load request, summed")
            .measured_by("l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum"),
        counter("l1_load_hits", Sectors, |it| it.l1_load_hits, "Load sectors that were in L1, or on their way to it")
            .measured_by("l1tex__t_sectors_pipe_lsu_mem_global_op_ld_lookup_hit.sum"),
        counter("l1_store_sectors", Sectors, |it| it.l1_store_sectors, "The distinct sectors of each global store request, summed")
            .measured_by("l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum"),
        counter("l1_store_hits", Sectors, |it| it.l1_store_hits, "Store sectors of which L1 held any part")
            .measured_by("l1tex__t_sectors_pipe_lsu_mem_global_op_st_lookup_hit.sum"),
        counter("l2_read_sectors", Sectors, |it| it.l2_read_sectors, "Sectors that SMs read from L2, after merging; stack accesses included")
            .measured_by("lts__t_sectors_srcunit_tex_op_read.sum"),
        counter("l2_read_hits", Sectors, |it| it.l2_read_hits, "Sectors read from L2 that were in the SM's own partition, or on their way to it")
            .measured_by("lts__t_sectors_srcunit_tex_op_read_lookup_hit.sum"),
        counter("l2_write_sectors", Sectors, |it| it.l2_write_sectors, "Sectors that SMs wrote to L2")
            .measured_by("lts__t_sectors_srcunit_tex_op_write.sum"),
        counter("dram_read_sectors", Sectors, |it| it.dram_read_sectors, "Sectors read from DRAM")
            .measured_by("dram__sectors_read.sum"),
        counter("dram_write_sectors", Sectors, |it| it.dram_write_sectors, "Sectors written to DRAM during the launch. The rest of what was written is in `l2_dirty_bytes`")
            .measured_by("dram__sectors_write.sum"),
        counter("thread_atomics", Count, |it| it.thread_atomics, "Global atomics by single threads. Atomics stay out of the load and store columns"),
        counter("atomic_requests", Count, |it| it.atomic_requests, "Global atomics by warps"),
        counter("atomic_sectors", Sectors, |it| it.atomic_sectors, "The distinct sectors of each atomic request, summed"),
        counter("thread_constant_loads", Count, |it| it.thread_constant_loads, "Constant loads by single threads"),
        counter("constant_requests", Count, |it| it.constant_requests, "Constant loads by warps"),
        counter("thread_local_loads", Count, |it| it.thread_local_loads, "Loads from their own stack (spills and private arrays) by single threads")
            .counted_from(Gaps::STACK),
        counter("thread_local_stores", Count, |it| it.thread_local_stores, "Stores to their own stack by single threads")
            .counted_from(Gaps::STACK),
        counter("local_load_sectors", Sectors, |it| it.local_load_sectors, "The distinct sectors of each load from the stack, summed")
            .counted_from(Gaps::STACK),
        counter("local_load_hits", Sectors, |it| it.local_load_hits, "Sectors loaded from the stack that were in L1, or on their way to it")
            .counted_from(Gaps::STACK),
        counter("local_store_sectors", Sectors, |it| it.local_store_sectors, "The distinct sectors of each store to the stack, summed")
            .counted_from(Gaps::STACK),
        counter("l2_merged_sectors", Sectors, |it| it.l2_merged_sectors, "Sectors of L1 misses that joined an equal read before L2"),
        counter("l2_fabric_sectors", Sectors, |it| it.l2_fabric_sectors, "Sectors that one L2 partition read from or wrote to another"),
    ]
}

#[rustfmt::skip]
fn miss_classes() -> Vec<Column> {
    let of_level = |level: &str, cache: &str, classes: fn(&Tally) -> &MissClasses| {
        let class = |name: &str, read: fn(&MissClasses) -> u64, description: &str| {
            let (name, description) = (format!("{level}_{name}"), description.replace("CACHE", cache));
            number(&name, Sectors, Sum::Parts, &description, move |it| read(classes(it.tally)))
                .of(Model::Hierarchy).needing(Need::MissClasses)
        };
        let dropped = class("dropped_misses", |it| it.dropped_misses, "Misses on a line that an atomic, a store or an invalidation had removed from CACHE");
        let classes = [
            class("compulsory_misses", |it| it.compulsory_misses, "Misses on a line that CACHE had not held before"),
            class("sector_misses", |it| it.sector_misses, "Misses where CACHE had the line, but not the sector"),
            class("capacity_misses", |it| it.capacity_misses, "Misses that a fully associative LRU cache as large as CACHE would have had too"),
            class("conflict_misses", |it| it.conflict_misses, "Misses that a fully associative LRU cache as large as CACHE would not have had"),
            class("bypass_misses", |it| it.bypass_misses, "Reads that skipped CACHE"),
            class("in_flight_hits", |it| it.in_flight_hits, "Not misses: hits on data that had not yet arrived in CACHE"),
        ];
        (classes, dropped)
    };
    let (l1, l1_dropped) = of_level("l1", "the SM's L1", |tally| &tally.l1);
    let (l2, l2_dropped) = of_level("l2", "the L2 partition", |tally| &tally.l2);
    l1.into_iter().chain(l2).chain([l1_dropped, l2_dropped]).collect()
}

#[rustfmt::skip]
fn whole_launch() -> Vec<Column> {
    let l1_bytes = |it: &Subject| if it.results.config.l1.enabled { first(it).occupancy.l1.bytes() } else { 0 };
    let columns = [
        number("estimated_cycles", Cycles, Sum::Launches, "The duration, as [estimated](time.md)", |it| it.row.figures.cycles)
            .at(WHOLE_LAUNCHES),
        number("traced_ns", Nanoseconds, Sum::Launches, "What the uninstrumented kernel took when it was captured, or 0", |it| it.row.figures.traced_nanoseconds)
            .at(WHOLE_LAUNCHES),
        column("traced_device", "The device that it was captured on", |it| first(it).device.as_str().into())
            .at(&[Launch]),
        number("blocks_per_sm", Count, Sum::Least, "Blocks that an SM holds at once", |it| first(it).occupancy.blocks.into())
            .at(&[Launch]),
        number("carveout_bytes", Bytes, Sum::Greatest, "What shared memory takes of each SM's on-chip memory", |it| first(it).occupancy.carveout)
            .at(&[Launch]),
        number("l1_bytes", Bytes, Sum::Least, "The L1 that the carve-out leaves", l1_bytes)
            .at(&[Launch]),
    ];
    columns.map(|column| column.of(Model::Hierarchy)).into()
}

#[rustfmt::skip]
fn shared_and_instructions() -> Vec<Column> {
    let shared = |name, read, description| counter(name, Count, read, description).counted_from(Gaps::SHARED);
    let sum = |sum: SumOfCounts, description| {
        number(sum.name, Count, Sum::Parts, description, move |it| sum.of(&it.tally.counters))
            .of(Model::Hierarchy).counted_from(Gaps::SHARED)
    };
    let instructions = |name, read, description| {
        Column { sum: Some(Sum::Launches), ..counter(name, Count, read, description) }
            .at(WHOLE_LAUNCHES).counted_from(Gaps::INSTRUCTIONS)
    };
    vec![
        shared("shared_load_requests", |it| it.shared_load_requests, "Loads from shared memory by warps, without `ldmatrix`")
            .measured_by("smsp__sass_inst_executed_op_shared_ld.sum"),
        shared("shared_store_requests", |it| it.shared_store_requests, "Stores to shared memory by warps, without `stmatrix` and asynchronous copies")
            .measured_by("smsp__sass_inst_executed_op_shared_st.sum"),
        shared("shared_atomic_requests", |it| it.shared_atomic_requests, "Atomics on shared memory by warps")
            .measured_by("smsp__inst_executed_op_shared_atom_pred_on_any.sum"),
        shared("shared_load_wavefronts", |it| it.shared_load_wavefronts, "Passes through the banks by shared loads, `ldmatrix` included")
            .measured_by("l1tex__data_pipe_lsu_wavefronts_mem_shared_op_ld.sum"),
        shared("shared_store_wavefronts", |it| it.shared_store_wavefronts, "Passes through the banks by shared stores, `stmatrix` included")
            .measured_by("l1tex__data_pipe_lsu_wavefronts_mem_shared_op_st.sum"),
        shared("shared_atomic_wavefronts", |it| it.shared_atomic_wavefronts, "Passes through the banks by shared atomics")
            .measured_by("l1tex__data_pipe_lsu_wavefronts_mem_shared_op_atom.sum"),
        shared("shared_bank_conflicts", |it| it.shared_bank_conflicts, "Passes beyond the first of each group of lanes, over all requests to shared memory"),
        shared("ldmatrix_requests", |it| it.ldmatrix_requests, "`ldmatrix` instructions by warps"),
        shared("stmatrix_requests", |it| it.stmatrix_requests, "`stmatrix` instructions by warps"),
        shared("async_copy_requests", |it| it.async_copy_requests, "Asynchronous copies into shared memory by warps. Their global side is among the loads"),
        shared("async_copy_wavefronts", |it| it.async_copy_wavefronts, "Passes through the banks by asynchronous copies"),
        sum(SHARED_REQUESTS, "Requests to shared memory, of every kind"),
        sum(SHARED_WAVEFRONTS, "Passes through the banks, of every kind"),
        counter("local_load_requests", Count, |it| it.local_load_requests, "Loads from the stack by warps")
            .counted_from(Gaps::STACK),
        counter("local_store_requests", Count, |it| it.local_store_requests, "Stores to the stack by warps")
            .counted_from(Gaps::STACK),
        instructions("warp_instructions", |it| it.warp_instructions, "Instructions of every kind that warps executed, accesses included")
            .measured_by("smsp__inst_executed.sum"),
        instructions("simple_instructions", |it| it.simple_instructions, "Warp instructions that are integer or single-precision arithmetic, moves or branches"),
        instructions("double_instructions", |it| it.double_instructions, "Warp instructions in double precision"),
        instructions("special_instructions", |it| it.special_instructions, "Warp instructions of the special function units"),
        instructions("tensor_instructions", |it| it.tensor_instructions, "Warp instructions of the tensor cores"),
        column("not_recorded", "What the row's traces lack, so that its columns are 0 or too low: any of the words `shared`, `stack`, `instructions`, [`branches` and `retries`](time.md#what-a-trace-may-lack)", |it| it.row.gaps().words().into())
            .of(Model::Hierarchy),
    ]
}

#[rustfmt::skip]
fn writes_and_evictions() -> Vec<Column> {
    vec![
        counter("l2_write_hits", Sectors, |it| it.l2_write_hits, "Sectors written to L2 that were there, or took a line without a fetch. Where L2 allocates for writes, that is all of them")
            .measured_by("lts__t_sectors_srcunit_tex_op_write_lookup_hit.sum"),
        number("l2_dirty_bytes", Bytes, Sum::Greatest, "Written data that is still only in L2 at the launch's end, and so not in `dram_write_sectors`. Of several launches, the most", |it| it.row.figures.dirty_bytes)
            .of(Model::Hierarchy).at(WHOLE_LAUNCHES),
        counter("l1_evictions", Count, |it| it.l1_evictions, "Lines that left an L1 to make room for another"),
        counter("l2_evictions", Count, |it| it.l2_evictions, "Lines that left an L2 partition to make room for another"),
    ]
}

#[rustfmt::skip]
fn reuse() -> Vec<Column> {
    let count = |name, read: fn(&Counts) -> u64, description| {
        number(name, Count, Sum::Parts, description, move |it| read(it.reuse))
    };
    let histogram = |it: &Subject| {
        let name = |distance: Option<u32>| distance.map_or("inf".into(), |it| it.to_string());
        Cell::Json(it.reuse.histogram.bins().map(|(distance, count)| (name(distance), count)).collect())
    };
    let profiled = |name, read: fn(&Subject) -> u64, description| {
        number(name, Count, Sum::Launches, description, read).at(WHOLE_LAUNCHES).needing(Need::Profiles)
    };
    let columns = [
        count("accesses", |it| it.accesses, "Cache lines that loads ask for, after coalescing"),
        count("hits", |it| it.hits, "Accesses that hit"),
        count("misses", |it| it.misses, "Accesses that miss. [reuse.md](reuse.md) defines the five causes"),
        count("compulsory_misses", |it| it.compulsory_misses, "Misses on the first use of a line"),
        count("capacity_misses", |it| it.capacity_misses, "Misses caused by the cache's size"),
        count("associativity_misses", |it| it.associativity_misses, "Misses caused by its sets"),
        count("latency_misses", |it| it.latency_misses, "Misses on a line that had not arrived yet"),
        count("mshr_misses", |it| it.mshr_misses, "Misses caused by the limit on MSHRs"),
        column("reuse_histogram", "From distance (or `\"inf\"`) to count, without empty bins", histogram).needing(Need::Json),
        profiled("measured_hits", |it| it.row.profiled().measured.hits, "The hits in the `.prof` files"),
        profiled("measured_misses", |it| it.row.profiled().measured.misses, "The misses in the `.prof` files"),
    ];
    columns.map(|column| column.of(Model::Reuse)).into()
}

/// A `measured_` column for each of `columns` that hardware counts, and the model's errors.
#[rustfmt::skip]
fn against_hardware(columns: &[Column]) -> Vec<Column> {
    let measured = |modelled: &Column| {
        let (name, unit) = (modelled.name.clone(), modelled.unit);
        let description = format!("What hardware counted for `{name}`; blank where it was not measured");
        let read = move |it: &Subject| it.comparison().measured.get(&name).map_or(Cell::Empty, |count| unit.cell(count));
        Column { unit, sum: Some(Sum::Launches), ..column(&format!("measured_{}", modelled.name), &description, read) }
    };
    let error = |name, unit, read: fn(&Subject) -> Cell, description| Column { unit, ..column(name, description, read) };
    let dram_error = |it: &Subject| {
        let comparison = it.comparison();
        let [modelled, measured] = [&comparison.modelled, &comparison.measured].map(|it| it.get("dram_read_sectors"));
        let share = modelled.zip(measured).map_or(Cell::Empty, |(modelled, measured)| Cell::share(modelled, measured));
        share.less(&Cell::Percent(100.0))
    };
    let launches = number("measured_launches", Count, Sum::Launches, "How many of the row's launches have counters. The errors cover only those", |it| it.comparison().launches);
    let errors = [
        error("l1_hit_rate_error", Points, |it| it.row.against_hardware().l1[2].clone(), "The model's L1 load hit rate less the hardware's"),
        error("l2_hit_rate_error", Points, |it| it.row.against_hardware().l2[2].clone(), "The model's L2 read hit rate less the hardware's"),
        error("dram_read_error", Percent, dram_error, "The model's DRAM reads less the hardware's, as a share of the hardware's"),
    ];
    let counts = columns.iter().filter(|column| column.metric.is_some()).map(measured);
    let all = [launches].into_iter().chain(counts).chain(errors);
    all.map(|column| column.of(Model::Hierarchy).at(WHOLE_LAUNCHES).needing(Need::Counters)).collect()
}
