import Jobtree.Spec.Context

/-! # Contexts are maps, in a known order -/

namespace Jobtree.Context

variable {left middle right context : Context} {key : Key}

theorem get_filter {keeps : Key → Bool} :
    get (context.filter (keeps ·.key)) key = if keeps key then context.get key else none := by
  unfold get; induction context <;> grind

theorem get_append : get (left ++ right) key = (left.get key).or (right.get key) := List.find?_append

theorem get_plus : (left.plus right).get key = (right.get key).or (left.get key) := by
  have others := fun context => @get_filter context key (fun key => !decide (key = .dispatcher))
  have dispatchers := fun context => @get_filter context key (fun key => decide (key = .dispatcher))
  have kept := @get_filter left key (fun key => (right.get key).isNone)
  simp only [plus, Context.others, Context.dispatchers, Element.isDispatcher, Context.kept]
  rw [get_append, others, dispatchers, get_append, kept]
  cases right.get key <;> by_cases key = .dispatcher <;> simp [*]

theorem others_plus : (left.plus right).others = left.others.kept right ++ right.others := by
  have : ∀ all : Context, others (all.others ++ all.dispatchers) = all.others := by simp [others, dispatchers]
  rw [plus, this]; simp [others, kept, Bool.and_comm]

theorem dispatchers_plus : (left.plus right).dispatchers = left.dispatchers.kept right ++ right.dispatchers := by
  have : ∀ all : Context, dispatchers (all.others ++ all.dispatchers) = all.dispatchers := by
    intro all; simp [others, dispatchers, List.filter_eq_nil_iff.2]
  rw [plus, this]; simp [dispatchers, kept, Bool.and_comm]

theorem plus_sorted : left.plus right = (left.plus right).others ++ (left.plus right).dispatchers := by
  rw [others_plus, dispatchers_plus]; simp [plus, others, dispatchers, kept, Bool.and_comm]

theorem kept_plus : left.kept (middle.plus right) = (left.kept middle).kept right := by
  simp [kept, get_plus]

theorem kept_append : kept (left ++ middle) right = left.kept right ++ middle.kept right := List.filter_append ..

theorem plus_assoc : (left.plus middle).plus right = left.plus (middle.plus right) := by
  rw [plus_sorted, @plus_sorted left (middle.plus right)]
  simp only [others_plus, dispatchers_plus, kept_plus, kept_append, List.append_assoc]

theorem Built.distinct (built : context.Built) : context.Pairwise (·.key ≠ ·.key) := by
  induction built with
  | empty | element => simp
  | minus _ _ ih => exact ih.filter _
  | @plus left right _ _ older newer =>
    have all : (left.kept right ++ right).Pairwise (·.key ≠ ·.key) :=
      List.pairwise_append.2 ⟨older.filter _, newer, by simp [kept, get]; grind⟩
    exact List.pairwise_append.2 ⟨all.filter _, all.filter _, by grind [others, dispatchers, Element.isDispatcher]⟩

theorem Built.sorted (built : context.Built) : context = context.others ++ context.dispatchers := by
  induction built with
  | empty => rfl
  | element element => cases is : element.isDispatcher <;> simp [others, dispatchers, is]
  | plus => exact plus_sorted
  | @minus context key _ ih =>
    simpa [Context.minus, others, dispatchers, Bool.and_comm] using congrArg (Context.minus · key) ih

theorem get_eq_some {element : Element} (distinct : context.Pairwise (·.key ≠ ·.key)) :
    context.get key = some element ↔ element ∈ context ∧ element.key = key := by
  unfold get; induction distinct <;> grind

end Jobtree.Context
