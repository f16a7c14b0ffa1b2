package jobtree.hooks;

import java.util.Collections;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Sources of randomness that the JDK seeds from the machine. They draw on {@link ThreadLocalRandom}
 * instead, which each simulated thread has a fixed seed for.
 */
public final class RandomHooks {
  private RandomHooks() {}

  /** For the constructor of {@link java.util.Random} that takes no seed. */
  public static long seed() {
    return ThreadLocalRandom.current().nextLong();
  }

  /** For {@link Math#random}. */
  public static double random() {
    return ThreadLocalRandom.current().nextDouble();
  }

  /** For {@link Collections#shuffle(List)}. */
  public static void shuffle(List<?> list) {
    Collections.shuffle(list, ThreadLocalRandom.current());
  }

  /** For {@link UUID#randomUUID}. The masks set its version and its variant. */
  public static UUID randomUuid() {
    return new UUID(seed() & ~0xF000L | 0x4000L, seed() >>> 2 | Long.MIN_VALUE);
  }
}
