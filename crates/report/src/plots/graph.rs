//! A subject's graph as a column of nodes, with arcs that lead down on its left and up on its right.
//! Unlike layers, this keeps every name readable however dense the graph is.

use std::collections::VecDeque;
use std::f64::consts::PI;

use lab_model::{Graph, Taken};

use super::drawing::{Anchor, BLUE, Drawing, Medium, Outline, PAPER, Paint, Point, RED};
use super::heading::{self, Symbol};
use super::plot::{Plot, file_name};
use super::svg;
use crate::coverage::graph_summary;

/// A graph with more edges is not drawn, as they would only fill the space.
pub const MAX_DRAWN_EDGES: usize = 3000;
const ROW: f64 = 30.0;
const BOX_HEIGHT: f64 = 22.0;
const MAX_NAME_WIDTH: f64 = 280.0;
const MAX_ARC_WIDTH: f64 = 300.0;
/// How far below the middle of a node an arc down leaves it, and how far above it one enters.
const OFFSET: f64 = 5.0;
const HEAD: f64 = 7.0;
const ARC_STEPS: u32 = 20;
const TAKEN: Paint = Paint::Stroke(BLUE, 1.2);
const MISSED: Paint = Paint::Dashes(RED, 0.9);

/// Draws a graph with what the tests took of it, unless it has more than [`MAX_DRAWN_EDGES`].
pub fn graph(subject: &str, graph: &Graph, taken: &Taken) -> Option<Plot> {
    if graph.edges.len() > MAX_DRAWN_EDGES {
        return None;
    }
    let mut drawing = Drawing::new(Medium::PAGE);
    let shortened = |name: &String| drawing.wrapped(name, MAX_NAME_WIDTH, 1).concat();
    let names = Vec::from_iter(graph.nodes.iter().map(shortened));
    let widths = names.iter().map(|name| drawing.room(name));
    let half_box = widths.fold(0.0, f64::max) / 2.0 + HEAD;
    let per_row = (MAX_ARC_WIDTH / names.len() as f64).min(14.0);
    let arc_width = |rows: usize| 2.0 * HEAD + per_row * rows as f64;
    let width = 2.0 * (half_box + HEAD + arc_width(names.len()));
    drawing.medium.width = width.max(Medium::PAGE.width).ceil();
    heading::title(&mut drawing, &[subject, &graph_summary(graph)]);
    let legend = [("taken", TAKEN), ("not taken", MISSED)];
    let legend = legend.map(|(name, paint)| (name.into(), Symbol::Line(paint)));
    heading::legend(&mut drawing, &legend);

    let (rows, top, middle) = (rows(graph), drawing.height, drawing.medium.width / 2.0);
    let height_of = |node: usize| top + ROW * (rows[node] as f64 + 0.5);
    // What was taken is drawn last, and so on top.
    for (paint, is_taken) in [(MISSED, false), (TAKEN, true)] {
        let (mut arcs, mut heads, mut hollows) = (Vec::new(), Vec::new(), Vec::new());
        for (position, edge) in graph.edges.iter().enumerate() {
            if taken.edges.contains(&position) != is_taken {
                continue;
            }
            let (from, to) = (rows[edge.from], rows[edge.to]);
            let side = if from < to { -1.0 } else { 1.0 };
            let tip = (middle + side * half_box, height_of(edge.to) + side * OFFSET);
            let start = (tip.0, height_of(edge.from) - side * OFFSET);
            arcs.push(arc(start, tip, side * arc_width(from.abs_diff(to))));
            heads.push(head(tip, side * HEAD));
            if edge.is_joint {
                hollows.push(head((tip.0 + side * 2.2, tip.1), side * (HEAD - 3.2)));
            }
        }
        drawing.path(arcs, paint);
        drawing.path(heads, Paint::Fill(paint.colour()));
        drawing.path(hollows, Paint::Fill(PAPER));
    }
    for (node, name) in names.iter().enumerate() {
        let (y, half_height) = (height_of(node), BOX_HEIGHT / 2.0);
        let corner = |sign: f64| (middle + sign * half_box, y + sign * half_height);
        let is_taken = taken.nodes.contains(&node) || [Graph::START, graph.end()].contains(&node);
        let paint = if is_taken { TAKEN } else { MISSED };
        drawing.path([Outline::rectangle(corner(-1.0), corner(1.0))], paint);
        drawing.text(name, (middle, y), Anchor::Middle);
    }
    drawing.height += ROW * names.len() as f64;
    Some(Plot {
        name: file_name(&["graph", subject]),
        description: format!("The graph of {subject}. {}", graph_summary(graph)),
        svg: svg::render(&drawing),
    })
}

/// The row of each node: the nearer to the start, the higher, and the end last.
fn rows(graph: &Graph) -> Vec<usize> {
    let (mut rows, mut placed) = (vec![graph.end(); graph.nodes.len()], 0);
    let mut pending = VecDeque::from([Graph::START]);
    while let Some(node) = pending.pop_front() {
        if rows[node] == graph.end() && node != graph.end() {
            (rows[node], placed) = (placed, placed + 1);
            let leaving = graph.edges.iter().filter(|edge| edge.from == node);
            pending.extend(leaving.map(|edge| edge.to));
        }
    }
    rows
}

/// Half an ellipse between two points that lie one above the other, with a short straight end for
/// the head. It bulges to the left if `width` is negative.
fn arc(start: Point, tip: Point, width: f64) -> Outline {
    let neck = HEAD.copysign(width);
    let curve = (0..=ARC_STEPS).map(|step| {
        let angle = PI * f64::from(step) / f64::from(ARC_STEPS);
        let share = (1.0 - angle.cos()) / 2.0;
        let x = start.0 + neck + (width - neck) * angle.sin();
        (x, start.1 + share * (tip.1 - start.1))
    });
    Outline::Line(Vec::from_iter([start].into_iter().chain(curve)))
}

/// The head of an arrow that points left to its tip, or right if `length` is negative.
fn head((x, y): Point, length: f64) -> Outline {
    let (base, half) = (x + length, length / 2.0);
    Outline::Polygon(vec![(x, y), (base, y - half), (base, y + half)])
}
