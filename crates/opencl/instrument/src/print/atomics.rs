//! Atomics of every OpenCL version, all printed with the functions of OpenCL 1.1.

use cachesim_trace::{AccessVariant, Kind};

use super::Printer;
use super::builtins::Call;
use super::memory::Pointer;
use super::scalars::{all_ones, builtin_type, c_type, regroup};
use crate::error::{Result, malformed, unsupported};
use crate::ir::{Instruction, Manner, Scalar, Type};

/// One read-modify-write.
struct Update<'u> {
    /// The name that follows `atomic_` in OpenCL 1.1.
    operation: &'u str,
    scalar: Scalar,
    unsigned: bool,
    arguments: Vec<String>,
    /// Whether the thread waits for the old value.
    blocking: bool,
}

impl<'a> Printer<'_, 'a> {
    fn is_used(&self, instruction: &Instruction<'a>) -> bool {
        instruction.result.is_some_and(|result| self.costs.is_used(result))
    }

    /// Gives the variable that holds the old value.
    fn update(&mut self, pointer: &Pointer<'a>, update: Update) -> Result<String> {
        let Update { operation, scalar, unsigned, arguments, blocking } = update;
        if let ([value], true) = (&arguments[..], operation.starts_with("library_")) {
            return self.library_update(pointer, operation, scalar, value, blocking);
        }
        let word = Scalar::Integer(scalar.bits());
        let known =
            "add sub inc dec xchg cmpxchg min max and or xor".split(' ').any(|o| o == operation);
        if !known
            || !matches!(scalar.bits(), 32 | 64)
            || (word != scalar
                && !operation.ends_with("xchg")
                && matches!(scalar, Scalar::Float(_)))
        {
            return Err(unsupported(&format!(
                "the atomic operation {operation} on {}",
                c_type(scalar)
            )));
        }
        let mut site = self.site(Kind::Atomic, scalar.bytes());
        site.blocking = blocking;
        let adds_one = operation == "inc" || (operation == "add" && arguments == ["1u"]);
        let can_combine = operation != "xchg" && scalar.bits() == 32;
        if operation == "cmpxchg" {
            let is_retried = self.sites.repeats_with(pointer.origin);
            site.variant =
                if is_retried { AccessVariant::SwapLoop } else { AccessVariant::CompareAndSwap };
        } else if can_combine && self.uniformity.is_uniform(pointer.origin) {
            site.variant = AccessVariant::Combined;
        } else if adds_one && scalar.bits() == 32 && !blocking {
            site.variant = AccessVariant::Increment;
        }
        self.record(site, pointer)?;
        let ty = builtin_type(word, unsigned);
        let arguments = regroup(&arguments, &[scalar; 2], &vec![word; arguments.len()]);
        let arguments: String = arguments.iter().map(|value| format!(", ({ty}){value}")).collect();
        let prefix = if scalar.bits() == 64 { "atom" } else { "atomic" };
        let old = self.temporaries(&Type::Scalar(word))?.concat();
        let statement = format!("{old} = {prefix}_{operation}(&AT({ty}, 0){arguments}); ");
        self.at(pointer, scalar.bytes(), &statement, "STRAY; ")?;
        Ok(regroup(&[old], &[word], &[scalar]).concat())
    }

    /// An operation on an integer of 16 to 64 bits, whose new value `function` makes of the old one
    /// and `value`. It has one record, however often its exchange is tried.
    fn library_update(
        &mut self,
        pointer: &Pointer<'a>,
        function: &str,
        scalar: Scalar,
        value: &str,
        blocking: bool,
    ) -> Result<String> {
        let mut site = self.site(Kind::Atomic, scalar.bytes());
        site.blocking = blocking;
        if function.starts_with("library_add") {
            site.variant = AccessVariant::FloatingPoint;
        }
        self.record(site, pointer)?;
        let (ty, prefix) = if scalar.bits() == 64 { ("ulong", "atom") } else { ("uint", "atomic") };
        let (old, mask) =
            (self.temporaries(&Type::Scalar(scalar))?.concat(), all_ones(scalar.bits()));
        let statement = format!(
            "{ty} bit = at % sizeof({ty}) * 8, seen, changed; at -= bit / 8; do {{ \
             seen = AT({ty}, 0); {old} = seen >> bit & {mask}ul; \
             changed = seen ^ ({old} ^ {function}({old}, {value})) << bit; \
             }} while ({prefix}_cmpxchg(&AT({ty}, 0), seen, changed) != seen); "
        );
        self.at(pointer, scalar.bytes(), &statement, "STRAY; ")?;
        Ok(old)
    }

    /// `atomicrmw` or `cmpxchg`, which come from clang's own builtins.
    pub(super) fn atomic_instruction(
        &mut self,
        name: &str,
        instruction: &Instruction<'a>,
    ) -> Result<()> {
        let [pointer, values @ ..] = &instruction.operation.operands[..] else {
            return Err(malformed(name));
        };
        let scalar = values.first().ok_or_else(|| malformed(name))?.ty.scalar()?;
        let arguments: Vec<_> =
            values.iter().map(|value| self.scalar(value)).collect::<Result<_>>()?;
        let expected = arguments[0].clone();
        let operation = name.strip_prefix('u').unwrap_or(name);
        let blocking = self.is_used(instruction);
        let pointer = self.pointer(pointer)?;
        let update = Update { operation, scalar, unsigned: operation != name, arguments, blocking };
        let mut results = vec![self.update(&pointer, update)?];
        if name == "cmpxchg" {
            results.push(format!("{} == {expected}", results[0]));
        }
        self.assign(instruction, &results)
    }

    /// A builtin named `atomic_` or `atom_` and then `name`. Memory orders and scopes are dropped,
    /// and a fence on each side stands in for them.
    pub(super) fn atomic_call(&mut self, name: &str, call: &Call<'_, 'a>) -> Result<()> {
        let name = name.strip_suffix("_explicit").unwrap_or(name);
        let [target, values @ ..] = call.operands else { return Err(malformed(name)) };
        let pointer = self.pointer(target)?;
        let (instruction, result_type) = (call.instruction, &call.instruction.operation.ty);
        let volatile = |ty: &Type| Manner { volatile: true, ..Manner::aligned(ty.alignment()) };
        let unsigned = call.elements.first().is_some_and(|element| element.unsigned);
        let blocking = self.is_used(instruction);
        let update = |operation, scalar, arguments| Update {
            operation,
            scalar,
            unsigned,
            arguments,
            blocking,
        };
        let flag = Type::integer(32);
        self.fence();
        match (name, values) {
            ("load", _) => {
                let results = self.results(instruction)?;
                self.load(&pointer, result_type, volatile(result_type), &results)?;
            }
            ("store" | "init", [value, ..]) => {
                let values = self.operand(value)?;
                self.store(&pointer, &value.ty, volatile(&value.ty), &values)?;
            }
            ("flag_clear", _) => self.store(&pointer, &flag, volatile(&flag), &["0u".into()])?,
            ("flag_test_and_set", _) => {
                let old =
                    self.update(&pointer, update("xchg", flag.scalar()?, vec!["1u".into()]))?;
                self.assign(instruction, &[format!("{old} != 0")])?;
            }
            ("compare_exchange_strong" | "compare_exchange_weak", [place, desired, ..]) => {
                let word = Type::integer(desired.ty.scalar()?.bits());
                let (place, manner) = (self.pointer(place)?, Manner::aligned(word.alignment()));
                let expected = self.temporaries(&word)?;
                self.load(&place, &word, manner, &expected)?;
                let desired =
                    regroup(&self.operand(desired)?, &[desired.ty.scalar()?], &[word.scalar()?]);
                let exchange =
                    update("cmpxchg", word.scalar()?, [&expected[..], &desired].concat());
                let old = self.update(&pointer, Update { blocking: true, ..exchange })?;
                self.assign(instruction, &[format!("{old} == {}", expected.concat())])?;
                let failed = format!("if ({old} != {})", expected.concat());
                self.conditionally(&failed, |printer| {
                    printer.store(&place, &word, manner, &[old])
                })?;
            }
            _ => {
                let (operation, count) = match name {
                    "exchange" => ("xchg", 1),
                    _ => name.strip_prefix("fetch_").map_or((name, 2), |operation| (operation, 1)),
                };
                let arguments = values.iter().take(count).map(|value| self.scalar(value));
                let arguments = arguments.collect::<Result<_>>()?;
                let old =
                    self.update(&pointer, update(operation, result_type.scalar()?, arguments))?;
                self.assign(instruction, &[old])?;
            }
        }
        self.fence();
        Ok(())
    }
}
