//! The floating-point formats, and arguments that probe them.

use fastrand::Rng;

#[derive(Clone, Copy, PartialEq)]
pub struct Format {
    pub name: &'static str,
    digits: i32,
    max_exponent: i32,
}

pub const HALF: Format = Format { name: "half", digits: 11, max_exponent: 15 };
pub const FLOAT: Format = Format { name: "float", digits: 24, max_exponent: 127 };
pub const DOUBLE: Format = Format { name: "double", digits: 53, max_exponent: 1023 };

/// `powi` underflows on the way to a denormal.
fn power_of_two(n: i32) -> f64 {
    2f64.powi(n / 2) * 2f64.powi(n - n / 2)
}

impl Format {
    /// The gap between the numbers just beyond `x`.
    pub fn ulp(self, x: f64) -> f64 {
        let exponent = (x.abs().to_bits() >> 52) as i32 - 1023;
        power_of_two(exponent.clamp(1 - self.max_exponent, self.max_exponent) + 1 - self.digits)
    }

    pub fn largest(self) -> f64 {
        (2.0 - self.ulp(1.0)) * power_of_two(self.max_exponent)
    }

    /// Rounds as `to_integer` does, but to this format's digits. The result may be beyond its range.
    pub fn round_by(self, x: f64, to_integer: fn(f64) -> f64) -> f64 {
        if self == DOUBLE { x } else { to_integer(x / self.ulp(x)) * self.ulp(x) }
    }

    pub fn round(self, x: f64) -> f64 {
        let rounded = self.round_by(x, f64::round_ties_even);
        if rounded.abs() > self.largest() { x * f64::INFINITY } else { rounded }
    }

    pub fn special_values(self) -> Vec<f64> {
        let (tiny, normal) = (self.ulp(0.0), power_of_two(1 - self.max_exponent));
        let near_one = [1.0 - self.ulp(0.5), 1.0, 1.0 + self.ulp(1.0)];
        let others = [0.0, tiny, normal, 0.5, 1.5, 2.0, 3.0, 1.0 / self.ulp(1.0), self.largest(), f64::INFINITY];
        near_one.into_iter().chain(others).flat_map(|x| [x, -x]).chain([f64::NAN]).collect()
    }

    /// Any magnitude, or one of those where reductions and polynomials change over.
    pub fn random(self, rng: &mut Rng) -> f64 {
        let scaled = |rng: &mut Rng, low, high| (1.0 + rng.f64()) * power_of_two(rng.i32(low..high));
        let magnitude = match rng.u8(..8) {
            0 => scaled(rng, 2 - self.max_exponent - self.digits, self.max_exponent + 1),
            1 => scaled(rng, 0, self.digits),
            2 => 1.0 + scaled(rng, -self.digits, -1) * if rng.bool() { 1.0 } else { -1.0 },
            3 => f64::from(rng.u16(..) >> rng.u8(..16)) * std::f64::consts::FRAC_PI_4,
            4 => rng.f64() * f64::from(self.max_exponent + self.digits),
            5 => rng.f64(),
            _ => scaled(rng, -4, 4),
        };
        self.round(if rng.bool() { magnitude } else { -magnitude })
    }
}
