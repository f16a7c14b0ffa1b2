import Jobtree.Proofs.Reach

/-!
# Pending work drains

Each step lowers four numbers, taken in this order: the changes that can happen only once and are
still to come, the nodes that final jobs list, the weight of the pending items, and the entries that
reads of `children` have yet to pass.
-/

namespace Jobtree

variable {tree : Tree} {work : Work} {step : Step} {job : JobId} {new : Job} {size : Job → Nat}

def total (size : Job → Nat) (tree : Tree) : Nat := (tree.made.map fun job => size (tree.job job)).sum

theorem total_set (distinct : tree.made.Nodup) :
    total size (tree.set job new) + (if job ∈ tree.made then size (tree.job job) else 0) =
      total size tree + if job ∈ tree.made then size new else 0 := by
  simp only [total, set_made, set_job]
  generalize tree.made = made at distinct
  induction made <;> grind

theorem total_insert (distinct : tree.made.Nodup) (fresh : job ∉ tree.made) :
    total size (tree.insert job new) = total size tree + size new := by
  have := @total_set tree job new size distinct
  simp_all [total]

@[grind =] theorem total_suppress {winner losers} : total size (tree.suppress winner losers) = total size tree := rfl
@[grind =] theorem total_setCause {wrapper cause} : total size (tree.setCause wrapper cause) = total size tree := rfl
grind_pattern total_set => total size (tree.set job new)
grind_pattern total_insert => total size (tree.insert job new)

/-- A first cause counts twice, as it brings a walk with it, and so does an end, which may hide that cause. -/
@[grind] def credit (job : Job) : Nat :=
  (if job.ended then 0 else 2) + (if job.causes = [] then 2 else 0) + (if job.phase.isFinal then 0 else 1) +
    (if job.closedToChildren then 0 else 1) + if job.hidesCause then 1 else 0

@[simp] def Work.debt : Work → Nat
  | .create .. => 7
  | .beginCancelWalk _ => 1
  | _ => 0

@[grind] def leftover (job : Job) : Nat := if job.phase.isFinal then job.nodes.length else 0

@[simp] def Work.weight (tree : Tree) : Work → Nat
  | .wait _ child _ => if (tree.job child).phase.isFinal then 10 else 1
  | .settle .. => 9
  | .publish _ => 4
  | .offerFinal _ => 3
  | .cancelWalk _ rest _ => 2 * rest.length + 2
  | .inherit .. | .offerFirst _ | .link .. | .finalWalk .. | .read .. => 2
  | _ => 1

/-- Its next step lowers the first number, so until then it need weigh nothing. -/
def closesNext (tree : Tree) : List Work → Bool
  | .closeToChildren job :: _ => !(tree.job job).closedToChildren
  | _ => false

def weigh (tree : Tree) (stack : List Work) : Nat :=
  if closesNext tree stack then 0 else (stack.map (Work.weight tree)).sum

def debts (stack : List Work) : Nat := (stack.map Work.debt).sum

@[simp] def Work.unpassed (tree : Tree) : Work → Nat
  | .listChildren job passed _ => (Rules.unpassed tree job passed).length
  | _ => 0

def World.measure (world : World) : Nat × Nat × Nat × Nat :=
  (total credit world.tree + (world.stacks.map debts).sum, total leftover world.tree,
    (world.stacks.map (weigh world.tree)).sum,
    (world.stacks.map fun stack => (stack.map (Work.unpassed world.tree)).sum).sum)

/-- The step takes a read of `children` one entry further, and does nothing else. -/
def Passes (tree : Tree) (work : Work) (step : Step) : Prop :=
  ∃ job passed ahead node rest, work = .listChildren job passed ahead ∧
    Rules.unpassed tree job passed = node :: rest ∧
    step = { tree, job, law := .job 1, next := [.listChildren job (passed ++ [node]) rest] }

theorem unpassed_shrinks {passed rest : List Node} {node : Node}
    (first : Rules.unpassed tree job passed = node :: rest) :
    (Rules.unpassed tree job (passed ++ [node])).length < (Rules.unpassed tree job passed).length := by
  have : Rules.unpassed tree job (passed ++ [node]) = (Rules.unpassed tree job passed).filter (· ≠ node) := by
    simp [Rules.unpassed, Bool.and_comm]
  rw [this, first]
  exact List.length_filter_lt_length_iff_exists.2 ⟨node, by simp⟩

def WeighsAlike (old new : Tree) : Prop := ∀ job,
  (new.job job).phase.isFinal = (old.job job).phase.isFinal ∧
    (new.job job).closedToChildren = (old.job job).closedToChildren

def Lowers (tree : Tree) (work : Work) (new : Tree) (next : List Work) : Prop :=
  total credit new + debts next < total credit tree + work.debt ∨
  total credit new + debts next = total credit tree + work.debt ∧
    (total leftover new < total leftover tree ∨
      total leftover new = total leftover tree ∧ WeighsAlike tree new ∧ closesNext tree [work] = false ∧
        (closesNext tree next ∨ (next.map (Work.weight tree)).sum < work.weight tree))

set_option maxHeartbeats 800000 in
theorem step_lowers (sound : tree.Sound) (due : work.Due tree) (does : tree.step work = step) :
    Passes tree work step ∨ Lowers tree work step.tree step.next := by
  have distinct := sound.distinct
  have final := fun job => (sound.coherent job).final
  have sealed := fun job => (sound.coherent job).sealed
  have running := fun job => (sound.coherent job).running
  clear sound
  each_rule <;> (first | exact .inl ⟨_, _, _, _, _, rfl, ‹_›, rfl⟩ | refine .inr ?_) <;>
    simp only [Work.Due] at due <;> unfold Lowers debts <;>
    simp only [apply_ite (List.map _), apply_ite List.sum, List.map_append, List.sum_append, List.map_cons,
      List.sum_cons, List.map_nil, List.sum_nil, Work.debt, Work.weight, WeighsAlike] <;>
    (have := flags; grind (splits := 30) [closesNext])

