import Jobtree.Spec.World

/-! # The words in which the laws are stated -/

namespace Jobtree

/-- A path along the arrows of the state diagram in `laws.md`. -/
def Phase.Leads : Phase → Phase → Prop
  | .new, _ => True
  | .active, later => later ≠ .new
  | .completing, later => later ≠ .new ∧ later ≠ .active
  | .cancelling, later => later = .cancelling ∨ later = .cancelled
  | .cancelled, later => later = .cancelled
  | .completed, later => later = .completed

/-- The parent lists the child, or the child names the parent. The second stays after it detaches. -/
def Tree.Attached (tree : Tree) (parent child : JobId) : Prop :=
  .child child ∈ (tree.job parent).nodes ∨ (tree.job child).parent = some parent

def Tree.Above (tree : Tree) : JobId → JobId → Prop := Relation.TransGen tree.Attached

/-- The second is the first, or is found by following suppressed lists from it. -/
inductive Tree.Carries (tree : Tree) : Exception → Exception → Prop
  | itself {exception} : tree.Carries exception exception
  | suppressed {outer middle inner} :
    tree.Carries outer middle → inner ∈ tree.suppressedBy middle → tree.Carries outer inner

/--
No parent would record its failure: it is a root, or a supervisor's child. This says nothing under
Kotlin's attach, where a job can also finish before it has learnt of its parent.
-/
def Tree.IsTop (tree : Tree) (job : JobId) : Prop :=
  tree.attach = .strict → ∀ parent, (tree.job job).parent = some parent → (tree.job parent).kind.isSupervisor

def World.AtRest (world : World) : Prop := ∀ call ∈ world.calls, call.pending = []

/-- A job without a body has thrown what its handler threw, which abandons work (`JOB-8`). -/
def World.Unwound (world : World) : Prop := ∃ event ∈ world.history, event.step.throws.isSome

/-- Some step about `job` has had this effect. -/
def World.Showed (world : World) (job : JobId) (effect : Effect) : Prop :=
  ∃ event ∈ world.history, event.step.job = job ∧ event.step.effect = effect

/-- The job has taken this cause from this source, as its first or as a later one. -/
def World.Took (world : World) (job : JobId) (cause : Exception) (source : Source) : Prop :=
  world.Showed job (.cancelled cause source) ∨ world.Showed job (.recorded cause source)

/-- The step that made the child was given this parent, which may have refused it. -/
def World.MadeUnder (world : World) (parent child : JobId) : Prop :=
  ∃ event ∈ world.history, ∃ recipe, event.work = .create child recipe ∧ recipe.parent = some parent ∧
    child ∉ event.before.made

def Step.fires (step : Step) (job : JobId) (handler : HandlerId) : Bool :=
  match step.effect with
  | some (.fire fired _) => step.job = job ∧ fired = handler
  | _ => false

def Work.registers (work : Work) (job : JobId) (handler : HandlerId) : Bool :=
  work = .register job handler .completion ∨ work = .register job handler .cancelling

def World.firings (world : World) (job : JobId) (handler : HandlerId) : Nat :=
  world.history.countP (·.step.fires job handler)

def World.registrations (world : World) (job : JobId) (handler : HandlerId) : Nat :=
  world.history.countP (·.work.registers job handler)

/-- It was disposed while it was listed, and before the job was final. -/
def World.Disposed (world : World) (job : JobId) (handler : HandlerId) : Prop :=
  ∃ event ∈ world.history, event.work = .dispose job handler ∧ !(event.before.job job).phase.isFinal ∧
    ∃ trigger ∈ [.completion, .cancelling], .handler handler trigger ∈ (event.before.job job).nodes

/-- What has become of the failure that a final job ended with. -/
inductive World.Fate (world : World) (job : JobId) (failure : Exception) : Prop
  | rethrown (inPlace : Bool) :
    (world.tree.job job).kind.isScoped → world.Showed job (.resumeCaller inPlace) → Fate ..
  | reported :
    (world.tree.job job).kind = .launch → world.tree.IsTop job →
    world.Showed job (.report failure) → Fate ..
  | heldByDeferred :
    (world.tree.job job).kind ∈ [.async, .completableDeferred] → world.tree.IsTop job → Fate ..
  /-- `EXC-8` a. -/
  | heldByBareJob :
    (world.tree.job job).kind.isBare → !(world.tree.job job).taker → world.tree.IsTop job → Fate ..
  /-- `EXC-8` b. A bare taker is no root, so its parent is a supervisor. -/
  | dropped :
    (world.tree.job job).kind.isBare → (world.tree.job job).taker → world.tree.IsTop job → Fate ..

/-- Handlers throw, if any do, and nothing else happens. -/
inductive World.Throws (world : World) : World → Prop
  | none : world.Throws world
  | more {middle last : World} {call : Nat} {exception : Exception} :
    world.Throws middle → middle.move (.throw call exception) = some last → world.Throws last

/-- One step of pending work, after any throws, leads to the first world from the second. -/
def World.StepsFrom (next world : World) : Prop :=
  world.Reachable ∧ ∃ middle call, world.Throws middle ∧ middle.move (.step call) = some next

end Jobtree
