/**
 * The part of the search that uses kotlinx.coroutines. It is compiled against the chosen version,
 * and loads beside it without being rewritten.
 */
package jobtree.guest;
