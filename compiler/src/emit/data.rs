//! Lays out the data section: text literals and constant blocks, in the same form as blocks on the heap.

use foldhash::HashMap;
use wasm_encoder::{ConstExpr, DataSection};

use super::Index;
use crate::heap;
use crate::ir::{Module, Operand, Static, StaticId};

/// The module itself holds one reference to each of its blocks, so none is ever freed or updated.
const STATIC_REFCOUNT: [u8; 4] = 1u32.to_le_bytes();

#[derive(Default)]
pub struct Data {
    bytes: Vec<u8>,
    addresses: HashMap<StaticId, u32>,
}

impl Data {
    pub fn pages(&self) -> u64 {
        // Vector loads may read past the end of the last block.
        (u64::from(heap::MODULE_DATA + heap::END_SLACK) + self.bytes.len() as u64).div_ceil(heap::PAGE.into())
    }

    pub fn section(&self) -> DataSection {
        let mut section = DataSection::new();
        section.active(0, &ConstExpr::i32_const(0), STATIC_REFCOUNT);
        section.active(0, &ConstExpr::i32_const(heap::MODULE_DATA as i32), self.bytes.iter().copied());
        section
    }
}

impl Index {
    /// The word that an operand is, if it is one that is known only once the module is laid out.
    pub(super) fn constant(&mut self, module: &Module, operand: Operand) -> Option<u32> {
        match operand {
            Operand::Word(word) => Some(word),
            Operand::Static(id) => {
                Some(self.data.addresses.get(&id).copied().unwrap_or_else(|| self.lay_out(module, id)))
            }
            Operand::Func(func) => {
                self.functions.insert(func);
                Some(self.table.insert_full(func).0 as u32)
            }
            Operand::Var(_) | Operand::Int(_) | Operand::Float(_) => None,
        }
    }

    fn lay_out(&mut self, module: &Module, id: StaticId) -> u32 {
        let mut block = STATIC_REFCOUNT.to_vec();
        match &module.statics[id] {
            Static::Empty => return 0,
            Static::Slot(_, size) => block = vec![0; *size as usize],
            Static::Text(text) => {
                let lengths = [(heap::LENGTH, text.len()), (heap::CHARACTERS, text.chars().count())];
                let words = lengths.map(|(at, length)| (at, Operand::Word(length as u32)));
                self.encode(module, &heap::header(heap::CONTENTS, &words), &mut block);
                block.extend(text.as_bytes());
            }
            Static::Object(parts) => self.encode(module, parts, &mut block),
        }
        let Data { bytes, addresses } = &mut self.data;
        bytes.resize(bytes.len().next_multiple_of(4), 0);
        let address = heap::MODULE_DATA + bytes.len() as u32;
        bytes.extend(block);
        addresses.insert(id, address);
        address
    }

    fn encode(&mut self, module: &Module, constants: &[Operand], bytes: &mut Vec<u8>) {
        for &constant in constants {
            match constant {
                Operand::Int(value) => bytes.extend(value.to_le_bytes()),
                Operand::Float(bits) => bytes.extend(bits.to_le_bytes()),
                _ => bytes.extend(self.constant(module, constant).unwrap_or_default().to_le_bytes()),
            }
        }
    }
}
