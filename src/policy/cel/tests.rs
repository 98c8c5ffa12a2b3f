use serde::de::DeserializeSeed;

use super::{Activation, Compiler, Evaluation, Failure, Projection, Reads, Value};

/// The same list is held against a real API server.
const TRUTHS: &str = include_str!("../../../tests/oracles/policy-expressions.txt");
const OBJECT: &str = include_str!("../../../tests/oracles/policy-object.json");

fn evaluate_with(source: &str, projection: Option<&Projection>) -> Result<Value, Failure> {
    let node = Compiler::default().compile(source).unwrap_or_else(|why| panic!("{source}: {why}"));
    let mut reads = Reads::default();
    reads.add(&node);
    let object =
        projection.unwrap_or(&reads.object).deserialize(&mut serde_json::Deserializer::from_str(OBJECT)).unwrap();
    let null = &Value::Null;
    let activation = Activation {
        object: &object,
        old_object: null,
        namespace: None,
        parameters: null,
        request: &|| Value::Null,
        variables: &[],
    };
    Evaluation::new(&activation).run(&node)
}

fn evaluate(source: &str) -> Result<Value, Failure> {
    let value = evaluate_with(source, None);
    assert_eq!(value, evaluate_with(source, Some(Projection::WHOLE)), "{source} reads more than was kept");
    value
}

#[test]
fn expressions_have_the_values_that_the_server_gives_them() {
    let is_wrong = |line: &&str| match line.strip_prefix("FAILS ") {
        Some(source) => !matches!(evaluate(source), Err(Failure::Error(_))),
        None => evaluate(line) != Ok(Value::Bool(true)),
    };
    assert_eq!(TRUTHS.lines().filter(is_wrong).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn lists_have_the_functions_of_later_servers() {
    let source = "object.spec.containers.sortBy(c, c.name)[0].image == 'proxy' && [[2, 1], [2]].flatten().distinct().sort() == [1, 2]";
    assert_eq!(evaluate(source), Ok(Value::Bool(true)));
}

#[test]
fn only_what_can_be_read_is_kept() {
    let mut reads = Reads::default();
    reads.add(
        &Compiler::default().compile("object.spec.containers.filter(c, has(c.env)).all(c, c.name != '')").unwrap(),
    );
    let kept = reads.object.deserialize(&mut serde_json::Deserializer::from_str(OBJECT)).unwrap();
    let expected = "{'spec': {'containers': [{'name': 'web', 'env': []}, {'name': 'proxy'}]}}";
    assert_eq!(Ok(kept), evaluate(expected));
}

#[test]
fn what_is_unknown_matters_only_where_it_decides() {
    assert_eq!(evaluate("namespaceObject.metadata.name == 'a' || true"), Ok(Value::Bool(true)));
    assert_eq!(evaluate("object.absent || namespaceObject.metadata.name == 'a'"), Err(Failure::UnknownNamespace));
    assert_eq!(evaluate("request.userInfo.groups.exists(g, g == 'a')"), Err(Failure::UnknownSender));
    assert_eq!(evaluate("authorizer.group('').resource('pods').check('get').allowed()"), Err(Failure::UnknownSender));
}

#[test]
fn no_expression_takes_unbounded_time_or_memory() {
    let doubled = |start: &str, step: &str| format!("[{start}]{}.size() > 0", format!(".map(x, {step})").repeat(45));
    let nested = format!("{0} == {0}", format!("[1]{}", ".map(x, [x, x])".repeat(45)));
    let loops = "lists.range(200).all(a, lists.range(200).all(b, lists.range(200).all(c, true))) || true";
    for source in
        [loops, "lists.range(9000000000000).size() > 0", &doubled("'text'", "x + x"), &doubled("[1]", "x + x"), &nested]
    {
        let source = source.to_owned();
        let outcome = std::thread::Builder::new().stack_size(8 << 20).spawn(move || evaluate_with(&source, None).err());
        assert_eq!(outcome.unwrap().join().unwrap(), Some(Failure::CostLimit));
    }
}

#[test]
fn errors_quote_no_value() {
    for source in ["int(object.spec.containers[0].env[0].value)", "object.spec[object.spec.containers[0].env[0].value]"]
    {
        assert!(matches!(evaluate(source), Err(Failure::Error(what)) if !what.contains("swordfish")));
    }
}

#[test]
fn depth_is_an_error_and_no_crash() {
    for source in [
        "[".repeat(3000),
        "(".repeat(3000) + "1" + &")".repeat(3000),
        "1+".repeat(49_000) + "1",
        "object".to_owned() + &".a".repeat(49_000),
    ] {
        assert!(Compiler::default().compile(&source).is_err());
    }
}

#[test]
fn mistakes_do_not_compile() {
    for source in [
        "",
        "object.",
        "1 +",
        "objekt.a",
        "'a'.startWith('a')",
        "variables.a",
        "params.a",
        "has(object)",
        "'a'.matches('(')",
        "A{b: 1}",
        "'a",
    ] {
        assert!(Compiler::default().compile(source).is_err(), "{source}");
    }
}
