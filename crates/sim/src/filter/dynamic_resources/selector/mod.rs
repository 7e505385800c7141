//! Device selectors: CEL expressions, evaluated once for all the devices that they cannot tell apart.

mod library;
mod variable;

use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use cel::{ExecutionError, IdedExpr, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use unpend_model::{Device, DeviceField, DeviceValue, List, Sym};
use variable::Reads;

/// One expression, with what it has answered so far.
pub(super) struct Selector<'a> {
    program: Result<Arc<IdedExpr>, Failure>,
    by_make: FxHashMap<(&'a Sym, &'a List<DeviceField>), Answers<'a>>,
    /// The next device is nearly always like the last.
    last: Option<(&'a Sym, &'a Device, Reads, bool)>,
}

/// For devices with one driver and the same fields. A unique field, such as a serial number, is seldom read.
#[derive(Default)]
struct Answers<'a> {
    read: Reads,
    by_values: FxHashMap<SmallVec<[&'a DeviceValue; 4]>, Result<bool, Failure>>,
}

/// Why a selector gave no answer, as a clause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Failure {
    /// The scheduler's evaluation fails too.
    Broken(Sym),
    /// The scheduler's CEL may know more than ours.
    Unsupported(Sym),
}

impl<'a> Selector<'a> {
    pub fn new(expression: &Sym) -> Self {
        Self { program: compiled(expression), by_make: FxHashMap::default(), last: None }
    }

    pub fn matches(&mut self, driver: &'a Sym, device: &'a Device) -> Result<bool, Failure> {
        if let Some((last_driver, last, read, answer)) = self.last
            && (last_driver, &last.fields) == (driver, &device.fields)
            && read.select(last).eq(read.select(device))
        {
            return Ok(answer);
        }
        let program = self.program.as_ref().map_err(Failure::clone)?;
        let answers = self.by_make.entry((driver, &device.fields)).or_default();
        let known = answers.by_values.get(&answers.read.select(device).collect::<SmallVec<_>>()).cloned();
        let answer = known.unwrap_or_else(|| {
            let (answer, read) = evaluate(program, driver, device);
            if answers.read.extend(read) {
                answers.by_values.clear();
            }
            answers.by_values.insert(answers.read.select(device).collect(), answer.clone());
            answer
        })?;
        self.last = Some((driver, device, answers.read, answer));
        Ok(answer)
    }
}

fn evaluate(program: &IdedExpr, driver: &Sym, device: &Device) -> (Result<bool, Failure>, Reads) {
    let (value, log) = variable::of(driver, device);
    let answer = library::with_context(|root| {
        let mut context = root.new_inner_scope();
        context.add_variable_as_val("device", value);
        context.resolve(program)
    });
    let answer = match answer {
        Ok(Value::Bool(matches)) => Ok(matches),
        Ok(_) => Err(Failure::Broken("its result is not true or false".into())),
        Err(ExecutionError::NoSuchKey(key)) => Err(Failure::Broken(format!("no such key: {key}").into())),
        Err(error) => Err(Failure::Unsupported(error.to_string().into())),
    };
    (answer, log.reads())
}

