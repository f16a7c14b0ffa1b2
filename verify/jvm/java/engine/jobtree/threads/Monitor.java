package jobtree.threads;

import java.util.ArrayList;
import java.util.List;

/** The lock of one object. As a gate, it is open while nobody holds it. */
final class Monitor extends Gate {
  SimulatedThread holder;
  int depth;

  /** For each thread in {@link Object#wait}, the gate that a notification opens. */
  final List<Gate> unnotified = new ArrayList<>(0);

  /** How many threads are in {@link Object#wait}. */
  int sleepers;

  Monitor(int id) {
    super(id, true);
  }
}
