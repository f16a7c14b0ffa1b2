/-!
# Contexts

`plus` is that of `spec/src/coroutine/builders.rs`, for any number of keys.
-/

namespace Jobtree

inductive Key | dispatcher | other (id : Nat)
  deriving DecidableEq

structure Element where
  key : Key
  value : Nat
  deriving DecidableEq

def Element.isDispatcher (element : Element) : Bool := element.key = .dispatcher

/-- In the order of a fold. -/
abbrev Context := List Element

namespace Context

def get (context : Context) (key : Key) : Option Element := context.find? (·.key = key)

def minus (context : Context) (key : Key) : Context := context.filter (·.key ≠ key)

def others (context : Context) : Context := context.filter (!·.isDispatcher)

def dispatchers (context : Context) : Context := context.filter (·.isDispatcher)

/-- The elements of `left` that `right` does not replace. -/
def kept (left right : Context) : Context := left.filter fun element => (right.get element.key).isNone

def plus (left right : Context) : Context :=
  others (left.kept right ++ right) ++ dispatchers (left.kept right ++ right)

/-- The contexts that a program can make. -/
inductive Built : Context → Prop
  | empty : Built []
  | element (element : Element) : Built [element]
  | plus {left right : Context} : Built left → Built right → Built (left.plus right)
  | minus {context : Context} (key : Key) : Built context → Built (context.minus key)

end Context
end Jobtree
