//! The OpenCL calls that a recording makes. Each waits for its end, so no borrow outlives its call.

#![allow(unsafe_code)]

use std::ops::Range;
use std::ptr::{NonNull, null, null_mut};

use opencl3::command_queue::{CommandQueue, enqueue_write_buffer};
use opencl3::context::Context;
use opencl3::error_codes::ClError;
use opencl3::event::Event;
use opencl3::kernel::{Kernel, set_kernel_arg};
use opencl3::memory::Sampler;
use opencl3::memory::{
    self, Buffer, CL_MAP_READ, CL_MAP_WRITE_INVALIDATE_REGION, CL_MEM_READ_WRITE, ClMem,
};
use opencl3::program::Program;
use opencl3::types::{CL_BLOCKING, CL_NON_BLOCKING, cl_image_desc, cl_image_format};

use crate::cache::remembered;
use crate::options::Dialect;
use crate::{Device, Error, Image, Result};

pub struct Driver {
    pub device: Device,
    queue: CommandQueue,
    context: Context,
}

/// A buffer that is kept from launch to launch, and replaced when it is too small.
#[derive(Default)]
pub struct Storage {
    buffer: Option<Buffer<u8>>,
    bytes: usize,
}

impl Storage {
    pub fn buffer(&self) -> &Buffer<u8> {
        self.buffer.as_ref().expect("storage is reserved before it is used")
    }

    pub fn part(&self, range: Range<usize>) -> Result<Buffer<u8>> {
        // SAFETY: The driver checks the range, and no host memory is involved.
        Ok(unsafe { self.buffer().create_sub_buffer(0, range.start, range.len())? })
    }
}