/// Parsing costs more than a whole diagnosis may, and a cluster has few distinct expressions.
fn compiled(expression: &Sym) -> Result<Arc<IdedExpr>, Failure> {
    const KEPT: usize = 1024;
    /// The API server's limit.
    const LONGEST: usize = 10 * 1024;
    type Programs = FxHashMap<Sym, Result<Arc<IdedExpr>, Failure>>;
    static PROGRAMS: LazyLock<Mutex<Programs>> = LazyLock::new(Mutex::default);

    if expression.len() > LONGEST {
        return Err(Failure::Unsupported("it is longer than the API server allows".into()));
    }
    let mut programs = PROGRAMS.lock().unwrap_or_else(PoisonError::into_inner);
    if programs.len() >= KEPT {
        programs.clear();
    }
    let compile = || {
        library::compile(expression)
            .map(Arc::new)
            .ok_or(Failure::Unsupported("it does not parse, or nests too deeply".into()))
    };
    programs.entry(expression.clone()).or_insert_with(compile).clone()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn gpu(serial: &str, model: &str) -> Device {
        let field =
            |is_capacity, domain: &str, id: &str| DeviceField { is_capacity, domain: domain.into(), id: id.into() };
        let (fields, values): (Vec<_>, Vec<_>) = [
            (field(false, "gpu.example", "serial"), DeviceValue::Text(serial.into())),
            (field(false, "gpu.example", "model"), DeviceValue::Text(model.into())),
            (field(false, "gpu.example", "firmware"), DeviceValue::Version("1.10.0+build".into())),
            (field(false, "numa.example", "node"), DeviceValue::Int(1)),
            (field(true, "gpu.example", "memory"), DeviceValue::Quantity("40Gi".parse().unwrap())),
        ]
        .into_iter()
        .unzip();
        Device { name: serial.into(), fields: fields.into(), values: values.into() }
    }

    fn answer(expression: &str) -> Result<bool, Failure> {
        let (driver, device) = ("gpu.example".into(), gpu("s1", "A100"));
        Selector::new(&expression.into()).matches(&driver, &device)
    }

    #[test]
    fn the_kubernetes_libraries_are_there() {
        for expression in [
            "device.driver == 'gpu.example'",
            "cel.bind(gpu, device.attributes['gpu.example'], gpu.model.lowerAscii().matches('^a1'))",
            "device.attributes['numa.example'].node in [0, 1]",
            "device.capacity['gpu.example'].memory.compareTo(quantity('40960Mi')) == 0",
            "device.capacity['gpu.example'].memory == quantity('39Gi').add(quantity('1Gi'))",
            "device.attributes['gpu.example'].firmware.isGreaterThan(semver('1.9.0'))",
            "device.attributes['gpu.example'].firmware == semver('1.10.0')",
            "device.attributes['gpu.example'].firmware.minor() == 10",
            "!has(device.attributes['other.example'].model) && !('other.example' in device.attributes)",
            "device.attributes['gpu.example'].?speed.orValue(7) == 7",
            "device.attributes['gpu.example'].exists(id, id == 'model') && size(device.attributes) == 2",
        ] {
            assert_eq!(answer(expression), Ok(true), "{expression}");
        }
    }

    #[test]
    fn a_missing_attribute_is_broken_and_what_we_cannot_run_is_unsupported() {
        assert_eq!(
            answer("device.attributes['gpu.example'].speed > 1"),
            Err(Failure::Broken("no such key: speed".into()))
        );
        let ten = "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]";
        let endless = (0..9).fold("true".to_owned(), |inner, depth| format!("{ten}.all(x{depth}, {inner})"));
        for expression in ["url('https://a.example').getHost() == ''", "device.driver ==", &endless, &"(".repeat(5000)]
        {
            assert!(matches!(answer(expression), Err(Failure::Unsupported(_))), "{expression}");
        }
    }

    #[test]
    fn no_depth_of_nesting_exhausts_the_stack() {
        for (depth, chain) in [2, 8, 22, 24, 200].into_iter().flat_map(|depth| [(depth, 0), (depth, 1), (depth, 22)]) {
            let nested = (0..depth).fold("1".to_owned(), |inner, _| format!("int({inner}){}", " + 0".repeat(chain)));
            let answer = answer(&format!("{nested} == 1"));
            assert!(answer == Ok(true) || depth * (chain + 1) > 22, "{nested}: {answer:?}");
        }
    }

    #[test]
    fn devices_share_an_answer_only_if_they_agree_on_everything_that_was_read() {
        let expression = "cel.bind(gpu, device.attributes['gpu.example'], gpu.model == 'A100' || gpu.serial == 's4')";
        let driver = "gpu.example".into();
        let devices = [gpu("s1", "A100"), gpu("s2", "A100"), gpu("s3", "T4"), gpu("s4", "T4")];
        let mut selector = Selector::new(&expression.into());
        let (first, rest) = devices.split_at(2);
        assert!(first.iter().all(|device| selector.matches(&driver, device) == Ok(true)));
        assert_eq!(selector.by_make.values().map(|answers| answers.by_values.len()).sum::<usize>(), 1);
        assert_eq!(Vec::from_iter(rest.iter().map(|device| selector.matches(&driver, device))), [Ok(false), Ok(true)]);
    }
}
