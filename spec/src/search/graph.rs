//! The graph that a search leaves: paths, cycles, and which states can still reach a goal.

/// States are numbered from 0, in the order in which the search reached them.
pub(crate) type StateId = usize;

#[derive(Debug)]
pub(crate) struct Edge<Label> {
    pub label: Label,
    pub to: StateId,
}

/// Labelled edges between numbered states.
#[derive(Debug)]
pub(crate) struct Graph<Label> {
    /// The edges out of each state, oldest first.
    pub edges: Vec<Vec<Edge<Label>>>,
    /// For each state, the one from which the search first reached it. A start is its own.
    pub(super) parents: Vec<StateId>,
}

impl<Label> Default for Graph<Label> {
    fn default() -> Self {
        Self { edges: Vec::new(), parents: Vec::new() }
    }
}

impl<Label> Graph<Label> {
    /// The labels along the path by which the search first reached a state.
    pub fn path_to(&self, mut state: StateId) -> impl Iterator<Item = &Label> {
        let mut backwards = Vec::new();
        while self.parents[state] != state {
            let edge = self.edges[self.parents[state]].iter().find(|edge| edge.to == state);
            backwards.push(&edge.expect("a parent has an edge to its child").label);
            state = self.parents[state];
        }
        backwards.into_iter().rev()
    }

    /// For each state, whether it is a goal or has a path to one.
    pub fn leads_to(&self, is_goal: impl Fn(StateId) -> bool) -> Vec<bool> {
        let mut reversed = Vec::new();
        for (from, edges) in self.edges.iter().enumerate() {
            reversed.extend(edges.iter().map(|edge| (edge.to, from)));
        }
        reversed.sort_unstable();
        let mut leads = Vec::from_iter((0..self.edges.len()).map(is_goal));
        let mut pending = Vec::from_iter((0..leads.len()).filter(|&state| leads[state]));
        while let Some(state) = pending.pop() {
            let into = &reversed[reversed.partition_point(|&(to, _)| to < state)..];
            for &(_, from) in into.iter().take_while(|&&(to, _)| to == state) {
                if !std::mem::replace(&mut leads[from], true) {
                    pending.push(from);
                }
            }
        }
        leads
    }

    /// A state that leads back to itself by edges whose labels are all `wanted`, if there is one.
    pub fn state_on_cycle(&self, wanted: impl Fn(&Label) -> bool) -> Option<StateId> {
        let states = self.edges.len();
        let (mut is_seen, mut is_on_path) = (vec![false; states], vec![false; states]);
        // A depth-first walk. Each item says whether its state is to be entered or left.
        let mut stack = Vec::from_iter((0..states).rev().map(|state| (state, true)));
        while let Some((state, enters)) = stack.pop() {
            if !enters {
                is_on_path[state] = false;
            } else if is_on_path[state] {
                return Some(state);
            } else if !std::mem::replace(&mut is_seen[state], true) {
                is_on_path[state] = true;
                stack.push((state, false));
                let edges = self.edges[state].iter().filter(|edge| wanted(&edge.label));
                stack.extend(edges.map(|edge| (edge.to, true)));
            }
        }
        None
    }
}
