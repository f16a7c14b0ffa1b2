import Jobtree.Spec.OneStep

/-!
# States as Rust's derived `Debug` prints them

So the Rust side has no printer of its own, and can leave out no field.
-/

namespace Jobtree.Print

def list {α} (item : α → String) (items : List α) : String := "[" ++ ", ".intercalate (items.map item) ++ "]"

def option {α} (item : α → String) : Option α → String
  | some it => s!"Some({item it})"
  | none => "None"

def id (job : JobId) : String := s!"JobId({job})"

def kind : Kind → String
  | .job => "Job" | .supervisorJob => "SupervisorJob" | .completableDeferred => "CompletableDeferred"
  | .launch => "Launch" | .async => "Async" | .scope => "Scope" | .supervisorScope => "SupervisorScope"

def phase : Phase → String
  | .new => "New" | .active => "Active" | .completing => "Completing"
  | .cancelling => "Cancelling" | .cancelled => "Cancelled" | .completed => "Completed"

def walk : Walk → String
  | .cancelling => "Cancelling" | .final => "Final"

def handler (handler : HandlerId) : Trigger → String
  | .completion => s!"HandlerId({handler}), Completion"
  | .cancelling => s!"HandlerId({handler}), Cancelling"

def failure : Failure → String
  | .given number => s!"Given({number})"
  | .wrapper job during => s!"Wrapper({id job}, {walk during})"

def exception : Exception → String
  | .failure it => s!"Failure({failure it})"
  | .cancellation number => s!"Cancellation({number})"
  | .timeout number => s!"Timeout({number})"
  | .derived origin was cause =>
    s!"Derived \{ from: {id origin}, phase: {phase was}, cause: {option failure cause} }"

def node : Node → String
  | .child job => s!"Child({id job})"
  | .handler it trigger => s!"Handler({handler it trigger})"
  | .waiter job => s!"Waiter({id job})"

/-- Only Rust's semantics use a job's notes. Lean models Kotlin's, under which they must stay blank. -/
def blankNotes : String :=
  "Notes { has_handler: false, has_cancelling_handler: false, has_own_failure: false, owes: false, \
    is_released: false, is_delivered: false, is_doomed: false }"

def job (lacksList : Bool) (job : Job) : String :=
  s!"Job \{ kind: {kind job.kind}, phase: {phase job.phase}, parent: {option id job.parent}, \
    taker: {job.taker}, ended: {job.ended}, sealed: {job.sealed}, causes: {list exception job.causes}, \
    nodes: {list node job.nodes}, closed_to_children: {job.closedToChildren}, \
    closed_to_cancelling: {job.closedToCancelling}, hides_cause: {job.hidesCause}, lacks_list: {lacksList}, \
    notes: {blankNotes} }"

/-- The driver's failures are numbered below `failures`. -/
def tree (failures : Nat) (state : OneStepWorld) : String :=
  let tree := state.world.tree
  let ids := List.range (tree.made.foldl (fun count job => max count (job + 1)) 0)
  let slot number := option (job (state.lacksList number)) (if number ∈ tree.made then some (tree.job number) else none)
  let attachments it :=
    match tree.causeOf (.failure it), tree.suppressedBy (.failure it) with
    | none, [] => none
    | cause, suppressed => some s!"{failure it}: Attachments \{ cause: {option exception cause}, \
        suppressed: {list exception suppressed} }"
  let keys := (List.range failures).map .given ++ ids.flatMap fun job => [.wrapper job .cancelling, .wrapper job .final]
  s!"Tree \{ attach: {if tree.attach = .strict then "Strict" else "Kotlin"}, semantics: Kotlin, \
    has_one_step_completion: {state.isOn}, jobs: {list slot ids}, \
    attachments: \{{", ".intercalate (keys.filterMap attachments)}} }"

def source : Source → String
  | .caller => "Caller" | .body => "Body"
  | .parent job => s!"Parent({id job})" | .child job => s!"Child({id job})"

