//! Comparing the instrumented run's results with the original kernel's.

use cachesim_instrument::ParameterKind;
use cachesim_trace::Kind;
use hashbrown::HashMap;
use opencl3::kernel::Kernel;

use crate::addresses::arguments_in;
use crate::compiled::{Original, Traced};
use crate::device_memory::{DeviceMemory, Handle, Snapshot};
use crate::driver::{Binding, Launch};
use crate::{Argument, Range, Result};

/// Two compilers may round differently. A number agrees if it is this close to its twin, as a
/// share of its own size or of the usual size in its buffer.
const TOLERANCE: f64 = 1e-3;

/// A caveat, unless the memory on the device is what the original kernel leaves too.
pub fn check(
    copy: &DeviceMemory,
    traced: &Traced,
    original: &mut Original,
    range: &Range,
) -> Result<Option<String>> {
    if copy.initial.is_empty() {
        return Ok(None);
    }
    let results = copy.save()?;
    let mut compare = |optimised| {
        let kernel = original.kernel(copy.driver, copy.request.kernel, optimised)?;
        copy.restore(&copy.initial)?;
        run_original(copy, traced, &kernel, range)?;
        differing_arguments(copy, traced, &results)
    };
    let names = match compare(true) {
        Ok(names) if names.is_empty() => return Ok(None),
        Ok(names) => names.join(", "),
        Err(error) => {
            return Ok(Some(format!(
                "Its results could not be checked against the original kernel's: {error}."
            )));
        }
    };
    let has = |kind| traced.sites.iter().any(|site| site.kind == kind);
    // PoCL's optimiser breaks some kernels with barriers, which the instrumented kernel hides from it.
    let suspect_driver = has(Kind::Barrier) && copy.driver.device.is_pocl();
    if suspect_driver && compare(false).is_ok_and(|names| names.is_empty()) {
        return Ok(None);
    }
    let cause = if has(Kind::Atomic) {
        "The order of its atomics can explain that, and the trace then shows one of the possible orders"
    } else if suspect_driver {
        "A data race can explain that, and so can the original's being miscompiled, as PoCL does \
         to some kernels with barriers"
    } else {
        "A data race, unset memory or amplified rounding can explain that"
    };
    Ok(Some(format!(
        "The traced run and the original kernel left different values in {names}, so the trace may be wrong. {cause}."
    )))
}

/// Its buffers are parts of the device's memory, so it finds the same bytes just outside them.
fn run_original(
    copy: &DeviceMemory,
    traced: &Traced,
    kernel: &Kernel,
    range: &Range,
) -> Result<()> {
    let largest_constant = copy.driver.device.handle.max_constant_buffer_size()? as usize;
    let arguments = || copy.request.arguments.iter().zip(&traced.instrumented.parameters);
    // OpenCL defines passing one memory object twice, but not two that cover the same bytes.
    let mut parts = HashMap::new();
    for (argument, parameter) in arguments() {
        if let Argument::Buffer { memory, offset } = argument {
            let place = &copy.map.places[*memory];
            let start = place.start + *offset as usize;
            let is_constant = parameter.kind == ParameterKind::Constant;
            let end = if is_constant { place.end.min(start + largest_constant) } else { place.end };
            parts.insert((memory, offset, is_constant), copy.storage.part(start..end)?);
        }
    }
    let (mut bindings, mut handles) = (Vec::new(), copy.handles.iter());
    for (argument, parameter) in arguments() {
        bindings.push(match (argument, parameter.kind) {
            (Argument::Value(bytes), ParameterKind::Value(_)) => Binding::Bytes(bytes),
            (Argument::Local(bytes), ParameterKind::Local) => Binding::Local(*bytes as usize),
            (Argument::Buffer { memory, offset }, kind) => {
                Binding::Buffer(&parts[&(memory, offset, kind == ParameterKind::Constant)])
            }
            (Argument::Image(_) | Argument::Sampler(_), _) => {
                handles.next().map_or(Binding::Null, Handle::binding)
            }
            _ => Binding::Null,
        });
    }
    copy.driver.launch(Launch { kernel, bindings: &bindings, range }, &[], &mut [])
}

