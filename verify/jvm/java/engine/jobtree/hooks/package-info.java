/**
 * What rewritten code calls. Off a simulated thread, each hook does nothing, or what the original
 * code did.
 */
package jobtree.hooks;
