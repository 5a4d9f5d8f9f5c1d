//! The IR's operations, and the properties that the passes rely on.

use sabline_abi::Import;

use super::Func;

/// How many bytes a raw access moves. Its value is an Int.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Width {
    One,
    Four,
}

/// A memory operation's first two arguments are a base, which may be a reference, and an Int to
/// add to it. Its `u32` is a further, constant offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Add,
    Subtract,
    Multiply,
    CheckedAdd,
    /// [`Op::CheckedAdd`] of a second argument that is not negative, which takes one comparison.
    CheckedIncrease,
    CheckedSubtract,
    CheckedMultiply,
    /// Floored.
    Divide,
    /// With the divisor's sign.
    Remainder,
    DivideUnsigned,
    RemainderUnsigned,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
    LeadingZeros,
    TrailingZeros,
    CountOnes,
    /// Of two Ints, words or addresses.
    Equal,
    Less,
    /// Less, as unsigned numbers.
    LessUnsigned,
    Not,
    /// The second argument if the first is true, and otherwise the third.
    Select,
    /// A word or an address as an Int.
    Widen,
    /// An Int as a word.
    Narrow,

    FloatAdd,
    FloatSubtract,
    FloatMultiply,
    FloatDivide,
    FloatNegate,
    FloatEqual,
    FloatLess,
    FloatLessEqual,
    FloatAbs,
    FloatBits,
    Sqrt,
    Floor,
    Ceil,
    Nearest,
    ToFloat,
    Truncate,

    /// A vector of sixteen copies of a byte.
    Splat,
    /// One bit for each byte that two vectors share.
    EqualBytes,
    /// One bit for each byte, signed, that is less in the first vector.
    LessBytes,

    Load(Width, u32),
    Store(Width, u32),
    /// Reads a value that stays where it is.
    Peek(u32),
    /// Moves a value out, leaving the place to be overwritten or freed.
    Take(u32),
    /// Moves the third argument in.
    Place(u32),
    /// Reads a part of its one argument that cannot change while that reference is in use.
    Field(u32),
    /// A new block that holds the arguments, after its reference count.
    Construct,
    /// Target and source, each a base and an offset, then the length.
    Copy,
    /// Base, offset, byte, length.
    Fill,
    /// Adds pages to the memory, and gives how many there were.
    Grow,

    /// Takes over its argument, so that a count of one means that nothing else can see the block.
    Claim,
    /// Makes an owned reference of an address.
    FromRaw,
    /// Makes an address of an owned reference, which is then no longer counted.
    IntoRaw,
    /// Does nothing but need its argument.
    KeepAlive,
    Retain,
    /// Counts down, and at zero calls this function.
    Release(Func),

    Call(Func),
    /// Calls the code that is its first argument; the second is the function value itself.
    CallValue,
    Host(&'static Import),
}

impl Op {
    /// Whether the same arguments always give the same result, if any.
    pub fn is_repeatable(self) -> bool {
        use Op::*;
        !matches!(
            self,
            Load(..)
                | Store(..)
                | Peek(_)
                | Take(_)
                | Place(_)
                | Construct
                | Copy
                | Fill
                | Grow
                | Claim
                | FromRaw
                | IntoRaw
                | KeepAlive
                | Retain
                | Release(_)
                | Call(_)
                | CallValue
                | Host(_)
        )
    }

    pub fn can_trap(self) -> bool {
        use Op::*;
        matches!(
            self,
            CheckedAdd
                | CheckedIncrease
                | CheckedSubtract
                | CheckedMultiply
                | Divide
                | Remainder
                | DivideUnsigned
                | RemainderUnsigned
                | Construct
                | Call(_)
                | CallValue
                | Host(_)
        )
    }

    /// Whether it can go when nothing uses its result.
    pub fn is_removable(self) -> bool {
        self.is_repeatable() && !self.can_trap() || matches!(self, Op::Load(..) | Op::Peek(_) | Op::Construct)
    }

    /// Whether its result is a reference that some other block holds.
    pub fn lends(self) -> bool {
        matches!(self, Op::Peek(_) | Op::Field(_))
    }

    /// The constant offset of a memory operation that also takes an Int offset.
    pub fn offset_mut(&mut self) -> Option<&mut u32> {
        match self {
            Op::Load(_, offset)
            | Op::Store(_, offset)
            | Op::Peek(offset)
            | Op::Take(offset)
            | Op::Place(offset) => Some(offset),
            _ => None,
        }
    }
}
