//! The reason for each miss, from a fully associative LRU cache run beside the real one.

use hashbrown::HashMap;

use crate::{Access, Action, Lookup, MissClass};

/// The shadows of all caches of one level.
#[derive(Debug, Default)]
pub(crate) struct Classifier {
    lines: u64,
    shadows: Vec<Shadow>,
}

impl Classifier {
    /// Cold shadows of `lines` lines each.
    pub fn new(lines: u64) -> Self {
        Self { lines, shadows: Vec::new() }
    }

    pub fn classify(&mut self, access: &mut Access) {
        let class = match access.lookup {
            Lookup::Merged => return,
            Lookup::Bypass => Some(MissClass::Bypass),
            lookup => {
                let cache = access.cache as usize;
                if self.shadows.len() <= cache {
                    self.shadows.resize_with(cache + 1, Shadow::default);
                }
                let before =
                    self.shadows[cache].touch(access.address, access.allocates, self.lines);
                match lookup {
                    Lookup::Miss => Some(before),
                    Lookup::SectorMiss => Some(MissClass::Sector),
                    _ => None,
                }
            }
        };
        access.class = class.filter(|_| access.action == Action::Read);
    }
}

/// A recency list of the lines held, and a record of every line ever held.
#[derive(Debug)]
struct Shadow {
    /// The node that a line had last; it has left if that node now holds another.
    nodes_by_line: HashMap<u64, u32>,
    /// A ring through node 0, which holds no line: its `older` is the most recent.
    nodes: Vec<Node>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Node {
    line: u64,
    older: u32,
    newer: u32,
}

impl Default for Shadow {
    fn default() -> Self {
        Self { nodes_by_line: HashMap::new(), nodes: vec![Node::default()] }
    }
}

impl Shadow {
    /// Uses a line, and gives the class that a miss on it has.
    fn touch(&mut self, line: u64, allocates: bool, capacity: u64) -> MissClass {
        let (class, mut node) = match self.nodes_by_line.get(&line) {
            Some(&node) if self.nodes[node as usize].line == line => (MissClass::Conflict, node),
            Some(_) => (MissClass::Capacity, self.nodes[0].newer),
            None => (MissClass::Compulsory, self.nodes[0].newer),
        };
        if class != MissClass::Conflict {
            if !allocates {
                return class;
            }
            if self.nodes.len() as u64 <= capacity {
                node = self.nodes.len() as u32;
                self.nodes.push(Node { line, older: node, newer: node });
            }
            self.nodes_by_line.insert(line, node);
        }
        let Node { older, newer, .. } = self.nodes[node as usize];
        self.nodes[older as usize].newer = newer;
        self.nodes[newer as usize].older = older;
        let latest = std::mem::replace(&mut self.nodes[0].older, node);
        self.nodes[latest as usize].newer = node;
        self.nodes[node as usize] = Node { line, older: latest, newer: 0 };
        class
    }
}
