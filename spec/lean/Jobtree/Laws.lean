import Jobtree.Proofs.Context
import Jobtree.Proofs.Drain
import Jobtree.Proofs.Failures
import Jobtree.Proofs.Kinship
import Jobtree.Spec.OneStep

/-!
# What is proved

Each theorem begins with the id of its law in `laws.md`, and its statement uses only `Spec/`.
`jobtree laws` prints the comments.
-/

namespace Jobtree.Laws

variable {world later : World} {job parent child : JobId} {handler : HandlerId} {cause failure : Exception}

/-- A job's phase moves only along the arrows of the state diagram. -/
theorem JOB_1_phases_move_forward (reachable : world.Reachable) (leads : world.Leads later)
    (made : job ∈ world.tree.made) : (world.tree.job job).phase.Leads (later.tree.job job).phase :=
  (leads.grows reachable made).2.leads (reachable.run.sound.coherent job)
    ((reachable.leads leads).run.sound.coherent job)

/-- A final job never changes its phase or its final exception. -/
theorem JOB_1_final_is_for_good (reachable : world.Reachable) (leads : world.Leads later)
    (final : (world.tree.job job).phase.isFinal) :
    (later.tree.job job).phase = (world.tree.job job).phase ∧
      (later.tree.job job).finalException = (world.tree.job job).finalException := by
  have sound := reachable.run.sound
  have grows := (leads.grows (job := job) reachable (sound.made_of fun blank => by simp [blank] at final)).2
  have sealed := (sound.coherent job).final final
  exact ⟨grows.final final, by simp [Job.finalException, sealed, grows.sealed sealed]⟩

/-- Every attached descendant of a final job is final. -/
theorem JOB_3_descendants_are_final (reachable : world.Reachable) (above : world.tree.Above parent child)
    (final : (world.tree.job parent).phase.isFinal) : (world.tree.job child).phase.isFinal := by
  have sound := reachable.run.sound
  induction above with
  | single attached => exact sound.child_final (sound.awaits attached) ((sound.coherent _).final final)
  | tail _ attached ih => exact sound.child_final (sound.awaits attached) ((sound.coherent _).final ih)

/-- Pending work drains: no order of steps goes on for ever without a new operation. -/
theorem JOB_3_work_drains : WellFounded World.StepsFrom := stepsFrom_wellFounded

/-- No step waits: a call that has work pending can always take one. -/
theorem JOB_3_no_step_waits {index : Nat} {call : Call} (found : world.calls[index]? = some call)
    (busy : call.pending ≠ []) : (world.move (.step index)).isSome := by
  obtain ⟨_, _, pending⟩ := List.exists_cons_of_ne_nil busy
  simp [World.move, found, pending]

/--
With no work pending, and if no bodiless job has thrown, a job whose body has ended is final or lists an
unfinished child.
-/
theorem JOB_3_only_a_child_delays (reachable : world.Reachable) (rests : world.AtRest) (whole : ¬world.Unwound)
    (ended : (world.tree.job job).ended) :
    (world.tree.job job).phase.isFinal ∨
      ∃ child, .child child ∈ (world.tree.job job).nodes ∧ (world.tree.job child).phase.isFinal = false :=
  reachable.final_or_waiting rests whole ended

/-- With no work pending, and if no bodiless job has thrown, every job is final once every body has ended. -/
theorem JOB_3_every_job_finishes (reachable : world.Reachable) (rests : world.AtRest) (whole : ¬world.Unwound)
    (ended : ∀ job ∈ world.tree.made, (world.tree.job job).ended) :
    ∀ job ∈ world.tree.made, (world.tree.job job).phase.isFinal :=
  reachable.all_final rests whole ended

/-- Kotlin's completion in one step reaches no world that the rules alone do not, so every theorem holds of it. -/
theorem JOB_3_one_step_completion_adds_nothing {state next : OneStepWorld} {move : Move}
    (reachable : state.world.Reachable) (moves : state.move move = some next) : next.world.Reachable := by
  unfold OneStepWorld.move at moves
  split at moves
  · cases moves
  split at moves
  · cases moves; exact reachable
  · obtain ⟨_, moved, rfl⟩ := Option.map_eq_some_iff.1 moves
    exact reachable.leads (.move move .here moved)

/-- A handler runs at most once for each time that it is registered. -/
theorem JOB_6_at_most_once (reachable : world.Reachable) :
    world.firings job handler ≤ world.registrations job handler :=
  Nat.le_trans (Nat.le_add_left ..) (reachable.run.balance (job := job) (handler := handler)).1

