//! Seeded random sequences of commands, on queues of every kind, against a model that runs them in order.
//!
//! Each command waits for the latest event on each buffer that it touches, so only one result is right.
//! `WEFT_TEST_SEEDS` sets how many sequences run.

use fastrand::Rng;
use weft_tests::sys::*;
use weft_tests::*;

use crate::support::out_of_order;

const MIX: &str = "kernel void k(global uint *target, global const uint *source, uint salt) {
    size_t i = get_global_id(0);
    target[i] = target[i] * 31 + (source[i] ^ salt);
}";
/// Sub-buffers start at multiples of this many words.
const ALIGNMENT: usize = 32;

struct Tracked {
    buffer: Buffer<u32>,
    model: Vec<u32>,
    latest: Option<Event>,
}

/// A read that has been enqueued, and what it must deliver.
struct Reading {
    event: Event,
    arrived: Vec<u32>,
    expected: Vec<u32>,
}

struct World<'a> {
    random: Rng,
    context: &'a Context,
    kernel: Kernel,
    queues: Vec<Queue>,
    buffers: Vec<Tracked>,
    closed_gates: Vec<Event>,
    readings: Vec<Reading>,
    /// The sources of writes that may not have run yet.
    written: Vec<Vec<u32>>,
}

impl World<'_> {
    fn new_queue(&mut self) -> Queue {
        match self.random.u8(..4) {
            0 => out_of_order(self.context),
            1 => self.context.queue_on(&Device::root().units()[self.random.usize(..2)], self.random.u64(..4)),
            _ => self.context.queue(),
        }
    }

    /// Sizes fall on both sides of every threshold of the scheduler and the allocator.
    fn new_buffer(&mut self) -> Tracked {
        let most = 1 << [6, 6, 12, 12, 12, 19][self.random.usize(..6)];
        let (first, words) = (self.random.u32(..), self.random.usize(most / 2..most));
        let model: Vec<_> = (0..words as u32).map(|index| index.wrapping_mul(first)).collect();
        Tracked { buffer: self.context.buffer(&model), model, latest: None }
    }

    fn step(&mut self) {
        let (queue, buffer) = (self.random.usize(..self.queues.len()), self.random.usize(..self.buffers.len()));
        match self.random.u8(..32) {
            0 => self.queues[queue] = self.new_queue(),
            1 => self.buffers[buffer] = self.new_buffer(),
            2 => self.closed_gates.push(self.context.user_event()),
            3 => self.open_gates(),
            4 | 5 => self.queues[queue].flush(),
            6 => drop(self.queues[queue].barrier(&[])),
            7 => {
                self.open_gates();
                self.queues[queue].finish();
            }
            8 => self.check_readings(),
            _ => self.command(queue, buffer),
        }
    }

    fn command(&mut self, queue: usize, target: usize) {
        let (random, queue) = (&mut self.random, &self.queues[queue]);
        let source = (target + random.usize(1..self.buffers.len())) % self.buffers.len();
        let [target, source] = self.buffers.get_disjoint_mut([target, source]).unwrap();
        let words = target.model.len().min(source.model.len());
        let start = random.usize(..words) / ALIGNMENT * ALIGNMENT;
        let range = start..random.usize(start + 1..=words);
        let (offset, size, salt) = (4 * start, 4 * range.len(), random.u32(..));
        let waits: Vec<_> =
            [&target.latest, &source.latest].into_iter().flatten().chain(self.closed_gates.last()).collect();
        let (to, from, model) = (target.buffer.raw(), source.buffer.raw(), &mut target.model[range.clone()]);
        // SAFETY: the range lies in both buffers, and host memory is kept until its command has ended.
        let event = unsafe {
            match random.u8(..6) {
                0 => {
                    model.fill(salt);
                    let pattern = (&raw const salt).cast();
                    queue.try_enqueue(&waits, |a, b, c, d| {
                        cl!(clEnqueueFillBuffer(a, to, pattern, 4, offset, size, b, c, d))
                    })
                }
                1 => {
                    model.copy_from_slice(&source.model[range]);
                    queue.try_enqueue(&waits, |a, b, c, d| {
                        cl!(clEnqueueCopyBuffer(a, from, to, offset, offset, size, b, c, d))
                    })
                }
                2 => {
                    model.iter_mut().for_each(|word| *word = word.rotate_left(5) ^ salt);
                    let host = self.written.push_mut(model.to_vec()).as_ptr().cast();
                    queue.try_enqueue(&waits, |a, b, c, d| {
                        cl!(clEnqueueWriteBuffer(a, to, 0, offset, size, host, b, c, d))
                    })
                }
                3 => {
                    let (mut arrived, expected) = (vec![0; model.len()], model.to_vec());
                    let host = arrived.as_mut_ptr().cast();
                    let read = |a, b, c, d| cl!(clEnqueueReadBuffer(a, to, 0, offset, size, host, b, c, d));
                    let event = queue.try_enqueue(&waits, read).unwrap();
                    Ok(retained(&self.readings.push_mut(Reading { event, arrived, expected }).event))
                }
                way => {
                    let mix =
                        |(word, other): (&mut u32, &u32)| *word = word.wrapping_mul(31).wrapping_add(other ^ salt);
                    model.iter_mut().zip(&source.model[range.clone()]).for_each(mix);
                    if way == 4 {
                        self.kernel.set_args(&[&target.buffer, &source.buffer, &salt]);
                        queue.try_launch(&self.kernel, Range { offset: vec![start], ..range.len().into() }, &waits)
                    } else {
                        let [to, from] = [to, from].map(|parent| sub_buffer(parent, offset, size));
                        queue.try_launch(self.kernel.set_args(&[&to, &from, &salt]), range.len(), &waits)
                    }
                }
            }
        };
        let event = event.unwrap();
        if random.u8(..8) == 0 {
            event.on_complete(|status| assert_eq!(status, CL_COMPLETE));
        }
        (source.latest, target.latest) = (Some(retained(&event)), Some(event));
    }

    fn open_gates(&mut self) {
        self.random.shuffle(&mut self.closed_gates);
        self.closed_gates.drain(..).for_each(|gate| gate.set_status(CL_COMPLETE));
    }

    fn check_readings(&mut self) {
        self.open_gates();
        self.random.shuffle(&mut self.readings);
        for Reading { event, arrived, expected } in self.readings.drain(..) {
            event.wait();
            assert!(arrived == expected, "a read delivered other words than the model has");
        }
    }
}

