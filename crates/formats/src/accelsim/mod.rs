//! The kernel files of Accel-Sim's tracer: raw, grouped by block and warp, or `.tracez`.

mod header;
mod instruction;
mod load;
mod scanner;
mod tracez;
mod translate;

use std::sync::Arc;

use cachesim_trace::{Buffer, HostCopy, Origin, Result, Run, Trace};

use crate::source::Source;
use header::Header;
pub use header::is_header;

/// Opens one kernel file. Only a command list knows the copies before it and the buffers.
pub fn open(source: Source, host_copies: Vec<HostCopy>, buffers: Arc<[Buffer]>) -> Result<Trace> {
    let mut header = Header::read(&source)?;
    header.info.host_copies = host_copies;
    let mut run = Run::default();
    (run.origin, run.compiler) = (Origin::AccelSim, header.tracer());
    let launch = source.launch(header.info.kernel.clone(), move |source| {
        let mut launch = load::load(source, &header)?;
        launch.info_mut().buffers = buffers.to_vec();
        Ok(launch)
    });
    Ok(Trace { run: Arc::new(run), launches: vec![launch] })
}
