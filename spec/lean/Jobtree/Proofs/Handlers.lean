import Jobtree.Proofs.Reach

/-! # Each registration of a handler is listed, fired or disposed -/

namespace Jobtree

variable {tree : Tree} {stacks : List (List Work)} {history : List Event} {work : Work} {step : Step}
  {job : JobId} {handler : HandlerId} {nodes : List Node} {node : Node}

@[grind] def Node.holds (handler : HandlerId) : Node → Nat
  | .handler id _ => if id = handler then 1 else 0
  | _ => 0

/-- How often a list holds the handler. -/
def armed (handler : HandlerId) (nodes : List Node) : Nat := (nodes.map (Node.holds handler)).sum

@[grind =] theorem armed_nil : armed handler [] = 0 := rfl

@[grind =] theorem armed_append : armed handler (nodes ++ [node]) = armed handler nodes + node.holds handler := by
  simp [armed]

theorem armed_erase :
    armed handler (nodes.erase node) + (if node ∈ nodes then node.holds handler else 0) = armed handler nodes := by
  unfold armed; induction nodes <;> grind

grind_pattern armed_erase => armed handler (nodes.erase node)

theorem armed_filter : armed handler (nodes.filter (·.asChild.isNone)) = armed handler nodes := by
  unfold armed
  induction nodes with
  | nil => rfl
  | cons node _ ih => cases node <;> simp_all [Node.asChild, Node.holds]

/-- A step keeps the balance, except that a disposal in time may lower it. -/
theorem step_handlers (blank : job ∉ tree.made → (tree.job job).nodes = []) (does : tree.step work = step) :
    armed handler (step.tree.job job).nodes + (step.fires job handler).toNat =
      armed handler (tree.job job).nodes + (work.registers job handler).toNat ∨
    (work = .dispose job handler ∧ !(tree.job job).phase.isFinal ∧ !step.fires job handler ∧
      armed handler (step.tree.job job).nodes ≤ armed handler (tree.job job).nodes) := by
  have filter := fun other => @armed_filter handler (tree.job other).nodes
  have triggers : ∀ trigger : Trigger, trigger = .completion ∨ trigger = .cancelling := by
    intro trigger; cases trigger <;> simp
  each_rule <;> first
    | exact .inl rfl
    | (simp only [Step.fires, Work.registers]; clear filter triggers; grind [Bool.toNat])
    | (simp only [Step.fires, Work.registers]; have := triggers ‹Trigger›; grind [Bool.toNat])
    | (simp only [Step.fires, Work.registers]; grind [Bool.toNat, Option.map_eq_some_iff])

theorem dispose_unlisted (absent : ¬∃ trigger ∈ [.completion, .cancelling], .handler handler trigger ∈ (tree.job job).nodes) :
    ((tree.step (.dispose job handler)).tree.job job).nodes = (tree.job job).nodes := by
  simp at absent
  simp only [Tree.step, Rules.dispose]
  split <;> simp [Tree.unlist, List.erase_of_not_mem absent.1, absent.2]

theorem Run.balance (run : Run tree stacks history) :
    let world : World := { tree, history }
    let accounted := armed handler (tree.job job).nodes + world.firings job handler
    accounted ≤ world.registrations job handler ∧
      (world.Disposed job handler ∨ accounted = world.registrations job handler) := by
  refine run.always (Claim := fun tree history =>
    let world : World := { tree, history }
    let accounted := armed handler (tree.job job).nodes + world.firings job handler
    accounted ≤ world.registrations job handler ∧
      (world.Disposed job handler ∨ accounted = world.registrations job handler))
    (fun _ => ⟨Nat.le_refl 0, .inr rfl⟩) fun tree history work sound _ ih => ?_
  have := step_handlers (job := job) (handler := handler) (work := work) (tree := tree)
    (fun unmade => by rw [sound.blank job unmade]) rfl
  have unlisted := @dispose_unlisted tree job handler
  have : (Work.dispose job handler).registers job handler = false := by simp [Work.registers]
  simp only [World.firings, World.registrations, World.Disposed, List.countP_cons, List.mem_cons,
    exists_eq_or_imp, Event.step] at ih ⊢
  grind [Bool.toNat]

@[simp] def Work.tells (job : JobId) : Work → Prop
  | .finalWalk walked _ => walked = job
  | _ => False

theorem step_tells (childless : (tree.job job).phase.isFinal → ∀ child, .child child ∉ (tree.job job).nodes)
    (open_ : (tree.job job).phase.isFinal → (tree.job job).sealed) (does : tree.step work = step) :
    (step.tree.job job).phase.isFinal →
      (∀ child, .child child ∉ (step.tree.job job).nodes) ∧
      ((step.tree.job job).nodes ≠ [] → (∃ next ∈ step.next, next.tells job) ∨
        (¬work.tells job ∧ (tree.job job).phase.isFinal ∧ (tree.job job).nodes ≠ [])) := by
  each_rule <;> simp [-set_job, -insert_job] <;> branch

theorem Run.childless (run : Run tree stacks history) :
    (tree.job job).phase.isFinal → ∀ child, .child child ∉ (tree.job job).nodes :=
  run.always (Claim := fun tree _ => (tree.job job).phase.isFinal → ∀ child, .child child ∉ (tree.job job).nodes)
    (by simp) fun _ _ _ sound _ ih final => (step_tells ih (sound.coherent job).final rfl final).1

/-- At rest a final job lists nothing. -/
theorem World.Reachable.emptied {world : World} (reachable : world.Reachable) (rests : world.AtRest)
    (final : (world.tree.job job).phase.isFinal) : (world.tree.job job).nodes = [] := by
  refine Decidable.byContradiction fun listed => rests.not_owed (Duty := Work.tells job) <|
    reachable.run.owed (Undone := fun tree _ => (tree.job job).phase.isFinal ∧ (tree.job job).nodes ≠ [])
      (by simp) (fun _ _ _ _ _ run _ undone => ?_) (by simp) (fun _ _ work => by cases work <;> simp)
      ⟨final, listed⟩
  exact ((step_tells run.childless (run.sound.coherent job).final rfl undone.1).2 undone.2).imp_right
    (·.imp_right .inl)

end Jobtree
