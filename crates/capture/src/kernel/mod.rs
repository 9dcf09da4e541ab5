//! Tracing one launch of one kernel, with no host program.

mod command_line;
mod generator;
mod inputs;
mod sizes;
mod words;

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use cachesim_layer::protocol::{self, Queue, Snapshot};
use cachesim_output::{Content, OutputFile};
use cachesim_record::{Device, Program};
use cachesim_trace::{Buffer, Run, Sampling, gct};

use crate::capture::DEFAULT_LAUNCH_TIMEOUT;
use crate::opencl::worker::{Order, Traced, Worker, buffer_file, serve_if_worker};
use crate::program::private_folder;
use crate::signals::Signals;
use crate::{Error, outputs};
use inputs::Inputs;
pub use sizes::Sizes;
pub use words::{KernelArgument, KernelSymbol};

const USUAL_WARP_SIZE: u32 = 32;

/// How to capture a lone kernel, of OpenCL C, CUDA or HIP.
///
/// ```no_run
/// use cachesim_capture::{KernelCapture, installed_cachesim};
///
/// let mut capture =
///     KernelCapture::new("copy.cl", "copy", "4096".parse()?, "copy.gct", installed_cachesim);
/// capture.arguments = vec!["floats:4096".parse()?, "zeros:4096".parse()?];
/// let caveats = capture.run()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// A file is CUDA or HIP if it ends in `.cu`, `.cuh` or `.hip`, or has `__global__` functions. It may
/// hold host code, and needs neither a GPU nor a toolkit. This is `blur<3><<<64, 256, 1024>>>(..)`:
///
/// ```no_run
/// use cachesim_capture::{KernelCapture, Sizes, installed_cachesim};
///
/// let (grid, block): (Sizes, Sizes) = ("64".parse()?, "256".parse()?);
/// let mut capture =
///     KernelCapture::new("blur.cu", "blur<3>", grid.times(&block), "blur.gct", installed_cachesim);
/// capture.local = Some(block);
/// capture.shared_bytes = 1024;
/// capture.arguments = vec!["floats:16384".parse()?, "zeros:16384".parse()?];
/// capture.symbols = vec!["weights=floats:7".parse()?];
/// let caveats = capture.run()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct KernelCapture {
    /// The source file.
    pub file: PathBuf,
    /// The kernel to run. A template has its arguments, as in `sgemm<32>`.
    pub kernel: String,
    /// Work-items in all.
    pub global: Sizes,
    /// Work-items in a group. With `None`, as a GPU's driver would choose; CUDA and HIP need it.
    pub local: Option<Sizes>,
    /// The first global id.
    pub offset: Option<Sizes>,
    /// The kernel's arguments, in order.
    pub arguments: Vec<KernelArgument>,
    /// Build options, as for `clBuildProgram` or nvcc.
    pub options: String,
    /// CUDA and HIP: the bytes of dynamic shared memory.
    pub shared_bytes: u64,
    /// CUDA and HIP: the values of `__constant__` and `__device__` variables.
    pub symbols: Vec<KernelSymbol>,
    /// CUDA and HIP: the lanes of a warp, 32 or 64.
    pub warp_size: u32,
    /// CUDA and HIP: a folder for what the kernel leaves in each buffer and variable, as `NAME.bin`.
    pub results: Option<PathBuf>,
    /// The OpenCL device: its number from 0, or part of its name. With `None`, the first.
    pub device: Option<String>,
    /// The `.gct` file to write.
    pub output: PathBuf,
    /// Gives the command that starts [the worker](crate#the-worker).
    pub worker: fn() -> Command,
    /// Whether the trace holds the kernel's source.
    pub keep_source: bool,
    /// Whether the trace holds accesses to shared memory. Leaving them out is faster.
    pub keep_shared: bool,
    /// How much of a large launch is recorded; all with `None`.
    pub sampling: Option<Sampling>,
    /// How long the tracing may take, compiling included.
    pub launch_timeout: Duration,
}

impl KernelCapture {
    /// A capture with no arguments yet, that keeps the source.
    pub fn new(
        file: impl Into<PathBuf>,
        kernel: impl Into<String>,
        global: Sizes,
        output: impl Into<PathBuf>,
        worker: fn() -> Command,
    ) -> Self {
        Self {
            file: file.into(),
            kernel: kernel.into(),
            global,
            local: None,
            offset: None,
            arguments: Vec::new(),
            options: String::new(),
            shared_bytes: 0,
            symbols: Vec::new(),
            warp_size: USUAL_WARP_SIZE,
            results: None,
            device: None,
            output: output.into(),
            worker,
            keep_source: true,
            keep_shared: true,
            sampling: None,
            launch_timeout: DEFAULT_LAUNCH_TIMEOUT,
        }
    }

