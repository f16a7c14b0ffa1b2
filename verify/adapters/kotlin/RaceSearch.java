package adapter;

import com.google.gson.JsonObject;
import java.io.File;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import jobtree.rewrite.RewritingLoader;
import jobtree.search.Search;
import jobtree.threads.Execution;
import jobtree.threads.Threads;

/**
 * Searches a race, given it and a seed. It gives how many executions had each history, and whether
 * those are all that there are. A round is one execution.
 */
public final class RaceSearch
    implements BiFunction<JsonObject, Long, Map.Entry<Map<Object, Integer>, Boolean>> {
  /**
   * A race that is asked for fewer rounds gets these, as the search needs a few to get anywhere.
   */
  private static final long LEAST_EXECUTIONS = 100;

  /** Loads the adapter and the library a second time, rewritten. */
  private final ClassLoader loader;

  /** For reflection. */
  public RaceSearch() {
    String[] paths = System.getProperty("java.class.path").split(File.pathSeparator);
    loader = new RewritingLoader(Stream.of(paths).map(Path::of).toList());
  }

  @Override
  public Map.Entry<Map<Object, Integer>, Boolean> apply(JsonObject json, Long seed) {
    Function<Consumer<List<Runnable>>, Object> race = load(json);
    Runnable round = () -> Execution.active().report(race.apply(RaceSearch::runAtOnce));
    long executions = Math.max(LEAST_EXECUTIONS, json.get("rounds").getAsLong());
    long never = System.nanoTime() + TimeUnit.DAYS.toNanos(365);
    Map<Object, Integer> counts = new LinkedHashMap<>();
    Search.Result result =
        Search.of(
            round,
            new Search.Budget(executions, Long.MAX_VALUE, never, seed),
            (outcome, isNew, schedule) -> {
              if (outcome.result() == null) {
                throw new IllegalStateException(
                    "a round failed, with the schedule " + schedule.get());
              }
              counts.merge(outcome.result(), 1, Integer::sum);
              return true;
            });
    return Map.entry(counts, result.doubt() == null);
  }

  @SuppressWarnings("unchecked")
  private Function<Consumer<List<Runnable>>, Object> load(JsonObject json) {
    try {
      Object race =
          loader.loadClass("adapter.Race").getConstructor(JsonObject.class).newInstance(json);
      return (Function<Consumer<List<Runnable>>, Object>) race;
    } catch (ReflectiveOperationException cause) {
      throw new IllegalStateException(cause);
    }
  }

  private static void runAtOnce(List<Runnable> tasks) {
    Execution execution = Execution.active();
    tasks.forEach(task -> execution.threads.start(Threads.newDaemon("racer"), task));
    execution.awaitIdle(false);
  }
}
