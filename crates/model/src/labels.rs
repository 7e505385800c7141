//! Label sets and the selectors that match them.

use std::fmt;

use itertools::Itertools;

use crate::{List, Sym};

/// An interned label set, sorted by key.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Labels(List<(Sym, Sym)>);

impl Labels {
    #[inline]
    pub fn get(&self, key: &Sym) -> Option<&Sym> {
        self.0.iter().find(|(known, _)| known == key).map(|(_, value)| value)
    }

    /// [`Self::get`] for a key that is not interned.
    pub fn value(&self, key: &str) -> Option<&Sym> {
        self.0.iter().find(|(known, _)| known == key).map(|(_, value)| value)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Sym, &Sym)> + Clone {
        self.0.iter().map(|(key, value)| (key, value))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Identifies the set for as long as any copy of it lives.
    pub(crate) fn address(&self) -> usize {
        if self.is_empty() { 0 } else { self.0.as_ptr().addr() }
    }

    pub fn contains_all(&self, wanted: &Self) -> bool {
        wanted.iter().all(|(key, value)| self.get(key) == Some(value))
    }

    #[must_use]
    pub fn with(&self, key: impl Into<Sym>, value: impl Into<Sym>) -> Self {
        self.0.iter().cloned().chain([(key.into(), value.into())]).collect()
    }

    #[must_use]
    pub fn without(&self, key: &str) -> Self {
        self.0.iter().filter(|(known, _)| known != key).cloned().collect()
    }

    /// `self` overlaid with `other`.
    #[must_use]
    pub fn merged(&self, other: &Self) -> Self {
        self.0.iter().chain(&other.0).cloned().collect()
    }
}

/// The last value of a repeated key wins.
impl FromIterator<(Sym, Sym)> for Labels {
    fn from_iter<I: IntoIterator<Item = (Sym, Sym)>>(pairs: I) -> Self {
        let mut pairs = Vec::from_iter(pairs);
        pairs.reverse();
        pairs.sort_by(|a, b| a.0.cmp(&b.0));
        pairs.dedup_by(|a, b| a.0 == b.0);
        Self(pairs.into())
    }
}

impl fmt::Display for Labels {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.iter().format_with(",", |(key, value), out| out(&format_args!("{key}={value}"))).fmt(f)
    }
}

/// A `metav1.LabelSelector`, kept as written so that a patch can repeat it. The empty selector matches everything.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct LabelSelector {
    pub labels: Labels,
    pub expressions: List<Requirement>,
}

impl LabelSelector {
    pub fn matches(&self, labels: &Labels) -> bool {
        labels.contains_all(&self.labels) && self.expressions.iter().all(|rule| rule.admits(labels.get(&rule.key)))
    }

    pub fn is_empty(&self) -> bool {
        self.labels.is_empty() && self.expressions.is_empty()
    }

    /// Each key that a match must carry, with the values that it may have.
    pub fn required_values(&self) -> impl Iterator<Item = (&Sym, &[Sym])> {
        let listed = self.expressions.iter().filter(|rule| rule.operator == Operator::In);
        let exact = self.labels.iter().map(|(key, value)| (key, std::slice::from_ref(value)));
        exact.chain(listed.map(|rule| (&rule.key, &*rule.values)))
    }

    /// The selector narrowed by `labels`' own values of `keys`, as `matchLabelKeys` does.
    #[must_use]
    pub fn narrowed(&self, keys: &[Sym], operator: Operator, labels: &Labels) -> Self {
        let rules = keys.iter().filter_map(|key| Some(Requirement::new(key, operator, [labels.get(key)?.clone()])));
        Self { labels: self.labels.clone(), expressions: self.expressions.edited(|all| all.extend(rules)) }
    }
}

impl From<Labels> for LabelSelector {
    fn from(labels: Labels) -> Self {
        Self { labels, expressions: List::default() }
    }
}

/// In kubectl's `-l` syntax.
impl fmt::Display for LabelSelector {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let exact = (!self.labels.is_empty()).then(|| self.labels.to_string());
        exact.into_iter().chain(self.expressions.iter().map(Requirement::to_string)).format(",").fmt(f)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Requirement {
    pub key: Sym,
    pub operator: Operator,
    pub values: List<Sym>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
    Gt,
    Lt,
}

impl Operator {
    pub const ALL: [Self; 6] = [Self::In, Self::NotIn, Self::Exists, Self::DoesNotExist, Self::Gt, Self::Lt];

    pub fn name(self) -> &'static str {
        ["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"][self as usize]
    }
}

impl Requirement {
    pub fn new(key: &Sym, operator: Operator, values: impl IntoIterator<Item = Sym>) -> Self {
        Self { key: key.clone(), operator, values: values.into_iter().collect() }
    }

    /// Whether an object with this value of the key, or none, meets the requirement.
    pub fn admits(&self, value: Option<&Sym>) -> bool {
        let order = || Some(value?.parse::<i64>().ok()?.cmp(&self.values.first()?.parse().ok()?));
        match self.operator {
            Operator::In => value.is_some_and(|value| self.values.contains(value)),
            Operator::NotIn => value.is_none_or(|value| !self.values.contains(value)),
            Operator::Exists => value.is_some(),
            Operator::DoesNotExist => value.is_none(),
            Operator::Gt => order().is_some_and(|order| order.is_gt()),
            Operator::Lt => order().is_some_and(|order| order.is_lt()),
        }
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (key, values) = (&self.key, self.values.iter().format(","));
        match (self.operator, self.values.len()) {
            (Operator::In, 1) => write!(f, "{key}={values}"),
            (Operator::In, _) => write!(f, "{key} in ({values})"),
            (Operator::NotIn, 1) => write!(f, "{key}!={values}"),
            (Operator::NotIn, _) => write!(f, "{key} notin ({values})"),
            (Operator::Exists, _) => write!(f, "{key}"),
            (Operator::DoesNotExist, _) => write!(f, "!{key}"),
            (Operator::Gt, _) => write!(f, "{key}>{values}"),
            (Operator::Lt, _) => write!(f, "{key}<{values}"),
        }
    }
}
