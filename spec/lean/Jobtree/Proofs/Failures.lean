import Jobtree.Proofs.Finishing
import Jobtree.Proofs.Forward

/-! # A failure is passed on before its job is final, and so none vanishes -/

namespace Jobtree

variable {tree : Tree} {stacks : List (List Work)} {history : List Event} {work : Work} {step : Step}
  {world : World} {job : JobId} {failure : Exception} {rest : List Work}

@[grind] def EndsWith (tree : Tree) (job : JobId) (failure : Exception) : Prop :=
  (tree.job job).sealed ∧ finalException (tree.job job).causes = some failure ∧ failure.isFailure

/-- It goes to the job's caller, or has gone to an older job, or has stopped here. -/
def Passed (tree : Tree) (history : List Event) (job : JobId) (failure : Exception) : Prop :=
  (tree.job job).kind.isScoped ∨ (∃ parent, Older tree.made parent job ∧ failure ∈ (tree.job parent).causes) ∨
  (tree.IsTop job ∧ ((tree.job job).kind = .launch → World.Showed { tree, history } job (.report failure)))

/-- This item, done next, sees to that. -/
inductive Work.Passes (tree : Tree) (job : JobId) (failure : Exception) : Work → Prop
  | offerFinal : Passes tree job failure (.offerFinal job)
  | cancel {parent source} : tree.Awaits parent job → Passes tree job failure (.cancel parent failure source)
  | unaccepted : tree.IsTop job → Passes tree job failure (.unaccepted job failure)

def Passing (tree : Tree) (history : List Event) (job : JobId) (failure : Exception) (stack : List Work) : Prop :=
  Passed tree history job failure ∨ ∃ work, stack.head? = some work ∧ work.Passes tree job failure

theorem Tree.IsTop.grows {new : Tree} (top : tree.IsTop job) (sound : tree.Sound) (made : job ∈ tree.made)
    (grows : tree.Grows new) : new.IsTop job := fun strict parent linked => by
  rw [grows.attach] at strict
  rw [grows.parent strict job made] at linked
  rw [(grows.job parent (sound.linked _ _ linked).1.1).kind]
  exact top strict parent linked

theorem Passed.grows {new : Tree} {event : Event} (passed : Passed tree history job failure) (sound : tree.Sound)
    (made : job ∈ tree.made) (grows : tree.Grows new) : Passed new (event :: history) job failure := by
  unfold Passed; rw [(grows.job job made).kind]
  refine passed.imp_right (·.imp ?_ ?_)
  · exact fun ⟨parent, older, recorded⟩ => ⟨parent, grows.older _ _ older, (grows.job _ older.1).causes.subset recorded⟩
  · exact fun ⟨top, reported⟩ => ⟨top.grows sound made grows,
      fun launch => (reported launch).imp fun _ => .imp_left (List.mem_cons_of_mem _)⟩

theorem Passing.grows {new : Tree} {event : Event} {stack : List Work} (passing :
    Passing tree history job failure stack)
    (sound : tree.Sound) (made : job ∈ tree.made) (grows : tree.Grows new) :
    Passing new (event :: history) job failure stack := by
  refine passing.imp (·.grows sound made grows) (·.imp fun _ => .imp_right fun passes => ?_)
  cases passes with
  | offerFinal => exact .offerFinal
  | cancel awaits => exact .cancel (grows.awaits _ _ awaits)
  | unaccepted top => exact .unaccepted (top.grows sound made grows)

