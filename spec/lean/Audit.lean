import Lean
import Jobtree
import Replay.Main

/-! # Prints each main theorem's axioms, and fails on anything that would weaken the proofs -/

open Lean Elab Command

def standard : List Name := [``propext, ``Classical.choice, ``Quot.sound]

run_cmd do
  let env ← getEnv
  let modules := env.header.moduleNames.zip env.header.moduleData
  let within (folder : Name) := (modules.filter (folder.isPrefixOf ·.1)).flatMap (·.2.constants)

  for path in (← System.FilePath.walkDir "Jobtree") ++ (← System.FilePath.walkDir "Replay") do
    let name := (path.withExtension "").components.foldl .str .anonymous
    if path.extension == some "lean" && !modules.any (·.1 == name) then
      logError m!"nothing imports {path}"

  for constant in within `Jobtree ++ within `Replay do
    for used in ← collectAxioms constant.name do
      unless standard.contains used do logError m!"{constant.name} rests on the axiom {used}"
    -- Or else what runs would not be what the theorems are about.
    if (Compiler.getImplementedBy? env constant.name).isSome || isExtern env constant.name ||
        Compiler.hasCSimpAttribute env constant.name then
      logError m!"{constant.name} changes what compiled code does"

  let proofs := (within `Jobtree.Proofs).map (·.name)
  let applied := (within `Jobtree.Examples).flatMap fun it => ((it.value? true).map (·.getUsedConstants)).getD #[]
  let theorems := (within `Jobtree.Laws).filter (·.name.getPrefix == `Jobtree.Laws)
  for law in theorems.qsort (·.name.toString < ·.name.toString) do
    IO.println s!"{law.name.getString!}: {(← collectAxioms law.name).qsort Name.lt |>.toList}"
    unless applied.contains law.name do logError m!"no example applies {law.name}"
    for word in law.type.getUsedConstants.filter proofs.contains do
      logError m!"{law.name} is stated with {word}, which is not in Spec/"
  if theorems.isEmpty then logError "there are no theorems"
  IO.println s!"{theorems.size} theorems"
