import Jobtree.Proofs.Due

/-!
# Runs, in smaller moves

A throw is taken apart into the items that it abandons and the walk that catches it, and replies
are left out. `Reach.lean` shows that every reachable world is such a run.
-/

namespace Jobtree

/-- Items that are done next, and so are never abandoned. -/
@[simp] def Work.Urgent (tree : Tree) : Work → Prop
  | .inherit .. | .cancel .. | .closeToCancelling _ | .beginCancelWalk _ => True
  | .publish job => (tree.job job).causes = []
  | _ => False

@[simp] def Work.IsWalk : Work → Prop
  | .cancelWalk .. | .finalWalk .. => True
  | _ => False

def HasUnwound (history : List Event) : Prop := ∃ event ∈ history, event.step.throws.isSome

inductive Run : Tree → List (List Work) → List Event → Prop
  | empty {attach} : Run { attach } [] []
  | begin {tree stacks history} {op : Op} : Run tree stacks history →
    (∀ job, op.needs = some job → job ∈ tree.made) → Run tree (stacks ++ [op.work]) history
  | step {tree left work rest right history} : Run tree (left ++ (work :: rest) :: right) history →
    Run (tree.step work).tree (left ++ ((tree.step work).next ++ rest) :: right) (⟨tree, work⟩ :: history)
  | caught {tree left work rest right history exception walk} :
    Run tree (left ++ (work :: rest) :: right) history → work.catches exception = some walk →
    Run tree (left ++ (walk :: rest) :: right) history
  | abandon {tree left work rest right history} : Run tree (left ++ (work :: rest) :: right) history →
    HasUnwound history → ¬work.IsWalk → ¬work.Urgent tree → Run tree (left ++ rest :: right) history

variable {tree : Tree} {stacks : List (List Work)} {history : List Event} {work : Work} {rest : List Work}

theorem catches_cases {exception : Exception} {walk : Work} (caught : work.catches exception = some walk) :
    (∃ job rest old new, work = .cancelWalk job rest old ∧ walk = .cancelWalk job rest new) ∨
    ∃ job old new, work = .finalWalk job old ∧ walk = .finalWalk job new := by
  cases work <;> simp [Work.catches] at caught <;> simp [← caught]

theorem Run.sound_and_due (run : Run tree stacks history) :
    tree.Sound ∧ ∀ stack ∈ stacks, ∀ work ∈ stack, work.Due tree := by
  induction run with
  | empty => exact ⟨⟨by simp, by simp, fun _ => by constructor <;> simp, by simp, by simp, by simp⟩, by simp⟩
  | @begin tree _ _ op _ made ih =>
    have : ∀ work ∈ op.work, work.Due tree := by
      cases op <;> simp_all [Op.work, Op.needs, or_imp, forall_and]
    exact ⟨ih.1, by grind⟩
  | @step tree _ work rest _ _ _ ih =>
    have due : work.Due tree := ih.2 (work :: rest) (by simp) work (by simp)
    have changes := step_changes ih.1 due rfl
    have next := step_due ih.1 due rfl
    have others := fun (other : Work) (due : other.Due tree) => due.grows changes.grows
    refine ⟨changes.sound ih.1, ?_⟩
    simp only [List.forall_mem_append, List.forall_mem_cons] at ih ⊢
    grind
  | @caught tree _ work _ _ _ _ walk _ caught ih =>
    have : work.Due tree → walk.Due tree := by
      obtain ⟨_, _, _, _, rfl, rfl⟩ | ⟨_, _, _, rfl, rfl⟩ := catches_cases caught <;> simp
    simp only [List.forall_mem_append, List.forall_mem_cons] at ih ⊢
    grind
  | abandon _ _ _ _ ih =>
    simp only [List.forall_mem_append, List.forall_mem_cons] at ih ⊢
    grind

theorem Run.sound (run : Run tree stacks history) : tree.Sound := run.sound_and_due.1

theorem Run.due (run : Run tree stacks history) (next : work :: rest ∈ stacks) : work.Due tree :=
  run.sound_and_due.2 _ next _ (by simp)

theorem Run.changes (run : Run tree stacks history) (next : work :: rest ∈ stacks) :
    tree.Changes (tree.step work).tree := step_changes run.sound (run.due next) rfl

/-- Induction for a claim that is not about pending work. -/
theorem Run.always {Claim : Tree → List Event → Prop} (run : Run tree stacks history)
    (empty : ∀ attach, Claim { attach } [])
    (step : ∀ tree history work, tree.Sound → work.Due tree → Claim tree history →
      Claim (tree.step work).tree (⟨tree, work⟩ :: history)) : Claim tree history := by
  induction run with
  | empty => exact empty _
  | @step _ _ _ rest _ _ run ih => exact step _ _ _ run.sound (run.due (rest := rest) (by simp)) ih
  | _ => assumption

def Owed (stacks : List (List Work)) (Duty : Work → Prop) : Prop := ∃ stack ∈ stacks, ∃ work ∈ stack, Duty work

theorem owed_iff {left right : List (List Work)} {stack : List Work} {Duty : Work → Prop} :
    Owed (left ++ stack :: right) Duty ↔ (∃ work ∈ stack, Duty work) ∨ Owed (left ++ right) Duty := by
  simp only [Owed, List.mem_append, List.mem_cons]; grind

/-- While `Undone` holds, some call has an item pending that is a `Duty`. -/
theorem Run.owed {Undone : Tree → List Event → Prop} {Duty : Work → Prop} (run : Run tree stacks history)
    (empty : ∀ attach, ¬Undone { attach } [])
    (step : ∀ tree stacks history work rest, Run tree stacks history → work :: rest ∈ stacks →
      Undone (tree.step work).tree (⟨tree, work⟩ :: history) →
      (∃ next ∈ (tree.step work).next, Duty next) ∨ (¬Duty work ∧ (Undone tree history ∨ Owed stacks Duty)))
    (walks : ∀ job rest old new, (Duty (.cancelWalk job rest old) → Duty (.cancelWalk job rest new)) ∧
      (Duty (.finalWalk job old) → Duty (.finalWalk job new)))
    (kept : ∀ tree history work, Undone tree history → HasUnwound history → Duty work →
      work.IsWalk ∨ work.Urgent tree) :
    Undone tree history → Owed stacks Duty := by
  induction run with
  | empty => exact fun undone => (empty _ undone).elim
  | begin _ _ ih => exact fun undone => owed_iff.2 (.inr (by simpa using ih undone))
  | @step _ _ work rest _ _ run ih =>
    have := step _ _ _ work rest run (by simp)
    clear step walks kept empty
    simp only [owed_iff, List.mem_append, List.mem_cons] at *
    grind
  | @caught _ _ work _ _ _ _ walk _ caught ih =>
    have : Duty work → Duty walk := by
      obtain ⟨_, _, _, _, rfl, rfl⟩ | ⟨_, _, _, rfl, rfl⟩ := catches_cases caught
      · exact (walks ..).1
      · exact (walks _ [] ..).2
    clear step walks kept empty
    simp only [owed_iff, List.mem_cons] at *
    grind
  | @abandon tree _ work _ _ history _ _ _ _ ih =>
    have := kept tree history work
    clear step walks kept empty
    simp only [owed_iff, List.mem_cons] at *
    grind

end Jobtree