/// What a kernel argument is set to.
pub enum Binding<'a> {
    Bytes(&'a [u8]),
    Local(usize),
    Null,
    Buffer(&'a Buffer<u8>),
    Image(&'a memory::Image),
    Sampler(&'a Sampler),
}

/// A kernel, with all that it takes to run.
#[derive(Clone, Copy)]
pub struct Launch<'a> {
    pub kernel: &'a Kernel,
    pub bindings: &'a [Binding<'a>],
    pub range: &'a crate::Range,
}

impl Driver {
    pub fn open(device: Device) -> Result<Self> {
        // Kernels are compiled for `spir64`, and their structures are laid out accordingly.
        if device.handle.address_bits()? != 64 || !device.handle.endian_little()? {
            return Err(Error::Unsupported("its device is not a 64-bit little-endian one".into()));
        }
        let context = Context::from_device(&device.handle)?;
        // The call that replaces this one is missing from OpenCL 1.2 drivers.
        #[allow(deprecated)]
        let queue = CommandQueue::create_default(&context, 0)?;
        Ok(Self { device, queue, context })
    }

    pub fn build(&self, source: &str, options: &str) -> Result<Program> {
        Program::create_and_build_from_source(&self.context, source, options).map_err(|log| {
            let lack = Dialect::of(&self.device.handle).ok().and_then(|it| it.blame(&log));
            let log: Vec<_> = log.lines().take(5).collect();
            lack.unwrap_or(Error::Failed(format!(
                "the driver could not build it: {}",
                log.join(" ")
            )))
        })
    }

    /// Builds a source that includes no other, and keeps the binary. A driver's own cache still
    /// preprocesses the source, which takes longer than most launches.
    pub fn build_once(&self, source: &str, options: &str) -> Result<Program> {
        let mut built = None;
        let key = (&self.device.identity, &self.device.driver, source, options);
        let binary = remembered(key, || {
            let binaries = built.insert(self.build(source, options)?).get_binaries();
            Ok(binaries.unwrap_or_default().concat())
        })?;
        let loaded = || Program::create_and_build_from_binary(&self.context, &[&binary], options);
        built.or_else(|| loaded().ok()).map_or_else(|| self.build(source, options), Ok)
    }

    /// Makes sure of this many bytes. What they hold is unknown.
    pub fn reserve(&self, storage: &mut Storage, bytes: usize) -> Result<()> {
        if storage.buffer.is_none() || storage.bytes < bytes {
            *storage = Storage::default();
            let bytes = bytes.max(1 << 16);
            // SAFETY: No host memory is involved.
            let buffer =
                unsafe { Buffer::create(&self.context, CL_MEM_READ_WRITE, bytes, null_mut())? };
            *storage = Storage { buffer: Some(buffer), bytes };
        }
        Ok(())
    }

    /// Looks at part of a buffer, in place where the device shares the host's memory.
    pub fn read<T>(
        &self,
        storage: &Storage,
        range: Range<usize>,
        look: impl FnOnce(&[u8]) -> T,
    ) -> Result<T> {
        self.map(storage, CL_MAP_READ, range, |mapping| {
            // SAFETY: The mapping holds the buffer's contents, and the slice is gone before it is.
            look(unsafe { mapping.as_ref() })
        })
    }

    /// Replaces part of a buffer. `fill` is given zeros.
    pub fn write(
        &self,
        storage: &Storage,
        range: Range<usize>,
        fill: impl FnOnce(&mut [u8]),
    ) -> Result<()> {
        self.map(storage, CL_MAP_WRITE_INVALIDATE_REGION, range, |mut mapping| {
            // SAFETY: The mapping may be written. Its contents are undefined, so they are set before
            // a slice is made, which is gone before the mapping is.
            fill(unsafe {
                mapping.cast::<u8>().write_bytes(0, mapping.len());
                mapping.as_mut()
            });
        })
    }

    /// Nothing else runs on the queue while `visit` has the mapping.
    fn map<T>(
        &self,
        storage: &Storage,
        flags: u64,
        range: Range<usize>,
        visit: impl FnOnce(NonNull<[u8]>) -> T,
    ) -> Result<T> {
        if range.is_empty() {
            return Ok(visit(NonNull::from(&mut [][..])));
        }
        let (buffer, mut start) = (storage.buffer(), null_mut());
        // SAFETY: The map blocks, and the driver checks its range.
        unsafe {
            self.queue.enqueue_map_buffer(
                buffer,
                CL_BLOCKING,
                flags,
                range.start,
                range.len(),
                &mut start,
                &[],
            )?;
        }
        let first = NonNull::new(start.cast()).expect("a map that succeeds gives an address");
        let result = visit(NonNull::slice_from_raw_parts(first, range.len()));
        // SAFETY: This is the address that the map gave, and nothing refers to it any more.
        unsafe { self.queue.enqueue_unmap_mem_object(buffer.get(), start, &[])? };
        Ok(result)
    }

    pub fn create_sampler(&self, sampler: crate::Sampler) -> Result<Sampler> {
        #[allow(deprecated)]
        Ok(Sampler::create(
            &self.context,
            sampler.normalized.into(),
            sampler.addressing,
            sampler.filter,
        )?)
    }

    /// `pixels` has no padding between rows.
    pub fn create_image(&self, image: &Image, pixels: &[u8]) -> Result<memory::Image> {
        let format = cl_image_format {
            image_channel_order: image.channel_order,
            image_channel_data_type: image.channel_type,
        };
        let [width, height, depth] = image.size.map(|extent| extent as usize);
        let description = cl_image_desc {
            image_type: image.object_type,
            image_width: width,
            image_height: height,
            image_depth: depth,
            image_array_size: image.layers as usize,
            image_row_pitch: 0,
            image_slice_pitch: 0,
            num_mip_levels: 0,
            num_samples: 0,
            buffer: null_mut(),
        };
        // SAFETY: Both structures outlive the call, and no host memory is involved.
        let mut created = unsafe {
            memory::Image::create(
                &self.context,
                CL_MEM_READ_WRITE,
                &format,
                &description,
                null_mut(),
            )?
        };
        let mut extents = image.size.into_iter().chain([image.layers]).filter(|&extent| extent > 0);
        let region = [(); 3].map(|()| extents.next().unwrap_or(1) as usize);
        if region.iter().product::<usize>() * created.element_size()? > pixels.len() {
            return Err(Error::Request("an image has too few pixels".into()));
        }
        let (origin, pixels) = ([0; 3], pixels.as_ptr().cast_mut().cast());
        // SAFETY: The write blocks, and only reads as many bytes as were just checked.
        unsafe {
            self.queue.enqueue_write_image(
                &mut created,
                CL_BLOCKING,
                origin.as_ptr(),
                region.as_ptr(),
                0,
                0,
                pixels,
                &[],
            )?;
        }
        Ok(created)
    }

    /// Runs a kernel. Before it, `inputs` are copied to the starts of their buffers, and after it
    /// `outputs` from theirs. All that takes one wait, and each wait wakes the driver's threads.
    pub fn launch(
        &self,
        launch: Launch,
        inputs: &[(&Storage, &[u8])],
        outputs: &mut [(&Storage, &mut [u8])],
    ) -> Result<()> {
        let (queue, mut events) = (self.queue.get(), Vec::new());
        let mut enqueue = || -> Result<()> {
            for (storage, bytes) in inputs {
                // The queue's own method wants the buffer borrowed mutably, and it may be an output too.
                let (buffer, from) = (storage.buffer().get(), bytes.as_ptr().cast());
                // SAFETY: The driver checks the range, and the queue is finished before the borrow ends.
                let event = unsafe {
                    enqueue_write_buffer(
                        queue,
                        buffer,
                        CL_NON_BLOCKING,
                        0,
                        bytes.len(),
                        from,
                        0,
                        null(),
                    )
                };
                events.push(Event::new(event.map_err(ClError)?));
            }
            events.push(self.enqueue(launch)?);
            for (storage, bytes) in &mut *outputs {
                // SAFETY: As for the inputs.
                events.push(unsafe {
                    self.queue.enqueue_read_buffer(
                        storage.buffer(),
                        CL_NON_BLOCKING,
                        0,
                        bytes,
                        &[],
                    )?
                });
            }
            Ok(())
        };
        let enqueued = enqueue();
        self.queue.finish()?;
        enqueued?;
        // A command that failed says so only through its event.
        Ok(events.iter().try_for_each(Event::wait)?)
    }

    fn enqueue(&self, Launch { kernel, bindings, range }: Launch) -> Result<Event> {
        for (index, binding) in (0..).zip(bindings) {
            // SAFETY: The driver copies each value during the call. Bytes are only given to
            // parameters that take a value, so none is mistaken for a handle.
            unsafe {
                match binding {
                    Binding::Bytes(bytes) => {
                        set_kernel_arg(kernel.get(), index, bytes.len(), bytes.as_ptr().cast())
                            .map_err(ClError)
                    }
                    Binding::Local(bytes) => kernel.set_arg_local_buffer(index, *bytes),
                    Binding::Null => kernel.set_arg(index, &null::<u8>()),
                    Binding::Buffer(buffer) => kernel.set_arg(index, &buffer.get()),
                    Binding::Image(image) => kernel.set_arg(index, &image.get()),
                    Binding::Sampler(sampler) => kernel.set_arg(index, &sampler.get()),
                }?;
            }
        }
        let [offset, global, local] = [range.offset, range.global, range.local.unwrap_or([1; 3])]
            .map(|sizes| sizes.map(|size| size as usize));
        // SAFETY: The arrays have three entries and `dimensions` is at most three. A kernel on a CPU
        // device shares this process: an instrumented one checks every access, and an original only
        // runs after its instrumented twin has kept within bounds on the same data.
        let event = unsafe {
            self.queue.enqueue_nd_range_kernel(
                kernel.get(),
                range.dimensions.min(3),
                offset.as_ptr(),
                global.as_ptr(),
                local.as_ptr(),
                &[],
            )?
        };
        Ok(event)
    }
}
