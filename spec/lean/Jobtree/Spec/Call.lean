import Jobtree.Spec.State

/-!
# Operations, and the work that a call of one still owes

As `spec/src/job/call.rs`.
-/

namespace Jobtree

structure Recipe where
  kind : Kind
  lazy : Bool := false
  parent : Option JobId := none
  deriving DecidableEq

inductive Query | isActive | isCompleted | isCancelled | exceptions | children
  deriving DecidableEq

inductive Op
  | create (job : JobId) (recipe : Recipe)
  | start (job : JobId)
  | cancel (job : JobId) (cause : Exception)
  | «end» (job : JobId) (exception : Option Exception)
  | register (job : JobId) (handler : HandlerId) (trigger : Trigger)
  | dispose (job : JobId) (handler : HandlerId)
  | read (job : JobId) (query : Query)

/-- The job that must have been made before the operation begins. -/
def Op.needs : Op → Option JobId
  | create _ recipe => recipe.parent
  | start job | cancel job _ | «end» job _ | register job .. | dispose job _ | read job _ => job

inductive Reply
  | unit
  | bool (answer : Bool)
  | exceptions (all : List Exception)
  | jobs (all : List JobId)
  | threw (exception : Exception)

inductive Source
  | caller | body | parent (job : JobId) | child (job : JobId)
  deriving DecidableEq

inductive Effect
  | startBody
  | fire (handler : HandlerId) (given : Option Exception)
  | report (failure : Exception)
  | resumeCaller (inPlace : Bool)
  | cancelled (cause : Exception) (source : Source)
  | recorded (cause : Exception) (source : Source)
  | refused (parent : JobId)
  | waits (child : JobId)
  | ignored (failure : Exception) (supervisor : JobId)
  | held (failure : Exception)
  | dropped (failure : Exception)
  deriving DecidableEq

inductive Law
  | job (number : Nat) | can (number : Nat) | exc (number : Nat) | disp (number : Nat)

/-- One item of pending work. Each is done by the rule of the same name, in one step. -/
inductive Work
  | start (job : JobId)
  | create (job : JobId) (recipe : Recipe)
  | inherit (job parent : JobId)
  | link (job parent : JobId)
  | cancel (job : JobId) (cause : Exception) (source : Source)
  | closeToCancelling (job : JobId)
  | beginCancelWalk (job : JobId)
  | cancelWalk (job : JobId) (rest : List Node) (thrown : List Exception)
  | offerFirst (job : JobId)
  | «end» (job : JobId) (exception : Option Exception)
  | settle (job : JobId) (waited : Bool)
  | closeToChildren (job : JobId)
  | wait (job child : JobId) (waited : Bool)
  | offerFinal (job : JobId)
  | unaccepted (job : JobId) (failure : Exception)
  | publish (job : JobId)
  | detach (job : JobId)
  | finalWalk (job : JobId) (thrown : List Exception)
  | rethrow (job : JobId) (walk : Walk) (thrown : List Exception)
  | resumeCaller (job : JobId) (waited : Bool)
  | register (job : JobId) (handler : HandlerId) (trigger : Trigger)
  | dispose (job : JobId) (handler : HandlerId)
  | read (job : JobId) (query : Query)
  | listChildren (job : JobId) (passed ahead : List Node)
  deriving DecidableEq

/-- An operation under way. -/
structure Call where
  /-- The next item is first. -/
  pending : List Work
  reply : Reply := .unit

def Op.work : Op → List Work
  | create job recipe => recipe.parent.toList.map .start ++ [.create job recipe]
  | start job => [.start job]
  | cancel job cause => [.cancel job cause .caller]
  | «end» job exception => [.end job exception]
  | register job handler trigger => [.register job handler trigger]
  | dispose job handler => [.dispose job handler]
  | read job query => [.read job query]

/-- Only a walk catches an exception. -/
def Work.catches (exception : Exception) : Work → Option Work
  | cancelWalk job rest thrown => cancelWalk job rest (thrown ++ [exception])
  | finalWalk job thrown => finalWalk job (thrown ++ [exception])
  | _ => none

/-- `JOB-8`: abandons work up to the nearest walk. -/
def unwind (exception : Exception) : List Work → List Work
  | [] => []
  | work :: rest =>
    match work.catches exception with
    | some walk => walk :: rest
    | none => unwind exception rest

def Call.throw (call : Call) (exception : Exception) : Call :=
  let pending := unwind exception call.pending
  { pending, reply := if pending = [] then .threw exception else call.reply }

end Jobtree
