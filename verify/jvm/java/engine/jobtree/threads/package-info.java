/**
 * Runs a program's threads as continuations on one real thread, one step at a time.
 *
 * <p>A step is one access to something that threads share, and the private work that follows it. A
 * {@link jobtree.threads.Strategy} picks the thread of each step. This package knows nothing of
 * coroutines.
 */
package jobtree.threads;
