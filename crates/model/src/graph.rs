//! A graph of a subject with a basis of its paths, which a producer may store with the coverage.

use std::collections::BTreeSet;

use crate::{Coverage, Observation, Observations, kind};

/// A directed graph in which every node lies on a path from the first to the last.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Graph {
    /// The name of each node. The first is the start, and the last the end.
    pub nodes: Vec<String>,
    /// The edges, sorted.
    pub edges: Vec<Edge>,
    /// A basis of the paths from the start to the end, each as the positions of its nodes.
    pub paths: Vec<Vec<usize>>,
}

/// An edge of a [`Graph`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edge {
    /// The position of the node that the edge leaves.
    pub from: usize,
    /// The position of the node that the edge enters.
    pub to: usize,
    /// Whether the one node leads to the other only together with further nodes.
    pub is_joint: bool,
}

/// The parts of a [`Graph`] that some tests took, by their positions.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Taken {
    /// The nodes that were visited. The start and the end are never among them.
    pub nodes: BTreeSet<usize>,
    /// The edges that were taken.
    pub edges: BTreeSet<usize>,
    /// The basis paths that were followed.
    pub paths: BTreeSet<usize>,
}

impl Edge {
    /// An edge that is not joint.
    pub fn alone(from: usize, to: usize) -> Self {
        let is_joint = false;
        Self { from, to, is_joint }
    }
}

impl Graph {
    /// The position of the node at which all paths start.
    pub const START: usize = 0;

    /// The position of the node at which all paths end.
    pub fn end(&self) -> usize {
        self.nodes.len() - 1
    }

    /// McCabe's number of independent paths: the edges, less the nodes, plus two.
    pub fn cyclomatic_number(&self) -> usize {
        (self.edges.len() + 2).saturating_sub(self.nodes.len())
    }

    /// The graph as observations of the kind [`kind::GRAPH`], given what each test took.
    pub fn to_observations(&self, tests: &[Taken]) -> Observations {
        let mut observations = Observations::default();
        let nodes = self.nodes.iter().map(|name| format!("node({name})"));
        let edges = self.edges.iter().map(|Edge { from, to, is_joint }| {
            format!("{}({from} {to})", if *is_joint { "joint" } else { "edge" })
        });
        let paths = self.paths.iter().map(|path| {
            let nodes = Vec::from_iter(path.iter().map(usize::to_string));
            format!("path({})", nodes.join(" "))
        });
        for name in nodes.chain(edges).chain(paths) {
            observations.add_site(name, 0);
        }
        let (first_edge, first_path) = (self.nodes.len(), self.nodes.len() + self.edges.len());
        for taken in tests {
            let edges = taken.edges.iter().map(|edge| first_edge + edge);
            let paths = taken.paths.iter().map(|path| first_path + path);
            let sites = taken.nodes.iter().copied().chain(edges).chain(paths);
            let at_site = |site: usize| Observation {
                site: site as u32,
                value: 0,
            };
            observations.add_test(sites.map(at_site).collect());
        }
        observations
    }
}

impl Coverage {
    /// The subject's graph, and what all tests together took of it. `None` if none is stored whole.
    pub fn graph(&self) -> Option<(Graph, Taken)> {
        let observations = self.observed.get(kind::GRAPH)?;
        let shown = observations.tests.iter().flatten();
        let shown = BTreeSet::from_iter(shown.map(|observation| observation.site));
        let (mut graph, mut taken) = (Graph::default(), Taken::default());
        for (number, site) in (0..).zip(&observations.sites) {
            let (part, text) = site.name.strip_suffix(')')?.split_once('(')?;
            let node = |word: &str| word.parse().ok().filter(|node| *node < graph.nodes.len());
            let nodes: Option<Vec<usize>> = text.split(' ').map(node).collect();
            let (positions, count) = match (part, nodes.as_deref()) {
                ("node", _) => {
                    graph.nodes.push(text.into());
                    (&mut taken.nodes, graph.nodes.len())
                }
                ("edge" | "joint", Some(&[from, to])) => {
                    let is_joint = part == "joint";
                    graph.edges.push(Edge { from, to, is_joint });
                    (&mut taken.edges, graph.edges.len())
                }
                ("path", Some(nodes)) => {
                    graph.paths.push(nodes.into());
                    (&mut taken.paths, graph.paths.len())
                }
                _ => return None,
            };
            if shown.contains(&number) {
                positions.insert(count - 1);
            }
        }
        (graph.nodes.len() >= 2).then_some((graph, taken))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_graph_comes_back_from_its_observations_with_all_that_the_tests_took() {
        let graph = Graph {
            nodes: ["(start)", "a:1:2", "(end)"].map(String::from).into(),
            edges: vec![Edge::alone(0, 1), Edge::alone(1, 2)],
            paths: vec![vec![0, 1, 2]],
        };
        let taken = |edges: &[usize]| Taken {
            nodes: [1].into(),
            edges: edges.iter().copied().collect(),
            paths: [0].into(),
        };
        let observations = graph.to_observations(&[taken(&[0]), taken(&[1])]);
        assert!(observations.sites.iter().all(|site| site.place().is_none()));
        let mut coverage = Coverage::default();
        coverage.observed.insert(kind::GRAPH.into(), observations);
        assert_eq!(coverage.graph(), Some((graph, taken(&[0, 1]))));
    }
}
