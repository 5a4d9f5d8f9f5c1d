//! The library functions that the compiler refers to.
//!
//! A variant stands for the functions whose name is the variant's in snake case. The two are matched
//! when the library is prepared, and the build fails if a variant has no function.

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr, VariantArray};

/// A function of the prelude or of `std` that a pass calls or knows something about. It covers every
/// overload of the name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[derive(EnumString, IntoStaticStr, VariantArray, Serialize, Deserialize)]
#[strum(serialize_all = "snake_case")]
#[rustfmt::skip]
pub enum KnownItem {
    // Memory, constants and the end of a run.
    Allocate, AuditHeap, Constant, Destroy, Fault, ForgetConstant, Free, Release, ReportFailure, RequireTrue,
    Vacate,
    // Calls of the host.
    HostAllocate,
    // Operators and literals.
    Append, AppendShown, CompareTexts, Equal, FloatRemainder, MapOf, Prepend, ScratchMark, Show, Shown,
    BoundFromEnd, Compare, Formatted, FromEnd, IsIn, Iterated, PatternFault, Raise, RequireLength, ShiftedLeft, ShiftedRight, Sliced, ToJson, ToSet,
    ArrayLength, Difference, Intersection, Union, UnlessNull,
    // Updates in place.
    Add, ExistingItem, Extend, ItemOrNull, NextItem, Opened, ReplaceItem, Restored, TakenItem, WithoutNext,
    // Cursors.
    CharacterAt, KeyIn, LineAt, MemberIn, NextCharacter, NextEntry, NextLine, NextMember, ValueIn,
    // Secrets.
    Defer, Force, Prefixed, Reveal, SecretAnd, SecretOr,
    // Lists and maps.
    AllOf, AnyOf, Concat, Copy, Count, Fold, Get, GetOr, Has, ItemAt, Keys, Length, ListWithRoom, Pop, Push,
    Put, Remove, Repeat, SetAt, Skip, Slice, Take, ToList, Unique, Values,
    // Text.
    Chars, CodeAt, Contains, EndsWith, Find, Lines, Lower, PadLeft, PadRight, Split, StartsWith, Substring, ToText,
    Trim, Upper,
    // Numbers and money.
    Abs, AddOrFail, Ceil, DivOrFail, DivideOrFail, Floor, Max, Min, ModOrFail, Money, MulOrFail, PercentOf,
    Round, Sqrt, SubOrFail, ToFloat, UnitsOf, WithUnits,
    // Effects.
    Ask, AtEof, Glob, Log, Print, Random, ReadLine, Walk,
    // In `std`.
    ApplyToEach, CountWhere, First, Entries, Enumerate, Zip, IndexOf, IsSorted, KeepIf, MapTo, MaxOf, MinOf, RangeList, Reverse, Sort, SortBy,
    SumOf,
}

impl KnownItem {
    /// Whether it takes a list and a function value, and calls that with the list's items and nothing else.
    pub fn applies_to_items(self) -> bool {
        use KnownItem::*;
        matches!(self, AllOf | AnyOf | MapTo | ApplyToEach | KeepIf | CountWhere | SortBy)
    }

    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// A prelude function that has no body, because lowering writes its code. `prelude/intrinsics.vel`
/// says what each does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[derive(EnumString, IntoStaticStr, VariantArray, Serialize, Deserialize)]
#[strum(serialize_all = "snake_case")]
#[rustfmt::skip]
pub enum Intrinsic {
    // Memory.
    Load8, Load32, Load64, LoadVector, Store8, Store32, Store64, StoreVector, MoveMemory, FillMemory,
    GrowMemory, Peek, TakeOut, Place, Header,
    // Ownership.
    Claim, FromRaw, IntoRaw, Address, KeepAlive,
    // Numbers.
    LessUnsigned, Select, CheckedAdd, CheckedSubtract, CheckedMultiply, DivideUnsigned, LeadingZeros, TrailingZeros,
    CountOnes, Widen, Narrow, ToFloat, Truncate, Sqrt, FloatAbs, FloatBits, FloatFloor, FloatCeil,
    FloatNearest, Retyped,
    // Vectors.
    Splat, EqualBytes, LessBytes,
    // Facts about a type.
    Zero, SizeOf, NameOf, DecimalsOf, HoldsReferences, NestsWithoutLimit, SlotFor,
    // Code that is written for each record or function type.
    DestroyRecord, DestroyFunction, FoldFields, FoldMembers, BuildFields, VariantOf, VariantCount, VariantName,
    // Facts about the build.
    Declassifies, CallsPython, UpdatesInPlace, AuditsHeap,
}
