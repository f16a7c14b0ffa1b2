package jobtree.command;

import java.util.List;

/**
 * One execution, told in the user's terms. As JSON, it is what the command's `explanation` holds.
 */
public record Explanation(
    long steps,
    List<NamedJob> jobs,
    List<Moment> schedule,
    List<Route> exceptions,
    List<Remark> cancellations,
    List<Link> waits) {
  /** A sentence, and the line that it is about or null. */
  public record Remark(String text, Integer line) {}

  /** A job, and the index of its parent or null. */
  public record NamedJob(String name, Integer line, Integer parent) {}

  /**
   * One thing that happens.
   *
   * @param states pairs of a job's index and its new state
   */
  public record Moment(
      String thread,
      String text,
      Integer line,
      Integer job,
      String printed,
      List<List<Object>> states,
      boolean minor) {}

  /** The path that one exception took. */
  public record Route(String exception, List<Remark> route, Fate fate) {}

  /** What became of an exception. The names are those in the JSON. */
  public enum Fate {
    unseen,
    suppressed,
    caught,
    handled,
    uncaught
  }

  /** A link in the chain of who waits for whom. */
  public record Link(int depth, String job, String reason, Integer line) {}
}