def query : Query → String
  | .isActive => "IsActive" | .isCompleted => "IsCompleted" | .isCancelled => "IsCancelled"
  | .exceptions => "Exceptions" | .children => "Children"

def work : Work → String
  | .start job => s!"Start({id job})"
  | .create job recipe =>
    s!"Create({id job}, Recipe \{ kind: {kind recipe.kind}, lazy: {recipe.lazy}, parent: {option id recipe.parent} })"
  | .inherit job parent => s!"Inherit \{ job: {id job}, parent: {id parent} }"
  | .link job parent => s!"Link \{ job: {id job}, parent: {id parent} }"
  | .cancel job cause origin => s!"Cancel({id job}, {exception cause}, {source origin})"
  | .closeToCancelling job => s!"CloseToCancelling({id job})"
  | .beginCancelWalk job => s!"BeginCancelWalk({id job})"
  | .cancelWalk job rest thrown =>
    s!"CancelWalk \{ job: {id job}, rest: {list node rest.reverse}, thrown: {list exception thrown} }"
  | .offerFirst job => s!"OfferFirst({id job})"
  | .end job thrown => s!"End({id job}, {option exception thrown})"
  | .settle job waited => s!"Settle \{ job: {id job}, waited: {waited} }"
  | .closeToChildren job => s!"CloseToChildren({id job})"
  | .wait job child waited => s!"Wait \{ job: {id job}, child: {id child}, waited: {waited} }"
  | .offerFinal job => s!"OfferFinal({id job})"
  | .unaccepted job it => s!"Unaccepted({id job}, {exception it})"
  | .publish job => s!"Publish({id job})"
  | .detach job => s!"Detach({id job})"
  | .finalWalk job thrown => s!"FinalWalk \{ job: {id job}, thrown: {list exception thrown} }"
  | .rethrow job during thrown => s!"Rethrow({id job}, {walk during}, {list exception thrown})"
  | .resumeCaller job waited => s!"ResumeCaller \{ job: {id job}, waited: {waited} }"
  | .register job it trigger => s!"Register({id job}, {handler it trigger})"
  | .dispose job it => s!"Dispose({id job}, HandlerId({it}))"
  | .read job it => s!"Read({id job}, {query it})"
  | .listChildren job passed ahead =>
    s!"ListChildren \{ job: {id job}, passed: {list node passed}, ahead: {list node ahead} }"

def reply : Reply → String
  | .unit => "Unit"
  | .bool answer => s!"Bool({answer})"
  | .exceptions all => s!"Exceptions({list exception all})"
  | .jobs all => s!"Jobs({list id all})"
  | .threw it => s!"Threw({exception it})"

def call (call : Call) : String :=
  s!"Call \{ pending: {list work call.pending.reverse}, reply: {reply call.reply} }"

def effect : Effect → String
  | .startBody => "StartBody"
  | .fire it given => s!"Fire(HandlerId({it}), {option exception given})"
  | .report it => s!"Report({exception it})"
  | .resumeCaller inPlace => s!"ResumeCaller \{ in_place: {inPlace} }"
  | .cancelled cause origin => s!"Cancelled({exception cause}, {source origin})"
  | .recorded cause origin => s!"Recorded({exception cause}, {source origin})"
  | .refused parent => s!"Refused({id parent})"
  | .waits child => s!"Waits({id child})"
  | .ignored it supervisor => s!"Ignored({exception it}, {id supervisor})"
  | .held it => s!"Held({exception it})"
  | .dropped it => s!"Dropped({exception it})"

def law : Law → String
  | .job number => s!"Job{number}" | .can number => s!"Can{number}"
  | .exc number => s!"Exc{number}" | .disp number => s!"Disp{number}"

def step (step : Step) : String :=
  s!"Step \{ job: {id step.job}, law: {law step.law}, effect: {option effect step.effect} }"

end Jobtree.Print
