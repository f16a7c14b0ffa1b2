package jobtree.guest;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import jobtree.command.Explanation.Link;
import jobtree.guest.Frames.Place;
import jobtree.threads.Execution;
import jobtree.threads.SimulatedThread;
import kotlinx.coroutines.AbstractCoroutine;
import kotlinx.coroutines.CancellableContinuation;
import kotlinx.coroutines.Job;
import kotlinx.coroutines.internal.ScopeCoroutine;

/** Who waits for whom, when no thread can go on. */
final class Hang {
  private static final int MAX_LINKS = 10_000;

  private record Pending(JobNotes job, int depth) {}

  private final Frames frames;
  private final Map<Object, JobNotes> jobs;

  /** The unfinished scope that each job has called. */
  private final Map<JobNotes, JobNotes> scopes = new IdentityHashMap<>();

  private final List<Link> links = new ArrayList<>();
  private final Set<JobNotes> listed = new HashSet<>();

  Hang(Frames frames, Map<Object, JobNotes> jobs, List<JobNotes> inOrder) {
    this.frames = frames;
    this.jobs = jobs;
    for (JobNotes notes : inOrder) {
      if (notes.job instanceof ScopeCoroutine<?> scope && !scope.isCompleted()) {
        scopes.put(jobs.get(scope.uCont.getContext().get(Job.Key)), notes);
      }
    }
  }

  /** A chain from main, and one from each other thread that is stuck or keeps the JVM alive. */
  List<Link> chain(Execution execution) {
    boolean hasMainEnded = execution.threads.withIndex(0).hasEnded();
    for (SimulatedThread thread : execution.threads.alive()) {
      String name = "thread " + thread.identity.getName();
      Place place = frames.in(thread.stack());
      if (thread.hasEnded()) {
        add(0, name, "has returned, and the JVM waits for its other threads", null);
      } else if (thread.blocker instanceof Job root) {
        follow(jobs.get(root), 0);
      } else if (place.line() != null) {
        add(0, name, reasonOf(thread, place), place.line());
      } else if (thread.index == 0) {
        add(0, name, "waits for `suspend fun main`", null);
        followRootless();
      } else if (hasMainEnded && !thread.identity.isDaemon()) {
        add(1, name, "waits for a task, as nobody shuts its executor down", null);
      }
    }
    return links;
  }

  private static String reasonOf(SimulatedThread thread, Place place) {
    if (thread.isSpinning()) {
      return "is in a loop that never ends";
    }
    return switch (place.callee()) {
      case "enter" -> "waits for a lock, in synchronized";
      case "ensure" -> "waits for a class that another thread initialises";
      default -> "is blocked in " + place.callee();
    };
  }

  /** `suspend fun main` has no job, so its scope is filed under null. */
  private void followRootless() {
    if (scopes.containsKey(null)) {
      follow(scopes.get(null), 1);
    }
  }

  private void follow(JobNotes root, int rootDepth) {
    Deque<Pending> pending = new ArrayDeque<>(List.of(new Pending(root, rootDepth)));
    List<JobNotes> path = new ArrayList<>();
    while (!pending.isEmpty() && links.size() < MAX_LINKS) {
      Pending next = pending.pop();
      JobNotes job = next.job();
      path.subList(next.depth() - rootDepth, path.size()).clear();
      if (path.contains(job)) {
        add(next.depth(), job.name, "is waiting already: this is a cycle", job.line);
      } else if (listed.add(job)) {
        path.add(job);
        explain(job, next.depth())
            .reversed()
            .forEach(it -> pending.push(new Pending(it, next.depth() + 1)));
      }
    }
  }

  /** Adds the link for an unfinished job, and gives the jobs that it waits for. */
  private List<JobNotes> explain(JobNotes notes, int depth) {
    List<JobNotes> children = notes.children.stream().filter(it -> !it.job.isCompleted()).toList();
    boolean hasBody = notes.job instanceof AbstractCoroutine;
    if (!notes.job.isActive() && !notes.job.isCancelled()) {
      add(depth, notes.name, "is lazy, and nobody starts it", notes.line);
    } else if (scopes.containsKey(notes)) {
      add(depth, notes.name, "waits in " + scopes.get(notes).name, scopes.get(notes).line);
      return List.of(scopes.get(notes));
    } else if (hasBody && !notes.hasBodyEnded) {
      return explainBody(notes, depth);
    } else if (!hasBody && (children.isEmpty() || notes.job.toString().contains("{Active}"))) {
      add(
          depth,
          notes.name,
          "has no body to end it, and nobody calls complete() or cancel() on it",
          notes.line);
    } else if (children.isEmpty()) {
      add(depth, notes.name, "was left unfinished when a completion handler threw", notes.line);
    } else {
      String whom =
          children.size() == 1
              ? "its child " + children.getFirst().name
              : children.size() + " children";
      add(depth, notes.name, "is done, but waits for " + whom, notes.line);
      return children;
    }
    return List.of();
  }

  private List<JobNotes> explainBody(JobNotes notes, int depth) {
    if (notes.suspension == null
        || notes.suspension instanceof CancellableContinuation<?> it && !it.isActive()) {
      add(
          depth,
          notes.name,
          "blocks its thread, or waits for a thread that is blocked",
          notes.line);
      return List.of();
    }
    Place place = notes.suspendedAt;
    Integer line = place.line() != null ? place.line() : frames.lineOf(notes.suspension);
    String reason =
        place.callee() == null
            ? "is suspended, and nothing resumes it"
            : "waits in " + place.callee();
    add(
        depth,
        notes.name,
        notes.awaited == null ? reason : reason + " of " + notes.awaited.name,
        line != null ? line : notes.line);
    return notes.awaited == null ? List.of() : List.of(notes.awaited);
  }

  private void add(int depth, String who, String reason, Integer line) {
    links.add(new Link(depth, who, reason, line));
  }
}
