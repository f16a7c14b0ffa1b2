import Jobtree.Proofs.Reach

/-! # Phases move forward, parents wait, and the first failure wins -/

namespace Jobtree

variable {tree : Tree} {stacks : List (List Work)} {history : List Event} {work : Work} {step : Step}
  {world next : World} {job parent child : JobId}

theorem Job.Grows.trans {first second third : Job} (early : first.Grows second) (late : second.Grows third) :
    first.Grows third := by
  have causes := early.causes.trans late.causes
  obtain ⟨_, _, _, _, _, _, _, -⟩ := early
  obtain ⟨_, _, _, _, _, _, _, -⟩ := late
  constructor <;> first | exact causes | grind

theorem World.Leads.grows (leads : world.Leads next) (reachable : world.Reachable)
    (made : job ∈ world.tree.made) : job ∈ next.tree.made ∧ (world.tree.job job).Grows (next.tree.job job) := by
  induction leads with
  | here => exact ⟨made, .refl⟩
  | move _ earlier moves ih =>
    rcases ((reachable.leads earlier).run.move moves).2 with same | changes
    · exact same ▸ ih
    · exact ⟨changes.grows.made _ ih.1, ih.2.trans (changes.grows.job _ ih.1)⟩

theorem Job.Grows.leads {old new : Job} (grows : old.Grows new) (was : old.Coherent) (is : new.Coherent) :
    old.phase.Leads new.phase := by
  have started := grows.started
  have final := grows.final
  have ended : old.phase = .completing → new.phase ≠ .new ∧ new.phase ≠ .active := by
    have := was.completing; have := grows.ended; have := is.running; grind
  have cancelled : old.phase.isCancelled → new.phase.isCancelled := by
    rw [was.cancelled, is.cancelled]; exact grows.causes.ne_nil
  revert started final ended cancelled
  cases old.phase <;> cases new.phase <;> simp [Phase.Leads]

theorem Tree.Sound.awaits (sound : tree.Sound) (attached : tree.Attached parent child) : tree.Awaits parent child :=
  attached.elim (fun listed => ⟨(sound.listed _ _ listed).1, .inr listed⟩) (sound.linked _ _)

theorem Tree.Sound.child_final (sound : tree.Sound) (awaits : tree.Awaits parent child)
    (sealed : (tree.job parent).sealed) : (tree.job child).phase.isFinal :=
  awaits.2.elim id fun listed => (sound.listed _ _ listed).2 sealed

theorem Run.taker (run : Run tree stacks history) : tree.attach = .strict → ∀ job ∈ tree.made,
    (tree.job job).taker = (!(tree.job job).kind.isBare || (tree.job job).parent.any (tree.job · |>.taker)) := by
  refine run.always (Claim := fun tree _ => tree.attach = .strict → ∀ job ∈ tree.made,
    (tree.job job).taker = (!(tree.job job).kind.isBare || (tree.job job).parent.any (tree.job · |>.taker)))
    (by simp) fun tree _ work sound due ih => ?_
  have changes := step_changes sound due rfl
  generalize (tree.step work).tree = new at changes
  intro strict job made
  have grows := changes.grows
  have strict := grows.attach ▸ strict
  by_cases old : job ∈ tree.made
  · rw [(grows.job _ old).taker, (grows.job _ old).kind, grows.parent strict _ old, ih strict _ old]
    cases linked : (tree.job job).parent with
    | none => rfl
    | some parent => simp [(grows.job _ (sound.linked _ _ linked).1.1).taker]
  · clear ih grows
    induction changes with
    | suppress _ ih => simp_all
    | _ => grind

theorem step_hides (does : tree.step work = step) (before : (tree.job job).hidesCause → (tree.job job).ended) :
    (step.tree.job job).hidesCause → (step.tree.job job).ended := by
  each_rule <;> first | with_reducible exact before | branch

theorem Run.hidden (run : Run tree stacks history) : (tree.job job).hidesCause → (tree.job job).ended :=
  run.always (Claim := fun tree _ => (tree.job job).hidesCause → (tree.job job).ended) (by simp)
    fun _ _ _ _ _ => step_hides rfl

/-- Each failure of a sealed job is its final exception, or is suppressed by that. -/
def Gathered (tree : Tree) (job : JobId) : Prop :=
  ∀ winner, finalException (tree.job job).causes = some winner → ∀ cause ∈ (tree.job job).causes,
    cause.isFailure → cause ≠ winner → cause ∈ tree.suppressedBy winner

theorem step_seals (does : tree.step work = step) :
    (step.tree.job job).sealed → (tree.job job).sealed ∨ Gathered step.tree job := by
  each_rule <;> first | with_reducible exact .inl | (unfold Gathered; branch)

theorem Run.gathered (run : Run tree stacks history) : (tree.job job).sealed → Gathered tree job := by
  refine run.always (Claim := fun tree _ => (tree.job job).sealed → Gathered tree job) (by simp)
    fun tree _ work sound due ih sealed => (step_seals rfl sealed).elim (fun old => ?_) id
  have grows := (step_changes sound due rfl).grows
  have same := ((grows.job job (sound.made_of fun blank => by simp [blank] at old)).sealed old).2
  have := grows.suppressed
  have := ih old
  unfold Gathered at *; rw [same]; grind

end Jobtree
