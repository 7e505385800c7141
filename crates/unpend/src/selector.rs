//! Parses a label selector as `kubectl -l` takes it.

use unpend_model::{LabelSelector, Labels, Operator, Requirement, Sym};

pub fn parse(text: &str) -> Result<LabelSelector, String> {
    let mut in_set = false;
    let clauses = text.split(|c| {
        in_set = (in_set || c == '(') && c != ')';
        c == ',' && !in_set
    });
    let expressions = clauses.filter(|_| !text.trim().is_empty()).map(|clause| {
        requirement(clause.trim())
            .ok_or_else(|| format!("{clause:?} is none of k=v, k!=v, k in (a,b), k notin (a,b), k, !k"))
    });
    Ok(LabelSelector { labels: Labels::default(), expressions: expressions.collect::<Result<_, _>>()? })
}

fn requirement(clause: &str) -> Option<Requirement> {
    let is_name = |c: char| c.is_ascii_alphanumeric() || "-_./".contains(c);
    let unnegated = clause.strip_prefix('!').unwrap_or(clause).trim_start();
    let (key, rest) = unnegated.split_at(unnegated.find(|c| !is_name(c)).unwrap_or(unnegated.len()));
    let rest = rest.trim_start();
    let single =
        [("==", Operator::In), ("=", Operator::In), ("!=", Operator::NotIn), (">", Operator::Gt), ("<", Operator::Lt)];
    let (operator, values) = if clause.starts_with('!') {
        rest.is_empty().then_some((Operator::DoesNotExist, Vec::new()))?
    } else if rest.is_empty() {
        (Operator::Exists, Vec::new())
    } else if let Some((word, set)) = rest.strip_suffix(')').and_then(|rest| rest.split_once('(')) {
        let sets = [("in", Operator::In), ("notin", Operator::NotIn)];
        (sets.into_iter().find(|(name, _)| *name == word.trim())?.1, set.split(',').map(str::trim).collect())
    } else {
        single.into_iter().find_map(|(sign, operator)| Some((operator, vec![rest.strip_prefix(sign)?.trim()])))?
    };
    let is_valid = !key.is_empty() && values.iter().all(|value| value.chars().all(is_name));
    is_valid.then(|| Requirement::new(&key.into(), operator, values.into_iter().map(Sym::from)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_operator_of_kubectl_selects_as_it_does() {
        let labels = Labels::default().with("app", "web").with("example.com/rank", "3");
        let matches = |text| parse(text).unwrap().matches(&labels);
        assert!(
            ["", "app=web", "app == web,!tier", "app in (db, web),example.com/rank>2", "tier!=a,app"]
                .into_iter()
                .all(matches)
        );
        assert!(!["app=db", "app notin (db,web)", "!app", "tier", "app=web,app!=web"].into_iter().any(matches));
        assert!(["app:web", "=web", "app in (a", "!app=web", "a=b,", "a=b c"].iter().all(|text| parse(text).is_err()));
    }
}
