import Jobtree.Spec.World

/-!
# Kotlin's completion in one step

As `spec/src/job/one_step.rs`. It adds steps that change no job, and keeps other calls from coming
between some steps. So each of its runs is a run of the rules.
-/

namespace Jobtree

structure OneStepWorld where
  world : World
  /-- If false, every job has a list from the start. -/
  isOn : Bool
  /-- The jobs that a step of its own has given a list. -/
  givenList : List JobId := []

namespace OneStepWorld

variable (state : OneStepWorld)

def lacksList (job : JobId) : Bool :=
  state.isOn && job ∉ state.givenList && (state.world.tree.job job).causes = [] &&
    !(state.world.tree.job job).phase.isFinal

/-- The job that must be given a list before this work is done. -/
def needsList (work : Work) : Option JobId :=
  let nodes job := (state.world.tree.job job).nodes
  Option.filter state.lacksList <| match work with
    | .create _ { parent := some job, .. } | .register job .. | .wait _ job _ =>
      if nodes job ≠ [] ∨ (state.world.tree.job job).phase = .new then some job else none
    | .cancel job .. | .end job (some _) => if nodes job ≠ [] then some job else none
    | .end job none => if nodes job matches [.child _] then some job else none
    | _ => none

def upcoming (call : Nat) : Option Work := state.world.calls[call]? >>= (·.pending.head?)

/-- Whether the call's next step is one with its last. -/
def isAmidStep (call : Nat) : Bool :=
  match state.upcoming call with
  | some (.settle job _) | some (.closeToChildren job) | some (.publish job)
  | some (.listChildren job ..) => state.lacksList job
  | _ => false

/-- The job that gets its list in this move, if that is all that the move does. -/
def givesList : Move → Option JobId
  | .step call => state.upcoming call >>= state.needsList
  | _ => none

/-- Whether the move would come between the parts of another call's step. -/
def interrupts (move : Move) : Bool :=
  (List.range state.world.calls.length).any fun call =>
    state.isAmidStep call && !(match move with | .step stepping => stepping = call | _ => false)

/-- `none` if the move cannot be made. -/
def move (move : Move) : Option OneStepWorld :=
  if state.interrupts move then none
  else match state.givesList move with
    | some job => some { state with givenList := job :: state.givenList }
    | none => (state.world.move move).map ({ state with world := · })

end OneStepWorld

end Jobtree
