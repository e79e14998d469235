//! The state of a walk, and the graph that it builds.

use super::analysis::Nodes;
use super::scope::Scope;
use crate::source::file::Unmeasured;
use crate::source::function::Function;
use crate::span::Span;

/// A node of a control-flow graph.
pub struct GraphNode<E> {
    /// What happens at this node.
    pub step: E,
    /// The positions of the nodes that may come next.
    pub successors: Vec<usize>,
}

/// A loop or a labelled block, which `break` can leave.
pub(crate) struct JumpTarget {
    pub label: Option<String>,
    /// The node to which `continue` leads. A block has none.
    pub head: Option<usize>,
    pub exits: Nodes,
}

/// Walks one function for an analysis whose events are `E` and whose own state is `S`.
pub(crate) struct Walker<'a, E, S> {
    pub function: &'a Function,
    /// The macros that the package defines, which hide the standard ones of the same name.
    pub redefined: &'a [String],
    pub nodes: Vec<GraphNode<E>>,
    /// The nodes that lead to the code being walked. There are none in unreachable code.
    pub current: Nodes,
    /// The loops and labelled blocks around the code being walked, outer ones first.
    pub targets: Vec<JumpTarget>,
    pub scope: Scope,
    /// The predicates of the `cfg` attributes around the code being walked.
    pub cfg: Vec<String>,
    pub test_only: Vec<Span>,
    /// The parts on which `mutants::skip` stands.
    pub skipped: Vec<Span>,
    pub unmeasured: Vec<Unmeasured>,
    pub state: S,
}

impl<'a, E, S> Walker<'a, E, S> {
    pub fn new(function: &'a Function, redefined: &'a [String], state: S) -> Self {
        Self {
            function,
            redefined,
            nodes: Vec::new(),
            current: Vec::new(),
            targets: Vec::new(),
            scope: Scope::default(),
            cfg: Vec::new(),
            test_only: Vec::new(),
            skipped: Vec::new(),
            unmeasured: Vec::new(),
            state,
        }
    }

    /// Adds a control-flow node after the nodes where the walk stands, and returns its position.
    pub fn step(&mut self, step: E) -> usize {
        let (node, successors) = (self.nodes.len(), Vec::new());
        self.nodes.push(GraphNode { step, successors });
        self.lead_to(node);
        self.current.push(node);
        node
    }

    /// Adds an edge to `node` from each control-flow node where the walk stands, and ends there.
    pub fn lead_to(&mut self, node: usize) {
        for from in self.current.drain(..) {
            self.nodes[from].successors.push(node);
        }
    }

    /// Records that the analysis cannot measure this part of the function, and why.
    pub fn leave_out(&mut self, span: Span, reason: &'static str) {
        let name = self.function.name.clone();
        self.unmeasured.push(Unmeasured { span, name, reason });
    }
}