theorem cancel_records {parent : JobId} {source : Source} (open_ : (tree.job parent).sealed = false)
    (shows : ¬(tree.job parent).hidesCause) (fails : failure.isFailure) :
    failure ∈ ((Rules.cancel tree parent failure source).tree.job parent).causes := by
  simp only [Rules.cancel, Rules.addCause, Rules.endBody, set_job_self, set_set]
  (repeat' split) <;> grind

theorem Work.Passes.done (passes : work.Passes tree job failure) (sound : tree.Sound) (due : work.Due tree)
    (ends : EndsWith tree job failure) (unfinished : (tree.job job).phase.isFinal = false) :
    Passing (tree.step work).tree (⟨tree, work⟩ :: history) job failure ((tree.step work).next ++ rest) := by
  obtain ⟨sealed, won, fails⟩ := ends
  cases passes with
  | offerFinal =>
    simp only [Tree.step, Rules.offerFinal, Job.finalException, sealed, won, if_true, Rules.offer, fails]
    by_cases isScoped : (tree.job job).kind.isScoped
    · exact .inl (.inl (by simp [isScoped]))
    · cases linked : (tree.job job).parent with
      | none => exact .inr ⟨.unaccepted job failure, by simp [isScoped], .unaccepted (by simp [isScoped,
        Tree.IsTop, linked])⟩
      | some parent =>
        by_cases supervises : (tree.job parent).kind.isSupervisor
        · exact .inr ⟨.unaccepted job failure, by simp [isScoped, supervises, Rules.accepts],
            .unaccepted (by simp [isScoped, supervises, Tree.IsTop, linked])⟩
        · exact .inr ⟨.cancel parent failure (.child job), by simp [isScoped, supervises],
            .cancel (by simpa [isScoped, supervises] using sound.linked _ _ linked)⟩
  | @cancel parent source awaits =>
    have open_ : (tree.job parent).sealed = false := by have := sound.child_final awaits; grind
    have grows := (step_changes sound due rfl).grows
    by_cases hides : (tree.job parent).hidesCause
    · exact .inr ⟨.cancel parent failure source, by simp [Tree.step, Rules.cancel, Rules.showCause, open_, hides],
        .cancel (grows.awaits _ _ awaits)⟩
    · exact .inl (.inr (.inl ⟨parent, grows.older _ _ awaits.1, cancel_records open_ hides fails⟩))
  | unaccepted top =>
    have same : (tree.step (.unaccepted job failure)).tree = tree := by
      simp only [Tree.step, Rules.unaccepted]; (repeat' split) <;> rfl
    rw [same]
    exact .inl (.inr (.inr ⟨top, fun launch =>
      ⟨_, List.mem_cons_self, by simp [Event.step, Tree.step, Rules.unaccepted, launch]⟩⟩))

theorem step_offers (does : tree.step work = step) :
    .publish job ∈ step.next → (step.tree.job job).causes = [] ∨ step.next.head? = some (.offerFinal job) := by
  each_rule <;> simp +contextual <;> grind

theorem step_finishes (does : tree.step work = step) :
    (step.tree.job job).phase.isFinal → (tree.job job).phase.isFinal ∨ work = .publish job := by
  each_rule <;> first | with_reducible exact .inl | branch

theorem EndsWith.before {new : Tree} (ends : EndsWith new job failure) (sound : tree.Sound) (grows : tree.Grows new)
    (sealed : (tree.job job).sealed) : job ∈ tree.made ∧ EndsWith tree job failure :=
  have made := sound.made_of (job := job) fun blank => by simp [blank] at sealed
  ⟨made, sealed, ((grows.job job made).sealed sealed).2 ▸ ends.2⟩

theorem Run.passed (run : Run tree stacks history) (whole : ¬HasUnwound history) (ends : EndsWith tree job failure) :
    ((tree.job job).phase.isFinal → Passed tree history job failure) ∧
    ∀ stack ∈ stacks, .publish job ∈ stack → Passing tree history job failure stack := by
  induction run with
  | empty => simp
  | @begin _ _ _ op _ _ ih =>
    have : .publish job ∉ op.work := by cases op <;> simp [Op.work]
    have := ih whole ends
    grind
  | abandon _ unwound => exact (whole unwound).elim
  | caught _ caught ih =>
    obtain ⟨final, pending⟩ := ih whole ends
    simp only [List.forall_mem_append, List.forall_mem_cons] at pending ⊢
    refine ⟨final, pending.1, fun publishes => .inl ?_, pending.2.2⟩
    obtain ⟨_, _, _, _, rfl, rfl⟩ | ⟨_, _, _, rfl, rfl⟩ := catches_cases caught <;>
      exact (pending.2.1 (by simpa using publishes)).resolve_right (by rintro ⟨_, ⟨⟩, ⟨⟩⟩)
  | @step tree left work rest right history run ih =>
    have sound := run.sound
    have own : work :: rest ∈ left ++ (work :: rest) :: right := by simp
    have grows := (run.changes own).grows
    have old := fun sealed =>
      have ⟨made, ends⟩ := ends.before sound grows sealed
      And.intro made (And.intro ends (ih (fun unwound => whole unwound.cons) ends))
    have sealed : ∀ stack ∈ left ++ (work :: rest) :: right, .publish job ∈ stack → (tree.job job).sealed :=
      fun stack listed publishes => (run.sound_and_due.2 stack listed _ publishes).2
    refine ⟨fun final => ?_, fun stack listed publishes => ?_⟩
    · rcases step_finishes rfl final with final | rfl
      · obtain ⟨made, -, passed, -⟩ := old ((sound.coherent job).final final)
        exact (passed final).grows sound made grows
      · obtain ⟨made, -, -, pending⟩ := old (sealed _ own (by simp))
        exact ((pending _ own (by simp)).resolve_right (by rintro ⟨_, ⟨⟩, ⟨⟩⟩)).grows sound made grows
    · obtain rfl | other : stack = (tree.step work).next ++ rest ∨ stack ∈ left ++ (work :: rest) :: right := by
        clear old ih; grind
      · rcases List.mem_append.1 publishes with new | below
        · obtain empty | first := step_offers rfl new
          · simp [EndsWith, empty, finalException] at ends
          · exact .inr ⟨_, by simp [List.head?_append, first], .offerFinal⟩
        · obtain ⟨made, ends, passed, pending⟩ := old (sealed _ own (by simp [below]))
          cases final : (tree.job job).phase.isFinal
          · obtain passed | ⟨_, ⟨⟩, passes⟩ := pending _ own (by simp [below])
            · exact .inl (passed.grows sound made grows)
            · exact passes.done sound (run.due own) ends final
          · exact .inl ((passed final).grows sound made grows)
      · obtain ⟨made, -, -, pending⟩ := old (sealed _ other publishes)
        exact (pending _ other publishes).grows sound made grows

@[simp] def Work.resumes (job : JobId) : Work → Prop
  | .resumeCaller resumed _ => resumed = job
  | _ => False

theorem step_resumes (does : tree.step work = step) :
    (step.tree.job job).sealed → (step.tree.job job).kind.isScoped →
      (∃ next ∈ step.next, next.resumes job) ∨ ((tree.job job).sealed ∧ (tree.job job).kind.isScoped) := by
  each_rule <;> first
    | with_reducible exact fun sealed isScoped => .inr ⟨sealed, isScoped⟩
    | (simp [-set_job, -insert_job, or_and_right, exists_or, and_assoc] <;> branch)

theorem World.Reachable.resumed (reachable : world.Reachable) (rests : world.AtRest) (whole : ¬world.Unwound)
    (sealed : (world.tree.job job).sealed) (isScoped : (world.tree.job job).kind.isScoped) :
    ∃ inPlace, world.Showed job (.resumeCaller inPlace) := by
  refine Classical.byContradiction fun silent => rests.not_owed (Duty := Work.resumes job) <|
    reachable.run.owed (Undone := fun tree history => (tree.job job).sealed ∧ (tree.job job).kind.isScoped ∧
        ¬HasUnwound history ∧ ¬∃ inPlace, World.Showed { tree, history } job (.resumeCaller inPlace))
      (by simp) (fun tree _ history work _ _ _ ⟨sealed, isScoped, whole, silent⟩ => ?_) (by simp)
      (fun _ _ _ undone unwound => (undone.2.2.1 unwound).elim) ⟨sealed, isScoped, whole, silent⟩
  refine (step_resumes rfl sealed isScoped).imp_right fun old =>
    ⟨fun resumes => ?_, .inl ⟨old.1, old.2, fun unwound => whole unwound.cons, fun ⟨inPlace, event, past, shown⟩ =>
      silent ⟨inPlace, event, List.mem_cons_of_mem _ past, shown⟩⟩⟩
  cases work <;> simp only [Work.resumes] at resumes
  exact silent ⟨_, _, List.mem_cons_self, resumes, rfl⟩

theorem Tree.Carries.trans {outer middle inner : Exception} (above : tree.Carries outer middle)
    (below : tree.Carries middle inner) : tree.Carries outer inner := by
  induction below with
  | itself => exact above
  | suppressed _ listed ih => exact ih.suppressed listed

theorem World.Reachable.traced (reachable : world.Reachable) (rests : world.AtRest) (whole : ¬world.Unwound)
    (job : JobId) (failure : Exception) (recorded : failure ∈ (world.tree.job job).causes) (fails : failure.isFailure) :
    ∃ last outer, world.tree.Carries outer failure ∧
      ((outer ∈ (world.tree.job last).causes ∧ (world.tree.job last).phase.isFinal = false) ∨
        ((world.tree.job last).finalException = some outer ∧ world.Fate last outer)) := by
  cases final : (world.tree.job job).phase.isFinal
  · exact ⟨job, failure, .itself, .inl ⟨recorded, final⟩⟩
  have sealed := (reachable.run.sound.coherent job).final final
  obtain ⟨winner, won⟩ : ∃ winner, finalException (world.tree.job job).causes = some winner :=
    Option.ne_none_iff_exists'.1 (by grind)
  have carries : world.tree.Carries winner failure := by
    by_cases same : failure = winner
    · exact same ▸ .itself
    · exact .suppressed .itself (reachable.run.gathered sealed winner won failure recorded fails same)
  have wins := finalException_isFailure won recorded fails
  have ends : (world.tree.job job).finalException = some winner := by simp [Job.finalException, sealed, won]
  have rethrown : (world.tree.job job).kind.isScoped → world.Fate job winner := fun isScoped =>
    (reachable.resumed rests whole sealed isScoped).elim fun inPlace => .rethrown inPlace isScoped
  obtain isScoped | ⟨parent, older, above⟩ | ⟨top, reported⟩ := (reachable.run.passed whole ⟨sealed, won, wins⟩).1 final
  · exact ⟨job, winner, carries, .inr ⟨ends, rethrown isScoped⟩⟩
  · have := older.2.2
    obtain ⟨last, outer, higher, fate⟩ := reachable.traced rests whole parent winner above wins
    exact ⟨last, outer, higher.trans carries, fate⟩
  · refine ⟨job, winner, carries, .inr ⟨ends, ?_⟩⟩
    have bare : (world.tree.job job).kind.isBare → world.Fate job winner := fun bare => by
      cases taker : (world.tree.job job).taker
      · exact .heldByBareJob bare (by simp [taker]) top
      · exact .dropped bare taker top
    cases kind : (world.tree.job job).kind with
    | launch => exact .reported kind top (reported kind)
    | async | completableDeferred => exact .heldByDeferred (by simp [kind]) top
    | job | supervisorJob => exact bare (kind ▸ rfl)
    | scope | supervisorScope => exact rethrown (kind ▸ rfl)
termination_by world.tree.made.idxOf job

end Jobtree
