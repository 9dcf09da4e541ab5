//! The part of LLVM's textual IR that clang emits for OpenCL kernels.

mod instruction;
mod metadata;
mod module;
mod syntax;
mod types;

pub use module::{Function, Module, kernel_names};
pub use types::{Leaf, Scalar, Shape, Type};

/// SPIR's address spaces.
pub mod space {
    pub const PRIVATE: u32 = 0;
    pub const GLOBAL: u32 = 1;
    pub const CONSTANT: u32 = 2;
    pub const LOCAL: u32 = 3;
    pub const GENERIC: u32 = 4;
}

#[derive(Clone, Debug)]
pub struct Operand<'a> {
    pub ty: Type,
    pub value: Value<'a>,
    /// Its `align` attribute, or 1.
    pub alignment: u64,
}

impl<'a> Operand<'a> {
    pub fn local(&self) -> Option<&'a str> {
        match self.value {
            Value::Local(name) => Some(name),
            _ => None,
        }
    }

    pub fn integer(&self) -> Option<i128> {
        match self.value {
            Value::Integer(value) => Some(value),
            Value::Zero => Some(0),
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub enum Value<'a> {
    Local(&'a str),
    Global(&'a str),
    /// An integer, or the bits of a floating-point number.
    Integer(i128),
    /// Zero of any type. Undefined values are read as zero too.
    Zero,
    Elements(Vec<Operand<'a>>),
    Bytes(Vec<u8>),
    Expression(Box<Operation<'a>>),
}

/// An instruction or a constant expression.
#[derive(Clone, Debug)]
pub struct Operation<'a> {
    pub opcode: Opcode<'a>,
    /// The type of its result.
    pub ty: Type,
    pub operands: Vec<Operand<'a>>,
}

#[derive(Clone, Debug)]
pub enum Opcode<'a> {
    Binary(&'a str),
    Negate,
    /// `icmp` or `fcmp`, with its predicate.
    Compare(&'a str),
    /// A conversion, or `freeze`.
    Cast(&'a str),
    Select,
    /// `getelementptr`, with the type that the first index steps over.
    ElementPointer(Type),
    ExtractElement,
    InsertElement,
    Shuffle,
    ExtractValue(Vec<u64>),
    InsertValue(Vec<u64>),
    /// With the block that each operand comes from.
    Phi(Vec<&'a str>),
    Alloca(Type, u64),
    Load(Manner),
    Store(Manner),
    /// `atomicrmw` with its operation, or `cmpxchg`.
    Atomic(&'a str),
    Fence,
    Call(&'a str),
    /// With one target, or the targets for true and false.
    Branch(Vec<&'a str>),
    /// With the default target, then one for each operand after the first.
    Switch(Vec<&'a str>),
    /// `ret` or `unreachable`.
    Return,
}

/// How a load or store is made.
#[derive(Clone, Copy, Debug)]
pub struct Manner {
    pub alignment: u64,
    pub volatile: bool,
}

impl Manner {
    pub fn aligned(alignment: u64) -> Self {
        Self { alignment, volatile: false }
    }
}

#[derive(Debug)]
pub struct Instruction<'a> {
    pub result: Option<&'a str>,
    pub operation: Operation<'a>,
    /// The number of its `!dbg` node.
    pub location: Option<u32>,
}

impl<'a> Instruction<'a> {
    /// The local values that it reads.
    pub fn uses(&self) -> impl Iterator<Item = &'a str> {
        self.operation.operands.iter().filter_map(Operand::local)
    }

    pub fn is_phi(&self) -> bool {
        matches!(self.operation.opcode, Opcode::Phi(_))
    }
}

#[derive(Debug)]
pub struct Block<'a> {
    pub label: &'a str,
    pub instructions: Vec<Instruction<'a>>,
}

impl<'a> Block<'a> {
    pub fn successors(&self) -> &[&'a str] {
        match self.instructions.last().map(|last| &last.operation.opcode) {
            Some(Opcode::Branch(targets) | Opcode::Switch(targets)) => targets,
            _ => &[],
        }
    }

    pub fn phis(&self) -> impl Iterator<Item = &Instruction<'a>> {
        self.instructions.iter().take_while(|instruction| instruction.is_phi())
    }
}
