//! Reads figures off a Prometheus metrics page.

/// One scrape, as text.
#[derive(Clone, Debug)]
pub struct Metrics(pub String);

impl Metrics {
    /// The sum of the series called `name` that have all of `labels`, each written as `key="value"`.
    ///
    /// `None` if there is no such series, so that a misspelt name cannot pass for a zero.
    pub fn sum(&self, name: &str, labels: &[&str]) -> Option<f64> {
        self.0
            .lines()
            .filter_map(|line| line.strip_prefix(name))
            .filter(|rest| rest.starts_with(['{', ' ']) && labels.iter().all(|label| rest.contains(label)))
            .filter_map(|rest| rest.rsplit(' ').next()?.parse::<f64>().ok())
            .reduce(|sum, value| sum + value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_series_of_that_very_name_and_labels_are_summed() {
        let page = Metrics("a{k=\"x\"} 1\na{k=\"y z\"} 2.5\na_total 8\n# TYPE a gauge\n".into());
        assert_eq!(page.sum("a", &[]), Some(3.5));
        assert_eq!(page.sum("a", &["k=\"x\""]), Some(1.0));
        assert_eq!(page.sum("b", &[]), None);
    }
}
