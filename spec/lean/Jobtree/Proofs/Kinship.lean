import Jobtree.Proofs.Cancellation

/-! # Causes pass only between a job and the parent that it was made with -/

namespace Jobtree

variable {tree : Tree} {stacks : List (List Work)} {history : List Event} {work : Work} {step : Step}
  {world : World} {job parent child : JobId} {cause : Exception} {Under : JobId → JobId → Prop}

/-- The two jobs that an item joins are parent and child. -/
@[simp] def Work.Joins (Under : JobId → JobId → Prop) : Work → Prop
  | .link job parent | .inherit job parent | .cancel job _ (.parent parent) => Under parent job
  | .cancel job _ (.child child) => Under job child
  | _ => True

def Tree.Joins (Under : JobId → JobId → Prop) (tree : Tree) : Prop :=
  (∀ parent child, .child child ∈ (tree.job parent).nodes → Under parent child) ∧
    ∀ parent child, (tree.job child).parent = some parent → Under parent child

def Event.Joins (Under : JobId → JobId → Prop) (event : Event) : Prop :=
  ∀ child recipe parent, event.work = .create child recipe → recipe.parent = some parent →
    child ∉ event.before.made → Under parent child

theorem step_joins_next (joined : tree.Joins Under) (joins : work.Joins Under)
    (makes : Event.Joins Under ⟨tree, work⟩) (does : tree.step work = step) :
    ∀ next ∈ step.next, next.Joins Under := by
  obtain ⟨listed, linked⟩ := joined
  unfold Event.Joins at makes
  each_rule <;> simp [or_imp, forall_and] <;> first | exact joins | grind

theorem step_joins (joined : tree.Joins Under) (joins : work.Joins Under)
    (makes : Event.Joins Under ⟨tree, work⟩) (does : tree.step work = step) : step.tree.Joins Under := by
  unfold Event.Joins at makes
  each_rule <;> first
    | with_reducible exact joined
    | (obtain ⟨listed, linked⟩ := joined; (try simp only [Work.Joins] at joins)
       constructor <;> grind [List.mem_of_mem_erase])

theorem Run.joins (run : Run tree stacks history) (makes : ∀ event ∈ history, event.Joins Under) :
    tree.Joins Under ∧ (∀ stack ∈ stacks, ∀ work ∈ stack, work.Joins Under) ∧
      ∀ event ∈ history, event.work.Joins Under := by
  induction run with
  | empty => simp [Tree.Joins]
  | @begin _ _ _ op _ _ ih =>
    have : ∀ work ∈ op.work, work.Joins Under := by cases op <;> simp [Op.work, or_imp, forall_and]
    have := ih makes
    grind
  | @step _ _ work rest _ _ _ ih =>
    obtain ⟨first, earlier⟩ := List.forall_mem_cons.1 makes
    obtain ⟨joined, pending, past⟩ := ih earlier
    have joins := pending (work :: rest) (by simp) work (by simp)
    have := step_joins_next joined joins first rfl
    refine ⟨step_joins joined joins first rfl, ?_, List.forall_mem_cons.2 ⟨joins, past⟩⟩
    simp only [List.forall_mem_append, List.forall_mem_cons] at pending ⊢
    grind
  | @caught _ _ _ _ _ _ _ walk _ caught ih =>
    have : walk.Joins Under := by
      obtain ⟨_, _, _, _, -, rfl⟩ | ⟨_, _, _, -, rfl⟩ := catches_cases caught <;> trivial
    have ih := ih makes
    simp only [List.forall_mem_append, List.forall_mem_cons] at ih ⊢
    grind
  | abandon _ _ _ _ ih =>
    have ih := ih makes
    simp only [List.forall_mem_append, List.forall_mem_cons] at ih ⊢
    grind

theorem World.Reachable.took_from_kin {source : Source} (reachable : world.Reachable)
    (took : world.Took job cause source) : (Work.cancel job cause source).Joins world.MadeUnder := by
  have past := (reachable.run.joins (Under := world.MadeUnder)
    fun event past _ recipe _ creates under fresh => ⟨event, past, recipe, creates, under, fresh⟩).2.2
  rcases took with ⟨event, was, rfl, effect⟩ | ⟨event, was, rfl, effect⟩ <;>
  · rcases step_takes (step := event.step) (cause := cause) (source := source) rfl (by simp [effect]) with rfl | same
    · trivial
    · exact same ▸ past event was

end Jobtree
