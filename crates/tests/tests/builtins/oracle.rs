//! Reference values from MPFR, to twice the precision of a double.

use std::ffi::{CString, c_int, c_long, c_void};
use std::mem::{MaybeUninit, transmute_copy};

const PRECISION: c_long = 128;
const TO_NEAREST: c_int = 0;

/// An `mpfr_t`.
type Number = *mut [u64; 4];

/// What a function takes after its first real argument.
#[derive(Clone, Copy, PartialEq)]
pub enum Second {
    Nothing,
    Real,
    Integer,
}

/// `high + low`, where `high` is the nearest double.
#[derive(Clone, Copy, Debug)]
pub struct Exact {
    pub high: f64,
    pub low: f64,
}

/// # Safety
/// `F` must be the type of `mpfr_{name}`.
unsafe fn function<F>(name: &str) -> F {
    // SAFETY: the names are C strings, and the caller knows the type.
    unsafe {
        let library = libc::dlopen(c"libmpfr.so.6".as_ptr(), libc::RTLD_NOW);
        assert!(!library.is_null(), "MPFR is not installed");
        let address: *mut c_void = libc::dlsym(library, CString::new(format!("mpfr_{name}")).unwrap().as_ptr());
        assert!(!address.is_null(), "MPFR has no {name}; version 4.2 does");
        transmute_copy(&address)
    }
}

/// The values of `mpfr_{name}` at each pair of arguments.
pub fn evaluate(name: &str, second: Second, arguments: &[[f64; 2]]) -> Vec<Exact> {
    let mut storage = [MaybeUninit::<[u64; 4]>::uninit(); 3];
    let numbers @ [result, x, y] = storage.each_mut().map(MaybeUninit::as_mut_ptr);
    // SAFETY: these are the types in mpfr.h, and each number is initialised before use.
    unsafe {
        let set: extern "C" fn(Number, f64, c_int) = function("set_d");
        let get: extern "C" fn(Number, c_int) -> f64 = function("get_d");
        let subtract: extern "C" fn(Number, Number, f64, c_int) = function("sub_d");
        let unary: extern "C" fn(Number, Number, c_int) = function(name);
        let binary: extern "C" fn(Number, Number, Number, c_int) = function(name);
        let with_integer: extern "C" fn(Number, Number, c_long, c_int) = function(name);
        numbers.into_iter().for_each(|number| function::<extern "C" fn(Number, c_long)>("init2")(number, PRECISION));
        let value = |&[a, b]: &[f64; 2]| {
            set(x, a, TO_NEAREST);
            set(y, b, TO_NEAREST);
            match second {
                Second::Nothing => unary(result, x, TO_NEAREST),
                Second::Real => binary(result, x, y, TO_NEAREST),
                Second::Integer => with_integer(result, x, b as c_long, TO_NEAREST),
            }
            let high = get(result, TO_NEAREST);
            subtract(result, result, high, TO_NEAREST);
            Exact { high, low: get(result, TO_NEAREST) }
        };
        let values = arguments.iter().map(value).collect();
        numbers.into_iter().for_each(|number| function::<extern "C" fn(Number)>("clear")(number));
        values
    }
}
