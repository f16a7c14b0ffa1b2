package jobtree.command;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import jobtree.rewrite.RewritingLoader;
import jobtree.search.RandomStrategies;
import jobtree.search.Search;
import jobtree.threads.Event;
import jobtree.threads.Execution;
import jobtree.threads.Observer;
import jobtree.threads.Outcome;
import jobtree.threads.Schedule;
import jobtree.threads.Strategy;
import jobtree.threads.Trace;
import jobtree.threads.Unsupported;

/**
 * Answers requests about one compiled file: `Main LIBRARIES FOLDER`. The Rust crate `jobtree-jvm`
 * is its only client, and documents the messages.
 */
public final class Main {
  /** Programs recurse on this stack, as deep as on a JVM's main thread or deeper. */
  private static final long STACK_SIZE = 16 << 20;

  private record Request(Run run, Explore explore) {}

  private record Run(
      String schedule, Long seed, boolean explains, boolean echoes, long steps, long millis) {}

  private record Explore(long executions, long steps, long millis, List<String> output) {}

  private record Found(String stdout, List<String> uncaught, int exit, String schedule) {
    Found(Outcome outcome, Schedule schedule) {
      this(outcome.stdout(), outcome.uncaught(), outcome.exit(), schedule.toString());
    }
  }

  private record Ran(Found outcome, String limit, Explanation explanation) {}

  private final Channel channel;
  private final Program program;

  private Main(Channel channel, Program program) {
    this.channel = channel;
    this.program = program;
  }

  /** Ends when its input does. */
  public static void main(String[] arguments) {
    Channel channel = new Channel();
    Unsupported.reporter = reason -> channel.send("refused", reason);
    Runnable serve =
        () -> {
          try {
            new Main(channel, load(arguments[0], Path.of(arguments[1]))).serve();
          } catch (IOException | ReflectiveOperationException | RuntimeException | Error fault) {
            fault.printStackTrace();
          }
          // The program's shutdown hooks must not run on real threads.
          Runtime.getRuntime().halt(0);
        };
    new Thread(null, serve, "carrier", STACK_SIZE).start();
  }

  private static Program load(String libraries, Path folder)
      throws IOException, ReflectiveOperationException {
    Compiled compiled =
        Channel.GSON.fromJson(Files.readString(folder.resolve("compiled.json")), Compiled.class);
    List<Path> jars = Stream.of(libraries.split(File.pathSeparator)).map(Path::of).toList();
    ClassLoader loader = new RewritingLoader(jars, Optional.of(folder), compiled::sourceLine);
    Thread.currentThread().setContextClassLoader(loader);
    return (Program)
        loader
            .loadClass("jobtree.guest.Entry")
            .getConstructor(Compiled.class)
            .newInstance(compiled);
  }

  private void serve() throws IOException {
    for (Request request; (request = channel.receive(Request.class)) != null; ) {
      if (request.run() != null) {
        channel.send("ran", run(request.run()));
      } else {
        channel.send("searched", explore(request.explore()));
      }
    }
  }

  private Ran run(Run request) {
    Strategy strategy = Strategy.IN_ORDER;
    if (request.schedule() != null) {
      try {
        strategy = Schedule.parse(request.schedule()).replay();
      } catch (IllegalArgumentException malformed) {
        throw Unsupported.stop(malformed.getMessage());
      }
    } else if (request.seed() != null) {
      strategy = RandomStrategies.partialOrder(new SplittableRandom(request.seed()));
    }
    channel.echoes = request.echoes();
    Program.Narrator narrator = program.narrateNextRun(request.explains());
    Execution.Bounds bounds = new Execution.Bounds(request.steps(), after(request.millis()), true);
    Execution execution =
        Search.runOnce(request.echoes() ? this::echo : program, new Trace(), strategy, bounds);
    channel.echoes = false;
    String limit = execution.limit() == null ? null : execution.limit().name();
    return new Ran(
        new Found(execution.outcome(), execution.trace.schedule()),
        limit,
        narrator.explain(execution));
  }

  private void echo() {
    Execution.active()
        .observe(
            new Observer() {
              @Override
              public void showed(Event event) {
                if (event instanceof Event.Print print) {
                  channel.send("stdout", print.text());
                }
              }
            });
    program.run();
  }

  private Search.Result explore(Explore request) {
    Search.Budget budget =
        new Search.Budget(request.executions(), request.steps(), after(request.millis()), 1);
    return Search.of(
        program,
        budget,
        (outcome, isNew, schedule) -> {
          if (isNew) {
            channel.send("found", new Found(outcome, schedule.get()));
          }
          return !isNew || !outcome.stdout().lines().toList().equals(request.output());
        });
  }

  /** A century stands for any longer time, which would overflow. */
  private static long after(long millis) {
    return System.nanoTime()
        + Math.min(TimeUnit.MILLISECONDS.toNanos(millis), TimeUnit.DAYS.toNanos(36_500));
  }
}
