import Jobtree.Spec.Call

/-!
# What each item of pending work does

As `spec/src/job/rules.rs`, rule for rule. Where that panics, these do nothing.
-/

namespace Jobtree

/-- All that one atomic step does. -/
structure Step where
  tree : Tree
  job : JobId
  law : Law
  effect : Option Effect := none
  /-- Goes ahead of all that the call has pending. -/
  next : List Work := []
  reply : Option Reply := none
  throws : Option Exception := none

namespace Rules

variable (tree : Tree) (job : JobId)

/-! ## Starting and attaching -/

def start : Step :=
  if (tree.job job).phase = .new then
    { tree := tree.set job { tree.job job with phase := .active }, job, law := .job 2,
      effect := some .startBody, reply := some (.bool true) }
  else { tree, job, law := .job 2, reply := some (.bool false) }

def adopt (parent : JobId) (child : Job) : Step :=
  let above := tree.job parent
  let strict := tree.attach = .strict
  let cancelling := if strict then above.phase = .cancelling else above.closedToCancelling = true
  { tree := (tree.list parent (.child job)).insert job
      { child with taker := child.taker || above.taker, parent := if strict then parent else none },
    job, law := .job (if cancelling ∧ above.ended then 5 else 4), reply := some .unit,
    next := (if cancelling then [.inherit job parent] else []) ++
      if strict then [] else [.link job parent] }

def create (recipe : Recipe) : Step :=
  let child : Job :=
    { kind := recipe.kind, phase := if recipe.lazy then .new else .active,
      taker := !recipe.kind.isBare }
  if job ∈ tree.made then { tree, job, law := .job 1 } else
  match recipe.parent with
  | none => { tree := tree.insert job child, job, law := .job 1, reply := some .unit }
  | some parent =>
    if (tree.job parent).sealed ∨ (tree.job parent).closedToChildren then
      { tree := tree.insert job child, job, law := .job 4, effect := some (.refused parent),
        next := [.inherit job parent], reply := some .unit }
    else adopt tree job parent child

def inherit (parent : JobId) (later : List Work := []) : Step :=
  { tree, job := parent, law := .can 2,
    next := .cancel job (tree.cancellationFrom parent) (.parent parent) :: later }

def link (parent : JobId) : Step :=
  { tree := tree.set job { tree.job job with parent }, job, law := .job 4,
    next := if (tree.job job).phase.isFinal then [.detach job] else [] }

/-! ## Cancelling -/

/-- Goes on from the part of a `step` that is done already. -/
def addCause (step : Step) (cause : Exception) (source : Source) : Step :=
  let job := step.job
  let old := step.tree.job job
  if old.causes = [] then
    { step with
      tree := step.tree.set job { old with causes := [cause], phase := .cancelling },
      effect := some (.cancelled cause source),
      next := (if step.tree.attach = .kotlin then [.closeToCancelling job] else []) ++
        .beginCancelWalk job :: .offerFirst job :: step.next }
  else if old.isSwayedBy cause then
    { step with
      tree := step.tree.set job { old with causes := old.causes ++ [cause] },
      effect := some (.recorded cause source) }
  else step

def endBody (law : Law) (reply : Option Reply := none) (hides := false) : Step :=
  let old := tree.job job
  let phase := if old.phase = .new ∨ old.phase = .active then .completing else old.phase
  { tree := tree.set job { old with ended := true, phase, hidesCause := hides }, job, law, reply,
    next := [.settle job false] }

def showCause (later : Work) : Step :=
  { tree := tree.set job { tree.job job with hidesCause := false }, job, law := .job 2, next := [later] }

def cancel (cause : Exception) (source : Source) : Step :=
  let old := tree.job job
  if old.sealed then { tree, job, law := .job 1 }
  else if old.hidesCause then showCause tree job (.cancel job cause source)
  else if old.phase = .new then
    addCause (endBody tree job (.job 2) (hides := tree.attach = .kotlin)) cause source
  else if !old.kind.isCoroutine && !old.ended then addCause (endBody tree job (.job 10)) cause source
  else addCause { tree, job, law := .can 1 } cause source

def closeToCancelling : Step :=
  if (tree.job job).hidesCause then showCause tree job (.closeToCancelling job)
  else { tree := tree.set job { tree.job job with closedToCancelling := true }, job, law := .job 4 }

def beginCancelWalk : Step :=
  { tree, job, law := .can 1, next := [.cancelWalk job ((tree.job job).nodes.filter (·.isTold)) []] }

def endWalk (walk : Walk) (thrown : List Exception) (law : Law) : Step :=
  { tree, job, law, next := if thrown = [] then [] else [.rethrow job walk thrown] }

