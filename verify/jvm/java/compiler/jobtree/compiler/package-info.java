/** Compiles a user's file with the real Kotlin compiler. */
package jobtree.compiler;
