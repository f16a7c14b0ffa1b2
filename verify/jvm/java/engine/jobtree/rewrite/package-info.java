/** Rewrites classes as they load, so that they call {@link jobtree.hooks}. No file is changed. */
package jobtree.rewrite;
