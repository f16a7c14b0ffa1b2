import Jobtree.Proofs.Run

/-! # A throw abandons nothing urgent, so every reachable world is a `Run` -/

namespace Jobtree

def World.stacks (world : World) : List (List Work) := world.calls.map (·.pending)

variable {tree : Tree} {stacks left right : List (List Work)} {history : List Event} {work : Work}
  {rest stack : List Work} {step : Step} {world next : World}

/-- An urgent item is first, except that a list is closed just before it is walked. -/
def MayPrecede (tree : Tree) (above below : Work) : Prop :=
  below.Urgent tree → ∃ job, above = .closeToCancelling job ∧ below = .beginCancelWalk job

structure Ordered (tree : Tree) (stack : List Work) : Prop where
  urgent : stack.Pairwise (MayPrecede tree)
  closed : ∀ job, .beginCancelWalk job ∈ stack → tree.attach = .kotlin →
    (tree.job job).closedToCancelling ∨ .closeToCancelling job ∈ stack

theorem step_ordered (does : tree.step work = step) : Ordered step.tree step.next := by
  each_rule <;> (repeat' split) <;> constructor <;> simp [MayPrecede] <;> grind [finalException]

theorem Work.Urgent.before {new : Tree} (urgent : work.Urgent new) (sound : tree.Sound)
    (grows : tree.Grows new) : work.Urgent tree := by
  cases work <;> simp only [Work.Urgent] at *
  next job =>
    by_cases made : job ∈ tree.made
    · simpa [urgent] using (grows.job job made).causes
    · simp [sound.blank job made]

theorem Ordered.grows {new : Tree} (ordered : Ordered tree stack) (sound : tree.Sound)
    (grows : tree.Grows new) : Ordered new stack := by
  refine ⟨ordered.urgent.imp fun may urgent => may (urgent.before sound grows), fun job begins kotlin => ?_⟩
  refine (ordered.closed job begins (grows.attach ▸ kotlin)).imp_left fun closed => ?_
  exact (grows.job job (sound.made_of fun blank => by simp [blank] at closed)).closed closed

theorem Ordered.calm (ordered : Ordered tree (work :: rest)) (other : ∀ job, work ≠ .closeToCancelling job) :
    ∀ below ∈ rest, ¬below.Urgent tree := by
  have := (List.pairwise_cons.1 ordered.urgent).1; grind [MayPrecede]

theorem Ordered.above_calm {new : List Work} (ordered : Ordered tree new)
    (calm : ∀ below ∈ rest, ¬below.Urgent tree) : Ordered tree (new ++ rest) := by
  refine ⟨List.pairwise_append.2 ⟨ordered.urgent, List.pairwise_of_forall_mem_list ?_, ?_⟩, fun job => ?_⟩
  · grind [MayPrecede]
  · grind [MayPrecede]
  · have := ordered.closed job; have := calm (.beginCancelWalk job); simp at this; grind

theorem Run.ordered (run : Run tree stacks history) : ∀ stack ∈ stacks, Ordered tree stack := by
  induction run with
  | empty => simp
  | @begin tree _ _ op _ _ ih =>
    have : Ordered tree op.work := by
      cases op with
      | create _ recipe => cases parent : recipe.parent <;> constructor <;> simp [Op.work, parent, MayPrecede]
      | _ => constructor <;> simp [Op.work]
    grind
  | @step tree _ work rest _ _ run ih =>
    have grows := (run.changes (work := work) (rest := rest) (by simp)).grows
    have later := fun stack listed => (ih stack listed).grows run.sound grows
    simp only [List.forall_mem_append, List.forall_mem_cons] at later ⊢
    obtain ⟨left, own, right⟩ := later
    refine ⟨left, ?_, right⟩
    by_cases closes : ∃ job, work = .closeToCancelling job
    · obtain ⟨job, rfl⟩ := closes
      by_cases hides : (tree.job job).hidesCause
      · simpa [Tree.step, Rules.closeToCancelling, Rules.showCause, hides] using own
      simp only [Tree.step, Rules.closeToCancelling, hides] at own ⊢
      refine ⟨own.urgent.tail, fun other => ?_⟩
      have := own.closed other
      grind
    · exact (step_ordered rfl).above_calm (own.calm (by grind))
  | @caught tree _ work _ _ _ _ walk _ caught ih =>
    simp only [List.forall_mem_append, List.forall_mem_cons] at ih ⊢
    refine ⟨ih.1, Ordered.above_calm (new := [walk]) ?_ (ih.2.1.calm ?_), ih.2.2⟩ <;>
      obtain ⟨_, _, _, _, rfl, rfl⟩ | ⟨_, _, _, rfl, rfl⟩ := catches_cases caught <;>
      first | simp; done | constructor <;> simp
  | abandon _ _ _ calm ih =>
    simp only [List.forall_mem_append, List.forall_mem_cons] at ih ⊢
    exact ⟨ih.1, Ordered.above_calm (new := []) ⟨by simp, by simp⟩
      (ih.2.1.calm (by rintro _ rfl; simp at calm)), ih.2.2⟩

theorem Run.closed_before_walk {job : JobId} (run : Run tree stacks history)
    (next : .beginCancelWalk job :: rest ∈ stacks) (kotlin : tree.attach = .kotlin) :
    (tree.job job).closedToCancelling := by
  have ordered := run.ordered _ next
  refine (ordered.closed job (by simp) kotlin).resolve_right fun closes => ?_
  exact ordered.calm (by simp) (.closeToCancelling job) (by simpa using closes) trivial

theorem Run.unwind {exception : Exception} (run : Run tree (left ++ stack :: right) history)
    (unwound : HasUnwound history) (calm : ∀ work ∈ stack, ¬work.Urgent tree) :
    Run tree (left ++ unwind exception stack :: right) history := by
  induction stack with
  | nil => exact run
  | cons work rest ih =>
    unfold Jobtree.unwind; split
    · exact run.caught ‹_›
    · exact ih (run.abandon unwound (by cases work <;> simp_all [Work.catches]) (by grind)) (by grind)

theorem step_throws {exception : Exception} (does : tree.step work = step) :
    step.throws = some exception → step.next = [] ∧ ∀ job, work ≠ .closeToCancelling job := by
  each_rule <;> simp

theorem World.stacks_at {index : Nat} {call : Call} (found : world.calls[index]? = some call) :
    ∃ left right, world.stacks = left ++ call.pending :: right ∧
      ∀ new : Call, (world.calls.set index new).map (·.pending) = left ++ new.pending :: right := by
  obtain ⟨within, rfl⟩ := List.getElem?_eq_some_iff.1 found
  refine ⟨(world.calls.take index).map (·.pending), (world.calls.drop (index + 1)).map (·.pending), ?_, ?_⟩
  · rw [← List.map_cons, ← List.map_append]; simp only [List.getElem_cons_drop, List.take_append_drop]; rfl
  · intro new; rw [List.set_eq_take_append_cons_drop]; simp only [within, if_true, List.map_append, List.map_cons]

/-- What a step leaves of its call. -/
def Step.leaves (step : Step) (rest : List Work) : List Work :=
  match step.throws with
  | some exception => unwind exception (step.next ++ rest)
  | none => step.next ++ rest

theorem World.stepped {index : Nat} (moves : world.move (.step index) = some next) :
    ∃ left work rest right, world.stacks = left ++ (work :: rest) :: right ∧
      next.stacks = left ++ (world.tree.step work).leaves rest :: right ∧
      next.tree = (world.tree.step work).tree ∧ next.history = ⟨world.tree, work⟩ :: world.history := by
  simp only [World.move, Option.bind_eq_bind, Option.bind_eq_some_iff, Option.some.injEq] at moves
  obtain ⟨call, found, work, first, rfl⟩ := moves
  obtain ⟨left, right, before, after⟩ := World.stacks_at found
  obtain ⟨rest, pending⟩ := List.head?_eq_some_iff.1 first
  refine ⟨left, work, rest, right, pending ▸ before, (after _).trans ?_, rfl, rfl⟩
  simp only [Call.after, Step.leaves, pending]
  cases (world.tree.step work).throws <;> rfl

theorem World.threw {index : Nat} {exception : Exception} (moves : world.move (.throw index exception) = some next) :
    next.tree = world.tree ∧ next.history = world.history ∧ (next.stacks = world.stacks ∨
      ∃ left work walk rest right, world.stacks = left ++ (work :: rest) :: right ∧
        next.stacks = left ++ (walk :: rest) :: right ∧ work.catches exception = some walk) := by
  simp only [World.move, Option.bind_eq_bind, Option.bind_eq_some_iff, Option.ite_none_right_eq_some,
    Option.some.injEq] at moves
  obtain ⟨call, found, catches, rfl⟩ := moves
  obtain ⟨left, right, before, after⟩ := World.stacks_at found
  refine ⟨rfl, rfl, ?_⟩
  rw [before]; simp only [World.stacks, after, Call.throw]
  cases pending : call.pending with
  | nil => exact .inl rfl
  | cons work rest =>
    obtain ⟨walk, caught⟩ : ∃ walk, work.catches exception = some walk := by
      simpa [pending, Option.isSome_iff_exists] using catches
    exact .inr ⟨left, work, walk, rest, right, rfl, by simp only [unwind, caught], caught⟩

theorem Run.move {move : Move} (run : Run world.tree world.stacks world.history)
    (moves : world.move move = some next) :
    Run next.tree next.stacks next.history ∧ (next.tree = world.tree ∨ world.tree.Changes next.tree) := by
  cases move with
  | begin op =>
    simp only [World.move, Option.ite_none_right_eq_some, Option.some.injEq] at moves
    obtain ⟨made, rfl⟩ := moves
    exact ⟨by simpa [World.stacks] using run.begin (op := op) (by grind), .inl rfl⟩
  | step index =>
    obtain ⟨left, work, rest, right, before, after, tree, history⟩ := World.stepped moves
    rw [after, tree, history]; rw [before] at run
    have changes := run.changes (work := work) (rest := rest) (by simp)
    refine ⟨?_, .inr changes⟩
    unfold Step.leaves; split
    next exception throws =>
      obtain ⟨empty, other⟩ := step_throws rfl throws
      refine run.step.unwind ⟨⟨_, work⟩, List.mem_cons_self, by simp [Event.step, throws]⟩ ?_
      rw [empty]
      exact ((run.ordered (work :: rest) (by simp)).grows run.sound changes.grows).calm other
    · exact run.step
  | throw index exception =>
    obtain ⟨tree, history, stacks⟩ := World.threw moves
    refine ⟨?_, .inl tree⟩
    obtain same | ⟨_, _, _, _, _, before, after, caught⟩ := stacks
    · rwa [tree, history, same]
    · rw [tree, history, after]; exact (before ▸ run).caught caught

theorem World.Reachable.run (reachable : world.Reachable) : Run world.tree world.stacks world.history := by
  obtain ⟨attach, leads⟩ := reachable
  induction leads with
  | here => exact .empty
  | move _ _ moves ih => exact (ih.move moves).1

theorem World.Reachable.leads (reachable : world.Reachable) (leads : world.Leads next) : next.Reachable := by
  induction leads with
  | here => exact reachable
  | move move _ moves ih => exact ih.imp fun _ earlier => earlier.move move moves

theorem World.AtRest.not_owed {Duty : Work → Prop} (rests : world.AtRest) : ¬Owed world.stacks Duty := by
  grind [World.AtRest, Owed, World.stacks]

end Jobtree
