import Jobtree.Spec.Rules

/-!
# Any number of calls, in any interleaving

This is the Rust spec's *driver*, with all its freedom. Any operation may begin at any time, so
that covers whatever bodies and handlers do, on any number of threads.
-/

namespace Jobtree

/-- A step that was taken. -/
structure Event where
  before : Tree
  work : Work

def Event.step (event : Event) : Step := event.before.step event.work

structure World where
  tree : Tree
  calls : List Call := []
  /-- Newest first. No rule reads it. -/
  history : List Event := []

inductive Move
  | begin (op : Op)
  | step (call : Nat)
  /-- The handler that this call has just fired throws. -/
  | throw (call : Nat) (exception : Exception)

/-- What is left of a call, whose first item was done by `step`. -/
def Call.after (call : Call) (step : Step) : Call :=
  let call : Call := { pending := step.next ++ call.pending.tail, reply := step.reply.getD call.reply }
  match step.throws with
  | some exception => call.throw exception
  | none => call

/-- `none` if the move cannot be made. -/
def World.move (world : World) : Move → Option World
  | .begin op =>
    if op.needs.all (· ∈ world.tree.made) then
      some { world with calls := world.calls ++ [{ pending := op.work }] }
    else none
  | .step index => do
    let call ← world.calls[index]?
    let work ← call.pending.head?
    let step := world.tree.step work
    some { tree := step.tree, calls := world.calls.set index (call.after step),
           history := ⟨world.tree, work⟩ :: world.history }
  | .throw index exception => do
    let call ← world.calls[index]?
    -- After a handler fires, its walk is next, or else it fired inside `register`.
    if call.pending.head?.all fun work => (work.catches exception).isSome then
      some { world with calls := world.calls.set index (call.throw exception) }
    else none

/-- Some moves, perhaps none, lead from one world to another. -/
inductive World.Leads (world : World) : World → Prop
  | here : world.Leads world
  | move {middle last : World} (move : Move) :
    world.Leads middle → middle.move move = some last → world.Leads last

/-- It can be reached from a world with no jobs, with either kind of attach. -/
def World.Reachable (world : World) : Prop := ∃ attach, World.Leads { tree := { attach } } world

end Jobtree
