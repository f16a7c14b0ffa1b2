/** Finds the outcomes of a program: all of them if it can, and else a guided sample. */
package jobtree.search;
