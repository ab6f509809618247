//! Turns a local array of records, such as `float4`, into one array for each field.
//!
//! Neighbouring work-items then touch neighbouring elements, and need no shuffles.
//!
//! Requires: addresses are narrowed and dead code is gone.

use super::direct_accesses;
use crate::ir::*;
use crate::shape::{Setting, Shape, Shapes, known_zeros};
use rustc_hash::FxHashMap;

const MOST_FIELDS: u32 = 16;
const LINE_BYTES: u64 = 64;
/// How many regular accesses must gain to repay one scattered one.
const SCATTER_COST: usize = 12;

/// The new layout of one array.
#[derive(Clone, Copy)]
struct Columns {
    field_bytes: i32,
    fields: i32,
    column_bytes: i32,
}

/// Whether the lanes of an access to records of `record_bytes` are too far apart for wide accesses and shuffles.
fn is_scattered(defs: &Definitions, shapes: &Shapes, access: Value, record_bytes: i64) -> bool {
    let gang = shapes.setting.gang;
    match shapes.get(defs[access].operands[1]) {
        Some(Shape::Offsets(offsets)) => {
            let reach = 4 * record_bytes * i64::from(gang.width);
            offsets.lanes.iter().any(|lane| (lane - offsets.lanes[0]).abs() >= reach)
        }
        Some(&Shape::Vector { guess, .. }) => guess.is_none_or(|step| step != 0 && step != record_bytes),
        None => false,
    }
}

pub fn separate_fields(Function { defs, body }: &mut Function, width: u32) {
    let mut shapes = None;
    let mut layouts = FxHashMap::default();
    for (root, accesses) in direct_accesses(&body.body, defs) {
        let Root::Local { bytes } = defs[root] else { continue };
        let size = defs.accessed_type(accesses[0]).bytes();
        let is_field = |&access: &Value| {
            let constant = i64::from(defs[access].op.access().expect("an access").constant);
            defs.accessed_type(access).bytes() == size && constant % size == 0 && constant.unsigned_abs() < 1 << 24
        };
        let zeros = accesses.iter().map(|&access| known_zeros(defs, defs[access].operands[1])).min().unwrap_or(0);
        let fields = 1 << zeros.saturating_sub(size.ilog2()).min(30);
        if !(2..=MOST_FIELDS).contains(&fields) || !accesses.iter().all(is_field) {
            continue;
        }
        // A scattered record takes one access for each lane, where its fields would take one each. With two, that
        // loses little.
        let shapes = shapes.get_or_insert_with(|| Shapes::analyse(defs, body, Setting::usual(width)));
        let scattered = accesses.iter().filter(|&&access| is_scattered(defs, shapes, access, i64::from(fields) * size));
        if fields == 2 || scattered.count() * SCATTER_COST < accesses.len() {
            let column_bytes =
                (bytes.div_ceil(u64::from(fields) * size as u64) * size as u64).next_multiple_of(LINE_BYTES);
            defs[root] = Root::Local { bytes: column_bytes * u64::from(fields) };
            let columns =
                Columns { field_bytes: size as i32, fields: fields as i32, column_bytes: column_bytes as i32 };
            layouts.extend(accesses.into_iter().map(|access| (access, columns)));
        }
    }
    body.body.walk_mut(&mut |region| {
        for statement in std::mem::take(&mut region.statements) {
            if let Statement::Do(value) = statement
                && let Some(&Columns { field_bytes, fields, column_bytes }) = layouts.get(&value)
            {
                let (offset, shift) = (defs[value].operands[1], fields.ilog2().into());
                defs[value].operands[1] =
                    defs.push_with_constant(&mut region.statements, IntOp::ScaleDown, offset, shift);
                let constant = &mut defs[value].op.access_mut().expect("an access").constant;
                let element = *constant / field_bytes;
                *constant = element.div_euclid(fields) * field_bytes + element.rem_euclid(fields) * column_bytes;
            }
            region.statements.push(statement);
        }
    });
}
