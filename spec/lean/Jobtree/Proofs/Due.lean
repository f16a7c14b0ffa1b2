import Jobtree.Proofs.Sound

/-! # What holds of each pending item, and so of the step that does it -/

namespace Jobtree

/-- What must be so for an item to be pending. Nothing that happens later undoes it. -/
@[simp] def Work.Due (tree : Tree) : Work → Prop
  | .create _ recipe => ∀ parent, recipe.parent = some parent → parent ∈ tree.made
  | .link job parent => tree.attach = .kotlin ∧ tree.Awaits parent job
  | .inherit job parent => Older tree.made parent job
  | .cancel job cause source => job ∈ tree.made ∧
    (∀ child, source = .child child → Older tree.made job child ∧ cause.isFailure ∧
      (tree.job job).kind.isSupervisor = false ∧ (tree.job child).kind.isScoped = false) ∧
    ∀ parent, source = .parent parent → Older tree.made parent job ∧ cause.isFailure = false
  | .settle job _ => job ∈ tree.made ∧ (tree.job job).ended
  | .wait job child _ => (tree.job job).ended ∧ tree.Awaits job child
  | .offerFinal job | .publish job => job ∈ tree.made ∧ (tree.job job).sealed
  | .detach job | .finalWalk job _ => job ∈ tree.made ∧ (tree.job job).phase.isFinal
  | .start job | .closeToCancelling job | .beginCancelWalk job | .cancelWalk job .. | .offerFirst job
  | .end job _ | .closeToChildren job | .unaccepted job _ | .rethrow job .. | .resumeCaller job _
  | .register job .. | .dispose job _ | .read job _ | .listChildren job .. => job ∈ tree.made

variable {tree : Tree} {work : Work} {step : Step}

theorem Work.Due.grows {new : Tree} (due : work.Due tree) (grows : tree.Grows new) : work.Due new := by
  obtain ⟨attach, made, job, -, older, awaits, -⟩ := grows
  have kind := fun it made => (job it made).kind
  have ended := fun it made => (job it made).ended
  have sealed := fun it made => (job it made).sealed
  have final := fun it made => (job it made).final
  clear job
  cases work <;> simp only [Work.Due] at * <;> first | exact made _ due | grind

set_option hygiene false in
/-- Proves `tree.Allows job new` from what is coherent about the old job. -/
local macro "allowed" : tactic => `(tactic| (
  refine (fun {job new} (go : (tree.job job).Coherent → tree.Allows job new) => go (sound.coherent job)) ?_
  rintro ⟨_, _, _, _, _⟩
  refine ⟨?_, ⟨?_, ?_, ?_, ?_, ?_, ?_, ?_, ?_⟩, ⟨?_, ?_, ?_, ?_, ?_⟩, ?_, ?_, ?_, ?_, ?_⟩ <;> (try dsimp only) <;>
  first
    | with_reducible first
      | assumption | exact id | exact .inl rfl | exact .inl | exact fun _ => id | exact fun _ => .inl
      | exact List.prefix_rfl | exact List.prefix_append .. | exact fun it => ⟨it, rfl⟩ | exact fun _ => rfl
    | branch
    | (have := sound.listed; have := sound.linked; have := @final_cases; branch)))

set_option maxHeartbeats 800000 in
theorem step_changes (sound : tree.Sound) (due : work.Due tree) (does : tree.step work = step) :
    tree.Changes step.tree := by
  each_rule <;> simp only [Work.Due] at due <;> first
    | with_reducible exact .none
    | with_reducible exact .suppress .setCause
    | (with_reducible refine .root ‹_› ?_); grind
    | (with_reducible refine .adopt ‹_› ?_ ?_ ?_) <;> grind
    | (with_reducible refine .suppress (.set ?_)); allowed
    | (with_reducible refine .set ?_)
      allowed

theorem step_due (sound : tree.Sound) (due : work.Due tree) (does : tree.step work = step) :
    ∀ next ∈ step.next, next.Due step.tree := by
  have listed := sound.listed
  have linked := sound.linked
  have waiter := sound.waiter
  have := strict_or_kotlin tree
  clear sound
  each_rule <;> simp only [Work.Due] at due <;> simp [or_imp, forall_and] <;> branch

end Jobtree
