//! Atomics and fences.

use super::Translated;
use crate::body::Value;
use crate::instruction::Instruction;
use crate::types::{INT, PRIVATE, Type};
use crate::{Result, Translator};
use rspirv::spirv::{MemorySemantics, Op::*};

/// OpenCL C's number for each order, strongest first. Relaxed is 0.
const ORDERS: [(MemorySemantics, u32); 4] = [
    (MemorySemantics::SEQUENTIALLY_CONSISTENT, 5),
    (MemorySemantics::ACQUIRE_RELEASE, 4),
    (MemorySemantics::RELEASE, 3),
    (MemorySemantics::ACQUIRE, 2),
];
/// OpenCL C's number for each of SPIR-V's scopes.
const SCOPES: [u32; 5] = [3, 2, 1, 4, 0];
/// `CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE`
pub const ALL_MEMORY: u32 = 3;

impl Translator<'_> {
    pub(super) fn atomic(&mut self, instruction: &Instruction, ty: &Type) -> Translated {
        let (name, signs) = match instruction.op {
            MemoryBarrier => return self.fence(instruction.word(0)?, instruction.word(1)?).map(Some),
            AtomicCompareExchange | AtomicCompareExchangeWeak => {
                return self.compare_exchange(instruction, ty).map(Some);
            }
            AtomicLoad => ("load", "s"),
            AtomicStore => ("store", "s"),
            AtomicExchange => ("exchange", "s"),
            AtomicIAdd | AtomicIIncrement | AtomicFAddEXT => ("fetch_add", "s"),
            AtomicISub | AtomicIDecrement => ("fetch_sub", "s"),
            AtomicSMin | AtomicFMinEXT => ("fetch_min", "s"),
            AtomicSMax | AtomicFMaxEXT => ("fetch_max", "s"),
            AtomicUMin => ("fetch_min", "uus"),
            AtomicUMax => ("fetch_max", "uus"),
            AtomicAnd => ("fetch_and", "s"),
            AtomicOr => ("fetch_or", "s"),
            AtomicXor => ("fetch_xor", "s"),
            AtomicFlagTestAndSet => ("flag_test_and_set", "s"),
            AtomicFlagClear => ("flag_clear", "s"),
            _ => return Ok(None),
        };
        let mut arguments = vec![self.operand(instruction, 0)?];
        arguments.extend(self.values_of(instruction.rest(3))?);
        if matches!(instruction.op, AtomicIIncrement | AtomicIDecrement) {
            arguments.push(Value::from_bits(ty, 1));
        }
        arguments.push(self.order(instruction.word(2)?)?);
        Ok(Some(self.builtin(&format!("atomic_{name}_explicit"), signs, ty, &arguments)))
    }

    fn compare_exchange(&mut self, instruction: &Instruction, ty: &Type) -> Result<Value> {
        let [address, _, _, _, value, comparator] = self.operands(instruction)?;
        let expected = self.allocate(ty, None).with_type(&ty.pointer(PRIVATE));
        self.store(&expected, &comparator, Default::default());
        let orders = [self.order(instruction.word(2)?)?, self.order(instruction.word(3)?)?];
        let arguments = [&[address, expected.clone(), value][..], &orders].concat();
        self.builtin("atomic_compare_exchange_strong_explicit", "s", &Type::BOOL, &arguments);
        Ok(self.emit(ty, format_args!("load {ty}, {expected}")))
    }

    /// The semantics are often a parameter, which inlining makes constant.
    fn order(&mut self, semantics: u32) -> Result<Value> {
        let semantics = self.value(semantics)?;
        Ok(ORDERS.iter().rfold(Value::int(0), |weaker, (flag, order)| {
            let bit = self.binary("and", &semantics, &Value::int(flag.bits()));
            let is_set = self.compare("icmp ne", &bit, &Value::int(0));
            self.select(&is_set, &Value::int(*order), &weaker)
        }))
    }

    pub(super) fn fence(&mut self, scope: u32, semantics: u32) -> Result<Value> {
        let scope = self.value(scope)?;
        let scope = (0..).zip(SCOPES).fold(Value::new(&INT, SCOPES[0]), |other, (theirs, ours)| {
            let matches = self.compare("icmp eq", &scope, &Value::int(theirs));
            self.select(&matches, &Value::int(ours), &other)
        });
        let arguments = [Value::int(ALL_MEMORY), self.order(semantics)?, scope];
        Ok(self.builtin("atomic_work_item_fence", "us", &Type::Void, &arguments))
    }
}
