import Jobtree.Proofs.Basics

/-! # What always holds of the tree, and the changes that keep it so -/

namespace Jobtree

/-- The parent cannot be sealed before the child is final. -/
@[grind] def Tree.Awaits (tree : Tree) (parent child : JobId) : Prop :=
  Older tree.made parent child ∧ ((tree.job child).phase.isFinal ∨ .child child ∈ (tree.job parent).nodes)

structure Job.Coherent (job : Job) : Prop where
  final : job.phase.isFinal → job.sealed
  sealed : job.sealed → job.ended
  running : job.phase = .new ∨ job.phase = .active → job.ended = false
  completing : job.phase = .completing → job.ended
  cancelled : job.phase.isCancelled ↔ job.causes ≠ []

structure Tree.Sound (tree : Tree) : Prop where
  distinct : tree.made.Nodup
  blank : ∀ job, job ∉ tree.made → tree.job job = {}
  coherent : ∀ job, (tree.job job).Coherent
  listed : ∀ parent child, .child child ∈ (tree.job parent).nodes →
    Older tree.made parent child ∧ ((tree.job parent).sealed → (tree.job child).phase.isFinal)
  linked : ∀ parent child, (tree.job child).parent = some parent → tree.Awaits parent child
  waiter : ∀ parent child, .waiter parent ∈ (tree.job child).nodes →
    tree.Awaits parent child ∧ (tree.job parent).ended

/-- What a job keeps for good. -/
structure Job.Grows (old new : Job) : Prop where
  kind : new.kind = old.kind
  taker : new.taker = old.taker
  started : new.phase = .new → old.phase = .new
  ended : old.ended → new.ended
  sealed : old.sealed → new.sealed ∧ new.causes = old.causes
  final : old.phase.isFinal → new.phase = old.phase
  closed : old.closedToCancelling → new.closedToCancelling
  causes : old.causes <+: new.causes

structure Tree.Grows (old new : Tree) : Prop where
  attach : new.attach = old.attach
  made : ∀ job ∈ old.made, job ∈ new.made
  job : ∀ job ∈ old.made, (old.job job).Grows (new.job job)
  parent : old.attach = .strict → ∀ job ∈ old.made, (new.job job).parent = (old.job job).parent
  older : ∀ parent child, Older old.made parent child → Older new.made parent child
  awaits : ∀ parent child, old.Awaits parent child → new.Awaits parent child
  suppressed : ∀ winner loser, loser ∈ old.suppressedBy winner → loser ∈ new.suppressedBy winner

/-- What a rule may put in the place of a job. -/
structure Tree.Allows (tree : Tree) (job : JobId) (new : Job) : Prop where
  made : job ∈ tree.made
  grows : (tree.job job).Grows new
  coherent : new.Coherent
  parent : new.parent = (tree.job job).parent ∨
    (tree.attach = .kotlin ∧ ∀ parent, new.parent = some parent → tree.Awaits parent job)
  adds : ∀ child, .child child ∈ new.nodes → .child child ∈ (tree.job job).nodes
  drops : ∀ child, .child child ∈ (tree.job job).nodes →
    .child child ∈ new.nodes ∨ (tree.job child).phase.isFinal
  waiter : ∀ parent, .waiter parent ∈ new.nodes →
    .waiter parent ∈ (tree.job job).nodes ∨ (tree.Awaits parent job ∧ (tree.job parent).ended)
  seals : new.sealed → (tree.job job).sealed ∨ Rules.unfinishedChild tree job = none

