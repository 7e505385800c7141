//! Exact Kubernetes quantities.

use std::{iter::Sum, ops, str::FromStr};

/// A quantity in thousandths, rounded up as the API server rounds resource lists.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Quantity(i128);

#[derive(Debug, thiserror::Error, PartialEq, Eq)]
#[error("{0:?} is not a quantity such as 500m, 2 or 1.5Gi")]
pub struct QuantityError(String);

const BINARY: [&str; 6] = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
const DECIMAL: [&str; 6] = ["k", "M", "G", "T", "P", "E"];
/// Kubernetes caps quantities at this many whole units.
const LARGEST: i128 = i64::MAX as i128 * 1000;

impl Quantity {
    pub const ZERO: Self = Self(0);

    pub const fn from_milli(milli: i64) -> Self {
        Self(milli as i128)
    }

    pub const fn from_units(units: i64) -> Self {
        Self(units as i128 * 1000)
    }

    pub fn milli(self) -> i64 {
        saturate(self.0)
    }

    /// Whole units, rounded away from zero.
    pub fn units(self) -> i64 {
        saturate((self.0 + 999 * self.0.signum()) / 1000)
    }

    pub fn is_whole(self) -> bool {
        self.0 % 1000 == 0
    }

    /// Exact, as a count is written: `2`, `1500m`, `250M`.
    pub fn plain(self) -> String {
        match self.0 {
            milli if milli % 1000 != 0 => format!("{milli}m"),
            milli if milli != 0 && milli % 1_000_000_000 == 0 => format!("{}M", milli / 1_000_000_000),
            milli => (milli / 1000).to_string(),
        }
    }

    /// Exact, with the binary or decimal suffix that leaves the smallest number: `20Gi`, `500M`.
    pub fn bytes(self) -> String {
        let with = |suffixes: [&'static str; 6], step: i128| {
            let scales = (1..).map(move |power| 1000 * step.pow(power));
            suffixes.into_iter().zip(scales).filter(|(_, scale)| self.0 != 0 && self.0 % scale == 0).last()
        };
        match with(DECIMAL, 1000).into_iter().chain(with(BINARY, 1024)).max_by_key(|(_, scale)| *scale) {
            Some((suffix, scale)) => format!("{}{suffix}", self.0 / scale),
            None => self.plain(),
        }
    }
}

fn saturate(value: i128) -> i64 {
    value.clamp(i64::MIN.into(), i64::MAX.into()) as i64
}

impl FromStr for Quantity {
    type Err = QuantityError;

    fn from_str(text: &str) -> Result<Self, QuantityError> {
        parse(text.trim()).ok_or_else(|| QuantityError(text.chars().take(40).collect()))
    }
}

fn parse(text: &str) -> Option<Quantity> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let number_end = unsigned.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(unsigned.len());
    let (number, suffix) = unsigned.split_at(number_end);
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    if fraction.contains('.') || whole.len() + fraction.len() == 0 {
        return None;
    }
    let (twos, tens) = scale_of(suffix)?;

    // Digits beyond those that fit can only round the result up.
    let (mut digits, mut tens, mut inexact) = (0_u128, tens + 3 - fraction.len() as i64, false);
    for digit in whole.bytes().chain(fraction.bytes()).map(|byte| byte - b'0') {
        if digits < (u128::MAX >> twos) / 11 {
            digits = digits * 10 + u128::from(digit);
        } else {
            tens += 1;
            inexact |= digit != 0;
        }
    }
    let scaled = (digits + u128::from(inexact)) << twos;
    let power = u32::try_from(tens.abs()).ok().and_then(|tens| 10_u128.checked_pow(tens)).unwrap_or(u128::MAX);
    let milli = if tens < 0 { scaled.div_ceil(power) } else { scaled.saturating_mul(power) };
    let milli = milli.min(LARGEST as u128) as i128;
    Some(Quantity(if text.starts_with('-') { -milli } else { milli }))
}

/// The powers of two and of ten that a suffix stands for.
fn scale_of(suffix: &str) -> Option<(u32, i64)> {
    let rank = |suffixes: [&str; 6]| (1..).zip(suffixes).find(|(_, known)| *known == suffix).map(|(rank, _)| rank);
    Some(match (suffix, rank(BINARY), rank(DECIMAL)) {
        ("", ..) => (0, 0),
        ("m", ..) => (0, -3),
        ("u", ..) => (0, -6),
        ("n", ..) => (0, -9),
        (_, Some(rank), _) => (10 * rank, 0),
        (_, _, Some(rank)) => (0, 3 * i64::from(rank)),
        _ => (0, suffix.strip_prefix(['e', 'E'])?.parse::<i32>().ok()?.into()),
    })
}

impl ops::Add for Quantity {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl ops::Sub for Quantity {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl ops::Mul<i64> for Quantity {
    type Output = Self;
    fn mul(self, times: i64) -> Self {
        Self(self.0.saturating_mul(times.into()))
    }
}

impl Sum for Quantity {
    fn sum<I: Iterator<Item = Self>>(items: I) -> Self {
        items.fold(Self::ZERO, |sum, item| sum + item)
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn q(text: &str) -> Quantity {
        text.parse().unwrap()
    }

    #[test]
    fn every_spelling_is_exact_and_rounds_up() {
        assert_eq!(q("0.1").milli(), 100);
        assert_eq!(q("1.5Gi").units(), 1_610_612_736);
        assert_eq!(q("129e6"), q("129M"));
        assert_eq!(q("1E").units(), 1_000_000_000_000_000_000);
        assert_eq!(q("1n").milli(), 1);
        assert_eq!(q("100m").units(), 1);
        assert_eq!(q("9007199254740993").units(), 9_007_199_254_740_993);
        assert_eq!(q("1.0000000000000000000000001").milli(), 1001);
        assert_eq!(q("9999Ei").units(), i64::MAX);
        assert_eq!(q("-.5").milli(), -500);
    }

    #[test]
    fn what_kubernetes_rejects_is_an_error() {
        for text in ["", "Gi", "1GB", "1.2.3", "1 Gi", "1K", "1e", "--1"] {
            assert!(text.parse::<Quantity>().is_err(), "{text}");
        }
    }

    #[test]
    fn bytes_take_the_shortest_exact_suffix() {
        assert_eq!(
            ["20480Mi", "500M", "1000Mi", "1025", "0"].map(|text| q(text).bytes()),
            ["20Gi", "500M", "1000Mi", "1025", "0"]
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..ProptestConfig::default() })]

        #[test]
        fn whatever_parses_is_printed_back_exactly(text in r"[+-]?[0-9.]{0,45}([eE][+-]?[0-9]{1,11}|[numkKMGTPE]i?)?|\PC{0,12}") {
            if let Ok(quantity) = text.parse::<Quantity>() {
                prop_assert_eq!(q(&quantity.plain()), quantity);
                prop_assert_eq!(q(&quantity.bytes()), quantity);
            }
        }
    }
}
