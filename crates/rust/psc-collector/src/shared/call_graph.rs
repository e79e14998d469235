//! Which functions of the subject a call may run, judged by names and by numbers of arguments.

use std::collections::{BTreeSet, HashMap};

use lab_syntax::syn::FnArg;
use lab_syntax::{Function, print};

use super::found::{Call, Found};

/// The calls among the traced functions, which are numbered through all files.
pub(super) struct CallGraph<'a> {
    functions: Vec<&'a Function>,
    by_name: HashMap<String, Vec<usize>>,
    /// For each function, those that it calls outside its actions.
    callees: Vec<Vec<usize>>,
}

impl<'a> CallGraph<'a> {
    pub fn new(functions: Vec<&'a Function>, found: &[Found]) -> Self {
        let mut by_name = HashMap::<_, Vec<_>>::new();
        for (number, function) in functions.iter().enumerate() {
            let name = print(&function.signature.ident);
            by_name.entry(name).or_default().push(number);
        }
        let mut this = Self {
            functions,
            by_name,
            callees: Vec::new(),
        };
        for found in found {
            let own = found.calls.iter().filter(|call| call.action.is_none());
            let callees = own.flat_map(|call| this.targets(call)).collect();
            this.callees.push(callees);
        }
        this
    }

    /// The functions that these calls may run, directly or not.
    pub fn reach<'c>(&self, calls: impl IntoIterator<Item = &'c Call>) -> Vec<usize> {
        let mut pending = Vec::from_iter(calls.into_iter().flat_map(|call| self.targets(call)));
        let mut reached = BTreeSet::new();
        while let Some(function) = pending.pop() {
            if reached.insert(function) {
                pending.extend(&self.callees[function]);
            }
        }
        Vec::from_iter(reached)
    }

    fn targets(&self, call: &Call) -> Vec<usize> {
        let named = self.by_name.get(&call.name).map_or(&[][..], |named| named);
        let those = |is_meant: &dyn Fn(&Function) -> bool| {
            let fits = |function: &Function| {
                function.signature.inputs.len() == call.arguments && is_meant(function)
            };
            Vec::from_iter(
                named
                    .iter()
                    .copied()
                    .filter(|&number| fits(self.functions[number])),
            )
        };
        let is_method = |function: &Function| {
            matches!(function.signature.inputs.first(), Some(FnArg::Receiver(_)))
        };
        if call.owner.is_none() && call.is_method {
            return those(&is_method);
        }
        let own = those(&|function| function.owner == call.owner);
        if own.is_empty() && call.owner.is_some() {
            // The owner may be a generic parameter or a trait.
            return those(&|function| {
                function.implements.is_some() || function.owner.is_none() && is_method(function)
            });
        }
        own
    }
}
