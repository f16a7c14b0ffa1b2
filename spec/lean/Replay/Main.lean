import Jobtree.Spec.Context
import Replay.Print

/-!
# Runs the definitions

Each line in is a word and numbers, as `differential/runs.rs` writes it. Each line out is the state that follows.
-/

namespace Jobtree.Replay

def failure : List Nat → Option Failure
  | [0, number] => some (.given number)
  | [1, job, walk] => .wrapper job <$> [Walk.cancelling, .final][walk]?
  | _ => none

def optional {α} (read : List Nat → Option α) : List Nat → Option (Option α)
  | [] => some none
  | numbers => some <$> read numbers

def exception : List Nat → Option Exception
  | [2, number] => some (.cancellation number)
  | [3, number] => some (.timeout number)
  | 4 :: origin :: phase :: cause =>
    .derived origin <$> [Phase.new, .active, .completing, .cancelling, .cancelled, .completed][phase]? <*>
      optional failure cause
  | numbers => .failure <$> failure numbers

def op : String → List Nat → Option Op
  | "create", job :: kind :: lazy :: parent => do
    let kind ← [Kind.job, .supervisorJob, .completableDeferred, .launch, .async, .scope, .supervisorScope][kind]?
    some (.create job { kind, lazy := lazy = 1, parent := parent.head? })
  | "start", [job] => some (.start job)
  | "cancel", job :: cause => .cancel job <$> exception cause
  | "end", job :: thrown => .end job <$> optional exception thrown
  | "register", [job, handler, trigger] => .register job handler <$> [Trigger.completion, .cancelling][trigger]?
  | "dispose", [job, handler] => some (.dispose job handler)
  | "read", [job, query] => .read job <$> [Query.isActive, .isCompleted, .isCancelled, .exceptions, .children][query]?
  | _, _ => none

/-- An element is its key times 100, plus its value. Key 0 is the dispatcher's. -/
def element (number : Nat) : Element :=
  ⟨if number < 100 then .dispatcher else .other (number / 100), number % 100⟩

def number : Element → Nat
  | ⟨.dispatcher, value⟩ => value
  | ⟨.other key, value⟩ => key * 100 + value

structure State extends OneStepWorld where
  failures : Nat

def State.make (state : State) (move : Move) (call : Nat) : Option (State × String) := do
  let next ← state.move move
  let step : Option Step := match state.givesList move, move with
    | some job, _ => some { tree := next.world.tree, job, law := .job 3 }
    | none, .step _ => next.world.history.head?.map (·.step)
    | none, _ => none
  some ({ state with toOneStepWorld := next },
    s!"{Print.option Print.step step} {Print.call (← next.world.calls[call]?)} {next.isAmidStep call} \
      {Print.tree state.failures next}")

def State.new (attach : Attach) (isOn : Bool) (failures : Nat) : State :=
  { world := { tree := { attach } }, isOn, failures }

def State.follow (state : State) : String → List Nat → Option (State × String)
  | "new", [machine, failures] => do
    let next ← [State.new .strict false, .new .kotlin false, .new .kotlin true][machine]?.map (· failures)
    some (next, Print.tree failures next.toOneStepWorld)
  | "step", [call] => state.make (.step call) call
  | "throw", call :: thrown => do state.make (.throw call (← exception thrown)) call
  | "plus", length :: both =>
    let (left, right) := (both.map element).splitAt length
    some (state, Print.list (toString <| number ·) (Context.plus left right))
  | word, numbers => do state.make (.begin (← op word numbers)) state.world.calls.length

def State.read (state : State) (line : String) : Option (State × String) :=
  match line.trimAscii.toString.splitOn " " with
  | word :: numbers => numbers.mapM (·.toNat?) >>= state.follow word
  | [] => none

end Jobtree.Replay

def main : IO Unit := do
  let (input, output) := (← IO.getStdin, ← IO.getStdout)
  let mut state := Jobtree.Replay.State.new .strict false 0
  repeat
    let line ← input.getLine
    if line.isEmpty then break
    let some (next, shown) := state.read line | throw (.userError s!"this move cannot be made: {line}")
    output.putStrLn shown
    state := next
