//! Makes up a kernel. Each kernel uses a random few of the features, so that each pass sometimes gets the simple code
//! that it fires on (Groce et al., "Swarm Testing", ISSTA 2012).

mod expression;
mod index;
mod statement;

use crate::arithmetic::{convert, from_real};
use crate::ast::{Array, Class, Expr, INT, Kernel, Kind, LONG, Op, Range, Space, Stmt, Type, UINT, ULONG, Variable};
use fastrand::Rng;
use statement::Place;

const MAX_ITEMS: usize = 1500;

struct Features {
    groups: bool,
    barriers: bool,
    collectives: bool,
    divergence: bool,
    loops: bool,
    jumps: bool,
    atomics: bool,
    odd_indices: bool,
    odd_operations: bool,
}

/// How an array is meant to be used.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Input,
    /// Each work-item has `slots` elements, laid out in a way that `layout` chooses. In local memory all may be read.
    Owned {
        slots: i64,
        layout: u8,
    },
    Counters {
        operation: &'static str,
        bins: i64,
    },
}

/// A variable that may be read.
#[derive(Clone, Copy)]
struct Known {
    number: usize,
    /// The same across a group.
    uniform: bool,
    /// A small integer that statements do not assign, such as a size or a loop's counter.
    small: bool,
}

struct Generator {
    random: Rng,
    features: Features,
    kernel: Kernel,
    types: Vec<Type>,
    index_type: Type,
    roles: Vec<Role>,
    known: Vec<Known>,
    /// The work-item's coordinates from zero, and the range's sizes.
    coordinates: Vec<Expr>,
    sizes: Vec<Expr>,
    next_id: usize,
}

pub fn kernel(seed: u64) -> Kernel {
    let mut random = Rng::with_seed(seed);
    let mut percent = |share| random.u32(..100) < share;
    let groups = percent(55);
    let features = Features {
        groups,
        barriers: groups && percent(75),
        collectives: groups && percent(15),
        divergence: percent(70),
        loops: percent(75),
        jumps: percent(45),
        atomics: percent(25),
        odd_indices: percent(55),
        odd_operations: percent(50),
    };
    let range = range(&mut random, groups);
    let mut generator = Generator {
        features,
        kernel: Kernel { range, variables: Vec::new(), arrays: Vec::new(), body: Vec::new() },
        types: (0..random.usize(1..4)).map(|_| data_type(&mut random)).collect(),
        index_type: [INT, INT, INT, UINT, UINT, ULONG, LONG][random.usize(..7)],
        random,
        roles: Vec::new(),
        known: Vec::new(),
        coordinates: Vec::new(),
        sizes: Vec::new(),
        next_id: 0,
    };
    let mut body = generator.geometry();
    body.extend(generator.declare_data());
    let size = generator.pick(&[1, 2, 3, 4, 6, 9]);
    body.extend(generator.statements(size, Place::TOP));
    body.extend(generator.results());
    Kernel { body, ..generator.kernel }
}

fn data_type(random: &mut Rng) -> Type {
    let class = [Class::Signed, Class::Unsigned, Class::Real][random.usize(..3)];
    let bits = [32, 32, 32, 64, 16, 8][random.usize(..if class == Class::Real { 4 } else { 6 })];
    Type { class, bits, lanes: if random.u8(..4) == 0 { [2, 3, 4, 4, 8][random.usize(..5)] } else { 1 } }
}

fn range(random: &mut Rng, groups: bool) -> Range {
    let dimensions = [1, 1, 1, 2, 2, 3][random.usize(..6)];
    let (ragged, shifted) = (random.u8(..4) == 0, random.u8(..5) == 0);
    let local_given = groups || random.bool();
    loop {
        let mut range = Range { dimensions, global: [1; 3], offset: [0; 3], local: [1; 3], local_given };
        for d in 0..dimensions {
            let sizes: &[usize] = if d == 0 {
                &[1, 2, 3, 4, 7, 8, 16, 16, 24, 32, 33, 64, 64, 100, 128, 255, 256]
            } else {
                &[1, 2, 3, 4, 5, 8, 16]
            };
            range.local[d] = sizes[random.usize(..sizes.len())];
            let count = random.usize(1..if d == 0 { 4 + 150 / range.local[d] } else { 2 + 8 / range.local[d] });
            range.global[d] =
                range.local[d] * count + if ragged || !local_given { random.usize(..range.local[d]) } else { 0 };
            range.offset[d] = if shifted { [0, 1, 5, 64, (1 << 31) - 9, (1 << 32) - 9][random.usize(..6)] } else { 0 };
        }
        if range.global.iter().product::<usize>() <= MAX_ITEMS {
            return range;
        }
    }
}

