package jobtree.threads;

import java.util.IdentityHashMap;
import java.util.Map;

/** The locations of one execution. */
public final class Locations {
  /** Indices that are equal under this mask share a location, which keeps a lookup short. */
  public static final int INDEX_MASK = 15;

  /** Stands for all the state of the JDK's executors, locks, futures and blocking queues. */
  public final Location jdk = new Location(0);

  private final Map<Object, Location> byObject = new IdentityHashMap<>();
  private int count = 1;

  /** How many have been met. */
  public int count() {
    return count;
  }

  /** The location for one part of an object. */
  public Location of(Object owner, int slot) {
    Location first = byObject.get(owner);
    for (Location known = first; known != null; known = known.sibling) {
      if (known.slot == slot) {
        return known;
      }
    }
    Location added = new Location(count++);
    added.slot = slot;
    added.sibling = first;
    byObject.put(owner, added);
    return added;
  }

  /** A new gate. */
  public Gate gate(boolean isOpen) {
    return new Gate(nextId(), isOpen);
  }

  int nextId() {
    return count++;
  }

  int objects() {
    return byObject.size();
  }

  /** Lets go of the objects, so that a long execution does not keep all its garbage. */
  void forgetObjects() {
    byObject.clear();
  }
}
