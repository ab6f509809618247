//! The parts of the resumable form: loops and barriers that park, and the loop that runs the kernel again.

use super::storage::{Place, for_each_item};
use super::{Splitter, Statements};
use crate::ir::*;

/// What a work-item waits for once it has returned. One at a barrier waits for a negative number.
pub const FINISHED: i64 = i32::MAX as i64;

impl Splitter<'_> {
    pub fn resumable_barrier(&mut self, out: &mut Statements) {
        self.numbered += 1;
        self.waiting.set(self.defs, &mut self.stretch.statements, -self.numbered);
        self.close(out);
        let released = self.defs.constant(Type::I32, self.numbered);
        self.wake(released, false);
    }

    /// Runs one trip. The work-items that go round stay parked at the label until the kernel runs again.
    pub fn resumable_loop(&mut self, Block { label, params, body }: Block, out: &mut Statements) -> Exit {
        self.waiting.store(self.defs, &mut self.stretch.statements, self.targets[&label].number);
        self.close(out);
        self.resume(label, out);
        self.arrive(label, &params, out);
        let trip = self.region(body, std::mem::take(out));
        *out = trip.statements;
        trip.exit
    }

    pub fn run_until_finished(&mut self, kernel: &mut Block) {
        let (defs, waiting) = (&mut *self.defs, self.waiting);
        let (again, done) = (defs.label(), defs.label());
        let round = std::mem::replace(kernel, Block { label: done, params: Vec::new(), body: Region::jump(done) });
        let mut statements = vec![Statement::Block(round)];

        let [running, at_barrier] = [(); 2].map(|()| Place::cell(defs, Type::I1));
        let mut census = Vec::new();
        let state = waiting.load(defs, &mut census);
        for (flag, predicate, bound) in [(running, Predicate::Ult, FINISHED), (at_barrier, Predicate::Slt, 0)] {
            flag.set(defs, &mut statements, 0);
            let bound = defs.constant(Type::I32, bound);
            let (found, mut raise) =
                (defs.push(&mut census, Op::Compare(predicate), Type::I1, &[state, bound]), vec![]);
            flag.set(defs, &mut raise, 1);
            census.push(defs.only_if(found, raise));
        }
        statements.push(for_each_item(defs, census));

        let mut release = Vec::new();
        let state = waiting.load(defs, &mut release);
        let negated = defs.push_with_constant(&mut release, IntOp::Mul, state, -1);
        let released = defs.push(&mut release, Op::Int(IntOp::SMax), Type::I32, &[state, negated]);
        waiting.store(defs, &mut release, released);

        let (running, at_barrier) = (running.load(defs, &mut statements), at_barrier.load(defs, &mut statements));
        let next = defs.label();
        let releasing = Region::ending(vec![for_each_item(defs, release)], next);
        let settled = Region { statements: Vec::new(), exit: Exit::choose(at_barrier, releasing, Region::jump(done)) };
        let decision = Region { statements: Vec::new(), exit: Exit::choose(running, Region::jump(next), settled) };
        statements.push(Statement::Block(Block { label: next, params: Vec::new(), body: decision }));
        let looping = Block { label: again, params: Vec::new(), body: Region::ending(statements, again) };
        kernel.body.exit = Exit::Loop(Box::new(looping), Vec::new());
    }
}
