package jobtree.rewrite;

/** Whose code a class is, which decides what counts as a step in it. */
enum Role {
  /** The user's. It may race on anything: plain fields, arrays and collections too. */
  PROGRAM,
  /** Kotlin's standard library, which works on the program's collections. */
  STANDARD_LIBRARY,
  /** kotlinx.coroutines and the other jars. Only their volatile fields and locks are shared. */
  LIBRARY
}
