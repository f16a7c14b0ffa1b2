import Jobtree.Laws

/-!
# Each theorem applied, so its hypotheses can be met

Also the runs that show why some of them are needed. The kernel computes each run.
-/

namespace Jobtree.Examples
open Laws

def attempt (world : World) (move : Move) : World := (world.move move).getD world

/-- Makes each move that can be made. -/
def play (world : World) (moves : List Move) : World := moves.foldl attempt world

theorem leads {world : World} {moves : List Move} : world.Leads (play world moves) := by
  suffices ∀ middle, world.Leads middle → world.Leads (play middle moves) from this _ .here
  induction moves with
  | nil => exact fun _ => id
  | cons move _ ih =>
    refine fun middle earlier => ih _ ?_
    unfold attempt
    cases made : middle.move move with
    | none => exact earlier
    | some _ => exact earlier.move move made

/-- Runs calls one after another. The first is call number `first`. -/
def inTurn (ops : List Op) (first := 0) : List Move :=
  (ops.zipIdx first).flatMap fun (op, call) => .begin op :: List.replicate 36 (.step call)

def after (moves : List Move) : World := play { tree := { attach := .strict } } moves

theorem reachable {moves : List Move} : (after moves).Reachable := ⟨_, leads⟩

-- Only the kernel is to compute a run.
attribute [irreducible] play

variable {world : World} {job : JobId}

instance : Decidable world.AtRest := inferInstanceAs (Decidable (∀ _ ∈ _, _))
instance : Decidable world.Unwound := inferInstanceAs (Decidable (∃ _ ∈ _, _))
instance {effect} : Decidable (world.Showed job effect) := inferInstanceAs (Decidable (∃ _ ∈ _, _))
instance {handler} : Decidable (world.Disposed job handler) := inferInstanceAs (Decidable (∃ _ ∈ _, _))
instance {cause source} : Decidable (world.Took job cause source) := inferInstanceAs (Decidable (_ ∨ _))
instance {child} : Decidable (world.tree.Attached job child) := inferInstanceAs (Decidable (_ ∨ _))

