//! The CEL environment of device selectors: the standard extensions, quantities and semantic versions.

use std::{
    cmp::Ordering,
    sync::{Arc, LazyLock},
    thread,
};

use cel::{
    Context, DeclarationError, Env, ExecutionError, IdedExpr, ResolveResult, RuntimeOptions, Value,
    common::{
        ast::{EntryExpr, Expr},
        value::Val,
    },
    extensions,
    extractors::This,
    objects::Opaque,
};
use unpend_model::{DeviceValue, Quantity};

/// Far more than any real selector takes, and still only milliseconds.
const ITERATIONS: u64 = 10_000;
/// Anyone who can create a claim writes these, and each level takes stack, whose end would be the end of the process.
const DEPTH: usize = 24;
const PARSER_STACK: usize = 64 << 20;

static ENV: LazyLock<Arc<Env>> = LazyLock::new(|| Arc::new(environment().expect("the extensions do not overlap")));

pub(super) fn compile(expression: &str) -> Option<IdedExpr> {
    let parse =
        || ENV.parser().max_recursion_depth(DEPTH as u16).parse(expression).ok().filter(|t| is_within(t, DEPTH));
    // The parser needs far more stack for each level than evaluation does.
    let parser = thread::Builder::new().stack_size(PARSER_STACK);
    thread::scope(|scope| parser.spawn_scoped(scope, parse).ok()?.join().ok()?)
}

/// The parser limits brackets and chains of operators each alone, but together they multiply.
fn is_within(tree: &IdedExpr, levels: usize) -> bool {
    let within = |branch: &IdedExpr| is_within(branch, levels - 1);
    levels > 0
        && match &tree.expr {
            Expr::Call(call) => call.target.as_deref().into_iter().chain(&call.args).all(within),
            Expr::Comprehension(each) => {
                [&each.iter_range, &each.accu_init, &each.loop_cond, &each.loop_step, &each.result]
                    .into_iter()
                    .all(within)
            }
            Expr::List(list) => list.elements.iter().all(within),
            Expr::Map(map) => map.entries.iter().all(
                |entry| matches!(&entry.expr, EntryExpr::MapEntry(entry) if within(&entry.key) && within(&entry.value)),
            ),
            Expr::Select(select) => within(&select.operand),
            Expr::Struct(_) => false,
            Expr::Unspecified | Expr::Ident(_) | Expr::Literal(_) => true,
        }
}

pub(super) fn with_context<T>(run: impl FnOnce(&Context) -> T) -> T {
    thread_local! {
        static CONTEXT: Context<'static, 'static> = context().expect("our functions have names of their own");
    }
    CONTEXT.with(|context| run(context))
}

/// `None` for a version that the API server would have refused.
pub(super) fn value(value: &DeviceValue) -> Option<Box<dyn Val>> {
    let value = match value {
        DeviceValue::Int(number) => Value::Int(*number),
        DeviceValue::Bool(flag) => Value::Bool(*flag),
        DeviceValue::Text(text) => text.as_str().into(),
        DeviceValue::Version(text) => Ordered::version(text)?.into(),
        DeviceValue::Quantity(quantity) => Ordered::Quantity(*quantity).into(),
    };
    value.try_into().ok()
}

fn environment() -> Result<Env, DeclarationError> {
    let mut env = Env::stdlib().with_optional_support(true);
    env.set_options(RuntimeOptions::default().with_max_iterations(ITERATIONS));
    env.add_extension(extensions::bindings)?;
    env.add_extension(extensions::strings)?;
    env.add_extension(extensions::sets)?;
    env.add_extension(extensions::lists)?;
    env.add_extension(extensions::two_var_comprehensions)?;
    Ok(env)
}

