/-!
# The state that all threads share

As `spec/src/job/exception.rs` and `state.rs`, which say more about each field.
-/

namespace Jobtree

abbrev JobId := Nat
abbrev HandlerId := Nat

inductive Attach | strict | kotlin
  deriving DecidableEq

inductive Kind
  | job | supervisorJob | completableDeferred | launch | async | scope | supervisorScope
  deriving DecidableEq

def Kind.isCoroutine (kind : Kind) : Bool := kind ∉ [job, supervisorJob, completableDeferred]
def Kind.isBare (kind : Kind) : Bool := kind ∈ [job, supervisorJob]
def Kind.isScoped (kind : Kind) : Bool := kind ∈ [scope, supervisorScope]
def Kind.isSupervisor (kind : Kind) : Bool := kind ∈ [supervisorJob, supervisorScope]

inductive Phase | new | active | completing | cancelling | cancelled | completed
  deriving DecidableEq

def Phase.isActive (phase : Phase) : Bool := phase ∈ [active, completing]
def Phase.isFinal (phase : Phase) : Bool := phase ∈ [cancelled, completed]
def Phase.isCancelled (phase : Phase) : Bool := phase ∈ [cancelling, cancelled]

inductive Walk | cancelling | final
  deriving DecidableEq

inductive Failure
  | given (id : Nat)
  | wrapper (job : JobId) (walk : Walk)
  deriving DecidableEq

/-- Equal values are the same object. -/
inductive Exception
  | failure (failure : Failure)
  | cancellation (id : Nat)
  | timeout (id : Nat)
  | derived (origin : JobId) (phase : Phase) (cause : Option Failure)
  deriving DecidableEq

def Exception.isFailure (exception : Exception) : Bool := exception matches failure _
def Exception.isTimeout (exception : Exception) : Bool := exception matches timeout _

/-- `EXC-1`: picks the final exception from causes in order of arrival. -/
def finalException : List Exception → Option Exception
  | [] => none
  | first :: later =>
    (first :: later).find? (·.isFailure) <|> later.find? (first.isTimeout && ·.isTimeout) <|> first

inductive Trigger | completion | cancelling
  deriving DecidableEq

inductive Node
  | child (job : JobId)
  | handler (id : HandlerId) (trigger : Trigger)
  | waiter (parent : JobId)
  deriving DecidableEq

def Node.asChild : Node → Option JobId
  | child job => job
  | _ => none

/-- Whether a cancelling walk covers it. -/
def Node.isTold (node : Node) : Bool := node matches child _ | handler _ .cancelling

structure Job where
  kind : Kind := .job
  phase : Phase := .new
  parent : Option JobId := none
  /-- A failure that it records is from then on its own to deliver. -/
  taker : Bool := false
  /-- Its body has ended, or will never run. -/
  ended : Bool := false
  /-- It takes no more causes or children. -/
  sealed : Bool := false
  causes : List Exception := []
  nodes : List Node := []
  closedToChildren : Bool := false
  closedToCancelling : Bool := false
  /-- It was cancelled while New, and does not show its cause yet. -/
  hidesCause : Bool := false

/-- `JOB-2`: what its flags show. -/
def Job.shownPhase (job : Job) : Phase := if job.hidesCause then .completing else job.phase

def Job.finalException (job : Job) : Option Exception :=
  if job.sealed then Jobtree.finalException job.causes else none

def Job.visibleCause (job : Job) : Option Exception :=
  match job.shownPhase with
  | .cancelling => job.causes.head?
  | .cancelled => job.finalException
  | _ => none

def Job.isSwayedBy (job : Job) (cause : Exception) : Bool :=
  (cause.isFailure || cause.isTimeout) && cause ∉ job.causes

def Job.children (job : Job) : List JobId := job.nodes.filterMap (·.asChild)

structure Tree where
  attach : Attach
  /-- Oldest first. Any other number stands for a blank job, which no operation may name. -/
  made : List JobId := []
  job : JobId → Job := fun _ => {}
  causeOf : Exception → Option Exception := fun _ => none
  suppressedBy : Exception → List Exception := fun _ => []

def Tree.set (tree : Tree) (id : JobId) (job : Job) : Tree :=
  { tree with job := fun other => if other = id then job else tree.job other }

def Tree.insert (tree : Tree) (id : JobId) (job : Job) : Tree :=
  { tree.set id job with made := tree.made ++ [id] }

def Tree.list (tree : Tree) (id : JobId) (node : Node) : Tree :=
  tree.set id { tree.job id with nodes := (tree.job id).nodes ++ [node] }

def Tree.unlist (tree : Tree) (id : JobId) (node : Node) : Tree :=
  tree.set id { tree.job id with nodes := (tree.job id).nodes.erase node }

def Tree.suppress (tree : Tree) (winner : Exception) (losers : List Exception) : Tree :=
  { tree with suppressedBy := fun it => tree.suppressedBy it ++ if it = winner then losers else [] }

def Tree.setCause (tree : Tree) (wrapper : Exception) (cause : Option Exception) : Tree :=
  { tree with causeOf := fun it => if it = wrapper then cause else tree.causeOf it }

/-- `CAN-2`: the cancellation that a job hands down now. -/
def Tree.cancellationFrom (tree : Tree) (id : JobId) : Exception :=
  match (tree.job id).visibleCause with
  | some (.failure failure) => .derived id (tree.job id).phase failure
  | some cancellation => cancellation
  | none => .derived id (tree.job id).phase none

end Jobtree
