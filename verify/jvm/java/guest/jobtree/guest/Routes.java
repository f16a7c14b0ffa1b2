package jobtree.guest;

import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import jobtree.command.Explanation.Fate;
import jobtree.command.Explanation.Remark;
import jobtree.command.Explanation.Route;
import kotlinx.coroutines.TimeoutCancellationException;

/** Where each failure and timeout went. What the library itself catches does not show. */
final class Routes {
  private static final int MAX_ROUTES = 1_000;
  private static final int MAX_REMARKS = 1_000;

  private static final class Path {
    final List<Remark> remarks = new ArrayList<>();
    Fate fate = Fate.unseen;
  }

  private final List<Throwable> inOrder = new ArrayList<>();
  private final Map<Throwable, Path> paths = new IdentityHashMap<>();

  /** Whether a throw of it is news, and not a `finally` that passes it on. */
  boolean isNewThrow(Throwable exception) {
    Path path = paths.get(exception);
    return isFollowed(exception) && (path == null || path.fate == Fate.caught);
  }

  static boolean isFollowed(Throwable exception) {
    return !(exception instanceof CancellationException)
        || exception instanceof TimeoutCancellationException;
  }

  /** Adds a remark. A fate of null leaves it as it is. */
  void add(Throwable exception, String text, Integer line, Fate fate) {
    if (!paths.containsKey(exception) && isFollowed(exception) && inOrder.size() < MAX_ROUTES) {
      inOrder.add(exception);
      paths.put(exception, new Path());
    }
    Path path = paths.get(exception);
    if (path != null && path.remarks.size() < MAX_REMARKS) {
      path.remarks.add(new Remark(text, line));
      path.fate = fate == null ? path.fate : fate;
    }
  }

  List<Route> finish() {
    for (Throwable carrier : inOrder) {
      List<Throwable> carried = new ArrayList<>(List.of(carrier.getSuppressed()));
      carried.add(carrier.getCause());
      for (Throwable exception : carried) {
        if (paths.containsKey(exception) && paths.get(exception).fate == Fate.unseen) {
          add(exception, "is carried by " + Story.briefly(carrier), null, Fate.suppressed);
        }
      }
    }
    return inOrder.stream()
        .map(it -> new Route(Story.briefly(it), paths.get(it).remarks, paths.get(it).fate))
        .toList();
  }
}