fn context() -> Result<Context<'static, 'static>, DeclarationError> {
    type Text = Arc<String>;
    let parsed = |value: Option<Ordered>| value.map(Value::from).ok_or_else(|| misuse("the text does not parse"));
    let mut context = Context::with_env(ENV.clone());
    context.add_function("quantity", move |text: Text| parsed(text.parse().ok().map(Ordered::Quantity)))?;
    context.add_function("semver", move |text: Text| parsed(Ordered::version(&text)))?;
    context.add_function("isQuantity", |text: Text| text.parse::<Quantity>().is_ok())?;
    context.add_function("isSemver", |text: Text| Ordered::version(&text).is_some())?;

    let mut comparison = |name, answer: fn(Ordering) -> Value| {
        context.add_function(name, move |This(this): This<Value>, other: Value| compare(&this, &other).map(answer))
    };
    comparison("compareTo", |order| Value::Int(order as i64))?;
    comparison("isGreaterThan", |order| order.is_gt().into())?;
    comparison("isLessThan", |order| order.is_lt().into())?;

    let mut arithmetic = |name, result: fn(Quantity, Quantity) -> Quantity| {
        context.add_function(name, move |This(this): This<Value>, other: Value| -> ResolveResult {
            Ok(Ordered::Quantity(result(quantity(&this)?, quantity(&other)?)).into())
        })
    };
    arithmetic("add", |a, b| a + b)?;
    arithmetic("sub", |a, b| a - b)?;

    let mut property = |name, of: fn(&Ordered) -> Option<Value>| {
        context.add_function(name, move |This(this): This<Value>| {
            Ordered::of(&this).and_then(of).ok_or_else(|| misuse("the value has no such property"))
        })
    };
    property("isInteger", |this| Some(this.as_quantity()?.is_whole().into()))?;
    property("asInteger", |this| Some(this.as_quantity().filter(|quantity| quantity.is_whole())?.units().into()))?;
    property("asApproximateFloat", |this| Some((this.as_quantity()?.milli() as f64 / 1000.0).into()))?;
    property("major", |this| Some(Value::Int(this.as_version()?.major.try_into().ok()?)))?;
    property("minor", |this| Some(Value::Int(this.as_version()?.minor.try_into().ok()?)))?;
    property("patch", |this| Some(Value::Int(this.as_version()?.patch.try_into().ok()?)))?;
    Ok(context)
}

/// The two types that Kubernetes adds to CEL for devices.
#[derive(Debug, PartialEq, Eq)]
enum Ordered {
    Quantity(Quantity),
    Version(semver::Version),
}

impl Ordered {
    /// Build metadata plays no part in comparisons.
    fn version(text: &str) -> Option<Self> {
        Some(Self::Version(semver::Version { build: semver::BuildMetadata::EMPTY, ..text.parse().ok()? }))
    }

    fn of(value: &Value) -> Option<&Self> {
        if let Value::Opaque(opaque) = value { opaque.downcast_ref() } else { None }
    }

    fn as_quantity(&self) -> Option<Quantity> {
        if let Self::Quantity(quantity) = self { Some(*quantity) } else { None }
    }

    fn as_version(&self) -> Option<&semver::Version> {
        if let Self::Version(version) = self { Some(version) } else { None }
    }
}

impl Opaque for Ordered {
    fn runtime_type_name(&self) -> &str {
        match self {
            Self::Quantity(_) => "kubernetes.Quantity",
            Self::Version(_) => "kubernetes.Semver",
        }
    }
}

impl From<Ordered> for Value {
    fn from(value: Ordered) -> Self {
        Self::Opaque(Arc::new(value))
    }
}

fn compare(this: &Value, other: &Value) -> Result<Ordering, ExecutionError> {
    match (Ordered::of(this), Ordered::of(other)) {
        (Some(Ordered::Quantity(this)), Some(Ordered::Quantity(other))) => Ok(this.cmp(other)),
        (Some(Ordered::Version(this)), Some(Ordered::Version(other))) => Ok(this.cmp(other)),
        _ => Err(misuse("only two quantities or two versions can be compared")),
    }
}

fn quantity(value: &Value) -> Result<Quantity, ExecutionError> {
    match value {
        Value::Int(units) => Ok(Quantity::from_units(*units)),
        _ => Ordered::of(value).and_then(Ordered::as_quantity).ok_or_else(|| misuse("the value is not a quantity")),
    }
}

fn misuse(message: &str) -> ExecutionError {
    ExecutionError::function_error("quantity or semver", message)
}