/--
With no work pending, a final job's handler has run exactly once for each registration, unless
it was disposed in time.
-/
theorem JOB_6_exactly_once (reachable : world.Reachable) (rests : world.AtRest)
    (final : (world.tree.job job).phase.isFinal) (kept : ¬world.Disposed job handler) :
    world.firings job handler = world.registrations job handler := by
  have balance := (reachable.run.balance (job := job) (handler := handler)).2.resolve_left kept
  rwa [reachable.emptied rests final, armed_nil, Nat.zero_add] at balance

/-- Completing a job ends its body, if that had not ended. -/
theorem JOB_9_completing_ends_the_body {tree : Tree} {exception : Option Exception} :
    ((tree.step (.end job exception)).tree.job job).ended := by
  simp only [Tree.step, Rules.end, Rules.addCause, Rules.endBody]
  (repeat' split) <;> simp [*]

/-- Cancelling ends the body of a job that has none, or that is New. -/
theorem JOB_10_cancelling_ends_the_body {source : Source} (reachable : world.Reachable)
    (idle : !(world.tree.job job).kind.isCoroutine ∨ (world.tree.job job).phase = .new) :
    ((world.tree.step (.cancel job cause source)).tree.job job).ended := by
  have := (reachable.run.sound.coherent job).sealed
  have := reachable.run.hidden (job := job)
  simp only [Tree.step, Rules.cancel, Rules.addCause, Rules.endBody, Rules.showCause]
  (repeat' split) <;> simp_all

/-- With no work pending, every attached descendant of a cancelled job is cancelled or final. -/
theorem CAN_1_cancellation_goes_down (reachable : world.Reachable) (rests : world.AtRest)
    (above : world.tree.Above parent child) (cancelled : (world.tree.job parent).phase.isCancelled) :
    (world.tree.job child).phase.isCancelled ∨ (world.tree.job child).phase.isFinal := by
  induction above with
  | single attached => exact reachable.stopped rests attached (.inl cancelled)
  | tail _ attached ih => exact reachable.stopped rests attached ih

/-- A job is cancelled only by taking a cause from a caller, its body, its parent or a child. -/
theorem CAN_1_every_cause_has_a_source (reachable : world.Reachable) :
    ((world.tree.job job).phase.isCancelled ↔ (world.tree.job job).causes ≠ []) ∧
      ∀ cause ∈ (world.tree.job job).causes, ∃ source, world.Took job cause source :=
  ⟨(reachable.run.sound.coherent job).cancelled, fun _ => reachable.explained⟩

/-- A cause from a parent or a child passes only between a job and the parent that it was made with. -/
theorem CAN_1_causes_stay_in_the_tree (reachable : world.Reachable)
    (took : world.Took child cause (.parent parent) ∨ world.Took parent cause (.child child)) :
    world.MadeUnder parent child :=
  took.elim reachable.took_from_kin reachable.took_from_kin

/-- What a job takes from its parent is never a failure. -/
theorem CAN_2_only_cancellations_go_down (reachable : world.Reachable)
    (took : world.Took child cause (.parent parent)) : cause.isFailure = false :=
  (((reachable.took took).resolve_left nofun).2.2 parent rfl).2

/-- What a job takes from a child is never a cancellation. -/
theorem CAN_3_only_failures_go_up (reachable : world.Reachable) (took : world.Took parent cause (.child child)) :
    cause.isFailure :=
  (((reachable.took took).resolve_left nofun).2.1 child rfl).2.1

/-- The first failure that a job recorded is its final exception. -/
theorem EXC_1_first_failure_wins (reachable : world.Reachable) (final : (world.tree.job job).phase.isFinal)
    (first : (world.tree.job job).causes.find? (·.isFailure) = some failure) :
    (world.tree.job job).finalException = some failure := by
  simp [Job.finalException, (reachable.run.sound.coherent job).final final, finalException_of_failure first]

/-- Every other failure that a final job recorded is suppressed by the first. -/
theorem EXC_2_others_are_suppressed (reachable : world.Reachable) (final : (world.tree.job job).phase.isFinal)
    (first : (world.tree.job job).causes.find? (·.isFailure) = some failure)
    (recorded : cause ∈ (world.tree.job job).causes) (fails : cause.isFailure) (other : cause ≠ failure) :
    cause ∈ world.tree.suppressedBy failure :=
  reachable.run.gathered ((reachable.run.sound.coherent job).final final) failure
    (finalException_of_failure first) cause recorded fails other

/-- A job takes no cause from a scope. -/
theorem EXC_4_scopes_spare_their_parents (reachable : world.Reachable)
    (took : world.Took parent cause (.child child)) : (world.tree.job child).kind.isScoped = false :=
  (((reachable.took took).resolve_left nofun).2.1 child rfl).2.2.2

/-- With strict attach, a job accepts failures if and only if it is not bare or its parent accepts them. -/
theorem EXC_4_who_accepts (reachable : world.Reachable) (strict : world.tree.attach = .strict)
    (made : job ∈ world.tree.made) :
    (world.tree.job job).taker =
      (!(world.tree.job job).kind.isBare || (world.tree.job job).parent.any (world.tree.job · |>.taker)) :=
  reachable.run.taker strict job made

/-- A supervisor takes no cause from a child. -/
theorem EXC_5_supervisors_are_spared (reachable : world.Reachable) (took : world.Took parent cause (.child child)) :
    (world.tree.job parent).kind.isSupervisor = false :=
  (((reachable.took took).resolve_left nofun).2.1 child rfl).2.2.1

/--
With no work pending, and if no bodiless job has thrown, each failure that a job recorded is carried by one
that an unfinished job still has, or that was rethrown, reported, held as in case a, or dropped as in case b.
-/
theorem EXC_8_no_failure_vanishes (reachable : world.Reachable) (rests : world.AtRest) (whole : ¬world.Unwound)
    (recorded : failure ∈ (world.tree.job job).causes) (fails : failure.isFailure) :
    ∃ last outer, world.tree.Carries outer failure ∧
      ((outer ∈ (world.tree.job last).causes ∧ (world.tree.job last).phase.isFinal = false) ∨
        ((world.tree.job last).finalException = some outer ∧ world.Fate last outer)) :=
  reachable.traced rests whole job failure recorded fails

variable {left middle right context : Context} {key other : Key}

/-- A context has at most one element for each key. -/
theorem CTX_1_one_element_for_a_key (built : context.Built) : context.Pairwise (·.key ≠ ·.key) := built.distinct

/-- A sum has the elements of both sides, and the right one's where they share a key. -/
theorem CTX_1_right_wins : (left.plus right).get key = (right.get key).or (left.get key) := Context.get_plus

/-- `+` is associative, order included. -/
theorem CTX_1_associative : (left.plus middle).plus right = left.plus (middle.plus right) := Context.plus_assoc

/-- The empty context is neutral on both sides. -/
theorem CTX_1_empty_is_neutral (built : context.Built) :
    Context.plus [] context = context ∧ context.plus [] = context := by
  have kept : context.kept [] = context := by simp [Context.kept, Context.get]
  exact ⟨built.sorted.symm, by simpa only [Context.plus, kept, List.append_nil] using built.sorted.symm⟩

/-- Removing a key leaves all other elements. -/
theorem CTX_1_removal : (context.minus key).get other = if other = key then none else context.get other := by
  simpa [Context.minus] using Context.get_filter (context := context) (key := other) (keeps := (· ≠ key))

/-- Removing an absent key changes nothing. -/
theorem CTX_1_removing_nothing (absent : context.get key = none) : context.minus key = context := by
  simpa [Context.minus, Context.get] using absent

/-- Two contexts have the same elements, in any order, if and only if they agree on each key. -/
theorem CTX_1_order_does_not_count (first : left.Built) (second : right.Built) :
    (∀ element, element ∈ left ↔ element ∈ right) ↔ ∀ key, left.get key = right.get key := by
  have here := fun key element => @Context.get_eq_some left key element first.distinct
  have there := fun key element => @Context.get_eq_some right key element second.distinct
  refine ⟨fun same key => Option.ext fun element => by rw [here, there, same], fun same element => ?_⟩
  have := here element.key element; have := there element.key element
  grind

/-- In a sum the left side's elements that stay come first, and then the right side's, each in their order. -/
theorem CTX_2_oldest_first : (left.plus right).others = left.others.kept right ++ right.others := Context.others_plus

/-- The dispatcher comes last. -/
theorem CTX_2_dispatcher_last (built : context.Built) : context = context.others ++ context.dispatchers := built.sorted

end Jobtree.Laws