theorem unwind_sum {exception : Exception} {stack : List Work} {size : Work → Nat}
    (same : ∀ work walk : Work, work.catches exception = some walk → size walk = size work) :
    ((unwind exception stack).map size).sum ≤ (stack.map size).sum := by
  induction stack with
  | nil => simp [unwind]
  | cons work _ ih =>
    unfold unwind; split
    · simp [same _ _ ‹_›]
    · simp only [List.map_cons, List.sum_cons]; omega

theorem leaves_sum {rest : List Work} {size : Work → Nat}
    (same : ∀ exception (work walk : Work), work.catches exception = some walk → size walk = size work) :
    ((step.leaves rest).map size).sum ≤ (step.next.map size).sum + (rest.map size).sum := by
  unfold Step.leaves; split
  · simpa using unwind_sum (stack := step.next ++ rest) (same _)
  · simp

theorem closesNext_append {first rest : List Work} (some : first ≠ []) :
    closesNext tree (first ++ rest) = closesNext tree first := by
  match first with
  | work :: _ => cases work <;> rfl

theorem WeighsAlike.weigh {new : Tree} (alike : WeighsAlike tree new) : weigh new = weigh tree := by
  have weights : Work.weight new = Work.weight tree := by
    funext work; cases work <;> simp [(alike _).1]
  have closes : closesNext new = closesNext tree := by
    funext stack; unfold closesNext; split <;> simp [(alike _).2]
  funext stack; simp only [Jobtree.weigh, weights, closes]

theorem weigh_leaves {rest : List Work} (stays : closesNext tree [work] = false)
    (lighter : closesNext tree (tree.step work).next ∨
      ((tree.step work).next.map (Work.weight tree)).sum < work.weight tree) :
    weigh tree ((tree.step work).leaves rest) < weigh tree (work :: rest) := by
  have old : weigh tree (work :: rest) = work.weight tree + (rest.map (Work.weight tree)).sum := by
    have := closesNext_append (tree := tree) (first := [work]) (rest := rest) (by simp)
    simp_all [weigh]
  rcases lighter with closes | lighter
  · have some : (tree.step work).next ≠ [] := fun none => by simp [none, closesNext] at closes
    have : (tree.step work).leaves rest = (tree.step work).next ++ rest := by
      unfold Step.leaves; split
      · exact (some (step_throws rfl ‹_›).1).elim
      · rfl
    have positive : 0 < work.weight tree := by cases work <;> simp; split <;> omega
    rw [this, old, weigh, closesNext_append some, if_pos closes]; omega
  · have := leaves_sum (step := tree.step work) (rest := rest) (size := Work.weight tree) fun _ _ _ caught => by
      obtain ⟨_, _, _, _, rfl, rfl⟩ | ⟨_, _, _, rfl, rfl⟩ := catches_cases caught <;> rfl
    rw [old, weigh]; split <;> omega

theorem World.Throws.keep {world next : World} (throws : world.Throws next) :
    world.Leads next ∧ next.measure = world.measure := by
  induction throws with
  | none => exact ⟨.here, rfl⟩
  | more _ moves ih =>
    refine ⟨ih.1.move _ moves, .trans ?_ ih.2⟩
    obtain ⟨tree, -, same | ⟨_, _, _, _, _, before, after, caught⟩⟩ := World.threw moves
    · simp only [World.measure, tree, same]
    · obtain ⟨_, _, _, _, rfl, rfl⟩ | ⟨_, _, _, rfl, rfl⟩ := catches_cases caught <;>
        simp [World.measure, tree, before, after, debts, weigh, closesNext]

theorem World.StepsFrom.lowers {start next : World} (steps : next.StepsFrom start) :
    Prod.Lex (· < ·) (Prod.Lex (· < ·) (Prod.Lex (· < ·) (· < ·))) next.measure start.measure := by
  obtain ⟨reachable, world, _, throws, moves⟩ := steps
  replace reachable := reachable.leads throws.keep.1
  rw [← throws.keep.2]
  obtain ⟨left, work, rest, right, before, after, tree, -⟩ := World.stepped moves
  have lowers := step_lowers reachable.run.sound (reachable.run.due (work := work) (rest := rest)
    (by simp [before])) rfl
  have owes : debts ((world.tree.step work).leaves rest) ≤ debts (world.tree.step work).next + debts rest :=
    leaves_sum fun _ _ _ caught => by
      obtain ⟨_, _, _, _, rfl, rfl⟩ | ⟨_, _, _, rfl, rfl⟩ := catches_cases caught <;> rfl
  have owed : debts (work :: rest) = work.debt + debts rest := rfl
  simp only [World.measure, before, after, tree, Prod.lex_def, List.map_append, List.sum_append, List.map_cons,
    List.sum_cons]
  obtain ⟨_, _, _, _, _, rfl, first, passes⟩ | fewer | ⟨same, fewer | ⟨_, alike, stays, lighter⟩⟩ := lowers
  · simpa [passes, Step.leaves, debts, weigh, closesNext] using unpassed_shrinks first
  · omega
  · omega
  · have := weigh_leaves (rest := rest) stays lighter
    rw [alike.weigh]; omega

theorem stepsFrom_wellFounded : WellFounded World.StepsFrom :=
  Subrelation.wf (fun steps => steps.lowers)
    (InvImage.wf World.measure
      (Prod.lex Nat.lt_wfRel (Prod.lex Nat.lt_wfRel (Prod.lex Nat.lt_wfRel Nat.lt_wfRel))).wf)

end Jobtree
