//! Emits the instructions for each IR operation. Results are left on the stack.

use sabline_abi::{CoreType, Import};
use wasm_encoder::{BlockType, InstructionSink, MemArg, ValType};

use super::function::Emitter;
use super::value_type;
use crate::heap;
use crate::ir::{Func, Instr, Op, Operand, Repr, Width};

fn at(offset: u32) -> MemArg {
    MemArg { offset: offset.into(), align: 0, memory_index: 0 }
}

/// The operations that are their arguments and then a fixed sequence.
fn plain<'s, 'c>(op: Op, code: &'s mut InstructionSink<'c>) -> &'s mut InstructionSink<'c> {
    match op {
        Op::Add => code.i64_add(),
        Op::Subtract => code.i64_sub(),
        Op::Multiply => code.i64_mul(),
        Op::DivideUnsigned => code.i64_div_u(),
        Op::RemainderUnsigned => code.i64_rem_u(),
        Op::And => code.i64_and(),
        Op::Or => code.i64_or(),
        Op::Xor => code.i64_xor(),
        Op::ShiftLeft => code.i64_shl(),
        Op::ShiftRight => code.i64_shr_u(),
        Op::ShiftRightSigned => code.i64_shr_s(),
        Op::LeadingZeros => code.i64_clz(),
        Op::TrailingZeros => code.i64_ctz(),
        Op::CountOnes => code.i64_popcnt(),
        Op::Less => code.i64_lt_s(),
        Op::LessUnsigned => code.i64_lt_u(),
        Op::Not => code.i32_eqz(),
        Op::Widen | Op::IntoRaw => code.i64_extend_i32_u(),
        Op::Narrow | Op::FromRaw => code.i32_wrap_i64(),
        Op::FloatAdd => code.f64_add(),
        Op::FloatSubtract => code.f64_sub(),
        Op::FloatMultiply => code.f64_mul(),
        Op::FloatDivide => code.f64_div(),
        Op::FloatNegate => code.f64_neg(),
        Op::FloatEqual => code.f64_eq(),
        Op::FloatLess => code.f64_lt(),
        Op::FloatLessEqual => code.f64_le(),
        Op::FloatAbs => code.f64_abs(),
        Op::FloatBits => code.i64_reinterpret_f64(),
        Op::Sqrt => code.f64_sqrt(),
        Op::Floor => code.f64_floor(),
        Op::Ceil => code.f64_ceil(),
        Op::Nearest => code.f64_nearest(),
        Op::ToFloat => code.f64_convert_i64_s(),
        Op::Truncate => code.i64_trunc_sat_f64_s(),
        Op::Splat => code.i32_wrap_i64().i8x16_splat(),
        Op::EqualBytes => code.i8x16_eq().i8x16_bitmask().i64_extend_i32_u(),
        Op::LessBytes => code.i8x16_lt_s().i8x16_bitmask().i64_extend_i32_u(),
        Op::Grow => code.i32_wrap_i64().memory_grow(0).i64_extend_i32_s(),
        Op::KeepAlive => code.drop(),
        Op::Claim => code,
        _ => unreachable!("{op:?} is more than a fixed sequence"),
    }
}