def cancelWalk (rest : List Node) (thrown : List Exception) : Step :=
  match rest.dropWhile (· ∉ (tree.job job).nodes) with
  | [] => endWalk tree job .cancelling thrown (.can 1)
  | .child child :: rest => inherit tree child job [.cancelWalk job rest thrown]
  | .handler handler trigger :: rest =>
    { tree := tree.unlist job (.handler handler trigger), job, law := .can 1,
      effect := some (.fire handler (tree.job job).causes.head?),
      next := [.cancelWalk job rest thrown] }
  | .waiter _ :: rest => { tree, job, law := .can 1, next := [.cancelWalk job rest thrown] }

/-! ## Failing upwards -/

def offer (exception : Exception) (law : Law) (later : List Work := []) : Step :=
  if !exception.isFailure then { tree, job, law := .can 3, next := later }
  else if (tree.job job).kind.isScoped then { tree, job, law := .exc 4, next := later }
  else match (tree.job job).parent with
    | none => { tree, job, law := .exc 4, next := later }
    | some parent =>
      if (tree.job parent).kind.isSupervisor then
        { tree, job, law := .exc 5, effect := some (.ignored exception parent), next := later }
      else { tree, job, law, next := .cancel parent exception (.child job) :: later }

def offerFirst : Step :=
  match (tree.job job).causes.head? with
  | some cause => offer tree job cause (.exc 3)
  | none => { tree, job, law := .exc 3 }

def accepts (parent : JobId) : Bool := (tree.job parent).taker && !(tree.job parent).kind.isSupervisor

def offerFinal : Step :=
  match (tree.job job).finalException with
  | some exception =>
    offer tree job exception (.exc 4) <|
      if exception.isFailure && !(tree.job job).kind.isScoped &&
        !(tree.job job).parent.any (accepts tree)
      then [.unaccepted job exception] else []
  | none => { tree, job, law := .exc 4 }

def unaccepted (failure : Exception) : Step :=
  if (tree.job job).kind = .launch then
    { tree, job, law := .exc 6, effect := some (.report failure) }
  else if (tree.job job).kind.isBare && (tree.job job).taker then
    { tree, job, law := .exc 8, effect := some (.dropped failure) }
  else { tree, job, law := .exc 8, effect := some (.held failure) }

/-! ## Completing -/

def «end» (exception : Option Exception) : Step :=
  if (tree.job job).ended then
    { tree, job, law := .job 9, effect := (exception.filter (·.isFailure)).map .dropped,
      reply := some (.bool false) }
  else match exception with
    | some cause => addCause (endBody tree job (.job 9) (some (.bool true))) cause .body
    | none => endBody tree job (.job 9) (some (.bool true))

def «seal» (waited : Bool) : Step :=
  let old := tree.job job
  let tree := tree.set job { old with sealed := true }
  let last := .publish job :: if old.kind.isScoped then [.resumeCaller job waited] else []
  match finalException old.causes with
  | some winner =>
    let losers := old.causes.filter fun cause => cause.isFailure && cause ≠ winner
    { tree := tree.suppress winner losers, job, law := .exc (if losers = [] then 1 else 2),
      next := .offerFinal job :: last }
  | none => { tree, job, law := .job 3, next := last }

def unfinishedChild : Option JobId :=
  (tree.job job).children.find? fun child => !(tree.job child).phase.isFinal

def settle (waited : Bool) : Step :=
  match unfinishedChild tree job with
  | some child => { tree, job, law := .job 3, next := [.wait job child waited] }
  | none =>
    if tree.attach = .kotlin ∧ !(tree.job job).closedToChildren then
      { tree, job, law := .job 3, next := [.closeToChildren job, .settle job waited] }
    else «seal» tree job waited

def closeToChildren : Step :=
  { tree := tree.set job { tree.job job with closedToChildren := true }, job, law := .job 4 }

def wait (child : JobId) (waited : Bool) : Step :=
  if (tree.job child).phase.isFinal then { tree, job, law := .job 3, next := [.settle job waited] }
  else { tree := tree.list child (.waiter job), job, law := .job 7, effect := some (.waits child) }

def publish : Step :=
  let old := tree.job job
  let phase := if old.causes = [] then .completed else .cancelled
  { tree := tree.set job { old with phase, nodes := old.nodes.filter (·.asChild.isNone) },
    job, law := .job 1, next := [.detach job, .finalWalk job []] }

def detach : Step :=
  match (tree.job job).parent with
  | some parent => { tree := tree.unlist parent (.child job), job, law := .job 7 }
  | none => { tree, job, law := .job 7 }

