package android.util;

/**
 * Stands for Android's log, so that a snippet from an app compiles. Each method prints its text.
 */
public final class Log {
  private Log() {}

  /** Verbose. */
  public static int v(String tag, String text, Throwable... cause) {
    return d(tag, text);
  }

  /** Debug. */
  public static int d(String tag, String text, Throwable... cause) {
    System.out.println(text);
    return 0;
  }

  /** Information. */
  public static int i(String tag, String text, Throwable... cause) {
    return d(tag, text);
  }

  /** A warning. */
  public static int w(String tag, String text, Throwable... cause) {
    return d(tag, text);
  }

  /** An error. */
  public static int e(String tag, String text, Throwable... cause) {
    return d(tag, text);
  }
}