local macro "computed" : term => `(by decide +kernel)

def failure (id : Nat) : Exception := .failure (.given id)
def root (job : JobId) (kind : Kind) : Op := .create job { kind }
def child (job : JobId) (kind : Kind) (parent : JobId) : Op := .create job { kind, parent }

/-! ## A scope with a child and a grandchild, which fails -/

def failing : World := after <| inTurn
  [root 0 .scope, child 1 .launch 0, child 2 .launch 1, child 3 .launch 0, .register 1 7 .completion,
    .end 0 (failure 0), .end 2 (failure 2)]

/-- The other bodies have ended too, one with a failure of its own. -/
def failed : World := play failing <| inTurn [.end 1 (failure 1), .end 3 none] 7

theorem failed_reachable : failed.Reachable := reachable.leads leads

example : (failing.tree.job 1).phase = .cancelling ∧ (failed.tree.job 1).phase = .cancelled := computed

theorem forward : (failing.tree.job 1).phase.Leads (failed.tree.job 1).phase :=
  JOB_1_phases_move_forward reachable leads computed

theorem stays : (failed.tree.job 2).phase = (failing.tree.job 2).phase :=
  (JOB_1_final_is_for_good reachable leads computed).1

theorem grandchild_final : (failed.tree.job 2).phase.isFinal :=
  JOB_3_descendants_are_final (parent := 0) failed_reachable (.tail (b := 1) (.single computed) computed) computed

theorem can_step : ((after [.begin (root 0 .job)]).move (.step 0)).isSome :=
  JOB_3_no_step_waits (Option.some_get computed).symm computed

theorem drains : ∃ next : World, next.StepsFrom (after [.begin (root 0 .job)]) ∧ Acc World.StepsFrom next :=
  ⟨_, ⟨reachable, _, 0, .none, (Option.some_get can_step).symm⟩, JOB_3_work_drains.apply _⟩

/-- A job that has ended in this way lets no other call begin before it is final. -/
def ending : OneStepWorld := { world := after (inTurn [root 0 .job] ++ [.begin (.end 0 none), .step 1]), isOn := true }

example : (ending.move (.begin (.start 0))).isNone := computed

theorem goes_on : ((ending.move (.step 1)).get computed).world.Reachable :=
  JOB_3_one_step_completion_adds_nothing (state := ending) reachable (Option.some_get _).symm

theorem delayed : ∃ child, .child child ∈ (failing.tree.job 0).nodes ∧ (failing.tree.job child).phase.isFinal = false :=
  (JOB_3_only_a_child_delays reachable computed computed computed).resolve_left computed

theorem finishes : ∀ job ∈ failed.tree.made, (failed.tree.job job).phase.isFinal :=
  JOB_3_every_job_finishes failed_reachable computed computed computed

theorem not_twice : failed.firings 1 7 ≤ 1 :=
  Nat.le_trans (JOB_6_at_most_once failed_reachable) computed

theorem once : failed.firings 1 7 = 1 :=
  (JOB_6_exactly_once failed_reachable computed computed computed).trans computed

theorem completed : ((failing.tree.step (.end 3 none)).tree.job 3).ended := JOB_9_completing_ends_the_body

theorem bodiless : (((after (inTurn [root 0 .job])).tree.step (.cancel 0 (.timeout 0) .caller)).tree.job 0).ended :=
  JOB_10_cancelling_ends_the_body reachable computed

theorem sibling_stopped : (failing.tree.job 3).phase.isCancelled ∨ (failing.tree.job 3).phase.isFinal :=
  CAN_1_cancellation_goes_down (parent := 0) reachable computed (.single computed) computed

theorem has_source : ∃ source, failed.Took 0 (failure 2) source :=
  (CAN_1_every_cause_has_a_source failed_reachable).2 _ computed

theorem handed_down : (Exception.derived 0 .cancelling (some (.given 0))).isFailure = false :=
  CAN_2_only_cancellations_go_down (world := failing) (child := 3) (parent := 0) reachable computed

theorem climbed : failed.Took 0 (failure 2) (.child 1) := computed

theorem climbed_one_level : failed.MadeUnder 0 1 := CAN_1_causes_stay_in_the_tree failed_reachable (.inr climbed)

theorem climbed_as_failure : (failure 2).isFailure := CAN_3_only_failures_go_up failed_reachable climbed

theorem from_no_scope : (failed.tree.job 1).kind.isScoped = false :=
  EXC_4_scopes_spare_their_parents failed_reachable climbed

theorem to_no_supervisor : (failed.tree.job 0).kind.isSupervisor = false :=
  EXC_5_supervisors_are_spared failed_reachable climbed

theorem accepts : (failed.tree.job 1).taker :=
  (EXC_4_who_accepts failed_reachable computed computed).trans computed

theorem wins : (failed.tree.job 0).finalException = some (failure 0) :=
  EXC_1_first_failure_wins failed_reachable computed computed

theorem suppressed : failure 2 ∈ failed.tree.suppressedBy (failure 0) :=
  EXC_2_others_are_suppressed (job := 0) failed_reachable computed computed computed computed computed

theorem carried : ∃ outer, failed.tree.Carries outer (failure 1) :=
  (EXC_8_no_failure_vanishes (job := 1) (failure := failure 1) failed_reachable computed computed computed
    computed).elim fun _ fate => fate.imp fun _ => And.left

/-! ## Why the statements are not simpler. Each has a litmus program that real Kotlin ran -/

/-- `exc-suppressed-two-deep`: the one failure that is delivered does not itself suppress every other. -/
theorem two_deep : failure 1 ∈ (failed.tree.job 1).causes ∧ failure 1 ∉ failed.tree.suppressedBy (failure 0) := computed

/-- `exc-lost-bare-job-below-root`: a failure stops at a bare job that is no root, and no taker as in `EXC-8` b. -/
theorem held_below_a_root :
    let world := after <| inTurn [root 0 .supervisorJob, child 1 .job 0, .end 1 (failure 0), .end 0 none]
    world.Showed 1 (.held (failure 0)) ∧ (world.tree.job 1).parent = some 0 ∧
      (world.tree.job 0).phase = .completed := computed

/-- The last call is a `cancel` or an `end`, and the handler that fires in its step number `steps` throws. -/
def throwing (ops : List Op) (last : Op) (steps : Nat) : World := after <|
  inTurn ops ++ [.begin last] ++ List.replicate steps (.step ops.length) ++
    [.throw ops.length (failure 9)] ++ List.replicate 36 (.step ops.length)

/-- `job-handler-strands-bare-parent`: work was abandoned, and so a job whose body has ended is never final. -/
theorem stranded :
    let world := throwing [root 0 .job, child 1 .job 0, .register 1 0 .completion] (.cancel 0 (.cancellation 0)) 12
    world.AtRest ∧ (∀ job ∈ world.tree.made, (world.tree.job job).ended) ∧
      (world.tree.job 0).phase = .cancelling := computed

/-! ## Contexts -/

def name (value : Nat) : Context := [⟨.other 0, value⟩]
def ownJob : Context := [⟨.other 1, 0⟩]
def dispatcher : Context := [⟨.dispatcher, 0⟩]
def sum : Context := ((dispatcher.plus (name 1)).plus ownJob).plus (name 2)

theorem built : sum.Built := .plus (.plus (.plus (.element _) (.element _)) (.element _)) (.element _)

example : sum = ownJob ++ name 2 ++ dispatcher := computed

theorem keys_differ : sum.Pairwise (·.key ≠ ·.key) := CTX_1_one_element_for_a_key built
theorem renamed : sum.get (.other 0) = some ⟨.other 0, 2⟩ := CTX_1_right_wins.trans computed
theorem regrouped : sum = (dispatcher.plus (name 1)).plus (ownJob.plus (name 2)) := CTX_1_associative
theorem neutral : sum.plus [] = sum := (CTX_1_empty_is_neutral built).2
theorem removed : (sum.minus .dispatcher).get (.other 1) = some ⟨.other 1, 0⟩ := CTX_1_removal.trans computed
theorem absent : sum.minus (.other 5) = sum := CTX_1_removing_nothing computed
theorem in_order : sum.others = ownJob ++ name 2 := CTX_2_oldest_first.trans computed
theorem last : sum = sum.others ++ sum.dispatchers := CTX_2_dispatcher_last built

theorem either_order : ∀ key, (ownJob.plus (name 1)).get key = ((name 1).plus ownJob).get key :=
  (CTX_1_order_does_not_count (.plus (.element _) (.element _)) (.plus (.element _) (.element _))).1
    fun _ => List.Perm.mem_iff computed

end Jobtree.Examples
