//! Calls into `kube-cel`, which has Kubernetes' libraries for strings, lists, quantities, URLs, addresses and more.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::LazyLock;

use kube_cel::KubeCelExt;
use kube_cel::cel::common::ast::{CallExpr, Expr};
use kube_cel::cel::{Context, ExecutionError, IdedExpr};

use super::{Failure, Value};

static LIBRARY: LazyLock<Context<'static>> = LazyLock::new(|| Context::default().with_all());

/// A function or operator with a fixed number of operands. The library can only be reached through an expression.
#[derive(Debug)]
pub(crate) struct Call {
    pub name: String,
    expression: IdedExpr,
}

impl Call {
    /// A method's first operand is its target.
    pub(super) fn new(name: &str, is_method: bool, operands: usize) -> Self {
        let mut args = (0..operands).map(|position| IdedExpr { id: 0, expr: Expr::Ident(position.to_string()) });
        let target = is_method.then(|| args.next()).flatten().map(Box::new);
        let call = CallExpr { func_name: name.to_owned(), target, args: args.collect() };
        Self { name: name.to_owned(), expression: IdedExpr { id: 0, expr: Expr::Call(call) } }
    }

    pub(super) fn exists(name: &str) -> bool {
        // The function is looked up before its target, which is not declared either.
        let error = LIBRARY.resolve(&Self::new(name, true, 1).expression);
        !matches!(error, Err(ExecutionError::UndeclaredReference(missing)) if *missing == name)
    }

    pub(super) fn apply(&self, operands: &[&Value]) -> Result<Value, Failure> {
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            let mut scope = LIBRARY.new_inner_scope();
            for (position, operand) in operands.iter().enumerate() {
                scope.add_variable_from_value(position.to_string(), operand.to_library());
            }
            scope.resolve(&self.expression)
        }));
        // The library's own messages quote the operands.
        match outcome {
            Ok(Ok(value)) => Ok((&value).into()),
            Ok(Err(ExecutionError::DivisionByZero(_) | ExecutionError::RemainderByZero(_))) => {
                Err(Failure::Error("division by zero".into()))
            }
            Ok(Err(ExecutionError::Overflow(..))) => Err(Failure::Error("integer overflow".into())),
            Ok(Err(ExecutionError::FunctionError { .. })) | Err(_) => {
                Err(Failure::Error(format!("{}() does not accept its arguments", self.name)))
            }
            Ok(Err(_)) => Err(Failure::no_overload(&self.name, operands)),
        }
    }
}
