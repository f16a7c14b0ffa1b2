package jobtree.guest;

import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import jobtree.command.Compiled;
import kotlin.coroutines.jvm.internal.CoroutineStackFrame;

/** Finds the user's own line in a stack. */
final class Frames {
  /** A line of the program, or null, and the function that it calls, or null. */
  record Place(Integer line, String callee) {
    static final Place UNKNOWN = new Place(null, null);
  }

  /** Below such a frame is whoever resumed the coroutine, who has nothing to do with its code. */
  private static final String RESUMING = "kotlin.coroutines.jvm.internal.BaseContinuationImpl";

  /** What a name has on the JVM: for default arguments, inline classes, and `runBlocking`. */
  private static final Pattern SUFFIX = Pattern.compile("(?<=.)[-$].*|(?<=runBlocking)K.*");

  private final Compiled compiled;
  private final Set<String> classes;

  Frames(Compiled compiled) {
    this.compiled = compiled;
    classes = new HashSet<>(compiled.classes());
  }

  /** Of the running thread. */
  Place here() {
    return StackWalker.getInstance()
        .walk(frames -> first(frames.map(StackWalker.StackFrame::toStackTraceElement).iterator()));
  }

  Place in(StackTraceElement[] stack) {
    return first(List.of(stack).iterator());
  }

  private Place first(Iterator<StackTraceElement> frames) {
    String callee = null;
    while (frames.hasNext()) {
      StackTraceElement frame = frames.next();
      if (classes.contains(frame.getClassName()) && frame.getLineNumber() > 0) {
        return new Place(frame.getLineNumber(), callee);
      }
      if (frame.getClassName().equals(RESUMING)) {
        break;
      }
      callee = SUFFIX.matcher(frame.getMethodName()).replaceFirst("");
    }
    return Place.UNKNOWN;
  }

  /** The line at which a coroutine is suspended, from the frames that it keeps on the heap. */
  Integer lineOf(Object continuation) {
    Object at = continuation;
    for (; at instanceof CoroutineStackFrame frame; at = frame.getCallerFrame()) {
      StackTraceElement element = frame.getStackTraceElement();
      int line = element == null ? 0 : compiled.sourceLine(element.getLineNumber());
      if (line > 0 && "Main.kt".equals(element.getFileName())) {
        return line;
      }
    }
    return null;
  }
}
