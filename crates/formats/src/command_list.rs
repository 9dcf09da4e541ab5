//! Accel-Sim's command list (`kernelslist.g`): kernel files and host copies in program order.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use cachesim_trace::{Error, HostCopy, Launch, Result, Trace};

use crate::accelsim;
use crate::buffers::Buffers;
use crate::join::join;
use crate::parallel;
use crate::source::{COMPRESSED, Source, extension};
use crate::text::{Fields, Lines, quoted};

enum Command {
    Copy(HostCopy),
    Allocation(HostCopy),
    Kernel(PathBuf),
    /// One that leaves the caches as they are.
    Irrelevant,
    Unknown,
}

/// Whether a first line is that of a command list.
pub fn is_command(line: &[u8]) -> bool {
    match parse(line) {
        Ok(Command::Kernel(path)) => is_kernel_file(&path) && !line.contains(&b' '),
        Ok(Command::Unknown) => false,
        _ => true,
    }
}

pub fn open(source: &Source) -> Result<Trace> {
    let folder = source.path.parent().unwrap_or(Path::new(""));
    let (mut kernels, mut copies, mut ranges, mut caveat) =
        (Vec::new(), Vec::new(), Vec::new(), None);
    let mut lines = Lines::new(source)?;
    while lines.advance_past_comments()? {
        match lines.parse(parse)? {
            Command::Copy(copy) => {
                copies.push(copy);
                ranges.push(copy);
            }
            Command::Allocation(range) => ranges.push(range),
            Command::Kernel(name) => kernels.push((folder.join(name), std::mem::take(&mut copies))),
            Command::Irrelevant => {}
            Command::Unknown => {
                let first = quoted(lines.line());
                caveat.get_or_insert(format!("Unknown commands, such as {first}, were skipped."));
            }
        }
    }
    if kernels.is_empty() {
        return Err(Error::new("the command list names no kernel file"));
    }
    let buffers = Arc::new(Buffers::outline(ranges));
    let opened = parallel::map(kernels.len(), |index| {
        let (path, copies) = kernels[index].clone();
        let path = as_stored(path);
        let buffers = buffers.clone();
        let amend = move |launch: &mut Launch| {
            launch.info_mut().buffers = buffers.of_launch(launch)?;
            launch.info_mut().host_copies = copies.clone();
            Ok(())
        };
        let trace = Source::new(&path).and_then(|file| accelsim::open(file, amend));
        (path, trace)
    });
    let mut trace = join(opened);
    Arc::make_mut(&mut trace.run).caveats.extend(caveat);
    Ok(trace)
}

fn parse(line: &[u8]) -> Result<Command> {
    let mut fields = line.split(|&byte| byte == b',').map(Fields);
    let name =
        fields.next().map(|name| name.0.trim_ascii().to_ascii_lowercase()).unwrap_or_default();
    let mut range = || -> Result<_> {
        let mut next = || fields.next().unwrap_or(Fields(&[]));
        let (base, bytes): (u64, _) =
            (next().hexadecimal("address")?, next().decimal("byte count")?);
        base.checked_add(bytes)
            .ok_or_else(|| Error::new("the range ends past the last address"))?;
        Ok(HostCopy { base, bytes })
    };
    let path = PathBuf::from(&*String::from_utf8_lossy(line));
    Ok(match &name[..] {
        b"memcpyhtod" => Command::Copy(range()?),
        b"cudamalloc" => Command::Allocation(range()?),
        b"memcpydtoh" | b"cudafree" => Command::Irrelevant,
        _ if name.starts_with(b"kernel") || is_kernel_file(&path) => Command::Kernel(path),
        _ => Command::Unknown,
    })
}

pub fn is_kernel_file(path: &Path) -> bool {
    matches!(&*extension(path), "trace" | "traceg" | "tracez")
}

/// People compress and unpack kernel files without editing the list.
fn as_stored(listed: PathBuf) -> PathBuf {
    let plain = listed.with_file_name(crate::source::plain_name(&listed));
    let compressed = COMPRESSED.map(|ending| plain.with_added_extension(ending));
    [listed.clone(), plain]
        .into_iter()
        .chain(compressed)
        .find(|path| path.exists())
        .unwrap_or(listed)
}