fn retained(event: &Event) -> Event {
    // SAFETY: the event is live, and the new owner gets a reference of its own.
    unsafe {
        check(cl!(clRetainEvent(event.raw())));
        Event::from_raw(event.raw())
    }
}

/// # Safety
/// `parent` must be a live buffer.
unsafe fn sub_buffer(parent: cl_mem, origin: usize, size: usize) -> Memory {
    let region = cl_buffer_region { origin, size };
    // SAFETY: the caller's promise.
    unsafe {
        Memory::from_raw(
            create!(clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, (&raw const region).cast())).unwrap(),
        )
    }
}

fn play(context: &Context, program: &Program, seed: u64) {
    let (random, kernel) = (Rng::with_seed(seed), program.kernel("k"));
    let (queues, buffers, closed_gates, readings, written) = Default::default();
    let mut world = World { random, context, kernel, queues, buffers, closed_gates, readings, written };
    world.queues = (0..4).map(|_| world.new_queue()).collect();
    world.buffers = (0..5).map(|_| world.new_buffer()).collect();
    // A write to a buffer that has been replaced must end too before its source goes.
    let mut ends = Vec::new();
    for _ in 0..400 {
        world.step();
        ends.extend(world.buffers.iter().filter_map(|tracked| tracked.latest.as_ref()).map(retained));
    }
    world.check_readings();
    ends.iter().for_each(Event::wait);
    for Tracked { buffer, model, .. } in &world.buffers {
        assert!(world.queues[0].read(buffer) == *model, "seed {seed}: a buffer differs from the model");
    }
}

#[test]
fn random_command_sequences_on_three_threads_match_the_model() {
    let seeds = std::env::var("WEFT_TEST_SEEDS").map_or(60, |count| count.parse().unwrap());
    let context = &Context::root();
    let program = &context.build(MIX, "");
    std::thread::scope(|scope| {
        for first in 0..3 {
            scope.spawn(move || (first..seeds).step_by(3).for_each(|seed| play(context, program, seed)));
        }
    });
}