/-- All the ways in which one step changes the tree. -/
inductive Tree.Changes (tree : Tree) : Tree → Prop
  | none : tree.Changes tree
  | set {job new} : tree.Allows job new → tree.Changes (tree.set job new)
  | suppress {new winner losers} : tree.Changes new → tree.Changes (new.suppress winner losers)
  | setCause {wrapper cause} : tree.Changes (tree.setCause wrapper cause)
  | root {job kind phase} : job ∉ tree.made → phase = .new ∨ phase = .active →
    tree.Changes (tree.insert job { kind, phase, taker := !kind.isBare })
  | adopt {job parent kind phase} : job ∉ tree.made → phase = .new ∨ phase = .active →
    parent ∈ tree.made → (tree.job parent).sealed = false →
    tree.Changes
      ((tree.set parent { tree.job parent with nodes := (tree.job parent).nodes ++ [.child job] }).insert job
        { kind, phase, taker := !kind.isBare || (tree.job parent).taker,
          parent := if tree.attach = .strict then some parent else Option.none })

variable {tree new : Tree}

theorem Job.Grows.refl {job : Job} : job.Grows job := by constructor <;> simp

theorem Tree.Sound.made_of {job : JobId} (sound : tree.Sound) (used : tree.job job = {} → False) :
    job ∈ tree.made :=
  Decidable.byContradiction fun unmade => used (sound.blank job unmade)

theorem Tree.Changes.grows (changes : tree.Changes new) : tree.Grows new := by
  have same := @Job.Grows.refl
  induction changes with
  | none | setCause => exact ⟨rfl, fun _ => id, fun _ _ => same, fun _ _ _ => rfl, fun _ _ => id, fun _ _ =>
    id, fun _ _ => id⟩
  | suppress _ ih => exact { ih with suppressed := by have := ih.suppressed; grind }
  | set allows =>
    obtain ⟨-, grows, -, parent, -, drops, -, -⟩ := allows
    have := grows.final
    constructor <;> grind
  | root => constructor <;> grind
  | @adopt job parent =>
    refine ⟨rfl, by grind, fun other made => ?_, by grind, by grind, by branch, fun _ _ => id⟩
    have : other ≠ job := by grind
    by_cases other = parent <;> constructor <;> simp_all

theorem Tree.Changes.sound (changes : tree.Changes new) (sound : tree.Sound) : new.Sound := by
  have awaits := changes.grows.awaits
  have waits : ∀ parent child, tree.Awaits parent child ∧ (tree.job parent).ended →
      new.Awaits parent child ∧ (new.job parent).ended := fun parent _ ⟨awaited, ended⟩ =>
    ⟨awaits _ _ awaited, (changes.grows.job parent awaited.1.1).ended ended⟩
  induction changes with
  | none => exact sound
  | setCause => exact { sound with }
  | suppress _ ih => exact { ih awaits waits with }
  | set allows =>
    obtain ⟨made, grows, coherent, parent, adds, -, waiter, seals⟩ := allows
    have := grows.final
    exact ⟨sound.distinct, by have := sound.blank; grind, by have := sound.coherent; grind,
      by have := sound.listed; branch,
      fun above below _ => awaits _ _ (by have := sound.linked above below; grind),
      fun above below _ => waits _ _ (by have := sound.waiter above below; grind)⟩
  | @root job _ _ fresh phase =>
    refine ⟨by have := sound.distinct; grind, by have := sound.blank; grind, fun other => ?_,
      fun above below => by have := sound.listed above below; grind,
      fun above below _ => awaits _ _ (by have := sound.linked above below; grind),
      fun above below _ => waits _ _ (by have := sound.waiter above below; grind)⟩
    simp only [insert_job]; split
    · rcases phase with rfl | rfl <;> constructor <;> simp
    · exact sound.coherent _
  | @adopt job parent _ _ fresh phase made open_ =>
    refine ⟨by have := sound.distinct; grind, by have := sound.blank; grind, fun other => ?_,
      fun above below => by have := sound.listed above below; branch,
      fun above below linked => ?_,
      fun above below _ => waits _ _ (by have := sound.waiter above below; grind)⟩
    · simp only [insert_job, set_job]; split
      · rcases phase with rfl | rfl <;> constructor <;> simp
      · split
        · exact { sound.coherent parent with }
        · exact sound.coherent _
    · by_cases below = job
      · clear awaits waits; branch
      · exact awaits _ _ (sound.linked above below (by grind))

end Jobtree