fn differing_arguments(
    copy: &DeviceMemory,
    traced: &Traced,
    results: &Snapshot,
) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for (start, ours) in results {
        let Some(memory) =
            copy.map.places.iter().position(|place| *place == (*start..start + ours.len()))
        else {
            continue;
        };
        let Some(at) = arguments_in(copy.request, memory).next() else { continue };
        let parameter = &traced.instrumented.parameters[at];
        let place = copy.map.places[memory].clone();
        if !copy
            .driver
            .read(copy.storage, place, |theirs| agree(&parameter.type_name, ours, theirs))?
        {
            names.push(parameter.name.clone());
        }
    }
    Ok(names)
}

fn agree(type_name: &str, ours: &[u8], theirs: &[u8]) -> bool {
    // A vector of three has a fourth lane, in which a store may leave anything.
    if let Some(lane) = type_name.strip_suffix("3*")
        && let Some(bytes) = lane_bytes(lane)
    {
        let lanes = |all: &[u8]| -> Vec<u8> {
            all.chunks(4 * bytes)
                .flat_map(|vector| vector.iter().take(3 * bytes))
                .copied()
                .collect()
        };
        return agree(lane, &lanes(ours), &lanes(theirs));
    }
    let floats =
        |least: f32| agree_as(ours, theirs, |bytes| f32::from_le_bytes(bytes).into(), least.into());
    let doubles = |least| agree_as(ours, theirs, f64::from_le_bytes, least);
    ours == theirs
        || match type_name.trim_end_matches(|c: char| c == '*' || c.is_ascii_digit()) {
            "float" => floats(0.0),
            "double" => doubles(0.0),
            lane if lane_bytes(lane).is_some() => false,
            // In a structure, words too small to be normal numbers are probably integers.
            _ => floats(f32::MIN_POSITIVE) || doubles(f64::MIN_POSITIVE),
        }
}

fn lane_bytes(type_name: &str) -> Option<usize> {
    match type_name.trim_start_matches('u') {
        "char" => Some(1),
        "short" | "half" => Some(2),
        "int" | "float" => Some(4),
        "long" | "double" => Some(8),
        _ => None,
    }
}

/// Numbers smaller than `least` must be equal.
fn agree_as<const N: usize>(
    ours: &[u8],
    theirs: &[u8],
    decode: fn([u8; N]) -> f64,
    least: f64,
) -> bool {
    let ((ours, our_tail), (theirs, their_tail)) = (ours.as_chunks::<N>(), theirs.as_chunks::<N>());
    let mut sizes: Vec<_> = theirs
        .iter()
        .map(|word| decode(*word).abs())
        .filter(|size| size.is_normal() && *size >= least)
        .collect();
    let middle = sizes.len() / 2;
    let usual = if sizes.is_empty() {
        0.0
    } else {
        *sizes.select_nth_unstable_by(middle, f64::total_cmp).1
    };
    our_tail == their_tail
        && ours.iter().zip(theirs).filter(|(a, b)| a != b).all(|(a, b)| {
            let (a, b) = (decode(*a), decode(*b));
            let size = a.abs().max(b.abs());
            a == b
                || (a.is_nan() && b.is_nan())
                || (size >= least
                    && size.is_finite()
                    && (a - b).abs() <= TOLERANCE * size.max(usual))
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_agrees_and_a_lost_store_does_not() {
        let floats = |values: [f32; 3]| values.map(f32::to_le_bytes).concat();
        let reference = floats([1.0, 2.0, 1e-9]);
        assert!(agree("float4*", &floats([1.000_001, 2.0, -1e-8]), &reference));
        assert!(agree("struct Body*", &floats([1.000_001, 2.0, 1e-9]), &reference));
        assert!(!agree("float*", &floats([0.0, 2.0, 1e-9]), &reference));
        assert!(!agree("float*", &floats([f32::INFINITY, 2.0, 1e-9]), &reference));
        assert!(!agree("uint*", &floats([1.000_001, 2.0, 1e-9]), &reference));
        assert!(!agree("struct Node*", &5000u32.to_le_bytes(), &5001u32.to_le_bytes()));
    }
}