impl Emitter<'_> {
    pub(super) fn operation(&mut self, instr: &Instr) {
        let args = &instr.args[..];
        let result = instr.results.first().map(|&result| self.function.vars[result]);
        match (instr.op, args) {
            (Op::CheckedAdd | Op::CheckedIncrease | Op::CheckedSubtract, &[a, b]) => {
                self.checked_sum(instr.op, a, b)
            }
            (Op::CheckedMultiply, &[a, b]) => self.checked_product(a, b),
            (Op::Divide | Op::Remainder, &[a, b]) => self.floored(instr.op == Op::Divide, a, b),
            (Op::Equal, &[a, _]) if self.repr(a) == Repr::Int => _ = self.push_once(args).i64_eq(),
            (Op::Equal, _) => _ = self.push_once(args).i32_eq(),
            (Op::Select, &[condition, a, b]) => _ = self.push_once(&[a, b, condition]).select(),

            (Op::Load(Width::One, offset), _) => _ = self.address(args).i64_load8_u(at(offset)),
            (Op::Load(Width::Four, offset), _) => _ = self.address(args).i64_load32_u(at(offset)),
            (Op::Peek(offset) | Op::Take(offset), _) => load(&mut self.address(args), result, offset),
            (Op::Field(offset), _) => load(&mut self.push_once(args), result, offset),
            (Op::Store(width, offset), &[_, _, value]) => {
                self.address(args);
                let mut code = self.push_once(&[value]);
                _ = if width == Width::One {
                    code.i64_store8(at(offset))
                } else {
                    code.i64_store32(at(offset))
                };
            }
            (Op::Place(offset), &[_, _, value]) => {
                self.address(args);
                self.store(value, offset);
            }
            (Op::Copy, &[.., length]) => {
                self.address(args);
                self.address(&args[2..]);
                self.push_once(&[length]).i32_wrap_i64().memory_copy(0, 0);
            }
            (Op::Fill, &[_, _, byte, length]) => {
                self.address(args);
                self.push_once(&[byte]).i32_wrap_i64();
                self.push_once(&[length]).i32_wrap_i64().memory_fill(0);
            }
            (Op::Construct, _) => self.construct(args),
            (Op::Retain, &[block]) => {
                self.push(block);
                self.push(block).i32_load(at(0)).i32_const(1).i32_add().i32_store(at(0));
            }
            (Op::Release(destroy), &[block]) => self.release(block, destroy),

            (Op::Call(callee), _) if self.module.functions[callee].attributes.is_rare_copy() => {
                self.call_saving_floats(callee, args)
            }
            (Op::Call(callee), _) => self.call(callee, args),
            (Op::CallValue, [code, rest @ ..]) => {
                let vars = &self.function.vars;
                let results = instr.results.iter().map(|&result| value_type(vars[result]));
                let results = results.chain(instr.on_failure.is_some().then_some(ValType::I32));
                let signature =
                    self.index.signature(rest.iter().map(|arg| value_type(arg.repr(vars))), results);
                self.push_once(rest);
                self.push_once(&[*code]).call_indirect(0, signature);
            }
            (Op::Host(import), _) => self.call_host(import, args),
            (op, _) => _ = plain(op, &mut self.push_once(args)),
        }
        if let (
            Op::Divide | Op::Remainder | Op::DivideUnsigned | Op::RemainderUnsigned,
            [_, Operand::Int(_)],
        ) = (instr.op, args)
        {
            self.pin();
        }
    }

    /// Makes Cranelift compute the Int on the stack here. It turns a division by a constant into
    /// multiplications and shifts, and would otherwise move those into a loop that uses the result.
    fn pin(&mut self) {
        let value = self.locals.borrow(ValType::I64);
        self.sink().local_tee(value).global_set(0).local_get(value);
        self.locals.give_back(value);
    }

    fn call(&mut self, callee: Func, args: &[Operand]) {
        let index = self.index.function(callee);
        self.push_once(args).call(index);
    }

    /// A call overwrites every float register, so Cranelift would keep these floats on the stack even on the path
    /// that makes no call. The callee runs none of the script's code, and so does not come back here.
    fn call_saving_floats(&mut self, callee: Func, args: &[Operand]) {
        const REGISTERS: usize = 16;
        let floats = self.locals.in_use(ValType::F64).take(2 * REGISTERS);
        let places: Vec<_> = floats.zip((heap::SAVED_FLOATS..).step_by(size_of::<f64>())).collect();
        for &(local, place) in &places {
            self.sink().i32_const(0).local_get(local).f64_store(at(place));
        }
        self.call(callee, args);
        for (local, place) in places {
            self.sink().i32_const(0).f64_load(at(place)).local_set(local);
        }
    }

    /// Pushes the sum of a base and an offset.
    fn address(&mut self, args: &[Operand]) -> InstructionSink<'_> {
        let terms: smallvec::SmallVec<[Operand; 2]> = match args[..2] {
            [base, Operand::Int(0)] | [Operand::Int(0), base] => [base][..].into(),
            // The offset goes first: it is likely to be on the stack already.
            [base, offset, ..] => [offset, base].into(),
            _ => unreachable!("an address has two parts"),
        };
        for &term in &terms {
            let is_wide = self.repr(term) == Repr::Int;
            match term {
                Operand::Int(constant) => _ = self.sink().i32_const(constant as i32),
                _ if is_wide => _ = self.push_once(&[term]).i32_wrap_i64(),
                _ => _ = self.push_once(&[term]),
            }
        }
        if terms.len() == 2 {
            self.sink().i32_add();
        }
        self.sink()
    }

    fn store(&mut self, value: Operand, offset: u32) {
        let repr = self.repr(value);
        let mut code = self.push_once(&[value]);
        match repr {
            Repr::Int => code.i64_store(at(offset)),
            Repr::Float => code.f64_store(at(offset)),
            Repr::Word | Repr::Ref(_) => code.i32_store(at(offset)),
            Repr::Vector => code.v128_store(at(offset)),
        };
    }

    fn construct(&mut self, contents: &[Operand]) {
        let size = heap::COUNT_SIZE + contents.iter().map(|&part| self.repr(part).bytes()).sum::<u32>();
        self.call(self.module.allocate, &[Operand::Int(size.into())]);
        let block = self.locals.borrow(ValType::I32);
        self.sink().i32_wrap_i64().local_set(block);
        let mut offset = 0;
        for &part in [Operand::Word(1)].iter().chain(contents) {
            self.sink().local_get(block);
            self.store(part, offset);
            offset += self.repr(part).bytes();
        }
        self.sink().local_get(block);
        self.locals.give_back(block);
    }

    fn release(&mut self, block: Operand, destroy: Func) {
        let count = self.locals.borrow(ValType::I32);
        self.push(block);
        self.push(block).i32_load(at(0)).i32_const(1).i32_sub().local_tee(count).i32_store(at(0));
        self.sink().local_get(count).i32_eqz().if_(BlockType::Empty);
        self.call(destroy, &[block]);
        self.sink().end();
        self.locals.give_back(count);
    }

    /// An Int goes as whatever width the import declares.
    fn call_host(&mut self, import: &'static Import, args: &[Operand]) {
        for (&arg, &param) in args.iter().zip(import.params) {
            self.push_once(&[arg]);
            if param == CoreType::I32 {
                self.sink().i32_wrap_i64();
            }
        }
        let index = self.index.import(import);
        self.sink().call(index);
        if import.result == Some(CoreType::I32) {
            self.sink().i64_extend_i32_u();
        }
    }

    /// An overflow is a bare trap; the table of sites tells the host which operator it was.
    fn trap_if(&mut self) {
        self.sink().if_(BlockType::Empty).unreachable().end();
    }

    fn checked_sum(&mut self, checked: Op, a: Operand, b: Operand) {
        let adds = checked != Op::CheckedSubtract;
        let op = if adds { Op::Add } else { Op::Subtract };
        if let Operand::Int(b) = b {
            let rises = (b > 0) == adds;
            let edge = if rises { i64::MAX } else { i64::MIN };
            let mut code = self.push(a);
            code.i64_const(if adds { edge.wrapping_sub(b) } else { edge.wrapping_add(b) });
            _ = if rises { code.i64_gt_s() } else { code.i64_lt_s() };
            self.trap_if();
            plain(op, self.push(a).i64_const(b));
            return;
        }
        // The result moved the wrong way for the sign of `b`.
        let result = self.locals.borrow(ValType::I64);
        self.push(a);
        plain(op, &mut self.push(b)).local_tee(result);
        let mut code = self.push(a);
        _ = if adds { code.i64_lt_s() } else { code.i64_gt_s() };
        if checked != Op::CheckedIncrease {
            self.push(b).i64_const(0).i64_lt_s().i32_ne();
        }
        self.trap_if();
        self.sink().local_get(result);
        self.locals.give_back(result);
    }

    fn checked_product(&mut self, a: Operand, b: Operand) {
        match b {
            Operand::Int(factor @ 1..) => {
                let (lowest, highest) = (i64::MIN / factor, i64::MAX / factor);
                self.push(a).i64_const(lowest).i64_sub().i64_const(highest.wrapping_sub(lowest)).i64_gt_u();
                self.trap_if();
            }
            _ => {
                // Factors of 32 bits cannot overflow; larger ones are tested by dividing back.
                self.push(a).i64_const(1 << 31).i64_add();
                self.push(b).i64_const(1 << 31).i64_add().i64_or().i64_const(32).i64_shr_u().i32_wrap_i64();
                self.unlikely().if_(BlockType::Empty);
                self.push(b).i64_eqz().br_if(0);
                self.push(a);
                self.push(b).i64_mul();
                self.push(b).i64_div_s();
                self.push(a).i64_ne();
                self.trap_if();
                self.sink().end();
            }
        }
        self.push(a);
        self.push(b).i64_mul();
    }

    /// WebAssembly truncates, and traps by itself on a zero divisor and on overflow.
    fn floored(&mut self, divides: bool, a: Operand, b: Operand) {
        let (quotient, remainder) = (self.locals.borrow(ValType::I64), self.locals.borrow(ValType::I64));
        self.push(a);
        if divides {
            self.push(b).i64_div_s().local_tee(quotient);
            self.push(a).local_get(quotient);
            self.push(b).i64_mul().i64_sub().local_tee(remainder);
        } else {
            self.push(b).i64_rem_s().local_tee(remainder).local_get(remainder);
        }
        // All ones if the remainder is not zero and its sign is not the divisor's.
        if matches!(b, Operand::Int(1..)) {
            self.sink().i64_const(63).i64_shr_s();
        } else {
            self.push(b)
                .i64_xor()
                .i64_const(63)
                .i64_shr_s()
                .i64_const(0)
                .local_get(remainder)
                .i64_const(0)
                .i64_ne()
                .select();
        }
        if !divides {
            self.push(b).i64_and();
        }
        self.sink().i64_add();
        self.locals.give_back(quotient);
        self.locals.give_back(remainder);
    }
}

fn load(code: &mut InstructionSink, repr: Option<Repr>, offset: u32) {
    match repr {
        Some(Repr::Int) => code.i64_load(at(offset)),
        Some(Repr::Float) => code.f64_load(at(offset)),
        Some(Repr::Vector) => code.v128_load(at(offset)),
        _ => code.i32_load(at(offset)),
    };
}
