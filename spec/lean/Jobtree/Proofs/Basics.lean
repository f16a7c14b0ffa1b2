import Jobtree.Spec.Terms

/-! # Small facts about the definitions, and the case split over all rules -/

namespace Jobtree

section
variable {tree : Tree} {id other : JobId} {job : Job} {winner : Exception} {losers : List Exception}
  {cause : Option Exception}

@[simp, grind =] theorem set_job :
    (tree.set id job).job other = if other = id then job else tree.job other := rfl
@[simp, grind =] theorem set_made : (tree.set id job).made = tree.made := rfl
@[simp, grind =] theorem set_attach : (tree.set id job).attach = tree.attach := (rfl)
@[simp, grind =] theorem set_suppressedBy : (tree.set id job).suppressedBy = tree.suppressedBy := rfl

@[simp, grind =] theorem insert_job :
    (tree.insert id job).job other = if other = id then job else tree.job other := rfl
@[simp, grind =] theorem insert_made : (tree.insert id job).made = tree.made ++ [id] := rfl
@[simp, grind =] theorem insert_attach : (tree.insert id job).attach = tree.attach := rfl
@[simp, grind =] theorem insert_suppressedBy :
    (tree.insert id job).suppressedBy = tree.suppressedBy := rfl

@[simp, grind =] theorem suppress_job : (tree.suppress winner losers).job other = tree.job other := rfl
@[simp, grind =] theorem suppress_made : (tree.suppress winner losers).made = tree.made := rfl
@[simp, grind =] theorem suppress_attach : (tree.suppress winner losers).attach = tree.attach := rfl
@[simp, grind =] theorem suppress_suppressedBy {it : Exception} :
    (tree.suppress winner losers).suppressedBy it =
      tree.suppressedBy it ++ if it = winner then losers else [] := rfl

@[simp, grind =] theorem setCause_job : (tree.setCause winner cause).job other = tree.job other := rfl
@[simp, grind =] theorem setCause_made : (tree.setCause winner cause).made = tree.made := rfl
@[simp, grind =] theorem setCause_attach : (tree.setCause winner cause).attach = tree.attach := rfl
@[simp, grind =] theorem setCause_suppressedBy :
    (tree.setCause winner cause).suppressedBy = tree.suppressedBy := rfl

theorem set_job_self : (tree.set id job).job id = job := by simp

theorem set_set {first : Job} : (tree.set id first).set id job = tree.set id job := by
  simp only [Tree.set]; congr 1; funext other; split <;> rfl
end

@[simp] theorem flags :
    (Phase.new.isFinal = false ∧ Phase.active.isFinal = false ∧ Phase.completing.isFinal = false ∧
      Phase.cancelling.isFinal = false ∧ Phase.cancelled.isFinal ∧ Phase.completed.isFinal) ∧
    Phase.new.isCancelled = false ∧ Phase.active.isCancelled = false ∧
      Phase.completing.isCancelled = false ∧ Phase.cancelling.isCancelled ∧
      Phase.cancelled.isCancelled ∧ Phase.completed.isCancelled = false := by decide

theorem final_cases {phase : Phase} : phase.isFinal → phase = .cancelled ∨ phase = .completed := by
  cases phase <;> simp

theorem strict_or_kotlin (tree : Tree) : tree.attach = .strict ∨ tree.attach = .kotlin := by
  cases tree.attach <;> simp

@[grind =] theorem asChild_eq_some {node : Node} {job : JobId} :
    node.asChild = some job ↔ node = .child job := by cases node <;> simp [Node.asChild]

attribute [grind =] Node.asChild Job.isSwayedBy Job.finalException List.append_eq_nil_iff
  List.head?_eq_none_iff

@[grind =] theorem isTold_child {job : JobId} : (Node.child job).isTold := rfl

theorem mem_children {job : Job} {child : JobId} : child ∈ job.children ↔ .child child ∈ job.nodes := by
  simp [Job.children, asChild_eq_some]

@[grind →] theorem unfinished_child {tree : Tree} {job child : JobId}
    (found : Rules.unfinishedChild tree job = some child) :
    .child child ∈ (tree.job job).nodes ∧ (tree.job child).phase.isFinal = false :=
  ⟨mem_children.1 (List.mem_of_find?_eq_some found), by simpa using List.find?_some found⟩

@[grind →] theorem no_unfinished_child {tree : Tree} {job child : JobId}
    (found : Rules.unfinishedChild tree job = none) (listed : .child child ∈ (tree.job job).nodes) :
    (tree.job child).phase.isFinal := by
  simpa using List.find?_eq_none.1 found child (mem_children.2 listed)

