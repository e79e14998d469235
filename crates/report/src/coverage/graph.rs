//! A subject's graph and its basis of paths, as text, as a table, as JSON and as DOT.

use lab_model::{Graph, Taken};
use serde::Serialize;

use crate::{Table, counted, one_line};

/// The key `graph` in the JSON of `lab coverage`.
#[derive(Serialize)]
pub struct GraphJson {
    cyclomatic_number: usize,
    nodes: Vec<String>,
    edges: Vec<EdgeJson>,
    paths: Vec<PathJson>,
}

#[derive(Serialize)]
struct EdgeJson {
    from: String,
    to: String,
    alone: bool,
    taken: bool,
}

#[derive(Serialize)]
struct PathJson {
    nodes: Vec<String>,
    taken: bool,
}

/// One sentence on the size of a graph.
pub fn graph_summary(graph: &Graph) -> String {
    format!(
        "The graph has {} and {}, so its cyclomatic number is {}.",
        counted(graph.nodes.len(), "node"),
        counted(graph.edges.len(), "edge"),
        graph.cyclomatic_number()
    )
}

/// The size of a graph, and if the text `is_whole`, each of its basis paths.
pub fn graph_text(graph: &Graph, taken: &Taken, is_whole: bool) -> String {
    let mut text = graph_summary(graph);
    if !is_whole {
        return text + "\n--long lists its basis paths, and --format dot gives it to Graphviz.";
    }
    for row in paths_table(graph, taken).rows {
        text += &format!("\n{:>6}  {:<9}  {}", row[0], row[1], row[2]);
    }
    text
}

/// A table of the basis paths.
pub fn paths_table(graph: &Graph, taken: &Taken) -> Table {
    let rows = graph.paths.iter().enumerate().map(|(position, path)| {
        let is_taken = taken.paths.contains(&position);
        vec![
            (position + 1).to_string(),
            if is_taken { "taken" } else { "not taken" }.into(),
            one_line(&names(graph, path).join(" → ")),
        ]
    });
    Table::new(&["Path", "By the tests", "Nodes"], 3, rows).titled("A basis of paths")
}

/// Converts a graph for the JSON of `lab coverage`.
pub fn graph_json(graph: &Graph, taken: &Taken) -> GraphJson {
    let edges = graph
        .edges
        .iter()
        .zip(0..)
        .map(|(edge, position)| EdgeJson {
            from: graph.nodes[edge.from].clone(),
            to: graph.nodes[edge.to].clone(),
            alone: !edge.is_joint,
            taken: taken.edges.contains(&position),
        });
    let paths = graph
        .paths
        .iter()
        .zip(0..)
        .map(|(path, position)| PathJson {
            nodes: names(graph, path),
            taken: taken.paths.contains(&position),
        });
    GraphJson {
        cyclomatic_number: graph.cyclomatic_number(),
        nodes: graph.nodes.clone(),
        edges: edges.collect(),
        paths: paths.collect(),
    }
}

/// Writes a graph for Graphviz. What no test took is red and dashed, and a joint edge has a hollow head.
pub fn dot(subject: &str, graph: &Graph, taken: &Taken) -> String {
    const MISSED: &str = ", color=\"#D55E00\", style=dashed";
    let label = quoted(&format!("{subject}: {}", graph_summary(graph)));
    let mut text = format!("digraph {{\n  label={label};\n");
    for (node, name) in graph.nodes.iter().enumerate() {
        let (shape, style) = if [Graph::START, graph.end()].contains(&node) {
            ("ellipse", "")
        } else if taken.nodes.contains(&node) {
            ("box", "")
        } else {
            ("box", MISSED)
        };
        text += &format!(
            "  n{node} [label={}, shape={shape}{style}];\n",
            quoted(name)
        );
    }
    for (position, edge) in graph.edges.iter().enumerate() {
        let head = if edge.is_joint { "empty" } else { "normal" };
        let is_taken = taken.edges.contains(&position);
        let style = if is_taken { "" } else { MISSED };
        let (from, to) = (edge.from, edge.to);
        text += &format!("  n{from} -> n{to} [arrowhead={head}{style}];\n");
    }
    text + "}"
}

fn names(graph: &Graph, path: &[usize]) -> Vec<String> {
    Vec::from_iter(path.iter().map(|node| graph.nodes[*node].clone()))
}

/// A label of DOT, in which Graphviz would also expand escapes such as `\N`, and entities.
fn quoted(text: &str) -> String {
    let text = one_line(text).replace('\\', "\\\\").replace('"', "\\\"");
    format!("\"{}\"", text.replace('&', "&amp;"))
}

#[cfg(test)]
mod tests {
    use lab_model::Edge;

    use super::*;

    #[test]
    fn a_name_stays_text_in_dot() {
        let graph = Graph {
            nodes: ["(start)", r#"a\N"];&lt;\"#, "(end)"]
                .map(String::from)
                .into(),
            edges: vec![Edge::alone(0, 1), Edge::alone(1, 2)],
            paths: vec![vec![0, 1, 2]],
        };
        let taken = Taken {
            edges: [0].into(),
            ..Taken::default()
        };
        let expected = r##"digraph {
  label="s: The graph has 3 nodes and 2 edges, so its cyclomatic number is 1.";
  n0 [label="(start)", shape=ellipse];
  n1 [label="a\\N\"];&amp;lt;\\", shape=box, color="#D55E00", style=dashed];
  n2 [label="(end)", shape=ellipse];
  n0 -> n1 [arrowhead=normal];
  n1 -> n2 [arrowhead=normal, color="#D55E00", style=dashed];
}"##;
        assert_eq!(dot("s", &graph, &taken), expected);
    }
}
