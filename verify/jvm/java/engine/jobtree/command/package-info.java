/** The process behind `jobtree run --kotlin` and `jobtree explore --kotlin`. */
package jobtree.command;
