//! Turns a control-flow graph into a tree (Ramsey, "Beyond Relooper", ICFP 2022).
//!
//! Requires: the graph is reducible, each loop has one latch, and values leave a loop only through parameters.
//! Ensures: code that is not part of a loop lies outside it, so work-items that leave early meet the rest there.

use crate::ir::*;

/// A basic block. Node 0 is the entry.
#[derive(Debug, Default)]
pub struct Node {
    pub params: Vec<Value>,
    pub statements: Vec<Statement>,
    pub branch: Branch,
}

#[derive(Debug, Default)]
pub enum Branch {
    #[default]
    Return,
    Always(Edge),
    If(Value, Edge, Edge),
}

#[derive(Debug)]
pub struct Edge {
    pub to: usize,
    pub arguments: Vec<Value>,
}

/// The function, and the latch of each of its loops.
pub fn structurise(mut defs: Definitions, nodes: Vec<Node>) -> (Function, Vec<(Label, usize)>) {
    let graph = Graph::analyse(&nodes);
    let exit = defs.label();
    let mut builder = Builder {
        block_labels: nodes.iter().map(|_| defs.label()).collect(),
        loop_labels: nodes.iter().map(|_| defs.label()).collect(),
        defs,
        nodes,
        graph,
        exit,
    };
    let body = builder.tree(0, Vec::new(), Vec::new());
    let latches = builder.graph.latches.iter().zip(&builder.loop_labels);
    let loops = latches.filter_map(|(latches, &label)| Some((label, *latches.first()?))).collect();
    (Function { defs: builder.defs, body: Block { label: exit, params: Vec::new(), body } }, loops)
}