    /// Writes the trace, and gives the launch's caveats.
    pub fn run(&self) -> Result<Vec<String>> {
        // A worker whose `main` lacks this call must not start workers of its own.
        serve_if_worker();
        let program = Program::read(&self.file, &self.options)
            .with_context(|| format!("cannot read {}", self.file.display()))?;
        outputs::check([(&*self.output, Content::Trace)], self.inputs())?;
        let is_cuda = cachesim_cuda_source::is_cuda(&self.file, &program.source);
        self.check_language(is_cuda)?;
        ensure!(self.sampling.is_none() || self.results.is_none(), "a sample leaves no results");
        let Inputs { arguments, memory, symbols, pointers, .. } = Inputs::new(self, is_cuda)?;
        let settings = cachesim_cuda_source::Settings {
            shared_bytes: self.shared_bytes,
            warp_size: self.warp_size,
            shared_accesses: self.keep_shared,
            sampling: self.sampling,
            symbols,
            pointers,
        };
        let order = Order {
            program_name: program.name.clone(),
            keep_shared: self.keep_shared,
            sampling: self.sampling,
            check: true,
            cuda: is_cuda.then_some(settings),
            keep_results: self.results.is_some(),
        };
        let Program { source, options, directory, .. } = program;
        let program = protocol::Program { source, options, directory };
        let launch = self.launch(Snapshot { program, arguments, memory })?;

        let signals = Signals::catch()?;
        let mut writer = gct::Writer::create(&self.output, &Run::default())?;
        let folder = private_folder()?;
        let Traced { mut launch, mut run, failed_check } =
            Worker::new(self.worker, folder.path(), self.launch_timeout)
                .record(launch, &order, &|| signals.interrupts().count() > 0)
                .map_err(|cause| match Device::all() {
                    Ok(_) => anyhow!(Error::NotTraced { kernel: self.kernel.clone(), cause }),
                    Err(no_device) => anyhow!(no_device),
                })?;
        launch.info_mut().caveats.extend(failed_check);
        run.command_line = self.command_line(is_cuda);
        if !self.keep_source {
            run.sources.clear();
        }
        writer.update_run(&run)?;
        writer.write_launch(&launch)?;
        writer.finish()?;
        self.save_results(&launch.info().buffers, folder.path())?;
        Ok(launch.info().caveats.clone())
    }

    fn check_language(&self, is_cuda: bool) -> Result<()> {
        let file = self.file.display();
        if is_cuda {
            ensure!(self.offset.is_none(), "{file} is CUDA or HIP, whose launches have no offset");
            ensure!(matches!(self.warp_size, 32 | 64), "a warp has 32 or 64 lanes");
            return Ok(());
        }
        let is_plain = self.shared_bytes == 0
            && self.symbols.is_empty()
            && self.warp_size == USUAL_WARP_SIZE
            && self.results.is_none();
        ensure!(
            is_plain,
            "{file} is OpenCL C; --shared, --symbol, --warp-size and --results are for CUDA and HIP"
        );
        Ok(())
    }

    /// The launch, as the layer would have described it.
    fn launch(&self, snapshot: Snapshot) -> Result<protocol::Launch> {
        // Drivers are slow to start, so where no device is named only the worker starts them.
        let device = self.device.as_deref().map(choose_device).transpose()?;
        let device = device.map(|device| device.identity).unwrap_or_default();
        let given = self.local.iter().chain(&self.offset).map(Sizes::dimensions);
        let dimensions = given.fold(self.global.dimensions(), usize::max);
        Ok(protocol::Launch {
            kernel: self.kernel.clone(),
            number: 0,
            queue: Queue { id: 0, platform: device.platform, device: device.name, twin: 0 },
            times: None,
            global: self.global.padded(dimensions, 1),
            local: self.local.iter().flat_map(|it| it.padded(dimensions, 1)).collect(),
            offset: self.offset.iter().flat_map(|it| it.padded(dimensions, 0)).collect(),
            inputs: protocol::Inputs::Known(snapshot),
        })
    }

    /// Copies what the worker has left in `folder` to the folder of results.
    fn save_results(&self, buffers: &[Buffer], folder: &Path) -> Result<()> {
        let Some(results) = &self.results else { return Ok(()) };
        let paths: Vec<_> =
            buffers.iter().map(|it| results.join(it.name.replace('/', "_") + ".bin")).collect();
        fs::create_dir_all(results)
            .with_context(|| format!("cannot make {}", results.display()))?;
        outputs::check(paths.iter().map(|path| (&**path, Content::Report)), self.inputs())?;
        for (index, path) in paths.iter().enumerate() {
            let mut buffer = File::open(folder.join(buffer_file(index)))
                .context("the kernel reached outside its buffers, so only its trace was written")?;
            let copied = OutputFile::create(path).and_then(|mut file| {
                io::copy(&mut buffer, &mut file)?;
                file.commit()
            });
            copied.with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok(())
    }

    fn inputs(&self) -> impl Iterator<Item = &Path> {
        let words = self.arguments.iter().chain(self.symbols.iter().map(|symbol| &symbol.value));
        words.flat_map(KernelArgument::files).chain([&*self.file])
    }
}

fn choose_device(wanted: &str) -> Result<Device> {
    let mut devices = Device::all()?.into_iter();
    let found = match wanted.parse() {
        Ok(number) => devices.nth(number),
        Err(_) => devices.find(|device| {
            let name = format!("{} {}", device.identity.name, device.driver);
            name.to_lowercase().contains(&wanted.to_lowercase())
        }),
    };
    Ok(found.ok_or_else(|| Error::NoSuchDevice(wanted.to_owned()))?)
}