impl Generator {
    fn percent(&mut self, share: u32) -> bool {
        self.random.u32(..100) < share
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    fn data_type(&mut self) -> Type {
        self.types[self.random.usize(..self.types.len())]
    }

    fn stmt(&mut self, kind: Kind, args: impl Into<Vec<Expr>>, bodies: impl Into<Vec<Vec<Stmt>>>) -> Stmt {
        self.next_id += 1;
        Stmt { id: self.next_id, kind, args: args.into(), bodies: bodies.into() }
    }

    fn variable(&mut self, ty: Type, argument: Option<u64>, uniform: bool, small: bool) -> usize {
        let number = self.kernel.variables.len();
        self.kernel.variables.push(Variable { ty, argument });
        self.known.push(Known { number, uniform, small });
        number
    }

    fn read(&self, variable: usize) -> Expr {
        Expr::new(self.kernel.variables[variable].ty, Op::Variable(variable), [])
    }

    fn small_argument(&mut self, value: usize) -> Expr {
        let ty = if self.percent(70) { self.index_type } else { self.pick(&[INT, UINT]) };
        let variable = self.variable(ty, Some(value as u64), true, true);
        self.read(variable)
    }

    fn query(&self, name: &'static str, dimension: usize) -> Expr {
        Expr::new(self.index_type, Op::Query(name, dimension), [])
    }

    fn array(&mut self, space: Space, element: Type, role: Role) -> usize {
        let storage = self.kernel.arrays.len();
        // Three-lane elements have padding that a store may change, so they are kept as scalars.
        let element = if element.lanes == 3 || self.percent(15) { element.with_lanes(1) } else { element };
        self.kernel.arrays.push(Array { space, element, storage });
        self.roles.push(role);
        storage
    }

    fn geometry(&mut self) -> Vec<Stmt> {
        let range = self.kernel.range;
        let mut body = Vec::new();
        for d in 0..range.dimensions {
            let coordinate = if self.features.groups && self.percent(25) {
                self.query("group_id", d)
                    .apply("*", self.query("enqueued_local_size", d))
                    .apply("+", self.query("local_id", d))
            } else if range.offset[d] > 0 {
                self.query("global_id", d).apply("-", self.query("global_offset", d))
            } else {
                self.query("global_id", d)
            };
            let variable = self.variable(self.index_type, None, false, true);
            body.push(self.stmt(Kind::Assign(variable, None), [coordinate], []));
            self.coordinates.push(self.read(variable));
            let size = match self.random.u8(..4) {
                0 => self.query("global_size", d),
                1 => Expr::number(self.index_type, range.global[d] as i64),
                _ => self.small_argument(range.global[d]).to(self.index_type),
            };
            self.sizes.push(size);
        }
        for _ in 0..2 {
            let value = self.pick(&[1, 2, 3, 4, 5, 7, 8, 12, 16, 17, 32]);
            self.small_argument(value);
        }
        body
    }

    fn owned(&mut self) -> Role {
        Role::Owned {
            slots: self.pick(&[1, 1, 1, 2, 3, 4, 7]),
            layout: self.random.u8(..if self.features.odd_indices { 7 } else { 2 }),
        }
    }

    fn declare_data(&mut self) -> Vec<Stmt> {
        let mut body = Vec::new();
        for ty in self.types.clone() {
            self.array(Space::Global, ty, Role::Input);
            let role = self.owned();
            let written = self.array(Space::Global, ty, role);
            if self.percent(20) {
                self.kernel.arrays.push(self.kernel.arrays[written]);
                self.roles.push(role);
            }
            let scalar = ty.with_lanes(1);
            let value = if ty.is_real() {
                from_real(ty, self.random.f64() * 3.0)
            } else {
                convert(LONG, ty, self.random.u64(..))
            };
            self.variable(scalar, Some(value), true, false);
        }
        if self.features.atomics {
            let (ty, role) = self.counters();
            self.array(Space::Global, ty, role);
        }
        for _ in 0..self.random.usize(2..6) {
            let (ty, uniform) = (self.data_type(), self.percent(20));
            let value = self.expression(ty, 1, uniform);
            let variable = self.variable(ty, None, uniform, false);
            body.push(self.stmt(Kind::Assign(variable, None), [value], []));
        }
        if self.percent(30) {
            body.push(self.filled_array(Space::Private));
        }
        for _ in 0..if self.features.barriers { self.random.usize(1..3) } else { 0 } {
            let space = self.pick(&[Space::Local, Space::Local, Space::LocalArgument]);
            body.push(self.filled_array(space));
            body.push(self.stmt(Kind::Barrier, [], []));
        }
        body
    }

    fn counters(&mut self) -> (Type, Role) {
        let operation = self.pick(&["add", "add", "add", "sub", "min", "max", "and", "or", "xor"]);
        (
            self.pick(&[INT, INT, UINT, UINT, LONG, ULONG]),
            Role::Counters { operation, bins: self.pick(&[1, 1, 4, 13, 64]) },
        )
    }

    /// Stores each variable, so that everything computed is seen.
    fn results(&mut self) -> Vec<Stmt> {
        let computed = |known: &&Known| !known.small && self.kernel.variables[known.number].argument.is_none();
        let values: Vec<_> = self.known.iter().filter(computed).map(|known| self.read(known.number)).collect();
        let store = |value: Expr| {
            let array = self.array(Space::Global, value.ty, Role::Owned { slots: 1, layout: 0 });
            let index = self.linear_id();
            self.stmt(Kind::Store(array), [index, value], [])
        };
        values.into_iter().map(store).collect()
    }
}
