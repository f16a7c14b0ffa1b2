package jobtree.guest;

import java.util.ArrayList;
import java.util.List;
import jobtree.guest.Frames.Place;
import kotlinx.coroutines.Job;

/** What a story has learnt of one job. */
final class JobNotes {
  final Job job;
  final int index;
  final String name;
  final Integer line;
  JobNotes parent;

  /** Those that were made with it as their parent. */
  final List<JobNotes> children = new ArrayList<>(0);

  /**
   * Why it is cancelled, should the attempt that is under way succeed, and the line behind that.
   */
  String reason;

  Integer reasonLine;
  boolean isCancelled;
  boolean hasBodyEnded;

  /** The continuation of its body's latest suspension, or null. */
  Object suspension;

  Place suspendedAt = Place.UNKNOWN;

  /** The job that it joins or awaits in that suspension, or null. */
  JobNotes awaited;

  JobNotes(Job job, int index, Place madeAt) {
    this.job = job;
    this.index = index;
    line = madeAt.line();
    String maker = madeAt.callee() == null ? job.getClass().getSimpleName() : madeAt.callee();
    name = line == null ? maker : maker + " at line " + line;
  }
}
