import Jobtree.Proofs.Finishing
import Jobtree.Proofs.Forward

/-! # Cancellation goes down, and only failures go up -/

namespace Jobtree

variable {tree : Tree} {stacks : List (List Work)} {history : List Event} {work : Work} {step : Step}
  {world : World} {job parent child : JobId} {cause : Exception} {source : Source}

/-- Under Kotlin's attach: it has a cause, and still leaves new children to its walk. -/
@[grind] def Unclosed (tree : Tree) (job : JobId) : Prop :=
  tree.attach = .kotlin ∧ (tree.job job).causes ≠ [] ∧ (tree.job job).closedToCancelling = false

theorem step_closes (does : tree.step work = step) :
    Unclosed step.tree job → .beginCancelWalk job ∈ step.next ∨ Unclosed tree job := by
  each_rule <;> first | with_reducible exact .inr | branch

theorem Run.walk_owed (run : Run tree stacks history) :
    Unclosed tree job → Owed stacks (· = .beginCancelWalk job) := by
  refine run.owed (Undone := fun tree _ => Unclosed tree job) (by simp [Unclosed])
    (fun _ _ _ work rest run next undone => ?_) (by simp) (by rintro _ _ _ _ _ rfl; simp)
  have := step_closes rfl undone
  have := run.closed_before_walk (job := job) (rest := rest)
  grind

@[grind] def Spared (tree : Tree) (parent child : JobId) : Prop :=
  (tree.job parent).causes ≠ [] ∧ .child child ∈ (tree.job parent).nodes ∧
    (tree.job child).causes = [] ∧ (tree.job child).sealed = false

@[simp] def Work.reaches (parent child : JobId) : Work → Prop
  | .beginCancelWalk job => job = parent
  | .cancelWalk job rest _ => job = parent ∧ .child child ∈ rest
  | .inherit job _ | .cancel job .. => job = child
  | _ => False

theorem step_reaches (due : work.Due tree) (listed : .child child ∈ (tree.job parent).nodes → child ∈ tree.made)
    (cancelling : (tree.job parent).causes ≠ [] → (tree.job parent).sealed ∨ (tree.job parent).phase = .cancelling)
    (does : tree.step work = step) :
    Spared step.tree parent child → (∃ next ∈ step.next, next.reaches parent child) ∨
      (¬work.reaches parent child ∧ (Spared tree parent child ∨ Unclosed tree parent)) := by
  have skips := fun rest => @mem_skipGone (tree.job parent).nodes rest (.child child)
  have := strict_or_kotlin tree
  each_rule <;> simp only [Work.Due] at due <;> simp [or_and_right, exists_or, and_assoc] <;>
    first | exact .inl | branch

theorem World.Reachable.child_cancelled (reachable : world.Reachable) (rests : world.AtRest) :
    ¬Spared world.tree parent child := by
  refine fun spared => rests.not_owed (Duty := Work.reaches parent child) <|
    reachable.run.owed (Undone := fun tree _ => Spared tree parent child) (by simp [Spared])
      (fun tree _ _ _ _ run next undone => ?_) (by simp) (fun _ _ work => by cases work <;> simp) spared
  have cancelling : (tree.job parent).causes ≠ [] → (tree.job parent).sealed ∨
    (tree.job parent).phase = .cancelling := by
    obtain ⟨final, -, -, -, cancelled⟩ := run.sound.coherent parent
    rw [← cancelled]; revert final; cases (tree.job parent).phase <;> simp +contextual
  refine (step_reaches (run.due next) (run.sound.listed _ _ · |>.1.2.1) cancelling rfl undone).imp_right
    (·.imp_right (·.imp_right fun unclosed => ?_))
  obtain ⟨stack, pending, _, listed, rfl⟩ := run.walk_owed unclosed
  exact ⟨stack, pending, _, listed, rfl⟩

theorem World.Reachable.stopped (reachable : world.Reachable) (rests : world.AtRest)
    (attached : world.tree.Attached parent child)
    (stopped : (world.tree.job parent).phase.isCancelled ∨ (world.tree.job parent).phase.isFinal) :
    (world.tree.job child).phase.isCancelled ∨ (world.tree.job child).phase.isFinal := by
  have sound := reachable.run.sound
  have awaits := sound.awaits attached
  have := sound.child_final awaits
  have := (sound.coherent parent).final
  have := (sound.coherent parent).cancelled
  have := (sound.coherent child).cancelled
  have := reachable.child_cancelled (parent := parent) (child := child) rests
  have := reachable.published (job := child) rests
  grind

theorem Run.history_due (run : Run tree stacks history) : ∀ event ∈ history, event.work.Due tree :=
  run.always (Claim := fun tree history => ∀ event ∈ history, event.work.Due tree) (by simp)
    fun _ _ _ sound due ih =>
      have grows := (step_changes sound due rfl).grows
      List.forall_mem_cons.2 ⟨due.grows grows, fun event past => (ih event past).grows grows⟩

theorem step_takes (does : tree.step work = step) :
    step.effect = some (.cancelled cause source) ∨ step.effect = some (.recorded cause source) →
      source = .body ∨ work = .cancel step.job cause source := by
  each_rule <;> simp +contextual

theorem World.Reachable.took (reachable : world.Reachable) (took : world.Took job cause source) :
    source = .body ∨ (Work.cancel job cause source).Due world.tree := by
  rcases took with ⟨event, past, rfl, effect⟩ | ⟨event, past, rfl, effect⟩ <;>
  · have due := reachable.run.history_due event past
    have takes := step_takes (step := event.step) (cause := cause) (source := source) rfl (by simp [effect])
    exact takes.imp_right fun same => by rwa [same] at due

theorem step_explains (does : tree.step work = step) :
    cause ∈ (step.tree.job job).causes → cause ∈ (tree.job job).causes ∨ (step.job = job ∧
      ∃ source, step.effect = some (.cancelled cause source) ∨ step.effect = some (.recorded cause source)) := by
  each_rule <;> first | with_reducible exact .inl | (simp [-set_job, -insert_job] <;> branch)

theorem World.Reachable.explained (reachable : world.Reachable) :
    cause ∈ (world.tree.job job).causes → ∃ source, world.Took job cause source := by
  refine reachable.run.always (Claim := fun tree history => cause ∈ (tree.job job).causes →
    ∃ source, World.Took { tree, history } job cause source) (by simp) fun tree history work _ _ ih recorded => ?_
  simp only [World.Took, World.Showed, List.mem_cons, exists_eq_or_imp] at ih ⊢
  rcases step_explains rfl recorded with old | ⟨same, source, effect⟩
  · exact (ih old).imp fun _ => .imp .inr .inr
  · exact ⟨source, effect.imp (fun it => .inl ⟨same, it⟩) fun it => .inl ⟨same, it⟩⟩

end Jobtree