def finalWalk (thrown : List Exception) : Step :=
  match (tree.job job).nodes.head? with
  | none => endWalk tree job .final thrown (.job 6)
  | some (.handler handler trigger) =>
    { tree := tree.unlist job (.handler handler trigger), job, law := .job 6,
      effect := some (.fire handler (tree.job job).finalException), next := [.finalWalk job thrown] }
  | some (.waiter parent) =>
    { tree := tree.unlist job (.waiter parent), job, law := .job 7,
      next := [.settle parent true, .finalWalk job thrown] }
  | some (.child _) => { tree, job, law := .job 6 }

/-! ## Handlers and reads -/

def register (handler : HandlerId) (trigger : Trigger) : Step :=
  let old := tree.job job
  if old.phase.isFinal ∨ (old.shownPhase = .cancelling ∧ trigger = .cancelling) then
    { tree, job, law := .job 6, effect := some (.fire handler old.visibleCause) }
  else { tree := tree.list job (.handler handler trigger), job, law := .job 6 }

def dispose (handler : HandlerId) : Step :=
  if (tree.job job).phase.isFinal then { tree, job, law := .job 6 }
  else
    { tree := (tree.unlist job (.handler handler .completion)).unlist job (.handler handler .cancelling),
      job, law := .job 6 }

def rethrow (walk : Walk) (thrown : List Exception) : Step :=
  let wrapper := Exception.failure (.wrapper job walk)
  let wrapped := (tree.setCause wrapper thrown.head?).suppress wrapper thrown.tail
  if (tree.job job).kind.isCoroutine then
    { tree := wrapped, job, law := .job 8, effect := some (.report wrapper) }
  else { tree := wrapped, job, law := .job 8, throws := wrapper }

def answer : Query → Reply
  | .isActive => .bool (tree.job job).shownPhase.isActive
  | .isCompleted => .bool (tree.job job).phase.isFinal
  | .isCancelled => .bool (tree.job job).shownPhase.isCancelled
  | .children => .jobs (tree.job job).children
  | .exceptions => .exceptions <|
    match (tree.job job).finalException.filter fun _ => (tree.job job).phase.isFinal with
    | some winner => winner :: tree.suppressedBy winner
    | none => []

/-- The entries that a read of `children` has yet to pass. -/
def unpassed (passed : List Node) : List Node := (tree.job job).nodes.filter (· ∉ passed)

def listChildren (passed ahead : List Node) : Step :=
  let old := tree.job job
  if passed.getLast?.any (· ∉ old.nodes) && !old.closedToCancelling then
    { tree, job, law := .job 1, reply := some (.jobs ((passed ++ ahead).filterMap (·.asChild))) }
  else match unpassed tree job passed with
    | node :: ahead => { tree, job, law := .job 1, next := [.listChildren job (passed ++ [node]) ahead] }
    | [] => { tree, job, law := .job 1, reply := some (.jobs (passed.filterMap (·.asChild))) }

def read (query : Query) : Step :=
  if query = .children ∧ tree.attach = .kotlin then listChildren tree job [] []
  else { tree, job, law := .job 1, reply := answer tree job query }

end Rules

open Rules in
def Tree.step (tree : Tree) : Work → Step
  | .start job => start tree job
  | .create job recipe => create tree job recipe
  | .inherit job parent => inherit tree job parent
  | .link job parent => link tree job parent
  | .cancel job cause source => cancel tree job cause source
  | .closeToCancelling job => closeToCancelling tree job
  | .beginCancelWalk job => beginCancelWalk tree job
  | .cancelWalk job rest thrown => cancelWalk tree job rest thrown
  | .offerFirst job => offerFirst tree job
  | .end job exception => «end» tree job exception
  | .settle job waited => settle tree job waited
  | .closeToChildren job => closeToChildren tree job
  | .wait job child waited => wait tree job child waited
  | .offerFinal job => offerFinal tree job
  | .unaccepted job failure => unaccepted tree job failure
  | .publish job => publish tree job
  | .detach job => detach tree job
  | .finalWalk job thrown => finalWalk tree job thrown
  | .rethrow job walk thrown => rethrow tree job walk thrown
  | .resumeCaller job waited => { tree, job, law := .disp 3, effect := some (.resumeCaller !waited) }
  | .register job handler trigger => register tree job handler trigger
  | .dispose job handler => dispose tree job handler
  | .read job query => Rules.read tree job query
  | .listChildren job passed ahead => listChildren tree job passed ahead

end Jobtree
