package jobtree.threads;

import java.util.ArrayList;
import java.util.List;

/** Something that threads can share in one execution, such as one field of one object. */
public class Location {
  /** Locations are numbered as they are met, so executions agree on those of a common prefix. */
  public final int id;

  /** How often it has been written. */
  int writes;

  /** The threads whose busy loops have read it, or null. */
  List<SimulatedThread> spinners;

  /** Which part of its object it is. */
  int slot;

  /** Another location in the same object. */
  Location sibling;

  Location(int id) {
    this.id = id;
  }

  void addSpinner(SimulatedThread thread) {
    if (spinners == null) {
      spinners = new ArrayList<>();
    }
    spinners.add(thread);
  }
}
