//! Lines in the order of their use.

use hashbrown::HashMap;

/// The node that holds no line. Its `older` is the most recent line, and its `newer` the oldest.
const HEAD: u32 = 0;

#[derive(Debug, Default)]
pub(super) struct Recency {
    nodes_by_line: HashMap<u64, u32>,
    /// A ring through [`HEAD`], once it has been cleared.
    nodes: Vec<Node>,
    /// Nodes that lines have left, which are not in the ring.
    free_nodes: Vec<u32>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Node {
    line: u64,
    older: u32,
    newer: u32,
}

impl Recency {
    pub fn clear(&mut self) {
        self.nodes_by_line.clear();
        self.free_nodes.clear();
        self.nodes.clear();
        self.nodes.push(Node::default());
    }

    /// Makes a line the latest, whether it was there or not.
    #[inline]
    pub fn touch(&mut self, line: u64) {
        let Self { nodes_by_line, nodes, free_nodes } = self;
        let latest = nodes[HEAD as usize].older;
        if latest != HEAD && nodes[latest as usize].line == line {
            return;
        }
        let known = nodes_by_line.entry(line).and_modify(|&mut node| unlink(nodes, node));
        let node = *known.or_insert_with(|| {
            free_nodes.pop().unwrap_or_else(|| {
                nodes.push(Node::default());
                nodes.len() as u32 - 1
            })
        });
        nodes[HEAD as usize].older = node;
        nodes[latest as usize].newer = node;
        nodes[node as usize] = Node { line, older: latest, newer: HEAD };
    }

    pub fn remove(&mut self, line: u64) {
        if let Some(node) = self.nodes_by_line.remove(&line) {
            unlink(&mut self.nodes, node);
            self.free_nodes.push(node);
        }
    }

    /// It must have a line.
    pub fn oldest(&self) -> u64 {
        self.nodes[self.nodes[HEAD as usize].newer as usize].line
    }

    /// Its lines, in no order.
    pub fn lines(&self) -> impl Iterator<Item = u64> {
        self.nodes_by_line.keys().copied()
    }
}

#[inline]
fn unlink(nodes: &mut [Node], node: u32) {
    let Node { older, newer, .. } = nodes[node as usize];
    nodes[older as usize].newer = newer;
    nodes[newer as usize].older = older;
}
