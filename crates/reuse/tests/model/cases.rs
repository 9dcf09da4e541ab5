//! The synthetic kernels on which the published programs were run.

use std::fmt::Write;

const A: u64 = 0x1000_0000;
const B: u64 = 0x2000_3000;
const C: u64 = 0x3000_5800;

#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub is_store: bool,
    pub address: u64,
    pub bytes: u64,
}

#[derive(Clone, Debug)]
pub struct Kernel {
    pub block: [usize; 3],
    pub threads: Vec<Vec<Access>>,
}

pub fn load(address: u64, bytes: u64) -> Access {
    Access { is_store: false, address, bytes }
}

fn store(address: u64) -> Access {
    Access { is_store: true, address, bytes: 4 }
}

fn random(mut state: u64) -> impl FnMut() -> u64 {
    move || {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        state >> 33
    }
}

pub fn kernel<I: IntoIterator<Item = Access>>(
    block: [usize; 3],
    threads: u64,
    accesses: impl FnMut(u64) -> I,
) -> Kernel {
    Kernel { block, threads: (0..threads).map(accesses).map(Vec::from_iter).collect() }
}

fn walk(thread: u64, length: u64) -> impl Iterator<Item = Access> {
    (0..length).map(move |i| load(A + 4 * (thread * 24 + i), 4))
}

fn hot_sets(warps: u64, lines: u64, sets: u64) -> Kernel {
    kernel([128, 1, 1], 32 * warps, |t| {
        let mut next = random(t / 32 + 1);
        (0..8).map(move |_| load(A + ((next() % lines) << 20) + 128 * (t % 32 % sets), 4))
    })
}

pub fn named(name: &str) -> Kernel {
    let row = |threads| [threads, 1, 1];
    match name {
        "stream" => kernel(row(256), 4096, |t| {
            (0..4).flat_map(move |i| [A, B].map(|base| load(base + 4 * (i * 4096 + t), 4)))
        }),
        "strided" => kernel(row(128), 2048, |t| (0..12).map(move |i| load(A + 68 * t + 4 * i, 4))),
        "matmul" => kernel([16, 16, 1], 1024, |t| {
            let (x, y) = (t / 256 % 2 * 16 + t % 16, t / 512 * 16 + t % 256 / 16);
            let step = move |k| [load(A + 4 * (y * 1024 + k), 4), load(B + 4 * (k * 1024 + x), 4)];
            (0..23).flat_map(step).chain([store(C + 4 * (y * 1024 + x))])
        }),
        "gather" => {
            let mut next = random(1);
            kernel(row(256), 2048, |_| [(); 12].map(|()| load(A + 4 * (next() % 16384), 4)))
        }
        "divergent" => kernel(row(128), 2048, |t| walk(t, (31 - t % 32) / (2 + t / 32 % 3) + 1)),
        "vec8" => kernel(row(128), 2048, |t| {
            (0..12).map(move |i| load(A + 8 * ((t * 3 + i * 700) % 5000), 8))
        }),
        "vec16" => kernel(row(64), 1536, |t| {
            (0..16).map(move |i| load(A + 16 * ((t + i * 212) % 2600), 16))
        }),
        "straddle" => kernel(row(128), 2048, |t| {
            (0..10).map(move |i| load(A + 126 + 8 * t + 4093 * (i % 5), 8))
        }),
        "partial_warp" => kernel([8, 3, 2], 1000, |t| walk(t, 16)),
        "many_blocks" => kernel(row(32), 32 * 403, |t| {
            [A + 4 * t, B + 4 * (t * 5 % 6000), C + 4 * (t % 96)].map(|address| load(address, 4))
        }),
        "stores_mixed" => kernel(row(192), 1920, |t| {
            (0..6).flat_map(move |i| {
                let own = B + 4 * (t + 1920 * i);
                [load(A + 4 * (t + 480 * i), 4), store(own), load(own, 4)]
            })
        }),
        "same_set" => kernel(row(32), 192, |t| {
            let first = 0x7f00_0000_0000 + 4 * t;
            (0..60).map(move |i| load(first + ((i % (3 + t / 32)) << 20), 4))
        }),
        "overlap_latency" => hot_sets(8, 20, 4),
        "overlap_mshr" => hot_sets(32, 12, 1),
        "ragged" => kernel(row(128), 2048, |t| walk(t, (t * 7 + 3) % 17)),
        "short_block" => kernel(row(256), 256 * 7 + 70, |t| walk(t, 10)),
        _ => panic!("no case is called {name}"),
    }
}

impl Kernel {
    pub fn block_threads(&self) -> usize {
        self.block.iter().product()
    }

    /// As the five-column tracer records it: loads only, and a placeholder for each idle lane.
    pub fn padded(&self) -> Self {
        let mut threads = self.threads.clone();
        threads.resize(threads.len().next_multiple_of(self.block_threads()), Vec::new());
        threads.iter_mut().for_each(|thread| thread.retain(|access| !access.is_store));
        for block in threads.chunks_mut(self.block_threads()) {
            let longest = block.iter().map(Vec::len).max().unwrap();
            block.iter_mut().for_each(|thread| thread.resize(longest, load(0, 0)));
        }
        Self { threads, ..*self }
    }

    /// Every third load is blocking.
    pub fn text(&self, is_five_column: bool) -> String {
        let [x, y, z] = self.block;
        let mut text = format!("blocksize: {x} {y} {z}\n");
        for step in 0..self.threads.iter().map(Vec::len).max().unwrap() {
            for (thread, accesses) in self.threads.iter().enumerate() {
                let Some(&Access { is_store, address, bytes }) = accesses.get(step) else {
                    continue;
                };
                if is_five_column {
                    let (pc, blocking) = (10 + step % 4, u8::from(step % 3 == 2));
                    writeln!(text, "{thread} {address} {bytes} {pc} {blocking}").unwrap();
                } else {
                    writeln!(text, "{thread} {} {address} {bytes}", u8::from(is_store)).unwrap();
                }
            }
        }
        text
    }
}
