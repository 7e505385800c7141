//! Interned values: replicas share one copy of each string, list and spec, which is freed with its last user.

use std::{cmp::Ordering, fmt, hash::Hash, ops::Deref, sync::LazyLock};

use internment::ArcIntern;

/// An interned value. Equality and hashing cost one word.
pub type Shared<T> = ArcIntern<T>;

/// An interned string.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Sym(Shared<String>);

impl Sym {
    /// `None` for the empty string, which Kubernetes treats as unset.
    pub fn non_empty(text: &str) -> Option<Self> {
        (!text.is_empty()).then(|| text.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Identifies the string for as long as any copy of it lives.
    pub(crate) fn address(&self) -> usize {
        std::ptr::from_ref::<String>(&self.0).addr()
    }
}

impl Default for Sym {
    fn default() -> Self {
        static EMPTY: LazyLock<Sym> = LazyLock::new(|| "".into());
        EMPTY.clone()
    }
}

impl From<&str> for Sym {
    fn from(text: &str) -> Self {
        Self(Shared::from_ref(text))
    }
}

impl From<&String> for Sym {
    fn from(text: &String) -> Self {
        text.as_str().into()
    }
}

impl From<String> for Sym {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl Deref for Sym {
    type Target = str;
    fn deref(&self) -> &str {
        &self.0
    }
}

impl PartialEq<str> for Sym {
    fn eq(&self, other: &str) -> bool {
        self.as_str() == other
    }
}

impl PartialEq<&str> for Sym {
    fn eq(&self, other: &&str) -> bool {
        self.as_str() == *other
    }
}

impl Ord for Sym {
    fn cmp(&self, other: &Self) -> Ordering {
        if self == other { Ordering::Equal } else { self.as_str().cmp(other) }
    }
}

impl PartialOrd for Sym {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Sym {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self)
    }
}

impl fmt::Debug for Sym {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

/// What can be interned.
pub trait Internable: Eq + Hash + Send + Sync + 'static {}
impl<T: Eq + Hash + Send + Sync + 'static> Internable for T {}

/// An interned list, one word in size. The empty list allocates nothing.
#[derive(PartialEq, Eq, Hash)]
pub struct List<T: Internable>(Option<Shared<Box<[T]>>>);

impl<T: Internable + Clone> List<T> {
    /// A copy with `change` applied.
    #[must_use]
    pub fn edited(&self, change: impl FnOnce(&mut Vec<T>)) -> Self {
        let mut items = self.to_vec();
        change(&mut items);
        items.into()
    }
}

impl<T: Internable> Clone for List<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: Internable> Default for List<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T: Internable> From<Vec<T>> for List<T> {
    fn from(items: Vec<T>) -> Self {
        Self((!items.is_empty()).then(|| Shared::new(items.into_boxed_slice())))
    }
}

impl<T: Internable> FromIterator<T> for List<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Vec::from_iter(items).into()
    }
}

impl<T: Internable> Deref for List<T> {
    type Target = [T];
    fn deref(&self) -> &[T] {
        self.0.as_ref().map_or(&[], |items| items)
    }
}

impl<'a, T: Internable> IntoIterator for &'a List<T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<T: Internable + fmt::Debug> fmt::Debug for List<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_list().entries(self).finish()
    }
}
