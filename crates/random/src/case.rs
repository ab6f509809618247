//! A valid kernel, with what to launch and what must come of it.

use crate::arithmetic::real;
use crate::ast::{Kernel, Space, Type, replace};
use crate::interpret::{self, Fault};
use crate::memory::Storage;
use crate::print::{self, Used};
use serde::{Deserialize, Serialize};
use std::fmt;

/// One launch of the kernel called `k`, with what must come of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Launch {
    pub source: String,
    pub global: Vec<usize>,
    pub offset: Vec<usize>,
    pub local: Option<Vec<usize>>,
    pub buffers: Vec<Vec<u8>>,
    pub arguments: Vec<Argument>,
    expected: Vec<Expected>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Argument {
    /// An index into the buffers. Several arguments may share one.
    Buffer(usize),
    Local {
        bytes: usize,
    },
    Value(Vec<u8>),
}

#[derive(Clone)]
pub struct Case {
    pub(crate) kernel: Kernel,
    pub launch: Launch,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Expected {
    array: usize,
    element: Type,
    first_position: i64,
    bytes: Vec<u8>,
}

impl Case {
    pub fn from_seed(seed: u64) -> Self {
        let mut kernel = crate::generate::kernel(seed);
        loop {
            match Self::check(&kernel) {
                Ok(case) => return case,
                Err(Fault(id)) => replace(&mut kernel.body, id, &|_| Vec::new()),
            }
        }
    }

    pub(crate) fn check(kernel: &Kernel) -> Result<Self, Fault> {
        let storages = interpret::run(kernel)?;
        let used = Used::by(kernel);
        let (mut buffers, mut expected, mut arguments) = (Vec::new(), Vec::<Expected>::new(), Vec::new());
        for array in used.arrays.iter().map(|&number| kernel.arrays[number]) {
            let (storage, element) = (&storages[array.storage], array.element);
            let (before, count) = storage.elements();
            let first_position = -((before * element.lanes) as i64);
            let contents = |value: fn(&Storage, i64) -> u64| -> Vec<u8> {
                let lanes = (first_position..).take(count * element.lanes).map(|position| value(storage, position));
                lanes.flat_map(|lane| lane.to_le_bytes().into_iter().take(element.bytes())).collect()
            };
            if array.space == Space::LocalArgument {
                arguments.push(Argument::Local { bytes: count * element.lanes * element.bytes() });
            } else if array.space == Space::Global {
                let shared = expected.iter().position(|buffer| buffer.array == array.storage);
                arguments.push(Argument::Buffer(shared.unwrap_or(buffers.len())));
                if shared.is_none() {
                    buffers.push(contents(Storage::initial));
                    expected.push(Expected {
                        array: array.storage,
                        element,
                        first_position,
                        bytes: contents(Storage::last),
                    });
                }
            }
        }
        arguments.extend(used.variables.iter().map(|&number| kernel.variables[number]).filter_map(|variable| {
            Some(Argument::Value(variable.argument?.to_le_bytes()[..variable.ty.bytes()].to_vec()))
        }));
        let range = kernel.range;
        let [global, offset, local] =
            [range.global, range.offset, range.local].map(|all| all[..range.dimensions].to_vec());
        let source = print::source(kernel, &used, &storages);
        let local = range.local_given.then_some(local);
        let launch = Launch { source, global, offset, local, buffers, arguments, expected };
        Ok(Self { kernel: kernel.clone(), launch })
    }
}

impl Launch {
    pub const OPTIONS: &str = "-cl-std=CL3.0 -cl-fp32-correctly-rounded-divide-sqrt -w";

    /// Describes the first wrong scalar in the buffers after the launch. Any NaN is as good as another.
    pub fn verify(&self, buffers: &[Vec<u8>]) -> Result<(), String> {
        assert!(buffers.iter().map(Vec::len).eq(self.expected.iter().map(|buffer| buffer.bytes.len())));
        for (actual, Expected { array, element, first_position, bytes }) in buffers.iter().zip(&self.expected) {
            let lane = |bytes: &[u8]| bytes.iter().rfold(0, |lane, &byte| lane << 8 | u64::from(byte));
            let is_nan = |lane| element.is_real() && real(*element, lane).is_nan();
            let pairs = actual.chunks(element.bytes()).map(lane).zip(bytes.chunks(element.bytes()).map(lane));
            let mut wrong = (*first_position..).zip(pairs).filter(|&(_, (a, b))| a != b && !(is_nan(a) && is_nan(b)));
            if let Some((position, (actual, right))) = wrong.next() {
                return Err(format!(
                    "scalar {position} of m{array} is {actual:#x}, not {right:#x} ({} more)",
                    wrong.count()
                ));
            }
        }
        Ok(())
    }
}

impl fmt::Display for Launch {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Launch { source, global, offset, local, buffers, arguments, .. } = self;
        let sizes: Vec<_> = buffers.iter().map(Vec::len).collect();
        let pointers: Vec<_> = arguments.iter().filter(|argument| !matches!(argument, Argument::Value(_))).collect();
        write!(
            out,
            "// global {global:?}, offset {offset:?}, local {local:?}; {pointers:?}; buffer bytes {sizes:?}\n{source}"
        )
    }
}