/// The nodes in reverse postorder. Unreachable nodes are left out.
pub fn reverse_postorder(count: usize, successors: impl Fn(usize) -> Vec<usize>) -> Vec<usize> {
    let (mut seen, mut order) = (vec![false; count], Vec::new());
    let mut stack = vec![(0, successors(0))];
    seen[0] = true;
    while let Some((node, pending)) = stack.last_mut() {
        match pending.pop() {
            Some(next) if !std::mem::replace(&mut seen[next], true) => stack.push((next, successors(next))),
            Some(_) => {}
            None => {
                order.push(*node);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}

struct Graph {
    rank: Vec<usize>,
    latches: Vec<Vec<usize>>,
    /// The header of the innermost loop that holds each node.
    loop_of: Vec<Option<usize>>,
    /// The nodes that follow a block opened after each node's statements, in order.
    merges: Vec<Vec<usize>>,
    /// The nodes that follow a block opened around each loop, in order.
    after_loop: Vec<Vec<usize>>,
    has_block: Vec<bool>,
}

impl Graph {
    fn is_header(&self, node: usize) -> bool {
        self.loop_of[node] == Some(node)
    }

    fn analyse(nodes: &[Node]) -> Self {
        let count = nodes.len();
        let successors = |node: usize| match &nodes[node].branch {
            Branch::Return => vec![],
            Branch::Always(edge) => vec![edge.to],
            Branch::If(_, then, otherwise) => vec![then.to, otherwise.to],
        };
        let order = reverse_postorder(count, successors);
        let mut rank = vec![usize::MAX; count];
        order.iter().enumerate().for_each(|(position, &node)| rank[node] = position);
        let (mut forward, mut latches) = (vec![Vec::new(); count], vec![Vec::new(); count]);
        for &node in &order {
            for next in successors(node) {
                if rank[next] > rank[node] { &mut forward[next] } else { &mut latches[next] }.push(node);
            }
        }

        // In a reducible graph the forward edges alone decide dominance (Cooper, Harvey and Kennedy, 2001).
        let mut dominator = vec![0; count];
        for &node in &order[1..] {
            let meet = |mut a: usize, mut b: usize| {
                while a != b {
                    if rank[a] > rank[b] { a = dominator[a] } else { b = dominator[b] }
                }
                a
            };
            dominator[node] = forward[node].iter().copied().reduce(meet).expect("a reachable node has a predecessor");
        }

        // Outer loops come first, so inner ones overwrite them.
        let (mut loop_of, mut parent) = (vec![None; count], vec![None; count]);
        for &header in order.iter().filter(|&&node| !latches[node].is_empty()) {
            parent[header] = loop_of[header].replace(header);
            let mut pending = latches[header].clone();
            while let Some(node) = pending.pop() {
                if loop_of[node].replace(header) != Some(header) {
                    pending.extend(forward[node].iter().chain(&latches[node]));
                }
            }
        }

        let loops_around = |node: usize| std::iter::successors(loop_of[node], |&header: &usize| parent[header]);
        let (mut merges, mut after_loop) = (vec![Vec::new(); count], vec![Vec::new(); count]);
        let mut has_block = vec![false; count];
        for &node in &order[1..] {
            let left = loops_around(dominator[node]).take_while(|&header| loops_around(node).all(|own| own != header));
            match left.last() {
                Some(header) => after_loop[header].push(node),
                None if forward[node].len() > 1 => merges[dominator[node]].push(node),
                None => continue,
            }
            has_block[node] = true;
        }
        Self { rank, latches, loop_of, merges, after_loop, has_block }
    }
}

struct Builder {
    defs: Definitions,
    nodes: Vec<Node>,
    graph: Graph,
    block_labels: Vec<Label>,
    loop_labels: Vec<Label>,
    exit: Label,
}

impl Builder {
    /// `statements`, then `node` given `arguments`, then all that it dominates.
    fn tree(&mut self, node: usize, arguments: Vec<Value>, mut statements: Vec<Statement>) -> Region {
        let params = std::mem::take(&mut self.nodes[node].params);
        if !self.graph.is_header(node) {
            if !params.is_empty() {
                let label = self.defs.label();
                let body = Region { statements: Vec::new(), exit: Exit::Jump(label, arguments) };
                statements.push(Statement::Block(Block { label, params, body }));
            }
            return self.node(node, statements);
        }
        let looping = Block { label: self.loop_labels[node], params, body: self.node(node, Vec::new()) };
        let followers = std::mem::take(&mut self.graph.after_loop[node]);
        self.followed_by(statements, Exit::Loop(Box::new(looping), arguments), &followers)
    }

    fn node(&mut self, node: usize, mut statements: Vec<Statement>) -> Region {
        statements.append(&mut self.nodes[node].statements);
        let followers = std::mem::take(&mut self.graph.merges[node]);
        let exit = match std::mem::take(&mut self.nodes[node].branch) {
            Branch::Return => Exit::Jump(self.exit, Vec::new()),
            Branch::Always(edge) if followers.is_empty() => return self.edge(node, edge, statements),
            Branch::Always(_) => unreachable!("a node with one successor dominates no merge"),
            Branch::If(condition, then, otherwise) => {
                Exit::choose(condition, self.edge(node, then, Vec::new()), self.edge(node, otherwise, Vec::new()))
            }
        };
        self.followed_by(statements, exit, &followers)
    }

    /// `statements`, then `exit` inside one block for each of `followers`, each followed by that node.
    fn followed_by(&mut self, mut statements: Vec<Statement>, exit: Exit, followers: &[usize]) -> Region {
        let Some((&last, earlier)) = followers.split_last() else { return Region { statements, exit } };
        let body = self.followed_by(Vec::new(), exit, earlier);
        let params = if self.graph.is_header(last) {
            let types: Vec<_> = self.nodes[last].params.iter().map(|&param| self.defs[param].ty).collect();
            types.into_iter().map(|ty| self.defs.param(ty)).collect()
        } else {
            std::mem::take(&mut self.nodes[last].params)
        };
        statements.push(Statement::Block(Block { label: self.block_labels[last], params: params.clone(), body }));
        self.tree(last, params, statements)
    }

    fn edge(&mut self, from: usize, Edge { to, arguments }: Edge, statements: Vec<Statement>) -> Region {
        if self.graph.rank[to] <= self.graph.rank[from] {
            Region { statements, exit: Exit::Jump(self.loop_labels[to], arguments) }
        } else if self.graph.has_block[to] {
            Region { statements, exit: Exit::Jump(self.block_labels[to], arguments) }
        } else {
            self.tree(to, arguments, statements)
        }
    }
}
