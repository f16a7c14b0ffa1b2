package jobtree.threads;

import java.util.ArrayList;
import java.util.List;

/** A location that threads can wait at: a free lock, a permit to run, or the end of a thread. */
public class Gate extends Location {
  boolean isOpen;

  /** The threads whose next step is to pass it. */
  final List<SimulatedThread> waiters = new ArrayList<>(2);

  Gate(int id, boolean isOpen) {
    super(id);
    this.isOpen = isOpen;
  }
}
