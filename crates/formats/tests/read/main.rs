//! Each format, read from small files whose meaning can be seen by eye.

mod accelsim;
mod bad_input;
mod folders;
mod mem_trace;
mod saved_forms;
mod tracez;
mod trc;

use cachesim_trace::{Kind, Launch, Result, Space};

const FOUR: &str = include_str!("../samples/four.trc");
const FIVE: &str = include_str!("../samples/five.trc");
const GROUPED: &str = include_str!("../samples/kernel-1.traceg");
const LIST: &str = include_str!("../samples/kernelslist.g");
const LOG: &str = include_str!("../samples/mem_trace.log");

/// Every launch of a file with this name and content.
fn try_read(name: &str, content: impl AsRef<[u8]>) -> Result<Vec<Launch>> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), content).unwrap();
    let trace = cachesim_formats::open(&folder.path().join(name))?;
    trace.launches.iter().map(|launch| launch.load()).collect()
}

/// The one launch of a file whose name gives nothing away.
fn read(content: impl AsRef<[u8]>) -> Launch {
    let [launch] = try_read("input", content).unwrap().try_into().unwrap();
    launch
}

/// A line per instruction: `block.warp kind bytes lane:address...`, addresses in hexadecimal.
fn listing(launch: &Launch) -> Vec<String> {
    let (mut lines, mut instruction) = (Vec::new(), cachesim_trace::Instruction::default());
    for block in launch.blocks() {
        for warp in 0..launch.warps_per_block(32) {
            let mut cursor = block.warp(warp, 32).unwrap();
            while cursor.next(&mut instruction).unwrap() {
                let site = &launch.sites()[instruction.site as usize];
                let space = if site.space == Space::Local { "local " } else { "" };
                let mut line =
                    format!("{}.{warp} {space}{}", block.index().unwrap(), site.kind.name());
                line += &match site.kind {
                    Kind::Masked | Kind::Barrier => format!(" {:x}", instruction.mask),
                    _ => format!(" {}", site.bytes),
                };
                line.extend(
                    instruction.addresses().map(|(lane, address)| format!(" {lane}:{address:x}")),
                );
                lines.push(line);
            }
        }
    }
    lines
}

fn on_threads<T: Send>(threads: usize, job: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(job)
}