/-- What a cancelling walk has left once it has skipped the nodes that are gone. -/
def skipGone (nodes rest : List Node) : List Node := rest.dropWhile (· ∉ nodes)

@[grind →] theorem skipGone_cons {nodes rest later : List Node} {node : Node}
    (skipped : skipGone nodes rest = node :: later) : node ∈ nodes ∧ later.length < rest.length := by
  unfold skipGone at skipped; induction rest <;> grind [List.dropWhile]

theorem mem_skipGone {nodes rest : List Node} {node : Node} (listed : node ∈ nodes) (due : node ∈ rest) :
    node ∈ skipGone nodes rest := by
  unfold skipGone; induction rest <;> grind [List.dropWhile]

theorem fold_skipGone {nodes rest : List Node} : rest.dropWhile (· ∉ nodes) = skipGone nodes rest := rfl

@[grind →] theorem head_listed {nodes : List Node} {node : Node} (first : nodes.head? = some node) :
    node ∈ nodes := List.mem_of_head? first

@[grind =] theorem cancellationFrom_isFailure {tree : Tree} {job : JobId} :
    (tree.cancellationFrom job).isFailure = false := by
  unfold Tree.cancellationFrom; split <;> grind [Exception.isFailure]

@[grind =] theorem finalException_eq_none {causes : List Exception} :
    finalException causes = none ↔ causes = [] := by
  cases causes <;> simp [finalException]

theorem finalException_of_failure {causes : List Exception} {first : Exception}
    (found : causes.find? (·.isFailure) = some first) : finalException causes = some first := by
  cases causes with
  | nil => simp at found
  | cons head tail => simp only [finalException, found]; rfl

theorem finalException_isFailure {causes : List Exception} {winner cause : Exception}
    (won : finalException causes = some winner) (recorded : cause ∈ causes) (fails : cause.isFailure) :
    winner.isFailure := by
  cases found : causes.find? (·.isFailure) with
  | none => grind
  | some first => have := finalException_of_failure found; grind

/-- The parent was made before the child. So no job is its own ancestor. -/
def Older (made : List JobId) (parent child : JobId) : Prop :=
  parent ∈ made ∧ child ∈ made ∧ made.idxOf parent < made.idxOf child

@[grind →] theorem Older.made {made : List JobId} {parent child : JobId} (older : Older made parent child) :
    parent ∈ made ∧ child ∈ made ∧ parent ≠ child := by grind [Older]

@[grind ←] theorem Older.append {made : List JobId} {parent child job : JobId}
    (older : Older made parent child ∨ (parent ∈ made ∧ child = job ∧ job ∉ made)) :
    Older (made ++ [job]) parent child := by
  have := @List.idxOf_lt_length_iff _ _ _ made parent
  grind [Older]

/-- Marks a step that is a literal, so that the `if`s within its fields are not split. -/
def WrittenOut (literal step : Step) : Prop := literal = step

theorem written_out {tree job law effect next reply throws step} :
    Step.mk tree job law effect next reply throws = step ↔
      WrittenOut ⟨tree, job, law, effect, next, reply, throws⟩ step := Iff.rfl

set_option hygiene false in
/-- Given `does : tree.step work = step`, leaves one goal for each branch of each rule, with `step` filled in. -/
macro "each_rule" : tactic => `(tactic| (
  cases work <;>
  simp only [Tree.step, Rules.start, Rules.create, Rules.adopt, Rules.inherit, Rules.link, Rules.cancel,
    Rules.addCause, Rules.endBody, Rules.closeToCancelling, Rules.beginCancelWalk, Rules.cancelWalk,
    Rules.endWalk, Rules.offer, Rules.offerFirst, Rules.offerFinal, Rules.unaccepted, Rules.end,
    Rules.seal, Rules.settle, Rules.closeToChildren, Rules.wait, Rules.publish, Rules.detach,
    Rules.finalWalk, Rules.register, Rules.dispose, Rules.rethrow, Rules.showCause, Rules.read,
    Rules.listChildren, Tree.list, Tree.unlist, set_job_self, set_set, set_attach, fold_skipGone] at does <;>
  (repeat' first
    | simp only [written_out] at does
      with_reducible change WrittenOut .. at does
      unfold WrittenOut at does; subst does; try dsimp only at *
    | split at does)))

/-- A branch of a rule needs more case splits than `grind` allows by default. -/
macro "branch" : tactic => `(tactic| (have := flags; grind (splits := 30)))

end Jobtree
