//! Moves lanes between vectors.

use super::writer::{Reg, Writer};
use crate::Target;

/// A source vector and a lane in it.
pub type Pick = Option<(usize, usize)>;

impl Writer {
    /// A vector of `picks` from `sources`, which have one type.
    pub fn permute(&mut self, sources: &[Reg], picks: &[Pick]) -> Reg {
        let mut used: Vec<usize> = picks.iter().flatten().map(|&(source, _)| source).collect();
        used.sort_unstable();
        used.dedup();
        let length = sources[0].ty.lanes as usize;
        match used[..] {
            [] => sources[0].ty.with_lanes(picks.len() as u32).undefined(),
            [first] | [first, _] => {
                let second =
                    used.get(1).map_or_else(|| sources[0].ty.named("poison"), |&second| sources[second].clone());
                let lanes =
                    picks.iter().map(|pick| pick.map(|(source, lane)| lane + length * usize::from(source != first)));
                self.shuffle(&sources[first], &second, &lanes.collect::<Vec<_>>())
            }
            _ => {
                let middle = used[used.len().div_ceil(4) * 2];
                let halves = [false, true].map(|upper| {
                    let half = picks.iter().map(|pick| pick.filter(|&(source, _)| (source >= middle) == upper));
                    self.permute(sources, &half.collect::<Vec<_>>())
                });
                let blend = picks
                    .iter()
                    .enumerate()
                    .map(|(lane, pick)| pick.map(|(source, _)| (usize::from(source >= middle), lane)));
                self.permute(&halves, &blend.collect::<Vec<_>>())
            }
        }
    }

    /// The lanes of `vector` that `picks` number, where [`Target::permutes`].
    pub fn permute_by(&mut self, vector: &Reg, picks: &Reg) -> Reg {
        let element = vector.ty.element();
        let name = Target::permute_intrinsic(element.bytes(), vector.ty.lanes).expect("the target permutes");
        let ty = vector.ty.with(element.as_integer());
        let operands = [
            self.cast("bitcast", vector, ty),
            self.cast(if element.bits() < 32 { "trunc" } else { "zext" }, picks, ty),
        ];
        let permuted = self.intrinsic(ty, name, &operands);
        self.cast("bitcast", &permuted, vector.ty)
    }

    /// The elements of whole integer registers that `picks` number, where [`Target::looks_up`].
    pub fn permute_among(&mut self, rows: &[Reg], picks: &Reg) -> Reg {
        if let [low, high] = rows {
            let name = Target::pair_permute_intrinsic(picks.ty.element().bytes());
            return self.intrinsic(picks.ty, &name, &[low.clone(), picks.clone(), high.clone()]);
        }
        let (low, high) = rows.split_at(rows.len() / 2);
        let bit = self.with_constant("and", picks, low.len() as i64 * i64::from(picks.ty.lanes));
        let is_low = self.compare("eq", &bit, &bit.ty.constant(0));
        let (low, high) = (self.permute_among(low, picks), self.permute_among(high, picks));
        self.select(&is_low, &low, &high)
    }

    /// Joins vectors end to end. Their number is a power of two.
    pub fn concatenate(&mut self, pieces: &[Reg]) -> Reg {
        if let [only] = pieces {
            return only.clone();
        }
        let (low, high) = pieces.split_at(pieces.len() / 2);
        let (low, high) = (self.concatenate(low), self.concatenate(high));
        self.shuffle(&low, &high, &(0..2 * low.ty.lanes as usize).map(Some).collect::<Vec<_>>())
    }

    /// From one record for each lane, to one vector for each field. Both counts are powers of two.
    pub fn transpose_records(&mut self, records: &[Reg]) -> Vec<Reg> {
        let fields = records[0].ty.lanes as usize;
        // Vector `i` holds records `i`, `i + fields` and so on, so that each square is transposed where it lies.
        let spread = |this: &mut Self, first: usize| {
            this.concatenate(&records.iter().skip(first).step_by(fields).cloned().collect::<Vec<_>>())
        };
        let vectors = (0..fields).map(|first| spread(self, first)).collect();
        self.transpose_squares(vectors)
    }

    /// The reverse of [`Self::transpose_records`].
    pub fn transpose_fields(&mut self, fields: Vec<Reg>) -> Vec<Reg> {
        let (count, width) = (fields.len(), fields[0].ty.lanes as usize);
        let vectors = self.transpose_squares(fields);
        let record = |lane: usize| {
            self.rearrange(&vectors[lane % count], count as u32, |field| Some(lane / count * count + field))
        };
        (0..width).map(record).collect()
    }

    /// Transposes each square of `vectors.len()` lanes, by interleaving halves.
    fn transpose_squares(&mut self, mut vectors: Vec<Reg>) -> Vec<Reg> {
        let (side, width) = (vectors.len(), vectors[0].ty.lanes as usize);
        for _ in 0..side.ilog2() {
            let interleave = |index: usize| {
                let pick = |lane: usize| lane / side * side + index % 2 * side / 2 + lane % side / 2 + lane % 2 * width;
                let picks: Vec<_> = (0..width).map(|lane| Some(pick(lane))).collect();
                self.shuffle(&vectors[index / 2], &vectors[index / 2 + side / 2], &picks)
            };
            vectors = (0..side).map(interleave).collect();
        }
        vectors
    }
}
