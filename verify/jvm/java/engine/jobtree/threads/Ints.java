package jobtree.threads;

import java.util.Arrays;

/** A list of unboxed numbers. */
public final class Ints {
  private int[] items = new int[16];
  private int size;

  /** How many there are. */
  public int size() {
    return size;
  }

  /** The one at this index. */
  public int get(int index) {
    return items[index];
  }

  /** Replaces the one at this index. */
  public void set(int index, int value) {
    items[index] = value;
  }

  /** Adds one at the end. */
  public void add(int value) {
    if (size == items.length) {
      items = Arrays.copyOf(items, 2 * size);
    }
    items[size++] = value;
  }

  /** Removes all. */
  public void clear() {
    size = 0;
  }

  /** Replaces all with so many copies of a value. */
  public void fill(int count, int value) {
    if (count > items.length) {
      items = new int[Math.max(count, 2 * items.length)];
    }
    Arrays.fill(items, 0, count, value);
    size = count;
  }

  /** A copy. */
  public int[] toArray() {
    return Arrays.copyOf(items, size);
  }
}
