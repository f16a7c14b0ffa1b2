import Jobtree.Proofs.Handlers

/-! # At rest, a job whose body has ended is final or waits for a child -/

namespace Jobtree

variable {tree : Tree} {work : Work} {step : Step} {world : World} {job : JobId}

theorem HasUnwound.cons {history : List Event} {event : Event} (unwound : HasUnwound history) :
    HasUnwound (event :: history) := unwound.imp fun _ => .imp_left (List.mem_cons_of_mem _)

theorem step_publishes (does : tree.step work = step) :
    (step.tree.job job).sealed → (step.tree.job job).phase.isFinal = false →
      .publish job ∈ step.next ∨
      (work ≠ .publish job ∧ (tree.job job).sealed ∧ (step.tree.job job).causes = (tree.job job).causes ∧
        (tree.job job).phase.isFinal = false) ∨ ((tree.job job).sealed ∧ (tree.job job).ended = false) := by
  each_rule <;> branch

/-- Only a job with a cause can be stranded between being sealed and being final. -/
theorem World.Reachable.published (reachable : world.Reachable) (rests : world.AtRest)
    (sealed : (world.tree.job job).sealed) (spared : (world.tree.job job).causes = [] ∨ ¬world.Unwound) :
    (world.tree.job job).phase.isFinal := by
  refine Decidable.byContradiction fun unfinished => rests.not_owed (Duty := (· = .publish job)) <|
    reachable.run.owed (Undone := fun tree history => (tree.job job).sealed ∧
        (tree.job job).phase.isFinal = false ∧ ((tree.job job).causes = [] ∨ ¬HasUnwound history))
      (by simp) (fun tree _ history work _ run _ undone => ?_) (by simp) ?_ ⟨sealed, by simpa using unfinished, spared⟩
  · have := step_publishes rfl undone.1 undone.2.1
    have := (run.sound.coherent job).sealed
    have := @HasUnwound.cons history ⟨tree, work⟩
    grind
  · rintro _ _ _ undone unwound rfl
    exact .inr (undone.2.2.resolve_right (· unwound))

@[simp] def Work.settles (job : JobId) : Work → Prop
  | .settle settled _ | .wait settled .. => settled = job
  | _ => False

/-- Its body has ended, and it is neither sealed nor on a child's list. -/
def Unsettled (tree : Tree) (job : JobId) : Prop :=
  (tree.job job).ended ∧ (tree.job job).sealed = false ∧ ∀ child, .waiter job ∉ (tree.job child).nodes

theorem step_keeps_waiter {child : JobId} (made : child ∈ tree.made) (does : tree.step work = step) :
    .waiter job ∈ (tree.job child).nodes →
      .waiter job ∈ (step.tree.job child).nodes ∨ .settle job true ∈ step.next := by
  have : (Node.waiter job).asChild.isNone := rfl
  each_rule <;> first | with_reducible exact .inl | branch

theorem step_settles (does : tree.step work = step) :
    (step.tree.job job).ended → (step.tree.job job).sealed = false →
      (∃ next ∈ step.next, next.settles job) ∨
      (∃ child waited, work = .wait job child waited ∧ .waiter job ∈ (step.tree.job child).nodes) ∨
      (¬work.settles job ∧ (tree.job job).ended ∧ (tree.job job).sealed = false) := by
  each_rule <;> simp [-set_job, -insert_job, or_and_right, exists_or, and_assoc] <;> branch

theorem World.Reachable.settled (reachable : world.Reachable) (rests : world.AtRest) (whole : ¬world.Unwound) :
    ¬Unsettled world.tree job := by
  refine fun unsettled => rests.not_owed (Duty := Work.settles job) <|
    reachable.run.owed (Undone := fun tree history => Unsettled tree job ∧ ¬HasUnwound history)
      (by simp [Unsettled]) (fun tree _ history work _ run _ ⟨⟨ended, open_, unlisted⟩, whole⟩ => ?_) (by simp)
      (fun _ _ _ undone unwound => (undone.2 unwound).elim) ⟨unsettled, whole⟩
  rcases step_settles rfl ended open_ with
    next | ⟨child, _, _, listed⟩ | ⟨other, ended, open_⟩
  · exact .inl next
  · exact (unlisted child listed).elim
  · by_cases resumed : .settle job true ∈ (tree.step work).next
    · exact .inl ⟨_, resumed, rfl⟩
    · refine .inr ⟨other, .inl ⟨⟨ended, open_, fun child listed => ?_⟩, fun unwound => whole unwound.cons⟩⟩
      exact (step_keeps_waiter (run.sound.waiter _ _ listed).1.1.2.1 rfl listed).elim (unlisted child) resumed

theorem World.Reachable.final_or_waiting (reachable : world.Reachable) (rests : world.AtRest)
    (whole : ¬world.Unwound) (ended : (world.tree.job job).ended) :
    (world.tree.job job).phase.isFinal ∨
      ∃ child, .child child ∈ (world.tree.job job).nodes ∧ (world.tree.job child).phase.isFinal = false := by
  by_cases sealed : (world.tree.job job).sealed
  · exact .inl (reachable.published rests sealed (.inr whole))
  · obtain ⟨child, listed⟩ : ∃ child, .waiter job ∈ (world.tree.job child).nodes := by
      simpa [Unsettled, ended, sealed] using reachable.settled (job := job) rests whole
    have := reachable.emptied (job := child) rests
    have := reachable.run.sound.waiter _ _ listed
    exact .inr ⟨child, by grind⟩

theorem World.Reachable.all_final (reachable : world.Reachable) (rests : world.AtRest) (whole : ¬world.Unwound)
    (ended : ∀ job ∈ world.tree.made, (world.tree.job job).ended) (job : JobId) (made : job ∈ world.tree.made) :
    (world.tree.job job).phase.isFinal :=
  (reachable.final_or_waiting rests whole (ended job made)).elim id fun ⟨child, listed, unfinished⟩ =>
    have older := (reachable.run.sound.listed _ _ listed).1
    have := List.idxOf_lt_length_iff.2 older.2.1
    have := older.2.2
    by simp [reachable.all_final rests whole ended child older.2.1] at unfinished
termination_by world.tree.made.length - world.tree.made.idxOf job

end Jobtree
