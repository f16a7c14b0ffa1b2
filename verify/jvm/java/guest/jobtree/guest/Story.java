package jobtree.guest;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import jobtree.command.Explanation;
import jobtree.command.Explanation.Fate;
import jobtree.command.Explanation.Moment;
import jobtree.command.Explanation.Remark;
import jobtree.guest.Frames.Place;
import jobtree.hooks.ExceptionHooks.Happening;
import jobtree.threads.Event;
import jobtree.threads.Execution;
import jobtree.threads.Observer;
import jobtree.threads.Outcome;
import jobtree.threads.SimulatedThread;
import kotlin.coroutines.Continuation;
import kotlin.coroutines.CoroutineContext;
import kotlinx.coroutines.CompletedExceptionally;
import kotlinx.coroutines.CoroutineExceptionHandler;
import kotlinx.coroutines.Job;
import kotlinx.coroutines.TimeoutCancellationException;

/** Follows one execution, to tell it in the user's terms. */
final class Story implements Observer {
  /** Reading a stack is slow, so a long run is told only so far. */
  private static final int MAX_PLACES = 50_000;

  private static final int MAX_MOMENTS = 20_000;
  private static final int MAX_QUOTED = 200;

  private final Frames frames;

  /** If not, it gathers only what a hang needs. */
  private final boolean isInFull;

  private final Map<Object, JobNotes> jobs = new IdentityHashMap<>();
  private final List<JobNotes> jobsInOrder = new ArrayList<>();
  private final List<Moment> moments = new ArrayList<>();
  private final List<Remark> cancellations = new ArrayList<>();
  private final Routes routes = new Routes();
  private final Map<Integer, String> workers = new HashMap<>();
  private Execution execution;
  private int places;

  /** The job of a `join` or `await` whose suspension comes next, by the job that calls it. */
  private final Map<JobNotes, JobNotes> aboutToAwait = new IdentityHashMap<>();

  /** The latest job to tell its parent of an exception, by that exception. */
  private final Map<Throwable, JobNotes> tellers = new IdentityHashMap<>();

  Story(Frames frames, boolean isInFull) {
    this.frames = frames;
    this.isInFull = isInFull;
  }

  void begin(Execution begun) {
    execution = begun;
    execution.observe(this);
  }

  Explanation finish(Execution ended) {
    boolean hangs = ended.limit() == null && ended.outcome().exit() == Outcome.NEVER_FINISHES;
    List<Explanation.NamedJob> named =
        jobsInOrder.stream()
            .limit(isInFull ? MAX_MOMENTS : 0)
            .map(
                it ->
                    new Explanation.NamedJob(
                        it.name, it.line, it.parent == null ? null : it.parent.index))
            .toList();
    List<Explanation.Link> waits =
        hangs ? new Hang(frames, jobs, jobsInOrder).chain(ended) : List.of();
    return new Explanation(ended.steps(), named, moments, routes.finish(), cancellations, waits);
  }

  static String briefly(Throwable exception) {
    String message = exception.getMessage();
    return exception.getClass().getSimpleName()
        + (message == null ? "" : "(" + quoted(message) + ")");
  }

  private static String quoted(String text) {
    String shown = Execution.withoutAddresses(text);
    boolean isLong = shown.codePointCount(0, shown.length()) > MAX_QUOTED;
    return '"'
        + (isLong ? shown.substring(0, shown.offsetByCodePoints(0, MAX_QUOTED)) + "…" : shown)
        + '"';
  }

  void made(Object job) {
    JobNotes notes = new JobNotes((Job) job, jobsInOrder.size(), here());
    jobs.put(job, notes);
    jobsInOrder.add(notes);
    say("creates " + notes.name, notes.line, notes, notes.job.isActive() ? "Active" : "New", false);
  }

  void attaches(Object job, Object parent) {
    JobNotes child = jobs.get(job);
    child.parent = jobs.get(parent);
    if (child.parent != null) {
      child.parent.children.add(child);
    }
  }

  void tellsParent(Object job, Throwable cause) {
    if (isInFull) {
      tellers.put(cause, jobs.get(job));
    }
  }

  void isAskedToCancel(Object job, Object cause) {
    JobNotes notes = jobs.get(job);
    if (!isInFull || notes.isCancelled) {
      return;
    }
    JobNotes teller = tellers.get(cause);
    notes.reasonLine = notes.line;
    if (cause instanceof Job) {
      notes.reason = "is cancelled by its parent " + jobs.get(cause).name;
    } else if (teller != null && teller.parent == notes) {
      notes.reason = "is cancelled by the failure of its child " + teller.name;
    } else if (cause instanceof TimeoutCancellationException timeout && timeout.coroutine == job) {
      notes.reason = "is cancelled by its timeout";
    } else {
      notes.reasonLine = here().line();
      notes.reason =
          notes.reasonLine == null ? "is cancelled by the library" : "is cancelled by this line";
    }
  }

