//! Pipes: every packet arrives once, reservations are contiguous, and a full or empty pipe refuses.

use weft_tests::{Context, Device, Memory, Program};

const SOURCE: &str = "
    #define ID ((int)get_global_id(0))
    kernel void put(write_only pipe int p, global int *out) {
        int packet = ID;
        out[ID] = write_pipe(p, &packet) == 0 ? packet : -1;
    }
    kernel void take(read_only pipe int p, global int *out) {
        int packet;
        out[ID] = read_pipe(p, &packet) == 0 ? packet : -1;
    }
    kernel void count(read_only pipe int p, global int *out) { out[ID] = get_pipe_num_packets(p); }

    // Work-item n writes n % 5 copies of n.
    kernel void put_runs(write_only pipe int p, global int *out) {
        int packet = ID;
        reserve_id_t run = reserve_write_pipe(p, packet % 5);
        out[ID] = is_valid_reserve_id(run);
        if (!is_valid_reserve_id(run)) return;
        for (int i = 0; i < packet % 5; i++) write_pipe(p, run, i, &packet);
        commit_write_pipe(p, run);
    }
    kernel void take_in_order(read_only pipe int p, global int *out) {
        reserve_id_t all = work_group_reserve_read_pipe(p, get_local_size(0));
        read_pipe(p, all, get_local_id(0), &out[ID]);
        work_group_commit_read_pipe(p, all);
    }

    kernel void produce(write_only pipe int p) {
        for (int packet = ID; packet < STREAM; packet += get_global_size(0)) while (write_pipe(p, &packet)) {}
    }
    kernel void consume(read_only pipe int p, global int *out) {
        for (int i = ID; i < STREAM; i += get_global_size(0)) while (read_pipe(p, &out[i])) {}
    }";

const STREAM: usize = 4096;

struct Bench {
    context: Context,
    program: Program,
    pipe: Memory,
}

impl Bench {
    fn new(context: Context, capacity: u32) -> Self {
        let program = context.build(SOURCE, &format!("-cl-std=CL2.0 -DSTREAM={STREAM}"));
        Self { pipe: context.pipe(4, capacity), context, program }
    }

    fn run(&self, name: &str, items: usize, group: usize) -> Vec<i32> {
        let (queue, out) = (self.context.queue(), self.context.buffer(&vec![0; items]));
        queue.launch(self.program.kernel(name).set_args(&[&self.pipe, &out]), (items, group));
        queue.read(&out)
    }

    /// The packets that a plain kernel moved.
    fn moved(&self, name: &str, items: usize) -> Vec<i32> {
        let mut packets = self.run(name, items, 100);
        packets.retain(|&packet| packet >= 0);
        packets.sort_unstable();
        packets
    }
}

#[test]
fn a_pipe_takes_exactly_its_capacity_lap_after_lap() {
    let bench = Bench::new(Context::root(), 1001);
    for items in [300, 20_000, 1000, 5000] {
        let written = bench.moved("put", items);
        assert_eq!(written.len(), items.min(1001));
        assert_eq!(bench.run("count", 1, 1), [written.len() as i32]);
        assert_eq!(bench.moved("take", 3000), written);
        assert_eq!(bench.run("count", 1, 1), [0]);
    }
}

#[test]
fn reservations_are_contiguous_and_fail_only_without_room() {
    let bench = Bench::new(Context::root(), 1500);
    let granted = bench.run("put_runs", 1000, 50);
    let total = bench.run("count", 1, 1)[0] as usize;
    let packets = bench.run("take_in_order", total, total);
    let mut runs: Vec<_> = packets.chunk_by(i32::eq).map(|run| (run[0] as usize, run.len())).collect();
    runs.sort_unstable();
    assert_eq!(runs, (0..1000).filter(|&n| granted[n] == 1 && n % 5 != 0).map(|n| (n, n % 5)).collect::<Vec<_>>());
    assert!((0..1000).all(|n| granted[n] == 1 || total + n % 5 > 1500));
}

#[test]
fn two_sub_devices_stream_through_a_small_pipe() {
    let units = Device::root().units();
    let [first, second, ..] = &units[..] else { return };
    let Bench { context, program, pipe } = Bench::new(Context::of(&[first, second]), 200);
    let (queues, out) = ([first, second].map(|unit| context.queue_on(unit, 0)), context.buffer(&[-1; STREAM]));
    queues[0].launch(program.kernel("produce").set_args(&[&pipe]), (64, 32));
    queues[0].flush();
    queues[1].launch(program.kernel("consume").set_args(&[&pipe, &out]), (32, 32));
    let mut packets = queues[1].read(&out);
    packets.sort_unstable();
    assert_eq!(packets, (0..STREAM as i32).collect::<Vec<_>>());
}
