//! Finding OpenCL devices.

use std::ffi::{OsStr, OsString};
use std::sync::{LazyLock, Mutex};

use cachesim_trace::DeviceKind;
use opencl3::device::{CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU};

use crate::{Error, Result};

const DRIVERS_VARIABLE: &str = "OCL_ICD_FILENAMES";
/// CUDA's loader splits the variable in place when it starts, which leaves only the first driver.
static DRIVERS: LazyLock<Option<OsString>> = LazyLock::new(|| std::env::var_os(DRIVERS_VARIABLE));

/// What tells a device from the others, in any process.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct DeviceIdentity {
    /// `CL_PLATFORM_NAME`.
    pub platform: String,
    /// `CL_DEVICE_NAME`.
    pub name: String,
}

/// An OpenCL device of this machine.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Device {
    /// Its platform and name.
    pub identity: DeviceIdentity,
    /// `CPU`, `GPU` or `other`.
    pub kind: &'static str,
    /// Its platform's name and its driver's version, for [`cachesim_trace::Run::driver`].
    pub driver: String,
    pub(crate) handle: opencl3::device::Device,
}

impl Device {
    /// Every device of every platform. There is at least one.
    pub fn all() -> Result<Vec<Self>> {
        // PoCL shows no devices to one thread while another is starting it.
        static STARTING: Mutex<()> = Mutex::new(());
        let _turn = STARTING.lock();
        LazyLock::force(&DRIVERS);
        let platforms = opencl3::platform::get_platforms()
            .map_err(|_| Error::NoDevice("no OpenCL platform was found".into()))?;
        let mut devices = Vec::new();
        for platform in platforms {
            let platform_name = platform.name().unwrap_or_default();
            for id in platform.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default() {
                let handle = opencl3::device::Device::new(id);
                let name = handle.name().unwrap_or_default();
                let kind = match kind_of(&handle) {
                    DeviceKind::Cpu => "CPU",
                    DeviceKind::Gpu => "GPU",
                    _ => "other",
                };
                let version = handle.driver_version().unwrap_or_default();
                let driver = format!("{platform_name} {version}");
                let identity = DeviceIdentity { platform: platform_name.clone(), name };
                devices.push(Self { identity, kind, driver, handle });
            }
        }
        if devices.is_empty() {
            return Err(Error::NoDevice("no OpenCL device was found".into()));
        }
        Ok(devices)
    }

    /// The variable that another process needs in order to find the same devices, if there is one.
    #[doc(hidden)]
    pub fn environment() -> Option<(&'static str, &'static OsStr)> {
        Some((DRIVERS_VARIABLE, DRIVERS.as_deref()?))
    }

    /// Whether it runs kernels on the host's processor, in the address space of their caller.
    pub fn is_cpu(&self) -> bool {
        self.device_kind() == DeviceKind::Cpu
    }

    pub(crate) fn is_pocl(&self) -> bool {
        self.identity.platform == "Portable Computing Language"
    }

    /// What kind of device it is, for [`cachesim_trace::LaunchInfo::device_kind`].
    pub fn device_kind(&self) -> DeviceKind {
        kind_of(&self.handle)
    }

    /// The first device with this identity. Twins give the same trace, so any of them will do.
    pub fn find(identity: &DeviceIdentity) -> Result<Self> {
        let found = Self::all()?.into_iter().find(|device| device.identity == *identity);
        found.ok_or_else(|| Error::Failed(format!("the device {} was not found", identity.name)))
    }
}

fn kind_of(device: &opencl3::device::Device) -> DeviceKind {
    match device.dev_type().unwrap_or_default() {
        bits if bits & CL_DEVICE_TYPE_CPU != 0 => DeviceKind::Cpu,
        bits if bits & CL_DEVICE_TYPE_GPU != 0 => DeviceKind::Gpu,
        _ => DeviceKind::Other,
    }
}