  void bodyEnds(Object job, Object result) {
    JobNotes notes = jobs.get(job);
    notes.hasBodyEnded = true;
    notes.suspension = null;
    if (isInFull && result instanceof CompletedExceptionally thrown && !notes.isCancelled) {
      boolean isQuiet = thrown.cause instanceof CancellationException;
      notes.reason =
          isQuiet ? "ends quietly with " + briefly(thrown.cause) : "fails: its body threw";
      notes.reasonLine = notes.line;
    }
  }

  void isCancelling(Object job, Throwable cause) {
    JobNotes notes = jobs.get(job);
    if (isInFull && !notes.isCancelled) {
      notes.isCancelled = true;
      if (notes.reason == null) {
        notes.reason = "is completed with " + briefly(cause);
        notes.reasonLine = here().line();
      }
      if (cancellations.size() < MAX_MOMENTS) {
        cancellations.add(new Remark(notes.name + " " + notes.reason, notes.reasonLine));
      }
      say(notes.name + " " + notes.reason, notes.reasonLine, notes, "Cancelling", false);
    }
  }

  void isFinal(Object job, Object state) {
    JobNotes notes = jobs.get(job);
    if (isInFull && state instanceof CompletedExceptionally thrown) {
      isCancelling(job, thrown.cause);
      routes.add(thrown.cause, "ends " + notes.name, notes.line, null);
    }
    String phase = state instanceof CompletedExceptionally ? "Cancelled" : "Completed";
    say(notes.name + " is " + phase, notes.line, notes, phase, true);
  }

  void isAwaited(Object job, CoroutineContext waiter) {
    aboutToAwait.put(jobs.get(waiter.get(Job.Key)), jobs.get(job));
  }

  void suspends(Continuation<?> continuation) {
    JobNotes notes = jobs.get(continuation.getContext().get(Job.Key));
    JobNotes awaited = aboutToAwait.remove(notes);
    if (notes != null) {
      notes.suspension = continuation;
      notes.suspendedAt = here();
      notes.awaited = awaited;
      if (notes.suspendedAt.callee() != null) {
        say(
            notes.name + " waits in " + notes.suspendedAt.callee(),
            notes.suspendedAt.line(),
            notes,
            null,
            true);
      }
    }
  }

  void reports(CoroutineContext context, Throwable exception) {
    if (isInFull && context.get(CoroutineExceptionHandler.Key) != null) {
      routes.add(exception, "reported to the CoroutineExceptionHandler", null, Fate.handled);
      say("the exception handler gets " + briefly(exception), null, null, null, false);
    }
  }

  void saw(Throwable exception, Happening happening) {
    if (!isInFull) {
      return;
    }
    if (happening == Happening.UNCAUGHT) {
      routes.add(exception, "reaches the handler of last resort", null, Fate.uncaught);
      say(briefly(exception) + " is reported as uncaught", null, null, null, false);
    } else if (happening == Happening.CAUGHT || routes.isNewThrow(exception)) {
      boolean isCaught = happening == Happening.CAUGHT;
      Integer line = here().line();
      routes.add(
          exception, isCaught ? "caught" : "thrown", line, isCaught ? Fate.caught : Fate.unseen);
      say((isCaught ? "catches " : "throws ") + briefly(exception), line, null, null, false);
    }
  }

  @Override
  public void showed(Event event) {
    if (event instanceof Event.Print print && hasRoom()) {
      String text = "prints " + quoted(print.text().replaceFirst("\n\\z", ""));
      moments.add(new Moment(thread(), text, here().line(), null, print.text(), List.of(), false));
    }
  }

  @Override
  public void ticked(long millis) {
    if (hasRoom()) {
      moments.add(new Moment("clock", millis + " ms pass", null, null, null, List.of(), false));
    }
  }

  private void say(String text, Integer line, JobNotes about, String phase, boolean isMinor) {
    if (hasRoom()) {
      Integer job = about == null ? null : about.index;
      List<List<Object>> states = phase == null ? List.of() : List.of(List.of(job, phase));
      moments.add(new Moment(thread(), text, line, job, null, states, isMinor));
    }
  }

  private boolean hasRoom() {
    if (moments.size() == MAX_MOMENTS) {
      moments.add(
          new Moment("clock", "the rest is too long to tell", null, null, null, List.of(), false));
    }
    return isInFull && moments.size() < MAX_MOMENTS;
  }

  private String thread() {
    SimulatedThread running = execution.running();
    String name = running.identity.getName();
    if (name.startsWith("DefaultDispatcher")) {
      return workers.computeIfAbsent(running.index, index -> "worker " + (workers.size() + 1));
    }
    return name.endsWith(".DefaultExecutor") ? "timer" : name;
  }

  private Place here() {
    return ++places > MAX_PLACES ? Place.UNKNOWN : frames.here();
  }
}
